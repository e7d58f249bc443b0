//! How a body tells the compiler what rustc inferred.
//!
//! A body becomes one closure with two [`Mode`]s. It declares a [`Slot`] for each node that needs a fact, and the
//! code that runs ties each slot's type to that node. Asked to describe itself, the closure reads the types back.
//!
//! Every call in a body goes to the callee's *twin*, which returns the result together with a type that describes the
//! callee. Running and describing therefore resolve a call once, and a proof about the IR holds for native code.
//!
//! A slot whose type may hold a lifetime is tied only in unreachable code, which type inference sees and the borrow
//! checker does not. Otherwise a borrow would last as long as the slot.

use super::{DeviceValue, Encoder};
use crate::compiler::ir::Leaves;
use crate::compiler::syntax::{Body, Operator};
use crate::compiler::{Callee, Description, Fact, Field, Struct, Type};
use std::marker::PhantomData;
use std::task::{Context, Poll, Waker};

/// What a body's closure is asked to do.
#[derive(Debug)]
pub enum Mode<'d, A> {
    Run(A),
    Describe(&'d mut Facts),
}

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

/// A value of a closure type that holds no data.
pub(crate) fn conjure<F: Copy>() -> F {
    const { assert!(size_of::<F>() == 0, "a kernel uses a variable that its macro did not see") };
    // SAFETY: the type has no bytes, and is `Copy`; callers pass only closure types, which are inhabited.
    unsafe { std::mem::zeroed() }
}

/// Holds the type of one node. `Slot { ty: PhantomData, ..slot }` has the type of `slot`, and uses only its other field.
#[derive(Debug)]
pub struct Slot<T> {
    pub ty: PhantomData<fn() -> T>,
    pub nothing: (),
}

impl<T> Clone for Slot<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Slot<T> {}

impl<T> Slot<T> {
    pub const NEW: Self = Self { ty: PhantomData, nothing: () };

    #[inline(always)]
    pub fn tie(self, value: T) -> T {
        value
    }

    pub fn tie_target(self, _: &T) {}

    /// The closure names a constant, and its type lets the description evaluate it again.
    #[inline(always)]
    pub fn constant<V>(self, constant: T) -> V
    where
        T: Fn() -> V,
    {
        constant()
    }

    pub fn decode(self, leaves: &mut Leaves<'_>) -> T::Owned
    where
        T: DeviceValue,
    {
        T::decode_leaves(leaves)
    }
}

impl<L, R> Slot<(L, R)> {
    pub fn tie_operands(self, _: &L, _: &R) {}
}

impl<const N: usize> Slot<[(); N]> {
    #[inline(always)]
    pub fn tie_length<T>(self, array: [T; N]) -> [T; N] {
        array
    }
}

/// A description under construction. Facts are added in the order of their numbers.
#[derive(Debug)]
pub struct Facts {
    body: Option<&'static Body>,
    facts: Vec<Fact>,
}

impl Facts {
    pub fn body(&mut self, body: &'static Body) {
        self.body = Some(body);
    }

    pub fn type_of<T: DeviceValue>(&mut self, _: Slot<T>) {
        self.facts.push(Fact::Type(T::device_type()));
    }

    pub fn is_char<T>(&mut self, _: Slot<T>) {
        self.value(std::any::type_name::<T>() == std::any::type_name::<char>());
    }

    pub fn length<const N: usize>(&mut self, _: Slot<[(); N]>) {
        self.facts.push(Fact::Length(N));
    }

    pub fn value<T: DeviceValue>(&mut self, value: T) {
        self.facts.push(Fact::Constant(T::device_type(), leaves_of(&value)));
    }

    pub fn constant<F: Fn() -> V + Copy, V: DeviceValue>(&mut self, _: Slot<F>) {
        self.value(conjure::<F>()());
    }

    pub fn literal(&mut self, text: &'static str) {
        self.facts.push(Fact::Literal(text));
    }

    pub fn callee<D: Describe>(&mut self, _: Slot<D>) {
        self.overload(Some(D::callee()));
    }

    pub fn overload(&mut self, callee: Option<Callee>) {
        self.facts.push(Fact::Callee(callee));
    }

