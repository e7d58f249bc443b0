//! Buffers of `bool`.

use sycl_rs::prelude::*;
use sycl_rs::{ErrorKind, Result};

#[derive(Clone, Copy, Debug, PartialEq, DeviceCopy)]
#[repr(C)]
struct Cell {
    is_alive: bool,
    age: u16,
    walls: [bool; 3],
}

#[test]
fn a_buffer_holds_them_alone_and_in_structs() -> Result<()> {
    let queue = Queue::new()?;
    let flags = Buffer::from_iter((0..300).map(|at| at % 3 == 0));
    let cells = Buffer::<Cell>::new(300)?;
    queue.parallel_for(
        300,
        kernel!(|i| {
            cells[i] = Cell {
                is_alive: !flags[i],
                age: flags[..i].iter().filter(|&&flag| flag).count() as u16,
                walls: [false; 3],
            };
            cells[i].walls[i % 3] |= i > 0 && flags[i - 1];
        }),
    )?;
    queue.parallel_for(300, kernel!(|i| flags[i] ^= cells[i].walls.contains(&true)))?;
    assert_eq!(cells.to_vec()?[4], Cell { is_alive: true, age: 2, walls: [false, true, false] });
    assert_eq!(flags.to_vec()?, Vec::from_iter((0..300).map(|at| at % 3 != 2)));
    Ok(())
}

#[test]
fn they_are_reduced_and_shared_in_a_group() -> Result<()> {
    let queue = Queue::new()?;
    let flags = Buffer::from_iter((0..5000).map(|at| at == 4321));
    assert!(queue.reduce(5000, LogicalOr, kernel!(|i| flags[i]))?);
    assert!(!queue.reduce(5000, LogicalAnd, kernel!(|i| !flags[i]))?);
    queue.submit(|h| {
        let shared = h.local::<bool, 1>(8);
        h.parallel_for(
            NdRange::new(5000, 8),
            kernel!(|item: NdItem<1>| {
                shared[item.local_id(0)] = flags[item.global_id(0)];
                item.barrier();
                flags[item.global_id(0)] = shared[7 - item.local_id(0)];
            }),
        )
    })?;
    assert_eq!(flags.to_vec()?, Vec::from_iter((0..5000).map(|at| at == 4326)));
    Ok(())
}

/// Any other byte in one would be undefined behaviour on the host.
#[test]
fn they_never_hold_unspecified_bytes() -> Result<()> {
    let queue = Queue::new()?;
    // It leaves such bytes in memory that the device may use again.
    queue.fill(&Buffer::<u8>::new(4096)?, 0xfe)?.wait()?;
    let flags = Buffer::from(vec![true; 4096]);
    queue.submit(|h| {
        let flags = h.write_no_init(&flags);
        h.single_task(kernel!(|| flags[0] = false))
    })?;
    assert_eq!(flags.host_write_no_init()?.iter().map(|&flag| usize::from(flag)).sum::<usize>(), 4095);
    assert_eq!(flags.reinterpret::<u8>().unwrap_err().kind(), ErrorKind::Invalid);
    assert_eq!(Buffer::<u8>::new(2)?.reinterpret::<[bool; 2]>().unwrap_err().kind(), ErrorKind::Invalid);
    Ok(())
}
