//! The IR's pure operations on leaves. Each is chosen once, so that running it decides nothing.

use crate::compiler::ir::halves::rounding::{f16_to_f32, f32_to_f16, odd_fma};
use crate::compiler::ir::{Atomic, Binary, Intrinsic, Primitive, TypeClass};
use crate::lang::Float;
use libm::Libm;

/// Takes three leaves, of which it may ignore some, and [`Function::spare`].
type Body = fn(u64, u64, u64, u32) -> u64;

/// What an instruction computes. A type is that of its first operand, or of what a `Select` chooses.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Operation {
    /// A load of a variable.
    Copy(Primitive),
    /// A store to a variable. Without a mask, it may also change what inactive items have there.
    Assign {
        ty: Primitive,
        needs_mask: bool,
    },
    /// Whether either operand is not zero.
    Either,
    Select(Primitive),
    Not(Primitive),
    Negate(Primitive),
    Successor(Primitive),
    Binary(Binary, Primitive),
    Fits(Binary, Primitive),
    Cast {
        from: Primitive,
        to: Primitive,
    },
    Call(Intrinsic, Primitive),
}

impl Operation {
    pub fn function(self) -> Function {
        match self {
            Self::Copy(_) | Self::Assign { .. } => Function::COPY,
            Self::Either => Function::EITHER,
            Self::Select(_) => Function::SELECT,
            Self::Not(ty) => Function::not(ty),
            Self::Negate(ty) => Function::negate(ty),
            Self::Successor(ty) => Function::successor(ty),
            Self::Binary(op, ty) => Function::binary(op, ty),
            Self::Fits(op, ty) => Function::fits(op, ty),
            Self::Cast { from, to } => Function::cast(from, to),
            Self::Call(intrinsic, ty) => Function::intrinsic(intrinsic, ty),
        }
    }

    /// The number of its operands.
    pub fn arity(self) -> usize {
        match self {
            Self::Select(_) => 3,
            Self::Either | Self::Binary(..) | Self::Fits(..) => 2,
            Self::Call(intrinsic, _) => intrinsic.signature().operands.len(),
            _ => 1,
        }
    }

