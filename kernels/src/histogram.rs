//! Histograms. Each group counts in local memory and adds its counts to the result, if the bins fit there.

use crate::Function;
use crate::check::{apart, invalid, nothing};
use crate::chunks::{Share, increment};
use crate::layout::Layout;
use crate::packing::flat;
use crate::scalar::is_float;
use std::any::type_name;
use std::ops::{Bound, RangeBounds};
use std::sync::atomic::Ordering::Relaxed;
use sycl_rs::prelude::*;
use sycl_rs::{AtomicElement, Data, Result, Window};

/// A group counts at least this many elements for each bin that it must clear and hand in.
const ELEMENTS_PER_BIN: usize = 4;
const SHORTEST_CHUNK: usize = 2048;

/// Cuts `range` into `counts.len()` equal bins, and sets each count to the number of elements in its bin.
///
/// A bin includes its lower edge, and the last one also the end of a range such as `0.0..=1.0`. Elements outside the
/// range, and NaNs, are not counted. Integers are placed exactly. A float `x` goes to the bin
/// `(x - start) * (bins / (end - start))`, computed in its own type or at least in `f32`, so one within rounding of an
/// edge may go either way.
///
/// ```
/// # use sycl_rs::prelude::*;
/// let (pixels, counts) = (Buffer::from(vec![0u8, 63, 64, 255]), Buffer::<u32>::new(4)?);
/// sycl_rs_kernels::histogram(&Queue::new()?, &pixels, 0..=255, &counts)?;
/// assert_eq!(counts.to_vec()?, [2, 1, 0, 1]);
/// # sycl_rs::Result::<()>::Ok(())
/// ```
///
/// # Errors
/// As for [`histogram_by`], and `Invalid` for a range that is empty, lacks either end or excludes its start, or whose
/// width or bins for each unit are not finite. Floats can have at most 2^31 bins.
#[doc(alias = "histogram_even")]
pub fn histogram<T: Scalar, C: Integer + AtomicElement, const D: usize>(
    queue: &Queue,
    input: impl Data<T, D>,
    range: impl RangeBounds<T>,
    counts: impl Data<C, 1>,
) -> Result<Event> {
    let counts = &counts.as_window()?;
    let (start, end) = (range.start_bound().cloned(), range.end_bound().cloned());
    let input = &input.as_window()?;
    let len = counts.len();
    let submitted = if const { size_of::<T>() == 2 } && is_float::<T>() {
        // With so few digits of its own, an element would miss its bin by many.
        let bins = EvenBins::new(start.map(T::cast), end.map(T::cast), len);
        bins.map(|bins| count("histogram", queue, input, Widened(bins), counts))
    } else {
        EvenBins::new(start, end, len).map(|bins| count("histogram", queue, input, bins, counts))
    };
    submitted
        .unwrap_or_else(|| invalid(format!("histogram cannot cut the range from {start:?} to {end:?} into {len} bins")))
}

/// Sets each count to the number of elements for which `bin` gives its index. Other elements are not counted.
///
/// ```
/// # use sycl_rs::prelude::*;
/// # use sycl_rs_kernels::{Function, histogram_by};
/// #[device]
/// #[derive(Clone, Copy)]
/// struct Digits;
///
/// #[device]
/// impl Function<u32, usize> for Digits {
///     fn call(self, x: u32) -> usize {
///         x.max(1).ilog10() as usize
///     }
/// }
///
/// let (values, counts) = (Buffer::from(vec![7, 42, 99, 100_000]), Buffer::<u32>::new(3)?);
/// histogram_by(&Queue::new()?, &values, Digits, &counts)?;
/// assert_eq!(counts.to_vec()?, [1, 2, 0]);
/// # sycl_rs::Result::<()>::Ok(())
/// ```
///
/// # Errors
/// [As usual](crate#errors), and `Invalid` if the input has more elements than a count can hold. Counts of 64 bits need
/// [`Aspect::Atomic64`].
pub fn histogram_by<T: DeviceCopy, C: Integer + AtomicElement, const D: usize>(
    queue: &Queue,
    input: impl Data<T, D>,
    bin: impl Function<T, usize>,
    counts: impl Data<C, 1>,
) -> Result<Event> {
    count("histogram_by", queue, &input.as_window()?, bin, &counts.as_window()?)
}

fn count<T: DeviceCopy, C: Integer + AtomicElement, F: Function<T, usize>, const D: usize>(
    algorithm: &str,
    queue: &Queue,
    input: &Window<T, D>,
    bin: F,
    counts: &Window<C>,
) -> Result<Event> {
    apart(algorithm, ("input", input), ("counts", counts))?;
    let len = input.len();
    let bins = counts.len();
    if len as u64 > C::MAX.cast() {
        return invalid(format!("{algorithm} cannot count {len} elements in `{}`", type_name::<C>()));
    }
    if bins == 0 {
        return nothing(queue);
    }
    let cleared = queue.fill(counts, C::ZERO)?;
    if len == 0 {
        return Ok(cleared);
    }
    let input = flat(queue, input)?;
    Layout::submit(queue, |layout| add_counts(queue, layout, &input, bin, counts))
}

