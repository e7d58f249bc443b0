//! Other crates' bundles of numbers, in buffers and kernels: glam's and num-complex's.
//!
//! To the compiler each is a struct whose operators go number by number, unless its [`Bundle::operator`] describes another
//! meaning. Native code runs the crate's own operators, so a description of one keeps its order of rounding.

#[cfg(feature = "num-complex")]
mod complex;
#[cfg(feature = "glam")]
mod glam;

use super::marked::Outline;
use super::twin::{Call, Describe, callee_of};
use crate::compiler::syntax::Operator;
use crate::compiler::{Callee, Derives, Role, Type};

pub mod twins {
    #[cfg(feature = "num-complex")]
    pub use super::complex::{ComplexTwins as _, RealTwins as _};
    #[cfg(feature = "glam")]
    pub use super::glam::twins::*;
}

trait Bundle: Sized {
    /// Whether its default is zeros.
    const STARTS_AT_ZERO: bool = true;

    /// What an operator means with operands of these types: [`number_by_number`], a description, or nothing in a kernel.
    fn operator(operator: Operator, operands: &[Type]) -> Option<Callee>;

    /// `fields` has their names and offsets.
    fn layout(fields: &[(&'static str, usize)], field_type: Type) -> Type {
        let derives =
            Derives { clone: true, copy: true, default: Self::STARTS_AT_ZERO, partial_eq: true, ..Derives::default() };
        let fields = fields.iter().map(|&(name, offset)| (name, offset, "")).collect();
        let outline = Outline { fields, tag: None, variants: Vec::new(), derives, operator: Self::operator };
        outline.layout::<Self>(Role::Bundle).with_types(std::iter::repeat(field_type))
    }
}

fn number_by_number() -> Option<Callee> {
    Some(Callee::Builtin(Type::unit()))
}

fn described<A, B, R, D: Describe>(twin: impl FnOnce(A, B) -> Call<R, D>) -> Option<Callee> {
    Some(callee_of(|(a, b)| twin(a, b)))
}

fn is_number(ty: &Type) -> bool {
    matches!(ty, Type::Primitive(_))
}

/// Makes a [`Bundle`] a value and an element. Its fields have one type, and follow each other from its start.
macro_rules! bundle {
    ([$($generics:tt)*] $ty:ty { $($field:ident)*: $part:ty }) => {
        // SAFETY: the leaves are its fields'.
        #[diagnostic::do_not_recommend]
        unsafe impl<$($generics)*> $crate::lang::Encode for $ty {
            type Owned = Self;

            fn device_type() -> $crate::compiler::Type {
                let names = [$(stringify!($field)),*].into_iter();
                let fields = Vec::from_iter(names.enumerate().map(|(at, name)| (name, at * size_of::<$part>())));
                <Self as $crate::lang::foreign::Bundle>::layout(&fields, <$part>::device_type())
            }

            fn encode_leaves(&self, encoder: &mut $crate::lang::Encoder) {
                $(self.$field.encode_leaves(encoder);)*
            }

            fn decode_leaves(leaves: &mut $crate::compiler::ir::Leaves<'_>) -> Self {
                // SAFETY: it is only numbers.
                let mut value: Self = unsafe { std::mem::zeroed() };
                $(value.$field = <$part>::decode_leaves(leaves);)*
                value
            }
        }

        // SAFETY: it is `repr(C)`, or a register of numbers in the order of its fields.
        #[diagnostic::do_not_recommend]
        unsafe impl<$($generics)*> $crate::lang::DeviceCopy for $ty {
            const PADDED: bool = <$part>::PADDED || size_of::<Self>() != [$(stringify!($field)),*].len() * size_of::<$part>();

            #[inline(always)]
            fn visit_leaves(offset: usize, visit: &mut impl FnMut(usize, usize)) {
                <[$part; [$(stringify!($field)),*].len()]>::visit_leaves(offset, visit);
            }
        }

        impl<$($generics)*> $crate::lang::concrete::Concrete for $ty {}

        #[diagnostic::do_not_recommend]
        impl<$($generics)*> $crate::lang::overload::Standard for $ty {}
    };
}

/// Gives kernels a `Sum` or a `Product`, of values and of references, that is a fold.
macro_rules! total {
    ([$($generics:tt)*] $ty:ty: $twins:ident::$twin:ident = $fold:expr) => {
        #[diagnostic::do_not_recommend]
        impl<A: $crate::lang::Encode<Owned = Self> + std::borrow::Borrow<Self>, $($generics)*>
            $crate::lang::standard::totals::$twins<A> for $ty
        {
            #[inline(always)]
            fn $twin<I: Iterator<Item = A>>(items: I) -> $crate::lang::twin::Call<Self, impl $crate::lang::twin::Describe> {
                $fold(items)
            }
        }
    };
}

use {bundle, total};
