//! Ranges so long that an item takes several ids: their ends, their borders, their faults and their sums.

use super::assert_fault;
use std::hint::black_box;
use sycl_rs::Result;
use sycl_rs::prelude::*;

/// An odd length that is long for the device.
fn long(queue: &Queue) -> usize {
    16_411 * if queue.device().has(Aspect::Cpu) { 1 } else { queue.device().max_compute_units() } | 1
}

fn noise(seed: usize, len: usize) -> Vec<u32> {
    (0..len).map(|i| ((i + (seed << 32)) as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15).rotate_left(29) as u32).collect()
}

/// Edge values, then ordinary ones.
fn floats(seed: usize, len: usize) -> Vec<f32> {
    let edges = [f32::NAN, f32::INFINITY, -f32::INFINITY, -0.0, 3e9, -3e9, 2e19, 255.5, -128.9, 0.5, 2_147_483_648.0];
    let pick = |bits: u32| edges.get(bits as usize % 37).copied().unwrap_or((bits % 4001) as f32 / 8.0 - 250.0);
    noise(seed, len).into_iter().map(pick).collect()
}

/// Runs a body over `$n` ids as a kernel and as plain Rust. A CPU's program for it must be a vectorised one.
macro_rules! assert_vectorised {
    ($n:expr, [$($input:ident),*], |$id:ident| -> $ty:ty $body:block) => {{
        let wanted: Vec<$ty> = (0..$n).map(|$id: usize| $body).collect();
        let results = Buffer::<$ty>::new($n + 20)?;
        $(let $input = Buffer::from_slice(&$input);)*
        let kernel = kernel!(|$id: usize| results[$id] = $body);
        let cpu = Queue::builder().device(&Device::host()).build()?;
        assert!(cpu.compile($n, kernel)?.source().contains("->lanes = "));
        Queue::new()?.parallel_for($n, kernel)?.wait()?;
        let results = results.to_vec()?;
        let is_nan = |value: $ty| value.partial_cmp(&value).is_none();
        let wrong = (0..$n).find(|&at| results[at] != wanted[at] && !(is_nan(results[at]) && is_nan(wanted[at])));
        assert_eq!(wrong.map(|at| (at, results[at], wanted[at])), None);
        assert_eq!(results[$n..], [<$ty>::default(); 20]);
    }};
}

#[test]
fn arithmetic_is_rusts_in_every_lane() -> Result<()> {
    let n = long(&Queue::new()?);
    let (a, b, x, y) = (noise(1, n), noise(2, n), floats(3, n), floats(4, n));
    assert_vectorised!(n, [a, b], |i| -> i32 {
        let (p, q) = (a[i] as i32, b[i] as i32);
        let bytes = (p as i8).wrapping_mul(q as i8).wrapping_neg() >> 1 ^ (!(p as u8)).saturating_sub(q as u8) as i8;
        let wide = (p as i64 * q as i64) >> (a[i] % 64) ^ (a[i] as u64).rotate_left(b[i]).leading_zeros() as i64;
        let fits = i32::from(p.checked_add(q).is_some()) + 2 * i32::from(p.checked_mul(q >> 30).is_some());
        p.wrapping_shl(b[i]) ^ p.min(q) ^ p / (q & 0xffff | 1) ^ bytes as i32 ^ wide as i32 ^ fits ^ i as i32
    });
    assert_vectorised!(n, [x], |i| -> u64 {
        let narrow = (x[i] as u8 as u64) << 8 | x[i] as i8 as u8 as u64;
        narrow ^ (x[i] as i32 as u64) << 16 ^ (x[i] as u32 as u64) << 24 ^ x[i] as i64 as u64 ^ (x[i] as u64) >> 1
    });
    assert_vectorised!(n, [x, y], |i| -> f32 {
        x[i].min(y[i]).floor() + x[i].max(1.0).mul_add(-y[i].abs(), i as f32) + f32::from(u8::from(x[i] != y[i]))
    });
    Ok(())
}

