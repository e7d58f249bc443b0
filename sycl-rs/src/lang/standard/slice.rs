//! Slices and arrays.

use crate::lang::facts::never;
use crate::lang::fault::Site;
use std::slice::{Chunks, ChunksExact, ChunksExactMut, ChunksMut, Iter, IterMut, SliceIndex, Windows};
use sycl_rs_macros::extension;

// Only lowering uses these. `known` takes an index or a range that the slice `has`.
#[extension(SliceSupport)]
impl<T> [T] {
    fn has<I: SliceIndex<[T]>>(&self, _key: I) -> bool {
        never()
    }

    fn known<I: SliceIndex<[T]>>(&self, _key: I) -> &I::Output {
        never()
    }

    fn known_mut<I: SliceIndex<[T]>>(&mut self, _key: I) -> &mut I::Output {
        never()
    }
}

#[extension(SliceTwins)]
impl<T> [T] {
    fn len(&self) -> usize {}
    fn is_empty(&self) -> bool {}
    fn iter(&self) -> Iter<'_, T> {}
    fn iter_mut(&mut self) -> IterMut<'_, T> {}
    fn chunks(&self, size: usize) -> Chunks<'_, T> {}
    fn chunks_mut(&mut self, size: usize) -> ChunksMut<'_, T> {}
    fn chunks_exact(&self, size: usize) -> ChunksExact<'_, T> {}
    fn chunks_exact_mut(&mut self, size: usize) -> ChunksExactMut<'_, T> {}
    fn windows(&self, size: usize) -> Windows<'_, T> {}

    fn fill(&mut self, value: T)
    where
        T: Copy,
    {
        for element in self {
            *element = value;
        }
    }

    fn swap(&mut self, a: usize, b: usize) {
        let [a, b] = [a, b].map(|index| Site::UNPLACED.check(index, self.len()));
        self.swap(a, b)
    }

    #[described]
    fn get<I: SliceIndex<[T]>>(&self, key: I) -> Option<&I::Output> {
        self.has(key).then(|| self.known(key))
    }

    #[described]
    fn get_mut<I: SliceIndex<[T]>>(&mut self, key: I) -> Option<&mut I::Output> {
        self.has(key).then(|| self.known_mut(key))
    }

    #[described]
    fn first(&self) -> Option<&T> {
        self.get(0)
    }

    #[described]
    fn first_mut(&mut self) -> Option<&mut T> {
        self.get_mut(0)
    }

    #[described]
    fn last(&self) -> Option<&T> {
        self.get(self.len().wrapping_sub(1))
    }

    #[described]
    fn last_mut(&mut self) -> Option<&mut T> {
        self.get_mut(self.len().wrapping_sub(1))
    }

    #[described]
    fn split_first(&self) -> Option<(&T, &[T])> {
        self.first().map(|first| (first, self.known(1..)))
    }

    #[described]
    fn split_first_mut(&mut self) -> Option<(&mut T, &mut [T])> {
        self.first_mut().map(|first| (first, self.known_mut(1..)))
    }

    #[described]
    fn split_last(&self) -> Option<(&T, &[T])> {
        self.last().map(|last| (last, self.known(..self.len().wrapping_sub(1))))
    }

    #[described]
    fn split_last_mut(&mut self) -> Option<(&mut T, &mut [T])> {
        let end = self.len().wrapping_sub(1);
        self.last_mut().map(|last| (last, self.known_mut(..end)))
    }

    #[described]
    fn split_at(&self, middle: usize) -> (&[T], &[T]) {
        assert!(middle <= self.len(), "mid > len");
        let middle = middle.min(self.len());
        (self.known(..middle), self.known(middle..))
    }

    #[described]
    fn split_at_mut(&mut self, middle: usize) -> (&mut [T], &mut [T]) {
        assert!(middle <= self.len(), "mid > len");
        let middle = middle.min(self.len());
        (self.known_mut(..middle), self.known_mut(middle..))
    }

    #[described]
    fn split_at_checked(&self, middle: usize) -> Option<(&[T], &[T])> {
        (middle <= self.len()).then(|| self.split_at(middle))
    }

    #[described]
    fn contains(&self, wanted: &T) -> bool
    where
        T: PartialEq,
    {
        self.iter().any(|element| element == wanted)
    }

    #[described]
    fn starts_with(&self, start: &[T]) -> bool
    where
        T: PartialEq,
    {
        start.len() <= self.len() && start == self.known(..start.len())
    }

