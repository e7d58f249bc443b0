//! Removes the source lines that lowering leaves for interpreters. They would keep a dead branch from looking empty.

use crate::ir::{Block, Program, Statement};

pub fn strip_lines(program: &mut Program) {
    program.transform(|_, entry| strip(entry));
    program.validate_after("stripping lines");
}

fn strip(block: &mut Block) {
    block.retain(|statement| !matches!(statement, Statement::At(_)));
    for statement in block {
        for inner in statement.blocks_mut() {
            strip(inner);
        }
    }
}
