//! The twins of std's other methods. Each `extension` becomes a trait of twins, in which an empty body stands for
//! calling the method of that name. [`all`] brings every twin into scope.
//!
//! rustc may coerce an argument whose type is a type parameter, as through `Deref`. Lowering sees that only in the
//! parameter of a body, so a method that returns such an argument has one. There, `match` is a branch.

use super::mapped::Mapped;
use super::number::ScalarSupport;
use super::{DeviceValue, Leaf, Scalar};
use std::iter::{Cloned, Copied, Enumerate, Filter, Product, Rev, Skip, StepBy, Sum, Take, Zip, empty, once};
use std::ops::{Range, RangeInclusive};
use std::slice::{Iter, IterMut};
use sycl_rs_macros::extension;

pub mod all {
    pub use super::super::concrete::{IsConcrete as _, IsSized as _, MayBeParameter as _, MayBeUnsized as _};
    pub use super::super::index::{Part as _, Private as _};
    pub use super::super::number::{Float as _, Integer as _, Scalar as _, Signed as _, Unsigned as _};
    pub use super::super::overload::{NotOverloaded as _, Overloaded as _};
    #[cfg(feature = "f16")]
    pub use super::HalfTwins as _;
    pub use super::{
        ArrayTwins as _, BoolTwins as _, DoubleTwins as _, InclusiveTwins as _, IterableTwins as _, IteratorTwins as _,
        NumberTwins as _, OptionReferenceTwins as _, OptionTwins as _, RangeTwins as _, ResultTwins as _,
        SingleTwins as _, SliceTwins as _,
    };
}

#[extension(NumberTwins)]
impl<T: Scalar> T {
    fn min(self, other: T) -> T {
        self.lesser(other)
    }

    fn max(self, other: T) -> T {
        self.greater(other)
    }

    #[derived]
    fn clamp(self, least: T, greatest: T) -> T {
        self.clamped(least, greatest)
    }

    #[typed(T)]
    fn from<U: Leaf + Into<T>>(value: U) -> T {
        value.into()
    }

    #[typed(U)]
    fn into<U: Scalar + From<T>>(self) -> U {}
}

#[extension(SingleTwins)]
impl f32 {
    fn to_bits(self) -> u32 {}

    #[typed(f32)]
    fn from_bits(bits: u32) -> f32 {}
}

#[extension(DoubleTwins)]
impl f64 {
    fn to_bits(self) -> u64 {}

    #[typed(f64)]
    fn from_bits(bits: u64) -> f64 {}
}

#[cfg(feature = "f16")]
#[extension(HalfTwins)]
impl half::f16 {
    fn to_bits(self) -> u16 {}

    #[described]
    fn is_nan(self) -> bool {
        self.to_f32().is_nan()
    }

    #[described]
    fn is_finite(self) -> bool {
        self.to_f32().is_finite()
    }

    #[described]
    fn is_infinite(self) -> bool {
        self.to_f32().is_infinite()
    }

    #[typed(f32)]
    fn to_f32(self) -> f32 {}

    #[typed(half::f16)]
    fn from_f32(value: f32) -> half::f16 {}

    #[typed(half::f16)]
    fn from_bits(bits: u16) -> half::f16 {}
}

#[extension(BoolTwins)]
impl bool {
    #[described]
    fn then_some<U>(self, value: U) -> Option<U> {
        Some(value).filter(|_| self)
    }

    fn then<U>(self, make: impl FnOnce() -> U) -> Option<U> {}

    #[typed(U)]
    fn into<U: Scalar + From<bool>>(self) -> U {}
}

#[extension(OptionTwins)]
impl<T> Option<T> {
    /// The macros turn the message into a closure that panics with it.
    #[derived]
    fn expect(self, panic: impl FnOnce() -> T) -> T {
        self.unwrap_or_else(panic)
    }

    fn is_some(&self) -> bool {}

    #[described]
    fn is_none(&self) -> bool {
        !self.is_some()
    }

    fn is_some_and(self, test: impl FnOnce(T) -> bool) -> bool {}
    fn is_none_or(self, test: impl FnOnce(T) -> bool) -> bool {}
    fn unwrap(self) -> T {}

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
    fn or(self, other: Option<T>) -> Option<T> {
        match self {
            Some(_) => self,
            None => other,
        }
    }

    fn filter(self, test: impl FnOnce(&T) -> bool) -> Option<T> {}
    fn map<U>(self, change: impl FnOnce(T) -> U) -> Option<U> {}

    #[described]
    fn map_or<U>(self, default: U, change: impl FnOnce(T) -> U) -> U {
        match self {
            Some(value) => change(value),
            None => default,
        }
    }

    fn and_then<U>(self, change: impl FnOnce(T) -> Option<U>) -> Option<U> {}
}

