//! The methods of the integer types.

use crate::ir::{Binary, Intrinsic, Primitive, Unroll, ValueId};
use crate::lower::value::Value;
use crate::lower::{Emitter, Lowered, arithmetic};
use crate::syntax::Operator;

pub(super) fn integer_method(emitter: &Emitter<'_>, name: &'static str, arguments: &[ValueId]) -> Lowered<Value> {
    let ir = emitter.ir;
    let (a, b) = (arguments[0], arguments[arguments.len() - 1]);
    if let Some((family @ ("wrapping" | "overflowing" | "checked" | "saturating"), operation)) = name.split_once('_') {
        return with_overflow(emitter, family, operation, a, b);
    }
    let ty = ir.ty(a);
    let (zero, one) = (ir.like(a, 0), ir.like(a, 1));
    let unsigned = |value| ir.cast(value, ty.unsigned());
    let count = |function, value| ir.cast(ir.call(function, &[unsigned(value)]), Primitive::U32);
    let trailing_zeros = |value| count(Intrinsic::Popcount, ir.and(ir.not(value), ir.sub(value, one)));
    let rotate = |left| ir.cast(ir.call(Intrinsic::Rotate, &[unsigned(a), ir.cast(left, ty.unsigned())]), ty);
    let has_remainder = |divisor| ir.ne(ir.rem(a, divisor), zero);
    Ok(Value::Scalar(match name {
        "count_ones" => count(Intrinsic::Popcount, a),
        "count_zeros" => count(Intrinsic::Popcount, ir.not(a)),
        "leading_zeros" => count(Intrinsic::Clz, a),
        "leading_ones" => count(Intrinsic::Clz, ir.not(a)),
        "trailing_zeros" => trailing_zeros(a),
        "trailing_ones" => trailing_zeros(ir.not(a)),
        "rotate_left" => rotate(b),
        "rotate_right" => rotate(ir.negate(b)),
        "swap_bytes" => reverse_groups(emitter, a, 8),
        "reverse_bits" => reverse_groups(emitter, a, 1),
        "cast_signed" => ir.cast(a, ty.signed()),
        "cast_unsigned" => unsigned(a),
        "mul_hi" => ir.call(Intrinsic::MulHi, &[a, b]),
        "is_positive" => ir.gt(a, zero),
        "is_negative" => ir.lt(a, zero),
        "signum" => ir.sub(ir.cast(ir.gt(a, zero), ty), ir.cast(ir.lt(a, zero), ty)),
        "unsigned_abs" => unsigned(wrapping_abs(emitter, a)),
        "abs_diff" => unsigned(ir.sub(ir.max(a, b), ir.min(a, b))),
        "is_power_of_two" => ir.and(ir.ne(a, zero), ir.eq(ir.and(a, ir.sub(a, one)), zero)),
        "is_multiple_of" => ir.select(ir.eq(b, zero), ir.eq(a, zero), ir.not(has_remainder(ir.max(b, one)))),
        "midpoint" => {
            let floor = ir.add(ir.and(a, b), ir.shr(ir.xor(a, b), one));
            ir.add(floor, ir.and(ir.cast(ir.lt(floor, zero), ty), ir.xor(a, b)))
        }
        "abs" | "pow" | "next_power_of_two" => {
            let (wrapped, fits) = wrapped(emitter, name, a, b)?;
            let message = match name {
                "abs" => "attempt to negate with overflow",
                "pow" => "attempt to multiply with overflow",
                _ => "attempt to add with overflow",
            };
            emitter.check_overflow(|| fits, message);
            wrapped
        }
        "div_euclid" => euclid(emitter, Binary::Div, a, arithmetic::divisor(emitter, Binary::Div, a, b)),
        "rem_euclid" => euclid(emitter, Binary::Rem, a, arithmetic::divisor(emitter, Binary::Rem, a, b)),
        "div_ceil" => {
            let divisor = arithmetic::divisor(emitter, Binary::Div, a, b);
            ir.add(ir.div(a, divisor), ir.cast(has_remainder(divisor), ty))
        }
        "next_multiple_of" => {
            let rest = ir.rem(a, arithmetic::divisor(emitter, Binary::Rem, a, b));
            arithmetic::binary(emitter, Operator::Add, a, ir.select(ir.eq(rest, zero), zero, ir.sub(b, rest)))
        }
        "ilog2" | "ilog10" | "ilog" => {
            let (base, two) = (if name == "ilog" { b } else { ir.like(a, 10) }, ir.like(a, 2));
            let is_base = emitter.check(ir.ge(base, two), "base of integer logarithm must be at least 2");
            emitter.check(ir.gt(a, zero), "argument of integer logarithm must be positive");
            match name {
                "ilog2" => ir.sub(ir.number(Primitive::U32, i128::from(ty.bits()) - 1), count(Intrinsic::Clz, a)),
                _ => logarithm(emitter, a, ir.select(is_base, base, two))?,
            }
        }
        "isqrt" => {
            emitter.check(ir.ge(a, zero), "argument of integer square root cannot be negative");
            ir.cast(square_root(emitter, unsigned(a))?, ty)
        }
        _ => return emitter.unknown(name),
    }))
}

