//! Hides from a driver that a loop hands one of its variables on to another, as `(a, b) = (b, a + b)` does.
//!
//! The vectoriser of Intel's CPU driver recurses without end on such a loop. The copy goes through a function that
//! the driver cannot see through, which costs one instruction and lets the kernel vectorise.

use crate::ir::{Address, Base, Block, Class, Definition, Op, Operands, Program, Statement, ValueId, walk};
use crate::set::Set;

/// The name of that function, which returns its operand.
pub const HANDED_ON: &str = "handed_on";

pub fn hide_rotations(program: &mut Program) {
    program.transform(|program, entry| hide(program, entry, None));
}

fn mutable(program: &Program, address: &Address) -> Option<usize> {
    let Base::Variable(at) = address.base else { return None };
    (program.variables[at].class == Class::Private).then_some(at)
}

/// `changing` are the variables that the outermost loop around the block stores to.
fn hide(program: &mut Program, block: &mut Block, changing: Option<&Set<usize>>) {
    for mut statement in std::mem::take(block) {
        match (&mut statement, changing) {
            (Statement::Loop { body, .. }, None) => {
                let mut stored = Set::new();
                walk(body, &mut |inner| {
                    if let Statement::Store(address, _) = inner {
                        stored.extend(mutable(program, address));
                    }
                });
                hide(program, body, Some(&stored));
            }
            (Statement::Store(target, value), Some(changing)) => {
                let source = program[*value].op.address().and_then(|source| mutable(program, source));
                if mutable(program, target).is_some() && source.is_some_and(|source| changing.contains(&source)) {
                    let op = Op::Call(HANDED_ON, Operands::from_elem(*value, 1));
                    program.values.push(Definition { op, name: None, ..program[*value].clone() });
                    *value = ValueId(program.values.len() as u32 - 1);
                    block.push(Statement::Let(*value));
                }
            }
            (other, _) => other.blocks_mut().for_each(|inner| hide(program, inner, changing)),
        }
        block.push(statement);
    }
}
