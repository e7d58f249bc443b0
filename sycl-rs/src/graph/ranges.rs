//! A value for every byte of an allocation, stored by runs.
//!
//! Segments are sorted, never empty, and cover everything from zero up. One segment needs no allocation.

use smallvec::{SmallVec, smallvec};
use std::ops::Range;

#[derive(Debug)]
pub(super) struct RangeMap<V> {
    /// Each segment's end, and its value.
    segments: SmallVec<[(usize, V); 1]>,
}

impl<V: Clone + PartialEq> RangeMap<V> {
    pub fn new(value: V) -> Self {
        Self { segments: smallvec![(usize::MAX, value)] }
    }

    /// A map of `0..end` alone, so that a change to all of it splits nothing.
    pub fn bounded(end: usize, value: V) -> Self {
        Self { segments: smallvec![(end.max(1), value)] }
    }

    /// The segments that meet `range`, cut to it.
    pub fn iter(&self, range: Range<usize>) -> impl Iterator<Item = (Range<usize>, &V)> {
        let mut at = range.start;
        self.segments[self.index_of(at)..].iter().map_while(move |(end, value)| {
            let piece = at..range.end.min(*end);
            at = piece.end;
            (!piece.is_empty()).then_some((piece, value))
        })
    }

    /// Changes each value in `range`, and joins what became equal there.
    pub fn update(&mut self, range: Range<usize>, mut change: impl FnMut(&mut V)) {
        if range.is_empty() {
            return;
        }
        // Most commands use all of a buffer.
        if let [(end, value)] = &mut self.segments[..]
            && range == (0..*end)
        {
            return change(value);
        }
        let (first, last) = (self.split(range.start), self.split(range.end));
        self.segments[first..last].iter_mut().for_each(|(_, value)| change(value));
        self.join(first.saturating_sub(1)..self.segments.len().min(last + 1));
    }

    /// Sets each of many ascending runs to `value`, in one pass. Each value that is let go of goes to `replaced`.
    pub fn set_runs(&mut self, runs: impl Iterator<Item = Range<usize>>, value: &V, mut replaced: impl FnMut(V)) {
        let (mut runs, mut at) = (runs.peekable(), 0);
        for (end, old) in std::mem::take(&mut self.segments) {
            while at < end {
                while runs.next_if(|run| run.end <= at).is_some() {}
                let (stop, new) = match runs.peek() {
                    Some(run) if run.start <= at => (run.end.min(end), value),
                    Some(run) => (run.start.min(end), &old),
                    None => (end, &old),
                };
                match self.segments.last_mut() {
                    Some((last, same)) if same == new => *last = stop,
                    _ => self.segments.push((stop, new.clone())),
                }
                at = stop;
            }
            replaced(old);
        }
    }

    fn index_of(&self, at: usize) -> usize {
        self.segments.partition_point(|(end, _)| *end <= at)
    }

    /// Makes a segment start at `at`, and returns its index.
    fn split(&mut self, at: usize) -> usize {
        let index = self.index_of(at);
        let start = index.checked_sub(1).map_or(0, |before| self.segments[before].0);
        if start == at {
            return index;
        }
        self.segments.insert(index, (at, self.segments[index].1.clone()));
        index + 1
    }

    fn join(&mut self, indices: Range<usize>) {
        let mut kept = indices.start;
        for index in indices.start + 1..indices.end {
            if self.segments[index].1 == self.segments[kept].1 {
                self.segments[kept].0 = self.segments[index].0;
            } else {
                kept += 1;
                self.segments.swap(kept, index);
            }
        }
        if kept + 1 < indices.end {
            self.segments.drain(kept + 1..indices.end);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    proptest! {
        #![proptest_config(crate::graph::seeded())]
        #[test]
        fn it_behaves_as_an_array_and_stays_minimal(edits in prop::collection::vec((0..=24usize, 0..=24usize, 0..3u8), 0..30)) {
            let (mut map, mut array) = (RangeMap::bounded(24, 0u8), [0u8; 24]);
            for (a, b, add) in edits {
                let range = a.min(b)..a.max(b);
                map.update(range.clone(), |value| *value = (*value + add) % 3);
                array[range.clone()].iter_mut().for_each(|value| *value = (*value + add) % 3);
                for range in [range, 0..24] {
                    let read: Vec<u8> = map.iter(range.clone()).flat_map(|(run, value)| run.map(|_| *value)).collect();
                    prop_assert_eq!(&read, &array[range]);
                }
                prop_assert_eq!(map.segments.len(), array.chunk_by(|a, b| a == b).count());
            }
        }
    }
}
