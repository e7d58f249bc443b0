//! `usm`: allocations of each kind, their views, and the commands that use them.

use super::assert_fails;
use std::sync::atomic::Ordering::Relaxed;
use sycl_rs::prelude::*;
use sycl_rs::{Data, ErrorKind, OnHost, Result, Window};

/// An allocation of each kind, and ordinary host memory.
fn of_each_kind<T: DeviceCopy + Default>(queue: &Queue, len: usize) -> Result<[Window<T>; 4]> {
    Ok([
        queue.malloc_device(len)?.as_window()?,
        queue.malloc_host(len)?.as_window()?,
        queue.malloc_shared(len)?.as_window()?,
        Usm::from(vec![T::default(); len]).as_window()?,
    ])
}

#[test]
fn a_kernel_and_its_atomics_reach_every_kind() -> Result<()> {
    let queue = Queue::new()?;
    for memory in of_each_kind::<u32>(&queue, 9)? {
        let count = kernel!(|i| {
            memory[i + 1] += i as u32;
            memory.atomic(0).fetch_add(1, Relaxed);
        });
        queue.parallel_for(8, count)?;
        assert_eq!(memory.to_vec()?, [8, 0, 1, 2, 3, 4, 5, 6, 7]);
    }
    Ok(())
}

#[test]
fn fills_prefetches_and_copies_between_all_kinds_follow_any_number_of_events() -> Result<()> {
    let queue = Queue::new()?;
    for count in [0, 1, 3] {
        for from in of_each_kind::<u16>(&queue, 4)? {
            for to in of_each_kind::<u16>(&queue, 5)? {
                let gates = Vec::from_iter((0..count).map(|_| UserEvent::new()));
                let events = Vec::from_iter(gates.iter().map(UserEvent::event));
                let held = queue.after(&events);
                let commands = [held.fill(&from, 0x0102)?, held.prefetch(&from)?, held.copy(&from, &to)?];
                for gate in gates {
                    assert!(commands.iter().all(|command| command.status() == CommandStatus::Submitted));
                    gate.complete();
                }
                Event::wait_all(&commands)?;
                assert_eq!(to.to_vec()?, [0x0102, 0x0102, 0x0102, 0x0102, 0]);
            }
        }
    }
    Ok(())
}

#[test]
fn an_allocation_is_cut_reshaped_and_reinterpreted() -> Result<()> {
    let queue = Queue::new()?;
    let bytes = queue.malloc_device::<u8>(32)?;
    let words = bytes.sub_buffer(8..)?.reinterpret::<u32>()?;
    let grid = words.reshape([2, 3])?;
    assert_eq!((words.len(), grid.shape(), grid.device()), (6, [2, 3], queue.device()));
    assert!(grid.overlaps(&bytes) && !grid.overlaps(bytes.window(..8)));

    queue.parallel_for(grid.shape(), kernel!(|[row, col]| grid[[row, col]] = (10 * row + col) as u32))?;
    queue.fill(bytes.window(8..12), 0xff)?;
    assert_eq!(words.to_vec()?, [u32::MAX, 1, 2, 10, 11, 12]);
    assert_eq!(grid.window([0..2, 2..3]).to_vec()?, [2, 12]);

    assert_fails(bytes.sub_buffer(..33), ErrorKind::Invalid, "does not lie within");
    assert_fails(bytes.reshape([3, 11]), ErrorKind::Invalid, "shape");
    assert_fails(bytes.sub_buffer(1..5)?.reinterpret::<u32>(), ErrorKind::Invalid, "starts at byte 1");
    Ok(())
}

#[test]
fn a_view_keeps_its_kind() -> Result<()> {
    let bytes = Queue::new()?.malloc_host::<u8>(64)?;
    let grid: Usm<Float4, OnHost, 2> = bytes.reinterpret()?.reshape([2, 2])?;
    grid.host_write()?[[1, 0]] = Float4::splat(1.0);
    assert_eq!(bytes.reinterpret::<f32>()?.host_read()?[7..9], [0.0, 1.0]);
    Ok(())
}

#[test]
fn the_element_type_sets_the_alignment() -> Result<()> {
    let queue = Queue::new()?;
    for memory in of_each_kind::<Long16>(&queue, 3)? {
        queue.parallel_for(3, kernel!(|i| memory[i] = Long16::splat(i as i64)))?;
        let lent = memory.host_read()?;
        assert!(lent.as_ptr().addr().is_multiple_of(align_of::<Long16>()) && lent[2] == Long16::splat(2));
    }
    Ok(())
}

#[test]
fn a_vectors_own_memory_is_copied_to_and_from_with_no_wait() -> Result<()> {
    const LEN: usize = 1 << 19;
    let queue = Queue::builder().enable_profiling().build()?;
    let on_device = queue.malloc_device::<u32>(LEN)?;
    let target = vec![0; LEN];
    let address = target.as_ptr();
    let source = Usm::from(Vec::from_iter(0..LEN as u32));
    let target = Usm::from(target);
    assert_eq!(source.device(), &Device::host());

    let gate = UserEvent::new();
    let up = queue.after([&gate.event()]).copy(source, &on_device)?;
    let down = queue.copy(&on_device, &target)?;
    assert_eq!([up.status(), down.status()], [CommandStatus::Submitted; 2]);
    gate.complete();

    assert_eq!(target.host_read()?.as_ptr(), address);
    assert!(target.into_vec()?.into_iter().eq(0..LEN as u32));
    // Each copy is the transfer itself, and needs no other before it.
    assert!(up.profile()?.transfers().is_empty() && down.profile()?.transfers().is_empty());
    Ok(())
}

#[device]
struct Table {
    rows: Usm<u32, sycl_rs::OnDevice, 2>,
    total: Usm<u32>,
}

#[test]
fn a_struct_holds_allocations() -> Result<()> {
    let queue = Queue::new()?;
    let table = &Table { rows: queue.malloc_device(6)?.reshape([2, 3])?, total: queue.malloc_shared(1)? };
    let add = |table: &Table| {
        queue.parallel_for(
            2,
            kernel!(|row| {
                let whole = &table;
                whole.rows[[row, 0]] = whole.rows.shape()[1] as u32;
                whole.total.atomic(0).fetch_add(whole.rows.len() as u32, Relaxed);
            }),
        )
    };
    add(table)?;
    assert_eq!((table.rows.to_vec()?, table.total.to_vec()?), (vec![3, 0, 0, 3, 0, 0], vec![12]));
    Ok(())
}
