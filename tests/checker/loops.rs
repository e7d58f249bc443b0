//! Loops that cannot end, and long ones that can.

use super::*;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Release};

#[test]
fn a_wait_that_cannot_end_is_reported_at_its_loop() {
    let spin = below(4);
    assert_found(&[&spin, "never ends", "another item"], |queue| {
        let lock = Buffer::<u32>::new(1)?;
        let hold = kernel!(|_i| {
            while lock.atomic(0).swap(1, Acquire) == 1 {}
            lock.atomic(0).store(0, Release);
        });
        queue.parallel_for(2, hold)
    });
    assert_found(&["never ends"], |queue| {
        let arrived = Buffer::<u32>::new(1)?;
        let meet = kernel!(|item: NdItem<1>| {
            if item.group().leader() {
                arrived.atomic(0).fetch_add(1, AcqRel);
                while arrived.atomic(0).load(Acquire) < 2 {}
            }
            item.barrier();
        });
        queue.parallel_for(NdRange::new(128, 64), meet)
    });
}

#[test]
fn a_long_loop_is_not_taken_for_an_endless_one() {
    let count = |step: u32| {
        move |queue: &Queue| {
            let out = Buffer::<u32>::new(1)?;
            let count = kernel!(|| {
                let mut counters = [0; 20];
                while counters[19] < 5000 {
                    counters[19] += step;
                }
                out[0] = counters[19];
            });
            queue.single_task(count)
        }
    };
    assert_clean(count(1));
    assert_found(&["never ends for the task"], count(0));
}

#[test]
fn a_loop_that_stores_the_same_again_is_endless() {
    assert_found(&["never ends", "nearer to its end"], |queue| {
        let cells = Buffer::<usize>::new(64)?;
        queue.parallel_for(
            32,
            kernel!(|i| while i < cells.len() {
                cells[i] = i
            }),
        )
    });
}

#[test]
fn a_cycle_of_many_rounds_is_blamed_on_the_loop_that_holds_it() {
    let outer = below(4);
    assert_found(&[&outer, "never ends"], |queue| {
        let collatz = kernel!(|i| {
            let mut value = i + 1;
            while value != 0 {
                value = 3 * value + 1;
                while value & 3 == 0 || value & 1 == 0 && value > 2 {
                    value /= 2;
                }
            }
        });
        queue.parallel_for(32, collatz)
    });
}

#[test]
fn a_loop_with_a_barrier_is_endless_only_if_the_whole_group_stands_still() {
    let place = below(5);
    let count = |step: u32| {
        move |queue: &Queue| {
            let count = kernel!(|item: NdItem<1>| {
                let mut own = 0;
                while item.group().all(own < 3000) {
                    own += if item.local_id(0) == 32 { step } else { 0 };
                    item.barrier();
                }
            });
            queue.parallel_for(NdRange::new(33, 33), count)
        }
    };
    assert_clean(count(1));
    assert_found(&[&place, "never ends"], count(0));
}

#[test]
fn an_unwritten_count_of_rounds_is_not_waited_for() {
    assert_found(&["`rounds[1]`, which was never written"], |queue| {
        let rounds = Buffer::<u64>::new(2)?;
        queue.submit(|h| {
            let rounds = h.write_no_init(&rounds);
            h.single_task(kernel!(|| rounds[0] = 1))
        })?;
        queue.parallel_for(2, kernel!(|i| (0..rounds[i]).for_each(|round| assert!(round < u64::MAX))))
    });
}
