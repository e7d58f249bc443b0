//! Runs a kernel's own closure on the host's threads.
//!
//! Threads take the range in *shares*. A share is one *stretch*, or in a reduction several, and each of those runs as one
//! plain loop. The cuts depend only on the kernel, the range and the number of threads, so a reduction joins its values in
//! the same order every time.
//!
//! This file is compiled once; only the loops in `range` and `groups` are compiled for each kernel.

mod grants;
mod groups;
mod range;
mod rows;

pub(crate) use groups::GroupKernel;
pub(crate) use range::RangeKernel;
pub(super) use rows::joins_like_engine;

use super::shares::{SHARES_PER_THREAD, Shares};
use crate::Result;
use crate::backend::locks::{into_inner, lock};
use crate::backend::{HostMemory, KernelCall};
use crate::compiler::ir::LaunchKind;
use crate::compiler::report::{self, Output};
use crate::compiler::{Binding, IndexSpace, MEMORY_ALIGN, limits};
use crate::lang::fault::{Alarm, contain};
use crate::lang::held::{Described, Grant, Held, Memories, Memory, Races};
use grants::{Threads, Verdict};
use smallvec::SmallVec;
use std::any::Any;
use std::cell::Cell;
use std::ops::Range;
use std::sync::{Mutex, OnceLock};

/// A [`Held::Partial`].
type Partial = Box<dyn Any + Send>;

/// What one stretch needs.
pub(crate) struct Stretch<'s> {
    /// Linear ids: of items in a range, and of groups in an nd-range.
    ids: Range<usize>,
    space: &'s IndexSpace,
    sub_group_size: usize,
    memories: &'s [Memory],
    races: Races,
    /// The id of the item that is unwinding.
    culprit: &'s Cell<Option<[usize; 3]>>,
}

/// A kernel's captures, with their types erased.
pub(crate) trait Captures: Described {
    /// Whether each of its reducers has a partial result for each lane.
    fn has_lanes(&self) -> bool;
    fn is_native(&self) -> bool;
    fn merge(&self, partial: &mut Partial, next: Partial);
    fn deliver(&self, stretch: &Stretch<'_>, partial: Option<Partial>);
}

impl<H: Held> Captures for H {
    fn is_native(&self) -> bool {
        H::IS_NATIVE
    }

    fn has_lanes(&self) -> bool {
        !H::LACKS_LANES
    }

    fn merge(&self, partial: &mut Partial, next: Partial) {
        if let (Some(partial), Ok(next)) = (partial.downcast_mut(), next.downcast()) {
            H::merge(partial, *next);
        }
    }

