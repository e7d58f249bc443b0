//! Arrangements of accessors, and the same arrangements of what a task is given for them.
//!
//! Listing and lending walk an arrangement in the same order, which is all that pairs an accessor with its memory.

#![expect(missing_debug_implementations, reason = "these types are public only to be named by a sealed trait")]

use super::interop::NativeMemory;
use super::loan::Loan;
use crate::lang::{Accessor, DeviceCopy, Origin, ReadOnly, ReadWrite, WriteOnly};
use std::marker::PhantomData;
use std::slice::Iter;

/// The accessors that a host task sees: `()`, an accessor, or a tuple, array or vector of these. The trait is sealed.
///
/// The task is given the same arrangement of slices, in row-major order: `&[T]` for an accessor that only reads, and
/// `&mut [T]` for one that writes. A tuple has at most eight parts, which may be tuples too.
///
/// ```
/// # use sycl_rs::prelude::*;
/// let (parts, total) = ([Buffer::from(vec![1, 2]), Buffer::from(vec![30])], Buffer::<u32>::new(1)?);
/// Queue::new()?.submit(|h| {
///     let views = (parts.each_ref().map(|part| h.read(part)), h.write_no_init(&total));
///     h.host_task(views, |(parts, total): ([&[u32]; 2], &mut [u32])| total[0] = parts.concat().iter().sum())
/// })?;
/// assert_eq!(total.to_vec()?, [33]);
/// # sycl_rs::Result::<()>::Ok(())
/// ```
pub trait Views<'h>: Listed {}

/// One accessor among the views.
pub struct Wish {
    pub(super) origin: Origin,
    pub(super) writes: bool,
    pub(super) alignment: usize,
}

/// Seals [`Views`].
#[doc(hidden)]
pub trait Listed {
    /// The same arrangement, with no lifetime.
    type Layout: Lend;

    fn list(self, wishes: &mut Vec<Wish>) -> Self::Layout;
}

/// Turns loans into slices.
pub trait Lend: Clone + Send + Sync + 'static {
    type Slices<'a>;
    /// What a native task is given instead.
    type Memories;

    fn memories(self, each: &mut dyn Iterator<Item = NativeMemory>) -> Self::Memories;

    /// # Safety
    /// `loans` answers, in order, the wishes that came with this layout, and none that writes overlaps another.
    unsafe fn lend<'a>(self, loans: &mut Iter<'a, Loan>) -> Self::Slices<'a>;
}

/// The layout of one accessor.
#[derive(Clone)]
pub struct Slice<T, const WRITES: bool>(PhantomData<T>);

fn next<T: DeviceCopy>(loans: &mut Iter<'_, Loan>) -> *mut [T] {
    loans.next().expect("there is a loan for each wish").elements()
}

impl<T: DeviceCopy> Lend for Slice<T, false> {
    type Slices<'a> = &'a [T];
    type Memories = NativeMemory;

    fn memories(self, each: &mut dyn Iterator<Item = NativeMemory>) -> NativeMemory {
        each.next().expect("there is memory for each wish")
    }

    unsafe fn lend<'a>(self, loans: &mut Iter<'a, Loan>) -> &'a [T] {
        // SAFETY: the loan holds `T`, and nothing writes it.
        unsafe { &*next(loans) }
    }
}

impl<T: DeviceCopy> Lend for Slice<T, true> {
    type Slices<'a> = &'a mut [T];
    type Memories = NativeMemory;

    fn memories(self, each: &mut dyn Iterator<Item = NativeMemory>) -> NativeMemory {
        each.next().expect("there is memory for each wish")
    }

    unsafe fn lend<'a>(self, loans: &mut Iter<'a, Loan>) -> &'a mut [T] {
        // SAFETY: the loan holds `T`, is for writing, and overlaps no other.
        unsafe { &mut *next(loans) }
    }
}

