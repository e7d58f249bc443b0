//! The traits of what a kernel can hold and what a buffer can store, and their implementations for std's types.

use crate::compiler::ir::{Leaves, Primitive};
use crate::compiler::syntax::Limits;
use crate::compiler::{RangeType, Type, limits};
use smallvec::SmallVec;
use std::any::{Any, TypeId};
use std::cmp;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use sycl_rs_macros::builtin;

/// Collects the leaves of values.
#[derive(Debug, Default)]
#[doc(hidden)]
pub struct Encoder {
    pub(crate) leaves: SmallVec<[u64; 8]>,
    /// What stands for each buffer and accessor among them. Only `api` knows its type.
    pub(crate) memories: Vec<Box<dyn Any>>,
    /// Whether one is in a variant that its enum is not.
    pub(crate) lacks_memory: bool,
}

/// A type that the host can hand to a kernel.
///
/// # Safety
/// The compiler trusts what it says of a type.
#[doc(hidden)]
#[diagnostic::on_unimplemented(
    message = "a kernel cannot hold a value of type `{Self}`",
    label = "not available on a device",
    note = "kernels hold numbers, `bool`, `char`, vectors, and tuples, arrays and `Option`s of those; mark a struct or an \
            enum `#[device]`, and give a type parameter the bound `DeviceValue`"
)]
pub unsafe trait Encode: Sized {
    /// The type without references.
    type Owned;
    /// Whether it is only numbers, so that a copy of its bytes stays valid, on any thread.
    const IS_PLAIN: bool = true;
    fn device_type() -> Type;
    fn encode_leaves(&self, encoder: &mut Encoder);
    fn decode_leaves(leaves: &mut Leaves<'_>) -> Self::Owned;
}

/// A type that a kernel can capture, keep in a constant, and print.
///
/// These are the numbers, `bool`, `char`, vectors, and tuples, arrays, `Option`s and `Result`s of such types;
/// every [`DeviceCopy`] struct; and `Copy` structs and enums marked [`#[device]`](macro@crate::device). It is the one bound
/// that a type parameter needs to be captured.
///
/// ```
/// # use sycl_rs::prelude::*;
/// #[device]
/// #[derive(Clone, Copy)]
/// struct Filter {
///     negate: bool,
///     limit: Option<i32>,
/// }
///
/// let (values, filter) = (Buffer::from(vec![1, 9]), Filter { negate: true, limit: Some(5) });
/// Queue::new()?.parallel_for(2, kernel!(|i| {
///     let value = values[i].min(filter.limit.unwrap_or(i32::MAX));
///     values[i] = if filter.negate { -value } else { value };
/// }))?;
/// assert_eq!(values.to_vec()?, [-1, -5]);
/// # sycl_rs::Result::<()>::Ok(())
/// ```
///
/// # Safety
/// Only this crate's macros can implement it. The compiler trusts what it says of a type.
#[diagnostic::on_unimplemented(
    message = "a kernel cannot hold a value of type `{Self}`",
    label = "not available on a device",
    note = "kernels hold numbers, `bool`, `char`, vectors, and tuples, arrays and `Option`s of those; mark a struct or an \
            enum `#[device]`, and give a type parameter the bound `DeviceValue`"
)]
pub unsafe trait DeviceValue: Encode + Copy {}

// SAFETY: `Encode` makes the promise.
#[diagnostic::do_not_recommend]
unsafe impl<T: Encode + Copy> DeviceValue for T {}

