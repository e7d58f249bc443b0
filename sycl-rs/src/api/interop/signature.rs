//! Whether what a launch passes suits a parameter of an OpenCL C kernel.
//!
//! Built-in types are compared by the size and the kind of their lanes. Signedness is not, since C converts it silently
//! and a Rust literal is signed. A struct or a `typedef` is known only by its name, and is left to the caller.

use crate::backend::opencl::interop::{Parameter, Space};
use std::any::{TypeId, type_name};

/// What is known of an argument's type, or of its elements'.
#[derive(Clone, Copy)]
pub(super) struct Type {
    name: &'static str,
    bytes: usize,
    /// Whether it is a float, if it is a primitive.
    is_float: Option<bool>,
}

impl Type {
    pub(super) fn of<T: 'static>() -> Self {
        macro_rules! is_among {
            ($($ty:ty),*) => { [$(TypeId::of::<$ty>()),*].contains(&TypeId::of::<T>()) };
        }
        let is_integer = is_among!(u8, i8, u16, i16, u32, i32, u64, i64, usize, isize);
        let is_float = (is_integer || is_among!(f32, f64)).then_some(!is_integer);
        Self { name: type_name::<T>(), bytes: size_of::<T>(), is_float }
    }
}

/// The bytes of a lane, whether it is a float, and the lanes that the type has room for.
fn built_in(name: &str) -> Option<(usize, bool, usize)> {
    let name = name.trim_end_matches(['*', ' ']).trim_start_matches("unsigned ");
    let (base, lanes) = name.split_at(name.find(|c: char| c.is_ascii_digit()).unwrap_or(name.len()));
    let (bytes, is_float) = match base {
        "char" | "uchar" => (1, false),
        "short" | "ushort" => (2, false),
        "int" | "uint" => (4, false),
        "long" | "ulong" => (8, false),
        "half" => (2, true),
        "float" => (4, true),
        "double" => (8, true),
        _ => return None,
    };
    let lanes = ["", "2", "3", "4", "8", "16"].into_iter().zip([1, 2, 4, 4, 8, 16]).find(|known| known.0 == lanes)?.1;
    Some((bytes, is_float, lanes))
}

/// Why an argument does not suit its parameter, as the end of a sentence.
pub(super) fn mismatch(parameter: &Parameter, space: Space, ty: Type) -> Option<String> {
    let kind = |space| match space {
        Space::Global => "an accessor",
        Space::Local => "a local accessor",
        Space::Value => "a value",
        Space::Opaque => "an image, a sampler or a pipe, which cannot be passed",
    };
    if parameter.space != space {
        return Some(format!("takes {}, but was given {}", kind(parameter.space), kind(space)));
    }
    let (bytes, is_float, lanes) = built_in(&parameter.ty)?;
    let suits = match (space, ty.is_float) {
        (Space::Value, known) => ty.bytes == bytes * lanes && known.is_none_or(|known| known == is_float && lanes == 1),
        // Bytes stand for anything, and a `half` is often kept as its bits.
        _ if bytes == 1 && lanes == 1 || ty.bytes == 1 || bytes == 2 && ty.bytes == 2 => true,
        (_, Some(known)) => (ty.bytes, known) == (bytes, is_float),
        (_, None) => ty.bytes.is_multiple_of(bytes),
    };
    (!suits).then(|| format!("was given {} of `{}`", kind(space), ty.name))
}
