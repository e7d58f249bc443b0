//! Places: what can be read, projected and assigned.
//!
//! A private place is one variable for each column of its type, so an array of structs is a struct of arrays.

use super::lease::Lease;
use super::value::{SHORT_ARRAY, Value};
use super::{Lowered, Lowering};
use crate::ir::{Address, Base, Class, Indexed, Message, Op, Operands, ResourceId, Step, ValueId, VariableId};
use crate::types::{AccessorType, Type};
use std::cell::OnceCell;
use std::rc::Rc;
use std::sync::Arc;

#[derive(Clone)]
pub(super) enum Place {
    /// An immutable binding or a temporary.
    Value(Rc<Value>),
    Private(Rc<Private>),
    Element(Rc<Element>),
    /// A binding declared without a value. Its first assignment gives it a type.
    Deferred(&'static str, Rc<OnceCell<Place>>),
}

#[derive(Clone)]
pub(super) struct Private {
    pub ty: Type,
    pub variables: Vec<VariableId>,
    /// The position among the elements of all enclosing arrays.
    index: Option<ValueId>,
    guard: ValueId,
    /// Whether it stands for an immutable value, so that a write would be lost or seen by other copies.
    is_frozen: bool,
    pub lease: Option<Lease>,
}

/// An element of an accessor, or a part of one.
#[derive(Clone)]
pub(super) struct Element {
    pub ty: Type,
    pub accessor: Arc<AccessorType>,
    /// The number of the resource.
    pub selector: ValueId,
    pub index: Operands,
    pub path: Vec<Step>,
    pub guard: ValueId,
}

impl Element {
    pub fn address(&self, resource: ResourceId) -> Box<Address> {
        let (index, path) = (self.index.clone(), self.path.clone());
        Box::new(Address { base: Base::Resource(resource), index, path, guard: self.guard })
    }
}

impl Private {
    pub fn address(&self) -> Box<Address> {
        let index = self.index.into_iter().collect();
        Box::new(Address { base: Base::Variable(self.variables[0]), index, path: Vec::new(), guard: self.guard })
    }
}

impl From<Value> for Place {
    fn from(value: Value) -> Self {
        Self::Value(Rc::new(value))
    }
}

impl Place {
    pub fn private(ty: Type, variables: Vec<VariableId>) -> Self {
        Self::Private(Rc::new(Private {
            ty,
            variables,
            index: None,
            guard: ValueId::TRUE,
            is_frozen: false,
            lease: None,
        }))
    }

    pub fn frozen(&self) -> Self {
        match self {
            Self::Private(private) => Self::Private(Rc::new(Private { is_frozen: true, ..Private::clone(private) })),
            other => other.clone(),
        }
    }

    pub fn is_indexed(&self) -> bool {
        matches!(self, Self::Element(_)) || matches!(self, Self::Private(private) if private.index.is_some())
    }

    /// The variables of a private place.
    pub fn variables(&self) -> &[VariableId] {
        if let Self::Private(private) = self { &private.variables } else { &[] }
    }

    /// The place behind any references, and whether they are all mutable, if there is one.
    pub fn followed(&self) -> (Self, Option<bool>) {
        match self {
            Self::Value(value) => match &**value {
                Value::Reference { place, mutable } => {
                    let (target, inner) = place.followed();
                    (target, Some(*mutable && inner != Some(false)))
                }
                Value::Stored(place) => (place.frozen(), None),
                _ => (self.clone(), None),
            },
            Self::Deferred(_, place) => place.get().map_or_else(|| (self.clone(), None), Self::followed),
            _ => (self.clone(), None),
        }
    }
}

impl Lowering<'_> {
    pub(super) fn allocate(&self, name: &str, ty: &Type, class: Class) -> Place {
        let variables = ty.columns().into_iter();
        let variables = variables
            .map(|column| self.ir.variable(name.to_owned() + &column.suffix, column.ty, column.length, class.clone()));
        Place::private(ty.clone(), variables.collect())
    }

    /// New variables that start as `value`.
    pub(super) fn spill(&mut self, name: &str, value: &Value) -> Lowered<Place> {
        let place = self.allocate(name, &self.type_of(value)?, Class::Private);
        self.store(&place, value)?;
        Ok(place)
    }

    pub(super) fn type_at(&self, place: &Place) -> Lowered<Type> {
        match place.followed().0 {
            Place::Value(value) => self.type_of(&value),
            Place::Private(private) => Ok(private.ty.clone()),
            Place::Element(element) => Ok(element.ty.clone()),
            Place::Deferred(..) => self.mismatch("a value"),
        }
    }

    pub(super) fn part_count(&self, place: &Place) -> Lowered<usize> {
        if let Place::Value(value) = place.followed().0
            && let Value::Parts(_, parts) = &*value
        {
            return Ok(parts.len());
        }
        let ty = self.type_at(place)?;
        Ok(ty.sequence().map_or_else(|| ty.parts().len(), |(_, length)| length))
    }

