//! Sub-groups that take different paths. Every device has the same sub-groups, so all give the same results.

use super::assert_error;
use std::sync::atomic::Ordering::Relaxed;
use sycl_rs::prelude::*;
use sycl_rs::{ErrorKind, Result, SubGroup};

const WIDTH: usize = 32;
/// The groups of a launch whose paths are random.
const GROUPS: usize = 4;

/// Whole rows, short rows, one sub-group that is not full, and a last one with a single item.
const SHAPES: [[usize; 3]; 7] = [[1, 1, 96], [1, 1, 75], [1, 2, 64], [1, 5, 13], [3, 4, 7], [1, 1, 7], [2, 40, 1]];

#[test]
fn sub_groups_are_runs_of_32_in_every_kernel_and_shape() -> Result<()> {
    let queue = Queue::new()?;
    for shape in SHAPES {
        let size: usize = shape.iter().product();
        let asked = Buffer::<[usize; 5]>::new(size)?;
        let counted = Buffer::<usize>::new(size)?;
        let ask = kernel!(|item: NdItem<3>| {
            let lanes = item.sub_group();
            asked[item.local_linear_id()] =
                [lanes.group_id(), lanes.local_id(), lanes.local_range(), lanes.max_local_range(), lanes.group_range()];
        });
        let count = kernel!(|item: NdItem<3>| {
            let lanes = item.sub_group();
            if lanes.group_id().is_multiple_of(2) {
                counted[item.local_linear_id()] = lanes.reduce(1, Plus);
            }
        });
        queue.parallel_for(NdRange::new(shape, shape), ask)?;
        queue.parallel_for(NdRange::new(shape, shape), count)?;
        for (me, (asked, counted)) in asked.to_vec()?.into_iter().zip(counted.to_vec()?).enumerate() {
            let number = me / WIDTH;
            let lanes = WIDTH.min(size - number * WIDTH);
            assert_eq!(asked, [number, me % WIDTH, lanes, WIDTH, size.div_ceil(WIDTH)], "item {me} of {shape:?}");
            assert_eq!(counted, if number.is_multiple_of(2) { lanes } else { 0 }, "item {me} of {shape:?}");
        }
    }
    Ok(())
}

#[device]
fn sum_by_shuffles(lanes: SubGroup, mut value: u32) -> u32 {
    let mut distance = lanes.max_local_range() / 2;
    while distance > 0 {
        value += lanes.permute_by_xor(value, distance);
        distance /= 2;
    }
    value
}

#[test]
fn the_first_sub_group_adds_up_the_sums_of_all() -> Result<()> {
    let totals = Buffer::<u32>::new(3)?;
    Queue::new()?.submit(|h| {
        let totals = h.write(&totals);
        let sums = h.local::<u32, 1>(WIDTH);
        let block_sum = kernel!(|item: NdItem<1>| {
            let lanes = item.sub_group();
            let sum = sum_by_shuffles(lanes, item.global_id(0) as u32);
            if lanes.leader() {
                sums[lanes.group_id()] = sum;
            }
            item.barrier();
            if lanes.group_id() == 0 {
                let own = if lanes.local_id() < lanes.group_range() { sums[lanes.local_id()] } else { 0 };
                let total = sum_by_shuffles(lanes, own);
                if lanes.leader() {
                    totals[item.group_id(0)] = total;
                }
            }
        });
        h.parallel_for(NdRange::new(384, 128), block_sum)
    })?;
    assert_eq!(totals.to_vec()?, [(0..128).sum::<u32>(), (128..256).sum(), (256..384).sum()]);
    Ok(())
}

#[test]
fn each_sub_group_scans_a_row_of_its_own_length() -> Result<()> {
    let lengths = [0, 100, 1, 32, 33, 250, 7];
    let rows = lengths.len();
    let starts = Buffer::from_iter((0..=rows).map(|row| lengths[..row].iter().sum::<usize>()));
    let cells = Buffer::from(vec![1u32; lengths.iter().sum()]);
    let scan = kernel!(|item: NdItem<1>| {
        let lanes = item.sub_group();
        let row = item.group_id(0) * lanes.group_range() + lanes.group_id();
        if row >= rows {
            return;
        }
        let end = starts[row + 1];
        let mut carry = 0;
        for first in (starts[row]..end).step_by(lanes.local_range()) {
            let at = first + lanes.local_id();
            let total = carry + lanes.inclusive_scan(if at < end { cells[at] } else { 0 }, Plus);
            carry = lanes.broadcast(total, lanes.local_range() - 1);
            if at < end {
                cells[at] = total;
            }
        }
    });
    Queue::new()?.parallel_for(NdRange::new(225, 75), scan)?;
    assert_eq!(cells.to_vec()?, Vec::from_iter(lengths.into_iter().flat_map(|length| 1..=length as u32)));
    Ok(())
}