    pub fn result(self) -> Primitive {
        match self {
            Self::Binary(op, _) if op.compares() => Primitive::Bool,
            Self::Either | Self::Fits(..) => Primitive::Bool,
            Self::Call(intrinsic, _) if let TypeClass::Only(ty) = intrinsic.signature().result => ty,
            Self::Copy(ty)
            | Self::Assign { ty, .. }
            | Self::Select(ty)
            | Self::Not(ty)
            | Self::Negate(ty)
            | Self::Successor(ty)
            | Self::Binary(_, ty)
            | Self::Cast { to: ty, .. }
            | Self::Call(_, ty) => ty,
        }
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Function {
    body: Body,
    /// The bits of a leaf that its integer type does not use.
    spare: u32,
    /// The bits of the result's type.
    kept: u64,
}

#[inline(always)]
fn signed(leaf: u64, spare: u32) -> i64 {
    (leaf << spare) as i64 >> spare
}

/// A float type, as leaves hold it.
trait Real: Copy {
    fn of(leaf: u64) -> Self;
    fn leaf(self) -> u64;
}

impl Real for f32 {
    #[inline(always)]
    fn of(leaf: u64) -> Self {
        Self::from_bits(leaf as u32)
    }

    #[inline(always)]
    fn leaf(self) -> u64 {
        self.to_bits() as u64
    }
}

impl Real for f64 {
    #[inline(always)]
    fn of(leaf: u64) -> Self {
        Self::from_bits(leaf)
    }

    #[inline(always)]
    fn leaf(self) -> u64 {
        self.to_bits()
    }
}

/// From the leaf of an `f16`.
fn widened(leaf: u64) -> f32 {
    f16_to_f32(leaf as u16)
}

/// To the leaf of an `f16`.
fn rounded(single: f32) -> u64 {
    f32_to_f16(single).into()
}

/// Evaluates the expression with `$F` as the float type that `$ty` names.
macro_rules! with_float {
    ($ty:expr, $F:ident => $body:expr) => {
        if $ty == Primitive::F32 {
            type $F = f32;
            $body
        } else {
            type $F = f64;
            $body
        }
    };
}

fn integer_binary(op: Binary, is_signed: bool) -> Body {
    match (op, is_signed) {
        (Binary::Add, _) => |a, b, _, _| a.wrapping_add(b),
        (Binary::Sub, _) => |a, b, _, _| a.wrapping_sub(b),
        (Binary::Mul, _) => |a, b, _, _| a.wrapping_mul(b),
        (Binary::And, _) => |a, b, _, _| a & b,
        (Binary::Or, _) => |a, b, _, _| a | b,
        (Binary::Xor, _) => |a, b, _, _| a ^ b,
        (Binary::Shl, _) => |a, b, _, _| a << (b & 63),
        (Binary::Eq, _) => |a, b, _, _| (a == b) as u64,
        (Binary::Ne, _) => |a, b, _, _| (a != b) as u64,
        (Binary::Div, false) => |a, b, _, _| a.checked_div(b).unwrap_or(0),
        (Binary::Rem, false) => |a, b, _, _| a.checked_rem(b).unwrap_or(0),
        (Binary::Shr, false) => |a, b, _, _| a >> (b & 63),
        (Binary::Min, false) => |a, b, _, _| a.min(b),
        (Binary::Max, false) => |a, b, _, _| a.max(b),
        (Binary::Lt, false) => |a, b, _, _| (a < b) as u64,
        (Binary::Le, false) => |a, b, _, _| (a <= b) as u64,
        (Binary::Gt, false) => |a, b, _, _| (a > b) as u64,
        (Binary::Ge, false) => |a, b, _, _| (a >= b) as u64,
        (Binary::Div, true) => |a, b, _, s| signed(a, s).checked_div(signed(b, s)).unwrap_or(0) as u64,
        (Binary::Rem, true) => |a, b, _, s| signed(a, s).checked_rem(signed(b, s)).unwrap_or(0) as u64,
        (Binary::Shr, true) => |a, b, _, s| (signed(a, s) >> (b & 63)) as u64,
        (Binary::Min, true) => |a, b, _, s| signed(a, s).min(signed(b, s)) as u64,
        (Binary::Max, true) => |a, b, _, s| signed(a, s).max(signed(b, s)) as u64,
        (Binary::Lt, true) => |a, b, _, s| (signed(a, s) < signed(b, s)) as u64,
        (Binary::Le, true) => |a, b, _, s| (signed(a, s) <= signed(b, s)) as u64,
        (Binary::Gt, true) => |a, b, _, s| (signed(a, s) > signed(b, s)) as u64,
        (Binary::Ge, true) => |a, b, _, s| (signed(a, s) >= signed(b, s)) as u64,
    }
}

fn float_binary(op: Binary, ty: Primitive) -> Body {
    with_float!(ty, F => match op {
        Binary::Add => |a, b, _, _| (F::of(a) + F::of(b)).leaf(),
        Binary::Sub => |a, b, _, _| (F::of(a) - F::of(b)).leaf(),
        Binary::Mul => |a, b, _, _| (F::of(a) * F::of(b)).leaf(),
        Binary::Div => |a, b, _, _| (F::of(a) / F::of(b)).leaf(),
        Binary::Rem => |a, b, _, _| (F::of(a) % F::of(b)).leaf(),
        Binary::Min => |a, b, _, _| if F::of(a) < F::of(b) || F::of(b).is_nan() { a } else { b },
        Binary::Max => |a, b, _, _| if F::of(a) > F::of(b) || F::of(b).is_nan() { a } else { b },
        Binary::Eq => |a, b, _, _| (F::of(a) == F::of(b)) as u64,
        Binary::Ne => |a, b, _, _| (F::of(a) != F::of(b)) as u64,
        Binary::Lt => |a, b, _, _| (F::of(a) < F::of(b)) as u64,
        Binary::Le => |a, b, _, _| (F::of(a) <= F::of(b)) as u64,
        Binary::Gt => |a, b, _, _| (F::of(a) > F::of(b)) as u64,
        Binary::Ge => |a, b, _, _| (F::of(a) >= F::of(b)) as u64,
        Binary::And | Binary::Or | Binary::Xor | Binary::Shl | Binary::Shr => integer_binary(op, false),
    })
}

impl Function {
    pub const COPY: Self = Self::whole(|a, _, _, _| a);
    pub const EITHER: Self = Self::whole(|a, b, _, _| ((a | b) != 0) as u64);
    pub const SELECT: Self = Self::whole(|condition, a, b, _| if condition != 0 { a } else { b });

    const fn whole(body: Body) -> Self {
        Self { body, spare: 0, kept: u64::MAX }
    }

    /// A function on the integer type `ty`, or one that needs none, whose result has the type `result`.
    fn new(ty: Primitive, result: Primitive, body: Body) -> Self {
        let kept = if result == Primitive::Bool { 1 } else { result.leaf_of(-1) };
        Self { body, spare: 64 - ty.bits(), kept }
    }

    #[inline(always)]
    pub fn apply(&self, a: u64, b: u64, c: u64) -> u64 {
        (self.body)(a, b, c, self.spare) & self.kept
    }

    pub fn not(ty: Primitive) -> Self {
        Self::new(ty, ty, |a, _, _, _| !a)
    }

    pub fn negate(ty: Primitive) -> Self {
        Self::new(ty, ty, if ty.is_float() { |a, _, _, s| a ^ (1 << (63 - s)) } else { |a, _, _, _| a.wrapping_neg() })
    }

    pub fn successor(ty: Primitive) -> Self {
        Self::new(ty, ty, |a, _, _, _| a.wrapping_add(1))
    }

    pub fn binary(op: Binary, ty: Primitive) -> Self {
        let body = if ty.is_float() { float_binary(op, ty) } else { integer_binary(op, ty.is_signed()) };
        Self::new(ty, if op.compares() { Primitive::Bool } else { ty }, body)
    }

    /// An operand that is moved to the top of its leaf overflows the leaf just when it would overflow its type.
    pub fn fits(op: Binary, ty: Primitive) -> Self {
        let body: Body = match (op, ty.is_signed()) {
            (Binary::Add, false) => |a, b, _, s| !(a << s).overflowing_add(b << s).1 as u64,
            (Binary::Sub, false) => |a, b, _, _| (a >= b) as u64,
            (_, false) => |a, b, _, s| !(a << s).overflowing_mul(b).1 as u64,
            (Binary::Add, true) => |a, b, _, s| !((a << s) as i64).overflowing_add((b << s) as i64).1 as u64,
            (Binary::Sub, true) => |a, b, _, s| !((a << s) as i64).overflowing_sub((b << s) as i64).1 as u64,
            (_, true) => |a, b, _, s| !((a << s) as i64).overflowing_mul(signed(b, s)).1 as u64,
        };
        Self::new(ty, Primitive::Bool, body)
    }

    pub fn cast(from: Primitive, to: Primitive) -> Self {
        let body: Body = match (from.is_float(), to.is_float()) {
            (true, true) => with_float!(from, F => with_float!(to, G => |a, _, _, _| (F::of(a) as G).leaf())),
            (true, false) if to.is_signed() => {
                with_float!(from, F => |a, _, _, s| (F::of(a) as i64).clamp(i64::MIN >> s, i64::MAX >> s) as u64)
            }
            (true, false) => with_float!(from, F => |a, _, _, s| (F::of(a) as u64).min(u64::MAX >> s)),
            (false, true) if from.is_signed() => with_float!(to, F => |a, _, _, s| (signed(a, s) as F).leaf()),
            (false, true) => with_float!(to, F => |a, _, _, _| (a as F).leaf()),
            (false, false) if to == Primitive::Bool => |a, _, _, _| (a != 0) as u64,
            (false, false) if from.is_signed() => |a, _, _, s| signed(a, s) as u64,
            (false, false) => |a, _, _, _| a,
        };
        Self::new(if from.is_float() { to } else { from }, to, body)
    }

    /// An intrinsic whose first operand has the type `ty`. Those of floats are what the host device calls.
    pub fn intrinsic(intrinsic: Intrinsic, ty: Primitive) -> Self {
        macro_rules! of_one {
            ($F:ident => $function:expr) => {
                with_float!(ty, $F => |a, _, _, _| $function($F::of(a)).leaf())
            };
        }
        macro_rules! of_two {
            ($F:ident => $function:expr) => {
                with_float!(ty, $F => |a, b, _, _| $function($F::of(a), $F::of(b)).leaf())
            };
        }
        let body: Body = match intrinsic {
            Intrinsic::Fabs => of_one!(F => F::abs),
            Intrinsic::Floor => of_one!(F => F::floor),
            Intrinsic::Ceil => of_one!(F => F::ceil),
            Intrinsic::Round => of_one!(F => F::round),
            Intrinsic::Rint => of_one!(F => F::round_ties_even),
            Intrinsic::Trunc => of_one!(F => F::trunc),
            Intrinsic::Sqrt | Intrinsic::NativeSqrt => of_one!(F => F::sqrt),
            Intrinsic::Cbrt => of_one!(F => F::cbrt),
            Intrinsic::Exp | Intrinsic::NativeExp => of_one!(F => F::exp),
            Intrinsic::Exp2 | Intrinsic::NativeExp2 => of_one!(F => F::exp2),
            Intrinsic::Exp10 | Intrinsic::NativeExp10 => of_one!(F => Libm::<F>::exp10),
            Intrinsic::Expm1 => of_one!(F => F::exp_m1),
            Intrinsic::Log | Intrinsic::NativeLog => of_one!(F => F::ln),
            Intrinsic::Log2 | Intrinsic::NativeLog2 => of_one!(F => F::log2),
            Intrinsic::Log10 | Intrinsic::NativeLog10 => of_one!(F => F::log10),
            Intrinsic::Log1p => of_one!(F => F::ln_1p),
            Intrinsic::Sin | Intrinsic::NativeSin => of_one!(F => F::sin),
            Intrinsic::Cos | Intrinsic::NativeCos => of_one!(F => F::cos),
            Intrinsic::Tan | Intrinsic::NativeTan => of_one!(F => F::tan),
            Intrinsic::Asin => of_one!(F => F::asin),
            Intrinsic::Acos => of_one!(F => F::acos),
            Intrinsic::Atan => of_one!(F => F::atan),
            Intrinsic::Sinh => of_one!(F => F::sinh),
            Intrinsic::Cosh => of_one!(F => F::cosh),
            Intrinsic::Tanh => of_one!(F => F::tanh),
            Intrinsic::Asinh => of_one!(F => Float::asinh),
            Intrinsic::Acosh => of_one!(F => Float::acosh),
            Intrinsic::Atanh => of_one!(F => Float::atanh),
            Intrinsic::Erf => of_one!(F => Libm::<F>::erf),
            Intrinsic::Erfc => of_one!(F => Libm::<F>::erfc),
            Intrinsic::Tgamma => of_one!(F => Libm::<F>::tgamma),
            Intrinsic::Lgamma => of_one!(F => Libm::<F>::lgamma),
            Intrinsic::Pow | Intrinsic::NativePowr => of_two!(F => F::powf),
            Intrinsic::NativeDivide => float_binary(Binary::Div, ty),
            Intrinsic::Copysign => of_two!(F => F::copysign),
            Intrinsic::Hypot => of_two!(F => F::hypot),
            Intrinsic::Atan2 => of_two!(F => F::atan2),
            Intrinsic::Fdim => of_two!(F => Libm::<F>::fdim),
            Intrinsic::Remainder => of_two!(F => Libm::<F>::remainder),
            Intrinsic::Nextafter => of_two!(F => Libm::<F>::nextafter),
            Intrinsic::Fmod => of_two!(F => std::ops::Rem::rem),
            Intrinsic::Rsqrt | Intrinsic::NativeRsqrt => {
                with_float!(ty, F => |a, _, _, _| F::of(a).sqrt().recip().leaf())
            }
            Intrinsic::Logb => with_float!(ty, F => |a, _, _, _| (Libm::<F>::ilogb(F::of(a)) as F).leaf()),
            Intrinsic::Ldexp => with_float!(ty, F => |a, b, _, _| Libm::<F>::ldexp(F::of(a), b as i32).leaf()),
            Intrinsic::Fma => with_float!(ty, F => |a, b, c, _| F::of(a).mul_add(F::of(b), F::of(c)).leaf()),
            Intrinsic::Popcount => |a, _, _, _| a.count_ones().into(),
            Intrinsic::Clz => |a, _, _, s| (a.leading_zeros() - s).into(),
            Intrinsic::Rotate => |a, b, _, s| {
                let (bits, left) = (64 - s, b as u32 % (64 - s));
                a << left | a.checked_shr(bits - left).unwrap_or(0)
            },
            Intrinsic::MulHi if ty.is_signed() => {
                |a, b, _, s| ((i128::from(signed(a, s)) * i128::from(signed(b, s))) >> (64 - s)) as u64
            }
            Intrinsic::MulHi => |a, b, _, s| ((u128::from(a) * u128::from(b)) >> (64 - s)) as u64,
            Intrinsic::F16ToF32 => return Self::whole(|a, _, _, _| widened(a).leaf()),
            Intrinsic::F32ToF16 => |a, _, _, _| rounded(f32::of(a)),
            Intrinsic::F16Add => |a, b, _, _| rounded(widened(a) + widened(b)),
            Intrinsic::F16Sub => |a, b, _, _| rounded(widened(a) - widened(b)),
            Intrinsic::F16Mul => |a, b, _, _| rounded(widened(a) * widened(b)),
            Intrinsic::F16Fma => |a, b, c, _| rounded(odd_fma(widened(a), widened(b), widened(c))),
            Intrinsic::OddFma => |a, b, c, _| odd_fma(f32::of(a), f32::of(b), f32::of(c)).leaf(),
            Intrinsic::Opaque | Intrinsic::Staged => return Self::COPY,
        };
        Self::new(ty, ty, body)
    }

    /// The new value of an element, from its old one and the operation's operands.
    pub fn atomic(op: Atomic, ty: Primitive) -> Self {
        match op {
            Atomic::Load => Self::COPY,
            Atomic::Swap => Self::whole(|_, new, _, _| new),
            Atomic::CompareExchange => Self::whole(|old, expected, new, _| if old == expected { new } else { old }),
            Atomic::Update(op) => Self::binary(op, ty),
        }
    }
}
