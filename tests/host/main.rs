//! What the host promises and other devices do not: an item may wait for any other of its group.

use std::sync::atomic::Ordering::Relaxed;
use sycl_rs::Result;
use sycl_rs::prelude::*;

const GROUPS: usize = 3;
/// One sub-group, a ragged second, and several.
const GROUP_SIZES: [usize; 3] = [8, 40, 128];

fn host() -> Result<Queue> {
    Queue::builder().device(&Device::host()).build()
}

#[test]
fn each_item_waits_for_the_one_after_it() -> Result<()> {
    for size in GROUP_SIZES {
        let turns = Buffer::from(vec![size as u32; GROUPS]);
        let order = Buffer::<u32>::new(GROUPS * size)?;
        let count_down = kernel!(|item: NdItem<1>| {
            let own = item.local_id(0) as u32;
            let turn = turns.atomic(item.group_id(0));
            while turn.load(Relaxed) != own + 1 {}
            order[item.global_id(0)] = turn.fetch_sub(1, Relaxed);
        });
        host()?.parallel_for(NdRange::new(GROUPS * size, size), count_down)?;
        assert_eq!(order.to_vec()?, Vec::from_iter((0..GROUPS * size).map(|id| (id % size + 1) as u32)));
    }
    Ok(())
}

/// The items come to each barrier and collective one by one, with values of every width that must survive.
#[test]
fn items_that_took_a_lock_in_turns_meet_again() -> Result<()> {
    const ROUNDS: usize = 3;
    for size in GROUP_SIZES {
        let locks = Buffer::<u32>::new(GROUPS)?;
        let counts = Buffer::<u64>::new(GROUPS)?;
        let results = Buffer::<[u64; 4]>::new(GROUPS * size)?;
        let take_turns = kernel!(|item: NdItem<1>| {
            let group = item.group_id(0);
            let own = item.local_id(0);
            let mut seen = [0u64; ROUNDS];
            let mut is_odd = own % 2 == 1;
            let mut peers = 0u32;
            for round in 0..ROUNDS {
                while locks.atomic(group).swap(1, Relaxed) == 1 {}
                counts[group] += 1;
                seen[(round + own) % ROUNDS] = round as u64 + 1;
                is_odd = !is_odd;
                locks.atomic(group).store(0, Relaxed);
                peers += item.sub_group().reduce(1u32, Plus);
            }
            item.barrier();
            results[item.global_id(0)] = [counts[group], seen[own % ROUNDS], is_odd as u64, peers as u64];
        });
        host()?.parallel_for(NdRange::new(GROUPS * size, size), take_turns)?;
        for (id, result) in results.to_vec()?.into_iter().enumerate() {
            let own = id % size;
            let peers = (size - own / 32 * 32).min(32);
            assert_eq!(
                result,
                [ROUNDS * size, 1, (own + ROUNDS) % 2, ROUNDS * peers].map(|number| number as u64),
                "{id}"
            );
        }
    }
    Ok(())
}

#[test]
fn an_item_waits_for_the_other_arm_of_a_branch() -> Result<()> {
    for size in GROUP_SIZES {
        let flags = Buffer::<u32>::new(GROUPS)?;
        let sums = Buffer::<u32>::new(GROUPS * size)?;
        let hand_over = kernel!(|item: NdItem<1>| {
            let flag = flags.atomic(item.group_id(0));
            let value = if item.local_id(0) < 3 {
                while flag.load(Relaxed) == 0 {}
                flag.load(Relaxed)
            } else {
                flag.store(7, Relaxed);
                1
            };
            sums[item.global_id(0)] = item.group().reduce(value, Plus);
        });
        host()?.parallel_for(NdRange::new(GROUPS * size, size), hand_over)?;
        assert_eq!(sums.to_vec()?, vec![3 * 7 + size as u32 - 3; GROUPS * size]);
    }
    Ok(())
}

/// The inner loop's lanes leave one by one, which must not hide that the outer loop is stuck.
#[test]
fn an_item_works_while_it_waits() -> Result<()> {
    const SIZE: usize = 8;
    let flag = Buffer::<u32>::new(1)?;
    let digits = Buffer::<u32>::new(SIZE)?;
    let count_digits = kernel!(|item: NdItem<1>| {
        let own = item.local_id(0);
        if own > 0 {
            loop {
                let mut rest = own;
                digits[own] = 0;
                while rest > 0 {
                    rest /= 2;
                    digits[own] += 1;
                }
                if flag.atomic(0).load(Relaxed) == 1 {
                    break;
                }
            }
        } else {
            flag.atomic(0).store(1, Relaxed);
        }
    });
    host()?.parallel_for(NdRange::new(SIZE, SIZE), count_digits)?;
    assert_eq!(digits.to_vec()?, [0, 1, 2, 2, 3, 3, 3, 3]);
    Ok(())
}
