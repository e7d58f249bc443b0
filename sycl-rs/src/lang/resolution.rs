//! What lets a body confirm that a name means in a kernel what it means in Rust.
//!
//! Rust looks for a method by trying *candidate* types for `self` in order. For a receiver of type `[u8; 2]` they are
//! `[u8; 2]`, `&[u8; 2]`, `&mut [u8; 2]`, and then references to the slice. A twin is found in the same way, but only marked
//! methods have one. So `slots.is_empty()` finds the slice's twin, while Rust would stop at a user's unmarked `is_empty` for
//! the array. To notice that, the body declares a trait with an `is_empty` for every type, and its dead code calls that on
//! each of the candidates that come [`Earlier`] than the twin's. Any other method there makes the call ambiguous.

use super::facts::{Slot, never};
use super::vector::{Lanes, Vector};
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

arities!([] [A] [A B] [A B C] [A B C D]);

pub trait UnknownReceiver {
    fn receiver_type(&self) -> Option<TypeId> {
        None
    }
}

impl<F> UnknownReceiver for &F {}

pub fn may_be_one_type(a: Option<TypeId>, b: Option<TypeId>) -> bool {
    a.is_none() || b.is_none() || a == b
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
        assert, assert_eq, assert_ne, debug_assert, debug_assert_eq, debug_assert_ne, eprint, eprintln, matches, panic,
        print, println, todo, unimplemented, unreachable,
    };
}

/// How a twin takes `self`.
pub trait Receiver {
    /// Its `Self`.
    type Own: ?Sized;
    const MODE: SelfMode;
    /// How the method that Rust calls takes it.
    type InRust;
}

macro_rules! receivers {
    ($($name:ident: $mode:ident, $in_rust:ident;)*) => {$(
        #[derive(Debug)]
        pub struct $name<T: ?Sized>(PhantomData<T>);

        impl<T: ?Sized> Receiver for $name<T> {
            type Own = T;
            const MODE: SelfMode = SelfMode::$mode;
            type InRust = $in_rust<T>;
        }
    )*};
}

receivers! {
    ByValue: Value, ByValue;
    ByReference: Shared, ByReference;
    ByMutable: Mutable, ByMutable;
    ByValueForMutable: Value, ByMutable;
}

/// The slot of a method's call. All its methods are for dead code or for its description.
impl<R, D, S: Receiver> Slot<(R, D, S)> {
    pub fn self_type(self) -> Slot<S::Own> {
        Slot::NEW
    }

    pub fn earlier_candidates<'r, T: ?Sized, None>(
        self,
        _receiver: &'r T,
        _: None,
    ) -> <S::InRust as Earlier<&'r T, None>>::Candidates
    where
        S::InRust: Earlier<&'r T, None>,
    {
        never()
    }
}

impl<R, D, S> Slot<(R, D, S)> {
    pub fn tie_result(self, _: R) {}
}

/// What the method of a body's own trait returns.
#[derive(Debug)]
pub struct NoUnmarkedMethod;

/// The candidates that Rust tries for the receiver behind the reference `R`, before the one that `Self` stands for.
///
/// There are four, filled up with `None`. Where Rust tries more, those left out are references to references.
#[diagnostic::on_unimplemented(
    message = "a kernel cannot call this method on this receiver",
    label = "Rust reaches it through `Deref`, or through over three references",
    note = "name the field that the method belongs to, or write a `*` for each reference"
)]
pub trait Earlier<R, None> {
    type Candidates;
}

/// The first four of some types.
macro_rules! four {
    ($a:ty, $b:ty, $c:ty, $d:ty, $($more:ty,)*) => { ($a, $b, $c, $d) };
    ($($few:ty,)*) => { four!($($few,)* None,) };
}

/// Each line is a receiver, a method, and the candidates. `'r` is any lifetime, since only dead code has them.
macro_rules! earlier {
    ($generics:tt $($receiver:ty => $method:ty: [$($candidate:ty),*];)*) => {
        $(earlier!(@one $generics $receiver, $method, four!($($candidate,)*));)*
    };
    (@one [$($generics:tt)*] $receiver:ty, $method:ty, $candidates:ty) => {
        #[diagnostic::do_not_recommend]
        impl<'r, None, $($generics)*> Earlier<&'r $receiver, None> for $method {
            type Candidates = $candidates;
        }
    };
}

