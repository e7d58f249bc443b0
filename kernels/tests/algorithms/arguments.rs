//! What the algorithms refuse, and how they take part in the graph. Their results are tested inside the crate.

use std::ops::Bound;
use sycl_rs::prelude::*;
use sycl_rs::{CommandStatus, ErrorKind, Result};
use sycl_rs_kernels::*;

#[track_caller]
fn assert_invalid(outcome: Result<Event>, part: &str) {
    let error = outcome.unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Invalid, "{error}");
    assert!(error.to_string().contains(part), "{error}");
}

#[device]
#[derive(Clone, Copy)]
struct Odd;

#[device]
impl Function<usize, bool> for Odd {
    fn call(self, x: usize) -> bool {
        x % 2 == 1
    }
}

/// Addition that faults on overflow, and has no identity.
struct Checked;

#[device]
impl Operation<usize> for Checked {
    fn combine(a: usize, b: usize) -> usize {
        a.checked_add(b).expect("the sum is too large")
    }
}

#[test]
fn mismatched_shapes_are_both_named() -> Result<()> {
    let (queue, [one, two, three]) = (Queue::new()?, [1, 2, 3].map(|len| Buffer::from(vec![7usize; len])));
    assert_invalid(reduce(&queue, &three, Plus, &two), "result to be [1], but it is [2]");
    assert_invalid(argmin(&queue, &three, &two), "index to be [1], but it is [2]");
    assert_invalid(dot(&queue, &two, &three, &one), "x is [2] and y is [3]");
    assert_invalid(inclusive_scan(&queue, &two, Plus, &three), "input is [2] and output is [3]");
    assert_invalid(exclusive_scan(&queue, &three, 0, Plus, &two), "input is [3] and output is [2]");
    assert_invalid(select(&queue, &three, Odd, &two, &one), "input is [3] and output is [2]");
    assert_invalid(unique(&queue, &three, &two, &one), "unique needs equal shapes, but input is [3] and output is [2]");
    let [values, unique_keys, totals] = [(); 3].map(|()| Buffer::from(vec![7usize; 3]));
    let by_key =
        |values, unique_keys, totals, count| reduce_by_key(&queue, &three, values, Plus, unique_keys, totals, count);
    assert_invalid(by_key(&two, &unique_keys, &totals, &one), "keys is [3] and values is [2]");
    assert_invalid(by_key(&values, &two, &totals, &one), "keys is [3] and unique_keys is [2]");
    assert_invalid(by_key(&values, &unique_keys, &two, &one), "keys is [3] and totals is [2]");
    assert_invalid(by_key(&values, &unique_keys, &totals, &two), "count to be [1], but it is [2]");
    assert_invalid(sort_pairs(&queue, &three, &two), "keys is [3] and values is [2]");
    assert_eq!([one.to_vec()?, two.to_vec()?, three.to_vec()?].concat(), [7; 6]);

    let (wide, tall) = (Buffer::<f32, 2>::new([2, 3])?, Buffer::new([3, 2])?);
    assert_invalid(transpose(&queue, &wide, &Buffer::new([2, 3])?), "input is [2, 3] and output is [2, 3]");
    assert_invalid(gemm(&queue, 1.0, &wide, &wide, 0.0, &tall), "a is [2, 3], b is [2, 3] and c is [3, 2]");
    assert_invalid(gemm(&queue, 1.0, &wide, &tall, 0.0, &Buffer::new([3, 3])?), "b is [3, 2] and c is [3, 3]");
    Ok(())
}

#[test]
fn an_output_may_not_overlap_another_argument() -> Result<()> {
    let (queue, all, count) = (Queue::new()?, Buffer::<usize>::new(5)?, Buffer::new(1)?);
    let (head, tail, last) = (all.sub_buffer(..4)?, all.sub_buffer(1..)?, all.sub_buffer(4..)?);
    assert_invalid(reduce(&queue, &all, Plus, &last), "input and result not to overlap");
    assert_invalid(dot(&queue, &head, &tail, &last), "y and result not to overlap");
    assert_invalid(argmax(&queue, &all, &last), "input and index not to overlap");
    assert_invalid(inclusive_scan(&queue, &head, Plus, &tail), "to be the same, or not to overlap");
    assert_invalid(inclusive_scan(&queue, &tail, Plus, &head), "to be the same, or not to overlap");
    assert_invalid(axpy(&queue, 1, &head, &tail), "to be the same, or not to overlap");
    assert_invalid(axpy(&queue, 1, &tail, &head), "to be the same, or not to overlap");
    assert_invalid(select(&queue, &all, Odd, &all, &count), "input and output not to overlap");
    assert_invalid(unique(&queue, &head, &tail, &count), "input and output not to overlap");
    let (keys, spare) = (Buffer::<usize>::new(4)?, Buffer::<usize>::new(4)?);
    let by_key = |unique_keys, totals, count| reduce_by_key(&queue, &keys, &head, Plus, unique_keys, totals, count);
    assert_invalid(by_key(&keys, &spare, &count), "keys and unique_keys not to overlap");
    assert_invalid(by_key(&spare, &tail, &count), "values and totals not to overlap");
    assert_invalid(by_key(&spare, &spare, &count), "unique_keys and totals not to overlap");
    assert_invalid(histogram(&queue, &all, 0..9, &last), "input and counts not to overlap");
    assert_invalid(sort_pairs(&queue, &head, &tail), "keys and values not to overlap");
    let (square, other) = (Buffer::<f32, 2>::new([2, 2])?, Buffer::new([2, 2])?);
    assert_invalid(transpose(&queue, &square, &square), "input and output not to overlap");
    assert_invalid(gemm(&queue, 1.0, &other, &square, 0.0, &square), "b and c not to overlap");
    Ok(())
}

