//! Finds where native code's copy of an accessor's element could be told from a reference to it.
//!
//! In the IR, a borrow of an element is the element. Native code cannot hold a reference into memory that other items
//! use, so it takes a copy for `&a[i]`, and for `&mut a[i]` a copy that is written back when the call returns:
//!
//! ```text
//! let first = &a[0];
//! b[0] = 7;               a hazard (a, b): if the two show the same memory, the copy is now stale
//! out[0] = *first;
//! ```
//!
//! A slice is a real reference, so native code makes one only of memory that the launch does not write.
//!
//! Lowering logs borrows, accesses and loops in the order of the text. The hazards err towards too many, which only
//! keeps a launch from running natively.

use crate::ir::{Program, ResourceId, Space, Step};
use crate::set::Set;
use std::cell::{Cell, RefCell};
use std::ops::Range;

/// Counts what has been logged.
pub(super) type Time = usize;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct BorrowId(usize);

/// Stands for every borrow that is a real reference in native code too.
pub(super) const EXACT: BorrowId = BorrowId(usize::MAX);

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Mutability {
    Shared,
    Mutable,
}

struct Borrow {
    mutability: Mutability,
    /// The part of the element that is borrowed.
    path: Vec<Step>,
    start: Time,
    /// The call that a mutable borrow is an argument of.
    call: Option<Range<Time>>,
    /// Whether a pointer holds it, which can carry it into the next round of a loop.
    is_stored: bool,
    /// What is accessed through it, and when for the last time.
    resources: Set<ResourceId>,
    last_use: Time,
}

pub(super) struct Access {
    pub resource: ResourceId,
    pub path: Vec<Step>,
    pub through: Option<BorrowId>,
    pub writes: bool,
}

enum Event {
    Access(Access),
    /// A barrier, fence, atomic or collective, across which other items' writes become visible.
    Synchronisation,
}

#[derive(Default)]
pub(super) struct Borrows {
    now: Cell<Time>,
    /// While a deferred access is emitted: when it was met.
    replayed: Cell<Option<Time>>,
    borrows: RefCell<Vec<Borrow>>,
    events: RefCell<Vec<(Time, Event)>>,
    loops: RefCell<Vec<Range<Time>>>,
    /// The resources that slices are made of.
    sliced: RefCell<Set<ResourceId>>,
    /// Whether a `&mut` is made of an accessor or a slice of one.
    lends_accessor: Cell<bool>,
    needs_interpreter: Cell<bool>,
}

impl Borrows {
    pub fn tick(&self) -> Time {
        self.now.set(self.now.get() + 1);
        self.replayed.get().unwrap_or(self.now.get())
    }

    /// Logs whatever `lower` does as if it happened at `time`.
    pub fn at_time<T>(&self, time: Time, lower: impl FnOnce() -> T) -> T {
        let outer = self.replayed.replace(Some(time));
        let lowered = lower();
        self.replayed.set(outer);
        lowered
    }

    pub fn begin(&self, mutability: Mutability, path: Vec<Step>) -> BorrowId {
        let start = self.tick();
        let mut borrows = self.borrows.borrow_mut();
        borrows.push(Borrow {
            mutability,
            path,
            start,
            call: None,
            is_stored: false,
            resources: Set::new(),
            last_use: start,
        });
        BorrowId(borrows.len() - 1)
    }

    /// Lowers a call whose arguments were evaluated from `arguments_start` on.
    pub fn during_call<T>(&self, arguments_start: Time, call: impl FnOnce() -> T) -> T {
        let start = self.tick();
        let arguments_end = self.borrows.borrow().len();
        let lowered = call();
        let end = self.tick();
        let mut borrows = self.borrows.borrow_mut();
        for borrow in borrows[..arguments_end].iter_mut().rev().take_while(|borrow| borrow.start > arguments_start) {
            if borrow.mutability == Mutability::Mutable {
                borrow.call.get_or_insert(start..end);
            }
        }
        lowered
    }

    /// `None` if it is chosen at run time.
    pub fn note_slice(&self, resource: Option<ResourceId>) {
        match resource {
            Some(resource) => _ = self.sliced.borrow_mut().insert(resource),
            None => self.rule_out_native_code(),
        }
    }

    pub fn note_lent_accessor(&self) {
        self.lends_accessor.set(true);
    }

    pub fn rule_out_native_code(&self) {
        self.needs_interpreter.set(true);
    }

    pub fn rules_out_native_code(&self) -> bool {
        self.needs_interpreter.get() || self.lends_accessor.get() && !self.sliced.borrow().is_empty()
    }

    pub fn note_stored(&self, borrow: BorrowId) {
        if borrow != EXACT {
            self.borrows.borrow_mut()[borrow.0].is_stored = true;
        }
    }

    pub fn note_access(&self, access: Access) {
        let now = self.tick();
        if let Some(through) = access.through.filter(|&through| through != EXACT) {
            let borrow = &mut self.borrows.borrow_mut()[through.0];
            borrow.resources.insert(access.resource);
            borrow.last_use = borrow.last_use.max(now);
        }
        self.log(now, Event::Access(access));
    }

    pub fn note_synchronisation(&self) {
        self.log(self.tick(), Event::Synchronisation);
    }

    /// Keeps the events in order of time.
    fn log(&self, time: Time, event: Event) {
        let mut events = self.events.borrow_mut();
        let position = events.partition_point(|earlier| earlier.0 <= time);
        events.insert(position, (time, event));
    }

    pub fn note_loop(&self, start: Time) {
        self.loops.borrow_mut().push(start..self.tick());
    }

