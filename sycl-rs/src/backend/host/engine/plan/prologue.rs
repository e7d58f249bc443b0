//! Takes what is the same in every block out of an entry's steps, so that each thread computes it once.
//!
//! Operations are total and have no effects, so one may leave the branch or the loop that it was in.

use super::{Entry, Plan, Step};
use crate::compiler::ir::{LaunchKind, Program, Query};

/// Each result keeps a register to itself.
const MOST_STEPS: usize = 256;

/// For how long a register keeps its values.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(in super::super) enum Lifetime {
    Block,
    /// While blocks lie one below another, as they do in a range whose rows fit a block.
    Column,
    Launch,
}

impl Lifetime {
    pub fn of(query: Query, program: &Program) -> Self {
        match query {
            Query::GlobalId(dimension)
                if dimension > 0 && program.kind == LaunchKind::Range(dimension + 1) && program.reduction.is_none() =>
            {
                Self::Column
            }
            Query::GlobalId(_) | Query::GroupId(_) | Query::GroupLinearId => Self::Block,
            _ => Self::Launch,
        }
    }
}

pub(super) fn hoist(entry: &mut Entry, plan: &Plan, program: &Program, is_lasting: &mut [bool]) {
    let mut lifetimes = vec![Lifetime::Block; plan.registers];
    for &(register, _) in &plan.inputs {
        lifetimes[register] = Lifetime::Launch;
    }
    for &(register, query) in &plan.queries {
        lifetimes[register] = Lifetime::of(query, program);
    }
    let end = entry.block_ends[entry.steps.len() - 1];
    for (step, &block_end) in entry.steps.iter_mut().zip(&entry.block_ends) {
        let Step::Compute(compute) = step else { continue };
        let [a, b, c] = compute.operands.map(|operand| lifetimes[operand]);
        let lifetime = a.min(b).min(c);
        // Where rows are long, such a step runs for every block after all, so it must not be one that blocks skip.
        let is_worth_it = lifetime == Lifetime::Launch || lifetime == Lifetime::Column && block_end == end;
        if is_worth_it && !is_lasting[compute.to] && entry.prologue.len() < MOST_STEPS {
            lifetimes[compute.to] = lifetime;
            is_lasting[compute.to] = true;
            entry.prologue.push(*compute);
            *step = Step::Nothing;
        }
    }
}