#[test]
fn a_sub_group_that_skips_a_branch_has_none_of_its_effects() -> Result<()> {
    let visits = Buffer::<u32>::new(1)?;
    let out = Buffer::<Float4>::new(WIDTH)?;
    let source = 20;
    let kernel = kernel!(|item: NdItem<1>| {
        let lanes = item.sub_group();
        let number = lanes.group_id();
        // The others would divide by zero, index past the end, and name an item that they lack.
        if number == 1 {
            let scaled = Float4::new(1.0, 2.0, 3.0, 4.0) * (lanes.local_id() / number) as f32;
            let shared = lanes.broadcast(lanes.local_id() as f32, source);
            visits.atomic(0).fetch_add(1, Relaxed);
            lanes.barrier();
            out[item.local_id(0) - WIDTH] = scaled * shared;
        }
    });
    Queue::new()?.parallel_for(NdRange::new(70, 70), kernel)?;
    assert_eq!(visits.to_vec()?, [32]);
    let expected = (0..WIDTH).map(|lane| Float4::new(1.0, 2.0, 3.0, 4.0) * (lane * source) as f32);
    assert_eq!(out.to_vec()?, Vec::from_iter(expected));
    Ok(())
}

#[test]
fn a_fault_on_one_sub_groups_path_is_reported() -> Result<()> {
    let queue = Queue::new()?;
    let rounds = Buffer::from(vec![1, 5, 2]);
    let values = Buffer::<u32>::new(4 * WIDTH + 31)?;
    let kernel = kernel!(|item: NdItem<1>| {
        let lanes = item.sub_group();
        let mut sum = 0;
        for round in 0..rounds[lanes.group_id()] {
            sum += lanes.reduce(values[round * WIDTH + lanes.local_id()], Plus);
        }
        assert_eq!(item.group().reduce(sum, Plus), 0);
    });
    let error = queue.parallel_for(NdRange::new(96, 96), kernel)?.wait().unwrap_err();
    assert_error(&error, ErrorKind::KernelFault, &["index 159 ", "`values`", "work-item 63 "]);
    Ok(())
}

/// Mixes `value` with those of the sub-group, unless the coin says to leave early.
#[device]
fn stir(lanes: SubGroup, coin: u32, value: u32) -> u32 {
    if coin & 1 == 0 {
        return value.rotate_left(3);
    }
    for distance in 1..3 {
        if lanes.any(lanes.shift_left(value, distance).is_multiple_of(37)) {
            return value ^ lanes.reduce(value, BitXor);
        }
    }
    value.wrapping_add(lanes.exclusive_scan(value, Plus))
}

/// Runs a kernel with every kind of jump, in which random coins choose each sub-group's path.
fn wander(queue: &Queue, shape: [usize; 3], coins: &[u32]) -> Result<Vec<u32>> {
    let size: usize = shape.iter().product();
    let coins = Buffer::from_slice(coins);
    let out = Buffer::<u32>::new(GROUPS * size)?;
    queue.submit(|h| {
        let coins = h.read(&coins);
        let out = h.write(&out);
        let ring = h.local::<u32, 1>(size);
        let kernel = kernel!(|item: NdItem<3>| {
            let lanes = item.sub_group();
            let me = item.local_linear_id();
            let own = item.group_linear_id() * size + me;
            let mut next = 64 * (item.group_linear_id() * lanes.group_range() + lanes.group_id());
            let mut x = own as u32;
            for phase in 0..coins[item.group_linear_id()] % 4 {
                ring[me] = x;
                item.barrier();
                x = x.wrapping_mul(31).wrapping_add(ring[(me + 33) % size]);
                item.barrier();
                if coins[next + phase as usize].is_multiple_of(5) {
                    continue;
                }
                'rows: for row in 0..coins[next] % 4 {
                    next += 1;
                    let mut left = coins[next] % 3;
                    while left != 0 {
                        left -= 1;
                        next += 1;
                        match coins[next] % 7 {
                            0 => break,
                            1 => continue 'rows,
                            2 => break 'rows,
                            3 => x ^= lanes.reduce(x, Maximum),
                            4 => x = x.wrapping_add(lanes.select(x, x as usize % 40)),
                            _ => x = stir(lanes, coins[next + 1], x),
                        }
                        if x.is_multiple_of(3) {
                            continue;
                        }
                        x = x.wrapping_add(row);
                    }
                    x = x.wrapping_add(lanes.inclusive_scan(x, Plus));
                }
            }
            x ^= item.group().exclusive_scan(x, BitXor);
            out[own] = x;
            if coins[next].is_multiple_of(3) {
                return;
            }
            x = stir(lanes, coins[next + 1], x);
            if me % 5 == 1 {
                return;
            }
            out[own] = x;
        });
        h.parallel_for(NdRange::new([GROUPS * shape[0], shape[1], shape[2]], shape), kernel)
    })?;
    out.to_vec()
}