    /// A field or an element, by a position that is known here.
    pub(super) fn part(&mut self, place: &Place, position: usize) -> Lowered<Place> {
        if position >= self.part_count(place)? {
            return self.mismatch("a tuple, an array or a struct");
        }
        let place = place.followed().0;
        Ok(match &place {
            Place::Value(value) => self.parts(value)?[position].clone().into(),
            _ if self.type_at(&place)?.sequence().is_some() => {
                self.element_at(&place, self.ir.usize(position), ValueId::TRUE)?
            }
            Place::Private(private) => {
                let mut parts = private.ty.parts();
                let first: usize = parts[..position].iter().map(|part| part.columns().len()).sum();
                let ty = parts.swap_remove(position);
                let variables = private.variables[first..][..ty.columns().len()].to_vec();
                Place::Private(Rc::new(Private { ty, variables, ..**private }))
            }
            Place::Element(element) => {
                let mut part = Element { ty: element.ty.parts().swap_remove(position), ..Element::clone(element) };
                // An `f16` is its bits, not a struct around them.
                part.path.extend((element.ty != Type::Half).then_some(Step::Field(position)));
                Place::Element(Rc::new(part))
            }
            Place::Deferred(..) => return self.mismatch("a value"),
        })
    }

    pub(super) fn load_part(&mut self, place: &Place, position: usize) -> Lowered<Value> {
        let part = self.part(place, position)?;
        self.load(&part)
    }

    /// rustc may reach through a user's `Deref` wherever a struct is borrowed or projected, and the tree cannot tell.
    pub(super) fn refuse_deref(&self, place: &Place) -> Lowered<()> {
        match self.type_at(place) {
            Ok(Type::Struct(layout)) if layout.has_deref => self.refuse(format_args!(
                "`{}` implements `Deref`, which a kernel cannot follow; take it apart with a pattern",
                layout.name
            )),
            _ => Ok(()),
        }
    }

    pub(super) fn field(&mut self, place: &Place, name: &str) -> Lowered<Place> {
        let position = match self.type_at(place) {
            Ok(Type::Struct(layout)) => layout.fields.iter().position(|field| field.name == name),
            _ => name.parse().ok(),
        };
        match position {
            Some(position) => self.part(place, position),
            None => self.mismatch(&format!("a struct with a field `{name}`")),
        }
    }

    /// An element of an array or a vector, whose index is in range if `guard` holds.
    pub(super) fn element_at(&mut self, place: &Place, index: ValueId, guard: ValueId) -> Lowered<Place> {
        let place = place.followed().0;
        if let Place::Value(value) = &place {
            return match self.ir.as_integer(index) {
                Some(position) if (position as usize) < self.part_count(&place)? => {
                    self.part(&place, position as usize)
                }
                _ => {
                    let stored = self.spill("elements", value)?.frozen();
                    self.element_at(&stored, index, guard)
                }
            };
        }
        let whole = self.type_at(&place)?;
        let Some((ty, length)) = whole.sequence() else { return self.mismatch("an array") };
        let ir = self.ir;
        Ok(match &place {
            Place::Private(private) => {
                let index = private.index.map_or(index, |outer| ir.add(ir.mul(outer, ir.usize(length)), index));
                let (variables, guard) = (private.variables.clone(), ir.and(private.guard, guard));
                Place::Private(Rc::new(Private { ty, variables, index: Some(index), guard, ..**private }))
            }
            Place::Element(element) => {
                let mut part = Element { ty, guard: ir.and(element.guard, guard), ..Element::clone(element) };
                part.path.push(if let Type::Vector(..) = whole { Step::Lane(index) } else { Step::Element(index) });
                Place::Element(Rc::new(part))
            }
            _ => return self.mismatch("an array"),
        })
    }

    /// `place[index]` for an array or a vector.
    pub(super) fn checked_element(&mut self, place: &Place, index: ValueId, indexed: Indexed) -> Lowered<Place> {
        let length = self.ir.usize(self.part_count(place)?);
        let message = Message::OutOfBounds { indexed, dimensions: 1 };
        let guard = self.check_with(self.ir.lt(index, length), message, [index, length].into_iter().collect());
        self.element_at(place, index, guard)
    }

    /// Where a long vector starts, if the place is one that can move whole.
    fn first_lane(&self, private: &Private) -> Option<Private> {
        let Type::Vector(lane, lanes) = private.ty else { return None };
        let is_own = self.ir.program()[private.variables[0]].class == Class::Private;
        (is_own && super::vector::is_long(lane, lanes)).then(|| {
            let index = private.index.map_or(self.ir.usize(0), |outer| self.ir.mul(outer, self.ir.usize(lanes)));
            Private { index: Some(index), ..private.clone() }
        })
    }

