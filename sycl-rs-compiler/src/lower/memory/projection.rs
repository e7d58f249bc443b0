//! Finds the place of a field or an element.

use super::Memory;
use crate::ir::{Indexed, Message, ValueId};
use crate::lower::Lowered;
use crate::lower::place::{Place, Private, Projection};
use crate::lower::value::Value;
use crate::types::Type;

impl Memory<'_> {
    pub fn part_count(&self, place: &Place) -> Lowered<usize> {
        if let Some(Value::Parts(_, parts)) = place.as_value() {
            return Ok(parts.len());
        }
        if let Place::Mixed(_, parts) = place {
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
            Place::Mixed(_, parts) => parts[position].clone(),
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
            Place::Slice(_) | Place::Declared(..) => return self.emitter.mismatch("a value"),
        })
    }

    pub fn field(&self, place: &Place, name: &str) -> Lowered<Place> {
        let position = match self.layout_at(place) {
            Some(layout) if layout.is_enum() => None,
            Some(layout) => layout.fields.iter().position(|field| field.name == name),
            None if let Ok(Type::Range(_)) = self.type_at(place) => {
                ["start", "end"].iter().position(|end| *end == name)
            }
            None => name.parse().ok(),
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
        if let Place::Slice(slice) = &place {
            return self.slice_element(slice, index, guard);
        }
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
            Place::Value(_) | Place::Slice(_) | Place::Mixed(..) | Place::Declared(..) => {
                return self.emitter.mismatch("an array");
            }
        })
    }

    /// The number of elements of an array, a slice or a vector.
    pub fn length(&self, place: &Place) -> Lowered<ValueId> {
        if let Place::Slice(slice) = place.storage() {
            return Ok(slice.length);
        }
        Ok(self.ir.usize(self.part_count(place)?))
    }

    /// `place[index]` for one of those.
    pub fn checked_element(&self, place: &Place, index: ValueId, indexed: Indexed) -> Lowered<Place> {
        let length = self.length(place)?;
        let message = Message::OutOfBounds { indexed, dimensions: 1 };
        let guard = self.emitter.check_with(self.ir.lt(index, length), message, [index, length].into_iter().collect());
        self.element_at(place, index, guard)
    }
}
