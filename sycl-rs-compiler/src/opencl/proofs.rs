//! The proofs of one kernel's launches, remembered by the numbers that they rest on.

use crate::arguments::Arguments;
use crate::ir::{LaunchKind, Primitive, Program, Query, Space};
use crate::passes::proof::{Fit, Given, Interval, Proof, Slice, prove};
use smallvec::SmallVec;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

/// Enough for the passes of a sort, or the levels of a grid, to take turns.
const REMEMBERED: usize = 64;
/// The proofs that are made one by one before a more general one is tried, ever more rarely while that fails.
const PATIENCE: usize = 32;

#[derive(Debug)]
pub(super) struct Proofs {
    slice: Slice,
    /// Whether items wait for each other.
    waits: bool,
    memory: Mutex<Memory>,
}

#[derive(Debug, Default)]
struct Memory {
    /// Each holds for all launches within its intervals. The latest used is last.
    entries: Vec<(Vec<Interval>, Arc<Proof>)>,
    misses: usize,
}

impl Proofs {
    pub fn new(program: &Program) -> Self {
        Self { slice: Slice::new(program), waits: program.synchronises(), memory: <_>::default() }
    }

    fn lock(&self) -> MutexGuard<'_, Memory> {
        self.memory.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// `width` is that of a full sub-group, unless the driver chooses it.
    pub fn of(&self, program: &Program, arguments: &Arguments, width: Option<usize>) -> Arc<Proof> {
        let given = |given: &Given| match *given {
            Given::Leaf(leaf, ty) => Interval::exactly(ty.integer_in(arguments.leaves[leaf])),
            Given::Query(query) => interval(program, query, arguments, width).unwrap_or(Interval::of(Primitive::USIZE)),
        };
        let givens: SmallVec<[_; 16]> = self.slice.givens.iter().map(given).collect();
        let mut memory = self.lock();
        // A proof for wider ids or lengths would hold too, but might keep a check that this launch can drop.
        let covers = |kept: &[Interval]| {
            self.slice.givens.iter().zip(&givens).zip(kept).all(|((given, own), kept)| match given {
                Given::Leaf(..) => own.within(*kept),
                Given::Query(_) => own == kept,
            })
        };
        if let Some(at) = memory.entries.iter().rposition(|entry| covers(&entry.0)) {
            memory.entries[at..].rotate_left(1);
            return memory.entries[memory.entries.len() - 1].1.clone();
        }
        memory.misses += 1;
        let latest = memory
            .entries
            .last()
            .filter(|_| memory.misses >= PATIENCE && memory.misses.is_power_of_two())
            .map(|entry| entry.0.clone());
        drop(memory);

        let proof = prove(program, &self.slice, self.waits, &givens);
        let general = latest.and_then(|latest| self.generalise(program, &givens, &latest, &proof));
        let mut memory = self.lock();
        if general.is_some() {
            memory.misses = PATIENCE - 1;
        }
        let (givens, proof) = general.unwrap_or((givens.into_vec(), proof));
        let same = memory.entries.iter().find(|entry| *entry.1 == proof).map(|entry| entry.1.clone());
        let proof = same.unwrap_or_else(|| Arc::new(proof));
        if memory.entries.len() == REMEMBERED {
            memory.entries.remove(0);
        }
        memory.entries.push((givens, proof.clone()));
        proof
    }

    /// A capture such as a step's number changes at every launch. This tries for one proof that holds for many of its
    /// values, and is as good as those for this value and for the extremes.
    fn generalise(
        &self,
        program: &Program,
        givens: &[Interval],
        latest: &[Interval],
        exact: &Proof,
    ) -> Option<(Vec<Interval>, Proof)> {
        let loosen = |((given, &own), &latest): ((&Given, &Interval), &Interval)| match *given {
            _ if own == latest => Some(own),
            Given::Leaf(_, ty) => {
                let Interval { low, high } = own.hull(latest);
                Interval { low: low.min(16 * low), high: high.max(16 * high) }.meet(Interval::of(ty))
            }
            Given::Query(_) => None,
        };
        let loose: Vec<_> = self.slice.givens.iter().zip(givens).zip(latest).map(loosen).collect::<Option<_>>()?;
        let proof = prove(program, &self.slice, self.waits, &loose);
        let matches = |exact: &Proof| {
            let loses = exact.fits.iter().zip(proof.fits.iter()).any(|fits| fits == (Fit::Small, Fit::Unknown));
            proof.sites == exact.sites && !loses
        };
        let at_end = |end: fn(&Interval) -> i128| {
            let pick = |(own, loose): (&Interval, &Interval)| {
                if own == loose { *loose } else { Interval::exactly(end(loose)) }
            };
            prove(program, &self.slice, self.waits, &givens.iter().zip(&loose).map(pick).collect::<Vec<_>>())
        };
        let is_as_good = matches(exact) && matches(&at_end(|ends| ends.low)) && matches(&at_end(|ends| ends.high));
        is_as_good.then_some((loose, proof))
    }
}

fn interval(program: &Program, query: Query, arguments: &Arguments, width: Option<usize>) -> Option<Interval> {
    let space = &arguments.space;
    let exactly = |size: usize| Interval::exactly(size as i128);
    let (size, between) = (space.group_size().max(1), |low, high| exactly(low).hull(exactly(high)));
    let (most_lanes, most_sub_groups) = width.map_or((size, size), |width| (width.min(size), size.div_ceil(width)));
    Some(match query {
        Query::Range(axis) => exactly(space.global[axis]),
        Query::GlobalId(axis) => Interval::below(space.global[axis]),
        Query::Extent { resource, dimension } => {
            let resource = &program[resource];
            let (Space::Global(binding) | Space::Local(binding)) = resource.space else { return None };
            exactly(arguments[binding].shape()[3 - resource.dimensions + dimension])
        }
        Query::LocalId(axis) => Interval::below(space.local[axis]),
        Query::LocalRange(axis) => exactly(space.local[axis]),
        Query::GroupId(axis) => Interval::below(space.groups()[axis]),
        Query::GroupRange(axis) => exactly(space.groups()[axis]),
        // In other launches, and in a reduction's finishing step, the groups are chosen later.
        _ if !matches!(program.kind, LaunchKind::NdRange(_)) || program.reduction.is_some() => return None,
        Query::LocalLinearId => Interval::below(space.group_size()),
        Query::GroupSize => exactly(space.group_size()),
        Query::GroupLinearId => Interval::below(space.items() / space.group_size().max(1)),
        Query::SubGroupId => Interval::below(most_sub_groups),
        Query::SubGroupLocalId => Interval::below(most_lanes),
        Query::SubGroupCount => between(width.map_or(1, |_| most_sub_groups), most_sub_groups),
        Query::SubGroupSize => between(width.map_or(1, |width| (size - 1) % width + 1), most_lanes),
        Query::SubGroupMaxSize => width.map_or(between(1, u32::MAX as usize), exactly),
        Query::IdsPerItem => return None,
    })
}
