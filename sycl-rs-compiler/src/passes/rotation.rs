//! Hides from a driver that a loop hands one of its variables on to another, as `(a, b) = (b, a + b)` does.
//!
//! The vectoriser of Intel's CPU driver recurses without end on such a loop. The copy goes through a function that
//! the driver cannot see through, which costs one instruction and lets the kernel vectorise.

use crate::ir::{Address, Block, Class, Definition, Op, Program, Statement, VariableId, walk};
use crate::set::Set;

pub fn hide_rotations(program: &mut Program) {
    program.transform(|program, entry| hide(program, entry, None));
    program.validate_after("hiding rotations");
}

fn private_variable(program: &Program, address: &Address) -> Option<VariableId> {
    address.variable().filter(|&at| program[at].class == Class::Private)
}

/// `changing` are the variables that the outermost loop around the block stores to.
fn hide(program: &mut Program, block: &mut Block, changing: Option<&Set<VariableId>>) {
    for mut statement in std::mem::take(block) {
        match (&mut statement, changing) {
            (Statement::Loop { body, .. }, None) => {
                let mut stored = Set::new();
                walk(body, &mut |inner| {
                    if let Statement::Store(address, _) = inner {
                        stored.extend(private_variable(program, address));
                    }
                });
                hide(program, body, Some(&stored));
            }
            (Statement::Store(target, value), Some(changing)) => {
                let source = program[*value].op.address().and_then(|source| private_variable(program, source));
                if private_variable(program, target).is_some()
                    && source.is_some_and(|source| changing.contains(&source))
                {
                    let op = Op::opaque(*value);
                    *value = program.values.push(Definition { op, name: None, ..program[*value].clone() });
                    block.push(Statement::Let(*value));
                }
            }
            (other, _) => {
                for inner in other.blocks_mut() {
                    hide(program, inner, changing);
                }
            }
        }
        block.push(statement);
    }
}
