//! Which operations have a loop. The others go lane by lane through the interpreter's functions, which also define what
//! each loop must give.

use super::{Body, CHUNK, InstructionSet, Lane, Loop, Mask, Stream, Width, conjure, each_chunk, each_lane, maths};
use crate::backend::interpreter::arithmetic::Operation;
use crate::compiler::ir::{Binary, Intrinsic, Primitive};
use std::marker::PhantomData;

pub(in super::super) struct Vectorised {
    pub body: Loop,
    /// Leaves that it takes after the operation's own operands.
    pub constants: Vec<u64>,
    /// Its last bits may differ from those of the interpreter's function.
    pub is_approximate: bool,
}

impl From<Loop> for Vectorised {
    fn from(body: Loop) -> Self {
        Self { body, constants: Vec::new(), is_approximate: false }
    }
}

impl Loop {
    fn with(self, constants: &[u64]) -> Vectorised {
        Vectorised { constants: constants.into(), ..self.into() }
    }
}

/// Evaluates the expression with `$T` as the first type for a primitive of up to 32 bits, and else as the second.
macro_rules! by_size {
    ($ty:expr, $T:ident = $word:ty | $long:ty => $body:expr) => {
        if $ty.bytes() <= 4 {
            type $T = $word;
            $body
        } else {
            type $T = $long;
            $body
        }
    };
}

/// Comparisons are only `Eq`, `Ne`, `Lt` and `Le`.
pub(in super::super) fn vectorised(set: InstructionSet, operation: Operation) -> Option<Vectorised> {
    Some(match operation {
        Operation::Select(ty) => select(set, Width::of(ty)).into(),
        Operation::Not(Primitive::Bool) => bitwise(|a, _, _| !a).into(),
        Operation::Not(ty) => unsigned(set, Binary::Xor, ty)?.with(&[ty.leaf_of(-1)]),
        Operation::Negate(ty) if ty.is_float() => unsigned(set, Binary::Xor, ty)?.with(&[1 << (ty.bits() - 1)]),
        Operation::Negate(ty) if ty.bytes() >= 4 => unsigned(set, Binary::Mul, ty)?.with(&[ty.leaf_of(-1)]),
        Operation::Successor(ty) if ty.bytes() >= 4 => unsigned(set, Binary::Add, ty)?.with(&[1]),
        Operation::Binary(op, Primitive::Bool) => logical(op)?.into(),
        Operation::Binary(op, ty) if ty.is_float() => float(set, op, ty)?.into(),
        Operation::Binary(op, ty) => integer(set, op, ty)?,
        Operation::Fits(op, ty) if ty.bytes() >= 4 => fits(set, op, ty)?.into(),
        Operation::Cast { from, to } => cast(set, from, to)?,
        Operation::Call(intrinsic, ty) if ty.is_float() => float_intrinsic(set, intrinsic.precise(), ty)?,
        Operation::Call(Intrinsic::Rotate, ty) if ty.bytes() >= 4 => {
            by_size!(ty, T = u32 | u64 => set.exact(|a: T, b: T, ()| a.rotate_left((b % T::BITS as T) as _))).into()
        }
        Operation::Call(Intrinsic::MulHi, Primitive::U32) => {
            set.exact(|a: u32, b: u32, ()| ((a as u64 * b as u64) >> 32) as u32).into()
        }
        Operation::Call(Intrinsic::Popcount, ty) if ty.bytes() <= 4 => {
            set.exact(|a: u32, (), ()| a.count_ones()).into()
        }
        _ => return None,
    })
}

/// A function of `bool`s, a word at a time. No register of them repeats a chunk.
struct Bitwise<F>(PhantomData<F>);

impl<F: Fn(u64, u64, u64) -> u64 + Copy> Body for Bitwise<F> {
    type Arguments = [Stream; 3];

