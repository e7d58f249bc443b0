//! What the macros turn `base[index]` into.
//!
//! `IndexMut` cannot serve an accessor: two work-items must never both hold `&mut T`. A macro cannot tell an accessor
//! from an array, so both get the same methods, and method resolution borrows an array mutably where needed. A method
//! that takes `project` reaches only the part that the rest of the place names.

use super::elements::{Access, Cell};
use super::facts::never;
use super::fault::{Site, ungranted};
use super::{AccessMode, Accessor, DeviceCopy, Shape, Writable};
use std::marker::PhantomData;
use std::ops::{Deref, DerefMut, Index, IndexMut};

/// An index into an array or a vector that names its source line if it is out of bounds.
#[derive(Debug)]
pub struct Checked<I = usize>(pub I, pub &'static Site);

impl<T> Index<Checked> for [T] {
    type Output = T;

    #[inline(always)]
    fn index(&self, Checked(index, site): Checked) -> &T {
        &self[site.check(index, self.len())]
    }
}

impl<T> IndexMut<Checked> for [T] {
    #[inline(always)]
    fn index_mut(&mut self, Checked(index, site): Checked) -> &mut T {
        &mut self[site.check(index, self.len())]
    }
}

/// Arrays, slices, vectors, and users' types whose `Index` is marked.
pub trait Private<T: ?Sized, I = usize>: Index<Checked<I>, Output = T> {
    /// For dead code.
    fn index_stand_in(&self) -> &T {
        never()
    }

    #[inline(always)]
    fn index_check<K, P: ?Sized>(&self, index: I, site: &'static Site, keys: K, project: impl FnOnce(&T, K) -> &P) {
        project(&self[Checked(index, site)], keys);
    }

    #[inline(always)]
    fn index_get(&self, index: I, site: &'static Site) -> T
    where
        T: Copy,
    {
        self[Checked(index, site)]
    }

    #[inline(always)]
    fn index_get_part<K, P: Copy>(
        &self,
        index: I,
        site: &'static Site,
        keys: K,
        project: impl FnOnce(&T, K) -> &P,
    ) -> P {
        *project(&self[Checked(index, site)], keys)
    }

    #[inline(always)]
    fn index_set(&mut self, index: I, site: &'static Site, value: T)
    where
        Self: IndexMut<Checked<I>>,
        T: Sized,
    {
        self[Checked(index, site)] = value;
    }

    #[inline(always)]
    fn index_set_part<K, P>(
        &mut self,
        index: I,
        site: &'static Site,
        keys: K,
        project: impl FnOnce(&mut T, K) -> &mut P,
        value: P,
    ) where
        Self: IndexMut<Checked<I>>,
    {
        *project(&mut self[Checked(index, site)], keys) = value;
    }

    #[inline(always)]
    fn index_update<K, P>(
        &mut self,
        index: I,
        site: &'static Site,
        keys: K,
        project: impl FnOnce(&mut T, K) -> &mut P,
        update: impl FnOnce(&mut P),
    ) where
        Self: IndexMut<Checked<I>>,
    {
        update(project(&mut self[Checked(index, site)], keys));
    }

    #[inline(always)]
    fn index_receiver(&self, index: I, site: &'static Site) -> &T {
        &self[Checked(index, site)]
    }

    #[inline(always)]
    fn index_receiver_mut(&mut self, index: I, site: &'static Site) -> &mut T
    where
        Self: IndexMut<Checked<I>>,
    {
        &mut self[Checked(index, site)]
    }

    #[inline(always)]
    fn index_argument_mut(&mut self, index: I, site: &'static Site) -> &mut T
    where
        Self: IndexMut<Checked<I>>,
    {
        &mut self[Checked(index, site)]
    }

    #[inline(always)]
    fn index_borrow_mut(&mut self, index: I, site: &'static Site) -> &mut T
    where
        Self: IndexMut<Checked<I>>,
    {
        &mut self[Checked(index, site)]
    }
}

impl<T> Private<T> for [T] {}
impl<T, const N: usize> Private<T> for [T; N] {}

/// Narrows a reference into an array to a part, as `Loan::index_part` does a loan.
pub trait Part {
    #[inline(always)]
    fn index_part<P>(&self, key: usize, project: impl FnOnce(&Self, usize) -> &P) -> &P {
        project(self, key)
    }

    #[inline(always)]
    fn index_part_mut<P>(&mut self, key: usize, project: impl FnOnce(&mut Self, usize) -> &mut P) -> &mut P {
        project(self, key)
    }
}

impl<T> Part for T {}

/// A copy of an element that writes back what has changed when it is dropped.
#[derive(Debug)]
pub struct Loan<T: DeviceCopy, M> {
    cell: Cell<T>,
    value: T,
    /// Kept from the first mutable use on.
    original: Option<T>,
    may_store: bool,
    mode: PhantomData<M>,
}

impl<T: DeviceCopy, M> Loan<T, M> {
    #[inline(always)]
    fn of(cell: Cell<T>, may_store: bool) -> Self {
        Self { cell, value: cell.get(), original: None, may_store, mode: PhantomData }
    }

    /// A loan of a part, as it is now that `key` has been evaluated.
    #[inline(always)]
    pub fn index_part<P: DeviceCopy>(self, key: usize, project: impl FnOnce(&T, usize) -> &P) -> Loan<P, M> {
        Loan::of(self.cell.part(|element| project(element, key)), self.may_store)
    }

    #[inline(always)]
    pub fn index_part_mut<P: DeviceCopy>(
        self,
        key: usize,
        project: impl FnOnce(&mut T, usize) -> &mut P,
    ) -> Loan<P, M> {
        Loan::of(self.cell.part(|element| project(element, key)), self.may_store)
    }
}

impl<T: DeviceCopy, M> Deref for Loan<T, M> {
    type Target = T;

    #[inline(always)]
    fn deref(&self) -> &T {
        &self.value
    }
}

impl<T: DeviceCopy, M: Writable> DerefMut for Loan<T, M> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut T {
        self.original.get_or_insert(self.value);
        &mut self.value
    }
}

impl<T: DeviceCopy, M> Drop for Loan<T, M> {
    #[inline(always)]
    fn drop(&mut self) {
        // After a fault nothing is written back, as on a device: the launch may not even be scheduled to write.
        if let Some(original) = self.original.as_ref().filter(|_| !std::thread::panicking()) {
            self.cell.set_changed(original, self.value, self.may_store);
        }
    }
}

#[doc(hidden)]
impl<T: DeviceCopy, const D: usize, M: AccessMode> Accessor<'_, T, D, M> {
    pub fn index_stand_in(&self) -> &T {
        never()
    }

    #[inline(always)]
    pub fn index_check<K, P: DeviceCopy>(
        &self,
        index: impl Shape<D>,
        site: &Site,
        keys: K,
        project: impl FnOnce(&T, K) -> &P,
    ) {
        self.elements().checked(index.to_array(), Access::Load.of::<P>(), site).part(|element| project(element, keys));
    }

    #[inline(always)]
    pub fn index_get(&self, index: impl Shape<D>, site: &Site) -> T {
        self.elements().checked(index.to_array(), Access::Load, site).get()
    }

    #[inline(always)]
    pub fn index_get_part<K, P: DeviceCopy>(
        &self,
        index: impl Shape<D>,
        site: &Site,
        keys: K,
        project: impl FnOnce(&T, K) -> &P,
    ) -> P {
        self.elements()
            .checked(index.to_array(), Access::Load.of::<P>(), site)
            .part(|element| project(element, keys))
            .get()
    }

    #[inline(always)]
    pub fn index_set(&self, index: impl Shape<D>, site: &Site, value: T)
    where
        M: Writable,
    {
        self.elements().checked(index.to_array(), Access::Store, site).set(value);
    }

    #[inline(always)]
    pub fn index_set_part<K, P: DeviceCopy>(
        &self,
        index: impl Shape<D>,
        site: &Site,
        keys: K,
        project: impl FnOnce(&mut T, K) -> &mut P,
        value: P,
    ) where
        M: Writable,
    {
        self.elements()
            .checked(index.to_array(), Access::Store.of::<P>(), site)
            .part(|element| project(element, keys))
            .set(value);
    }

    #[inline(always)]
    pub fn index_update<K, P: DeviceCopy>(
        &self,
        index: impl Shape<D>,
        site: &Site,
        keys: K,
        project: impl FnOnce(&mut T, K) -> &mut P,
        update: impl FnOnce(&mut P),
    ) where
        M: Writable,
    {
        let cell = self
            .elements()
            .checked(index.to_array(), Access::Store.of::<P>(), site)
            .part(|element| project(element, keys));
        let mut value = cell.get();
        update(&mut value);
        cell.set(value);
    }

    #[inline(always)]
    pub fn index_receiver(&self, index: impl Shape<D>, site: &Site) -> Loan<T, M> {
        let index = index.to_array();
        Loan::of(self.elements().checked(index, Access::Load, site), self.elements().allows(index, Access::Store))
    }

    #[inline(always)]
    pub fn index_receiver_mut(&self, index: impl Shape<D>, site: &Site) -> Loan<T, M> {
        self.index_receiver(index, site)
    }

    #[inline(always)]
    pub fn index_argument_mut(&self, index: impl Shape<D>, site: &Site) -> Loan<T, M>
    where
        M: Writable,
    {
        self.index_receiver(index, site)
    }

    /// Only the IR can keep a `&mut` to an element.
    #[allow(clippy::mut_from_ref, reason = "it never returns")]
    pub fn index_borrow_mut(&self, _: impl Shape<D>, _: &Site) -> &mut T
    where
        M: Writable,
    {
        ungranted()
    }
}
