//! Expressions as places.

use super::{Frame, inline};
use crate::description::Callee;
use crate::ir::Indexed;
use crate::lower::borrows::Mutability;
use crate::lower::memory::Bounds;
use crate::lower::place::Place;
use crate::lower::value::{Kind, Value};
use crate::lower::{Lowered, builtins, traits};
use crate::syntax::{Node, Operator};
use crate::types::{Role, Type};

/// What may be done to a place.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Use {
    Read,
    Change,
    /// What is behind all its references may be changed.
    ChangeReferent,
}

impl Frame<'_> {
    pub(super) fn place(&self, node: &'static Node) -> Lowered<Place> {
        self.place_for(node, Use::Read)
    }

    pub(super) fn place_for(&self, node: &'static Node, used: Use) -> Lowered<Place> {
        self.emitter.descend(|| match *node {
            Node::At(line, inner) => self.at_line(line, || self.place_for(inner, used)),
            Node::Variable(variable) => self.variable(variable),
            Node::Field(base, name) => self.lower_field(&self.base(base, used)?, name),
            Node::Index { base, index, name } => self.lower_index(self.base(base, used)?, index, name, used),
            Node::Slice(base, range) => {
                let base = self.base(base, used)?;
                if used != Use::Read && matches!(self.memory.type_at(&base), Ok(Type::Accessor(_))) {
                    self.cx.borrows.note_lent_accessor();
                }
                self.note_lasting_borrow(&base);
                self.memory.checked_range(&base, &self.value(range)?)
            }
            Node::Deref(reference) => match self.memory.deref(&self.place(reference)?)? {
                Some(target) => Ok(target),
                None => self.emitter.mismatch("a reference"),
            },
            Node::Typed(ty, inner) => {
                let place = self.place_for(inner, used)?;
                self.cx.coercions.learn(self.identity_fact(ty)?, &place)?;
                Ok(place)
            }
            _ => self.temporary(self.evaluate(node)?, used),
        })
    }

    /// What a field or an index applies to: the place behind all references.
    fn base(&self, node: &'static Node, used: Use) -> Lowered<Place> {
        let used = if used == Use::Read { Use::Read } else { Use::ChangeReferent };
        self.memory.deref_all(&self.place_for(node, used)?)
    }

    fn lower_index(&self, base: Place, index: &'static Node, name: Indexed, used: Use) -> Lowered<Place> {
        let memory = self.memory;
        let redirections = memory.times_redirected(&base);
        let index = self.value(index)?;
        // Rust would index the new target of an array's reference, and native code the old one.
        if memory.times_redirected(&base) > redirections {
            return self.emitter.refuse("an index cannot assign to the reference that it indexes; compute it first");
        }
        if let Ok(Type::Accessor(_)) = memory.type_at(&base) {
            let accessor = memory.accessor(&memory.load(&base)?)?;
            return Ok(memory.accessors.element(&accessor, memory.leaves(&index)?, Bounds::Checked(name)).into());
        }
        // An `Marray` holds its numbers as one array. Other crates' vectors have a field for each, and an `Index`.
        let is_bundle = memory.layout_at(&base).is_some_and(|layout| layout.role == Role::Bundle);
        let is_marray = is_bundle && matches!(memory.type_at(&base)?.parts()[..], [Type::Array(..)]);
        let base = if is_marray { memory.part(&base, 0)? } else { base };
        if let Some(layout) = memory.layout_at(&base) {
            if !matches!((layout.operator)(Operator::Index, &[]), Some(Callee::Device(_))) {
                return self.emitter.mismatch("an array, or a type whose `Index` is marked `#[device]`,");
            }
            // Native code may call the methods more often than Rust does, or the other one.
            self.cx.borrows.rule_out_native_code();
            let method = if used == Use::Read { Operator::Index } else { Operator::IndexMut };
            let arguments = vec![Value::Reference(base), index];
            let element = inline(self.cx, traits::find(self.cx, &layout, method)?, arguments)?;
            return memory.deref(&element.into())?.map_or_else(|| self.emitter.mismatch("a reference"), Ok);
        }
        let index = memory.scalar(&index)?;
        match base.as_value() {
            Some(Value::Reducer(reducer)) => {
                Ok(Value::Bin(reducer.clone(), reducer.checked_partial(self.cx, name, index)?).into())
            }
            Some(Value::Parts(Kind::Array, _)) => memory.checked_element(&base, index, name),
            None if matches!(base, Place::Slice(_)) => memory.checked_element(&base, index, name),
            _ if memory.type_at(&base)?.sequence().is_none() => self.emitter.mismatch("an array"),
            _ => memory.checked_element(&base, index, name),
        }
    }

    fn lower_field(&self, base: &Place, name: &str) -> Lowered<Place> {
        // rustc passes over a field that is private to another module, and looks for one behind `Deref`.
        if let Some(layout) = self.memory.layout_at(base)
            && layout
                .fields
                .iter()
                .any(|field| field.name == name && !field.is_visible_in(self.description.body.module))
        {
            return self.emitter.mismatch(&format!("a struct with a visible field `{name}`"));
        }
        self.memory.field(base, name)
    }

    /// A temporary that may be changed needs variables. What a reference or an accessor leads to has them already.
    pub(super) fn temporary(&self, value: Value, used: Use) -> Lowered<Place> {
        if used == Use::Read {
            return Ok(value.into());
        }
        match self.memory.type_of(&value) {
            Ok(Type::Reference(_)) if used == Use::ChangeReferent => Ok(value.into()),
            Ok(Type::Accessor(_)) if used == Use::ChangeReferent => Ok(value.into()),
            _ => builtins::changeable(self.cx, "temporary", value),
        }
    }

    /// Native code can only lend a copy of an accessor's element, for one call.
    pub(super) fn note_lasting_borrow(&self, place: &Place) {
        if matches!(place, Place::Element(element) if element.borrow.is_none()) {
            self.cx.borrows.rule_out_native_code();
        }
    }

    pub(super) fn borrow(&self, place: &Place, mutability: Mutability) -> Lowered<Value> {
        if mutability == Mutability::Mutable
            && matches!(place.as_value(), Some(Value::Iterator(sequence)) if !sequence.is_resumable())
        {
            return self.emitter.refuse(
                "a kernel cannot use a part of an iterator that has `flat_map` or `flatten` in it, or that a `move` closure \
                 captured; use all of it in one loop",
            );
        }
        Ok(Value::Reference(self.memory.borrow(place, mutability)))
    }
}
