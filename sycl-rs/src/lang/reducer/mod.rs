//! Reducers: what a kernel gives its values to.

mod operators;

pub use operators::reducer;

use super::facts::{Slot, leaves_of};
use super::fault::Site;
use super::held::{Held, LANES, Memories, Races, RangeItem, Sink};
use super::twin::callee_of;
use super::{DeviceCopy, Operation, Origin};
use crate::compiler::{Callee, Captured, Combine, ReducerType, Type};
use std::marker::PhantomData;
use std::mem::MaybeUninit;
use sycl_rs_macros::builtin;

/// What both kinds of reducer are. The pointers are null outside a launch.
#[derive(Debug)]
pub(crate) struct Reduction<T, O> {
    pub origin: Origin,
    pub length: usize,
    pub includes_old_value: bool,
    partials: *mut Option<T>,
    /// Where a reducer with lanes joins the current item's values.
    lane: *mut T,
    target: *mut T,
    operation: PhantomData<fn() -> O>,
}

impl<T, O> Clone for Reduction<T, O> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T, O> Copy for Reduction<T, O> {}

// SAFETY: only the copy that one thread has bound for itself holds pointers.
unsafe impl<T: Send, O> Send for Reduction<T, O> {}
// SAFETY: as for `Send`.
unsafe impl<T: Sync, O> Sync for Reduction<T, O> {}

impl<T: DeviceCopy, O: Operation<T>> Reduction<T, O> {
    pub fn new(origin: Origin, length: usize, includes_old_value: bool) -> Self {
        Self {
            origin,
            length,
            includes_old_value,
            partials: std::ptr::null_mut(),
            lane: std::ptr::null_mut(),
            target: std::ptr::null_mut(),
            operation: PhantomData,
        }
    }

    #[inline(always)]
    fn combine(old: T, value: T) -> T {
        O::combine_in_kernels(old, value).result(Slot::NEW)
    }

    #[inline(always)]
    fn join(partial: &mut Option<T>, value: Option<T>) {
        if let Some(value) = value {
            *partial = Some(partial.map_or(value, |old| Self::combine(old, value)));
        }
    }

    #[inline(always)]
    fn assert_bound(&self) {
        assert!(!self.partials.is_null(), "a reducer takes values only inside a kernel");
    }

    #[inline(always)]
    fn combine_at(&self, index: usize, value: T) {
        self.assert_bound();
        // SAFETY: `partials` holds `length` results that only this thread uses, and no reference to them is kept.
        Self::join(unsafe { &mut *self.partials.add(Site::UNPLACED.check(index, self.length)) }, Some(value));
    }

    /// The reduction into one of the results. Its one lane is that result itself.
    #[inline(always)]
    fn element(&self, index: usize, site: &Site) -> Self {
        self.assert_bound();
        let partials = self.partials.wrapping_add(site.check(index, self.length));
        // SAFETY: as in `combine_at`.
        let present = unsafe { (*partials).as_ref() };
        // Only a reducer with an identity uses its lane, and then the result is present from the start.
        let lane =
            present.map_or(std::ptr::null_mut(), |own| partials.with_addr(std::ptr::from_ref(own).addr()).cast());
        Self { partials, lane, length: 1, ..*self }
    }

    fn describe(&self) -> Captured {
        let combine = match callee_of(|(a, b)| O::combine_in_kernels(a, b)) {
            Callee::Builtin(Type::Combiner(combiner)) => Combine::Standard(combiner),
            Callee::Device(describe) => Combine::Device(describe),
            Callee::Builtin(_) | Callee::Function { .. } => unreachable!("only the standard operations are built in"),
        };
        let Self { length, includes_old_value, .. } = *self;
        Captured::Reducer(ReducerType {
            element: T::device_type(),
            combine,
            identity: O::IDENTITY.as_ref().map(leaves_of),
            includes_old_value,
            length,
            is_length_exact: true,
        })
    }

    #[inline(always)]
    fn bind(&mut self, memories: &mut Memories<'_>, partials: &mut [Option<T>]) {
        partials.fill(O::IDENTITY);
        (self.target, self.length, self.partials) =
            (memories.take().first.cast(), partials.len(), partials.as_mut_ptr());
    }

