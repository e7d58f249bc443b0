//! Accessors: a command's view of memory.

use super::elements::{Access, Elements};
use super::fault::Site;
use super::held::{Held, Memories, Races, RangeItem};
use super::sealed::Sealed;
use super::{AtomicElement, AtomicRef, DeviceCopy, Shape};
use crate::compiler::{AccessorType, Captured};
use std::any::TypeId;
use std::marker::PhantomData;
use sycl_rs_macros::builtin;

/// The mode of an [`Accessor`]. The trait is sealed.
///
/// ```
/// # use sycl_rs::prelude::*;
/// #[device]
/// fn last<M: sycl_rs::AccessMode>(values: Accessor<u32, 1, M>) -> u32 {
///     values[values.len() - 1]
/// }
///
/// let (a, b) = (Buffer::from(vec![1, 2]), Buffer::from(vec![10, 20]));
/// Queue::new()?.submit(|h| {
///     let (a, b) = (h.read(&a), h.read_write(&b));
///     h.single_task(kernel!(|| b[0] = last(a) + last(b)))
/// })?;
/// assert_eq!(b.to_vec()?, [22, 20]);
/// # sycl_rs::Result::<()>::Ok(())
/// ```
#[doc(alias = "access_mode")]
pub trait AccessMode: Sealed + Copy + Send + Sync + 'static {}

/// The modes whose data a copy may read.
///
/// ```
/// # use sycl_rs::prelude::*;
/// use sycl_rs::{Command, Readable};
///
/// fn back_up<'h>(h: Handler<'h>, from: Accessor<'h, u8, 1, impl Readable>, to: &Buffer<u8>) -> Command {
///     h.copy(from, h.write(to))
/// }
///
/// let (text, spare) = (Buffer::from_slice(b"hi"), Buffer::new(2)?);
/// Queue::new()?.submit(|h| back_up(h, h.read(&text), &spare))?;
/// assert_eq!(spare.to_vec()?, b"hi");
/// # sycl_rs::Result::<()>::Ok(())
/// ```
#[diagnostic::on_unimplemented(
    message = "this accessor is write-only",
    label = "make it with `h.read` or `h.read_write`"
)]
pub trait Readable: AccessMode {}

/// The modes that may write.
///
/// ```
/// # use sycl_rs::prelude::*;
/// #[device]
/// fn mark<M: sycl_rs::Writable>(flags: Accessor<u8, 1, M>, at: usize) {
///     flags[at] = 1;
/// }
///
/// let flags = Buffer::new(4)?;
/// Queue::new()?.parallel_for(2, kernel!(|i| mark(flags, 2 * i)))?;
/// assert_eq!(flags.to_vec()?, [1, 0, 1, 0]);
/// # sycl_rs::Result::<()>::Ok(())
/// ```
#[diagnostic::on_unimplemented(
    message = "cannot write through a read-only accessor",
    label = "make it with `h.write` or `h.read_write`, not `h.read`"
)]
pub trait Writable: AccessMode {}

macro_rules! modes {
    ($($(#[$doc:meta])* $mode:ident: $($can:ident)*;)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug)]
        #[non_exhaustive]
        pub struct $mode;
        impl Sealed for $mode {}
        impl AccessMode for $mode {}
        $(#[diagnostic::do_not_recommend] impl $can for $mode {})*
    )*};
}

modes! {
    /// The mode of an accessor that only reads.
    ///
    /// ```
    /// # use sycl_rs::prelude::*;
    /// #[device]
    /// fn step(values: Accessor<i32, 1, ReadOnly>, at: usize) -> i32 {
    ///     values[at + 1] - values[at]
    /// }
    ///
    /// // A captured buffer may be written, until `read_only` narrows it.
    /// let values = Buffer::from(vec![1, 4, 9]);
    /// assert_eq!(Queue::new()?.reduce(2, Maximum, kernel!(|i| step(values.read_only(), i)))?, 5);
    /// # sycl_rs::Result::<()>::Ok(())
    /// ```
    ReadOnly: Readable;
    /// The mode of an accessor that writes. A kernel may read back through it, as in SYCL.
    ///
    /// ```
    /// # use sycl_rs::prelude::*;
    /// let cells = Buffer::from(vec![1, 2, 3]);
    /// Queue::new()?.submit(|h| {
    ///     let cells: Accessor<i32, 1, WriteOnly> = h.write(&cells);
    ///     h.single_task(kernel!(|| cells[1] = 0))
    /// })?;
    /// assert_eq!(cells.to_vec()?, [1, 0, 3]);
    /// # sycl_rs::Result::<()>::Ok(())
    /// ```
    WriteOnly: Writable;
    /// The mode of an accessor that reads and writes.
    ///
    /// ```
    /// # use sycl_rs::prelude::*;
    /// let cells = Buffer::from(vec![1, 2, 3]);
    /// Queue::new()?.submit(|h| {
    ///     let cells: Accessor<i32, 1, ReadWrite> = h.read_write(&cells);
    ///     h.parallel_for(3, kernel!(|i| cells[i] += 10))
    /// })?;
    /// assert_eq!(cells.to_vec()?, [11, 12, 13]);
    /// # sycl_rs::Result::<()>::Ok(())
    /// ```
    ReadWrite: Readable Writable;
    /// The mode of a [`LocalAccessor`].
    ///
    /// ```
    /// # use sycl_rs::prelude::*;
    /// let result = Buffer::new(1)?;
    /// Queue::new()?.submit(|h| {
    ///     let own: Accessor<u32, 1, sycl_rs::Local> = h.local(1);
    ///     h.parallel_for(NdRange::new(1, 1), kernel!(|item: NdItem<1>| {
    ///         own[item.local_id(0)] = 7;
    ///         result[0] = own[0];
    ///     }))
    /// })?;
    /// assert_eq!(result.to_vec()?, [7]);
    /// # sycl_rs::Result::<()>::Ok(())
    /// ```
    Local: Readable Writable;
}

/// What an accessor or a reducer stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Origin {
    /// The requirement at position `slot` of a command group.
    Requirement { group: u64, slot: usize },
    /// Local memory, whose identity is unique in the process, or a view of it.
    Local { identity: usize, view: Option<Placement> },
    /// No group's requirement: a buffer that a kernel captured, or a reduction that was refused.
    Detached,
}

/// Where a view lies in its local memory, in bytes. The numbers are narrow, since native code copies accessors.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Placement {
    pub offset: u32,
    pub memory_bytes: u32,
}

