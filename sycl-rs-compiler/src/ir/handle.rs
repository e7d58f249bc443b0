//! Typed handles, the arenas that they index, and side tables.
//!
//! An arena only grows. A handle therefore stays valid through every pass, and in every copy of its program.

use std::cmp::Ordering;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::marker::PhantomData;
use std::ops::{Index, IndexMut};

/// Names one `T` of an [`Arena`]. Those that are added one after another have consecutive indices.
// Only a derived `PartialEq` lets a constant handle be a pattern. It makes every `T` need `PartialEq` too.
#[derive(PartialEq)]
pub struct Handle<T> {
    index: u32,
    entity: PhantomData<fn() -> T>,
}

impl<T> Handle<T> {
    /// The inverse of [`index`](Self::index).
    pub const fn new(index: usize) -> Self {
        assert!(index <= u32::MAX as usize, "an arena holds too many entities");
        Self { index: index as u32, entity: PhantomData }
    }

    /// How many entities were added to its arena before it.
    pub const fn index(self) -> usize {
        self.index as usize
    }
}

impl<T> Clone for Handle<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Handle<T> {}

impl<T: PartialEq> Eq for Handle<T> {}

impl<T: PartialEq> PartialOrd for Handle<T> {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl<T: PartialEq> Ord for Handle<T> {
    fn cmp(&self, other: &Self) -> Ordering {
        self.index.cmp(&other.index)
    }
}

impl<T> Hash for Handle<T> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.index.hash(state);
    }
}

impl<T> fmt::Debug for Handle<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "#{}", self.index)
    }
}

/// The entities of one kind in a program: a table whose entries are the entities themselves.
pub type Arena<T> = SideTable<T, T>;

/// One `V` for each `T` of an arena, such as what an analysis has found out about it.
pub struct SideTable<T, V> {
    entries: Vec<V>,
    entity: PhantomData<fn() -> T>,
}

impl<T, V> SideTable<T, V> {
    /// Adds the entry of the next handle, and returns that.
    pub fn push(&mut self, entry: V) -> Handle<T> {
        self.entries.push(entry);
        Handle::new(self.entries.len() - 1)
    }

    pub fn len(&self) -> usize {
        self.entries.len()
    }

    pub fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    /// `None` for an entity that is younger than the table.
    pub fn get(&self, handle: Handle<T>) -> Option<&V> {
        self.entries.get(handle.index())
    }

    pub fn handles(&self) -> impl DoubleEndedIterator<Item = Handle<T>> + use<T, V> {
        (0..self.len()).map(Handle::new)
    }

    pub fn iter(&self) -> std::slice::Iter<'_, V> {
        self.entries.iter()
    }

    pub fn iter_mut(&mut self) -> std::slice::IterMut<'_, V> {
        self.entries.iter_mut()
    }

    /// Each entry with its handle.
    pub fn enumerate(&self) -> impl Iterator<Item = (Handle<T>, &V)> {
        self.handles().zip(&self.entries)
    }

    /// A table for the same entities, each of which starts with `initial`.
    pub fn table<W: Clone>(&self, initial: W) -> SideTable<T, W> {
        SideTable { entries: vec![initial; self.len()], entity: PhantomData }
    }

    /// A table for the same entities, made from each one's entry here.
    pub fn map<W>(&self, entry: impl FnMut(&V) -> W) -> SideTable<T, W> {
        self.iter().map(entry).collect()
    }
}

impl<T, V> Index<Handle<T>> for SideTable<T, V> {
    type Output = V;

    #[inline(always)]
    fn index(&self, handle: Handle<T>) -> &V {
        &self.entries.as_slice()[handle.index as usize]
    }
}

impl<T, V> IndexMut<Handle<T>> for SideTable<T, V> {
    #[inline(always)]
    fn index_mut(&mut self, handle: Handle<T>) -> &mut V {
        &mut self.entries.as_mut_slice()[handle.index as usize]
    }
}

/// The entries come in the order of their handles.
impl<T, V> FromIterator<V> for SideTable<T, V> {
    fn from_iter<I: IntoIterator<Item = V>>(entries: I) -> Self {
        Self { entries: entries.into_iter().collect(), entity: PhantomData }
    }
}

impl<'a, T, V> IntoIterator for &'a SideTable<T, V> {
    type Item = &'a V;
    type IntoIter = std::slice::Iter<'a, V>;

    fn into_iter(self) -> Self::IntoIter {
        self.iter()
    }
}

impl<T, V> Default for SideTable<T, V> {
    fn default() -> Self {
        Self { entries: Vec::new(), entity: PhantomData }
    }
}

impl<T, V: Clone> Clone for SideTable<T, V> {
    fn clone(&self) -> Self {
        Self { entries: self.entries.clone(), entity: PhantomData }
    }
}

impl<T, V: PartialEq> PartialEq for SideTable<T, V> {
    fn eq(&self, other: &Self) -> bool {
        self.entries == other.entries
    }
}

impl<T, V: fmt::Debug> fmt::Debug for SideTable<T, V> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.entries.fmt(f)
    }
}
