//! The order that atomics and fences make between items.
//!
//! In the IR, a release is a fence and then a relaxed write, and an acquire is a relaxed read and then a fence. A write
//! *publishes* all that its item was ordered after at its last fence. It stays visible through later atomic writes to that
//! element. An item that reads the element and then passes a fence *knows* it. Between groups, both fences must be
//! device-wide, so everything here exists once for each [`Scope`].
//!
//! What an item knows is a node in a graph that only grows, so each operation takes constant time however many items
//! share a counter. The graph is searched only for an access that would otherwise be a race.

use std::collections::{BTreeMap, BinaryHeap, HashMap};
use std::ops::Range;

/// It keeps the graph under about 2 GB.
pub(super) const MOST_NODES: usize = 1 << 25;

/// A position in [`Handoffs::nodes`]. Zero knows nothing, and a node is later than its parents.
type Knowledge = u32;

/// 0 for the group, and 1 for the device.
type Scope = usize;

/// The accesses of a group that an item is ordered after: those before these times, of itself, its sub-group and all.
#[derive(Clone, Copy)]
pub(super) struct Release {
    pub item: u32,
    pub time: u32,
    pub sub_barrier: u32,
    pub barrier: u32,
}

struct Node {
    parents: [Knowledge; 2],
    /// For a publication, the first on its element. Each holds the one before, so the later of two says more.
    chain: Knowledge,
}

#[derive(Clone, Copy, Default)]
struct Item {
    known: Knowledge,
    /// What it has read since its last fence, and the last part of that.
    seen: [Knowledge; 2],
    last_seen: [Knowledge; 2],
    /// Its last fence, and what it knew there.
    fences: [Option<(Release, Knowledge)>; 2],
}

/// A region, and an offset in it.
pub(super) type Element = (usize, usize);

pub(super) struct Handoffs {
    group_size: u32,
    nodes: Vec<Node>,
    /// By position in the running group. It is empty until one of them does something.
    items: Vec<Item>,
    /// The latest publication on each element.
    latest: [HashMap<Element, Knowledge>; 2],
    /// By group, time of the write, and node.
    publications: BTreeMap<(u32, u32, Knowledge), Release>,
}

impl Handoffs {
    pub fn new(group_size: usize) -> Self {
        let (nodes, group_size) = (vec![Node { parents: [0; 2], chain: 0 }], group_size as u32);
        Self { group_size, nodes, items: Vec::new(), latest: Default::default(), publications: BTreeMap::new() }
    }

    pub fn is_full(&self) -> bool {
        self.nodes.len() > MOST_NODES
    }

    pub fn start_items(&mut self) {
        self.items.clear();
        self.latest[0].clear();
    }

    fn item(&mut self, local: usize) -> &mut Item {
        self.items.resize(self.items.len().max(local + 1), Item::default());
        &mut self.items[local]
    }

    fn add(&mut self, node: Node) -> Knowledge {
        self.nodes.push(node);
        self.nodes.len() as Knowledge - 1
    }

    fn join(&mut self, a: Knowledge, b: Knowledge) -> Knowledge {
        let (earlier, later) = (a.min(b), a.max(b));
        let (node, chain) = (&self.nodes[later as usize], self.nodes[earlier as usize].chain);
        if earlier == 0 || earlier == later || node.parents.contains(&earlier) || chain != 0 && chain == node.chain {
            return later;
        }
        self.add(Node { parents: [a, b], chain: 0 })
    }

    /// The scopes at which an element can order items. Local memory belongs to one group, and a range has none.
    fn scopes(&self, is_local: bool) -> Range<Scope> {
        usize::from(self.group_size == 1)..if is_local { 1 } else { 2 }
    }

    pub fn read(&mut self, local: usize, element: Element, is_local: bool) {
        for scope in self.scopes(is_local) {
            let Some(&latest) = self.latest[scope].get(&element) else { continue };
            if std::mem::replace(&mut self.item(local).last_seen[scope], latest) != latest {
                self.items[local].seen[scope] = self.join(self.items[local].seen[scope], latest);
            }
        }
    }

    pub fn write(&mut self, local: usize, element: Element, is_local: bool, time: u32) {
        for scope in self.scopes(is_local) {
            let Some((release, known)) = self.item(local).fences[scope] else { continue };
            let before = self.latest[scope].get(&element).copied().unwrap_or(0);
            let chain = if before == 0 { self.nodes.len() as Knowledge } else { self.nodes[before as usize].chain };
            let node = self.add(Node { parents: [before, known], chain });
            self.latest[scope].insert(element, node);
            self.publications.insert((release.item / self.group_size, time, node), release);
        }
    }

    pub fn fence(&mut self, local: usize, release: Release, device_wide: bool) {
        let scopes = 0..1 + usize::from(device_wide);
        for scope in scopes.clone() {
            let seen = std::mem::take(&mut self.item(local).seen[scope]);
            self.items[local].known = self.join(self.items[local].known, seen);
        }
        let item = &mut self.items[local];
        item.fences[scopes].fill(Some((release, item.known)));
    }

    /// A barrier: each of these items now knows what any of them did.
    pub fn share(&mut self, locals: Range<usize>) {
        let (mut all, mut last) = (0, 0);
        for local in locals.start..locals.end.min(self.items.len()) {
            let known = self.items[local].known;
            if std::mem::replace(&mut last, known) != known {
                all = self.join(all, known);
            }
        }
        if all != 0 {
            locals.for_each(|local| self.item(local).known = all);
        }
    }

    /// Whether an item knows a publication whose release and time `covers` accepts, among those of `group` from `since` on.
    pub fn knows(&self, local: usize, group: u32, since: u32, covers: &dyn Fn(&Release, u32) -> bool) -> bool {
        let known = self.items.get(local).map_or(0, |item| item.known);
        if known == 0 {
            return false;
        }
        // For each chain, the first publication that would do.
        let (mut wanted, own_chain) = (BTreeMap::new(), self.nodes[known as usize].chain);
        for (&(_, time, node), release) in self.publications.range((group, since, 0)..(group + 1, 0, 0)) {
            if node <= known && covers(release, time) {
                let chain = self.nodes[node as usize].chain;
                if chain == own_chain {
                    return true;
                }
                wanted.entry(chain).and_modify(|first| *first = node.min(*first)).or_insert(node);
            }
        }
        let Some(&earliest) = wanted.values().min() else { return false };
        // The latest first, so that a node which is reached twice comes up twice in a row.
        let (mut pending, mut last) = (BinaryHeap::from([known]), 0);
        while let Some(at) = pending.pop().filter(|&at| at >= earliest) {
            let node = &self.nodes[at as usize];
            if wanted.get(&node.chain).is_some_and(|&first| first <= at) {
                return true;
            }
            if std::mem::replace(&mut last, at) != at {
                pending.extend(node.parents);
            }
        }
        false
    }
}
