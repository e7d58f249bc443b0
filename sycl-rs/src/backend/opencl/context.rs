//! A device's context, and what is created in it.

use super::discovery::Found;
use super::ffi::{self, Kind, Owned, Raw, call, obtain};
use crate::Result;
use crate::backend::{Handle, HostMemory};
use cl3::context::CL_CONTEXT_PLATFORM;
use cl3::memory::{CL_MAP_READ, CL_MAP_WRITE, CL_MEM_ALLOC_HOST_PTR, CL_MEM_COPY_HOST_PTR, CL_MEM_READ_WRITE};
use cl3::types::CL_BLOCKING;
use once_cell::sync::OnceCell;
use opencl3::device::Device;
use std::ptr::{null, null_mut};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

/// One context a device, so that no driver moves data behind our back.
pub(super) struct Context {
    /// Maps and unmaps pinned memory, and so is never busy for long.
    pinning: OnceCell<Arc<Owned>>,
    object: Owned,
    device: Device,
}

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
        Self { pinning: OnceCell::new(), object, device }
    }

    pub fn raw(&self) -> Raw {
        self.object.raw()
    }

    pub fn device(&self) -> Raw {
        self.device.id()
    }

    /// An in-order queue.
    pub fn queue(&self, properties: u64) -> Result<Owned> {
        // SAFETY: the device is the context's own.
        unsafe { Ok(Owned::new(Kind::Queue, obtain!(clCreateCommandQueue(self.raw(), self.device(), properties))?)) }
    }

    pub fn memory(&self, bytes: usize) -> Result<Memory> {
        // SAFETY: no flag asks for a pointer.
        unsafe { self.create(0, bytes, null()) }
    }

    /// At least this much of a queue's scratch memory, which grows if it must.
    pub fn scratch(&self, kept: &mut Option<Memory>, bytes: usize) -> Result<Handle> {
        match kept {
            _ if bytes == 0 => Ok(Handle::NULL),
            Some(scratch) if scratch.bytes >= bytes => Ok(scratch.handle()),
            // The driver keeps the old one until the jobs that use it have ended.
            _ => self.memory(bytes.next_power_of_two()).map(|larger| kept.insert(larger).handle()),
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
        let queue = self.pinning.get_or_try_init(|| self.queue(0).map(Arc::new))?.clone();
        // SAFETY: the flag needs no pointer, the map is of the whole new buffer, and its owner keeps it mapped.
        unsafe {
            let memory = self.create(CL_MEM_ALLOC_HOST_PTR, bytes, null())?;
            let start = map(&queue, memory.handle(), bytes, true)?;
            Ok(HostMemory::new(start, Pinned { queue, memory, start: start.expose_provenance() }))
        }
    }
}

struct Pinned {
    queue: Arc<Owned>,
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
/// As for [`Driver::map`](crate::backend::Driver::map).
pub(super) unsafe fn map(queue: &Owned, memory: Handle, bytes: usize, writes: bool) -> Result<*mut u8> {
    let flags = CL_MAP_READ | if writes { CL_MAP_WRITE } else { 0 };
    // SAFETY: the caller vouches for the memory and its size.
    let start = unsafe {
        obtain!(clEnqueueMapBuffer(queue.raw(), memory.raw, CL_BLOCKING, flags, 0, bytes, 0, null(), null_mut()))
    };
    start.map(Raw::cast)
}

/// # Safety
/// As for [`Driver::unmap`](crate::backend::Driver::unmap).
pub(super) unsafe fn unmap(queue: &Owned, memory: Handle, start: *mut u8) -> Result<()> {
    // SAFETY: the caller vouches for the mapping.
    unsafe { call!(clEnqueueUnmapMemObject(queue.raw(), memory.raw, start.cast(), 0, null(), null_mut()))? };
    ffi::settled(queue, ffi::finish(queue))
}
