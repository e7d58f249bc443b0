//! Asks the cache for the memory that a range kernel will sweep next. A processor's own prefetcher does better with
//! plain loads, but does not follow the masked loads that guarded ones become.

use crate::backend::KernelCall;
use crate::compiler::{Binding, LaunchKind};
use smallvec::SmallVec;
use std::ops::Range;

const LINE_BYTES: usize = 64;
/// Less than this is likely to be in the cache already.
const LEAST_BYTES: usize = 8 << 20;
/// How far ahead to ask: this many bytes, or the rows or planes that put it past a stencil's reach.
const AHEAD_BYTES: usize = 2048;
const AHEAD_ROWS: usize = 2;
/// Asking for more at once would stall on the cache's few outstanding misses.
const BURST_BYTES: usize = 512;

/// One binding's memory, shifted ahead. The addresses may lie outside it, and are never dereferenced.
struct Stream {
    start: *const u8,
    /// In bytes, for the ids before the last.
    strides: [usize; 2],
    element_bytes: usize,
}

pub(super) struct Prefetcher {
    streams: SmallVec<[Stream; 4]>,
    /// How many ids to run between two calls of [`ask`](Self::ask).
    pub burst: usize,
}

impl Prefetcher {
    pub fn new(call: &KernelCall, allocations: &[*mut u8]) -> Self {
        let (kind, items) = (call.kernel.program.kind, call.arguments.space.items());
        let views = call.kernel.swept.iter().filter_map(|&at| match call.arguments.bindings[at] {
            Binding::Global { slot, view } => Some((allocations[slot], view)),
            Binding::Local { .. } => None,
        });
        let sizes = views.clone().map(|(_, view)| view.element_bytes);
        let is_large = items.saturating_mul(sizes.clone().sum()) >= LEAST_BYTES;
        if !cfg!(target_arch = "x86_64") || !is_large || matches!(kind, LaunchKind::NdRange(_)) {
            return Self { streams: SmallVec::new(), burst: usize::MAX };
        }
        let streams = views.map(|(allocation, view)| {
            let outer = &view.strides[3 - kind.dimensions()..2];
            let strides = [0, 1].map(|axis| outer.get(axis).map_or(0, |stride| stride * view.element_bytes));
            let ahead = AHEAD_BYTES.max(strides[0].saturating_mul(AHEAD_ROWS));
            let start = allocation.cast_const().wrapping_add(view.offset).wrapping_add(ahead);
            Stream { start, strides, element_bytes: view.element_bytes }
        });
        Self { streams: streams.collect(), burst: BURST_BYTES.div_ceil(sizes.max().unwrap_or(1).max(1)) }
    }

    /// For the ids `part` of a row.
    #[inline]
    pub fn ask(&self, row: [usize; 2], part: &Range<usize>) {
        for &Stream { start, strides, element_bytes } in &self.streams {
            let terms = [(row[0], strides[0]), (row[1], strides[1]), (part.start, element_bytes)];
            let first = terms.iter().fold(start, |at, &(id, stride)| at.wrapping_add(id.wrapping_mul(stride)));
            for line in 0..(part.len() * element_bytes).min(BURST_BYTES).div_ceil(LINE_BYTES) {
                prefetch(first.wrapping_add(line * LINE_BYTES));
            }
        }
    }
}

#[inline(always)]
fn prefetch(_line: *const u8) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: every x86-64 processor has the instruction, and it accepts any address.
    unsafe {
        std::arch::x86_64::_mm_prefetch(_line.cast(), std::arch::x86_64::_MM_HINT_T0)
    }
}