/// A type that a buffer can store. It may have padding.
///
/// These are the numbers, `bool`, vectors, arrays of such types, and structs that derive the trait.
///
/// ```
/// # use sycl_rs::prelude::*;
/// #[derive(Clone, Copy, DeviceCopy)]
/// #[repr(C)]
/// struct Particle {
///     position: [f32; 3],
///     charge: i8,
/// }
///
/// let particles = Buffer::from(vec![Particle { position: [0.0; 3], charge: -1 }]);
/// Queue::new()?.single_task(kernel!(|| particles[0].position[2] += particles[0].charge as f32))?;
/// assert_eq!(particles.to_vec()?[0].position, [0.0, 0.0, -1.0]);
/// # sycl_rs::Result::<()>::Ok(())
/// ```
///
/// # Safety
/// Derive it; the derive checks every field.
#[builtin]
#[doc(alias = "is_device_copyable")]
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be stored in device memory",
    label = "not `DeviceCopy`",
    note = "use numbers, `bool`, vectors, arrays, or structs with `#[derive(DeviceCopy)]`, and store an enum as an integer"
)]
pub unsafe trait DeviceCopy: DeviceValue<Owned = Self> + Send + Sync + 'static {
    #[doc(hidden)]
    const PADDED: bool;
    /// Zeros are a valid value, and without a `bool` any bits are.
    #[doc(hidden)]
    const HOLDS_BOOL: bool = false;
    /// Visits the offset and size of each primitive in a value that starts at `offset`.
    #[doc(hidden)]
    fn visit_leaves(offset: usize, visit: &mut impl FnMut(usize, usize));

    /// The same bytes as a `U`, in a kernel or on the host.
    ///
    /// ```
    /// # use sycl_rs::prelude::*;
    /// let words = Buffer::from(vec![u32::from_ne_bytes([1, 2, 3, 4])]);
    /// Queue::new()?.single_task(kernel!(|| words[0] = (words[0].bit_cast::<Uchar4>() * 2).bit_cast()))?;
    /// assert_eq!(words.to_vec()?[0].bit_cast::<[u8; 4]>(), [2, 4, 6, 8]);
    /// # sycl_rs::Result::<()>::Ok(())
    /// ```
    ///
    /// It does not build if the sizes differ, if either type has padding, or if `U` holds a `bool`.
    ///
    /// ```compile_fail,E0080
    /// # use sycl_rs::prelude::*;
    /// 1u32.bit_cast::<u64>();
    /// ```
    /// ```compile_fail,E0080
    /// # use sycl_rs::prelude::*;
    /// Float3::splat(1.0).bit_cast::<Uint4>();
    /// ```
    /// ```compile_fail,E0080
    /// # use sycl_rs::prelude::*;
    /// 2u8.bit_cast::<bool>();
    /// ```
    #[inline(always)]
    #[typed(U)]
    #[doc(alias = "as", alias = "transmute")]
    fn bit_cast<U: DeviceCopy>(self) -> U {
        const {
            assert!(size_of::<Self>() == size_of::<U>(), "`bit_cast` needs two types of one size");
            assert!(!Self::PADDED && !U::PADDED, "`bit_cast` needs types without padding");
            assert!(!U::HOLDS_BOOL, "`bit_cast` cannot make a `bool`, since not every byte is one");
        }
        // SAFETY: the sizes are equal, every byte is initialised, and any bits are a valid `U`.
        unsafe { std::mem::transmute_copy(&self) }
    }
}

/// A type that is one leaf.
#[doc(hidden)]
pub trait Leaf: DeviceValue<Owned = Self> + 'static {
    const PRIMITIVE: Primitive;
    fn to_leaf(self) -> u64;
    fn from_leaf(leaf: u64) -> Self;
}

/// The bytes of `value`, with zeros for its padding.
pub(crate) fn to_bytes<T: DeviceCopy>(value: &T) -> Vec<u8> {
    let mut bytes = vec![0; size_of::<T>()];
    T::visit_leaves(0, &mut |offset, size| {
        // SAFETY: a leaf is initialised, and lies inside the value.
        let leaf = unsafe { std::slice::from_raw_parts(std::ptr::from_ref(value).cast::<u8>().add(offset), size) };
        bytes[offset..][..size].copy_from_slice(leaf);
    });
    bytes
}

macro_rules! leaves {
    ($($ty:ty: $primitive:ident, |$value:ident| $to:expr, |$leaf:ident| $from:expr;)*) => {$(
        impl Leaf for $ty {
            const PRIMITIVE: Primitive = Primitive::$primitive;

            #[inline]
            fn to_leaf(self) -> u64 {
                let $value = self;
                $to
            }

            #[inline]
            fn from_leaf($leaf: u64) -> Self {
                $from
            }
        }

        // SAFETY: the primitive holds every value of the type.
        #[diagnostic::do_not_recommend]
        unsafe impl Encode for $ty {
            type Owned = Self;

            fn device_type() -> Type {
                Type::Primitive(Self::PRIMITIVE)
            }

            fn encode_leaves(&self, encoder: &mut Encoder) {
                encoder.leaves.push(self.to_leaf());
            }

            fn decode_leaves(leaves: &mut Leaves<'_>) -> Self {
                Self::from_leaf(leaves.next().copied().unwrap_or(0))
            }
        }
    )*};
}

macro_rules! integer_leaves {
    ($($ty:ty: $primitive:ident),*) => {
        leaves!($($ty: $primitive, |value| value as u64 & (u64::MAX >> (64 - <$ty>::BITS)), |leaf| leaf as $ty;)*);
    };
}

