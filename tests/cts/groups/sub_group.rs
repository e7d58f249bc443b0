//! `sub_group`, the required sizes of `optional_kernel_features`, and the masks of `extension`.

use super::assert_refused;
use sycl_rs::prelude::*;
use sycl_rs::{ErrorKind, Result};

/// Its last sub-group is short for every size but 1.
const GROUP: usize = 75;
const ITEMS: usize = 2 * GROUP;

fn value_of(item: usize) -> u32 {
    (item * item % 23) as u32
}

fn check_size<const SIZE: usize>() -> Result<()> {
    let queue = Queue::new()?;
    assert!(queue.device().sub_group_sizes().contains(&SIZE));
    let values = Buffer::from_iter((0..ITEMS).map(value_of));
    let places = Buffer::<[usize; 5]>::new(ITEMS)?;
    let results = Buffer::<[u32; 9]>::new(ITEMS)?;
    let range = NdRange::new(ITEMS, GROUP);
    queue.parallel_for(
        range,
        kernel!(
            #[sub_group_size(SIZE)]
            |item: NdItem<1>| {
                let lanes = item.sub_group();
                places[item.global_id(0)] = [
                    lanes.local_id(),
                    lanes.local_range(),
                    lanes.max_local_range(),
                    lanes.group_id(),
                    lanes.group_range(),
                ];
            }
        ),
    )?;
    queue.submit(|h| {
        let shared = h.local::<u32, 1>(GROUP);
        h.parallel_for(
            range,
            kernel!(
                #[sub_group_size(SIZE)]
                |item: NdItem<1>| {
                    let (lanes, value) = (item.sub_group(), values[item.global_id(0)]);
                    shared[item.local_id(0)] = value;
                    lanes.barrier();
                    results[item.global_id(0)] = [
                        shared[item.local_id(0) - lanes.local_id()],
                        lanes.reduce(value, Plus),
                        lanes.exclusive_scan(value, Plus),
                        lanes.shift_left(value, 1),
                        lanes.broadcast(value, lanes.local_range() - 1),
                        lanes.ballot(value % 2 == 1),
                        lanes.any(value == 4) as u32,
                        lanes.all(value != 9) as u32,
                        item.group().inclusive_scan(value, Plus),
                    ];
                }
            ),
        )
    })?;

    for (item, (place, result)) in places.to_vec()?.into_iter().zip(results.to_vec()?).enumerate() {
        let (local_id, lane) = (item % GROUP, item % GROUP % SIZE);
        let size = SIZE.min(GROUP - (local_id - lane));
        assert_eq!(place, [lane, size, SIZE, local_id / SIZE, GROUP.div_ceil(SIZE)], "item {item} by {SIZE}");
        let team = Vec::from_iter((item - lane..item - lane + size).map(value_of));
        let expected = [
            team[0],
            team.iter().sum(),
            team[..lane].iter().sum(),
            team[(lane + 1).min(size - 1)],
            team[size - 1],
            team.iter().enumerate().map(|(lane, value)| (value % 2) << lane).sum(),
            team.contains(&4).into(),
            (!team.contains(&9)).into(),
            (item - local_id..=item).map(value_of).sum(),
        ];
        assert_eq!(result, expected, "item {item} by {SIZE}");
    }
    Ok(())
}

#[test]
fn each_required_size_is_honoured() -> Result<()> {
    check_size::<1>()?;
    check_size::<2>()?;
    check_size::<4>()?;
    check_size::<8>()?;
    check_size::<16>()?;
    check_size::<32>()
}

#[test]
fn another_size_is_refused_by_name() -> Result<()> {
    let (queue, range) = (Queue::new()?, NdRange::new(64, 64));
    let wide = queue.parallel_for(
        range,
        kernel!(
            #[sub_group_size(64)]
            |item: NdItem<1>| item.barrier()
        ),
    );
    assert_refused(wide, &["sub_group.rs:", "sub_group_size(64)", "16, 32"]);
    assert_refused(
        queue.parallel_for(
            range,
            kernel!(
                #[sub_group_size(0)]
                |item: NdItem<1>| item.barrier()
            ),
        ),
        &["size(0)"],
    );
    Ok(())
}

#[test]
fn the_halves_of_a_warp_may_take_their_own_paths() -> Result<()> {
    let queue = Queue::new()?;
    let sums = Buffer::<usize>::new(64)?;
    queue.parallel_for(
        NdRange::new(64, 64),
        kernel!(
            #[sub_group_size(16)]
            |item: NdItem<1>| {
                let (lanes, id) = (item.sub_group(), item.local_id(0));
                for _ in 0..id / 16 {
                    sums[id] += lanes.reduce(id, Plus) + lanes.ballot(id % 16 < 2) as usize;
                }
            }
        ),
    )?;
    let expected = |id: usize| id / 16 * ((id / 16 * 16..id / 16 * 16 + 16).sum::<usize>() + 0b11);
    assert_eq!(sums.to_vec()?, Vec::from_iter((0..64).map(expected)));

    let fault = queue.parallel_for(
        NdRange::new(64, 64),
        kernel!(
            #[sub_group_size(16)]
            |item: NdItem<1>| {
                if item.local_id(0) / 16 == 1 {
                    sums[item.local_id(0)] = item.sub_group().broadcast(1, 16);
                }
            }
        ),
    )?;
    assert_eq!(fault.wait().unwrap_err().kind(), ErrorKind::KernelFault);
    Ok(())
}

#[test]
fn a_kernel_with_small_sub_groups_can_reduce() -> Result<()> {
    let leaders = kernel!(
        #[sub_group_size(4)]
        |item: NdItem<1>| item.sub_group().leader() as u32
    );
    assert_eq!(Queue::new()?.reduce(NdRange::new(30, 10), Plus, leaders)?, 9);
    assert_eq!(
        Queue::new()?.reduce(
            100,
            Plus,
            kernel!(
                #[sub_group_size(4)]
                |i| i
            )
        )?,
        4950
    );
    Ok(())
}
