//! Unified shared memory: allocations that are made at once, in a place that the programmer chose.
//!
//! They are in the graph like any buffer, so a forgotten dependency is no race.

use super::buffer::Buffer;
use super::device::Device;
use super::host_accessor::host_methods;
use super::queue::Queue;
use super::region::{Data, Locate, Region, bytes_of};
use super::window::{Ranges, Window};
use crate::Result;
use crate::backend::{Backend, HostMemory, fork};
use crate::lang::{DeviceCopy, Shape};
use crate::runtime::Placement;
use std::any::type_name;
use std::fmt;
use std::marker::PhantomData;
use std::ops::RangeBounds;

/// The kind of a [`Usm`] allocation in a device's memory. The host reaches it by copies.
///
/// ```
/// # use sycl_rs::prelude::*;
/// use sycl_rs::OnDevice;
///
/// let (queue, mut back) = (Queue::new()?, [0; 3]);
/// let squares: Usm<usize, OnDevice> = queue.malloc_device(3)?;
/// queue.parallel_for(3, kernel!(|i| squares[i] = i * i))?;
/// queue.copy_to_slice(&squares, &mut back)?;
/// assert_eq!(back, [0, 1, 4]);
/// # sycl_rs::Result::<()>::Ok(())
/// ```
#[derive(Clone, Copy, Debug)]
pub enum OnDevice {}

/// The kind of a [`Usm`] allocation in the host's memory. [`Queue::malloc_host`] pins it, so that copies run at the bus's
/// full speed.
///
/// ```
/// # use sycl_rs::prelude::*;
/// use sycl_rs::OnHost;
///
/// let (queue, cells) = (Queue::new()?, Buffer::new(2)?);
/// let staging: Usm<u8, OnHost> = queue.malloc_host(2)?;
/// staging.host_write()?.copy_from_slice(b"hi");
/// queue.copy(&staging, &cells)?;
/// assert_eq!(cells.to_vec()?, b"hi");
/// # sycl_rs::Result::<()>::Ok(())
/// ```
#[derive(Clone, Copy, Debug)]
pub enum OnHost {}

/// The kind of a [`Usm`] allocation that moves between the host and devices as they use it.
///
/// ```
/// # use sycl_rs::prelude::*;
/// use sycl_rs::Shared;
///
/// let queue = Queue::new()?;
/// let counter: Usm<u32, Shared> = queue.malloc_shared(1)?;
/// counter.host_write()?[0] = 41;
/// queue.single_task(kernel!(|| counter[0] += 1))?;
/// assert_eq!(counter.host_read()?[0], 42);
/// # sycl_rs::Result::<()>::Ok(())
/// ```
#[derive(Clone, Copy, Debug)]
pub enum Shared {}

/// The kinds of [`Usm`] allocation that the host can borrow. The trait is sealed.
///
/// ```
/// # use sycl_rs::prelude::*;
/// use sycl_rs::HostVisible;
///
/// fn first<K: HostVisible>(values: &Usm<u32, K>) -> sycl_rs::Result<u32> {
///     Ok(values.host_read()?[0])
/// }
///
/// let queue = Queue::new()?;
/// assert_eq!((first(&queue.malloc_host(1)?)?, first(&queue.malloc_shared(1)?)?), (0, 0));
/// # sycl_rs::Result::<()>::Ok(())
/// ```
pub trait HostVisible: Kind {}

/// Seals [`HostVisible`].
pub trait Kind {}

impl HostVisible for OnHost {}
impl HostVisible for Shared {}
impl Kind for OnHost {}
impl Kind for Shared {}

/// An allocation of unified shared memory, of the kind [`OnDevice`], [`OnHost`] or [`Shared`]. It starts as zeros.
///
/// It is a shared handle, and is freed when the last handle and the last command that uses it have gone. A kernel can
/// capture it, or a reference to it. Commands that use it are ordered as those that use a buffer are. It has one
/// dimension until it is [reshaped](Self::reshape).
///
/// ```
/// let queue = sycl_rs::Queue::new()?;
/// let (on_device, staging) = (queue.malloc_device::<u32>(4)?, queue.malloc_host::<u32>(4)?);
/// queue.fill(&on_device, 9)?;
/// queue.copy(&on_device, &staging)?;
/// assert_eq!(*staging.host_read()?, [9; 4]);
/// # sycl_rs::Result::<()>::Ok(())
/// ```
///
/// Device memory has no host accessors. The host reaches it by a copy, as [`to_vec`](Self::to_vec), a host task or a
/// [`Window`]'s accessor makes one.
///
/// ```compile_fail,E0599
/// sycl_rs::Queue::new().unwrap().malloc_device::<u32>(4).unwrap().host_read();
/// ```
#[derive(Clone)]
#[doc(alias = "free", alias = "get_pointer_type")]
pub struct Usm<T, K = Shared, const D: usize = 1> {
    buffer: Buffer<T, D>,
    device: Device,
    kind: PhantomData<K>,
}