#[test]
fn a_question_without_an_answer_is_invalid() -> Result<()> {
    let (queue, empty, one) = (Queue::new()?, Buffer::<usize>::new(0)?, Buffer::<usize>::new(1)?);
    assert_invalid(reduce(&queue, &empty, Checked, &one), "Checked` has no identity");
    assert_invalid(argmin(&queue, &empty, &one), "empty input");
    assert_invalid(fill_random(&queue, 0, u64::MAX, &one), "from the offset 18446744073709551615");
    let (floats, counts) = (Buffer::<f32>::new(1)?, Buffer::<i32>::new(2)?);
    for range in [1.0..1.0, 2.0..1.0, 0.0..f32::NAN, 0.0..f32::INFINITY, f32::MIN..f32::MAX, 0.0..1e-45] {
        assert_invalid(histogram(&queue, &floats, range, &counts), "into 2 bins");
    }
    for end in [Bound::Excluded(3), Bound::Included(2), Bound::Unbounded] {
        assert_invalid(histogram(&queue, &one, (Bound::Included(3), end), &counts), "from Included(3)");
    }
    assert_invalid(histogram(&queue, &Buffer::<u8>::new(1 << 31)?, 0..9, &counts), "2147483648 elements in `i32`");
    Ok(())
}

#[test]
fn a_sub_buffer_is_sorted_without_waiting_and_its_neighbours_stay() -> Result<()> {
    let (queue, keys, gate) = (Queue::new()?, Buffer::from(vec![9u16, 5, 3, 4, 0]), UserEvent::new());
    let sorted = sort(&queue.after([&gate.event()]), &keys.sub_buffer(1..4)?)?;
    assert_eq!(sorted.status(), CommandStatus::Submitted);
    gate.complete();
    assert_eq!(keys.to_vec()?, [9, 3, 4, 5, 0]);
    Ok(())
}

/// In a one-pass scan, later tiles must not wait for ever for the one that faulted.
#[test]
fn a_fault_in_an_operation_fails_the_event() -> Result<()> {
    let queue = Queue::builder().async_handler(drop).build()?;
    // Far more tiles than a GPU runs at once, where tiles wait for each other. The checker runs one at a time.
    let overlaps = queue.device().has(Aspect::GroupProgress) && !queue.device().has(Aspect::Checking);
    let len = if overlaps { 20_000_000 } else { 50_000 };
    // The sum overflows within the first item's run, between two tiles, or everywhere.
    for (large, step) in [(usize::MAX, len), (usize::MAX / 2, len / 3), (usize::MAX / 3000, 1)] {
        let values = Buffer::new(len)?;
        queue.parallel_for(len, kernel!(|i| values[i] = if i % step == 0 { large } else { 1 }))?;
        let error = inclusive_scan(&queue, &values, Checked, &values)?.wait().unwrap_err();
        assert_eq!(error.root_cause().kind(), ErrorKind::KernelFault);
        assert!(error.root_cause().to_string().contains("the sum is too large"), "{error}");
    }
    Ok(())
}

#[test]
fn values_that_local_memory_cannot_align_are_sorted() -> Result<()> {
    #[derive(Clone, Copy, Debug, PartialEq, DeviceCopy)]
    #[repr(C, align(256))]
    struct Page(u32);

    let (keys, pages) = (Buffer::from(vec![3u8, 1, 2]), Buffer::from_iter([30, 10, 20].map(Page)));
    sort_pairs(&Queue::new()?, &keys, &pages)?;
    assert_eq!(pages.to_vec()?, [10, 20, 30].map(Page));
    Ok(())
}
