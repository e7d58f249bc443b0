//! Vectors. Loads and stores are wide, and arithmetic is lane by lane, as a GPU does it anyway.
//!
//! The exception is a *long* vector, of 8 or 16 floats, which is meant for a CPU's registers. It stays whole in private
//! variables and through its basic arithmetic, since Intel's CPU driver does not put lanes back together.

use crate::ir::{Binary, Indexed, Intrinsic, Op, Operands, ValueId};
use crate::lower::memory::is_long_vector;
use crate::lower::place::Place;
use crate::lower::value::{Kind, Value};
use crate::lower::{Context, Lowered, arithmetic, operator};
use crate::syntax::Operator;
use crate::types::Type;

/// One operation on whole operands, if they are long vectors. A scalar among them counts for every lane.
fn on_long(cx: &Context<'_>, operands: &[Value], op: impl FnOnce(Operands) -> Op) -> Lowered<Option<Value>> {
    let types = operands.iter().map(|operand| cx.memory.type_of(operand)).collect::<Lowered<Vec<_>>>()?;
    let Some(&Type::Vector(ty, count)) =
        types.iter().find(|ty| matches!(ty, &&Type::Vector(ty, n) if is_long_vector(ty, n)))
    else {
        return Ok(None);
    };
    let mut wholes = Operands::new();
    for operand in operands {
        let mut lanes = cx.memory.leaves(operand)?;
        lanes.resize(count, lanes[0]);
        wholes.push(cx.memory.pack(&lanes));
    }
    Ok(Some(cx.memory.unpack(cx.ir.evaluate(ty, count, op(wholes)))))
}

/// An operator with a vector among its operands, which are no references.
pub(in crate::lower) fn vector_operator(cx: &Context<'_>, operator: Operator, operands: &[Value]) -> Lowered<Value> {
    let binary = match operator {
        Operator::Add => Some(Binary::Add),
        Operator::Sub => Some(Binary::Sub),
        Operator::Mul => Some(Binary::Mul),
        Operator::Div => Some(Binary::Div),
        _ => None,
    };
    match binary {
        Some(binary) if let Some(result) = on_long(cx, operands, |all| Op::Binary(binary, all[0], all[1]))? => {
            Ok(result)
        }
        _ => lanewise(cx, operands, |lanes| operator::operate(cx, operator, lanes)),
    }
}

fn from_lanes(cx: &Context<'_>, lanes: &[Value]) -> Lowered<Value> {
    let lanes = cx.memory.scalars(lanes)?;
    Ok(Value::typed(Type::Vector(cx.ir.ty(lanes[0]), lanes.len()), lanes.into_iter().map(Value::from)))
}

/// Applies `each` to the operands' lanes. A scalar among vectors counts for every lane.
pub(in crate::lower) fn lanewise(
    cx: &Context<'_>,
    operands: &[Value],
    mut each: impl FnMut(&[Value]) -> Lowered<Value>,
) -> Lowered<Value> {
    fn lanes(operand: &Value) -> Option<&[Value]> {
        match operand {
            Value::Parts(Kind::Typed(Type::Vector(..)), lanes) => Some(lanes),
            _ => None,
        }
    }
    let operands = operands.iter().map(|operand| cx.memory.referent(operand.clone())).collect::<Lowered<Vec<_>>>()?;
    let Some(count) = operands.iter().find_map(lanes).map(<[_]>::len) else { return each(&operands) };
    let lane =
        |at: usize| operands.iter().map(move |operand| lanes(operand).map_or(operand, |lanes| &lanes[at]).clone());
    let results = (0..count).map(|at| each(&lane(at).collect::<Vec<_>>())).collect::<Lowered<Vec<_>>>()?;
    from_lanes(cx, &results)
}

fn lane_sum(cx: &Context<'_>, vector: &Value) -> Lowered<ValueId> {
    let lanes = cx.memory.parts(vector).and_then(|lanes| cx.memory.scalars(&lanes))?;
    let mut sum = lanes[0];
    for &lane in &lanes[1..] {
        sum = arithmetic::binary(cx.emitter, Operator::Add, sum, lane);
    }
    Ok(sum)
}

fn dot(cx: &Context<'_>, a: &Value, b: &Value) -> Lowered<ValueId> {
    let products = operator::operate(cx, Operator::Mul, &[a.clone(), b.clone()])?;
    lane_sum(cx, &products)
}

/// The lanes that a swizzle names.
fn picked(cx: &Context<'_>, vector: &Value, picks: &Value) -> Lowered<Vec<Place>> {
    let picks = cx.memory.parts(picks).and_then(|picks| cx.memory.scalars(&picks))?;
    let vector = cx.memory.deref_all(&vector.clone().into())?;
    picks.into_iter().map(|pick| cx.memory.checked_element(&vector, pick, Indexed::Phrase("the vector"))).collect()
}

pub(super) fn vector_method(cx: &Context<'_>, name: &'static str, arguments: &[Value]) -> Lowered<Value> {
    let vector = &arguments[0];
    let lane = |position| cx.memory.load_part(&vector.clone().into(), position);
    match name {
        "to_array" => Ok(Value::array(cx.memory.parts(vector)?.iter().cloned())),
        "x" => lane(0),
        "y" => lane(1),
        "z" => lane(2),
        "w" => lane(3),
        "swizzle" => {
            let lanes = picked(cx, vector, &arguments[1])?
                .iter()
                .map(|lane| cx.memory.load(lane))
                .collect::<Lowered<Vec<_>>>()?;
            from_lanes(cx, &lanes)
        }
        "set_swizzle" => {
            let targets = picked(cx, vector, &arguments[1])?;
            let values = cx.memory.parts(&arguments[2])?;
            for (target, value) in targets.iter().zip(&*values) {
                cx.memory.store(target, value)?;
            }
            Ok(Value::unit())
        }
        "store" => cx.memory.store_vector(&arguments[1], &arguments[2], vector).map(|()| Value::unit()),
        "sum" => lane_sum(cx, vector).map(Value::from),
        "dot" => dot(cx, vector, &arguments[1]).map(Value::from),
        "mul_add" if let Some(fused) = on_long(cx, arguments, |all| Op::Call(Intrinsic::Fma, all))? => Ok(fused),
        _ => lanewise(cx, arguments, |lanes| super::number::number_method(cx, name, lanes)),
    }
}
