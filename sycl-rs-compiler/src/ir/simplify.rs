//! Algebraic simplification and constant folding. Neither touches floats, whose identities fail for zeros and NaNs.

use super::{Binary, Intrinsic, Op, Primitive, Program, ValueId};

/// The existing value that an operation with a result of type `ty` equals, as `x + 0` equals `x`. A pass that changes
/// operands asks again.
pub fn simplify(program: &Program, ty: Primitive, op: &Op) -> Option<ValueId> {
    let is = |value: ValueId, number: i128| program.as_integer(value) == Some(number);
    Some(match *op {
        Op::Select(ValueId::TRUE, chosen, _) | Op::Select(ValueId::FALSE, _, chosen) => chosen,
        Op::Select(_, a, b) if a == b => a,
        Op::Cast(a) | Op::Bits(a) if program[a].ty == ty => a,
        Op::Not(ValueId::TRUE) => ValueId::FALSE,
        Op::Not(ValueId::FALSE) => ValueId::TRUE,
        Op::Not(a) => match program[a].op {
            Op::Not(twice) => twice,
            _ => return None,
        },
        Op::Binary(Binary::And, ValueId::TRUE, a) | Op::Binary(Binary::And, a, ValueId::TRUE) => a,
        Op::Binary(Binary::And, ValueId::FALSE, _) | Op::Binary(Binary::And, _, ValueId::FALSE) => ValueId::FALSE,
        Op::Binary(Binary::Or, ValueId::TRUE, _) | Op::Binary(Binary::Or, _, ValueId::TRUE) => ValueId::TRUE,
        Op::Binary(Binary::Add | Binary::Sub | Binary::Or | Binary::Shl | Binary::Shr, a, b) if is(b, 0) => a,
        Op::Binary(Binary::Add | Binary::Or, a, b) if is(a, 0) => b,
        Op::Binary(Binary::Mul | Binary::Div, a, b) if is(b, 1) => a,
        Op::Binary(Binary::Mul, a, b) if is(a, 1) => b,
        Op::Binary(Binary::Mul, a, _) if is(a, 0) => a,
        // The length of `a[i..i + n]`.
        Op::Binary(Binary::Sub, sum, term) if !ty.is_float() => match program[sum].op {
            Op::Binary(Binary::Add, a, b) if a == term && program[b].lanes == program[sum].lanes => b,
            Op::Binary(Binary::Add, a, b) if b == term && program[a].lanes == program[sum].lanes => a,
            _ => return None,
        },
        _ => return None,
    })
}

/// The result of an operation on integer constants, before it wraps to its type.
pub(super) fn fold(program: &Program, op: &Op) -> Option<i128> {
    let of = |value| program.as_integer(value);
    let leaf = |value: ValueId| Some(program[value].ty.leaf_of(of(value)?));
    match *op {
        Op::Not(a) => Some(!of(a)?),
        Op::Negate(a) => Some(-of(a)?),
        Op::Cast(a) | Op::Bits(a) => of(a),
        Op::Binary(op, a, b) => op.exact(of(a)?, of(b)?),
        Op::Fits(op, a, b) => {
            let range = program[a].ty.least()..=program[a].ty.greatest();
            Some(op.exact(of(a)?, of(b)?).is_some_and(|result| range.contains(&result)).into())
        }
        Op::Call(Intrinsic::Popcount, ref operands) => Some(leaf(operands[0])?.count_ones().into()),
        Op::Call(Intrinsic::Clz, ref operands) => {
            let unused_bits = u64::BITS - program[operands[0]].ty.bits();
            Some((leaf(operands[0])?.leading_zeros() - unused_bits).into())
        }
        _ => None,
    }
}
