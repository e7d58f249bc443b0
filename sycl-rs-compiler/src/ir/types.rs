//! The types of the IR: the primitive of each value, and the layout of what a resource holds.
//!
//! Outside a program, a primitive travels as a *leaf*: a `u64` that holds its bits, zero-extended.

use std::fmt;
use std::sync::Arc;

/// The most that a GPU's item moves with one instruction.
pub const GPU_VECTOR_BYTES: usize = 16;

/// A machine type. `usize`, `isize` and `char` are the integers of their size.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Primitive {
    Bool,
    I8,
    I16,
    I32,
    I64,
    U8,
    U16,
    U32,
    U64,
    F32,
    F64,
    /// Only lowering has this and the next. See [`halves`](super::halves).
    F16,
    BF16,
}

impl Primitive {
    pub const USIZE: Self = if usize::BITS == 64 { Self::U64 } else { Self::U32 };
    pub const ISIZE: Self = if usize::BITS == 64 { Self::I64 } else { Self::I32 };

    #[inline]
    pub fn bytes(self) -> usize {
        match self {
            Self::Bool | Self::I8 | Self::U8 => 1,
            Self::I16 | Self::U16 | Self::F16 | Self::BF16 => 2,
            Self::I32 | Self::U32 | Self::F32 => 4,
            Self::I64 | Self::U64 | Self::F64 => 8,
        }
    }

    #[inline]
    pub fn bits(self) -> u32 {
        8 * self.bytes() as u32
    }

    pub const fn is_float(self) -> bool {
        matches!(self, Self::F32 | Self::F64) || self.is_half()
    }

    pub const fn is_half(self) -> bool {
        matches!(self, Self::F16 | Self::BF16)
    }

    /// The type that holds it once it is lowered.
    pub fn stored(self) -> Self {
        if self.is_half() { Self::U16 } else { self }
    }

    pub fn is_integer(self) -> bool {
        !self.is_float() && self != Self::Bool
    }

    /// Whether this is a signed integer.
    pub const fn is_signed(self) -> bool {
        matches!(self, Self::I8 | Self::I16 | Self::I32 | Self::I64)
    }

    /// The unsigned integer of the same size.
    pub fn unsigned(self) -> Self {
        [Self::U8, Self::U16, Self::U32, Self::U64][self.bytes().ilog2() as usize]
    }

    /// The signed integer of the same size.
    pub fn signed(self) -> Self {
        [Self::I8, Self::I16, Self::I32, Self::I64][self.bytes().ilog2() as usize]
    }

    pub fn least(self) -> i128 {
        if self.is_signed() { -(1 << (self.bits() - 1)) } else { 0 }
    }

    pub fn greatest(self) -> i128 {
        if self == Self::Bool { 1 } else { (1 << (self.bits() - u32::from(self.is_signed()))) - 1 }
    }

    /// The leaf that holds `value`, wrapped to this type.
    #[inline]
    pub fn leaf_of(self, value: i128) -> u64 {
        value as u64 & (u64::MAX >> (64 - self.bits()))
    }

    /// The integer that `leaf` holds.
    pub fn integer_in(self, leaf: u64) -> i128 {
        let spare = 64 - self.bits();
        if self.is_signed() { ((leaf << spare) as i64 >> spare).into() } else { leaf.into() }
    }
}

impl fmt::Display for Primitive {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&format!("{self:?}").to_lowercase())
    }
}

/// One element of a resource, laid out as Rust lays it out.
#[derive(Clone, Debug, PartialEq)]
pub enum ElementType {
    Scalar(Primitive),
    Array(Arc<ElementType>, usize),
    /// This many lanes. Three take the room of four.
    Vector(Primitive, usize),
    Struct(Arc<StructType>),
}

#[derive(Debug, PartialEq)]
pub struct StructType {
    /// With its module's path and its generic arguments.
    pub name: &'static str,
    /// In the order of their offsets.
    pub fields: Vec<StructField>,
    pub size: usize,
    pub align: usize,
}

#[derive(Debug, PartialEq)]
pub struct StructField {
    pub name: &'static str,
    pub ty: ElementType,
    pub offset: usize,
}

impl ElementType {
    /// Its size, with any padding.
    pub fn bytes(&self) -> usize {
        match self {
            Self::Scalar(ty) => ty.bytes(),
            Self::Array(element, length) => element.bytes() * length,
            Self::Vector(lane, lanes) => lane.bytes() * lanes.next_power_of_two(),
            Self::Struct(layout) => layout.size,
        }
    }

    /// The alignment in bytes at which a GPU moves this many of them with the fewest instructions.
    pub fn wide_alignment(&self, lanes: usize) -> usize {
        (self.bytes() * lanes).min(GPU_VECTOR_BYTES)
    }

    /// The element type and length of an array or a vector.
    pub fn sequence(&self) -> Option<(Self, usize)> {
        match self {
            Self::Array(element, length) => Some((Self::clone(element), *length)),
            Self::Vector(lane, lanes) => Some((Self::Scalar(*lane), *lanes)),
            Self::Scalar(_) | Self::Struct(_) => None,
        }
    }

    /// The types of the numbers in it. An array or a vector counts as one of its elements.
    pub fn primitives(&self) -> Vec<Primitive> {
        match self {
            Self::Scalar(ty) | Self::Vector(ty, _) => vec![*ty],
            Self::Array(element, _) => element.primitives(),
            Self::Struct(layout) => layout.fields.iter().flat_map(|field| field.ty.primitives()).collect(),
        }
    }
}
