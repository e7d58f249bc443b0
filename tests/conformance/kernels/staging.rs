//! Staged copies, swizzled memory, and all of a device's local memory.

use super::assert_error;
use std::fmt::Debug;
use sycl_rs::prelude::*;
use sycl_rs::{ErrorKind, Result, Swizzled};

/// Reverses blocks of 8 through three stages. The last block is short.
fn check_pipeline<T: DeviceCopy + PartialEq + Debug>(zero: T, element: impl Fn(u8) -> T) -> Result<()> {
    let values = Vec::from_iter((1..=37).map(element));
    let (input, output) = (Buffer::from_slice(&values), Buffer::<T>::new(40)?);
    Queue::new()?.submit(|h| {
        let stages = h.local::<T, 2>([3, 8]);
        h.parallel_for(
            NdRange::new(8, 8),
            kernel!(|item: NdItem<1>| {
                let own = item.local_id(0);
                let fetch = |block: usize| stages.stage([block % 3, own], &input, 8 * block + own);
                fetch(0);
                item.group().wait_for_copies(1);
                fetch(1);
                for block in 0..5 {
                    item.group().wait_for_copies(1);
                    fetch(block + 2);
                    output[8 * block + own] = stages[[block % 3, 7 - own]];
                }
            }),
        )
    })?;
    let expected = (0..40).map(|at| values.get(at ^ 7).copied().unwrap_or(zero));
    assert_eq!(output.to_vec()?, Vec::from_iter(expected));
    Ok(())
}

#[test]
fn elements_of_any_size_are_staged_with_zeros_past_the_edge() -> Result<()> {
    check_pipeline(0, |at| at)?;
    check_pipeline(0.0, f32::from)?;
    check_pipeline([0; 3], |at| [u64::from(at), 7, u64::MAX])?;
    check_pipeline(Uint4::splat(0), |at| Uint4::new(at.into(), 1, 2, 3))
}

#[test]
fn a_bad_destination_is_a_fault_and_a_varying_wait_is_refused() -> Result<()> {
    let queue = Queue::new()?;
    let input = Buffer::from(vec![1u32; 8]);
    let fault = queue.submit(|h| {
        let cells = h.local::<u32, 1>(7);
        h.parallel_for(
            NdRange::new(8, 8),
            kernel!(|item: NdItem<1>| {
                cells.stage(item.local_id(0), &input, 0);
                item.group().wait_for_copies(0);
            }),
        )
    })?;
    assert_error(&fault.wait().unwrap_err(), ErrorKind::KernelFault, &["staging.rs:", "index 7", "`cells`"]);
    let varying = kernel!(|item: NdItem<1>| item.group().wait_for_copies(item.group_id(0)));
    let refusal = queue.parallel_for(NdRange::new(8, 8), varying).unwrap_err();
    assert_error(&refusal, ErrorKind::KernelNotSupported, &["staging.rs:", "needs a constant"]);
    Ok(())
}

#[test]
fn a_swizzled_matrix_keeps_every_element_and_its_bounds() -> Result<()> {
    let queue = Queue::new()?;
    for [rows, columns] in [[9, 1], [33, 12], [5, 7], [40, 64]] {
        let transposed = Buffer::<u32, 2>::new([columns, rows])?;
        let transpose = |limit: usize| {
            queue.submit(|h| {
                let cells = Swizzled::new(h.local::<u32, 2>([rows, columns]));
                h.parallel_for(
                    NdRange::new(rows, rows),
                    kernel!(|item: NdItem<1>| {
                        let row = item.local_id(0);
                        for column in 0..limit {
                            cells.set([row, column], (100 * row + column) as u32);
                        }
                        item.barrier();
                        for column in 0..cells.shape()[1] {
                            transposed[[column, rows - 1 - row]] = cells.get([rows - 1 - row, column]);
                        }
                    }),
                )
            })
        };
        transpose(columns)?;
        let expected = (0..rows * columns).map(|at| (100 * (at % rows) + at / rows) as u32);
        assert_eq!(transposed.to_vec()?, Vec::from_iter(expected));
        assert_error(
            &transpose(columns + 1)?.wait().unwrap_err(),
            ErrorKind::KernelFault,
            &["staging.rs:", "out of bounds"],
        );
    }
    Ok(())
}

#[test]
fn a_group_can_have_all_of_the_local_memory() -> Result<()> {
    let queue = Queue::new()?;
    let ends = Buffer::<u32>::new(2)?;
    let fill = |words: usize| {
        queue.submit(|h| {
            let cells = h.local::<u32, 1>(words);
            h.parallel_for(
                NdRange::new(2, 2),
                kernel!(|item: NdItem<1>| {
                    let own = item.local_id(0);
                    cells[if own == 0 { 0 } else { cells.len() - 1 }] = 5 + own as u32;
                    item.barrier();
                    ends[own] = cells[if own == 0 { cells.len() - 1 } else { 0 }];
                }),
            )
        })
    };
    let device = queue.device();
    assert!(device.max_local_mem_size() >= device.local_mem_size());
    for bytes in [4096, 1024, 512, device.local_mem_size(), device.max_local_mem_size()] {
        queue.fill(&ends, 0)?;
        fill(bytes / 4)?;
        assert_eq!(ends.to_vec()?, [6, 5], "{bytes} bytes");
    }
    assert_error(
        &fill(device.max_local_mem_size() / 4 + 1).unwrap_err(),
        ErrorKind::MemoryAllocation,
        &["local memory"],
    );
    Ok(())
}
