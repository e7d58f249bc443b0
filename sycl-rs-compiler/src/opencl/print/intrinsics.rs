//! The C function for each intrinsic.

use super::Unit;
use super::types::{primitive, stored, vector};
use crate::ir::{Intrinsic, Primitive};

impl Unit<'_> {
    /// The name to call for a result of this type. It is OpenCL's own, or that of a function which is declared here.
    pub(super) fn intrinsic_function(&mut self, intrinsic: Intrinsic, ty: Primitive, lanes: usize) -> String {
        let name = match intrinsic {
            Intrinsic::Fabs => "fabs",
            Intrinsic::Copysign => "copysign",
            Intrinsic::Floor => "floor",
            Intrinsic::Ceil => "ceil",
            Intrinsic::Trunc => "trunc",
            Intrinsic::Round => "round",
            Intrinsic::Rint => "rint",
            Intrinsic::Fma => "fma",
            Intrinsic::Fdim => "fdim",
            Intrinsic::Fmod => "fmod",
            Intrinsic::Remainder => "remainder",
            Intrinsic::Nextafter => "nextafter",
            Intrinsic::Ldexp => "ldexp",
            Intrinsic::Logb => "logb",
            Intrinsic::Sqrt => "sqrt",
            Intrinsic::Rsqrt => "rsqrt",
            Intrinsic::Cbrt => "cbrt",
            Intrinsic::Hypot => "hypot",
            Intrinsic::Pow => "pow",
            Intrinsic::Exp => "exp",
            Intrinsic::Exp2 => "exp2",
            Intrinsic::Exp10 => "exp10",
            Intrinsic::Expm1 => "expm1",
            Intrinsic::Log => "log",
            Intrinsic::Log2 => "log2",
            Intrinsic::Log10 => "log10",
            Intrinsic::Log1p => "log1p",
            Intrinsic::Sin => "sin",
            Intrinsic::Cos => "cos",
            Intrinsic::Tan => "tan",
            Intrinsic::Asin => "asin",
            Intrinsic::Acos => "acos",
            Intrinsic::Atan => "atan",
            Intrinsic::Atan2 => "atan2",
            Intrinsic::Sinh => "sinh",
            Intrinsic::Cosh => "cosh",
            Intrinsic::Tanh => "tanh",
            Intrinsic::Asinh => "asinh",
            Intrinsic::Acosh => "acosh",
            Intrinsic::Atanh => "atanh",
            Intrinsic::Erf => "erf",
            Intrinsic::Erfc => "erfc",
            Intrinsic::Tgamma => "tgamma",
            Intrinsic::Lgamma => "lgamma",
            Intrinsic::NativeSin => "native_sin",
            Intrinsic::NativeCos => "native_cos",
            Intrinsic::NativeTan => "native_tan",
            Intrinsic::NativeExp => "native_exp",
            Intrinsic::NativeExp2 => "native_exp2",
            Intrinsic::NativeExp10 => "native_exp10",
            Intrinsic::NativeLog => "native_log",
            Intrinsic::NativeLog2 => "native_log2",
            Intrinsic::NativeLog10 => "native_log10",
            Intrinsic::NativeSqrt => "native_sqrt",
            Intrinsic::NativeRsqrt => "native_rsqrt",
            Intrinsic::NativePowr => "native_powr",
            Intrinsic::NativeDivide => "native_divide",
            Intrinsic::Popcount => "popcount",
            Intrinsic::Clz => "clz",
            Intrinsic::Rotate => "rotate",
            Intrinsic::MulHi => "mul_hi",
            Intrinsic::F16ToF32 => return self.f16_to_f32_function(),
            Intrinsic::F32ToF16 => return self.f32_to_f16_function(),
            Intrinsic::F16Add => return self.f16_binary_function("add", '+'),
            Intrinsic::F16Sub => return self.f16_binary_function("sub", '-'),
            Intrinsic::F16Mul => return self.f16_binary_function("mul", '*'),
            Intrinsic::F16Fma => return self.f16_fma_function(),
            Intrinsic::OddFma => return self.odd_fma_function(),
            // Brackets alone, where the copy is an ordinary one.
            Intrinsic::Staged => return String::new(),
            Intrinsic::Opaque if self.dialect.bugs.nvidia_loses_upper_halves => return self.veiled_function(ty),
            Intrinsic::Opaque => return self.handed_on_function(ty, lanes),
        };
        self.maths_function(intrinsic.precise(), name, ty, lanes)
    }

    /// Returns a scalar integer, in a way that NVIDIA's optimiser cannot see through. Up to 32 bits, nor can its
    /// assembler: the instruction picks each byte for its own place.
    fn veiled_function(&mut self, ty: Primitive) -> String {
        let c = primitive(ty);
        self.function(format!("veiled_{ty}"), c, &format!("{c} x"), |_| match ty.bytes() {
            8 => "__asm__(\"\" : \"+l\"(x));\nreturn x;".into(),
            _ => format!("uint word = x;\n__asm__(\"prmt.b32 %0, %0, 0, 0x3210;\" : \"+r\"(word));\nreturn ({c})word;"),
        })
    }

    /// Returns its operand, in a way that Intel's CPU driver cannot see through.
    fn handed_on_function(&mut self, ty: Primitive, lanes: usize) -> String {
        let c = vector(ty, lanes);
        let name = if lanes == 1 { ty.to_string() } else { c.clone() };
        self.function(format!("handed_on_{name}"), &c, &format!("{c} x"), |_| {
            // No launch has an offset, which the driver cannot know when it compiles.
            let c = if lanes == 1 { stored(ty) } else { &c };
            let bits = vector(ty.unsigned(), lanes);
            let hidden = format!("as_{c}(({bits})(as_{bits}(({c})x) ^ ({bits})get_global_offset(0)))");
            format!("#ifdef cl_intel_vec_len_hint\nx = {hidden};\n#endif\nreturn x;")
        })
    }
}
