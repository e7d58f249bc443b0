//! The macros need neither the library's own name, nor its prelude, nor the newest edition, nor `unsafe` here.
#![cfg(test)]
#![forbid(unsafe_code)]

use compute::{Buffer, LocalAccessor, NdItem, NdRange, Queue};

#[derive(Clone, Copy, compute::DeviceCopy)]
#[repr(C)]
struct Cell(u32);

#[compute::device]
fn exchange(item: &NdItem, shared: LocalAccessor<u32>, cell: &Cell) -> u32 {
    shared[item.local_id(0)] = cell.0;
    item.barrier();
    shared[1 - item.local_id(0)]
}

#[test]
fn a_kernel_runs() -> compute::Result<()> {
    let cells = Buffer::from(vec![Cell(1), Cell(2)]);
    Queue::new()?.submit(|h| {
        let shared = h.local(2);
        let swap =
            compute::kernel!(|item| cells[item.global_id(0)].0 = exchange(&item, shared, &cells[item.global_id(0)]));
        h.parallel_for(NdRange::new(2, 2), swap)
    })?;
    assert_eq!(cells.to_vec()?.iter().map(|cell| cell.0).collect::<Vec<_>>(), [2, 1]);
    Ok(())
}
