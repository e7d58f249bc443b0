//! Numbers and `char`s, beyond the methods of `lang::number`.

use crate::lang::Scalar;
use crate::lang::number::ScalarSupport;
#[cfg(feature = "f16")]
use half::{bf16, f16};
use std::cmp::Ordering;
use sycl_rs_macros::extension;

#[extension(NumberTwins)]
impl<T: Scalar> T {
    fn min(self, other: T) -> T {
        self.lesser(other)
    }

    fn max(self, other: T) -> T {
        self.greater(other)
    }

    #[derived]
    fn clamp(self, least: T, greatest: T) -> T {
        self.clamped(least, greatest)
    }
}

macro_rules! floats {
    ($($twins:ident: $float:ident, $bits:ident, $signed:ident;)*) => {$(
        #[extension($twins)]
        impl $float {
            fn to_bits(self) -> $bits {}

            #[typed($float)]
            fn from_bits(bits: $bits) -> $float {}

            #[described]
            fn total_cmp(&self, other: &$float) -> Ordering {
                // The bits of a negative number grow as it falls.
                let rank = |bits: $signed| if bits < 0 { bits ^ $signed::MAX } else { bits };
                rank((*self).to_bits() as $signed).cmp(&rank((*other).to_bits() as $signed))
            }
        }
    )*};
}

floats! {
    SingleTwins: f32, u32, i32;
    DoubleTwins: f64, u64, i64;
}

#[cfg(feature = "f16")]
floats! {
    HalfBitTwins: f16, u16, i16;
    BrainBitTwins: bf16, u16, i16;
}

#[cfg(feature = "f16")]
macro_rules! halves {
    ($($twins:ident: $half:ident;)*) => {$(
        #[extension($twins)]
        impl $half {
            #[typed(f32)]
            fn to_f32(self) -> f32 {}

            #[typed(f64)]
            fn to_f64(self) -> f64 {}

            #[typed($half)]
            fn from_f32(value: f32) -> $half {}
        }
    )*};
}

#[cfg(feature = "f16")]
halves! {
    HalfTwins: f16;
    BrainTwins: bf16;
}

pub trait Bytes: Scalar {
    type Array;
    fn to_bytes(self, is_big_endian: bool) -> Self::Array;
    fn of_bytes(bytes: Self::Array, is_big_endian: bool) -> Self;
}

macro_rules! bytes {
    ($($ty:ty),*) => {$(
        impl Bytes for $ty {
            type Array = [u8; size_of::<$ty>()];

            #[inline(always)]
            fn to_bytes(self, is_big_endian: bool) -> Self::Array {
                if is_big_endian { self.to_be_bytes() } else { self.to_le_bytes() }
            }

            #[inline(always)]
            fn of_bytes(bytes: Self::Array, is_big_endian: bool) -> Self {
                if is_big_endian { Self::from_be_bytes(bytes) } else { Self::from_le_bytes(bytes) }
            }
        }
    )*};
}

bytes!(u8, u16, u32, u64, usize, i8, i16, i32, i64, isize, f32, f64);
#[cfg(feature = "f16")]
bytes!(f16, bf16);

#[extension(BytesTwins)]
impl<T: Bytes> T {
    fn to_le_bytes(self) -> T::Array {
        self.to_bytes(false)
    }

    fn to_be_bytes(self) -> T::Array {
        self.to_bytes(true)
    }

    fn to_ne_bytes(self) -> T::Array {
        self.to_bytes(cfg!(target_endian = "big"))
    }

    #[typed(T)]
    fn from_le_bytes(bytes: T::Array) -> T {
        T::of_bytes(bytes, false)
    }

    #[typed(T)]
    fn from_be_bytes(bytes: T::Array) -> T {
        T::of_bytes(bytes, true)
    }

    #[typed(T)]
    fn from_ne_bytes(bytes: T::Array) -> T {
        T::of_bytes(bytes, cfg!(target_endian = "big"))
    }
}

macro_rules! ascii {
    ($($twins:ident: $ty:ident;)*) => {$(
        ascii! {
            @one $twins, $ty,
            is_ascii: 0..=0x7f;
            is_ascii_alphabetic: 0x41..=0x5a | 0x61..=0x7a;
            is_ascii_alphanumeric: 0x30..=0x39 | 0x41..=0x5a | 0x61..=0x7a;
            is_ascii_control: 0..=0x1f | 0x7f;
            is_ascii_digit: 0x30..=0x39;
            is_ascii_graphic: 0x21..=0x7e;
            is_ascii_hexdigit: 0x30..=0x39 | 0x41..=0x46 | 0x61..=0x66;
            is_ascii_lowercase: 0x61..=0x7a;
            is_ascii_punctuation: 0x21..=0x2f | 0x3a..=0x40 | 0x5b..=0x60 | 0x7b..=0x7e;
            is_ascii_uppercase: 0x41..=0x5a;
            is_ascii_whitespace: 0x09 | 0x0a | 0x0c | 0x0d | 0x20;
        }
    )*};
    (@one $twins:ident, $ty:ident, $($test:ident: $($first:literal $(..= $last:literal)?)|+;)*) => {
        #[extension($twins)]
        impl $ty {
            $(
                #[described]
                fn $test(&self) -> bool {
                    let code = *self as u32;
                    false $(|| (code == $first $(|| code > $first && code <= $last)?))+
                }
            )*

            #[described]
            fn to_ascii_lowercase(&self) -> $ty {
                let letter = *self;
                if letter.is_ascii_uppercase() { (letter as u8 | CASE_BIT) as $ty } else { letter }
            }

            #[described]
            fn to_ascii_uppercase(&self) -> $ty {
                let letter = *self;
                if letter.is_ascii_lowercase() { (letter as u8 ^ CASE_BIT) as $ty } else { letter }
            }

            #[described]
            fn eq_ignore_ascii_case(&self, other: &$ty) -> bool {
                self.to_ascii_lowercase() == other.to_ascii_lowercase()
            }
        }
    };
}

const CASE_BIT: u8 = 0x20;

ascii! {
    AsciiByteTwins: u8;
    AsciiCharTwins: char;
}

#[extension(CharSupport)]
impl u32 {
    fn into_char(self) -> char {
        char::from_u32(self).unwrap_or_default()
    }
}

#[extension(CharTwins)]
impl char {
    #[described]
    fn from_u32(code: u32) -> Option<char> {
        (code < 0xd800 || code > 0xdfff && code <= 0x10_ffff).then_some(code.into_char())
    }

    #[derived]
    fn from_digit(digit: u32, radix: u32) -> Option<char> {
        assert!(radix <= 36, "from_digit: radix is too high (maximum 36)");
        let first = if digit < 10 { b'0' } else { b'a' - 10 };
        (digit < radix).then_some(first.wrapping_add(digit as u8) as char)
    }

    #[described]
    fn is_digit(self, radix: u32) -> bool {
        self.to_digit(radix).is_some()
    }

    #[derived]
    fn to_digit(self, radix: u32) -> Option<u32> {
        assert!((2..=36).contains(&radix), "to_digit: invalid radix -- radix must be in the range 2 to 36 inclusive");
        let code = self.to_ascii_lowercase() as u32;
        let first = if self.is_ascii_digit() { '0' as u32 } else { ('a' as u32).wrapping_sub(10) };
        let digit = code.wrapping_sub(first);
        (self.is_ascii_alphanumeric() && digit < radix).then_some(digit)
    }
}
