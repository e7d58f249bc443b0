//! What one sub-group's access would cost a GPU. The model is NVIDIA's, and others' are alike.

use crate::backend::checker::report::Sectors;
use crate::backend::interpreter::WIDTH;

/// Global memory moves in aligned pieces of this size.
const SECTOR_BYTES: usize = 32;
const BANKS: usize = 32;
const BANK_BYTES: usize = 4;

/// Calls `visit` once with each unit that accesses of `bytes` at these offsets touch. Returns the fewest units that could
/// hold as many distinct bytes. Two accesses are at the same offset or do not overlap.
#[inline(always)]
fn units(offsets: &mut [usize], bytes: usize, unit: usize, mut visit: impl FnMut(usize)) -> usize {
    let (mut at, mut is_sorted) = (1, true);
    while at < offsets.len() {
        is_sorted &= offsets[at - 1] <= offsets[at];
        at += 1;
    }
    if !is_sorted {
        offsets.sort_unstable();
    }
    let (mut at, mut distinct, mut next) = (0, 0, 0);
    while at < offsets.len() {
        distinct += (at == 0 || offsets[at - 1] != offsets[at]) as usize;
        next = if offsets[at] / unit > next { offsets[at] / unit } else { next };
        while next * unit < offsets[at] + bytes {
            visit(next);
            next += 1;
        }
        at += 1;
    }
    (distinct * bytes).div_ceil(unit)
}

pub(super) fn sectors(offsets: &mut [usize], bytes: usize) -> Sectors {
    let mut touched = 0;
    let needed = units(offsets, bytes, SECTOR_BYTES, |_| touched += 1) as u64;
    Sectors { touched, needed: needed.min(touched) }
}

/// The turns beyond the fewest that so many words need. Items that want the same word share a turn.
pub(super) fn bank_conflicts(offsets: &mut [usize], bytes: usize) -> u64 {
    debug_assert!(offsets.len() <= WIDTH);
    let (mut wanted, mut words, mut turns) = ([0usize; BANKS], 0usize, 0);
    units(offsets, bytes, BANK_BYTES, |word| {
        wanted[word % BANKS] += 1;
        words += 1;
        turns += (wanted[word % BANKS] > turns) as usize;
    });
    (turns - words.div_ceil(BANKS)) as u64
}
