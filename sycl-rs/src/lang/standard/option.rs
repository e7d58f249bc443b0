//! `Option`, `Result` and `bool`.

use crate::compiler::Type;
use crate::compiler::ir::Leaves;
use crate::lang::{Encode, Encoder};
use std::fmt::{self, Debug, Display};
use sycl_rs_macros::extension;

/// What `expect` adds to its message: an error, if there is one.
#[derive(Debug)]
pub struct Cause<E>(Option<E>);

impl<E: Debug> Display for Cause<E> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.iter().try_for_each(|error| write!(f, ": {error:?}"))
    }
}

// SAFETY: it is its field.
#[diagnostic::do_not_recommend]
unsafe impl<E: Encode> Encode for Cause<E> {
    type Owned = Cause<E::Owned>;

    fn device_type() -> Type {
        Option::<E>::device_type()
    }

    fn encode_leaves(&self, encoder: &mut Encoder) {
        self.0.encode_leaves(encoder);
    }

    fn decode_leaves(leaves: &mut Leaves<'_>) -> Self::Owned {
        Cause(Option::<E>::decode_leaves(leaves))
    }
}

const NO_CAUSE: Cause<()> = Cause(None);

#[extension(CauseSupport)]
impl<E> Option<E> {
    fn into_cause(self) -> Cause<E> {}
}

/// To lowering, a cause is the `Option` in it.
trait IntoCause<E> {
    fn into_cause(self) -> Cause<E>;
}

impl<E> IntoCause<E> for Option<E> {
    fn into_cause(self) -> Cause<E> {
        Cause(self)
    }
}

#[extension(BoolTwins)]
impl bool {
    #[described]
    fn then_some<U>(self, value: U) -> Option<U> {
        Some(value).filter(|_| self)
    }

    #[described]
    fn then<U>(self, make: impl FnOnce() -> U) -> Option<U> {
        match self {
            true => Some(make()),
            false => None,
        }
    }
}

#[extension(OptionTwins)]
impl<T> Option<T> {
    /// The macros turn the message into a closure that panics with it.
    #[derived]
    fn expect(self, panic: impl FnOnce(Cause<()>) -> T) -> T {
        self.unwrap_or_else(|| panic(NO_CAUSE))
    }

    fn is_some(&self) -> bool {}
    fn unwrap(self) -> T {}
    fn filter(self, test: impl FnOnce(&T) -> bool) -> Option<T> {}

    #[described]
    fn is_none(&self) -> bool {
        !self.is_some()
    }

    #[described]
    fn is_some_and(self, test: impl FnOnce(T) -> bool) -> bool {
        self.map_or(false, test)
    }

    #[described]
    fn is_none_or(self, test: impl FnOnce(T) -> bool) -> bool {
        self.map_or(true, test)
    }

    #[described]
    fn as_ref(&self) -> Option<&T> {
        match self {
            Some(value) => Some(value),
            None => None,
        }
    }

    #[described]
    fn as_mut(&mut self) -> Option<&mut T> {
        match self {
            Some(value) => Some(value),
            None => None,
        }
    }

    #[described]
    fn unwrap_or(self, default: T) -> T {
        match self {
            Some(value) => value,
            None => default,
        }
    }

    #[described]
    fn unwrap_or_else(self, default: impl FnOnce() -> T) -> T {
        match self {
            Some(value) => value,
            None => default(),
        }
    }

    #[described]
    fn unwrap_or_default(self) -> T
    where
        T: Default,
    {
        self.unwrap_or_else(|| T::default())
    }

    #[described]
    fn or(self, other: Option<T>) -> Option<T> {
        match self {
            Some(_) => self,
            None => other,
        }
    }

    #[described]
    fn or_else(self, other: impl FnOnce() -> Option<T>) -> Option<T> {
        match self {
            Some(_) => self,
            None => other(),
        }
    }

    #[described]
    fn and<U>(self, other: Option<U>) -> Option<U> {
        self.and_then(|_| other)
    }

    #[described]
    fn xor(self, other: Option<T>) -> Option<T> {
        let differ = self.is_some() != other.is_some();
        self.or(other).filter(|_| differ)
    }

    #[described]
    fn zip<U>(self, other: Option<U>) -> Option<(T, U)> {
        self.and_then(|first| other.map(|second| (first, second)))
    }

    #[described]
    fn map<U>(self, change: impl FnOnce(T) -> U) -> Option<U> {
        match self {
            Some(value) => Some(change(value)),
            None => None,
        }
    }

    #[described]
    fn and_then<U>(self, change: impl FnOnce(T) -> Option<U>) -> Option<U> {
        match self {
            Some(value) => change(value),
            None => None,
        }
    }

    #[described]
    fn map_or<U>(self, default: U, change: impl FnOnce(T) -> U) -> U {
        match self {
            Some(value) => change(value),
            None => default,
        }
    }

