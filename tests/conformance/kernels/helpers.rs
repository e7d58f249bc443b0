//! `#[device]` functions, methods, traits and operators.

use std::ops::{Add, AddAssign, Mul, Neg};
use sycl_rs::Result;
use sycl_rs::prelude::*;
use sycl_rs_tests::elsewhere::{self, Complex, horner as polynomial};

#[derive(Clone, Copy, Debug, DeviceCopy)]
#[repr(C)]
struct Metres(f32);

#[device]
impl Metres {
    fn abs(self) -> f32 {
        self.0 + 100.0
    }

    fn step(&mut self, by: &Self) {
        self.0 += by.0;
    }
}

#[device]
impl Add for Metres {
    type Output = Self;

    fn add(self, other: Self) -> Self::Output {
        Self(self.0 + other.0)
    }
}

#[device]
impl Mul<Metres> for f32 {
    type Output = Metres;

    fn mul(self, Metres(length): Metres) -> Metres {
        Metres(self * length)
    }
}

#[device]
impl AddAssign<f32> for Metres {
    fn add_assign(&mut self, more: f32) {
        self.0 += more;
    }
}

#[device]
impl Neg for Metres {
    type Output = Self;

    fn neg(self) -> Self {
        Self(-self.0)
    }
}

#[device]
impl PartialEq for Metres {
    fn eq(&self, other: &Self) -> bool {
        (self.0 - other.0).abs() < 0.75
    }
}

#[device]
trait Figure: Copy {
    const SIDES: u32;

    fn with_size(size: f32) -> Self;
    fn area(&self) -> f32;

    fn score(&self) -> f32 {
        self.area() * Self::SIDES as f32
    }
}

#[device]
impl Figure for Metres {
    const SIDES: u32 = 4;

    fn with_size(size: f32) -> Self {
        Self(size)
    }

    fn area(&self) -> f32 {
        self.0 * self.0
    }
}

#[device]
impl Figure for u8 {
    const SIDES: u32 = 3;

    fn with_size(size: f32) -> Self {
        size as u8
    }

    fn area(&self) -> f32 {
        f32::from(*self)
    }

    fn score(&self) -> f32 {
        -self.area()
    }
}

#[device]
fn score_of<F: Figure>(size: f32) -> f32 {
    F::with_size(size).score()
}

#[device]
fn twice<T: Add<Output = T> + Copy>(value: T) -> T {
    value + value
}

#[device]
fn apply<const TIMES: usize>(step: impl Fn(f32) -> f32, mut value: f32) -> f32 {
    for _ in 0..TIMES {
        value = step(value);
    }
    value
}

#[device]
const fn triangle(n: usize) -> usize {
    n * (n + 1) / 2
}

#[test]
fn operators_call_their_impls() -> Result<()> {
    assert_like_rust!(5, |i| -> [f32; 4] {
        let mut length = 0.5 * Metres(i as f32) + -Metres(1.0);
        length += 0.25;
        [
            length.0,
            twice(length).0 + twice(1.5),
            (length == Metres(0.0)) as u8 as f32,
            (length != Metres(1.0)) as u8 as f32,
        ]
    });
    let lengths = Buffer::from(vec![Metres(1.0)]);
    Queue::new()?.single_task(kernel!(|| lengths[0] += 2.0))?;
    assert_eq!(lengths.to_vec()?[0].0, 3.0);
    Ok(())
}

#[test]
fn traits_consts_and_closures_are_generic_arguments() -> Result<()> {
    const COUNT: usize = triangle(3);
    assert_like_rust!(COUNT, |i| -> [f32; 4] {
        let size = i as f32;
        let mut offset = 1.0;
        let mut total = 0.0;
        for _ in 0..2 {
            total += apply::<3>(|x| x * 2.0 + offset, size);
            offset += 1.0;
        }
        [score_of::<Metres>(size), score_of::<u8>(size) + <u8 as Figure>::area(&2), total, triangle(i) as f32]
    });
    Ok(())
}

#[test]
fn helpers_come_from_other_crates() -> Result<()> {
    assert_like_rust!(7, |i| -> [f32; 3] {
        let z = Complex::new(i as f32, 0.5);
        let square = z * z;
        [
            polynomial(&[1.0, -2.0, 3.0], i as f32),
            square.norm_squared(),
            elsewhere::horner::<u8, 2>(&[1, 2], i as u8).cast(),
        ]
    });
    Ok(())
}

#[test]
fn a_method_that_is_named_like_a_builtin_is_the_users() -> Result<()> {
    assert_like_rust!(2, |i| -> f32 {
        let mut all = [Metres(-1.0), Metres(2.0)];
        let other = all[1 - i];
        all[i].step(&other);
        all[i].abs()
    });
    Ok(())
}

#[test]
fn a_mutable_reference_is_read_from_behind_another() -> Result<()> {
    #[device]
    fn bump(count: &mut u32) {
        *count += 1;
    }

    #[device]
    fn bump_behind(count: &mut &mut u32) {
        #[allow(clippy::explicit_auto_deref, reason = "this is the form under test")]
        bump(*count);
    }

    let cells = Buffer::from(vec![10u32, 0]);
    Queue::new()?.single_task(kernel!(|| {
        let mut own = cells[0];
        let mut inner = &mut own;
        bump_behind(&mut inner);
        let coerced: &mut u32 = &mut inner;
        let copy = *coerced;
        *inner = 2;
        cells[1] = 10 * copy + own;
    }))?;
    assert_eq!(cells.to_vec()?, [10, 112]);
    Ok(())
}
