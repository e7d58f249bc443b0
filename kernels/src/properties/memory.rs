//! The limits on scratch memory that the manual states, in each layout and for long inputs.
//!
//! An algorithm makes its buffers as it submits. The commands here follow an event that fails, so none of them runs.

use super::FORCED;
use super::sequences::Last;
use crate::layout::{Layout, WIDE_LOCAL_BYTES};
use crate::{
    argmax, argmin, axpy, dot, exclusive_scan, fill_random, gemm, histogram, histogram_by, inclusive_scan, reduce,
    reduce_by_key, select, sort, sort_by, sort_pairs, transform_reduce, transpose, unique,
};
use std::cell::Cell;
use sycl_rs::Result;
use sycl_rs::prelude::*;

/// What a short input may take beyond its share.
const ALLOWANCE: usize = 64 << 10;

thread_local!(static BYTES: Cell<usize> = const { Cell::new(0) });

pub(crate) fn count_scratch(bytes: usize) {
    BYTES.set(BYTES.get() + bytes);
}

/// Checks that an algorithm takes `least` to `most` percent of its input, whose elements have this size.
#[track_caller]
fn assert_takes(
    [least, most]: [usize; 2],
    element_bytes: usize,
    algorithm: impl Fn(&Queue, usize) -> Result<Event>,
) -> Result<()> {
    let never = UserEvent::new().event();
    let queue = Queue::builder().device(&Device::host()).async_handler(drop).build()?.after([&never]);
    let cpu = Layout { is_gpu: false, is_wide: false, may_wait: false, local_bytes: 29 << 10, compute_units: 1 };
    let gpu = Layout { is_wide: true, local_bytes: WIDE_LOCAL_BYTES, compute_units: 132, ..cpu };
    let small_gpu = Layout { is_wide: true, ..cpu };
    let waiting = |layout| Layout { may_wait: true, ..layout };
    for layout in [cpu, Layout { compute_units: 256, ..cpu }, small_gpu, gpu, waiting(small_gpu), waiting(gpu)] {
        FORCED.set(Some(layout));
        // The last is long enough to get no allowance.
        for (bytes, allowance) in [(1, ALLOWANCE), (50_000, ALLOWANCE), (3 << 20, ALLOWANCE), (32 << 20, 0)] {
            let len = usize::div_ceil(bytes, element_bytes);
            BYTES.set(0);
            algorithm(&queue, len)?;
            let share = |percent| len * element_bytes * percent / 100;
            let (taken, allowed) = (BYTES.get(), share(least).saturating_sub(allowance)..=share(most) + allowance);
            assert!(allowed.contains(&taken), "{taken} bytes for {len} elements are not in {allowed:?}, in {layout:?}");
        }
    }
    Ok(())
}

#[test]
fn a_sort_takes_one_more_copy_and_a_tenth() -> Result<()> {
    const COPY: [usize; 2] = [100, 110];
    assert_takes(COPY, 1, |queue, len| sort(queue, &Buffer::<i8>::new(len)?))?;
    assert_takes(COPY, 2, |queue, len| sort(queue, &Buffer::<i16>::new(len)?))?;
    assert_takes(COPY, 8, |queue, len| sort(queue, &Buffer::<i64>::new(len)?))?;
    assert_takes(COPY, 6, |queue, len| sort_pairs(queue, &Buffer::<i16>::new(len)?, &Buffer::<[u32; 1]>::new(len)?))?;
    assert_takes(COPY, 257, |queue, len| sort_pairs(queue, &Buffer::<u8>::new(len)?, &Buffer::<[u32; 64]>::new(len)?))
}

#[test]
fn a_sort_by_comparison_takes_one_more_copy_and_a_hundredth() -> Result<()> {
    const COPY: [usize; 2] = [100, 101];
    assert_takes(COPY, 1, |queue, len| sort_by(queue, &Buffer::new(len)?, function!(|a: u8, b: u8| a.cmp(&b))))?;
    let by_first = function!(|a: [u32; 16], b: [u32; 16]| a[0].cmp(&b[0]));
    assert_takes(COPY, 64, |queue, len| sort_by(queue, &Buffer::new(len)?, by_first))
}

