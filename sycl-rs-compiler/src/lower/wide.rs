//! 128-bit integers. To lowering each is a struct of its high and its low half, which gives it equality and order.

use super::value::Value;
use super::{Context, Lowered};
use crate::ir::{Binary, Builder, Intrinsic, Primitive, ValueId};
use crate::syntax::Operator;
use crate::types::{Role, Type};

const HALF: Primitive = Primitive::U64;
const HALF_BITS: i128 = 64;

/// Both halves are unsigned.
#[derive(Clone, Copy)]
struct Wide {
    high: ValueId,
    low: ValueId,
}

pub(super) fn is_wide(ty: &Type) -> bool {
    matches!(ty, Type::Struct(layout) if layout.role == Role::Wide)
}

fn is_signed(ty: &Type) -> bool {
    ty.parts()[0] != Type::Primitive(HALF)
}

impl Wide {
    /// Any integer, extended by its own sign.
    fn of(cx: &Context<'_>, value: &Value) -> Lowered<Self> {
        let ir = cx.ir;
        match cx.memory.leaves(value)?[..] {
            [high, low] => Ok(Self { high: ir.cast(high, HALF), low }),
            [number] if !ir.ty(number).is_float() => {
                let is_negative =
                    if ir.ty(number).is_signed() { ir.lt(number, ir.like(number, 0)) } else { ValueId::FALSE };
                let [ones, zeros] = [-1, 0].map(|bits| ir.number(HALF, bits));
                Ok(Self { high: ir.select(is_negative, ones, zeros), low: ir.cast(number, HALF) })
            }
            _ => no_floats(cx),
        }
    }

    fn small(ir: &Builder, number: i128) -> Self {
        Self { high: ir.number(HALF, number >> HALF_BITS), low: ir.number(HALF, number) }
    }

    fn into_value(self, ir: &Builder, ty: &Type) -> Value {
        let high = if is_signed(ty) { ir.cast(self.high, Primitive::I64) } else { self.high };
        Value::typed(ty.clone(), [high.into(), self.low.into()])
    }

    fn each(self, other: Self, change: impl Fn(ValueId, ValueId) -> ValueId) -> Self {
        Self { high: change(self.high, other.high), low: change(self.low, other.low) }
    }

    fn equals(self, ir: &Builder, other: Self) -> ValueId {
        ir.and(ir.eq(self.high, other.high), ir.eq(self.low, other.low))
    }

    fn is_below(self, ir: &Builder, other: Self) -> ValueId {
        ir.select(ir.eq(self.high, other.high), ir.lt(self.low, other.low), ir.lt(self.high, other.high))
    }

    fn top_bit(self, ir: &Builder) -> ValueId {
        ir.gt(self.high, ir.number(HALF, i64::MAX.into()))
    }

    fn add(self, ir: &Builder, other: Self) -> Self {
        let low = ir.add(self.low, other.low);
        Self { high: ir.add(ir.add(self.high, other.high), ir.cast(ir.lt(low, self.low), HALF)), low }
    }

    fn sub(self, ir: &Builder, other: Self) -> Self {
        let borrow = ir.cast(ir.lt(self.low, other.low), HALF);
        Self { high: ir.sub(ir.sub(self.high, other.high), borrow), low: ir.sub(self.low, other.low) }
    }

    fn negated_if(self, ir: &Builder, condition: ValueId) -> Self {
        Self::small(ir, 0).sub(ir, self).each(self, |negated, same| ir.select(condition, negated, same))
    }

    /// The product, and whether it is exact if both are unsigned.
    fn mul(self, ir: &Builder, other: Self) -> (Self, ValueId) {
        let carried = ir.call(Intrinsic::MulHi, &[self.low, other.low]);
        let crossed = ir.add(ir.mul(self.high, other.low), ir.mul(self.low, other.high));
        let is_zero = |half| ir.eq(half, ir.like(half, 0));
        let is_exact = ir.all([
            ir.or(is_zero(self.high), is_zero(other.high)),
            ir.fits(Binary::Mul, self.high, other.low),
            ir.fits(Binary::Mul, self.low, other.high),
            ir.fits(Binary::Add, carried, crossed),
        ]);
        (Self { high: ir.add(carried, crossed), low: ir.mul(self.low, other.low) }, is_exact)
    }

    /// `fill` is the half that comes in. Only the count's last seven bits matter.
    fn shift(self, ir: &Builder, op: Binary, count: ValueId, fill: ValueId) -> Self {
        let is_left = op == Binary::Shl;
        let is_far = ir.ne(ir.and(count, ir.like(count, HALF_BITS)), ir.like(count, 0));
        let near = ir.and(count, ir.like(count, HALF_BITS - 1));
        // Bits move from the trailing half into the leading one.
        let [leading, trailing] = if is_left { [self.high, self.low] } else { [self.low, self.high] };
        let [leading, trailing] = [ir.select(is_far, trailing, leading), ir.select(is_far, fill, trailing)];
        let back = if is_left { Binary::Shr } else { Binary::Shl };
        let joined = |kept, behind| {
            let rest = ir.sub(ir.like(count, HALF_BITS - 1), near);
            ir.or(ir.binary(op, kept, near), ir.binary(back, ir.binary(back, behind, ir.like(count, 1)), rest))
        };
        let [leading, trailing] = [joined(leading, trailing), joined(trailing, fill)];
        if is_left { Self { high: leading, low: trailing } } else { Self { high: trailing, low: leading } }
    }

