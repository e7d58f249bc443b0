//! Removes every statement of one kind.

use crate::ir::{Block, Program, Statement};

/// Lowering leaves source lines for interpreters. They would keep a dead branch from looking empty.
pub fn strip_lines(program: &mut Program) {
    program.transform(|_, entry| strip(entry, |statement| matches!(statement, Statement::At(_))));
    program.validate_after("stripping lines");
}

/// For a body that runs in groups of one item. A reduction's finishing step keeps its barriers.
pub fn strip_barriers(program: &mut Program) {
    strip(&mut program.body, |statement| matches!(statement, Statement::Barrier(..)));
    program.validate_after("stripping barriers");
}

fn strip(block: &mut Block, is_unwanted: fn(&Statement) -> bool) {
    block.retain(|statement| !is_unwanted(statement));
    for statement in block {
        for inner in statement.blocks_mut() {
            strip(inner, is_unwanted);
        }
    }
}