    /// The times at which something may run while a borrow is still to be used.
    fn lifetime(&self, borrow: &Borrow) -> Range<Time> {
        if let Some(call) = &borrow.call
            && borrow.last_use < call.end
        {
            return borrow.start..call.end;
        }
        let mut lifetime = borrow.start..borrow.last_use;
        for rounds in self.loops.borrow().iter() {
            // A use in a loop that is younger than the borrow also follows all of the round before.
            let repeats_use = rounds.start > borrow.start && rounds.contains(&borrow.last_use);
            let carries_borrow = borrow.is_stored && rounds.contains(&borrow.start);
            if repeats_use || carries_borrow {
                lifetime = lifetime.start.min(rounds.start)..lifetime.end.max(rounds.end);
            }
        }
        lifetime
    }

    /// See [`Program::hazards`].
    pub fn hazards(&self, program: &Program) -> Set<(ResourceId, ResourceId)> {
        let events = self.events.borrow();
        let mut written = Set::new();
        for (_, event) in events.iter() {
            if let Event::Access(Access { resource, writes: true, .. }) = event {
                written.insert(*resource);
            }
        }
        let mut hazards = Set::new();
        for &sliced in self.sliced.borrow().iter() {
            hazards.extend(written.iter().map(|&other| (sliced, other)));
            if let Space::Local(_) = program[sliced].space {
                hazards.insert((sliced, sliced));
            }
        }
        for (number, borrow) in self.borrows.borrow().iter().enumerate() {
            let lifetime = self.lifetime(borrow);
            let since_start = &events[events.partition_point(|event| event.0 < lifetime.start)..];
            let mut others = Set::new();
            let mut synchronises = false;
            for (time, event) in since_start.iter().take_while(|event| event.0 < lifetime.end) {
                match event {
                    Event::Synchronisation => synchronises = true,
                    Event::Access(access) => {
                        if access.through != Some(BorrowId(number)) && borrow.conflicts_with(access, *time) {
                            others.insert(access.resource);
                        }
                    }
                }
            }
            if synchronises {
                others.extend(written.iter().copied());
            }
            for &borrowed in borrow.resources.iter() {
                hazards.extend(others.iter().map(|&other| (borrowed, other)));
                if synchronises && matches!(program[borrowed].space, Space::Local(_)) {
                    hazards.insert((borrowed, borrowed));
                }
            }
        }
        hazards
    }
}

impl Borrow {
    /// Whether another access during its lifetime would miss the copy, or be missed by it.
    fn conflicts_with(&self, access: &Access, time: Time) -> bool {
        let mut steps = self.path.iter().zip(&access.path);
        let is_disjoint = steps.any(|steps| matches!(steps, (Step::Field(a), Step::Field(b)) if a != b));
        // A mutable borrow's copy is as good as the element until the call starts.
        let may_have_changed =
            self.mutability == Mutability::Mutable && self.call.as_ref().is_none_or(|call| time > call.start);
        !is_disjoint && (access.writes || may_have_changed)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ir::{ElementType, LaunchKind, Location, Options, Primitive, Resource};

    const A: ResourceId = ResourceId::new(0);
    const B: ResourceId = ResourceId::new(1);

    fn hazards(log: impl FnOnce(&Borrows)) -> Vec<(ResourceId, ResourceId)> {
        let location = Location { file: "test.rs", line: 1 };
        let mut program = Program::new("test", location, LaunchKind::Line, Options::default());
        for name in ["a", "b"] {
            let element = ElementType::Scalar(Primitive::U32);
            let space = Space::Scratch { columns: 1 };
            program.resources.push(Resource { name: name.into(), element, dimensions: 1, space });
        }
        let borrows = Borrows::default();
        log(&borrows);
        borrows.hazards(&program).to_vec()
    }

    fn read(resource: ResourceId, through: Option<BorrowId>) -> Access {
        Access { resource, path: Vec::new(), through, writes: false }
    }

    fn write(resource: ResourceId) -> Access {
        Access { writes: true, ..read(resource, None) }
    }

    #[test]
    fn a_write_after_the_last_read_matters_only_in_a_younger_loop() {
        let read_then_write = |log: &Borrows| {
            let borrow = log.begin(Mutability::Shared, Vec::new());
            let round = log.tick();
            log.note_access(read(A, Some(borrow)));
            log.note_access(write(B));
            round
        };
        assert_eq!(hazards(|log| _ = read_then_write(log)), []);
        assert_eq!(hazards(|log| log.note_loop(read_then_write(log))), [(A, B)]);
        let around_the_borrow = hazards(|log| {
            let round = log.tick();
            read_then_write(log);
            log.note_loop(round);
        });
        assert_eq!(around_the_borrow, []);
    }

    #[test]
    fn a_mutable_borrow_minds_reads_only_during_its_call() {
        let found = hazards(|log| {
            let arguments = log.tick();
            let borrow = log.begin(Mutability::Mutable, Vec::new());
            log.note_access(read(A, Some(borrow)));
            log.note_access(read(A, None));
            log.during_call(arguments, || log.note_access(read(B, None)));
            log.note_access(write(A));
        });
        assert_eq!(found, [(A, B)]);
    }

    #[test]
    fn another_field_does_not_matter_and_a_barrier_does() {
        let across = |event: fn(&Borrows)| {
            hazards(|log| {
                let borrow = log.begin(Mutability::Shared, vec![Step::Field(0)]);
                log.note_access(Access { path: vec![Step::Field(1)], ..write(A) });
                event(log);
                log.note_access(read(A, Some(borrow)));
            })
        };
        assert_eq!(across(|_| {}), []);
        assert_eq!(across(Borrows::note_synchronisation), [(A, A)]);
    }
}
