//! The proofs of one kernel's launches, remembered by the numbers that they rest on.

use crate::Kernel;
use crate::arguments::Arguments;
use crate::ir::Program;
use crate::passes::proof::{Fit, Given, Interval, Proof, Slice, prove};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

/// Enough for the passes of a sort, or the levels of a grid, to take turns.
const REMEMBERED: usize = 64;
/// The proofs that are made one by one before a more general one is tried, ever more rarely while that fails.
const PATIENCE: usize = 32;
/// A general proof is tried for values up to this many times those seen.
const LOOSENING: i128 = 16;

#[derive(Debug)]
pub(super) struct Proofs {
    slice: Slice,
    /// Whether items may wait for each other.
    waits: bool,
    of_nothing: Arc<Proof>,
    memory: Mutex<Memory>,
}

#[derive(Debug, Default)]
struct Memory {
    /// The latest used is last.
    entries: Vec<Entry>,
    misses: usize,
}

/// A proof that holds for all launches whose givens lie within these intervals.
#[derive(Debug)]
struct Entry {
    givens: Vec<Interval>,
    proof: Arc<Proof>,
}

impl Proofs {
    pub fn new(kernel: &Kernel) -> Self {
        let waits = kernel.uniformity.survives_faults(&kernel.program);
        Self {
            slice: Slice::new(&kernel.program),
            waits,
            of_nothing: Arc::new(Proof::of_nothing(&kernel.program)),
            memory: <_>::default(),
        }
    }

    fn lock(&self) -> MutexGuard<'_, Memory> {
        self.memory.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// A launch that is slight may get a proof of nothing, once the kernel's have proved to be ever new and to keep checks.
    pub fn of(&self, program: &Program, arguments: &Arguments, is_slight: bool) -> Arc<Proof> {
        let givens = self.slice.intervals(program, arguments);
        let mut memory = self.lock();
        // A proof for wider ids or lengths would hold too, but might keep a check that this launch can drop.
        let covers = |kept: &[Interval]| {
            self.slice.givens.iter().zip(&givens).zip(kept).all(|((given, own), kept)| match given {
                Given::Leaf(..) => own.within(*kept),
                Given::Query(_) => own == kept,
            })
        };
        if let Some(at) = memory.entries.iter().rposition(|entry| covers(&entry.givens)) {
            memory.entries[at..].rotate_left(1);
            return memory.entries[memory.entries.len() - 1].proof.clone();
        }
        let keeps_checks = |entry: &Entry| program.can_fault(&entry.proof.sites);
        if is_slight && memory.misses > REMEMBERED && memory.entries.last().is_some_and(keeps_checks) {
            return self.of_nothing.clone();
        }
        memory.misses += 1;
        let latest = memory
            .entries
            .last()
            .filter(|_| memory.misses >= PATIENCE && memory.misses.is_power_of_two())
            .map(|entry| entry.givens.clone());
        drop(memory);

        let proof = prove(program, &self.slice, self.waits, &givens);
        let general = latest.and_then(|latest| self.generalise(program, &givens, &latest, &proof));
        let mut memory = self.lock();
        if general.is_some() {
            memory.misses = PATIENCE - 1;
        }
        let (givens, proof) = general.unwrap_or((givens.into_vec(), proof));
        let same = memory.entries.iter().find(|entry| *entry.proof == proof).map(|entry| entry.proof.clone());
        let proof = same.unwrap_or_else(|| Arc::new(proof));
        if memory.entries.len() == REMEMBERED {
            memory.entries.remove(0);
        }
        memory.entries.push(Entry { givens, proof: proof.clone() });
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
                Interval { low: low.min(LOOSENING * low), high: high.max(LOOSENING * high) }.meet(Interval::of(ty))
            }
            Given::Query(_) => None,
        };
        let loose: Vec<_> = self.slice.givens.iter().zip(givens).zip(latest).map(loosen).collect::<Option<_>>()?;
        let proof = prove(program, &self.slice, self.waits, &loose);
        let matches = |exact: &Proof| {
            let loses = exact.fits.iter().zip(proof.fits.iter()).any(|fits| fits == (Fit::Small, Fit::Unknown));
            proof.sites == exact.sites && proof.misaligned == exact.misaligned && !loses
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
