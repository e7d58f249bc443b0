//! `f16` and `bf16`, which lowering handles like any float, and which nothing after it sees.
//!
//! The builder expands each operation on them as it is made: into one on `f32`s, whose result is rounded. For `+`, `-`,
//! `*`, `/` and the square root that is the same as rounding once, since an `f32` has over twice their digits. What is
//! left only moves bits, so `store_as_bits` then gives it the type `u16`.

pub mod rounding;

use super::{Binary, Builder, Collective, Intrinsic, Op, Operands, Primitive, Program, ValueId};
use Primitive::{BF16, F16, F32, F64, U16, U32};

const SIGN: i128 = 0x8000;
/// The bits of an `f32` that a `bf16` lacks.
const BF16_SHIFT: i128 = 16;
const BF16_QUIET_BIT: i128 = 0x40;

/// The value of an operation with a result of type `ty`, if it computes with halves.
pub(super) fn expand(ir: &Builder, ty: Primitive, op: &Op) -> Option<ValueId> {
    let is_half = |value| ir.ty(value).is_half();
    Some(match *op {
        Op::Negate(a) if ty.is_half() => ir.bits(ir.xor(bits_of(ir, a), ir.number(U16, SIGN)), ty),
        Op::Binary(op, a, b) if is_half(a) => binary(ir, op, a, b),
        Op::Cast(a) if is_half(a) => ir.cast(widen(ir, a), ty),
        Op::Cast(a) if ty.is_half() => round(ir, odd_single(ir, a, ty), ty),
        Op::Call(Intrinsic::Staged, _) => return None,
        Op::Call(intrinsic, ref operands) if ty.is_half() => call(ir, intrinsic, operands, ty),
        Op::Collective(
            team,
            kind @ (Collective::Reduce(_) | Collective::InclusiveScan(_) | Collective::ExclusiveScan(_)),
            ref operands,
            location,
        ) if ty.is_half() => {
            round(ir, ir.evaluate(F32, 1, Op::Collective(team, kind, widen_all(ir, operands), location)), ty)
        }
        _ => return None,
    })
}

/// Ends lowering: every half becomes the `u16` of its bits.
pub(crate) fn store_as_bits(program: &mut Program) {
    let of_values = program.values.iter_mut().map(|value| &mut value.ty);
    let of_variables = program.variables.iter_mut().map(|variable| &mut variable.ty);
    let of_parameters = program.parameters.iter_mut().map(|parameter| &mut parameter.ty);
    for ty in of_values.chain(of_variables).chain(of_parameters) {
        *ty = ty.stored();
    }
}

/// The leaf of the half that is nearest to `number`.
pub(super) fn leaf_of(ty: Primitive, number: f64) -> u64 {
    let single = rounding::odd_single(number);
    if ty == F16 { rounding::f32_to_f16(single) } else { rounding::f32_to_bf16(single) }.into()
}

/// The number that the leaf of a half holds.
pub(super) fn number_in(ty: Primitive, leaf: u64) -> f32 {
    if ty == F16 { rounding::f16_to_f32(leaf as u16) } else { f32::from_bits((leaf as u32) << BF16_SHIFT) }
}

fn bits_of(ir: &Builder, half: ValueId) -> ValueId {
    let op = ir.program()[half].op.clone();
    match op {
        Op::Constant(leaf) => ir.constant(U16, leaf),
        Op::Bits(bits) if ir.ty(bits) == U16 => bits,
        _ => ir.bits(half, U16),
    }
}

/// The same number as an `f32`.
fn widen(ir: &Builder, half: ValueId) -> ValueId {
    let ty = ir.ty(half);
    let bits = bits_of(ir, half);
    match ir.as_integer(bits) {
        Some(leaf) => ir.constant(F32, number_in(ty, leaf as u64).to_bits().into()),
        None if ty == F16 => ir.call(Intrinsic::F16ToF32, &[bits]),
        None => ir.bits(ir.shl(ir.cast(bits, U32), ir.number(U32, BF16_SHIFT)), F32),
    }
}

fn widen_all(ir: &Builder, operands: &[ValueId]) -> Operands {
    operands.iter().map(|&operand| if ir.ty(operand).is_half() { widen(ir, operand) } else { operand }).collect()
}

/// The half that is nearest to an `f32`. A tie goes to the even one.
fn round(ir: &Builder, single: ValueId, ty: Primitive) -> ValueId {
    let op = ir.program()[single].op.clone();
    if let Op::Constant(leaf) = op {
        return ir.real(ty, f32::from_bits(leaf as u32).into());
    }
    if ty == F16 {
        return ir.bits(ir.call(Intrinsic::F32ToF16, &[single]), F16);
    }
    let word = |number| ir.number(U32, number);
    let bits = ir.bits(single, U32);
    let upper = ir.shr(bits, word(BF16_SHIFT));
    let under_half = word((1 << (BF16_SHIFT - 1)) - 1);
    let nearest = ir.shr(ir.add(ir.add(bits, under_half), ir.and(upper, word(1))), word(BF16_SHIFT));
    let rounded = ir.select(ir.ne(single, single), ir.or(upper, word(BF16_QUIET_BIT)), nearest);
    ir.bits(ir.cast(rounded, U16), BF16)
}

