//! One item's fault ends loops that the other items would never leave by themselves.

use super::assert_error;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;
use sycl_rs::prelude::*;
use sycl_rs::{ErrorKind, Event, Result};

/// Far longer than any build and launch here, so that a hang is a failure.
const PATIENCE: Duration = Duration::from_secs(120);

#[track_caller]
fn assert_ends(launch: Result<Event>, parts: &[&str]) {
    let error = launch.unwrap().wait_timeout(PATIENCE).expect_err("the kernel still runs");
    assert_error(&error, ErrorKind::KernelFault, parts);
}

#[test]
fn a_loop_that_skips_its_barrier_or_collective() -> Result<()> {
    let queue = Queue::new()?;
    let zeros = Buffer::<u32>::new(4)?;
    // The second needs several turns to come to its fault.
    for (culprit, limit) in [(3, 100), (70, 5000)] {
        let barrier = kernel!(|item: NdItem<1>| {
            let mut rounds = 0u64;
            while zeros[0] == 0 {
                rounds += 1;
                if zeros[1] == 1 {
                    item.barrier();
                }
                assert!(item.local_id(0) != culprit || rounds < limit, "no convergence");
            }
        });
        let collective = kernel!(|item: NdItem<1>| {
            let mut error = 1.0f32;
            let mut rounds = 0u64;
            while error > 0.5 {
                rounds += 1;
                _ = zeros[4 * usize::from(item.local_id(0) == culprit && rounds == limit)];
                if zeros[1] == 0 {
                    continue;
                }
                error = item.group().reduce(error * 0.001, Plus);
            }
        });
        let who = format!("work-item {culprit} ");
        assert_ends(queue.parallel_for(NdRange::new(75, 75), barrier), &["no convergence", &who]);
        assert_ends(queue.parallel_for(NdRange::new(75, 75), collective), &["`zeros`", &who]);
    }
    Ok(())
}

/// Returns the steps from `start` to 1, which from 0 are endless.
#[device]
fn collatz(start: u32, is_impatient: bool) -> u32 {
    let mut n = start;
    let mut steps = 0u32;
    while n != 1 {
        n = if n.is_multiple_of(2) { n / 2 } else { 3 * n + 1 };
        steps = steps.wrapping_add(1);
        assert!(!is_impatient || steps < 3000, "no convergence");
    }
    steps
}

#[test]
fn a_loop_without_a_barrier_that_all_items_run_alike() -> Result<()> {
    let queue = Queue::new()?;
    let range = NdRange::new(40, 40);
    for start in [27, 0] {
        let starts = Buffer::from(vec![start]);
        let [decided, followed, alone] = [(); 3].map(|()| Buffer::from(vec![0u32; 40]));
        let launches = [
            queue.parallel_for(
                range,
                kernel!(|item: NdItem<1>| {
                    for _ in 0..collatz(starts[0], item.local_id(0) == 35) {
                        decided[item.local_id(0)] += 1;
                        item.barrier();
                    }
                }),
            ),
            queue.parallel_for(
                range,
                kernel!(|item: NdItem<1>| {
                    followed[item.local_id(0)] = collatz(starts[0], item.local_id(0) == 35);
                    item.barrier();
                }),
            ),
            queue.parallel_for(
                range,
                kernel!(|item: NdItem<1>| alone[item.local_id(0)] = collatz(starts[0], item.local_id(0) == 35)),
            ),
        ];
        for (launch, steps) in launches.into_iter().zip([decided, followed, alone]) {
            if start == 0 {
                assert_ends(launch, &["no convergence", "work-item 35 "]);
            } else {
                assert_eq!(steps.to_vec()?, [111; 40]);
            }
        }
    }
    Ok(())
}

