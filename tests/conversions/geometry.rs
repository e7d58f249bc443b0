//! glam's types in kernels.

use glam::*;
use sycl_rs::prelude::*;
use sycl_rs::{Aspect, ErrorKind, Result};

macro_rules! float_vectors {
    ($($test:ident: $ty:ident;)*) => {$(
        #[test]
        fn $test() {
            agree!(0.0, |x| {
                let (a, b, s) = ($ty::from_slice(&x), $ty::from_slice(&x[4..]), x[8]);
                let unit = b.normalize();
                let mut c = a.with_x(s).with_y(1.0);
                c += b;
                c *= s;
                c.y -= c.x;
                c[usize::from(s > 0.0)] = a[1];
                let scalars = [
                    a.dot(b), a.length(), a.length_squared(), a.length_recip(), a.distance(b), a.distance_squared(b),
                    a.min_element(), a.max_element(), a.element_sum(), a.element_product(), a.to_array()[1],
                    f32::from(a == b) + f32::from(a.is_finite() && !a.is_nan()) + f32::from(a.abs_diff_eq(b, 4.0)),
                ];
                [
                    a + b, a - s, s * a, a * b, a / b, s / a, -a, c, unit, a.min(b), a.max(b), a.clamp(-$ty::ONE, $ty::ONE),
                    a.abs(), a.signum(), a.floor(), a.ceil(), a.round(), a.trunc(), a.fract(), a.recip(), a.abs().sqrt(),
                    a.copysign(b), a.rem_euclid(b), a.mul_add(b, c), a.saturate(), a.normalize_or_zero(),
                    $ty::default().normalize_or(b), a.clamp_length_max(3.0), a.lerp(b, s), a.midpoint(b),
                    a.project_onto(b), a.reject_from(b), a.reflect(unit), a.normalize().refract(unit, 1.2),
                    a.map(|lane| lane + s), [a, b, c].iter().sum(), $ty::from(b.to_array()),
                    $ty::splat(scalars[x[9].to_bits() as usize % 12]),
                ]
            });
        }
    )*};
}

float_vectors! {
    vec2_has_glams_own_bits: Vec2;
    vec3_has_glams_own_bits: Vec3;
    vec3a_has_glams_own_bits: Vec3A;
    vec4_has_glams_own_bits: Vec4;
}

#[test]
fn vectors_change_shape_and_type() {
    agree!(0.0, |x| {
        let (flat, space) = (Vec2::new(x[0], x[1]), Vec3 { x: x[2], y: x[3], z: x[4] });
        let cell = (space * 9.0).as_ivec3();
        let wrapped = (cell + IVec3::ONE).rem_euclid(IVec3::splat(5)).as_uvec3() << 1u32;
        let Vec3 { x: first, z: last, .. } = space;
        [
            flat.perp().rotate(flat.yx()).extend(flat.perp_dot(space.xz())),
            space.cross(space.with_z(first * last)).extend(1.0).with_w(2.0).truncate(),
            (space.truncate() + space.yz()).extend(0.0) % 0.75,
            Vec3A::from(space).cross(Vec3A::X).into(),
            (cell.abs() * cell.signum() + cell.dot(cell)).as_vec3(),
            wrapped.max(UVec3::new(1, 2, 3)).as_vec3(),
            Vec3::from(sycl_rs::vector::Float3::from(space) * 2.0),
        ]
    });
}

