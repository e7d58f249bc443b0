//! Differences from Rust that the random kernels of `tests/random` have shown.

use super::assert_fault;
use sycl_rs::Result;
use sycl_rs::prelude::*;

#[test]
fn a_logarithm_checks_its_base_first() -> Result<()> {
    let (queue, values) = (Queue::new()?, Buffer::from(vec![0u32]));
    assert_fault(queue.single_task(kernel!(|| values[0] = values[0].ilog(values[0]))), &["base of integer logarithm"]);
    Ok(())
}

#[test]
#[allow(
    unreachable_patterns,
    overlapping_range_endpoints,
    clippy::manual_range_patterns,
    reason = "the alternatives must overlap"
)]
fn a_guard_runs_once_for_each_alternative_that_matches() -> Result<()> {
    assert_like_rust!(24, |i| -> [u8; 2] {
        let mut tries = 0;
        let arm = match (i % 6, i / 6) {
            (0..=3 | 2..=4 | 3, 0..=1 | 1..=2)
                if {
                    tries += 1;
                    tries == 4
                } =>
            {
                1
            }
            _ => 2,
        };
        [arm, tries]
    });
    Ok(())
}

#[test]
fn the_least_i16_stays_negative_when_negated_and_widened() -> Result<()> {
    let (values, results) = (Buffer::from(vec![i16::MIN; 8]), Buffer::<i64>::new(8)?);
    Queue::new()?.parallel_for(
        8,
        kernel!(|i| {
            let x = values[i];
            results[i] = match i {
                0 => x.wrapping_neg() as i64,
                1 => x.wrapping_abs() as i64,
                2 => x.wrapping_mul(-1) as i64,
                3 => (!x).wrapping_add(1) as i64,
                4 => -(x as i32) as i16 as i64,
                5 => (x as i64).abs() as i16 as i64,
                6 => (x as u16).wrapping_neg() as i16 as i64,
                _ => !x.saturating_abs() as i64,
            };
        }),
    )?;
    assert_eq!(results.to_vec()?, [-32768; 8]);
    Ok(())
}

#[test]
fn a_value_outlives_a_change_to_where_it_was_read() -> Result<()> {
    let queue = Queue::new()?;
    let (values, olds) = (Buffer::from(vec![3u32; 8]), Buffer::<u32>::new(8)?);
    queue.parallel_for(
        8,
        kernel!(|i| {
            let old = values[i];
            let mut new = old;
            for round in 0..values.len() {
                new = new * 3 + round as u32;
            }
            values[i] = new;
            olds[i] = old;
        }),
    )?;
    assert_eq!((values.to_vec()?, olds.to_vec()?), (vec![21_319; 8], vec![3; 8]));

    queue.parallel_for(
        NdRange::new(8, 8),
        kernel!(|item| {
            let i = item.global_id(0);
            let old = values[i];
            item.barrier();
            values[i] = 1;
            item.barrier();
            olds[i] = old;
        }),
    )?;
    assert_eq!((values.to_vec()?, olds.to_vec()?), (vec![1; 8], vec![21_319; 8]));
    Ok(())
}

#[test]
fn maths_on_awkward_constants_has_a_result() -> Result<()> {
    macro_rules! check {
        ($ty:ident, $needs:expr) => {
            let (nans, others) = (Buffer::from(vec![[7 as $ty; 13]]), Buffer::from(vec![[7 as $ty; 5]]));
            let launch = Queue::new()?.single_task(kernel!(|| {
                let (x, two, huge) = ($ty::NAN, 2 as $ty, 3e38 as $ty);
                nans[0] = [
                    x.floor(),
                    x.ceil(),
                    x.round(),
                    x.round_ties_even(),
                    x.trunc(),
                    x.exp(),
                    x.exp2(),
                    x.exp10(),
                    x.exp_m1(),
                    x.sinh(),
                    x.tanh(),
                    x.powf(two),
                    two.powf(x),
                ];
                let rounded =
                    [huge.round_ties_even(), $ty::INFINITY.round_ties_even(), (-1e12 as $ty).round_ties_even()];
                others[0] = [rounded[0], rounded[1], rounded[2], x.powf(0.0), (two - 1.0).powf(x)];
            }));
            if super::is_accepted(launch, $needs) {
                assert_eq!(nans.to_vec()?[0].map($ty::is_nan), [true; 13]);
                assert_eq!(others.to_vec()?[0], [3e38, $ty::INFINITY, -1e12, 1.0, 1.0]);
            }
        };
    }
    check!(f32, &[]);
    check!(f64, &[Aspect::Fp64]);
    Ok(())
}

/// The range is long enough for groups of several items on a CPU.
#[test]
fn loops_that_all_items_run_alike_stay_within_the_range() -> Result<()> {
    let queue = Queue::new()?;
    let (values, results) = (Buffer::from_iter(0..2048u64), Buffer::<[u64; 2]>::new(4096)?);
    queue.parallel_for(
        2048,
        kernel!(|i| {
            let value = values[i];
            for _ in 0..2 {}
            let least = (0..4).map(|_| value as i16).min();
            let power =
                if value < 15 { (0..1).skip(value as usize % 4).map(|_| 12u64).product::<u64>() } else { value };
            if let Some(least) = least {
                results[i][0] = least as u64;
            }
            results[i][1] = power;
        }),
    )?;
    let power = |i: u64| {
        if i >= 15 {
            i
        } else if i.is_multiple_of(4) {
            12
        } else {
            1
        }
    };
    let expected: Vec<_> = (0..4096).map(|i| if i < 2048 { [i, power(i)] } else { [0; 2] }).collect();
    assert!(results.to_vec()? == expected);
    Ok(())
}

