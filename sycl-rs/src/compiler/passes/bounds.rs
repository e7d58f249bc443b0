//! Finds the checks that one launch cannot fail.
//!
//! It runs the program once over intervals, starting from the launch's real range, shapes and captured integers.
//! A branch narrows what its condition compares, and a counter spans its loop. Whatever comes from memory, from a
//! mutable variable or from a float may be anything of its type, so no data can make a proof wrong.

use crate::compiler::builder::exact;
use crate::compiler::ir::{Base, Binary, Block, Class, Op, Program, Query, Statement, ValueId};
use crate::compiler::types::Primitive;
use std::collections::HashMap;

/// The integers from `low` to `high`, both included.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Interval {
    low: i128,
    high: i128,
}

impl Interval {
    const EITHER: Self = Self { low: 0, high: 1 };

    pub fn exactly(value: i128) -> Self {
        Self { low: value, high: value }
    }

    /// `0..end`, for an `end` that is not zero.
    pub fn below(end: usize) -> Self {
        Self { low: 0, high: (end as i128 - 1).max(0) }
    }

    pub fn of(ty: Primitive) -> Self {
        Self { low: ty.least(), high: ty.greatest() }
    }

    fn hull(self, other: Self) -> Self {
        Self { low: self.low.min(other.low), high: self.high.max(other.high) }
    }

    fn fits(self, ty: Primitive) -> bool {
        ty.least() <= self.low && self.high <= ty.greatest()
    }

    fn truth(always: bool, never: bool) -> Self {
        Self { low: always.into(), high: (!never).into() }
    }
}

/// The exact results of an operation, before wrapping.
fn apply(op: Binary, a: Interval, b: Interval) -> Option<Interval> {
    if a.low == a.high && b.low == b.high {
        return exact(op, a.low, b.low).map(Interval::exactly);
    }
    let corners = || {
        let corners = [(a.low, b.low), (a.low, b.high), (a.high, b.low), (a.high, b.high)];
        corners
            .into_iter()
            .map(|(a, b)| exact(op, a, b).map(Interval::exactly))
            .reduce(|all, next| Some(all?.hull(next?)))?
    };
    let (apart, unsigned) = (a.high < b.low || b.high < a.low, a.low >= 0 && b.low >= 0);
    let all_bits = || (a.high.max(b.high) as u128 + 1).next_power_of_two() as i128 - 1;
    Some(match op {
        Binary::Add | Binary::Sub | Binary::Mul | Binary::Min | Binary::Max => corners()?,
        Binary::Lt | Binary::Le | Binary::Gt | Binary::Ge => corners()?,
        Binary::Div if b.low > 0 => corners()?,
        Binary::Shl | Binary::Shr if b.low >= 0 && b.high < 64 => corners()?,
        Binary::Rem if b.low > 0 => Interval { low: a.low.clamp(1 - b.high, 0), high: a.high.clamp(0, b.high - 1) },
        Binary::And if unsigned => Interval { low: 0, high: a.high.min(b.high) },
        Binary::And if a.low >= 0 || b.low >= 0 => Interval { low: 0, high: if a.low >= 0 { a.high } else { b.high } },
        Binary::Or if unsigned => Interval { low: a.low.max(b.low), high: all_bits() },
        Binary::Xor if unsigned => Interval { low: 0, high: all_bits() },
        Binary::Eq => Interval::truth(false, apart),
        Binary::Ne => Interval::truth(apart, false),
        _ => return None,
    })
}

/// How far a condition is followed through `&&`, `||` and `!`.
const CONDITION_STEPS: usize = 64;

struct Prover<'p> {
    program: &'p Program,
    intervals: Vec<Interval>,
    /// What the enclosing branches have narrowed, to restore afterwards.
    narrowed: Vec<(ValueId, Interval)>,
    /// What has been stored to each merge variable.
    merges: Vec<Option<Interval>>,
    /// What has been stored to each boolean merge variable.
    conditions: HashMap<usize, Vec<ValueId>>,
    /// Whether an item goes on after a fault.
    survives_faults: bool,
    reachable: Vec<bool>,
}

