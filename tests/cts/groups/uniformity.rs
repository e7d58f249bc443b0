//! Barriers and collectives that all items reach only because of the launch's sizes, as in programs written for CUDA.

use super::assert_refused;
use sycl_rs::Result;
use sycl_rs::prelude::*;

const SOME: &str = "only some work-items";

#[test]
fn a_sub_group_takes_a_row_by_its_global_id() -> Result<()> {
    let queue = Queue::new()?;
    let warp_size = *queue.device().sub_group_sizes().last().unwrap() as i32;
    let sums = Buffer::<i32>::new(5)?;
    let sum_rows = kernel!(|item: NdItem<1>| {
        let thread = (item.group_id(0) * item.local_range(0) + item.local_id(0)) as i32;
        let row = (thread / warp_size) as usize;
        if row >= sums.len() {
            return;
        }
        let sum = item.sub_group().reduce(thread, Plus);
        if thread % warp_size == 0 {
            sums[row] = sum;
        }
    });
    queue.parallel_for(NdRange::new(192, 96), sum_rows)?;
    assert_eq!(sums.to_vec()?, Vec::from_iter((0..5).map(|row| (32 * row..32 * row + 32).sum::<i32>())));
    // The second group would start in the middle of a row.
    assert_refused(queue.parallel_for(NdRange::new(192, 48), sum_rows), &[SOME]);
    Ok(())
}

#[test]
fn each_spelling_of_the_first_sub_group_is_understood() -> Result<()> {
    let counts = Buffer::<u32>::new(64)?;
    Queue::new()?.parallel_for(
        NdRange::new([2, 32], [2, 32]),
        kernel!(|item: NdItem<2>| {
            let (lanes, id) = (item.sub_group(), item.local_linear_id());
            let spellings = [
                id < 32,
                id as u32 >> 5 == 0,
                id & !31 == 0,
                id - lanes.local_id() == 0,
                id / lanes.max_local_range() == 0,
                item.local_id(0) == 0,
            ];
            for is_first in spellings {
                if is_first {
                    counts[id] += lanes.reduce(1, Plus);
                }
            }
        }),
    )?;
    assert_eq!(counts.to_vec()?, [[6 * 32; 32], [0; 32]].concat());
    Ok(())
}

#[test]
fn a_guard_that_the_launch_decides_parts_no_group() -> Result<()> {
    let queue = Queue::new()?;
    let reverse = |values: &Buffer<usize>, count: usize| {
        queue.submit(|h| {
            let shared = h.local::<usize, 1>(6);
            h.parallel_for(
                NdRange::new(18, 6),
                kernel!(|item: NdItem<1>| {
                    let at = item.global_id(0);
                    if at >= count {
                        return;
                    }
                    shared[item.local_id(0)] = values[at];
                    item.barrier();
                    values[at] = shared[5 - item.local_id(0)];
                }),
            )
        })
    };
    for count in [18, 12, 0, 18] {
        let values = Buffer::from_iter(0..18);
        reverse(&values, count)?;
        let expected = (0..18).map(|at| if at < count { at / 6 * 6 + 5 - at % 6 } else { at });
        assert_eq!(values.to_vec()?, Vec::from_iter(expected));
        assert_refused(reverse(&values, 17), &[SOME]);
    }
    Ok(())
}

#[test]
fn a_loop_from_the_items_id_is_uniform_if_the_group_divides_it() -> Result<()> {
    let queue = Queue::new()?;
    let total = |count: usize| {
        queue.reduce(
            NdRange::new(8, 8),
            Maximum,
            kernel!(|item: NdItem<1>| {
                let mut total = 0;
                for at in (item.local_id(0)..count).step_by(item.local_range(0)) {
                    total += item.group().reduce(at, Plus);
                }
                total
            }),
        )
    };
    assert_eq!(total(40)?, (0..40).sum());
    assert_refused(total(41), &[SOME, "loop"]);
    Ok(())
}

#[test]
#[rustfmt::skip]
fn a_refusal_names_where_the_items_part() -> Result<()> {
    let (queue, range) = (Queue::new()?, NdRange::new(8, 4));
    let place = |what: &str, line: u32| format!("{what} {}:{line} depends", file!());
    let line = line!();
    let branch = kernel!(|item: NdItem<1>| {
        if item.local_id(0) < 2 {
            item.barrier();
        }
    });
    let jump = kernel!(|item: NdItem<1>| {
        for round in 0..4 {
            item.barrier();
            if item.local_id(0) == round {
                return;
            }
        }
    });
    let bounds = kernel!(|item: NdItem<1>| {
        for _ in 0..item.local_id(0) {
            item.barrier();
        }
    });
    assert_refused(queue.parallel_for(range, branch), &[&format!(":{}: {SOME}", line + 3), &place("the branch at", line + 2)]);
    assert_refused(queue.parallel_for(range, jump), &[&place("leaves at", line + 10), "`return`"]);
    assert_refused(queue.parallel_for(range, bounds), &[&place("the loop at", line + 15)]);
    Ok(())
}

/// A launch is accepted only if it is uniform, and then has the right result.
#[test]
fn random_guards_are_never_taken_for_uniform() -> Result<()> {
    #[device]
    fn passes(id: usize, (scale, shift, divisor, bound): (i32, i32, i32, i32)) -> bool {
        (id as i32 * scale + shift) / divisor < bound
    }

    let queue = Queue::new()?;
    let mut random = fastrand::Rng::with_seed(20);
    let mut outcomes = [0; 2];
    for _ in 0..300 {
        let group = random.choice([16, 24]).unwrap();
        let mut pick = |numbers: &[i32]| *random.choice(numbers).unwrap();
        let numbers =
            (pick(&[-1, 1, 2, 3]), pick(&[-8, 0, 0, 4, 48]), pick(&[1, 4, 8, 12, 16]), pick(&[-1, 1, 2, 4, 24]));
        let count = queue.reduce(
            NdRange::new(48, group),
            Plus,
            kernel!(
                #[sub_group_size(8)]
                |item: NdItem<1>| {
                    if passes(item.global_id(0), numbers) { item.sub_group().reduce(1, Plus) } else { 0 }
                }
            ),
        );
        outcomes[usize::from(count.is_ok())] += 1;
        let Ok(count) = count else {
            assert_refused(count, &[SOME]);
            continue;
        };
        assert!(
            (0..48).all(|id| passes(id, numbers) == passes(id / 8 * 8, numbers)),
            "{numbers:?} in groups of {group}"
        );
        assert_eq!(count, 8 * (0..48).filter(|&id| passes(id, numbers)).count());
    }
    assert!(outcomes.iter().all(|&launches| launches > 50), "{outcomes:?}");
    Ok(())
}
