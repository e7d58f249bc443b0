//! `Option`, `Result` and the methods of `bool` that make an `Option`.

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
    let ir = cx.ir;
    let receiver = cx.memory.referent(arguments[0].clone())?;
    let (is_some, payload) = match &receiver {
        Value::Scalar(flag) => (*flag, Vec::new()),
        option => {
            let parts = cx.memory.parts(option)?;
            (cx.memory.scalar(&parts[0])?, vec![parts[1].clone()])
        }
    };
    let apply = |closure: usize| frame::apply(cx, &arguments[closure], payload.clone());
    let holds = || frame::predicate(cx, &arguments[1], payload[0].clone());
    match name {
        "is_some" | "is_ok" => Ok(is_some.into()),
        "is_none" | "is_err" => Ok(ir.not(is_some).into()),
        "is_some_and" => cx.emitter.emit_and(is_some, holds).map(Value::from),
        "is_none_or" => cx.emitter.emit_or(ir.not(is_some), holds).map(Value::from),
        "ok" => Ok(Value::option(is_some, payload[0].clone())),
        "copied" => Ok(Value::option(is_some, super::copied(cx, &payload[0])?)),
        "then_some" => Ok(Value::option(is_some, arguments[1].clone())),
        "filter" => {
            let holds = || frame::predicate(cx, &arguments[1], Value::Reference(payload[0].clone().into()));
            Ok(Value::option(cx.emitter.emit_and(is_some, holds)?, payload[0].clone()))
        }
        "map" | "then" => some_if(cx, is_some, || Ok(Value::option(ValueId::TRUE, apply(1)?))),
        "and_then" => some_if(cx, is_some, || apply(1)),
        "unwrap" => {
            cx.emitter.check(is_some, "called `Option::unwrap()` on a `None` value");
            Ok(payload[0].clone())
        }
        "or" => cx.joins.branch(is_some, |taken| Ok(if taken { receiver.clone() } else { arguments[1].clone() })),
        "unwrap_or" => cx.joins.branch(is_some, |taken| Ok(if taken { &payload[0] } else { &arguments[1] }.clone())),
        "unwrap_or_else" | "expect" => cx.joins.branch(is_some, |taken| {
            if taken { Ok(payload[0].clone()) } else { frame::apply(cx, &arguments[1], Vec::new()) }
        }),
        "map_or" => cx.joins.branch(is_some, |taken| if taken { apply(2) } else { Ok(arguments[1].clone()) }),
        _ => cx.emitter.unknown(name),
    }
}
