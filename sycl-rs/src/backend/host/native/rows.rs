//! A reduction over a range whose values are joined in the engine's order. Its bits then do not depend on who runs it, nor on
//! whether it was fused.
//!
//! The range is cut into *rows* like the engine's blocks. Row `r` is joined to total `r % WIDTH`, and those in a tree.

use super::super::engine::reducing_turns;
use super::super::shares::Shares;
use super::super::{on_threads, threads};
use super::{NativeRun, Partial};
use crate::Result;
use crate::backend::KernelCall;
use crate::backend::interpreter::WIDTH;
use crate::backend::locks::{into_inner, lock};
use crate::lang::held::LANES;
use std::sync::Mutex;

/// The rows whose results are kept at a time.
const WAVE: usize = 128 * WIDTH;

pub(in super::super) fn joins_like_engine(call: &KernelCall) -> bool {
    call.kernel.program.id_loop().is_some() && call.native.as_ref().is_some_and(|native| native.captures().has_lanes())
}

impl NativeRun<'_> {
    /// A thread takes about `share` ids at a time.
    pub(super) fn run_rows(&self, items: usize, share: usize) -> Result<Option<Partial>> {
        let row_length = LANES * reducing_turns(items, LANES, threads());
        let rows = items.div_ceil(row_length);
        let mut totals = Vec::<Partial>::new();
        for first in (0..rows).step_by(WAVE) {
            let results = Vec::from_iter((first..rows.min(first + WAVE)).map(|_| Mutex::new(None)));
            let rows_in_share = (share / row_length).clamp(1, WIDTH);
            let share_count = results.len().div_ceil(rows_in_share);
            let shares = Shares::new(share_count, self.call.kernel.may_wait_for_earlier_items());
            on_threads(threads().min(share_count), &|| {
                for share in shares.take() {
                    for (row, result) in (first..).zip(&results).skip(share * rows_in_share).take(rows_in_share) {
                        let start = row * row_length;
                        let partial =
                            self.attempt(start..start + row_length.min(items - start), |ids| self.native.run(ids));
                        *lock(result) = partial;
                    }
                }
            })?;
            for (row, result) in (first..).zip(results) {
                let Some(result) = into_inner(result) else { return Ok(None) };
                match totals.get_mut(row % WIDTH) {
                    Some(total) => _ = self.merge(total, result),
                    None => totals.push(result),
                }
            }
        }
        while totals.len() > 1 {
            let upper = totals.split_off(totals.len().next_power_of_two() / 2);
            for (total, other) in totals.iter_mut().zip(upper) {
                self.merge(total, other);
            }
        }
        Ok(totals.pop())
    }
}
