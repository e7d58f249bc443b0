//! The program that walks a table of steps, and that table.
//!
//! A row has the number of its part, its range, and the single numbers that it captures, each as a `u64`.

use super::Launch;
use super::link::{Linker, Setting};
use super::recipe::{Layout, PartRecipe, Recipe};
use crate::ir::{
    Address, Base, Builder, Counted, ElementType, LaunchKind, Op, Operands, Parameter, ParameterId, Primitive, Program,
    Query, Statement, Team, Unroll, ValueId,
};
use std::collections::HashMap;

fn single_numbers(part: &PartRecipe) -> impl Iterator<Item = (ParameterId, &'static Parameter)> {
    part.kernel.0.program_with_lines.parameters.enumerate().filter(|(_, parameter)| !parameter.is_array)
}

fn row_length(recipe: &Recipe) -> usize {
    let length = |part: &PartRecipe| 1 + part.kernel.0.program.kind.dimensions() + single_numbers(part).count();
    recipe.parts.iter().map(length).max().unwrap_or(1)
}

/// `parts` has the number of each launch's part.
pub(super) fn table(recipe: &Recipe, launches: &[Launch<'_>], parts: &[usize]) -> Vec<u64> {
    let row_length = row_length(recipe);
    let mut table = Vec::with_capacity(launches.len() * row_length);
    for (Launch { kernel, arguments, .. }, &part) in launches.iter().zip(parts) {
        let end = table.len() + row_length;
        table.push(part as u64);
        table.extend(arguments.space.global[..kernel.program.kind.dimensions()].iter().map(|&side| side as u64));
        table.extend(single_numbers(&recipe.parts[part]).map(|(_, number)| arguments.leaves[number.leaves[0]]));
        table.resize(end, 0);
    }
    table
}

pub(super) fn program(recipe: &Recipe) -> Program {
    let has_group = recipe.layout == Layout::StepsInGroup;
    let linker = Linker::new(recipe, if has_group { LaunchKind::NdRange(1) } else { LaunchKind::Single });
    let ir = &linker.ir;
    let table = linker.add_resource("steps", ElementType::Scalar(Primitive::U64));
    let location = ir.program().location;
    ir.open();
    repeat(ir, linker.step_count(), |step| {
        ir.push(Statement::At(location));
        let row = ir.mul(step, ir.usize(row_length(recipe)));
        let word = |column: usize| {
            let index = Operands::from_elem(ir.add(row, ir.usize(column)), 1);
            let address = Address { base: Base::Resource(table), index, path: Vec::new(), guard: ValueId::TRUE };
            ir.evaluate(Primitive::U64, 1, Op::Load(Box::new(address)))
        };
        if let [only] = &recipe.parts[..] {
            run_step(&linker, only, step, &word);
        } else {
            let chosen = word(0);
            for (number, part) in recipe.parts.iter().enumerate() {
                ir.when(ir.eq(chosen, ir.like(chosen, number as i128)), || run_step(&linker, part, step, &word));
            }
        }
        if has_group {
            ir.push(Statement::Barrier(Team::Group, location));
        }
    });
    let body = ir.close();
    let ids = has_group.then(|| ir.query(Query::GlobalId(0))).into_iter().collect();
    Program { body, ids, ..linker.ir.into_program() }
}

/// `word` reads a column of the step's row.
fn run_step(linker: &Linker<'_>, part: &PartRecipe, step: ValueId, word: &dyn Fn(usize) -> ValueId) {
    let ir = &linker.ir;
    let dimensions = part.kernel.0.program.kind.dimensions();
    // A step is small, so its ids are counted in 32 bits.
    let sides: Operands = (0..dimensions).map(|axis| ir.cast(word(1 + axis), Primitive::U32)).collect();
    let range: Operands = (0..dimensions).map(|axis| ir.cast(word(1 + axis), Primitive::USIZE)).collect();
    let mut captures = HashMap::new();
    for (column, (parameter, number)) in (1 + dimensions..).zip(single_numbers(part)) {
        captures.insert(parameter, from_leaf(ir, word(column), number.ty));
    }
    let run_id = |linear: ValueId| {
        let mut ids = sides.clone();
        let mut rest = linear;
        for axis in (0..dimensions).rev() {
            ids[axis] = ir.cast(if axis == 0 { rest } else { ir.rem(rest, sides[axis]) }, Primitive::USIZE);
            rest = ir.div(rest, sides[axis]);
        }
        linker.inline(part, Setting { number: step, ids, range, captures });
    };
    let count = sides.iter().fold(ir.number(Primitive::U32, 1), |count, &side| ir.mul(count, side));
    if linker.recipe.layout == Layout::StepsInItem {
        return if dimensions == 0 { run_id(count) } else { repeat(ir, count, run_id) };
    }
    let own = ir.cast(ir.query(Query::LocalLinearId), Primitive::U32);
    let size = ir.cast(ir.query(Query::GroupSize), Primitive::U32);
    let turns = ir.div(ir.add(count, ir.sub(size, ir.like(size, 1))), size);
    repeat(ir, turns, |turn| {
        let linear = ir.add(ir.mul(turn, size), own);
        ir.when(ir.lt(linear, count), || run_id(linear));
    });
}

fn from_leaf(ir: &Builder, leaf: ValueId, ty: Primitive) -> ValueId {
    match ty {
        Primitive::Bool => ir.ne(leaf, ir.like(leaf, 0)),
        _ => ir.bits(ir.cast(leaf, ty.unsigned()), ty),
    }
}

fn repeat(ir: &Builder, rounds: ValueId, body: impl FnOnce(ValueId)) {
    let counter = ir.define(ir.ty(rounds), 1, Op::Counter);
    let counted = Some(Counted { counter, start: ir.like(rounds, 0), end: rounds });
    ir.open();
    body(counter);
    ir.push(Statement::Loop { label: ir.label(), counted, unroll: Unroll::Auto, body: ir.close() });
}
