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
use crate::backend::{Backend, fork};
use crate::lang::DeviceCopy;
use crate::runtime::Placement;
use std::any::type_name;
use std::fmt;
use std::marker::PhantomData;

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

/// The kind of a [`Usm`] allocation in the host's memory, pinned so that copies run at the bus's full speed.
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
/// capture it, or a reference to it. Commands that use it are ordered as those that use a buffer are.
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
/// Device memory has no host accessors. The host reaches it by a copy, as a host task or a [`Window`]'s accessor makes one.
///
/// ```compile_fail,E0599
/// sycl_rs::Queue::new().unwrap().malloc_device::<u32>(4).unwrap().host_read();
/// ```
#[derive(Clone)]
#[doc(alias = "free", alias = "get_pointer_type")]
pub struct Usm<T, K = Shared> {
    buffer: Buffer<T>,
    device: Device,
    kind: PhantomData<K>,
}

impl<T: DeviceCopy, K> Usm<T, K> {
    fn over(region: Region, queue: &Queue) -> Self {
        Self { buffer: Buffer::over(region), device: queue.device().clone(), kind: PhantomData }
    }

    pub(crate) fn region(&self) -> Region {
        self.buffer.region()
    }

    /// The device of the queue that allocated it. Any other can use it too.
    #[doc(alias = "get_pointer_device")]
    pub fn device(&self) -> &Device {
        &self.device
    }

    /// The number of elements.
    pub fn len(&self) -> usize {
        self.buffer.len()
    }

    /// Whether it has no elements.
    pub fn is_empty(&self) -> bool {
        self.buffer.is_empty()
    }

    /// A range of the elements, which takes the place of pointer arithmetic. See [`Buffer::window`].
    pub fn window(&self, range: impl Ranges<1>) -> Window<T> {
        self.buffer.window(range)
    }

    /// See [`Buffer::clear_error`].
    pub fn clear_error(&self) {
        self.buffer.clear_error();
    }
}

impl<T: DeviceCopy, K: HostVisible> Usm<T, K> {
    host_methods!(1);
}

impl<T: DeviceCopy, K> Data<T, 1> for Usm<T, K> {}

impl<T: DeviceCopy, K> Locate<T, 1> for Usm<T, K> {
    fn locate(&self) -> Result<Region> {
        Ok(self.region())
    }
}

impl<T: DeviceCopy, K> fmt::Debug for Usm<T, K> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Usm<{}>[{}]", type_name::<T>(), self.len())
    }
}

impl Queue {
    /// Allocates `len` elements on this queue's device.
    ///
    /// # Errors
    /// [`MemoryAllocation`](crate::ErrorKind::MemoryAllocation) if the device has no room.
    pub fn malloc_device<T: DeviceCopy>(&self, len: usize) -> Result<Usm<T, OnDevice>> {
        self.allocate_on_device::<T>(len).map(|region| Usm::over(region, self))
    }

    /// Allocates `len` elements that start on this queue's device, and that the host can borrow too.
    ///
    /// # Errors
    /// [`MemoryAllocation`](crate::ErrorKind::MemoryAllocation) if the device has no room.
    pub fn malloc_shared<T: DeviceCopy>(&self, len: usize) -> Result<Usm<T, Shared>> {
        self.allocate_on_device::<T>(len).map(|region| Usm::over(region, self))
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
        Ok(Usm::over(region, self))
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
