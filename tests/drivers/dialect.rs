//! What is compiled and launched for drivers other than those that we run.

use super::*;
use std::sync::atomic::Ordering::{Relaxed, Release};
use sycl_rs::ErrorKind;

#[test]
#[ignore = "needs PoCL"]
fn a_device_gets_its_own_fence_or_refuses() {
    on_each(&["amd", "clvk", "gpu,version=2.0", "apple", "rusticl"], |role| {
        let queue = Queue::new()?;
        let flag = Buffer::<u32>::new(1)?;
        let publish = kernel!(|_: usize| flag.atomic(0).store(7, Release));
        let has_fence = !matches!(role, "apple" | "rusticl");
        assert_eq!(queue.device().has(Aspect::DeviceFence), has_fence);
        if !has_fence {
            assert_eq!(queue.compile(1, publish).unwrap_err().kind(), ErrorKind::KernelNotSupported);
            return Ok(());
        }
        let compiled = queue.compile(1, publish)?;
        assert!(compiled.source().contains("memory_order_release, memory_scope_device"), "{}", compiled.source());
        queue.parallel_for(1, publish)?;
        assert_eq!(flag.to_vec()?, [7]);
        Ok(())
    });
}

/// More shapes than are compiled in, without a reduction and with one.
#[test]
#[ignore = "needs PoCL"]
fn amd_runs_groups_past_its_stated_limit() {
    on_each(&["amd"], |_| {
        let queue = Queue::new()?;
        assert_eq!(queue.device().max_work_group_size(), 1024);
        for shape in [[32, 32], [2, 4], [16, 32], [3, 100], [1, 1024]] {
            let size = shape[0] * shape[1];
            let range = NdRange::new([2 * shape[0], shape[1]], shape);
            let reversed = Buffer::<usize>::new(2 * size)?;
            queue.submit(|h| {
                let tile = h.local::<usize, 1>(size);
                let reverse = kernel!(|item: NdItem<2>| {
                    tile[item.local_linear_id()] = item.global_linear_id();
                    item.barrier();
                    reversed[item.global_linear_id()] = tile[size - 1 - item.local_linear_id()];
                });
                assert_eq!(h.compile(range, reverse).unwrap().max_work_group_size(), 1024);
                h.parallel_for(range, reverse)
            })?;
            assert!(reversed.to_vec()?.into_iter().eq((0..size).rev().chain((size..2 * size).rev())), "{shape:?}");
            let total = queue.reduce(range, Plus, kernel!(|item: NdItem<2>| item.global_linear_id()))?;
            assert_eq!(total, (0..2 * size).sum(), "{shape:?}");
        }
        Ok(())
    });
}

#[test]
#[ignore = "needs PoCL"]
fn amd_refuses_arrays_that_its_compiler_cannot_hold() {
    on_each(&["amd"], |_| {
        let out = Buffer::<u32>::new(1)?;
        let launch = Queue::new()?.single_task(kernel!(|| {
            let mut marks = [0u32; 40_000];
            marks[out[0] as usize] = 1;
            out[0] = marks[7];
        }));
        let error = launch.unwrap_err();
        assert_eq!(error.kind(), ErrorKind::KernelNotSupported);
        assert!(error.to_string().contains("160000 bytes for each work-item's arrays on this device"), "{error}");
        Ok(())
    });
}

const PAST_32_BITS: usize = (1 << 32) + 1024;
/// One id in this many leaves a mark.
const SPACING: usize = 1 << 28;
const MARKS: usize = PAST_32_BITS.div_ceil(SPACING);

#[test]
#[ignore = "needs PoCL"]
fn ids_go_past_32_bits() {
    on_each(&["amd", "clvk"], |_| {
        let queue = Queue::new()?;
        let marks = Buffer::<u32>::new(MARKS)?;
        let mark = kernel!(|i: usize| {
            if i % SPACING == 999 {
                marks[i / SPACING] += 1;
            }
        });
        queue.parallel_for(PAST_32_BITS, mark)?;
        assert_eq!(marks.to_vec()?, [1; MARKS]);
        let endless = queue.parallel_for(1 << 60, mark).unwrap_err();
        assert!(endless.kind() == ErrorKind::NdRange && endless.to_string().contains("work-items on this device"));
        Ok(())
    });
}

#[test]
#[ignore = "needs PoCL"]
fn groups_go_past_32_bits() {
    on_each(&["clvk"], |_| {
        let (marks, groups) = (Buffer::<u32>::new(MARKS)?, Buffer::<[usize; 3]>::new(MARKS)?);
        let mark = kernel!(|item: NdItem<1>| {
            let id = item.global_id(0);
            if id % SPACING == 999 {
                marks.atomic(id / SPACING).fetch_add(1, Relaxed);
                groups[id / SPACING] = [item.group_id(0), item.group_range(0), item.global_range(0)];
            }
        });
        Queue::new()?.parallel_for(NdRange::new(PAST_32_BITS, 1024), mark)?;
        assert_eq!(marks.to_vec()?, [1; MARKS]);
        let wanted = (0..MARKS).map(|mark| [mark * SPACING / 1024, PAST_32_BITS / 1024, PAST_32_BITS]);
        assert_eq!(groups.to_vec()?, Vec::from_iter(wanted));
        Ok(())
    });
}

#[test]
#[ignore = "needs PoCL"]
fn a_reduction_whose_tree_does_not_fit_is_refused() {
    on_each(&["gpu,local-memory=1024"], |_| {
        let queue = Queue::new()?;
        assert_eq!(queue.reduce(10, Plus, kernel!(|i| i as u8))?, 45);
        let error = queue.reduce(10, Plus, kernel!(|i| i as u64)).unwrap_err();
        assert!(error.kind() == ErrorKind::MemoryAllocation && error.to_string().contains("local memory"), "{error}");
        Ok(())
    });
}
