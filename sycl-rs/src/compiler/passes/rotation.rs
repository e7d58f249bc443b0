//! Hides from a driver that a loop hands one of its variables on to another, as `(a, b) = (b, a + b)` does.
//!
//! The vectoriser of Intel's CPU driver recurses without end on such a loop. The copy goes through a function that
//! the driver cannot see through, which costs one instruction and lets the kernel vectorise.

use crate::compiler::ir::{Address, Base, Block, Class, Definition, Op, Operands, Program, Statement, ValueId, walk};
use crate::compiler::set::Set;

/// The name of that function, which returns its operand.
pub(crate) const HANDED_ON: &str = "handed_on";

pub(crate) fn hide_rotations(program: &mut Program) {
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

#[cfg(test)]
mod tests {
    use crate::{Buffer, Device, Queue, Result, kernel};

    #[test]
    fn only_a_copy_of_what_the_loop_changes_is_hidden() -> Result<()> {
        let values = Buffer::<f32>::new(10)?;
        let series = kernel!(|i| {
            let (mut a, mut b, mut fixed) = (0.0, 1.0, values[i]);
            fixed *= 2.0;
            for _ in 0..i {
                let mut step = fixed;
                step += a;
                (a, b) = (b, step);
            }
            values[i] = a;
        });
        let compiled = Queue::builder().device(&Device::host()).build()?.compile(10, series)?;
        let calls: Vec<_> = compiled.source().lines().filter(|line| line.contains("= handed_on_f32(")).collect();
        assert!(calls.len() == 2 && calls.iter().all(|call| !call.contains("step_ =")), "{}", compiled.source());
        Ok(())
    }
}
