//! The free functions that a kernel may call.

use super::twin::{Builtin, Call};
use super::{Leaf, MemoryScope};
use std::sync::atomic::Ordering;
use sycl_rs_macros::builtin;

/// Orders this item's memory accesses before the fence with those after it, as the items in `scope` see them.
#[builtin]
#[inline]
pub fn atomic_fence(ordering: Ordering, _scope: MemoryScope) {
    if ordering != Ordering::Relaxed {
        std::sync::atomic::fence(ordering);
    }
}

/// Returns `value`, and tells the compiler that a barrier may depend on it.
///
/// # Safety
/// Every item of the work-group passes the same value here, even after a fault. Otherwise a device may hang.
#[builtin]
#[inline]
pub unsafe fn assume_uniform<T: Leaf>(value: T) -> T {
    value
}

/// The twins of the functions of std that the macros know by their paths.
#[doc(hidden)]
#[derive(Debug)]
pub struct Std;

#[doc(hidden)]
impl Std {
    #[inline(always)]
    pub fn mem_swap<T>(a: &mut T, b: &mut T) -> Call<(), Builtin> {
        std::mem::swap(a, b);
        Call::builtin(())
    }

    #[inline(always)]
    pub fn mem_replace<T>(place: &mut T, value: T) -> Call<T, Builtin> {
        Call::builtin(std::mem::replace(place, value))
    }

    #[inline(always)]
    pub fn min<T: super::Integer>(a: T, b: T) -> Call<T, Builtin> {
        Call::builtin(a.min(b))
    }

    #[inline(always)]
    pub fn max<T: super::Integer>(a: T, b: T) -> Call<T, Builtin> {
        Call::builtin(a.max(b))
    }

    #[inline(always)]
    pub fn array_from_fn<T, const N: usize, F: FnMut(usize) -> T>(element: F) -> Call<[T; N], Builtin<[(); N]>> {
        Call::builtin(std::array::from_fn(element))
    }
}