/// A command's view of a buffer: `D` dimensions of `T`, in mode `M`.
///
/// Making one tells the task graph what the command needs. Inside a [`kernel!`](crate::kernel) or a
/// [`#[device]`](macro@crate::device) function it is indexed like an array, as `a[i]` or `a[[row, col]]`, and an index
/// out of bounds is a fault. With one dimension it is a slice there too. It cannot outlive its command group.
///
/// ```
/// # use sycl_rs::prelude::*;
/// #[device]
/// fn trace(matrix: Accessor<f32, 2, ReadOnly>) -> f32 {
///     (0..matrix.shape()[0]).map(|i| matrix[[i, i]]).sum()
/// }
///
/// let (matrix, result) = (Buffer::from(vec![1.0, 2.0, 3.0, 4.0]).reshape([2, 2])?, Buffer::new(1)?);
/// Queue::new()?.submit(|h| {
///     let (matrix, result) = (h.read(&matrix), h.write(&result));
///     h.single_task(kernel!(|| result[0] = trace(matrix)))
/// })?;
/// assert_eq!(result.to_vec()?, [5.0]);
/// # sycl_rs::Result::<()>::Ok(())
/// ```
#[derive(Clone, Copy, Debug)]
#[doc(alias = "accessor")]
pub struct Accessor<'h, T, const D: usize = 1, M = ReadWrite> {
    elements: Elements<T, D>,
    origin: Origin,
    marker: PhantomData<(&'h (), M)>,
}

/// Memory that the items of one work-group share, from [`Handler::local`](crate::Handler::local). Each group has its
/// own, and its contents start unspecified.
///
/// ```
/// # use sycl_rs::prelude::*;
/// // Each group reverses its three values.
/// let values = Buffer::from(vec![1, 2, 3, 4, 5, 6]);
/// Queue::new()?.submit(|h| {
///     let tile: LocalAccessor<i32> = h.local(3);
///     h.parallel_for(NdRange::new(6, 3), kernel!(|item: NdItem<1>| {
///         tile[item.local_id(0)] = values[item.global_id(0)];
///         item.barrier();
///         values[item.global_id(0)] = tile[2 - item.local_id(0)];
///     }))
/// })?;
/// assert_eq!(values.to_vec()?, [3, 2, 1, 6, 5, 4]);
/// # sycl_rs::Result::<()>::Ok(())
/// ```
#[doc(alias = "local_accessor")]
pub type LocalAccessor<'h, T, const D: usize = 1> = Accessor<'h, T, D, Local>;

impl<T, const D: usize, M> Accessor<'_, T, D, M> {
    pub(crate) fn new(origin: Origin, shape: [usize; D]) -> Self {
        Self { elements: Elements::unbound(shape), origin, marker: PhantomData }
    }

    pub(crate) fn origin(&self) -> Origin {
        self.origin
    }
}

impl<T: DeviceCopy, const D: usize, M: AccessMode> Accessor<'_, T, D, M> {
    /// The optimiser cannot see how an accessor was bound, so the type tells it that local memory needs no atomics.
    #[inline(always)]
    pub(super) fn elements(&self) -> Elements<T, D> {
        if TypeId::of::<M>() == TypeId::of::<Local>() { self.elements.of_one_thread() } else { self.elements }
    }
}

