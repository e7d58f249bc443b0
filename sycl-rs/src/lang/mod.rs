//! What a kernel body calls, as native Rust. The compiler's lowering gives each of these the same meaning in IR.

mod accessor;
mod atomic;
mod collective;
#[doc(hidden)]
pub(crate) mod concrete;
mod elements;
#[doc(hidden)]
pub(crate) mod facts;
#[doc(hidden)]
pub(crate) mod fault;
#[cfg(any(feature = "glam", feature = "num-complex"))]
#[doc(hidden)]
pub(crate) mod foreign;
#[doc(hidden)]
pub(crate) mod function;
pub(crate) mod functions;
mod group_copy;
#[doc(hidden)]
pub(crate) mod held;
#[doc(hidden)]
pub(crate) mod index;
mod item;
mod item_range;
mod joint;
mod mapped;
#[doc(hidden)]
pub(crate) mod marked;
mod number;
mod operation;
#[doc(hidden)]
pub(crate) mod overload;
mod range;
pub(crate) mod reducer;
#[doc(hidden)]
pub(crate) mod resolution;
mod rounding;
#[doc(hidden)]
pub(crate) mod slices;
mod staging;
#[doc(hidden)]
pub(crate) mod standard;
mod swizzled;
pub mod tile;
#[doc(hidden)]
pub(crate) mod twin;
mod value;
pub mod vector;

pub use accessor::{AccessMode, Accessor, Local, LocalAccessor, ReadOnly, ReadWrite, Readable, Writable, WriteOnly};
pub(crate) use accessor::{Origin, Placement};
pub use atomic::{AtomicElement, AtomicRef, MemoryScope};
pub use function::Function;
pub use functions::{assume_uniform, atomic_fence, native_math};
pub(crate) use item::RunningGroup;
pub use item::{Group, NdItem, SubGroup};
pub use item_range::{Item, ItemRange};
pub use number::{Float, Integer, Scalar, Upsample};
pub use operation::{
    BitAnd, BitOr, BitXor, LogicalAnd, LogicalOr, Maximum, Minimum, Multiplies, Operation, Plus, StandardOperation,
};
pub use range::{LaunchRange, NdRange, Shape};
pub(crate) use range::{PlainId, aligned_right};
pub(crate) use reducer::Reduction;
pub use reducer::{ArrayReducer, Reducer};
pub use rounding::Rounding;
pub use swizzled::Swizzled;
pub(crate) use value::to_bytes;
pub use value::{DeviceCopy, DeviceValue, Encode, Encoder, Leaf, encode_absent};

/// Keeps other crates from implementing a public trait.
mod sealed {
    pub trait Sealed {}
}
