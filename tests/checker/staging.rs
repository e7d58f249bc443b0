//! Staged copies: what is touched before its wait.

use super::{assert_clean, assert_found};
use sycl_rs::Result;
use sycl_rs::prelude::*;

/// Stages two batches, waits until `PENDING` are left, and reads the cells of one.
fn read_batch<const PENDING: usize>(queue: &Queue, batch: usize) -> Result<Event> {
    let (input, output) = (Buffer::from_iter(0..128u32), Buffer::<u32>::new(64)?);
    queue.submit(|h| {
        let cells = h.local::<u32, 2>([2, 64]);
        h.parallel_for(
            NdRange::new(64, 64),
            kernel!(|item: NdItem<1>| {
                let own = item.local_id(0);
                cells.stage([0, own], &input, own);
                item.group().wait_for_copies(1);
                cells.stage([1, own], &input, 64 + own);
                item.group().wait_for_copies(PENDING);
                output[own] = cells[[batch, 63 - own]];
            }),
        )
    })
}

#[test]
fn only_a_batch_that_was_waited_for_can_be_read() {
    assert_clean(|queue| read_batch::<0>(queue, 1));
    assert_clean(|queue| read_batch::<1>(queue, 0));
    let words = ["reads `cells[", "staged at tests/checker/staging.rs:", "may not have arrived", "wait_for_copies"];
    assert_found(&words, |queue| read_batch::<1>(queue, 1));
    assert_found(&words, |queue| read_batch::<2>(queue, 0));
}

#[test]
fn neither_a_barrier_nor_being_the_same_item_is_enough() {
    let input = Buffer::from_iter(0..4u32);
    assert_found(&["writes `cells[", "may not have arrived"], |queue| {
        queue.submit(|h| {
            let cells = h.local::<u32, 1>(4);
            h.parallel_for(
                NdRange::new(4, 4),
                kernel!(|item: NdItem<1>| {
                    cells.stage(item.local_id(0), &input, item.local_id(0));
                    item.barrier();
                    cells[item.local_id(0)] = 0;
                }),
            )
        })
    });
}
