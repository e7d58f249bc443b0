//! Slices of arrays and of accessors.
//!
//! A slice's range is checked once, when it is made. An index is then compared only with its length.

use super::{Bounds, Memory, pointer};
use crate::ir::{Leaves, Message, Op, Operands, Sink, Step, Team, ValueId};
use crate::lower::place::{Element, Place, Private, Projection, Slice};
use crate::lower::value::{Kind, Value};
use crate::lower::{Lowered, borrows};
use crate::report::bad_range;
use crate::syntax::Limits;
use crate::types::Type;

/// The part of a slice that a range or an index picks.
pub(in crate::lower) struct Selection {
    pub start: ValueId,
    /// `None` for an index.
    pub end: Option<ValueId>,
    pub is_inside: ValueId,
}

fn describe_bad_range(details: &mut Leaves<'_>) -> String {
    let [start, end, length] = [(); 3].map(|()| details.next().copied().unwrap_or(0));
    bad_range(start, end, length)
}

impl Memory<'_> {
    /// All of an array, a slice or a one-dimensional accessor.
    pub fn as_slice(&self, place: &Place) -> Lowered<Slice> {
        let ir = self.ir;
        let place = place.storage();
        match (&place, self.type_at(&place)?) {
            (Place::Slice(slice), _) => Ok(Slice::clone(slice)),
            (Place::Value(value), Type::Array(..)) => self.as_slice(&self.spill("elements", value)?.frozen()),
            (_, Type::Array(_, length)) => {
                Ok(Slice { first: self.element_at(&place, ir.usize(0), ValueId::TRUE)?, length: ir.usize(length) })
            }
            (_, Type::Accessor(ty)) if ty.dimensions == 1 => {
                let accessor = self.accessor(&self.load(&place)?)?;
                self.borrows.note_slice(self.accessors.resource(accessor.selector));
                let first = self.accessors.element(&accessor, [ir.usize(0)].into_iter().collect(), Bounds::Known);
                // No reference into it is a copy, so it has no borrows to follow.
                let first = Element { borrow: Some(borrows::EXACT), ..first };
                Ok(Slice { first: first.into(), length: self.accessors.shape(&accessor)[0] })
            }
            _ => self.emitter.mismatch("an array, a slice or a buffer of one dimension"),
        }
    }

    /// The element that lies `by` after another, and exists if `guard` holds.
    pub(super) fn offset(&self, element: &Place, by: ValueId, guard: ValueId) -> Lowered<Place> {
        let ir = self.ir;
        match element {
            Place::Private(private) if let Some(index) = private.index => {
                let guard = ir.and(private.guard, guard);
                Ok(Private { index: Some(ir.add(index, by)), guard, ..Private::clone(private) }.into())
            }
            Place::Element(element) => {
                let mut later = Element { guard: ir.and(element.guard, guard), ..Element::clone(element) };
                match (later.path.last_mut(), later.index.last_mut()) {
                    (Some(Step::Element(index)), _) | (None, Some(index)) => *index = ir.add(*index, by),
                    _ => return self.emitter.mismatch("a slice"),
                }
                Ok(later.into())
            }
            Place::Indirect(indirect) => Ok(indirect.project(indirect.ty.clone(), Projection::Offset { by, guard })),
            _ => self.emitter.mismatch("a slice"),
        }
    }

    /// `index` is below the length if `guard` holds.
    pub fn slice_element(&self, slice: &Slice, index: ValueId, guard: ValueId) -> Lowered<Place> {
        self.offset(&slice.first, index, guard)
    }

    /// The elements must lie in the slice.
    pub fn subslice(&self, slice: &Slice, start: ValueId, length: ValueId) -> Lowered<Slice> {
        Ok(Slice { first: self.offset(&slice.first, start, ValueId::TRUE)?, length })
    }

    /// The same slice, whose elements read as zeros unless the condition holds.
    pub fn readable_if(&self, slice: &Slice, condition: ValueId) -> Lowered<Slice> {
        if condition == ValueId::TRUE {
            return Ok(slice.clone());
        }
        let mut pointer = pointer::address_of(self, &slice.first)?;
        pointer.target = self.ir.select(condition, pointer.target, pointer::null(self.ir).target);
        Ok(Slice { first: pointer.place(self.type_at(&slice.first)?), length: slice.length })
    }

    /// Refuses a slice unless it is an accessor's, and the same in the whole group.
    pub fn require_shared(&self, slice: &Slice) -> Lowered<()> {
        self.require_accessor(&slice.first)?;
        self.require_same_in_group(slice.length);
        for leaf in pointer::address_of(self, &slice.first)?.leaves() {
            self.require_same_in_group(leaf);
        }
        Ok(())
    }

    pub fn require_same_in_group(&self, value: ValueId) {
        // It also marks this path, so no earlier mark of the same value can stand for it.
        self.ir.evaluate(self.ir.ty(value), 1, Op::Agreed(Team::Group, value, self.emitter.location()));
    }

    fn require_accessor(&self, element: &Place) -> Lowered<()> {
        match element {
            Place::Element(_) => {}
            Place::Indirect(indirect) => {
                pointer::access(self, indirect, &[], |memory, target| {
                    memory.require_accessor(target)?;
                    Ok(Operands::new())
                });
            }
            _ => return self.emitter.refuse("a group copies only local and global memory, not an item's own array"),
        }
        Ok(())
    }

    /// `key` is an index or a range.
    pub fn selection(&self, slice: &Slice, key: &Value) -> Lowered<Selection> {
        let ir = self.ir;
        let Value::Parts(Kind::Typed(Type::Range(range)), ends) = key else {
            let start = self.scalar(key)?;
            return Ok(Selection { start, end: None, is_inside: ir.lt(start, slice.length) });
        };
        let start = self.scalar(&ends[0])?;
        let end = self.scalar(&ends[1])?;
        let (end, ends_inside) = match range.limits {
            Limits::From | Limits::Full => (slice.length, ValueId::TRUE),
            Limits::Exclusive | Limits::To => (end, ir.le(end, slice.length)),
            Limits::Inclusive | Limits::ToInclusive => {
                let is_inside = ir.lt(end, slice.length);
                (ir.select(is_inside, ir.add(end, ir.usize(1)), end), is_inside)
            }
        };
        let is_in_order = if ir.as_integer(start) == Some(0) { ValueId::TRUE } else { ir.le(start, end) };
        Ok(Selection { start, end: Some(end), is_inside: ir.and(is_in_order, ends_inside) })
    }

    /// What was selected, which is inside if `guard` holds.
    pub fn selected(&self, slice: &Slice, selection: &Selection, guard: ValueId) -> Lowered<Place> {
        let first = self.offset(&slice.first, selection.start, guard)?;
        Ok(match selection.end {
            Some(end) => Slice { first, length: self.ir.sub(end, selection.start) }.into(),
            None => first,
        })
    }

    /// `place[range]`.
    pub fn checked_range(&self, place: &Place, range: &Value) -> Lowered<Place> {
        let slice = self.as_slice(place)?;
        let selection = self.selection(&slice, range)?;
        let Some(end) = selection.end else { return self.emitter.mismatch("a range") };
        let message = Message::Formatted(Sink::Panic, describe_bad_range);
        let details = [selection.start, end, slice.length].into_iter().collect();
        self.selected(&slice, &selection, self.emitter.check_with(selection.is_inside, message, details))
    }
}
