//! The pure functions that every back end provides, in one table.
//!
//! To add one, give it a row here. The compiler then asks for its name in OpenCL C and for the checker's function.

use super::Primitive;

/// The types that an operand or a result may have.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TypeClass {
    Float,
    Integer,
    Any,
    Only(Primitive),
}

impl TypeClass {
    fn admits(self, ty: Primitive) -> bool {
        match self {
            Self::Float => ty.is_float(),
            Self::Integer => ty.is_integer(),
            Self::Any => true,
            Self::Only(only) => ty == only,
        }
    }
}

/// An intrinsic's types. In one call, all that are not [`TypeClass::Only`] are the first operand's.
#[derive(Clone, Copy, Debug)]
pub struct Signature {
    pub operands: &'static [TypeClass],
    pub result: TypeClass,
}

impl Signature {
    /// The type of the result, or `None` if the operands do not fit.
    pub fn result_for(self, operands: &[Primitive]) -> Option<Primitive> {
        let first = *operands.first()?;
        let chosen = |class| if let TypeClass::Only(only) = class { only } else { first };
        let fits = |(&class, &ty): (&TypeClass, &Primitive)| class.admits(ty) && ty == chosen(class);
        let all_fit = operands.len() == self.operands.len() && self.operands.iter().zip(operands).all(fits);
        all_fit.then(|| chosen(self.result))
    }
}

/// What the proof may assume of an intrinsic's result.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ResultRange {
    /// It may be anything of its type.
    Unbounded,
    /// It lies between zero and the number of bits in its type, both included.
    BitCount,
}

struct Row {
    name: &'static str,
    signature: Signature,
    has_vector_form: bool,
    range: ResultRange,
}

const VECTORS: bool = true;
const SCALARS_ONLY: bool = false;

