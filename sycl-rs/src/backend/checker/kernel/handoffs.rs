//! The order that atomics and fences make between items.
//!
//! In the IR, a release is a fence and then a relaxed write, and an acquire is a relaxed read and then a fence. A write
//! *publishes* all that its item was ordered after at its last releasing fence. It stays visible through later atomic
//! writes to that element. An item that reads the element and then passes an acquiring fence *knows* it. Between groups,
//! both fences must be device-wide, so everything here exists once for each [`Scope`].
//!
//! What an item knows is a node in a [`Graph`].

use super::knowledge::{Graph, Knowledge};
use crate::compiler::ir::Fence;
use std::collections::{BTreeMap, HashMap};
use std::ops::Range;

/// It keeps the graph under about 2 GB.
pub(super) const MOST_NODES: usize = 1 << 25;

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

#[derive(Clone, Copy, Default)]
struct Item {
    known: Knowledge,
    /// What it has read since its last acquiring fence, and the last part of that.
    seen: [Knowledge; 2],
    last_seen: [Knowledge; 2],
    /// Its last releasing fence, and what it knew there.
    fences: [Option<(Release, Knowledge)>; 2],
    /// Its last fence was device-wide and worked both ways, and it has not written since.
    relays: bool,
}

/// A region, and an offset in it.
pub(super) type Element = (usize, usize);

pub(super) struct Handoffs {
    group_size: u32,
    graph: Graph,
    /// By position in the running group. It is empty until one of them does something.
    items: Vec<Item>,
    /// The latest publication on each element.
    latest: [HashMap<Element, Knowledge>; 2],
    /// By group, time of the write, and node.
    publications: BTreeMap<(u32, u32, Knowledge), Release>,
}

impl Handoffs {
    pub fn new(group_size: usize) -> Self {
        let (graph, group_size) = (Graph::new(), group_size as u32);
        Self { group_size, graph, items: Vec::new(), latest: Default::default(), publications: BTreeMap::new() }
    }

    pub fn is_full(&self) -> bool {
        self.graph.len() > MOST_NODES
    }

    pub fn start_items(&mut self) {
        self.items.clear();
        self.latest[0].clear();
    }

    fn item(&mut self, local: usize) -> &mut Item {
        self.items.resize(self.items.len().max(local + 1), Item::default());
        &mut self.items[local]
    }

    /// The scopes at which an element can order items. Local memory belongs to one group, and a range has none.
    fn scopes(&self, is_local: bool) -> Range<Scope> {
        usize::from(self.group_size == 1)..if is_local { 1 } else { 2 }
    }

    pub fn read(&mut self, local: usize, element: Element, is_local: bool) {
        for scope in self.scopes(is_local) {
            let Some(&latest) = self.latest[scope].get(&element) else { continue };
            if std::mem::replace(&mut self.item(local).last_seen[scope], latest) != latest {
                self.items[local].seen[scope] = self.graph.join(self.items[local].seen[scope], latest);
            }
        }
    }

    pub fn write(&mut self, local: usize, element: Element, is_local: bool, time: u32) {
        // An `AcqRel` update passes on what it reads. Within one scope, the element's own history does that.
        let relays = std::mem::take(&mut self.item(local).relays) && self.scopes(is_local).len() == 2;
        let relayed = [1, 0].map(|other| relays.then(|| self.latest[other].get(&element).copied()).flatten());
        for scope in self.scopes(is_local) {
            let Some((release, known)) = self.item(local).fences[scope] else { continue };
            let known = relayed[scope].map_or(known, |other| self.graph.join(known, other));
            let before = self.latest[scope].get(&element).copied().unwrap_or(0);
            let node = self.graph.publish(before, known);
            self.latest[scope].insert(element, node);
            self.publications.insert((release.item / self.group_size, time, node), release);
        }
    }

    pub fn fence(&mut self, local: usize, release: Release, fence: Fence) {
        let scopes = 0..1 + usize::from(fence.device_wide);
        for scope in scopes.clone().filter(|_| fence.acquires) {
            let seen = std::mem::take(&mut self.item(local).seen[scope]);
            self.items[local].known = self.graph.join(self.items[local].known, seen);
        }
        let item = self.item(local);
        item.relays = fence.device_wide && fence.acquires && fence.releases;
        if fence.releases {
            item.fences[scopes].fill(Some((release, item.known)));
        }
    }

    /// A barrier: each of these items now knows what any of them did.
    pub fn share(&mut self, locals: Range<usize>) {
        let (mut all, mut last) = (0, 0);
        for local in locals.start..locals.end.min(self.items.len()) {
            let known = self.items[local].known;
            if std::mem::replace(&mut last, known) != known {
                all = self.graph.join(all, known);
            }
        }
        if all != 0 {
            locals.for_each(|local| self.item(local).known = all);
        }
    }

    /// Whether an item knows a publication whose release and time `covers` accepts, among those of `group` from `since` on.
    pub fn knows(&self, local: usize, group: u32, since: u32, covers: &dyn Fn(&Release, u32) -> bool) -> bool {
        let known = self.items.get(local).map_or(0, |item| item.known);
        // Within a group, a later time has a later node.
        let publications = self.publications.range((group, since, 0)..(group + 1, 0, 0));
        let earlier = publications.take_while(|&(&(_, _, node), _)| node <= known);
        let candidates = earlier.map(|(&(_, time, node), release)| covers(release, time).then_some(node));
        known != 0 && self.graph.knows_any(known, candidates)
    }
}