    #[described]
    fn map_or_else<U>(self, default: impl FnOnce() -> U, change: impl FnOnce(T) -> U) -> U {
        match self {
            Some(value) => change(value),
            None => default(),
        }
    }

    #[described]
    fn ok_or<E>(self, error: E) -> Result<T, E> {
        self.ok_or_else(|| error)
    }

    #[described]
    fn ok_or_else<E>(self, error: impl FnOnce() -> E) -> Result<T, E> {
        match self {
            Some(value) => Ok(value),
            None => Err(error()),
        }
    }

    #[described]
    fn take(&mut self) -> Option<T> {
        std::mem::replace(self, None)
    }

    #[described]
    fn replace(&mut self, value: T) -> Option<T> {
        std::mem::replace(self, Some(value))
    }

    #[described]
    fn insert(&mut self, value: T) -> &mut T {
        *self = Some(value);
        self.as_mut().unwrap()
    }

    #[described]
    fn get_or_insert(&mut self, value: T) -> &mut T {
        self.get_or_insert_with(|| value)
    }

    #[described]
    fn get_or_insert_with(&mut self, make: impl FnOnce() -> T) -> &mut T {
        if self.is_none() {
            *self = Some(make());
        }
        self.as_mut().unwrap()
    }
}

#[extension(OptionReferenceTwins)]
impl<T> Option<&T> {
    #[described]
    fn copied(self) -> Option<T>
    where
        T: Copy,
    {
        self.map(|value| *value)
    }

    #[described]
    fn cloned(self) -> Option<T>
    where
        T: Clone,
    {
        self.map(|value| value.clone())
    }
}

#[extension(NestedOptionTwins)]
impl<T> Option<Option<T>> {
    #[described]
    fn flatten(self) -> Option<T> {
        self.and_then(|inner| inner)
    }
}

#[extension(OptionalResultTwins)]
impl<T, E> Option<Result<T, E>> {
    #[described]
    fn transpose(self) -> Result<Option<T>, E> {
        self.map_or(Ok(None), |result| result.map(Some))
    }
}

#[extension(ResultTwins)]
impl<T, E> Result<T, E> {
    #[described]
    fn is_err_and(self, test: impl FnOnce(E) -> bool) -> bool {
        self.err().is_some_and(test)
    }

    #[described]
    fn map_or_else<U>(self, default: impl FnOnce(E) -> U, change: impl FnOnce(T) -> U) -> U {
        self.map(change).unwrap_or_else(default)
    }

    #[derived]
    fn expect(self, panic: impl FnOnce(Cause<E>) -> T) -> T {
        self.unwrap_or_else(|error| panic(Some(error).into_cause()))
    }

    fn is_ok(&self) -> bool {}

    #[described]
    fn is_err(&self) -> bool {
        !self.is_ok()
    }

    #[described]
    fn is_ok_and(self, test: impl FnOnce(T) -> bool) -> bool {
        self.ok().map_or(false, test)
    }

    #[described]
    fn ok(self) -> Option<T> {
        match self {
            Ok(value) => Some(value),
            Err(_) => None,
        }
    }

    #[described]
    fn err(self) -> Option<E> {
        match self {
            Ok(_) => None,
            Err(error) => Some(error),
        }
    }

    #[described]
    fn unwrap(self) -> T
    where
        E: Debug + Encode<Owned: Debug>,
    {
        self.unwrap_or_else(|error| panic!("called `Result::unwrap()` on an `Err` value: {:?}", error))
    }

    #[described]
    fn unwrap_or(self, default: T) -> T {
        self.unwrap_or_else(|_| default)
    }

    #[described]
    fn unwrap_or_else(self, default: impl FnOnce(E) -> T) -> T {
        match self {
            Ok(value) => value,
            Err(error) => default(error),
        }
    }

    #[described]
    fn unwrap_or_default(self) -> T
    where
        T: Default,
    {
        self.ok().unwrap_or_default()
    }

    #[described]
    fn map<U>(self, change: impl FnOnce(T) -> U) -> Result<U, E> {
        self.and_then(|value| Ok(change(value)))
    }

    #[described]
    fn map_err<F>(self, change: impl FnOnce(E) -> F) -> Result<T, F> {
        self.or_else(|error| Err(change(error)))
    }

    #[described]
    fn map_or<U>(self, default: U, change: impl FnOnce(T) -> U) -> U {
        self.ok().map_or(default, change)
    }

    #[described]
    fn and_then<U>(self, change: impl FnOnce(T) -> Result<U, E>) -> Result<U, E> {
        match self {
            Ok(value) => change(value),
            Err(error) => Err(error),
        }
    }

    #[described]
    fn or_else<F>(self, change: impl FnOnce(E) -> Result<T, F>) -> Result<T, F> {
        match self {
            Ok(value) => Ok(value),
            Err(error) => change(error),
        }
    }
}
