//! Ranges and iterators. Lowering knows the adaptors by name, and the consumers are loops.

use crate::lang::mapped::Mapped;
use std::cmp::Ordering;
use std::iter::{
    Chain, Cloned, Copied, Cycle, Enumerate, Filter, FilterMap, FlatMap, Flatten, Inspect, MapWhile, Rev, Scan, Skip,
    SkipWhile, StepBy, Take, TakeWhile, Zip,
};
use std::ops::{Range, RangeInclusive};
use std::slice::ChunksExact;
use sycl_rs_macros::{device, extension};

#[extension(RangeTwins)]
impl<T: PartialOrd> Range<T> {
    fn contains(&self, value: &T) -> bool {}
    fn is_empty(&self) -> bool {}
}

#[extension(InclusiveTwins)]
impl<T: PartialOrd> RangeInclusive<T> {
    fn contains(&self, value: &T) -> bool {}
    fn is_empty(&self) -> bool {}
}

#[extension(ChunkTwins)]
impl<'a, T> ChunksExact<'a, T> {
    fn remainder(&self) -> &'a [T] {}
}

#[extension(ExactSizeTwins)]
impl<I: ExactSizeIterator> I {
    fn len(&self) -> usize {}
}

#[extension(IterableTwins)]
impl<I: IntoIterator> I {
    fn into_iter(self) -> I::IntoIter {}
}

/// What `try_fold` can stop at.
#[device]
pub trait Attempt: Sized {
    type Value;

    fn succeed(value: Self::Value) -> Self;
    /// The value, or else itself.
    fn outcome(self) -> Result<Self::Value, Self>;
}

#[device]
impl<T> Attempt for Option<T> {
    type Value = T;

    fn succeed(value: T) -> Self {
        Some(value)
    }

    fn outcome(self) -> Result<T, Self> {
        self.ok_or(None)
    }
}

#[device]
impl<T, E> Attempt for Result<T, E> {
    type Value = T;

    fn succeed(value: T) -> Self {
        Ok(value)
    }

    fn outcome(self) -> Result<T, Self> {
        self.map_err(Err)
    }
}

#[extension(IteratorTwins)]
impl<I: Iterator> I {
    fn rev(self) -> Rev<I>
    where
        I: DoubleEndedIterator,
    {
    }

    fn cycle(self) -> Cycle<I>
    where
        I: Clone,
    {
    }

    fn flatten(self) -> Flatten<I>
    where
        I::Item: IntoIterator,
    {
    }

    fn step_by(self, step: usize) -> StepBy<I> {}
    fn skip(self, count: usize) -> Skip<I> {}
    fn take(self, count: usize) -> Take<I> {}
    fn enumerate(self) -> Enumerate<I> {}
    fn zip<J: IntoIterator>(self, other: J) -> Zip<I, J::IntoIter> {}
    fn chain<J: IntoIterator<Item = I::Item>>(self, other: J) -> Chain<I, J::IntoIter> {}
    fn filter<F: FnMut(&I::Item) -> bool>(self, test: F) -> Filter<I, F> {}
    fn take_while<F: FnMut(&I::Item) -> bool>(self, test: F) -> TakeWhile<I, F> {}
    fn skip_while<F: FnMut(&I::Item) -> bool>(self, test: F) -> SkipWhile<I, F> {}
    fn inspect<F: FnMut(&I::Item)>(self, look: F) -> Inspect<I, F> {}
    fn filter_map<U, F: FnMut(I::Item) -> Option<U>>(self, change: F) -> FilterMap<I, F> {}
    fn map_while<U, F: FnMut(I::Item) -> Option<U>>(self, change: F) -> MapWhile<I, F> {}
    fn flat_map<U: IntoIterator, F: FnMut(I::Item) -> U>(self, change: F) -> FlatMap<I, U, F> {}
    fn scan<S, U, F: FnMut(&mut S, I::Item) -> Option<U>>(self, state: S, step: F) -> Scan<I, S, F> {}

    fn map<U, F: FnMut(I::Item) -> U>(self, change: F) -> Mapped<I, F> {
        Mapped(self, change)
    }

    fn copied<'a, T: Copy + 'a>(self) -> Copied<I>
    where
        I: Iterator<Item = &'a T>,
    {
    }

    fn cloned<'a, T: Clone + 'a>(self) -> Cloned<I>
    where
        I: Iterator<Item = &'a T>,
    {
    }

