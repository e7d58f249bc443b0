//! The functions of halves, which are `ushort`s.
//!
//! `vload_half` and `vstore_half_rte` are the device's own conversions, and need no extension. The arithmetic of
//! `cl_khr_fp16` is not used, since it may flush subnormals and round toward zero.

use super::Unit;

impl Unit<'_> {
    pub(super) fn f16_to_f32_function(&mut self) -> String {
        self.function("f16_to_f32".into(), "float", "ushort bits", |unit| match unit.dialect.has_ptx_halves {
            true => "float x;\n__asm__(\"cvt.f32.f16 %0, %1;\" : \"=f\"(x) : \"h\"(bits));\nreturn x;".into(),
            false => "return vload_half(0, (const half*)&bits);".into(),
        })
    }

    pub(super) fn f32_to_f16_function(&mut self) -> String {
        self.function("f32_to_f16".into(), "ushort", "float x", |unit| match unit.dialect.has_ptx_halves {
            true => by_instruction("cvt.rn.f16.f32 %0, %1", r#""f"(x)"#),
            false => "ushort bits;\nvstore_half_rte(x, 0, (half*)&bits);\nreturn bits;".into(),
        })
    }

    /// `name` is PTX's for the operator.
    pub(super) fn f16_binary_function(&mut self, name: &str, operator: char) -> String {
        self.function(format!("f16_{name}"), "ushort", "ushort a, ushort b", |unit| {
            if unit.dialect.has_ptx_halves {
                // An instruction that names its rounding is never fused with another.
                return by_instruction(&format!("{name}.rn.f16 %0, %1, %2"), r#""h"(a), "h"(b)"#);
            }
            let widen = unit.f16_to_f32_function();
            format!("return {}({widen}(a) {operator} {widen}(b));", unit.f32_to_f16_function())
        })
    }

    pub(super) fn f16_fma_function(&mut self) -> String {
        self.function("f16_fma".into(), "ushort", "ushort a, ushort b, ushort c", |unit| {
            if unit.dialect.has_ptx_halves {
                return by_instruction("fma.rn.f16 %0, %1, %2, %3", r#""h"(a), "h"(b), "h"(c)"#);
            }
            let widen = unit.f16_to_f32_function();
            let fma = unit.odd_fma_function();
            format!("return {}({fma}({widen}(a), {widen}(b), {widen}(c)));", unit.f32_to_f16_function())
        })
    }

    /// The same steps as the host's [`odd_fma`](crate::ir::halves::rounding::odd_fma).
    pub(super) fn odd_fma_function(&mut self) -> String {
        let body = "const float product = a * b;\n\
                    const float sum = fma(a, b, c);\n\
                    const float added = sum - product;\n\
                    const float error = (product - (sum - added)) + (c - added);\n\
                    const uint overshoots = (error < 0) != (sum < 0);\n\
                    return fabs(error) > 0 ? as_float((as_uint(sum) - overshoots) | 1u) : sum;";
        self.function("odd_fma".into(), "float", "float a, float b, float c", |_| body.into())
    }
}

/// The body of a function that returns the 16 bits which one instruction of PTX gives.
fn by_instruction(instruction: &str, inputs: &str) -> String {
    format!("ushort bits;\n__asm__(\"{instruction};\" : \"=h\"(bits) : {inputs});\nreturn bits;")
}
