//! Conversions to and from `glam`'s vectors. They go lane by lane, because glam's layouts vary with its features.

use super::Vector;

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
    )*)*};
}

conversions! {
    f32: Vec2 2, Vec3 3, Vec3A 3, Vec4 4;
    f64: DVec2 2, DVec3 3, DVec4 4;
    i32: IVec2 2, IVec3 3, IVec4 4;
    u32: UVec2 2, UVec3 3, UVec4 4;
}
