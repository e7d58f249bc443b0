//! The structs and enums that kernels can make, whatever their fields are, and how a body describes one.
//!
//! Where rustc can prove that a type is [`Encode`], the compiler gets all of it. Otherwise, as for a `Stack<T>` in generic
//! code, it gets a *shell*, and takes the types of the fields from their values. The choice is made as in
//! [`concrete`](super::concrete).

use super::facts::{Slot, leaves_of};
use super::resolution::identity;
use super::{Encode, Encoder};
use crate::compiler::ir::Leaves;
use crate::compiler::syntax::Operator;
use crate::compiler::{Callee, Derives, Fact, Field, Identity, Role, Struct, Type, Unknown, Variant};
use std::cmp::Reverse;
use std::marker::PhantomData;
use std::num::Wrapping;
use std::sync::Arc;

#[diagnostic::on_unimplemented(
    message = "a kernel cannot hold a value of type `{Self}`",
    label = "not available on a device",
    note = "kernels hold numbers, `bool`, `char`, vectors, and tuples, arrays and `Option`s of those; mark a struct or an \
            enum `#[device]`, and give a type parameter the bound `DeviceValue`"
)]
pub trait Marked {
    fn shell() -> Type;

    /// The position of its variant, if that has no fields.
    fn unit_variant(&self) -> Option<usize> {
        None
    }
}

pub fn unknown(owner: Identity, part: Option<usize>) -> Type {
    Type::Unknown(Unknown { owner: owner.own, part })
}

/// What the macros know of a struct or an enum.
#[derive(Debug)]
pub struct Outline {
    /// The name, the offset and the visibility of each field.
    pub fields: Vec<(&'static str, usize, &'static str)>,
    /// The type of an enum's discriminant.
    pub tag: Option<Type>,
    pub variants: Vec<Variant>,
    pub derives: Derives,
    pub operator: fn(Operator, &[Type]) -> Option<Callee>,
}

impl Outline {
    pub fn shell<T>(self) -> Type {
        Type::Struct(self.layout::<T>(Role::Users))
    }

    pub(super) fn layout<T>(self, role: Role) -> Arc<Struct> {
        // What std's wrappers hold is looked at by itself.
        let needs_drop = role == Role::Users && std::mem::needs_drop::<T>();
        self.into_layout(std::any::type_name::<T>(), identity::<T>(), std::alloc::Layout::new::<T>(), needs_drop, role)
    }

    fn into_layout(
        self,
        name: &'static str,
        identity: Identity,
        layout: std::alloc::Layout,
        needs_drop: bool,
        role: Role,
    ) -> Arc<Struct> {
        let Self { tag, variants, derives, operator, .. } = self;
        let mut fields = Vec::from_iter(tag.map(|ty| Field { name: "tag", ty, offset: 0, visible_in: "" }));
        for (name, offset, visible_in) in self.fields {
            fields.push(Field { name, ty: unknown(identity, Some(fields.len())), offset, visible_in });
        }
        let size = layout.size();
        let align = layout.align();
        Arc::new(Struct { name, identity, fields, size, align, operator, derives, variants, needs_drop, role })
    }
}

/// The shell with the types of its fields, an enum's tag included.
pub fn complete<T: Marked>(types: Vec<Type>) -> Type {
    match T::shell() {
        Type::Struct(layout) => layout.with_types(types),
        other => other,
    }
}

/// A field's value, for a message.
pub fn decode_field<T: Encode>(leaves: &mut Leaves<'_>) -> T {
    assert!(identity::<T>() == identity::<T::Owned>(), "lowering refuses to format a struct that borrows");
    let owned = std::mem::ManuallyDrop::new(T::decode_leaves(leaves));
    // SAFETY: it is the same type, and one that is its own `Owned` borrows nothing.
    unsafe { std::mem::transmute_copy(&*owned) }
}

#[diagnostic::do_not_recommend]
impl<T> Marked for Option<T> {
    fn shell() -> Type {
        Type::Option(Arc::new(unknown(identity::<T>(), None)))
    }

    fn unit_variant(&self) -> Option<usize> {
        self.is_none().then_some(0)
    }
}

