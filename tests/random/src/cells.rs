//! Two handles of one stretch of memory: as buffers for a kernel, and as raw pointers for plain Rust.
//!
//! Indexing through a raw pointer makes no reference, so plain Rust may use the two in any order.

use sycl_rs::{Buffer, DeviceCopy};

/// Four for each item of a short launch.
const LENGTH: usize = 4 * crate::inputs::ITEMS;

/// What stands for an accessor in plain Rust.
pub type Pointer<T> = *mut [T];

/// The memory, which starts as zeros.
pub struct Cells<T>([T; LENGTH]);

impl<T: Copy + Default> Default for Cells<T> {
    fn default() -> Self {
        Self([T::default(); LENGTH])
    }
}

impl<T: DeviceCopy> Cells<T> {
    /// All of the memory, and all but its first `shift` elements.
    pub fn pointers(&mut self, shift: usize) -> [Pointer<T>; 2] {
        let first = self.0.as_mut_ptr();
        [0, shift].map(|skipped| std::ptr::slice_from_raw_parts_mut(first.wrapping_add(skipped), LENGTH - skipped))
    }

    /// The same, of a buffer that holds a copy.
    pub fn buffers(&self, shift: usize) -> [Buffer<T>; 2] {
        let all = Buffer::from_slice(&self.0);
        let shifted =
            if shift == 0 { all.clone() } else { all.sub_buffer(shift..).expect("a shift within the buffer") };
        [all, shifted]
    }
}