earlier! {
    [T]
    T => ByValue<T>: [];
    T => ByReference<T>: [T];
    T => ByMutable<T>: [T, &'r T];
    [T] => ByReference<[T]>: [];
    [T] => ByMutable<[T]>: [&'r [T]];
    &'r T => ByValue<T>: [&'r T, &'r &'r T, &'r mut &'r T];
    &'r mut T => ByValue<T>: [&'r mut T, &'r &'r mut T, &'r mut &'r mut T];
    &'r mut T => ByReference<T>: [&'r mut T, &'r &'r mut T, &'r mut &'r mut T, T];
    &'r mut [T] => ByReference<[T]>: [&'r mut [T], &'r &'r mut [T], &'r mut &'r mut [T]];
    &'r T => ByMutable<T>: [];
    // These are for an `impl` whose `Self` is a reference.
    T => ByValue<&'r T>: [T];
    T => ByValue<&'r mut T>: [T, &'r T];
    [T] => ByValue<&'r [T]>: [];
}

earlier! {
    [T: ?Sized]
    &'r T => ByReference<T>: [];
    &'r mut T => ByMutable<T>: [];
    &'r mut T => ByValue<&'r T>: [&'r mut T, &'r &'r mut T, &'r mut &'r mut T];
}

/// For a receiver with layers of reference that Rust goes through, where the last is shared or mutable.
macro_rules! behind {
    ($($layers:tt)*) => {
        earlier! {
            [T]
            $($layers)* &'r T => ByValue<T>: [$($layers)* &'r T, &'r T, &'r &'r T];
            $($layers)* &'r mut T => ByValue<T>: [$($layers)* &'r mut T, &'r mut T, &'r &'r mut T];
        }
        earlier! {
            [T: ?Sized]
            $($layers)* &'r T => ByReference<T>: [$($layers)* &'r T];
            $($layers)* &'r mut T => ByReference<T>: [$($layers)* &'r mut T, &'r mut T];
            $($layers)* &'r mut T => ByMutable<T>: [$($layers)* &'r mut T];
        }
    };
}

/// For an array that becomes a slice.
macro_rules! unsizing {
    ($($layers:tt)*) => {
        earlier! {
            [T, const N: usize]
            $($layers)* [T; N] => ByReference<[T]>: [[T; N], &'r [T; N], &'r mut [T; N], $($layers)* [T; N]];
            $($layers)* [T; N] => ByMutable<[T]>: [[T; N], &'r [T; N], &'r mut [T; N], &'r [T]];
        }
    };
}

macro_rules! with_layers {
    ($($each:ident: $([$($layers:tt)*])*;)*) => { $($($each!($($layers)*);)*)* };
}

with_layers! {
    behind: [&'r] [&'r mut] [&'r &'r] [&'r &'r mut] [&'r mut &'r] [&'r mut &'r mut];
    unsizing: [] [&'r] [&'r mut] [&'r &'r] [&'r &'r mut] [&'r mut &'r] [&'r mut &'r mut] [&'r &'r &'r];
}

/// A type whose inherent methods a caller sees: any but a type parameter.
pub trait Concrete {}

macro_rules! concrete {
    ($([$($generics:tt)*] $ty:ty;)* $($plain:ident)*) => {
        $(impl<$($generics)*> Concrete for $ty {})*
        $(impl Concrete for $plain {})*
    };
}

concrete! {
    [T] [T];
    [T: Concrete + ?Sized] &T;
    [T: Concrete + ?Sized] &mut T;
    [T, const N: usize] [T; N];
    [T] Option<T>;
    [T, E] Result<T, E>;
    [T: Lanes<N>, const N: usize] Vector<T, N>;
    u8 u16 u32 u64 usize i8 i16 i32 i64 isize f32 f64 bool char
}

/// `(&slot).is_concrete()` finds this method if rustc can prove the bound, and otherwise [`MayBeParameter`]'s.
pub trait IsConcrete {
    fn is_concrete(&self) -> bool {
        true
    }
}

impl<T: Concrete + ?Sized> IsConcrete for Slot<T> {}

pub trait MayBeParameter {
    fn is_concrete(&self) -> bool {
        false
    }
}

impl<T: ?Sized> MayBeParameter for &Slot<T> {}
