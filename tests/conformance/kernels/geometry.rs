//! `length`, `distance` and `normalize` at the ends of a float's range.

use super::is_accepted;
use sycl_rs::Result;
use sycl_rs::prelude::*;

/// Of each vector: its direction, its length, and its distance from its opposite's half. `None` if that is refused.
fn measure<T: Float>(vectors: &[Vector<T, 3>], needs: &[Aspect]) -> Result<Option<Vec<[T; 5]>>> {
    let (vectors, results) = (Buffer::from(vectors.to_vec()), Buffer::<[T; 5]>::new(vectors.len())?);
    let all = kernel!(|i: usize| {
        let vector = vectors[i];
        let unit = vector.normalize();
        results[i] = [unit.x(), unit.y(), unit.z(), vector.length(), vector.distance(vector / (-2).cast::<T>())];
    });
    is_accepted(Queue::new()?.parallel_for(vectors.len(), all), needs).then(|| results.to_vec()).transpose()
}

/// The vector (2, -3, 6) has the length 7.
fn check_scales<T: Float>(exponents: std::ops::Range<i32>, needs: &[Aspect]) -> Result<()> {
    let scaled = |number: f64, exponent| number.cast::<T>().ldexp(exponent);
    let vector = |exponent| Vector::from_array([2.0, -3.0, 6.0].map(|lane| scaled(lane, exponent)));
    let Some(results) = measure::<T>(&Vec::from_iter(exponents.clone().map(vector)), needs)? else { return Ok(()) };
    for (exponent, got) in exponents.zip(results) {
        let [x, y, z] = [2.0 / 7.0, -3.0 / 7.0, 6.0 / 7.0].map(|lane| scaled(lane, 0));
        let wanted = [x, y, z, scaled(7.0, exponent), scaled(10.5, exponent)];
        let is_near = |at: usize| (got[at] / wanted[at] - T::ONE).abs() <= T::EPSILON * 8.cast();
        assert!((0..5).all(is_near), "at 2^{exponent}, {got:?} is not {wanted:?}");
    }
    Ok(())
}

#[test]
fn no_scale_overflows_or_underflows() -> Result<()> {
    check_scales::<f32>(f32::MIN_EXP..f32::MAX_EXP - 3, &[])?;
    check_scales::<f64>(f64::MIN_EXP..f64::MAX_EXP - 3, &[Aspect::Fp64])
}

#[test]
fn zeros_infinities_and_nans_are_as_in_opencl() -> Result<()> {
    let (infinity, nan) = (f32::INFINITY, f32::NAN);
    let cases = [
        ([0.0, -0.0, 0.0], [0.0, -0.0, 0.0, 0.0]),
        ([f32::MAX, -infinity, -1.0], [0.0, -1.0, -0.0, infinity]),
        ([nan, 1.0, infinity], [nan; 4]),
        ([0.0, nan, 0.0], [nan; 4]),
    ];
    let results = measure(&cases.map(|(lanes, _)| Float3::from_array(lanes)), &[])?.unwrap();
    for ((lanes, wanted), got) in cases.into_iter().zip(results) {
        assert_eq!(format!("{:?}", &got[..4]), format!("{wanted:?}"), "{lanes:?}");
    }
    let results = measure(&[Float3::new(infinity, 5.0, -infinity), Float3::new(f32::MAX, 0.0, -f32::MAX)], &[])?;
    for [x, y, z, length, _] in results.unwrap() {
        assert!((x - 0.5f32.sqrt()).abs() < 1e-6 && y == 0.0 && z == -x && length == infinity, "{x} {y} {z} {length}");
    }
    Ok(())
}