#[builtin]
impl<T, const D: usize, M> Accessor<'_, T, D, M> {
    /// The size in each dimension.
    #[doc(alias = "get_range")]
    pub fn shape(&self) -> [usize; D] {
        self.elements.shape
    }

    /// The number of elements.
    #[doc(alias = "size")]
    pub fn len(&self) -> usize {
        self.elements.shape.iter().fold(1, |product, &side| side.wrapping_mul(product))
    }

    /// Whether there is no element.
    pub fn is_empty(&self) -> bool {
        self.elements.shape.contains(&0)
    }
}

#[builtin]
impl<'h, T: DeviceCopy, const D: usize, M: AccessMode> Accessor<'h, T, D, M> {
    /// The same elements, for a helper that only reads.
    pub fn read_only(&self) -> Accessor<'h, T, D, ReadOnly> {
        Accessor { elements: self.elements, origin: self.origin, marker: PhantomData }
    }

    /// The element at `index`, for atomic operations.
    ///
    /// # Panics
    /// Outside a kernel, where no index is in bounds.
    #[doc(alias = "atomic_ref")]
    pub fn atomic(&self, index: impl Shape<D>) -> AtomicRef<'h, T>
    where
        T: AtomicElement,
        M: Writable,
    {
        AtomicRef::new(self.elements().checked(index.to_array(), Access::Store, &Site::UNPLACED))
    }

    /// One number inside the element at `index`, for atomic operations. `part` names it by fields and indices.
    ///
    /// ```
    /// # use sycl_rs::prelude::*;
    /// use std::sync::atomic::Ordering::Relaxed;
    ///
    /// let tallies = Buffer::<[u32; 2]>::new(1)?;
    /// Queue::new()?.parallel_for(5, kernel!(|i| _ = tallies.atomic_part(0, |tally| &tally[i % 2]).fetch_add(1, Relaxed)))?;
    /// assert_eq!(tallies.to_vec()?, [[3, 2]]);
    /// # sycl_rs::Result::<()>::Ok(())
    /// ```
    ///
    /// # Panics
    /// Outside a kernel, where no index is in bounds.
    pub fn atomic_part<P: AtomicElement>(&self, index: impl Shape<D>, part: impl FnOnce(&T) -> &P) -> AtomicRef<'h, P>
    where
        M: Writable,
    {
        AtomicRef::new(self.elements().checked(index.to_array(), Access::Store, &Site::UNPLACED).number(part))
    }

    /// Exchanges two elements.
    ///
    /// # Panics
    /// Outside a kernel, where no index is in bounds.
    pub fn swap<I: Shape<D>>(&self, a: I, b: I)
    where
        M: Writable,
    {
        let [a, b] = [a, b].map(|index| self.elements().checked(index.to_array(), Access::Store, &Site::UNPLACED));
        let (old_a, old_b) = (a.get(), b.get());
        a.set(old_b);
        b.set(old_a);
    }

    /// `self[index]`, without the bounds check.
    ///
    /// # Safety
    /// A kernel calls it, and the index is in bounds.
    pub unsafe fn get_unchecked(&self, index: impl Shape<D>) -> T {
        // SAFETY: by the caller's promise.
        unsafe { self.elements().unchecked(index.to_array(), Access::Load) }.get()
    }

    /// `self[index] = value`, without the bounds check.
    ///
    /// # Safety
    /// A kernel calls it, and the index is in bounds.
    pub unsafe fn set_unchecked(&self, index: impl Shape<D>, value: T)
    where
        M: Writable,
    {
        // SAFETY: by the caller's promise.
        unsafe { self.elements().unchecked(index.to_array(), Access::Store) }.set(value);
    }
}

impl<T: DeviceCopy, const D: usize, M: AccessMode> Accessor<'static, T, D, M> {
    #[doc(hidden)]
    #[inline(always)]
    pub fn captured(&self) -> Self {
        *self
    }
}

impl<T: DeviceCopy, const D: usize, M: AccessMode> Held for Accessor<'static, T, D, M> {
    type Partial = ();

    fn describe(&self, captures: &mut Vec<Captured>) {
        let ty = AccessorType {
            element: T::device_type(),
            dimensions: D,
            is_local: matches!(self.origin, Origin::Local { .. }),
        };
        captures.push(Captured::Accessor { ty, same_as: None, is_part: false });
    }

    #[inline(always)]
    fn bind(&mut self, memories: &mut Memories<'_>, races: Races, _: &mut ()) {
        self.elements.bind(memories.take(), races);
    }

    #[inline(always)]
    fn enter(&mut self, item: RangeItem) {
        self.elements.set_owner(item.id, item.dimensions);
    }
}
