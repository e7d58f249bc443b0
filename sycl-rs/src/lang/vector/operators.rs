//! The operators of vectors, and their aliases.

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

/// The aliases for one type, and its operators with the number on the left.
macro_rules! named {
    ($($ty:ty: $two:ident $three:ident $four:ident $eight:ident $sixteen:ident;)*) => {$(
        named!(@aliases $ty: $two 2 $three 3 $four 4 $eight 8 $sixteen 16);
        named!(@operators $ty: Add add Sub sub Mul mul Div div);
    )*};
    (@aliases $ty:ty: $($name:ident $lanes:literal)*) => {$(
        #[doc = concat!("A vector of ", $lanes, " `", stringify!($ty), "`s.")]
        ///
        /// ```
        #[doc = concat!("let threes = sycl_rs::vector::", stringify!($name), "::splat(3 as _);")]
        #[doc = concat!("assert_eq!((threes * threes).to_array(), [9", stringify!($ty), "; ", $lanes, "]);")]
        /// ```
        pub type $name = Vector<$ty, $lanes>;
    )*};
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

named! {
    i8: Char2 Char3 Char4 Char8 Char16;
    u8: Uchar2 Uchar3 Uchar4 Uchar8 Uchar16;
    i16: Short2 Short3 Short4 Short8 Short16;
    u16: Ushort2 Ushort3 Ushort4 Ushort8 Ushort16;
    i32: Int2 Int3 Int4 Int8 Int16;
    u32: Uint2 Uint3 Uint4 Uint8 Uint16;
    i64: Long2 Long3 Long4 Long8 Long16;
    u64: Ulong2 Ulong3 Ulong4 Ulong8 Ulong16;
    f32: Float2 Float3 Float4 Float8 Float16;
    f64: Double2 Double3 Double4 Double8 Double16;
}
