//! Rust's operators on numbers, with their checks.

use super::Emitter;
use crate::ir::{Binary, Intrinsic, ValueId};
use crate::syntax::Operator;

pub(super) fn unary(emitter: &Emitter<'_>, operator: Operator, a: ValueId) -> ValueId {
    let ir = emitter.ir;
    if operator == Operator::Not {
        return ir.not(a);
    }
    if ir.ty(a).is_signed() {
        emitter.check_overflow(|| ir.ne(a, ir.like(a, ir.ty(a).least())), "attempt to negate with overflow");
    }
    ir.negate(a)
}

pub(super) fn binary(emitter: &Emitter<'_>, operator: Operator, a: ValueId, b: ValueId) -> ValueId {
    let ir = emitter.ir;
    let is_float = ir.ty(a).is_float();
    let arithmetic = |op, message| {
        if !is_float {
            emitter.check_overflow(|| ir.fits(op, a, b), message);
        }
        ir.binary(op, a, b)
    };
    let shift = |op, message| {
        emitter.check_overflow(|| shift_fits(emitter, a, b), message);
        wrapping_shift(emitter, op, a, b)
    };
    match operator {
        Operator::Add => arithmetic(Binary::Add, "attempt to add with overflow"),
        Operator::Sub => arithmetic(Binary::Sub, "attempt to subtract with overflow"),
        Operator::Mul => arithmetic(Binary::Mul, "attempt to multiply with overflow"),
        Operator::Div if emitter.is_native(a) => ir.call(Intrinsic::NativeDivide, &[a, b]),
        Operator::Div if is_float => ir.div(a, b),
        Operator::Rem if is_float => ir.call(Intrinsic::Fmod, &[a, b]),
        Operator::Div => ir.div(a, divisor(emitter, Binary::Div, a, b)),
        Operator::Rem => ir.rem(a, divisor(emitter, Binary::Rem, a, b)),
        Operator::Shl => shift(Binary::Shl, "attempt to shift left with overflow"),
        Operator::Shr => shift(Binary::Shr, "attempt to shift right with overflow"),
        Operator::BitAnd => ir.and(a, b),
        Operator::BitOr => ir.or(a, b),
        Operator::BitXor => ir.xor(a, b),
        Operator::Eq => ir.eq(a, b),
        Operator::Ne => ir.ne(a, b),
        Operator::Lt => ir.lt(a, b),
        Operator::Le => ir.le(a, b),
        Operator::Gt => ir.gt(a, b),
        Operator::Ge => ir.ge(a, b),
        _ => unary(emitter, operator, a),
    }
}

fn shift_fits(emitter: &Emitter<'_>, a: ValueId, count: ValueId) -> ValueId {
    let count = emitter.ir.cast(count, emitter.ir.ty(count).unsigned());
    emitter.ir.lt(count, emitter.ir.like(count, emitter.ir.ty(a).bits().into()))
}

pub(super) fn wrapping_shift(emitter: &Emitter<'_>, op: Binary, a: ValueId, count: ValueId) -> ValueId {
    let ir = emitter.ir;
    ir.binary(op, a, ir.and(ir.cast(count, ir.ty(a)), ir.like(a, i128::from(ir.ty(a).bits()) - 1)))
}

/// Whether `a / b` is anything but the least value over -1.
fn quotient_fits(emitter: &Emitter<'_>, a: ValueId, b: ValueId) -> ValueId {
    let ir = emitter.ir;
    let ty = ir.ty(a);
    if ty.is_signed() { ir.or(ir.ne(b, ir.like(b, -1)), ir.ne(a, ir.like(a, ty.least()))) } else { ValueId::TRUE }
}

fn check_nonzero(emitter: &Emitter<'_>, op: Binary, b: ValueId) -> ValueId {
    let message = match op {
        Binary::Div => "attempt to divide by zero",
        _ => "attempt to calculate the remainder with a divisor of zero",
    };
    emitter.check(emitter.ir.ne(b, emitter.ir.like(b, 0)), message)
}

/// `b`, checked as a divisor of `a`; 1 after a fault.
fn divisor(emitter: &Emitter<'_>, op: Binary, a: ValueId, b: ValueId) -> ValueId {
    let message = match op {
        Binary::Div => "attempt to divide with overflow",
        _ => "attempt to calculate the remainder with overflow",
    };
    let valid = emitter.ir.and(check_nonzero(emitter, op, b), emitter.check(quotient_fits(emitter, a, b), message));
    emitter.ir.select(valid, b, emitter.ir.like(b, 1))
}