/// For each site, whether this launch might reach it: whether its check might fail.
pub(crate) fn reachable_sites(
    program: &Program,
    survives_faults: bool,
    leaves: &[u64],
    query: impl Fn(Query) -> Interval,
) -> Vec<bool> {
    let initial = program.values.iter().map(|definition| match definition.op {
        _ if definition.ty.is_float() => Interval::EITHER,
        Op::Constant(leaf) => Interval::exactly(definition.ty.integer_in(leaf)),
        Op::Parameter(at) => Interval::exactly(definition.ty.integer_in(leaves[program.parameters[at].leaves[0]])),
        Op::Query(asked) => query(asked),
        _ => Interval::of(definition.ty),
    });
    let mut prover = Prover {
        program,
        intervals: initial.collect(),
        narrowed: Vec::new(),
        // After a fault, a path may arrive without a value and read zero.
        merges: vec![survives_faults.then_some(Interval::exactly(0)); program.variables.len()],
        conditions: HashMap::new(),
        survives_faults,
        reachable: vec![false; program.sites.len()],
    };
    for entry in program.entries() {
        prover.scoped(|prover| prover.block(entry));
    }
    prover.reachable
}

impl Prover<'_> {
    fn of(&self, value: ValueId) -> Interval {
        self.intervals[value.position()]
    }

    fn is_integer(&self, value: ValueId) -> bool {
        !self.program[value].ty.is_float()
    }

    fn scoped<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        let mark = self.narrowed.len();
        let result = work(self);
        for (value, wider) in self.narrowed.drain(mark..).rev() {
            self.intervals[value.position()] = wider;
        }
        result
    }

    /// Returns false if nothing is left.
    fn narrow(&mut self, value: ValueId, low: i128, high: i128) -> bool {
        let old = self.of(value);
        let new = Interval { low: old.low.max(low), high: old.high.min(high) };
        if new.low > new.high || new == old {
            return new.low <= new.high;
        }
        self.narrowed.push((value, old));
        self.intervals[value.position()] = new;
        // One step back, through a conversion or an addition that does not wrap.
        let ty = self.program[value].ty;
        let (source, offset) = match self.program[value].op {
            Op::Cast(source) if self.is_integer(source) => (source, Interval::exactly(0)),
            Op::Binary(Binary::Add, source, offset) => (source, self.of(offset)),
            _ => return true,
        };
        let before = self.of(source);
        if apply(Binary::Add, before, offset).is_some_and(|sum| sum.fits(ty)) {
            let after =
                Interval { low: before.low.max(new.low - offset.high), high: before.high.min(new.high - offset.low) };
            self.narrowed.push((source, before));
            self.intervals[source.position()] = after;
            return after.low <= after.high;
        }
        true
    }

    /// Learns from the outcome of a condition. Returns false if it cannot have that outcome.
    fn assume(&mut self, condition: ValueId, outcome: bool) -> bool {
        let mut pending = smallvec::SmallVec::<[_; 8]>::from_elem((condition, outcome), 1);
        for _ in 0..CONDITION_STEPS {
            let Some((condition, outcome)) = pending.pop() else { break };
            if !self.narrow(condition, outcome.into(), outcome.into()) {
                return false;
            }
            match (&self.program[condition].op, outcome) {
                (&Op::Not(inner), _) => pending.push((inner, !outcome)),
                (&Op::Binary(Binary::And, a, b), true) | (&Op::Binary(Binary::Or, a, b), false) => {
                    pending.extend([(b, outcome), (a, outcome)])
                }
                (Op::Load(address), _) => pending.extend(self.only_source(address.base, outcome).map(|v| (v, outcome))),
                (&Op::Binary(op, a, b), _) if op.compares() && self.is_integer(a) => {
                    let op = if outcome { Some(op) } else { op.negated() };
                    if op.is_some_and(|op| !self.relate(op, a, b)) {
                        return false;
                    }
                }
                _ => {}
            }
        }
        true
    }

    /// The condition that a merge variable must have been given, if only one can have this outcome.
    fn only_source(&self, base: Base, outcome: bool) -> Option<ValueId> {
        let opposite = if outcome { ValueId::FALSE } else { ValueId::TRUE };
        let Base::Variable(variable) = base else { return None };
        let mut sources = self.conditions.get(&variable)?.iter().copied().filter(|&source| source != opposite);
        sources.next().filter(|_| sources.next().is_none() && (outcome || !self.survives_faults))
    }

    fn relate(&mut self, op: Binary, a: ValueId, b: ValueId) -> bool {
        let (left, right) = (self.of(a), self.of(b));
        let gap = i128::from(op == Binary::Lt);
        match op {
            Binary::Gt => self.relate(Binary::Lt, b, a),
            Binary::Ge => self.relate(Binary::Le, b, a),
            Binary::Lt | Binary::Le => {
                self.narrow(a, left.low, right.high - gap) && self.narrow(b, left.low + gap, right.high)
            }
            Binary::Eq => self.narrow(a, right.low, right.high) && self.narrow(b, left.low, left.high),
            _ => [(a, left, right), (b, right, left)].into_iter().all(|(value, own, other)| {
                let excludes = |end: i128| i128::from(other == Interval::exactly(end));
                self.narrow(value, own.low + excludes(own.low), own.high - excludes(own.high))
            }),
        }
    }

    fn evaluate(&mut self, value: ValueId) -> Option<Interval> {
        let ty = self.program[value].ty;
        let result = match self.program[value].op {
            Op::Check { holds, site, .. } => {
                self.reachable[site] |= self.scoped(|prover| prover.assume(holds, false));
                self.of(holds)
            }
            _ if ty.is_float() => return None,
            Op::Not(a) if ty == Primitive::Bool => apply(Binary::Sub, Interval::exactly(1), self.of(a))?,
            Op::Negate(a) => apply(Binary::Sub, Interval::exactly(0), self.of(a))?,
            Op::Cast(a) | Op::Uniform(a) if self.is_integer(a) => self.of(a),
            Op::Binary(Binary::And, a, b) if ty == Primitive::Bool => apply(Binary::Min, self.of(a), self.of(b))?,
            Op::Binary(op, a, b) if self.is_integer(a) => apply(op, self.of(a), self.of(b))?,
            Op::Fits(op, a, b) => Interval::truth(apply(op, self.of(a), self.of(b))?.fits(self.program[a].ty), false),
            Op::Select(condition, a, b) => {
                let mut side =
                    |outcome, side| self.scoped(|prover| prover.assume(condition, outcome).then(|| prover.of(side)));
                [side(true, a), side(false, b)].into_iter().flatten().reduce(Interval::hull)?
            }
            Op::Load(ref address) => match address.base {
                Base::Variable(variable) if self.program.variables[variable].class == Class::Merge => {
                    self.merges[variable]?
                }
                _ => return None,
            },
            _ => return None,
        };
        result.fits(ty).then_some(result)
    }

    /// Returns whether control can reach the end of the block.
    fn block(&mut self, block: &Block) -> bool {
        block.iter().all(|statement| self.statement(statement))
    }

    fn statement(&mut self, statement: &Statement) -> bool {
        match *statement {
            Statement::Let(value) => {
                if let Some(interval) = self.evaluate(value) {
                    self.intervals[value.position()] = interval;
                }
            }
            Statement::Store(ref address, value) => {
                if let Base::Variable(variable) = address.base {
                    let stored = self.of(value);
                    let target = &self.program.variables[variable];
                    if target.class == Class::Merge && target.ty == Primitive::Bool && target.length.is_none() {
                        self.conditions.entry(variable).or_default().push(value);
                    }
                    self.merges[variable] = Some(self.merges[variable].map_or(stored, |earlier| earlier.hull(stored)));
                }
            }
            Statement::If(condition, ref then, ref otherwise) => {
                let mut ends =
                    |outcome, block| self.scoped(|prover| prover.assume(condition, outcome) && prover.block(block));
                return match (ends(true, then), ends(false, otherwise)) {
                    (true, true) => true,
                    (false, false) => false,
                    (outcome, _) => self.assume(condition, outcome),
                };
            }
            Statement::Loop { counted, ref body, .. } => {
                if let Some(counted) = counted {
                    let rounds = Interval { low: self.of(counted.start).low, high: self.of(counted.end).high - 1 };
                    if rounds.low > rounds.high {
                        return true;
                    }
                    self.intervals[counted.counter.position()] = rounds;
                }
                self.scoped(|prover| prover.block(body));
            }
            Statement::Labelled(_, ref body) => drop(self.scoped(|prover| prover.block(body))),
            Statement::Break(_) => return false,
            Statement::Report(site, _) => {
                self.reachable[site] = true;
                return self.survives_faults || !self.program.sites[site].is_fault();
            }
            Statement::Barrier(..) | Statement::Fence { .. } | Statement::Comment(_) => {}
        }
        true
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_result_lies_in_the_interval() {
        use Binary::*;
        let ends = -5..=6;
        let intervals: Vec<_> =
            ends.clone().flat_map(|low| (low..=6).map(move |high| Interval { low, high })).collect();
        let mut checked = 0;
        for op in [Add, Sub, Mul, Div, Rem, And, Or, Xor, Shl, Shr, Min, Max, Eq, Ne, Lt, Le, Gt, Ge] {
            for (&a, &b) in intervals.iter().flat_map(|a| intervals.iter().map(move |b| (a, b))) {
                let Some(claimed) = apply(op, a, b) else { continue };
                for result in (a.low..=a.high).flat_map(|x| (b.low..=b.high).filter_map(move |y| exact(op, x, y))) {
                    assert!((claimed.low..=claimed.high).contains(&result), "{a:?} {op:?} {b:?} gives {result}");
                    checked += 1;
                }
            }
        }
        assert!(checked > ends.count());
    }
}
