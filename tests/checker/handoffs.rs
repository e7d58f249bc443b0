//! Data that atomics hand from one item to another.

use super::*;
use std::sync::atomic::Ordering::{self, AcqRel, Acquire, Relaxed, Release};

/// Each group writes a partial result, and the last to finish adds them up and resets the counter.
fn last_group_adds(ordering: Ordering, is_wide: bool, waits: bool) -> impl Fn(&Queue) -> Result<Event> {
    move |queue| {
        let (done, partials, sums) = (Buffer::<u32>::new(1)?, Buffer::<u32>::new(320)?, Buffer::<u32>::new(40)?);
        let add = kernel!(|item: NdItem<1>| {
            partials[item.global_id(0)] = 1;
            if waits {
                item.barrier();
            }
            let mut ticket = 0;
            if item.group().leader() && is_wide {
                ticket = done.atomic(0).fetch_add(1, ordering);
            } else if item.group().leader() {
                ticket = done.atomic(0).with_scope(MemoryScope::WorkGroup).fetch_add(1, ordering);
            }
            let is_last = item.group().any(ticket == 7);
            item.barrier();
            if is_last {
                sums[item.local_id(0)] = (0..8).map(|group| partials[group * 40 + item.local_id(0)]).sum();
                if item.local_id(0) == 39 {
                    done[0] = 0;
                }
            }
        });
        queue.parallel_for(NdRange::new(320, 40), add)
    }
}

#[test]
fn a_counter_hands_over_what_barriers_gathered() {
    assert_clean(last_group_adds(AcqRel, true, true));
    for (ordering, is_wide, waits) in [
        (Relaxed, true, true),
        (Release, true, true),
        (Acquire, true, true),
        (AcqRel, false, true),
        (AcqRel, true, false),
    ] {
        assert_found(&["race on `partials["], last_group_adds(ordering, is_wide, waits));
    }
}

#[test]
fn a_sub_group_may_wait_for_another_of_its_group() {
    let pass = |store: Ordering, is_late: bool| {
        move |queue: &Queue| {
            let (flag, data) = (Buffer::<u32>::new(1)?, Buffer::<u32>::new(2)?);
            let pass = kernel!(|item: NdItem<1>| {
                if item.local_id(0) == 40 {
                    data[usize::from(is_late)] = 7;
                    flag.atomic(0).with_scope(MemoryScope::WorkGroup).store(1, store);
                    if is_late {
                        data[0] = 7;
                    }
                } else if item.local_id(0) == 0 {
                    while flag.atomic(0).with_scope(MemoryScope::WorkGroup).load(Acquire) == 0 {}
                    assert!(data[0] == 7);
                }
            });
            queue.parallel_for(NdRange::new(64, 64), pass)
        }
    };
    assert_clean(pass(Release, false));
    assert_found(&["race on `data[0]`", "`Release`"], pass(Relaxed, false));
    assert_found(&["race on `data[0]`"], pass(Release, true));
}

#[test]
fn a_lock_that_is_given_back_inside_its_loop_protects_its_data() -> Result<()> {
    let (lock, total) = (Buffer::<u32>::new(1)?, Buffer::<u32>::new(1)?);
    let add = kernel!(|_i| {
        let mut is_done = false;
        while !is_done {
            if lock.atomic(0).compare_exchange(0, 1, Acquire, Relaxed).is_ok() {
                total[0] += 1;
                lock.atomic(0).store(0, Release);
                is_done = true;
            }
        }
    });
    assert_clean(|queue| queue.parallel_for(500, add));
    assert_eq!(total.to_vec()?, [4 * 500]);
    Ok(())
}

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
