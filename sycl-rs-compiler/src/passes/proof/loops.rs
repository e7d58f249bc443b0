//! Loops.
//!
//! A loop is proved by induction: a [`Guess`] for each variable that it changes is assumed at the top of a round and
//! tested at the bottom, and is weakened until it holds. Only the walk under guesses that hold leaves a trace.
//!
//! A loop that doubles or halves a known number is short. If induction leaves a check in it, it is walked round by round.

use super::form::Form;
use super::interval::Interval;
use super::{Fit, Prover};
use crate::ir::{Block, Counted, Label, Primitive, ValueId, VariableId};

/// No integer can be doubled more often.
const MOST_ROUNDS: i128 = 64;
/// After this many walks, nothing is assumed of the variables.
const MOST_ATTEMPTS: usize = 6;
/// Beyond the difference of any two integers.
const ANY_STEP: Interval = Interval { low: -1 << 65, high: 1 << 65 };

/// What may hold of a variable at the top of every round.
struct Guess {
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
struct Seen {
    step: Interval,
    range: Interval,
}

/// Moves each end of `old` that `seen` passes to the first limit that holds `seen`.
fn widened(old: Interval, seen: Interval, limits: &[Interval], widest: Interval) -> Interval {
    let limits = || [old].into_iter().chain(limits.iter().copied());
    let low = limits().map(|limit| limit.low).find(|&low| low <= seen.low.min(old.low));
    let high = limits().map(|limit| limit.high).find(|&high| high >= seen.high.max(old.high));
    Interval {
        low: low.map_or(widest.low, |low| low.max(widest.low)),
        high: high.map_or(widest.high, |high| high.min(widest.high)),
    }
}

impl Guess {
    /// Returns whether the guess held.
    fn revise(&mut self, seen: &Seen) -> bool {
        let held = seen.step.within(self.step) && seen.range.within(self.range);
        // What is assigned, and not counted up, may have shown its whole range in one round.
        if self.revisions == 0 && seen.step.single().is_none() {
            self.range = self.range.hull(seen.range);
        }
        if !seen.step.within(self.step) {
            self.step = match self.revisions {
                0 if seen.step.within(Interval::SMALL) => seen.step,
                1 if seen.step.within(Interval::below(1 << 16)) => self.step.hull(seen.step),
                _ => widened(self.step, seen.step, &[Interval::exactly(0)], ANY_STEP),
            };
            self.revisions += 1;
        }
        self.range = widened(self.range, seen.range, &[Interval::exactly(0), Interval::SMALL], Interval::of(self.ty));
        held
    }
}

/// One loop, from some round on.
struct Rounds<'a> {
    /// The counter, its first value and its end.
    counter: Option<(ValueId, Form, Form)>,
    body: &'a Block,
    exit: usize,
    /// The variables that it changes, and of which nothing is known before it.
    unknown: Vec<VariableId>,
}

