//! Buffers, USM, windows and accessors inside other values, as in a sparse matrix, and a reference to one that a helper takes.
//!
//! To the compiler each is an accessor. Native code cannot reach a `Buffer`'s memory, so the host runs the IR for such a kernel,
//! and the native methods here only give it its types.

use super::capture::Source;
use crate::api::region::Locate;
use crate::api::{Buffer, Usm, Window};
use crate::compiler::ir::Leaves;
use crate::compiler::{AccessorType, Type};
use crate::lang::fault::{Site, ungranted};
use crate::lang::index::Checked;
use crate::lang::marked::Marked;
use crate::lang::slices::Sliced;
use crate::lang::vector::transfer;
use crate::lang::{AccessMode, Accessor, AtomicElement, AtomicRef, DeviceCopy, Encode, Encoder, Local, Shape};
use std::any::TypeId;
use std::marker::PhantomData;
use std::ops::{Index, IndexMut, RangeBounds};
use std::slice::Iter;
use std::sync::Arc;
use sycl_rs_macros::extension;

macro_rules! encoded {
    ($([$($generics:tt)*] $ty:ty: $dimensions:tt, $is_local:expr, |$memory:ident| $source:expr;)*) => {$(
        // SAFETY: its one leaf stands for the number of its resource, which lowering supplies.
        #[diagnostic::do_not_recommend]
        unsafe impl<T: DeviceCopy, $($generics)*> Encode for $ty {
            type Owned = ();
            const IS_PLAIN: bool = false;

            fn device_type() -> Type {
                Type::Accessor(Arc::new(AccessorType { element: T::device_type(), dimensions: $dimensions, is_local: $is_local }))
            }

            fn encode_leaves(&self, encoder: &mut Encoder) {
                let $memory = self;
                encoder.leaves.push(0);
                encoder.memories.push(Box::new($source));
            }

            fn decode_leaves(_: &mut Leaves<'_>) {}
        }
    )*};
}

encoded! {
    [const D: usize] Buffer<T, D>: D, false, |buffer| Source::Data(buffer.locate());
    [K, const D: usize] Usm<T, K, D>: D, false, |usm| Source::Data(usm.locate());
    [const D: usize] Window<T, D>: D, false, |window| Source::Data(window.locate());
    [const D: usize, M: AccessMode] Accessor<'_, T, D, M>: D, TypeId::of::<M>() == TypeId::of::<Local>(), |accessor| Source::of(accessor);
}

/// The methods of `lang::index`.
#[allow(clippy::mut_from_ref, reason = "none returns")]
pub trait Stored<T, const D: usize> {
    fn index_stand_in(&self) -> &T {
        ungranted()
    }

    fn index_check<K, P: ?Sized>(&self, _: impl Shape<D>, _: &Site, _: K, _: impl FnOnce(&T, K) -> &P) {
        ungranted()
    }

    fn index_get(&self, _: impl Shape<D>, _: &Site) -> T {
        ungranted()
    }

    fn index_get_part<K, P>(&self, _: impl Shape<D>, _: &Site, _: K, _: impl FnOnce(&T, K) -> &P) -> P {
        ungranted()
    }

    fn index_set(&self, _: impl Shape<D>, _: &Site, _: T) {
        ungranted()
    }

    fn index_set_part<K, P>(&self, _: impl Shape<D>, _: &Site, _: K, _: impl FnOnce(&mut T, K) -> &mut P, _: P) {
        ungranted()
    }

    fn index_update<K, P>(
        &self,
        _: impl Shape<D>,
        _: &Site,
        _: K,
        _: impl FnOnce(&mut T, K) -> &mut P,
        _: impl FnOnce(&mut P),
    ) {
        ungranted()
    }

    fn index_receiver(&self, _: impl Shape<D>, _: &Site) -> &mut T {
        ungranted()
    }

    fn index_receiver_mut(&self, _: impl Shape<D>, _: &Site) -> &mut T {
        ungranted()
    }

    fn index_argument_mut(&self, _: impl Shape<D>, _: &Site) -> &mut T {
        ungranted()
    }

    fn index_borrow_mut(&self, _: impl Shape<D>, _: &Site) -> &mut T {
        ungranted()
    }
}

impl<T, const D: usize> Stored<T, D> for Buffer<T, D> {}
impl<T, K, const D: usize> Stored<T, D> for Usm<T, K, D> {}
impl<T, const D: usize> Stored<T, D> for Window<T, D> {}

macro_rules! indexed {
    ($([$($generics:tt)*] $ty:ty: $key:ty => $output:ty;)*) => {$(
        #[doc(hidden)]
        #[diagnostic::do_not_recommend]
        impl<T, $($generics)*> Index<$key> for $ty {
            type Output = $output;

            fn index(&self, _: $key) -> &$output {
                ungranted()
            }
        }

        #[doc(hidden)]
        #[diagnostic::do_not_recommend]
        impl<T, $($generics)*> IndexMut<$key> for $ty {
            fn index_mut(&mut self, _: $key) -> &mut $output {
                ungranted()
            }
        }
    )*};
}

indexed! {
    [const D: usize, I: Shape<D>] Buffer<T, D>: Checked<I> => T;
    [R: RangeBounds<usize>] Buffer<T>: Sliced<R> => [T];
    [K, const D: usize, I: Shape<D>] Usm<T, K, D>: Checked<I> => T;
    [K, R: RangeBounds<usize>] Usm<T, K>: Sliced<R> => [T];
    [const D: usize, I: Shape<D>] Window<T, D>: Checked<I> => T;
    [R: RangeBounds<usize>] Window<T>: Sliced<R> => [T];
}

#[cold]
fn outside_kernel() -> ! {
    panic!(
        "only a kernel can move a vector from or to a buffer, USM or a window; on the host, use a host accessor's slice"
    )
}

macro_rules! vectors {
    ($([$($generics:tt)*] $ty:ty;)*) => {$(
        #[diagnostic::do_not_recommend]
        impl<T, const D: usize, $($generics)*> transfer::Source<T, D> for $ty {
            fn read_lanes<const N: usize>(&self, _: [usize; D]) -> [T; N] {
                outside_kernel()
            }
        }

        #[diagnostic::do_not_recommend]
        impl<T, const D: usize, $($generics)*> transfer::Destination<T, D> for $ty {
            fn write_lanes<const N: usize>(&mut self, _: [usize; D], _: [T; N]) {
                outside_kernel()
            }
        }
    )*};
}

vectors! {
    [] Buffer<T, D>;
    [K] Usm<T, K, D>;
    [] Window<T, D>;
}

macro_rules! methods {
    ($($twins:ident [$($generics:tt)*] $name:ident<$($argument:ident),*>;)*) => {$(
        #[extension($twins)]
        impl<T: DeviceCopy, $($generics)* const D: usize> $name<$($argument),*> {
            fn len(&self) -> usize {}
            fn is_empty(&self) -> bool {}
            fn shape(&self) -> [usize; D] {}

            fn iter(&self) -> Iter<'_, T> {
                ungranted()
            }

            fn atomic(&self, _index: impl Shape<D>) -> AtomicRef<'_, T>
            where
                T: AtomicElement,
            {
                ungranted()
            }

            fn atomic_part<P: AtomicElement>(&self, _index: impl Shape<D>, _part: impl FnOnce(&T) -> &P) -> AtomicRef<'_, P> {
                ungranted()
            }
        }
    )*};
}

