//! Does for an interpreter what a driver's compiler does for OpenCL C: it unrolls short loops, turns arrays into scalars,
//! and evaluates nothing twice.
//!
//! The result is for a machine that stops at the first fault, so a check that has been passed counts as true. Nothing is
//! evaluated earlier than in the source, which keeps the order of faults. What a loop's rounds have in common is not moved
//! before the loop. Instead the first round is *peeled*, and the later ones reuse its values:
//!
//! ```text
//! for j in 0..n {                 if 0 < n {
//!     sum += a[j] - a[i]              own = a[i]
//! }                                   sum += a[0] - own
//!                                     for j in 1..n { sum += a[j] - own }
//!                                 }
//! ```

mod loops;
mod rebuild;

use super::dce::eliminate_dead_code;
use crate::ir::{Address, Class, Op, Program, Statement, ValueId, Variable, VariableId, walk};
use rebuild::{Goal, rebuild};
use std::collections::HashMap;

pub fn optimise(original: &Program) -> Program {
    let mut program = rebuild(original, Goal::Unroll);
    split_arrays(&mut program);
    eliminate_dead_code(&mut program);
    let mut program = rebuild(&program, Goal::Peel);
    eliminate_dead_code(&mut program);
    program
}

/// The program with its short loops unrolled, if it has any. Its checks are as they were, but for those that now cannot fail.
/// A reduction's loops stay, since their form decides the order in which values are joined.
pub fn unroll_for_driver(original: &Program) -> Option<Program> {
    if original.reduction.is_some() {
        return None;
    }
    let count_loops = |program: &Program| program.count(|statement| matches!(statement, Statement::Loop { .. }));
    let mut program = rebuild(original, Goal::Print);
    if count_loops(&program) >= count_loops(original) {
        return None;
    }
    split_arrays(&mut program);
    eliminate_dead_code(&mut program);
    // What was stored in the arrays now reaches their loads.
    Some(rebuild(&program, Goal::Print))
}

/// Gives each element of a private array a variable of its own, if all indices into the array are constants.
fn split_arrays(program: &mut Program) {
    let mut can_split = program.variables.map(|variable| variable.class == Class::Private && variable.length.is_some());
    program.walk(|statement| {
        if let Some((address, _)) = statement.access(program)
            && let Some(array) = address.variable()
            && can_split[array]
        {
            let is_scalar =
                matches!(*statement, Statement::Let(value) | Statement::Store(_, value) if program[value].lanes == 1);
            can_split[array] =
                is_scalar && address.guard == ValueId::TRUE && constant_index(program, array, address).is_some();
        }
    });

    let mut elements = HashMap::new();
    let mut element_at = |program: &mut Program, address: &Address| {
        let array = address.variable().filter(|&array| can_split[array])?;
        let index = constant_index(program, array, address)?;
        let add = || program.variables.push(Variable { length: None, ..program[array].clone() });
        let element = *elements.entry((array, index)).or_insert_with(add);
        Some(Address::whole(element))
    };
    program.transform(|program, entry| {
        let mut values = Vec::new();
        walk(entry, &mut |statement| {
            if let Statement::Let(value) = *statement {
                values.push(value);
            }
        });
        for value in values {
            if let Op::Load(address) = program[value].op.clone()
                && let Some(element) = element_at(program, &address)
            {
                program[value].op = Op::Load(element);
            }
        }
        let mut blocks = vec![entry];
        while let Some(block) = blocks.pop() {
            for statement in block {
                if let Statement::Store(address, _) = statement
                    && let Some(element) = element_at(program, address)
                {
                    *address = element;
                }
                blocks.extend(statement.blocks_mut());
            }
        }
    });
}

/// The index of an address in an array, if it is a constant that lies inside.
fn constant_index(program: &Program, array: VariableId, address: &Address) -> Option<usize> {
    let index = usize::try_from(program.as_integer(*address.index.first()?)?).ok()?;
    (index < program[array].length?).then_some(index)
}
