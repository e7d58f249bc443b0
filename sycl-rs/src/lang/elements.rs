//! The memory behind an accessor, as native code reads and writes it.
//!
//! No reference into that memory is made unless it is frozen, and every access is tested against the bounds and against the
//! binding's [`Grant`]. Nothing here rests on the IR: if a grant was chosen badly, an access faults. Memory on which
//! threads may race moves by relaxed atomics, so a racy kernel gets wrong numbers and nothing worse.
//!
//! A grant costs no test of its own. It lowers the limit that the first index is compared with anyway, and the
//! optimiser folds the choice of limit wherever an index is visibly the item's id.

use super::fault::{Site, UNGRANTED, bad_index, ungranted};
use super::held::{Grant, Memory, Races};
use super::{DeviceCopy, Scalar};
use std::mem::MaybeUninit;
use std::sync::atomic::{AtomicU8, AtomicU16, AtomicU32, AtomicU64, Ordering::Relaxed};

/// What an access does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Access {
    Load,
    /// It may load too.
    Store,
    /// It moves no bytes. The IR has no such access, so no grant is chosen for it, and any allows it.
    Empty,
}

impl Access {
    /// This access, of a value of type `V`.
    #[inline(always)]
    pub fn of<V>(self) -> Self {
        if const { size_of::<V>() == 0 } { Self::Empty } else { self }
    }
}

/// Until a launch binds it, its limits are zero and so every index is refused.
#[derive(Clone, Copy, Debug)]
pub(super) struct Elements<T, const D: usize> {
    first: *mut T,
    pub shape: [usize; D],
    strides: [usize; D],
    /// Each limit is `shape[0]` if the grant allows that access, and otherwise zero.
    load_limit: usize,
    store_limit: usize,
    /// For loads and stores at the index `owner`.
    own_limit: usize,
    /// The id of the running item, if `has_owner`: in a range of as many dimensions.
    owner: [usize; D],
    has_owner: bool,
    is_plain: bool,
    /// Whether nothing writes the memory while the launch runs.
    is_frozen: bool,
}

// SAFETY: the pointer is null outside a launch, and inside one the grants keep plain accesses from racing.
unsafe impl<T: Send, const D: usize> Send for Elements<T, D> {}
// SAFETY: as for `Send`.
unsafe impl<T: Sync, const D: usize> Sync for Elements<T, D> {}

impl<T, const D: usize> Elements<T, D> {
    pub fn unbound(shape: [usize; D]) -> Self {
        Self {
            first: std::ptr::null_mut(),
            shape,
            strides: [0; D],
            load_limit: 0,
            store_limit: 0,
            own_limit: 0,
            owner: [0; D],
            has_owner: false,
            is_plain: false,
            is_frozen: false,
        }
    }

    #[inline(always)]
    pub fn bind(&mut self, memory: &Memory, races: Races) {
        self.first = memory.first.cast();
        self.shape.copy_from_slice(&memory.shape[3 - D..]);
        self.strides.copy_from_slice(&memory.strides[3 - D..]);
        let bound = self.shape[0];
        [self.load_limit, self.store_limit, self.own_limit] = match memory.grant {
            Grant::Read | Grant::RacyRead => [bound, 0, 0],
            Grant::Write | Grant::RacyWrite => [bound, bound, 0],
            Grant::OwnElement => [0, 0, bound],
        };
        self.has_owner = false;
        self.is_frozen = memory.grant == Grant::Read;
        self.is_plain = races == Races::Impossible || !memory.grant.is_racy();
    }

    /// `id` is padded on the right.
    #[inline(always)]
    pub fn set_owner(&mut self, id: [usize; 3], dimensions: usize) {
        if dimensions == D {
            self.owner.copy_from_slice(&id[..D]);
            self.has_owner = true;
        }
    }

    /// For local memory, which binding has marked so already.
    #[inline(always)]
    pub fn of_one_thread(self) -> Self {
        Self { is_plain: true, has_owner: false, ..self }
    }

    /// What the first index must be below.
    #[inline(always)]
    fn limit(&self, index: [usize; D], access: Access) -> usize {
        let [a, b, c] = padded(index);
        let [x, y, z] = padded(self.owner);
        let limit = match access.of::<T>() {
            Access::Load => self.load_limit,
            Access::Store => self.store_limit,
            Access::Empty => self.load_limit | self.own_limit,
        };
        if self.has_owner && a == x && b == y && c == z { limit | self.own_limit } else { limit }
    }

