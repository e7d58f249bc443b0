//! How a body tells the compiler what rustc inferred.
//!
//! A body becomes one closure with two [`Mode`]s. It declares a [`Slot`] for each node that needs a fact, and its code
//! ties each slot's type to that node. Asked to describe itself, the closure reads the types back into [`Facts`].
//!
//! A slot whose type may hold a lifetime is tied only in dead code, which type inference sees and the borrow checker does
//! not. Otherwise a borrow would last as long as the slot.

use super::marked::Reader;
use super::resolution::{Receiver, identity};
use super::twin::Describe;
use super::{Encode, Encoder};
use crate::compiler::ir::Leaves;
use crate::compiler::syntax::{Body, Node};
use crate::compiler::{Callee, Description, Fact, Method, Type, limits};
use std::any::TypeId;
use std::marker::PhantomData;

/// What a body's closure is asked to do.
#[derive(Debug)]
pub enum Mode<'d, A> {
    Run(A),
    Describe(&'d mut Facts),
}

/// Runs the closure that holds a body's code.
#[inline(always)]
pub fn run<A, R>(arguments: A, body: impl FnOnce(A) -> R) -> R {
    body(arguments)
}

/// `Some`, under a name that keeps std's source out of error messages.
#[inline(always)]
pub fn finished<R>(result: R) -> Option<R> {
    Some(result)
}

/// Makes what follows dead code.
pub fn never() -> ! {
    unreachable!("only the branch of an `if true` that is not taken calls this")
}

/// A value of a closure type that holds no data.
pub(crate) fn conjure<F: Copy>() -> F {
    const { assert!(size_of::<F>() == 0, "a kernel uses a variable that its macro did not see") };
    // SAFETY: the type has no bytes, and is `Copy`; callers pass only closure types, which are inhabited.
    unsafe { std::mem::zeroed() }
}

/// Holds the type of one node. `Slot { ty: PhantomData, ..slot }` has the type of `slot`, and uses only its other field.
#[derive(Debug)]
pub struct Slot<T: ?Sized> {
    pub ty: PhantomData<fn() -> *const T>,
    pub nothing: (),
}

impl<T: ?Sized> Clone for Slot<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T: ?Sized> Copy for Slot<T> {}

impl<T: ?Sized> Slot<T> {
    pub const NEW: Self = Self { ty: PhantomData, nothing: () };

    #[inline(always)]
    pub fn tie_target(self, target: &T) -> &T {
        target
    }
}

impl<T> Slot<T> {
    pub fn of(_: T) -> Self {
        Self::NEW
    }

    #[inline(always)]
    pub fn tie(self, value: T) -> T {
        value
    }

    /// For a tuple of slots.
    pub fn slots(self) -> T
    where
        T: Copy,
    {
        conjure()
    }

    /// For dead code.
    pub fn value(self) -> T {
        never()
    }

    /// The closure names a constant, and its type lets the description evaluate it again.
    #[inline(always)]
    pub fn constant<V>(self, constant: T) -> V
    where
        T: Fn() -> V,
    {
        constant()
    }

    /// The slot for what such a closure gives.
    pub fn of_constant<V>(self) -> Slot<V>
    where
        T: Fn() -> V,
    {
        Slot::NEW
    }

    pub fn decode(self, leaves: &mut Leaves<'_>) -> T::Owned
    where
        T: Encode,
    {
        T::decode_leaves(leaves)
    }
}

/// The slot of an operator's operands. All its methods but the first two are for dead code.
impl<L, R> Slot<(L, R)> {
    #[inline(always)]
    pub fn tie_left(self, left: L) -> L {
        left
    }

    #[inline(always)]
    pub fn tie_right(self, right: R) -> R {
        right
    }

    pub fn tie_operands(self, _: &L, _: &R) {}

    pub fn left<'l>(self) -> &'l mut L {
        never()
    }

    pub fn right(self) -> R {
        never()
    }
}

/// A description under construction. Facts are added in the order of their numbers.
#[derive(Debug)]
pub struct Facts(Description);

/// What is known of a closure that cannot be asked.
static UNDESCRIBED: Body = Body {
    name: "",
    file: "",
    module: "",
    line: 0,
    checks_overflow: false,
    is_builtin: false,
    parameters: &[],
    variables: &[],
    indexings: 0,
    node: Node::TooLarge,
};

impl Facts {
    pub fn body(&mut self, body: &'static Body) {
        self.0.body = body;
    }

    pub fn twin_of<F>(&mut self, _: Slot<F>) {
        self.0.twin_of = Some(identity::<F>().own);
    }

    pub fn is_shadowed(&mut self, is_shadowed: bool) {
        self.0.is_shadowed = is_shadowed;
    }