/// Bytes are the worst case for counts and flags, and large elements for totals, since a tile holds fewest of them.
#[test]
fn the_others_take_a_hundredth() -> Result<()> {
    const LITTLE: [usize; 2] = [0, 1];
    fn in_place<T: DeviceCopy>(queue: &Queue, len: usize, operation: impl Operation<T>) -> Result<Event> {
        let values = Buffer::<T>::new(len)?;
        inclusive_scan(queue, &values, operation, &values)
    }
    assert_takes(LITTLE, 1, |queue, len| in_place::<u8>(queue, len, Plus))?;
    assert_takes(LITTLE, 64, |queue, len| in_place::<Uint16>(queue, len, Plus))?;
    assert_takes(LITTLE, 256, |queue, len| {
        exclusive_scan(queue, &Buffer::new(len)?, [0; 64], Last, &Buffer::new(len)?)
    })?;
    assert_takes(LITTLE, 1, |queue, len| argmin(queue, &Buffer::<u8>::new(len)?, &Buffer::new(1)?))?;
    assert_takes(LITTLE, 1, |queue, len| argmax(queue, &Buffer::<u8>::new(len)?, &Buffer::new(1)?))?;
    assert_takes(LITTLE, 1, |queue, len| {
        select(queue, &Buffer::new(len)?, function!(|x: u8| x < 9), &Buffer::new(len)?, &Buffer::new(1)?)
    })?;
    assert_takes(LITTLE, 1, |queue, len| {
        unique(queue, &Buffer::<u8>::new(len)?, &Buffer::new(len)?, &Buffer::new(1)?)
    })?;
    assert_takes(LITTLE, 2, |queue, len| by_key::<u8>(queue, len, Plus))?;
    assert_takes(LITTLE, 65, |queue, len| by_key::<Uint16>(queue, len, Plus))?;
    assert_takes(LITTLE, 257, |queue, len| by_key(queue, len, Last))
}

fn by_key<V: DeviceCopy>(queue: &Queue, len: usize, operation: impl Operation<V>) -> Result<Event> {
    let (keys, unique_keys) = (Buffer::<u8>::new(len)?, Buffer::new(len)?);
    let (values, totals) = (Buffer::<V>::new(len)?, Buffer::new(len)?);
    reduce_by_key(queue, &keys, &values, operation, &unique_keys, &totals, &Buffer::new(1)?)
}

/// What the language keeps for a reducing kernel is not counted here.
#[test]
fn the_rest_make_no_buffer() -> Result<()> {
    const NONE: [usize; 2] = [0, 0];
    let bytes = |len: usize| Buffer::<u8>::new(len);
    let floats = |rows: usize, columns: usize| Buffer::<f32, 2>::new([rows, columns]);
    let counts = Buffer::<u32>::new(200)?;
    assert_takes(NONE, 1, |queue, len| reduce(queue, &bytes(len)?, Plus, &bytes(1)?))?;
    assert_takes(NONE, 1, |queue, len| transform_reduce(queue, &bytes(len)?, function!(|x: u8| !x), Plus, &bytes(1)?))?;
    assert_takes(NONE, 1, |queue, len| dot(queue, &bytes(len)?, &bytes(len)?, &bytes(1)?))?;
    assert_takes(NONE, 1, |queue, len| histogram(queue, &bytes(len)?, 0..9, &counts))?;
    assert_takes(NONE, 1, |queue, len| histogram_by(queue, &bytes(len)?, function!(|x: u8| usize::from(x)), &counts))?;
    assert_takes(NONE, 1, |queue, len| axpy(queue, 2, &bytes(len)?, &bytes(len)?))?;
    assert_takes(NONE, 1, |queue, len| fill_random(queue, 0, 0, &bytes(len)?))?;
    assert_takes(NONE, 32, |queue, len| transpose(queue, &floats(len, 8)?, &floats(8, len)?))?;
    assert_takes(NONE, 32, |queue, len| gemm(queue, 1.0, &floats(len, 8)?, &floats(8, 8)?, 0.0, &floats(len, 8)?))
}
