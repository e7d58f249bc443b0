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
fn an_update_that_acquires_and_releases_passes_on_from_one_scope_to_the_other() {
    let relay = |acquires: bool| {
        move |queue: &Queue| {
            let (flag, data) = (Buffer::<u32>::new(1)?, Buffer::<u32>::new(1)?);
            let relay = kernel!(|item: NdItem<1>| {
                let (group, near) = (item.group_id(0), flag.atomic(0).with_scope(MemoryScope::WorkGroup));
                if (group, item.local_id(0)) == (0, 0) {
                    data[0] = 7;
                    near.fetch_add(1, Release);
                } else if (group, item.local_id(0)) == (0, 32) {
                    while near.load(Relaxed) == 0 {}
                    match acquires {
                        true => flag.atomic(0).fetch_add(1, AcqRel),
                        false => flag.atomic(0).fetch_add(1, Release),
                    };
                } else if (group, item.local_id(0)) == (1, 0) && flag.atomic(0).load(Acquire) == 2 {
                    assert!(data[0] == 7);
                }
            });
            queue.parallel_for(NdRange::new(128, 64), relay)
        }
    };
    assert_clean(relay(true));
    // Seed 0 runs the second group last.
    assert!(findings(relay(false))[0].as_ref().is_some_and(|finding| finding.contains("race on `data[0]`")));
}

#[test]
fn a_fence_works_only_in_its_own_direction() {
    let pass = |are_swapped: [bool; 2]| {
        move |queue: &Queue| {
            let (flag, data, [writer, reader]) = (Buffer::<u32>::new(1)?, Buffer::<u32>::new(1)?, are_swapped);
            let pass = kernel!(|item: NdItem<1>| {
                if item.local_id(0) == 40 {
                    data[0] = 7;
                    match writer {
                        true => atomic_fence(Acquire, MemoryScope::Device),
                        false => atomic_fence(Release, MemoryScope::Device),
                    }
                    flag.atomic(0).store(1, Relaxed);
                } else if item.local_id(0) == 0 {
                    while flag.atomic(0).load(Relaxed) == 0 {}
                    match reader {
                        true => atomic_fence(Release, MemoryScope::Device),
                        false => atomic_fence(Acquire, MemoryScope::Device),
                    }
                    assert!(data[0] == 7);
                }
            });
            queue.parallel_for(NdRange::new(64, 64), pass)
        }
    };
    assert_clean(pass([false, false]));
    assert_found(&["race on `data[0]`"], pass([true, false]));
    assert_found(&["race on `data[0]`"], pass([false, true]));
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
fn a_counted_loop_may_wait_too() {
    assert_clean(|queue| {
        let flag = Buffer::<u32>::new(1)?;
        let pass = kernel!(|item: NdItem<1>| {
            if item.local_id(0) == 40 {
                flag.atomic(0).store(1, Release);
            } else if item.local_id(0) == 0 {
                assert!((0..100_000).any(|_| flag.atomic(0).load(Acquire) == 1));
            }
        });
        queue.parallel_for(NdRange::new(64, 64), pass)
    });
}

/// It would take minutes if each read searched all the way back to the first group.
#[test]
fn data_is_handed_along_a_long_line_of_groups() {
    const GROUPS: usize = 4000;
    let relay = |broken: usize| {
        move |queue: &Queue| {
            let (next, flags, table) = (Buffer::<u32>::new(1)?, Buffer::<u32>::new(GROUPS)?, Buffer::<u32>::new(8)?);
            let relay = kernel!(|item: NdItem<1>| {
                let mut ticket = 0;
                if item.group().leader() {
                    ticket = next.atomic(0).fetch_add(1, Relaxed) as usize;
                    while ticket > 0 && flags.atomic(ticket - 1).load(Acquire) == 0 {}
                }
                let ticket = item.group().broadcast(ticket, 0);
                item.barrier();
                if ticket == 0 {
                    table[item.local_id(0)] = 1;
                }
                assert!(table[item.local_id(0)] == 1);
                item.barrier();
                if item.group().leader() {
                    flags.atomic(ticket).store(1, if ticket == broken { Relaxed } else { Release });
                }
            });
            queue.parallel_for(NdRange::new(8 * GROUPS, 8), relay)
        }
    };
    assert_clean(relay(GROUPS));
    assert_found(&["race on `table["], relay(0));
}

#[test]
fn one_item_gathers_from_many_flags() {
    const ITEMS: usize = 10_000;
    let gather = |skipped: usize| {
        move |queue: &Queue| {
            let (next, flags, parts) = (Buffer::<u32>::new(1)?, Buffer::<u32>::new(ITEMS)?, Buffer::<u32>::new(ITEMS)?);
            let gather = kernel!(|_item: NdItem<1>| {
                let ticket = next.atomic(0).fetch_add(1, Relaxed) as usize;
                parts[ticket] = 1;
                flags.atomic(ticket).store(1, Release);
                if ticket == ITEMS - 1 {
                    (0..ITEMS).filter(|&at| at != skipped).for_each(|at| while flags.atomic(at).load(Acquire) == 0 {});
                    assert!((0..ITEMS).all(|at| parts[at] == 1));
                }
            });
            queue.parallel_for(NdRange::new(ITEMS, 1), gather)
        }
    };
    assert_clean(gather(ITEMS));
    assert_found(&["race on `parts[7000]`"], gather(7000));
}
