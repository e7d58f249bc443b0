//! The folders `scalars` and `vector_alias`: each type has its size and sign in a kernel, and each alias its lanes.

use super::{is_accepted, needs};
use sycl_rs::Result;
use sycl_rs::prelude::*;

/// Also moves the type's extremes through a kernel, as a capture and in a vector.
fn check<T: Scalar>(bytes: usize, is_signed: bool) -> Result<()> {
    let facts = Buffer::<[usize; 4]>::new(1)?;
    let extremes = Buffer::from(vec![Vector::<T, 3>::new(T::MIN, T::ZERO, T::ONE)]);
    let greatest = T::MAX;
    let launch = Queue::new()?.single_task(kernel!(|| {
        let least = extremes[0].x();
        facts[0] = [size_of::<T>(), align_of::<T>(), size_of::<Vector<T, 3>>(), (least < T::ZERO) as usize];
        extremes[0] = Vector::<T, 3>::new(greatest, least, extremes[0].z());
    }));
    if is_accepted(launch, needs::<T>()) {
        assert_eq!(facts.to_vec()?, [[bytes, align_of::<T>(), 4 * bytes, is_signed.into()]]);
        assert_eq!(extremes.to_vec()?[0].to_array(), [T::MAX, T::MIN, T::ONE]);
    }
    Ok(())
}

/// An alias that was another type would not compile.
macro_rules! types {
    ($($name:ident: $ty:ty, $bytes:literal, $is_signed:literal $(, $($alias:ident $lanes:literal)*)?;)*) => {$(
        #[test]
        fn $name() -> Result<()> {
            $($(
                let vector: $alias = Vector::<$ty, $lanes>::default();
                assert_eq!([size_of_val(&vector), align_of_val(&vector)], [$bytes * usize::next_power_of_two($lanes); 2]);
            )*)?
            check::<$ty>($bytes, $is_signed)
        }
    )*};
}

types! {
    of_i8: i8, 1, true, Char2 2 Char3 3 Char4 4 Char8 8 Char16 16;
    of_u8: u8, 1, false, Uchar2 2 Uchar3 3 Uchar4 4 Uchar8 8 Uchar16 16;
    of_i16: i16, 2, true, Short2 2 Short3 3 Short4 4 Short8 8 Short16 16;
    of_u16: u16, 2, false, Ushort2 2 Ushort3 3 Ushort4 4 Ushort8 8 Ushort16 16;
    of_i32: i32, 4, true, Int2 2 Int3 3 Int4 4 Int8 8 Int16 16;
    of_u32: u32, 4, false, Uint2 2 Uint3 3 Uint4 4 Uint8 8 Uint16 16;
    of_i64: i64, 8, true, Long2 2 Long3 3 Long4 4 Long8 8 Long16 16;
    of_u64: u64, 8, false, Ulong2 2 Ulong3 3 Ulong4 4 Ulong8 8 Ulong16 16;
    of_f32: f32, 4, true, Float2 2 Float3 3 Float4 4 Float8 8 Float16 16;
    of_f64: f64, 8, true, Double2 2 Double3 3 Double4 4 Double8 8 Double16 16;
}

#[cfg(feature = "f16")]
types! {
    of_f16: sycl_rs::f16, 2, true, Half2 2 Half3 3 Half4 4 Half8 8 Half16 16;
    of_bf16: sycl_rs::bf16, 2, true;
}

#[test]
fn indices_and_bools_are_the_hosts() -> Result<()> {
    check::<usize>(size_of::<usize>(), false)?;
    let flags = Buffer::from(vec![true, false]);
    Queue::new()?.parallel_for(2, kernel!(|i| flags[i] = !flags[i] && size_of::<bool>() == 1))?;
    assert_eq!(flags.to_vec()?, [false, true]);
    Ok(())
}
