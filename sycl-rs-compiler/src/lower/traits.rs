//! std's traits on users' types: an `impl` that is marked `#[device]`, or else what the derive does.

use super::value::{Kind, Value};
use super::{Context, Lowered, frame, memory, variant};
use crate::description::{Callee, Description};
use crate::syntax::Operator;
use crate::types::{Struct, Type};

/// The marked method. An unmarked one has no description, and could do anything.
pub(super) fn find(cx: &Context<'_>, layout: &Struct, method: Operator) -> Lowered<fn() -> Description> {
    if let Some(Callee::Device(describe)) = (layout.operator)(method, &[]) {
        return Ok(describe);
    }
    let (name, cure) = match method {
        Operator::Eq => ("PartialEq".into(), "derive it, or "),
        Operator::PartialCmp => ("PartialOrd".into(), "derive it, or "),
        Operator::Cmp => ("Ord".into(), "derive it, or "),
        Operator::Next => ("Iterator".into(), ""),
        Operator::Clone | Operator::Default => (format!("{method:?}"), "derive it, or "),
        _ => (format!("{method:?}"), ""),
    };
    cx.emitter.refuse(format_args!(
        "a kernel does not know `{name}` for `{}`; {cure}mark its `impl` `#[device]`. That may have only the type's own \
         bounds, and an inherent method with the name of one of the trait's must be marked too",
        layout.name
    ))
}

pub(super) fn call_with_references(
    cx: &Context<'_>,
    layout: &Struct,
    method: Operator,
    operands: &[Value],
) -> Lowered<Value> {
    let references = operands.iter().map(|operand| Value::Reference(operand.clone().into())).collect();
    frame::inline(cx, find(cx, layout, method)?, references)
}

/// Whether cloning it does more than copy it.
fn has_own_clone(ty: &Type) -> bool {
    match ty {
        Type::Reference(_) => false,
        Type::Struct(layout) if layout.derives.copy => false,
        Type::Struct(layout) if !layout.derives.clone || layout.needs_drop => true,
        _ => ty.inner().into_iter().any(has_own_clone),
    }
}

pub(super) fn clone(cx: &Context<'_>, value: &Value) -> Lowered<Value> {
    if let Value::Iterator(sequence) = value
        && !sequence.has_state()
    {
        return Ok(value.clone());
    }
    let Ok(ty) = cx.memory.type_of(value) else {
        return cx
            .emitter
            .refuse("a kernel cannot clone a closure, or an iterator that counts or is `mut`; make it again");
    };
    if !has_own_clone(&ty) {
        return Ok(value.clone());
    }
    if let Type::Struct(layout) = &ty {
        variant::require_no_drop(cx, layout)?;
        if !layout.derives.clone {
            return call_with_references(cx, layout, Operator::Clone, std::slice::from_ref(value));
        }
    }
    let parts = cx.memory.parts(value)?;
    let activity = if let Some(tag) = parts.first() { variant::activity(cx, &ty, tag)? } else { None };
    let mut clones = Vec::new();
    for (at, part) in parts.iter().enumerate() {
        clones.push(match activity.as_ref().filter(|_| at > 0) {
            Some(active) => cx
                .joins
                .branch(active[at - 1], |is_active| if is_active { clone(cx, part) } else { Ok(part.clone()) })?,
            None => clone(cx, part)?,
        });
    }
    Ok(Value::typed(ty, clones))
}

pub(super) fn default(cx: &Context<'_>, ty: &Type) -> Lowered<Value> {
    let ty = &cx.memory.inference.resolve(ty);
    match ty {
        Type::Unknown(_) => {
            let reason = "a kernel does not know the type of this default; give its parameter the bound `DeviceValue`";
            cx.memory.inference.refuse_unless_learned(cx.emitter.refuse(reason));
            memory::zeroed(cx.memory, ty)
        }
        Type::Struct(layout) if !layout.derives.default => {
            frame::inline(cx, find(cx, layout, Operator::Default)?, Vec::new())
        }
        Type::Struct(layout) if layout.is_enum() => {
            let position = layout.variants.iter().position(|variant| variant.is_default);
            variant::make(cx, ty, position.unwrap_or(usize::MAX), None)
        }
        Type::Struct(layout) => {
            variant::require_no_drop(cx, layout)?;
            let fields = layout.fields.iter().map(|field| default(cx, &field.ty)).collect::<Lowered<_>>()?;
            Ok(Value::Parts(Kind::Struct(layout.clone()), fields))
        }
        Type::Tuple(_) | Type::Array(..) => {
            cx.emitter.require_room(ty)?;
            let parts = ty.parts_or_elements().iter().map(|part| default(cx, part)).collect::<Lowered<Vec<_>>>()?;
            Ok(Value::typed(ty.clone(), parts))
        }
        _ => memory::zeroed(cx.memory, ty),
    }
}