#[test]
fn products_have_glams_own_bits() {
    agree!(0.0, |x| {
        let (p, q) = (Quat::from_slice(&x).normalize(), Quat::from_xyzw(x[4], x[5], x[6], x[7]).normalize());
        let point = Vec3::from_slice(&x[8..]);
        let turned = (p * point + q.mul_vec3(point) + Vec3::from(p * Vec3A::from(point))).extend(p.dot(q));
        [p * q, p.inverse() * 2.0 - q, Quat::default(), Quat::from_array(turned.to_array())]
    });
    agree!(0.0, |x| {
        let (m, v) = (Mat4::from_cols_array(&x), Vec4::from_slice(&x[3..]));
        let rotation = Quat::from_slice(&x).normalize();
        let rigid = Mat4::from_scale_rotation_translation(v.xyz(), rotation, Vec3::Y);
        let images = [rigid.transform_point3(v.xyz()), rigid.transform_vector3(v.xyz()), m.project_point3(v.xyz())];
        let mixed =
            Mat4::from_cols(m * v, m.row(1) + m.w_axis, images[0].extend(0.0), (images[1] + images[2]).extend(0.0));
        [
            m * rigid,
            m.transpose() * 2.0 + Mat4::default(),
            mixed,
            Mat4::from_translation(v.xyz()) * Mat4::from_scale(v.xyz()),
        ]
    });
    agree!(0.0, |x| {
        let m = Mat3::from_cols(Vec3::from_slice(&x), Vec3::from_slice(&x[3..]), Vec3::from_slice(&x[6..]));
        let flat = Mat2::from_cols_array(&[x[0], x[1], x[2], x[3]]);
        let image = ((flat * flat).inverse() * flat.y_axis).extend(flat.determinant() + m.determinant());
        let padded = Mat3A::from(m) * Mat3A::from_diagonal(image);
        [
            m * m,
            m.inverse(),
            Mat3::from_quat(Quat::from_slice(&x).normalize()),
            padded.into(),
            Mat3::from_diagonal(m * image),
        ]
    });
}

#[test]
fn angles_and_the_largest_inverse_agree_within_their_errors() {
    agree!(1e-4, |x| {
        let axis = Vec3::from_slice(&x).normalize();
        let (p, q) = (Quat::from_axis_angle(axis, x[3]), Quat::from_rotation_x(x[4]) * Quat::from_rotation_z(x[5]));
        [p, q * Quat::from_rotation_y(x[6]), p.slerp(q, 0.3), p.lerp(q, 0.3), Quat::from_scaled_axis(axis * x[7])]
    });
    agree!(1e-4, |x| {
        let m = Mat4::from_cols_array(&x) + Mat4::IDENTITY * 16.0;
        let turned = Mat4::from_rotation_x(x[0]) * Mat4::from_rotation_y(x[1]) * Mat4::from_rotation_z(x[2]);
        let flat = Mat2::from_angle(x[3]) * Vec2::from_angle(x[4]);
        [m.inverse() * m.determinant().cbrt(), turned, Mat4::from_axis_angle(Vec3::Y, flat.to_angle())]
    });
}

#[test]
fn doubles_need_their_aspect() -> Result<()> {
    let (queue, points) = (Queue::new()?, Buffer::from(vec![DVec3::new(0.1, 0.2, 0.3)]));
    let (rotation, scale) = (DQuat::from_rotation_z(1.0), DMat3::from_diagonal(DVec3::splat(0.7)));
    let launch = queue.single_task(kernel!(|| points[0] = scale * (rotation * points[0].normalize())));
    if queue.device().has(Aspect::Fp64) {
        assert_eq!(points.to_vec()?, [scale * (rotation * DVec3::new(0.1, 0.2, 0.3).normalize())]);
    } else {
        assert_eq!(launch.unwrap_err().kind(), ErrorKind::KernelNotSupported);
    }
    Ok(())
}

#[derive(Clone, Copy, Debug, PartialEq, DeviceCopy)]
#[repr(C)]
struct Body {
    mass: f32,
    position: Vec3A,
    velocity: Vec3,
    facing: Quat,
}

#[test]
fn they_are_fields_of_elements() -> Result<()> {
    let start = Body { mass: 2.0, position: Vec3A::X, velocity: Vec3::new(1.0, 2.0, 3.0), facing: Quat::IDENTITY };
    let bodies = Buffer::from(vec![start; 3]);
    Queue::new()?.parallel_for(
        3,
        kernel!(|i| {
            bodies[i].position += Vec3A::from(bodies[i].velocity) * i as f32;
            bodies[i].position.z = -1.0;
            bodies[i].facing.w *= bodies[i].velocity[i];
        }),
    )?;
    let facing = Quat::from_xyzw(0.0, 0.0, 0.0, 3.0);
    assert_eq!(bodies.to_vec()?[2], Body { position: Vec3A::new(3.0, 4.0, -1.0), facing, ..start });
    Ok(())
}

#[test]
fn a_lane_past_the_last_is_a_fault() -> Result<()> {
    let lanes = Buffer::<f32>::new(4)?;
    let error = Queue::new()?.parallel_for(4, kernel!(|i| lanes[i] = Vec3::ONE[i]))?.wait().unwrap_err();
    assert!(error.kind() == ErrorKind::KernelFault && error.to_string().contains("index out of bounds"), "{error}");
    Ok(())
}