integer_leaves!(u8: U8, u16: U16, u32: U32, u64: U64, usize: USIZE, i8: I8, i16: I16, i32: I32, i64: I64, isize: ISIZE);
leaves! {
    f32: F32, |value| value.to_bits().into(), |leaf| Self::from_bits(leaf as u32);
    f64: F64, |value| value.to_bits(), |leaf| Self::from_bits(leaf);
    bool: Bool, |value| value.into(), |leaf| leaf != 0;
    char: U32, |value| value.into(), |leaf| Self::from_u32(leaf as u32).unwrap_or(Self::REPLACEMENT_CHARACTER);
    cmp::Ordering: I8, |value| (value as u8).into(), |leaf| (leaf as i8).cmp(&0);
    Ordering: U8, |value| value as u64, |leaf| ORDERINGS.into_iter().find(|known| *known as u64 == leaf).unwrap_or(Self::SeqCst);
}

const ORDERINGS: [Ordering; 4] = [Ordering::Relaxed, Ordering::Release, Ordering::Acquire, Ordering::AcqRel];

macro_rules! stored {
    ($holds_bool:literal: $($ty:ty),*) => {$(
        // SAFETY: every bit pattern is a number, and a `bool` says that it is none.
        #[diagnostic::do_not_recommend]
        unsafe impl DeviceCopy for $ty {
            const PADDED: bool = false;
            const HOLDS_BOOL: bool = $holds_bool;

            #[inline(always)]
            fn visit_leaves(offset: usize, visit: &mut impl FnMut(usize, usize)) {
                visit(offset, size_of::<Self>());
            }
        }
    )*};
}

stored!(true: bool);
stored!(false: u8, u16, u32, u64, usize, i8, i16, i32, i64, isize, f32, f64);
#[cfg(feature = "f16")]
stored!(false: half::f16, half::bf16);
#[cfg(feature = "f16")]
leaves! {
    half::f16: F16, |value| value.to_bits().into(), |leaf| Self::from_bits(leaf as u16);
    half::bf16: BF16, |value| value.to_bits().into(), |leaf| Self::from_bits(leaf as u16);
}

// SAFETY: what crosses to a device has the leaves of its type without references, which are the target's.
#[diagnostic::do_not_recommend]
unsafe impl<T: Encode> Encode for &T {
    type Owned = T::Owned;
    const IS_PLAIN: bool = false;

    fn device_type() -> Type {
        Type::reference(T::device_type())
    }

    fn encode_leaves(&self, encoder: &mut Encoder) {
        T::encode_leaves(self, encoder);
    }

    fn decode_leaves(leaves: &mut Leaves<'_>) -> T::Owned {
        T::decode_leaves(leaves)
    }
}

// SAFETY: the leaves are the elements', in order.
#[diagnostic::do_not_recommend]
unsafe impl<T: Encode, const N: usize> Encode for [T; N] {
    type Owned = [T::Owned; N];
    const IS_PLAIN: bool = T::IS_PLAIN;

    fn device_type() -> Type {
        Type::array(T::device_type(), N)
    }

    fn encode_leaves(&self, encoder: &mut Encoder) {
        // Empty elements can be too many to walk. The compiler refuses such an array.
        if size_of::<Self>() == 0 && Self::device_type().private_bytes() > limits::PRIVATE_BYTES {
            return;
        }
        for element in self {
            element.encode_leaves(encoder);
        }
    }

    fn decode_leaves(leaves: &mut Leaves<'_>) -> Self::Owned {
        std::array::from_fn(|_| T::decode_leaves(leaves))
    }
}

// SAFETY: an array adds no bytes to its elements.
#[diagnostic::do_not_recommend]
unsafe impl<T: DeviceCopy, const N: usize> DeviceCopy for [T; N] {
    const PADDED: bool = T::PADDED;
    const HOLDS_BOOL: bool = T::HOLDS_BOOL;

    #[inline(always)]
    fn visit_leaves(offset: usize, visit: &mut impl FnMut(usize, usize)) {
        (0..N).for_each(|at| T::visit_leaves(offset + at * size_of::<T>(), visit));
    }
}

/// The payload of a variant that its enum is not is zeros.
#[doc(hidden)]
pub fn encode_absent<T: Encode>(encoder: &mut Encoder) {
    let ty = T::device_type();
    encoder.lacks_memory |= ty.holds_accessor();
    encoder.leaves.extend(std::iter::repeat_n(0, ty.without_references().leaf_count()));
}

