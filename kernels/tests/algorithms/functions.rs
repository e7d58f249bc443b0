//! Every algorithm that takes code takes a `function!`, and a fault in one fails the event and hangs nothing.

use std::cmp::Ordering;
use sycl_rs::prelude::*;
use sycl_rs::{ErrorKind, Result};
use sycl_rs_kernels::*;

#[test]
fn a_function_is_an_operation() -> Result<()> {
    let queue = Queue::new()?;
    let values = Buffer::from(vec![3, -8, 5, 9, -1]);
    let (output, result) = (Buffer::new(5)?, Buffer::new(1)?);
    let farthest = function!(|a: i32, b: i32| if b.abs() > a.abs() { b } else { a });
    reduce(&queue, &values, farthest, &result)?;
    assert_eq!(result.to_vec()?, [9]);
    transform_reduce(&queue, &values, function!(|x: i32| x - 1), farthest, &result)?;
    assert_eq!(result.to_vec()?, [-9]);
    inclusive_scan(&queue, &values, farthest, &output)?;
    assert_eq!(output.to_vec()?, [3, -8, -8, 9, 9]);
    exclusive_scan(&queue, &values, 4, farthest, &output)?;
    assert_eq!(output.to_vec()?, [4, 4, -8, -8, 9]);

    let (keys, unique_keys, count) = (Buffer::from(vec![1u8, 1, 1, 2, 2]), Buffer::new(5)?, Buffer::new(1)?);
    reduce_by_key(&queue, &keys, &values, farthest, &unique_keys, &output, &count)?;
    assert_eq!((&output.to_vec()?[..2], count.to_vec()?), (&[-8, 9][..], vec![2]));
    Ok(())
}

#[test]
fn a_function_may_capture_a_buffer() -> Result<()> {
    let queue = Queue::new()?;
    let (indices, weights) = (Buffer::from_iter(0..4usize), Buffer::from(vec![2usize, 0, 2, 1]));
    let (output, result, counts) = (Buffer::new(4)?, Buffer::new(1)?, Buffer::<u32>::new(3)?);
    let weight = function!(|at: usize| weights[at]);
    transform_reduce(&queue, &indices, weight, Plus, &result)?;
    assert_eq!(result.to_vec()?, [5]);
    histogram_by(&queue, &indices, weight, &counts)?;
    assert_eq!(counts.to_vec()?, [1, 1, 2]);
    select(&queue, &indices, function!(|at: usize| weights[at] > 0), &output, &result)?;
    assert_eq!((output.to_vec()?, result.to_vec()?), (vec![0, 2, 3, 0], vec![3]));
    sort_by(&queue, &indices, function!(|a: usize, b: usize| weights[a].cmp(&weights[b])))?;
    assert_eq!(indices.to_vec()?, [1, 3, 0, 2]);
    Ok(())
}

#[test]
fn keys_are_equal_as_in_rust() -> Result<()> {
    #[device]
    #[derive(Clone, Copy, Debug, PartialEq, DeviceCopy)]
    #[repr(C)]
    struct Reading {
        sensor: u8,
        level: f32,
    }

    let readings = [(1, -0.0), (1, 0.0), (2, 0.0), (2, f32::NAN), (2, f32::NAN)];
    let input = Buffer::from_iter(readings.map(|(sensor, level)| Reading { sensor, level }));
    let (output, count) = (Buffer::new(5)?, Buffer::new(1)?);
    unique(&Queue::new()?, &input, &output, &count)?;
    assert_eq!(count.to_vec()?, [4]);
    assert!(output.to_vec()?[0].level.is_sign_negative());
    Ok(())
}

#[track_caller]
fn assert_faults(event: Event, part: &str) {
    let error = event.wait().unwrap_err();
    assert_eq!(error.root_cause().kind(), ErrorKind::KernelFault);
    assert!(error.root_cause().to_string().contains(part), "{error}");
}

#[test]
fn later_groups_do_not_wait_for_one_that_faulted() -> Result<()> {
    let queue = Queue::builder().async_handler(drop).build()?;
    // Far more tiles than a GPU runs at once, where tiles wait for each other. The checker runs one at a time.
    let overlaps = queue.device().has(Aspect::GroupProgress) && !queue.device().has(Aspect::Checking);
    let len = if overlaps { 20_000_000 } else { 20_000 };
    // The bad elements are only the first, a few, or all.
    for step in [len, len / 3, 1] {
        let marked = || -> Result<Buffer<u32>> {
            let values = Buffer::new(len)?;
            queue.parallel_for(len, kernel!(|i| values[i] = u32::from(i % step != 0)))?;
            Ok(values)
        };
        let divides = function!(|x: u32| 1 / x == 1);
        assert_faults(select(&queue, marked()?, divides, Buffer::new(len)?, Buffer::new(1)?)?, "divide by zero");

        let (keys, unique_keys) = (Buffer::<u8>::new(len)?, Buffer::new(len)?);
        let quotient = function!(|a: u32, b: u32| b / a);
        let reduced =
            reduce_by_key(&queue, keys, marked()?, quotient, unique_keys, Buffer::new(len)?, Buffer::new(1)?)?;
        assert_faults(reduced, "divide by zero");

        let by_inverse = function!(|a: u32, b: u32| (1 / a).cmp(&(1 / b)));
        assert_faults(sort_by(&queue, marked()?, by_inverse)?, "divide by zero");
    }
    Ok(())
}

#[test]
fn a_comparison_that_is_no_order_loses_no_element_silently() -> Result<()> {
    let queue = Queue::builder().async_handler(drop).build()?;
    let len = 6000;
    // With a factor of zero every element comes before every other, and with the other at random.
    for (factor, must_fault) in [(0, false), (0x9e37_79b9u32, true)] {
        let elements = Buffer::from_iter(0..len);
        let compare = function!(|a: u32, b: u32| {
            if (a ^ b << 13).wrapping_mul(factor) >> 31 == 0 { Ordering::Less } else { Ordering::Greater }
        });
        let sorted = sort_by(&queue, &elements, compare)?;
        if must_fault {
            assert_faults(sorted, "not a total order");
        } else {
            let mut found = elements.to_vec()?;
            found.sort_unstable();
            assert!(found.into_iter().eq(0..len));
        }
    }
    Ok(())
}
