//! Asks the driver to unroll the loops that index private arrays. A GPU keeps an array in registers only if every
//! index into it is a constant, and otherwise in memory that is as slow as a buffer.

use crate::ir::{Base, Block, ByValue, ByVariable, Class, Op, Program, Statement, Unroll, ValueId};
use crate::set::Set;

/// No GPU has registers for a longer array.
const LONGEST_ARRAY: usize = 256;
/// The most statements that one loop may become.
const MOST_STATEMENTS: usize = 16_384;

pub fn unroll(program: &mut Program) {
    // For each value made only of constants and of counters with such bounds: those counters.
    let mut counters: ByValue<Option<Set<ValueId>>> =
        program.values.iter().map(|definition| matches!(definition.op, Op::Constant(_)).then(Set::new)).collect();
    // For each array whose indices are all such values: their counters.
    let mut arrays: ByVariable<_> = program
        .variables
        .iter()
        .map(|variable| {
            matches!(variable.class, Class::Private | Class::Merge) && variable.length <= Some(LONGEST_ARRAY)
        })
        .map(|is_candidate| is_candidate.then(Set::new))
        .collect();
    program.walk(|statement| {
        let mut all = Some(Set::new());
        statement.for_each_operand(program, |operand| include(&mut all, &counters[operand]));
        match *statement {
            Statement::Let(value) if program[value].op.address().is_none() && !program[value].op.has_effect() => {
                counters[value] = all
            }
            Statement::Loop { counted: Some(counted), .. } => {
                include(&mut all, &Some(Set::from_iter([counted.counter])));
                counters[counted.counter] = all;
            }
            _ => {}
        }
        if let Some((address, _)) = statement.access(program)
            && let Base::Variable(array) = address.base
        {
            address.index.iter().for_each(|index| include(&mut arrays[array], &counters[*index]));
        }
    });
    let wanted = arrays.iter().flatten().flat_map(|counters| counters.iter().copied()).collect();
    program.transform(|program, entry| _ = mark(program, entry, &wanted, 1));
    program.validate_after("unrolling");
}

fn include(all: &mut Option<Set<ValueId>>, more: &Option<Set<ValueId>>) {
    match (all.as_mut(), more) {
        (Some(all), Some(more)) => all.extend(more.iter().copied()),
        _ => *all = None,
    }
}

/// Returns the block's statements once unrolled. A loop whose bounds follow an outer counter is taken to make as many
/// rounds as that one's, `outer_rounds`.
fn mark(program: &Program, block: &mut Block, wanted: &Set<ValueId>, outer_rounds: usize) -> usize {
    let size = |statement: &mut Statement| {
        let Statement::Loop { counted: Some(counted), unroll, body, .. } = statement else {
            return statement
                .blocks_mut()
                .map(|inner| mark(program, inner, wanted, outer_rounds))
                .fold(1, usize::saturating_add);
        };
        let bounds = program.as_integer(counted.start).zip(program.as_integer(counted.end));
        let rounds = bounds.map_or(outer_rounds, |(start, end)| usize::try_from(end - start).unwrap_or(usize::MAX));
        let once = mark(program, body, wanted, rounds).max(1);
        if *unroll == Unroll::Auto
            && wanted.contains(&counted.counter)
            && once.saturating_mul(rounds) <= MOST_STATEMENTS
        {
            *unroll = Unroll::Fully;
        }
        if *unroll == Unroll::Fully { once.saturating_mul(rounds) } else { once }
    };
    block.iter_mut().map(size).fold(0, usize::saturating_add)
}