impl<T: DeviceCopy, K, const D: usize> Usm<T, K, D> {
    fn over(region: Region, device: &Device) -> Self {
        Self { buffer: Buffer::over(region), device: device.clone(), kind: PhantomData }
    }

    /// Another view of this allocation.
    fn showing<U, const E: usize>(&self, buffer: Buffer<U, E>) -> Usm<U, K, E> {
        Usm { buffer, device: self.device.clone(), kind: PhantomData }
    }

    /// The device of the queue that allocated it. Any other can use it too.
    #[doc(alias = "get_pointer_device")]
    pub fn device(&self) -> &Device {
        &self.device
    }

    /// The size in each dimension.
    pub fn shape(&self) -> [usize; D] {
        self.buffer.shape()
    }

    /// The number of elements.
    pub fn len(&self) -> usize {
        self.buffer.len()
    }

    /// Whether it has no elements.
    pub fn is_empty(&self) -> bool {
        self.buffer.is_empty()
    }

    /// Whether the two have a byte in common.
    pub fn overlaps<U: DeviceCopy, const E: usize>(&self, other: impl Data<U, E>) -> bool {
        self.buffer.overlaps(other)
    }

    /// A range of each dimension, which takes the place of pointer arithmetic. See [`Buffer::window`].
    pub fn window(&self, ranges: impl Ranges<D>) -> Window<T, D> {
        self.buffer.window(ranges)
    }

    /// A range of the first dimension, as an allocation of the same kind. It keeps all of the memory alive.
    ///
    /// # Errors
    /// As for [`Buffer::sub_buffer`].
    pub fn sub_buffer(&self, range: impl RangeBounds<usize>) -> Result<Self> {
        Ok(self.showing(self.buffer.sub_buffer(range)?))
    }

    /// The same elements in another shape.
    ///
    /// ```
    /// # use sycl_rs::prelude::*;
    /// let queue = Queue::new()?;
    /// let grid = queue.malloc_device::<usize>(6)?.reshape([2, 3])?;
    /// queue.parallel_for(grid.shape(), kernel!(|[row, col]| grid[[row, col]] = 10 * row + col))?;
    /// assert_eq!(grid.sub_buffer(1..)?.to_vec()?, [10, 11, 12]);
    /// # sycl_rs::Result::<()>::Ok(())
    /// ```
    ///
    /// # Errors
    /// As for [`Buffer::reshape`].
    pub fn reshape<const E: usize>(&self, shape: impl Shape<E>) -> Result<Usm<T, K, E>> {
        Ok(self.showing(self.buffer.reshape(shape)?))
    }

    /// The same bytes as elements of another type, which takes the place of casting a pointer.
    ///
    /// # Errors
    /// As for [`Buffer::reinterpret`].
    #[doc(alias = "reinterpret_cast")]
    pub fn reinterpret<U: DeviceCopy>(&self) -> Result<Usm<U, K>> {
        Ok(self.showing(self.buffer.reinterpret()?))
    }

    /// Waits for the commands that write it, and copies it out in row-major order.
    ///
    /// # Errors
    /// As for [`Buffer::host_read`].
    pub fn to_vec(&self) -> Result<Vec<T>> {
        self.buffer.to_vec()
    }

    /// Like [`to_vec`](Self::to_vec), but with no copy if it was made from a vector and nothing else uses it.
    ///
    /// # Errors
    /// As for [`Buffer::host_read`].
    pub fn into_vec(self) -> Result<Vec<T>> {
        self.buffer.into_vec()
    }

    /// See [`Buffer::clear_error`].
    pub fn clear_error(&self) {
        self.buffer.clear_error();
    }
}

impl<T: DeviceCopy, K: HostVisible, const D: usize> Usm<T, K, D> {
    host_methods!(D);
}