    fn deliver(&self, partials: &[Option<T>]) {
        for at in 0..self.length {
            let mut result = partials.get(at).copied().flatten().or(O::IDENTITY);
            // SAFETY: the target has `length` elements, and every item has finished.
            let target = unsafe { &mut *self.target.add(at) };
            Self::join(&mut result, self.includes_old_value.then_some(*target));
            *target = result.unwrap_or(*target);
        }
    }
}

/// Joins the values that a kernel's items give it, from [`Handler::reduction`](crate::Handler::reduction).
///
/// With [`Plus`](super::Plus), `sum += x` is `sum.combine(x)`, so integers wrap. `*=`, `&=`, `|=` and `^=` serve
/// their operations likewise.
///
/// ```
/// # use sycl_rs::prelude::*;
/// let (values, sum, greatest) = (Buffer::from(vec![3, 9, -4]), Buffer::from(vec![100]), Buffer::new(1)?);
/// Queue::new()?.submit(|h| {
///     let (sum, greatest) = (h.reduction(&sum, Plus), h.reduction_from_identity(&greatest, Maximum));
///     h.parallel_for(3, kernel!(|i| {
///         sum += values[i];
///         greatest.combine(values[i]);
///     }))
/// })?;
/// assert_eq!((sum.to_vec()?[0], greatest.to_vec()?[0]), (108, 9));
/// # sycl_rs::Result::<()>::Ok(())
/// ```
#[doc(alias = "reducer")]
#[derive(Debug)]
pub struct Reducer<'h, T, O>(pub(crate) Reduction<T, O>, pub(crate) PhantomData<&'h ()>);

/// One reduction for each element of a buffer, from [`Handler::array_reduction`](crate::Handler::array_reduction).
///
/// Inside a kernel, `sums[i]` has the operators of a [`Reducer`].
///
/// ```
/// # use sycl_rs::prelude::*;
/// let by_remainder = Buffer::<usize>::new(3)?;
/// Queue::new()?.submit(|h| {
///     let sums = h.array_reduction(&by_remainder, Plus);
///     h.parallel_for(7, kernel!(|i| sums[i % 3] += i))
/// })?;
/// assert_eq!(by_remainder.to_vec()?, [0 + 3 + 6, 1 + 4, 2 + 5]);
/// # sycl_rs::Result::<()>::Ok(())
/// ```
#[derive(Debug)]
pub struct ArrayReducer<'h, T, O>(pub(crate) Reduction<T, O>, pub(crate) PhantomData<&'h ()>);

macro_rules! reducers {
    ($($name:ident)*) => {$(
        impl<T, O> Clone for $name<'_, T, O> {
            fn clone(&self) -> Self {
                *self
            }
        }

        impl<T, O> Copy for $name<'_, T, O> {}

        impl<T, O> $name<'static, T, O> {
            #[doc(hidden)]
            #[inline(always)]
            pub fn captured(&self) -> Self {
                *self
            }
        }
    )*};
}

reducers!(Reducer ArrayReducer);

/// What a [`Reducer`] has joined in one stretch.
#[derive(Debug)]
pub struct Joined<T> {
    result: [Option<T>; 1],
    /// Room for a `T` in each lane, if it is small.
    lanes: MaybeUninit<[u64; LANES]>,
}

impl<T> Default for Joined<T> {
    fn default() -> Self {
        Self { result: [None], lanes: MaybeUninit::uninit() }
    }
}

