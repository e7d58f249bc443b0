//! The free functions that a kernel may call.

use super::{Leaf, MemoryScope};
use std::mem::MaybeUninit;
use std::sync::atomic::Ordering;
use sycl_rs_macros::builtin;

/// Orders this item's memory accesses before the fence with those after it, as the items in `scope` see them.
///
/// ```
/// # use sycl_rs::prelude::*;
/// use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
///
/// // Whichever item finishes last adds up what all have written.
/// let (parts, finished, total) = (Buffer::<usize>::new(4)?, Buffer::<u32>::new(1)?, Buffer::new(1)?);
/// Queue::new()?.parallel_for(4, kernel!(|i| {
///     parts.atomic(i).store(10 * i, Relaxed);
///     atomic_fence(Release, MemoryScope::Device);
///     if finished.atomic(0).fetch_add(1, Relaxed) == 3 {
///         atomic_fence(Acquire, MemoryScope::Device);
///         total[0] = (0..4).map(|at| parts.atomic(at).load(Relaxed)).sum::<usize>();
///     }
/// }))?;
/// assert_eq!(total.to_vec()?, [60]);
/// # sycl_rs::Result::<()>::Ok(())
/// ```
#[builtin]
#[inline]
pub fn atomic_fence(ordering: Ordering, _scope: MemoryScope) {
    if ordering != Ordering::Relaxed {
        std::sync::atomic::fence(ordering);
    }
}

/// Returns `value`, and tells the compiler that a barrier may depend on it.
///
/// The value is a number, a `bool` or a `char`.
///
/// ```
/// # use sycl_rs::prelude::*;
/// let sums = Buffer::<usize>::new(8)?;
/// Queue::new()?.parallel_for(NdRange::new(8, 4), kernel!(|item: NdItem<1>| {
///     let id = item.global_id(0);
///     // SAFETY: groups have four items, so all of one are on the same side.
///     if unsafe { assume_uniform(id >= 4) } {
///         sums[id] = item.group().reduce(id, Plus);
///     }
/// }))?;
/// assert_eq!(sums.to_vec()?, [0, 0, 0, 0, 22, 22, 22, 22]);
/// # sycl_rs::Result::<()>::Ok(())
/// ```
///
/// # Safety
/// Every item of the work-group passes the same value here, even after a fault. Otherwise a device may hang.
#[builtin]
#[inline]
pub unsafe fn assume_uniform<T: Leaf>(value: T) -> T {
    value
}

/// Calls `compute`, and lets a device use its fastest instructions for the `f32` maths in it, helpers included.
///
/// That covers `/`, `recip`, `sqrt`, `rsqrt`, `sin`, `cos`, `tan`, `exp`, `exp2`, `exp10`, `ln`, `log2`, `log10` and `powr`, and
/// the functions that are made of them. Their precision, and the range in which they have it, are then the device's choice.
/// The host and the checking device compute as they do anywhere else.
///
/// ```
/// # use sycl_rs::prelude::*;
/// let values = Buffer::from(vec![1.0f32]);
/// Queue::new()?.parallel_for(1, kernel!(|i| values[i] = native_math(|| 1.0 / (1.0 + (-values[i]).exp()))))?;
/// assert!((values.to_vec()?[0] - 0.731).abs() < 1e-3);
/// # sycl_rs::Result::<()>::Ok(())
/// ```
#[builtin]
#[inline(always)]
#[doc(alias = "native", alias = "half_precision")]
pub fn native_math<R, F: FnOnce() -> R>(compute: F) -> R {
    compute()
}

/// std's own stays out of line, where the host's loop cannot give it wide instructions or drop its checks. After a panic it
/// leaks the elements so far.
#[inline(always)]
pub(super) fn array_from_fn<T, const N: usize>(mut element: impl FnMut(usize) -> T) -> [T; N] {
    let mut array = MaybeUninit::<[T; N]>::uninit();
    for at in 0..N {
        // SAFETY: the position is inside the array.
        unsafe { array.as_mut_ptr().cast::<T>().add(at).write(element(at)) };
    }
    // SAFETY: every element is written.
    unsafe { array.assume_init() }
}

