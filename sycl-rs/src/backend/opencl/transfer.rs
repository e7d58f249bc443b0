//! Blocking transfers, each on a native queue that nothing else is using, unless the device has only one.

use super::context::{Context, Memory};
use super::ffi::{Kind, Owned, call};
use super::queue::Queue;
use crate::backend::locks::lock;
use crate::backend::{Handle, HostMemory};
use crate::{Error, ErrorKind, Result};
use cl3::types::{CL_BLOCKING, CL_NON_BLOCKING};
use std::ops::Range;
use std::ptr::{null, null_mut};
use std::sync::{Arc, Mutex};

/// The size of the memory in which small reads land.
pub(super) const LANDING: usize = 64 << 10;
/// The most channels that are kept for reuse.
const KEPT: usize = 16;

pub(super) struct Channels {
    /// Those of their queues.
    properties: u64,
    open: fn(&Context, u64) -> Result<Arc<Queue>>,
    idle: Mutex<Vec<Channel>>,
}

impl Channels {
    pub fn new(properties: u64) -> Self {
        Self { properties, open: Context::queue, idle: Mutex::default() }
    }

    /// Channels that touch none of the program's buffers, and so need never share a queue.
    pub fn apart(properties: u64) -> Self {
        Self { open: Context::own_queue, ..Self::new(properties) }
    }

    /// Drops those that are not lent.
    pub fn clear(&self) {
        let idle = std::mem::take(&mut *lock(&self.idle));
        drop(idle);
    }

    /// Lends a channel. After an error, it returns only once all that `f` enqueued has ended.
    pub fn with<R>(&self, context: &Context, f: impl FnOnce(&mut Channel) -> Result<R>) -> Result<R> {
        let idle = lock(&self.idle).pop();
        let mut channel = match idle.filter(|channel| !channel.queue.is_spoiled()) {
            Some(channel) => channel,
            None => {
                Channel { queue: (self.open)(context, self.properties)?, blocks: None, landing: None, scratch: None }
            }
        };
        let result = f(&mut channel);
        let value = channel.queue.settled(result)?;
        let mut idle = lock(&self.idle);
        if idle.len() < KEPT {
            idle.push(channel);
        }
        Ok(value)
    }
}

pub(super) struct Channel {
    pub queue: Arc<Queue>,
    /// Pinned memory for staging.
    pub blocks: Option<HostMemory>,
    /// Where small reads land. Into pinned memory one takes NVIDIA 3 us, and into pageable 20.
    landing: Option<HostMemory>,
    /// For the jobs that run on it.
    pub scratch: Option<Memory>,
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
    fn landing(&mut self, context: &Context, pin: bool) -> Result<*mut u8> {
        Ok(match &mut self.landing {
            Some(landing) => landing.start(),
            none => none.insert(if pin { context.pinned(LANDING)? } else { HostMemory::zeroed(LANDING, 1)? }).start(),
        })
    }

    /// Reads into `to`, on `lane` if that is given, and returns when it is there.
    ///
    /// # Safety
    /// As for [`read_now`].
    pub unsafe fn fetch(
        &mut self,
        context: &Context,
        lane: Option<&Queue>,
        memory: Handle,
        range: Range<usize>,
        to: *mut u8,
        is_pageable: bool,
    ) -> Result<()> {
        let bytes = range.len();
        let landing = (is_pageable && bytes <= LANDING).then(|| self.landing(context, true)).transpose()?;
        let queue = lane.unwrap_or(&self.queue);
        // SAFETY: the caller vouches for both sides, and the landing is this channel's and large enough.
        unsafe {
            queue.settled(read_now(queue, memory, range, landing.unwrap_or(to)))?;
            if let Some(landing) = landing {
                to.copy_from_nonoverlapping(landing, bytes);
            }
        }
        Ok(())
    }

    /// Starts a read.
    ///
    /// # Safety
    /// As for [`read_now`], until the read has ended.
    pub unsafe fn read(&self, memory: Handle, range: Range<usize>, to: *mut u8) -> Result<Owned> {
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

    /// Reads `N` bytes of each memory, at the offset beside it.
    ///
    /// # Safety
    /// Each memory has those bytes, and they are never all ones.
    pub unsafe fn read_heads<const N: usize>(
        &mut self,
        context: &Context,
        pin: bool,
        all: &[(Handle, usize)],
    ) -> Result<Vec<[u8; N]>> {
        let landing = self.landing(context, pin)?;
        let queue = self.queue.raw();
        let mut heads = Vec::with_capacity(all.len());
        for batch in all.chunks(LANDING / N) {
            // SAFETY: the batch fits the landing, which is read only when the last of its reads, and so all, have ended.
            unsafe {
                // Only the last read is waited for, so any other that failed shows by leaving this.
                landing.write_bytes(u8::MAX, batch.len() * N);
                for (index, &(memory, offset)) in batch.iter().enumerate() {
                    let to = landing.add(index * N).cast();
                    let blocks = if index + 1 == batch.len() { CL_BLOCKING } else { CL_NON_BLOCKING };
                    call!(clEnqueueReadBuffer(queue, memory.raw, blocks, offset, N, to, 0, null(), null_mut()))?;
                }
                heads.extend_from_slice(std::slice::from_raw_parts(landing.cast::<[u8; N]>(), batch.len()));
            }
        }
        if heads.contains(&[u8::MAX; N]) {
            return Err(Error::new(ErrorKind::Runtime, "the driver did not deliver a kernel's fault record"));
        }
        Ok(heads)
    }
}
