//! OpenCL's names for vectors.

use super::Vector;
#[cfg(feature = "f16")]
use half::f16;

macro_rules! named {
    ($($ty:ty: $two:ident $three:ident $four:ident $eight:ident $sixteen:ident;)*) => {$(
        named!(@aliases $ty: $two 2 $three 3 $four 4 $eight 8 $sixteen 16);
    )*};
    (@aliases $ty:ty: $($name:ident $lanes:literal)*) => {$(
        #[doc = concat!("A vector of ", $lanes, " `", stringify!($ty), "`s.")]
        ///
        /// ```
        /// # use sycl_rs::Scalar;
        #[doc = concat!("let threes = sycl_rs::vector::", stringify!($name), "::splat(3.cast());")]
        #[doc = concat!("assert_eq!((threes * threes).cast::<u8>().to_array(), [9; ", $lanes, "]);")]
        /// ```
        pub type $name = Vector<$ty, $lanes>;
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

#[cfg(feature = "f16")]
named!(f16: Half2 Half3 Half4 Half8 Half16;);
