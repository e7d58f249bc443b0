//! `vector_operators`, and the relational functions on vectors.

use std::array;
use sycl_rs::Result;
use sycl_rs::prelude::*;

/// Each operator between two values, with a number on either side, and as an assignment. It is compared with the same
/// operator on the lanes.
macro_rules! assert_operators {
    ($ty:ty, $left:expr, $right:expr, $number:expr, $($operator:tt $assigning:tt),*) => {{
        let operands = Buffer::from(vec![<$ty>::from_array($left), <$ty>::from_array($right)]);
        let number = $number;
        let results = on_device!(1, |i| -> [[$ty; 5]; [$(stringify!($operator)),*].len()] {
            let a = operands[i];
            let b = operands[i + 1];
            [$({
                let mut by_lanes = a;
                by_lanes $assigning b;
                let mut by_number = a;
                by_number $assigning number;
                [a $operator b, a $operator number, number $operator b, by_lanes, by_number]
            }),*]
        });
        let expected = [$({
            let by_lanes = std::array::from_fn(|at| $left[at] $operator $right[at]);
            let by_number = $left.map(|lane| lane $operator number);
            [by_lanes, by_number, $right.map(|lane| number $operator lane), by_lanes, by_number].map(<$ty>::from_array)
        }),*];
        assert_eq!(results, [expected]);
    }};
}
pub(super) use assert_operators;

#[test]
fn arithmetic_goes_lane_by_lane() -> Result<()> {
    assert_operators!(Char3, [-9, 20, 7], [4, -3, 7], 5i8, + +=, - -=, * *=, / /=, % %=);
    assert_operators!(Float4, [1.5, -8.0, 0.0, 9.0], [0.5, 4.0, -2.0, 16.0], 2.0f32, + +=, - -=, * *=, / /=, % %=);
    Ok(())
}

#[test]
fn bits_go_lane_by_lane() -> Result<()> {
    assert_operators!(Long2, [-77, 1 << 40], [3, 21], 6i64, & &=, | |=, ^ ^=, << <<=, >> >>=);
    let results = on_device!(1, |i| -> [Short2; 2] { [-Short2::new(3, i as i16), !Short2::new(3, i as i16)] });
    assert_eq!(results, [[Short2::new(-3, 0), Short2::new(-4, -1)]]);
    Ok(())
}

const REALS: [f32; 8] = [f32::NAN, f32::NEG_INFINITY, -1.0, -0.0, 0.0, f32::MIN_POSITIVE, 2.0, f32::INFINITY];

#[test]
fn comparisons_give_a_mask() -> Result<()> {
    let masks = on_device!(8, |i| -> [Marray<bool, 8>; 6] {
        let a = Float8::from_array(REALS);
        let b = Float8::splat(REALS[i]);
        [a.cmpeq(b), a.cmpne(b), a.cmplt(b), a.cmple(b), a.cmpgt(b), a.cmpge(b)]
    });
    for (masks, b) in masks.into_iter().zip(REALS) {
        let expected = [f32::eq, f32::ne, f32::lt, f32::le, f32::gt, f32::ge].map(|test| REALS.map(|a| test(&a, &b)));
        assert_eq!(masks.map(Marray::to_array), expected);
    }
    Ok(())
}

#[test]
fn floats_are_classified_lane_by_lane() -> Result<()> {
    let reals = Buffer::from_slice(&REALS);
    let masks = on_device!(1, |i| -> [Marray<bool, 8>; 5] {
        let a = Float8::load(&reals, i);
        [a.is_nan(), a.is_finite(), a.is_infinite(), a.is_normal(), a.is_sign_negative()]
    });
    let tests = [f32::is_nan, f32::is_finite, f32::is_infinite, f32::is_normal, f32::is_sign_negative];
    assert_eq!(masks[0].map(Marray::to_array), tests.map(|test| REALS.map(test)));
    Ok(())
}

#[test]
fn masks_are_joined_tested_and_choose_lanes() -> Result<()> {
    const LANES: [u32; 4] = [1, 4, 2, 3];
    let results = on_device!(6, |i| -> [Uint4; 3] {
        let lanes = Uint4::from_array(LANES);
        let is_small = lanes.cmplt(Uint4::splat(i as u32));
        let is_odd = (lanes & 1).cmpne(Uint4::splat(0));
        let tests = [is_small.any(), is_small.all(), (is_small & is_odd).any(), (is_small | !is_odd).all()];
        [
            Uint4::from_array(tests.map(|holds| holds as u32)),
            Uint4::select(is_small ^ is_odd, lanes, lanes * 10),
            lanes.zip_map(Float4::splat(i as f32), |lane, factor| (lane as f32 * factor) as u32),
        ]
    });
    for (limit, results) in (0..).zip(results) {
        let chosen = LANES.map(|lane| if (lane < limit) != (lane % 2 == 1) { lane } else { 10 * lane });
        let tests = [limit > 1, limit > 4, limit > 1, limit > 3].map(u32::from);
        assert_eq!(results.map(Uint4::to_array), [tests, chosen, array::from_fn(|at| LANES[at] * limit)]);
    }
    Ok(())
}
