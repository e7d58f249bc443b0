//! Slices, as native code makes them: by a range, and of an accessor.
//!
//! A slice is a real reference, so an accessor gives one only of memory that nothing in the launch writes. The host runs the
//! IR for any other.

use super::fault::{Placed, Site, ungranted};
use super::{AccessMode, Accessor, DeviceCopy, Writable};
use crate::compiler::report::bad_range;
use std::ops::{Bound, Deref, DerefMut, Index, IndexMut, Range, RangeBounds};
use std::slice::{Iter, IterMut};

/// A range that names its source line if it is out of bounds.
#[derive(Debug)]
pub struct Sliced<R>(pub R, pub &'static Site);

impl Sliced<std::ops::RangeFull> {
    /// For dead code.
    pub const WHOLE: Self = Self(.., &Site::UNPLACED);
}

impl<R: RangeBounds<usize>> Sliced<R> {
    #[inline(always)]
    #[track_caller]
    fn within(self, length: usize) -> Range<usize> {
        let start = if let Bound::Included(&start) = self.0.start_bound() { start } else { 0 };
        let (end, ends_inside) = match self.0.end_bound() {
            Bound::Unbounded => (length, true),
            Bound::Excluded(&end) => (end, end <= length),
            Bound::Included(&last) => (last + usize::from(last < length), last < length),
        };
        if start > end || !ends_inside {
            fail(self.1, start, end, length);
        }
        start..end
    }
}

#[cold]
#[inline(never)]
#[track_caller]
fn fail(site: &'static Site, start: usize, end: usize, length: usize) -> ! {
    let _placed = Placed(site);
    panic!("{}", bad_range(start as u64, end as u64, length as u64))
}

impl<T, R: RangeBounds<usize>> Index<Sliced<R>> for [T] {
    type Output = Self;

    #[inline(always)]
    #[track_caller]
    fn index(&self, range: Sliced<R>) -> &Self {
        &self[range.within(self.len())]
    }
}

impl<T, R: RangeBounds<usize>> IndexMut<Sliced<R>> for [T] {
    #[inline(always)]
    #[track_caller]
    fn index_mut(&mut self, range: Sliced<R>) -> &mut Self {
        let range = range.within(self.len());
        &mut self[range]
    }
}

/// In a kernel, an accessor of one dimension is a slice. Anywhere else, this panics.
impl<T: DeviceCopy, M: AccessMode> Deref for Accessor<'_, T, 1, M> {
    type Target = [T];

    #[inline(always)]
    fn deref(&self) -> &[T] {
        // SAFETY: the memory stays as it is for the whole launch, which a bound accessor does not outlive.
        unsafe { &*self.elements().frozen() }
    }
}

impl<T: DeviceCopy, M: Writable> DerefMut for Accessor<'_, T, 1, M> {
    fn deref_mut(&mut self) -> &mut [T] {
        ungranted()
    }
}

// With an `Index` of its own, rustc does not look for the slice's, so `accessor[i]` outside a kernel does not compile.
#[doc(hidden)]
impl<T: DeviceCopy, M: AccessMode, R: RangeBounds<usize>> Index<Sliced<R>> for Accessor<'_, T, 1, M> {
    type Output = [T];

    #[inline(always)]
    fn index(&self, range: Sliced<R>) -> &[T] {
        &(**self)[range]
    }
}

#[doc(hidden)]
impl<T: DeviceCopy, M: Writable, R: RangeBounds<usize>> IndexMut<Sliced<R>> for Accessor<'_, T, 1, M> {
    fn index_mut(&mut self, _: Sliced<R>) -> &mut [T] {
        ungranted()
    }
}

impl<'a, T: DeviceCopy, M: AccessMode> IntoIterator for &'a Accessor<'_, T, 1, M> {
    type Item = &'a T;
    type IntoIter = Iter<'a, T>;

    #[inline(always)]
    fn into_iter(self) -> Iter<'a, T> {
        self.iter()
    }
}

impl<'a, T: DeviceCopy, M: Writable> IntoIterator for &'a mut Accessor<'_, T, 1, M> {
    type Item = &'a mut T;
    type IntoIter = IterMut<'a, T>;

    fn into_iter(self) -> IterMut<'a, T> {
        self.iter_mut()
    }
}

#[diagnostic::on_unimplemented(
    message = "every work-item has its own copy of this `{Self}`, so a kernel cannot change it",
    label = "captured by value",
    note = "write to a buffer, use a reduction, or copy it to a `mut` variable"
)]
pub trait Changeable {}

#[diagnostic::do_not_recommend]
impl<T, const D: usize, M> Changeable for Accessor<'_, T, D, M> {}

/// For dead code: a capture of which a kernel makes a `&mut`.
pub fn changeable(_: &impl Changeable) {}
