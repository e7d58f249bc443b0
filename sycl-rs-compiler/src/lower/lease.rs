//! Keeps every alias of a variable true to Rust.
//!
//! A variable that holds a shared reference holds its target's value, and types do not say which variables do. An
//! alias that lowering takes of one may therefore stand for `*r`, and outlive `r = &other`. So each alias is a *lease*:
//! a borrow, a binding by reference, what a closure captures, or the base of an index. A lease means a copy, made when
//! it begins, whose writes also go to the original. That is right for any borrow, because Rust lets nothing else change
//! what is borrowed, and it is right through a reference, whose target cannot change either.
//!
//! The copy can be told from the original only if something else writes that before the lease is read. Lowering first
//! makes no copies and records who reads and writes. If it finds such *stale* leases, it runs again and copies those.

use super::place::{Place, Private};
use super::value::Value;
use super::{Lowered, Lowering};
use crate::ir::{Address, Base, Class, Op, Operands, Statement, ValueId, VariableId};
use std::collections::{HashMap, HashSet};
use std::ops::Range;
use std::rc::Rc;

/// Leases are numbered as they begin, alike in every run.
pub(super) type Lease = usize;
/// Counts the reads, writes, leases and loops lowered so far.
type Time = usize;

#[derive(Default)]
pub(super) struct Leases {
    /// What an earlier run found.
    copied: HashSet<Lease>,
    /// For each copy, the variable that it is a copy of.
    originals: HashMap<VariableId, VariableId>,
    /// Those that may stand for a copy, and not for a reference.
    doubtful: HashSet<Lease>,
    now: Time,
    /// When each began, and the lease that it was taken from.
    begun: Vec<(Time, Option<Lease>)>,
    /// The last read of each variable under each lease.
    reads: HashMap<(Lease, VariableId), Time>,
    /// By variable, in order.
    writes: HashMap<VariableId, Vec<(Time, Option<Lease>)>>,
    loops: Vec<Range<Time>>,
}

impl Leases {
    pub fn copying(copied: HashSet<Lease>) -> Self {
        Self { copied, ..Self::default() }
    }

    pub fn tick(&mut self) -> Time {
        self.now += 1;
        self.now
    }

    /// A lease and those that it was taken from.
    fn chain(begun: &[(Time, Option<Lease>)], lease: Option<Lease>) -> impl Iterator<Item = Lease> {
        std::iter::successors(lease, |&lease| begun[lease].1)
    }

    pub fn note_read(&mut self, variable: VariableId, lease: Option<Lease>) {
        let now = self.tick();
        self.reads.extend(Self::chain(&self.begun, lease).map(|lease| ((lease, variable), now)));
    }

    /// How many writes to a place's variables have been lowered.
    pub fn writes_to(&self, place: &Place) -> usize {
        place.variables().iter().filter_map(|variable| self.writes.get(variable)).map(Vec::len).sum()
    }

    pub fn note_loop(&mut self, start: Time) {
        let end = self.tick();
        self.loops.push(start..end);
    }

    pub fn stale(&self) -> HashSet<Lease> {
        let is_stale = |&(&(lease, variable), &read): &(&(Lease, VariableId), &Time)| {
            let (start, writes) = (self.begun[lease].0, self.writes.get(&variable).map_or(&[][..], Vec::as_slice));
            let since = &writes[writes.partition_point(|write| write.0 < start)..];
            // A read in a loop that is younger than the lease also follows the writes of the round before.
            let later_loops = self.loops[self.loops.partition_point(|span| span.end < read)..].iter();
            let end = later_loops.filter(|span| (start..read).contains(&span.start)).fold(read, |_, span| span.end);
            let mut between = since.iter().take_while(|write| write.0 < end);
            between.any(|write| Self::chain(&self.begun, write.1).all(|writer| writer != lease))
        };
        self.reads.iter().filter(is_stale).map(|(&(lease, _), _)| lease).collect()
    }
}

