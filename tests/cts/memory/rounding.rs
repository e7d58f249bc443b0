//! `convert` of `vector_api`: every rounding mode, against references that work another way.

use sycl_rs::prelude::*;
use sycl_rs::{Result, Rounding};

const MODES: [Rounding; 4] = [Rounding::NearestEven, Rounding::TowardZero, Rounding::Up, Rounding::Down];

/// Compares the device and the host with `reference`, by their text, which tells the zeros apart and no two NaNs.
pub(super) fn assert_rounds<T: Scalar, U: Scalar>(values: &[T], reference: impl Fn(T, Rounding) -> U) -> Result<()> {
    let inputs = Buffer::from_slice(values);
    let results = on_device!(values.len(), |i| -> [U; 4] { MODES.map(|mode| inputs[i].cast_rounded::<U>(mode)) });
    for (&value, results) in values.iter().zip(results) {
        let expected = format!("{:?}", MODES.map(|mode| reference(value, mode)));
        assert_eq!(format!("{results:?}"), expected, "of {value:?}");
        assert_eq!(format!("{:?}", MODES.map(|mode| value.cast_rounded::<U>(mode))), expected, "of {value:?}");
    }
    Ok(())
}

pub(super) fn whole(value: f64, mode: Rounding) -> f64 {
    match mode {
        Rounding::NearestEven => value.round_ties_even(),
        Rounding::TowardZero => value.trunc(),
        Rounding::Up => value.ceil(),
        Rounding::Down => value.floor(),
    }
}

/// Values at, between and beside whole numbers and the bounds of every integer, with both signs.
fn reals() -> Vec<f64> {
    let mut values = vec![f64::NAN, f64::INFINITY, 1e300, 3.5e38, 1e-30, 0.1, 0.499_999_99];
    for base in [0.0, 1.0, 2.0].into_iter().chain([7, 8, 15, 23, 24, 31, 32, 52, 63, 64].map(|bits| 2f64.powi(bits))) {
        values.extend([-1.5, -1.0, -0.5, -0.25, 0.0, 0.25, 0.5, 0.75].map(|step| base + step));
    }
    values.iter().flat_map(|&value| [value, -value]).collect()
}

#[test]
fn floats_round_to_integers_and_saturate() -> Result<()> {
    let singles = Vec::from_iter(reals().into_iter().map(|value| value as f32));
    assert_rounds(&singles, |value, mode| whole(value.into(), mode) as i8)?;
    assert_rounds(&singles, |value, mode| whole(value.into(), mode) as u32)?;
    assert_rounds(&singles, |value, mode| whole(value.into(), mode) as i64)?;
    assert_rounds(&reals(), |value, mode| whole(value, mode) as i32)?;
    assert_rounds(&reals(), |value, mode| whole(value, mode) as u64)
}

/// The integer with at most `digits` significant bits that the mode chooses.
fn shortened(value: i128, digits: u32, mode: Rounding) -> i128 {
    let unit = 1 << (i128::BITS - value.unsigned_abs().leading_zeros()).saturating_sub(digits);
    let units = value.div_euclid(unit);
    let rest = value.rem_euclid(unit);
    let rises = match mode {
        Rounding::NearestEven => 2 * rest > unit || 2 * rest == unit && units & 1 == 1,
        Rounding::TowardZero => rest > 0 && value < 0,
        Rounding::Up => rest > 0,
        Rounding::Down => false,
    };
    (units + i128::from(rises)) * unit
}

fn integers<T: TryFrom<i128>>() -> Vec<T> {
    let mut values = Vec::new();
    for bits in [0, 24, 25, 31, 32, 53, 54, 63, 64] {
        values.extend([-129, -128, -3, -2, -1, 0, 1, 2, 3, 6].map(|step| (1i128 << bits) + step));
    }
    values.iter().flat_map(|&value| [value, -value]).filter_map(|value| T::try_from(value).ok()).collect()
}

#[test]
fn integers_round_to_floats() -> Result<()> {
    assert_rounds(&integers::<i32>(), |value, mode| shortened(value.into(), f32::MANTISSA_DIGITS, mode) as f32)?;
    assert_rounds(&integers::<u64>(), |value, mode| shortened(value.into(), f32::MANTISSA_DIGITS, mode) as f32)?;
    assert_rounds(&integers::<i64>(), |value, mode| shortened(value.into(), f64::MANTISSA_DIGITS, mode) as f64)
}

#[test]
fn a_double_rounds_to_a_single() -> Result<()> {
    assert_rounds(&reals(), |value, mode| {
        let nearest = value as f32;
        let below = if f64::from(nearest) > value { nearest.next_down() } else { nearest };
        let above = if f64::from(nearest) < value { nearest.next_up() } else { nearest };
        match mode {
            Rounding::NearestEven => nearest,
            Rounding::Up => above,
            Rounding::TowardZero if value < 0.0 => above,
            Rounding::TowardZero | Rounding::Down => below,
        }
    })
}

#[test]
fn what_needs_no_rounding_is_as_with_as() -> Result<()> {
    assert_rounds(&integers::<i64>(), |value, _| value as u16)?;
    assert_rounds(&[0.1f32, -0.0, f32::MAX, f32::NEG_INFINITY, f32::NAN], |value, _| f64::from(value))
}

#[test]
fn a_vector_rounds_each_lane() -> Result<()> {
    let results = on_device!(4, |i| -> Short4 { Float4::new(1.5, 2.5, -1.5, -0.25).cast_rounded::<i16>(MODES[i]) });
    assert_eq!(results, [[2, 2, -2, 0], [1, 2, -1, 0], [2, 3, -1, 0], [1, 2, -2, -1]].map(Short4::from_array));
    Ok(())
}
