//! Memory that is lent to host code.
//!
//! A window with gaps is lent as a packed copy, which goes back when the loan ends. So every loan is a plain slice.

use crate::Result;
use crate::backend::{HostMemory, host};
use crate::graph::Area;
use crate::lang::DeviceCopy;

/// An area's bytes, with no gaps.
#[doc(hidden)]
#[expect(missing_debug_implementations, reason = "it is public only to be named by a sealed trait")]
pub struct Loan {
    start: *mut u8,
    len: usize,
    /// Only if the area has gaps.
    packed: Option<HostMemory>,
    /// Where the packed copy goes back, if it may be written: the allocation's start, and the area.
    destination: Option<(*mut u8, Area)>,
}

impl Loan {
    /// # Safety
    /// `memory` starts an allocation in which the area holds `len` elements of this alignment. The graph grants the
    /// area, for writing if `writes`, for as long as the loan lives.
    pub(super) unsafe fn new(memory: *mut u8, area: Area, len: usize, alignment: usize, writes: bool) -> Result<Self> {
        if area.is_contiguous() {
            let start = if area.bytes() == 0 { HostMemory::NOWHERE } else { memory.wrapping_add(area.offset) };
            return Ok(Self { start, len, packed: None, destination: None });
        }
        let packed = HostMemory::zeroed(area.bytes(), alignment)?;
        // SAFETY: the caller lends the area, and the new memory is as large.
        unsafe { host::copy_area(memory, area, packed.start(), Area::contiguous(0, area.bytes())) };
        Ok(Self { start: packed.start(), len, packed: Some(packed), destination: writes.then_some((memory, area)) })
    }

    /// The elements. They are valid, since an allocation holds unspecified bytes only if any bits are.
    pub(super) fn elements<T: DeviceCopy>(&self) -> *mut [T] {
        std::ptr::slice_from_raw_parts_mut(self.start.cast(), self.len)
    }
}

impl Drop for Loan {
    fn drop(&mut self) {
        if let Some(packed) = &self.packed
            && let Some((memory, area)) = self.destination
        {
            // SAFETY: the area is still granted for writing, as `new` required.
            unsafe { host::copy_area(packed.start(), Area::contiguous(0, area.bytes()), memory, area) };
        }
    }
}
