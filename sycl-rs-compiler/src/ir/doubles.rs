//! Keeps `f64` out of kernels that compute in `f32`, since many devices lack it.
//!
//! Rust gives that type to a literal that is only cast, and has its constants in it. Arithmetic on such constants is
//! [folded](fold_double), with the functions that the host device calls. What is only handed on until it is cast is
//! [rounded at its source](round_doubles_early). Neither changes a result.
//!
//! Only lowering [folds](fold_call) an inexact function. Which operands a later pass finds to be constants depends on the
//! launch and on what the kernel is fused with, and the device's function may give other bits than std's.

use super::{Base, Binary, Class, Intrinsic, Op, Primitive, Program, Statement, ValueId, halves};

/// The leaf of an exact operation's result, if its operands are constants and it takes or gives an `f64`.
pub(super) fn fold_double(program: &Program, ty: Primitive, op: &Op) -> Option<u64> {
    let of = |value| program.as_double(value);
    match *op {
        Op::Negate(a) => Some((-of(a)?).to_bits()),
        Op::Binary(op, a, b) => binary(op, of(a)?, of(b)?),
        Op::Cast(a) | Op::Bits(a) if ty == Primitive::F64 => {
            let Op::Constant(leaf) = program[a].op else { return None };
            Some(match program[a].ty {
                _ if matches!(op, Op::Bits(_)) => leaf,
                Primitive::F32 => f64::from(f32::from_bits(leaf as u32)).to_bits(),
                half if half.is_half() => f64::from(halves::number_in(half, leaf)).to_bits(),
                integer => (integer.integer_in(leaf) as f64).to_bits(),
            })
        }
        Op::Cast(a) if ty == Primitive::F32 => Some(rounded_to_single(of(a)?.to_bits())),
        Op::Cast(a) if ty.is_half() => Some(halves::leaf_of(ty, of(a)?)),
        Op::Cast(a) => Some(ty.leaf_of((of(a)? as i128).clamp(ty.least(), ty.greatest()))),
        Op::Bits(a) => Some(of(a)?.to_bits()),
        Op::Call(intrinsic, ref operands) if intrinsic.is_exact() => fold_call(program, intrinsic, operands),
        _ => None,
    }
}

/// The leaf of what std's function gives, if the operands are `f64` constants.
pub(super) fn fold_call(program: &Program, intrinsic: Intrinsic, operands: &[ValueId]) -> Option<u64> {
    let operands: Vec<f64> = operands.iter().map(|&operand| program.as_double(operand)).collect::<Option<_>>()?;
    call(intrinsic, &operands).map(f64::to_bits)
}

fn binary(op: Binary, a: f64, b: f64) -> Option<u64> {
    Some(match op {
        Binary::Add => (a + b).to_bits(),
        Binary::Sub => (a - b).to_bits(),
        Binary::Mul => (a * b).to_bits(),
        Binary::Div => (a / b).to_bits(),
        Binary::Min => (if a < b || b.is_nan() { a } else { b }).to_bits(),
        Binary::Max => (if a > b || b.is_nan() { a } else { b }).to_bits(),
        Binary::Eq => (a == b).into(),
        Binary::Ne => (a != b).into(),
        Binary::Lt => (a < b).into(),
        Binary::Le => (a <= b).into(),
        Binary::Gt => (a > b).into(),
        Binary::Ge => (a >= b).into(),
        Binary::Rem | Binary::And | Binary::Or | Binary::Xor | Binary::Shl | Binary::Shr => return None,
    })
}

