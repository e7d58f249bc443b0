//! Whether what a launch passes suits a parameter of an OpenCL C kernel.
//!
//! Built-in types are compared by the size and the kind of their lanes. Signedness is not, since C converts it silently
//! and a Rust literal is signed. A struct or a `typedef` is known only by its name, and is left to the driver
//! and the caller.

use crate::backend::opencl::interop::{Parameter, Space};
use crate::compiler;
use crate::lang::DeviceCopy;
use std::any::type_name;

/// What is known of an argument's type, or of its elements'.
#[derive(Clone, Copy)]
pub(super) struct Type {
    name: &'static str,
    bytes: usize,
    /// The bytes of each of its numbers and whether they are floats, unless it holds a struct.
    lane: Option<(usize, bool)>,
}

impl Type {
    pub(super) fn of<T: DeviceCopy>() -> Self {
        Self { name: type_name::<T>(), bytes: size_of::<T>(), lane: lane_of(&T::device_type()) }
    }
}

fn lane_of(ty: &compiler::Type) -> Option<(usize, bool)> {
    match ty {
        compiler::Type::Primitive(lane) | compiler::Type::Vector(lane, _) => {
            // OpenCL C has no `bf16`, and keeps one as its bits.
            Some((lane.bytes(), lane.is_float() && *lane != compiler::ir::Primitive::BF16))
        }
        compiler::Type::Array(element, _) => lane_of(element),
        _ => None,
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
    let whole = bytes * lanes;
    // A `half` is often kept as its bits.
    let has_its_lanes = ty.lane.is_none_or(|lane| lane == (bytes, is_float) || lane.0 == 2 && bytes == 2);
    let suits = match space {
        Space::Value => has_its_lanes && ty.bytes == whole,
        // Bytes stand for anything, and integers are often packed, as a `uchar4` is in a `u32`.
        _ if whole == 1 || ty.bytes == 1 => true,
        _ if !is_float && ty.lane.is_some_and(|lane| !lane.1) && ty.bytes == whole => true,
        // Three numbers with no padding drift apart from a `float3`, which has room for four.
        _ => has_its_lanes && (ty.bytes.is_multiple_of(whole) || ty.bytes >= bytes && whole.is_multiple_of(ty.bytes)),
    };
    (!suits).then(|| format!("was given {} of `{}`", kind(space), ty.name))
}
