//! Projects, loads and stores places, and takes values apart.
//!
//! A reference names a place, and is never a copy of it. Nothing here looks through a reference unless it says so.

mod accessor;
mod capture;
mod constant;
mod dispatch;
mod pointer;

pub(super) use accessor::{Accessor, Accessors, Bounds};
pub(super) use capture::capture;
pub(super) use constant::{constant, parameter, zeroed};
pub(super) use dispatch::Dispatch;

use super::borrows::Mutability;
use super::place::{Place, Pointer, Private, Projection};
use super::value::{Kind, SHORT_ARRAY, Value};
use super::{Borrows, Emitter, Lowered, Stop};
use crate::ir::{Base, Block, Builder, Class, Indexed, Message, Op, Operands, Primitive, Statement, ValueId};
use crate::types::Type;
use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;
use std::sync::Arc;

/// Whether a vector is meant for a CPU's registers. It then stays whole in private variables.
pub(super) fn is_long_vector(lane: Primitive, lanes: usize) -> bool {
    lane.is_float() && lanes >= 8
}

pub(super) struct Memory<'a> {
    ir: &'a Builder,
    emitter: &'a Emitter<'a>,
    borrows: &'a Borrows,
    dispatch: &'a Dispatch<'a>,
    pub accessors: Accessors<'a>,
    targets: pointer::Targets,
    tables: constant::Tables,
    originals: capture::Originals,
    /// How many pointers have been stored in each variable that holds a pointer's target.
    pointer_stores: RefCell<HashMap<Base, usize>>,
}

