//! Loads, stores and copies.

use super::{Memory, is_long_vector, pointer};
use crate::ir::{Base, Class, Op, Operands, Statement, ValueId};
use crate::lower::place::{Place, Pointer, Private};
use crate::lower::value::{SHORT_ARRAY, Value};
use crate::lower::{Lowered, Stop};
use crate::types::{POINTER_OPERANDS, Type};
use std::any::TypeId;

impl Memory<'_> {
    /// What the place holds now.
    pub fn load(&self, place: &Place) -> Lowered<Value> {
        let ty = match place {
            Place::Value(value) => return Ok(Value::clone(value)),
            Place::Mixed(kind, parts) => {
                return Ok(Value::Parts(
                    kind.clone(),
                    parts.iter().map(|part| self.load(part)).collect::<Lowered<_>>()?,
                ));
            }
            Place::Slice(_) => return Ok(Value::Stored(place.clone())),
            Place::Declared(_, assigned) => return self.load(assigned.get().ok_or(Stop::Diverged)?),
            _ => self.type_at(place)?,
        };
        Ok(match (place, &ty) {
            (Place::Private(private), &Type::Primitive(ty)) => {
                self.ir.evaluate(ty, 1, Op::Load(private.address())).into()
            }
            (Place::Element(element), &Type::Primitive(ty)) => self.accessors.load(element, ty, 1).into(),
            (Place::Indirect(indirect), &Type::Primitive(ty)) => {
                pointer::access(self, indirect, &[ty], |memory, target| memory.leaves(&memory.load(target)?))[0].into()
            }
            (Place::Element(element), &Type::Vector(lane, lanes)) => {
                self.unpack(self.accessors.load(element, lane, lanes))
            }
            (Place::Private(private), &Type::Vector(lane, lanes)) if let Some(first) = self.first_lane(private) => {
                self.unpack(self.ir.evaluate(lane, lanes, Op::Load(first.address())))
            }
            (_, &Type::Array(_, length)) if length > SHORT_ARRAY => {
                let copy = self.allocate("copy", &ty, Class::Private)?;
                self.copy(&copy, place)?;
                Value::Stored(copy)
            }
            _ => {
                self.emitter.require_room(&ty)?;
                let parts = (0..self.part_count(place)?).map(|at| self.load_part(place, at));
                let parts = parts.collect::<Lowered<Vec<_>>>()?;
                match &ty {
                    Type::Reference(target) => Pointer::reference(&self.scalars(&parts)?, target),
                    _ => Value::typed(ty, parts),
                }
            }
        })
    }

    pub fn load_part(&self, place: &Place, position: usize) -> Lowered<Value> {
        self.load(&self.part(place, position)?)
    }

    /// A value with more layers of reference than the place's type loses them, as rustc coerces it.
    pub fn store(&self, place: &Place, value: &Value) -> Lowered<()> {
        let given = self.type_of(value)?;
        let ty = match place {
            Place::Declared(name, assigned) => {
                if assigned.get().is_none() {
                    _ = assigned.set(self.allocate(name, &given, Class::Private)?);
                }
                return self.store(&place.storage(), value);
            }
            Place::Private(private) if !private.is_frozen => &private.ty,
            Place::Element(element) => &element.ty,
            Place::Indirect(indirect) => &indirect.ty,
            Place::Private(_) | Place::Value(_) | Place::Slice(_) | Place::Mixed(..) => {
                return self.emitter.refuse(
                    "this cannot change in a kernel: it is captured by the kernel or by a `move` closure, or is the `..` of an \
                     array's pattern; copy it to a `mut` variable",
                );
            }
        };
        if given.reference_layers() > ty.reference_layers() {
            return self.store(place, &self.strip_references(value.clone(), ty.reference_layers())?);
        }
        if given != *ty {
            if let (Type::Reference(target), Value::Reference(whole)) = (ty, value)
                && matches!(**target, Type::Slice(_))
                && !matches!(whole, Place::Slice(_))
            {
                return self.store(place, &Value::Reference(self.as_slice(whole)?.into()));
            }
            if struct_behind(&given) != struct_behind(ty) {
                return self.emitter.mismatch("a reference of the same type");
            }
            self.inference.unify(self.emitter, ty, &given)?;
            if matches!(ty, Type::Accessor(_)) {
                return self.emitter.refuse("a variable or a branch cannot mix local and global accessors; use slices");
            }
            if matches!(value, Value::Parts(_, parts) if parts.len() != self.part_count(place)?) {
                return self.emitter.mismatch("a value of the same type");
            }
        }
        match (place, value) {
            (_, Value::Reference(target)) if given == *ty => self.store_pointer(place, target)?,
            _ if matches!(ty, Type::Reference(_)) => return self.emitter.mismatch("a reference of the same type"),
            (_, Value::Stored(source)) => self.copy(place, source)?,
            (Place::Private(private), &Value::Scalar(value)) => {
                for column in std::iter::successors(Some(private.variables[0]), |&copy| self.originals.of(copy)) {
                    self.ir.push(Statement::Store(private.address_in(column), value));
                }
            }
            (Place::Element(element), &Value::Scalar(value)) => self.accessors.store(element, value),
            (Place::Indirect(indirect), &Value::Scalar(value)) => {
                pointer::access(self, indirect, &[], move |memory, target| {
                    memory.store(target, &value.into())?;
                    Ok(Operands::new())
                });
            }
            (Place::Element(element), Value::Parts(_, lanes)) if matches!(ty, Type::Vector(..)) => {
                self.accessors.store(element, self.pack(&self.scalars(lanes)?));
            }
            (Place::Private(private), Value::Parts(_, lanes)) if let Some(first) = self.first_lane(private) => {
                self.ir.push(Statement::Store(first.address(), self.pack(&self.scalars(lanes)?)));
            }
            (_, Value::Parts(_, parts)) => {
                for (position, part) in parts.iter().enumerate() {
                    self.store(&self.part(place, position)?, part)?;
                }
            }
            _ => return self.emitter.mismatch("a plain value"),
        }
        Ok(())
    }

    /// Where a long vector starts, if the place is one that can move whole.
    fn first_lane(&self, private: &Private) -> Option<Private> {
        let Type::Vector(lane, lanes) = private.ty else { return None };
        let is_own = self.ir.program()[private.variables[0]].class == Class::Private;
        (is_own && is_long_vector(lane, lanes)).then(|| {
            let index = private.index.map_or(self.ir.usize(0), |outer| self.ir.mul(outer, self.ir.usize(lanes)));
            Private { index: Some(index), ..private.clone() }
        })
    }

    /// Takes off outer references until at most `layers` are left, as when rustc coerces a `&&T` to a `&T`.
    fn strip_references(&self, value: Value, layers: usize) -> Lowered<Value> {
        match &value {
            Value::Reference(target) if self.type_at(target)?.reference_layers() >= layers => {
                self.strip_references(self.load(target)?, layers)
            }
            _ => Ok(value),
        }
    }

    fn store_pointer(&self, place: &Place, target: &Place) -> Lowered<()> {
        for (position, leaf) in pointer::address_of(self, target)?.leaves().into_iter().enumerate() {
            self.store(&self.part(place, position)?, &leaf.into())?;
        }
        if let Place::Slice(slice) = target {
            self.store(&self.part(place, 1 + POINTER_OPERANDS)?, &slice.length.into())?;
        }
        for variable in std::iter::successors(place.variables().first().copied(), |&copy| self.originals.of(copy)) {
            *self.pointer_stores.borrow_mut().entry(Base::Variable(variable)).or_default() += 1;
        }
        Ok(())
    }

    /// Copies between places of one type that are the same or apart.
    pub fn copy(&self, to: &Place, from: &Place) -> Lowered<()> {
        let from = from.storage();
        let is_in_memory = from.as_value().is_none();
        match self.type_at(&from)? {
            Type::Array(_, length) if length > SHORT_ARRAY && is_in_memory => self.emitter.repeat(length, |at| {
                self.copy(&self.element_at(to, at, ValueId::TRUE)?, &self.element_at(&from, at, ValueId::TRUE)?)
            }),
            // Part by part, so that a long array inside is not copied twice.
            ty @ (Type::Struct(_) | Type::Tuple(_) | Type::Array(..))
                if ty.leaf_count() > SHORT_ARRAY && is_in_memory =>
            {
                for position in 0..self.part_count(&from)? {
                    self.copy(&self.part(to, position)?, &self.part(&from, position)?)?;
                }
                Ok(())
            }
            _ => self.store(to, &self.load(&from)?),
        }
    }

    /// Sets every element of an array or a slice.
    pub fn fill(&self, array: &Place, value: &Value) -> Lowered<()> {
        self.emitter
            .repeat_until(self.length(array)?, |at| self.store(&self.element_at(array, at, ValueId::TRUE)?, value))
    }

    pub fn swap(&self, a: &Place, b: &Place) -> Lowered<()> {
        let old_a = self.load(a)?;
        let old_b = self.load(b)?;
        self.store(a, &old_b)?;
        self.store(b, &old_a)
    }
}

/// The struct behind all of a type's references. Only going through `Deref` changes it.
fn struct_behind(ty: &Type) -> Option<TypeId> {
    if let Type::Struct(layout) = ty.without_references() { Some(layout.identity.own) } else { None }
}