fn add_counts<T: DeviceCopy, C: Integer + AtomicElement, F: Function<T, usize>>(
    queue: &Queue,
    layout: Layout,
    input: &Buffer<T>,
    bin: F,
    counts: &Window<C>,
) -> Result<Event> {
    let len = input.len();
    let bins = counts.len();
    if bins > layout.local_bytes / size_of::<u32>() || layout.is_narrow_gpu() {
        let kernel = kernel!(
            #[name = "histogram_direct"]
            |i| {
                let at = bin.call(input[i]);
                if at < bins {
                    counts.atomic(at).fetch_add(C::ONE, Relaxed);
                }
            }
        );
        return queue.parallel_for(len, kernel);
    }
    let width = layout.width();
    let chunk = layout.chunk(len, (ELEMENTS_PER_BIN * bins).next_multiple_of(SHORTEST_CHUNK));
    queue.submit(|h| {
        let input = h.read(input);
        let counts = h.read_write(counts);
        let own = h.local(bins);
        h.parallel_for(
            layout.groups(len.div_ceil(chunk)),
            kernel!(
                #[name = "histogram"]
                #[specialize(width)]
                |item| {
                    let me = item.local_id(0);
                    for at in (me..bins).step_by(width) {
                        own[at] = 0;
                    }
                    item.barrier();
                    let share = Share { group: item.group_id(0), me, width, chunk };
                    share.for_each(input, |_, element| {
                        let at = bin.call(element);
                        if at < bins {
                            increment(own, at, width);
                        }
                    });
                    item.barrier();
                    for at in (me..bins).step_by(width) {
                        if own[at] > 0 {
                            counts.atomic(at).fetch_add(own[at].cast(), Relaxed);
                        }
                    }
                }
            ),
        )
    })
}

/// Equal bins over a range of numbers.
#[device]
#[derive(Clone, Copy)]
struct EvenBins<T> {
    start: T,
    end: T,
    includes_end: bool,
    /// For floats: the last bin, and the bins for each unit.
    last_bin: u32,
    scale: T,
    /// For integers: the same, rounded up, as a whole part and two words of fraction. With a fraction twice as long as
    /// an element, the excess is too small to carry a product over an edge.
    ratio: [u64; 3],
}

impl<T: Scalar> EvenBins<T> {
    const IS_LONG: bool = size_of::<T>() == 8;

    fn new(start: Bound<T>, end: Bound<T>, bins: usize) -> Option<Self> {
        let includes_end = matches!(end, Bound::Included(_));
        let (Bound::Included(start), Bound::Included(end) | Bound::Excluded(end)) = (start, end) else { return None };
        let mut even = Self { start, end, includes_end, last_bin: 0, scale: T::ZERO, ratio: [0; 3] };
        if is_float::<T>() {
            even.last_bin = i32::try_from(bins.saturating_sub(1)).ok()?.cast_unsigned();
            even.scale = bins.cast::<T>() / (end - start);
            let is_finite = end - start <= T::MAX && even.scale <= T::MAX;
            return (start < end && is_finite).then_some(even);
        }
        let width = u128::from(end.cast::<u64>().wrapping_sub(start.cast())) + u128::from(includes_end);
        if start > end || width == 0 {
            return None;
        }
        let bins = bins as u128;
        let rest = (bins % width) << 64;
        let ratio = if Self::IS_LONG {
            [bins / width, rest / width, ((rest % width) << 64).div_ceil(width)]
        } else {
            [bins / width, rest.div_ceil(width), 0]
        };
        even.ratio = ratio.map(|word| word as u64);
        Some(even)
    }
}

#[device]
impl<T: Scalar> Function<T, usize> for EvenBins<T> {
    fn call(self, x: T) -> usize {
        let is_inside = (self.start <= x) & ((x < self.end) | self.includes_end & (x == self.end));
        if is_float::<T>() {
            // A choice of 32 bits, and no branch, lets a GPU keep up with its memory.
            let bin = ((x - self.start) * self.scale).cast::<i32>().cast_unsigned().min(self.last_bin);
            return (if is_inside { bin } else { u32::MAX }) as usize;
        }
        if !is_inside {
            return usize::MAX;
        }
        let offset = x.cast::<u64>().wrapping_sub(self.start.cast());
        let [whole, high, low] = self.ratio;
        let carries = Self::IS_LONG && offset.wrapping_mul(high).overflowing_add(offset.mul_hi(low)).1;
        offset.wrapping_mul(whole).wrapping_add(offset.mul_hi(high)).wrapping_add(u64::from(carries)) as usize
    }
}

/// The bins of floats that are narrower than `f32`.
#[device]
#[derive(Clone, Copy)]
struct Widened(EvenBins<f32>);

#[device]
impl<T: Scalar> Function<T, usize> for Widened {
    fn call(self, x: T) -> usize {
        self.0.call(x.cast())
    }
}
