//! What panics in Rust is a fault with the same words on every device, and no proof hides one.

use super::{assert_error, assert_fault};
use std::sync::atomic::Ordering::Relaxed;
use sycl_rs::prelude::*;
use sycl_rs::{ErrorKind, Result};

#[test]
#[rustfmt::skip]
fn a_bad_index_names_the_variable_the_values_and_the_item() -> Result<()> {
    let (queue, grid, line) = (Queue::new()?, Buffer::<[u8; 2], 2>::new([2, 3])?, Buffer::<u32>::new(4)?);
    assert_fault(queue.parallel_for([2, 3], kernel!(#[name = "scan"] |[y, x]| _ = grid[[y, x + y]])),
        &["index [1, 3] is out of bounds for `grid` of shape [2, 3] (in work-item [1, 2] of kernel `scan`)"]);
    assert_fault(queue.parallel_for(3, kernel!(|i| _ = grid[[0, 0]][i])), &["index 2 is out of bounds for `grid[..]` of length 2", "work-item 2 "]);
    assert_fault(queue.parallel_for(3, kernel!(|i| { let mut own = [0; 2]; own[i] = 1; })), &["`own` of length 2"]);
    assert_fault(queue.parallel_for(NdRange::new(6, 2), kernel!(|item| _ = line[item.global_id(0) / 5 * 4])), &["work-item 5 "]);
    assert_fault(queue.single_task(kernel!(|| _ = line.atomic(4).load(Relaxed))), &["index 4 is out of bounds for `line`"]);
    Ok(())
}

#[test]
#[rustfmt::skip]
fn panics_carry_rusts_formatting() -> Result<()> {
    let (queue, limit, width) = (Queue::new()?, 2.5f32, 6);
    assert_fault(queue.parallel_for(4, kernel!(|i| assert!((i as f32) < limit, "{i:#04x} > {limit:>width$.2} {{{}}}", "ok"))), &["0x03 >   2.50 {ok}"]);
    assert_fault(queue.parallel_for(2, kernel!(|i| assert_eq!((i, Some(-1i8)), (0, Some(-1))))), &["`left == right` failed\n  left: (1, Some(-1))\n right: (0, Some(-1))"]);
    assert_fault(queue.parallel_for(2, kernel!(|i| assert!(i < 1))), &["assertion failed: i < 1"]);
    assert_fault(queue.parallel_for(2, kernel!(|i| _ = i.checked_sub(1).unwrap())), &["called `Option::unwrap()` on a `None` value", "work-item 0 "]);
    assert_fault(queue.parallel_for(2, kernel!(|i| _ = i.checked_sub(1).expect("a {neighbour}"))), &["a {neighbour}"]);
    assert_fault(queue.parallel_for(2, kernel!(|i| for _ in (0..4).step_by(i) {})), &["step != 0"]);
    assert_fault(queue.single_task(kernel!(|| unreachable!("*/ \"{:?}\"", [1.5, limit]))), &["unreachable code: */ \"[1.5, 2.5]\""]);
    Ok(())
}

const HELPER_LINE: u32 = line!() + 4;

#[device]
fn last(values: Accessor<u32, 1, ReadOnly>) -> u32 {
    values[values.len().wrapping_sub(1)]
}

#[test]
fn a_fault_in_a_helper_has_the_helpers_line() -> Result<()> {
    let empty = Buffer::<u32>::new(0)?;
    let error = Queue::new()?.single_task(kernel!(|| _ = last(empty.read_only())))?.wait().unwrap_err();
    assert_error(&error, ErrorKind::KernelFault, &[&format!("faults.rs:{HELPER_LINE}: "), "`values` of length 0"]);
    Ok(())
}

#[test]
fn a_skipped_access_harms_nothing_else() -> Result<()> {
    let whole = Buffer::from(vec![7u32; 64]);
    let (front, back) = (whole.sub_buffer(..32)?, whole.sub_buffer(32..)?);
    let queue = Queue::new()?;
    assert_fault(queue.parallel_for(64, kernel!(|i| front[i] = 0)), &["`front`"]);
    front.clear_error();
    let with_barrier = queue.parallel_for(
        NdRange::new(64, 64),
        kernel!(|item| {
            front[item.local_id(0)] = 0;
            item.barrier();
        }),
    );
    assert_error(&with_barrier?.wait().unwrap_err(), ErrorKind::KernelFault, &["`front`"]);
    assert_eq!(back.to_vec()?, [7; 32]);
    Ok(())
}

#[test]
fn each_launch_is_proved_with_its_own_arguments() -> Result<()> {
    let (queue, cells) = (Queue::new()?, Buffer::<u32>::new(100)?);
    let faults = |range: usize, shift: i32, guard: usize, stride: u8| -> Result<bool> {
        let launch = queue.parallel_for(
            range,
            kernel!(|i| {
                if i < guard {
                    _ = cells[(i as i32).wrapping_add(shift) as usize];
                }
                for k in (0..range).step_by(40) {
                    _ = cells[(k as u8).wrapping_mul(stride) as usize];
                }
            }),
        )?;
        Ok(launch.wait().is_err())
    };
    for range in [1, 81, 100, 101, 200] {
        for (shift, guard, stride) in
            [(0, 500, 1), (1, 99, 0), (1, 100, 1), (-1, 1, 0), (-1, 0, 2), (i32::MAX, 2, 7), (0, 0, 7)]
        {
            let by_id = (0..range.min(guard)).any(|i| (i as i32).wrapping_add(shift) as usize >= 100);
            let by_loop = (0..range).step_by(40).any(|k| (k as u8).wrapping_mul(stride) >= 100);
            assert_eq!(faults(range, shift, guard, stride)?, by_id || by_loop, "{range} {shift} {guard} {stride}");
        }
    }
    Ok(())
}

#[test]
fn a_fault_ends_loops_and_never_splits_a_group() -> Result<()> {
    let (queue, seeds) = (Queue::new()?, Buffer::from(vec![27u64; 31]));
    let launch = queue.submit(|h| {
        let (seeds, done) = (h.read(&seeds), h.local::<u32, 1>(1));
        h.parallel_for(
            NdRange::new(32, 16),
            kernel!(|item| {
                // The last item reads zero, from which neither loop would end.
                let mut n = seeds[item.global_id(0)];
                while n != 1 {
                    n = if n.is_multiple_of(2) { n / 2 } else { 3 * n + 1 };
                }
                let mut rounds = 1;
                while rounds < item.local_range(0) {
                    rounds *= 2;
                }
                loop {
                    if item.local_id(0) == rounds - 1 {
                        done[0] = n as u32;
                    }
                    item.barrier();
                    let finished = done[0] == 1;
                    item.barrier();
                    if finished {
                        break;
                    }
                }
            }),
        )
    })?;
    assert_error(&launch.wait().unwrap_err(), ErrorKind::KernelFault, &["`seeds`", "work-item 31 "]);
    let sub_groups = queue.parallel_for(
        NdRange::new(32, 32),
        kernel!(|item| { while item.sub_group().any(seeds[item.global_id(0)] == 0) {} }),
    )?;
    assert_error(&sub_groups.wait().unwrap_err(), ErrorKind::KernelFault, &["`seeds`", "work-item 31 "]);
    Ok(())
}

#[test]
fn a_fault_in_a_reduction_names_its_item() -> Result<()> {
    let values = Buffer::<u32, 2>::new([300, 7])?;
    let sum = Queue::new()?.reduce([301, 1], Plus, kernel!(|[y, x]| values[[y, x]]));
    assert_error(&sum.unwrap_err(), ErrorKind::KernelFault, &["`values`", "work-item [300, 0] "]);
    Ok(())
}

#[test]
fn unchecked_access_reaches_the_same_elements() -> Result<()> {
    let (picks, out) = (Buffer::from(vec![2, 0, 1]), Buffer::<usize>::new(3)?);
    // SAFETY: the picks are a permutation of the indices.
    let scatter = kernel!(|i| unsafe { out.set_unchecked(picks.get_unchecked(i), i) });
    let queue = Queue::new()?;
    assert!(!queue.compile(3, scatter)?.source().contains("report"));
    queue.parallel_for(3, scatter)?;
    assert_eq!(out.to_vec()?, [1, 2, 0]);
    Ok(())
}

#[test]
fn an_item_that_cannot_return_still_stops() -> Result<()> {
    let (queue, picks, cells) = (Queue::new()?, Buffer::from(vec![0, 1 << 40]), Buffer::<u32>::new(2)?);
    let guarded = kernel!(|i| {
        let at: usize = picks[i];
        assert!(at < cells.len());
        // SAFETY: the index was just tested.
        unsafe { cells.get_unchecked(at) }
    });
    assert_error(&queue.reduce(2, Plus, guarded).unwrap_err(), ErrorKind::KernelFault, &["at < cells.len()"]);
    let search = queue.reduce(2, Plus, kernel!(|_| (0..usize::MAX).position(|at| cells[at] == 7).unwrap_or(0)));
    assert_error(&search.unwrap_err(), ErrorKind::KernelFault, &["index 2 "]);
    let spin = kernel!(|item| {
        let mut rounds = 1;
        while rounds < item.local_range(0) {
            rounds *= 2;
        }
        for _ in 0..rounds {
            item.barrier();
        }
        for k in 0..u32::MAX {
            for _ in 0..u32::MAX {
                assert!(cells[item.local_id(0)] + k < 1);
                if k == 0 {
                    break;
                }
            }
        }
    });
    let launch = queue.parallel_for(NdRange::new(2, 2), spin)?;
    assert_error(&launch.wait().unwrap_err(), ErrorKind::KernelFault, &["assertion failed"]);
    Ok(())
}
