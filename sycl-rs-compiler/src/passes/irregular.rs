//! Finds a kernel whose items each walk a row of their own length, as in a sparse matrix.
//!
//! A CPU driver that puts neighbouring items in the lanes of a vector gathers every load of such a loop, and runs it as long as
//! the longest row. One item at a time is several times faster.

use super::variance::Variance;
use crate::ir::{Base, Op, Program, Statement, walk};

pub fn has_irregular_rows(program: &Program) -> bool {
    let variance = Variance::of(program);
    let mut values = program.values.table(false);
    let mut variables = program.variables.table(false);
    let mut is_found = false;
    // It follows what each item has read from memory for itself. What only a later round would bring is not worth a second walk.
    program.walk(|statement| {
        let mut is_read = false;
        statement.for_each_operand(program, |operand| is_read |= values[operand]);
        match *statement {
            Statement::Let(value) => {
                values[value] = match &program[value].op {
                    Op::Load(address) if let Base::Variable(variable) = address.base => variables[variable],
                    Op::Load(_) => !variance.is_uniform(value),
                    _ => is_read,
                }
            }
            Statement::Store(ref address, _) if let Base::Variable(variable) = address.base => {
                variables[variable] |= is_read
            }
            Statement::Loop { counted: Some(_), ref body, .. } if is_read => is_found |= is_mostly_loads(program, body),
            _ => {}
        }
    });
    is_found
}

fn is_mostly_loads(program: &Program, body: &[Statement]) -> bool {
    /// Past this, vectors gain more on the arithmetic than they lose on the gathers.
    const FLOAT_OPERATIONS_PER_LOAD: usize = 4;
    let mut loads = 0;
    let mut float_operations = 0;
    walk(body, &mut |statement| {
        let Statement::Let(value) = *statement else { return };
        match program[value].op.address() {
            Some(address) => loads += usize::from(address.variable().is_none()),
            None => float_operations += usize::from(program[value].ty.is_float()),
        }
    });
    loads > 0 && float_operations <= FLOAT_OPERATIONS_PER_LOAD * loads
}
