//! Reductions. They are the language's own, which has a launch shape for each device and a fixed order of joining.

use crate::Function;
use crate::check::{apart, equal_shapes, invalid, one_element};
use crate::chunks::Share;
use crate::layout::Layout;
use crate::packing::flat;
use crate::scratch::scratch;
use std::any::type_name;
use sycl_rs::prelude::*;
use sycl_rs::{Data, Result, Window};

#[device]
#[derive(Clone, Copy)]
struct Unchanged;

#[device]
impl<T> Function<T, T> for Unchanged {
    fn call(self, input: T) -> T {
        input
    }
}

/// Joins all of `input` into the one element of `result`.
///
/// The operation must be associative and commutative. The order of joining is fixed by the device and the length, so
/// a call gives the same bits every time. An empty input gives the operation's identity.
///
/// ```
/// # use sycl_rs::prelude::*;
/// let (values, greatest) = (Buffer::from(vec![3, 9, 4]), Buffer::new(1)?);
/// sycl_rs_kernels::reduce(&Queue::new()?, &values, Maximum, &greatest)?;
/// assert_eq!(greatest.to_vec()?, [9]);
/// # sycl_rs::Result::<()>::Ok(())
/// ```
///
/// # Errors
/// [As usual](crate#errors), and `Invalid` if the input is empty and the operation has no identity.
pub fn reduce<T: DeviceCopy, const D: usize>(
    queue: &Queue,
    input: impl Data<T, D>,
    operation: impl Operation<T>,
    result: impl Data<T, 1>,
) -> Result<Event> {
    join("reduce", queue, &input.as_window()?, Unchanged, operation, &result.as_window()?)
}

/// Like [`reduce`], but joins what `transform` makes of each element.
///
/// ```
/// # use sycl_rs::prelude::*;
/// # use sycl_rs_kernels::{Function, transform_reduce};
/// #[device]
/// #[derive(Clone, Copy)]
/// struct Square;
///
/// #[device]
/// impl Function<u8, u64> for Square {
///     fn call(self, x: u8) -> u64 {
///         u64::from(x).pow(2)
///     }
/// }
///
/// let (values, sum) = (Buffer::from(vec![100, 200]), Buffer::new(1)?);
/// transform_reduce(&Queue::new()?, &values, Square, Plus, &sum)?;
/// assert_eq!(sum.to_vec()?, [50_000]);
/// # sycl_rs::Result::<()>::Ok(())
/// ```
///
/// # Errors
/// As for [`reduce`].
pub fn transform_reduce<T: DeviceCopy, U: DeviceCopy, const D: usize>(
    queue: &Queue,
    input: impl Data<T, D>,
    transform: impl Function<T, U>,
    operation: impl Operation<U>,
    result: impl Data<U, 1>,
) -> Result<Event> {
    join("transform_reduce", queue, &input.as_window()?, transform, operation, &result.as_window()?)
}

fn join<T: DeviceCopy, U: DeviceCopy, F: Function<T, U>, O: Operation<U>, const D: usize>(
    algorithm: &str,
    queue: &Queue,
    input: &Window<T, D>,
    transform: F,
    operation: O,
    result: &Window<U>,
) -> Result<Event> {
    one_element(algorithm, ("result", result))?;
    apart(algorithm, ("input", input), ("result", result))?;
    let input = &flat(queue, input)?;
    let mut rest = input.clone();
    if O::IDENTITY.is_none() {
        if input.is_empty() {
            return invalid(format!("{algorithm} has an empty input, and `{}` has no identity", type_name::<O>()));
        }
        // The first element takes the place of the identity.
        rest = input.sub_buffer(1..)?;
        queue.submit(|h| {
            let input = h.read(input);
            let result = h.write_no_init(result);
            h.single_task(kernel!(
                #[name = "reduce_first"]
                || result[0] = transform.call(input[0])
            ))
        })?;
    }
    queue.submit(|h| {
        let result = match O::IDENTITY {
            Some(_) => h.reduction_from_identity(result, operation),
            None => h.reduction(result, operation),
        };
        h.parallel_for(
            rest.len(),
            kernel!(
                #[name = "reduce"]
                |i| result.combine(transform.call(rest[i]))
            ),
        )
    })
}

/// Puts the sum of `x[i] * y[i]` in the one element of `result`.
///
/// Integers wrap, and each product of floats is rounded before it is added. Empty inputs give zero. `x` and `y` may
/// overlap.
///
/// ```
/// # use sycl_rs::prelude::*;
/// let (x, y, sum) = (Buffer::from(vec![1.0, 2.0]), Buffer::from(vec![3.0f32, 4.0]), Buffer::new(1)?);
/// sycl_rs_kernels::dot(&Queue::new()?, &x, &y, &sum)?;
/// assert_eq!(sum.to_vec()?, [11.0]);
/// # sycl_rs::Result::<()>::Ok(())
/// ```
///
/// # Errors
/// [As usual](crate#errors).
pub fn dot<T: Scalar, const D: usize>(
    queue: &Queue,
    x: impl Data<T, D>,
    y: impl Data<T, D>,
    result: impl Data<T, 1>,
) -> Result<Event> {
    let x = &x.as_window()?;
    let y = &y.as_window()?;
    let result = &result.as_window()?;
    equal_shapes("dot", ("x", x), ("y", y))?;
    one_element("dot", ("result", result))?;
    apart("dot", ("x", x), ("result", result))?;
    apart("dot", ("y", y), ("result", result))?;
    sum_products(queue, &flat(queue, x)?, &flat(queue, y)?, result)
}

