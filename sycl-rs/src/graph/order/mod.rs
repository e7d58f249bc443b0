//! Edges: which earlier commands a use of an interval must follow.
//!
//! Asking and recording are separate, so that a command can ask about all its intervals, and still be refused.
//!
//! If n commands each write a part of a buffer and n more read all of it, there are n * n conflicts. Two things keep the
//! cost at O(log n) for each use. The intervals form a tree, and a reader is noted once for each subtree that it covers.
//! And a long list of users may give way to a *bundle*: one node of the graph that follows them all. A bundle adds no
//! order, since it is only handed to a use that conflicts with each of its members.
//!
//! ```text
//!            readers: r1, r2      r1 and r2 read all of 0..30
//!              cut at 10          its writers: the bundle of w1, w2 and w3
//!             /         \
//!     writer: w1      cut at 20
//!                     /        \
//!             writer: w2     writer: w3
//! ```
//!
//! The tree is a treap of cuts, whose priorities are a hash of their offsets. Its depth is therefore logarithmic.

#[cfg(test)]
mod tests;

use super::users::Users;
use std::ops::Range;

/// The most users that are copied or handed out one by one, if the graph would bundle them.
const SHORT_LIST: usize = 16;

/// The graph whose commands a tracker orders.
pub(crate) trait Pending<N> {
    fn is_unfinished(&self, user: N) -> bool;

    /// Adds a node that follows all of `users`, unless the graph can afford their edges. They are unfinished, and may repeat.
    fn bundle(&mut self, users: &[N]) -> Option<N>;
}

/// A test of which users to remember is a graph that has no bundles.
impl<N, F: Fn(N) -> bool> Pending<N> for F {
    fn is_unfinished(&self, user: N) -> bool {
        self(user)
    }

    fn bundle(&mut self, _: &[N]) -> Option<N> {
        None
    }
}

/// The users of each interval of one allocation.
#[derive(Debug)]
pub(crate) struct Tracker<N> {
    root: Tree<N>,
    span: Range<usize>,
    /// The cuts that may be made before finished users are swept out.
    cuts_until_sweep: usize,
}

impl<N: Copy + PartialEq> Tracker<N> {
    const FEWEST_TO_SWEEP: usize = 16;

    pub fn new(bytes: usize) -> Self {
        Self { root: Tree::leaf(None), span: 0..bytes.max(1), cuts_until_sweep: Self::FEWEST_TO_SWEEP }
    }

    /// What a new use of `range`, which is not empty, must follow. Some may repeat, or have finished.
    pub fn conflicts(
        &mut self,
        range: Range<usize>,
        writes: bool,
        graph: &mut impl Pending<N>,
        found: &mut impl Extend<N>,
    ) {
        if writes {
            self.root.find_users(self.span.clone(), &range, found);
        } else {
            self.root.find_writers(self.span.clone(), &range, graph, found);
        }
    }

    pub fn record(&mut self, range: Range<usize>, user: N, writes: bool, graph: &mut impl Pending<N>) {
        for at in [range.start, range.end] {
            if self.span.start < at && at < self.span.end && self.root.cut(at, graph) {
                self.cuts_until_sweep = self.cuts_until_sweep.saturating_sub(1);
            }
        }
        if writes {
            self.root.write(self.span.clone(), &range, user, graph);
        } else {
            self.root.read(self.span.clone(), &range, user, graph);
        }
        if self.cuts_until_sweep == 0 {
            self.cuts_until_sweep = self.root.sweep(graph) + Self::FEWEST_TO_SWEEP;
        }
    }
}

/// The users of a span of bytes. Its ancestors' readers have read it too.
#[derive(Debug)]
struct Tree<N> {
    /// Those that use the whole span. Only a leaf has a writer.
    users: Users<N>,
    fork: Option<Box<Fork<N>>>,
}

#[derive(Debug)]
struct Fork<N> {
    /// The first byte of `right`.
    at: usize,
    left: Tree<N>,
    right: Tree<N>,
    /// A short list that stands for all the writers on both sides, if one is known.
    writers: Option<Vec<N>>,
}

impl<N> Fork<N> {
    fn new(left: Tree<N>, at: usize, right: Tree<N>) -> Box<Self> {
        Box::new(Self { at, left, right, writers: None })
    }

    /// The sides of `span` that meet `range`, each with its own span.
    fn sides(
        &mut self,
        span: Range<usize>,
        range: &Range<usize>,
    ) -> impl Iterator<Item = (&mut Tree<N>, Range<usize>)> {
        let left = (range.start < self.at).then_some((&mut self.left, span.start..self.at));
        let right = (self.at < range.end).then_some((&mut self.right, self.at..span.end));
        left.into_iter().chain(right)
    }
}

impl<N: Copy + PartialEq> Tree<N> {
    fn leaf(writer: Option<N>) -> Self {
        Self { users: Users { writer, readers: Vec::new() }, fork: None }
    }

    fn over(fork: Box<Fork<N>>) -> Self {
        Self { users: Users::default(), fork: Some(fork) }
    }

    /// The write that asks then removes all that this visits, apart from two paths, and so pays for it.
    fn find_users(&mut self, span: Range<usize>, range: &Range<usize>, found: &mut impl Extend<N>) {
        found.extend(self.users.conflicts(true));
        let Some(fork) = &mut self.fork else { return };
        for (side, span) in fork.sides(span, range) {
            side.find_users(span, range, found);
        }
    }