    #[described]
    fn ends_with(&self, end: &[T]) -> bool
    where
        T: PartialEq,
    {
        end.len() <= self.len() && end == self.known(self.len().wrapping_sub(end.len())..)
    }

    #[described]
    fn strip_prefix(&self, start: &[T]) -> Option<&[T]>
    where
        T: PartialEq,
    {
        self.starts_with(start).then(|| self.known(start.len()..))
    }

    #[described]
    fn strip_suffix(&self, end: &[T]) -> Option<&[T]>
    where
        T: PartialEq,
    {
        self.ends_with(end).then(|| self.known(..self.len().wrapping_sub(end.len())))
    }

    #[described]
    fn reverse(&mut self) {
        for at in 0..self.len() / 2 {
            std::mem::swap(self.known_mut(at), self.known_mut(self.len().wrapping_sub(at).wrapping_sub(1)));
        }
    }

    #[derived]
    fn rotate_left(&mut self, count: usize) {
        assert!(count <= self.len(), "assertion failed: mid <= self.len()");
        let (front, back) = self.split_at_mut(count);
        front.reverse();
        back.reverse();
        self.reverse();
    }

    #[derived]
    fn rotate_right(&mut self, count: usize) {
        assert!(count <= self.len(), "assertion failed: k <= self.len()");
        let (front, back) = self.split_at_mut(self.len().wrapping_sub(count));
        front.reverse();
        back.reverse();
        self.reverse();
    }

    #[described]
    fn fill_with(&mut self, make: impl FnMut() -> T) {
        for element in self {
            *element = make();
        }
    }

    #[derived]
    fn copy_from_slice(&mut self, source: &[T])
    where
        T: Copy,
    {
        if source.len() != self.len() {
            panic!(
                "copy_from_slice: source slice length ({}) does not match destination slice length ({})",
                source.len(),
                self.len()
            );
        }
        for (element, value) in self.iter_mut().zip(source) {
            *element = *value;
        }
    }

    #[derived]
    fn copy_within(&mut self, source: std::ops::Range<usize>, to: usize)
    where
        T: Copy,
    {
        let from = source.start;
        let moved = &self[source.start..source.end];
        let count = moved.len();
        assert!(to <= self.len() - count, "dest is out of bounds");
        for step in 0..count {
            // No element is overwritten before it has moved.
            let at = if to > from { count.wrapping_sub(step).wrapping_sub(1) } else { step };
            self[to + at] = self[from + at];
        }
    }

    #[derived]
    fn swap_with_slice(&mut self, other: &mut [T]) {
        assert!(self.len() == other.len(), "destination and source slices have different lengths");
        for (a, b) in self.iter_mut().zip(other) {
            std::mem::swap(a, b);
        }
    }
}

#[extension(ByteTwins)]
impl [u8] {
    #[described]
    fn is_ascii(&self) -> bool {
        self.iter().all(|byte| byte.is_ascii())
    }

    #[described]
    fn eq_ignore_ascii_case(&self, other: &[u8]) -> bool {
        self.len() == other.len() && self.iter().zip(other).all(|(a, b)| a.eq_ignore_ascii_case(b))
    }

    #[described]
    fn make_ascii_lowercase(&mut self) {
        for byte in self {
            *byte = (*byte).to_ascii_lowercase();
        }
    }

    #[described]
    fn make_ascii_uppercase(&mut self) {
        for byte in self {
            *byte = (*byte).to_ascii_uppercase();
        }
    }

    #[described]
    fn trim_ascii_start(&self) -> &[u8] {
        self.known(self.iter().position(|byte| !byte.is_ascii_whitespace()).unwrap_or(self.len())..)
    }

    #[described]
    fn trim_ascii_end(&self) -> &[u8] {
        self.known(..self.iter().rposition(|byte| !byte.is_ascii_whitespace()).map_or(0, |last| last.wrapping_add(1)))
    }

    #[described]
    fn trim_ascii(&self) -> &[u8] {
        self.trim_ascii_start().trim_ascii_end()
    }
}

#[extension(ArrayTwins)]
impl<T, const N: usize> [T; N] {
    fn map<U>(self, change: impl FnMut(T) -> U) -> [U; N] {}

    #[described]
    fn as_slice(&self) -> &[T] {
        self.known(..)
    }

    #[described]
    fn as_mut_slice(&mut self) -> &mut [T] {
        self.known_mut(..)
    }
}