    unsafe fn run<const VECTOR_BYTES: usize>(to: *mut u8, operands: &[Stream; 3], parts: u64) {
        let [a, b, c] = *operands;
        let lanes = (u64::BITS - parts.leading_zeros()) as usize * CHUNK;
        for word in 0..Mask::words_for(lanes) {
            // SAFETY: a mask has whole words, and a register has room for far more than a bit a lane.
            unsafe {
                let read = |operand: Stream| operand.start.cast::<u64>().add(word).read_unaligned();
                to.cast::<u64>().add(word).write_unaligned(conjure::<F>()(read(a), read(b), read(c)));
            }
        }
    }
}

pub(super) fn bitwise<F: Fn(u64, u64, u64) -> u64 + Copy>(_: F) -> Loop {
    Loop { body: Bitwise::<F>::run::<16>, operands: [Width::Bit; 3], result: Width::Bit }
}

pub(super) fn select(set: InstructionSet, width: Width) -> Loop {
    match width {
        Width::Bit => bitwise(|condition, a, b| condition & a | !condition & b),
        Width::Word => set.exact(|condition: bool, a: u32, b: u32| if condition { a } else { b }),
        Width::Long => set.exact(|condition: bool, a: u64, b: u64| if condition { a } else { b }),
    }
}

pub(super) fn less<T: Lane + PartialOrd>(set: InstructionSet) -> Loop {
    set.exact(|a: T, b: T, ()| a < b)
}

fn logical(op: Binary) -> Option<Loop> {
    Some(match op {
        Binary::And => bitwise(|a, b, _| a & b),
        Binary::Or => bitwise(|a, b, _| a | b),
        Binary::Xor | Binary::Ne => bitwise(|a, b, _| a ^ b),
        Binary::Eq => bitwise(|a, b, _| !(a ^ b)),
        _ => return None,
    })
}

fn integer(set: InstructionSet, op: Binary, ty: Primitive) -> Option<Vectorised> {
    let depends_on_sign =
        matches!(op, Binary::Div | Binary::Rem | Binary::Shr | Binary::Min | Binary::Max | Binary::Lt | Binary::Le);
    let narrow = match op {
        _ if depends_on_sign && ty.is_signed() => {
            return signed(set, op, ty).filter(|_| ty.bytes() >= 4).map(Into::into);
        }
        Binary::Add if ty.bytes() < 4 => set.exact(|a: u32, b: u32, kept: u32| a.wrapping_add(b) & kept),
        Binary::Sub if ty.bytes() < 4 => set.exact(|a: u32, b: u32, kept: u32| a.wrapping_sub(b) & kept),
        Binary::Mul if ty.bytes() < 4 => set.exact(|a: u32, b: u32, kept: u32| a.wrapping_mul(b) & kept),
        Binary::Shl if ty.bytes() < 4 => set.exact(|a: u32, b: u32, kept: u32| a.wrapping_shl(b) & kept),
        _ => return unsigned(set, op, ty).map(Into::into),
    };
    Some(narrow.with(&[ty.leaf_of(-1)]))
}

/// The operation on the unsigned integer of a type's width in a register.
fn unsigned(set: InstructionSet, op: Binary, ty: Primitive) -> Option<Loop> {
    Some(match (op, Width::of(ty)) {
        (Binary::Div, Width::Word) => set.exact(|a: u32, b: u32, ()| quotient(a.into(), b.into())),
        (Binary::Rem, Width::Word) => {
            set.exact(|a: u32, b: u32, ()| a.wrapping_sub(quotient(a.into(), b.into()).wrapping_mul(b)))
        }
        (Binary::Div, _) => long_division::<false>(set),
        (Binary::Rem, _) => long_division::<true>(set),
        _ => by_size!(ty, T = u32 | u64 => match op {
            Binary::Add => set.exact(|a: T, b: T, ()| a.wrapping_add(b)),
            Binary::Sub => set.exact(|a: T, b: T, ()| a.wrapping_sub(b)),
            Binary::Mul => set.exact(|a: T, b: T, ()| a.wrapping_mul(b)),
            Binary::And => set.exact(|a: T, b: T, ()| a & b),
            Binary::Or => set.exact(|a: T, b: T, ()| a | b),
            Binary::Xor => set.exact(|a: T, b: T, ()| a ^ b),
            Binary::Shl => set.exact(|a: T, b: T, ()| a << (b % T::BITS as T)),
            Binary::Shr => set.exact(|a: T, b: T, ()| a >> (b % T::BITS as T)),
            Binary::Min => set.exact(|a: T, b: T, ()| a.min(b)),
            Binary::Max => set.exact(|a: T, b: T, ()| a.max(b)),
            Binary::Eq => set.exact(|a: T, b: T, ()| a == b),
            Binary::Ne => set.exact(|a: T, b: T, ()| a != b),
            Binary::Lt => less::<T>(set),
            Binary::Le => set.exact(|a: T, b: T, ()| a <= b),
            _ => return None,
        }),
    })
}

