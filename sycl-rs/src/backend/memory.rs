//! Untyped memory, on the host and on devices: owners that free it, and plain addresses that do not.

use crate::{Error, ErrorKind, Result};
use std::alloc::{self, Layout};
use std::any::Any;
use std::ffi::c_void;
use std::ptr;

/// Names a driver's allocation while its [`DeviceMemory`] lives.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Handle {
    pub raw: *mut c_void,
    /// Unique in the process, which `raw` is not once it has been freed.
    pub id: u64,
}

// SAFETY: a handle is only a name, and drivers accept it from any thread.
unsafe impl Send for Handle {}
// SAFETY: as for `Send`.
unsafe impl Sync for Handle {}

impl Handle {
    /// Stands for an empty allocation.
    pub const NULL: Self = Self { raw: ptr::null_mut(), id: 0 };
}

/// A driver's allocation.
pub(crate) struct DeviceMemory {
    pub handle: Handle,
    pub _owner: Box<dyn Send + Sync>,
}

/// A position in host memory.
#[derive(Clone, Copy, Debug)]
pub(crate) struct HostPointer {
    pub start: *mut u8,
    /// The driver that is given this pointer pinned the memory.
    pub pinned: bool,
}

/// Where a job finds the allocation behind a slot.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Address {
    Host(*mut u8),
    Device(Handle),
}

/// Host memory that never moves.
pub(crate) struct HostMemory {
    start: *mut u8,
    owner: Box<dyn Any + Send + Sync>,
}

// SAFETY: this only keeps the memory alive. Whoever uses `start` answers for the order of accesses.
unsafe impl Send for HostMemory {}
// SAFETY: as for `Send`.
unsafe impl Sync for HostMemory {}

impl HostMemory {
    /// A cache line of any CPU, and the alignment of OpenCL's widest type.
    const ALIGNMENT: usize = 128;

    /// The address of an empty allocation: aligned for every type.
    pub const NOWHERE: *mut u8 = ptr::without_provenance_mut(1 << 29);

    /// # Safety
    /// The memory at `start` stays valid as long as it is used through the result.
    pub unsafe fn new(start: *mut u8, owner: impl Any + Send + Sync) -> Self {
        Self { start, owner: Box::new(owner) }
    }

    pub fn zeroed(bytes: usize, alignment: usize) -> Result<Self> {
        let alignment = alignment.max(Self::ALIGNMENT);
        let refused = || Error::new(ErrorKind::MemoryAllocation, format!("the host cannot allocate {bytes} bytes"));
        // Aligning by hand keeps the allocator on `calloc`, whose pages cost nothing until they are touched.
        let size = bytes.checked_add(alignment).ok_or_else(refused)?;
        let layout = Layout::array::<u8>(size).map_err(|_| refused())?;
        // SAFETY: the size is at least the alignment, so not zero.
        let block = unsafe { alloc::alloc_zeroed(layout) };
        if block.is_null() {
            return Err(refused());
        }
        // SAFETY: the global allocator has just given this block, with the layout of `size` initialised bytes.
        let mut owner = unsafe { Vec::from_raw_parts(block, size, size) };
        let start = owner.as_mut_ptr().wrapping_add(block.addr().wrapping_neg() % alignment);
        super::host::prefer_huge_pages(start, bytes);
        Ok(Self { start, owner: Box::new(Block { _bytes: owner }) })
    }

    pub fn adopt<T: Send + Sync + 'static>(mut elements: Vec<T>) -> Self {
        Self { start: elements.as_mut_ptr().cast(), owner: Box::new(elements) }
    }

    pub fn start(&self) -> *mut u8 {
        self.start
    }

    pub fn is_vec<T: 'static>(&self) -> bool {
        self.owner.is::<Vec<T>>()
    }

    /// Takes back the vector that was adopted, if it is one of `T`. The memory must not be used afterwards.
    pub fn take_vec<T: 'static>(&mut self) -> Option<Vec<T>> {
        self.owner.downcast_mut().map(std::mem::take)
    }
}

/// Not a bare `Vec<u8>`, which would pass for an adopted one.
struct Block {
    _bytes: Vec<u8>,
}