#[extension(OptionReferenceTwins)]
impl<T: Copy> Option<&T> {
    fn copied(self) -> Option<T> {}
}

#[extension(ResultTwins)]
impl<T, E> Result<T, E> {
    fn is_ok(&self) -> bool {}

    #[described]
    fn is_err(&self) -> bool {
        !self.is_ok()
    }

    fn ok(self) -> Option<T> {}

    #[described]
    fn unwrap_or(self, default: T) -> T {
        self.ok().unwrap_or(default)
    }
}

#[extension(SliceTwins)]
impl<T> [T] {
    fn len(&self) -> usize {}
    fn is_empty(&self) -> bool {}
    fn iter(&self) -> Iter<'_, T> {}
    fn iter_mut(&mut self) -> IterMut<'_, T> {}
    fn reverse(&mut self) {}

    fn fill(&mut self, value: T)
    where
        T: Copy,
    {
        for element in self {
            *element = value;
        }
    }

    fn swap(&mut self, a: usize, b: usize) {
        let [a, b] = [a, b].map(|index| super::fault::Site::UNPLACED.check(index, self.len()));
        self.swap(a, b)
    }
}

#[extension(ArrayTwins)]
impl<T, const N: usize> [T; N] {
    fn map<U>(self, change: impl FnMut(T) -> U) -> [U; N] {}
}

#[extension(RangeTwins)]
impl<T: Scalar> Range<T> {
    fn contains(&self, value: &T) -> bool {}
}

#[extension(InclusiveTwins)]
impl<T: Scalar> RangeInclusive<T> {
    fn contains(&self, value: &T) -> bool {}
}

#[extension(IterableTwins)]
impl<I: IntoIterator> I {
    fn into_iter(self) -> I::IntoIter {}
}

// Every method takes the iterator by value: lowering does not model one that is partly used.
#[extension(IteratorTwins)]
impl<I: Iterator> I {
    fn rev(self) -> Rev<I>
    where
        I: DoubleEndedIterator,
    {
    }

    fn step_by(self, step: usize) -> StepBy<I> {}
    fn skip(self, count: usize) -> Skip<I> {}
    fn take(self, count: usize) -> Take<I> {}
    fn enumerate(self) -> Enumerate<I> {}
    fn zip<J: IntoIterator>(self, other: J) -> Zip<I, J::IntoIter> {}
    fn filter<F: FnMut(&I::Item) -> bool>(self, test: F) -> Filter<I, F> {}

    fn map<U, F: FnMut(I::Item) -> U>(self, change: F) -> Mapped<I, F> {
        Mapped(self, change)
    }

    // The loops are written out, for the reason that `Mapped` gives.
    #[derived]
    fn fold<U>(self, initial: U, step: impl FnMut(U, I::Item) -> U) -> U {
        let mut next = step;
        let mut total = initial;
        for item in self {
            total = next(total, item);
        }
        total
    }

    fn for_each(self, step: impl FnMut(I::Item)) {
        let mut step = step;
        for item in self {
            step(item);
        }
    }

    fn copied<'a, T: Copy + 'a>(self) -> Copied<I>
    where
        I: Iterator<Item = &'a T>,
    {
    }

    fn cloned<'a, T: Scalar>(self) -> Cloned<I>
    where
        I: Iterator<Item = &'a T>,
    {
    }

    fn count(self) -> usize {
        self.fold(0, |count, _| count + 1)
    }

    #[takes_mut]
    fn any(self, test: impl FnMut(I::Item) -> bool) -> bool {
        { self }.any(test)
    }

    #[takes_mut]
    fn all(self, test: impl FnMut(I::Item) -> bool) -> bool {
        { self }.all(test)
    }

    #[takes_mut]
    fn position(self, test: impl FnMut(I::Item) -> bool) -> Option<usize> {
        { self }.position(test)
    }

    #[typed(S)]
    fn sum<S: Scalar + Sum<I::Item>>(self) -> S
    where
        I::Item: DeviceValue<Owned = S>,
    {
        // std's own sums keep its zero, and the overflow checks of the kernel's crate.
        let mut total = <S as Sum>::sum(empty());
        for item in self {
            total = <S as Sum>::sum([total, <S as Sum<I::Item>>::sum(once(item))].into_iter());
        }
        total
    }

    #[typed(S)]
    fn product<S: Scalar + Product<I::Item>>(self) -> S
    where
        I::Item: DeviceValue<Owned = S>,
    {
    }

    #[typed(I::Item)]
    fn min(self) -> Option<I::Item>
    where
        I::Item: Ord + DeviceValue,
    {
    }

    #[typed(I::Item)]
    fn max(self) -> Option<I::Item>
    where
        I::Item: Ord + DeviceValue,
    {
    }
}
