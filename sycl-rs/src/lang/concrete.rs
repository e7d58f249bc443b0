//! What rustc can say of a type at the place where a body names it: all, unless a type parameter hides its form.
//!
//! Each question has two traits with one method. `(&slot).is_concrete()` finds the first if rustc can prove its bound, and
//! otherwise goes on to the second, which takes one more `&`.

use super::facts::{Slot, never};
use super::vector::{Lanes, Vector};

/// A type that is no parameter, nor a reference to one. Whoever has a value of it sees its inherent methods.
pub trait Concrete {
    /// The references around it.
    const LAYERS: usize = 0;
}

impl<T: Concrete + ?Sized> Concrete for &T {
    const LAYERS: usize = T::LAYERS + 1;
}

impl<T: Concrete + ?Sized> Concrete for &mut T {
    const LAYERS: usize = T::LAYERS + 1;
}

macro_rules! concrete {
    ($([$($generics:tt)*] $ty:ty;)* $($plain:ident)*) => {
        $(impl<$($generics)*> Concrete for $ty {})*
        $(impl Concrete for $plain {})*
    };
}

concrete! {
    [T] [T];
    [T, const N: usize] [T; N];
    [T] Option<T>;
    [T, E] Result<T, E>;
    [] std::cmp::Ordering;
    [T: Lanes<N>, const N: usize] Vector<T, N>;
    u8 u16 u32 u64 usize i8 i16 i32 i64 isize f32 f64 bool char u128 i128
}

#[cfg(feature = "f16")]
concrete!([] half::f16; [] half::bf16;);

pub trait IsConcrete {
    fn is_concrete(&self) -> bool {
        true
    }

    fn layers(&self) -> Option<usize>;
}

impl<T: Concrete + ?Sized> IsConcrete for Slot<T> {
    fn layers(&self) -> Option<usize> {
        Some(T::LAYERS)
    }
}

pub trait MayBeParameter {
    fn is_concrete(&self) -> bool {
        false
    }

    fn layers(&self) -> Option<usize> {
        None
    }
}

impl<T: ?Sized> MayBeParameter for &Slot<T> {}

/// For dead code: a value of the slot's type, or else `otherwise`.
pub trait IsSized<T> {
    fn if_sized<Otherwise>(&self, _: Otherwise) -> T {
        never()
    }
}

impl<T> IsSized<T> for Slot<T> {}

pub trait MayBeUnsized {
    fn if_sized<Otherwise>(&self, otherwise: Otherwise) -> Otherwise {
        otherwise
    }
}

impl<T: ?Sized> MayBeUnsized for &Slot<T> {}