#[test]
fn lanes_may_branch_apart_and_loop_together() -> Result<()> {
    let (n, rounds) = (long(&Queue::new()?), black_box(5));
    let a = noise(1, n + rounds);
    assert_vectorised!(n, [a], |i| -> u32 {
        let (mut value, mut at) = (7, i);
        if a[i] & 1 == 0 {
            value = a[i] >> 1;
            if a[i] & 2 == 0 && rounds > 2 {
                at = 3;
            }
        } else if a[i] > 1 << 31 {
            value ^= 1;
        }
        value ^ at as u32
    });
    assert_vectorised!(n, [a], |i| -> u32 {
        let (mut latest, mut older) = ([0; 2], 1);
        for round in 0..rounds {
            (latest[round % 2], older) = (a[i + round] ^ older, latest[round % 2].wrapping_add(a[round]));
            if a[round] > u32::MAX / 8 * 7 {
                break;
            }
        }
        latest[0] ^ latest[1].wrapping_mul(older)
    });
    Ok(())
}

#[test]
fn borders_may_fall_between_any_two_lanes() -> Result<()> {
    let n = long(&Queue::new()?);
    let a = noise(1, n);
    for (width, spot) in [(129, 0), (1000, 4097), (4096, n - 2)] {
        assert_vectorised!(n, [a], |i| -> u32 {
            let (row, column) = (i / width, i % width);
            let around = if row > 0 && column + 1 < width && i != spot { a[i - width + 1] } else { 5 };
            around ^ a[i.saturating_sub(3)] ^ a[(i + 5).min(n - 1)] ^ a[row * width + column] ^ a[i.max(spot)]
        });
    }
    // These wrap in the middle of an item's ids.
    for shift in [u32::MAX - 1000, i32::MAX as u32 - 1003] {
        assert_vectorised!(n, [], |i| -> u64 {
            let moved = (i as u32).wrapping_add(shift);
            moved as u64 ^ (moved as i32 as u64) << 1 ^ u64::from(moved < 500) ^ u64::from((moved as i32) < 0) << 40
        });
    }
    Ok(())
}

#[test]
fn windows_may_start_anywhere_and_overlap() -> Result<()> {
    let queue = Queue::new()?;
    let (rows, columns) = (long(&queue) / 1024 + 1, 1043);
    let start = noise(1, (rows + 1) * (columns + 5));
    for left in [0, 1, 4] {
        let all = Buffer::from_slice(&start).reshape([rows + 1, columns + 5])?;
        queue.submit(|h| {
            let window = || all.window([1..rows + 1, left..left + columns]);
            let (from, to) = (h.read(window()), h.write(window()));
            h.parallel_for([rows, columns], kernel!(|[y, x]| to[[y, x]] = !from[[y, x]] ^ y as u32))
        })?;
        let wanted = start.iter().enumerate().map(|(at, &old)| match (at / (columns + 5), at % (columns + 5)) {
            (y @ 1.., x) if (left..left + columns).contains(&x) => !old ^ (y - 1) as u32,
            _ => old,
        });
        assert!(all.host_read()?.iter().copied().eq(wanted), "{left}");
    }
    Ok(())
}

#[test]
fn a_fault_names_its_own_id_and_spares_the_other_lanes() -> Result<()> {
    let queue = Queue::new()?;
    let (n, table) = (long(&queue), Buffer::from(vec![10, 11]));
    let keys = Buffer::from((0..n).map(|i| if i == 4099 { 2 } else { i % 2 }).collect::<Vec<_>>());
    let fresh = || Buffer::<u32>::new(n);
    let (out, short) = (fresh()?, Buffer::<u32>::new(n - 1)?);
    assert_fault(queue.parallel_for(n, kernel!(|i| out[i] += table[keys[i]])), &["index 2 ", "work-item 4099 "]);
    if sycl_rs_tests::is_opencl(queue.device()) {
        out.clear_error();
        assert_eq!(out.host_read()?[4096..4102], [10, 11, 10, 0, 10, 11]);
    }
    let (out, last) = (fresh()?, format!("work-item {} ", n - 1));
    assert_fault(queue.parallel_for(n, kernel!(|i| out[i] = short[i])), &[&last]);
    let out = fresh()?;
    assert_fault(queue.parallel_for(n, kernel!(|i| out[i] = (8 / (keys[i] ^ 2)) as u32)), &["zero", "work-item 4099 "]);
    let out = fresh()?;
    let late = kernel!(|i| (out[i], _) = (1, table[keys[i]]));
    assert!(queue.parallel_for(n, late)?.wait().unwrap_err().to_string().contains("work-item 4099 "));
    let sum = queue.reduce(n, Plus, kernel!(|i| table[keys[i]]));
    assert!(sum.unwrap_err().to_string().contains("work-item 4099 "));
    Ok(())
}

