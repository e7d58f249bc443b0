//! The rest of the language, in kernels that borrow an element while they write it another way. The host interprets these.

use super::assert_fault;
use sycl_rs::Result;
use sycl_rs::prelude::*;

/// Adds one to an element, and returns the new value through a borrow from before. A copy would give the old one.
#[device]
fn increment(cells: Accessor<usize>, at: usize) -> usize {
    let cell = &cells[at];
    cells[at] += 1;
    *cell
}

#[test]
fn a_reduction_joins_every_item() -> Result<()> {
    let queue = Queue::new()?;
    for count in [0, 1, 33, 20_000] {
        let cells = Buffer::from_iter(0..count);
        let sum: usize = queue.reduce(count, Plus, kernel!(|i| increment(cells, i)))?;
        assert_eq!(sum, count * (count + 1) / 2);
    }
    Ok(())
}

#[test]
fn collectives_and_atomics_see_every_item() -> Result<()> {
    const GROUP: usize = 40;
    const ITEMS: usize = 2 * GROUP;
    let cells = Buffer::from_iter(0..ITEMS);
    let total = Buffer::from(vec![0u32]);
    let out = Buffer::<[usize; 4]>::new(ITEMS)?;
    Queue::new()?.parallel_for(
        NdRange::new(ITEMS, GROUP),
        kernel!(|item| {
            let id = item.global_id(0);
            let value = increment(cells, id);
            total.atomic(0).fetch_add(value as u32, std::sync::atomic::Ordering::Relaxed);
            let sub_group = item.sub_group();
            let in_group = item.group().exclusive_scan(value, Plus);
            let in_sub_group = sub_group.reduce(value, Plus);
            out[id] = [in_group, in_sub_group, sub_group.local_id(), sub_group.local_range()];
        }),
    )?;
    let sum_of = |ids: std::ops::Range<usize>| ids.map(|id| id + 1).sum::<usize>();
    assert_eq!(total.to_vec()?, [sum_of(0..ITEMS) as u32]);
    for (id, [in_group, in_sub_group, position, size]) in out.to_vec()?.into_iter().enumerate() {
        assert_eq!(in_group, sum_of(id / GROUP * GROUP..id), "item {id}");
        assert_eq!(in_sub_group, sum_of(id - position..id - position + size), "item {id}");
    }
    Ok(())
}

#[test]
fn a_fault_has_its_line_its_values_and_its_item() -> Result<()> {
    let queue = Queue::new()?;
    let cells = Buffer::from_iter(0..100);
    let out = Buffer::<u8>::new(100)?;
    let parts = &["index 100 is out of bounds for `out` of length 100", "work-item 99 "];
    assert_fault(queue.parallel_for(100, kernel!(|i| out[increment(cells, i)] = 1)), parts);
    Ok(())
}

#[test]
fn windows_of_one_buffer_overlap_in_part() -> Result<()> {
    let whole = Buffer::from_iter(0..8);
    let front = whole.sub_buffer(0..5)?;
    let back = whole.sub_buffer(3..8)?;
    Queue::new()?.single_task(kernel!(|| {
        let last = &front[4];
        back[1] = 40;
        back[4] = *last;
    }))?;
    assert_eq!(whole.to_vec()?, [0, 1, 2, 3, 40, 5, 6, 40]);
    Ok(())
}