    /// Whether the grant allows an access at an index that is in bounds.
    #[inline(always)]
    pub fn allows(&self, index: [usize; D], access: Access) -> bool {
        self.limit(index, access) > 0
    }

    /// Written without loops over the dimensions, which keep the launch loop from vectorising.
    #[inline(always)]
    pub fn checked(&self, index: [usize; D], access: Access, site: &Site) -> Cell<T> {
        let [a, b, c] = padded(index);
        let [x, y, z] = padded(self.shape);
        if a >= self.limit(index, access) || D > 1 && b >= y || D > 2 && c >= z {
            bad_index(site, D, a, b, c, x, y, z);
        }
        // SAFETY: no limit is above the first bound.
        unsafe { self.cell(index) }
    }

    /// # Safety
    /// The elements are bound, and the index is in bounds.
    #[inline(always)]
    pub unsafe fn unchecked(&self, index: [usize; D], access: Access) -> Cell<T> {
        assert!(self.allows(index, access), "{UNGRANTED}");
        // SAFETY: by the caller's promise.
        unsafe { self.cell(index) }
    }

    /// # Safety
    /// As for [`unchecked`](Self::unchecked).
    #[inline(always)]
    unsafe fn cell(&self, index: [usize; D]) -> Cell<T> {
        let [a, b, c] = padded(index);
        let [x, y, _] = padded(self.strides);
        let offset = match D {
            1 => a,
            2 => a * x + b,
            _ => a * x + b * y + c,
        };
        // SAFETY: an index in bounds stays inside the allocation.
        Cell { at: unsafe { self.first.add(offset) }, is_plain: self.is_plain }
    }
}

impl<T> Elements<T, 1> {
    /// All of them, if nothing writes them.
    #[inline(always)]
    pub fn frozen(&self) -> *const [T] {
        if !self.is_frozen {
            ungranted();
        }
        let [length] = self.shape;
        std::ptr::slice_from_raw_parts(if length == 0 { std::ptr::dangling() } else { self.first.cast_const() }, length)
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
unsafe fn transfer(private: *mut u8, shared: *mut u8, size: usize, access: Access) {
    macro_rules! by {
        ($atomic:ty) => {{
            // SAFETY: by the caller's promise.
            let shared = unsafe { <$atomic>::from_ptr(shared.cast()) };
            // SAFETY: by the caller's promise.
            unsafe {
                match access {
                    Access::Load => *private.cast() = shared.load(Relaxed),
                    Access::Store => shared.store(*private.cast(), Relaxed),
                    Access::Empty => {}
                }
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
    /// The number that `part` finds in a copy of the element.
    #[inline(always)]
    pub fn number<P: Scalar>(self, part: impl FnOnce(&T) -> &P) -> Cell<P> {
        let offset = offset_in(&mut self.get(), |copy| part(copy));
        assert!(offset < size_of::<T>(), "`atomic_part` needs a part of the element");
        Cell { at: self.at.wrapping_byte_add(offset).cast(), is_plain: self.is_plain }
    }

    #[inline(always)]
    pub fn get(self) -> T {
        if self.is_plain {
            // SAFETY: the cell is valid, and nothing races on it.
            return unsafe { self.at.read() };
        }
        // What is padding to us may be a lane of a register, as in glam's `Vec3A`.
        let mut value = MaybeUninit::<T>::zeroed();
        let (private, shared) = (value.as_mut_ptr().cast::<u8>(), self.at.cast::<u8>());
        // SAFETY: a launch that writes sees its memory as one type, so racing accesses have the same size.
        T::visit_leaves(0, &mut |offset, size| unsafe {
            transfer(private.add(offset), shared.add(offset), size, Access::Load)
        });
        // SAFETY: every leaf is written, with a value that some leaf of its type had.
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
                unsafe { transfer(private.add(offset), shared.add(offset), size, Access::Store) }
            }
        });
    }

    /// Writes the leaves that differ from `old`, so that another item's write to another field survives.
    #[inline(always)]
    pub fn set_changed(self, old: &T, new: T, may_store: bool) {
        let leaf = |value: *const u8, bytes: &std::ops::Range<usize>| {
            // SAFETY: a leaf is initialised, and lies inside its value, which outlives the comparison.
            unsafe { std::slice::from_raw_parts(value.add(bytes.start), bytes.len()) }
        };
        self.set_leaves(new, |new, bytes| {
            let has_changed = leaf(new, &bytes) != leaf(std::ptr::from_ref(old).cast(), &bytes);
            assert!(may_store || !has_changed, "{UNGRANTED}");
            has_changed
        });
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
