//! `item`, `id`, `range` and `nd_range`, and `handler`'s launches with an offset.

use super::assert_fails;
use sycl_rs::prelude::*;
use sycl_rs::{ErrorKind, Item, ItemRange, Result, Shape, Vector};

/// What one item saw, in each dimension.
#[derive(Clone, Copy, Debug, PartialEq, DeviceCopy)]
#[repr(C)]
struct Seen<const D: usize> {
    id: [usize; D],
    range: [usize; D],
    offset: [usize; D],
}

/// In row-major order.
fn expected<const D: usize>(range: [usize; D], offset: [usize; D]) -> Vec<Seen<D>> {
    let stride = |axis: usize| range[axis + 1..].iter().product::<usize>();
    let id = |at: usize| std::array::from_fn(|axis| at / stride(axis) % range[axis] + offset[axis]);
    (0..range.iter().product()).map(|at| Seen { id: id(at), range, offset }).collect()
}

fn check_items<const D: usize>(range: [usize; D], offset: [usize; D]) -> Result<()>
where
    [usize; D]: Shape<D>,
{
    let queue = Queue::new()?;
    let seen = Buffer::new(range.iter().product::<usize>())?;
    let note = kernel!(|item: Item<D>| {
        let id = std::array::from_fn(|axis| item.id(axis));
        assert!(id == item.ids());
        let range = std::array::from_fn(|axis| item.range(axis));
        seen[item.linear_id()] = Seen { id, range, offset: std::array::from_fn(|axis| item.offset(axis)) };
    });
    // One kernel serves launches with an offset and without.
    for offset in [[0; D], offset, [0; D]] {
        queue.parallel_for(ItemRange::new(range).with_offset(offset), note)?;
        assert_eq!(seen.to_vec()?, expected(range, offset));
    }
    Ok(())
}

#[test]
fn an_item_knows_its_id_range_offset_and_linear_id() -> Result<()> {
    check_items([1001], [5])?;
    check_items([7, 33], [0, 1 << 40])?;
    check_items([3, 4, 5], [9, 0, 2])
}

fn check_nd_items<const D: usize>(range: [usize; D], group: [usize; D], offset: [usize; D]) -> Result<()>
where
    [usize; D]: Shape<D>,
{
    let queue = Queue::new()?;
    let seen = Buffer::new(range.iter().product::<usize>())?;
    let note = kernel!(|item: NdItem<D>| {
        let id: [usize; D] = std::array::from_fn(|axis| item.global_id(axis));
        let range = std::array::from_fn(|axis| item.global_range(axis));
        let offset: [usize; D] = std::array::from_fn(|axis| item.offset(axis));
        for axis in 0..D {
            assert!(id[axis] == offset[axis] + item.group_id(axis) * item.local_range(axis) + item.local_id(axis));
        }
        seen[item.global_linear_id()] = Seen { id, range, offset };
    });
    for offset in [[0; D], offset] {
        queue.parallel_for(NdRange::new(range, group).with_offset(offset), note)?;
        assert_eq!(seen.to_vec()?, expected(range, offset));
    }
    Ok(())
}

#[test]
fn an_offset_moves_the_global_ids_of_an_nd_range_and_no_others() -> Result<()> {
    check_nd_items([96], [32], [7])?;
    check_nd_items([4, 6], [2, 3], [1 << 33, 0])?;
    check_nd_items([2, 4, 6], [1, 2, 2], [1, 2, 3])
}

#[test]
fn reductions_and_barriers_see_the_offset() -> Result<()> {
    let queue = Queue::new()?;
    let rows = ItemRange::new([30, 50]).with_offset([100, 1]);
    let total = queue.reduce(rows, Plus, kernel!(|item: Item<2>| item.id(0) * item.id(1)))?;
    assert_eq!(total, (100..130).sum::<usize>() * (1..51).sum::<usize>());

    let values = Buffer::from_iter(0..7usize);
    let scan = kernel!(|item: NdItem<1>| {
        let at = item.global_id(0);
        values[at] = item.group().inclusive_scan(values[at], Plus);
    });
    queue.parallel_for(NdRange::new(6, 3).with_offset(1), scan)?;
    assert_eq!(values.to_vec()?, [0, 1, 3, 6, 4, 9, 15]);
    Ok(())
}