    /// The unsigned quotient and remainder, a bit at a time.
    fn divide(self, cx: &Context<'_>, divisor: Self) -> Lowered<[Self; 2]> {
        let ir = cx.ir;
        let [zero, one] = [0, 1].map(|number| ir.number(HALF, number));
        let cells = [self.high, self.low, zero, zero].map(|half| ir.cell("dividing", half));
        let state = || [0, 2].map(|at| Self { high: ir.get(cells[at]), low: ir.get(cells[at + 1]) });
        cx.emitter.repeat(2 * HALF_BITS as usize, |_| {
            let [quotient, remainder] = state();
            let doubled = |number: Self, last_bit| {
                let shifted = number.shift(ir, Binary::Shl, one, zero);
                Self { low: ir.or(shifted.low, ir.cast(last_bit, HALF)), ..shifted }
            };
            let widened = doubled(remainder, quotient.top_bit(ir));
            let goes = ir.or(remainder.top_bit(ir), ir.not(widened.is_below(ir, divisor)));
            let remainder = widened.sub(ir, divisor).each(widened, |less, same| ir.select(goes, less, same));
            let quotient = doubled(quotient, goes);
            for (cell, half) in cells.into_iter().zip([quotient.high, quotient.low, remainder.high, remainder.low]) {
                ir.set(cell, half);
            }
            Ok(())
        })?;
        Ok(state())
    }
}

fn no_floats<T>(cx: &Context<'_>) -> Lowered<T> {
    cx.emitter.refuse("a kernel cannot convert between a float and a 128-bit integer; go by way of 64 bits")
}

/// `value as ty`, where either is wide.
pub(super) fn convert(cx: &Context<'_>, value: &Value, ty: &Type) -> Lowered<Value> {
    let wide = Wide::of(cx, value)?;
    match *ty {
        Type::Primitive(ty) if !ty.is_float() => Ok(cx.ir.cast(wide.low, ty).into()),
        Type::Struct(_) => Ok(wide.into_value(cx.ir, ty)),
        _ => no_floats(cx),
    }
}

/// An operator that is no comparison, whose first operand has the wide type `ty`.
pub(super) fn operate(cx: &Context<'_>, operator: Operator, ty: &Type, operands: &[Value]) -> Lowered<Value> {
    let Context { ir, emitter, .. } = *cx;
    let a = Wide::of(cx, &operands[0])?;
    let b = Wide::of(cx, &operands[operands.len() - 1])?;
    let is_signed = is_signed(ty);
    let is_negative = |number: Wide| if is_signed { number.top_bit(ir) } else { ValueId::FALSE };
    let magnitude = |number: Wide| number.negated_if(ir, is_negative(number));
    let signs_differ = |a, b| ir.ne(is_negative(a), is_negative(b));
    let least = Wide::small(ir, i128::MIN);
    let result = match operator {
        Operator::Add => {
            let sum = a.add(ir, b);
            let overflows =
                if is_signed { ir.and(signs_differ(a, sum), signs_differ(b, sum)) } else { sum.is_below(ir, a) };
            emitter.check_overflow(|| ir.not(overflows), "attempt to add with overflow");
            sum
        }
        Operator::Sub => {
            let difference = a.sub(ir, b);
            let overflows =
                if is_signed { ir.and(signs_differ(a, b), signs_differ(a, difference)) } else { a.is_below(ir, b) };
            emitter.check_overflow(|| ir.not(overflows), "attempt to subtract with overflow");
            difference
        }
        Operator::Mul => {
            let fits = || {
                let (size, is_exact) = magnitude(a).mul(ir, magnitude(b));
                let is_least = ir.and(signs_differ(a, b), size.equals(ir, least));
                ir.and(is_exact, ir.or(ir.not(is_negative(size)), is_least))
            };
            emitter.check_overflow(fits, "attempt to multiply with overflow");
            a.mul(ir, b).0
        }
        Operator::Div | Operator::Rem => {
            let [by_zero, overflow] = match operator {
                Operator::Div => ["attempt to divide by zero", "attempt to divide with overflow"],
                _ => [
                    "attempt to calculate the remainder with a divisor of zero",
                    "attempt to calculate the remainder with overflow",
                ],
            };
            emitter.check(ir.not(b.equals(ir, Wide::small(ir, 0))), by_zero);
            emitter.check(
                ir.not(ir.all([is_negative(a), a.equals(ir, least), b.equals(ir, Wide::small(ir, -1))])),
                overflow,
            );
            let [quotient, remainder] = magnitude(a).divide(cx, magnitude(b))?;
            match operator {
                Operator::Div => quotient.negated_if(ir, signs_differ(a, b)),
                _ => remainder.negated_if(ir, is_negative(a)),
            }
        }
        Operator::Shl | Operator::Shr => {
            let is_left = operator == Operator::Shl;
            let message =
                if is_left { "attempt to shift left with overflow" } else { "attempt to shift right with overflow" };
            emitter.check_overflow(|| b.is_below(ir, Wide::small(ir, 2 * HALF_BITS)), message);
            let fills_ones = if is_left { ValueId::FALSE } else { is_negative(a) };
            let fill = ir.select(fills_ones, ir.number(HALF, -1), ir.number(HALF, 0));
            a.shift(ir, if is_left { Binary::Shl } else { Binary::Shr }, b.low, fill)
        }
        Operator::BitAnd => a.each(b, |a, b| ir.and(a, b)),
        Operator::BitOr => a.each(b, |a, b| ir.or(a, b)),
        Operator::BitXor => a.each(b, |a, b| ir.xor(a, b)),
        Operator::Not => a.each(b, |a, _| ir.not(a)),
        _ => {
            emitter.check_overflow(|| ir.not(a.equals(ir, least)), "attempt to negate with overflow");
            a.negated_if(ir, ValueId::TRUE)
        }
    };
    Ok(result.into_value(ir, ty))
}