    /// `bytes` is the size of a value that native code makes for the node.
    fn push(&mut self, fact: Fact, bytes: usize) {
        self.0.facts.push(fact);
        self.0.native_bytes = self.0.native_bytes.saturating_add(bytes);
        self.0.largest_bytes = self.0.largest_bytes.max(bytes);
    }

    pub fn type_of<T: Encode>(&mut self, slot: Slot<T>) {
        self.marked_type(slot, T::device_type());
    }

    pub fn marked_type<T>(&mut self, _: Slot<T>, ty: Type) {
        self.push(Fact::Type(ty), size_of::<T>());
    }

    pub fn teach<T>(&mut self, _: Slot<T>, ty: Option<Type>) {
        self.0.types.extend(ty.map(|ty| (identity::<T>().own, ty)));
    }

    pub fn identity<T: ?Sized>(&mut self, _: Slot<T>) {
        self.push(Fact::Identity(identity::<T>()), 0);
    }

    pub fn coercion<T>(&mut self, _: Slot<T>, layers: Option<usize>) {
        self.push(Fact::Identity(identity::<T>().with_form(layers, size_of::<T>())), 0);
    }

    pub fn element_identity<T, const N: usize>(&mut self, _: Slot<[T; N]>) {
        self.push(Fact::Identity(identity::<T>().with_form(None, size_of::<T>())), size_of::<[T; N]>());
    }

    pub fn is_char<T>(&mut self, _: Slot<T>) {
        self.value(identity::<T>().own == TypeId::of::<char>());
    }

    pub fn length<T, const N: usize>(&mut self, _: Slot<[T; N]>) {
        self.push(Fact::Length(N), size_of::<[T; N]>());
    }

    pub fn value<T: Encode>(&mut self, value: T) {
        self.push(
            Fact::Constant(T::device_type(), leaves_of(&value)),
            T::device_type().without_references().private_bytes(),
        );
    }

    pub fn constant<F: Fn() -> V + Copy, V>(&mut self, _: Slot<F>, reader: Reader<V>) {
        // Only this function's frame has room for the value.
        #[inline(never)]
        fn evaluate<F: Fn() -> V + Copy, V>(read: fn(&V) -> Fact) -> Fact {
            read(&conjure::<F>()())
        }
        let bytes = size_of::<V>().max(reader.bytes);
        let fact = match bytes {
            _ if std::mem::needs_drop::<V>() => Fact::Refusal("a kernel cannot have a constant that has to be dropped"),
            ..=limits::DESCRIBED_BYTES => evaluate::<F, V>(reader.read),
            _ => Fact::HugeConstant(bytes),
        };
        self.push(fact, bytes);
    }

    pub fn literal(&mut self, text: &'static str) {
        self.push(Fact::Literal(text), 0);
    }

    pub fn callee<R, D: Describe, S>(&mut self, _: Slot<(R, D, S)>) {
        self.push(Fact::Callee(Some(D::callee())), size_of::<R>());
    }

    pub fn method<R, D, S: Receiver>(&mut self, _: Slot<(R, D, S)>, is_concrete: bool) {
        self.push(Fact::Method(Method { own: identity::<S::Own>(), mode: S::MODE, is_concrete }), 0);
    }

    pub fn overload(&mut self, callee: Option<Callee>) {
        self.push(Fact::Callee(callee), 0);
    }

    pub fn formatter<F: Fn(&mut Leaves<'_>) -> String + Copy>(&mut self, _: F) {
        self.push(Fact::Formatter(|leaves| conjure::<F>()(leaves)), 0);
    }
}

pub(crate) fn leaves_of(value: &impl Encode) -> Vec<u64> {
    let mut encoder = Encoder::default();
    value.encode_leaves(&mut encoder);
    encoder.leaves.into_vec()
}

pub(crate) fn describe<A, R, F: Fn(Mode<'_, A>) -> Option<R> + Copy>() -> Description {
    // Only this function's frame has room for the closure's argument and result.
    #[inline(never)]
    fn ask<A, R, F: Fn(Mode<'_, A>) -> Option<R> + Copy>(facts: &mut Facts) {
        conjure::<F>()(Mode::Describe(facts));
    }
    let native_bytes = size_of::<A>().saturating_add(size_of::<R>());
    let mut facts = Facts(Description {
        body: &UNDESCRIBED,
        facts: Vec::new(),
        types: Vec::new(),
        twin_of: None,
        is_shadowed: false,
        largest_bytes: size_of::<A>(),
        native_bytes,
    });
    if native_bytes <= limits::DESCRIBED_BYTES {
        ask::<A, R, F>(&mut facts);
    }
    facts.0
}