#[test]
fn a_guard_around_a_barrier_is_judged_with_the_offset() -> Result<()> {
    let queue = Queue::new()?;
    let end = 12;
    let sum = kernel!(|item: NdItem<1>| {
        if item.global_id(0) >= end {
            return 0;
        }
        item.group().reduce(item.global_id(0), Plus)
    });
    let range = NdRange::new(8, 4);
    assert_eq!(queue.reduce(range.with_offset(4), Maximum, sum)?, 8 + 9 + 10 + 11);
    assert_fails(queue.reduce(range.with_offset(5), Maximum, sum), ErrorKind::KernelNotSupported, "only some");
    Ok(())
}

#[test]
fn recorded_launches_keep_their_own_offsets() -> Result<()> {
    let queue = Queue::new()?;
    let values = Buffer::from(vec![1usize; 8]);
    let step = kernel!(|item: Item<1>| values[item.ids()] = 10 * values[item.ids()] + item.linear_id());
    let steps = |queue: &Queue, offsets: [usize; 3]| {
        for offset in offsets {
            queue.parallel_for(ItemRange::new(4).with_offset(offset), step)?;
        }
        Ok(())
    };
    let mut graph = queue.record(|queue| steps(queue, [0, 1, 2]))?;
    queue.replay(&graph)?;
    assert_eq!(values.to_vec()?, [10, 110, 1210, 1321, 132, 13, 1, 1]);

    queue.fill(&values, 1)?;
    graph.update(|queue| steps(queue, [0, 4, 3]))?;
    queue.replay(&graph)?;
    assert_eq!(values.to_vec()?, [10, 11, 12, 130, 101, 112, 123, 13]);
    Ok(())
}

#[test]
fn an_offset_is_checked_at_submit_and_its_ids_where_they_index() -> Result<()> {
    let queue = Queue::builder().async_handler(drop).build()?;
    let values = Buffer::<u8>::new(4)?;
    let mark = kernel!(|item: Item<1>| values[item.id(0)] = 1);
    let far = ItemRange::new(2).with_offset(usize::MAX);
    assert_fails(queue.parallel_for(far, mark), ErrorKind::NdRange, "at the offset");
    let far_groups = NdRange::new(2, 2).with_offset(isize::MAX as usize);
    assert_fails(queue.parallel_for(far_groups, kernel!(|_: NdItem<1>| {})), ErrorKind::NdRange, "at the offset");

    queue.parallel_for(ItemRange::new(0).with_offset(9), mark)?.wait()?;
    let beyond = queue.parallel_for(ItemRange::new(4).with_offset(1), mark)?.wait();
    assert_fails(beyond, ErrorKind::KernelFault, "index 4 is out of bounds");
    let no_such_dimension = queue.reduce(ItemRange::new(1), Plus, kernel!(|item: Item<1>| item.range(item.range(0))));
    assert_fails(no_such_dimension, ErrorKind::KernelFault, "out of bounds");
    Ok(())
}

#[test]
fn items_and_ranges_are_values_in_a_kernel() -> Result<()> {
    let range = NdRange::new([6, 8], [3, 2]).with_offset([1, 2]);
    let other = NdRange::new([6, 8], [3, 2]);
    let parts = [range.global_range(), range.local_range(), range.group_range(), range.offset()];
    assert!(parts == [[6, 8], [3, 2], [2, 4], [1, 2]] && range != other);
    let compare = kernel!(|item: Item<1>| {
        let (same_item, same_range) = (item, range);
        let seen = [range.global_range(), range.local_range(), range.group_range(), range.offset()];
        same_item == item && same_range == range && range != other && seen == parts
    });
    assert!(Queue::new()?.reduce(ItemRange::new(2), LogicalAnd, compare)?);
    Ok(())
}

/// Every operator of an id, with another id and with a number.
#[device]
fn operate(id: [usize; 3], other: [usize; 3]) -> [[usize; 3]; 8] {
    let a = Vector::from_array(id) + 7;
    let b = Vector::from_array(other);
    let mut assigned = a;
    assigned *= b;
    assigned -= 1;
    assigned %= 5;
    [a + b, a - b, a * b, a / b + a % b, a << b >> 1, (a & b) | (a ^ 3), Vector::splat(100) - a * 2, assigned]
        .map(|v| v.to_array())
}

#[test]
fn ids_and_ranges_have_arithmetic_as_vectors() -> Result<()> {
    let range = [2, 3, 4];
    let results = Buffer::new(range)?;
    Queue::new()?.parallel_for(range, kernel!(|id| results[id] = operate(id, range)))?;
    let results = results.host_read()?;
    for Seen { id, .. } in expected(range, [0; 3]) {
        assert_eq!(results[id], operate(id, range));
    }
    assert_eq!(results[[1, 2, 3]][..3], [[10, 12, 14], [6, 6, 6], [16, 27, 40]]);
    Ok(())
}
