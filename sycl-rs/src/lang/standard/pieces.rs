//! Iterators that keep more than a position. Each stands in for std's of its name, on the host too.

use sycl_rs_macros::{device, extension};

#[device]
#[derive(Debug)]
pub struct Peekable<I: Iterator> {
    rest: I,
    /// What `rest` has already given.
    peeked: Option<Option<I::Item>>,
}

#[device]
impl<I: Iterator> Peekable<I> {
    pub fn peek(&mut self) -> Option<&I::Item> {
        if self.peeked.is_none() {
            self.peeked = Some(self.rest.next());
        }
        self.peeked.as_ref()?.as_ref()
    }

    pub fn next_if(&mut self, test: impl FnOnce(&I::Item) -> bool) -> Option<I::Item> {
        if self.peek().is_some_and(test) { self.next() } else { None }
    }

    pub fn next_if_eq(&mut self, wanted: &I::Item) -> Option<I::Item>
    where
        I::Item: PartialEq,
    {
        self.next_if(|item| item == wanted)
    }
}

#[device]
impl<I: Iterator> Iterator for Peekable<I> {
    type Item = I::Item;

    fn next(&mut self) -> Option<I::Item> {
        self.peeked.take().unwrap_or_else(|| self.rest.next())
    }
}

#[device]
#[derive(Debug)]
pub struct Split<'a, T, F: FnMut(&T) -> bool> {
    rest: Option<&'a [T]>,
    is_separator: F,
}

#[device]
impl<'a, T, F: FnMut(&T) -> bool> Iterator for Split<'a, T, F> {
    type Item = &'a [T];

    fn next(&mut self) -> Option<&'a [T]> {
        let rest = self.rest?;
        let end = rest.iter().position(|element| (self.is_separator)(element));
        self.rest = end.map(|end| &rest[end + 1..]);
        Some(&rest[..end.unwrap_or(rest.len())])
    }
}

#[device]
#[derive(Debug)]
pub struct ChunkBy<'a, T, F: FnMut(&T, &T) -> bool> {
    rest: &'a [T],
    belong_together: F,
}

#[device]
impl<'a, T, F: FnMut(&T, &T) -> bool> Iterator for ChunkBy<'a, T, F> {
    type Item = &'a [T];

    fn next(&mut self) -> Option<&'a [T]> {
        let all = self.rest;
        let last = all.len().checked_sub(1)?;
        let end = (0..last).find(|&at| !(self.belong_together)(&all[at], &all[at + 1]));
        let (chunk, rest) = all.split_at(end.unwrap_or(last) + 1);
        self.rest = rest;
        Some(chunk)
    }
}

#[extension(PeekTwins)]
impl<I: Iterator> I {
    #[derived]
    fn peekable(self) -> Peekable<I> {
        Peekable { rest: self, peeked: None }
    }
}

#[extension(PieceTwins)]
impl<T> [T] {
    #[derived]
    fn split<F: FnMut(&T) -> bool>(&self, is_separator: F) -> Split<'_, T, F> {
        Split { rest: Some(self), is_separator }
    }

    #[derived]
    fn chunk_by<F: FnMut(&T, &T) -> bool>(&self, belong_together: F) -> ChunkBy<'_, T, F> {
        ChunkBy { rest: self, belong_together }
    }
}
