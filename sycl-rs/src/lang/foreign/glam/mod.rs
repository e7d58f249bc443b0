//! glam's vectors, quaternions and matrices. Each method is written once, for any lanes, and this file gives them to the types.

mod conversions;
mod matrix;
mod rotation;
mod shapes;
mod vector;

use super::{Bundle, bundle, described, is_number, number_by_number, total};
use crate::compiler::syntax::Operator;
use crate::compiler::{Callee, Type};
use crate::lang::index::{Checked, Private};
use crate::lang::twin::callee_of;
use crate::lang::{DeviceCopy, Encode, Float, Scalar};
use glam::*;
use matrix::{Columns, FloatMatrix, Matrix2, Matrix3, Matrix4};
use rotation::Rotation;
use shapes::{Four, Three, Two};
use std::ops::{Add, Div, Index, IndexMut, Mul, Sub};
use sycl_rs_macros::{builtin, extension};
use vector::{AnyVector, FloatVector, Normed, SignedVector, Tuple};

pub mod twins {
    pub use super::matrix::{FloatMatrix as _, Matrix2 as _, Matrix3 as _, Matrix4 as _};
    pub use super::rotation::Rotation as _;
    pub use super::shapes::{Four as _, Three as _, Two as _};
    pub use super::vector::{AnyVector as _, FloatVector as _, Normed as _, SignedVector as _, Tuple as _};
}

/// Whether glam keeps its types of four `f32`s in registers. Its feature `scalar-math` also takes their alignment away.
const HAS_SIMD: bool = cfg!(any(target_feature = "sse2", target_arch = "aarch64")) && align_of::<Quat>() == 16;

/// A number of which glam has vectors.
pub trait Lane: Scalar {
    type Two: Two<Lane = Self>;
    type Three: Three<Lane = Self>;
    type Four: Four<Lane = Self>;
}

/// One of which it has quaternions too.
pub trait RealLane: Float + Lane<Two: FloatVector<2>, Three: FloatVector<3>, Four: FloatVector<4>> {
    type Rotation: Rotation<Lane = Self>;
}

/// A vector or a quaternion.
#[builtin]
pub trait Lanewise<const N: usize>:
    DeviceCopy + Add<Output = Self> + Sub<Output = Self> + Mul<Self::Lane, Output = Self> + Div<Self::Lane, Output = Self>
{
    type Lane: Lane;
    /// With [`HAS_SIMD`], glam sums the lanes of such a type in pairs.
    const IS_SIMD: bool;

    #[typed([Self::Lane; N])]
    fn to_lanes(self) -> [Self::Lane; N];

    #[typed(Self)]
    fn from_lanes(lanes: [Self::Lane; N]) -> Self;

    #[derived]
    fn each(self, change: impl Fn(Self::Lane) -> Self::Lane) -> Self {
        Self::from_lanes(self.to_lanes().map(change))
    }

    #[derived]
    fn pairs(self, other: Self, join: impl Fn(Self::Lane, Self::Lane) -> Self::Lane) -> Self {
        let [a, b] = [self.to_lanes(), other.to_lanes()];
        Self::from_lanes(std::array::from_fn(|at| join(a[at], b[at])))
    }

    /// In the order of the lanes, or of their pairs.
    #[derived]
    fn joined(self, join: impl Fn(Self::Lane, Self::Lane) -> Self::Lane) -> Self::Lane {
        let lanes = self.to_lanes();
        if Self::IS_SIMD && N == 4 {
            return join(join(lanes[0], lanes[1]), join(lanes[N - 2], lanes[N - 1]));
        }
        InOrder::join(lanes, join)
    }

    #[derived]
    fn converted<V: Lanewise<N>>(self) -> V {
        V::from_lanes(self.to_lanes().map(|lane| lane.cast()))
    }
}

struct InOrder;

#[builtin]
impl InOrder {
    /// For two to four parts. With no loop, they need not be in memory.
    #[derived]
    fn join<T: Copy, const N: usize>(parts: [T; N], join: impl Fn(T, T) -> T) -> T {
        let mut total = join(parts[0], parts[1]);
        if N == 4 {
            total = join(total, parts[N - 2]);
        }
        if N > 2 {
            total = join(total, parts[N - 1]);
        }
        total
    }
}

macro_rules! lanewise {
    ($ty:ident [$lane:ident; $count:literal] { $($field:ident)* } $is_simd:expr) => {
        bundle!([] $ty { $($field)*: $lane });

        impl Lanewise<$count> for $ty {
            type Lane = $lane;
            const IS_SIMD: bool = $is_simd;

            #[inline(always)]
            fn to_lanes(self) -> [$lane; $count] {
                Self::to_array(&self)
            }

            #[inline(always)]
            fn from_lanes(lanes: [$lane; $count]) -> Self {
                Self::from_array(lanes)
            }
        }

        impl Tuple<$count> for $ty {}
    };
}

