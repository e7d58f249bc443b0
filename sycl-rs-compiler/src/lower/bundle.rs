//! Other crates' vectors, matrices and the like, as sequences of numbers.

use super::value::{Kind, Value};
use super::{Context, Lowered, operator};
use crate::ir::ValueId;
use crate::syntax::Operator;
use crate::types::{Role, Type};

pub(super) fn is_bundle(ty: &Type) -> bool {
    matches!(ty, Type::Struct(layout) if layout.role == Role::Bundle)
}

fn assemble(ty: &Type, numbers: &mut impl Iterator<Item = ValueId>) -> Value {
    if let Type::Primitive(_) = ty {
        return numbers.next().expect("both types have as many numbers").into();
    }
    let parts = Vec::from_iter(ty.parts_or_elements().iter().map(|part| assemble(part, numbers)));
    match ty {
        Type::Struct(layout) => Value::Parts(Kind::Struct(layout.clone()), parts.into()),
        _ => Value::typed(ty.clone(), parts),
    }
}

/// The same numbers as a value of another type.
pub(super) fn regroup(cx: &Context<'_>, value: &Value, ty: &Type) -> Lowered<Value> {
    Ok(assemble(ty, &mut cx.memory.leaves(value)?.into_iter()))
}

/// An operand that is one number stands for all.
pub(super) fn operate(cx: &Context<'_>, operator: Operator, ty: &Type, operands: &[Value]) -> Lowered<Value> {
    let operands = operands.iter().map(|operand| cx.memory.leaves(operand)).collect::<Lowered<Vec<_>>>()?;
    let mut results = Vec::new();
    for at in 0..ty.leaf_count() {
        let numbers = Vec::from_iter(operands.iter().map(|numbers| Value::from(numbers[at % numbers.len()])));
        results.push(cx.memory.scalar(&operator::operate(cx, operator, &numbers)?)?);
    }
    Ok(assemble(ty, &mut results.into_iter()))
}
