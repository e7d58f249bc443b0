//! Gives one item several neighbouring ids of a row, and runs them in step in the lanes of vectors, under a mask.
//!
//! It is for a CPU driver that leaves loops and barriers scalar. [`vectorise`](super::vectorise) makes faster code, but only for
//! ranges whose ids take one path. Here there is no scalar body, and [`Variance`] says what needs a mask.
//!
//! ```text
//! if x > 0 { a } else { b }         waiting = active & !(x > 0); active &= x > 0
//!                                   if any(active) { a }
//!                                   done = active; active = waiting
//!                                   if any(active) { b }
//!                                   active |= done
//! ```
//!
//! Wherever code runs that could trap or touch memory, some lane is active. So what is the same in all lanes stays one scalar.
//!
//! A work-group gets fewer items, and keeps its barriers. It runs on a program whose faults are resolved. No item may wait
//! for another in a loop, since they might share a vector.

mod flow;
mod guards;
mod memory;
mod values;

use super::lanes::{LaneValues, MOST_VALUES, Variation, Vectors, behind_range_test};
use super::variance::Variance;
use crate::ir::{Builder, Class, Label, LaunchKind, Op, Phase, Primitive, Program, Query, ValueId, VariableId};
use std::collections::HashMap;

/// What the ids of one item cost, in operations. One in a loop counts many times.
#[derive(Clone, Copy, Debug, Default)]
pub struct Costs {
    pub one_by_one: usize,
    pub in_lanes: usize,
}

struct Masker<'w> {
    ir: &'w Builder,
    vectors: Vectors<'w>,
    variance: &'w Variance,
    /// The mask of the lanes that run the current statement.
    active: VariableId,
    /// All lanes are sure to be active here.
    is_whole: bool,
    /// Where to go once no lane is active: the end of the innermost block after which others go on.
    rejoin: Label,
    /// For each label that lanes reach at different times, the mask of those that wait there.
    parked: HashMap<Label, VariableId>,
    /// The copies of the variables that differ between lanes.
    variables: HashMap<VariableId, VariableId>,
    /// How many times an operation counts on each side.
    weights: Costs,
    costs: Costs,
}

/// The program with `lanes` ids an item. Each id along the last dimension is now the number of a run of that many. A range's
/// program tests its ids itself. A group's row must be a multiple of `lanes`.
pub fn mask(program: &Program, lanes: usize) -> Option<(Program, Costs)> {
    if program.kind == LaunchKind::Single || program.reduction.is_some() || program.computed_values() > MOST_VALUES {
        return None;
    }
    let ir = Builder::new(program.clone());
    let mut body = guards::guards_to_branches(&ir, program.body.clone());
    if program.kind.is_range() {
        body = behind_range_test(&ir, body);
    }
    ir.program_mut().body = body;
    let variance = Variance::within_rows(&ir.program());
    let body = std::mem::take(&mut ir.program_mut().body);

    ir.open();
    let mut masker = Masker {
        ir: &ir,
        vectors: Vectors { ir: &ir, lanes, values: HashMap::new() },
        variance: &variance,
        active: ir.variable("active".into(), Primitive::I32, None, Class::Lanes(lanes)),
        is_whole: true,
        rejoin: Label::ENTRY,
        parked: HashMap::new(),
        variables: HashMap::new(),
        weights: Costs { one_by_one: 1, in_lanes: 1 },
        costs: Costs::default(),
    };
    masker.answer_queries()?;
    ir.set(masker.active, masker.vectors.splat(ValueId::TRUE));
    masker.statements(&body)?;
    let costs = masker.costs;
    let masked = Program { body: ir.close(), phase: Phase::Vectorised, ..ir.into_program() };
    masked.validate_after("masking");
    Some((masked, costs))
}

impl Masker<'_> {
    /// The driver's answers now count items, where the body means ids.
    fn answer_queries(&mut self) -> Option<()> {
        let ir = self.ir;
        let last = ir.program().kind.dimensions() - 1;
        let handles = ir.program().values.handles();
        for original in handles {
            let Op::Query(query) = ir.program()[original].op else { continue };
            let variation = match query {
                Query::GlobalId(axis) | Query::LocalId(axis) if axis == last => Variation::Linear,
                Query::LocalLinearId => Variation::Linear,
                Query::LocalRange(axis) if axis == last => Variation::Uniform,
                Query::GroupSize => Variation::Uniform,
                _ if query.is_of_sub_groups() => return None,
                _ => continue,
            };
            let value = ir.mul(original, ir.usize(self.vectors.lanes));
            self.vectors.values.insert(original, LaneValues { variation, value, is_loop_variant: false });
        }
        Some(())
    }

    /// Counts an operation that costs `scalar` for one id, and `in_lanes` for all of them.
    fn count(&mut self, scalar: usize, in_lanes: usize) {
        let Self { costs, weights, vectors, .. } = self;
        costs.one_by_one = costs.one_by_one.saturating_add(weights.one_by_one.saturating_mul(scalar * vectors.lanes));
        costs.in_lanes = costs.in_lanes.saturating_add(weights.in_lanes.saturating_mul(in_lanes));
    }
}
