use super::*;
use proptest::prelude::*;
use std::collections::BTreeSet;

type Use = (Range<usize>, bool);

/// A graph that bundles whenever it is asked to. Its nodes are numbered in order.
#[derive(Default)]
struct Model {
    predecessors: Vec<BTreeSet<usize>>,
    /// The node of each command. The others are bundles.
    commands: Vec<usize>,
    /// The nodes below this have finished.
    finished: usize,
}

impl Pending<usize> for Model {
    fn is_unfinished(&self, user: usize) -> bool {
        user >= self.finished
    }

    fn bundle(&mut self, users: &[usize]) -> Option<usize> {
        self.predecessors.push(users.iter().copied().collect());
        Some(self.predecessors.len() - 1)
    }
}

impl Model {
    fn submit(&mut self, tracker: &mut Tracker<usize>, uses: &[Use]) {
        let mut before = BTreeSet::new();
        for (range, writes) in uses {
            tracker.conflicts(range.clone(), *writes, self, &mut before);
        }
        let node = self.predecessors.len();
        self.predecessors.push(before);
        self.commands.push(node);
        for (range, writes) in uses {
            tracker.record(range.clone(), node, *writes, self);
        }
    }

    fn of(bytes: usize, uses: impl IntoIterator<Item = Use>) -> Self {
        let mut model = Self::default();
        let mut tracker = Tracker::new(bytes);
        for one in uses {
            model.submit(&mut tracker, &[one]);
        }
        model
    }

    /// The numbers of the commands that a node follows directly, or through bundles alone.
    fn commands_before(&self, node: usize) -> BTreeSet<usize> {
        let mut found = BTreeSet::new();
        for &before in &self.predecessors[node] {
            match self.commands.binary_search(&before) {
                Ok(command) => _ = found.insert(command),
                Err(_) => found.extend(self.commands_before(before)),
            }
        }
        found
    }
}

fn edges_of(uses: &[Use]) -> Vec<Vec<usize>> {
    Model::of(32, uses.iter().cloned()).predecessors.into_iter().map(Vec::from_iter).collect()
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
        tracker.record(range, command, false, &mut |other| other + 8 > command);
    }
    let mut remembered = Vec::new();
    tracker.conflicts(0..1 << 20, true, &mut |_| true, &mut remembered);
    assert!((8..1000).contains(&remembered.len()), "{}", remembered.len());
}

/// Without bundles, each of these patterns has at least `N / 4` edges for each command.
#[test]
fn parts_and_wholes_in_any_order_have_few_edges() {
    const N: usize = 4096;
    let write_part = |k: usize| (k..k + 1, true);
    let write_scattered = |k: usize| write_part(k * 2_654_435_761 % N);
    let read_all = |_| (0..N, false);
    let read_window = |k: usize| (k / 2..k / 2 + N / 2, false);
    let patterns: [Vec<Use>; 6] = [
        (0..N).map(write_part).chain((0..N).map(read_all)).collect(),
        (0..N).map(read_all).chain((0..N).rev().map(write_part)).collect(),
        (0..N).map(write_part).chain((0..N).map(read_window)).collect(),
        (0..N).map(read_window).chain((0..N).map(write_scattered)).collect(),
        (0..N).flat_map(|k| [write_part(k), (0..k + 1, false)]).collect(),
        (0..N).flat_map(|k| [write_scattered(k), read_all(k)]).collect(),
    ];
    for (index, uses) in patterns.into_iter().enumerate() {
        let model = Model::of(N, uses);
        let edges: usize = model.predecessors.iter().map(BTreeSet::len).sum();
        let each = edges / model.commands.len();
        assert!(each < SHORT_LIST * N.ilog2() as usize, "pattern {index} has {each} edges for each command");
    }
}

const BYTES: usize = 96;

/// Short writes and long reads, which make long lists, among uses of any size.
fn any_use() -> impl Strategy<Value = Use> {
    let length_and_mode =
        prop_oneof![8 => (1..3usize, Just(true)), 8 => (1..2 * BYTES, Just(false)), 1 => (1..BYTES, any::<bool>())];
    (0..BYTES, length_and_mode).prop_map(|(middle, (length, writes))| {
        (middle.saturating_sub(length / 2)..BYTES.min(middle + length.div_ceil(2)), writes)
    })
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 64, ..crate::graph::seeded() })]
    #[test]
    fn every_conflict_is_ordered_and_every_edge_is_a_conflict(
        commands in prop::collection::vec(prop::collection::vec(any_use(), 1..3), 1..200),
        in_flight in 1..300usize,
    ) {
        let clash = |(a, a_writes): &Use, (b, b_writes): &Use| (*a_writes || *b_writes) && a.start < b.end && b.start < a.end;
        let mut model = Model::default();
        let mut tracker = Tracker::new(BYTES);
        let mut ancestors: Vec<BTreeSet<usize>> = Vec::new();
        for (later, uses) in commands.iter().enumerate() {
            let oldest = later.saturating_sub(in_flight);
            model.finished = model.commands.get(oldest).copied().unwrap_or(0);
            model.submit(&mut tracker, uses);
            let direct = model.commands_before(model.commands[later]);
            let all: BTreeSet<_> = direct.iter().flat_map(|&other| &ancestors[other]).chain(&direct).copied().collect();
            for (earlier, earlier_uses) in commands[..later].iter().enumerate() {
                let conflict = earlier_uses.iter().any(|a| uses.iter().any(|b| clash(a, b)));
                let right = if conflict { earlier < oldest || all.contains(&earlier) } else { !direct.contains(&earlier) };
                prop_assert!(right, "commands {} and {}", earlier, later);
            }
            ancestors.push(all);
        }
    }
}
