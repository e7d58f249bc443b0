//! Blocking transfers, each on a native queue that nothing else is using.
//!
//! Drivers of discrete devices move pageable memory at a fraction of the bus's speed, so large transfers go through
//! two pinned blocks: the host fills or empties one while the device works on the other.

use super::context::Context;
use super::ffi::{self, Kind, Owned, call, lock};
use crate::backend::{Handle, HostMemory, host};
use crate::{Error, ErrorKind, Result};
use cl3::types::{CL_BLOCKING, CL_NON_BLOCKING};
use std::ops::Range;
use std::ptr::{null, null_mut};
use std::sync::Mutex;

/// The size of each pinned block.
const BLOCK: usize = 8 << 20;
/// The least that is worth staging.
pub(super) const STAGED: usize = 2 << 20;
/// The size of the memory in which small reads land.
const LANDING: usize = 64 << 10;
/// The most channels that are kept for reuse.
const KEPT: usize = 4;

#[derive(Default)]
pub(super) struct Channels(Mutex<Vec<Channel>>);

impl Channels {
    /// Lends a channel, and returns once all that `f` enqueued on it has ended.
    pub fn with<R>(&self, context: &Context, f: impl FnOnce(&mut Channel) -> Result<R>) -> Result<R> {
        let idle = lock(&self.0).pop();
        let mut channel = match idle {
            Some(channel) => channel,
            None => Channel { queue: context.queue(false)?, blocks: None, landing: None },
        };
        let result = f(&mut channel);
        // A channel that failed is not used again: some drivers keep an error for the life of the queue.
        let value = ffi::settled(&channel.queue, result)?;
        let mut idle = lock(&self.0);
        if idle.len() < KEPT {
            idle.push(channel);
        }
        Ok(value)
    }
}

pub(super) struct Channel {
    pub queue: Owned,
    blocks: Option<[HostMemory; 2]>,
    /// Where many small reads land.
    landing: Option<HostMemory>,
}

/// Reads into `to`, and returns when it is there.
///
/// # Safety
/// `range` lies in the memory and is not empty, and `to` has room for it.
pub(super) unsafe fn read_now(queue: &Owned, memory: Handle, range: Range<usize>, to: *mut u8) -> Result<()> {
    let (queue, at, bytes) = (queue.raw(), range.start, range.len());
    // SAFETY: the caller vouches for both sides.
    unsafe { call!(clEnqueueReadBuffer(queue, memory.raw, CL_BLOCKING, at, bytes, to.cast(), 0, null(), null_mut())) }
}

impl Channel {
    /// Starts a read.
    ///
    /// # Safety
    /// As for [`read_now`], until the read has ended.
    unsafe fn read(&self, memory: Handle, range: Range<usize>, to: *mut u8) -> Result<Owned> {
        let (queue, at, bytes, mut event) = (self.queue.raw(), range.start, range.len(), null_mut());
        // SAFETY: the caller vouches for both sides, and the event is ours.
        unsafe {
            call!(clEnqueueReadBuffer(
                queue,
                memory.raw,
                CL_NON_BLOCKING,
                at,
                bytes,
                to.cast(),
                0,
                null(),
                &mut event
            ))?;
            Ok(Owned::new(Kind::Event, event))
        }
    }

    /// Starts a write. A blocking one would not do: it promises only that `from` can be reused.
    ///
    /// # Safety
    /// `range` lies in the memory and is not empty, and `from` holds as much until the write has ended.
    pub unsafe fn write(&self, from: *const u8, memory: Handle, range: Range<usize>) -> Result<Owned> {
        let (queue, at, bytes, mut event) = (self.queue.raw(), range.start, range.len(), null_mut());
        // SAFETY: the caller vouches for both sides, and the event is ours.
        unsafe {
            call!(clEnqueueWriteBuffer(
                queue,
                memory.raw,
                CL_NON_BLOCKING,
                at,
                bytes,
                from.cast(),
                0,
                null(),
                &mut event
            ))?;
            Ok(Owned::new(Kind::Event, event))
        }
    }

    /// # Safety
    /// `range` lies in the memory and is not empty.
    pub unsafe fn zero(&self, memory: Handle, range: Range<usize>) -> Result<()> {
        let (queue, at, bytes, mut event) = (self.queue.raw(), range.start, range.len(), null_mut());
        let (zeros, unit) = ([0u128; 1], 1 << (at | bytes | 16).trailing_zeros());
        // SAFETY: the driver copies the pattern, whose size divides the offset and the length. The event is ours.
        let event = unsafe {
            call!(clEnqueueFillBuffer(
                queue,
                memory.raw,
                zeros.as_ptr().cast(),
                unit,
                at,
                bytes,
                0,
                null(),
                &mut event
            ))?;
            Owned::new(Kind::Event, event)
        };
        ffi::wait(&event)
    }