macro_rules! intrinsics {
    ($($(#[$doc:meta])* $variant:ident $name:literal ($($operand:expr),*) -> $result:expr, $form:expr, $range:expr;)*) => {
        /// The function of an [`Op::Call`](super::Op::Call). Those of floats mean what C's of the same name do.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Intrinsic {
            $($(#[$doc])* $variant,)*
        }

        impl Intrinsic {
            pub const ALL: &[Self] = &[$(Self::$variant),*];
        }

        /// In the order of the variants.
        static ROWS: &[Row] = {
            use Primitive::{F32, I32, U16};
            use ResultRange::{BitCount, Unbounded};
            use TypeClass::{Any, Float, Integer, Only};
            &[$(Row {
                name: $name,
                signature: Signature { operands: &[$($operand),*], result: $result },
                has_vector_form: $form,
                range: $range,
            }),*]
        };
    };
}

intrinsics! {
    Fabs       "fabs"        (Float) -> Float,                VECTORS,       Unbounded;
    Copysign   "copysign"    (Float, Float) -> Float,         VECTORS,       Unbounded;
    Floor      "floor"       (Float) -> Float,                VECTORS,       Unbounded;
    Ceil       "ceil"        (Float) -> Float,                VECTORS,       Unbounded;
    Trunc      "trunc"       (Float) -> Float,                VECTORS,       Unbounded;
    /// A tie goes away from zero.
    Round      "round"       (Float) -> Float,                VECTORS,       Unbounded;
    /// A tie goes to the even integer.
    Rint       "rint"        (Float) -> Float,                VECTORS,       Unbounded;

    Fma        "fma"         (Float, Float, Float) -> Float,  VECTORS,       Unbounded;
    Fdim       "fdim"        (Float, Float) -> Float,         VECTORS,       Unbounded;
    Fmod       "fmod"        (Float, Float) -> Float,         SCALARS_ONLY,  Unbounded;
    Remainder  "remainder"   (Float, Float) -> Float,         SCALARS_ONLY,  Unbounded;
    Nextafter  "nextafter"   (Float, Float) -> Float,         SCALARS_ONLY,  Unbounded;
    Ldexp      "ldexp"       (Float, Only(I32)) -> Float,     SCALARS_ONLY,  Unbounded;
    /// Only the result for a finite number other than zero is defined.
    Logb       "logb"        (Float) -> Float,                SCALARS_ONLY,  Unbounded;

    Sqrt       "sqrt"        (Float) -> Float,                VECTORS,       Unbounded;
    /// One over the square root. It and all those down to `NativeDivide` are inexact.
    Rsqrt      "rsqrt"       (Float) -> Float,                VECTORS,       Unbounded;
    Cbrt       "cbrt"        (Float) -> Float,                VECTORS,       Unbounded;
    Hypot      "hypot"       (Float, Float) -> Float,         VECTORS,       Unbounded;
    Pow        "pow"         (Float, Float) -> Float,         VECTORS,       Unbounded;
    Exp        "exp"         (Float) -> Float,                VECTORS,       Unbounded;
    Exp2       "exp2"        (Float) -> Float,                VECTORS,       Unbounded;
    Exp10      "exp10"       (Float) -> Float,                VECTORS,       Unbounded;
    Expm1      "expm1"       (Float) -> Float,                VECTORS,       Unbounded;
    Log        "log"         (Float) -> Float,                VECTORS,       Unbounded;
    Log2       "log2"        (Float) -> Float,                VECTORS,       Unbounded;
    Log10      "log10"       (Float) -> Float,                VECTORS,       Unbounded;
    Log1p      "log1p"       (Float) -> Float,                VECTORS,       Unbounded;

    Sin        "sin"         (Float) -> Float,                VECTORS,       Unbounded;
    Cos        "cos"         (Float) -> Float,                VECTORS,       Unbounded;
    Tan        "tan"         (Float) -> Float,                VECTORS,       Unbounded;
    Asin       "asin"        (Float) -> Float,                VECTORS,       Unbounded;
    Acos       "acos"        (Float) -> Float,                VECTORS,       Unbounded;
    Atan       "atan"        (Float) -> Float,                VECTORS,       Unbounded;
    Atan2      "atan2"       (Float, Float) -> Float,         VECTORS,       Unbounded;
    Sinh       "sinh"        (Float) -> Float,                VECTORS,       Unbounded;
    Cosh       "cosh"        (Float) -> Float,                VECTORS,       Unbounded;
    Tanh       "tanh"        (Float) -> Float,                VECTORS,       Unbounded;
    Asinh      "asinh"       (Float) -> Float,                VECTORS,       Unbounded;
    Acosh      "acosh"       (Float) -> Float,                VECTORS,       Unbounded;
    Atanh      "atanh"       (Float) -> Float,                VECTORS,       Unbounded;
    Erf        "erf"         (Float) -> Float,                VECTORS,       Unbounded;
    Erfc       "erfc"        (Float) -> Float,                VECTORS,       Unbounded;
    Tgamma     "tgamma"      (Float) -> Float,                SCALARS_ONLY,  Unbounded;
    Lgamma     "lgamma"      (Float) -> Float,                SCALARS_ONLY,  Unbounded;

    /// It and all those down to `NativeDivide` are as exact as the device likes.
    NativeSin    "native_sin"    (Only(F32)) -> Only(F32),            VECTORS, Unbounded;
    NativeCos    "native_cos"    (Only(F32)) -> Only(F32),            VECTORS, Unbounded;
    NativeTan    "native_tan"    (Only(F32)) -> Only(F32),            VECTORS, Unbounded;
    NativeExp    "native_exp"    (Only(F32)) -> Only(F32),            VECTORS, Unbounded;
    NativeExp2   "native_exp2"   (Only(F32)) -> Only(F32),            VECTORS, Unbounded;
    NativeExp10  "native_exp10"  (Only(F32)) -> Only(F32),            VECTORS, Unbounded;
    NativeLog    "native_log"    (Only(F32)) -> Only(F32),            VECTORS, Unbounded;
    NativeLog2   "native_log2"   (Only(F32)) -> Only(F32),            VECTORS, Unbounded;
    NativeLog10  "native_log10"  (Only(F32)) -> Only(F32),            VECTORS, Unbounded;
    NativeSqrt   "native_sqrt"   (Only(F32)) -> Only(F32),            VECTORS, Unbounded;
    NativeRsqrt  "native_rsqrt"  (Only(F32)) -> Only(F32),            VECTORS, Unbounded;
    /// `Pow`, of a base that is not negative.
    NativePowr   "native_powr"   (Only(F32), Only(F32)) -> Only(F32), VECTORS, Unbounded;
    NativeDivide "native_divide" (Only(F32), Only(F32)) -> Only(F32), VECTORS, Unbounded;

    /// The number of bits that are set.
    Popcount   "popcount"    (Integer) -> Integer,            VECTORS,       BitCount;
    /// The number of leading zeros.
    Clz        "clz"         (Integer) -> Integer,            VECTORS,       BitCount;
    /// To the left, by any count.
    Rotate     "rotate"      (Integer, Integer) -> Integer,   VECTORS,       Unbounded;
    /// The upper half of the exact product.
    MulHi      "mul_hi"      (Integer, Integer) -> Integer,   VECTORS,       Unbounded;

    /// From the bits of an `f16`.
    F16ToF32   "f16_to_f32"  (Only(U16)) -> Only(F32),        SCALARS_ONLY,  Unbounded;
    /// The bits of the nearest `f16`; a tie goes to the even one.
    F32ToF16   "f32_to_f16"  (Only(F32)) -> Only(U16),        SCALARS_ONLY,  Unbounded;
    /// Arithmetic on the bits of `f16`s, which rounds once.
    F16Add     "f16_add"     (Only(U16), Only(U16)) -> Only(U16),             SCALARS_ONLY,  Unbounded;
    F16Sub     "f16_sub"     (Only(U16), Only(U16)) -> Only(U16),             SCALARS_ONLY,  Unbounded;
    F16Mul     "f16_mul"     (Only(U16), Only(U16)) -> Only(U16),             SCALARS_ONLY,  Unbounded;
    F16Fma     "f16_fma"     (Only(U16), Only(U16), Only(U16)) -> Only(U16),  SCALARS_ONLY,  Unbounded;
    /// `Fma` of three widened halves, [rounded to odd](super::halves::rounding).
    OddFma     "odd_fma"     (Only(F32), Only(F32), Only(F32)) -> Only(F32),  SCALARS_ONLY,  Unbounded;

    /// Its operand, which is a load. A store of it need not arrive before [it is awaited](super::Statement::AwaitCopies).
    Staged     "staged"      (Any) -> Any,                    VECTORS,       Unbounded;
    /// Its operand, by a way that a driver's optimiser cannot see through.
    Opaque     "opaque"      (Any) -> Any,                    VECTORS,       Unbounded;
}

/// Each function that has a native form for all its operands, and that form.
const NATIVE_FORMS: [(Intrinsic, Intrinsic); 11] = {
    use Intrinsic::*;
    [
        (Sin, NativeSin),
        (Cos, NativeCos),
        (Tan, NativeTan),
        (Exp, NativeExp),
        (Exp2, NativeExp2),
        (Exp10, NativeExp10),
        (Log, NativeLog),
        (Log2, NativeLog2),
        (Log10, NativeLog10),
        (Sqrt, NativeSqrt),
        (Rsqrt, NativeRsqrt),
    ]
};

impl Intrinsic {
    /// The form for `f32`s that a device may compute faster, or else itself.
    pub fn native(self) -> Self {
        NATIVE_FORMS.iter().find(|(precise, _)| *precise == self).map_or(self, |(_, native)| *native)
    }

    /// What can stand in for a native form, or else itself.
    pub fn precise(self) -> Self {
        let otherwise = if self == Self::NativePowr { Self::Pow } else { self };
        NATIVE_FORMS.iter().find(|(_, native)| *native == self).map_or(otherwise, |(precise, _)| *precise)
    }

    fn row(self) -> &'static Row {
        &ROWS[self as usize]
    }

    /// Its name in the text form.
    pub fn name(self) -> &'static str {
        self.row().name
    }

    pub fn signature(self) -> Signature {
        self.row().signature
    }

    /// Whether it also takes vectors, lane by lane.
    pub fn has_vector_form(self) -> bool {
        self.row().has_vector_form
    }

    /// Whether its result is defined to the last bit.
    pub fn is_exact(self) -> bool {
        !(Self::Rsqrt as usize..=Self::NativeDivide as usize).contains(&(self as usize))
    }

    pub fn range(self) -> ResultRange {
        self.row().range
    }
}
