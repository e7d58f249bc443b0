//! Conversions of glam's vectors. Those with ours go lane by lane, because glam's layouts vary with its features.

use crate::lang::standard::traits::FromTwin;
use crate::lang::twin::{Builtin, Call, Describe};
use crate::lang::vector::Vector;

/// Gives kernels the `From`s between two types that have the same numbers.
macro_rules! both_ways {
    ($a:ty, $b:ty) => {
        both_ways!($a => $b);
        both_ways!($b => $a);
    };
    ($from:ty => $to:ty) => {
        #[diagnostic::do_not_recommend]
        impl FromTwin<$from> for $to {
            #[inline(always)]
            fn from_in_kernels(value: $from) -> Call<Self, impl Describe> {
                Call::<_, Builtin<Self>>::builtin(value.into())
            }
        }
    };
}

macro_rules! conversions {
    ($($ty:ty: $($theirs:ident $lanes:literal),*;)*) => {$($(
        impl From<glam::$theirs> for Vector<$ty, $lanes> {
            #[inline]
            fn from(vector: glam::$theirs) -> Self {
                Self::from_array(vector.to_array())
            }
        }

        impl From<Vector<$ty, $lanes>> for glam::$theirs {
            #[inline]
            fn from(vector: Vector<$ty, $lanes>) -> Self {
                Self::from_array(vector.to_array())
            }
        }

        both_ways!(glam::$theirs, Vector<$ty, $lanes>);
        both_ways!(glam::$theirs, [$ty; $lanes]);
    )*)*};
}

conversions! {
    f32: Vec2 2, Vec3 3, Vec3A 3, Vec4 4;
    f64: DVec2 2, DVec3 3, DVec4 4;
    i32: IVec2 2, IVec3 3, IVec4 4;
    u32: UVec2 2, UVec3 3, UVec4 4;
}
both_ways!(glam::Vec3, glam::Vec3A);
both_ways!(glam::Mat3, glam::Mat3A);
