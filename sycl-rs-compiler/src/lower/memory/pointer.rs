//! References that variables hold.
//!
//! Most references are known while lowering, and cost nothing. One that is stored, because it is reassigned, chosen in
//! a branch or kept in an array, becomes a [`Pointer`]: the number of a *target*, and that target's indices. A target is
//! a place with its indices left open, such as `rows[_]` or `particles[_].position`. An access through a pointer is
//! [deferred](super::dispatch) until it is known which targets can reach it.
//!
//! A reference whose bounds check failed points to no target, so a pointer needs no guard of its own.

use super::Memory;
use super::dispatch::{NO_TARGET, Tag};
use crate::ir::{Address, Base, Block, Builder, Class, Operands, Primitive, Statement, Step, ValueId};
use crate::lower::Lowered;
use crate::lower::place::{Element, Indirect, Place, Pointer, Private, Projection};
use crate::set::Set;
use crate::types::POINTER_OPERANDS;
use std::cell::RefCell;
use std::rc::Rc;

/// Stands in a target for an index that the pointer holds. No real index is a `bool`.
const OPEN: ValueId = ValueId::FALSE;

#[derive(Clone, PartialEq)]
enum Target {
    Private(Private),
    Element(Element),
}

impl Target {
    fn indices(&mut self) -> Vec<&mut ValueId> {
        match self {
            Self::Private(private) => private.index.iter_mut().collect(),
            Self::Element(element) => {
                let inner = element.path.iter_mut().filter_map(|step| match step {
                    Step::Element(index) | Step::Lane(index) => Some(index),
                    Step::Field(_) | Step::Vector(_) => None,
                });
                element.index.iter_mut().chain(inner).collect()
            }
        }
    }
}

/// The targets of one entry. Their numbers start after [`NO_TARGET`].
#[derive(Default)]
pub(super) struct Targets(RefCell<Vec<Target>>);

impl Targets {
    fn number(&self, target: Target) -> usize {
        let mut targets = self.0.borrow_mut();
        let position = targets.iter().position(|known| *known == target).unwrap_or(targets.len());
        if position == targets.len() {
            targets.push(target);
        }
        NO_TARGET + 1 + position
    }

    fn place(&self, number: usize, pointer: Pointer) -> Place {
        let mut target = self.0.borrow()[number - NO_TARGET - 1].clone();
        let open = target.indices().into_iter().filter(|index| **index == OPEN);
        for (index, operand) in open.zip(pointer.operands) {
            *index = operand;
        }
        match target {
            Target::Private(private) => private.into(),
            Target::Element(element) => element.into(),
        }
    }

    /// Ends an entry, and returns statements for its start. A variable lives in the innermost block that holds its
    /// accesses, but a pointer can keep a target alive from one round of a loop to the next. A store at the start makes
    /// it live throughout.
    pub fn finish(&self, ir: &Builder) -> Block {
        let mut variables = Set::new();
        for target in self.0.take() {
            if let Target::Private(private) = target {
                variables.extend(private.variables);
            }
        }
        let mut stores = Block::new();
        for id in variables {
            let variable = ir.program()[id].clone();
            if variable.class == Class::Private && variable.length != Some(0) {
                let index = variable.length.map(|_| ir.usize(0)).into_iter().collect();
                let address = Address { base: Base::Variable(id), index, path: Vec::new(), guard: ValueId::TRUE };
                stores.push(Statement::Store(address.into(), ir.constant(variable.ty, 0)));
            }
        }
        stores
    }
}

pub(super) fn null(ir: &Builder) -> Pointer {
    Pointer { target: ir.number(Primitive::U32, NO_TARGET as i128), operands: [ir.usize(0); POINTER_OPERANDS] }
}

/// The pointer to a place.
pub(super) fn address_of(memory: &Memory<'_>, place: &Place) -> Lowered<Pointer> {
    let types: Vec<_> = null(memory.ir).leaves().iter().map(|&leaf| memory.ir.ty(leaf)).collect();
    match place.storage() {
        Place::Value(value) => address_of(memory, &memory.spill("referenced", &value)?.frozen()),
        Place::Private(private) => {
            let target = Private { guard: ValueId::TRUE, ..Private::clone(&private) };
            point_to(memory, Target::Private(target), private.guard)
        }
        Place::Element(element) if memory.accessors.resource(element.selector).is_some() => {
            if let Some(borrow) = element.borrow {
                memory.borrows.note_stored(borrow);
            }
            let target = Element { guard: ValueId::TRUE, ..Element::clone(&element) };
            point_to(memory, Target::Element(target), element.guard)
        }
        Place::Element(element) => {
            let tag = Tag::Selector(element.selector);
            let in_resource = move |memory: &Memory<'_>, resource: usize| {
                let selector = memory.ir.like(element.selector, resource as i128);
                Ok(address_of(memory, &Element { selector, ..Element::clone(&element) }.into())?.leaves())
            };
            Ok(Pointer::from_leaves(&memory.dispatch.defer(tag, &types, Rc::new(in_resource))))
        }
        Place::Indirect(indirect) if indirect.path.is_empty() => Ok(indirect.pointer),
        Place::Indirect(indirect) => {
            let leaves = access(memory, &indirect, &types, |memory, part| Ok(address_of(memory, part)?.leaves()));
            Ok(Pointer::from_leaves(&leaves))
        }
        Place::Mixed(..) => memory.untyped(),
        Place::Slice(slice) => address_of(memory, &slice.first),
        Place::Declared(..) => memory.emitter.mismatch("a value"),
    }
}

fn point_to(memory: &Memory<'_>, mut target: Target, guard: ValueId) -> Lowered<Pointer> {
    let ir = memory.ir;
    let mut pointer = null(ir);
    let mut operands = pointer.operands.iter_mut();
    // With its one index always open, all the elements of a private array are one target.
    let is_private = matches!(target, Target::Private(_));
    for index in target.indices() {
        if is_private || ir.as_integer(*index).is_none() {
            let Some(operand) = operands.next() else {
                return memory.emitter.refuse(format_args!(
                    "a reference with over {POINTER_OPERANDS} computed indices cannot be chosen at run time or \
                     reassigned; choose an index, or copy the value"
                ));
            };
            *operand = std::mem::replace(index, OPEN);
        }
    }
    let number = ir.like(pointer.target, memory.targets.number(target) as i128);
    pointer.target = ir.select(guard, number, pointer.target);
    Ok(pointer)
}

/// Emits `emit` for each place that `indirect` may be, and returns its results, which have these types.
pub(super) fn access(
    memory: &Memory<'_>,
    indirect: &Rc<Indirect>,
    types: &[Primitive],
    emit: impl Fn(&Memory<'_>, &Place) -> Lowered<Operands> + 'static,
) -> Operands {
    let tag = Tag::Target(indirect.pointer.target);
    let indirect = indirect.clone();
    let in_target = move |memory: &Memory<'_>, target: usize| emit(memory, &project(memory, target, &indirect)?);
    memory.dispatch.defer(tag, types, Rc::new(in_target))
}

/// What `indirect` is if its pointer has this target.
fn project(memory: &Memory<'_>, target: usize, indirect: &Indirect) -> Lowered<Place> {
    let mut place = memory.targets.place(target, indirect.pointer);
    for projection in &indirect.path {
        place = match *projection {
            Projection::Part(position) => memory.part(&place, position)?,
            Projection::Element { index, guard } => memory.element_at(&place, index, guard)?,
            Projection::Offset { by, guard } => memory.offset(&place, by, guard)?,
        };
    }
    Ok(place)
}
