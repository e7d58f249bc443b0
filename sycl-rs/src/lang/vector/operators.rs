//! The operators of vectors and of [`Marray`]s.

use super::{Lanes, Marray, Vector};
use crate::lang::fault::Line;
use crate::lang::{DeviceCopy, Leaf, Scalar};
use std::array;
use std::ops::*;

macro_rules! binary_operator {
    ($ty:ident [$($bounds:tt)*] $name:ident $method:ident $assigning:ident $assign:ident) => {
        impl<T: $($bounds)* + $name<Output = T>, const N: usize> $name for $ty<T, N> {
            type Output = Self;

            #[inline(always)]
            #[track_caller]
            fn $method(self, other: Self) -> Self {
                Line::of_caller().pass(Self::from_array(array::from_fn(|at| $name::$method(self[at], other[at]))))
            }
        }

        impl<T: $($bounds)* + $name<Output = T>, const N: usize> $name<T> for $ty<T, N> {
            type Output = Self;

            #[inline(always)]
            #[track_caller]
            fn $method(self, other: T) -> Self {
                self.$method(Self::splat(other))
            }
        }

        impl<T: $($bounds)* + $name<Output = T>, const N: usize> $assigning for $ty<T, N> {
            #[inline(always)]
            #[track_caller]
            fn $assign(&mut self, other: Self) {
                *self = self.$method(other);
            }
        }

        impl<T: $($bounds)* + $name<Output = T>, const N: usize> $assigning<T> for $ty<T, N> {
            #[inline(always)]
            #[track_caller]
            fn $assign(&mut self, other: T) {
                *self = self.$method(other);
            }
        }
    };
}

macro_rules! unary_operator {
    ($ty:ident [$($bounds:tt)*] $name:ident $method:ident) => {
        impl<T: $($bounds)* + $name<Output = T>, const N: usize> $name for $ty<T, N> {
            type Output = Self;

            #[inline(always)]
            #[track_caller]
            fn $method(self) -> Self {
                Line::of_caller().pass(Self::from_array(self.to_array().map($name::$method)))
            }
        }
    };
}

macro_rules! operators {
    ($ty:ident $bounds:tt) => {
        binary_operator!($ty $bounds Add add AddAssign add_assign);
        binary_operator!($ty $bounds Sub sub SubAssign sub_assign);
        binary_operator!($ty $bounds Mul mul MulAssign mul_assign);
        binary_operator!($ty $bounds Div div DivAssign div_assign);
        binary_operator!($ty $bounds Rem rem RemAssign rem_assign);
        binary_operator!($ty $bounds BitAnd bitand BitAndAssign bitand_assign);
        binary_operator!($ty $bounds BitOr bitor BitOrAssign bitor_assign);
        binary_operator!($ty $bounds BitXor bitxor BitXorAssign bitxor_assign);
        binary_operator!($ty $bounds Shl shl ShlAssign shl_assign);
        binary_operator!($ty $bounds Shr shr ShrAssign shr_assign);
        unary_operator!($ty $bounds Neg neg);
        unary_operator!($ty $bounds Not not);
    };
}

operators!(Vector [Scalar + Lanes<N>]);
operators!(Marray[Leaf + DeviceCopy]);

/// The operators with a number on the left, which the orphan rule allows only for one type at a time.
macro_rules! number_first {
    ($operators:tt for $($ty:ty)*) => { $(number_first!(@operators $ty: $operators);)* };
    (@operators $ty:ty: [$($name:ident $method:ident)*]) => {$(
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

        #[diagnostic::do_not_recommend]
        impl<const N: usize> $name<Marray<$ty, N>> for $ty {
            type Output = Marray<$ty, N>;

            #[inline(always)]
            #[track_caller]
            fn $method(self, other: Marray<$ty, N>) -> Marray<$ty, N> {
                Marray::<$ty, N>::splat(self).$method(other)
            }
        }
    )*};
}

number_first!([Add add Sub sub Mul mul Div div Rem rem] for i8 u8 i16 u16 i32 u32 i64 u64 f32 f64);
number_first!([BitAnd bitand BitOr bitor BitXor bitxor Shl shl Shr shr] for i8 u8 i16 u16 i32 u32 i64 u64);
#[cfg(feature = "f16")]
number_first!([Add add Sub sub Mul mul Div div Rem rem] for half::f16 half::bf16);
