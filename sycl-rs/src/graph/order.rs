//! Edges. Each interval remembers its last writer and the readers since.
//!
//! A reader follows the writer. A writer follows the writer and those readers. Asking and recording are separate, so
//! that a command can ask about all its intervals, and still be refused, before it changes anything.
//! Finished commands are forgotten at an amortised constant cost, so memory follows the work in flight.

use super::ranges::RangeMap;
use std::ops::Range;

/// The commands that use one thing. A queue is such a thing too: its barriers write it and its commands read it.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Users<N> {
    writer: Option<N>,
    readers: Vec<N>,
}

impl<N> Default for Users<N> {
    fn default() -> Self {
        Self { writer: None, readers: Vec::new() }
    }
}

impl<N: Copy + PartialEq> Users<N> {
    /// What a new use must follow, oldest first. Some may have finished.
    pub fn conflicts(&self, writes: bool) -> impl Iterator<Item = N> {
        self.writer.iter().chain(if writes { &self.readers[..] } else { &[] }).copied()
    }

    pub fn record(&mut self, user: N, writes: bool, unfinished: impl Fn(N) -> bool) {
        if writes {
            self.writer = Some(user);
            self.readers.clear();
        } else if self.writer != Some(user) && self.readers.last() != Some(&user) {
            if self.readers.len() == self.readers.capacity() {
                self.forget(unfinished);
                // Room for as many again, so that the next sweep is paid for.
                self.readers.reserve(self.readers.len());
            }
            self.readers.push(user);
        }
    }

    /// Drops the users that have finished, and the room that a burst of them left.
    pub fn forget(&mut self, unfinished: impl Fn(N) -> bool) {
        self.writer = self.writer.filter(|&writer| unfinished(writer));
        self.readers.retain(|&reader| unfinished(reader));
        // Only far beyond the steady size: shrinking and growing by turns fragments the heap without end.
        if self.readers.capacity() > 4096.max(8 * self.readers.len()) {
            self.readers.shrink_to(2 * self.readers.len());
        }
    }
}

/// The users of each interval of one allocation.
#[derive(Debug)]
pub(crate) struct Tracker<N> {
    intervals: RangeMap<Users<N>>,
    /// The number of intervals at which finished users are swept out.
    sweep_at: usize,
}

impl<N: Copy + PartialEq> Tracker<N> {
    const FEWEST_TO_SWEEP: usize = 16;

    pub fn new(bytes: usize) -> Self {
        Self { intervals: RangeMap::bounded(bytes, Users::default()), sweep_at: Self::FEWEST_TO_SWEEP }
    }

    /// What a new use of `range` must follow. Some may repeat, or have finished.
    pub fn conflicts(&self, range: Range<usize>, writes: bool, mut found: impl FnMut(N)) {
        self.intervals.iter(range).for_each(|(_, users)| users.conflicts(writes).for_each(&mut found));
    }

    pub fn record(&mut self, range: Range<usize>, user: N, writes: bool, unfinished: impl Fn(N) -> bool) {
        self.intervals.update(range, |users| users.record(user, writes, &unfinished));
        if self.intervals.segment_count() >= self.sweep_at {
            self.intervals.update_all(|users| users.forget(&unfinished));
            self.sweep_at = 2 * self.intervals.segment_count() + Self::FEWEST_TO_SWEEP;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;
    use std::collections::BTreeSet;

    type Use = (Range<usize>, bool);

    /// The direct predecessors of each command, while none finishes.
    fn edges(commands: &[Vec<Use>]) -> Vec<BTreeSet<usize>> {
        let mut tracker = Tracker::new(32);
        let join = |(command, uses): (usize, &Vec<Use>)| {
            let mut before = BTreeSet::new();
            for (range, writes) in uses {
                tracker.conflicts(range.clone(), *writes, |other| _ = before.insert(other));
            }
            uses.iter().for_each(|(range, writes)| tracker.record(range.clone(), command, *writes, |_| true));
            before
        };
        commands.iter().enumerate().map(join).collect()
    }

    fn edges_of(uses: &[Use]) -> Vec<Vec<usize>> {
        let commands: Vec<_> = uses.iter().map(|one| vec![one.clone()]).collect();
        edges(&commands).into_iter().map(Vec::from_iter).collect()
    }

    #[test]
    fn readers_follow_the_writer_and_the_next_writer_follows_them() {
        let found = edges_of(&[(0..32, true), (0..32, false), (0..32, false), (0..32, true), (0..32, true)]);
        assert_eq!(found, [vec![], vec![0], vec![0], vec![0, 1, 2], vec![3]]);
    }

    #[test]
    fn disjoint_parts_have_no_edge_and_the_whole_follows_both() {
        assert_eq!(edges_of(&[(0..3, true), (3..32, true), (2..4, false)]), [vec![], vec![], vec![0, 1]]);
    }

    #[test]
    fn what_is_only_ever_read_keeps_a_bounded_history() {
        let mut tracker = Tracker::new(1 << 20);
        for command in 0..100_000usize {
            let range = if command % 2 == 0 { 0..1 << 20 } else { command..command + 7 };
            tracker.record(range, command, false, |other| other + 8 > command);
        }
        let mut remembered = 0;
        tracker.conflicts(0..1 << 20, true, |_| remembered += 1);
        assert!((8..1000).contains(&remembered), "{remembered}");
    }

    proptest! {
        #![proptest_config(crate::graph::seeded())]
        #[test]
        fn every_conflict_is_ordered_and_every_edge_is_a_conflict(
            commands in prop::collection::vec(prop::collection::vec(
                (0..32usize, 1..12usize, any::<bool>()).prop_map(|(at, len, writes)| (at..(at + len).min(32), writes)),
                1..4), 1..40)
        ) {
            let clash = |(a, a_writes): &Use, (b, b_writes): &Use| (*a_writes || *b_writes) && a.start < b.end && b.start < a.end;
            let mut ancestors: Vec<BTreeSet<usize>> = Vec::new();
            for (later, direct) in edges(&commands).into_iter().enumerate() {
                let all: BTreeSet<_> = direct.iter().flat_map(|&other| &ancestors[other]).chain(&direct).copied().collect();
                for earlier in 0..later {
                    let conflict = commands[earlier].iter().any(|a| commands[later].iter().any(|b| clash(a, b)));
                    let right = if conflict { all.contains(&earlier) } else { !direct.contains(&earlier) };
                    prop_assert!(right, "commands {} and {}", earlier, later);
                }
                ancestors.push(all);
            }
        }
    }
}