impl<T: DeviceCopy, O: Operation<T>> Held for Reducer<'static, T, O> {
    type Partial = Joined<T>;

    const HAS_LANES: bool =
        size_of::<T>() <= size_of::<u64>() && align_of::<T>() <= align_of::<u64>() && O::IDENTITY.is_some();
    const LACKS_LANES: bool = !Self::HAS_LANES;

    fn describe(&self, captures: &mut Vec<Captured>) {
        captures.push(self.0.describe());
    }

    #[inline(always)]
    fn bind(&mut self, memories: &mut Memories<'_>, _: Races, partial: &mut Joined<T>) {
        self.0.bind(memories, &mut partial.result);
        if let (true, Some(identity)) = (Self::HAS_LANES, O::IDENTITY) {
            self.0.lane = partial.lanes.as_mut_ptr().cast();
            // SAFETY: the room is large enough, and aligned, for so small a type.
            unsafe { self.0.lane.cast::<[T; LANES]>().write([identity; LANES]) };
        }
    }

    #[inline(always)]
    fn enter(&mut self, item: RangeItem) {
        self.0.lane = self.0.lane.wrapping_add(item.lane);
    }

    #[inline(always)]
    fn join_lanes(partial: &mut Joined<T>) {
        if Self::HAS_LANES {
            // SAFETY: binding filled the lanes.
            let lanes = unsafe { std::slice::from_raw_parts_mut(partial.lanes.as_mut_ptr().cast::<T>(), LANES) };
            let join = |low: &mut [T], high: &[T]| {
                low.iter_mut().zip(high).for_each(|(low, high)| *low = Reduction::<T, O>::combine(*low, *high));
            };
            // The order is that of a group in the IR.
            let (mut lanes, rest) = lanes.split_at_mut(const { crate::compiler::limits::tree_slots(size_of::<T>()) });
            for turn in rest.chunks(lanes.len()) {
                join(lanes, turn);
            }
            while lanes.len() > 1 {
                let (low, high) = lanes.split_at_mut(lanes.len() / 2);
                join(low, high);
                lanes = low;
            }
            partial.result = [Some(lanes[0])];
        }
    }

    fn merge(partial: &mut Joined<T>, next: Joined<T>) {
        Reduction::<T, O>::join(&mut partial.result[0], next.result[0]);
    }

    fn deliver(&self, partial: Joined<T>) {
        self.0.deliver(&partial.result);
    }
}

impl<T: DeviceCopy, O: Operation<T>> Held for ArrayReducer<'static, T, O> {
    type Partial = Vec<Option<T>>;

    const LACKS_LANES: bool = true;

    fn describe(&self, captures: &mut Vec<Captured>) {
        captures.push(self.0.describe());
    }

    #[inline(always)]
    fn bind(&mut self, memories: &mut Memories<'_>, _: Races, partials: &mut Self::Partial) {
        partials.resize(self.0.length, None);
        self.0.bind(memories, partials);
    }

    fn merge(partials: &mut Self::Partial, next: Self::Partial) {
        partials.iter_mut().zip(next).for_each(|(partial, next)| Reduction::<T, O>::join(partial, next));
    }

    fn deliver(&self, partials: Self::Partial) {
        self.0.deliver(&partials);
    }
}

#[builtin]
impl<T: DeviceCopy, O: Operation<T>> Reducer<'_, T, O> {
    /// Joins `value` to the result. An item may call it any number of times.
    ///
    /// # Panics
    /// Outside a kernel.
    pub fn combine(&self, value: T) {
        if !<Reducer<'static, T, O>>::HAS_LANES {
            return self.0.combine_at(0, value);
        }
        self.0.assert_bound();
        // SAFETY: a bound reducer points at one of its lanes, which only this thread uses.
        unsafe { *self.0.lane = Reduction::<T, O>::combine(*self.0.lane, value) };
    }
}

#[builtin]
impl<T: DeviceCopy, O: Operation<T>> ArrayReducer<'_, T, O> {
    /// Joins `value` to the result at `index`. An index that is out of bounds is a fault.
    ///
    /// # Panics
    /// Outside a kernel.
    pub fn combine_at(&self, index: usize, value: T) {
        self.0.combine_at(index, value);
    }
}

#[doc(hidden)]
impl<'h, T: DeviceCopy, O: Operation<T>> ArrayReducer<'h, T, O> {
    #[inline(always)]
    pub fn index_check<K, P>(
        &self,
        index: usize,
        site: &Site,
        _: K,
        _: impl for<'r> FnOnce(&'r Reducer<'h, T, O>, K) -> &'r P,
    ) {
        site.check(index, self.0.length);
    }

    /// `bins[index] += value`, in the form that [`index`](super::index) gives every base.
    #[inline(always)]
    pub fn index_update<K, P>(
        &self,
        index: usize,
        site: &Site,
        keys: K,
        project: impl for<'r> FnOnce(&'r mut Reducer<'h, T, O>, K) -> &'r mut P,
        update: impl FnOnce(&mut P),
    ) {
        update(project(&mut Reducer(self.0.element(index, site), PhantomData), keys));
    }
}

impl<T: DeviceCopy, O: Operation<T>> Sink for Reducer<'static, T, O> {
    type Value = T;

    #[inline(always)]
    fn take(&self, value: T) {
        self.combine(value);
    }
}
