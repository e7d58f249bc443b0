//! `accessor_basic`, `accessor_generic`, `accessor_legacy` and `host_accessor`.

use super::assert_fails;
use std::sync::atomic::Ordering::Relaxed;
use sycl_rs::prelude::*;
use sycl_rs::{ErrorKind, Result};

#[test]
fn an_accessor_knows_its_sizes_on_the_host_and_in_a_kernel() -> Result<()> {
    let queue = Queue::new()?;
    let block = Buffer::<u8, 3>::new([2, 3, 4])?;
    let expected = [([2, 3, 4], 24, false), ([1, 2, 3], 6, false), ([2, 0, 4], 0, true)];
    let windows = [[0..2, 0..3, 0..4], [1..2, 1..3, 1..4], [0..2, 3..3, 0..4]].map(|ranges| block.window(ranges));
    for (window, (shape, len, is_empty)) in windows.iter().zip(expected) {
        let checked = queue.submit(|h| {
            let part = h.read(window);
            assert_eq!((part.shape(), part.len(), part.is_empty()), (shape, len, is_empty));
            h.single_task(kernel!(|| assert!(
                part.shape() == shape && part.len() == len && part.is_empty() == is_empty
            )))
        })?;
        checked.wait()?;
        assert_eq!(window.host_read()?.shape(), shape);
    }
    Ok(())
}

#[test]
fn indices_are_row_major_and_start_at_the_window() -> Result<()> {
    let queue = Queue::new()?;
    let block = Buffer::from_iter(0..60usize).reshape([3, 4, 5])?;
    let window = block.window([1..3, 2..4, 3..5]);
    let expected = |[plane, row, col]: [usize; 3]| 20 * (plane + 1) + 5 * (row + 2) + col + 3;
    let seen = Buffer::<usize, 3>::new([2, 2, 2])?;
    queue.submit(|h| {
        let part = h.read(&window);
        h.parallel_for([2, 2, 2], kernel!(|id| seen[id] = part[id]))
    })?;
    let on_host = window.host_read()?;
    let from_kernel = seen.host_read()?;
    for at in 0..8 {
        let id = [at / 4, at / 2 % 2, at % 2];
        assert_eq!([on_host[id], (*on_host)[at], from_kernel[id]], [expected(id); 3]);
    }
    Ok(())
}

#[test]
fn each_mode_keeps_what_it_promises() -> Result<()> {
    let queue = Queue::new()?;
    let [read, written, updated, replaced] = [(); 4].map(|()| Buffer::from(vec![1, 2, 3]));
    queue.submit(|h| {
        let read = h.read(&read);
        let written = h.write(&written);
        let updated = h.read_write(&updated);
        let replaced = h.write_no_init(replaced.window(1..2));
        h.single_task(kernel!(|| {
            written[0] = read[2];
            updated[1] *= 10;
            replaced[0] = 9;
        }))
    })?;
    assert_eq!([written.to_vec()?, updated.to_vec()?, replaced.to_vec()?], [[3, 2, 3], [1, 20, 3], [1, 9, 3]]);

    written.window(1..).host_write()?[0] += 5;
    updated.window(..2).host_write_no_init()?.fill(0);
    assert_eq!([written.to_vec()?, updated.to_vec()?], [[3, 7, 3], [0, 0, 3]]);
    Ok(())
}

#[device]
fn first(values: Accessor<i32, 1, ReadOnly>) -> i32 {
    values[0]
}

#[test]
fn accessors_are_copied_swapped_and_made_read_only() -> Result<()> {
    let values = Buffer::from(vec![1, 2, 0]);
    Queue::new()?.submit(|h| {
        let mut left = h.read_write(values.window(..1));
        let mut right = h.read_write(values.window(1..));
        std::mem::swap(&mut left, &mut right);
        h.single_task(kernel!(|| {
            let copy = left;
            copy[1] = 10 * first(left.read_only()) + first(right.read_only());
        }))
    })?;
    assert_eq!(values.to_vec()?, [1, 2, 21]);
    Ok(())
}

#[test]
fn iterators_go_both_ways_jump_and_write() -> Result<()> {
    let values = Buffer::from_iter(0..8u32);
    let results = Buffer::<[u32; 4]>::new(1)?;
    Queue::new()?.submit(|h| {
        let part = h.read_write(values.window(2..7));
        h.single_task(kernel!(|| {
            let forwards = part.iter().fold(0, |digits, &digit| 10 * digits + digit);
            let backwards = part.iter().rev().fold(0, |digits, &digit| 10 * digits + digit);
            let fourth = part.iter().copied().nth(3).unwrap_or(0);
            results[0] = [forwards, backwards, fourth, part.iter().skip(1).len() as u32];
            for value in part[3..].iter_mut() {
                *value += 10;
            }
        }))
    })?;
    assert_eq!(results.to_vec()?, [[23456, 65432, 5, 4]]);
    assert!(values.window(4..).host_read()?.iter().rev().eq(&[7, 16, 15, 4]));
    Ok(())
}

#[test]
fn global_and_local_elements_are_atomic_and_a_constant_is_a_table() -> Result<()> {
    const WEIGHTS: [u32; 4] = [1, 10, 100, 1000];
    let total = Buffer::<u32>::new(1)?;
    Queue::new()?.submit(|h| {
        let total = h.read_write(&total);
        let of_group = h.local::<u32, 2>([1, 1]);
        let add = kernel!(|item: NdItem<1>| {
            if item.group().leader() {
                of_group[[0, 0]] = 0;
            }
            item.barrier();
            of_group.atomic([0, 0]).fetch_add(WEIGHTS[item.local_id(0)], Relaxed);
            item.barrier();
            if item.group().leader() {
                total.atomic(0).fetch_add(of_group[[0, 0]], Relaxed);
            }
        });
        h.parallel_for(NdRange::new(12, 4), add)
    })?;
    assert_eq!(total.to_vec()?, [3333]);
    Ok(())
}

#[test]
fn a_range_beyond_the_buffer_and_local_memory_without_groups_are_refused() -> Result<()> {
    let queue = Queue::new()?;
    let grid = Buffer::<u8, 2>::new([2, 3])?;
    for ranges in [[0..3, 0..3], [1..2, 1..4]] {
        let window = grid.window(ranges);
        assert_fails(queue.submit(|h| h.fill(h.write(&window), 1)), ErrorKind::Invalid, "does not lie within");
        assert_fails(window.host_read(), ErrorKind::Invalid, "does not lie within");
    }
    let alone = queue.submit(|h| {
        let tile = h.local::<u8, 1>(1);
        h.single_task(kernel!(|| tile[0] = 1))
    });
    assert_fails(alone, ErrorKind::KernelArgument, "needs work-groups");
    Ok(())
}
