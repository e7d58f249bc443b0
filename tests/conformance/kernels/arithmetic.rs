//! Rust's arithmetic, which is not C's. Values come from buffers, so that nothing is folded.

use super::{assert_error, assert_fault};
use sycl_rs::prelude::*;
use sycl_rs::{ErrorKind, Result};

#[test]
fn overflow_faults_only_where_rust_would_panic() -> Result<()> {
    let (queue, top, out) = (Queue::new()?, Buffer::from(vec![i8::MAX]), Buffer::<i8>::new(3)?);
    let launch =
        queue.single_task(kernel!(|| (out[0], out[1], out[2]) = (top[0] + 1, top[0] << top[0], top[0].pow(2))));
    if cfg!(debug_assertions) {
        assert_error(&launch?.wait().unwrap_err(), ErrorKind::KernelFault, &["attempt to add with overflow"]);
        assert_fault(queue.single_task(kernel!(|| _ = top[0].pow(2))), &["with overflow"]);
        assert_fault(queue.single_task(kernel!(|| _ = 1i8 << top[0])), &["attempt to shift left with overflow"]);
        assert_fault(queue.single_task(kernel!(|| _ = Char2::splat(top[0]) * 2)), &["attempt to multiply"]);
    } else {
        assert_eq!(out.to_vec()?, [i8::MIN, i8::MIN, 1]);
    }
    Ok(())
}

#[test]
fn division_faults_in_every_build() -> Result<()> {
    let (queue, n) = (Queue::new()?, Buffer::from(vec![0, -1, i64::MIN]));
    assert_fault(queue.single_task(kernel!(|| _ = 1 % n[0])), &["divisor of zero"]);
    assert_fault(queue.single_task(kernel!(|| _ = n[2] / n[1])), &["attempt to divide with overflow"]);
    assert_fault(queue.single_task(kernel!(|| _ = n[1].div_euclid(n[0]))), &["attempt to divide by zero"]);
    Ok(())
}

#[test]
fn a_product_and_a_sum_round_twice_unless_asked() -> Result<()> {
    let x = 1.0 + f32::EPSILON;
    let (cells, queue) = (Buffer::from(vec![x, 0.0, 0.0, 0.0, 0.0]), Queue::new()?);
    let square = x * x;
    queue.single_task(kernel!(
        || (cells[1], cells[2]) = (cells[0] * cells[0] - square, cells[0].mul_add(cells[0], -square))
    ))?;
    queue.single_task(kernel!(
        #[contract]
        || cells[3] = cells[0] * cells[0] - square
    ))?;
    queue.single_task(kernel!(
        #[fast_math]
        || cells[4] = cells[0].sqrt() / 4.0
    ))?;
    let (cells, fused) = (cells.to_vec()?, f32::EPSILON * f32::EPSILON);
    assert_eq!(cells[1..3], [0.0, fused]);
    assert!([0.0, fused].contains(&cells[3]) && (cells[4] - 0.25).abs() < 1e-5, "{cells:?}");
    Ok(())
}

#[test]
#[expect(clippy::unnecessary_cast, reason = "a cast gives its literal a type")]
fn casts_saturate_and_nan_compares_unequal() -> Result<()> {
    let inputs = [-1.0, 1e20, f32::NAN, -1e20, 255.9, -0.0];
    assert_like_rust!(6, |i| -> [i64; 6] {
        let (x, same) = (inputs[i], inputs[i]);
        let order = (x == same) as i64 + 2 * (x != same) as i64 + 4 * (x <= same) as i64;
        [
            x as u32 as i64,
            x as i64,
            x as u8 as i64,
            x as u64 as i64,
            order,
            3_000_000_000 as i64 + -2147483648i32 as i64,
        ]
    });
    Ok(())
}

#[test]
fn sycls_functions_match_their_definitions() -> Result<()> {
    let (x, out, high) = (0.5f32, Buffer::<f32>::new(8)?, Buffer::<i64>::new(2)?);
    Queue::new()?.single_task(kernel!(|| {
        let values =
            [x.erf(), x.erfc(), x.rsqrt(), x.tgamma(), x.exp10(), x.mix(2.5, 0.25), x.smoothstep(0.0, 2.0), x.ldexp(3)];
        for (at, value) in values.into_iter().enumerate() {
            out[at] = value;
        }
        (high[0], high[1]) = (u64::MAX.mul_hi(out.len() as u64) as i64, i64::MIN.mul_hi(high.len() as i64));
    }))?;
    let expected =
        [0.520_499_9, 0.479_500_12, 2f32.sqrt(), std::f32::consts::PI.sqrt(), 10f32.sqrt(), 1.0, 0.15625, 4.0];
    for (got, expected) in out.to_vec()?.into_iter().zip(expected) {
        assert!((got - expected).abs() <= 16.0 * f32::EPSILON * expected, "{got} is not {expected}");
    }
    assert_eq!(high.to_vec()?, [7, -1]);
    Ok(())
}

#[test]
fn doubles_run_where_the_device_has_them() -> Result<()> {
    let (queue, cell) = (Queue::new()?, Buffer::from(vec![2.0f64]));
    let launch = queue.single_task(kernel!(|| cell[0] = cell[0].sqrt() / 3.0));
    if queue.device().has(Aspect::Fp64) {
        assert_eq!(cell.to_vec()?, [2f64.sqrt() / 3.0]);
    } else {
        assert_error(&launch.unwrap_err(), ErrorKind::KernelNotSupported, &["`f64`"]);
    }
    Ok(())
}

#[cfg(feature = "f16")]
#[test]
fn halves_round_after_every_operation() -> Result<()> {
    use sycl_rs::f16;
    let scale = f16::from_f32(1.001);
    assert_like_rust!(2000, |i| -> [f16; 3] {
        let x = f16::from_bits((i * 15) as u16);
        let mut y = f16::from_f32(i as f32 * 37.3);
        y -= x * scale;
        [y, if x < f16::ONE { -x / scale } else { x + x }, f16::from_f32(x.to_f32().floor())]
    });
    Ok(())
}
