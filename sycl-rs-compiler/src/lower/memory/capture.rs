//! What a closure sees of the variables that it borrows.
//!
//! Rust captures the place that a closure uses, and follows references on the way there when the closure is made:
//!
//! ```text
//! let first = || row[0];          borrows `*row`, and not `row`
//! row = &other;                   allowed, and `first` still reads the old row
//! ```
//!
//! So a closure gets its own copy of each pointer in a captured place. A closure that assigns to the pointer has
//! borrowed it, so that nothing else can, and its stores are repeated in the original.

use super::Memory;
use crate::ir::{Class, Op, Statement, VariableId};
use crate::lower::Lowered;
use crate::lower::place::{Place, Private};
use crate::lower::value::Value;
use crate::types::Type;
use std::cell::RefCell;
use std::collections::HashMap;

/// For each variable of a closure's copy of a pointer, the variable that it is a copy of.
#[derive(Default)]
pub(super) struct Originals(RefCell<HashMap<VariableId, VariableId>>);

impl Originals {
    pub fn of(&self, copy: VariableId) -> Option<VariableId> {
        self.0.borrow().get(&copy).copied()
    }
}

/// The references that a capture can follow, each by its first column and its target. An array or an enum is captured
/// whole.
fn references(ty: &Type) -> Vec<(usize, Type)> {
    let mut found = Vec::new();
    match ty {
        Type::Reference(target) => found.push((0, Type::clone(target))),
        Type::Struct(layout) if layout.is_enum() => {}
        Type::Tuple(_) | Type::Struct(_) => {
            let mut first = 0;
            for part in ty.parts() {
                found.extend(references(&part).into_iter().map(|(column, target)| (first + column, target)));
                first += part.columns().len();
            }
        }
        _ => {}
    }
    found
}

pub(in crate::lower) fn capture(memory: &Memory<'_>, place: &Place) -> Lowered<Place> {
    match place.storage() {
        Place::Value(value) => capture_within(memory, &value).map(Place::from),
        Place::Private(private) if place.as_value().is_none() => {
            let mut captured = Private::clone(&private);
            for (first, target) in references(&private.ty) {
                refuse_nested(memory, &target)?;
                let columns = Type::reference(target).columns().len();
                for variable in &mut captured.variables[first..][..columns] {
                    *variable = copy_column(memory, &private, *variable);
                }
            }
            Ok(captured.into())
        }
        Place::Mixed(kind, parts) => {
            Ok(Place::Mixed(kind, parts.iter().map(|part| capture(memory, part)).collect::<Lowered<_>>()?))
        }
        Place::Indirect(indirect) => refuse_nested(memory, &indirect.ty).map(|()| place.clone()),
        _ => Ok(place.clone()),
    }
}

fn capture_within(memory: &Memory<'_>, value: &Value) -> Lowered<Value> {
    Ok(match value {
        Value::Reference(target) => Value::Reference(capture(memory, target)?),
        Value::Parts(kind, parts) if memory.type_of(value).map_or(true, |ty| !references(&ty).is_empty()) => {
            Value::Parts(kind.clone(), parts.iter().map(|part| capture_within(memory, part)).collect::<Lowered<_>>()?)
        }
        _ => value.clone(),
    })
}

/// A pointer behind a pointer has no variables to copy.
fn refuse_nested(memory: &Memory<'_>, target: &Type) -> Lowered<()> {
    if references(target).is_empty() {
        return Ok(());
    }
    memory.emitter.refuse(
        "a closure cannot borrow a reference to a reference if the outer one is `mut` or chosen at run time; \
         write `move`, or capture the inner one",
    )
}

fn copy_column(memory: &Memory<'_>, place: &Private, original: VariableId) -> VariableId {
    let ir = memory.ir;
    let model = ir.program()[original].clone();
    let copy = ir.variable(model.name, model.ty, model.length, Class::Private);
    let value = ir.evaluate(model.ty, 1, Op::Load(place.address_in(original)));
    ir.push(Statement::Store(place.address_in(copy), value));
    memory.originals.0.borrow_mut().insert(copy, original);
    copy
}
