//! Asks the driver to unroll the loops that index private arrays. A GPU keeps an array in registers only if every
//! index into it is a constant, and otherwise in memory that is as slow as a buffer.

use crate::ir::{Base, Block, ByValue, ByVariable, Class, Op, Program, Statement, Unroll, ValueId, Variable};
use crate::set::Set;

/// No GPU has registers for a longer array.
const LONGEST_ARRAY: usize = 256;
/// The most statements that one loop may become.
const MOST_STATEMENTS: usize = 16_384;

/// The counters whose loops must be unrolled to make something a constant, or `None` if that cannot be done.
type Counters = Option<Set<ValueId>>;

pub fn unroll(program: &mut Program) {
    let wanted = counters_that_index_arrays(program);
    program.transform(|program, entry| {
        mark(program, entry, &wanted, 1);
    });
    program.validate_after("unrolling");
}

fn counters_that_index_arrays(program: &Program) -> Set<ValueId> {
    let fits_registers = |variable: &Variable| {
        matches!(variable.class, Class::Private | Class::Merge) && variable.length <= Some(LONGEST_ARRAY)
    };
    let mut of_value: ByValue<Counters> =
        program.values.map(|value| matches!(value.op, Op::Constant(_)).then(Set::new));
    let mut of_indices: ByVariable<Counters> =
        program.variables.map(|variable| fits_registers(variable).then(Set::new));
    program.walk(|statement| {
        let mut of_operands = Some(Set::new());
        statement.for_each_operand(program, |operand| include(&mut of_operands, &of_value[operand]));
        match *statement {
            Statement::Let(value) if program[value].op.address().is_none() && !program[value].op.has_effect() => {
                of_value[value] = of_operands
            }
            Statement::Loop { counted: Some(counted), .. } => {
                include(&mut of_operands, &Some(Set::from_iter([counted.counter])));
                of_value[counted.counter] = of_operands;
            }
            _ => {}
        }
        if let Some((address, _)) = statement.access(program)
            && let Base::Variable(array) = address.base
        {
            for &index in &address.index {
                include(&mut of_indices[array], &of_value[index]);
            }
        }
    });
    of_indices.iter().flatten().flat_map(|counters| counters.iter().copied()).collect()
}

fn include(all: &mut Counters, more: &Counters) {
    match (all.as_mut(), more) {
        (Some(all), Some(more)) => all.extend(more.iter().copied()),
        _ => *all = None,
    }
}

/// Marks the loops of the `wanted` counters, innermost first, and returns how many statements the block becomes. A loop
/// whose bounds follow an outer counter is taken to make as many rounds as that one's, `outer_rounds`.
fn mark(program: &Program, block: &mut Block, wanted: &Set<ValueId>, outer_rounds: usize) -> usize {
    let mut size = 0usize;
    for statement in block {
        if let Statement::Loop { counted: Some(counted), unroll, body, .. } = statement {
            let rounds = match (program.as_integer(counted.start), program.as_integer(counted.end)) {
                (Some(start), Some(end)) => usize::try_from(end - start).unwrap_or(usize::MAX),
                _ => outer_rounds,
            };
            let one_round = mark(program, body, wanted, rounds).max(1);
            let all_rounds = one_round.saturating_mul(rounds);
            if *unroll == Unroll::Auto && wanted.contains(&counted.counter) && all_rounds <= MOST_STATEMENTS {
                *unroll = Unroll::Fully;
            }
            size = size.saturating_add(if *unroll == Unroll::Fully { all_rounds } else { one_round });
        } else {
            size = size.saturating_add(1);
            for inner in statement.blocks_mut() {
                size = size.saturating_add(mark(program, inner, wanted, outer_rounds));
            }
        }
    }
    size
}