    fn deliver(&self, stretch: &Stretch<'_>, partial: Option<Partial>) {
        let (mut bound, mut unused) = (*self, H::Partial::default());
        bound.bind(&mut Memories(stretch.memories), stretch.races, &mut unused);
        Held::deliver(&bound, partial.and_then(|partial| partial.downcast().ok()).map_or(unused, |partial| *partial));
    }
}

/// A kernel's closure and captures.
pub(crate) trait NativeKernel: Send + Sync {
    fn captures(&self) -> &dyn Captures;
    fn run(&self, stretch: &Stretch<'_>) -> Partial;
}

/// Whether the copies of the loops for this processor's wide vectors and fused multiply-add can run.
#[cfg(target_arch = "x86_64")]
fn has_wide_instructions() -> bool {
    is_x86_feature_detected!("avx2") && is_x86_feature_detected!("fma") && is_x86_feature_detected!("bmi2")
}

/// The row-major position `linear` in `sizes`.
fn unravel(linear: usize, sizes: [usize; 3]) -> [usize; 3] {
    [linear / sizes[2] / sizes[1], linear / sizes[2] % sizes[1], linear % sizes[2]]
}

struct NativeRun<'l> {
    call: &'l KernelCall,
    native: &'l dyn NativeKernel,
    allocations: &'l [*mut u8],
    /// By binding.
    grants: SmallVec<[Grant; 8]>,
    longest_stretch: usize,
    output: Mutex<Output>,
    fault: OnceLock<crate::Error>,
    /// Raised once the fault is recorded, so that no item that it ends is taken for the cause.
    alarm: Alarm,
}

// SAFETY: the pointers are only handed to accessors, whose grants keep plain accesses from racing.
unsafe impl Sync for NativeRun<'_> {}

#[derive(Clone, Copy)]
#[repr(align(128))]
struct LocalBlock(#[expect(dead_code, reason = "reached through pointers")] [u8; MEMORY_ALIGN]);

/// The local memories of one stretch, each with its identity.
#[derive(Default)]
struct Locals(Vec<(usize, Vec<LocalBlock>)>);

impl Locals {
    /// Makes the memory, if it is the first with this identity.
    fn start_of(&mut self, identity: usize, bytes: usize) -> *mut u8 {
        let at = self.0.iter().position(|(known, _)| *known == identity).unwrap_or(self.0.len());
        if at == self.0.len() {
            self.0.push((identity, vec![LocalBlock([0; MEMORY_ALIGN]); bytes.div_ceil(MEMORY_ALIGN)]));
        }
        self.0[at].1.as_mut_ptr().cast()
    }
}

impl NativeRun<'_> {
    /// Runs `work` with memory for one stretch. Returns `None` after any fault.
    fn attempt<T>(&self, ids: Range<usize>, work: impl FnOnce(&Stretch<'_>) -> T) -> Option<T> {
        if self.fault.get().is_some() {
            return None;
        }
        let arguments = &self.call.arguments;
        let mut locals = Locals::default();
        let mut memories = SmallVec::<[Memory; 4]>::new();
        for (binding, &grant) in arguments.bindings.iter().zip(&self.grants) {
            let (first, shape) = match *binding {
                Binding::Global { slot, view } => (self.allocations[slot].wrapping_add(view.offset), binding.shape()),
                // No item runs, and the size of local memory is not checked for a launch that has none.
                Binding::Local { .. } if ids.is_empty() => (HostMemory::NOWHERE, [0; 3]),
                Binding::Local { identity, .. } => {
                    (locals.start_of(identity, binding.local_bytes()).wrapping_add(binding.offset()), binding.shape())
                }
            };
            memories.push(Memory { first, shape, strides: binding.strides(), grant });
        }
        let culprit = Cell::new(None);
        let stretch = Stretch {
            ids,
            space: &arguments.space,
            sub_group_size: self.call.kernel.program.options.sub_group_size,
            memories: &memories,
            races: if self.grants.iter().any(|grant| grant.is_racy()) { Races::Possible } else { Races::Impossible },
            culprit: &culprit,
        };
        let (mut work, mut result) = (Some(work), None);
        if let Err(fault) = contain(&self.output, &self.alarm, &mut || result = work.take().map(|work| work(&stretch)))
        {
            let program = &self.call.kernel.program;
            let id: Vec<_> =
                culprit.get().iter().flat_map(|id| &id[..program.kind.dimensions()]).map(|&at| at as u64).collect();
            let place = fault.place.unwrap_or_else(|| program.location.to_string());
            self.fault
                .get_or_init(|| crate::Error::from_compiler(report::fault(&program.name, place, &fault.message, &id)));
            self.alarm.raise();
        }
        result
    }

    /// Halves the ids until they are no more than `length`, and joins what `part` gives for each piece.
    fn in_halves(
        &self,
        ids: Range<usize>,
        length: usize,
        part: &mut dyn FnMut(Range<usize>) -> Option<Partial>,
    ) -> Option<Partial> {
        if ids.len() <= length {
            return part(ids);
        }
        // Pieces start at multiples of their length, which keeps threads off each other's cache lines.
        let middle = ids.start + (ids.len() / 2).next_multiple_of(length);
        let mut first = self.in_halves(ids.start..middle, length, part)?;
        let second = self.in_halves(middle..ids.end, length, part)?;
        if self.call.kernel.reduces() {
            self.merge(&mut first, second)?;
        }
        Some(first)
    }

    fn merge(&self, first: &mut Partial, second: Partial) -> Option<()> {
        self.attempt(0..0, |_| self.native.captures().merge(first, second))
    }

    /// Each thread takes one share after another.
    fn run(&self, units: usize, share: usize) -> Result<Option<Partial>> {
        let run_share = |ids| {
            self.in_halves(ids, self.longest_stretch, &mut |ids| self.attempt(ids, |stretch| self.native.run(stretch)))
        };
        if units <= share {
            return Ok(run_share(0..units));
        }
        let results = Vec::from_iter((0..units.div_ceil(share)).map(|_| Mutex::new(None)));
        let result = |number: usize| lock(&results[number]);
        let shares = Shares::new(results.len(), self.call.kernel.may_wait_for_earlier_items());
        super::on_threads(super::threads().min(results.len()), &|| {
            for number in shares.take() {
                let first = number * share;
                let partial = run_share(first..first + share.min(units - first));
                *result(number) = partial;
            }
        })?;
        Ok(self.in_halves(0..units, share, &mut |ids| result(ids.start / share).take()))
    }
}

/// Runs every work-item, and returns the first fault. No thread takes fewer than `fewest_items` at a time.
///
/// # Safety
/// As for [`Native::run`](crate::backend::Native::run).
pub(super) unsafe fn run(call: &KernelCall, allocations: &[*mut u8], fewest_items: usize) -> Result<()> {
    let native = call.native.as_deref().expect("a kernel with no closure goes to the engine");
    let (kernel, space) = (call.kernel, &call.arguments.space);
    let unit = if let LaunchKind::NdRange(_) = kernel.program.kind { space.group_size() } else { 1 };
    let units = space.items() / unit;
    if units == 0 && !kernel.reduces() {
        return Ok(());
    }
    let fewest_units = if kernel.is_brief(&call.arguments) { units } else { fewest_items / unit };
    let share = units.div_ceil(SHARES_PER_THREAD * super::threads()).max(fewest_units).next_power_of_two();
    let longest_stretch = if kernel.reduces() { share.min(limits::REDUCTION_RUN.div_ceil(unit)) } else { share };
    let verdicts: SmallVec<[_; 8]> = call.arguments.binding_ids().map(|binding| Verdict::of(kernel, binding)).collect();
    let threads = if units <= 1 { Threads::One } else { Threads::Many };
    let launch = NativeRun {
        call,
        native,
        allocations,
        grants: grants::choose(&call.arguments.bindings, &verdicts, threads),
        longest_stretch,
        output: <_>::default(),
        fault: OnceLock::new(),
        alarm: Alarm::default(),
    };
    let run = || if joins_like_engine(call) { launch.run_rows(units, share) } else { launch.run(units, share) };
    let partial = match units {
        0 => None,
        // The caller's stack may be small, and its own unwinding would look like a fault.
        _ if kernel.needs_little_stack() && !std::thread::panicking() => run()?,
        _ => super::pool()?.install(run)?,
    };
    if kernel.reduces() {
        launch.attempt(0..0, |stretch| native.captures().deliver(stretch, partial));
    }
    let delivered = crate::backend::output::deliver(into_inner(launch.output), call.name());
    launch.fault.into_inner().map_or(delivered, Err)
}
