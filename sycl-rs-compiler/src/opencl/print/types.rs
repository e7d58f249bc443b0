//! Types and literals in C.

use super::Unit;
use super::names::{Owner, stem};
use crate::ir::{ElementType, Primitive, StructType};
use std::fmt::Write;

pub(super) fn primitive(ty: Primitive) -> &'static str {
    match ty {
        Primitive::Bool => "bool",
        Primitive::I8 => "char",
        Primitive::I16 => "short",
        Primitive::I32 => "int",
        Primitive::I64 => "long",
        Primitive::U8 => "uchar",
        Primitive::U16 | Primitive::F16 | Primitive::BF16 => "ushort",
        Primitive::U32 => "uint",
        Primitive::U64 => "ulong",
        Primitive::F32 => "float",
        Primitive::F64 => "double",
    }
}

/// The type outside private memory, where `bool` has no fixed size.
pub(super) fn stored(ty: Primitive) -> &'static str {
    primitive(if ty == Primitive::Bool { Primitive::U8 } else { ty })
}

/// C has no wider vector.
pub(super) const MOST_VECTOR_LANES: usize = 16;

#[inline(never)]
pub(super) fn vector(ty: Primitive, lanes: usize) -> String {
    match lanes {
        1 => primitive(ty).into(),
        ..=MOST_VECTOR_LANES => format!("{}{lanes}", primitive(ty)),
        _ => format!("{}_by{lanes}", primitive(ty)),
    }
}

pub(super) fn literal(ty: Primitive, leaf: u64) -> String {
    let number = ty.integer_in(leaf);
    match ty {
        Primitive::Bool => (leaf != 0).to_string(),
        Primitive::F32 => {
            let single = f32::from_bits(leaf as u32);
            real(single.into(), "f", format!("{single:?}")).unwrap_or_else(|| format!("as_float({leaf:#x}u)"))
        }
        Primitive::F64 => {
            let double = f64::from_bits(leaf);
            real(double, "", format!("{double:?}")).unwrap_or_else(|| format!("as_double({leaf:#x}ul)"))
        }
        Primitive::I32 if number == ty.least() => "INT_MIN".into(),
        Primitive::I64 if number == ty.least() => "LONG_MIN".into(),
        Primitive::I32 => number.to_string(),
        Primitive::I64 => format!("{number}l"),
        Primitive::U32 => format!("{number}u"),
        Primitive::U64 => format!("{number}ul"),
        _ => format!("({}){number}", primitive(ty)),
    }
}

/// C may round a decimal either way, so one that is not exact is written in hexadecimal.
fn real(number: f64, suffix: &str, decimal: String) -> Option<String> {
    if number.abs() < 1e4 && (number * 8.0).fract() == 0.0 {
        return Some(decimal + suffix);
    }
    let bits = number.is_normal().then(|| number.to_bits())?;
    let fraction = format!("{:013x}", bits & ((1 << 52) - 1));
    let sign = if number < 0.0 { "-" } else { "" };
    let exponent = (bits >> 52 & 0x7ff) as i32 - 1023;
    Some(format!("{sign}0x1.{}p{exponent}{suffix} /* {decimal} */", fraction.trim_end_matches('0')))
}

pub(super) fn field_name(layout: &StructType, position: usize) -> String {
    format!("{}_{position}", stem(layout.fields[position].name))
}

impl Unit<'_> {
    /// The type of a buffer element.
    pub(super) fn element_type(&mut self, ty: &ElementType) -> String {
        // A device may lack `double`, and a field that the kernel never touches needs only its room.
        let declared = |ty: Primitive| if ty == Primitive::F64 && !self.usage.fp64 { Primitive::U64 } else { ty };
        match ty {
            // C has no type of no bytes, and nothing reads or writes this one.
            _ if ty.bytes() == 0 => "uchar".into(),
            ElementType::Scalar(ty) => stored(declared(*ty)).into(),
            ElementType::Vector(lane, lanes) => vector(declared(*lane), *lanes),
            ElementType::Array(element, length) => {
                let element = self.element_type(element);
                self.declare(format!("{element}_x{length}"), |_, name| format!("typedef {element} {name}[{length}];"))
            }
            ElementType::Struct(layout) => self.struct_type(layout),
        }
    }

    fn struct_type(&mut self, layout: &StructType) -> String {
        let fields = self.field_declarations(layout);
        let short_name = layout.name.split('<').next().and_then(|path| path.rsplit("::").next()).unwrap_or_default();
        // Two types in one function can have the same full name.
        let identity = format!("{} {fields} {}", layout.name, layout.align);
        let name = self.names.of(Owner::Struct(identity), short_name);
        self.declare(name, |_, name| {
            let StructType { size, align, .. } = layout;
            format!(
                "typedef struct __attribute__((aligned({align}))) {{\n{fields}}} {name};\n\
                 typedef char {name}_has_rusts_size[sizeof({name}) == {size} ? 1 : -1];"
            )
        })
    }

    /// Of a field of no bytes, only the padding that its alignment causes is declared.
    fn field_declarations(&mut self, layout: &StructType) -> String {
        let mut text = String::new();
        let mut end = 0;
        for (position, field) in layout.fields.iter().enumerate() {
            let name = field_name(layout, position);
            if field.ty.bytes() > 0 {
                _ = writeln!(text, "    {} {name};", self.element_type(&field.ty));
            } else if field.offset > end {
                _ = writeln!(text, "    uchar {name}[{}];", field.offset - end);
            }
            end = field.offset + field.ty.bytes();
        }
        text
    }
}
