//! Makes a loop count by the index that it uses: `for k in 0..n { a[first + k] }` becomes `for i in first..first + n { a[i] }`.
//!
//! The first is what an iterator over a slice gives. On short rows, Intel's CPU driver runs it a quarter slower.

use super::jumps::jumps_out;
use crate::ir::{Base, Binary, Block, Counted, Definition, Op, Program, Statement, ValueId, contains, walk};

pub fn rebase(program: &mut Program) {
    program.transform(rebase_block);
    program.validate_after("rebasing");
}

fn rebase_block(program: &mut Program, block: &mut Block) {
    for mut statement in std::mem::take(block) {
        for inner in statement.blocks_mut() {
            rebase_block(program, inner);
        }
        if let Statement::Loop { counted: Some(counted), body, .. } = &mut statement
            && let Some((index, first)) = only_index(program, *counted, body)
        {
            body.retain(|statement| !matches!(*statement, Statement::Let(value) if value == index));
            let op = Op::Binary(Binary::Add, first, counted.end);
            let end = program.values.push(Definition { op, name: None, ..program[index].clone() });
            block.push(Statement::Let(end));
            program[index].op = Op::Counter;
            *counted = Counted { counter: index, start: first, end };
        }
        block.push(statement);
    }
}

/// The sum that is the counter's one use, and its other term. Each round must access memory there, so that no sum wraps.
fn only_index(program: &Program, counted: Counted, body: &Block) -> Option<(ValueId, ValueId)> {
    let is_of_slice = program.as_integer(counted.start) == Some(0) && program.as_integer(counted.end).is_none();
    if !is_of_slice || jumps_out(body) {
        return None;
    }
    let mut uses = 0;
    walk(body, &mut |inner| inner.for_each_operand(program, |operand| uses += usize::from(operand == counted.counter)));
    let (index, first) = body.iter().find_map(|statement| match *statement {
        Statement::Let(sum) if let Op::Binary(Binary::Add, first, k) = program[sum].op => {
            (k == counted.counter).then_some((sum, first))
        }
        _ => None,
    })?;
    let is_invariant = !contains(body, &|statement| matches!(*statement, Statement::Let(value) if value == first));
    let is_accessed = body.iter().filter_map(|statement| statement.access(program)).any(|(address, _)| {
        matches!(address.base, Base::Resource(_)) && address.guard == ValueId::TRUE && address.index.contains(&index)
    });
    (uses == 1 && is_invariant && is_accessed).then_some((index, first))
}
