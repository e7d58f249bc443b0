//! Finds the `#[device]` overload of an operator.
//!
//! std's operator traits have no room for a twin, so `#[device] impl Add` also implements the traits here. A use of
//! an operator asks through method resolution, which prefers [`Overloaded`] and falls back to [`NotOverloaded`] where
//! rustc cannot prove the bound, as in generic code. A type that inference has not settled counts as proved, which is
//! why every standard type has an answer too.
//!
//! `CODE` is the operator's number, plus [`ASSIGNING`] for `+=` and its kind.

use super::facts::Slot;
use super::resolution::identity;
use super::twin::{Call, Describe};
use crate::compiler::syntax::Operator;
use crate::compiler::{Callee, Type};
use std::cmp::Ordering;
use std::ops::{Index, IndexMut};

pub const ASSIGNING: u8 = 32;

/// # Safety
/// The callee is what the operator runs.
pub unsafe trait Overload<const CODE: u8, Right> {
    fn callee() -> Option<Callee>;
}

/// A type whose operators with other such types only std or this crate can define.
pub trait Standard {}

// SAFETY: by the orphan rule, no user's code runs for these.
unsafe impl<const CODE: u8, L: Standard, R: Standard> Overload<CODE, R> for L {
    fn callee() -> Option<Callee> {
        None
    }
}

macro_rules! standard {
    ($($ty:ty),*) => { $(impl Standard for $ty {})* };
}

standard!(u8, u16, u32, u64, usize, i8, i16, i32, i64, isize, f32, f64, bool, char, Ordering, u128, i128);
#[cfg(feature = "f16")]
standard!(half::f16, half::bf16);
impl<T: Standard + ?Sized> Standard for &T {}
impl<T: Standard> Standard for Option<T> {}
impl<T: Standard> Standard for [T] {}
impl<T: Standard> Standard for std::num::Wrapping<T> {}
impl<T: Standard, const N: usize> Standard for [T; N] {}

#[derive(Debug)]
pub struct Operands<const CODE: u8, L, R>(pub Slot<(L, R)>);

pub trait Overloaded {
    fn find_overload(&self) -> Option<Callee>;
}

impl<const CODE: u8, L: Overload<CODE, R>, R> Overloaded for Operands<CODE, L, R> {
    fn find_overload(&self) -> Option<Callee> {
        L::callee()
    }
}

pub trait NotOverloaded {
    /// A built-in if the operator is one that the operands' type describes: between two values of one type.
    fn find_overload(&self) -> Option<Callee>;
}

impl<const CODE: u8, L, R> NotOverloaded for &Operands<CODE, L, R> {
    fn find_overload(&self) -> Option<Callee> {
        let is_unary = identity::<R>() == identity::<()>() && CODE != Operator::From as u8;
        let is_plain = identity::<R>() == identity::<L>() || is_unary;
        is_plain.then(|| Callee::Builtin(Type::unit()))
    }
}

pub trait UnaryTwin<const CODE: u8, Right> {
    type Output;
    fn twin(self) -> Call<Self::Output, impl Describe>;
}

pub trait BinaryTwin<const CODE: u8, Right> {
    type Output;
    fn twin(self, right: Right) -> Call<Self::Output, impl Describe>;
}

pub trait AssignTwin<const CODE: u8, Right> {
    fn twin(&mut self, right: Right) -> Call<(), impl Describe>;
}

pub trait EqTwin<const CODE: u8, Right> {
    fn twin(&self, right: &Right) -> Call<bool, impl Describe>;
}

pub trait CloneTwin: Clone {
    fn twin(&self) -> Call<Self, impl Describe>;
}

pub trait DefaultTwin: Default {
    fn twin() -> Call<Self, impl Describe>;
}

pub trait PartialOrdTwin: PartialOrd {
    fn twin(&self, other: &Self) -> Call<Option<Ordering>, impl Describe>;
}

pub trait OrdTwin: Ord {
    fn twin(&self, other: &Self) -> Call<Ordering, impl Describe>;
}

pub trait IteratorTwin: Iterator {
    fn twin(&mut self) -> Call<Option<Self::Item>, impl Describe>;
}

pub trait IndexTwin<I>: Index<I> {
    fn twin(&self, index: I) -> Call<&Self::Output, impl Describe>;
}

pub trait IndexMutTwin<I>: IndexMut<I> {
    fn twin(&mut self, index: I) -> Call<&mut Self::Output, impl Describe>;
}

/// What `?` applies to.
pub trait Fallible {
    type Error;
}

impl<T> Fallible for Option<T> {
    type Error = ();
}

impl<T, E> Fallible for Result<T, E> {
    type Error = E;
}

/// The operands of the `From` that `?` applies to an error.
pub fn conversion<Returned: Fallible, Tried: Fallible>(
    _: Slot<Returned>,
    _: Slot<Tried>,
) -> Operands<{ Operator::From as u8 }, Returned::Error, Tried::Error> {
    Operands(Slot::NEW)
}
