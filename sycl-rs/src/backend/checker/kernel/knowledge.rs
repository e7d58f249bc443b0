//! What items know through atomics, as a graph that only grows, and the search in it.
//!
//! A node knows all that its two parents do. The publications on one element form a *chain*, in which each holds the one
//! before. So to know a publication is to reach its chain at that node or a later one.
//!
//! Adding a node takes constant time, however many items share a counter. A search runs for each access that would
//! otherwise be a race, so three things keep it short. It works from both ends at once. It goes on from where the last
//! search from the same node stopped. And a node that was found to know a chain then vouches for it.

use crate::backend::interpreter::WIDTH;
use std::cell::RefCell;
use std::collections::{BTreeMap, BinaryHeap, HashMap};

/// A position in [`Graph::nodes`]. Zero knows nothing, and a node is later than its parents.
pub(super) type Knowledge = u32;

/// The lanes of a sub-group take turns to search, each perhaps from a node of its own.
const KEPT_SEARCHES: usize = 2 * WIDTH;

#[derive(Clone, Copy)]
struct Node {
    parents: [Knowledge; 2],
    /// The first node of its chain. One that is no publication is a chain by itself.
    chain: Knowledge,
}

/// A walk over all that one node knows, the latest first.
#[derive(Default)]
struct Search {
    /// A node that is reached twice comes up twice in a row.
    pending: BinaryHeap<Knowledge>,
    last: Knowledge,
    /// The latest node of each chain that it has come to.
    reached: BTreeMap<Knowledge, Knowledge>,
}

/// A node that knows a chain up to some publication.
#[derive(Clone, Copy)]
struct Witness {
    node: Knowledge,
    publication: Knowledge,
}

pub(super) struct Graph {
    nodes: Vec<Node>,
    /// By the node that each started from.
    searches: RefCell<BTreeMap<Knowledge, Search>>,
    /// By chain.
    witnesses: RefCell<HashMap<Knowledge, Witness>>,
}

impl Graph {
    pub fn new() -> Self {
        Self { nodes: vec![Node { parents: [0; 2], chain: 0 }], searches: <_>::default(), witnesses: <_>::default() }
    }

    pub fn len(&self) -> usize {
        self.nodes.len()
    }

    fn chain(&self, node: Knowledge) -> Knowledge {
        self.nodes[node as usize].chain
    }

    fn add(&mut self, parents: [Knowledge; 2], chain: Option<Knowledge>) -> Knowledge {
        let node = self.nodes.len() as Knowledge;
        self.nodes.push(Node { parents, chain: chain.unwrap_or(node) });
        node
    }

    /// Adds a publication of what is `known`, after the one `before` it on its element, or zero.
    pub fn publish(&mut self, before: Knowledge, known: Knowledge) -> Knowledge {
        self.add([before, known], (before != 0).then(|| self.chain(before)))
    }

    pub fn join(&mut self, a: Knowledge, b: Knowledge) -> Knowledge {
        let (earlier, later) = (a.min(b), a.max(b));
        let node = self.nodes[later as usize];
        if earlier == 0 || node.parents.contains(&earlier) || self.chain(earlier) == node.chain {
            return later;
        }
        self.add([a, b], None)
    }

    /// Whether `known` knows any of some publications. They ascend, and `None` stands for one that is of no use.
    pub fn knows_any(&self, known: Knowledge, mut candidates: impl Iterator<Item = Option<Knowledge>>) -> bool {
        let (mut searches, mut witnesses) = (self.searches.borrow_mut(), self.witnesses.borrow_mut());
        if searches.len() == KEPT_SEARCHES && !searches.contains_key(&known) {
            searches.clear();
        }
        let search = searches.entry(known).or_insert_with(|| Search {
            pending: [known].into(),
            reached: [(self.chain(known), known)].into(),
            last: 0,
        });
        // For each chain, its first node that would do, and the publication that this proves to be known.
        let mut wanted = BTreeMap::<Knowledge, Witness>::new();
        let (mut earliest, mut has_more) = (Knowledge::MAX, true);
        let publication = 'search: loop {
            let candidate = if has_more { candidates.next() } else { None };
            has_more = candidate.is_some();
            if let Some(Some(node)) = candidate {
                earliest = earliest.min(node);
                let witness = witnesses.get(&self.chain(node)).filter(|witness| witness.publication >= node);
                for goal in [Witness { node, publication: node }].into_iter().chain(witness.copied()) {
                    let chain = self.chain(goal.node);
                    if let Some(&reached) = search.reached.get(&chain).filter(|&&reached| reached >= goal.node) {
                        break 'search self.proved_by(goal, reached);
                    }
                    let first = wanted.entry(chain).or_insert(goal);
                    if goal.node < first.node {
                        *first = goal;
                    }
                }
            }
            if !has_more && search.pending.peek().is_none_or(|&next| next < earliest) {
                return false;
            }
            let Some(at) = search.pending.pop().filter(|&at| std::mem::replace(&mut search.last, at) != at) else {
                continue;
            };
            // Both parents are entered before any answer, so that a later search can go on from here.
            let parents = self.nodes[at as usize].parents;
            for parent in parents.into_iter().filter(|&parent| parent != 0) {
                search.pending.push(parent);
                let latest = search.reached.entry(self.chain(parent)).or_insert(parent);
                *latest = parent.max(*latest);
            }
            for parent in parents {
                if let Some(&goal) = wanted.get(&self.chain(parent)).filter(|goal| goal.node <= parent) {
                    break 'search self.proved_by(goal, parent);
                }
            }
        };
        if self.chain(publication) != self.chain(known) {
            witnesses.insert(self.chain(publication), Witness { node: known, publication });
        }
        true
    }

    /// The latest publication, in the chain that a goal is about, that `reached` shows to be known.
    fn proved_by(&self, goal: Witness, reached: Knowledge) -> Knowledge {
        if self.chain(reached) == self.chain(goal.publication) { reached } else { goal.publication }
    }
}

#[cfg(test)]
mod tests {
    use super::super::shuffler::Shuffler;
    use super::*;

    #[test]
    fn searches_agree_with_sets_of_ancestors() {
        for seed in 1..200 {
            let mut shuffler = Shuffler::new(seed);
            let mut below = |end| shuffler.below(end).unwrap();
            let (mut graph, mut latest, mut publications) = (Graph::new(), vec![0; 1 + below(40)], Vec::new());
            // By node, one bit for each publication that it knows.
            let mut sets = vec![0u128];
            while graph.len() < 128 {
                let mut pick = |graph: &Graph| graph.len().saturating_sub(1 + below(12)) as Knowledge;
                let (a, b) = (pick(&graph), pick(&graph));
                let (node, set) = if below(2) == 0 {
                    let element = below(latest.len());
                    let before = latest[element];
                    latest[element] = graph.publish(before, a);
                    publications.push(latest[element]);
                    (latest[element], sets[before as usize] | sets[a as usize] | 1 << latest[element])
                } else {
                    (graph.join(a, b), sets[a as usize] | sets[b as usize])
                };
                sets.resize(graph.len(), set);
                assert_eq!(sets[node as usize], set, "seed {seed}");
                for _ in 0..8 {
                    let known = below(graph.len());
                    let asked = Vec::from_iter(publications.iter().map(|&at| (below(24) == 0).then_some(at)));
                    let expected = asked.iter().flatten().any(|at| sets[known] >> at & 1 != 0);
                    assert_eq!(graph.knows_any(known as Knowledge, asked.into_iter()), expected, "seed {seed}");
                }
            }
        }
    }
}