fn sum_products<T: Scalar>(queue: &Queue, x: &Buffer<T>, y: &Buffer<T>, result: &Window<T>) -> Result<Event> {
    queue.submit(|h| {
        let result = h.reduction_from_identity(result, Plus);
        h.parallel_for(
            x.len(),
            kernel!(
                #[name = "dot"]
                |i| result.combine(Multiplies::combine(x[i], y[i]))
            ),
        )
    })
}

#[derive(Clone, Copy, DeviceCopy)]
#[repr(C)]
struct Candidate<T> {
    index: usize,
    value: T,
}

/// It keeps the groups' candidates below 1% of an input of bytes.
const SHORTEST_CHUNK: usize = 4096;

/// The index of no element.
const NOWHERE: usize = usize::MAX;

/// Keeps the candidate with the least or the greatest value, and of equals the earlier.
struct Best<const GREATEST: bool>;

#[device]
impl<T: Scalar, const GREATEST: bool> Operation<Candidate<T>> for Best<GREATEST> {
    const IDENTITY: Option<Candidate<T>> = Some(Candidate { index: NOWHERE, value: T::ZERO });

    fn combine(a: Candidate<T>, b: Candidate<T>) -> Candidate<T> {
        let is_better = if GREATEST { b.value > a.value } else { b.value < a.value };
        let wins = is_better | (b.value == a.value) & (b.index < a.index);
        if (a.index == NOWHERE) | (b.index != NOWHERE) & wins { b } else { a }
    }
}

/// Puts the index of the least element in the one element of `index`.
///
/// Of equal elements it takes the first, and `-0.0` equals `0.0`. It ignores a NaN; if all are NaN, the index is 0.
///
/// ```
/// # use sycl_rs::prelude::*;
/// let (values, index) = (Buffer::from(vec![f32::NAN, 2.0, 1.0, 1.0]), Buffer::new(1)?);
/// sycl_rs_kernels::argmin(&Queue::new()?, &values, &index)?;
/// assert_eq!(index.to_vec()?, [2]);
/// # sycl_rs::Result::<()>::Ok(())
/// ```
///
/// # Errors
/// [As usual](crate#errors), and `Invalid` if the input is empty.
#[doc(alias = "min_element")]
pub fn argmin<T: Scalar>(queue: &Queue, input: impl Data<T, 1>, index: impl Data<usize, 1>) -> Result<Event> {
    find::<T, false>("argmin", queue, &input.as_window()?, &index.as_window()?)
}

/// Like [`argmin`], but for the greatest element. Of equal elements it too takes the first.
///
/// ```
/// # use sycl_rs::prelude::*;
/// let (values, index) = (Buffer::from(vec![4, 9, 9, -20]), Buffer::new(1)?);
/// sycl_rs_kernels::argmax(&Queue::new()?, &values, &index)?;
/// assert_eq!(index.to_vec()?, [1]);
/// # sycl_rs::Result::<()>::Ok(())
/// ```
///
/// # Errors
/// As for [`argmin`].
#[doc(alias = "max_element")]
pub fn argmax<T: Scalar>(queue: &Queue, input: impl Data<T, 1>, index: impl Data<usize, 1>) -> Result<Event> {
    find::<T, true>("argmax", queue, &input.as_window()?, &index.as_window()?)
}

fn find<T: Scalar, const GREATEST: bool>(
    algorithm: &str,
    queue: &Queue,
    input: &Window<T>,
    index: &Window<usize>,
) -> Result<Event> {
    one_element(algorithm, ("index", index))?;
    apart(algorithm, ("input", input), ("index", index))?;
    if input.is_empty() {
        return invalid(format!("{algorithm} has an empty input"));
    }
    let best = scratch::<Candidate<T>, 1>(1)?;
    Layout::submit(queue, |layout| find_best::<T, GREATEST>(queue, layout, input, &best))?;
    queue.submit(|h| {
        let index = h.write_no_init(index);
        h.single_task(kernel!(
            #[name = "index_of_best"]
            || index[0] = if best[0].index == NOWHERE { 0 } else { best[0].index }
        ))
    })
}

fn find_best<T: Scalar, const GREATEST: bool>(
    queue: &Queue,
    layout: Layout,
    input: &Window<T>,
    best: &Buffer<Candidate<T>>,
) -> Result<Event> {
    let width = layout.width();
    let chunk = layout.chunk(input.len(), SHORTEST_CHUNK);
    queue.submit(|h| {
        let input = h.read(input);
        let best = h.reduction_from_identity(best, Best::<GREATEST>);
        h.parallel_for(
            layout.groups(input.len().div_ceil(chunk)),
            kernel!(
                #[name = "find_best"]
                #[specialize(width)]
                |item| {
                    let share = Share { group: item.group_id(0), me: item.local_id(0), width, chunk };
                    let mut own = Candidate { index: NOWHERE, value: T::ZERO };
                    // An item meets its elements in order, so it need not compare their indices.
                    share.for_each(input, |index, value| {
                        #[allow(
                            clippy::eq_op,
                            reason = "only a NaN differs from itself, and integers have no `is_nan`"
                        )]
                        let is_first = (own.index == NOWHERE) & (value == value);
                        if is_first | if GREATEST { value > own.value } else { value < own.value } {
                            own = Candidate { index, value };
                        }
                    });
                    best.combine(own);
                }
            ),
        )
    })
}
