//! What a call in a body calls.
//!
//! Each function that a kernel may call has a *twin*, which returns the result together with a type that describes the
//! callee. Running and describing therefore resolve a call once. [`resolution`](super::resolution) confirms that Rust would
//! have called the function that the twin belongs to.

use super::Encode;
use super::facts::{Mode, Slot, conjure, describe};
use super::resolution::identity;
use crate::compiler::Callee;
use std::marker::PhantomData;

/// The promise that a closure's tree says exactly what the closure runs.
#[derive(Clone, Copy, Debug)]
pub struct Faithful(());

impl Faithful {
    /// # Safety
    /// Only this crate's macros can keep the promise.
    #[inline(always)]
    pub const unsafe fn new() -> Self {
        Self(())
    }
}

/// A type that stands for a callee.
#[diagnostic::on_unimplemented(
    message = "a kernel calls a function that is not marked `#[device]`",
    label = "add `#[device]` to this function's definition",
    note = "a device runs only marked functions and the built-ins in the manual; it cannot allocate or call into other code",
    note = "call a `const fn` inside `const {{ }}`"
)]
pub trait Describe {
    fn callee() -> Callee;
}

/// Nothing implements it. It gives its words to the error for a method that has no twin.
#[diagnostic::on_unimplemented(
    message = "a kernel cannot call this method of `{Self}`",
    label = "neither built in nor marked `#[device]`",
    note = "if the method is yours, put `#[device]` on its `impl`; the manual's page on kernels lists those of std that are built in"
)]
pub trait MarkedDevice {}

/// Stands for a function that the compiler knows by name. `T` is a type that its arguments do not reveal.
#[derive(Debug)]
pub struct Builtin<T = ()>(PhantomData<T>);

#[diagnostic::do_not_recommend]
impl<T: Encode> Describe for Builtin<T> {
    fn callee() -> Callee {
        Callee::Builtin(T::device_type())
    }
}

/// Stands for a `#[device]` function.
#[derive(Debug)]
pub struct Described<A, R, F>(PhantomData<(A, R, F)>);

#[diagnostic::do_not_recommend]
impl<A, R, F: Fn(Mode<'_, A>) -> Option<R> + Copy> Describe for Described<A, R, F> {
    fn callee() -> Callee {
        Callee::Device(describe::<A, R, F>)
    }
}

/// Stands for a free function that the compiler knows, which the closure `F` names.
#[derive(Debug)]
pub struct Function<F>(PhantomData<F>);

#[diagnostic::do_not_recommend]
impl<F: Fn() -> Callee + Copy> Describe for Function<F> {
    fn callee() -> Callee {
        conjure::<F>()()
    }
}

/// The result of a twin. `D` describes it, and `S` says how it takes `self`.
#[derive(Debug)]
pub struct Call<R: ?Sized, D, S = ()>(Slot<(D, S)>, R);

impl<R, D, S> Call<R, D, S> {
    #[inline(always)]
    pub(crate) fn builtin(result: R) -> Self {
        Self(Slot::NEW, result)
    }

    #[inline(always)]
    pub(crate) fn into_method<Receiver>(self) -> Call<R, D, Receiver> {
        Call(Slot::NEW, self.1)
    }

    #[cfg(feature = "glam")]
    pub(crate) fn into_function(self) -> Call<R, D> {
        self.into_method()
    }

    #[inline(always)]
    pub fn result(self, _: Slot<(R, D, S)>) -> R {
        self.1
    }
}

/// Runs a `#[device]` function's closure.
#[inline(always)]
pub fn call<A, R, S, F: Fn(Mode<'_, A>) -> Option<R> + Copy>(
    _: Faithful,
    arguments: A,
    body: F,
) -> Call<R, Described<A, R, F>, S> {
    match body(Mode::Run(arguments)) {
        Some(result) => Call(Slot::NEW, result),
        None => unreachable!("a closure that is asked to run gives a result"),
    }
}

/// References to a built-in's arguments. Its description needs their types, with their own lifetimes.
pub(crate) trait Referents: Sized {
    type Tuple;

    #[inline(always)]
    fn slot(self) -> Slot<Self::Tuple> {
        Slot::NEW
    }
}

macro_rules! referents {
    ($([$($argument:ident)*])*) => {$(
        impl<$($argument),*> Referents for ($(&$argument,)*) {
            type Tuple = ($($argument,)*);
        }
    )*};
}

referents!([A] [A B] [A B C] [A B C D] [A B C D E] [A B C D E F]);

impl Referents for () {
    type Tuple = ();
}

/// Gives a derived built-in's result the description of its body, which only the compiler uses.
#[inline(always)]
pub(crate) fn derived<A, R, S, F: Fn(Mode<'_, A>) -> Option<R> + Copy>(
    _: Slot<A>,
    native: Call<R, Builtin, S>,
    _: F,
) -> Call<R, Described<A, R, F>, S> {
    Call(Slot::NEW, native.1)
}

/// The result of a free function's twin.
#[inline(always)]
pub(crate) fn function<R, F: Fn() -> Callee + Copy>(result: R, _: F) -> Call<R, Function<F>> {
    Call(Slot::NEW, result)
}

/// The free function `original`. `T` is a type that its arguments do not reveal.
pub(crate) fn callee<T: Encode>(name: &'static str, original: &impl Sized) -> Callee {
    fn type_of<F>(_: &F) -> std::any::TypeId {
        identity::<F>().own
    }
    Callee::Function { name, ty: T::device_type(), original: type_of(original) }
}

/// What a twin would describe, without calling it.
pub fn callee_of<A, R, D: Describe>(_: impl FnOnce(A) -> Call<R, D>) -> Callee {
    D::callee()
}

/// Stands in for the twin of a free function that has none, so that the error says what to do.
#[derive(Debug)]
pub struct Unmarked<const ARGUMENTS: usize>;

macro_rules! unmarked {
    ($count:expr;) => { unmarked!(@one $count;); };
    ($count:expr; $first:ident $($rest:ident)*) => {
        unmarked!(@one $count; $first $($rest)*);
        unmarked!($count - 1; $($rest)*);
    };
    (@one $count:expr; $($argument:ident)*) => {
        impl Unmarked<{ $count }> {
            #[allow(clippy::too_many_arguments, reason = "one for each length that a user's function may have")]
            pub fn twin<R, $($argument),*>($(_: $argument),*) -> Call<R, Self> {
                unreachable!("it is no `Describe`, so no body that calls it compiles")
            }
        }
    };
}

unmarked!(12; A B C D E F G H I J K L);

macro_rules! arguments {
    ($($name:ident)*) => {
        /// A kernel's capture goes through one of these on its way to a free function. The twin of a function that takes a
        /// `&Buffer`, `&Usm` or `&Window` hides it with an inherent one, which takes the accessor that the capture has become.
        pub trait Arguments {$(
            #[inline(always)]
            fn $name<A>(argument: A) -> A {
                argument
            }
        )*}
    };
}

arguments! {
    pass0 pass1 pass2 pass3 pass4 pass5 pass6 pass7 pass8 pass9 pass10 pass11 pass12 pass13 pass14 pass15
    pass16 pass17 pass18 pass19 pass20 pass21 pass22 pass23 pass24 pass25 pass26 pass27 pass28 pass29 pass30 pass31
}

impl<T> Arguments for T {}
