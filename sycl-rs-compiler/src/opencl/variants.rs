//! The OpenCL programs of one kernel.
//!
//! A variant drops the checks that a launch cannot fail, and computes in an `int` what stays small. A kernel gets a
//! few sets of checks at most, and for each a few sets of small values; after that a launch takes an existing set that
//! is safe for it, or all checks, or no small values.

use super::Planner;
use super::plan::Source;
use super::print::{self, Dialect, Ids};
use super::report::Reader;
use crate::Result;
use crate::arguments::Arguments;
use crate::ir::{Block, BySite, Statement};
use crate::passes::narrow::Small;
use crate::passes::proof::{ByInteger, Fit, Proof};
use crate::passes::{
    faults, narrow, rejoin::rejoin, rotation::hide_rotations, tidy::tidy, unroll::unroll, widen::widen,
};
use crate::target::{SubGroups, Target};
use crate::{SUB_GROUP_WIDTH, on_large_stack};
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
    dialect: Dialect,
    assumed: Assumed,
    serves: Vec<Arc<Proof>>,
    source: Arc<Source>,
}

/// What a variant is printed for.
#[derive(Debug, PartialEq)]
struct Assumed {
    /// The sites that it keeps.
    sites: BySite<bool>,
    small: Small,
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

fn drop_barriers(block: &mut Block) {
    block.retain(|statement| !matches!(statement, Statement::Barrier(..)));
    block.iter_mut().flat_map(Statement::blocks_mut).for_each(drop_barriers);
}

impl Variants {
    fn lock(&self) -> MutexGuard<'_, Vec<Variant>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Planner {
    /// The program for this launch on this device.
    pub fn source(&self, arguments: &Arguments, target: &Target) -> Result<Arc<Source>> {
        let dialect = self.dialect(arguments, target)?;
        let width = match dialect.sub_groups {
            Some(SubGroups::Emulated | SubGroups::Ptx) => Some(SUB_GROUP_WIDTH),
            Some(SubGroups::Intel | SubGroups::Khronos) => None,
            None => Some(1),
        };
        let proof = self.proofs.of(&self.kernel.program, arguments, width);
        // Held while printing, so that two threads neither print the same nor pass the limits together.
        let mut variants = self.variants.lock();
        let serves = |variant: &&Variant| variant.serves.iter().any(|served| Arc::ptr_eq(served, &proof));
        if let Some(variant) = variants.iter().filter(serves).find(|variant| variant.dialect == dialect) {
            return Ok(variant.source.clone());
        }
        let existing = variants.iter().filter(|variant| variant.dialect == dialect);
        let existing: Vec<_> = existing.map(|variant| &variant.assumed).collect();
        let sites = choose_sites(&existing, &proof.sites);
        let sets: Vec<_> = existing.iter().filter(|old| old.sites == sites).map(|old| &old.small).collect();
        let small = choose_small(&sets, &narrow::useful(&self.kernel.program, &proof.fits, dialect.narrows));
        let assumed = Assumed { sites, small };
        let at = variants.iter().position(|variant| variant.dialect == dialect && variant.assumed == assumed);
        let at = at.unwrap_or(variants.len());
        if at == variants.len() {
            let source = Arc::new(on_large_stack(|| self.print(dialect, &assumed))?);
            variants.push(Variant { dialect, assumed, serves: Vec::new(), source });
        }
        let variant = &mut variants[at];
        variant.serves.truncate(KNOWN_PROOFS - 1);
        variant.serves.insert(0, proof);
        Ok(variant.source.clone())
    }

    fn print(&self, mut dialect: Dialect, assumed: &Assumed) -> Source {
        static SOURCES: AtomicUsize = AtomicUsize::new(0);
        let emulates = dialect.sub_groups == Some(SubGroups::Emulated);
        let mut program = faults::resolve(&self.kernel.program, &assumed.sites, &self.kernel.uniformity, emulates);
        tidy(&mut program);
        if let Ids::Consecutive(lanes) = dialect.ids {
            match widen(&program, lanes).filter(|(_, survey)| !self.is_miscompiled(survey, dialect)) {
                Some((widened, _)) => program = widened,
                // Some check of this variant comes after a write, or is too much for the driver.
                None => dialect.ids = if dialect.splits_badly { Ids::Tested } else { Ids::TestedAtEdges },
            }
            tidy(&mut program);
        }
        if dialect.is_alone {
            drop_barriers(&mut program.body);
            program.validate_after("dropping barriers");
        }
        if dialect.peels_badly {
            rejoin(&mut program, dialect.geometry.is_some());
        }
        if dialect.unrolls {
            unroll(&mut program);
        }
        if dialect.narrows {
            program = narrow::narrow(program, &assumed.small);
            program.validate_after("narrowing");
            tidy(&mut program);
        }
        if !dialect.ptx {
            hide_rotations(&mut program);
        }
        narrow::mark_no_overflow(&mut program, &assumed.small);
        let geometry = dialect.geometry.and_then(|at| self.tuning.geometry(at));
        let print::Printed { text, options, entries, inputs } =
            print::print(&program, &self.kernel.usage, dialect, geometry);
        let id = SOURCES.fetch_add(1, Ordering::Relaxed);
        Source {
            id,
            text,
            options,
            entries,
            inputs,
            ids_per_item: dialect.ids.per_item(),
            large_group: dialect.large_group,
            reader: Reader(&self.kernel.program),
        }
    }
}