    /// Reads the first `N` bytes of each memory. Into pinned memory that takes NVIDIA 3 us each, and into pageable 20.
    ///
    /// # Safety
    /// Each memory has that many bytes, and they are never all ones.
    pub unsafe fn read_heads<const N: usize>(
        &mut self,
        context: &Context,
        pin: bool,
        all: &[Handle],
    ) -> Result<Vec<[u8; N]>> {
        let landing = match &mut self.landing {
            Some(landing) => landing.start(),
            none => none.insert(if pin { context.pinned(LANDING)? } else { HostMemory::zeroed(LANDING, 1)? }).start(),
        };
        let (queue, mut heads) = (self.queue.raw(), Vec::with_capacity(all.len()));
        for batch in all.chunks(LANDING / N) {
            // SAFETY: the batch fits the landing, which is read only when the last of its reads, and so all, have ended.
            unsafe {
                // Only the last read is waited for, so any other that failed shows by leaving this.
                landing.write_bytes(u8::MAX, batch.len() * N);
                for (index, memory) in batch.iter().enumerate() {
                    let (to, blocks) = (landing.add(index * N).cast(), u32::from(index + 1 == batch.len()));
                    call!(clEnqueueReadBuffer(queue, memory.raw, blocks, 0, N, to, 0, null(), null_mut()))?;
                }
                heads.extend_from_slice(std::slice::from_raw_parts(landing.cast::<[u8; N]>(), batch.len()));
            }
        }
        if heads.contains(&[u8::MAX; N]) {
            return Err(Error::new(ErrorKind::Runtime, "the driver did not deliver a kernel's fault record"));
        }
        Ok(heads)
    }

    /// Each step of a staged transfer: the bytes of the device's memory, and the block that carries them.
    fn steps(&mut self, context: &Context, range: Range<usize>) -> Result<Vec<(Range<usize>, *mut u8)>> {
        let blocks = match &mut self.blocks {
            Some(blocks) => blocks,
            none => none.insert([context.pinned(BLOCK)?, context.pinned(BLOCK)?]),
        };
        let pieces = range.clone().step_by(BLOCK).map(|at| at..range.end.min(at + BLOCK));
        Ok(pieces.zip(blocks.iter().map(HostMemory::start).cycle()).collect())
    }

    /// # Safety
    /// As for [`write`](Self::write).
    pub unsafe fn write_staged(
        &mut self,
        context: &Context,
        from: *const u8,
        memory: Handle,
        range: Range<usize>,
    ) -> Result<()> {
        let mut in_flight = [None, None];
        for (index, (piece, block)) in self.steps(context, range.clone())?.into_iter().enumerate() {
            in_flight[index % 2].take().as_ref().map_or(Ok(()), ffi::wait)?;
            // SAFETY: the piece fits the block, whose last write has ended.
            in_flight[index % 2] = Some(unsafe {
                host::copy_bytes(from.add(piece.start - range.start), block, piece.len());
                self.write(block, memory, piece)?
            });
            ffi::flush(&self.queue)?;
        }
        in_flight.iter().flatten().try_for_each(ffi::wait)
    }

    /// # Safety
    /// As for [`read_now`].
    pub unsafe fn read_staged(
        &mut self,
        context: &Context,
        memory: Handle,
        range: Range<usize>,
        to: *mut u8,
    ) -> Result<()> {
        let steps = self.steps(context, range.clone())?;
        // SAFETY: each piece fits its block, which is read into only after its last piece was copied out.
        let start = |(piece, block): &(Range<usize>, *mut u8)| unsafe { self.read(memory, piece.clone(), *block) };
        let mut arriving = start(&steps[0])?;
        for (index, (piece, block)) in steps.iter().enumerate() {
            ffi::wait(&arriving)?;
            if let Some(next) = steps.get(index + 1) {
                arriving = start(next)?;
                ffi::flush(&self.queue)?;
            }
            // SAFETY: the piece has arrived in the block, and `to` has room for all of `range`.
            unsafe { host::copy_bytes(*block, to.add(piece.start - range.start), piece.len()) };
        }
        Ok(())
    }
}
