//! `device_event`, and `async_work_group_copy` and `wait_for` of `group` and `nd_item`.

use super::{assert_error, assert_fault};
use std::fmt::Debug;
use sycl_rs::prelude::*;
use sycl_rs::{ErrorKind, Result};

/// Each of two groups copies its half in, reverses it there, and copies it out. No barrier is written.
fn reverses_halves<T: DeviceCopy + PartialEq + Debug>(element: impl Fn(usize) -> T) -> Result<()> {
    let queue = Queue::new()?;
    // There are fewer elements than items, and more but no multiple.
    for count in [0, 4, 23] {
        let mut expected = Vec::from_iter((0..2 * count).map(&element));
        let values = Buffer::from_slice(&expected);
        queue.submit(|h| {
            let tile = h.local::<T, 1>(count);
            let kernel = kernel!(|item: NdItem<2>| {
                let group = item.group();
                let first = count * item.group_linear_id();
                group.joint_copy(&mut tile, &values[first..first + count]);
                if item.local_linear_id() == 5 {
                    tile.reverse();
                }
                group.joint_copy(&mut values[first..first + count], &tile);
            });
            h.parallel_for(NdRange::new([2, 6], [2, 3]), kernel)
        })?;
        expected[..count].reverse();
        expected[count..].reverse();
        assert_eq!(values.to_vec()?, expected);
    }
    Ok(())
}

#[test]
fn a_copy_goes_both_ways_and_waits_for_the_group() -> Result<()> {
    reverses_halves(|at| at as f64)?;
    reverses_halves(|at| at % 3 == 0)?;
    reverses_halves(|at| Short3::new(at as i16, 1, -(at as i16)))
}

#[test]
fn a_strided_copy_gathers_and_scatters() -> Result<()> {
    const ROWS: usize = 7;
    let matrix = Buffer::from_iter(0..3 * ROWS as u32);
    let spread = Buffer::<u32>::new(6 * ROWS)?;
    Queue::new()?.submit(|h| {
        let column = h.local::<u32, 1>(ROWS);
        let kernel = kernel!(|item: NdItem<3>| {
            let at = item.group_linear_id();
            item.group().joint_copy_strided(&mut column, 1, &matrix[at..], 3, ROWS);
            item.group().joint_copy_strided(&mut spread[2 * ROWS * at..], 2, &column, 1, ROWS);
        });
        h.parallel_for(NdRange::new([3, 2, 2], [1, 2, 2]), kernel)
    })?;
    let columns = (0..3).flat_map(|at| (0..ROWS as u32).flat_map(move |row| [3 * row + at, 0]));
    assert_eq!(spread.to_vec()?, Vec::from_iter(columns));
    Ok(())
}

#[test]
fn copies_follow_each_other_in_a_loop_and_in_a_group_of_one() -> Result<()> {
    let values = Buffer::from_iter(0..40u32);
    for size in [1, 4] {
        let sums = Buffer::<u32>::new(size)?;
        Queue::new()?.submit(|h| {
            let tile = h.local::<u32, 1>(8);
            let kernel = kernel!(|item: NdItem<1>| {
                for turn in 0..values.len() / 8 {
                    item.group().joint_copy(&mut tile, &values[8 * turn..8 * turn + 8]);
                    sums[item.local_id(0)] += tile.iter().sum::<u32>();
                }
            });
            h.parallel_for(NdRange::new(size, size), kernel)
        })?;
        assert_eq!(sums.to_vec()?, vec![780; size]);
    }
    Ok(())
}

#[test]
fn slices_that_do_not_suit_each_other_are_a_fault_with_the_callers_line() -> Result<()> {
    let queue = Queue::new()?;
    let range = NdRange::new(4, 4);
    let from = Buffer::<u8>::new(5)?;
    let to = Buffer::<u8>::new(6)?;
    let unequal = queue.parallel_for(range, kernel!(|item: NdItem<1>| item.group().joint_copy(&mut to, &from)));
    assert_fault(unequal, line!() - 1, "the source has 5 elements, and the destination 6");

    for (stride, message) in [(0, "the destination's stride is zero"), (3, "index 6 is out of bounds")] {
        let to = Buffer::<u8>::new(6)?;
        let copy = kernel!(|item: NdItem<1>| item.group().joint_copy_strided(&mut to, stride, &from, 1, 3));
        assert_fault(queue.parallel_for(range, copy), line!() - 1, message);
    }
    Ok(())
}

