//! The methods of the integer types.

use super::value::Value;
use super::{Lowered, Lowering};
use crate::ir::{Binary, Intrinsic, Primitive, Unroll, ValueId};
use crate::syntax::Operator;

impl Lowering<'_> {
    pub(super) fn integer_method(&mut self, name: &'static str, arguments: &[ValueId]) -> Lowered<Value> {
        let ir = self.ir;
        let (a, b) = (arguments[0], arguments[arguments.len() - 1]);
        if let Some((family @ ("wrapping" | "overflowing" | "checked" | "saturating"), operation)) =
            name.split_once('_')
        {
            return self.with_overflow(family, operation, a, b);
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
            "swap_bytes" => self.reverse_groups(a, 8),
            "reverse_bits" => self.reverse_groups(a, 1),
            "cast_signed" => ir.cast(a, ty.signed()),
            "cast_unsigned" => unsigned(a),
            "mul_hi" => ir.call(Intrinsic::MulHi, &[a, b]),
            "is_positive" => ir.gt(a, zero),
            "is_negative" => ir.lt(a, zero),
            "signum" => ir.sub(ir.cast(ir.gt(a, zero), ty), ir.cast(ir.lt(a, zero), ty)),
            "unsigned_abs" => unsigned(self.wrapping_abs(a)),
            "abs_diff" => unsigned(ir.sub(ir.max(a, b), ir.min(a, b))),
            "is_power_of_two" => ir.and(ir.ne(a, zero), ir.eq(ir.and(a, ir.sub(a, one)), zero)),
            "is_multiple_of" => ir.select(ir.eq(b, zero), ir.eq(a, zero), ir.not(has_remainder(ir.max(b, one)))),
            "midpoint" => {
                let floor = ir.add(ir.and(a, b), ir.shr(ir.xor(a, b), one));
                ir.add(floor, ir.and(ir.cast(ir.lt(floor, zero), ty), ir.xor(a, b)))
            }
            "abs" | "pow" | "next_power_of_two" => {
                let (wrapped, fits) = self.wrapped(name, a, b)?;
                let message = match name {
                    "abs" => "attempt to negate with overflow",
                    "pow" => "attempt to multiply with overflow",
                    _ => "attempt to add with overflow",
                };
                self.check_overflow(|| fits, message);
                wrapped
            }
            "div_euclid" => self.euclid(Binary::Div, a, self.divisor(Binary::Div, a, b)),
            "rem_euclid" => self.euclid(Binary::Rem, a, self.divisor(Binary::Rem, a, b)),
            "div_ceil" => {
                let divisor = self.divisor(Binary::Div, a, b);
                ir.add(ir.div(a, divisor), ir.cast(has_remainder(divisor), ty))
            }
            "next_multiple_of" => {
                let rest = ir.rem(a, self.divisor(Binary::Rem, a, b));
                self.binary(Operator::Add, a, ir.select(ir.eq(rest, zero), zero, ir.sub(b, rest)))
            }
            "ilog2" | "ilog10" | "ilog" => {
                let (base, two) = (if name == "ilog" { b } else { ir.like(a, 10) }, ir.like(a, 2));
                let is_base = self.check(ir.ge(base, two), "base of integer logarithm must be at least 2");
                self.check(ir.gt(a, zero), "argument of integer logarithm must be positive");
                match name {
                    "ilog2" => ir.sub(ir.number(Primitive::U32, i128::from(ty.bits()) - 1), count(Intrinsic::Clz, a)),
                    _ => self.logarithm(a, ir.select(is_base, base, two))?,
                }
            }
            "isqrt" => {
                self.check(ir.ge(a, zero), "argument of integer square root cannot be negative");
                ir.cast(self.square_root(unsigned(a))?, ty)
            }
            _ => return self.unknown(name),
        }))
    }

    /// `wrapping_add` and its relatives.
    fn with_overflow(&mut self, family: &str, operation: &str, a: ValueId, b: ValueId) -> Lowered<Value> {
        let (ir, ty) = (self.ir, self.ir.ty(a));
        let (wrapped, fits) = match operation {
            // Shorter than the general form, and LLVM makes no intrinsic of them, which Oclgrind would lack.
            "add" if family == "saturating" && !ty.is_signed() => return Ok(ir.add(a, ir.min(b, ir.not(a))).into()),
            "sub" if family == "saturating" && !ty.is_signed() => return Ok(ir.sub(ir.max(a, b), b).into()),
            "div" | "rem" | "div_euclid" | "rem_euclid" => {
                let op = if operation.starts_with("div") { Binary::Div } else { Binary::Rem };
                let nonzero = if family == "checked" { ir.ne(b, ir.like(b, 0)) } else { self.check_nonzero(op, b) };
                let fits = ir.and(nonzero, self.quotient_fits(a, b));
                // Dividing by 1 gives what the least value over -1 wraps to.
                let divisor = ir.select(fits, b, ir.like(b, 1));
                (if operation.len() > 3 { self.euclid(op, a, divisor) } else { ir.binary(op, a, divisor) }, fits)
            }
            _ => self.wrapped(operation, a, b)?,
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
    fn wrapped(&mut self, operation: &str, a: ValueId, b: ValueId) -> Lowered<(ValueId, ValueId)> {
        let (ir, ty) = (self.ir, self.ir.ty(a));
        let (zero, one) = (ir.like(a, 0), ir.like(a, 1));
        let arithmetic = |op, a, b| (ir.binary(op, a, b), ir.fits(op, a, b));
        Ok(match operation {
            "add" => arithmetic(Binary::Add, a, b),
            "sub" => arithmetic(Binary::Sub, a, b),
            "mul" => arithmetic(Binary::Mul, a, b),
            "neg" => arithmetic(Binary::Sub, zero, a),
            "abs" => (self.wrapping_abs(a), ir.ne(a, ir.like(a, ty.least()))),
            "shl" => (self.wrapping_shift(Binary::Shl, a, b), self.shift_fits(a, b)),
            "shr" => (self.wrapping_shift(Binary::Shr, a, b), self.shift_fits(a, b)),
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
                arithmetic(Binary::Add, ir.select(ir.le(a, one), zero, below), one)
            }
            "pow" => self.power(a, b)?,
            _ => return self.unknown(operation),
        })
    }

    fn wrapping_abs(&self, a: ValueId) -> ValueId {
        self.ir.select(self.ir.lt(a, self.ir.like(a, 0)), self.ir.negate(a), a)
    }

    fn euclid(&self, op: Binary, a: ValueId, divisor: ValueId) -> ValueId {
        let ir = self.ir;
        let truncated = ir.binary(op, a, divisor);
        if !ir.ty(a).is_signed() {
            return truncated;
        }
        let adjusted = match op {
            Binary::Div => ir.sub(truncated, ir.select(ir.gt(divisor, ir.like(a, 0)), ir.like(a, 1), ir.like(a, -1))),
            _ => ir.add(truncated, self.wrapping_abs(divisor)),
        };
        ir.select(ir.lt(ir.rem(a, divisor), ir.like(a, 0)), adjusted, truncated)
    }

    /// Reverses the order of the groups of `smallest` bits, by swapping ever smaller halves.
    fn reverse_groups(&self, a: ValueId, smallest: u32) -> ValueId {
        let (ir, ty) = (self.ir, self.ir.ty(a));
        let widths = (smallest.ilog2()..ty.bits().ilog2()).map(|log| 1u32 << log);
        let reversed = widths.fold(ir.cast(a, ty.unsigned()), |bits, width| {
            let low_halves = ir.like(bits, ty.unsigned().greatest() / ((1 << width) + 1));
            let width = ir.like(bits, width.into());
            ir.or(ir.shl(ir.and(bits, low_halves), width), ir.and(ir.shr(bits, width), low_halves))
        });
        ir.cast(reversed, ty)
    }

    /// `base` to an unsigned power by repeated squaring, and for integers whether that is exact.
    pub(super) fn power(&mut self, base: ValueId, exponent: ValueId) -> Lowered<(ValueId, ValueId)> {
        let ir = self.ir;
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
        let round = |this: &mut Self, bit| {
            let rest = ir.shr(exponent, bit);
            this.when(ir.ne(ir.and(rest, one), zero), |_| multiply(result))?;
            this.when(ir.gt(rest, one), |_| multiply(square))
        };
        match ir.as_integer(exponent) {
            Some(known) => {
                (0..128 - known.leading_zeros()).try_for_each(|bit| round(self, ir.like(exponent, bit.into())))?
            }
            None => self.repeat_until(ir.sub(ir.like(exponent, 32), ir.call(Intrinsic::Clz, &[exponent])), round)?,
        }
        Ok((ir.get(result), ir.get(fits)))
    }

    fn logarithm(&mut self, a: ValueId, base: ValueId) -> Lowered<ValueId> {
        let ir = self.ir;
        let (rest, digits) = (ir.cell("rest", a), ir.cell("digits", ir.number(Primitive::U32, 0)));
        let exit = self.new_exit();
        self.forever(exit, Unroll::Auto, |this| {
            this.when(ir.lt(ir.get(rest), base), |this| this.leave(exit, &Value::unit()))?;
            ir.set(rest, ir.div(ir.get(rest), base));
            ir.set(digits, ir.add(ir.get(digits), ir.number(Primitive::U32, 1)));
            Ok(())
        })?;
        Ok(ir.get(digits))
    }

    /// Finds the root bit by bit, from the top.
    fn square_root(&mut self, a: ValueId) -> Lowered<ValueId> {
        let ir = self.ir;
        let half = i128::from(ir.ty(a).bits() / 2);
        let root = ir.cell("root", ir.like(a, 0));
        self.repeat_until(ir.like(a, half), |_, round| {
            let guess = ir.or(ir.get(root), ir.shr(ir.like(a, 1 << (half - 1)), round));
            ir.set(root, ir.select(ir.le(ir.mul(guess, guess), a), guess, ir.get(root)));
            Ok(())
        })?;
        Ok(ir.get(root))
    }
}