#[test]
#[rustfmt::skip]
fn a_branch_on_the_id_is_taken_after_a_barrier_that_a_group_may_skip() -> Result<()> {
    let (queue, table, out) = (Queue::new()?, Buffer::from(vec![1usize; 8]), Buffer::<usize>::new(8)?);
    let (items, past) = (1, 8);
    let walk = kernel!(|item: NdItem<1>| {
        let (i, mut sum, mut round) = (item.global_id(0), 0, 0);
        while round < 4 {
            item.barrier();
            if i < items { sum += table[round] }
            round += 1;
        }
        let mut round = 4;
        while round < 5 {
            item.barrier();
            if i < items { sum += table[past] }
            round += 1;
        }
        if i < items { out[i] = sum }
    });
    let fault = queue.parallel_for(NdRange::new(8, 8), walk)?.wait().unwrap_err();
    super::assert_error(&fault, sycl_rs::ErrorKind::KernelFault, &["index 8 is out of bounds", "work-item 0 of"]);
    Ok(())
}

#[test]
fn a_choice_by_lower_halves_keeps_the_upper_half() -> Result<()> {
    let (queue, out) = (Queue::new()?, Buffer::<[i64; 3]>::new(4)?);
    for (a, b) in [(-127i64, 1i64), (1, -127), ((5 << 32) + 1, (7 << 32) + 2)] {
        let choose = kernel!(|i| {
            out[i][0] = if b <= a { b } else { a };
            out[i][1] = if (b as i32) <= (a as i32) { b } else { a };
            out[i][2] = if (b as u32) > (a as u32) { b } else { a };
        });
        queue.parallel_for(4, choose)?;
        let by_unsigned_halves = if (b as u32) > (a as u32) { b } else { a };
        assert_eq!(out.to_vec()?, [[a.min(b), a.min(b), by_unsigned_halves]; 4]);
    }
    Ok(())
}

#[test]
fn a_chain_of_remainders_compiles() -> Result<()> {
    let (queue, table, out) =
        (Queue::new()?, Buffer::from((0..64u32).collect::<Vec<_>>()), Buffer::<[u64; 3]>::new(4)?);
    let modulus = 61;
    let walk = kernel!(|i| {
        let (mut trace, mut wide, mut byte) = (i as u32, i as u64, i as u8);
        while trace < 5000 {
            let mut at = 6;
            for _ in 0..33 {
                trace += table[at];
                at = (at + 2) % modulus;
                wide = (wide + 40) % 97;
                byte = (byte + 40) % 97;
            }
        }
        out[i] = [trace as u64, wide, byte as u64];
    });
    queue.parallel_for(4, walk)?;
    let lap: u64 = (0..33).map(|round| (6 + 2 * round) % modulus as u64).sum();
    let expected = (0..4).map(|i: u64| {
        let laps = (5000 - i).div_ceil(lap);
        let remainder = (i + 40 * 33 * laps) % 97;
        [i + laps * lap, remainder, remainder]
    });
    assert_eq!(out.to_vec()?, expected.collect::<Vec<_>>());
    Ok(())
}

#[test]
fn a_load_sees_the_scattered_stores_of_a_loop_before_it() -> Result<()> {
    const ROW: usize = 16;
    let queue = Queue::new()?;
    let places: Buffer<u32> = (0..ROW as u32).rev().collect();
    let rows = Buffer::<u32, 2>::new([4, ROW])?;
    let changes = Buffer::<u32>::new(4)?;
    let shuffle = kernel!(|i| {
        let before = rows[[i, 0]];
        let mut at = 0;
        while at != ROW {
            if places[at] != 7 {
                rows[[i, places[at] as usize % ROW]] = at as u32;
            }
            at += 1;
        }
        changes[i] = rows[[i, 0]] - before;
    });
    queue.parallel_for(4, shuffle)?;
    assert_eq!(changes.to_vec()?, [15; 4]);
    Ok(())
}

/// The second half of the `zip` is a search that goes on where the last one stopped.
#[device]
fn count_pairs(mut state: u32, last: u32) -> u32 {
    for _ in 0..2 {
        let first = state % 4;
        let all = [last * 3 % 9, 4, last, state % 5, 8];
        let changes = all.windows(2).map(|pair| pair[0] ^ pair[1]).take_while(|&change| change != last);
        let pairs = changes.skip(first as usize).zip((first..=last).filter_map(|number| number.checked_sub(2)));
        state = state * 31 + pairs.count() as u32;
    }
    state
}

#[test]
fn a_search_that_is_resumed_ends_where_it_should() -> Result<()> {
    const CASES: u32 = 700;
    let queue = Queue::new()?;
    let cases: Buffer<[u32; 2]> = (0..CASES).map(|case| [case / 7, case % 7]).collect();
    let counts = Buffer::<u32>::new(cases.len())?;
    let count_all = kernel!(|| {
        for at in 0..cases.len() {
            counts[at] = count_pairs(cases[at][0], cases[at][1]);
        }
    });
    queue.single_task(count_all)?;
    assert_eq!(counts.to_vec()?, Vec::from_iter((0..CASES).map(|case| count_pairs(case / 7, case % 7))));
    Ok(())
}
