//! The types of kernel values.
//!
//! Every value is a fixed sequence of primitives, its *leaves*. A leaf travels as a `u64` that holds its bits,
//! zero-extended. A shared reference has the type of what it points to.

use super::description::Callee;
use super::syntax::Operator;
use std::fmt;
use std::sync::Arc;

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
}

impl Primitive {
    pub const USIZE: Self = if usize::BITS == 64 { Self::U64 } else { Self::U32 };
    pub const ISIZE: Self = if usize::BITS == 64 { Self::I64 } else { Self::I32 };

    pub fn bytes(self) -> usize {
        match self {
            Self::Bool | Self::I8 | Self::U8 => 1,
            Self::I16 | Self::U16 => 2,
            Self::I32 | Self::U32 | Self::F32 => 4,
            Self::I64 | Self::U64 | Self::F64 => 8,
        }
    }

    pub fn bits(self) -> u32 {
        8 * self.bytes() as u32
    }

    pub fn is_float(self) -> bool {
        matches!(self, Self::F32 | Self::F64)
    }

    /// Whether this is a signed integer.
    pub fn is_signed(self) -> bool {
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

/// SYCL's nine operators for collectives and reductions.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Combiner {
    Plus,
    Multiplies,
    Minimum,
    Maximum,
    BitAnd,
    BitOr,
    BitXor,
    LogicalAnd,
    LogicalOr,
}

/// The work-items that take part in a barrier or a collective.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Team {
    Group,
    SubGroup,
}

/// The type of a kernel value.
#[derive(Clone, Debug, PartialEq)]
pub enum Type {
    Primitive(Primitive),
    /// `f16`, held as its bits.
    Half,
    Tuple(Arc<[Type]>),
    Array(Arc<Type>, usize),
    Vector(Primitive, usize),
    /// A flag, then the payload: zeros for `None`.
    Option(Arc<Type>),
    /// A flag, then both payloads.
    Result(Arc<[Type; 2]>),
    Struct(Arc<Struct>),
    /// A field-less enum, held as its discriminant.
    Enum,
    /// Held as the number of a resource.
    Accessor(Arc<AccessorType>),
    Item,
    Team(Team),
    Combiner(Combiner),
}

/// A user's struct.
#[derive(Debug)]
pub struct Struct {
    /// As `std::any::type_name` gives it.
    pub name: &'static str,
    pub fields: Vec<Field>,
    pub size: usize,
    pub align: usize,
    pub has_deref: bool,
    /// Its `#[device]` operators with itself, for generic code that cannot name them.
    pub operator: fn(Operator) -> Option<Callee>,
}

impl PartialEq for Struct {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name && self.fields == other.fields
    }
}

/// A field of a user's struct.
#[derive(Debug, PartialEq)]
pub struct Field {
    pub name: &'static str,
    pub ty: Type,
    pub offset: usize,
}

/// What all accessors that one variable can hold have in common.
#[derive(Clone, Debug, PartialEq)]
pub struct AccessorType {
    pub element: Type,
    pub dimensions: usize,
    pub is_local: bool,
}

/// One leaf of a type, with the arrays around it taken as one: `[[f32; 2]; 3]` has one column of six.
pub struct Column {
    pub ty: Primitive,
    /// The field names that lead to it, each after an underscore.
    pub suffix: String,
    /// `None` outside any array.
    pub length: Option<usize>,
}

impl Type {
    pub const BOOL: Self = Self::Primitive(Primitive::Bool);

    pub fn unit() -> Self {
        Self::Tuple(Arc::new([]))
    }

    pub fn array(element: Self, length: usize) -> Self {
        Self::Array(Arc::new(element), length)
    }

    /// The element type and length of an array or a vector.
    pub fn sequence(&self) -> Option<(Self, usize)> {
        match self {
            Self::Array(element, length) => Some((Self::clone(element), *length)),
            Self::Vector(lane, lanes) => Some((Self::Primitive(*lane), *lanes)),
            _ => None,
        }
    }

    /// The parts of a type that is neither a primitive nor a sequence.
    pub fn parts(&self) -> Vec<Self> {
        match self {
            Self::Tuple(parts) => parts.to_vec(),
            Self::Option(payload) => vec![Self::BOOL, Self::clone(payload)],
            Self::Result(payloads) => vec![Self::BOOL, payloads[0].clone(), payloads[1].clone()],
            Self::Struct(layout) => layout.fields.iter().map(|field| field.ty.clone()).collect(),
            Self::Half => vec![Self::Primitive(Primitive::U16)],
            Self::Enum => vec![Self::Primitive(Primitive::I64)],
            Self::Accessor(_) => vec![Self::Primitive(Primitive::U32)],
            Self::Primitive(_) | Self::Array(..) | Self::Vector(..) => Vec::new(),
            Self::Item | Self::Team(_) | Self::Combiner(_) => Vec::new(),
        }
    }

    /// What a part adds to the name of a variable.
    pub fn suffix(&self, part: usize) -> String {
        match (self, part) {
            (Self::Struct(layout), _) => format!("_{}", layout.fields[part].name),
            (Self::Option(_), 0) => "_is_some".into(),
            (Self::Result(_), 0) => "_is_ok".into(),
            (Self::Tuple(_) | Self::Result(_) | Self::Array(..) | Self::Vector(..), _) => format!("_{part}"),
            _ => String::new(),
        }
    }

    pub fn holds_users_type(&self) -> bool {
        match self {
            Self::Struct(_) | Self::Enum => true,
            Self::Array(element, _) => element.holds_users_type(),
            _ => self.parts().iter().any(Self::holds_users_type),
        }
    }

    pub fn columns(&self) -> Vec<Column> {
        if let Self::Primitive(ty) = *self {
            return vec![Column { ty, suffix: String::new(), length: None }];
        }
        if let Some((element, count)) = self.sequence() {
            let repeat = |column: Column| Column { length: Some(column.length.unwrap_or(1) * count), ..column };
            return element.columns().into_iter().map(repeat).collect();
        }
        let mut columns = Vec::new();
        for (position, part) in self.parts().iter().enumerate() {
            let nest = |column: Column| Column { suffix: self.suffix(position) + &column.suffix, ..column };
            columns.extend(part.columns().into_iter().map(nest));
        }
        columns
    }

    pub fn leaf_count(&self) -> usize {
        self.columns().iter().map(|column| column.length.unwrap_or(1)).sum()
    }

    /// For each column, the positions of its entries among the leaves.
    pub fn leaves_by_column(&self) -> Vec<Vec<usize>> {
        fn walk(ty: &Type, columns: &mut [Vec<usize>], next: &mut usize) -> usize {
            if let Type::Primitive(_) = ty {
                columns[0].push(std::mem::replace(next, *next + 1));
                1
            } else if let Some((element, count)) = ty.sequence() {
                (0..count).map(|_| walk(&element, columns, next)).last().unwrap_or_else(|| element.columns().len())
            } else {
                ty.parts().iter().fold(0, |used, part| used + walk(part, &mut columns[used..], next))
            }
        }
        let mut columns = vec![Vec::new(); self.columns().len()];
        walk(self, &mut columns, &mut 0);
        columns
    }

    /// The size of a buffer element of this type.
    pub fn element_bytes(&self) -> usize {
        match self {
            Self::Primitive(ty) => ty.bytes(),
            Self::Array(element, length) => element.element_bytes() * length,
            Self::Vector(lane, lanes) => lane.bytes() * lanes.next_power_of_two(),
            Self::Struct(layout) => layout.size,
            _ => self.parts().iter().map(Self::element_bytes).sum(),
        }
    }
}
