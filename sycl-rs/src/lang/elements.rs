//! The memory behind an accessor, as native code reads and writes it.
//!
//! No reference into that memory is ever made. Unless the launch is proved free of races, each primitive moves by a
//! relaxed atomic, so a racy kernel gets wrong numbers and nothing worse. The two flags are fields, not type
//! parameters, so that helpers need not be generic: the launch loop sets them to constants, and inlining does the rest.

use super::DeviceCopy;
use super::fault::{Site, bad_index};
use super::held::Memory;
use crate::compiler::Guarantees;
use std::mem::MaybeUninit;
use std::sync::atomic::{AtomicU8, AtomicU16, AtomicU32, AtomicU64, Ordering::Relaxed};

/// Until a launch binds it, its bounds are zero and so every index is refused.
#[derive(Clone, Copy, Debug)]
pub(super) struct Elements<T, const D: usize> {
    first: *mut T,
    bounds: [usize; D],
    strides: [usize; D],
    is_plain: bool,
    in_bounds: bool,
}

// SAFETY: the pointer is null outside a launch, and inside one every access is atomic or proved not to race.
unsafe impl<T: Send, const D: usize> Send for Elements<T, D> {}
// SAFETY: as for `Send`.
unsafe impl<T: Sync, const D: usize> Sync for Elements<T, D> {}

impl<T, const D: usize> Elements<T, D> {
    pub const UNBOUND: Self =
        Self { first: std::ptr::null_mut(), bounds: [0; D], strides: [0; D], is_plain: false, in_bounds: false };

    #[inline(always)]
    pub fn bind(&mut self, memory: &Memory, guarantees: Guarantees) {
        self.first = memory.first.cast();
        self.bounds.copy_from_slice(&memory.shape[3 - D..]);
        self.strides.copy_from_slice(&memory.strides[3 - D..]);
        self.is_plain = guarantees.race_free || memory.cannot_race;
        self.in_bounds = guarantees.in_bounds;
    }

    /// For local memory, which binding has marked so already.
    #[inline(always)]
    pub fn of_one_thread(self) -> Self {
        Self { is_plain: true, ..self }
    }

    /// Written without loops over the dimensions, which keep the launch loop from vectorising.
    #[inline(always)]
    pub fn checked(&self, index: [usize; D], site: &Site) -> Cell<T> {
        let ([a, b, c], [x, y, z]) = (padded(index), padded(self.bounds));
        if !self.in_bounds && (a >= x || D > 1 && b >= y || D > 2 && c >= z) {
            bad_index(site, D, a, b, c, x, y, z);
        }
        // SAFETY: the index is in bounds, by the test above or by the launch's proof.
        unsafe { self.unchecked(index) }
    }

    /// # Safety
    /// The elements are bound, and the index is in bounds.
    #[inline(always)]
    pub unsafe fn unchecked(&self, index: [usize; D]) -> Cell<T> {
        let ([a, b, c], [x, y, _]) = (padded(index), padded(self.strides));
        let offset = match D {
            1 => a,
            2 => a * x + b,
            _ => a * x + b * y + c,
        };
        // SAFETY: an index in bounds stays inside the allocation.
        Cell { at: unsafe { self.first.add(offset) }, is_plain: self.is_plain }
    }
}

#[inline(always)]
fn padded<const D: usize>(sizes: [usize; D]) -> [usize; 3] {
    [sizes[0], if D > 1 { sizes[1 % D] } else { 0 }, if D > 2 { sizes[2 % D] } else { 0 }]
}

/// One element, or a part of one, that is valid for the rest of the launch.
#[derive(Clone, Copy, Debug)]
pub(super) struct Cell<T> {
    pub at: *mut T,
    is_plain: bool,
}

/// Moves one primitive between a private value and shared memory.
///
/// # Safety
/// Both are valid and aligned for `size` bytes, and whatever races on `shared` is an atomic of that size.
#[inline(always)]
unsafe fn transfer(private: *mut u8, shared: *mut u8, size: usize, is_store: bool) {
    macro_rules! by {
        ($atomic:ty) => {{
            // SAFETY: by the caller's promise.
            let shared = unsafe { <$atomic>::from_ptr(shared.cast()) };
            // SAFETY: by the caller's promise.
            unsafe {
                if is_store { shared.store(*private.cast(), Relaxed) } else { *private.cast() = shared.load(Relaxed) }
            }
        }};
    }
    match size {
        1 => by!(AtomicU8),
        2 => by!(AtomicU16),
        4 => by!(AtomicU32),
        _ => by!(AtomicU64),
    }
}

