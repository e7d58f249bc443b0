//! The methods that glam has for one number of lanes.

use super::vector::AnyVector;
use super::{Lane, Lanewise};
use crate::lang::Float;
use std::ops::Neg;
use sycl_rs_macros::builtin;

#[builtin]
pub trait Two: AnyVector<2> {
    #[derived]
    fn new(x: Self::Lane, y: Self::Lane) -> Self {
        Self::from_lanes([x, y])
    }

    #[derived]
    fn extend(self, z: Self::Lane) -> <Self::Lane as Lane>::Three {
        let [x, y] = self.to_lanes();
        <Self::Lane as Lane>::Three::from_lanes([x, y, z])
    }

    #[derived]
    fn yx(self) -> Self {
        let [x, y] = self.to_lanes();
        Self::new(y, x)
    }

    #[derived]
    fn perp(self) -> Self
    where
        Self::Lane: Neg<Output = Self::Lane>,
    {
        let [x, y] = self.to_lanes();
        Self::new(-y, x)
    }

    #[derived]
    fn perp_dot(self, other: Self) -> Self::Lane {
        let [[x, y], [u, v]] = [self.to_lanes(), other.to_lanes()];
        x * v - y * u
    }

    #[derived]
    fn rotate(self, other: Self) -> Self {
        let [[x, y], [u, v]] = [self.to_lanes(), other.to_lanes()];
        Self::new(x * u - y * v, y * u + x * v)
    }

    #[derived]
    fn from_angle(angle: Self::Lane) -> Self
    where
        Self::Lane: Float,
    {
        Self::new(angle.cos(), angle.sin())
    }

    #[derived]
    fn to_angle(self) -> Self::Lane
    where
        Self::Lane: Float,
    {
        let [x, y] = self.to_lanes();
        y.atan2(x)
    }

    #[derived]
    fn as_vec2(self) -> glam::Vec2 {
        self.converted()
    }

    #[derived]
    fn as_dvec2(self) -> glam::DVec2 {
        self.converted()
    }

    #[derived]
    fn as_ivec2(self) -> glam::IVec2 {
        self.converted()
    }

    #[derived]
    fn as_uvec2(self) -> glam::UVec2 {
        self.converted()
    }
}

#[builtin]
pub trait Three: AnyVector<3> {
    #[derived]
    fn new(x: Self::Lane, y: Self::Lane, z: Self::Lane) -> Self {
        Self::from_lanes([x, y, z])
    }

    #[derived]
    fn extend(self, w: Self::Lane) -> <Self::Lane as Lane>::Four {
        let [x, y, z] = self.to_lanes();
        <Self::Lane as Lane>::Four::from_lanes([x, y, z, w])
    }

    #[derived]
    fn truncate(self) -> <Self::Lane as Lane>::Two {
        self.xy()
    }

    #[derived]
    fn xy(self) -> <Self::Lane as Lane>::Two {
        let lanes = self.to_lanes();
        <Self::Lane as Lane>::Two::from_lanes([lanes[0], lanes[1]])
    }

    #[derived]
    fn xz(self) -> <Self::Lane as Lane>::Two {
        let lanes = self.to_lanes();
        <Self::Lane as Lane>::Two::from_lanes([lanes[0], lanes[2]])
    }

    #[derived]
    fn yz(self) -> <Self::Lane as Lane>::Two {
        let lanes = self.to_lanes();
        <Self::Lane as Lane>::Two::from_lanes([lanes[1], lanes[2]])
    }

    #[derived]
    fn with_z(self, z: Self::Lane) -> Self {
        self.with_lane(2, z)
    }

    #[derived]
    fn cross(self, other: Self) -> Self {
        let [a, b] = [self.to_lanes(), other.to_lanes()];
        Self::from_lanes([(1, 2), (2, 0), (0, 1)].map(|(p, q): (usize, usize)| a[p] * b[q] - b[p] * a[q]))
    }

    #[derived]
    fn as_vec3(self) -> glam::Vec3 {
        self.converted()
    }

    #[derived]
    fn as_dvec3(self) -> glam::DVec3 {
        self.converted()
    }

    #[derived]
    fn as_ivec3(self) -> glam::IVec3 {
        self.converted()
    }

    #[derived]
    fn as_uvec3(self) -> glam::UVec3 {
        self.converted()
    }
}

#[builtin]
pub trait Four: AnyVector<4> {
    #[derived]
    fn new(x: Self::Lane, y: Self::Lane, z: Self::Lane, w: Self::Lane) -> Self {
        Self::from_lanes([x, y, z, w])
    }

    #[derived]
    fn truncate(self) -> <Self::Lane as Lane>::Three {
        self.xyz()
    }

    #[derived]
    fn xy(self) -> <Self::Lane as Lane>::Two {
        let lanes = self.to_lanes();
        <Self::Lane as Lane>::Two::from_lanes([lanes[0], lanes[1]])
    }

    #[derived]
    fn xyz(self) -> <Self::Lane as Lane>::Three {
        let lanes = self.to_lanes();
        <Self::Lane as Lane>::Three::from_lanes([lanes[0], lanes[1], lanes[2]])
    }

    #[derived]
    fn with_z(self, z: Self::Lane) -> Self {
        self.with_lane(2, z)
    }

    #[derived]
    fn with_w(self, w: Self::Lane) -> Self {
        self.with_lane(3, w)
    }

    #[derived]
    fn as_vec4(self) -> glam::Vec4 {
        self.converted()
    }

    #[derived]
    fn as_dvec4(self) -> glam::DVec4 {
        self.converted()
    }

    #[derived]
    fn as_ivec4(self) -> glam::IVec4 {
        self.converted()
    }

    #[derived]
    fn as_uvec4(self) -> glam::UVec4 {
        self.converted()
    }
}
