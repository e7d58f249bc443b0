//! The functions of floats that drivers get wrong at the edges. Each has a form for one value and one for a vector.

use super::Unit;
use super::lanes::converted;
use super::types::{literal, primitive, vector};
use crate::ir::{Intrinsic, Primitive};

/// The floats at which a conversion saturates, downwards and upwards, and the two integers that it then gives.
fn limits(from: Primitive, to: Primitive) -> [String; 4] {
    let float = |number: i128| format!("{number}.0{}", if from == Primitive::F32 { "f" } else { "" });
    let integer = |number: i128| literal(to, to.leaf_of(number));
    [float(to.least()), float(to.greatest() + 1), integer(to.least()), integer(to.greatest())]
}

/// The test of the operands that PoCL's function can be given, if it cannot be given all. Only `pow` has two.
fn tameness_test(intrinsic: Intrinsic, ty: Primitive) -> Option<&'static str> {
    use Intrinsic::{Ceil, Exp, Exp2, Exp10, Expm1, Floor, Pow, Rint, Round, Sinh, Tanh, Trunc};
    Some(match intrinsic {
        Floor | Ceil | Round | Rint | Trunc if ty == Primitive::F32 => "fabs(x) < 0x1p23f",
        Floor | Ceil | Round | Rint | Trunc => "fabs(x) < 0x1p52",
        Exp | Exp2 | Exp10 | Expm1 | Sinh | Tanh => "x == x",
        Pow => "x == x && y == y",
        _ => return None,
    })
}

impl Unit<'_> {
    /// Rust's `as` from a float. The comparisons are ours, because drivers' saturating conversions differ at the edges.
    pub(super) fn saturate_function(&mut self, from: Primitive, to: Primitive) -> String {
        let float = primitive(from);
        let integer = primitive(to);
        self.function(format!("{from}_as_{to}"), integer, &format!("{float} x"), |unit| {
            // Between these types PTX saturates and takes a NaN to zero, as Rust does, in one instruction and no branch.
            if unit.dialect.has_inline_ptx() && from == Primitive::F32 && to.bytes() == 4 {
                let sign = if to.is_signed() { 's' } else { 'u' };
                return format!(
                    "{integer} result;\n__asm__(\"cvt.rzi.{sign}32.f32 %0, %1;\" : \"=r\"(result) : \"f\"(x));\nreturn result;"
                );
            }
            let [low, high, least, greatest] = limits(from, to);
            format!("return x >= {high} ? {greatest} : x > {low} ? ({integer})x : x == x ? {least} : 0;")
        })
    }

    /// Rust's `as` from floats. Both arms of a choice between vectors are computed, so only what fits is converted.
    pub(super) fn saturate_lanes_function(&mut self, from: Primitive, to: Primitive, lanes: usize) -> String {
        let float = vector(from, lanes);
        let integer = vector(to, lanes);
        self.function(format!("{float}_as_{integer}"), &integer, &format!("{float} x"), |unit| {
            // Before AVX-512 a processor converts to 64 bits one lane at a time, and an index seldom needs them.
            let shortcut = (from == Primitive::F32 && to.bytes() == 8).then(|| {
                let any = unit.any_function(lanes);
                let kept = if to.is_signed() { "x == x" } else { "x > 0.0f" };
                let small = format!("convert_int{lanes}({kept} ? x : ({float})0)");
                format!("if (!{any}(fabs(x) >= 0x1p31f)) return convert_{integer}({small});\n")
            });
            let [low, high, least, greatest] = limits(from, to);
            let [is_low, is_high] =
                [format!("(x <= {low})"), format!("(x >= {high})")].map(|test| converted(test, from, to, lanes));
            shortcut.unwrap_or_default()
                + &format!(
                    "{integer} inside = convert_{integer}((x > {low} && x < {high}) ? x : ({float})0);\n\
                 return {is_high} ? ({integer})({greatest}) : {is_low} ? ({integer})({least}) : inside;"
                )
        })
    }

    /// A function's name, or that of a wrapper which answers for the operands that PoCL's must not see.
    pub(super) fn maths_function(&mut self, intrinsic: Intrinsic, name: &str, ty: Primitive, lanes: usize) -> String {
        let Some(is_tame) = tameness_test(intrinsic, ty).filter(|_| self.dialect.bugs.pocl_drops_maths_results) else {
            return name.into();
        };
        let c = vector(ty, lanes);
        let is_pow = intrinsic == Intrinsic::Pow;
        let parameters = if is_pow { format!("{c} x, {c} y") } else { format!("{c} x") };
        if lanes == 1 {
            let (operands, otherwise) = if is_pow { ("x, y", "x == 1 || y == 0 ? 1 : x + y") } else { ("x", "x") };
            let body = format!("return {is_tame} ? {name}({operands}) : {otherwise};");
            return self.function(format!("{name}_{ty}"), &c, &parameters, |_| body);
        }
        // Both arms of a choice between vectors are computed.
        let (second, otherwise) =
            if is_pow { (", tame ? y : one", "x == one || y == one - one ? one : x + y") } else { ("", "x") };
        let body = format!(
            "const {c} one = 1;\nconst {} tame = {is_tame};\nreturn tame ? {name}(tame ? x : one{second}) : {otherwise};",
            vector(ty.signed(), lanes)
        );
        self.function(format!("{name}_{c}"), &c, &parameters, |_| body)
    }
}
