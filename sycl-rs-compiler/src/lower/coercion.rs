//! Repeats the conversions that rustc made unasked, and refuses any that a device cannot make.
//!
//! rustc converts only references: it takes off layers, as from `&&u32` to `&u32`, adds one to a method's receiver, makes a
//! slice, or goes through a user's `Deref`. The tree gives the [`Identity`] of the type that a value had afterwards. An identity says
//! little of a type's form, since stable Rust cannot take a type parameter apart. So lowering learns each type's
//! [`Outline`] from a value that is known to have it, and with it those of the references to that type.
//!
//! In `let r = &t; f(&r)` with `f(x: &(u8, u8))`, borrowing `t` shows that `(u8, u8)` has no layers, so `&(u8, u8)` has one.
//! The argument has two, and loses one.

use super::place::Place;
use super::value::Value;
use super::{Emitter, Lowered, Memory};
use crate::description::{Identity, Method, SelfMode};
use crate::ir::Primitive;
use crate::types::Type;
use std::any::TypeId;
use std::cell::RefCell;
use std::collections::HashMap;

/// What is behind all the layers of a type, as far as a coercion could change it.
#[derive(Clone, Copy, PartialEq)]
enum Referent {
    Primitive(Primitive),
    /// Only a struct can have a user's `Deref`.
    Struct(TypeId),
    Other,
}

#[derive(Clone, Copy, PartialEq)]
struct Outline {
    layers: usize,
    referent: Referent,
}

/// What rustc did to a method's receiver.
pub(super) enum Adjustment {
    /// It passed the value behind all references.
    Value,
    /// It went through this many references, and borrowed what it found.
    Borrow { derefs: usize },
}

pub(super) struct Coercions<'a> {
    emitter: &'a Emitter<'a>,
    memory: &'a Memory<'a>,
    outlines: RefCell<HashMap<TypeId, Outline>>,
}

impl<'a> Coercions<'a> {
    pub fn new(emitter: &'a Emitter<'a>, memory: &'a Memory<'a>) -> Self {
        Self { emitter, memory, outlines: RefCell::default() }
    }

    fn insert(&self, ty: &Identity, outline: Outline) {
        let mut outlines = self.outlines.borrow_mut();
        for (id, added) in ty.with_references() {
            outlines.entry(id).or_insert(Outline { layers: outline.layers + added, ..outline });
        }
    }

    fn find(&self, ty: &Identity) -> Option<Outline> {
        let outlines = self.outlines.borrow();
        let known =
            |(id, added)| outlines.get(&id).map(|outline| Outline { layers: outline.layers - added, ..*outline });
        ty.with_references().into_iter().find_map(known)
    }

    /// The outline of what a place holds. A primitive or a struct behind it becomes known.
    fn outline_at(&self, place: &Place) -> Outline {
        let mut place = place;
        let mut layers = 0;
        while let Some(Value::Reference(target)) = place.as_value() {
            place = target;
            layers += 1;
        }
        // A closure or an iterator has no type here.
        let untyped = || self.memory.layout_at(place).map_or(Type::Item, Type::Struct);
        let mut ty = self.memory.type_at(place).unwrap_or_else(|_| untyped());
        layers += ty.reference_layers();
        while let Type::Reference(target) = ty {
            ty = Type::clone(&target);
        }
        let (referent, identities) = match ty {
            // Their identities are another crate's.
            Type::Primitive(primitive) if primitive.is_half() => (Referent::Other, Vec::new()),
            Type::Primitive(primitive) if layers > 1 => {
                (Referent::Primitive(primitive), Identity::of_primitive(primitive))
            }
            Type::Primitive(primitive) => (Referent::Primitive(primitive), Vec::new()),
            Type::Struct(ref layout) => {
                if self.memory.type_at(place).is_ok() {
                    self.memory.inference.teach(layout.identity.own, &ty);
                }
                (Referent::Struct(layout.identity.own), vec![layout.identity])
            }
            _ => (Referent::Other, Vec::new()),
        };
        for identity in &identities {
            self.insert(identity, Outline { layers: 0, referent });
        }
        Outline { layers, referent }
    }

    fn refuse<T>(&self) -> Lowered<T> {
        self.emitter.refuse(
            "Rust converts a value here, as through `Deref`, and a kernel cannot follow that; name the field, or write \
             each `*` and `&`",
        )
    }

    /// Takes note that a place has exactly this type.
    pub fn learn(&self, ty: &Identity, place: &Place) -> Lowered<()> {
        let outline = self.outline_at(place);
        if self.find(ty).is_some_and(|known| known != outline) {
            return self.refuse();
        }
        self.insert(ty, outline);
        Ok(())
    }

    /// The value as rustc coerced it to `ty`.
    pub fn coerce(&self, value: Value, ty: &Identity) -> Lowered<Value> {
        let place = Place::from(value.clone());
        let given = self.outline_at(&place);
        if ty.is_wide && given.layers > 0 {
            let slice = Value::Reference(self.memory.as_slice(&self.memory.deref_all(&place)?)?.into());
            return self.learn(ty, &slice.clone().into()).map(|()| slice);
        }
        // Without a struct there is no `Deref`, so the referent stays.
        let stated = ty.layers.filter(|_| !matches!(given.referent, Referent::Struct(_)));
        match self.find(ty).or(stated.map(|layers| Outline { layers, ..given })) {
            Some(wanted) if wanted.referent == given.referent && (1..given.layers).contains(&wanted.layers) => {
                (wanted.layers..given.layers).try_fold(value, |outer, _| match outer {
                    Value::Reference(target) => self.memory.load(&target),
                    _ => self.refuse(),
                })
            }
            None if !given.has_only_one_coercion() => self.refuse(),
            _ => self.learn(ty, &place).map(|()| value),
        }
    }

    /// How a receiver of type `ty` is passed to a method.
    pub fn adjustment(
        &self,
        receiver: &Place,
        ty: &Identity,
        method: &Method,
        is_builtin: bool,
    ) -> Lowered<Adjustment> {
        self.learn(ty, receiver)?;
        let Method { own, mode, .. } = *method;
        let given = self.outline_at(receiver);
        let own_layers = match self.find(&own) {
            Some(wanted) if wanted.referent == given.referent => wanted.layers,
            // It is a slice, or what lies behind several layers.
            None if is_builtin && (mode != SelfMode::Value || given.layers > 1) => 0,
            // It is a slice, or a `&mut` that is passed as a `&`.
            None if given.has_only_one_coercion() => usize::from(mode == SelfMode::Value),
            _ => return self.refuse(),
        };
        let layers = own_layers + usize::from(mode != SelfMode::Value);
        if layers == 0 {
            return Ok(Adjustment::Value);
        }
        let Some(derefs) = (given.layers + 1).checked_sub(layers) else { return self.refuse() };
        Ok(Adjustment::Borrow { derefs })
    }
}

impl Outline {
    /// Whether every type that it can be coerced to has this outline too.
    fn has_only_one_coercion(self) -> bool {
        self.layers == 0 || self.layers == 1 && !matches!(self.referent, Referent::Struct(_))
    }
}
