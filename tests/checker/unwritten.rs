//! Reads of local and `no_init` memory that nothing has written.

use super::*;
use std::sync::atomic::Ordering::Relaxed;

/// Takes all of `cells` with `no_init`, and writes the first `count`.
fn write_first(queue: &Queue, cells: &Buffer<u32>, count: usize) -> Result<Event> {
    queue.submit(|h| {
        let out = h.write_no_init(cells);
        let first = kernel!(
            #[name = "first"]
            |i| out[i] = 1
        );
        h.parallel_for(count, first)
    })
}

fn read(queue: &Queue, cells: &Buffer<u32>, at: usize) -> Result<Event> {
    let out = Buffer::<u32>::new(1)?;
    queue.single_task(kernel!(|| out[0] = cells[at]))
}

#[test]
fn what_no_init_leaves_alone_is_unwritten_whatever_it_held() {
    let read_at = |at| {
        move |queue: &Queue| {
            let cells = Buffer::from(vec![5; 10]);
            read(queue, &cells, 9)?;
            write_first(queue, &cells, 9)?;
            read(queue, &cells, at)
        }
    };
    assert_clean(read_at(8));
    assert_found(&["reads `cells[9]`, which was never written", "by kernel `first`", "as `out`"], read_at(9));
}

#[test]
fn a_kernel_reads_through_no_init_only_what_it_has_written() {
    let words = ["reads `sums[", "never written", "This kernel takes it with `no_init`"];
    let add = |clears: bool| {
        move |queue: &Queue| {
            let sums = Buffer::from(vec![0u32; 8]);
            queue.submit(|h| {
                let sums = h.write_no_init(&sums);
                let add = kernel!(|i| {
                    if clears {
                        sums[i] = 0;
                    }
                    (0..4).for_each(|term| sums[i] += term);
                });
                h.parallel_for(8, add)
            })
        }
    };
    assert_clean(add(true));
    assert_found(&words, add(false));
    assert_found(&words, |queue| {
        let sums = Buffer::<u32>::new(8)?;
        queue.submit(|h| {
            let sums = h.write_no_init(&sums);
            h.parallel_for(64, kernel!(|i| _ = sums.atomic(i % 8).fetch_add(1, Relaxed)))
        })
    });
    assert_found(&words, |queue| {
        let sums = Buffer::<u32>::new(8)?;
        queue.submit(|h| {
            let sums = h.write_no_init(&sums);
            h.single_task(kernel!(|| assert!(sums[0] == 0)))
        })
    });
}

#[test]
fn another_accessor_may_read_what_no_init_gives_up() -> Result<()> {
    let cells = Buffer::from(vec![3u32; 4]);
    queue_on(&Checker::new(0))?.submit(|h| {
        let (old, new) = (h.read(&cells), h.write_no_init(&cells));
        h.parallel_for(4, kernel!(|i| new[i] = 2 * old[i]))
    })?;
    assert_eq!(cells.to_vec()?, [6; 4]);
    Ok(())
}

#[test]
fn a_hole_may_be_any_byte_of_a_number() {
    let launch = |replaces: bool| {
        move |queue: &Queue| {
            let cells = Buffer::<u32>::new(2)?;
            let bytes = cells.reinterpret::<u8>()?;
            queue.submit(|h| {
                let bytes = h.write_no_init(&bytes);
                h.parallel_for(5, kernel!(|i| bytes[i] = 1))
            })?;
            if replaces {
                queue.single_task(kernel!(|| cells[1] = 0))?;
                queue.parallel_for(8, kernel!(|i| assert!(bytes[i] <= 1)))?.wait()?;
            }
            read(queue, &cells, 1)
        }
    };
    assert_clean(launch(true));
    assert_found(&["`cells[1]`, which was never written", "as `bytes`"], launch(false));
}

#[test]
fn a_short_copy_leaves_holes_only_with_no_init() {
    let read_at = |discards: bool, at| {
        move |queue: &Queue| {
            let cells = Buffer::from(vec![5; 8]);
            queue.submit(|h| {
                h.copy_from_slice(&[1; 3], if discards { h.write_no_init(&cells) } else { h.write(&cells) })
            })?;
            read(queue, &cells, at)
        }
    };
    assert_clean(read_at(false, 3));
    assert_clean(read_at(true, 2));
    assert_found(&["`cells[3]`", "by a copy from a shorter source"], read_at(true, 3));
}

#[test]
fn a_reduction_reads_its_target() {
    assert_found(&["the reduction reads `total[0]`"], |queue| {
        let total = Buffer::new(1)?;
        write_first(queue, &total, 0)?;
        queue.submit(|h| {
            let total = h.reduction(&total, Plus);
            h.parallel_for(4, kernel!(|_i| total.combine(1)))
        })
    });
}

#[test]
fn a_swap_reads_if_its_result_is_used() {
    assert_found(&["`lock[0]` in local memory, which was never written"], |queue| {
        queue.submit(|h| {
            let lock = h.local::<u32, 1>(1);
            h.parallel_for(
                NdRange::new(1, 1),
                kernel!(|_item: NdItem<1>| while lock.atomic(0).swap(1, Relaxed) == 1 {}),
            )
        })
    });
}

#[test]
fn a_new_buffer_is_written_with_zeros() {
    assert_clean(|queue| read(queue, &Buffer::new(4)?, 3));
}