#[diagnostic::do_not_recommend]
impl<T, E> Marked for Result<T, E> {
    fn shell() -> Type {
        Type::Result(Arc::new([unknown(identity::<T>(), None), unknown(identity::<E>(), None)]))
    }
}

/// One of std's structs, all of whose traits go field by field.
fn standard<T>(fields: &[&'static str], role: Role) -> Type {
    let derives = Derives { clone: true, copy: false, default: true, partial_eq: true, partial_ord: true, ord: true };
    let fields = fields.iter().map(|&name| (name, 0, "")).collect();
    let outline = Outline { fields, tag: None, variants: Vec::new(), derives, operator: |_, _| None };
    Type::Struct(outline.layout::<T>(role))
}

macro_rules! wrappers {
    ($($name:ident)*) => {$(
        #[diagnostic::do_not_recommend]
        impl<T> Marked for $name<T> {
            fn shell() -> Type {
                standard::<Self>(&["0"], Role::$name)
            }
        }

        impl<T> super::concrete::Concrete for $name<T> {}

        // SAFETY: the leaves are its field's.
        #[diagnostic::do_not_recommend]
        unsafe impl<T: Encode> Encode for $name<T> {
            type Owned = $name<T::Owned>;
            const IS_PLAIN: bool = T::IS_PLAIN;

            fn device_type() -> Type {
                complete::<Self>(vec![T::device_type()])
            }

            fn encode_leaves(&self, encoder: &mut Encoder) {
                self.0.encode_leaves(encoder);
            }

            fn decode_leaves(leaves: &mut Leaves<'_>) -> Self::Owned {
                $name(T::decode_leaves(leaves))
            }
        }
    )*};
}

wrappers!(Wrapping Reverse);

macro_rules! wide_integers {
    ($($ty:ident: $high:ident),*) => {$(
        // SAFETY: the leaves are its halves.
        #[diagnostic::do_not_recommend]
        unsafe impl Encode for $ty {
            type Owned = Self;

            fn device_type() -> Type {
                let Type::Struct(layout) = standard::<Self>(&["high", "low"], Role::Wide) else { unreachable!("it makes a struct") };
                layout.with_types([$high::device_type(), u64::device_type()])
            }

            fn encode_leaves(&self, encoder: &mut Encoder) {
                ((*self >> u64::BITS) as u64, *self as u64).encode_leaves(encoder);
            }

            fn decode_leaves(leaves: &mut Leaves<'_>) -> Self {
                Self::from($high::decode_leaves(leaves)) << u64::BITS | Self::from(u64::decode_leaves(leaves))
            }
        }
    )*};
}

wide_integers!(u128: u64, i128: i64);

macro_rules! empties {
    ($([$($generics:tt)*] $ty:ty: $owned:ty = $value:expr;)*) => {$(
        // SAFETY: it has no leaves.
        #[diagnostic::do_not_recommend]
        unsafe impl<$($generics)*> Encode for $ty {
            type Owned = $owned;

            fn device_type() -> Type {
                standard::<Self>(&[], Role::Standard)
            }

            fn encode_leaves(&self, _: &mut Encoder) {}

            fn decode_leaves(_: &mut Leaves<'_>) -> $owned {
                $value
            }
        }
    )*};
}

empties! {
    [T: ?Sized] PhantomData<T>: Self = PhantomData;
    [] std::num::TryFromIntError: Self = u8::try_from(-1).unwrap_err();
    [] std::array::TryFromSliceError: Self = <[(); 1]>::try_from(&[][..]).unwrap_err();
    [] std::convert::Infallible: () = ();
}

pub trait IsEncoded {
    fn described_type(&self) -> Type;
    fn type_if_known(&self) -> Option<Type>;
}

impl<T: Encode> IsEncoded for Slot<T> {
    fn described_type(&self) -> Type {
        T::device_type()
    }

    fn type_if_known(&self) -> Option<Type> {
        Some(T::device_type())
    }
}

/// How to describe a constant. `bytes` is the size of what it holds or refers to.
#[derive(Debug)]
pub struct Reader<T> {
    pub(super) bytes: usize,
    pub(super) read: fn(&T) -> Fact,
}

pub trait IsConstant<T> {
    fn reader(&self) -> Reader<T>;
}

impl<T: Encode> IsConstant<T> for Slot<T> {
    fn reader(&self) -> Reader<T> {
        let bytes = T::device_type().without_references().private_bytes();
        Reader { bytes, read: |value| Fact::Constant(T::device_type(), leaves_of(value)) }
    }
}

impl<'a, T: Encode> IsConstant<&'a [T]> for Slot<&'a [T]> {
    fn reader(&self) -> Reader<&'a [T]> {
        let read = |elements: &&[T]| {
            if size_of::<T>() == 0 {
                return Fact::Refusal("a kernel cannot have a constant slice of empty elements");
            }
            let ty = Type::reference(Type::Slice(Arc::new(T::device_type())));
            Fact::Constant(ty, elements.iter().flat_map(leaves_of).collect())
        };
        Reader { bytes: 0, read }
    }
}

