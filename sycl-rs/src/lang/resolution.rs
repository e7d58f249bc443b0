//! What lets a body confirm that a name means in a kernel what it means in Rust.
//!
//! Rust looks for a method by trying *candidate* types for `self` in order. For a receiver of type `[u8; 2]` they are
//! `[u8; 2]`, `&[u8; 2]`, `&mut [u8; 2]`, and then references to the slice. A twin is found in the same way, but only marked
//! methods have one. So `slots.is_empty()` finds the slice's twin, while Rust would stop at a user's unmarked `is_empty` for
//! the array. To notice that, the body declares a trait with an `is_empty` for every type, and its dead code calls that on
//! each of the candidates that come [`Earlier`] than the twin's. Any other method there makes the call ambiguous.

use super::Accessor;
use super::facts::{Slot, never};
use crate::compiler::{Identity, SelfMode};
use std::any::TypeId;
use std::marker::PhantomData;

/// The identity of a type that may hold lifetimes.
pub(crate) fn identity<T: ?Sized>() -> Identity {
    trait Identified {
        fn identity(&self) -> Identity
        where
            Self: 'static;
    }

    impl<T: ?Sized> Identified for PhantomData<T> {
        fn identity(&self) -> Identity
        where
            Self: 'static,
        {
            Identity::of::<T>()
        }
    }

    let marker: &dyn Identified = &PhantomData::<T>;
    // SAFETY: only a lifetime changes, and the method reads nothing. Its code is made after lifetimes are erased.
    let marker = unsafe { std::mem::transmute::<&dyn Identified, &(dyn Identified + 'static)>(marker) };
    marker.identity()
}

/// Each function has a type of its own.
pub fn have_one_type<A, B>(_: &A, _: &B) -> bool {
    identity::<A>() == identity::<B>()
}

/// `(&function).receiver_type()` finds this method for a safe function, and otherwise [`UnknownReceiver`]'s.
pub trait HasReceiver<Parameters> {
    fn receiver_type(&self) -> Option<TypeId>;
}

macro_rules! arities {
    ($([$($other:ident)*])*) => {$(
        impl<F: Fn(Own, $($other),*) -> R, R, Own, $($other),*> HasReceiver<(Own, $($other),*)> for F {
            fn receiver_type(&self) -> Option<TypeId> {
                Some(identity::<Own>().own)
            }
        }
    )*};
}

impl<F: Fn() -> R, R> HasReceiver<()> for F {
    fn receiver_type(&self) -> Option<TypeId> {
        Some(TypeId::of::<NoUnmarkedMethod>())
    }
}

arities!([] [A] [A B] [A B C] [A B C D]);

pub trait UnknownReceiver {
    fn receiver_type(&self) -> Option<TypeId> {
        None
    }
}

impl<F> UnknownReceiver for &F {}

/// Whether an inherent function competes with a trait's method whose `self` is a `T`. With another type for `self`, one of
/// the two comes first, and the test of earlier candidates sees which.
pub fn is_rival<T: ?Sized>((is_unmarked, receiver): (bool, Option<TypeId>)) -> bool {
    is_unmarked && receiver.is_none_or(|receiver| receiver == identity::<T>().own)
}

/// The module that `pub(in steps)` names, written in `module`.
pub fn enclosing_module(module: &'static str, steps: &[&str]) -> &'static str {
    let mut depth = module.split("::").count();
    for &step in steps {
        depth = match step {
            "crate" => 1,
            "self" => depth,
            "super" => depth - 1,
            _ => depth + 1,
        };
    }
    module.match_indices("::").nth(depth - 1).map_or(module, |(end, _)| &module[..end])
}

pub mod macros_that_kernels_have {
    pub use std::{
        assert, assert_eq, assert_ne, debug_assert, debug_assert_eq, debug_assert_ne, eprint, eprintln, matches, print,
        println, todo, unimplemented, unreachable,
    };
}

/// How a twin takes `self`.
pub trait Receiver {
    /// Its `Self`.
    type Own: ?Sized;
    const MODE: SelfMode;
}

macro_rules! receivers {
    ($($name:ident: $mode:ident;)*) => {$(
        #[derive(Debug)]
        pub struct $name<T: ?Sized>(PhantomData<T>);

        impl<T: ?Sized> Receiver for $name<T> {
            type Own = T;
            const MODE: SelfMode = SelfMode::$mode;
        }
    )*};
}

receivers! {
    ByValue: Value;
    ByReference: Shared;
    ByMutable: Mutable;
}

/// The slot of a method's call. All its methods are for dead code or for its description.
impl<R, D, S: Receiver> Slot<(R, D, S)> {
    pub fn self_type(self) -> Slot<S::Own> {
        Slot::NEW
    }

    pub fn earlier_candidates<'r, T: ?Sized, None, Own>(
        self,
        _receiver: &'r T,
        _: None,
        _: Own,
    ) -> <S as Earlier<&'r T, None, Own>>::Candidates
    where
        S: Earlier<&'r T, None, Own>,
    {
        never()
    }
}

impl<R, D, S> Slot<(R, D, S)> {
    /// A function's result has the type of its twin's, unless both are `impl Trait`s.
    pub fn beside_result<Written>(self, _: Written) -> Slot<Results<R, Written>> {
        Slot::NEW
    }

    pub fn of_result(self) -> Slot<R> {
        Slot::NEW
    }
}

#[derive(Debug)]
pub struct Results<Twin, Written>(PhantomData<(Twin, Written)>);

impl<R> super::marked::Instance for Results<R, R> {}

/// What the method of a body's own trait returns.
#[derive(Debug)]
pub struct NoUnmarkedMethod;

/// The candidates that Rust tries for the receiver behind the reference `R`, before the one that `Self` stands for.
///
/// They are a tuple of a fixed length, filled up with `None`. `Own` is the method's `Self` if that has a size,
/// and otherwise `None`. `'r` is any lifetime, since only dead code has them.
#[diagnostic::on_unimplemented(
    message = "a kernel cannot call this method on this receiver",
    label = "Rust reaches it through `Deref`, or through too many references",
    note = "name the field that the method belongs to, or write a `*` for each reference"
)]
pub trait Earlier<R, None, Own> {
    type Candidates;
}

sycl_rs_macros::earlier_candidates!();