/// `wrapping_add` and its relatives.
fn with_overflow(emitter: &Emitter<'_>, family: &str, operation: &str, a: ValueId, b: ValueId) -> Lowered<Value> {
    let (ir, ty) = (emitter.ir, emitter.ir.ty(a));
    let (wrapped, fits) = match operation {
        // Shorter than the general form, and LLVM makes no intrinsic of them, which Oclgrind would lack.
        "add" if family == "saturating" && !ty.is_signed() => return Ok(ir.add(a, ir.min(b, ir.not(a))).into()),
        "sub" if family == "saturating" && !ty.is_signed() => return Ok(ir.sub(ir.max(a, b), b).into()),
        "div" | "rem" | "div_euclid" | "rem_euclid" => {
            let op = if operation.starts_with("div") { Binary::Div } else { Binary::Rem };
            let nonzero =
                if family == "checked" { ir.ne(b, ir.like(b, 0)) } else { arithmetic::check_nonzero(emitter, op, b) };
            let fits = ir.and(nonzero, arithmetic::quotient_fits(emitter, a, b));
            // Dividing by 1 gives what the least value over -1 wraps to.
            let divisor = ir.select(fits, b, ir.like(b, 1));
            (if operation.len() > 3 { euclid(emitter, op, a, divisor) } else { ir.binary(op, a, divisor) }, fits)
        }
        _ => wrapped(emitter, operation, a, b)?,
    };
    let negative = |value| if ir.ty(value).is_signed() { ir.lt(value, ir.like(value, 0)) } else { ValueId::FALSE };
    Ok(match family {
        "wrapping" => wrapped.into(),
        "overflowing" => Value::tuple([wrapped.into(), ir.not(fits).into()]),
        "checked" => Value::option(fits, wrapped),
        _ => {
            let is_below = match operation {
                "add" | "add_signed" | "add_unsigned" => negative(b),
                "sub" | "sub_unsigned" => ir.not(negative(b)),
                "mul" => ir.ne(negative(a), negative(b)),
                "pow" => ir.and(negative(a), ir.eq(ir.and(b, ir.like(b, 1)), ir.like(b, 1))),
                _ => ValueId::FALSE,
            };
            ir.select(fits, wrapped, ir.select(is_below, ir.like(a, ty.least()), ir.like(a, ty.greatest()))).into()
        }
    })
}

/// The wrapped result of an operation, and whether it is the exact one.
fn wrapped(emitter: &Emitter<'_>, operation: &str, a: ValueId, b: ValueId) -> Lowered<(ValueId, ValueId)> {
    let (ir, ty) = (emitter.ir, emitter.ir.ty(a));
    let (zero, one) = (ir.like(a, 0), ir.like(a, 1));
    let with_fit = |op, a, b| (ir.binary(op, a, b), ir.fits(op, a, b));
    Ok(match operation {
        "add" => with_fit(Binary::Add, a, b),
        "sub" => with_fit(Binary::Sub, a, b),
        "mul" => with_fit(Binary::Mul, a, b),
        "neg" => with_fit(Binary::Sub, zero, a),
        "abs" => (wrapping_abs(emitter, a), ir.ne(a, ir.like(a, ty.least()))),
        "shl" => (arithmetic::wrapping_shift(emitter, Binary::Shl, a, b), arithmetic::shift_fits(emitter, a, b)),
        "shr" => (arithmetic::wrapping_shift(emitter, Binary::Shr, a, b), arithmetic::shift_fits(emitter, a, b)),
        "add_signed" | "add_unsigned" => {
            let sum = ir.add(a, ir.cast(b, ty));
            (sum, ir.eq(ir.lt(sum, a), ir.lt(b, ir.like(b, 0))))
        }
        "sub_unsigned" => {
            let difference = ir.sub(a, ir.cast(b, ty));
            (difference, ir.le(difference, a))
        }
        "next_power_of_two" => {
            let below = ir.shr(ir.like(a, ty.greatest()), ir.call(Intrinsic::Clz, &[ir.or(ir.sub(a, one), one)]));
            with_fit(Binary::Add, ir.select(ir.le(a, one), zero, below), one)
        }
        "pow" => power(emitter, a, b)?,
        _ => return emitter.unknown(operation),
    })
}

