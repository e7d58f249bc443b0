//! Large transfers between pageable memory and a discrete device.
//!
//! A driver moves pageable memory at the speed of one core's copy, a fraction of the bus's. So the range is shared among
//! threads, each with a channel and two pinned blocks: it fills or empties one while the device works on the other.

use super::context::Context;
use super::ffi;
use super::transfer::{Channel, Channels};
use crate::Result;
use crate::backend::{Handle, host};
use std::ops::Range;
use std::ptr::with_exposed_provenance_mut;

/// The least that is worth staging, and so the least that is worth a thread.
pub(super) const LEAST: usize = 2 << 20;
/// The size of each pinned block.
const BLOCK: usize = 2 << 20;
/// More gain nothing on an H100.
const MOST_THREADS: usize = 8;
/// Each thread's share is a multiple of it.
const PAGE: usize = 4096;

/// Some bytes of the device's memory, where they are on the host, and the block that carries them.
struct Step {
    piece: Range<usize>,
    on_host: *mut u8,
    block: *mut u8,
}

/// Shares `range` among threads, and calls `carry` with each one's channel and steps.
fn share(
    context: &Context,
    channels: &Channels,
    on_host: *mut u8,
    range: Range<usize>,
    carry: impl Fn(&Channel, &[Step]) -> Result<()> + Sync,
) -> Result<()> {
    let threads = (range.len() / LEAST).clamp(1, host::threads().min(MOST_THREADS));
    let share = range.len().div_ceil(threads).next_multiple_of(PAGE);
    let on_host = on_host.expose_provenance();
    host::in_parallel(range.len().div_ceil(share), |index| {
        channels.with(context, |channel| {
            let blocks = match &mut channel.blocks {
                Some(blocks) => blocks.start(),
                none => none.insert(context.pinned(2 * BLOCK)?).start(),
            };
            let own = range.start + index * share..range.end.min(range.start + (index + 1) * share);
            let step = |(count, at): (usize, usize)| Step {
                piece: at..own.end.min(at + BLOCK),
                on_host: with_exposed_provenance_mut(on_host + (at - range.start)),
                block: blocks.wrapping_add(count % 2 * BLOCK),
            };
            carry(channel, &Vec::from_iter(own.clone().step_by(BLOCK).enumerate().map(step)))
        })
    })
}

/// # Safety
/// `range` lies in the memory and is not empty, and `from` holds as much.
pub(super) unsafe fn upload(
    context: &Context,
    channels: &Channels,
    from: *mut u8,
    memory: Handle,
    range: Range<usize>,
) -> Result<()> {
    share(context, channels, from, range, |channel, steps| {
        let mut in_flight = [None, None];
        for (index, Step { piece, on_host, block }) in steps.iter().enumerate() {
            if let Some(last_write) = in_flight[index % 2].take() {
                ffi::wait(&last_write)?;
            }
            // SAFETY: the piece fits the block, whose last write has ended.
            in_flight[index % 2] = Some(unsafe {
                block.copy_from_nonoverlapping(*on_host, piece.len());
                channel.write(*block, memory, piece.clone())?
            });
            ffi::flush(&channel.queue)?;
        }
        in_flight.iter().flatten().try_for_each(ffi::wait)
    })
}

/// # Safety
/// `range` lies in the memory and is not empty, and `to` has room for it.
pub(super) unsafe fn download(
    context: &Context,
    channels: &Channels,
    memory: Handle,
    range: Range<usize>,
    to: *mut u8,
) -> Result<()> {
    share(context, channels, to, range, |channel, steps| {
        // SAFETY: each piece fits its block, which is read into only after its last piece was copied out.
        let start = |step: &Step| unsafe { channel.read(memory, step.piece.clone(), step.block) };
        let mut arriving = start(&steps[0])?;
        for (index, Step { piece, on_host, block }) in steps.iter().enumerate() {
            ffi::wait(&arriving)?;
            if let Some(next) = steps.get(index + 1) {
                arriving = start(next)?;
                ffi::flush(&channel.queue)?;
            }
            // SAFETY: the piece has arrived in the block, and its place on the host is this thread's alone.
            unsafe { on_host.copy_from_nonoverlapping(*block, piece.len()) };
        }
        Ok(())
    })
}