    pub fn formatter<F: Fn(&mut Leaves<'_>) -> String + Copy>(&mut self, _: F) {
        self.facts.push(Fact::Formatter(|leaves| conjure::<F>()(leaves)));
    }
}

pub(crate) fn leaves_of(value: &impl DeviceValue) -> Vec<u64> {
    let mut encoder = Encoder::default();
    value.encode_leaves(&mut encoder);
    encoder.0.into_vec()
}

pub(crate) fn describe<A, R, F: Fn(Mode<'_, A>) -> Option<R> + Copy>() -> Description {
    let mut facts = Facts { body: None, facts: Vec::new() };
    conjure::<F>()(Mode::Describe(&mut facts));
    Description { body: facts.body.expect("a faithful closure names its tree"), facts: facts.facts }
}

/// A type that stands for a callee.
pub trait Describe {
    fn callee() -> Callee;
}

/// Stands for a function that the compiler knows by name. `T` is a type that its arguments do not reveal.
#[derive(Debug)]
pub struct Builtin<T = ()>(PhantomData<T>);

impl<T: DeviceValue> Describe for Builtin<T> {
    fn callee() -> Callee {
        Callee::Builtin(T::device_type())
    }
}

/// Stands for a `#[device]` function.
#[derive(Debug)]
pub struct Described<A, R, F>(PhantomData<(A, R, F)>);

impl<A, R, F: Fn(Mode<'_, A>) -> Option<R> + Copy> Describe for Described<A, R, F> {
    fn callee() -> Callee {
        Callee::Device(describe::<A, R, F>)
    }
}

/// The result of a twin.
#[derive(Debug)]
pub struct Call<R, D>(R, PhantomData<fn() -> D>);

/// The result of a twin that may wait for other work-items.
#[derive(Debug)]
pub struct Waits<F, D>(F, PhantomData<fn() -> D>);

impl<R, D> Call<R, D> {
    #[inline(always)]
    pub(crate) fn builtin(result: R) -> Self {
        Self(result, PhantomData)
    }

    #[inline(always)]
    pub fn now(self, _: Slot<D>) -> R {
        self.0
    }

    #[inline(always)]
    pub fn wait(self, _: Slot<D>) -> std::future::Ready<R> {
        std::future::ready(self.0)
    }

    #[inline(always)]
    pub fn into_waits(self) -> Waits<R, D> {
        Waits(self.0, PhantomData)
    }
}

impl<F: Future, D> Waits<F, D> {
    /// For a caller that cannot suspend. Lowering refuses a kernel that would reach a barrier this way.
    #[inline(always)]
    pub fn now(self, _: Slot<D>) -> F::Output {
        match std::pin::pin!(self.0).poll(&mut Context::from_waker(Waker::noop())) {
            Poll::Ready(result) => result,
            Poll::Pending => panic!("a barrier was reached outside a kernel"),
        }
    }

    #[inline(always)]
    pub fn wait(self, _: Slot<D>) -> F {
        self.0
    }
}

/// Runs a `#[device]` function's closure.
#[inline(always)]
pub fn call<A, R, F: Fn(Mode<'_, A>) -> Option<R> + Copy>(
    _: Faithful,
    arguments: A,
    body: F,
) -> Call<R, Described<A, R, F>> {
    match body(Mode::Run(arguments)) {
        Some(result) => Call(result, PhantomData),
        None => unreachable!(),
    }
}

/// `Some`, under a name that keeps std's source out of error messages.
#[inline(always)]
pub fn finished<R>(result: R) -> Option<R> {
    Some(result)
}

/// Gives an `async` block its result type.
#[inline(always)]
pub fn suspending<R, F: Future<Output = R>>(body: F) -> F {
    body
}

/// What a twin would describe, without calling it.
pub fn callee_of<A, R, D: Describe>(_: impl FnOnce(A) -> Call<R, D>) -> Callee {
    D::callee()
}

/// The type of the user's struct `T`.
pub fn struct_type<T>(fields: Vec<Field>, has_deref: bool, operator: fn(Operator) -> Option<Callee>) -> Type {
    Type::Struct(
        Struct {
            name: std::any::type_name::<T>(),
            fields,
            size: size_of::<T>(),
            align: align_of::<T>(),
            has_deref,
            operator,
        }
        .into(),
    )
}

#[diagnostic::on_unimplemented(
    message = "a kernel calls a function that is not marked `#[device]`",
    label = "add `#[device]` to this function's definition",
    note = "a device runs only marked functions and the built-ins in the manual; it cannot allocate or call into other code",
    note = "call std's by their modules, as `mem::swap` or `cmp::max`, and a `const fn` inside `const {{ }}`"
)]
pub trait DeviceFunction {}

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
            pub fn twin<R, $($argument),*>($(_: $argument),*) -> Call<R, Builtin>
            where
                PhantomData<R>: DeviceFunction,
            {
                unreachable!("nothing implements the bound")
            }
        }
    };
}

unmarked!(12; A B C D E F G H I J K L);
