//! The OpenCL programs of one kernel.
//!
//! A variant drops the checks that a launch cannot fail, and computes in an `int` what stays small. A kernel gets a
//! few sets of checks at most, and for each a few sets of small values; after that a launch takes an existing set that
//! is safe for it, or all checks, or no small values.

use super::Planner;
use super::alignment::Aligned;
use super::choices::Choices;
use super::pipeline::Assumed;
use super::plan::Source;
use super::print::{Directions, Printed, print};
use super::qualifiers::Qualifiers;
use super::report::Reader;
use crate::ir::BySite;
use crate::passes::narrow::{self, Small};
use crate::passes::proof::{ByInteger, Fit, Proof};
use crate::{Arguments, ErrorKind, MEMORY_ALIGN, Result, Target, on_large_stack};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

/// Besides the empty set and the full one.
const CHECK_SETS: usize = 4;
/// For each set of checks, besides the empty set.
const SMALL_SETS: usize = 2;
/// The proofs that a variant knows by their address.
const KNOWN_PROOFS: usize = 8;

#[derive(Debug, Default)]
pub(super) struct Variants(Mutex<Vec<Variant>>);

#[derive(Debug)]
struct Variant {
    choices: Choices,
    assumed: Assumed,
    /// The latest proofs for which it was chosen.
    serves: Vec<Arc<Proof>>,
    source: Arc<Source>,
}

fn count(sites: &BySite<bool>) -> usize {
    sites.iter().filter(|is_kept| **is_kept).count()
}

/// The checks for a launch that needs these, given the variants that exist.
fn choose_sites(existing: &[&Assumed], needed: &BySite<bool>) -> BySite<bool> {
    let mut sets = Vec::new();
    for assumed in existing {
        if count(&assumed.sites) > 0 && !sets.contains(&&assumed.sites) {
            sets.push(&assumed.sites);
        }
    }
    if sets.contains(&needed) || count(needed) == 0 || sets.len() < CHECK_SETS {
        return needed.clone();
    }
    let covering = sets.into_iter().filter(|set| set.iter().zip(needed).all(|(kept, needed)| kept >= needed));
    covering.min_by_key(|set| count(set)).map_or(needed.table(true), Clone::clone)
}

/// The small values for a launch, given the sets that exist with its checks.
fn choose_small(existing: &[&Small], fits: &ByInteger<Fit>) -> Small {
    let has = |set: &Small, small: bool, fit: Fit| set.iter().zip(fits.iter()).any(|pair| pair == (small, fit));
    let size = |set: &&Small| set.iter().filter(|&is_small| is_small).count();
    let safe = existing.iter().copied().filter(|set| !has(set, true, Fit::Unknown));
    match safe.clone().find(|set| !has(set, false, Fit::Small)) {
        Some(set) => set.clone(),
        None if existing.len() < SMALL_SETS => fits.map(|fit| fit != Fit::Unknown),
        None => safe.max_by_key(size).map_or(fits.map(|_| false), Clone::clone),
    }
}

impl Variants {
    fn lock(&self) -> MutexGuard<'_, Vec<Variant>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Planner {
    /// The program for this launch on this device.
    pub fn source(&self, arguments: &Arguments, target: &Target) -> Result<Arc<Source>> {
        let source = self.variant(arguments, target)?;
        if source.has_fault_flags && self.kernel.local_bytes(arguments) == target.declarable_local_bytes {
            let reason = format_args!(
                "takes all of the local memory, but may fault, and then needs {MEMORY_ALIGN} bytes of it to tell its group"
            );
            return Err(self.kernel.refusal(ErrorKind::MemoryAllocation, reason));
        }
        Ok(source)
    }

    fn variant(&self, arguments: &Arguments, target: &Target) -> Result<Arc<Source>> {
        if let Some(own) = self.substitute(target)? {
            return own.variant(arguments, target);
        }
        let mut choices = self.choose(arguments, target)?;
        let is_slight = self.is_slight(arguments, target) && !self.kernel.reduces();
        let proof = self.proofs.of(&self.kernel.program, arguments, is_slight);
        if !target.is_cpu {
            choices.layout.aligned = Aligned::of(self.kernel, arguments, &choices.layout, &proof);
        }
        // Held while printing, so that two threads neither print the same nor pass the limits together.
        let mut variants = self.variants.lock();
        let serves = |variant: &&Variant| variant.serves.iter().any(|served| Arc::ptr_eq(served, &proof));
        if let Some(variant) = variants.iter().filter(serves).find(|variant| variant.choices == choices) {
            return Ok(variant.source.clone());
        }
        let existing = variants.iter().filter(|variant| variant.choices == choices);
        let existing: Vec<_> = existing.map(|variant| &variant.assumed).collect();
        let sites = choose_sites(&existing, &proof.sites);
        let sets: Vec<_> = existing.iter().filter(|old| old.sites == sites).map(|old| &old.small).collect();
        let small = choose_small(&sets, &narrow::useful(&self.kernel.program, &proof.fits, choices.narrows));
        let assumed = Assumed { sites, small };
        let at = variants.iter().position(|variant| variant.choices == choices && variant.assumed == assumed);
        let at = at.unwrap_or(variants.len());
        if at == variants.len() {
            let source = Arc::new(on_large_stack(|| self.make_source(choices, &assumed))?);
            variants.push(Variant { choices, assumed, serves: Vec::new(), source });
        }
        let variant = &mut variants[at];
        variant.serves.truncate(KNOWN_PROOFS - 1);
        variant.serves.insert(0, proof);
        Ok(variant.source.clone())
    }

    fn make_source(&self, mut choices: Choices, assumed: &Assumed) -> Source {
        static SOURCES: AtomicUsize = AtomicUsize::new(0);
        let (program, borders) = self.run_passes(&mut choices, assumed);
        let Choices { dialect, layout, .. } = choices;
        let directions = Directions {
            dialect,
            layout,
            geometry: layout.geometry.and_then(|at| self.tuning.geometry(at)),
            qualifiers: &Qualifiers::of(&program, &choices),
            usage: &self.kernel.usage,
        };
        let Printed { text, options, entries, signature } = print(&program, directions);
        Source {
            id: SOURCES.fetch_add(1, Ordering::Relaxed),
            text,
            options,
            entries,
            signature,
            ids: layout.ids,
            borders,
            has_fault_flags: program.synchronises() && self.kernel.program.can_fault(&assumed.sites),
            large_group: layout.large_group,
            reader: Reader { program: &self.kernel.program },
        }
    }
}
