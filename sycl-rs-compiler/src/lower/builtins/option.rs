//! The primitive methods of `Option` and `Result`: those that need no branch.

use crate::lower::value::Value;
use crate::lower::{Context, Lowered, Stop, frame};

pub(super) fn option_method(cx: &Context<'_>, name: &str, arguments: &[Value]) -> Lowered<Value> {
    let parts = cx.memory.parts(&arguments[0])?;
    let is_some = cx.memory.scalar(&parts[0])?;
    let payload = parts[1].clone();
    match name {
        "is_some" | "is_ok" => Ok(is_some.into()),
        "filter" if payload.is_unknown() => Ok(arguments[0].clone()),
        "filter" => {
            let holds = || frame::predicate(cx, &arguments[1], Value::Reference(payload.clone().into()));
            Ok(Value::option(cx.emitter.emit_and(is_some, holds)?, payload))
        }
        "unwrap" => {
            cx.emitter.check(is_some, "called `Option::unwrap()` on a `None` value");
            if payload.is_unknown() { Err(Stop::Diverged) } else { Ok(payload) }
        }
        _ => cx.emitter.unknown(name),
    }
}
