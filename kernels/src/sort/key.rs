//! Keys as unsigned integers. Flipping some of a key's bits gives an integer that sorts as the key does.

use super::DIGITS;
use sycl_rs::prelude::*;

/// An integer or a float that [`sort`](super::sort) can order. The trait is sealed.
///
/// ```
/// # use sycl_rs::prelude::*;
/// use sycl_rs_kernels::{SortKey, sort};
///
/// fn median<K: SortKey>(queue: &Queue, keys: Buffer<K>) -> sycl_rs::Result<K> {
///     sort(queue, &keys)?;
///     Ok(keys.host_read()?[keys.len() / 2])
/// }
///
/// assert_eq!(median(&Queue::new()?, Buffer::from(vec![9i8, -4, 2]))?, 2);
/// # sycl_rs::Result::<()>::Ok(())
/// ```
pub trait SortKey: DeviceCopy + Radix {}

/// Seals [`SortKey`].
#[doc(hidden)]
pub trait Radix {
    /// The unsigned integer of the same size.
    type Bits: Integer;

    /// The bits to flip, for a key without its highest bit and for one with it.
    const FLIPS: [Self::Bits; 2];
}

/// Takes one digit from a key's bits.
#[device]
#[derive(Clone, Copy)]
pub(super) struct Digit<B> {
    /// The key's [`Radix::FLIPS`].
    pub flips: [B; 2],
    /// Counted from the lowest.
    pub byte: u32,
}

#[device]
impl<B: Integer> Digit<B> {
    fn shift(self) -> u32 {
        // The remainder changes nothing, but it proves the shift.
        self.byte % size_of::<B>() as u32 * u8::BITS
    }

    pub fn of(self, bits: B) -> usize {
        let flips = if bits > B::MAX >> 1 { self.flips[1] } else { self.flips[0] };
        (((bits ^ flips) >> self.shift()).cast::<u32>() % DIGITS as u32) as usize
    }

    /// The bits of the greatest key, each of whose digits is the last.
    pub fn greatest(self) -> B {
        B::MAX ^ self.flips[0]
    }
}

macro_rules! keys {
    ($($($key:ty: $bits:ty),*; |$sign:ident| $flips:expr;)*) => {$($(
        impl SortKey for $key {}

        impl Radix for $key {
            type Bits = $bits;

            const FLIPS: [$bits; 2] = {
                let $sign: $bits = 1 << (<$bits>::BITS - 1);
                $flips
            };
        }
    )*)*};
}

keys! {
    u8: u8, u16: u16, u32: u32, u64: u64, usize: usize; |_sign| [0, 0];
    i8: u8, i16: u16, i32: u32, i64: u64, isize: usize; |sign| [sign, sign];
    f32: u32, f64: u64; |sign| [sign, !0];
}

#[cfg(feature = "f16")]
keys! {
    sycl_rs::f16: u16, sycl_rs::bf16: u16; |sign| [sign, !0];
}
