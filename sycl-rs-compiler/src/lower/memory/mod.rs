//! Places, and the values that go in and out of them. This file gives their types, and makes variables.
//!
//! A reference names a place, and is never a copy of it. Nothing here looks through a reference unless it says so.

mod accessor;
mod capture;
mod constant;
mod dispatch;
mod operand;
mod pointer;
mod projection;
mod reference;
mod slice;
mod transfer;
mod vector;

pub(super) use accessor::{Accessor, Accessors, Bounds};
pub(super) use capture::capture;
pub(super) use constant::{constant, parameter, zeroed};
pub(super) use dispatch::Dispatch;

use super::place::{Place, Private};
use super::value::{Kind, Value};
use super::{Borrows, Emitter, Inference, Lowered};
use crate::ir::{Base, Block, Builder, Class, Primitive};
use crate::types::{Struct, Type};
use std::cell::RefCell;
use std::collections::HashMap;
use std::sync::Arc;

/// Whether a vector is meant for a CPU's registers. It then stays whole in private variables.
pub(super) fn is_long_vector(lane: Primitive, lanes: usize) -> bool {
    lane.is_float() && !lane.is_half() && lanes >= 8
}

pub(super) struct Memory<'a> {
    ir: &'a Builder,
    emitter: &'a Emitter<'a>,
    borrows: &'a Borrows,
    dispatch: &'a Dispatch<'a>,
    pub accessors: Accessors<'a>,
    pub inference: &'a Inference,
    targets: pointer::Targets,
    tables: constant::Tables,
    originals: capture::Originals,
    /// How many pointers have been stored in each variable that holds a pointer's target.
    pointer_stores: RefCell<HashMap<Base, usize>>,
}

impl<'a> Memory<'a> {
    pub fn new(
        emitter: &'a Emitter<'a>,
        borrows: &'a Borrows,
        dispatch: &'a Dispatch<'a>,
        inference: &'a Inference,
    ) -> Self {
        Self {
            ir: emitter.ir,
            emitter,
            borrows,
            dispatch,
            inference,
            accessors: Accessors::new(emitter, borrows, dispatch),
            targets: pointer::Targets::default(),
            tables: constant::Tables::default(),
            originals: capture::Originals::default(),
            pointer_stores: RefCell::default(),
        }
    }

    /// Lowers one entry of the program, and then the accesses that it deferred.
    pub fn entry(&self, lower: impl FnOnce() -> Lowered<()>) -> Lowered<Block> {
        let mut body = self.emitter.block(lower)?;
        self.dispatch.resolve(self, &mut body)?;
        let mut entry = self.targets.finish(self.ir);
        entry.extend(body);
        Ok(entry)
    }

    pub fn type_of(&self, value: &Value) -> Lowered<Type> {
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
            Value::Parts(Kind::Result, parts) => {
                Type::Result(Arc::new([self.type_of(&parts[1])?, self.type_of(&parts[2])?]))
            }
            Value::Parts(Kind::Struct(layout), parts) => {
                layout.with_types(parts.iter().map(|part| self.type_of(part)).collect::<Lowered<Vec<_>>>()?)
            }
            Value::Stored(place) => self.type_at(place)?,
            Value::Reference(place) => Type::reference(self.type_at(place)?),
            Value::Closure(_) | Value::Iterator(_) | Value::Atomic { .. } | Value::Reducer(_) | Value::Bin(..) => {
                return self.untyped();
            }
        })
    }

    pub(super) fn untyped<T>(&self) -> Lowered<T> {
        self.emitter.refuse(
            "a closure, an iterator, an atomic or a reducer cannot be chosen at run time or reassigned; choose an index or a \
             flag instead, and use it in each branch",
        )
    }

    pub fn type_at(&self, place: &Place) -> Lowered<Type> {
        match place.storage() {
            Place::Value(value) => self.type_of(&value),
            Place::Private(private) => Ok(private.ty.clone()),
            Place::Element(element) => Ok(element.ty.clone()),
            Place::Indirect(indirect) => Ok(indirect.ty.clone()),
            Place::Mixed(..) => self.untyped(),
            Place::Slice(slice) => Ok(Type::Slice(Arc::new(self.type_at(&slice.first)?))),
            Place::Declared(..) => self.emitter.mismatch("a value"),
        }
    }

    /// The struct or enum that a place holds, even if a field has no type.
    pub fn layout_at(&self, place: &Place) -> Option<Arc<Struct>> {
        match place.as_value() {
            Some(Value::Parts(Kind::Struct(layout), _)) => Some(layout.clone()),
            _ if let Place::Mixed(Kind::Struct(layout), _) = place => Some(layout.clone()),
            _ if let Ok(Type::Struct(layout)) = self.type_at(place) => Some(layout),
            _ => None,
        }
    }

    pub fn allocate(&self, name: &str, ty: &Type, class: Class) -> Lowered<Place> {
        self.emitter.require_room(ty)?;
        let mut variables = Vec::new();
        for column in ty.columns() {
            variables.push(self.ir.variable(name.to_owned() + &column.suffix, column.ty, column.length, class.clone()));
        }
        Ok(Private::new(ty.clone(), variables).into())
    }

    /// New variables that start as `value`.
    pub fn spill(&self, name: &str, value: &Value) -> Lowered<Place> {
        let place = self.allocate(name, &self.type_of(value)?, Class::Private)?;
        self.store(&place, value)?;
        Ok(place)
    }
}
