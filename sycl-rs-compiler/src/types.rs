//! The types of kernel values.
//!
//! Every value is a fixed sequence of primitives, its *leaves*. A leaf travels as a `u64` that holds its bits,
//! zero-extended. A shared reference has the type of what it points to.

use super::description::Callee;
use super::syntax::Operator;
use crate::ir::{Combiner, ElementType, Primitive, StructField, StructType, Team};
use std::sync::Arc;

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

    /// Its layout in a resource, unless it is a type that no buffer can hold.
    pub fn to_element(&self) -> Option<ElementType> {
        Some(match self {
            Self::Primitive(ty) => ElementType::Scalar(*ty),
            Self::Half => ElementType::Half,
            Self::Array(element, length) => ElementType::Array(Arc::new(element.to_element()?), *length),
            Self::Vector(lane, lanes) => ElementType::Vector(*lane, *lanes),
            Self::Struct(layout) => {
                let mut fields = Vec::new();
                for field in &layout.fields {
                    fields.push(StructField { name: field.name, ty: field.ty.to_element()?, offset: field.offset });
                }
                let Struct { name, size, align, .. } = **layout;
                ElementType::Struct(Arc::new(StructType { name, fields, size, align }))
            }
            _ => return None,
        })
    }
}