pub trait MayBeMarked<T> {
    fn described_type(&self) -> Type
    where
        T: Marked,
    {
        T::shell()
    }

    fn type_if_known(&self) -> Option<Type> {
        None
    }

    fn reader(&self) -> Reader<T>
    where
        T: Marked,
    {
        let read = |value: &T| match value.unit_variant() {
            Some(position) => Fact::Variant(T::shell(), position),
            None => Fact::Refusal(
                "a kernel cannot read this constant, which holds a slice or a type parameter; give that the bound `DeviceValue`",
            ),
        };
        Reader { bytes: 0, read }
    }
}

impl<T> MayBeMarked<T> for &Slot<T> {}

/// For a constant that a type parameter's bound declares, as `T::ZERO`. rustc may know nothing of its type where it is named.
pub trait IsAssociated<T> {
    fn associated_reader(&self) -> Reader<T>;
}

impl<T> IsAssociated<T> for Slot<T>
where
    Self: IsConstant<T>,
{
    fn associated_reader(&self) -> Reader<T> {
        IsConstant::reader(self)
    }
}

pub trait MayBeNumber<T> {
    fn associated_reader(&self) -> Reader<T> {
        fn read<T>(value: &T) -> Fact {
            macro_rules! numbers {
                ($($ty:ty)*) => {$(
                    if identity::<T>() == identity::<$ty>() {
                        // SAFETY: it is that type.
                        let number = unsafe { &*std::ptr::from_ref(value).cast::<$ty>() };
                        return Fact::Constant(<$ty>::device_type(), leaves_of(number));
                    }
                )*};
            }
            numbers!(u8 u16 u32 u64 usize i8 i16 i32 i64 isize f32 f64 bool);
            #[cfg(feature = "f16")]
            {
                use half::{bf16, f16};
                numbers!(f16 bf16);
            }
            Fact::Refusal("a kernel cannot read a constant of this generic type; give that the bound `DeviceValue`")
        }
        Reader { bytes: 0, read: read::<T> }
    }
}

impl<T> MayBeNumber<T> for &Slot<T> {}

/// The form that `settle` gives a generic type, if inference has left that possible. In a pattern, `Shape::Empty` says nothing of
/// its parameters, and any will do.
pub trait Instance {}

pub trait HasInstance {
    fn settle(&self) {}
}

impl<T: Instance> HasInstance for Slot<T> {}

pub trait HasNoInstance {
    fn settle(&self) {}
}

impl<T> HasNoInstance for &Slot<T> {}

/// Questions about std's traits. [`AssumesNot`] answers them for a type that lacks the trait.
pub trait HasEquality<T> {
    /// Whether `==` tells these variants apart, which are all that an enum without fields has. So does the derive.
    fn equals_by_variant(&self, variants: &[T]) -> bool;
}

impl<T: PartialEq> HasEquality<T> for Slot<T> {
    fn equals_by_variant(&self, variants: &[T]) -> bool {
        let numbered = || variants.iter().enumerate();
        numbered().all(|(i, a)| numbered().all(|(j, b)| (a == b) == (i == j) && (a != b) == (i != j)))
    }
}

pub trait HasItems {
    fn is_iterable(&self) -> bool {
        true
    }
}

impl<T: IntoIterator> HasItems for Slot<T> {}

pub trait AssumesNot<T> {
    fn equals_by_variant(&self, _: &[T]) -> bool {
        false
    }

    fn is_iterable(&self) -> bool {
        false
    }
}

impl<T> AssumesNot<T> for &Slot<T> {}