#[test]
fn reductions_count_each_id_once() -> Result<()> {
    let queue = Queue::new()?;
    let n = long(&queue);
    let values = noise(1, n);
    let (a, sum, least, odd) =
        (Buffer::from_slice(&values), Buffer::from(vec![5]), Buffer::<i32>::new(1)?, Buffer::<u64>::new(1)?);
    queue.submit(|h| {
        let (sum, least, odd) =
            (h.reduction(&sum, Plus), h.reduction_from_identity(&least, Minimum), h.reduction(&odd, Plus));
        let all = kernel!(|i| {
            sum.combine(a[i]);
            // A border after the first sum has been joined.
            if i % 1000 > 2 {
                least.combine(a[i] as i32);
            }
            if a[i] % 2 == 1 {
                odd.combine(1);
            }
        });
        h.parallel_for(n, all)
    })?;
    assert_eq!(sum.to_vec()?, [values.iter().fold(5u32, |sum, &value| sum.wrapping_add(value))]);
    assert_eq!(least.to_vec()?.pop(), (0..n).filter(|i| i % 1000 > 2).map(|i| values[i] as i32).min());
    assert_eq!(odd.to_vec()?, [values.iter().filter(|&&value| value % 2 == 1).count() as u64]);

    let (rows, columns) = (n / 131, 131);
    let weighted =
        queue.reduce([rows, columns], BitXor, kernel!(|[y, x]| a[y * columns + x].wrapping_mul(y as u32)))?;
    assert_eq!(weighted, (0..rows * columns).fold(0, |all, i| all ^ values[i].wrapping_mul((i / columns) as u32)));
    Ok(())
}

#[test]
fn a_reduction_ends_though_its_rows_split_its_lanes() -> Result<()> {
    let a = Buffer::from(vec![1u32; 7 * 11 * 521]);
    let weighted = kernel!(|[z, y, x]| a[(z * 11 + y) * 519 + x] as u64 * y as u64);
    assert_eq!(Queue::new()?.reduce([7, 11, 521], Plus, weighted)?, 7 * 55 * 521);
    Ok(())
}

#[test]
fn a_sum_has_the_same_bits_wherever_its_data_lies() -> Result<()> {
    let queue = Queue::new()?;
    let values: Vec<_> = noise(1, long(&queue)).into_iter().map(|bits| bits as f32).collect();
    let sum_at = |offset: usize| {
        let a = Buffer::from([&vec![0.0; offset], &values[..]].concat()).sub_buffer(offset..)?;
        queue.reduce(a.len(), Plus, kernel!(|i| a[i]))
    };
    let (sum, wanted) = (sum_at(0)?, values.iter().map(|&value| f64::from(value)).sum::<f64>());
    assert!((f64::from(sum) / wanted - 1.0).abs() < 1e-6);
    assert_eq!(sum_at(1)?, sum);
    Ok(())
}

#[test]
fn a_guarded_sweep_over_megabytes_reaches_every_id() -> Result<()> {
    let shape = [3, 601, 701];
    let values = noise(1, shape.iter().product());
    let (from, to) = (Buffer::from_slice(&values).reshape(shape)?, Buffer::<u32, 3>::new(shape)?);
    Queue::new()?
        .parallel_for(shape, kernel!(|[z, y, x]| to[[z, y, x]] = if x > 0 { from[[z, y, x - 1]] } else { 1 }))?;
    let wanted = (0..values.len()).map(|at| if at % shape[2] > 0 { values[at - 1] } else { 1 });
    assert!(to.host_read()?.iter().copied().eq(wanted));
    Ok(())
}
