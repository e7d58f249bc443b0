//! Counter-based random numbers: Philox4x32-10, from Salmon, Moraes, Dror and Shaw, "Parallel random numbers: as easy
//! as 1, 2, 3" (2011). It is all integer arithmetic, so every device gives the same bits.

use crate::check::invalid;
use crate::packing::{OldValues, writing_flat};
use crate::scalar::{is_float, mantissa_digits};
use sycl_rs::prelude::*;
use sycl_rs::{Data, Result};

const MULTIPLIERS: [u32; 2] = [0xD251_1F53, 0xCD9E_8D57];
const KEY_STEPS: [u32; 2] = [0x9E37_79B9, 0xBB67_AE85];
const ROUNDS: usize = 10;

/// Four random words for a counter and a key: Philox4x32-10. A kernel can call it. It is not for cryptography.
///
/// ```
/// # use sycl_rs::prelude::*;
/// use sycl_rs_kernels::philox;
///
/// let dice = Buffer::<u32>::new(100)?;
/// Queue::new()?.parallel_for(100, kernel!(|i| dice[i] = 1 + philox([i as u32, 0, 0, 0], [42, 0])[0].mul_hi(6)))?;
/// assert!(dice.to_vec()?.iter().all(|die| (1..=6).contains(die)));
/// # sycl_rs::Result::<()>::Ok(())
/// ```
#[device]
pub fn philox(counter: [u32; 4], key: [u32; 2]) -> [u32; 4] {
    let mut words = counter;
    let mut key = key;
    #[unroll]
    for _ in 0..ROUNDS {
        let [first, second] = [0, 1].map(|at| u64::from(MULTIPLIERS[at]) * u64::from(words[2 * at]));
        words = [
            (second >> 32) as u32 ^ words[1] ^ key[0],
            second as u32,
            (first >> 32) as u32 ^ words[3] ^ key[1],
            first as u32,
        ];
        key = [key[0].wrapping_add(KEY_STEPS[0]), key[1].wrapping_add(KEY_STEPS[1])];
    }
    words
}

/// Fills `output` with the random sequence of `seed`, from its element `offset` on.
///
/// Integers are uniform over their whole type, and floats over `0.0..1.0`. An element depends on its type, the seed
/// and its position alone, so every device gives the same, and a sequence can be made in pieces.
///
/// The sequence's words are those of [`philox`] for the counters 0, 1, 2 and so on, with the seed as the key, and the
/// low word always first. A type of 64 bits takes two words, and any other one. An integer keeps the low bits, and a
/// float as many high ones as it has digits, such as 24 for `f32`.
///
/// ```
/// # use sycl_rs::prelude::*;
/// let (queue, all, later) = (Queue::new()?, Buffer::<f32>::new(10)?, Buffer::<f32>::new(3)?);
/// sycl_rs_kernels::fill_random(&queue, 42, 0, &all)?;
/// sycl_rs_kernels::fill_random(&queue, 42, 7, &later)?;
/// assert_eq!(all.to_vec()?[7..], later.to_vec()?);
/// # sycl_rs::Result::<()>::Ok(())
/// ```
///
/// # Errors
/// [As usual](crate#errors), and `Invalid` if the offset plus the length does not fit in 64 bits.
pub fn fill_random<T: Scalar, const D: usize>(
    queue: &Queue,
    seed: u64,
    offset: u64,
    output: impl Data<T, D>,
) -> Result<Event> {
    let output = output.as_window()?;
    let len = output.len();
    if offset.checked_add(len as u64).is_none() {
        return invalid(format!("fill_random cannot make {len} elements from the offset {offset} on"));
    }
    writing_flat(queue, &output, OldValues::Dropped, |output| generate(queue, seed, offset, output))
}

fn generate<T: Scalar>(queue: &Queue, seed: u64, offset: u64, output: &Buffer<T>) -> Result<Event> {
    let len = output.len();
    let per_block = const { if size_of::<T>() == 8 { 2 } else { 4 } };
    let (first_block, skipped) = (offset / per_block as u64, (offset % per_block as u64) as usize);
    let (dropped_bits, scale): (u32, T) = if is_float::<T>() {
        let random_bits = if per_block == 2 { u64::BITS } else { u32::BITS };
        let digits = mantissa_digits::<T>();
        (random_bits - digits, T::ONE / (1u64 << digits).cast())
    } else {
        (0, T::ONE)
    };
    queue.submit(|h| {
        let output = h.write_no_init(output);
        h.parallel_for(
            (skipped + len).div_ceil(per_block),
            kernel!(
                #[name = "fill_random"]
                #[specialize(per_block, dropped_bits)]
                |block| {
                    let counter = first_block + block as u64;
                    let words =
                        philox([counter as u32, (counter >> 32) as u32, 0, 0], [seed as u32, (seed >> 32) as u32]);
                    #[unroll]
                    for part in 0..per_block {
                        let number: T = if per_block == 2 {
                            ((u64::from(words[2 * part + 1]) << 32 | u64::from(words[2 * part])) >> dropped_bits).cast()
                        } else {
                            (words[part] >> dropped_bits).cast()
                        };
                        let at = (block * per_block + part).wrapping_sub(skipped);
                        if at < len {
                            output[at] = Multiplies::combine(number, scale);
                        }
                    }
                }
            ),
        )
    })
}