impl Prover<'_> {
    pub(super) fn repeat(&mut self, label: Label, counted: Option<Counted>, body: &Block, exit: usize) {
        let summary = &self.slice.loops[&label];
        let counter = counted.map(|Counted { counter, start, end }| {
            let (start, end) = (self.of(start), self.of(end));
            self.note_value(counter, Fit::of(self.is_small(&start) && self.is_small(&end)));
            (counter, start, end)
        });
        let unknown = summary.changed.iter().copied().filter(|&variable| self.variables[variable].is_none()).collect();
        let mut rounds = Rounds { counter, body, exit, unknown };
        let is_short = summary.is_worth_stepping(self.doubtful)
            && rounds.counter.as_ref().is_none_or(|(_, start, end)| {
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
            if !self.round(&rounds, rounds.counter.as_ref().map(|counter| counter.1.clone())) {
                return;
            }
            rounds.counter.iter_mut().for_each(|(_, start, _)| start.constant += 1);
            // C declares these inside the loop, so no round sees what an earlier one left.
            rounds.unknown.iter().for_each(|&variable| self.set(variable, None));
        }
        self.induce(&rounds, &summary.changed);
    }

    /// Walks one round, or leaves before it. Returns whether another can follow.
    fn round(&mut self, rounds: &Rounds<'_>, count: Option<Form>) -> bool {
        // After a fault, a stop flag may end any loop here.
        if self.survives_faults {
            self.arrive(rounds.exit);
        }
        if let Some(((counter, _, end), count)) = rounds.counter.as_ref().zip(count) {
            let (top, past_end) = (self.mark(), count.minus(end));
            if !self.survives_faults && past_end.clone().is_none_or(|past_end| self.known.state(past_end)) {
                self.arrive(rounds.exit);
            }
            self.undo(top);
            if past_end.is_some_and(|past_end| !self.known.learn(past_end.taken_from(-1))) {
                return false;
            }
            self.forms[*counter] = count;
        }
        self.block(rounds.body)
    }

    fn induce(&mut self, rounds: &Rounds<'_>, changed: &[VariableId]) {
        let guess = |&variable: &VariableId| {
            let (initial, ty) = (self.variables[variable].clone()?, self.program[variable].ty);
            let range = self.known.bounds(&initial).meet(Interval::of(ty)).unwrap_or(Interval::of(ty));
            Some(Guess { variable, ty, initial, step: Interval::exactly(0), range, revisions: 0 })
        };
        let mut guesses: Vec<_> = changed.iter().filter_map(guess).collect();
        let initial_ranges: Vec<_> = guesses.iter().map(|guess| guess.range).collect();
        let (start, notes) = (self.mark(), self.noted.len());
        let arrivals: Vec<_> = self.exits.iter().map(|exit| exit.arrivals.len()).collect();
        let mut is_proved = guesses.is_empty();
        for attempt in 0.. {
            if !is_proved && (attempt == MOST_ATTEMPTS || !self.known.spend()) {
                guesses.iter_mut().for_each(|guess| (guess.step, guess.range) = (ANY_STEP, Interval::of(guess.ty)));
                is_proved = true;
            }
            let Some(seen) = self.any_round(rounds, &guesses).filter(|_| !is_proved) else { return };
            is_proved = true;
            guesses.iter_mut().zip(&seen).for_each(|(guess, seen)| is_proved &= guess.revise(seen));
            if is_proved {
                // A variable holds what it held at first, or what some round left: often much less than was guessed.
                let mut is_tighter = false;
                for ((guess, seen), initial) in guesses.iter_mut().zip(seen).zip(&initial_ranges) {
                    let follows_counter = rounds.counter.is_some() && guess.step.single().is_some();
                    let old = std::mem::replace(&mut guess.range, initial.hull(seen.range));
                    is_tighter |= old != guess.range && !follows_counter;
                }
                if !is_tighter {
                    return;
                }
            }
            self.undo(start);
            self.forget_notes(notes);
            self.exits.iter_mut().zip(&arrivals).for_each(|(exit, &earlier)| exit.arrivals.truncate(earlier));
        }
    }

    /// Walks a round of which only the guesses are known. Returns `None` if none can follow it.
    fn any_round(&mut self, rounds: &Rounds<'_>, guesses: &[Guess]) -> Option<Vec<Seen>> {
        let count = rounds.counter.as_ref().map(|(counter, start, end)| {
            let (start, end) = (self.known.bounds(start), self.known.bounds(end));
            let widest = Interval::of(self.program[*counter].ty);
            self.known
                .unknown(Interval { low: start.low, high: start.high.max(end.high) }.meet(widest).unwrap_or(widest))
        });
        let finished = match rounds.counter.as_ref().zip(count.as_ref()) {
            Some(((_, start, _), count)) => count.minus(start),
            // No loop lives to see more rounds.
            None => Some(self.known.unknown(Interval::of(Primitive::U64))),
        };
        finished.iter().for_each(|finished| _ = self.known.state(finished.clone()));
        let tops: Vec<_> = guesses.iter().map(|guess| self.suppose(guess, finished.as_ref())).collect();
        if !self.round(rounds, count) {
            return None;
        }
        let seen = |(guess, top): (&Guess, &Form)| {
            let bottom = self.variables[guess.variable].as_ref();
            let bounds = |form: Option<&Form>, widest| {
                form.and_then(|form| self.known.bounds(form).meet(widest)).unwrap_or(widest)
            };
            Seen {
                step: bounds(bottom.and_then(|bottom| bottom.minus(top)).as_ref(), ANY_STEP),
                range: bounds(bottom, Interval::of(guess.ty)),
            }
        };
        Some(guesses.iter().zip(&tops).map(seen).collect())
    }

    /// Gives a variable what the guess says it holds after `finished` rounds.
    fn suppose(&mut self, guess: &Guess, finished: Option<&Form>) -> Form {
        let after = |step| guess.initial.combined(1, finished?, step);
        let top = guess.step.single().and_then(after).unwrap_or_else(|| {
            let top = self.known.unknown(guess.range);
            let above = after(guess.step.low).and_then(|least| top.minus(&least));
            let below = after(guess.step.high).and_then(|most| most.minus(&top));
            above.into_iter().chain(below).for_each(|room| _ = self.known.state(room));
            top
        });
        self.known.state_within(&top, guess.range);
        self.set(guess.variable, Some(top.clone()));
        top
    }
}
