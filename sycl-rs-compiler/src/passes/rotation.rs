//! Hides from a driver that a loop hands one of its variables on to another, as `(a, b) = (b, a + b)` does.
//!
//! The vectoriser of Intel's CPU driver recurses without end on such a loop. The copy goes through a function that
//! the driver cannot see through, which costs one instruction and lets the kernel vectorise.

use crate::ir::{Address, Block, Class, Definition, Op, Program, Statement, ValueId, VariableId, walk};
use std::collections::HashSet;

pub fn hide_rotations(program: &mut Program) {
    program.transform(|program, entry| hide(program, entry, None, &mut HashSet::new()));
    program.validate_after("hiding rotations");
}

fn private_variable(program: &Program, address: &Address) -> Option<VariableId> {
    address.variable().filter(|&at| program[at].class == Class::Private)
}

fn stored_in(program: &Program, block: &Block) -> HashSet<VariableId> {
    let mut stored = HashSet::new();
    walk(block, &mut |inner| {
        if let Statement::Store(address, _) = inner {
            stored.extend(private_variable(program, address));
        }
    });
    stored
}

/// `carried` are the variables that may hold what an earlier round of a loop around the block left. `copies` are their loads.
fn hide(
    program: &mut Program,
    block: &mut Block,
    carried: Option<&HashSet<VariableId>>,
    copies: &mut HashSet<ValueId>,
) {
    let is_in_loop = carried.is_some();
    let mut carried = carried.cloned().unwrap_or_default();
    for mut statement in std::mem::take(block) {
        match &mut statement {
            Statement::Let(value) => {
                let source = program[*value].op.address().and_then(|source| private_variable(program, source));
                if source.is_some_and(|source| carried.contains(&source)) {
                    copies.insert(*value);
                }
            }
            Statement::Store(target, value) if let Some(variable) = private_variable(program, target) => {
                if copies.contains(value) {
                    let op = Op::opaque(*value);
                    *value = program.values.push(Definition { op, name: None, ..program[*value].clone() });
                    block.push(Statement::Let(*value));
                }
                if target.index.is_empty() {
                    carried.remove(&variable);
                }
            }
            other => {
                let is_loop = matches!(other, Statement::Loop { .. });
                for inner in other.blocks_mut() {
                    let stored = if is_loop || is_in_loop { stored_in(program, inner) } else { HashSet::new() };
                    let inside = if is_loop { &carried | &stored } else { carried.clone() };
                    hide(program, inner, (is_loop || is_in_loop).then_some(&inside), copies);
                    // An inner loop's last values reach what follows it.
                    if is_in_loop {
                        carried.extend(stored);
                    }
                }
            }
        }
        block.push(statement);
    }
}
