//! Counts what a kernel does, by a *rehearsal*: just before it runs, a variant that counts runs on copies of all that it writes.
//!
//! The kernel itself is then the very code that runs without counters, so its results and its duration are its own.

use super::command::Requirement;
use crate::backend::{Address, AsideLaunch, Backend, KernelCall, Scratch};
use crate::compiler::{Counter, Tally, tally_binding};
use crate::profile::metrics::KernelCounter;
use crate::profile::{Counted, Counters};
use crate::{Error, Result};
use std::sync::OnceLock;

/// One command's rehearsal. If it fails, the command only lacks its counts.
pub(super) struct Rehearsal {
    launch: Result<AsideLaunch>,
    counted: OnceLock<Counted>,
}

impl Rehearsal {
    /// Builds the counting variant of a launch whose command has this many slots.
    pub fn new(backend: &Backend, call: &KernelCall, slots: usize) -> Box<Self> {
        let build = || {
            let uncounted = || Err(Error::invalid("it was recorded on a queue without `enable_counters`"));
            let kernel = call.counting.clone().unwrap_or_else(uncounted)?;
            let mut arguments = call.arguments.clone();
            arguments.bindings.push(tally_binding(slots));
            let kernel = kernel.for_launch(&arguments).map_err(Error::from_compiler)?;
            AsideLaunch::new(backend, KernelCall { kernel, arguments, native: None, counting: None })
        };
        Box::new(Self { launch: build(), counted: OnceLock::new() })
    }

    /// For a kernel that the library did not compile.
    pub fn of_foreign_code() -> Box<Self> {
        let refusal = Error::invalid("only what `kernel!` makes can be counted");
        Box::new(Self { launch: Err(refusal), counted: OnceLock::new() })
    }

    /// Nothing until it has run.
    pub fn counted(&self) -> Option<&Counted> {
        self.counted.get()
    }

    /// # Safety
    /// `memory` is that of the command's `needs` on its back end. The graph gives the command its areas, and all that
    /// conflicts with it has ended.
    pub unsafe fn run(&self, backend: &Backend, needs: &[Requirement], memory: &[Address]) {
        // SAFETY: the caller makes the same promise.
        let counters = self
            .launch
            .as_ref()
            .map_err(Error::clone)
            .and_then(|launch| unsafe { count(launch, backend, needs, memory) });
        self.counted.get_or_init(|| counters.map_err(|error| error.to_string()));
    }
}

/// # Safety
/// As for [`Rehearsal::run`].
unsafe fn count(
    launch: &AsideLaunch,
    backend: &Backend,
    needs: &[Requirement],
    memory: &[Address],
) -> Result<Counters> {
    let mut stand_ins = memory.to_vec();
    let mut copies = Vec::new();
    for written in needs.iter().filter(|need| need.writes() && need.area.bytes() > 0) {
        let id = written.allocation.id;
        if copies.iter().any(|&(copied, _)| copied == id) {
            continue;
        }
        // All views of one allocation share a copy, at their own offsets, so that each sees what the others write.
        let views = || needs.iter().enumerate().filter(|(_, need)| need.allocation.id == id && need.area.bytes() > 0);
        let bytes = views().map(|(_, need)| need.area.bounds().end).fold(0, usize::max);
        let mut copy = Scratch::new(backend, bytes)?;
        for (slot, need) in views() {
            // SAFETY: the graph keeps writers off the bounds of the command's areas, and the copy reaches past each.
            unsafe { copy.copy_from(memory[slot], need.area.bounds())? };
            stand_ins[slot] = copy.address();
        }
        copies.push((id, copy));
    }
    let tally = Scratch::new(backend, size_of::<Tally>())?;
    stand_ins.push(tally.address());
    // SAFETY: each slot that may be written is empty or ours alone, and the command may read the rest. Any bits are a tally.
    unsafe {
        launch.run(&stand_ins, &|slot| needs.get(slot).is_none_or(Requirement::writes))?;
        tally.read().map(counters_in)
    }
}

fn counters_in(tally: Tally) -> Counters {
    Counters::from_fn(|counter| {
        let position = match counter {
            KernelCounter::GlobalBytesRead => Counter::GlobalBytesRead,
            KernelCounter::GlobalBytesWritten => Counter::GlobalBytesWritten,
            KernelCounter::LocalBytesRead => Counter::LocalBytesRead,
            KernelCounter::LocalBytesWritten => Counter::LocalBytesWritten,
            KernelCounter::FloatOperations => Counter::FloatOperations,
            KernelCounter::Atomics => Counter::Atomics,
        };
        let [lower, upper] = tally[position as usize].map(u64::from);
        upper << u32::BITS | lower
    })
}