#[test]
fn a_loop_after_the_fault_or_with_a_bound_out_of_reach() -> Result<()> {
    let queue = Queue::new()?;
    let zeros = Buffer::<u32>::new(2)?;
    let after = kernel!(|item: NdItem<2>| {
        assert!(item.local_linear_id() != 9, "too early");
        while zeros[0] == 0 {
            if zeros[1] == 1 {
                item.barrier();
            }
        }
    });
    assert_ends(queue.parallel_for(NdRange::new([3, 4], [3, 4]), after), &["too early", "work-item [2, 1] "]);
    let counted = kernel!(|item: NdItem<1>| {
        for round in 0..u64::MAX {
            if zeros[1] == 1 {
                item.barrier();
            }
            assert!(item.local_id(0) != 40 || round < 10, "no convergence");
        }
    });
    assert_ends(queue.parallel_for(NdRange::new(96, 96), counted), &["no convergence", "work-item 40 "]);
    Ok(())
}

#[test]
fn the_loops_of_other_sub_groups() -> Result<()> {
    let queue = Queue::new()?;
    let zeros = Buffer::<u32>::new(4)?;
    let range = NdRange::new(96, 96);
    let meets = kernel!(|item: NdItem<1>| {
        let lanes = item.sub_group();
        let mut rounds = 0u64;
        while lanes.all(zeros[lanes.group_id()] == 0) {
            rounds += 1;
            assert!(item.local_id(0) != 40 || rounds < 100, "no convergence");
        }
    });
    let skips = kernel!(|item: NdItem<1>| {
        let lanes = item.sub_group();
        let mut rounds = 0u64;
        while zeros[lanes.group_id()] == 0 {
            rounds += 1;
            if zeros[3] == 1 {
                lanes.barrier();
            }
            assert!(item.local_id(0) != 40 || rounds < 100, "no convergence");
        }
        item.barrier();
    });
    let all_alike = kernel!(|item: NdItem<1>| {
        let mut rounds = 0u64;
        while zeros[0] == 0 {
            rounds += 1;
            item.sub_group().barrier();
            assert!(item.local_id(0) != 40 || rounds < 100, "no convergence");
        }
    });
    assert_ends(queue.parallel_for(range, meets), &["no convergence", "work-item 40 "]);
    assert_ends(queue.parallel_for(range, skips), &["no convergence", "work-item 40 "]);
    assert_ends(queue.parallel_for(range, all_alike), &["no convergence", "work-item 40 "]);
    Ok(())
}

#[test]
fn a_wait_for_a_lock_whose_holder_has_faulted() -> Result<()> {
    let queue = Queue::new()?;
    let empty = Buffer::<u32>::new(0)?;
    let locks = Buffer::<u32>::new(1)?;
    let over_a_range = kernel!(|_| {
        loop {
            if locks.atomic(0).swap(1, Relaxed) == 0 {
                // The delay lets other threads come to the lock.
                for _ in 0..100_000 {
                    locks.atomic(0).fetch_or(1, Relaxed);
                }
                locks.atomic(0).store(empty[0], Relaxed);
                break;
            }
        }
    });
    assert_ends(queue.parallel_for(4096, over_a_range), &["`empty`"]);
    Ok(())
}

#[test]
fn a_wait_for_a_signal_that_the_faulted_item_would_have_given() -> Result<()> {
    let queue = Queue::new()?;
    let ones = Buffer::from(vec![1u32]);
    let within_a_group = queue.submit(|h| {
        let ones = h.read(&ones);
        let flag = h.local::<u32, 1>(1);
        let kernel = kernel!(|item: NdItem<1>| {
            if item.local_id(0) == 0 {
                flag[0] = 0;
            }
            item.barrier();
            if item.local_id(0) == 0 {
                flag.atomic(0).store(ones[1], Relaxed);
            }
            while flag.atomic(0).load(Relaxed) == 0 {}
            item.barrier();
        });
        h.parallel_for(NdRange::new(64, 64), kernel)
    });
    assert_ends(within_a_group, &["`ones`", "work-item 0 "]);

    let cells = Buffer::<u32>::new(2)?;
    let between_groups = kernel!(|item: NdItem<1>| {
        let group = item.group();
        if group.leader() && cells.atomic(0).fetch_add(1, Relaxed) == 0 {
            cells.atomic(1).store(ones[1], Relaxed);
        }
        while group.any(group.leader() && cells.atomic(1).load(Relaxed) == 0) {}
    });
    assert_ends(queue.parallel_for(NdRange::new(64, 8), between_groups), &["`ones`"]);
    Ok(())
}