macro_rules! accessors {
    ($($mode:ty: $writes:literal),*) => {$(
        impl<'h, T: DeviceCopy, const D: usize> Views<'h> for Accessor<'h, T, D, $mode> {}

        impl<T: DeviceCopy, const D: usize> Listed for Accessor<'_, T, D, $mode> {
            type Layout = Slice<T, $writes>;

            fn list(self, wishes: &mut Vec<Wish>) -> Self::Layout {
                wishes.push(Wish { origin: self.origin(), writes: $writes, alignment: align_of::<T>() });
                Slice(PhantomData)
            }
        }
    )*};
}
accessors!(ReadOnly: false, WriteOnly: true, ReadWrite: true);

macro_rules! tuples {
    ($(($($view:ident $index:tt),*))*) => {$(
        impl<'h, $($view: Views<'h>),*> Views<'h> for ($($view,)*) {}

        #[allow(clippy::unused_unit, reason = "the empty tuple")]
        impl<$($view: Listed),*> Listed for ($($view,)*) {
            type Layout = ($($view::Layout,)*);

            fn list(self, _wishes: &mut Vec<Wish>) -> Self::Layout {
                ($(self.$index.list(_wishes),)*)
            }
        }

        #[allow(clippy::unused_unit, reason = "the empty tuple")]
        impl<$($view: Lend),*> Lend for ($($view,)*) {
            type Slices<'a> = ($($view::Slices<'a>,)*);
            type Memories = ($($view::Memories,)*);

            fn memories(self, _each: &mut dyn Iterator<Item = NativeMemory>) -> Self::Memories {
                ($(self.$index.memories(_each),)*)
            }

            unsafe fn lend<'a>(self, _loans: &mut Iter<'a, Loan>) -> Self::Slices<'a> {
                // SAFETY: the fields take their loans in the order in which they were listed.
                ($(unsafe { self.$index.lend(_loans) },)*)
            }
        }
    )*};
}
tuples! {
    ()
    (A 0)
    (A 0, B 1)
    (A 0, B 1, C 2)
    (A 0, B 1, C 2, D 3)
    (A 0, B 1, C 2, D 3, E 4)
    (A 0, B 1, C 2, D 3, E 4, F 5)
    (A 0, B 1, C 2, D 3, E 4, F 5, G 6)
    (A 0, B 1, C 2, D 3, E 4, F 5, G 6, H 7)
}

impl<'h, V: Views<'h>, const N: usize> Views<'h> for [V; N] {}

impl<V: Listed, const N: usize> Listed for [V; N] {
    type Layout = [V::Layout; N];

    fn list(self, wishes: &mut Vec<Wish>) -> Self::Layout {
        self.map(|view| view.list(wishes))
    }
}

impl<L: Lend, const N: usize> Lend for [L; N] {
    type Slices<'a> = [L::Slices<'a>; N];
    type Memories = [L::Memories; N];

    fn memories(self, each: &mut dyn Iterator<Item = NativeMemory>) -> Self::Memories {
        self.map(|layout| layout.memories(each))
    }

    unsafe fn lend<'a>(self, loans: &mut Iter<'a, Loan>) -> Self::Slices<'a> {
        // SAFETY: the elements take their loans in the order in which they were listed.
        self.map(|layout| unsafe { layout.lend(loans) })
    }
}

impl<'h, V: Views<'h>> Views<'h> for Vec<V> {}

impl<V: Listed> Listed for Vec<V> {
    type Layout = Vec<V::Layout>;

    fn list(self, wishes: &mut Vec<Wish>) -> Self::Layout {
        self.into_iter().map(|view| view.list(wishes)).collect()
    }
}

impl<L: Lend> Lend for Vec<L> {
    type Slices<'a> = Vec<L::Slices<'a>>;
    type Memories = Vec<L::Memories>;

    fn memories(self, each: &mut dyn Iterator<Item = NativeMemory>) -> Self::Memories {
        self.into_iter().map(|layout| layout.memories(each)).collect()
    }

    unsafe fn lend<'a>(self, loans: &mut Iter<'a, Loan>) -> Self::Slices<'a> {
        // SAFETY: the elements take their loans in the order in which they were listed.
        self.into_iter().map(|layout| unsafe { layout.lend(loans) }).collect()
    }
}