#[track_caller]
fn assert_refused(kernel: impl Kernel<NdItem<1>>, reason: &str) {
    let error = Queue::new().unwrap().parallel_for(NdRange::new(4, 4), kernel).unwrap_err();
    assert_error(&error, ErrorKind::KernelNotSupported, &[file!(), reason]);
}

#[test]
fn a_copy_that_the_items_do_not_make_alike_is_refused() -> Result<()> {
    let from = Buffer::<u8>::new(8)?;
    let to = Buffer::<u8>::new(4)?;
    let by_one_item = kernel!(|item: NdItem<1>| {
        if item.local_id(0) == 0 {
            item.group().joint_copy(&mut to, &from[..4]);
        }
    });
    assert_refused(by_one_item, "barrier");

    let from_own_start = kernel!(|item: NdItem<1>| {
        let first = item.local_id(0);
        item.group().joint_copy(&mut to, &from[first..first + 4]);
    });
    assert_refused(from_own_start, "different arguments to this call");

    let by_own_stride = kernel!(|item: NdItem<1>| {
        item.group().joint_copy_strided(&mut to, 1, &from, item.local_id(0), 2);
    });
    assert_refused(by_own_stride, "different arguments to this call");

    let between_own_pairs = kernel!(|item: NdItem<1>| {
        let first = 2 * (item.local_id(0) % 2);
        item.group().joint_copy(&mut to[first..first + 2], &from[first..first + 2]);
    });
    assert_refused(between_own_pairs, "different arguments to this call");

    let by_equal_own_strides = kernel!(|item: NdItem<1>| {
        let stride = item.local_id(0) + 1;
        item.group().joint_copy_strided(&mut to, stride, &from, stride, 1);
    });
    assert_refused(by_equal_own_strides, "different arguments to this call");

    let to_own_array = kernel!(|item: NdItem<1>| {
        let mut own = [0; 8];
        item.group().joint_copy(&mut own, &from);
        to[item.local_id(0)] = own[0];
    });
    assert_refused(to_own_array, "not an item's own array");
    Ok(())
}

#[test]
fn a_group_may_choose_its_slices_and_read_their_start_from_memory() -> Result<()> {
    let values = Buffer::from_iter(0..8u32);
    let starts = Buffer::from(vec![5usize, 2]);
    let out = Buffer::<u32>::new(4)?;
    Queue::new()?.submit(|h| {
        let even = h.local::<u32, 1>(2);
        let odd = h.local::<u32, 1>(2);
        let kernel = kernel!(|item: NdItem<1>| {
            let start = starts[item.group_id(0)];
            let tile = if item.group_id(0) == 0 { &mut even[..] } else { &mut odd[..] };
            item.group().joint_copy(tile, &values[start..start + 2]);
            out[item.global_id(0)] = tile[1 - item.local_id(0)];
        });
        h.parallel_for(NdRange::new(4, 2), kernel)
    })?;
    assert_eq!(out.to_vec()?, [6, 5, 3, 2]);
    Ok(())
}

#[test]
fn the_launch_may_prove_that_the_slices_are_alike() -> Result<()> {
    let from = Buffer::from_iter(0..8u32);
    let to = Buffer::<u32>::new(8)?;
    let copy = kernel!(|item: NdItem<1>| {
        let first = item.global_id(0) / 4 * 4;
        item.group().joint_copy(&mut to[first..first + 4], &from[first..first + 4]);
    });
    Queue::new()?.parallel_for(NdRange::new(8, 4), copy)?;
    assert_eq!(to.to_vec()?, from.to_vec()?);
    Ok(())
}
