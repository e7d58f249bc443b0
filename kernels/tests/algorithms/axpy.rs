//! `axpy` against a plain loop.

use sycl_rs::prelude::*;
use sycl_rs::{ErrorKind, Result};
use sycl_rs_kernels::axpy;

fn matches_a_loop<T: Scalar>(a: T, element: impl Fn(usize) -> T) -> Result<()> {
    let queue = Queue::new()?;
    for n in [0, 1, 2, 255, 256, 10_007] {
        let (x, y) = (Buffer::from_iter((0..n).map(&element)), Buffer::from_iter((n..2 * n).map(&element)));
        axpy(&queue, a, &x, &y)?.wait()?;
        assert_eq!(x.to_vec()?, Vec::from_iter((0..n).map(&element)));
        assert_eq!(y.to_vec()?, Vec::from_iter((0..n).map(|i| element(n + i) + a * element(i))));
    }
    Ok(())
}

#[test]
fn floats_are_exact_at_any_length() -> Result<()> {
    matches_a_loop(0.3, |i| (i as f32).sqrt())?;
    let doubles = matches_a_loop(-1.7, |i| (i as f64).sqrt());
    if Device::preferred()?.has(Aspect::Fp64) {
        return doubles;
    }
    assert_eq!(doubles.unwrap_err().kind(), sycl_rs::ErrorKind::KernelNotSupported);
    Ok(())
}

#[test]
fn integers_are_exact_at_any_length() -> Result<()> {
    matches_a_loop(3, |i| (i % 61) as u8)?;
    matches_a_loop(-(1 << 40), |i| i as i64 - 5000)
}

#[test]
fn a_buffer_can_be_added_to_itself() -> Result<()> {
    let y = Buffer::from(vec![1, 2, 3]);
    axpy(&Queue::new()?, 10, &y, &y)?;
    assert_eq!(y.to_vec()?, [11, 22, 33]);
    Ok(())
}

#[test]
fn one_row_of_a_matrix_can_be_added_to_another() -> Result<()> {
    let matrix = Buffer::from_iter(1..=6).reshape([3, 2])?;
    axpy(&Queue::new()?, -5, &matrix.sub_buffer(..1)?, &matrix.sub_buffer(2..)?)?;
    assert_eq!(matrix.to_vec()?, [1, 2, 3, 4, 0, -4]);
    Ok(())
}

#[test]
fn different_shapes_are_invalid_and_change_nothing() -> Result<()> {
    let (x, y) = (Buffer::from(vec![1; 6]).reshape([2, 3])?, Buffer::from(vec![7; 6]).reshape([3, 2])?);
    let error = axpy(&Queue::new()?, 1, &x, &y).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Invalid);
    assert!(error.to_string().contains("x is [2, 3] and y is [3, 2]"), "{error}");
    assert_eq!(y.to_vec()?, [7; 6]);
    Ok(())
}

#[test]
fn overflow_follows_the_build() -> Result<()> {
    let y = Buffer::from(vec![200u8]);
    let outcome = axpy(&Queue::new()?, 1, &y, &y)?.wait();
    if cfg!(debug_assertions) {
        assert_eq!(outcome.unwrap_err().kind(), ErrorKind::KernelFault);
    } else {
        assert_eq!(y.to_vec()?, [144]);
    }
    Ok(())
}
