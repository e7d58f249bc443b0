//! How one item moves its chunk.
//!
//! A CPU that writes to 256 places in turn waits for each new cache line alone. So pairs gather in local memory, in one
//! *line* for each digit, which mirrors an aligned stretch of the output and is written out when it is full.

use super::counted::Counted;
use super::{DIGITS, Pass};
use sycl_rs::Result;
use sycl_rs::prelude::*;

const LONGEST_LINE: usize = 128;
/// Local memory holds nothing that needs more.
const LOCAL_ALIGNMENT: usize = 128;

/// Counts each chunk's digits on a device whose local memory cannot hold the counts.
pub(super) fn count_privately<B: Integer, V: DeviceCopy>(counted: &Counted, pass: &Pass<'_, B, V>) -> Result<Event> {
    let chunk = counted.chunk;
    let digit = pass.digit;
    pass.queue.submit(|h| {
        let keys = h.read(&pass.from.keys);
        let counts = h.write_no_init(&counted.starts);
        h.parallel_for(
            counted.groups(),
            kernel!(
                #[name = "sort_count_privately"]
                |item| {
                    let number = item.group_id(0);
                    let mut own = [0u32; DIGITS];
                    for at in number * chunk..keys.len().min((number + 1) * chunk) {
                        own[digit.of(keys[at])] += 1;
                    }
                    for (digit, &count) in own.iter().enumerate() {
                        counts[[digit, number]] = count as usize;
                    }
                }
            ),
        )
    })
}

pub(super) fn move_chunks<B: Integer, V: DeviceCopy, const PAIRS: bool>(
    counted: &Counted,
    pass: &Pass<'_, B, V>,
) -> Result<Event> {
    let chunk = counted.chunk;
    let digit = pass.digit;
    // Zero for pairs so large that each is worth a write of its own.
    let line = (counted.layout.local_bytes / (DIGITS * pass.from.pair_bytes()))
        .min(LONGEST_LINE)
        .checked_ilog2()
        .filter(|_| align_of::<V>() <= LOCAL_ALIGNMENT)
        .map_or(0, |bits| 1usize << bits);
    pass.queue.submit(|h| {
        let keys = h.read(&pass.from.keys);
        let values = h.read(&pass.from.values);
        let starts = h.read(&counted.starts);
        let (new_keys, new_values) = (h.write_no_init(&pass.to.keys), h.write_no_init(&pass.to.values));
        let key_lines = h.local::<B, 1>(DIGITS * line);
        let value_lines = h.local::<V, 1>(if PAIRS { DIGITS * line } else { 0 });
        h.parallel_for(
            counted.groups(),
            kernel!(
                #[name = "sort_move_chunks"]
                #[specialize(line)]
                |item| {
                    let number = item.group_id(0);
                    let len = keys.len();
                    let firsts: [usize; DIGITS] = std::array::from_fn(|digit| starts[[digit, number]]);
                    let mut next = firsts;
                    let slot = |digit: usize, to: usize| digit * line + (to & line.wrapping_sub(1));
                    // Writes the chunk's own part of the line that starts at `start`, up to `end`.
                    let write = |digit: usize, start: usize, end: usize| {
                        for to in start.max(firsts[digit])..end.min(len) {
                            new_keys[to] = key_lines[slot(digit, to)];
                            if PAIRS {
                                new_values[to] = value_lines[slot(digit, to)];
                            }
                        }
                    };
                    for at in number * chunk..len.min((number + 1) * chunk) {
                        let key = keys[at];
                        let own = digit.of(key);
                        let to = next[own];
                        next[own] = to.wrapping_add(1);
                        if line == 0 {
                            // The clamp changes nothing, but it proves the index.
                            new_keys[to.min(len - 1)] = key;
                            if PAIRS {
                                new_values[to.min(len - 1)] = values[at];
                            }
                            continue;
                        }
                        key_lines[slot(own, to)] = key;
                        if PAIRS {
                            value_lines[slot(own, to)] = values[at];
                        }
                        if to & (line - 1) == line - 1 {
                            let start = (to & !(line - 1)).min(len);
                            if firsts[own] <= start && start + line <= len {
                                for at in 0..line {
                                    new_keys[start + at] = key_lines[own * line + at];
                                    if PAIRS {
                                        new_values[start + at] = value_lines[own * line + at];
                                    }
                                }
                            } else {
                                write(own, start, start + line);
                            }
                        }
                    }
                    if line > 0 {
                        for (digit, &end) in next.iter().enumerate() {
                            write(digit, end / line * line, end);
                        }
                    }
                }
            ),
        )
    })
}