fn encode_payload<T: Encode>(payload: Option<&T>, encoder: &mut Encoder) {
    match payload {
        Some(payload) => payload.encode_leaves(encoder),
        None => encode_absent::<T>(encoder),
    }
}

// SAFETY: the leaves are its ends.
#[diagnostic::do_not_recommend]
unsafe impl<T: Leaf> Encode for Range<T> {
    type Owned = Self;

    fn device_type() -> Type {
        let holds_chars = TypeId::of::<T>() == TypeId::of::<char>();
        Type::Range(RangeType { element: T::PRIMITIVE, limits: Limits::Exclusive, holds_chars })
    }

    fn encode_leaves(&self, encoder: &mut Encoder) {
        [self.start, self.end].encode_leaves(encoder);
    }

    fn decode_leaves(leaves: &mut Leaves<'_>) -> Self {
        T::decode_leaves(leaves)..T::decode_leaves(leaves)
    }
}

// SAFETY: the leaves are a flag and the payload, as `Type::Option` says.
#[diagnostic::do_not_recommend]
unsafe impl<T: Encode> Encode for Option<T> {
    type Owned = Option<T::Owned>;
    const IS_PLAIN: bool = T::IS_PLAIN;

    fn device_type() -> Type {
        Type::Option(Arc::new(T::device_type()))
    }

    fn encode_leaves(&self, encoder: &mut Encoder) {
        self.is_some().encode_leaves(encoder);
        encode_payload(self.as_ref(), encoder);
    }

    fn decode_leaves(leaves: &mut Leaves<'_>) -> Self::Owned {
        bool::decode_leaves(leaves).then_some(T::decode_leaves(leaves))
    }
}

// SAFETY: the leaves are a flag and both payloads, as `Type::Result` says.
#[diagnostic::do_not_recommend]
unsafe impl<T: Encode, E: Encode> Encode for Result<T, E> {
    type Owned = Result<T::Owned, E::Owned>;
    const IS_PLAIN: bool = T::IS_PLAIN && E::IS_PLAIN;

    fn device_type() -> Type {
        Type::Result(Arc::new([T::device_type(), E::device_type()]))
    }

    fn encode_leaves(&self, encoder: &mut Encoder) {
        encode_payload(Some(&self.is_ok()), encoder);
        encode_payload(self.as_ref().ok(), encoder);
        encode_payload(self.as_ref().err(), encoder);
    }

    fn decode_leaves(leaves: &mut Leaves<'_>) -> Self::Owned {
        Option::<T>::decode_leaves(leaves).ok_or(E::decode_leaves(leaves))
    }
}

macro_rules! tuples {
    ($($part:ident $at:tt)*) => { tuples!([] $($part $at)*); };
    ([$($done:ident $done_at:tt)*] $($next:ident $next_at:tt $($rest:tt)*)?) => {
        // SAFETY: the leaves are the parts', in order.
        #[diagnostic::do_not_recommend]
        #[allow(unused_variables, clippy::unused_unit, reason = "the empty tuple is one of these")]
        unsafe impl<$($done: Encode),*> Encode for ($($done,)*) {
            type Owned = ($($done::Owned,)*);
            const IS_PLAIN: bool = true $(&& $done::IS_PLAIN)*;

            fn device_type() -> Type {
                Type::Tuple(Arc::new([$($done::device_type()),*]))
            }

            fn encode_leaves(&self, encoder: &mut Encoder) {
                $(self.$done_at.encode_leaves(encoder);)*
            }

            fn decode_leaves(leaves: &mut Leaves<'_>) -> Self::Owned {
                ($($done::decode_leaves(leaves),)*)
            }
        }

        #[diagnostic::do_not_recommend]
        impl<$($done: super::overload::Standard),*> super::overload::Standard for ($($done,)*) {}

        impl<$($done),*> super::concrete::Concrete for ($($done,)*) {}

        impl<$($done),*> super::standard::traits::Composite for ($($done,)*) {}

        tuples!(@more [$($done $done_at)*] $($next $next_at $($rest)*)?);
    };
    (@more [$($done:tt)*]) => {};
    (@more [$($done:tt)*] $next:ident $next_at:tt $($rest:tt)*) => { tuples!([$($done)* $next $next_at] $($rest)*); };
}

tuples!(A 0 B 1 C 2 D 3 E 4 F 5 G 6 H 7 I 8 J 9 K 10 L 11);
