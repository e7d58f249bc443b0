//! What is known of the atoms on one path: a range for each, and *facts*, which are forms that are not negative.
//!
//! Atoms never change, so nothing goes stale: knowledge is only added, and undone when the path is left. A condition is
//! a form that is 0 or 1. An atom may have a [`Definition`], which passes what is learnt of it on to older atoms.

use super::form::{Atom, Form, gcd};
use super::interval::Interval;
use crate::ir::Primitive;
use std::cell::Cell;
use std::rc::Rc;

/// The steps that one proof may spend on searching and on loops. After that it takes one pass over what is left.
const FUEL: usize = 200_000;
/// How many facts one bound may combine, and how many combinations it may try at each depth.
const SEARCH_DEPTH: usize = 3;
const SEARCH_STEPS: usize = 32;
/// How many of the latest facts are searched, and how many ranges and facts a path takes with it.
const REMEMBERED: usize = 256;
/// How far definitions are followed.
const DEFINITION_DEPTH: usize = 32;
const DEPTH_WITHOUT_FUEL: usize = 4;

/// What an atom is, in terms of older ones.
pub(super) enum Definition {
    /// The condition that a form is not negative.
    NotNegative(Form),
    /// The condition that a form is zero.
    Zero(Form),
    /// The condition that two others hold.
    Both(Form, Form),
    /// A form, wrapped to a type.
    Wrapped(Form, Primitive),
    /// A condition that came by one of these paths.
    Chosen(Vec<(Form, Rc<PathFacts>)>),
}

/// A form that is not negative.
#[derive(Clone)]
struct Fact {
    form: Form,
    /// That of the form, kept to skip unrelated facts quickly.
    signature: u64,
}

/// What a path learnt after some [`Mark`].
#[derive(Clone)]
pub(super) struct PathFacts {
    pub ranges: Vec<(Atom, Interval)>,
    facts: Vec<Fact>,
}

#[derive(Clone, Copy)]
pub(super) struct Mark {
    pub atoms: usize,
    narrowed: usize,
    facts: usize,
}

#[derive(Default)]
pub(super) struct Knowledge {
    ranges: Vec<Interval>,
    definitions: Vec<Option<Rc<Definition>>>,
    /// Earlier ranges, to restore.
    narrowed: Vec<(Atom, Interval)>,
    facts: Vec<Fact>,
    /// How many definitions are being followed.
    depth: usize,
    spent: Cell<usize>,
}

impl Knowledge {
    /// Counts a step, and says whether there was fuel for it.
    pub fn spend(&self) -> bool {
        self.spent.replace(self.spent.get() + 1) < FUEL
    }

    /// Some integer in a range.
    pub fn unknown(&mut self, range: Interval) -> Form {
        range.single().map_or_else(|| Form::atom(self.atom(range)), Form::from)
    }

    pub fn atom(&mut self, range: Interval) -> Atom {
        self.ranges.push(range);
        self.definitions.push(None);
        self.ranges.len() - 1
    }

    pub fn define(&mut self, atom: Atom, definition: Definition) {
        self.definitions[atom] = Some(Rc::new(definition));
    }

    /// A new atom with this definition.
    pub fn defined_atom(&mut self, ty: Primitive, definition: Definition) -> Form {
        let atom = self.atom(Interval::of(ty));
        self.define(atom, definition);
        Form::atom(atom)
    }

    /// What a form is the wrapped value of.
    pub fn before_wrapping(&self, form: &Form) -> Option<(&Form, Primitive)> {
        match self.definitions[form.as_atom()?].as_deref()? {
            Definition::Wrapped(exact, ty) => Some((exact, *ty)),
            _ => None,
        }
    }

    pub fn mark(&self) -> Mark {
        Mark { atoms: self.ranges.len(), narrowed: self.narrowed.len(), facts: self.facts.len() }
    }

    pub fn undo(&mut self, mark: Mark) {
        for (atom, wider) in self.narrowed.drain(mark.narrowed..).rev() {
            self.ranges[atom] = wider;
        }
        self.facts.truncate(mark.facts);
    }

