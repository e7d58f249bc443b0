//! Finds a loop that may compute with a float from an earlier round, as a sum, a product or a maximum does.
//!
//! Such a loop's result depends on the order of its rounds. The answer errs towards yes: whatever a loop both writes and reads
//! counts, at any index and under any cast of bits, since a driver finds sums there too.

use crate::ir::{Address, Base, Class, Op, Program, Statement, walk};
use std::collections::HashSet;

pub fn has_float_recurrence(program: &Program, loop_body: &[Statement]) -> bool {
    let is_merge = |address: &Address| address.variable().is_some_and(|at| program[at].class == Class::Merge);
    let mut carrying: HashSet<Base> = HashSet::new();
    walk(loop_body, &mut |statement| match statement {
        Statement::Store(address, _) if !is_merge(address) => _ = carrying.insert(address.base),
        _ => {}
    });

    let mut carried = HashSet::new();
    let mut is_found = false;
    walk(loop_body, &mut |statement| match *statement {
        Statement::Store(ref address, value) if carried.contains(&value) => _ = carrying.insert(address.base),
        Statement::Let(value) => {
            let mut is_carried = false;
            match &program[value].op {
                Op::Load(address) => is_carried = carrying.contains(&address.base),
                op => op.for_each_operand(|operand| {
                    is_carried |= carried.contains(&operand);
                    is_found |= carried.contains(&operand) && program[operand].ty.is_float();
                }),
            }
            if is_carried {
                carried.insert(value);
            }
        }
        _ => {}
    });
    is_found
}
