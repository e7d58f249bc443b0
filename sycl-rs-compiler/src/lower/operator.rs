//! Operators and casts on values of any type, with Rust's meaning.

use super::builtins::vector;
use super::compare::{self, Equality};
use super::emitter::Source;
use super::value::{Kind, Value};
use super::{Context, Lowered, arithmetic, bundle, frame, wide};
use crate::description::{Callee, Description};
use crate::ir::Combiner;
use crate::syntax::Operator;
use crate::types::{Role, Type};

/// A user's `#[device]` operator.
pub(super) fn overloaded(
    cx: &Context<'_>,
    describe: fn() -> Description,
    operator: Operator,
    mut operands: Vec<Value>,
) -> Lowered<Value> {
    // `eq` takes its operands by reference.
    if let Operator::Eq | Operator::Ne = operator {
        for operand in &mut operands {
            *operand = Value::Reference(operand.clone().into());
        }
    }
    let result = frame::inline(cx, describe, operands)?;
    // The tree does not say what rustc coerced an operator's result to.
    if let Value::Reference(_) = result {
        return cx.emitter.refuse("in a kernel, an operator cannot return a reference; use a `#[device]` method");
    }
    if operator == Operator::Ne { operate(cx, Operator::Not, &[result]) } else { Ok(result) }
}

pub(super) fn no_operator<T>(cx: &Context<'_>, name: &str) -> Lowered<T> {
    cx.emitter.refuse(format_args!(
        "this operator on {name} is not known to kernels; write its `impl` by hand and mark it `#[device]`, or \
         use a `#[device]` method"
    ))
}

/// An operator that the call site has no overload for.
pub(super) fn operate(cx: &Context<'_>, operator: Operator, operands: &[Value]) -> Lowered<Value> {
    let operands = operands.iter().map(|operand| cx.memory.referent(operand.clone())).collect::<Lowered<Vec<_>>>()?;
    match operands[..] {
        [Value::Scalar(a)] => return Ok(arithmetic::unary(cx.emitter, operator, a).into()),
        [Value::Scalar(a), Value::Scalar(b)] => return Ok(arithmetic::binary(cx.emitter, operator, a, b).into()),
        _ => {}
    }
    let types = operands.iter().map(|operand| cx.memory.type_of(operand)).collect::<Lowered<Vec<_>>>()?;
    match operator {
        Operator::Eq | Operator::Ne => {
            let equal = compare::equal(cx, &operands[0], &operands[1], Equality::Trait)?;
            return Ok(if operator == Operator::Eq { equal } else { cx.ir.not(equal) }.into());
        }
        Operator::Lt | Operator::Le | Operator::Gt | Operator::Ge => {
            return compare::relation(cx, operator, &operands[0], &operands[1]).map(Value::from);
        }
        _ if wide::is_wide(&types[0]) => return wide::operate(cx, operator, &types[0], &operands),
        _ => {}
    }
    for ty in &types {
        let Type::Struct(layout) = ty else { continue };
        if layout.role == Role::Wrapping && !ty.holds(&wide::is_wide) {
            return Ok(Value::typed(ty.clone(), [wrapping(cx, operator, &operands)?]));
        }
        let is_bundle = layout.role == Role::Bundle;
        return match (layout.operator)(operator, &types).filter(|_| is_bundle || types.iter().all(|other| other == ty))
        {
            Some(Callee::Builtin(_)) if is_bundle => bundle::operate(cx, operator, ty, &operands),
            Some(Callee::Device(describe)) => overloaded(cx, describe, operator, operands),
            _ => no_operator(cx, layout.name),
        };
    }
    if types.iter().any(|ty| matches!(ty, Type::Vector(..))) {
        return vector::vector_operator(cx, operator, &operands);
    }
    no_operator(cx, "these types")
}

/// An operator of `Wrapping`, on the numbers inside.
fn wrapping(cx: &Context<'_>, operator: Operator, operands: &[Value]) -> Lowered<Value> {
    let ir = cx.ir;
    let mut numbers = Vec::new();
    for operand in operands {
        numbers.extend(cx.memory.leaves(operand)?);
    }
    if let (Operator::Div | Operator::Rem, &[a, b]) = (operator, &numbers[..])
        && ir.ty(a).is_signed()
    {
        // The least value over -1 gives what it does over 1.
        let overflows = ir.and(ir.eq(a, ir.like(a, ir.ty(a).least())), ir.eq(b, ir.like(b, -1)));
        numbers[1] = ir.select(overflows, ir.like(b, 1), b);
    }
    without_checks(cx, operator, &Vec::from_iter(numbers.into_iter().map(Value::from)))
}

/// As in a crate that has no overflow checks.
pub(super) fn without_checks(cx: &Context<'_>, operator: Operator, operands: &[Value]) -> Lowered<Value> {
    let unchecked = Source { checks_overflow: false, ..cx.emitter.source() };
    cx.emitter.with_source(unchecked, || operate(cx, operator, operands))
}

/// `value as ty`, and the conversions that mean the same.
pub(super) fn convert(cx: &Context<'_>, value: &Value, ty: &Type) -> Lowered<Value> {
    match (cx.memory.referent(value.clone())?, ty) {
        (Value::Scalar(value), &Type::Primitive(ty)) => Ok(cx.ir.cast(value, ty).into()),
        (number @ Value::Scalar(_), _) if wide::is_wide(ty) => wide::convert(cx, &number, ty),
        (Value::Parts(Kind::Struct(layout), _), _) if layout.role == Role::Wide => wide::convert(cx, value, ty),
        (Value::Parts(Kind::Struct(layout), parts), _) if layout.is_enum() => convert(cx, &parts[0], ty),
        _ => cx.emitter.mismatch("a number"),
    }
}

/// One of SYCL's nine operators. Integers wrap, so that the order of joining cannot decide a fault.
pub(super) fn combine(cx: &Context<'_>, combiner: Combiner, a: &Value, b: &Value) -> Lowered<Value> {
    vector::lanewise(cx, &[a.clone(), b.clone()], |lanes| {
        Ok(cx.ir.binary(combiner.binary(), cx.memory.scalar(&lanes[0])?, cx.memory.scalar(&lanes[1])?).into())
    })
}
