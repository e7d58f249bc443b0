//! An index is out of bounds. Every device reports the first three.

use super::{Answer, GROUP, input};
use sycl_rs::Result;
use sycl_rs::prelude::*;

/// The guard of a rounded-up range lets one item too many through.
pub fn off_by_one(queue: &Queue, n: usize, cured: bool) -> Result<Answer> {
    let length = n - 5;
    let (host, values) = input(length);
    let double = kernel!(
        #[specialize(cured)]
        |item: NdItem<1>| {
            let i = item.global_id(0);
            let is_inside = if cured { i < length } else { i <= length };
            if is_inside {
                values[i] *= 2; // BUG
            }
        }
    );
    queue.parallel_for(NdRange::new(n, GROUP), double)?;
    Answer::new(&values, host.iter().map(|value| 2 * value))
}

/// The range is given as CUDA's `(x, y)`, though rows come first. It works on a square.
pub fn swapped_dimensions(queue: &Queue, n: usize, cured: bool) -> Result<Answer> {
    let ((host, values), height, width) = (input(n), n.isqrt() / 2, n.isqrt() * 2);
    let picture = values.reshape([height, width])?;
    let range = if cured { [height, width] } else { [width, height] };
    queue.parallel_for(range, kernel!(|[row, col]| picture[[row, col]] += 1))?; // BUG
    Answer::new(&picture, host.iter().map(|value| value + 1))
}

/// Clamps an index after subtracting, as one would with a signed one.
pub fn unsigned_underflow(queue: &Queue, n: usize, cured: bool) -> Result<Answer> {
    let ((host, values), shifted) = (input(n), Buffer::<u32>::new(n)?);
    let shift = kernel!(
        #[specialize(cured)]
        |i: usize| {
            if cured {
                shifted[i] = values[i.saturating_sub(1)];
            } else {
                shifted[i] = values[(i - 1).max(0)]; // BUG: `0 - 1` is never below zero
            }
        }
    );
    queue.parallel_for(n, shift)?;
    Answer::new(&shifted, (0..n).map(|i| host[i.saturating_sub(1)]))
}

/// Looks up numbers that count from 1, with the check turned off for speed.
pub fn unchecked_index(queue: &Queue, n: usize, cured: bool) -> Result<Answer> {
    let ((host, values), squares) = (input(n), Buffer::from(Vec::from_iter((1..=100u32).map(|k| k * k))));
    let look_up = kernel!(
        #[specialize(cured)]
        |i| {
            let at = values[i] as usize - usize::from(cured);
            // SAFETY: values are from 1 to 100, so the cured index is inside. `Bug::run` keeps the other to simulators.
            values[i] = unsafe { squares.get_unchecked(at) }; // BUG: 100 is past the end
        }
    );
    queue.parallel_for(n, look_up)?;
    Answer::new(&values, host.iter().map(|value| value * value))
}
