//! Makes references and follows them.

use super::Memory;
use crate::lower::Lowered;
use crate::lower::borrows::Mutability;
use crate::lower::place::Place;
use crate::lower::value::Value;
use crate::types::Type;

impl Memory<'_> {
    pub fn borrow(&self, place: &Place, mutability: Mutability) -> Place {
        if mutability == Mutability::Mutable && matches!(self.type_at(place), Ok(Type::Accessor(_))) {
            self.borrows.note_lent_accessor();
        }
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

    /// How often the variable has been assigned that a place's pointer was loaded from.
    pub fn times_redirected(&self, place: &Place) -> usize {
        let Place::Indirect(indirect) = place else { return 0 };
        let base = self.ir.program()[indirect.pointer.target].op.address().map(|address| address.base);
        base.and_then(|base| self.pointer_stores.borrow().get(&base).copied()).unwrap_or(0)
    }
}