methods! {
    BufferTwins [] Buffer<T, D>;
    UsmTwins [K,] Usm<T, K, D>;
    WindowTwins [] Window<T, D>;
}

/// How a parameter is spelled. A type of the user's may have the same name.
#[derive(Debug)]
pub struct AsBuffer;
#[derive(Debug)]
pub struct AsUsm<K>(PhantomData<K>);
#[derive(Debug)]
pub struct AsWindow;

/// What a kernel may pass for a parameter that is spelled as a reference to data.
#[diagnostic::on_unimplemented(
    message = "expected a reference to a buffer, USM or a window, found `{Self}`",
    label = "pass one that the kernel captures"
)]
pub trait Lend<Spelling> {
    type Lent;

    fn lend(self) -> Self::Lent;
}

macro_rules! lent {
    ($($spelling:ty $([$kind:ident])? => $data:ty;)*) => {$(
        impl<'h, T: 'h, $($kind: 'h,)? const D: usize> Lend<$spelling> for Accessor<'h, T, D> {
            type Lent = &'h $data;

            fn lend(self) -> Self::Lent {
                ungranted()
            }
        }

        impl<'a, T, $($kind: 'a,)? const D: usize> Lend<$spelling> for &'a Accessor<'_, T, D> {
            type Lent = &'a $data;

            fn lend(self) -> Self::Lent {
                ungranted()
            }
        }

        impl<'a, T, $($kind: 'a,)? const D: usize> Lend<$spelling> for &'a mut Accessor<'_, T, D> {
            type Lent = &'a mut $data;

            fn lend(self) -> Self::Lent {
                ungranted()
            }
        }
    )*};
}

lent! {
    AsBuffer => Buffer<T, D>;
    AsUsm<K> [K] => Usm<T, K, D>;
    AsWindow => Window<T, D>;
}

macro_rules! themselves {
    ($([$($generics:tt)*] $ty:ty: $spelling:ty;)*) => {$(
        #[diagnostic::do_not_recommend]
        impl<$($generics)*> Lend<$spelling> for &$ty {
            type Lent = Self;

            #[inline(always)]
            fn lend(self) -> Self {
                self
            }
        }
    )*};
}

themselves! {
    [T: Marked] T: AsBuffer;
    [T: Marked] T: AsWindow;
    [T, const N: usize] [T; N]: AsBuffer;
    [T, const N: usize] [T; N]: AsWindow;
}
