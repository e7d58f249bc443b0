//! The limits on scratch memory that the manual states, in each layout and for long inputs.
//!
//! An algorithm makes its buffers as it submits. The commands here follow an event that fails, so none of them runs.

use super::FORCED;
use super::sequences::{Below, Last};
use crate::layout::{Layout, WIDE_LOCAL_BYTES};
use crate::{argmin, exclusive_scan, inclusive_scan, select, sort, sort_pairs};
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
    for layout in [cpu, Layout { compute_units: 256, ..cpu }, small_gpu, gpu, Layout { may_wait: true, ..gpu }] {
        FORCED.set(Some(layout));
        // The last is long enough to get no allowance.
        for (bytes, allowance) in [(1, ALLOWANCE), (50_000, ALLOWANCE), (3 << 20, ALLOWANCE), (32 << 20, 0)] {
            let len = usize::div_ceil(bytes, element_bytes);
            BYTES.set(0);
            algorithm(&queue, len)?;
            let share = |percent| len * element_bytes * percent / 100;
            let (taken, allowed) = (BYTES.get(), share(least)..=share(most) + allowance);
            assert!(allowed.contains(&taken), "{taken} bytes for {len} elements are not in {allowed:?}, in {layout:?}");
        }
    }
    Ok(())
}

#[test]
fn a_sort_takes_one_more_copy_and_a_tenth() -> Result<()> {
    const COPY: [usize; 2] = [100, 110];
    assert_takes(COPY, 1, |queue, len| sort(queue, &Buffer::<i8>::new(len)?))?;
    assert_takes(COPY, 8, |queue, len| sort(queue, &Buffer::<i64>::new(len)?))?;
    assert_takes(COPY, 6, |queue, len| sort_pairs(queue, &Buffer::<i16>::new(len)?, &Buffer::<[u32; 1]>::new(len)?))?;
    assert_takes(COPY, 257, |queue, len| sort_pairs(queue, &Buffer::<u8>::new(len)?, &Buffer::<[u32; 64]>::new(len)?))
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
    assert_takes(LITTLE, 1, |queue, len| {
        select(queue, &Buffer::<u8>::new(len)?, Below(9), &Buffer::new(len)?, &Buffer::new(1)?)
    })
}

#[device]
impl crate::Function<u8, bool> for Below {
    fn call(self, x: u8) -> bool {
        u32::from(x) < self.0
    }
}
