//! Atomic operations on global and local memory.

use super::elements::Cell;
use super::{Integer, Maximum, Minimum, Operation, Scalar};
use crate::compiler::WORK_GROUP_SCOPE;
use std::marker::PhantomData;
use std::sync::atomic::{AtomicU32, AtomicU64, Ordering};
use sycl_rs_macros::{builtin, device};

/// The work-items with which an atomic operation or a fence must synchronise. A device may use a wider scope.
///
/// Past a work-group, any ordering but `Relaxed` needs a device with [`Aspect::DeviceFence`](crate::Aspect::DeviceFence).
///
/// ```
/// # use sycl_rs::prelude::*;
/// use std::sync::atomic::Ordering::Relaxed;
///
/// // Only one group uses each counter.
/// let counts = Buffer::<u32>::new(2)?;
/// Queue::new()?.parallel_for(NdRange::new(8, 4), kernel!(|item: NdItem<1>| {
///     counts.atomic(item.group_id(0)).with_scope(MemoryScope::WorkGroup).fetch_add(1, Relaxed);
/// }))?;
/// assert_eq!(counts.to_vec()?, [4, 4]);
/// # sycl_rs::Result::<()>::Ok(())
/// ```
#[device]
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[doc(alias = "memory_scope")]
pub enum MemoryScope {
    /// This item alone.
    WorkItem = 0,
    /// Its sub-group.
    SubGroup = 1,
    /// Its work-group.
    WorkGroup = WORK_GROUP_SCOPE as isize,
    /// Every item on the device.
    Device,
    /// The same as `Device`: the task graph never lets two devices write one element at once.
    System,
}

/// A number of 32 or 64 bits. Those of 64 need a device with [`Aspect::Atomic64`](crate::Aspect::Atomic64). The trait
/// is sealed.
///
/// ```
/// # use sycl_rs::prelude::*;
/// use std::sync::atomic::Ordering::Relaxed;
///
/// fn count<T: sycl_rs::AtomicElement>(queue: &Queue, items: usize) -> sycl_rs::Result<T> {
///     let total = Buffer::<T>::new(1)?;
///     queue.parallel_for(items, kernel!(|_| _ = total.atomic(0).fetch_add(T::ONE, Relaxed)))?;
///     Ok(total.to_vec()?[0])
/// }
///
/// let queue = Queue::new()?;
/// assert_eq!((count::<u32>(&queue, 5)?, count::<f32>(&queue, 5)?), (5, 5.0));
/// # sycl_rs::Result::<()>::Ok(())
/// ```
#[diagnostic::on_unimplemented(
    message = "there are no atomics for `{Self}`",
    label = "use an integer or a float of 32 or 64 bits"
)]
pub trait AtomicElement: Scalar {}

macro_rules! atomic_elements {
    ($($ty:ty)*) => { $(#[diagnostic::do_not_recommend] impl AtomicElement for $ty {})* };
}

atomic_elements!(u32 u64 usize i32 i64 isize f32 f64);

/// An element for atomic operations, from [`Accessor::atomic`](crate::Accessor::atomic). The methods are those of
/// std's atomics: each `fetch_` returns the old value, and integers wrap. All are lock-free.
///
/// ```
/// # use sycl_rs::prelude::*;
/// use std::sync::atomic::Ordering;
///
/// let bins = Buffer::<u32>::new(2)?;
/// Queue::new()?.parallel_for(101, kernel!(|i| {
///     bins.atomic(i % 2).fetch_add(1, Ordering::Relaxed);
/// }))?;
/// assert_eq!(bins.to_vec()?, [51, 50]);
/// # sycl_rs::Result::<()>::Ok(())
/// ```
#[derive(Clone, Copy, Debug)]
#[doc(alias = "atomic_ref", alias = "memory_order", alias = "is_lock_free")]
pub struct AtomicRef<'h, T> {
    cell: Cell<T>,
    marker: PhantomData<&'h ()>,
}

/// Evaluates `$body` with std's atomic of the element's size, and with conversions to and from its bits.
macro_rules! with_atomic {
    ($this:expr, |$atomic:ident, $bits:ident, $value:ident| $body:expr) => {
        if size_of::<T>() == 4 {
            with_atomic!(@as AtomicU32, u32, $this, $atomic, $bits, $value, $body)
        } else {
            with_atomic!(@as AtomicU64, u64, $this, $atomic, $bits, $value, $body)
        }
    };
    (@as $ty:ty, $integer:ty, $this:expr, $atomic:ident, $bits:ident, $value:ident, $body:expr) => {{
        super::fault::leave_if_launch_failed();
        // SAFETY: the cell is valid and aligned for the launch, and whatever races on it is an atomic of its size.
        let $atomic = unsafe { <$ty>::from_ptr($this.cell.at.cast()) };
        let ($bits, $value) = (|value: T| value.to_leaf() as $integer, |bits: $integer| T::from_leaf(bits as u64));
        $body
    }};
}

impl<T: AtomicElement> AtomicRef<'_, T> {
    #[inline(always)]
    pub(super) fn new(cell: Cell<T>) -> Self {
        Self { cell, marker: PhantomData }
    }

    #[inline(always)]
    fn update(self, ordering: Ordering, change: impl Fn(T) -> T) -> T {
        with_atomic!(self, |atomic, bits, value| value(
            atomic.update(ordering, Ordering::Relaxed, |old| bits(change(value(old))))
        ))
    }
}