    /// Runs `work`, and then forgets what it learnt.
    pub fn supposing<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        let mark = self.mark();
        let result = work(self);
        self.undo(mark);
        result
    }

    pub fn learnt_since(&self, mark: Mark) -> PathFacts {
        let ranges = self.narrowed[mark.narrowed..].iter().map(|&(atom, _)| (atom, self.ranges[atom]));
        let facts = self.facts[mark.facts..].iter().cloned();
        PathFacts { ranges: ranges.take(REMEMBERED).collect(), facts: facts.take(REMEMBERED).collect() }
    }

    /// Like all that learns, it returns false if the path turns out to be impossible.
    pub fn recall(&mut self, learnt: &PathFacts) -> bool {
        self.facts.extend_from_slice(&learnt.facts);
        for &(atom, range) in &learnt.ranges {
            if self.narrow(atom, range).is_none() {
                return false;
            }
        }
        true
    }

    /// A form's extremes by the ranges alone.
    pub fn span(&self, form: &Form) -> Interval {
        form.terms.iter().fold(Interval::exactly(form.constant), |sum, &(atom, factor)| {
            let [a, b] = [self.ranges[atom].low, self.ranges[atom].high].map(|end| end * i128::from(factor));
            Interval { low: sum.low + a.min(b), high: sum.high + a.max(b) }
        })
    }

    /// A lower bound. The search for a better one ends once it is `enough`.
    fn least(&self, form: &Form, enough: i128) -> i128 {
        let Interval { mut low, high } = self.span(form);
        let enough = enough.min(high);
        for depth in 1..=SEARCH_DEPTH {
            let mut steps = SEARCH_STEPS;
            low = low.max(self.search(form, enough, depth, &mut steps));
            if low >= enough || steps == SEARCH_STEPS {
                break;
            }
        }
        low
    }

    /// Subtracting a fact cannot raise a form, and may cancel an atom whose range is loose. With the fact `n - i - 1`,
    /// the form `n - i + 4` becomes 5, which is thus a lower bound.
    fn search(&self, form: &Form, enough: i128, depth: usize, steps: &mut usize) -> i128 {
        let mut low = self.span(form).low;
        if depth == 0 {
            return low;
        }
        let signature = form.signature();
        for Fact { form: fact, .. } in
            self.facts.iter().rev().take(REMEMBERED).filter(|fact| fact.signature & signature != 0)
        {
            let shared = form.terms.iter().rev().find_map(|&(atom, own)| {
                let term = fact.terms.iter().find(|term| term.0 == atom && (term.1 > 0) == (own > 0))?;
                Some([own, term.1].map(|factor| i128::from(factor.abs() / gcd(own, term.1))))
            });
            let Some([own, theirs]) = shared else { continue };
            if low >= enough || *steps == 0 || !self.spend() {
                break;
            }
            *steps -= 1;
            if let Some(rest) = form.combined(theirs, fact, -own) {
                let enough = (enough - 1).saturating_mul(theirs).saturating_add(1);
                low = low.max((self.search(&rest, enough, depth - 1, steps) + theirs - 1).div_euclid(theirs));
            }
        }
        low
    }

    pub fn is_at_least(&self, form: &Form, low: i128) -> bool {
        let span = self.span(form);
        span.low >= low || span.high >= low && self.least(form, low) >= low
    }

    pub fn is_within(&self, form: &Form, range: Interval) -> bool {
        self.span(form).within(range)
            || self.is_at_least(form, range.low) && self.is_at_least(&form.taken_from(0), -range.high)
    }

    /// A form's extremes, as tight as the facts show.
    pub fn bounds(&self, form: &Form) -> Interval {
        let span = self.span(form);
        if span.single().is_some() || self.facts.is_empty() {
            return span;
        }
        // On a path that cannot be taken the two may cross, and then anything is true.
        let found = Interval { low: self.least(form, span.high), high: -self.least(&form.taken_from(0), -span.low) };
        found.meet(span).unwrap_or(span)
    }

    /// Returns whether the range shrank, or `None` if nothing is left.
    fn narrow(&mut self, atom: Atom, range: Interval) -> Option<bool> {
        let old = self.ranges[atom];
        self.ranges[atom] = old.meet(range)?;
        let shrank = self.ranges[atom] != old;
        if shrank {
            self.narrowed.push((atom, old));
        }
        Some(shrank)
    }

    /// Learns that a form is not negative.
    pub fn learn(&mut self, form: Form) -> bool {
        self.span(&form).low >= 0 || !self.is_at_least(&form.taken_from(0), 1) && self.state(form)
    }

    /// [`Self::learn`], without the search for a contradiction.
    pub fn state(&mut self, form: Form) -> bool {
        let form = form.reduced();
        let Interval { low, high: slack } = self.span(&form);
        if low >= 0 || slack < 0 {
            return low >= 0;
        }
        // No term can fall further below its greatest value than the whole form may.
        let limit = |&(atom, factor): &(Atom, i64)| {
            let Interval { low, high } = self.ranges[atom];
            let room = slack / i128::from(factor.abs());
            (atom, if factor > 0 { Interval { low: high - room, high } } else { Interval { low, high: low + room } })
        };
        let limits: smallvec::SmallVec<[_; 4]> = form.terms.iter().map(limit).collect();
        if limits.len() > 1 {
            self.facts.push(Fact { signature: form.signature(), form });
        }
        for (atom, range) in limits {
            let Some(shrank) = self.narrow(atom, range) else { return false };
            if shrank && !self.follow(atom) {
                return false;
            }
        }
        true
    }

    pub fn state_within(&mut self, form: &Form, range: Interval) -> bool {
        self.state(form.offset(-range.low)) && self.state(form.taken_from(range.high))
    }

    pub fn assume(&mut self, condition: &Form, outcome: bool) -> bool {
        self.state(if outcome { condition.offset(-1) } else { condition.taken_from(0) })
    }

    pub fn can_be(&mut self, condition: &Form, outcome: bool) -> bool {
        self.supposing(|this| this.assume(condition, outcome))
    }

    /// Learns what an atom's narrower range means.
    fn follow(&mut self, atom: Atom) -> bool {
        let Some(definition) = self.definitions[atom].clone() else { return true };
        // Conditions that share parts can branch, so without fuel only a few are followed.
        if self.depth >= if self.spend() { DEFINITION_DEPTH } else { DEPTH_WITHOUT_FUEL } {
            return true;
        }
        self.depth += 1;
        let is_possible = self.unfold(&definition, self.ranges[atom]);
        self.depth -= 1;
        is_possible
    }

    fn unfold(&mut self, definition: &Definition, range: Interval) -> bool {
        match (definition, range.low == 1) {
            (Definition::NotNegative(form), true) => self.learn(form.clone()),
            (Definition::NotNegative(form), false) => self.learn(form.taken_from(-1)),
            (Definition::Zero(form), true) => self.learn(form.clone()) && self.learn(form.taken_from(0)),
            (Definition::Zero(form), false) => {
                let sides = [form.clone(), form.taken_from(0)];
                sides.iter().find(|side| self.is_at_least(side, 0)).is_none_or(|side| self.learn(side.offset(-1)))
            }
            (Definition::Both(a, b), true) => self.assume(a, true) && self.assume(b, true),
            (Definition::Both(a, b), false) if !self.can_be(b, false) => self.assume(a, false),
            (Definition::Both(a, b), false) => self.can_be(a, false) || self.assume(b, false),
            (Definition::Wrapped(exact, ty), _) => {
                // The numbers of wraps that can lead into the range.
                let span = self.span(exact);
                let bits = ty.bits();
                let [fewest, most] = [-((range.high - span.low) >> bits), (span.high - range.low) >> bits];
                fewest < most || fewest == most && self.state_within(&exact.offset(-(most << bits)), range)
            }
            (Definition::Chosen(paths), outcome) => {
                let take = |this: &mut Self, path: &(Form, Rc<PathFacts>)| {
                    this.recall(&path.1) && this.assume(&path.0, outcome)
                };
                let possible: Vec<_> = paths.iter().filter(|path| self.supposing(|this| take(this, path))).collect();
                if let [only] = possible[..] { take(self, only) } else { !possible.is_empty() }
            }
        }
    }
}
