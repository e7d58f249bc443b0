//! The types of kernel values.
//!
//! Every value is a fixed sequence of primitives, its *leaves*. A leaf travels as a `u64` that holds its bits,
//! zero-extended. In a variable, a reference is a pointer of a few leaves. What crosses between host and device, as a
//! capture, a constant or a message, has the leaves of its type [without references](Type::without_references).

use super::description::{Callee, Identity};
use super::syntax::{Limits, Operator};
use crate::ir::{Combiner, ElementType, Primitive, StructField, StructType, Team};
use std::any::TypeId;
use std::sync::Arc;

/// The indices that a pointer has room for, after the number of its target.
pub(crate) const POINTER_OPERANDS: usize = 4;

/// The type of a kernel value.
#[derive(Clone, Debug, PartialEq)]
pub enum Type {
    Primitive(Primitive),
    Tuple(Arc<[Type]>),
    Array(Arc<Type>, usize),
    Vector(Primitive, usize),
    /// A flag, then the payload: zeros for `None`.
    Option(Arc<Type>),
    /// A flag, then both payloads.
    Result(Arc<[Type; 2]>),
    /// An enum too.
    Struct(Arc<Struct>),
    /// Both ends. One that it lacks is zero.
    Range(RangeType),
    /// Shared or mutable. One to a slice also holds the length.
    Reference(Arc<Type>),
    /// It is only ever behind a reference.
    Slice(Arc<Type>),
    Unknown(Unknown),
    /// Held as the number of a resource.
    Accessor(Arc<AccessorType>),
    Item,
    Team(Team),
    Combiner(Combiner),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct RangeType {
    pub element: Primitive,
    pub limits: Limits,
    pub holds_chars: bool,
}

/// A type that rustc could not describe, as that of the payload in a `None` of a generic `T`. It has no leaves.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Unknown {
    pub owner: TypeId,
    /// Which of the owner's parts it is, unless it is the owner itself.
    pub part: Option<usize>,
}

/// A user's struct or enum. An enum's fields are its discriminant, and then a tuple for each variant that has fields.
#[derive(Clone, Debug)]
pub struct Struct {
    /// For messages.
    pub name: &'static str,
    pub identity: Identity,
    pub fields: Vec<Field>,
    pub size: usize,
    pub align: usize,
    /// Its `#[device]` operators with itself and its `#[device]` traits, for generic code that cannot name them. Only a
    /// [bundle](Role::Bundle) looks at the types of the operands.
    pub operator: fn(Operator, &[Type]) -> Option<Callee>,
    pub derives: Derives,
    /// A struct has none.
    pub variants: Vec<Variant>,
    pub needs_drop: bool,
    pub role: Role,
}

/// The traits that are known to be derived, and so to go field by field.
#[derive(Clone, Copy, Debug, Default)]
pub struct Derives {
    pub clone: bool,
    /// Its `clone` is a copy, whatever its fields' are.
    pub copy: bool,
    pub default: bool,
    pub partial_eq: bool,
    pub partial_ord: bool,
    pub ord: bool,
}

/// Whose struct it is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Users,
    /// One of std's, with no behaviour of its own.
    Standard,
    Wrapping,
    Reverse,
    /// A 128-bit integer.
    Wide,
    /// Another crate's vector, matrix or the like. An operator that it calls built in goes number by number.
    Bundle,
}

#[derive(Clone, Copy, Debug)]
pub struct Variant {
    pub name: &'static str,
    pub discriminant: i64,
    pub fields: &'static [&'static str],
    /// The position of its tuple among the enum's fields.
    pub payload: Option<usize>,
    pub is_default: bool,
}

impl Struct {
    pub fn with_types(&self, types: impl IntoIterator<Item = Type>) -> Type {
        let fields = self.fields.iter().zip(types).map(|(field, ty)| Field { ty, ..*field }).collect();
        Type::Struct(Arc::new(Self { fields, variants: self.variants.clone(), ..*self }))
    }

    pub(crate) fn is_enum(&self) -> bool {
        !self.variants.is_empty()
    }
}

impl PartialEq for Struct {
    fn eq(&self, other: &Self) -> bool {
        self.identity == other.identity && self.fields == other.fields
    }
}

/// A field of a user's struct.
#[derive(Clone, Debug, PartialEq)]
pub struct Field {
    pub name: &'static str,
    pub ty: Type,
    pub offset: usize,
    /// The path of the module inside which it can be named; empty if it is public.
    pub visible_in: &'static str,
}

impl Field {
    pub(crate) fn is_visible_in(&self, module: &str) -> bool {
        let inner = module.strip_prefix(self.visible_in);
        self.visible_in.is_empty() || inner.is_some_and(|inner| inner.is_empty() || inner.starts_with("::"))
    }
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

    pub fn reference(target: Self) -> Self {
        Self::Reference(Arc::new(target))
    }

    /// How many references are outermost: two in `&&[&T; 4]`.
    pub fn reference_layers(&self) -> usize {
        if let Self::Reference(target) = self { 1 + target.reference_layers() } else { 0 }
    }

