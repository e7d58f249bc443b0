//! Races that barriers do and do not prevent, and what is said of them.

use super::*;
use std::sync::atomic::Ordering::Relaxed;

#[test]
fn a_race_names_both_items_both_lines_and_the_cure() {
    let (write, read) = (below(8), below(12));
    let rotate = |queue: &Queue, waits: bool| {
        let out = Buffer::<usize>::new(128)?;
        queue.submit(|h| {
            let ring = h.local::<usize, 1>(64);
            let rotate = kernel!(
                #[name = "rotate"]
                |item: NdItem<1>| {
                    ring[item.local_id(0)] = item.global_id(0);
                    if waits {
                        item.barrier();
                    }
                    out[item.global_id(0)] = ring[(item.local_id(0) + 32) % 64];
                }
            );
            h.parallel_for(NdRange::new(128, 64), rotate)
        })
    };
    assert_eq!(
        assert_found(&[&write, &read, "barrier"], |queue| rotate(queue, false)),
        format!(
            "{write}: data race on `ring[32]` in local memory: work-item 32 writes it here, and work-item 0 read it at \
             {read} (in kernel `rotate`). Put `item.barrier()` between the two"
        )
    );
    assert_clean(|queue| rotate(queue, true));
}

#[test]
fn a_barrier_orders_its_own_team_and_no_other() {
    let exchange = |gap: usize, whole: bool| {
        move |queue: &Queue| {
            let (cells, out) = (Buffer::<u32>::new(128)?, Buffer::<u32>::new(128)?);
            let exchange = kernel!(|item: NdItem<1>| {
                cells[item.global_id(0)] = 1;
                if whole {
                    item.barrier()
                } else {
                    item.sub_group().barrier()
                }
                out[item.global_id(0)] = cells[item.global_id(0) ^ gap];
            });
            queue.parallel_for(NdRange::new(128, 64), exchange)
        }
    };
    assert_clean(exchange(16, false));
    assert_found(&["race", "orders only its own items"], exchange(32, false));
    assert_clean(exchange(32, true));
    assert_found(&["of group 0", "of group 1", "orders only one group"], exchange(64, true));
}

#[test]
fn a_collective_orders_no_memory() {
    assert_found(&["race", "Neither a collective"], |queue| {
        let (cells, out) = (Buffer::<u32>::new(32)?, Buffer::<u32>::new(32)?);
        let shuffle = kernel!(|item: NdItem<1>| {
            cells[item.global_id(0)] = 1;
            let sum = item.sub_group().reduce(1, Plus);
            out[item.global_id(0)] = sum + cells[item.global_id(0) ^ 1];
        });
        queue.parallel_for(NdRange::new(32, 32), shuffle)
    });
}

#[test]
fn the_cure_suits_the_race() {
    let cells = || Buffer::<u32>::new(70);
    assert_found(&["update can be lost", "`bins.atomic(..)`"], |queue| {
        let (bins, keys) = (cells()?, Buffer::from_iter((0..64usize).map(|i| i % 40)));
        queue.parallel_for(64, kernel!(|i| bins[keys[i]] = bins[keys[i]].wrapping_add(1)))
    });
    assert_found(&["`pairs[0][1]`", "update can be lost", "one number of 32 or 64 bits"], |queue| {
        let pairs = Buffer::<[u32; 2]>::new(1)?;
        queue.parallel_for(64, kernel!(|_i| pairs[0][1] += 1))
    });
    assert_found(&["an element of its own"], |queue| {
        let flag = cells()?;
        queue.parallel_for(64, kernel!(|_i| flag[0] = 1))
    });
    assert_found(&["another buffer"], |queue| {
        let heat = cells()?;
        queue.parallel_for(64, kernel!(|i| heat[i] += heat[i + 1]))
    });
    assert_found(&["atomically", "Only one of the two is atomic"], |queue| {
        let total = cells()?;
        let clear_and_add = kernel!(|i| {
            if i == 0 {
                total[0] = 0;
            }
            total.atomic(0).fetch_add(1, Relaxed);
        });
        queue.parallel_for(64, clear_and_add)
    });
}

#[test]
fn a_race_is_seen_through_aliases_windows_and_helpers() {
    #[device]
    fn put(to: Accessor<u8, 2>, at: [usize; 2]) {
        to[at] = 1;
    }
    let helper = format!("{}:{}", file!(), line!() - 2);
    assert_found(&["which is the same memory", "`left", "`right"], |queue| {
        let all = Buffer::<u16>::new(100)?;
        let (left, right) = (all.sub_buffer(0..51)?, all.sub_buffer(49..100)?);
        queue.parallel_for(50, kernel!(|i| left[i] = right[i]))
    });
    assert_found(&[&helper, "`grid[[", "work-item ["], |queue| {
        let grid = Buffer::<u8, 2>::new([4, 40])?;
        queue.parallel_for([4, 40], kernel!(|[y, x]| put(grid, [y / 2, x])))
    });
}

#[test]
fn neighbouring_fields_lanes_and_bytes_do_not_race() {
    #[derive(Clone, Copy, DeviceCopy)]
    #[repr(C)]
    struct Mixed {
        small: [u8; 3],
        large: u64,
        lanes: Float3,
    }
    let touch = |last: usize| {
        move |queue: &Queue| {
            let all = Buffer::<Mixed>::new(2)?;
            let touch = kernel!(|i| match i {
                0..3 => all[1].small[i] += 1,
                3 => all[1].large += 1,
                4..7 => all[1].lanes[i - 4] += 1.0,
                _ => all[last].lanes = Float3::splat(1.0),
            });
            queue.parallel_for(8, touch)
        }
    };
    assert_clean(touch(0));
    assert_found(&["race on `all[1].lanes", "work-item 7"], touch(1));
}

#[test]
fn the_ids_of_a_reduction_race_though_one_item_takes_both() {
    let sum = |modulus: usize| {
        move |queue: &Queue| {
            let (total, cells) = (Buffer::<u32>::new(1)?, Buffer::<u32>::new(64)?);
            queue.submit(|h| {
                let total = h.reduction(&total, Plus);
                let sum = kernel!(|i| {
                    cells[i % modulus] = 1;
                    total.combine(1);
                });
                h.parallel_for(33, sum)
            })
        }
    };
    assert_clean(sum(33));
    assert_found(&["work-item 32 writes", "work-item 0 wrote"], sum(32));
}