/// Types and variables.
impl<'a> Memory<'a> {
    pub fn new(emitter: &'a Emitter<'a>, borrows: &'a Borrows, dispatch: &'a Dispatch<'a>) -> Self {
        Self {
            ir: emitter.ir,
            emitter,
            borrows,
            dispatch,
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
            Value::Stored(place) => self.type_at(place)?,
            Value::Reference(place) => Type::reference(self.type_at(place)?),
            Value::Closure(_) | Value::Iterator(_) | Value::Atomic { .. } | Value::Reducer(_) | Value::Bin(..) => {
                return self.emitter.refuse(
                    "a closure, an iterator, an atomic or a reducer cannot be chosen at run time or reassigned; \
                     choose an index or a flag instead, and use it in each branch",
                );
            }
        })
    }

    pub fn type_at(&self, place: &Place) -> Lowered<Type> {
        match place.storage() {
            Place::Value(value) => self.type_of(&value),
            Place::Private(private) => Ok(private.ty.clone()),
            Place::Element(element) => Ok(element.ty.clone()),
            Place::Indirect(indirect) => Ok(indirect.ty.clone()),
            Place::Declared(..) => self.emitter.mismatch("a value"),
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

/// References.
impl Memory<'_> {
    pub fn borrow(&self, place: &Place, mutability: Mutability) -> Place {
        match place {
            Place::Element(element) => self.accessors.borrow(element, mutability).into(),
            Place::Declared(..) => place.storage(),
            _ => place.clone(),
        }
    }

    /// `*place`, if the place holds a reference.
    pub fn deref(&self, place: &Place) -> Lowered<Option<Place>> {
        let holds_reference = match place.as_value() {
            Some(value) => matches!(value, Value::Reference(_)),
            None => matches!(self.type_at(place), Ok(Type::Reference(_))),
        };
        if holds_reference && let Value::Reference(target) = self.load(place)? { Ok(Some(target)) } else { Ok(None) }
    }

    /// The place behind all references.
    pub fn deref_all(&self, place: &Place) -> Lowered<Place> {
        self.deref(place)?.map_or_else(|| Ok(place.clone()), |target| self.deref_all(&target))
    }

    /// The value behind all references.
    pub fn referent(&self, value: Value) -> Lowered<Value> {
        match value {
            Value::Reference(place) => self.referent(self.load(&place)?),
            Value::Stored(place) if matches!(self.type_at(&place)?, Type::Vector(..)) => self.load(&place),
            value => Ok(value),
        }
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

    /// How often the variable has been assigned that a place's pointer was loaded from.
    pub fn times_redirected(&self, place: &Place) -> usize {
        let Place::Indirect(indirect) = place else { return 0 };
        let base = self.ir.program()[indirect.pointer.target].op.address().map(|address| address.base);
        base.and_then(|base| self.pointer_stores.borrow().get(&base).copied()).unwrap_or(0)
    }
}

/// Values, behind any references, as the IR's.
impl Memory<'_> {
    pub fn scalar(&self, value: &Value) -> Lowered<ValueId> {
        match self.referent(value.clone())? {
            Value::Scalar(value) => Ok(value),
            _ => self.emitter.mismatch("a number or a `bool`"),
        }
    }

    pub fn scalars(&self, values: &[Value]) -> Lowered<Vec<ValueId>> {
        values.iter().map(|value| self.scalar(value)).collect()
    }

    pub fn scalar_at(&self, place: &Place) -> Lowered<ValueId> {
        self.scalar(&self.load(place)?)
    }

    /// The fields or elements of a value.
    pub fn parts(&self, value: &Value) -> Lowered<Rc<[Value]>> {
        match self.referent(value.clone())? {
            Value::Parts(_, parts) => Ok(parts),
            Value::Stored(place) => (0..self.part_count(&place)?).map(|at| self.load_part(&place, at)).collect(),
            _ => self.emitter.mismatch("a tuple, an array or a struct"),
        }
    }

    pub fn leaves(&self, value: &Value) -> Lowered<Operands> {
        let whole = self.referent(value.clone())?;
        let mut leaves = Operands::new();
        if let Value::Scalar(leaf) = whole {
            leaves.push(leaf);
        } else {
            for part in self.parts(&whole)?.iter() {
                leaves.extend(self.leaves(part)?);
            }
        }
        Ok(leaves)
    }

    pub fn accessor(&self, value: &Value) -> Lowered<Accessor> {
        let value = self.referent(value.clone())?;
        let Type::Accessor(ty) = self.type_of(&value)? else { return self.emitter.mismatch("an accessor") };
        Ok(Accessor { ty, selector: self.leaves(&value)?[0] })
    }

    /// A scalar itself, or each lane of a vector.
    fn lanes(&self, whole: ValueId) -> Operands {
        let lanes = self.ir.program()[whole].lanes;
        let lane = |at| if lanes == 1 { whole } else { self.ir.pure(self.ir.ty(whole), Op::Lane(whole, at)) };
        (0..lanes).map(lane).collect()
    }

    /// The vector that one wide value is.
    pub fn unpack(&self, whole: ValueId) -> Value {
        let lanes = self.lanes(whole);
        Value::typed(Type::Vector(self.ir.ty(whole), lanes.len()), lanes.into_iter().map(Value::from))
    }

    /// The lanes as one wide value: the one that they were taken from, if there is one.
    pub fn pack(&self, lanes: &[ValueId]) -> ValueId {
        let op = |lane: ValueId| self.ir.program()[lane].op.clone();
        if let Op::Lane(whole, 0) = op(lanes[0])
            && self.ir.program()[whole].lanes == lanes.len()
            && lanes.iter().enumerate().all(|(at, &lane)| op(lane) == Op::Lane(whole, at))
        {
            return whole;
        }
        self.ir.evaluate(self.ir.ty(lanes[0]), lanes.len(), Op::Pack(lanes.into()))
    }
}

/// Projections.
impl Memory<'_> {
    pub fn part_count(&self, place: &Place) -> Lowered<usize> {
        if let Some(Value::Parts(_, parts)) = place.as_value() {
            return Ok(parts.len());
        }
        let ty = self.type_at(place)?;
        Ok(ty.sequence().map_or_else(|| ty.parts().len(), |(_, length)| length))
    }

    /// A field or an element, by a position that is known here.
    pub fn part(&self, place: &Place, position: usize) -> Lowered<Place> {
        if position >= self.part_count(place)? {
            return self.emitter.mismatch("a tuple, an array or a struct");
        }
        let place = place.storage();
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
                Private { ty, variables, ..**private }.into()
            }
            Place::Element(element) => element.field(position).into(),
            Place::Indirect(indirect) => {
                indirect.project(indirect.ty.parts().swap_remove(position), Projection::Part(position))
            }
            Place::Declared(..) => return self.emitter.mismatch("a value"),
        })
    }

    pub fn field(&self, place: &Place, name: &str) -> Lowered<Place> {
        let position = match self.type_at(place) {
            Ok(Type::Struct(layout)) => layout.fields.iter().position(|field| field.name == name),
            _ => name.parse().ok(),
        };
        match position {
            Some(position) => self.part(place, position),
            None => self.emitter.mismatch(&format!("a struct with a field `{name}`")),
        }
    }

    /// An element of an array or a vector, whose index is in range if `guard` holds.
    pub fn element_at(&self, place: &Place, index: ValueId, guard: ValueId) -> Lowered<Place> {
        let ir = self.ir;
        let place = place.storage();
        if let Place::Value(value) = &place {
            return match ir.as_integer(index) {
                Some(position) if (position as usize) < self.part_count(&place)? => {
                    self.part(&place, position as usize)
                }
                _ => self.element_at(&self.spill("elements", value)?.frozen(), index, guard),
            };
        }
        let Some((ty, length)) = self.type_at(&place)?.sequence() else { return self.emitter.mismatch("an array") };
        Ok(match &place {
            Place::Private(private) => {
                let index = private.index.map_or(index, |outer| ir.add(ir.mul(outer, ir.usize(length)), index));
                let guard = ir.and(private.guard, guard);
                Private { ty, index: Some(index), guard, ..Private::clone(private) }.into()
            }
            Place::Element(element) => element.at(ty, index, ir.and(element.guard, guard)).into(),
            Place::Indirect(indirect) => indirect.project(ty, Projection::Element { index, guard }),
            Place::Value(_) | Place::Declared(..) => return self.emitter.mismatch("an array"),
        })
    }

    /// `place[index]` for an array or a vector.
    pub fn checked_element(&self, place: &Place, index: ValueId, indexed: Indexed) -> Lowered<Place> {
        let length = self.ir.usize(self.part_count(place)?);
        let message = Message::OutOfBounds { indexed, dimensions: 1 };
        let guard = self.emitter.check_with(self.ir.lt(index, length), message, [index, length].into_iter().collect());
        self.element_at(place, index, guard)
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
}