    #[described]
    fn by_ref(&mut self) -> &mut I {
        self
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

    #[derived]
    fn for_each(self, step: impl FnMut(I::Item)) {
        let mut visit = step;
        for item in self {
            visit(item);
        }
    }

    #[derived]
    fn count(self) -> usize {
        self.fold(0usize, |count, _| count.wrapping_add(1))
    }

    #[described]
    fn next(&mut self) -> Option<I::Item> {
        self.find_map(|item| Some(item))
    }

    #[described]
    fn next_back(&mut self) -> Option<I::Item>
    where
        I: DoubleEndedIterator,
    {
        self.rev().next()
    }

    #[described]
    fn nth(&mut self, position: usize) -> Option<I::Item> {
        self.skip(position).next()
    }

    #[described]
    fn last(self) -> Option<I::Item> {
        self.fold(None, |_, item| Some(item))
    }

    #[described]
    fn find(&mut self, test: impl FnMut(&I::Item) -> bool) -> Option<I::Item> {
        self.find_map(|item| Some(item).filter(|item| test(item)))
    }

    #[described]
    fn rfind(&mut self, test: impl FnMut(&I::Item) -> bool) -> Option<I::Item>
    where
        I: DoubleEndedIterator,
    {
        self.rev().find(test)
    }

    #[described]
    fn find_map<U>(&mut self, change: impl FnMut(I::Item) -> Option<U>) -> Option<U> {
        for item in self {
            let found = change(item);
            if found.is_some() {
                return found;
            }
        }
        None
    }

    #[derived]
    fn try_fold<U, R: Attempt<Value = U>>(&mut self, initial: U, step: impl FnMut(U, I::Item) -> R) -> R {
        let mut next = step;
        let mut total = initial;
        for item in self {
            total = match next(total, item).outcome() {
                Ok(value) => value,
                Err(failure) => return failure,
            };
        }
        R::succeed(total)
    }

    #[derived]
    fn try_for_each<R: Attempt<Value = ()>>(&mut self, step: impl FnMut(I::Item) -> R) -> R {
        let mut visit = step;
        for item in self {
            if let Err(failure) = visit(item).outcome() {
                return failure;
            }
        }
        R::succeed(())
    }

    #[described]
    fn rfold<U>(self, initial: U, step: impl FnMut(U, I::Item) -> U) -> U
    where
        I: DoubleEndedIterator,
    {
        self.rev().fold(initial, step)
    }

    #[described]
    fn nth_back(&mut self, position: usize) -> Option<I::Item>
    where
        I: DoubleEndedIterator,
    {
        self.rev().nth(position)
    }

    // Only for items of one type: a user's `PartialEq` between two could not be found.
    #[described]
    fn eq<J: IntoIterator<Item = I::Item>>(self, other: J) -> bool
    where
        I::Item: PartialEq,
    {
        let mut rest = other.into_iter();
        for item in self {
            if !rest.next().is_some_and(|counterpart| item == counterpart) {
                return false;
            }
        }
        rest.next().is_none()
    }

    #[described]
    fn is_sorted(self) -> bool
    where
        I::Item: PartialOrd,
    {
        let mut last = None;
        for item in self {
            if last.is_some_and(|earlier: I::Item| !(earlier <= item)) {
                return false;
            }
            last = Some(item);
        }
        true
    }

    #[described]
    fn any(&mut self, test: impl FnMut(I::Item) -> bool) -> bool {
        let mut is_found = false;
        for item in self {
            if test(item) {
                is_found = true;
                break;
            }
        }
        is_found
    }

    #[described]
    fn all(&mut self, test: impl FnMut(I::Item) -> bool) -> bool {
        !self.any(|item| !test(item))
    }

    #[described]
    fn position(&mut self, test: impl FnMut(I::Item) -> bool) -> Option<usize> {
        self.enumerate().find_map(|(at, item)| test(item).then_some(at))
    }

    #[described]
    fn rposition(&mut self, test: impl FnMut(I::Item) -> bool) -> Option<usize>
    where
        I: DoubleEndedIterator + ExactSizeIterator,
    {
        let last = (*self).len().wrapping_sub(1);
        self.rev().position(test).map(|from_end| last.wrapping_sub(from_end))
    }

    #[described]
    fn reduce(self, join: impl FnMut(I::Item, I::Item) -> I::Item) -> Option<I::Item> {
        self.fold(None, |total, item| match total {
            Some(earlier) => Some(join(earlier, item)),
            None => Some(item),
        })
    }

    // Of equal items, std takes the first for the least and the last for the greatest.
    #[described]
    fn min_by(self, compare: impl FnMut(&I::Item, &I::Item) -> Ordering) -> Option<I::Item> {
        self.reduce(|best, item| match compare(&best, &item) {
            Ordering::Greater => item,
            _ => best,
        })
    }

    #[described]
    fn max_by(self, compare: impl FnMut(&I::Item, &I::Item) -> Ordering) -> Option<I::Item> {
        self.reduce(|best, item| match compare(&best, &item) {
            Ordering::Greater => best,
            _ => item,
        })
    }

    #[described]
    fn min(self) -> Option<I::Item>
    where
        I::Item: Ord,
    {
        self.min_by(|a, b| a.cmp(b))
    }

    #[described]
    fn max(self) -> Option<I::Item>
    where
        I::Item: Ord,
    {
        self.max_by(|a, b| a.cmp(b))
    }

    #[described]
    fn min_by_key<K: Ord>(self, key: impl FnMut(&I::Item) -> K) -> Option<I::Item> {
        self.map(|item| (key(&item), item)).min_by(|(a, _), (b, _)| a.cmp(b)).map(|best| best.1)
    }

    #[described]
    fn max_by_key<K: Ord>(self, key: impl FnMut(&I::Item) -> K) -> Option<I::Item> {
        self.map(|item| (key(&item), item)).max_by(|(a, _), (b, _)| a.cmp(b)).map(|best| best.1)
    }
}