/// An `f32` that rounds to the same half of type `ty` as `number` does. [`rounding`] says how.
fn odd_single(ir: &Builder, number: ValueId, ty: Primitive) -> ValueId {
    let from = ir.ty(number);
    if from == F64 {
        let nearest = ir.cast(number, F32);
        let returned = ir.cast(nearest, F64);
        let magnitude = |double| ir.call(Intrinsic::Fabs, &[double]);
        let overshoots = ir.cast(ir.gt(magnitude(returned), magnitude(number)), U32);
        let is_inexact = ir.cast(ir.ne(returned, number), U32);
        return ir.bits(ir.or(ir.sub(ir.bits(nearest, U32), overshoots), is_inexact), F32);
    }
    // An integer that is no `f32` is far past the greatest `f16`.
    if from == F32 || from.bits() <= f32::MANTISSA_DIGITS || ty == F16 {
        return ir.cast(number, F32);
    }
    let unsigned = from.unsigned();
    let magnitude = ir.cast(ir.select(ir.lt(number, ir.like(number, 0)), ir.negate(number), number), unsigned);
    let leading_zeros = ir.call(Intrinsic::Clz, &[ir.or(magnitude, ir.number(unsigned, 1))]);
    let lost = ir.cast(ir.shr(ir.number(unsigned, unsigned.greatest() >> f32::MANTISSA_DIGITS), leading_zeros), from);
    let carried = ir.add(ir.and(number, lost), lost);
    ir.cast(ir.and(ir.or(number, carried), ir.not(lost)), F32)
}

fn binary(ir: &Builder, op: Binary, a: ValueId, b: ValueId) -> ValueId {
    let ty = ir.ty(a);
    let intrinsic = match (op, ty) {
        (Binary::Add, F16) => Intrinsic::F16Add,
        (Binary::Sub, F16) => Intrinsic::F16Sub,
        (Binary::Mul, F16) => Intrinsic::F16Mul,
        // Of two zeros, the `half` crate takes the left one.
        (Binary::Min | Binary::Max, _) => return round(ir, ir.binary(op, widen(ir, b), widen(ir, a)), ty),
        _ if op.compares() => return ir.binary(op, widen(ir, a), widen(ir, b)),
        _ => return round(ir, ir.binary(op, widen(ir, a), widen(ir, b)), ty),
    };
    ir.bits(ir.call(intrinsic, &[bits_of(ir, a), bits_of(ir, b)]), F16)
}

fn call(ir: &Builder, intrinsic: Intrinsic, operands: &[ValueId], ty: Primitive) -> ValueId {
    let bits = |at: usize| bits_of(ir, operands[at]);
    let magnitude = || ir.and(bits(0), ir.number(U16, !SIGN));
    match intrinsic {
        Intrinsic::Fabs => ir.bits(magnitude(), ty),
        Intrinsic::Copysign => ir.bits(ir.or(magnitude(), ir.and(bits(1), ir.number(U16, SIGN))), ty),
        Intrinsic::Nextafter => next_after(ir, operands[0], operands[1]),
        Intrinsic::Fma if ty == F16 => ir.bits(ir.call(Intrinsic::F16Fma, &[bits(0), bits(1), bits(2)]), F16),
        Intrinsic::Fma => round(ir, ir.call(Intrinsic::OddFma, &widen_all(ir, operands)), ty),
        _ => round(ir, ir.call(intrinsic, &widen_all(ir, operands)), ty),
    }
}

fn next_after(ir: &Builder, start: ValueId, toward: ValueId) -> ValueId {
    let ty = ir.ty(start);
    let zero = ir.like(start, 0);
    let one = ir.number(U16, 1);
    let bits = bits_of(ir, start);
    let grows = ir.eq(ir.lt(start, toward), ir.gt(start, zero));
    let neighbour = ir.select(grows, ir.add(bits, one), ir.sub(bits, one));
    let least = ir.or(ir.and(bits_of(ir, toward), ir.number(U16, SIGN)), one);
    let next = ir.bits(ir.select(ir.eq(start, zero), least, neighbour), ty);
    let are_apart = ir.or(ir.lt(start, toward), ir.gt(start, toward));
    ir.select(are_apart, next, ir.select(ir.ne(start, start), start, toward))
}
