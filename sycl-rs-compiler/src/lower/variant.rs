//! Makes the values of enums, among them `Option` and `Result`. The payloads of the other variants are zeros.

use super::value::Value;
use super::{Context, Lowered, memory};
use crate::ir::{Primitive, ValueId};
use crate::types::{Struct, Type, Variant};

/// The variant at `position`, in the order of their declaration.
pub(super) fn make(cx: &Context<'_>, ty: &Type, position: usize, payload: Option<Value>) -> Lowered<Value> {
    let mut parts = cx.memory.parts(&memory::zeroed(cx.memory, ty)?)?.to_vec();
    let flag = |holds: bool| cx.ir.number(Primitive::Bool, holds.into());
    let (tag, place) = match ty {
        Type::Option(_) => (flag(position == 1), Some(1)),
        Type::Result(_) => (flag(position == 0), Some(1 + position)),
        Type::Struct(layout) if let Some(variant) = layout.variants.get(position) => {
            require_no_drop(cx, layout)?;
            (cx.ir.like(cx.memory.scalar(&parts[0])?, variant.discriminant.into()), variant.payload)
        }
        _ => return cx.emitter.mismatch("an enum"),
    };
    parts[0] = tag.into();
    if let Some((place, payload)) = place.zip(payload) {
        parts[place] = payload;
    }
    Ok(Value::typed(ty.clone(), parts))
}

/// The position of the variant that a path's last name means.
pub(super) fn find(cx: &Context<'_>, layout: &Struct, name: &str) -> Lowered<usize> {
    match layout.variants.iter().position(|variant| variant.name == name) {
        Some(position) => Ok(position),
        None => cx.emitter.refuse(format_args!("in a kernel, a variant with fields needs its own name, not `{name}`")),
    }
}

pub(super) fn is(cx: &Context<'_>, tag: ValueId, variant: &Variant) -> ValueId {
    cx.ir.eq(tag, cx.ir.like(tag, variant.discriminant.into()))
}

/// For each part after the tag, whether the variant that it belongs to is the one with this tag.
pub(super) fn activity(cx: &Context<'_>, ty: &Type, tag: &Value) -> Lowered<Option<Vec<ValueId>>> {
    let tag = || cx.memory.scalar(tag);
    Ok(Some(match ty {
        Type::Option(_) => vec![tag()?],
        Type::Result(_) => vec![tag()?, cx.ir.not(tag()?)],
        Type::Struct(layout) if layout.is_enum() => {
            let tag = tag()?;
            let with_fields = layout.variants.iter().filter(|variant| variant.payload.is_some());
            with_fields.map(|variant| is(cx, tag, variant)).collect()
        }
        _ => return Ok(None),
    }))
}

/// Nothing is ever dropped on a device.
pub(super) fn require_no_drop(cx: &Context<'_>, layout: &Struct) -> Lowered<()> {
    if layout.needs_drop {
        let name = layout.name;
        return cx.emitter.refuse(format_args!("a kernel cannot make a `{name}`, which has to be dropped; borrow one"));
    }
    Ok(())
}
