//! The operators of vectors.

use super::{Lanes, Vector};
use crate::lang::Scalar;
use crate::lang::fault::Line;
use std::ops::*;

macro_rules! operators {
    ($($name:ident $method:ident $assigning:ident $assign:ident;)*) => {$(
        impl<T: Scalar + Lanes<N> + $name<Output = T>, const N: usize> $name for Vector<T, N> {
            type Output = Self;

            #[inline(always)]
            #[track_caller]
            fn $method(self, other: Self) -> Self {
                Line::of_caller().pass(self.zip(other, $name::$method))
            }
        }

        impl<T: Scalar + Lanes<N> + $name<Output = T>, const N: usize> $name<T> for Vector<T, N> {
            type Output = Self;

            #[inline(always)]
            #[track_caller]
            fn $method(self, other: T) -> Self {
                self.$method(Self::splat(other))
            }
        }

        impl<T: Scalar + Lanes<N> + $name<Output = T>, const N: usize> $assigning for Vector<T, N> {
            #[inline(always)]
            #[track_caller]
            fn $assign(&mut self, other: Self) {
                *self = self.$method(other);
            }
        }

        impl<T: Scalar + Lanes<N> + $name<Output = T>, const N: usize> $assigning<T> for Vector<T, N> {
            #[inline(always)]
            #[track_caller]
            fn $assign(&mut self, other: T) {
                *self = self.$method(other);
            }
        }
    )*};
}

operators! {
    Add add AddAssign add_assign;
    Sub sub SubAssign sub_assign;
    Mul mul MulAssign mul_assign;
    Div div DivAssign div_assign;
    Rem rem RemAssign rem_assign;
    BitAnd bitand BitAndAssign bitand_assign;
    BitOr bitor BitOrAssign bitor_assign;
    BitXor bitxor BitXorAssign bitxor_assign;
    Shl shl ShlAssign shl_assign;
    Shr shr ShrAssign shr_assign;
}

macro_rules! unary_operators {
    ($($name:ident $method:ident)*) => {$(
        impl<T: Scalar + Lanes<N> + $name<Output = T>, const N: usize> $name for Vector<T, N> {
            type Output = Self;

            #[inline(always)]
            #[track_caller]
            fn $method(self) -> Self {
                Line::of_caller().pass(Self::from_array(self.lanes.map($name::$method)))
            }
        }
    )*};
}

unary_operators!(Neg neg Not not);

/// The operators with a number on the left, which the orphan rule allows only for one type at a time.
macro_rules! number_first {
    ($($ty:ty)*) => { $(number_first!(@operators $ty: Add add Sub sub Mul mul Div div);)* };
    (@operators $ty:ty: $($name:ident $method:ident)*) => {$(
        #[diagnostic::do_not_recommend]
        impl<const N: usize> $name<Vector<$ty, N>> for $ty
        where
            $ty: Lanes<N>,
        {
            type Output = Vector<$ty, N>;

            #[inline(always)]
            #[track_caller]
            fn $method(self, other: Vector<$ty, N>) -> Vector<$ty, N> {
                Vector::<$ty, N>::splat(self).$method(other)
            }
        }
    )*};
}

number_first!(i8 u8 i16 u16 i32 u32 i64 u64 f32 f64);
#[cfg(feature = "f16")]
number_first!(half::f16 half::bf16);
