//! Code as a value.

use super::facts::{Mode, Slot, conjure};
use super::resolution::ByValue;
use super::twin::{Call, Describe, Faithful, call};
use super::{DeviceCopy, DeviceValue, Encode, Encoder, Operation};
use crate::compiler::Type;
use crate::compiler::ir::Leaves;
use std::marker::PhantomData;
use sycl_rs_macros::device;

/// A function from `In` to `Out` that a kernel can capture and call.
///
/// [`function!`](crate::function) makes one of a closure. A `#[device]` struct can implement it too.
///
/// ```
/// # use sycl_rs::prelude::*;
/// use sycl_rs::Function;
///
/// fn apply(values: &Buffer<i32>, f: impl Function<i32, i32>) -> sycl_rs::Result<Event> {
///     Queue::new()?.parallel_for(values.len(), kernel!(|i| values[i] = f.call(values[i])))
/// }
///
/// #[device]
/// #[derive(Clone, Copy)]
/// struct AtLeast(i32);
///
/// #[device]
/// impl Function<i32, i32> for AtLeast {
///     fn call(self, x: i32) -> i32 {
///         x.max(self.0)
///     }
/// }
///
/// let values = Buffer::from(vec![1, 5]);
/// let factor = 10;
/// apply(&values, AtLeast(2))?;
/// apply(&values, function!(|x: i32| factor * x))?;
/// assert_eq!(values.to_vec()?, [20, 50]);
/// # sycl_rs::Result::<()>::Ok(())
/// ```
#[device]
pub trait Function<In, Out>: DeviceValue + Send + Sync {
    /// The result for one input. A function of several parameters takes a tuple.
    fn call(self, input: In) -> Out;
}

/// What `function!` makes. `C` is the list of its captures, and `F` the closure that runs and describes its body.
#[derive(Debug)]
pub struct Closure<C, In, Out, F> {
    captures: C,
    body: PhantomData<fn(In, F) -> Out>,
}

pub fn closure<C, In, Out, F>(_: Faithful, captures: C, _: F) -> Closure<C, In, Out, F>
where
    F: Fn(Mode<'_, (C, In)>) -> Option<Out> + Copy,
{
    Closure { captures, body: PhantomData }
}

impl<C: Copy, In, Out, F> Clone for Closure<C, In, Out, F> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<C: Copy, In, Out, F> Copy for Closure<C, In, Out, F> {}

// SAFETY: it is its captures.
#[diagnostic::do_not_recommend]
unsafe impl<C: Encode, In, Out, F> Encode for Closure<C, In, Out, F> {
    type Owned = ();
    const IS_PLAIN: bool = C::IS_PLAIN;

    fn device_type() -> Type {
        C::device_type()
    }

    fn encode_leaves(&self, encoder: &mut Encoder) {
        self.captures.encode_leaves(encoder);
    }

    fn decode_leaves(leaves: &mut Leaves<'_>) {
        C::decode_leaves(leaves);
    }
}

impl<C: DeviceValue + Send + Sync, In, Out, F> Function<In, Out> for Closure<C, In, Out, F>
where
    F: Fn(Mode<'_, (C, In)>) -> Option<Out> + Copy,
{
    #[inline]
    fn call(self, input: In) -> Out {
        self.call_in_kernels(input).result(Slot::NEW)
    }

    #[inline(always)]
    fn call_in_kernels(self, input: In) -> Call<Out, impl Describe, ByValue<Self>> {
        // SAFETY: whoever made this value gave that promise for `F`.
        call(unsafe { Faithful::new() }, (self.captures, input), conjure::<F>())
    }

    fn device_attribute_on_the_impl(_: &str) -> bool {
        false
    }
}

impl<In, Out, F> Closure<(), In, Out, F> {
    const NEW: Self = Self { captures: (), body: PhantomData };
}

/// A function of two values that captures nothing can join them in a reduction.
#[device]
#[diagnostic::do_not_recommend]
impl<T: DeviceCopy, F> Operation<T> for Closure<(), (T, T), T, F>
where
    F: Fn(Mode<'_, ((), (T, T))>) -> Option<T> + Copy + 'static,
{
    fn combine(a: T, b: T) -> T {
        Self::NEW.call((a, b))
    }
}

/// How `function!` keeps a capture: as a copy if it can, and otherwise as a reference.
#[derive(Debug)]
pub struct Kept<'v, T>(pub &'v T);

pub trait KeepCopy<T> {
    fn keep(&self) -> T;
}

impl<T: Copy> KeepCopy<T> for Kept<'_, T> {
    fn keep(&self) -> T {
        *self.0
    }
}

pub trait KeepReference<'v, T> {
    fn keep(&self) -> &'v T;
}

impl<'v, T> KeepReference<'v, T> for &Kept<'v, T> {
    fn keep(&self) -> &'v T {
        self.0
    }
}