fn wrapping_abs(emitter: &Emitter<'_>, a: ValueId) -> ValueId {
    emitter.ir.select(emitter.ir.lt(a, emitter.ir.like(a, 0)), emitter.ir.negate(a), a)
}

fn euclid(emitter: &Emitter<'_>, op: Binary, a: ValueId, divisor: ValueId) -> ValueId {
    let ir = emitter.ir;
    let truncated = ir.binary(op, a, divisor);
    if !ir.ty(a).is_signed() {
        return truncated;
    }
    let adjusted = match op {
        Binary::Div => ir.sub(truncated, ir.select(ir.gt(divisor, ir.like(a, 0)), ir.like(a, 1), ir.like(a, -1))),
        _ => ir.add(truncated, wrapping_abs(emitter, divisor)),
    };
    ir.select(ir.lt(ir.rem(a, divisor), ir.like(a, 0)), adjusted, truncated)
}

/// Reverses the order of the groups of `smallest` bits, by swapping ever smaller halves.
fn reverse_groups(emitter: &Emitter<'_>, a: ValueId, smallest: u32) -> ValueId {
    let (ir, ty) = (emitter.ir, emitter.ir.ty(a));
    let widths = (smallest.ilog2()..ty.bits().ilog2()).map(|log| 1u32 << log);
    let reversed = widths.fold(ir.cast(a, ty.unsigned()), |bits, width| {
        let low_halves = ir.like(bits, ty.unsigned().greatest() / ((1 << width) + 1));
        let width = ir.like(bits, width.into());
        ir.or(ir.shl(ir.and(bits, low_halves), width), ir.and(ir.shr(bits, width), low_halves))
    });
    ir.cast(reversed, ty)
}

/// `base` to an unsigned power by repeated squaring, and for integers whether that is exact.
pub(super) fn power(emitter: &Emitter<'_>, base: ValueId, exponent: ValueId) -> Lowered<(ValueId, ValueId)> {
    let ir = emitter.ir;
    let (result, square, fits) =
        (ir.cell("power", ir.like(base, 1)), ir.cell("square", base), ir.cell("fits", ValueId::TRUE));
    let multiply = |cell| {
        let (a, b) = (ir.get(cell), ir.get(square));
        if !ir.ty(a).is_float() {
            ir.set(fits, ir.and(ir.get(fits), ir.fits(Binary::Mul, a, b)));
        }
        ir.set(cell, ir.mul(a, b));
        Ok(())
    };
    let (zero, one) = (ir.like(exponent, 0), ir.like(exponent, 1));
    let round = |bit| {
        let rest = ir.shr(exponent, bit);
        emitter.emit_if(ir.ne(ir.and(rest, one), zero), || multiply(result))?;
        emitter.emit_if(ir.gt(rest, one), || multiply(square))
    };
    match ir.as_integer(exponent) {
        Some(known) => {
            for bit in 0..i128::BITS - known.leading_zeros() {
                round(ir.like(exponent, bit.into()))?;
            }
        }
        None => emitter.repeat_until(ir.sub(ir.like(exponent, 32), ir.call(Intrinsic::Clz, &[exponent])), round)?,
    }
    Ok((ir.get(result), ir.get(fits)))
}

fn logarithm(emitter: &Emitter<'_>, a: ValueId, base: ValueId) -> Lowered<ValueId> {
    let ir = emitter.ir;
    let (rest, digits) = (ir.cell("rest", a), ir.cell("digits", ir.number(Primitive::U32, 0)));
    let exit = emitter.ir.label();
    emitter.emit_loop(exit, Unroll::Auto, || {
        emitter.emit_if(ir.lt(ir.get(rest), base), || emitter.emit_break(exit))?;
        ir.set(rest, ir.div(ir.get(rest), base));
        ir.set(digits, ir.add(ir.get(digits), ir.number(Primitive::U32, 1)));
        Ok(())
    })?;
    Ok(ir.get(digits))
}

/// Finds the root bit by bit, from the top.
fn square_root(emitter: &Emitter<'_>, a: ValueId) -> Lowered<ValueId> {
    let ir = emitter.ir;
    let half = i128::from(ir.ty(a).bits() / 2);
    let root = ir.cell("root", ir.like(a, 0));
    emitter.repeat_until(ir.like(a, half), |round| {
        let guess = ir.or(ir.get(root), ir.shr(ir.like(a, 1 << (half - 1)), round));
        ir.set(root, ir.select(ir.le(ir.mul(guess, guess), a), guess, ir.get(root)));
        Ok(())
    })?;
    Ok(ir.get(root))
}
