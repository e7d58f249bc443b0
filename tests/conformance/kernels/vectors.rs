//! Vectors.

use sycl_rs::Result;
use sycl_rs::prelude::*;

#[test]
fn every_width_loads_computes_and_stores() -> Result<()> {
    fn check<T: Scalar + Lanes<N>, const N: usize>() -> Result<()> {
        let start = Vector::<T, N>::from_array(std::array::from_fn(|lane| (lane % 5).cast()));
        let vectors = Buffer::from(vec![start; 3]);
        Queue::new()?.parallel_for(3, kernel!(|i| vectors[i] = vectors[i] * vectors[i] + i.cast::<T>()))?;
        assert_eq!(vectors.to_vec()?, [0, 1, 2].map(|i| start * start + i.cast::<T>()));
        Ok(())
    }
    check::<u8, 2>().and(check::<i16, 3>()).and(check::<f32, 8>()).and(check::<u64, 16>())
}

#[test]
fn a_captured_vector_computes_like_any_other() -> Result<()> {
    let (step, camera) = (Uint4::new(1, 2, 3, 4), (Float2::new(0.5, 2.0), [Float2::splat(3.0); 2]));
    assert_like_rust!(2, |i| -> f32 { (step * 2).cast::<f32>().sum() + camera.0.dot(-camera.1[i]) });
    Ok(())
}

#[test]
fn swizzles_and_geometry_agree_with_the_host() -> Result<()> {
    assert_like_rust!(4, |i| -> [Float4; 3] {
        let mut v = Float4::new(1.0, i as f32, -2.5, 4.0);
        v.set_swizzle([3, 0], v.swizzle([0, 1]) * 2.0);
        v[i] += 1.0;
        let (a, b) = (v.swizzle([0, 1, 2]), 0.5 * Float3::new(v.w(), 1.0, v.z()));
        let lanes = (v.abs().cast::<u32>() << 1 | Uint4::splat(1)).cast::<f32>();
        let c = a.cross(b).clamp(Float3::splat(-3.0), Float3::splat(3.0));
        [
            -v.mul_add(v, lanes),
            c.swizzle([2, 1, 0, 0]).floor(),
            Float4::new(a.dot(b), a.mix(b, 0.5).sum(), (a == b) as u8 as f32, 0.0),
        ]
    });
    let out = Buffer::from(vec![Float2::new(3.0, 4.0)]);
    Queue::new()?.single_task(kernel!(|| out[0] = out[0].normalize() * out[0].distance(Float2::new(3.0, -6.0))))?;
    assert!(out.to_vec()?[0].distance(Float2::new(6.0, 8.0)) < 1e-5);
    Ok(())
}