    /// What the place holds now.
    pub(super) fn load(&mut self, place: &Place) -> Lowered<Value> {
        let ty = match place {
            Place::Value(value) => return Ok(Value::clone(value)),
            Place::Deferred(_, assigned) => {
                return assigned.get().map_or(Err(super::Stop::Diverged), |place| self.load(place));
            }
            _ => self.type_at(place)?,
        };
        match (place, &ty) {
            (Place::Private(private), &Type::Primitive(ty)) => {
                self.leases.note_read(private.variables[0], private.lease);
                Ok(self.ir.evaluate(ty, 1, Op::Load(private.address())).into())
            }
            (Place::Element(element), &Type::Primitive(ty)) => Ok(self.load_element(element, ty, 1)?.into()),
            (Place::Element(element), &Type::Vector(lane, lanes)) => {
                self.load_element(element, lane, lanes).map(|whole| self.unpack(whole))
            }
            (Place::Private(private), &Type::Vector(lane, lanes)) if let Some(first) = self.first_lane(private) => {
                self.leases.note_read(private.variables[0], private.lease);
                Ok(self.unpack(self.ir.evaluate(lane, lanes, Op::Load(first.address()))))
            }
            (_, &Type::Array(_, length)) if length > SHORT_ARRAY => {
                let copy = self.allocate("copy", &ty, Class::Private);
                self.copy(&copy, place)?;
                Ok(Value::Stored(copy))
            }
            _ => {
                let parts = (0..self.part_count(place)?).map(|at| self.load_part(place, at));
                Ok(Value::typed(ty, parts.collect::<Lowered<Vec<_>>>()?))
            }
        }
    }

    pub(super) fn store(&mut self, place: &Place, value: &Value) -> Lowered<()> {
        let ty = match place {
            Place::Deferred(name, assigned) => {
                let ty = self.type_of(value)?;
                let place = assigned.get_or_init(|| self.allocate(name, &ty, Class::Private));
                return self.store(place, value);
            }
            Place::Private(private) if !private.is_frozen => private.ty.clone(),
            Place::Element(element) => element.ty.clone(),
            _ => {
                self.type_of(value)?;
                return self.refuse(
                    "a kernel cannot assign to what a `move` closure captured, to a reference from a closure, or to a tuple that holds a `&mut`",
                );
            }
        };
        if self.type_of(value)? != ty {
            return self.refuse(
                "a variable or a branch cannot mix slices of different lengths, or local and global accessors",
            );
        }
        match (place, value, &ty) {
            (_, Value::Reference { .. }, _) if ty.leaf_count() > SHORT_ARRAY => self.refuse(format_args!(
                "a reference to over {SHORT_ARRAY} numbers cannot be chosen at run time or reassigned; choose an \
                 index, or copy the value"
            )),
            (_, Value::Stored(source) | Value::Reference { place: source, .. }, _) => self.copy(place, source),
            (Place::Private(private), &Value::Scalar(value), _) => {
                self.store_leaf(private, value);
                Ok(())
            }
            (Place::Element(element), &Value::Scalar(value), _) => self.store_element(element, value),
            (Place::Element(element), Value::Parts(_, lanes), Type::Vector(..)) => {
                let lanes = self.scalars(lanes)?;
                self.store_element(element, self.pack(&lanes))
            }
            (Place::Private(private), Value::Parts(_, lanes), _) if let Some(first) = self.first_lane(private) => {
                let lanes = self.scalars(lanes)?;
                self.store_leaf(&first, self.pack(&lanes));
                Ok(())
            }
            (_, Value::Parts(_, parts), _) => parts.iter().enumerate().try_for_each(|(at, part)| {
                let target = self.part(place, at)?;
                self.store(&target, part)
            }),
            _ => self.mismatch("a plain value"),
        }
    }

    /// Copies between places of one type that are the same or apart.
    pub(super) fn copy(&mut self, to: &Place, from: &Place) -> Lowered<()> {
        let from = from.followed().0;
        let by_value = matches!(from, Place::Value(_));
        match self.type_at(&from)? {
            Type::Array(_, length) if length > SHORT_ARRAY && !by_value => self.repeat(length, |this, at| {
                let (to, from) = (this.element_at(to, at, ValueId::TRUE)?, this.element_at(&from, at, ValueId::TRUE)?);
                this.copy(&to, &from)
            }),
            // Part by part, so that a long array inside is not copied twice.
            ty @ (Type::Struct(_) | Type::Tuple(_) | Type::Array(..)) if ty.leaf_count() > SHORT_ARRAY && !by_value => {
                (0..self.part_count(&from)?).try_for_each(|at| {
                    let (to, from) = (self.part(to, at)?, self.part(&from, at)?);
                    self.copy(&to, &from)
                })
            }
            _ => {
                let value = self.load(&from)?;
                self.store(to, &value)
            }
        }
    }

    /// Sets every element of an array.
    pub(super) fn fill(&mut self, array: &Place, value: &Value) -> Lowered<()> {
        self.repeat(self.part_count(array)?, |this, at| {
            let element = this.element_at(array, at, ValueId::TRUE)?;
            this.store(&element, value)
        })
    }

    pub(super) fn swap(&mut self, a: &Place, b: &Place) -> Lowered<()> {
        let (old_a, old_b) = (self.load(a)?, self.load(b)?);
        self.store(a, &old_b)?;
        self.store(b, &old_a)
    }
}