fn signed(set: InstructionSet, op: Binary, ty: Primitive) -> Option<Loop> {
    Some(match (op, ty) {
        (Binary::Div, Primitive::I32) => set.exact(|a: i32, b: i32, ()| quotient(a.into(), b.into())),
        (Binary::Rem, Primitive::I32) => {
            set.exact(|a: i32, b: i32, ()| a.wrapping_sub((quotient(a.into(), b.into()) as i32).wrapping_mul(b)))
        }
        _ => by_size!(ty, T = i32 | i64 => match op {
            Binary::Shr => set.exact(|a: T, b: T, ()| a >> (b & (T::BITS as T - 1))),
            Binary::Min => set.exact(|a: T, b: T, ()| a.min(b)),
            Binary::Max => set.exact(|a: T, b: T, ()| a.max(b)),
            Binary::Lt => less::<T>(set),
            Binary::Le => set.exact(|a: T, b: T, ()| a <= b),
            _ => return None,
        }),
    })
}

/// Adding it to a whole number below 2^51 leaves that number in the low bits.
const LOW_BITS: f64 = (3u64 << 51) as f64;

/// Of two integers of 32 bits. Their rounded quotient cannot reach the next whole number, so it is exact.
#[inline(always)]
fn quotient(dividend: f64, divisor: f64) -> u32 {
    ((dividend / divisor).trunc() + LOW_BITS).to_bits() as u32
}

/// Indices seldom need more than 32 bits, and processors have no vector division of integers.
struct LongDivision<const REMAINDER: bool>;

impl<const REMAINDER: bool> Body for LongDivision<REMAINDER> {
    type Arguments = [Stream; 3];

    #[inline(always)]
    unsafe fn run<const VECTOR_BYTES: usize>(to: *mut u8, operands: &[Stream; 3], parts: u64) {
        #[inline(never)]
        fn slowly<const REMAINDER: bool>(a: [u64; CHUNK], b: [u64; CHUNK]) -> [u64; CHUNK] {
            each_lane!(lane => if REMAINDER { a[lane].checked_rem(b[lane]) } else { a[lane].checked_div(b[lane]) }.unwrap_or(0))
        }
        for chunk in each_chunk(parts) {
            // SAFETY: the caller promises these chunks.
            let [a, b] = [0, 1].map(|at| unsafe { u64::load(operands[at].chunk(chunk, Width::Long)) });
            let all_bits = (0..CHUNK).fold(0, |bits, lane| bits | a[lane] | b[lane]);
            let results = match u32::try_from(all_bits) {
                Ok(_) => each_lane!(lane => {
                    let whole = quotient((a[lane] as u32).into(), (b[lane] as u32).into());
                    u64::from(if REMAINDER { (a[lane] as u32).wrapping_sub(whole.wrapping_mul(b[lane] as u32)) } else { whole })
                }),
                Err(_) => slowly::<REMAINDER>(a, b),
            };
            // SAFETY: as above.
            unsafe { u64::store(to.add(chunk * Width::Long.chunk_bytes()), results) };
        }
    }
}

fn long_division<const REMAINDER: bool>(set: InstructionSet) -> Loop {
    Loop { body: set.compile::<LongDivision<REMAINDER>>(), operands: [Width::Long; 3], result: Width::Long }
}

