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

    /// The digit in this byte, counted from the lowest.
    fn digit(byte: usize) -> Digit<Self::Bits>;
}

/// Takes one digit from a key's bits.
#[device]
#[derive(Clone, Copy, Debug)]
pub struct Digit<B> {
    shift: u32,
    /// The least bits that are a negative key, if keys have a sign.
    sign: B,
    /// The digit's bits to flip, for a key without that bit and for one with it.
    flips: [u32; 2],
}

#[device]
impl<B: Integer> Digit<B> {
    pub(super) fn of(self, bits: B) -> usize {
        let flips = if bits >= self.sign { self.flips[1] } else { self.flips[0] };
        (((bits >> self.shift).cast::<u32>() ^ flips) % DIGITS as u32) as usize
    }

    /// The bits of some key that has the last digit.
    pub(super) fn last(self) -> B {
        ((DIGITS as u32 - 1) ^ self.flips[0]).cast::<B>() << self.shift
    }
}

macro_rules! keys {
    ($($($key:ty: $bits:ty),*; |$sign:ident| $flips:expr;)*) => {$($(
        impl SortKey for $key {}

        impl Radix for $key {
            type Bits = $bits;

            fn digit(byte: usize) -> Digit<$bits> {
                let (shift, $sign) = (8 * byte as u32, 1 << (<$bits>::BITS - 1));
                let flips: [$bits; 2] = $flips;
                Digit { shift, sign: $sign, flips: flips.map(|flips| (flips >> shift).cast::<u8>().into()) }
            }
        }
    )*)*};
}

keys! {
    u8: u8, u16: u16, u32: u32, u64: u64, usize: usize; |sign| [0, 0];
    i8: u8, i16: u16, i32: u32, i64: u64, isize: usize; |sign| [sign, sign];
    f32: u32, f64: u64; |sign| [sign, !0];
}

#[cfg(feature = "f16")]
keys! {
    sycl_rs::f16: u16, sycl_rs::bf16: u16; |sign| [sign, !0];
}
