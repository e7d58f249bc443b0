//! Loops.
//!
//! A loop is proved by induction: an [`Invariant`] for each variable that it changes is assumed at the top of a round
//! and tested at the bottom, and is weakened until it holds. Only the walk under invariants that hold leaves a trace.
//!
//! A loop that doubles or halves a known number is short. If induction leaves a check in it, it is walked round by
//! round.

use super::form::Form;
use super::interval::Interval;
use super::{Fit, Prover, Survival};
use crate::ir::{Block, Counted, Label, Primitive, ValueId, VariableId};

/// No integer can be doubled more often.
const MOST_ROUNDS: i128 = 64;
/// After this many walks, nothing is assumed of the variables.
const MOST_ATTEMPTS: usize = 6;
/// Steps below this get a second chance to be bounded before they are widened.
const MODEST_STEPS: usize = 1 << 16;

/// What may hold of a variable at the top of every round.
struct Invariant {
    variable: VariableId,
    ty: Primitive,
    initial: Form,
    /// What one round adds to it.
    step: Interval,
    range: Interval,
    /// How often the step was wrong.
    revisions: usize,
}

/// What one round did to a variable.
struct Effect {
    step: Interval,
    range: Interval,
}

/// Widening: moves each end of `old` that `effect` passes to the first limit that holds `effect`.
fn widened(old: Interval, effect: Interval, limits: &[Interval], widest: Interval) -> Interval {
    let limits = || [old].into_iter().chain(limits.iter().copied());
    let low = limits().map(|limit| limit.low).find(|&low| low <= effect.low.min(old.low));
    let high = limits().map(|limit| limit.high).find(|&high| high >= effect.high.max(old.high));
    Interval {
        low: low.map_or(widest.low, |low| low.max(widest.low)),
        high: high.map_or(widest.high, |high| high.min(widest.high)),
    }
}

impl Invariant {
    /// Returns whether the invariant held.
    fn revise(&mut self, effect: &Effect) -> bool {
        let held = effect.step.within(self.step) && effect.range.within(self.range);
        // What is assigned, and not counted up, may have shown its whole range in one round.
        if self.revisions == 0 && effect.step.single().is_none() {
            self.range = self.range.hull(effect.range);
        }
        if !effect.step.within(self.step) {
            self.step = match self.revisions {
                0 if effect.step.within(Interval::SMALL) => effect.step,
                1 if effect.step.within(Interval::below(MODEST_STEPS)) => self.step.hull(effect.step),
                _ => widened(self.step, effect.step, &[Interval::exactly(0)], Interval::WIDEST),
            };
            self.revisions += 1;
        }
        self.range = widened(self.range, effect.range, &[Interval::exactly(0), Interval::SMALL], Interval::of(self.ty));
        held
    }
}

struct Counter {
    value: ValueId,
    start: Form,
    end: Form,
}

/// One loop, from some round on.
struct Rounds<'a> {
    counter: Option<Counter>,
    body: &'a Block,
    exit: usize,
    /// The variables that it changes, and of which nothing is known before it.
    unknown: Vec<VariableId>,
}

