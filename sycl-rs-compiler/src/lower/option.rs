//! `Option`, `Result` and the methods of `bool` that make an `Option`.

use super::value::Value;
use super::{Lowered, Lowering};
use crate::ir::{Primitive, ValueId};
use crate::syntax::Node;

impl Lowering<'_> {
    /// `Ok(payload)` or `Err(payload)`.
    pub(super) fn result(&mut self, ty: u32, is_ok: bool, payload: &'static Node) -> Lowered<Value> {
        let ty = self.type_fact(ty)?;
        let mut parts: Vec<_> = ty.parts().iter().map(|part| self.zeroed(part)).collect();
        parts[0] = self.ir.number(Primitive::Bool, is_ok.into()).into();
        parts[if is_ok { 1 } else { 2 }] = self.value(payload)?;
        Ok(Value::typed(ty, parts))
    }

    pub(super) fn question_mark(&mut self, option: &'static Node, label: u32, none: u32) -> Lowered<Value> {
        let parts = self.value(option).and_then(|option| self.parts(&option))?;
        let is_some = self.scalar(&parts[0])?;
        self.when(self.ir.not(is_some), |this| {
            let none = this.zeroed(&this.type_fact(none)?);
            this.leave(this.frame.labels[&label], &none)
        })?;
        Ok(parts[1].clone())
    }

    /// The `Option` that `some` makes if the condition holds, and otherwise `None`.
    fn some_if(&mut self, condition: ValueId, mut some: impl FnMut(&mut Self) -> Lowered<Value>) -> Lowered<Value> {
        let mut ty = None;
        // The first arm must be lowered even if it never runs: it alone tells the type.
        self.unfolded_branch(condition, |this, taken| match &ty {
            _ if taken => {
                let value = some(this)?;
                ty = Some(this.type_of(&value)?);
                Ok(value)
            }
            Some(ty) => Ok(this.zeroed(ty)),
            None => this.refuse("this closure never returns; use `if` and `panic!` instead"),
        })
    }

    pub(super) fn option_method(&mut self, name: &str, arguments: &[Value]) -> Lowered<Value> {
        let ir = self.ir;
        let receiver = self.pointee(arguments[0].clone())?;
        let (is_some, payload) = match &receiver {
            Value::Scalar(flag) => (*flag, Vec::new()),
            option => {
                let parts = self.parts(option)?;
                (self.scalar(&parts[0])?, vec![parts[1].clone()])
            }
        };
        let apply = |this: &mut Self, closure: usize| this.apply(&arguments[closure], payload.clone());
        let holds = |this: &mut Self| this.predicate(&arguments[1], payload[0].clone());
        match name {
            "is_some" | "is_ok" => Ok(is_some.into()),
            "is_none" | "is_err" => Ok(ir.not(is_some).into()),
            "is_some_and" => self.short_circuit(is_some, true, holds).map(Value::from),
            "is_none_or" => self.short_circuit(ir.not(is_some), false, holds).map(Value::from),
            "ok" => Ok(Value::option(is_some, payload[0].clone())),
            "copied" => Ok(Value::option(is_some, self.pointee(payload[0].clone())?)),
            "then_some" => Ok(Value::option(is_some, arguments[1].clone())),
            "filter" => Ok(Value::option(self.short_circuit(is_some, true, holds)?, payload[0].clone())),
            "map" | "then" => self.some_if(is_some, |this| Ok(Value::option(ValueId::TRUE, apply(this, 1)?))),
            "and_then" => self.some_if(is_some, |this| apply(this, 1)),
            "unwrap" => {
                self.check(is_some, "called `Option::unwrap()` on a `None` value");
                Ok(payload[0].clone())
            }
            "or" => self.branch(is_some, |_, taken| Ok(if taken { receiver.clone() } else { arguments[1].clone() })),
            "unwrap_or" => self.branch(is_some, |_, taken| Ok(if taken { &payload[0] } else { &arguments[1] }.clone())),
            "unwrap_or_else" => {
                self.branch(
                    is_some,
                    |this, taken| {
                        if taken { Ok(payload[0].clone()) } else { this.apply(&arguments[1], Vec::new()) }
                    },
                )
            }
            "map_or" => {
                self.branch(is_some, |this, taken| if taken { apply(this, 2) } else { Ok(arguments[1].clone()) })
            }
            _ => self.unknown(name),
        }
    }
}
