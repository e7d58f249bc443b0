//! What needs an aspect of the device, what does not, and the limits that some drivers have.

use super::{assert_error, is_accepted};
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release, SeqCst};
use sycl_rs::prelude::*;
use sycl_rs::{ErrorKind, Result};

/// Where the device lacks the aspect, the refusal names this line.
#[track_caller]
fn assert_needs(launch: Result<Event>, aspect: Aspect, line: u32) {
    if let Err(error) = &launch {
        assert_error(error, ErrorKind::KernelNotSupported, &[&format!("{}:{line}: ", file!())]);
    }
    is_accepted(launch, &[aspect]);
}

const MEAN_LINE: u32 = line!() + 3;
#[device]
fn mean(a: f32, b: f32) -> f32 {
    ((a as f64 + b as f64) / 2.0) as f32
}

#[test]
fn a_refusal_names_the_first_use() -> Result<()> {
    let queue = Queue::new()?;
    let (singles, doubles) = (Buffer::<f32>::new(2)?, Buffer::<f64>::new(1)?);
    let (narrow, wide) = (Buffer::<u32>::new(1)?, Buffer::<u64>::new(1)?);
    let in_helper = kernel!(|| {
        singles[0] = std::f64::consts::PI as f32;
        singles[1] = mean(singles[0], singles[1]);
    });
    assert_needs(queue.single_task(in_helper), Aspect::Fp64, MEAN_LINE);
    let stored = kernel!(|| {
        singles[0] = 1.0;
        doubles[0] = 1.0;
    });
    assert_needs(queue.single_task(stored), Aspect::Fp64, line!() - 2);
    let counted = kernel!(|| {
        narrow.atomic(0).fetch_add(1, Relaxed);
        wide.atomic(0).fetch_add(1, Relaxed);
    });
    assert_needs(queue.single_task(counted), Aspect::Atomic64, line!() - 2);
    let released = kernel!(|| {
        atomic_fence(SeqCst, MemoryScope::WorkGroup);
        narrow.atomic(0).store(1, Release);
    });
    assert_needs(queue.single_task(released), Aspect::DeviceFence, line!() - 2);
    let fenced = kernel!(|| {
        narrow.atomic(0).store(1, Relaxed);
        atomic_fence(Acquire, MemoryScope::System);
    });
    assert_needs(queue.single_task(fenced), Aspect::DeviceFence, line!() - 2);
    Ok(())
}

#[test]
fn every_ordering_within_a_group_runs_everywhere() -> Result<()> {
    let (arrived, values, totals) = (Buffer::<u32>::new(4)?, Buffer::<usize>::new(128)?, Buffer::<usize>::new(4)?);
    Queue::new()?.submit(|h| {
        let scratch = h.local::<u32, 1>(32);
        let gather = kernel!(|item: NdItem<1>| {
            let group = item.group_id(0);
            scratch.atomic(item.local_id(0)).store(1, SeqCst);
            values[item.global_id(0)] = item.global_id(0);
            atomic_fence(Relaxed, MemoryScope::Device);
            if arrived.atomic(group).with_scope(MemoryScope::WorkGroup).fetch_add(1, AcqRel) == 31 {
                atomic_fence(SeqCst, MemoryScope::WorkGroup);
                totals[group] = (0..32).map(|at| values[32 * group + at]).sum();
            }
        });
        h.parallel_for(NdRange::new(128, 32), gather)
    })?;
    assert_eq!(totals.to_vec()?, [0, 1, 2, 3].map(|group| (32 * group..32 * group + 32).sum::<usize>()));
    Ok(())
}

/// Each pair of groups stores to two flags and loads the other's. One of the two stores comes first.
#[test]
fn sequentially_consistent_stores_are_not_both_missed() -> Result<()> {
    const PAIRS: usize = 2048;
    let (flags, seen) = (Buffer::<u32>::new(2 * PAIRS)?, Buffer::<u32>::new(2 * PAIRS)?);
    let race = kernel!(|item: NdItem<1>| {
        let own = item.global_id(0);
        flags.atomic(own).store(1, SeqCst);
        seen[own] = flags.atomic((own + PAIRS) % (2 * PAIRS)).load(SeqCst);
    });
    if is_accepted(Queue::new()?.parallel_for(NdRange::new(2 * PAIRS, 32), race), &[Aspect::DeviceFence]) {
        let seen = seen.to_vec()?;
        assert!((0..PAIRS).all(|pair| seen[pair] + seen[pair + PAIRS] > 0));
    }
    Ok(())
}

/// OpenCL promises only 8 variables in constant memory, and a table of tuples has one for each field.
#[test]
fn any_number_of_tables_builds() -> Result<()> {
    type Row = (u8, f32, u64, i16, bool);
    const fn table(seed: usize) -> [Row; 21] {
        let mut rows = [(0, f32::INFINITY, 0, 0, false); 21];
        let mut at = 1;
        while at < rows.len() {
            let number = at * seed;
            rows[at] = (number as u8, number as f32 / 3.0, (number as u64) << 40, -(number as i16), number & 1 == 1);
            at += 1;
        }
        rows
    }
    const FIRST: [Row; 21] = table(3);
    const SECOND: [Row; 21] = table(5);
    const THIRD: [Row; 21] = table(7);
    assert_like_rust!(21, |i| -> [[u64; 5]; 3] {
        [FIRST[i], SECOND[20 - i], THIRD[i / 2]]
            .map(|row| [row.0 as u64, row.1.to_bits() as u64, row.2, row.3 as u64, row.4 as u64])
    });
    Ok(())
}

#[test]
fn empty_memory_can_be_named() -> Result<()> {
    let queue = Queue::new()?;
    let (empty, out) = (Buffer::<Float4>::new(0)?, Buffer::from(vec![0.0f32; 8]));
    // Past the third size of group, local memory is an argument.
    for size in [1, 2, 3, 4, 8] {
        queue.submit(|h| {
            let none = h.local::<Float4, 1>(0);
            let count = kernel!(|item: NdItem<1>| {
                let id = item.global_id(0);
                if id < none.len() {
                    none[id] = empty[id];
                }
                item.barrier();
                out[id] += if id < empty.len() { empty[id].x() + none[0].y() } else { 1.0 };
            });
            h.parallel_for(NdRange::new(size, size), count)
        })?;
    }
    assert_eq!(out.to_vec()?, [5.0, 4.0, 3.0, 2.0, 1.0, 1.0, 1.0, 1.0]);
    let fault = queue.single_task(kernel!(|| out[0] = empty[0].x()))?.wait().unwrap_err();
    assert_error(&fault, ErrorKind::KernelFault, &["out of bounds for `empty`"]);
    Ok(())
}