/// Loads and stores.
impl Memory<'_> {
    /// What the place holds now.
    pub fn load(&self, place: &Place) -> Lowered<Value> {
        let ty = match place {
            Place::Value(value) => return Ok(Value::clone(value)),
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
                    Type::Reference(target) => {
                        Pointer::from_leaves(&self.scalars(&parts)?).reference(Type::clone(target))
                    }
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
            Place::Private(_) | Place::Value(_) => {
                return self.emitter.refuse(
                    "a kernel cannot assign to what a `move` closure captured, or to a tuple that holds a closure",
                );
            }
        };
        if given.reference_layers() > ty.reference_layers() {
            return self.store(place, &self.strip_references(value.clone(), ty.reference_layers())?);
        }
        if given != *ty && given.without_references() != ty.without_references() {
            if struct_behind(&given) != struct_behind(ty) {
                return self.emitter.mismatch("a reference of the same type");
            }
            return self.emitter.refuse(
                "a variable or a branch cannot mix slices of different lengths, or local and global accessors",
            );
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

    fn store_pointer(&self, place: &Place, target: &Place) -> Lowered<()> {
        for (position, leaf) in pointer::address_of(self, target)?.leaves().into_iter().enumerate() {
            self.store(&self.part(place, position)?, &leaf.into())?;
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

    /// Sets every element of an array.
    pub fn fill(&self, array: &Place, value: &Value) -> Lowered<()> {
        self.emitter
            .repeat(self.part_count(array)?, |at| self.store(&self.element_at(array, at, ValueId::TRUE)?, value))
    }

    pub fn swap(&self, a: &Place, b: &Place) -> Lowered<()> {
        let old_a = self.load(a)?;
        let old_b = self.load(b)?;
        self.store(a, &old_b)?;
        self.store(b, &old_a)
    }
}

/// The struct behind all of a type's references. Only going through `Deref` changes it.
fn struct_behind(ty: &Type) -> Option<std::any::TypeId> {
    if let Type::Struct(layout) = ty.without_references() { Some(layout.identity.own) } else { None }
}
