//! The `num-complex` feature.

use num_complex::{Complex, Complex32};
use sycl_rs::prelude::*;

#[test]
fn arithmetic_has_the_crates_own_bits() {
    agree!(0.0, |x| {
        let (a, b, real) = (Complex::new(x[0], x[1]), Complex { re: x[2], im: x[3] }, x[4]);
        let mut c = a;
        c *= b;
        c /= a + real;
        c -= real;
        let sum: Complex32 = [a, b, c].iter().sum();
        let product: Complex32 = [a, b, c].into_iter().product();
        [
            a + b,
            a - b,
            a * b,
            a / b,
            -a,
            real + a,
            real - a,
            real * a,
            real / a,
            a * real,
            a / real,
            c,
            sum,
            product,
            a.conj(),
            a.inv(),
            a.scale(real),
            a.unscale(real),
            a.powu(0),
            a.powu(6),
            a.powu(7),
            a.powi(-3),
            Complex32::i(),
            Complex32::default(),
            Complex32::ONE,
            a.norm_sqr().into(),
            Complex32::from(a.l1_norm()),
            if a == b || a.is_nan() || !a.is_finite() { b } else { a },
        ]
    });
    agree!(0.0, |x| Complex::new((9.0 * x[0]) as i32, 4) * Complex::new(x[1] as i32, -3) / Complex::new(2, 1));
}

#[test]
fn functions_agree_within_their_errors() {
    agree!(1e-5, |x| {
        let z = Complex::new(x[0], x[1]);
        let (radius, angle) = z.to_polar();
        [
            z.exp(),
            z.ln(),
            z.sqrt(),
            z.powf(0.7),
            z.sin(),
            z.cos(),
            Complex::from_polar(radius, angle),
            Complex::cis(z.arg() + z.norm()),
        ]
    });
}

#[test]
fn special_values_agree() {
    agree!(1e-6, |x| {
        let special = [0.0, -0.0, 2.0, -2.0, f32::INFINITY, f32::NEG_INFINITY, f32::NAN];
        let z = Complex::new(special[x[0].to_bits() as usize % 7], special[x[1].to_bits() as usize % 7]);
        [z.exp(), if z.is_nan() { z } else { z.sqrt() }]
    });
}

#[test]
fn a_buffer_holds_them() -> sycl_rs::Result<()> {
    let values = Buffer::from(vec![Complex::new(1.0f32, 2.0), Complex::new(3.0, -1.0)]);
    let turn = Complex32::i();
    Queue::new()?.parallel_for(
        2,
        kernel!(|i| {
            values[i] *= turn;
            values[i].re += 10.0;
        }),
    )?;
    assert_eq!(values.to_vec()?, [Complex::new(8.0, 1.0), Complex::new(11.0, 3.0)]);
    Ok(())
}
