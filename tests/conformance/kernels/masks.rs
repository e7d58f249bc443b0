//! Launches in which neighbouring ids part ways, and that are long enough for a CPU's driver to get them under masks.

use super::assert_error;
use std::sync::atomic::Ordering::Relaxed;
use sycl_rs::prelude::*;
use sycl_rs::{ErrorKind, Result};

/// The last vector is not full.
const LENGTH: usize = 1031;

#[device]
fn wander(id: usize, table: &[u32]) -> u32 {
    let mut state = id as u32;
    let mut recent = [0u32; 4];
    'laps: for lap in id % 3..id % 7 {
        for turn in 0..40 {
            state = state.wrapping_mul(0x9e37_79b9).rotate_left(13) ^ turn as u32;
            match state % 64 {
                0 => return state,
                1 => break 'laps,
                2 => continue 'laps,
                3..20 => continue,
                _ => recent[turn % 4] ^= state,
            }
        }
        let divisor = state % 4;
        if divisor != 0 && lap < table.len() {
            state /= divisor;
            state ^= table[state as usize % table.len()];
        }
    }
    recent.iter().fold(state, |all, &one| all ^ one)
}

#[test]
fn each_id_takes_its_own_way_through_loops() -> Result<()> {
    let (queue, numbers) = (Queue::new()?, [3, 1, 4, 1, 5]);
    let (table, ends) = (Buffer::from_slice(&numbers), Buffer::from(vec![7u32; LENGTH + 20]));
    queue.parallel_for(LENGTH, kernel!(|i| ends[i] = wander(i, &table)))?;
    let expected = (0..LENGTH + 20).map(|i| if i < LENGTH { wander(i, &numbers) } else { 7 });
    assert_eq!(ends.to_vec()?, Vec::from_iter(expected));
    Ok(())
}

#[test]
fn a_fault_in_a_loop_names_its_own_id_and_values() -> Result<()> {
    let (queue, ends) = (Queue::new()?, Buffer::<f32>::new(LENGTH)?);
    let limits = Buffer::from_iter((0..LENGTH).map(|i| if i == 777 { 5u32 } else { 99 }));
    let settle = kernel!(|i| {
        for k in 0..i as u32 % 50 {
            assert!(k < limits[i], "round {k}");
            ends[i] = ends[i].cos();
        }
    });
    let error = queue.parallel_for(LENGTH, settle)?.wait().unwrap_err();
    assert_error(&error, ErrorKind::KernelFault, &["round 5", "work-item 777 "]);
    Ok(())
}

#[test]
fn a_group_counts_in_local_memory_and_reduces() -> Result<()> {
    const GROUP: usize = 64;
    const BINS: usize = 8;
    let (queue, rows, columns) = (Queue::new()?, 16, 1000);
    let number = |at: usize| (at as u32).wrapping_mul(0x9e37_79b9);
    let input = Buffer::from_iter((0..rows * columns).map(number)).reshape([rows, columns])?;
    let (counts, greatest) = (Buffer::<u32, 2>::new([rows, BINS])?, Buffer::<u32>::new(rows)?);
    queue.submit(|h| {
        let bins = h.local::<u32, 1>(BINS);
        let count = kernel!(|item: NdItem<1>| {
            let (row, own) = (item.group_id(0), item.local_id(0));
            if own < BINS {
                bins[own] = 0;
            }
            item.barrier();
            let mut best = 0;
            let mut column = own;
            while column < columns {
                let mixed = mix(input[[row, column]]);
                bins.atomic(mixed as usize % BINS).fetch_add(1, Relaxed);
                best = best.max(mixed);
                column += item.local_range(0);
            }
            let best = item.group().reduce(best, Maximum);
            item.barrier();
            if own < BINS {
                counts[[row, own]] = bins[own];
            } else if own == item.local_range(0) - 1 {
                greatest[row] = best;
            }
        });
        h.parallel_for(NdRange::new(rows * GROUP, GROUP), count)
    })?;

    let (counts, greatest) = (counts.to_vec()?, greatest.to_vec()?);
    for row in 0..rows {
        let mixed = || (row * columns..(row + 1) * columns).map(number).map(mix);
        let expected = (0..BINS).map(|bin| mixed().filter(|&mixed| mixed as usize % BINS == bin).count() as u32);
        assert_eq!(counts[row * BINS..][..BINS], Vec::from_iter(expected));
        assert_eq!(Some(greatest[row]), mixed().max());
    }
    Ok(())
}

#[device]
fn mix(number: u32) -> u32 {
    (0..20).fold(number, |mixed, round| mixed.wrapping_mul(0x85eb_ca6b).rotate_left(7) ^ round)
}
