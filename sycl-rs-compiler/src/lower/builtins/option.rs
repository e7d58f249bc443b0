//! The primitive methods of `Option`, `Result` and `bool`: those that need no branch, or that make a `None` of any type.

use crate::ir::ValueId;
use crate::lower::value::Value;
use crate::lower::{Context, Lowered, frame, memory};

/// The `Option` that `some` makes if the condition holds, and otherwise `None`.
fn some_if(cx: &Context<'_>, condition: ValueId, mut some: impl FnMut() -> Lowered<Value>) -> Lowered<Value> {
    let mut ty = None;
    // The first arm must be lowered even if it never runs: it alone tells the type.
    cx.joins.unfolded_branch(condition, &mut |taken| match &ty {
        _ if taken => {
            let value = some()?;
            ty = Some(cx.memory.type_of(&value)?);
            Ok(value)
        }
        Some(ty) => memory::zeroed(cx.memory, ty),
        None => cx.emitter.refuse("this closure never returns; use `if` and `panic!` instead"),
    })
}

pub(super) fn option_method(cx: &Context<'_>, name: &str, arguments: &[Value]) -> Lowered<Value> {
    let parts = cx.memory.parts(&arguments[0])?;
    let is_some = cx.memory.scalar(&parts[0])?;
    let payload = parts[1].clone();
    let apply = || frame::apply(cx, &arguments[1], vec![payload.clone()]);
    let holds = || frame::predicate(cx, &arguments[1], payload.clone());
    match name {
        "is_some" | "is_ok" => Ok(is_some.into()),
        "is_some_and" => cx.emitter.emit_and(is_some, holds).map(Value::from),
        "is_none_or" => cx.emitter.emit_or(cx.ir.not(is_some), holds).map(Value::from),
        "ok" => Ok(Value::option(is_some, payload)),
        "copied" => Ok(Value::option(is_some, super::copied(cx, &payload)?)),
        "filter" => {
            let holds = || frame::predicate(cx, &arguments[1], Value::Reference(payload.clone().into()));
            Ok(Value::option(cx.emitter.emit_and(is_some, holds)?, payload))
        }
        "map" => some_if(cx, is_some, || Ok(Value::option(ValueId::TRUE, apply()?))),
        "and_then" => some_if(cx, is_some, apply),
        "unwrap" => {
            cx.emitter.check(is_some, "called `Option::unwrap()` on a `None` value");
            Ok(payload)
        }
        _ => cx.emitter.unknown(name),
    }
}

pub(super) fn bool_method(cx: &Context<'_>, name: &str, arguments: &[Value]) -> Lowered<Value> {
    let some = || Ok(Value::option(ValueId::TRUE, frame::apply(cx, &arguments[1], Vec::new())?));
    match name {
        "then" => some_if(cx, cx.memory.scalar(&arguments[0])?, some),
        _ => cx.emitter.unknown(name),
    }
}
