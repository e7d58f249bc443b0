//! Atomics and fences. The IR's atomics are relaxed, and a stronger ordering is a fence on either side.

use crate::ir::{Atomic, Binary, Fence, Statement, ValueId};
use crate::lower::place::{Element, Place};
use crate::lower::value::Value;
use crate::lower::{Context, Lowered, frame};
use crate::types::Type;
use std::rc::Rc;
use std::sync::Arc;
use std::sync::atomic::Ordering;

/// An `Ordering`'s leaf is its discriminant.
const RELAXED: u8 = Ordering::Relaxed as u8;
const RELEASE: u8 = Ordering::Release as u8;
const ACQUIRE: u8 = Ordering::Acquire as u8;
const ACQ_REL: u8 = Ordering::AcqRel as u8;
/// The leaf of `MemoryScope::WorkGroup`. Wider scopes have greater ones.
pub const WORK_GROUP_SCOPE: u8 = 2;

fn is_none_of(cx: &Context<'_>, ordering: ValueId, excluded: [u8; 2]) -> ValueId {
    cx.ir.all(excluded.map(|other| cx.ir.ne(ordering, cx.ir.like(ordering, other.into()))))
}

fn fence_if(cx: &Context<'_>, needed: ValueId, fence: Fence) -> Lowered<()> {
    cx.emitter.emit_if(needed, || {
        cx.borrows.note_synchronisation();
        cx.emitter.mark_line();
        cx.ir.push(Statement::Fence(fence));
        Ok(())
    })
}

/// A scope that is not a constant counts as the widest.
fn is_device_wide(cx: &Context<'_>, scope: &Value) -> Lowered<bool> {
    let scope_leaf = cx.memory.leaves(scope)?;
    Ok(cx.ir.as_integer(scope_leaf[0]).is_none_or(|scope| scope > WORK_GROUP_SCOPE.into()))
}

pub(super) fn atomic_fence(cx: &Context<'_>, ordering: &Value, scope: &Value) -> Lowered<Value> {
    let ordering = cx.memory.scalar(ordering)?;
    let device_wide = is_device_wide(cx, scope)?;
    // An ordering that is not a constant counts as both.
    let may_differ_from = |other| is_none_of(cx, ordering, [other; 2]) != ValueId::FALSE;
    let fence = Fence { device_wide, acquires: may_differ_from(RELEASE), releases: may_differ_from(ACQUIRE) };
    fence_if(cx, is_none_of(cx, ordering, [RELAXED; 2]), fence).map(|()| Value::unit())
}

/// The number that the closure `part` picks of an element.
pub(super) fn of_part(cx: &Context<'_>, whole: Element, part: &Value) -> Lowered<Value> {
    let selector = whole.selector;
    let index = whole.index.clone();
    match frame::apply(cx, part, vec![Value::Reference(whole.into())])? {
        Value::Reference(Place::Element(number)) if number.selector == selector && number.index == index => {
            // The reference only showed the way.
            Ok(Value::Atomic { element: Element { borrow: None, ..Element::clone(&number) }.into(), device_wide: true })
        }
        _ => cx.emitter.refuse("`atomic_part` needs one part of the element, named by fields and indices"),
    }
}

pub(super) fn atomic_method(
    cx: &Context<'_>,
    name: &str,
    element: &Rc<Element>,
    device_wide: bool,
    arguments: &[Value],
) -> Lowered<Value> {
    if name == "with_scope" {
        return Ok(Value::Atomic { element: element.clone(), device_wide: is_device_wide(cx, &arguments[0])? });
    }
    let ir = cx.ir;
    let Type::Primitive(ty) = element.ty else { return cx.emitter.mismatch("a number") };
    let (op, operand_count) = match name {
        "load" => (Atomic::Load, 0),
        "store" | "swap" => (Atomic::Swap, 1),
        "compare_exchange" | "compare_exchange_weak" => (Atomic::CompareExchange, 2),
        "fetch_add" => (Atomic::Update(Binary::Add), 1),
        "fetch_sub" => (Atomic::Update(Binary::Sub), 1),
        "fetch_and" => (Atomic::Update(Binary::And), 1),
        "fetch_or" => (Atomic::Update(Binary::Or), 1),
        "fetch_xor" => (Atomic::Update(Binary::Xor), 1),
        "fetch_min" => (Atomic::Update(Binary::Min), 1),
        "fetch_max" => (Atomic::Update(Binary::Max), 1),
        _ => return cx.emitter.unknown(name),
    };
    let arguments = cx.memory.scalars(arguments)?;
    let (operands, orderings) = arguments.split_at(operand_count);
    let last = orderings[orderings.len() - 1];
    if matches!(op, Atomic::Load | Atomic::CompareExchange) {
        cx.emitter.check(is_none_of(cx, last, [RELEASE, ACQ_REL]), "there is no such thing as a release load");
    } else if name == "store" {
        cx.emitter.check(is_none_of(cx, last, [ACQUIRE, ACQ_REL]), "there is no such thing as an acquire store");
    }
    let device_wide = device_wide && !element.accessor.is_local;
    let releases = is_none_of(cx, orderings[0], [RELAXED, ACQUIRE]);
    let acquires = ir.or(is_none_of(cx, orderings[0], [RELAXED, RELEASE]), is_none_of(cx, last, [RELAXED, RELEASE]));
    // An operation that does both releases what it acquires, which its first fence must tell.
    fence_if(cx, releases, Fence { device_wide, acquires: acquires != ValueId::FALSE, releases: true })?;
    let old = cx.memory.accessors.atomic(element, ty, op, operands.into());
    fence_if(cx, acquires, Fence { device_wide, acquires: true, releases: false })?;
    Ok(match op {
        Atomic::CompareExchange => {
            let exchanged = ir.eq(ir.bits(old, ty.unsigned()), ir.bits(operands[0], ty.unsigned()));
            Value::typed(
                Type::Result(Arc::new([element.ty.clone(), element.ty.clone()])),
                [exchanged, old, old].map(Value::from),
            )
        }
        _ if name == "store" => Value::unit(),
        _ => old.into(),
    })
}