fn fits(set: InstructionSet, op: Binary, ty: Primitive) -> Option<Loop> {
    Some(match (op, ty.is_signed()) {
        (Binary::Add, false) => by_size!(ty, T = u32 | u64 => set.exact(|a: T, b: T, ()| a <= !b)),
        (Binary::Sub, false) => by_size!(ty, T = u32 | u64 => set.exact(|a: T, b: T, ()| a >= b)),
        (Binary::Add, true) if ty.bytes() == 4 => set.exact(|a: i32, b: i32, ()| (a.wrapping_add(b) < a) == (b < 0)),
        (Binary::Sub, true) if ty.bytes() == 4 => set.exact(|a: i32, b: i32, ()| (a.wrapping_sub(b) > a) == (b < 0)),
        _ => return None,
    })
}

fn float(set: InstructionSet, op: Binary, ty: Primitive) -> Option<Loop> {
    Some(by_size!(ty, T = f32 | f64 => match op {
        Binary::Add => set.exact(|a: T, b: T, ()| a + b),
        Binary::Sub => set.exact(|a: T, b: T, ()| a - b),
        Binary::Mul => set.exact(|a: T, b: T, ()| a * b),
        Binary::Div => set.exact(|a: T, b: T, ()| a / b),
        Binary::Min => set.exact(|a: T, b: T, ()| if (a < b) | b.is_nan() { a } else { b }),
        Binary::Max => set.exact(|a: T, b: T, ()| if (a > b) | b.is_nan() { a } else { b }),
        Binary::Eq => set.exact(|a: T, b: T, ()| a == b),
        Binary::Ne => set.exact(|a: T, b: T, ()| a != b),
        Binary::Lt => less::<T>(set),
        Binary::Le => set.exact(|a: T, b: T, ()| a <= b),
        _ => return None,
    }))
}

/// `(a first b) second c`, where each is an addition, a subtraction or a multiplication of floats.
#[derive(Clone, Copy)]
pub(in super::super) struct Pair {
    pub ty: Primitive,
    pub first: Binary,
    pub second: Binary,
    /// The second is a subtraction from `c`.
    pub is_swapped: bool,
}

impl Pair {
    /// A small one, which differs between the pairs of one type.
    pub fn number(self) -> usize {
        4 * self.first as usize + if self.is_swapped { 3 } else { self.second as usize }
    }
}

pub(in super::super) fn paired(set: InstructionSet, pair: Pair) -> Loop {
    macro_rules! then {
        ($T:ty, $first:tt) => {
            match pair.second {
                Binary::Add => set.exact(|a: $T, b: $T, c: $T| (a $first b) + c),
                Binary::Mul => set.exact(|a: $T, b: $T, c: $T| (a $first b) * c),
                _ if pair.is_swapped => set.exact(|a: $T, b: $T, c: $T| c - (a $first b)),
                _ => set.exact(|a: $T, b: $T, c: $T| (a $first b) - c),
            }
        };
    }
    by_size!(pair.ty, T = f32 | f64 => match pair.first {
        Binary::Add => then!(T, +),
        Binary::Mul => then!(T, *),
        _ => then!(T, -),
    })
}

fn float_intrinsic(set: InstructionSet, intrinsic: Intrinsic, ty: Primitive) -> Option<Vectorised> {
    if intrinsic == Intrinsic::Fabs {
        return Some(unsigned(set, Binary::And, ty)?.with(&[ty.leaf_of(-1) >> 1]));
    }
    if let Some(body) = maths::approximation(set, intrinsic, ty) {
        return Some(Vectorised { is_approximate: true, ..body.into() });
    }
    let body = by_size!(ty, T = f32 | f64 => match intrinsic {
        Intrinsic::Fma => set.exact(|a: T, b: T, c: T| a.mul_add(b, c)),
        Intrinsic::Sqrt => set.exact(|a: T, (), ()| a.sqrt()),
        Intrinsic::Rsqrt => set.exact(|a: T, (), ()| a.sqrt().recip()),
        Intrinsic::NativeDivide => set.exact(|a: T, b: T, ()| a / b),
        Intrinsic::Copysign => set.exact(|a: T, b: T, ()| a.copysign(b)),
        Intrinsic::Floor => set.exact(|a: T, (), ()| a.floor()),
        Intrinsic::Ceil => set.exact(|a: T, (), ()| a.ceil()),
        Intrinsic::Trunc => set.exact(|a: T, (), ()| a.trunc()),
        Intrinsic::Round => set.exact(|a: T, (), ()| a.round()),
        Intrinsic::Rint => set.exact(|a: T, (), ()| a.round_ties_even()),
        _ => return None,
    });
    Some(body.into())
}