impl Lowering<'_> {
    /// A new alias of a place, and of whatever a `&mut` in it points to.
    pub(super) fn lease(&mut self, place: &Place) -> Lowered<Place> {
        self.lease_as(place, true)
    }

    /// Unless `mutable`, each `&mut` in the place becomes a `&`: nothing more can be had of it through a `&`.
    pub(super) fn lease_as(&mut self, place: &Place, mutable: bool) -> Lowered<Place> {
        match place {
            Place::Private(private) => self.lease_private(private).map(|private| Place::Private(Rc::new(private))),
            Place::Value(value) if value.holds_mutable() => self.lease_within(value, mutable).map(Place::from),
            Place::Deferred(_, assigned) if let Some(assigned) = assigned.get() => self.lease_as(assigned, mutable),
            _ => Ok(place.clone()),
        }
    }

    fn lease_within(&mut self, value: &Value, mutable: bool) -> Lowered<Value> {
        Ok(match value {
            Value::Reference { place, mutable: true } => {
                Value::Reference { place: self.lease_as(place, mutable)?, mutable }
            }
            Value::Parts(kind, parts) => {
                let parts = parts.iter().map(|part| self.lease_within(part, mutable));
                Value::Parts(kind.clone(), parts.collect::<Lowered<_>>()?)
            }
            _ => value.clone(),
        })
    }

    fn lease_private(&mut self, private: &Private) -> Lowered<Private> {
        let (lease, now) = (self.leases.begun.len(), self.leases.tick());
        self.leases.begun.push((now, private.lease));
        let mut leased = private.clone();
        leased.lease = Some(lease);
        if self.leases.copied.contains(&lease) {
            leased.variables = private.variables.iter().map(|&whole| self.duplicate(whole)).collect::<Lowered<_>>()?;
        }
        Ok(leased)
    }

    fn duplicate(&mut self, original: VariableId) -> Lowered<VariableId> {
        let (ir, model) = (self.ir, self.ir.program()[original].clone());
        let copy = ir.variable(model.name, model.ty, model.length, Class::Private);
        self.leases.originals.insert(copy, original);
        self.repeat(model.length.unwrap_or(1), |_, at| {
            let index: Operands = model.length.map(|_| at).into_iter().collect();
            let address = |variable| Address {
                base: Base::Variable(variable),
                index: index.clone(),
                path: Vec::new(),
                guard: ValueId::TRUE,
            };
            let entry = ir.evaluate(model.ty, 1, Op::Load(address(original).into()));
            ir.push(Statement::Store(address(copy).into(), entry));
            Ok(())
        })?;
        Ok(copy)
    }

    /// Writes one primitive of a private place.
    pub(super) fn store_leaf(&mut self, private: &Private, value: ValueId) {
        let now = self.leases.tick();
        self.leases.writes.entry(private.variables[0]).or_default().push((now, private.lease));
        let mut next = Some(private.variables[0]);
        while let Some(variable) = next {
            self.ir
                .push(Statement::Store(Address { base: Base::Variable(variable), ..*private.address() }.into(), value));
            self.note_store(variable);
            next = self.leases.originals.get(&variable).copied();
        }
    }

    /// What is read from behind a reference. rustc turns a `&mut &mut T` into a `&mut T` unseen, so a `&mut` that is
    /// found there may as well be a copy of the `T`. A lease is right for both, unless the copy is then changed.
    pub(super) fn behind_reference(&mut self, target: Place) -> Lowered<Place> {
        let Place::Value(value) = &target else { return Ok(target) };
        let Value::Reference { place, mutable: true } = &**value else { return Ok(target) };
        let (first, place) = (self.leases.begun.len(), self.lease(place)?);
        self.leases.doubtful.extend(first..self.leases.begun.len());
        Ok(Value::Reference { place, mutable: true }.into())
    }

    /// Refuses to make a mutable variable or temporary of what may be a copy.
    pub(super) fn refuse_doubtful(&self, value: &Value) -> Lowered<()> {
        match value {
            Value::Parts(_, parts) => parts.iter().try_for_each(|part| self.refuse_doubtful(part)),
            Value::Reference { place: Place::Value(inner), mutable: true } => self.refuse_doubtful(inner),
            Value::Reference { place: Place::Private(private), mutable: true }
                if Leases::chain(&self.leases.begun, private.lease).any(|at| self.leases.doubtful.contains(&at)) =>
            {
                self.refuse("a kernel cannot copy through a `&mut` to a `&mut` into something that may change; pass the inner reference itself")
            }
            _ => Ok(()),
        }
    }
}