#[test]
fn holes_travel_with_copies_and_close_with_any_write() {
    type Mend = fn(&Queue, &Buffer<u32>) -> Result<()>;
    let after = |mend: Mend| {
        move |queue: &Queue| {
            let (first, cells) = (Buffer::new(8)?, Buffer::new(10)?);
            write_first(queue, &first, 4)?;
            queue.copy(&first, cells.sub_buffer(2..10)?)?;
            read(queue, &cells, 5)?.wait()?;
            mend(queue, &cells)?;
            read(queue, &cells, 6)
        }
    };
    assert_found(&["`cells[6]`", "by kernel `first`"], after(|_, _| Ok(())));
    assert_found(&["`cells[6]`"], after(|queue, cells| queue.fill(cells.sub_buffer(7..10)?, 1).map(drop)));
    assert_found(&["`cells[6]`"], after(|_, cells| cells.to_vec().map(drop)));
    assert_clean(after(|queue, cells| queue.fill(cells.sub_buffer(6..7)?, 1).map(drop)));
    assert_clean(after(|queue, cells| queue.copy(cells.sub_buffer(0..1)?, cells.sub_buffer(6..7)?).map(drop)));
    assert_clean(after(|queue, cells| queue.copy_from_slice(&[0; 7], cells).map(drop)));
    assert_clean(after(|queue, cells| queue.single_task(kernel!(|| cells[6] = 1)).map(drop)));
    assert_clean(after(|_, cells| cells.host_write().map(|mut cells| cells[6] = 1)));
}

#[test]
fn the_host_gets_poison_and_the_report_says_why() -> Result<()> {
    let (checker, cells) = (Checker::new(0), Buffer::from(vec![5; 4]));
    write_first(&queue_on(&checker)?, &cells, 3)?;
    assert_eq!(cells.to_vec()?, [1, 1, 1, 0xcdcd_cdcd]);
    assert!(checker.report().to_string().contains("4 bytes that kernel `first`"), "{}", checker.report());
    Ok(())
}

#[test]
fn fields_are_written_one_by_one_and_padding_is_never_missed() -> Result<()> {
    #[derive(Clone, Copy, DeviceCopy)]
    #[repr(C)]
    struct Padded {
        flag: u8,
        position: Float3,
    }
    let launch = |queue: &Queue, all: &Buffer<Padded>, sets_flag: bool, reads_flag: bool| {
        queue.submit(|h| {
            let all = h.write_no_init(all);
            let set = kernel!(|i| {
                all[i].position = Float3::splat(1.0);
                if sets_flag {
                    all[i].flag = 1;
                }
            });
            h.parallel_for(2, set)
        })?;
        queue.parallel_for(2, kernel!(|i| assert!(all[i].position[2] == 1.0 && (!reads_flag || all[i].flag == 1))))
    };
    assert_clean(|queue| launch(queue, &Buffer::new(2)?, false, false));
    assert_found(&["].flag`, which was never written"], |queue| launch(queue, &Buffer::new(2)?, false, true));
    let (checker, all) = (Checker::new(0), Buffer::new(2)?);
    launch(&queue_on(&checker)?, &all, true, true)?.wait()?;
    all.to_vec()?;
    // A command with no kernel knows no types, so its holes cover the padding too.
    queue_on(&checker)?.submit(|h| {
        h.write_no_init(&all);
        h.marker()
    })?;
    launch(&queue_on(&checker)?, &all, true, true)?.wait()?;
    all.to_vec()?;
    assert!(!checker.report().to_string().contains("no_init"), "{}", checker.report());
    Ok(())
}

#[test]
fn a_window_leaves_holes_only_in_itself() {
    let read_at = |at: [usize; 2]| {
        move |queue: &Queue| {
            let grid = Buffer::<u32, 2>::new([3, 4])?;
            queue.submit(|h| {
                let inner = h.write_no_init(grid.window([0..2, 1..3]));
                h.parallel_for([2, 1], kernel!(|id| inner[id] = 1))
            })?;
            queue.single_task(kernel!(|| assert!(grid[at] <= 1)))
        }
    };
    [[0, 1], [0, 3], [1, 0], [1, 1], [2, 2]].into_iter().for_each(|at| assert_clean(read_at(at)));
    assert_found(&["`grid[[1, 2]]`"], read_at([1, 2]));
}

#[test]
fn local_memory_is_unwritten_again_in_every_group() {
    let count = |clearing_groups: usize| {
        move |queue: &Queue| {
            queue.submit(|h| {
                let bins = h.local::<u32, 1>(4);
                let count = kernel!(|item: NdItem<1>| {
                    if item.group_id(0) < clearing_groups {
                        bins.atomic(item.local_id(0)).store(0, Relaxed);
                    }
                    item.barrier();
                    bins.atomic(0).fetch_add(1, Relaxed);
                });
                h.parallel_for(NdRange::new(8, 4), count)
            })
        }
    };
    assert_clean(count(2));
    assert_found(&["reads `bins[0]` in local memory, which was never written"], count(1));
}

#[test]
fn an_unwritten_read_is_reported_before_the_fault_that_it_causes() {
    assert_found(&["`divisors[0]` in local memory, which was never written"], |queue| {
        queue.submit(|h| {
            let divisors = h.local::<u32, 1>(1);
            h.parallel_for(NdRange::new(1, 1), kernel!(|_item: NdItem<1>| assert!(8 / divisors[0] == 1)))
        })
    });
}