/// Rust's `as` from a float, in a form that vectorises.
macro_rules! saturate {
    ($value:expr, $F:ty => $I:ty) => {{
        // The first float past the type's range.
        const END: $F = (<$I>::MAX / 2 + 1) as $F * 2.0;
        let value: $F = $value;
        let is_inside = (value >= <$I>::MIN as $F) & (value < END);
        // SAFETY: it lies within the type's range.
        let inside: $I = unsafe { (if is_inside { value } else { 0.0 }).to_int_unchecked() };
        let not_below = if value < <$I>::MIN as $F { <$I>::MIN } else { inside };
        if value >= END { <$I>::MAX } else { not_below }
    }};
}

fn cast(set: InstructionSet, from: Primitive, to: Primitive) -> Option<Vectorised> {
    use Primitive::{Bool, F32, F64, I8, I16, I32, I64, U8, U16, U32, U64};
    // Shifting left and back extends a narrow integer's sign.
    let sign_shift = if from.is_signed() { u64::from(32u32.saturating_sub(from.bits())) } else { 0 };
    let extend = |a: i32, shift: u32| a.wrapping_shl(shift).wrapping_shr(shift);
    Some(match (from, to) {
        (_, Bool) => return None,
        (Bool, F32 | F64) => return None,
        (Bool, _) => select(set, Width::of(to)).with(&[1, 0]),
        (F32, F64) => set.exact(|a: f32, (), ()| a as f64).into(),
        (F64, F32) => set.exact(|a: f64, (), ()| a as f32).into(),
        (F32 | F64, _) => by_size!(from, F = f32 | f64 => match to {
            I32 => set.exact(|a: F, (), ()| saturate!(a, F => i32)).into(),
            I64 => set.exact(|a: F, (), ()| saturate!(a, F => i64)).into(),
            U64 => set.exact(|a: F, (), ()| saturate!(a, F => u64)).into(),
            U8 | U16 | U32 => set.exact(|a: F, most: u32, ()| saturate!(a, F => u32).min(most)).with(&[to.leaf_of(-1)]),
            _ => return None,
        }),
        (_, F32 | F64) => by_size!(to, F = f32 | f64 => match from {
            U32 => set.exact(|a: u32, (), ()| a as F).into(),
            I64 => set.exact(|a: i64, (), ()| a as F).into(),
            U64 => set.exact(|a: u64, (), ()| a as F).into(),
            _ => set.exact(move |a: i32, shift: u32, ()| extend(a, shift) as F).with(&[sign_shift]),
        }),
        (I64 | U64, I64 | U64) => unsigned(set, Binary::Or, to)?.with(&[0]),
        (I64 | U64, _) => set.exact(|a: u64, kept: u32, ()| a as u32 & kept).with(&[to.leaf_of(-1)]),
        (I8 | I16 | I32, I64 | U64) => {
            set.exact(move |a: i32, shift: u32, ()| extend(a, shift) as i64).with(&[sign_shift])
        }
        (_, I64 | U64) => set.exact(|a: u32, (), ()| a as u64).into(),
        _ => set
            .exact(move |a: i32, shift: u32, kept: u32| extend(a, shift) as u32 & kept)
            .with(&[sign_shift, to.leaf_of(-1)]),
    })
}