/// Runs a loop in which one arm's shuffles follow each other closely. PoCL 3.1 and 5 would add a barrier inside the arm.
fn shuffle_in_arms(queue: &Queue, shape: [usize; 3], coins: &[u32]) -> Result<Vec<u32>> {
    let size: usize = shape.iter().product();
    let coins = Buffer::from_slice(coins);
    let out = Buffer::<u32>::new(GROUPS * size)?;
    let log = Buffer::<u32>::new(GROUPS * size)?;
    queue.submit(|h| {
        let coins = h.read(&coins);
        let out = h.write(&out);
        let log = h.read_write(&log);
        let slab = h.local::<u32, 1>(size);
        let kernel = kernel!(|item: NdItem<3>| {
            let lanes = item.sub_group();
            let me = item.local_linear_id();
            let own = item.group_linear_id() * size + me;
            let group = item.group_linear_id() * 13;
            let team = (item.group_linear_id() * 7 + lanes.group_id()) * 13;
            let heads = |at: usize, one_in: u32| coins[at % 1024] % one_in < 1;
            let mut x = own as u32;
            x = x.rotate_left(5).wrapping_add(lanes.inclusive_scan(x, BitXor));
            if heads(team + 502, 2) {
                for round in 0..(coins[(team + 724) % 1024] % 4) as usize {
                    if heads(group + 923, 3) {
                        continue;
                    }
                    if heads(team + 586 + round % 16 * 3, 2) {
                        if (lanes.group_id() as u32).is_multiple_of(3) {
                            break;
                        }
                        x = x.rotate_left(5).wrapping_add(lanes.shift_left(x, 3));
                        if lanes.leader() {
                            log[own] ^= x;
                        }
                        x = x.rotate_left(5).wrapping_add(lanes.broadcast(x, lanes.local_range() - 1));
                    } else {
                        let turned = x.rotate_left(5);
                        slab[me] = x;
                        lanes.barrier();
                        // This check cannot be proved, so the kernel also has the code that spreads a fault.
                        let leaders = slab[me - lanes.local_id()];
                        lanes.barrier();
                        x = leaders.wrapping_add(turned);
                        x = x.rotate_left(5).wrapping_add(lanes.exclusive_scan(x, Maximum));
                        if heads(group + 689, 3) {
                            break;
                        }
                        if heads(group + 100, 3) {
                            out[own] = x;
                            return;
                        }
                    }
                    x = x.wrapping_mul(31).wrapping_add(35);
                    if !heads(team + 312 + round % 16 * 29, 3) && heads(team + 109 + round % 16 * 20, 3) {
                        out[own] = x;
                        return;
                    }
                }
            }
            out[own] = x;
        });
        h.parallel_for(NdRange::new([GROUPS * shape[0], shape[1], shape[2]], shape), kernel)
    })?;
    Ok([out.to_vec()?, log.to_vec()?].concat())
}

/// Compares the default device with another, for ten sets of coins. A CPU driver takes seconds to build each shape.
fn compare(run: impl Fn(&Queue, [usize; 3], &[u32]) -> Result<Vec<u32>>, shape: [usize; 3]) -> Result<()> {
    let queue = Queue::new()?;
    let other = if *queue.device() == Device::host() { Device::checker() } else { Device::host() };
    let other = Queue::builder().device(&other).build()?;
    for seed in 0..10 {
        let mut random = fastrand::Rng::with_seed(seed);
        let coins = Vec::from_iter((0..1024).map(|_| random.u32(..)));
        assert_eq!(run(&queue, shape, &coins)?, run(&other, shape, &coins)?, "seed {seed} in groups of {shape:?}");
    }
    Ok(())
}

#[test]
fn random_paths_give_what_they_give_on_another_device() -> Result<()> {
    compare(wander, [1, 1, 75])?;
    compare(wander, [3, 4, 7])
}

#[test]
fn shuffles_in_both_arms_of_a_branch_in_a_loop_give_that_too() -> Result<()> {
    compare(shuffle_in_arms, [1, 2, 64])
}