/// `None` for a function that std lacks.
fn call(intrinsic: Intrinsic, operands: &[f64]) -> Option<f64> {
    let x = operands[0];
    Some(match intrinsic {
        Intrinsic::Fabs => x.abs(),
        Intrinsic::Copysign => x.copysign(operands[1]),
        Intrinsic::Floor => x.floor(),
        Intrinsic::Ceil => x.ceil(),
        Intrinsic::Trunc => x.trunc(),
        Intrinsic::Round => x.round(),
        Intrinsic::Rint => x.round_ties_even(),
        Intrinsic::Fma => x.mul_add(operands[1], operands[2]),
        Intrinsic::Fmod => x % operands[1],
        Intrinsic::Sqrt => x.sqrt(),
        Intrinsic::Rsqrt => x.sqrt().recip(),
        Intrinsic::Cbrt => x.cbrt(),
        Intrinsic::Hypot => x.hypot(operands[1]),
        Intrinsic::Pow => x.powf(operands[1]),
        Intrinsic::Exp => x.exp(),
        Intrinsic::Exp2 => x.exp2(),
        Intrinsic::Expm1 => x.exp_m1(),
        Intrinsic::Log => x.ln(),
        Intrinsic::Log2 => x.log2(),
        Intrinsic::Log10 => x.log10(),
        Intrinsic::Log1p => x.ln_1p(),
        Intrinsic::Sin => x.sin(),
        Intrinsic::Cos => x.cos(),
        Intrinsic::Tan => x.tan(),
        Intrinsic::Asin => x.asin(),
        Intrinsic::Acos => x.acos(),
        Intrinsic::Atan => x.atan(),
        Intrinsic::Atan2 => x.atan2(operands[1]),
        Intrinsic::Sinh => x.sinh(),
        Intrinsic::Cosh => x.cosh(),
        Intrinsic::Tanh => x.tanh(),
        Intrinsic::Asinh => x.asinh(),
        Intrinsic::Acosh => x.acosh(),
        Intrinsic::Atanh => x.atanh(),
        _ => return None,
    })
}

/// From the leaf of an `f64`, that of it `as f32`.
pub(crate) fn rounded_to_single(leaf: u64) -> u64 {
    (f64::from_bits(leaf) as f32).to_bits().into()
}

/// Gives every `f64` the type `f32`, if all are constants, captures or exact conversions that the kernel only stores in
/// its variables, chooses between, negates and casts to `f32`. A launch must then round those captures.
pub(crate) fn round_doubles_early(program: &mut Program) {
    if program.contains(|statement| needs_precision(program, statement)) {
        return;
    }
    for value in program.values.iter_mut().filter(|value| value.ty == Primitive::F64) {
        value.ty = Primitive::F32;
        if let Op::Constant(leaf) = &mut value.op {
            *leaf = rounded_to_single(*leaf);
        }
    }
    for variable in program.variables.iter_mut().filter(|variable| variable.ty == Primitive::F64) {
        variable.ty = Primitive::F32;
        if let Class::Constant(leaves) = &mut variable.class {
            for leaf in leaves {
                *leaf = rounded_to_single(*leaf);
            }
        }
    }
    for parameter in program.parameters.iter_mut().filter(|parameter| parameter.ty == Primitive::F64) {
        parameter.ty = Primitive::F32;
    }
    program.validate_after("rounding doubles early");
}

/// Whether a statement would do something else if its `f64`s were already rounded to `f32`.
fn needs_precision(program: &Program, statement: &Statement) -> bool {
    let is_double = |value: ValueId| program[value].ty == Primitive::F64;
    if statement.access(program).is_some_and(|(address, _)| matches!(address.base, Base::Variable(_))) {
        return false;
    }
    match *statement {
        Statement::Let(value) => match program[value].op {
            Op::Select(..) | Op::Negate(_) | Op::Uniform(..) | Op::Pack(_) | Op::Lane(..) => false,
            // A 64-bit integer would be rounded once in place of twice.
            Op::Cast(from) if is_double(value) => program[from].ty.bytes() == Primitive::F64.bytes(),
            Op::Cast(from) if is_double(from) => program[value].ty != Primitive::F32,
            _ => statement.involves(program, Primitive::F64),
        },
        _ => statement.involves(program, Primitive::F64),
    }
}
