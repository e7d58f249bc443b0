//! Operators and casts on values of any type, with Rust's meaning.

use super::builtins::vector;
use super::value::{Kind, Value};
use super::{Context, Lowered, arithmetic, frame};
use crate::description::{Callee, Description};
use crate::ir::{Combiner, Intrinsic, Op, Primitive, ValueId};
use crate::syntax::Operator;
use crate::types::Type;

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
    let result = frame::inline(cx, describe, operands, false)?;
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
    for ty in &types {
        if let Type::Struct(layout) = ty {
            let own = (layout.operator)(if operator == Operator::Ne { Operator::Eq } else { operator });
            return match own.filter(|_| types.iter().all(|other| other == ty)) {
                Some(Callee::Device(describe)) => overloaded(cx, describe, operator, operands),
                _ => no_operator(cx, layout.name),
            };
        }
    }
    match (operator, &types[0]) {
        (_, Type::Half) => on_halves(cx, operator, &operands),
        (Operator::Eq | Operator::Ne, _) => {
            let equal = equal(cx, &operands[0], &operands[1], false)?;
            Ok(if operator == Operator::Eq { equal } else { cx.ir.not(equal) }.into())
        }
        (Operator::Lt | Operator::Le | Operator::Gt | Operator::Ge, Type::Tuple(_) | Type::Array(..)) => {
            ordered(cx, operator, &operands[0], &operands[1]).map(Value::from)
        }
        _ if types.iter().any(|ty| matches!(ty, Type::Vector(..))) => vector::vector_operator(cx, operator, &operands),
        _ => no_operator(cx, "an enum or an `Option`"),
    }
}

/// `a == b`. A pattern compares a struct's fields, whatever its `PartialEq` does.
pub(super) fn equal(cx: &Context<'_>, a: &Value, b: &Value, in_pattern: bool) -> Lowered<ValueId> {
    let ir = cx.ir;
    let ty = cx.memory.type_of(a)?.without_references();
    if matches!(ty, Type::Primitive(_) | Type::Half) || matches!(ty, Type::Struct(_)) && !in_pattern {
        let equal = operate(cx, Operator::Eq, &[a.clone(), b.clone()])?;
        return cx.memory.scalar(&equal);
    }
    let a = cx.memory.parts(a)?;
    let b = cx.memory.parts(b)?;
    let mut all = ir.number(Primitive::Bool, (a.len() == b.len()).into());
    for (at, (left, right)) in a.iter().zip(&*b).enumerate() {
        let absent = match (&ty, at) {
            (Type::Option(_) | Type::Result(_), 1) => ir.not(cx.memory.scalar(&a[0])?),
            (Type::Result(_), 2) => cx.memory.scalar(&a[0])?,
            _ => ValueId::FALSE,
        };
        let same = || cx.emitter.emit_or(absent, || equal(cx, left, right, in_pattern));
        all = cx.emitter.emit_and(all, same)?;
    }
    Ok(all)
}

/// The lexicographic order: the first parts that differ decide.
fn ordered(cx: &Context<'_>, operator: Operator, a: &Value, b: &Value) -> Lowered<ValueId> {
    let a = cx.memory.parts(a)?;
    let b = cx.memory.parts(b)?;
    let mut result = arithmetic::binary(cx.emitter, operator, cx.ir.usize(a.len()), cx.ir.usize(b.len()));
    for (left, right) in a.iter().zip(&*b).rev() {
        let here = operate(cx, operator, &[left.clone(), right.clone()])?;
        result = cx.ir.select(equal(cx, left, right, false)?, result, cx.memory.scalar(&here)?);
    }
    Ok(result)
}

/// `value as ty`, and the conversions that mean the same.
pub(super) fn convert(cx: &Context<'_>, value: &Value, ty: &Type) -> Lowered<Value> {
    match (cx.memory.referent(value.clone())?, ty) {
        (Value::Scalar(value), &Type::Primitive(ty)) => Ok(cx.ir.cast(value, ty).into()),
        (Value::Scalar(value), Type::Half) => {
            let single = cx.ir.cast(value, Primitive::F32);
            let bits = cx.ir.pure(Primitive::U16, Op::Call(Intrinsic::F32ToF16, [single].into_iter().collect()));
            Ok(Value::typed(Type::Half, [bits.into()]))
        }
        (Value::Parts(Kind::Typed(Type::Half), bits), _) => {
            let single = cx.ir.pure(Primitive::F32, Op::Call(Intrinsic::F16ToF32, cx.memory.scalars(&bits)?.into()));
            convert(cx, &single.into(), ty)
        }
        (Value::Parts(Kind::Typed(Type::Enum), discriminant), _) => convert(cx, &discriminant[0], ty),
        _ => cx.emitter.mismatch("a number"),
    }
}

/// Like the `half` crate, computes in `f32` and rounds.
fn on_halves(cx: &Context<'_>, operator: Operator, operands: &[Value]) -> Lowered<Value> {
    let single = Type::Primitive(Primitive::F32);
    let operands = operands.iter().map(|operand| convert(cx, operand, &single)).collect::<Lowered<Vec<_>>>()?;
    let result = operate(cx, operator, &operands)?;
    if cx.memory.type_of(&result)? == single { convert(cx, &result, &Type::Half) } else { Ok(result) }
}

/// One of SYCL's nine operators. Integers wrap, so that the order of joining cannot decide a fault.
pub(super) fn combine(cx: &Context<'_>, combiner: Combiner, a: &Value, b: &Value) -> Lowered<Value> {
    vector::lanewise(cx, &[a.clone(), b.clone()], |lanes| {
        Ok(cx.ir.binary(combiner.binary(), cx.memory.scalar(&lanes[0])?, cx.memory.scalar(&lanes[1])?).into())
    })
}