    fn find_writers(
        &mut self,
        span: Range<usize>,
        range: &Range<usize>,
        graph: &mut impl Pending<N>,
        found: &mut impl Extend<N>,
    ) {
        let Some(fork) = &mut self.fork else { return found.extend(self.users.writer) };
        if !covers(range, &span) {
            for (side, span) in fork.sides(span, range) {
                side.find_writers(span, range, graph, found);
            }
        } else if let Some(writers) = &fork.writers {
            found.extend(writers.iter().copied());
        } else {
            let mut writers = Vec::new();
            for (side, span) in fork.sides(span, range) {
                side.find_writers(span, range, graph, &mut writers);
            }
            shorten(&mut writers, graph);
            found.extend(writers.iter().copied());
            fork.writers = (writers.len() <= SHORT_LIST).then_some(writers);
        }
    }

    /// There are cuts at both ends of `range`.
    fn read(&mut self, span: Range<usize>, range: &Range<usize>, user: N, graph: &impl Pending<N>) {
        match &mut self.fork {
            Some(fork) if !covers(range, &span) => {
                for (side, span) in fork.sides(span, range) {
                    side.read(span, range, user, graph);
                }
            }
            _ => self.users.record(user, false, |other| graph.is_unfinished(other)),
        }
    }

    /// There are cuts at both ends of `range`.
    fn write(&mut self, span: Range<usize>, range: &Range<usize>, user: N, graph: &mut impl Pending<N>) {
        match &mut self.fork {
            Some(fork) if !covers(range, &span) => {
                hand_down(&mut self.users.readers, fork, graph);
                fork.writers = None;
                for (side, span) in fork.sides(span, range) {
                    side.write(span, range, user, graph);
                }
            }
            _ => {
                self.fork = None;
                self.users.record(user, true, |other| graph.is_unfinished(other));
            }
        }
    }

    /// Makes a leaf start at a byte inside the span. Returns false if one did.
    fn cut(&mut self, at: usize, graph: &mut impl Pending<N>) -> bool {
        match &mut self.fork {
            Some(fork) if at == fork.at => false,
            Some(fork) if priority(at) < priority(fork.at) => {
                let side = if at < fork.at { &mut fork.left } else { &mut fork.right };
                side.cut(at, graph)
            }
            _ => {
                // The span stays the same, so its readers stay where they are.
                let below = Self { fork: self.fork.take(), ..Self::leaf(self.users.writer.take()) };
                let (left, right) = below.split(at, graph);
                self.fork = Some(Fork::new(left, at, right));
                true
            }
        }
    }

    /// The trees of the bytes before `at` and of the rest. There is no cut there yet.
    fn split(mut self, at: usize, graph: &mut impl Pending<N>) -> (Self, Self) {
        let Some(mut fork) = self.fork.take() else {
            shorten(&mut self.users.readers, graph);
            return (Self { users: self.users.clone(), fork: None }, self);
        };
        hand_down(&mut self.users.readers, &mut fork, graph);
        if at < fork.at {
            let (before, after) = fork.left.split(at, graph);
            (before, Self::over(Fork::new(after, fork.at, fork.right)))
        } else {
            let (before, after) = fork.right.split(at, graph);
            (Self::over(Fork::new(fork.left, fork.at, before)), after)
        }
    }

    /// Forgets the users that have finished, and the cuts that then divide nothing. Returns the number of cuts left.
    fn sweep(&mut self, graph: &impl Pending<N>) -> usize {
        self.users.forget(|user| graph.is_unfinished(user));
        let Some(fork) = &mut self.fork else { return 0 };
        let cuts_below = fork.left.sweep(graph) + fork.right.sweep(graph);
        if cuts_below > 0 || fork.left.users != fork.right.users {
            return cuts_below + 1;
        }
        self.users.writer = fork.left.users.writer;
        self.users.readers.append(&mut fork.left.users.readers);
        self.fork = None;
        0
    }
}

fn covers(range: &Range<usize>, span: &Range<usize>) -> bool {
    range.start <= span.start && span.end <= range.end
}

/// SplitMix64's scrambler, which gives no two offsets the same value.
fn priority(at: usize) -> u64 {
    let mut bits = at as u64;
    bits = (bits ^ (bits >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    bits = (bits ^ (bits >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    bits ^ (bits >> 31)
}

/// Moves the readers of a span to both of its sides.
fn hand_down<N: Copy + PartialEq>(readers: &mut Vec<N>, fork: &mut Fork<N>, graph: &mut impl Pending<N>) {
    shorten(readers, graph);
    for reader in std::mem::take(readers) {
        for side in [&mut fork.left, &mut fork.right] {
            side.users.record(reader, false, |other| graph.is_unfinished(other));
        }
    }
}

/// Drops the users that have finished, and offers the rest for a bundle if they are many.
fn shorten<N: Copy + PartialEq>(users: &mut Vec<N>, graph: &mut impl Pending<N>) {
    users.retain(|&user| graph.is_unfinished(user));
    users.dedup();
    if users.len() > SHORT_LIST
        && let Some(bundle) = graph.bundle(users)
    {
        *users = vec![bundle];
    }
}
