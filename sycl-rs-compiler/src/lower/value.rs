//! Values as lowering sees them, and their conversion from and to leaves.

use super::call::Closure;
use super::iterator::Sequence;
use super::place::{Element, Place};
use super::{Lowered, Lowering};
use crate::description::Fact;
use crate::ir::{Class, Operands, Primitive, ValueId};
use crate::types::Type;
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
    /// An array in variables that nothing writes again.
    Stored(Place),
    Reference {
        place: Place,
        mutable: bool,
    },
    Closure(Rc<Closure>),
    Iterator(Rc<Sequence>),
    Atomic {
        element: Rc<Element>,
        device_wide: bool,
    },
    Reducer(usize),
    /// One result of a reducer of several, by the place of its partial result.
    Bin(usize, Place),
}

/// What a list of parts makes. The first three may hold things that have no [`Type`].
#[derive(Clone)]
pub(super) enum Kind {
    Tuple,
    Array,
    Option,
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

    /// Whether it is a `&mut`, or has one among its parts.
    pub fn holds_mutable(&self) -> bool {
        match self {
            Self::Reference { mutable, .. } => *mutable,
            Self::Parts(_, parts) => parts.iter().any(Self::holds_mutable),
            _ => false,
        }
    }

    #[inline(never)]
    pub fn typed(ty: Type, parts: impl IntoIterator<Item = Self>) -> Self {
        let kind = match ty {
            Type::Tuple(_) => Kind::Tuple,
            Type::Option(_) => Kind::Option,
            ty => Kind::Typed(ty),
        };
        Self::Parts(kind, parts.into_iter().collect())
    }
}

impl Lowering<'_> {
    pub(super) fn type_of(&self, value: &Value) -> Lowered<Type> {
        Ok(match value {
            Value::Scalar(value) => Type::Primitive(self.ir.ty(*value)),
            Value::Parts(Kind::Typed(ty), _) => ty.clone(),
            Value::Parts(Kind::Tuple, parts) => {
                Type::Tuple(parts.iter().map(|part| self.type_of(part)).collect::<Lowered<_>>()?)
            }
            Value::Parts(Kind::Array, elements) => {
                Type::array(elements.first().map_or(Ok(Type::unit()), |first| self.type_of(first))?, elements.len())
            }
            Value::Parts(Kind::Option, parts) => Type::Option(Arc::new(self.type_of(&parts[1])?)),
            Value::Stored(place) | Value::Reference { place, mutable: false } => self.type_at(place)?,
            _ => {
                return self.refuse(
                    "a `&mut`, a closure, an iterator, an atomic or a reducer cannot be chosen at run time or \
                     reassigned; choose an index or a flag instead, and use it in each branch",
                );
            }
        })
    }

    /// The value behind any references.
    pub(super) fn pointee(&mut self, value: Value) -> Lowered<Value> {
        match value {
            Value::Reference { place, .. } => {
                let inner = self.load(&place)?;
                self.pointee(inner)
            }
            Value::Stored(place) if matches!(self.type_at(&place)?, Type::Vector(..)) => self.load(&place),
            value => Ok(value),
        }
    }

    pub(super) fn scalar(&mut self, value: &Value) -> Lowered<ValueId> {
        match self.pointee(value.clone())? {
            Value::Scalar(value) => Ok(value),
            _ => self.mismatch("a number or a `bool`"),
        }
    }

    pub(super) fn scalars(&mut self, values: &[Value]) -> Lowered<Vec<ValueId>> {
        values.iter().map(|value| self.scalar(value)).collect()
    }

    /// The fields or elements of a value.
    pub(super) fn parts(&mut self, value: &Value) -> Lowered<Rc<[Value]>> {
        match self.pointee(value.clone())? {
            Value::Parts(_, parts) => Ok(parts),
            Value::Stored(place) => (0..self.part_count(&place)?).map(|at| self.load_part(&place, at)).collect(),
            _ => self.mismatch("a tuple, an array or a struct"),
        }
    }

    pub(super) fn leaves(&mut self, value: &Value, leaves: &mut Operands) -> Lowered<()> {
        match self.pointee(value.clone())? {
            Value::Scalar(leaf) => leaves.push(leaf),
            whole => self.parts(&whole)?.iter().try_for_each(|part| self.leaves(part, leaves))?,
        }
        Ok(())
    }

    /// Builds a value of type `ty` from its leaves, in order.
    pub(super) fn assemble(ty: &Type, next: &mut impl FnMut(Primitive) -> ValueId) -> Value {
        if let Type::Primitive(leaf) = *ty {
            return next(leaf).into();
        }
        let parts = ty.sequence().map_or_else(|| ty.parts(), |(element, length)| vec![element; length]);
        Value::typed(ty.clone(), parts.iter().map(|part| Self::assemble(part, next)))
    }

    pub(super) fn zeroed(&self, ty: &Type) -> Value {
        Self::assemble(ty, &mut |leaf| self.ir.constant(leaf, 0))
    }

    pub(super) fn constant_fact(&mut self, id: u32) -> Lowered<Value> {
        match self.fact(id).clone() {
            Fact::Constant(ty, leaves) => Ok(self.constant(&ty, &leaves)),
            _ => self.mismatch("a constant"),
        }
    }

    /// A long array becomes a table in constant memory, once however often it is named.
    pub(super) fn constant(&mut self, ty: &Type, leaves: &[u64]) -> Value {
        if leaves.len() <= SHORT_ARRAY {
            let mut leaves = leaves.iter();
            return Self::assemble(ty, &mut |leaf| self.ir.constant(leaf, leaves.next().copied().unwrap_or(0)));
        }
        let same_leaves = self.tables.entry(leaves.to_vec()).or_default();
        if let Some((_, place)) = same_leaves.iter().find(|(other, _)| other == ty) {
            return Value::Stored(place.clone());
        }
        let variables = ty.columns().into_iter().zip(ty.leaves_by_column()).map(|(column, positions)| {
            let entries = positions.iter().map(|&position| leaves[position]).collect();
            self.ir.variable(format!("table{}", column.suffix), column.ty, column.length, Class::Constant(entries))
        });
        let place = Place::private(ty.clone(), variables.collect());
        same_leaves.push((ty.clone(), place.clone()));
        Value::Stored(place)
    }

    /// Gives a value's leaves the user's name, for the generated source.
    pub(super) fn name(&self, value: &Value, name: &str) {
        match value {
            Value::Scalar(value) => drop(self.ir.program_mut()[*value].name.get_or_insert_with(|| name.into())),
            Value::Parts(_, parts) => {
                if let Ok(ty) = self.type_of(value) {
                    parts
                        .iter()
                        .enumerate()
                        .for_each(|(at, part)| self.name(part, &format!("{name}{}", ty.suffix(at))));
                }
            }
            _ => {}
        }
    }
}