impl Prover<'_> {
    pub(super) fn repeat(&mut self, label: Label, counted: Option<Counted>, body: &Block, exit: usize) {
        let summary = &self.slice.loops[&label];
        let counter = counted.map(|Counted { counter, start, end }| {
            let start = self.of(start);
            let end = self.of(end);
            self.note_value(counter, Fit::of(self.is_small(&start) && self.is_small(&end)));
            Counter { value: counter, start, end }
        });
        let unknown = summary.changed.iter().copied().filter(|&variable| self.variables[variable].is_none()).collect();
        let mut rounds = Rounds { counter, body, exit, unknown };
        let is_short = summary.is_worth_stepping(self.doubtful)
            && rounds.counter.as_ref().is_none_or(|Counter { start, end, .. }| {
                end.minus(start).is_some_and(|count| self.known.span(&count).high <= MOST_ROUNDS)
            });
        let mut earlier = Vec::new();
        for _ in 0..if is_short { MOST_ROUNDS } else { 0 } {
            let scales = summary.scaled.iter().filter_map(|&variable| self.variables[variable].as_ref()?.as_constant());
            let scales: Vec<_> = scales.collect();
            if !summary.shifts_by_counter && (scales.is_empty() || scales == earlier) || !self.known.spend() {
                break;
            }
            earlier = scales;
            if !self.round(&rounds, rounds.counter.as_ref().map(|counter| counter.start.clone())) {
                return;
            }
            if let Some(counter) = &mut rounds.counter {
                counter.start.constant += 1;
            }
            // C declares these inside the loop, so no round sees what an earlier one left.
            for &variable in &rounds.unknown {
                self.set(variable, None);
            }
        }
        self.induce(&rounds, &summary.changed);
    }

    /// Walks one round, or leaves before it. Returns whether another can follow.
    fn round(&mut self, rounds: &Rounds<'_>, count: Option<Form>) -> bool {
        // After a fault, a stop flag may end any loop here.
        let may_be_stopped = self.survival == Survival::All;
        if may_be_stopped {
            self.arrive(rounds.exit);
        }
        if let Some((counter, count)) = rounds.counter.as_ref().zip(count) {
            let top = self.mark();
            let past_end = count.minus(&counter.end);
            if !may_be_stopped && past_end.clone().is_none_or(|past_end| self.known.state(past_end)) {
                self.arrive(rounds.exit);
            }
            self.undo(top);
            if past_end.is_some_and(|past_end| !self.known.learn(past_end.taken_from(-1))) {
                return false;
            }
            self.forms[counter.value] = count;
        }
        self.block(rounds.body)
    }

    fn induce(&mut self, rounds: &Rounds<'_>, changed: &[VariableId]) {
        let invariant = |&variable: &VariableId| {
            let initial = self.variables[variable].clone()?;
            let ty = self.program[variable].ty;
            let range = self.known.bounds(&initial).meet(Interval::of(ty)).unwrap_or(Interval::of(ty));
            Some(Invariant { variable, ty, initial, step: Interval::exactly(0), range, revisions: 0 })
        };
        let mut invariants: Vec<_> = changed.iter().filter_map(invariant).collect();
        let initial_ranges: Vec<_> = invariants.iter().map(|invariant| invariant.range).collect();
        let start = self.mark();
        let notes = self.noted.len();
        let arrivals: Vec<_> = self.exits.iter().map(|exit| exit.arrivals.len()).collect();
        let mut is_proved = invariants.is_empty();
        for attempt in 0.. {
            if !is_proved && (attempt == MOST_ATTEMPTS || !self.known.spend()) {
                for invariant in &mut invariants {
                    invariant.step = Interval::WIDEST;
                    invariant.range = Interval::of(invariant.ty);
                }
                is_proved = true;
            }
            let Some(effect) = self.any_round(rounds, &invariants).filter(|_| !is_proved) else { return };
            is_proved = true;
            for (invariant, effect) in invariants.iter_mut().zip(&effect) {
                is_proved &= invariant.revise(effect);
            }
            if is_proved {
                // A variable holds what it held at first, or what some round left: often much less than was assumed.
                let mut is_tighter = false;
                for ((invariant, effect), initial) in invariants.iter_mut().zip(effect).zip(&initial_ranges) {
                    let follows_counter = rounds.counter.is_some() && invariant.step.single().is_some();
                    let old = std::mem::replace(&mut invariant.range, initial.hull(effect.range));
                    is_tighter |= old != invariant.range && !follows_counter;
                }
                if !is_tighter {
                    return;
                }
            }
            self.undo(start);
            self.forget_notes(notes);
            for (exit, &earlier) in self.exits.iter_mut().zip(&arrivals) {
                exit.arrivals.truncate(earlier);
            }
        }
    }

    /// Walks a round of which only the invariants are known. Returns `None` if none can follow it.
    fn any_round(&mut self, rounds: &Rounds<'_>, invariants: &[Invariant]) -> Option<Vec<Effect>> {
        let count = rounds.counter.as_ref().map(|counter| {
            let start = self.known.bounds(&counter.start);
            let end = self.known.bounds(&counter.end);
            let widest = Interval::of(self.program[counter.value].ty);
            self.known
                .unknown(Interval { low: start.low, high: start.high.max(end.high) }.meet(widest).unwrap_or(widest))
        });
        let finished = match rounds.counter.as_ref().zip(count.as_ref()) {
            Some((counter, count)) => count.minus(&counter.start),
            // No loop lives to see more rounds.
            None => Some(self.known.unknown(Interval::of(Primitive::U64))),
        };
        if let Some(finished) = &finished {
            self.known.state(finished.clone());
        }
        let tops: Vec<_> =
            invariants.iter().map(|invariant| self.assume_invariant(invariant, finished.as_ref())).collect();
        if !self.round(rounds, count) {
            return None;
        }
        let effect = |(invariant, top): (&Invariant, &Form)| {
            let bottom = self.variables[invariant.variable].as_ref();
            let bounds = |form: Option<&Form>, widest| {
                form.and_then(|form| self.known.bounds(form).meet(widest)).unwrap_or(widest)
            };
            Effect {
                step: bounds(bottom.and_then(|bottom| bottom.minus(top)).as_ref(), Interval::WIDEST),
                range: bounds(bottom, Interval::of(invariant.ty)),
            }
        };
        Some(invariants.iter().zip(&tops).map(effect).collect())
    }

    /// Gives a variable what the invariant says it holds after `finished` rounds.
    fn assume_invariant(&mut self, invariant: &Invariant, finished: Option<&Form>) -> Form {
        let after = |step| invariant.initial.combined(1, finished?, step);
        let top = invariant.step.single().and_then(after).unwrap_or_else(|| {
            let top = self.known.unknown(invariant.range);
            let above = after(invariant.step.low).and_then(|least| top.minus(&least));
            let below = after(invariant.step.high).and_then(|most| most.minus(&top));
            for room in above.into_iter().chain(below) {
                self.known.state(room);
            }
            top
        });
        self.known.state_within(&top, invariant.range);
        self.set(invariant.variable, Some(top.clone()));
        top
    }
}
