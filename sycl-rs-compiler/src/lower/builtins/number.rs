//! The primitive methods of numbers, in one table. All others have bodies over these, in the library's `lang::number`.

use super::bits;
use crate::ir::{Binary, Builder, Intrinsic, Primitive, ValueId};
use crate::lower::value::Value;
use crate::lower::{Context, Emitter, Lowered, arithmetic};

/// What a primitive method does with its receiver and its arguments.
#[derive(Clone, Copy)]
enum Operation {
    Call(Intrinsic),
    /// Without a check: integers wrap.
    Apply(Binary),
    /// Whether the exact result fits the type.
    Fits(Binary),
    Shift(Binary),
    Negate,
    CountBits(Intrinsic),
    RotateLeft,
    /// Reverses the order of the groups of this many bits.
    Reverse(u32),
    Power,
    OverflowingPower,
    FloatPower,
    /// `powf`, of a base that is not negative.
    PowerOfMagnitude,
    BitSelect,
    ToBits,
    SignBit,
    SomeIf,
}

fn operation(name: &str) -> Option<Operation> {
    use Operation::*;
    Some(match name {
        "min" | "lesser" => Apply(Binary::Min),
        "max" | "greater" => Apply(Binary::Max),
        "bitselect" => BitSelect,

        // Integers.
        "wrapping_add" => Apply(Binary::Add),
        "wrapping_sub" => Apply(Binary::Sub),
        "wrapping_mul" => Apply(Binary::Mul),
        "unchecked_quotient" => Apply(Binary::Div),
        "unchecked_remainder" => Apply(Binary::Rem),
        "sum_fits" => Fits(Binary::Add),
        "difference_fits" => Fits(Binary::Sub),
        "product_fits" => Fits(Binary::Mul),
        "wrapping_shl" => Shift(Binary::Shl),
        "wrapping_shr" => Shift(Binary::Shr),
        "wrapping_neg" => Negate,
        "count_ones" => CountBits(Intrinsic::Popcount),
        "leading_zeros" => CountBits(Intrinsic::Clz),
        "rotate_left" => RotateLeft,
        "swap_bytes" => Reverse(u8::BITS),
        "reverse_bits" => Reverse(1),
        "mul_hi" => Call(Intrinsic::MulHi),
        "pow" => Power,
        "overflowing_pow" => OverflowingPower,
        "some_if" => SomeIf,

        // Floats.
        "powi" => FloatPower,
        "to_bits" => ToBits,
        "is_sign_negative" => SignBit,
        "power_of_magnitude" => PowerOfMagnitude,
        "unchecked_exponent" => Call(Intrinsic::Logb),
        "abs" => Call(Intrinsic::Fabs),
        "round_ties_even" => Call(Intrinsic::Rint),
        "mul_add" => Call(Intrinsic::Fma),
        "powf" => Call(Intrinsic::Pow),
        "ln" => Call(Intrinsic::Log),
        "exp_m1" => Call(Intrinsic::Expm1),
        "ln_1p" => Call(Intrinsic::Log1p),
        "floor" => Call(Intrinsic::Floor),
        "ceil" => Call(Intrinsic::Ceil),
        "round" => Call(Intrinsic::Round),
        "trunc" => Call(Intrinsic::Trunc),
        "copysign" => Call(Intrinsic::Copysign),
        "sqrt" => Call(Intrinsic::Sqrt),
        "cbrt" => Call(Intrinsic::Cbrt),
        "hypot" => Call(Intrinsic::Hypot),
        "exp" => Call(Intrinsic::Exp),
        "exp2" => Call(Intrinsic::Exp2),
        "exp10" => Call(Intrinsic::Exp10),
        "log2" => Call(Intrinsic::Log2),
        "log10" => Call(Intrinsic::Log10),
        "sin" => Call(Intrinsic::Sin),
        "cos" => Call(Intrinsic::Cos),
        "tan" => Call(Intrinsic::Tan),
        "asin" => Call(Intrinsic::Asin),
        "acos" => Call(Intrinsic::Acos),
        "atan" => Call(Intrinsic::Atan),
        "atan2" => Call(Intrinsic::Atan2),
        "sinh" => Call(Intrinsic::Sinh),
        "cosh" => Call(Intrinsic::Cosh),
        "tanh" => Call(Intrinsic::Tanh),
        "asinh" => Call(Intrinsic::Asinh),
        "acosh" => Call(Intrinsic::Acosh),
        "atanh" => Call(Intrinsic::Atanh),
        "rsqrt" => Call(Intrinsic::Rsqrt),
        "erf" => Call(Intrinsic::Erf),
        "erfc" => Call(Intrinsic::Erfc),
        "tgamma" => Call(Intrinsic::Tgamma),
        "lgamma" => Call(Intrinsic::Lgamma),
        "fdim" => Call(Intrinsic::Fdim),
        "remainder" => Call(Intrinsic::Remainder),
        "nextafter" => Call(Intrinsic::Nextafter),
        "ldexp" => Call(Intrinsic::Ldexp),
        _ => return None,
    })
}

