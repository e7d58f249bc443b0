//! The methods of glam's quaternions.

use super::shapes::Three;
use super::vector::Normed;
use super::{InOrder, Lane, Lanewise, RealLane};
use crate::lang::{Float, Scalar};
use sycl_rs_macros::builtin;

type Axis<R> = <<R as Lanewise<4>>::Lane as Lane>::Three;

/// Past this cosine, `slerp` cannot divide by the sine.
const NEARLY_ONE: f32 = 1.0 - f32::EPSILON;

#[builtin]
pub trait Rotation: Normed<4, Lane: RealLane> {
    #[derived]
    fn from_xyzw(x: Self::Lane, y: Self::Lane, z: Self::Lane, w: Self::Lane) -> Self {
        Self::from_lanes([x, y, z, w])
    }

    #[derived]
    fn from_axis_angle(axis: Axis<Self>, angle: Self::Lane) -> Self {
        let half = angle / (Self::Lane::ONE + Self::Lane::ONE);
        let [x, y, z] = (axis * half.sin()).to_lanes();
        Self::from_xyzw(x, y, z, half.cos())
    }

    #[derived]
    fn from_scaled_axis(axis: Axis<Self>) -> Self {
        let angle = axis.length();
        Self::from_axis_angle(axis / if angle == Self::Lane::ZERO { Self::Lane::ONE } else { angle }, angle)
    }

    #[derived]
    fn about(axis: usize, angle: Self::Lane) -> Self {
        let half = angle / (Self::Lane::ONE + Self::Lane::ONE);
        let [x, y, z] = std::array::from_fn(|at| if at == axis { half.sin() } else { Self::Lane::ZERO });
        Self::from_xyzw(x, y, z, half.cos())
    }

    #[derived]
    fn from_rotation_x(angle: Self::Lane) -> Self {
        Self::about(0, angle)
    }

    #[derived]
    fn from_rotation_y(angle: Self::Lane) -> Self {
        Self::about(1, angle)
    }

    #[derived]
    fn from_rotation_z(angle: Self::Lane) -> Self {
        Self::about(2, angle)
    }

    #[derived]
    fn xyz(self) -> Axis<Self> {
        let [x, y, z, _] = self.to_lanes();
        Axis::<Self>::new(x, y, z)
    }

    #[derived]
    fn conjugate(self) -> Self {
        let [x, y, z, w] = self.to_lanes();
        Self::from_xyzw(-x, -y, -z, w)
    }

    #[derived]
    fn inverse(self) -> Self {
        self.conjugate()
    }

    // The terms are `other` times 1, i, j and k.
    #[derived]
    fn mul_quat(self, other: Self) -> Self {
        let [[a, b, c, real], [x, y, z, w]] = [self.to_lanes(), other.to_lanes()];
        let terms = [
            other * real,
            Self::from_xyzw(w, -z, y, -x) * a,
            Self::from_xyzw(z, w, -x, -y) * b,
            Self::from_xyzw(-y, x, w, -z) * c,
        ];
        if Self::IS_SIMD {
            return (terms[0] + terms[1]) + (terms[2] + terms[3]);
        }
        InOrder::join(terms, |sum, term| sum + term)
    }

    #[derived]
    fn mul_vec3(self, vector: Axis<Self>) -> Axis<Self> {
        self.turned(vector)
    }

    #[derived]
    fn turned<V: Three<Lane = Self::Lane>>(self, vector: V) -> V {
        let [x, y, z, w] = self.to_lanes();
        let axis = V::new(x, y, z);
        let along = vector.dot(axis);
        vector * (w * w - axis.length_squared()) + axis * (along + along) + axis.cross(vector) * (w + w)
    }

    /// A quaternion and its negative are one rotation.
    #[derived]
    fn nearer_form(self, other: Self) -> Self {
        other * if self.dot(other) < Self::Lane::ZERO { -Self::Lane::ONE } else { Self::Lane::ONE }
    }

    #[derived]
    fn lerp(self, end: Self, share: Self::Lane) -> Self {
        (self * (Self::Lane::ONE - share) + self.nearer_form(end) * share).normalize()
    }

    #[derived]
    fn slerp(self, end: Self, share: Self::Lane) -> Self {
        let cosine = self.dot(end);
        if cosine.abs() > NEARLY_ONE.cast() {
            return self.lerp(end, share);
        }
        let angle = cosine.abs().acos();
        let nearer = self.nearer_form(end);
        (self * (angle * (Self::Lane::ONE - share)).sin() + nearer * (angle * share).sin()) / angle.sin()
    }
}
