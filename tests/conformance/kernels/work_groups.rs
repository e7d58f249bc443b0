//! Ids, local memory and barriers.

use sycl_rs::prelude::*;
use sycl_rs::{Group, Result};

#[test]
fn ids_are_row_major_for_any_group_size() -> Result<()> {
    let (global, local) = ([4, 6, 10], [2, 3, 5]);
    let ids = Buffer::<[usize; 6]>::new(240)?;
    Queue::new()?.parallel_for(
        NdRange::new(global, local),
        kernel!(|item: NdItem<3>| {
            let group = item.group();
            let digits = |of: [usize; 3]| of[0] * 10_000 + of[1] * 100 + of[2];
            ids[item.global_linear_id()] = [
                digits(std::array::from_fn(|axis| item.global_id(axis))),
                digits(std::array::from_fn(|axis| group.local_id(axis) + 10 * item.group_id(axis))),
                (0..3).map(|axis| item.global_range(axis) * group.group_range(axis) + item.local_range(axis)).sum(),
                item.local_linear_id(),
                group.group_linear_id(),
                group.local_linear_range() + group.leader() as usize,
            ];
        }),
    )?;
    for (linear, got) in ids.to_vec()?.into_iter().enumerate() {
        let [z, y, x] = [linear / 60, linear / 10 % 6, linear % 10];
        let within = (z % 2 * 3 + y % 3) * 5 + x % 5;
        let mixed = (z % 2 + z / 2 * 10) * 10_000 + (y % 3 + y / 3 * 10) * 100 + x % 5 + x / 5 * 10;
        let group = (z / 2 * 2 + y / 3) * 2 + x / 5;
        assert_eq!(got, [z * 10_000 + y * 100 + x, mixed, 50, within, group, 30 + usize::from(within == 0)]);
    }
    Ok(())
}

#[device]
#[derive(Clone, Copy)]
struct Ring {
    turns: usize,
}

#[device]
impl Ring {
    fn rotate<const D: usize>(&mut self, group: &Group<D>, cells: LocalAccessor<usize>, value: usize) -> usize {
        self.turns += 1;
        cells[group.local_linear_id()] = value;
        group.barrier();
        let next = cells[(group.local_linear_id() + 1) % cells.len()];
        group.barrier();
        next
    }
}

#[test]
fn a_method_may_hold_a_barrier() -> Result<()> {
    let out = Buffer::<usize, 2>::new([2, 6])?;
    Queue::new()?.submit(|h| {
        let (out, cells) = (h.write_no_init(&out), h.local(6));
        h.parallel_for(
            NdRange::new([2, 6], [2, 3]),
            kernel!(|item: NdItem<2>| {
                let (mut ring, mut value) = (Ring { turns: 0 }, item.local_linear_id());
                while ring.turns <= item.group_id(1) {
                    value = ring.rotate(&item.group(), cells, value);
                }
                out[[item.global_id(0), item.global_id(1)]] = value;
            }),
        )
    })?;
    assert_eq!(out.to_vec()?, [1, 2, 3, 2, 3, 4, 4, 5, 0, 5, 0, 1]);
    Ok(())
}

#[test]
fn a_doubling_stride_tree_finds_the_extremes() -> Result<()> {
    let values: Vec<i32> = (0..512).map(|i| i * 7919 % 1009 - 500).collect();
    let (input, out) = (Buffer::from_slice(&values), Buffer::<[i32; 2]>::new(2)?);
    Queue::new()?.submit(|h| {
        let (input, out, tree) = (h.read(&input), h.write(&out), h.local::<[i32; 2], 1>(256));
        h.parallel_for(
            NdRange::new(512, 256),
            kernel!(|item| {
                tree[item.local_id(0)] = [input[item.global_id(0)]; 2];
                let mut stride = 1;
                while stride < item.local_range(0) {
                    item.barrier();
                    if item.local_id(0) % (2 * stride) == 0 {
                        let ([low, high], [other_low, other_high]) =
                            (tree[item.local_id(0)], tree[item.local_id(0) + stride]);
                        tree[item.local_id(0)] = [low.min(other_low), high.max(other_high)];
                    }
                    stride *= 2;
                }
                if item.local_id(0) > 0 {
                    return;
                }
                out[item.group_id(0)] = tree[0];
            }),
        )
    })?;
    let extremes = values.chunks(256).map(|half| [*half.iter().min().unwrap(), *half.iter().max().unwrap()]);
    assert_eq!(out.to_vec()?, extremes.collect::<Vec<_>>());
    Ok(())
}

