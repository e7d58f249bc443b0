//! Joins two integers into one of twice their size.

use super::{Integer, Scalar};
use sycl_rs_macros::builtin;

/// An integer of up to 32 bits, which can be the upper half of another. The trait is sealed.
///
/// ```
/// # use sycl_rs::prelude::*;
/// let joined = Buffer::new(1)?;
/// Queue::new()?.single_task(kernel!(|| joined[0] = (-2i8).upsample(0x34)))?;
/// assert_eq!(joined.to_vec()?, [-2i16 << 8 | 0x34]);
/// # sycl_rs::Result::<()>::Ok(())
/// ```
#[builtin]
pub trait Upsample: Integer {
    /// The unsigned integer of the same size.
    type Low: Integer;
    /// The integer of twice the size, which is signed if this one is.
    type Joined: Integer;

    /// The integer with `self` as its upper half, and `low` as its lower.
    #[inline(always)]
    #[derived]
    fn upsample(self, low: Self::Low) -> Self::Joined {
        self.cast::<Self::Joined>().wrapping_shl(Self::BITS) | low.cast::<Self::Joined>()
    }
}

macro_rules! halves_of {
    ($($high:ty, $low:ty => $joined:ty;)*) => {$(
        impl Upsample for $high {
            type Low = $low;
            type Joined = $joined;
        }
    )*};
}

halves_of! {
    u8, u8 => u16;
    i8, u8 => i16;
    u16, u16 => u32;
    i16, u16 => i32;
    u32, u32 => u64;
    i32, u32 => i64;
}
