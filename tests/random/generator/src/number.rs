//! The number types and their awkward values. A value is its bits in the low end of a `u64`.

use crate::Random;
use Number::*;
use std::fmt;

/// An integer or float type.
#[derive(Clone, Copy, Debug, PartialEq)]
#[allow(missing_docs)]
pub enum Number {
    U8,
    U16,
    U32,
    U64,
    Usize,
    I8,
    I16,
    I32,
    I64,
    Isize,
    F32,
    F64,
}

impl Number {
    /// The unsigned types, the signed types in the same order, and the floats.
    pub const ALL: [Self; 12] = [U8, U16, U32, U64, Usize, I8, I16, I32, I64, Isize, F32, F64];
    pub(crate) const INTEGERS: &[Self] = Self::ALL.split_at(10).0;

    pub(crate) fn is_float(self) -> bool {
        matches!(self, F32 | F64)
    }

    pub(crate) fn is_signed(self) -> bool {
        matches!(self, I8 | I16 | I32 | I64 | Isize)
    }

    pub(crate) fn bits(self) -> u32 {
        match self {
            U8 | I8 => 8,
            U16 | I16 => 16,
            U32 | I32 | F32 => 32,
            _ => 64,
        }
    }

    /// The integer of the same size and the other signedness; for a float, the type of its bits.
    pub(crate) fn other(self) -> Self {
        match self {
            F32 => U32,
            F64 => U64,
            _ => Self::ALL[(self as usize + 5) % 10],
        }
    }

    pub(crate) fn greatest(self) -> i128 {
        (1 << (self.bits() - u32::from(self.is_signed()))) - 1
    }

    pub(crate) fn least(self) -> i128 {
        if self.is_signed() { -self.greatest() - 1 } else { 0 }
    }

    pub(crate) fn integer_in(self, bits: u64) -> i128 {
        (i128::from(bits) - self.least()).rem_euclid(1 << self.bits()) + self.least()
    }

    fn of_integer(self, number: i128) -> u64 {
        number as u64 & u64::MAX >> (64 - self.bits())
    }

    fn of_real(self, number: f64) -> u64 {
        if self == F32 { (number as f32).to_bits().into() } else { number.to_bits() }
    }

    fn real_in(self, bits: u64) -> f64 {
        if self == F32 { f32::from_bits(bits as u32).into() } else { f64::from_bits(bits) }
    }

    /// The values at which implementations tend to differ.
    pub fn edges(self) -> Vec<u64> {
        let mut edges: Vec<_> = if self.is_float() {
            let of = |number| self.of_real(number);
            let digits = if self == F32 { 23 } else { 52 };
            let plain = [0.0, 0.1, 0.5, 1.0, 1.5, 2.0, 2.5, 3.0, 10.0, 88.5, 127.5, 256.0, 709.5, 65535.5, 1e20];
            let powers = [digits, 31, 32, 63, 64].map(|power| of(2f64.powi(power)));
            let ends = [1, 3, (1 << digits) - 1, 1 << digits, of(f64::INFINITY) - 1, of(f64::INFINITY)];
            let beside = [of(0.5) - 1, of(1.0) - 1, of(1.0) + 1, powers[0] - 1, powers[1] - 1, powers[3] - 1];
            let positive = plain.map(of).into_iter().chain(powers).chain(ends).chain(beside);
            let positive = positive.chain([of(std::f64::consts::PI), of(f64::NAN)]);
            positive.flat_map(|bits| [bits, bits | of(-0.0)]).collect()
        } else {
            let (bits, greatest) = (i128::from(self.bits()), self.greatest());
            let (root, ten) = (greatest.isqrt(), 10i128.pow(greatest.ilog10()));
            let small = [0, 1, 2, 3, 7, 8, 10, 16, bits - 1, bits, bits + 1, 63, 64, 255, 256, -1, -2, -3, -10, -bits];
            let large = [root, root + 1, -root, -root - 1, root * root, ten - 1, ten, greatest / 3, greatest / 2];
            let ends = [greatest / 2 + 1, greatest / 2 + 2, greatest - 1, greatest, self.least(), self.least() + 1];
            small.into_iter().chain(large).chain(ends).map(|number| self.of_integer(number)).collect()
        };
        edges.sort_unstable();
        edges.dedup();
        edges
    }

    /// An edge, a small number or any number. Never a signalling NaN, on which Rust's `min` and `max` are open.
    pub fn draw(self, random: &mut Random) -> u64 {
        match (random.below(8), self.is_float()) {
            (0..3, _) => random.pick(&self.edges()),
            (3..6, false) => self.of_integer(random.below(24) as i128 - if self.is_signed() { 8 } else { 0 }),
            (3, true) => self.of_real(random.below(65) as f64 / 4.0 - 8.0),
            (4..7, true) => {
                self.of_real((random.bits() as i64) as f64 / 2f64.powi(random.pick(&[30, 55, 60, 63, 63, 70])))
            }
            (6, false) => self.of_integer((random.bits() as i64 >> random.below(64)).into()),
            (_, false) => self.of_integer(random.bits().into()),
            (_, true) => {
                let bits = self.of_integer(random.bits().into());
                if self.real_in(bits).is_nan() { self.of_real(f64::NAN) } else { bits }
            }
        }
    }

    /// A value as a Rust expression that needs no brackets.
    pub fn literal(self, bits: u64) -> String {
        let real = self.real_in(bits);
        let text = match self {
            F32 | F64 if real.is_nan() => format!("{self}::NAN"),
            F32 | F64 if real.is_infinite() => format!("{self}::{}INFINITY", if real < 0.0 { "NEG_" } else { "" }),
            F32 => format!("{:?}f32", real as f32),
            F64 => format!("{real:?}f64"),
            _ if self.integer_in(bits) == self.greatest() => format!("{self}::MAX"),
            _ => format!("{}{self}", self.integer_in(bits)),
        };
        if text.starts_with('-') { format!("({text})") } else { text }
    }
}

impl fmt::Display for Number {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&format!("{self:?}").to_lowercase())
    }
}
