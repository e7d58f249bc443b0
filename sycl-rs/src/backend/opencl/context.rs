//! A device's context, and what is created in it.

use super::discovery::Found;
use super::ffi::{self, Kind, Owned, Raw, call, obtain};
use super::known::Maker;
use super::queue::Queue;
use crate::Result;
use crate::backend::locks::lock;
use crate::backend::{Handle, HostMemory};
use cl3::context::CL_CONTEXT_PLATFORM;
use cl3::memory::{CL_MAP_READ, CL_MAP_WRITE, CL_MEM_ALLOC_HOST_PTR, CL_MEM_COPY_HOST_PTR, CL_MEM_READ_WRITE};
use cl3::types::CL_BLOCKING;
use opencl3::command_queue::CL_QUEUE_PROFILING_ENABLE;
use opencl3::device::Device;
use opencl3::platform::Platform;
use std::ptr::{null, null_mut};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};

/// One context a device, so that no driver moves data behind our back.
pub(super) struct Context {
    /// Maps and unmaps pinned memory, and so is never busy for long.
    pinning: KeptQueue,
    /// Takes all commands, if the driver may not let two queues use one buffer at once.
    only_queue: Option<KeptQueue>,
    object: Owned,
    device: Device,
}

/// Made when it is first needed, and again when it is spoiled.
type KeptQueue = Mutex<Option<Arc<Queue>>>;

/// Device memory.
#[derive(Debug)]
pub(super) struct Memory {
    object: Owned,
    id: u64,
    pub bytes: usize,
}

impl Memory {
    pub fn new(object: Owned, bytes: usize) -> Self {
        static NEXT_ID: AtomicU64 = AtomicU64::new(1);
        Self { object, id: NEXT_ID.fetch_add(1, Ordering::Relaxed), bytes }
    }

    pub fn handle(&self) -> Handle {
        Handle { raw: self.object.raw(), id: self.id }
    }
}

impl Context {
    pub fn new(found: &Found) -> Result<Self> {
        let properties = [CL_CONTEXT_PLATFORM, found.platform.id() as _, 0];
        // SAFETY: a list of properties that ends in zero, and a list of one device of that platform.
        let object = unsafe {
            let raw = obtain!(clCreateContext(properties.as_ptr(), 1, &found.device.id(), None, null_mut()))?;
            Owned::new(Kind::Context, raw)
        };
        Ok(Self::over(object, found.device))
    }

    /// `device` is one of the context's.
    pub fn over(object: Owned, device: Device) -> Self {
        let platform = device.platform().and_then(|platform| Platform::new(platform).name()).unwrap_or_default();
        let only_queue = (!Maker::of(&platform).shares_buffers_between_queues()).then(KeptQueue::default);
        Self { pinning: KeptQueue::default(), only_queue, object, device }
    }

    pub fn raw(&self) -> Raw {
        self.object.raw()
    }

    pub fn device(&self) -> Raw {
        self.device.id()
    }

    /// A queue for commands on the program's buffers. It is a new one, unless the device has only one.
    pub fn queue(&self, properties: u64) -> Result<Arc<Queue>> {
        match &self.only_queue {
            Some(only) => self.kept_queue(only, CL_QUEUE_PROFILING_ENABLE),
            None => self.own_queue(properties),
        }
    }

    /// A new queue, for memory that no other is using.
    pub fn own_queue(&self, properties: u64) -> Result<Arc<Queue>> {
        // SAFETY: the device is the context's own.
        let object =
            unsafe { Owned::new(Kind::Queue, obtain!(clCreateCommandQueue(self.raw(), self.device(), properties))?) };
        Ok(Arc::new(Queue::new(object)))
    }

    fn kept_queue(&self, kept: &KeptQueue, properties: u64) -> Result<Arc<Queue>> {
        match &mut *lock(kept) {
            Some(queue) if !queue.is_spoiled() => Ok(queue.clone()),
            kept => Ok(kept.insert(self.own_queue(properties)?).clone()),
        }
    }

    pub fn memory(&self, bytes: usize) -> Result<Memory> {
        // SAFETY: no flag asks for a pointer.
        unsafe { self.create(0, bytes, null()) }
    }

    /// At least this much of a queue's scratch memory, which grows if it must. It starts as zeros.
    pub fn scratch(&self, kept: &mut Option<Memory>, bytes: usize) -> Result<Handle> {
        match kept {
            _ if bytes == 0 => Ok(Handle::NULL),
            Some(scratch) if scratch.bytes >= bytes => Ok(scratch.handle()),
            // The driver keeps the old one until the jobs that use it have ended.
            _ => self.memory_holding(&vec![0; bytes.next_power_of_two()]).map(|larger| kept.insert(larger).handle()),
        }
    }

    pub fn memory_holding(&self, contents: &[u8]) -> Result<Memory> {
        // SAFETY: the driver copies the slice before it returns.
        unsafe { self.create(CL_MEM_COPY_HOST_PTR, contents.len(), contents.as_ptr()) }
    }

    /// # Safety
    /// `contents` is what `flags` asks for.
    unsafe fn create(&self, flags: u64, bytes: usize, contents: *const u8) -> Result<Memory> {
        // SAFETY: the caller matches the pointer to the flags.
        let object = unsafe {
            let raw = obtain!(clCreateBuffer(self.raw(), CL_MEM_READ_WRITE | flags, bytes, contents as Raw))?;
            Owned::new(Kind::Memory, raw)
        };
        Ok(Memory::new(object, bytes))
    }

    /// Page-locked host memory, with any contents: a buffer that stays mapped and that no command names.
    pub fn pinned(&self, bytes: usize) -> Result<HostMemory> {
        let queue = self.kept_queue(&self.pinning, 0)?;
        // SAFETY: the flag needs no pointer, the map is of the whole new buffer, and its owner keeps it mapped.
        unsafe {
            let memory = self.create(CL_MEM_ALLOC_HOST_PTR, bytes, null())?;
            let start = queue.settled(map(&queue, memory.handle(), bytes, true))?;
            Ok(HostMemory::new(start, Pinned { queue, memory, start: start.expose_provenance() }))
        }
    }
}

struct Pinned {
    queue: Arc<Queue>,
    memory: Memory,
    start: usize,
}

impl Drop for Pinned {
    fn drop(&mut self) {
        let start = std::ptr::with_exposed_provenance_mut(self.start);
        // SAFETY: this is the mapping's only owner. If it cannot be unmapped, releasing it is all that is left.
        let _ = unsafe { unmap(&self.queue, self.memory.handle(), start) };
    }
}

/// # Safety
/// As for [`Mapper::map`](crate::backend::Mapper::map).
pub(super) unsafe fn map(queue: &Owned, memory: Handle, bytes: usize, writes: bool) -> Result<*mut u8> {
    let flags = CL_MAP_READ | if writes { CL_MAP_WRITE } else { 0 };
    // SAFETY: the caller vouches for the memory and its size.
    let start = unsafe {
        obtain!(clEnqueueMapBuffer(queue.raw(), memory.raw, CL_BLOCKING, flags, 0, bytes, 0, null(), null_mut()))
    };
    start.map(Raw::cast)
}

/// # Safety
/// As for [`Mapper::unmap`](crate::backend::Mapper::unmap).
pub(super) unsafe fn unmap(queue: &Queue, memory: Handle, start: *mut u8) -> Result<()> {
    // SAFETY: the caller vouches for the mapping.
    unsafe { call!(clEnqueueUnmapMemObject(queue.raw(), memory.raw, start.cast(), 0, null(), null_mut()))? };
    queue.settled(ffi::finish(queue))
}
