//! Values as lowering sees them.

use super::builtins::Sequence;
use super::frame::Closure;
use super::place::{Element, Place};
use super::reduction::Reducer;
use crate::ir::{Primitive, ValueId};
use crate::types::{Struct, Type};
use std::rc::Rc;
use std::sync::Arc;

/// Arrays up to this long are handled element by element, and longer ones by loops.
pub(super) const SHORT_ARRAY: usize = 16;

/// An immutable value.
#[derive(Clone)]
pub(super) enum Value {
    Scalar(ValueId),
    /// In the order of [`Type::parts`], or the elements of a sequence.
    Parts(Kind, Rc<[Value]>),
    /// An array in variables that nothing writes again, or what a reference to a slice shows.
    Stored(Place),
    /// Shared or mutable: rustc has already checked which uses are allowed.
    Reference(Place),
    Closure(Rc<Closure>),
    Iterator(Rc<Sequence>),
    Atomic {
        element: Rc<Element>,
        device_wide: bool,
    },
    Reducer(Rc<Reducer>),
    /// One result of a reducer of several, by the place of its partial result.
    Bin(Rc<Reducer>, Place),
}

/// What a list of parts makes. All but the last take their type from their parts, which may have none.
#[derive(Clone)]
pub(super) enum Kind {
    Tuple,
    Array,
    Option,
    Result,
    Struct(Arc<Struct>),
    Typed(Type),
}

impl From<ValueId> for Value {
    fn from(value: ValueId) -> Self {
        Self::Scalar(value)
    }
}

impl Value {
    #[inline(never)]
    pub fn unit() -> Self {
        Self::tuple([])
    }

    #[inline(never)]
    pub fn tuple(parts: impl IntoIterator<Item = Self>) -> Self {
        Self::Parts(Kind::Tuple, parts.into_iter().collect())
    }

    #[inline(never)]
    pub fn array(elements: impl IntoIterator<Item = Self>) -> Self {
        Self::Parts(Kind::Array, elements.into_iter().collect())
    }

    #[inline(never)]
    pub fn option(is_some: ValueId, payload: impl Into<Self>) -> Self {
        Self::Parts(Kind::Option, Rc::new([is_some.into(), payload.into()]))
    }

    #[inline(never)]
    pub fn typed(ty: Type, parts: impl IntoIterator<Item = Self>) -> Self {
        let kind = match ty {
            Type::Tuple(_) => Kind::Tuple,
            Type::Option(_) => Kind::Option,
            Type::Result(_) => Kind::Result,
            Type::Struct(layout) => Kind::Struct(layout),
            ty => Kind::Typed(ty),
        };
        Self::Parts(kind, parts.into_iter().collect())
    }

    /// Whether it is the payload of a variant that is never made.
    pub fn is_unknown(&self) -> bool {
        matches!(self, Self::Parts(Kind::Typed(Type::Unknown(_)), _))
    }

    /// Builds a value from its leaves, in order. Its type holds no reference.
    pub fn from_leaves(ty: &Type, next: &mut dyn FnMut(Primitive) -> ValueId) -> Self {
        if let Type::Primitive(leaf) = *ty {
            return next(leaf).into();
        }
        Self::typed(ty.clone(), ty.parts_or_elements().iter().map(|part| Self::from_leaves(part, next)))
    }
}