#[builtin]
impl<T: AtomicElement> AtomicRef<'_, T> {
    /// The same element, synchronising with fewer items than the whole device.
    pub fn with_scope(self, _scope: MemoryScope) -> Self {
        self
    }

    /// Reads the element.
    pub fn load(self, ordering: Ordering) -> T {
        with_atomic!(self, |atomic, _bits, value| value(atomic.load(ordering)))
    }

    /// Writes the element.
    pub fn store(self, new: T, ordering: Ordering) {
        with_atomic!(self, |atomic, bits, _value| atomic.store(bits(new), ordering))
    }

    /// Writes the element, and returns the old value.
    #[doc(alias = "exchange")]
    pub fn swap(self, new: T, ordering: Ordering) -> T {
        with_atomic!(self, |atomic, bits, value| value(atomic.swap(bits(new), ordering)))
    }

    /// Writes `new` if the element has the bits of `current`. Returns the old value.
    ///
    /// # Errors
    /// The old value, if it had other bits and nothing was written.
    #[doc(alias = "compare_exchange_strong")]
    pub fn compare_exchange(self, current: T, new: T, success: Ordering, failure: Ordering) -> Result<T, T> {
        with_atomic!(self, |atomic, bits, value| atomic
            .compare_exchange(bits(current), bits(new), success, failure)
            .map(value)
            .map_err(value))
    }

    /// Like [`compare_exchange`](Self::compare_exchange), but may fail although the bits match.
    ///
    /// # Errors
    /// The old value, if nothing was written.
    pub fn compare_exchange_weak(self, current: T, new: T, success: Ordering, failure: Ordering) -> Result<T, T> {
        self.compare_exchange(current, new, success, failure)
    }

    /// Adds.
    pub fn fetch_add(self, operand: T, ordering: Ordering) -> T {
        if T::PRIMITIVE.is_float() {
            return self.update(ordering, |old| old + operand);
        }
        with_atomic!(self, |atomic, bits, value| value(atomic.fetch_add(bits(operand), ordering)))
    }

    /// Subtracts.
    pub fn fetch_sub(self, operand: T, ordering: Ordering) -> T {
        if T::PRIMITIVE.is_float() {
            return self.update(ordering, |old| old - operand);
        }
        with_atomic!(self, |atomic, bits, value| value(atomic.fetch_sub(bits(operand), ordering)))
    }

    /// Keeps the lesser value.
    pub fn fetch_min(self, operand: T, ordering: Ordering) -> T {
        self.update(ordering, |old| Minimum::combine(old, operand))
    }

    /// Keeps the greater value.
    pub fn fetch_max(self, operand: T, ordering: Ordering) -> T {
        self.update(ordering, |old| Maximum::combine(old, operand))
    }
}

#[builtin]
impl<T: AtomicElement + Integer> AtomicRef<'_, T> {
    /// Bitwise and.
    pub fn fetch_and(self, operand: T, ordering: Ordering) -> T {
        self.update(ordering, |old| old & operand)
    }

    /// Bitwise or.
    pub fn fetch_or(self, operand: T, ordering: Ordering) -> T {
        self.update(ordering, |old| old | operand)
    }

    /// Bitwise xor.
    pub fn fetch_xor(self, operand: T, ordering: Ordering) -> T {
        self.update(ordering, |old| old ^ operand)
    }
}
