//! The program that runs all parts for one id, and then goes to the next.
//!
//! If the last part is a reduction, the program is that one's, with the others inside its loop over the ids. So its values
//! are joined as before.

use super::link::{Copier, Linker, Setting};
use super::recipe::{PartRecipe, Recipe};
use crate::ir::{Accumulator, IdLoop, Operands, Program, Query, Reduction, Statement};
use std::collections::HashMap;

pub(super) fn program(recipe: &Recipe) -> Program {
    let (last, earlier) = recipe.parts.split_last().expect("a run has parts");
    let linker = Linker::new(recipe, last.kernel.0.program.kind);
    let ir = &linker.ir;
    if last.kernel.0.reduces() {
        close_with_reduction(&linker, earlier, last);
    } else {
        let ids = queries(&linker, Query::GlobalId);
        ir.open();
        inline_all(&linker, &recipe.parts, &ids);
        let work = ir.close();
        let body = [linker.zeroing(), work].concat();
        let mut program = ir.program_mut();
        program.body = body;
        program.ids = ids;
    }
    linker.ir.into_program()
}

fn queries(linker: &Linker<'_>, query: fn(usize) -> Query) -> Operands {
    let dimensions = linker.ir.program().kind.dimensions();
    (0..dimensions).map(|axis| linker.ir.query(query(axis))).collect()
}

fn setting(linker: &Linker<'_>, number: usize, ids: &Operands) -> Setting {
    let range = queries(linker, Query::Range);
    Setting { number: linker.ir.usize(number), ids: ids.clone(), range, captures: HashMap::new() }
}

fn inline_all(linker: &Linker<'_>, parts: &[PartRecipe], ids: &Operands) {
    for (number, part) in parts.iter().enumerate() {
        linker.inline(part, setting(linker, number, ids));
    }
}

fn close_with_reduction(linker: &Linker<'_>, earlier: &[PartRecipe], last: &PartRecipe) {
    let ir = &linker.ir;
    let old = linker.source(last);
    let Some(Reduction { finish, id_loop: Some(id_loop) }) = &old.reduction else {
        unreachable!("only a reduction over a range is a part");
    };
    let mut copier = Copier::new(linker, last, &old, setting(linker, earlier.len(), &Operands::new()));
    // The user's code starts once the ids are noted.
    let body = copier.block(&old.body, &|copier, statement, rest| {
        if !matches!(statement, Statement::Store(address, _) if address.variable() == id_loop.id_variables.last().copied()) {
            return false;
        }
        let ids = old.ids.iter().map(|&id| copier.value(id)).collect();
        ir.open();
        inline_all(linker, earlier, &ids);
        copier.setting.ids = ids;
        copier.work_for_id(rest);
        let work = ir.close();
        for statement in linker.zeroing().into_iter().chain(work) {
            ir.push(statement);
        }
        true
    });
    let finish = copier.block(finish, &|_, _, _| false);
    let linear_id = copier.value(id_loop.linear_id);
    let id_variables = id_loop.id_variables.iter().map(|&variable| copier.variable(variable)).collect();
    let copy = |old: &Accumulator| Accumulator { variable: copier.variable(old.variable), op: old.op };
    let accumulators = id_loop.accumulators.iter().map(copy).collect();

    let mut program = ir.program_mut();
    program.body = body;
    program.ids = copier.setting.ids;
    program.reduction = Some(Reduction { finish, id_loop: Some(IdLoop { linear_id, id_variables, accumulators }) });
}