impl<T: DeviceCopy> From<Vec<T>> for Usm<T, OnHost> {
    /// Takes the vector's memory, with no copy and no pinning. Its [`device`](Usm::device) is the host.
    ///
    /// A [copy](Queue::copy) then goes straight to or from that memory, and does not wait.
    /// [`into_vec`](Usm::into_vec) gives the vector back.
    ///
    /// ```
    /// # use sycl_rs::prelude::*;
    /// let queue = Queue::new()?;
    /// let on_device = queue.malloc_device::<u32>(3)?;
    /// let results = Usm::from(vec![0; 3]);
    /// queue.copy(Usm::from(vec![1, 2, 3]), &on_device)?;
    /// queue.copy(&on_device, &results)?;
    /// // Only this waits.
    /// assert_eq!(results.into_vec()?, [1, 2, 3]);
    /// # sycl_rs::Result::<()>::Ok(())
    /// ```
    fn from(elements: Vec<T>) -> Self {
        let shape = [elements.len()];
        let region = Region::allocate::<T, 1>(shape, Some(HostMemory::adopt(elements)), Placement::Host(None));
        Self::over(region, &Device::host())
    }
}

impl<T: DeviceCopy, K, const D: usize> Data<T, D> for Usm<T, K, D> {}

impl<T: DeviceCopy, K, const D: usize> Locate<T, D> for Usm<T, K, D> {
    fn locate(&self) -> Result<Region> {
        self.buffer.locate()
    }
}

impl<T: DeviceCopy, K, const D: usize> fmt::Debug for Usm<T, K, D> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Usm<{}>{:?}", type_name::<T>(), self.shape())
    }
}

impl Queue {
    /// Allocates `len` elements on this queue's device.
    ///
    /// # Errors
    /// [`MemoryAllocation`](crate::ErrorKind::MemoryAllocation) if the device has no room.
    pub fn malloc_device<T: DeviceCopy>(&self, len: usize) -> Result<Usm<T, OnDevice>> {
        self.allocate_on_device::<T>(len).map(|region| Usm::over(region, self.device()))
    }

    /// Allocates `len` elements that start on this queue's device, and that the host can borrow too.
    ///
    /// # Errors
    /// [`MemoryAllocation`](crate::ErrorKind::MemoryAllocation) if the device has no room.
    pub fn malloc_shared<T: DeviceCopy>(&self, len: usize) -> Result<Usm<T, Shared>> {
        self.allocate_on_device::<T>(len).map(|region| Usm::over(region, self.device()))
    }

    /// Allocates `len` elements on the host, pinned for this queue's device if that has a memory of its own and
    /// they fit its [`max_mem_alloc_size`](crate::Device::max_mem_alloc_size).
    ///
    /// # Errors
    /// [`MemoryAllocation`](crate::ErrorKind::MemoryAllocation) if the host has no room, or cannot pin that much.
    pub fn malloc_host<T: DeviceCopy>(&self, len: usize) -> Result<Usm<T, OnHost>> {
        fork::refuse_child()?;
        let bytes = bytes_of::<T, 1>([len])?;
        let pinned = match &self.device().0 {
            Backend::Driver(driver)
                if !driver.info().shares_host_memory
                    && (1..=driver.info().max_allocation_bytes).contains(&(bytes as u64)) =>
            {
                let memory = driver.allocate_pinned(bytes)?;
                memory.start().cast::<T>().is_aligned().then(|| (memory, driver.place()))
            }
            _ => None,
        };
        let (memory, place) = pinned.unzip();
        let region = Region::allocate::<T, 1>([len], memory, Placement::Host(place));
        region.allocation.on_host()?;
        Ok(Usm::over(region, self.device()))
    }

    fn allocate_on_device<T: DeviceCopy>(&self, len: usize) -> Result<Region> {
        fork::refuse_child()?;
        let bytes = bytes_of::<T, 1>([len])?;
        let region = Region::allocate::<T, 1>([len], None, Placement::Roaming);
        match &self.device().0 {
            Backend::Native(_) => _ = region.allocation.on_host()?,
            Backend::Driver(driver) => {
                region.allocation.on_device(driver, || crate::runtime::scheduler().make_room())?;
                // SAFETY: no command has the allocation yet. Zeroing it now makes a lazy driver find the memory.
                unsafe { region.allocation.fetch(0..bytes, driver.place(), None, None)? };
            }
        }
        Ok(region)
    }
}
