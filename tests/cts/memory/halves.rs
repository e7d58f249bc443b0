//! What the other modules check, for `f16` and `bf16`.

use super::bit_cast::keeps_bytes;
use super::rounding::{assert_rounds, whole};
use super::vector_load_store::moves_at_any_index;
use super::vector_operators::assert_operators;
use sycl_rs::prelude::*;
use sycl_rs::{Result, Rounding, bf16, f16};

#[test]
fn they_move_as_vectors_and_keep_their_bytes() -> Result<()> {
    moves_at_any_index::<f16, 8>()?;
    moves_at_any_index::<bf16, 2>()?;
    keeps_bytes::<Vector<f16, 2>, f32>()?;
    keeps_bytes::<bf16, [u8; 2]>()
}

#[test]
fn they_have_the_operators_and_comparisons() -> Result<()> {
    const LEFT: [f16; 3] = [f16::ONE, f16::PI, f16::NEG_ONE];
    const RIGHT: [f16; 3] = [f16::E, f16::LN_2, f16::NEG_ONE];
    assert_operators!(Marray<f16, 3>, LEFT, RIGHT, f16::SQRT_2, + +=, - -=, * *=, / /=);

    let chosen = on_device!(1, |_i| -> Vector<f16, 3> {
        let left = Vector::from_array(LEFT);
        let right = Vector::from_array(RIGHT);
        Vector::select(left.cmplt(right) | left.is_sign_negative(), -left, right)
    });
    assert_eq!(chosen[0].to_array(), [f16::NEG_ONE, f16::LN_2, f16::ONE]);
    Ok(())
}

/// Finds the neighbours of a value among all the numbers of a 16-bit float, which `magnitude` gives by their bits.
fn neighbour<H: Float>(value: f64, mode: Rounding, magnitude: impl Fn(u16) -> H) -> H {
    let size = |bits: u16| magnitude(bits).cast::<f64>();
    let inner = (0..).take_while(|&bits| size(bits) <= value.abs()).last().unwrap();
    let goes_out = match mode {
        _ if size(inner) == value.abs() => false,
        Rounding::NearestEven => {
            // The step to infinity counts as long as the one before it.
            let step =
                if size(inner + 1).is_finite() { size(inner + 1) - size(inner) } else { size(inner) - size(inner - 1) };
            let twice = 2.0 * (value.abs() - size(inner));
            twice > step || twice == step && inner & 1 == 1
        }
        Rounding::TowardZero => false,
        Rounding::Up => value > 0.0,
        Rounding::Down => value < 0.0,
    };
    magnitude(inner + u16::from(goes_out)).copysign(value.cast())
}

#[test]
fn other_numbers_round_to_them() -> Result<()> {
    let reals = [0.0, 1e-9, 1e-6, 0.1, 1.0, 2049.0, 2051.0, 65_504.0, 65_519.0, 65_520.0, 1e9, f32::INFINITY];
    let reals = Vec::from_iter(reals.into_iter().flat_map(|value| [value, -value]));
    assert_rounds(&reals, |value, mode| neighbour(value.into(), mode, f16::from_bits))?;

    let integers = [0, 1, -257, 259, 2049, -2051, 65_519, -65_520, i32::MAX, i32::MIN, i32::MIN + 1];
    assert_rounds(&integers, |value, mode| neighbour(value.into(), mode, f16::from_bits))?;
    assert_rounds(&integers, |value, mode| neighbour(value.into(), mode, bf16::from_bits))?;

    let halves = Vec::from_iter(reals.into_iter().map(f16::from_f32));
    assert_rounds(&halves, |value, mode| neighbour(value.into(), mode, bf16::from_bits))
}

#[test]
fn they_round_to_integers() -> Result<()> {
    let halves = Vec::from_iter((0..=u16::MAX).step_by(128).map(f16::from_bits));
    assert_rounds(&halves, |value, mode| whole(value.into(), mode) as i16)
}
