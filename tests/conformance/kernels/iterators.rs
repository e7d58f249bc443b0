//! Ranges, arrays and their adaptors.

use sycl_rs::Result;
use sycl_rs::prelude::*;

#[test]
fn ranges_reverse_and_step() -> Result<()> {
    assert_like_rust!(12, |i| -> [i64; 7] {
        let n = i as i32 - 3;
        let digits = |all: i64, next: i32| all.wrapping_mul(31).wrapping_add(next.into());
        [
            (-2..n).rev().fold(0, digits),
            (-2..=n).step_by(3).fold(0, digits),
            (0..n).step_by(2).rev().fold(0, digits),
            (0..n).rev().step_by(3).skip(1).take(2).fold(0, digits),
            (250..=u8::MAX).map(i64::from).sum(),
            (i64::MIN..=i64::MAX).rev().step_by(usize::MAX / 2).count() as i64,
            (1..5).contains(&n) as i64,
        ]
    });
    Ok(())
}

#[test]
fn arrays_iterate_map_and_fold() -> Result<()> {
    assert_like_rust!(6, |i| -> [f32; 8] {
        let mut values = [1.5, -2.0, i as f32, 0.25];
        for (at, value) in values.iter_mut().enumerate() {
            *value += at as f32;
        }
        let mut weighted = 0.0;
        for (&a, b) in values.iter().zip([4.0, 3.0, 2.0]) {
            weighted += a * b;
        }
        let squares: [usize; 20] = std::array::from_fn(|at| (at + i) * (at + i));
        [
            weighted,
            values.iter().map(|x| x * 2.0).sum::<f32>(),
            values.into_iter().map(f32::abs).fold(0.0, f32::max),
            values.map(|x| x + 1.0).iter().product(),
            squares.iter().filter(|square| **square % 3 == 0).count() as f32,
            squares.map(|square| square % 7).iter().copied().max().unwrap() as f32,
            squares.iter().position(|&square| square > 50).unwrap_or(99) as f32,
            (values.iter().any(|x| *x > 5.0) as u8 + 2 * values.iter().all(|x| x.is_finite()) as u8).into(),
        ]
    });
    Ok(())
}

#[test]
fn a_range_of_characters_skips_the_surrogates() -> Result<()> {
    assert_like_rust!(4, |i| -> [u32; 4] {
        let (first, last) = (['\u{d7fe}', '\u{e000}'][i % 2], ['\u{d7ff}', '\u{e002}'][i / 2]);
        let digits = |all: u32, next: char| all.wrapping_mul(31).wrapping_add(next as u32);
        let mut rounds = 0;
        for _ in '\u{d7ff}'..last {
            rounds += 1;
        }
        [
            rounds,
            (first..=last).fold(0, digits),
            (first..last).rev().step_by(2).fold(0, digits),
            ('a'..='c').fold(0, digits),
        ]
    });
    Ok(())
}