#[test]
fn local_accessors_swap_roles_and_copies_of_one_are_one() -> Result<()> {
    let sums = Buffer::<usize>::new(13)?;
    Queue::new()?.submit(|h| {
        let (sums, ping, pong) = (h.write(&sums), h.local::<usize, 1>(13), h.local::<usize, 1>(13));
        let also_ping = ping;
        h.parallel_for(
            NdRange::new(13, 13),
            kernel!(|item| {
                let (me, mut from, mut to) = (item.local_id(0), ping, pong);
                also_ping[me] = me;
                for level in 0..4 {
                    item.barrier();
                    to[me] = from[me] + if me >= 1 << level { from[me - (1 << level)] } else { 0 };
                    (from, to) = (to, from);
                }
                sums[me] = from[me];
            }),
        )
    })?;
    assert_eq!(sums.to_vec()?, (0..13).map(|i| i * (i + 1) / 2).collect::<Vec<_>>());
    Ok(())
}

#[test]
fn a_barrier_orders_global_memory_and_may_depend_on_uniform_data() -> Result<()> {
    let (cells, rounds) = (Buffer::from((0..16).collect::<Vec<usize>>()), Buffer::from(vec![1, 3]));
    Queue::new()?.parallel_for(
        NdRange::new(16, 8),
        kernel!(|item| {
            let (me, next) = (item.global_id(0), item.group_id(0) * 8 + (item.local_id(0) + 1) % 8);
            // SAFETY: the quotient is the group's id.
            let group = unsafe { assume_uniform(me / 8) };
            for _ in 0..rounds[group] {
                let value = cells[next];
                item.barrier();
                cells[me] = value;
                item.barrier();
            }
        }),
    )?;
    assert_eq!(cells.to_vec()?, [1, 2, 3, 4, 5, 6, 7, 0, 11, 12, 13, 14, 15, 8, 9, 10]);
    Ok(())
}

#[test]
fn large_groups_run_however_many_registers_an_item_wants() -> Result<()> {
    const HELD: usize = 160;
    let queue = Queue::new()?;
    let largest = queue.device().max_work_group_size().min(1024);
    // Five sizes, so that some get the program that is not compiled for one geometry.
    for size in [largest, largest / 2, largest / 4 + 1, largest / 2 + 1, largest - 1] {
        let inputs = Vec::from_iter((0..(size + HELD) as u32).map(|at| at.wrapping_mul(0x9e37_79b9)));
        let (cells, out) = (Buffer::from(inputs.clone()), Buffer::<u32>::new(size)?);
        queue.submit(|h| {
            let (cells, out, tile) = (h.read_write(&cells), h.write(&out), h.local::<u32, 1>(size));
            let mix = kernel!(|item: NdItem<1>| {
                let (me, mut held) = (item.local_id(0), [0u32; HELD]);
                for at in 0..HELD {
                    held[at] = cells[me + at];
                }
                tile[me] = held[0];
                item.barrier();
                // The loads cannot be put off past this store, so all their values are alive at once.
                cells[me] = 0;
                let mut sum = tile[size - 1 - me];
                for at in 0..HELD {
                    sum = sum.wrapping_mul(31) ^ held[at];
                }
                out[me] = sum;
            });
            assert!(h.compile(NdRange::new(size, size), mix)?.max_work_group_size() >= size);
            Ok(h.parallel_for(NdRange::new(size, size), mix))
        })?;
        let mixed =
            |me: usize| inputs[me..me + HELD].iter().fold(inputs[size - 1 - me], |sum, x| sum.wrapping_mul(31) ^ x);
        assert_eq!(out.to_vec()?, Vec::from_iter((0..size).map(mixed)), "groups of {size}");
    }
    Ok(())
}
