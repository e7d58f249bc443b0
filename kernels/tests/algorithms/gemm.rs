//! Products of halves, of transposed factors and of batches, against sums in `f64`.

use fastrand::Rng;
use sycl_rs::prelude::*;
use sycl_rs::{ErrorKind, Result};
use sycl_rs_kernels::Orientation::{self, Plain, Transposed};
use sycl_rs_kernels::gemm_with;

/// In a product with more terms, only some elements are computed again.
const MOST_TERMS: usize = 1 << 22;

/// The number at `[matrix, row, column]` of a factor that has this shape in the product.
fn element(
    numbers: &[f64],
    orientation: Orientation,
    [rows, columns]: [usize; 2],
    [matrix, row, column]: [usize; 3],
) -> f64 {
    numbers[matrix * rows * columns + if orientation == Plain { row * columns + column } else { column * rows + row }]
}

/// The numbers are small and whole, so an `f32` holds each sum exactly, and the result is rounded once.
fn check<T: Float>(random: &mut Rng, [count, m, n, k]: [usize; 4], orientations: [Orientation; 2]) -> Result<()> {
    let [alpha, beta] = random.choice([[1.0, 0.0], [0.5, -2.0]]).unwrap();
    let [a, b, c] =
        [m * k, k * n, m * n].map(|len| Vec::from_iter((0..count * len).map(|_| f64::from(random.i8(-3..9)))));
    let upload = |numbers: &[f64], orientation, [rows, columns]: [usize; 2]| {
        let shape = if orientation == Plain { [count, rows, columns] } else { [count, columns, rows] };
        Buffer::from_iter(numbers.iter().map(|&number| number.cast::<T>()))
            .reshape(shape)
            .map(|data| (data, orientation))
    };
    let result = upload(&if beta == 0.0 { vec![f64::NAN; c.len()] } else { c.clone() }, Plain, [m, n])?.0;
    let (left, right) = (upload(&a, orientations[0], [m, k])?, upload(&b, orientations[1], [k, n])?);
    gemm_with(&Queue::new()?, alpha.cast::<T>(), left, right, beta.cast(), &result)?;
    let result = result.to_vec()?;
    assert!(!result.iter().any(|got| got.is_nan()), "{:?}, {orientations:?}", [count, m, n, k]);
    // An odd step reaches every place of a tile.
    for (at, got) in result.into_iter().enumerate().step_by((count * m * n * k / MOST_TERMS) | 1) {
        let [matrix, row, column] = [at / (m * n), at / n % m, at % n];
        let term = |z| {
            element(&a, orientations[0], [m, k], [matrix, row, z])
                * element(&b, orientations[1], [k, n], [matrix, z, column])
        };
        let expected = (alpha * (0..k).map(term).sum::<f64>() + beta * c[at]).cast::<T>();
        assert_eq!(got, expected, "element {at} of {:?}, {orientations:?}", [count, m, n, k]);
    }
    Ok(())
}

fn check_shapes<T: Float>() -> Result<()> {
    let mut random = Rng::with_seed(21);
    let device = Device::preferred()?;
    for orientations in [[Plain, Plain], [Plain, Transposed], [Transposed, Plain], [Transposed, Transposed]] {
        let mut shapes =
            vec![[0, 2, 3, 4], [2, 3, 4, 0], [1, 8, 16, 24], [3, random.usize(1..9), random.usize(1..9), 500]];
        if !device.has(Aspect::Checking) {
            shapes.push([2, 70, 65, 64]);
        }
        if device.has(Aspect::MatrixUnits) {
            shapes.extend([[1, 1160, 264, 72], [2, random.usize(..400), random.usize(..400), random.usize(..200)]]);
        }
        if device.has(Aspect::GroupMatrixUnits) {
            // Only so many blocks get its kernel.
            shapes.extend([[1, 2100, 1030, 40], [20, 130, 259, random.usize(130..270)]]);
        }
        for shape in shapes {
            check::<T>(&mut random, shape, orientations)?;
        }
    }
    Ok(())
}

#[test]
fn singles_in_every_orientation_and_batch() -> Result<()> {
    check_shapes::<f32>()
}

#[cfg(feature = "f16")]
#[test]
fn halves_are_summed_as_singles() -> Result<()> {
    check_shapes::<sycl_rs::f16>()?;
    check_shapes::<sycl_rs::bf16>()
}

#[test]
fn a_mismatch_gives_every_shape() -> Result<()> {
    let [a, b, c] = [[2, 3, 4], [2, 4, 5], [2, 3, 5]].map(|shape| Buffer::<f32, 3>::new(shape).unwrap());
    let error = gemm_with(&Queue::new()?, 1.0, (&a, Plain), (&b, Transposed), 0.0, &c).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Invalid);
    assert!(error.to_string().contains("a is [2, 3, 4], b is [2, 4, 5] transposed and c is [2, 3, 5]"), "{error}");
    Ok(())
}
