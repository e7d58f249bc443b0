//! What decides whether a loop is unrolled or peeled.

use crate::ir::{Base, Counted, Op, Program, Statement, contains, walk};
use std::collections::HashSet;

const MOST_ROUNDS: usize = 32;
/// The most operations that one loop may become.
const MOST_UNROLLED: usize = 1024;
/// A sum of products with fewer rounds is unrolled like any other loop.
const FEWEST_PRODUCTS: usize = 8;

/// The operations in a block, once its short loops are unrolled.
pub fn size(program: &Program, block: &[Statement]) -> usize {
    let mut total = 0;
    for statement in block {
        let inside: usize = statement.blocks().map(|inner| size(program, inner)).sum();
        total += match *statement {
            Statement::Loop { counted: Some(Counted { start, end, .. }), .. }
                if let (Some(start), Some(end)) = (program.as_integer(start), program.as_integer(end))
                    && let Some(rounds) = short_rounds(end - start, inside) =>
            {
                rounds * inside
            }
            Statement::At(_) => 0,
            // Mostly these vanish.
            _ if statement.variable(program).is_some() => 0,
            _ => 1 + inside,
        };
    }
    total
}

fn short_rounds(rounds: i128, size: usize) -> Option<usize> {
    let rounds = usize::try_from(rounds.max(0)).ok()?;
    (rounds <= MOST_ROUNDS && rounds * size <= MOST_UNROLLED).then_some(rounds)
}

pub fn is_worth_unrolling(program: &Program, rounds: i128, body: &[Statement]) -> bool {
    short_rounds(rounds, size(program, body))
        .is_some_and(|rounds| rounds < FEWEST_PRODUCTS || !looks_like_sum_of_products(program, body))
}

/// Whether a driver would gain by copies of it, and not only take longer to build them.
pub fn is_plain(program: &Program, body: &[Statement]) -> bool {
    !contains(body, &|statement| match *statement {
        Statement::Loop { counted, .. } => {
            counted.and_then(|counted| program.as_integer(counted.end)).is_none_or(|end| end > MOST_ROUNDS as i128)
        }
        _ => statement.is_atomic(program) || statement.team(program).is_some(),
    })
}

/// Whether a loop is an innermost one, and its rounds have work in common.
pub fn is_worth_peeling(program: &Program, counted: Counted, body: &[Statement]) -> bool {
    if program.is_open_ended(Some(counted))
        || contains(body, &|statement| matches!(statement, Statement::Loop { .. }))
        || looks_like_sum_of_products(program, body)
    {
        return false;
    }
    let effects = Effects::of(program, body);
    let mut changing = HashSet::from([counted.counter]);
    for statement in body {
        let Statement::Let(value) = *statement else { continue };
        let op = &program[value].op;
        let base = op.address().map(|address| address.base);
        let mut changes = op.has_effect() || base.is_some_and(|base| effects.may_change(base));
        op.for_each_operand(|operand| changes |= changing.contains(&operand));
        if changes {
            changing.insert(value);
        } else if !matches!(base, Some(Base::Variable(_))) {
            return true;
        }
    }
    false
}

/// As in `sum += a[[y, k]] * b[[k, x]]`. The host's engine runs such a loop as one step, if it stays as it is.
fn looks_like_sum_of_products(program: &Program, body: &[Statement]) -> bool {
    let mut loads = 0;
    let mut stores = 0;
    let mut float_operations = 0;
    for statement in body {
        match *statement {
            Statement::Let(value) => match program[value].op {
                Op::Load(ref address) => loads += usize::from(address.variable().is_none()),
                _ => float_operations += usize::from(program[value].ty.is_float()),
            },
            Statement::Store(ref address, _) if address.variable().is_some() && address.index.is_empty() => stores += 1,
            Statement::At(_) => {}
            _ => return false,
        }
    }
    loads == 2 && stores == 1 && (1..=2).contains(&float_operations)
}

/// What a block may write.
pub struct Effects {
    pub written: HashSet<Base>,
    /// Whether it writes a resource, or lets the writes of others show.
    pub changes_resources: bool,
}

impl Effects {
    pub fn of(program: &Program, block: &[Statement]) -> Self {
        let mut effects = Self { written: HashSet::new(), changes_resources: false };
        walk(block, &mut |statement| {
            if let Some((address, true)) = statement.access(program) {
                effects.written.insert(address.base);
            }
            effects.changes_resources |= changes_resources(program, statement);
        });
        effects
    }

    fn may_change(&self, base: Base) -> bool {
        self.written.contains(&base) || matches!(base, Base::Resource(_)) && self.changes_resources
    }
}

/// Any two resources may show the same memory, so a write to one counts for all.
pub fn changes_resources(program: &Program, statement: &Statement) -> bool {
    matches!(statement, Statement::Fence(_))
        || statement.team(program).is_some()
        || statement.access(program).is_some_and(|(address, writes)| writes && address.variable().is_none())
}