pub(super) fn number_method(cx: &Context<'_>, name: &str, arguments: &[Value]) -> Lowered<Value> {
    let Context { ir, emitter, .. } = *cx;
    let Some(operation) = operation(name) else { return emitter.unknown(name) };
    let operands = cx.memory.scalars(arguments)?;
    let own = operands[0];
    let ty = ir.ty(own);
    let unsigned = |value| ir.cast(value, ty.unsigned());
    Ok(Value::Scalar(match operation {
        Operation::Call(function) if emitter.is_native(own) => ir.call(function.native(), &operands),
        Operation::PowerOfMagnitude if emitter.is_native(own) => ir.call(Intrinsic::NativePowr, &operands),
        Operation::PowerOfMagnitude => ir.call(Intrinsic::Pow, &operands),
        Operation::BitSelect => {
            let [unset, set, mask] = [0, 1, 2].map(|at| bits::unsigned(ir, operands[at]));
            bits::of_type(ir, ir.or(ir.and(unset, ir.not(mask)), ir.and(set, mask)), ty)
        }
        Operation::Call(function) => ir.call(function, &operands),
        Operation::Apply(op) => ir.binary(op, own, operands[1]),
        Operation::Fits(op) => ir.fits(op, own, operands[1]),
        Operation::Shift(op) => arithmetic::wrapping_shift(emitter, op, own, operands[1]),
        Operation::Negate => ir.negate(own),
        Operation::CountBits(function) => ir.cast(ir.call(function, &[unsigned(own)]), Primitive::U32),
        Operation::RotateLeft => ir.cast(ir.call(Intrinsic::Rotate, &[unsigned(own), unsigned(operands[1])]), ty),
        Operation::Reverse(group_bits) => reverse_groups(emitter, own, group_bits),
        Operation::Power => {
            let Power { wrapped, fits } = power(emitter, own, operands[1])?;
            emitter.check_overflow(|| fits, "attempt to multiply with overflow");
            wrapped
        }
        Operation::OverflowingPower => {
            let Power { wrapped, fits } = power(emitter, own, operands[1])?;
            return Ok(Value::tuple([wrapped.into(), ir.not(fits).into()]));
        }
        Operation::FloatPower => float_power(emitter, own, operands[1])?,
        Operation::ToBits => ir.bits(own, ty.unsigned()),
        Operation::SignBit => ir.lt(ir.bits(own, ty.signed()), ir.number(ty.signed(), 0)),
        Operation::SomeIf => return Ok(Value::option(operands[1], own)),
    }))
}

/// Reverses the order of the groups of `smallest` bits, by swapping ever larger halves.
fn reverse_groups(emitter: &Emitter<'_>, a: ValueId, smallest: u32) -> ValueId {
    let ir = emitter.ir;
    let ty = ir.ty(a);
    let mut bits = ir.cast(a, ty.unsigned());
    for level in smallest.ilog2()..ty.bits().ilog2() {
        let width = 1i128 << level;
        let low_halves = ir.like(bits, ty.unsigned().greatest() / ((1 << width) + 1));
        let shift = ir.like(bits, width);
        bits = ir.or(ir.shl(ir.and(bits, low_halves), shift), ir.and(ir.shr(bits, shift), low_halves));
    }
    ir.cast(bits, ty)
}

struct Power {
    wrapped: ValueId,
    /// For an integer, whether that is the exact result.
    fits: ValueId,
}

/// `base` to the power of a `u32`, by repeated squaring. It is a primitive because a constant exponent needs no loop.
fn power(emitter: &Emitter<'_>, base: ValueId, exponent: ValueId) -> Lowered<Power> {
    let ir = emitter.ir;
    let is_constant_double = ir.program().as_double(base).is_some();
    if is_constant_double && let Some(known) = ir.as_integer(exponent) {
        return Ok(Power { wrapped: constant_power(ir, base, known), fits: ValueId::TRUE });
    }
    let result = ir.cell("power", ir.like(base, 1));
    let square = ir.cell("square", base);
    let fits = ir.cell("fits", ValueId::TRUE);
    let multiply = |cell| {
        let product = ir.get(cell);
        let factor = ir.get(square);
        if !ir.ty(base).is_float() {
            ir.set(fits, ir.and(ir.get(fits), ir.fits(Binary::Mul, product, factor)));
        }
        ir.set(cell, ir.mul(product, factor));
        Ok(())
    };
    let zero = ir.like(exponent, 0);
    let one = ir.like(exponent, 1);
    let round = |bit| {
        let rest = ir.shr(exponent, bit);
        emitter.emit_if(ir.ne(ir.and(rest, one), zero), || multiply(result))?;
        emitter.emit_if(ir.gt(rest, one), || multiply(square))
    };
    emitter.unmarked(|| {
        let Some(known) = ir.as_integer(exponent) else {
            let rounds = ir.sub(ir.like(exponent, u32::BITS.into()), ir.call(Intrinsic::Clz, &[exponent]));
            return emitter.repeat_until(rounds, round);
        };
        for bit in 0..i128::BITS - known.leading_zeros() {
            round(ir.like(exponent, bit.into()))?;
        }
        Ok(())
    })?;
    Ok(Power { wrapped: ir.get(result), fits: ir.get(fits) })
}

/// The same steps with no variables, so that they fold.
fn constant_power(ir: &Builder, base: ValueId, exponent: i128) -> ValueId {
    let mut result = ir.like(base, 1);
    let mut square = base;
    for bit in 0..i128::BITS - exponent.leading_zeros() {
        if exponent >> bit & 1 == 1 {
            result = ir.mul(result, square);
        }
        square = ir.mul(square, square);
    }
    result
}

/// `powi`.
fn float_power(emitter: &Emitter<'_>, base: ValueId, exponent: ValueId) -> Lowered<ValueId> {
    let ir = emitter.ir;
    let is_inverse = ir.lt(exponent, ir.like(exponent, 0));
    let magnitude = ir.cast(ir.select(is_inverse, ir.negate(exponent), exponent), Primitive::U32);
    let power = power(emitter, base, magnitude)?.wrapped;
    Ok(ir.select(is_inverse, ir.div(ir.like(base, 1), power), power))
}
