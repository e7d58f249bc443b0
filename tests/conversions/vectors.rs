//! The `glam` feature.

use glam::*;
use sycl_rs::prelude::*;

#[test]
fn every_vector_keeps_its_lanes_both_ways() {
    macro_rules! check {
        ($($theirs:ident $ours:ident $lanes:expr;)*) => {$(
            assert_eq!($ours::from($theirs::from_array($lanes)).to_array(), $lanes);
            assert_eq!($theirs::from($ours::from_array($lanes)).to_array(), $lanes);
        )*};
    }
    check! {
        Vec2 Float2 [1.5, f32::MAX];
        Vec3 Float3 [1.5, -2.0, f32::INFINITY];
        Vec3A Float3 [1.5, -2.0, 1e-40];
        Vec4 Float4 [1.5, -2.0, 3.0, 4.0];
        DVec2 Double2 [0.1, f64::MAX];
        DVec3 Double3 [0.1, -2.0, 3.0];
        DVec4 Double4 [0.1, -2.0, 3.0, 4.0];
        IVec2 Int2 [i32::MIN, 2];
        IVec3 Int3 [i32::MIN, 2, 3];
        IVec4 Int4 [i32::MIN, 2, 3, 4];
        UVec2 Uint2 [u32::MAX, 2];
        UVec3 Uint3 [u32::MAX, 2, 3];
        UVec4 Uint4 [u32::MAX, 2, 3, 4];
    }
}

/// glam's `Vec3` has 12 bytes and ours 16, so a mix-up would shift every element after the first.
#[test]
fn a_kernel_agrees_with_glam() -> sycl_rs::Result<()> {
    let points: Vec<_> = (0..5).map(|i| vec3(i as f32, 2.0, -3.0 * i as f32)).collect();
    let axis = vec3(1.0, 4.0, -2.0);
    let (buffer, captured) = (Buffer::from_iter(points.iter().map(|&point| Float3::from(point))), Float3::from(axis));
    Queue::new()?.parallel_for(5, kernel!(|i| buffer[i] = buffer[i].cross(captured)))?;
    let crossed: Vec<Vec3> = buffer.to_vec()?.into_iter().map(Into::into).collect();
    assert_eq!(crossed, Vec::from_iter(points.iter().map(|point| point.cross(axis))));
    Ok(())
}