    /// The types that it is made of, or refers to.
    pub fn inner(&self) -> Vec<&Self> {
        match self {
            Self::Tuple(parts) => parts.iter().collect(),
            Self::Result(payloads) => payloads.iter().collect(),
            Self::Struct(layout) => layout.fields.iter().map(|field| &field.ty).collect(),
            Self::Array(inner, _) | Self::Option(inner) | Self::Reference(inner) | Self::Slice(inner) => vec![inner],
            _ => Vec::new(),
        }
    }

    /// The same type, with each of its [`inner`](Self::inner) ones changed.
    pub fn map_inner(&self, change: &dyn Fn(&Self) -> Self) -> Self {
        match self {
            Self::Tuple(parts) => Self::Tuple(parts.iter().map(change).collect()),
            Self::Result(payloads) => Self::Result(Arc::new([change(&payloads[0]), change(&payloads[1])])),
            Self::Struct(layout) => layout.with_types(layout.fields.iter().map(|field| change(&field.ty))),
            Self::Array(element, length) => Self::array(change(element), *length),
            Self::Option(payload) => Self::Option(Arc::new(change(payload))),
            Self::Reference(target) => Self::reference(change(target)),
            Self::Slice(element) => Self::Slice(Arc::new(change(element))),
            _ => self.clone(),
        }
    }

    /// Whether it, or a type at any depth in it, passes the test.
    pub fn holds(&self, test: &dyn Fn(&Self) -> bool) -> bool {
        test(self) || self.inner().into_iter().any(|inner| inner.holds(test))
    }

    pub fn holds_reference(&self) -> bool {
        self.holds(&|ty| matches!(ty, Self::Reference(_)))
    }

    pub fn holds_accessor(&self) -> bool {
        self.holds(&|ty| matches!(ty, Self::Accessor(_)))
    }

    /// Whether it can be made again from its leaves, by the host or by another work-item.
    pub fn is_transferable(&self) -> bool {
        !self.holds_accessor() && !self.holds(&|ty| matches!(ty, Self::Struct(_)) && ty.holds_reference())
    }

    /// The type with each reference in it replaced by its target.
    pub fn without_references(&self) -> Self {
        match self {
            Self::Reference(target) => target.without_references(),
            _ => self.map_inner(&Self::without_references),
        }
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
            Self::Range(range) => vec![Self::Primitive(range.element); 2],
            Self::Reference(target) => {
                let lengths = usize::from(matches!(**target, Self::Slice(_)));
                let mut parts = vec![Self::Primitive(Primitive::U32)];
                parts.resize(1 + POINTER_OPERANDS + lengths, Self::Primitive(Primitive::USIZE));
                parts
            }
            Self::Accessor(_) => vec![Self::Primitive(Primitive::U32)],
            Self::Primitive(_) | Self::Array(..) | Self::Vector(..) => Vec::new(),
            Self::Item | Self::Team(_) | Self::Combiner(_) | Self::Slice(_) | Self::Unknown(_) => Vec::new(),
        }
    }

    /// Its parts, or one type for each element of a sequence.
    pub fn parts_or_elements(&self) -> Vec<Self> {
        self.sequence().map_or_else(|| self.parts(), |(element, length)| vec![element; length])
    }

    /// What a part adds to the name of a variable.
    pub fn suffix(&self, part: usize) -> String {
        match (self, part) {
            (Self::Struct(layout), _) => format!("_{}", layout.fields[part].name),
            (Self::Option(_), 0) => "_is_some".into(),
            (Self::Result(_), 0) => "_is_ok".into(),
            (Self::Tuple(_) | Self::Result(_) | Self::Array(..) | Self::Vector(..) | Self::Range(_), _) => {
                format!("_{part}")
            }
            _ => String::new(),
        }
    }

    pub fn holds_users_type(&self) -> bool {
        self.holds(&|ty| matches!(ty, Self::Struct(layout) if layout.role == Role::Users))
    }

    pub fn columns(&self) -> Vec<Column> {
        if let Self::Primitive(ty) = *self {
            return vec![Column { ty, suffix: String::new(), length: None }];
        }
        if let Some((element, count)) = self.sequence() {
            let repeat =
                |column: Column| Column { length: Some(column.length.unwrap_or(1).saturating_mul(count)), ..column };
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
        self.columns().iter().map(|column| column.length.unwrap_or(1)).fold(0, usize::saturating_add)
    }

    /// The size of the variables that hold it, or `usize::MAX` if that is more. An empty element counts as a byte.
    pub fn private_bytes(&self) -> usize {
        match (self, self.sequence()) {
            (Self::Primitive(ty), _) => ty.bytes(),
            (_, Some((element, length))) => element.private_bytes().max(1).saturating_mul(length),
            _ => self.parts().iter().map(Self::private_bytes).fold(0, usize::saturating_add),
        }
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
            Self::Primitive(Primitive::Bool) => ElementType::Scalar(Primitive::U8),
            Self::Primitive(ty) => ElementType::Scalar(ty.stored()),
            Self::Array(element, length) => ElementType::Array(Arc::new(element.to_element()?), *length),
            Self::Vector(lane, lanes) => ElementType::Vector(lane.stored(), *lanes),
            Self::Struct(layout) if !layout.is_enum() => {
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