/// The twins of std's free functions. A call whose path ends in one of these names gets it, unless a marked function has
/// the name too.
#[doc(hidden)]
#[allow(non_camel_case_types, missing_debug_implementations, reason = "each stands for a function")]
pub mod stand_ins {
    use crate::lang::twin::{Call, Describe, callee, function};
    use std::{array, cmp, iter, mem};

    pub struct swap;
    pub struct replace;
    pub struct min;
    pub struct max;
    pub struct from_fn;
    pub struct take;
    pub struct once;
    pub struct repeat;
    pub struct successors;
    pub struct zip;
    pub struct iter_from_fn;
    pub struct repeat_with;
    pub struct repeat_n;

    impl repeat_n {
        #[inline(always)]
        pub fn twin<T: Copy>(item: T, count: usize) -> Call<iter::RepeatN<T>, impl Describe> {
            function(iter::repeat_n(item, count), || callee::<()>("iter_repeat_n", &iter::repeat_n::<T>))
        }
    }

    impl iter_from_fn {
        #[inline(always)]
        pub fn twin<T, F: FnMut() -> Option<T>>(next: F) -> Call<iter::FromFn<F>, impl Describe> {
            function(iter::from_fn(next), || callee::<()>("iter_from_fn", &iter::from_fn::<T, F>))
        }
    }

    impl repeat_with {
        #[inline(always)]
        pub fn twin<T, F: FnMut() -> T>(next: F) -> Call<iter::RepeatWith<F>, impl Describe> {
            function(iter::repeat_with(next), || callee::<()>("iter_repeat_with", &iter::repeat_with::<T, F>))
        }
    }

    impl take {
        #[inline(always)]
        pub fn twin<T: Default>(place: &mut T) -> Call<T, impl Describe> {
            function(mem::take(place), || callee::<()>("mem_take", &mem::take::<T>))
        }
    }

    impl once {
        #[inline(always)]
        pub fn twin<T>(item: T) -> Call<iter::Once<T>, impl Describe> {
            function(iter::once(item), || callee::<()>("iter_once", &iter::once::<T>))
        }
    }

    impl repeat {
        #[inline(always)]
        pub fn twin<T: Clone>(item: T) -> Call<iter::Repeat<T>, impl Describe> {
            function(iter::repeat(item), || callee::<()>("iter_repeat", &iter::repeat::<T>))
        }
    }

    impl successors {
        #[inline(always)]
        pub fn twin<T, F>(first: Option<T>, next: F) -> Call<iter::Successors<T, F>, impl Describe>
        where
            F: FnMut(&T) -> Option<T>,
        {
            function(iter::successors(first, next), || callee::<()>("iter_successors", &iter::successors::<T, F>))
        }
    }

    impl zip {
        #[inline(always)]
        pub fn twin<A: IntoIterator, B: IntoIterator>(
            a: A,
            b: B,
        ) -> Call<iter::Zip<A::IntoIter, B::IntoIter>, impl Describe> {
            function(iter::zip(a, b), || callee::<()>("iter_zip", &iter::zip::<A, B>))
        }
    }

    impl swap {
        #[inline(always)]
        pub fn twin<T>(a: &mut T, b: &mut T) -> Call<(), impl Describe> {
            mem::swap(a, b);
            function((), || callee::<()>("mem_swap", &mem::swap::<T>))
        }
    }

    impl replace {
        #[inline(always)]
        pub fn twin<T>(place: &mut T, value: T) -> Call<T, impl Describe> {
            function(mem::replace(place, value), || callee::<()>("mem_replace", &mem::replace::<T>))
        }
    }

    impl min {
        #[inline(always)]
        pub fn twin<T: Ord>(a: T, b: T) -> Call<T, impl Describe> {
            function(a.min(b), || callee::<()>("min", &cmp::min::<T>))
        }
    }

    impl max {
        #[inline(always)]
        pub fn twin<T: Ord>(a: T, b: T) -> Call<T, impl Describe> {
            function(a.max(b), || callee::<()>("max", &cmp::max::<T>))
        }
    }

    impl from_fn {
        #[inline(always)]
        pub fn twin<T, const N: usize, F: FnMut(usize) -> T>(element: F) -> Call<[T; N], impl Describe> {
            function(super::array_from_fn(element), || callee::<[(); N]>("array_from_fn", &array::from_fn::<T, N, F>))
        }
    }
}