#[cfg_attr(not(debug_assertions), inline(always))]
fn offset_in<T, P>(stand_in: &mut T, project: impl FnOnce(&mut T) -> *const P) -> usize {
    project(stand_in).addr().wrapping_sub(std::ptr::from_mut(stand_in).addr())
}

#[cfg_attr(not(debug_assertions), inline(always))]
fn offset_on_stack<T: DeviceCopy, P>(project: impl FnOnce(&mut T) -> *const P) -> usize {
    // SAFETY: zeros are a valid `DeviceCopy` value.
    offset_in(&mut unsafe { std::mem::zeroed() }, project)
}

#[cfg_attr(not(debug_assertions), inline(always))]
fn offset_on_heap<T: DeviceCopy, P>(project: impl FnOnce(&mut T) -> *const P) -> usize {
    // SAFETY: as on the stack.
    offset_in(&mut *unsafe { Box::new_zeroed().assume_init() }, project)
}

impl<T: DeviceCopy> Cell<T> {
    #[inline(always)]
    pub fn get(self) -> T {
        if self.is_plain {
            // SAFETY: the cell is valid, and nothing races on it.
            return unsafe { self.at.read() };
        }
        let mut value = MaybeUninit::<T>::uninit();
        let (private, shared) = (value.as_mut_ptr().cast::<u8>(), self.at.cast::<u8>());
        // SAFETY: a launch that writes sees its memory as one type, so racing accesses have the same size.
        T::visit_leaves(0, &mut |offset, size| unsafe {
            transfer(private.add(offset), shared.add(offset), size, false)
        });
        // SAFETY: every leaf is written, and any bits are valid.
        unsafe { value.assume_init() }
    }

    #[inline(always)]
    pub fn set(self, value: T) {
        if self.is_plain && !T::PADDED {
            // SAFETY: the cell is valid, and nothing races on it.
            return unsafe { self.at.write(value) };
        }
        // Leaf by leaf also leaves padding initialised.
        self.set_leaves(value, |_, _| true);
    }

    #[inline(always)]
    fn set_leaves(self, mut value: T, wanted: impl Fn(*const u8, std::ops::Range<usize>) -> bool) {
        let (private, shared) = ((&raw mut value).cast::<u8>(), self.at.cast::<u8>());
        T::visit_leaves(0, &mut |offset, size| {
            if wanted(private, offset..offset + size) {
                // SAFETY: as in `get`.
                unsafe { transfer(private.add(offset), shared.add(offset), size, true) }
            }
        });
    }

    /// Writes the leaves that differ from `old`, so that another item's write to another field survives.
    #[inline(always)]
    pub fn set_changed(self, old: &T, new: T) {
        let leaf = |value: *const u8, bytes: &std::ops::Range<usize>| {
            // SAFETY: a leaf is initialised, and lies inside its value, which outlives the comparison.
            unsafe { std::slice::from_raw_parts(value.add(bytes.start), bytes.len()) }
        };
        self.set_leaves(new, |new, bytes| leaf(new, &bytes) != leaf(std::ptr::from_ref(old).cast(), &bytes));
    }

    /// The part that `project` picks. It runs on a stand-in, of which only the address is used.
    #[inline(always)]
    pub fn part<P: DeviceCopy>(self, project: impl FnOnce(&mut T) -> *const P) -> Cell<P> {
        // Optimised code makes no stand-in at all; unoptimised code must not put a large one on the stack.
        let is_small = size_of::<T>() <= 4096 || !cfg!(debug_assertions);
        let offset = if is_small { offset_on_stack(project) } else { offset_on_heap(project) };
        assert!(
            offset <= size_of::<T>() && size_of::<P>() <= size_of::<T>() - offset,
            "a part lies outside its element"
        );
        // SAFETY: the part lies inside the element, and is aligned there as it is in the stand-in.
        Cell { at: unsafe { self.at.byte_add(offset).cast() }, is_plain: self.is_plain }
    }
}
