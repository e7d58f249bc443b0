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

#[derive(Clone, Copy, DeviceCopy)]
#[repr(C)]
struct Tagged {
    tag: u32,
    lanes: Double8,
}

#[device]
fn halve(tagged: &mut Tagged) {
    tagged.lanes /= 2.0;
}

#[test]
fn long_vectors_move_whole_and_by_lane_in_private_memory() -> Result<()> {
    assert_like_rust!(5, |i| -> [Float16; 2] {
        let ramp = Float16::from_array(std::array::from_fn(|lane| (lane + i) as f32 / 3.0));
        let mut rows = [[ramp; 3]; 20];
        for turn in 0..7 {
            rows[i][turn % 3][turn] -= 1.5;
            rows[19 - i][i % 3] = rows[i][turn % 3].mul_add(ramp, 2.0 * rows[19 - i][i % 3] - 0.1);
        }
        let mut picked = if i & 1 == 0 { rows[19 - i][i % 3] } else { -ramp };
        std::mem::swap(&mut picked, &mut rows[0][0]);
        [
            rows[0][0] + picked.abs(),
            rows[19 - i][i % 3].swizzle([1, 0, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15]) * ramp,
        ]
    });
    assert_like_rust!(40, |i| -> Float8 {
        let (mut a, mut b) = (Float8::splat(0.0), Float8::splat(1.0));
        for _ in 0..i {
            (a, b) = (b, a + b);
        }
        a
    });
    let cells = Buffer::from(vec![Tagged { tag: 7, lanes: Double8::splat(3.0) }; 2]);
    if super::is_accepted(Queue::new()?.parallel_for(2, kernel!(|i| halve(&mut cells[i]))), &[Aspect::Fp64]) {
        assert!(cells.to_vec()?.iter().all(|cell| cell.tag == 7 && cell.lanes == Double8::splat(1.5)));
    }
    Ok(())
}

#[test]
fn a_long_vector_out_of_bounds_is_skipped_in_a_group() -> Result<()> {
    let (queue, at, out) = (Queue::new()?, Buffer::from(vec![1 << 40]), Buffer::<Float8>::new(2)?);
    let kernel = kernel!(|item: NdItem| {
        let mut rows = [Float8::splat(1.0); 3];
        rows[at[0]] = rows[at[0]] * 2.0;
        item.barrier();
        out[item.local_id(0)] = rows[item.local_id(0)];
    });
    let error = queue.parallel_for(NdRange::new(2, 2), kernel)?.wait().unwrap_err();
    super::assert_error(&error, sycl_rs::ErrorKind::KernelFault, &["out of bounds for `rows`"]);
    Ok(())
}