macro_rules! vector {
    ($ty:ident [$lane:ident; $count:literal]: $shape:ident { $($at:literal $field:ident)* } $is_simd:expr; $($more:ident)*) => {
        lanewise!($ty [$lane; $count] { $($field)* } $is_simd);
        total!([] $ty: SumTwin::sum_of_in_kernels = <$ty as AnyVector<$count>>::sum_of_all_in_kernels);

        impl AnyVector<$count> for $ty {}
        impl $shape for $ty {}
        $(impl $more<$count> for $ty {})*

        impl Bundle for $ty {
            fn operator(operator: Operator, _: &[Type]) -> Option<Callee> {
                #[extension(Indexing)]
                impl $ty {
                    #[described]
                    fn index(&self, at: usize) -> &$lane {
                        $(if at == $at { return &self.$field; })*
                        panic!("index out of bounds")
                    }
                }
                match operator {
                    Operator::Index | Operator::IndexMut => {
                        Some(callee_of(|(vector, at): (&Self, _)| vector.index_in_kernels(at).into_function()))
                    }
                    // In registers, glam rounds that quotient down.
                    Operator::Rem if $is_simd => None,
                    _ => number_by_number(),
                }
            }
        }

        #[doc(hidden)]
        impl Index<Checked<usize>> for $ty {
            type Output = $lane;

            fn index(&self, key: Checked<usize>) -> &$lane {
                &self[key.0]
            }
        }

        #[doc(hidden)]
        impl IndexMut<Checked<usize>> for $ty {
            fn index_mut(&mut self, key: Checked<usize>) -> &mut $lane {
                &mut self[key.0]
            }
        }

        impl Private<$lane> for $ty {}
    };
}

macro_rules! vectors {
    ($($lane:ident: $two:ident $three:ident $four:ident, $is_simd:expr; [$($more:ident)*])*) => {$(
        vector!($two [$lane; 2]: Two { 0 x 1 y } false; $($more)*);
        vector!($three [$lane; 3]: Three { 0 x 1 y 2 z } false; $($more)*);
        vector!($four [$lane; 4]: Four { 0 x 1 y 2 z 3 w } $is_simd; $($more)*);

        impl Lane for $lane {
            type Two = $two;
            type Three = $three;
            type Four = $four;
        }
    )*};
}

vectors! {
    f32: Vec2 Vec3 Vec4, HAS_SIMD; [Normed FloatVector]
    f64: DVec2 DVec3 DVec4, false; [Normed FloatVector]
    i32: IVec2 IVec3 IVec4, false; [SignedVector]
    u32: UVec2 UVec3 UVec4, false; []
}
vector!(Vec3A [f32; 3]: Three { 0 x 1 y 2 z } HAS_SIMD; Normed FloatVector);

fn is<T: Encode>(ty: &Type) -> bool {
    *ty == T::device_type()
}

macro_rules! identity {
    ($ty:ident) => {{
        #[extension(Identity)]
        impl $ty {
            #[derived]
            fn identity() -> $ty {
                $ty::IDENTITY
            }
        }
        Some(callee_of(|()| $ty::identity_in_kernels()))
    }};
}

macro_rules! rotations {
    ($($ty:ident: $lane:ident, $is_simd:expr, $($vector:ident)*;)*) => {$(
        lanewise!($ty [$lane; 4] { x y z w } $is_simd);

        impl Normed<4> for $ty {}
        impl Rotation for $ty {}

        impl RealLane for $lane {
            type Rotation = $ty;
        }

        impl Bundle for $ty {
            const STARTS_AT_ZERO: bool = false;

            fn operator(operator: Operator, operands: &[Type]) -> Option<Callee> {
                match (operator, operands) {
                    (Operator::Default, _) => identity!($ty),
                    $((Operator::Mul, [_, right]) if is::<$vector>(right) => {
                        described(|own: Self, vector: $vector| own.turned_in_kernels(vector).into_function())
                    })*
                    (Operator::Mul, [_, right]) if is::<Self>(right) => {
                        described(|own: Self, other| own.mul_quat_in_kernels(other).into_function())
                    }
                    _ => number_by_number(),
                }
            }
        }
    )*};
}

rotations! {
    Quat: f32, HAS_SIMD, Vec3 Vec3A;
    DQuat: f64, false, DVec3;
}

macro_rules! matrices {
    ($($ty:ident [$column:ident; $count:literal]: $shape:ident { $($field:ident)* } $($vector:ident)*;)*) => {$(
        bundle!([] $ty { $($field)*: $column });

        impl FloatMatrix<$count> for $ty {}
        impl $shape for $ty {}

        impl Columns<$count> for $ty {
            type Lane = <$column as Lanewise<$count>>::Lane;
            type Column = $column;

            #[inline(always)]
            fn to_columns(self) -> [$column; $count] {
                [$(self.$field),*]
            }

            #[inline(always)]
            fn from_columns([$($field),*]: [$column; $count]) -> Self {
                Self::from_cols($($field),*)
            }
        }

        impl Bundle for $ty {
            const STARTS_AT_ZERO: bool = false;

            fn operator(operator: Operator, operands: &[Type]) -> Option<Callee> {
                match (operator, operands) {
                    (Operator::Default, _) => identity!($ty),
                    (_, [left, _]) if is_number(left) => number_by_number(),
                    $((Operator::Mul, [_, right]) if is::<$vector>(right) => {
                        described(|own: Self, vector: $vector| own.applied_in_kernels(vector).into_function())
                    })*
                    (Operator::Mul, [_, right]) if is::<Self>(right) => {
                        described(|own: Self, other| own.times_in_kernels(other).into_function())
                    }
                    _ => number_by_number(),
                }
            }
        }
    )*};
}

matrices! {
    Mat2 [Vec2; 2]: Matrix2 { x_axis y_axis } Vec2;
    Mat3 [Vec3; 3]: Matrix3 { x_axis y_axis z_axis } Vec3 Vec3A;
    Mat3A [Vec3A; 3]: Matrix3 { x_axis y_axis z_axis } Vec3 Vec3A;
    Mat4 [Vec4; 4]: Matrix4 { x_axis y_axis z_axis w_axis } Vec4;
    DMat2 [DVec2; 2]: Matrix2 { x_axis y_axis } DVec2;
    DMat3 [DVec3; 3]: Matrix3 { x_axis y_axis z_axis } DVec3;
    DMat4 [DVec4; 4]: Matrix4 { x_axis y_axis z_axis w_axis } DVec4;
}
