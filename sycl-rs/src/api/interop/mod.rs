//! Working beside other OpenCL code: its objects as ours, ours as its, and its kernels and libraries in the graph.
//!
//! | To | Use |
//! |---|---|
//! | let a library such as CLBlast work on buffers | [`Handler::native_task`](crate::Handler::native_task) |
//! | launch a kernel that is written in OpenCL C | [`Program`], [`Handler::launch_source`](crate::Handler::launch_source) |
//! | get a device's context, or an event | [`Device::native`], [`Event::native`] |
//! | make ours from OpenCL's | `from_native` on [`Device`], [`Queue`], [`Buffer`] and [`Event`] |
//!
//! Handles are plain pointers, as every binding of OpenCL has them. One that is taken in is retained, so its owner may
//! release it. On a device that is not OpenCL's, all of this is [`Unavailable`](crate::ErrorKind::Unavailable), so the
//! examples go through those that are.

#[cfg(feature = "ocl")]
mod ocl;
mod signature;
mod source;
mod task;

pub use source::{Argument, Program, SourceKernel};
pub use task::{NativeMemory, NativeQueue};

use super::region::{Region, bytes_of};
use super::{Buffer, Device, Event, Queue, UserEvent};
use crate::Result;
use crate::backend::Backend;
use crate::backend::opencl::{OpenCl, interop};
use crate::lang::{DeviceCopy, Shape};
use crate::runtime::{Allocation, scheduler};

/// An OpenCL object: a `cl_context`, a `cl_mem` and so on.
///
/// ```
/// # use sycl_rs::prelude::*;
/// use sycl_rs::interop::Raw;
///
/// for device in Device::all().iter().filter(|device| !device.is_host()) {
///     // Any binding of OpenCL takes and gives the same pointers.
///     let (context, id): (Raw, Raw) = (device.native()?.context(), device.native()?.device());
///     // SAFETY: both live as long as the process.
///     let adopted = unsafe { Device::from_native(context, id)? };
///     assert_eq!(adopted.native()?.context(), context);
/// }
/// # sycl_rs::Result::<()>::Ok(())
/// ```
pub type Raw = *mut std::ffi::c_void;

/// A device's OpenCL objects, from [`Device::native`]. They live as long as the process.
///
/// ```
/// # use sycl_rs::prelude::*;
/// for device in Device::all().iter().filter(|device| !device.is_host()) {
///     let native = device.native()?;
///     assert!(![native.platform(), native.device(), native.context()].contains(&std::ptr::null_mut()));
/// }
/// assert_eq!(Device::host().native().unwrap_err().kind(), sycl_rs::ErrorKind::Unavailable);
/// # sycl_rs::Result::<()>::Ok(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct NativeDevice([Raw; 3]);

// SAFETY: the objects are never released, and OpenCL lets any thread use them.
unsafe impl Send for NativeDevice {}
// SAFETY: as for `Send`.
unsafe impl Sync for NativeDevice {}

impl NativeDevice {
    /// Its `cl_platform_id`.
    pub fn platform(&self) -> Raw {
        self.0[0]
    }

    /// Its `cl_device_id`.
    pub fn device(&self) -> Raw {
        self.0[1]
    }

    /// The `cl_context` of all its queues, memory and events.
    pub fn context(&self) -> Raw {
        self.0[2]
    }
}

/// A reference to a `cl_event`, from [`Event::native`]. Dropping the last clone releases it.
///
/// ```
/// # use sycl_rs::prelude::*;
/// for device in Device::all().iter().filter(|device| !device.is_host()) {
///     let filled = Queue::builder().device(device).build()?.fill(&Buffer::new(100)?, 1u8)?;
///     let native = filled.native(device)?;
///     // SAFETY: `native` keeps the event alive.
///     let follower = unsafe { Event::from_native(native.raw())? };
///     follower.wait()?;
///     assert_eq!(follower.status(), CommandStatus::Complete);
/// }
/// # sycl_rs::Result::<()>::Ok(())
/// ```
#[derive(Clone, Debug)]
pub struct NativeEvent(interop::NativeEvent);

impl NativeEvent {
    /// The `cl_event`, for a wait list or `clWaitForEvents`. Its queue has been flushed.
    pub fn raw(&self) -> Raw {
        self.0.raw()
    }
}

impl Device {
    /// Its OpenCL objects.
    ///
    /// # Errors
    /// [`Unavailable`](crate::ErrorKind::Unavailable) if it is not an OpenCL device.
    #[doc(alias = "get_native")]
    pub fn native(&self) -> Result<NativeDevice> {
        OpenCl::of(&self.0)?.handles().map(NativeDevice)
    }

    /// The device that works in a context of yours, so that memory and events can be shared.
    ///
    /// It is apart from the one that [`all`](Self::all) lists, and has a memory of its own. The same pair always gives the
    /// same device, which keeps the context for the rest of the process.
    ///
    /// # Safety
    /// `context` is a live `cl_context`, and `device` a live `cl_device_id`.
    ///
    /// # Errors
    /// [`Invalid`](crate::ErrorKind::Invalid) if `device` is not one of the context's. A process can have 63 OpenCL devices.
    #[doc(alias = "make_device", alias = "make_context")]
    pub unsafe fn from_native(context: Raw, device: Raw) -> Result<Device> {
        // SAFETY: the caller vouches for both.
        unsafe { interop::adopt_context(context, device) }.map(|driver| Self(Backend::Driver(driver)))
    }
}

impl Queue {
    /// A queue that carries on from one of yours: in its context, with its order and its profiling, and after all that is
    /// on it now.
    ///
    /// Nothing more is enqueued on yours. To go back to it, wait there for the [`native`](Event::native) event of a
    /// [`barrier`](Self::barrier).
    ///
    /// # Safety
    /// `queue` is a live `cl_command_queue`.
    ///
    /// # Errors
    /// As for [`Device::from_native`].
    #[doc(alias = "make_queue")]
    pub unsafe fn from_native(queue: Raw) -> Result<Queue> {
        // SAFETY: the caller vouches for the queue.
        let adopted = unsafe { interop::adopt_queue(queue)? };
        let builder = Self::builder().device(&Device(Backend::Driver(adopted.device)));
        let builder = if adopted.in_order { builder.in_order() } else { builder };
        let queue = if adopted.profiled { builder.enable_profiling() } else { builder }.build()?;
        queue.after([&Event::following(adopted.drained)?]).barrier()?;
        Ok(queue)
    }
}

impl Event {
    /// An OpenCL event in a device's context that completes only after this command has ended.
    ///
    /// If the command is not in that device's driver, this first waits for it. The event may also stand for a few later
    /// commands, and knows nothing of a kernel's faults: for the outcome and the times, ask this one.
    ///
    /// # Errors
    /// [`Unavailable`](crate::ErrorKind::Unavailable) if the device is not OpenCL's. If it had to wait, as for
    /// [`wait`](Self::wait).
    #[doc(alias = "get_native")]
    pub fn native(&self, device: &Device) -> Result<NativeEvent> {
        let driver = OpenCl::of(&device.0)?;
        let ticket = scheduler().ticket(&self.0, crate::backend::Driver::place(driver));
        if ticket.is_none() {
            self.wait()?;
        }
        driver.event_for(ticket).map(NativeEvent)
    }

    /// An event that ends when one of yours does, in any context, and fails if that does, with
    /// [`UserEvent`](crate::ErrorKind::UserEvent). It has no times.
    ///
    /// # Safety
    /// `event` is a live `cl_event`.
    ///
    /// # Errors
    /// [`Invalid`](crate::ErrorKind::Invalid) if it is null.
    #[doc(alias = "make_event")]
    pub unsafe fn from_native(event: Raw) -> Result<Event> {
        // SAFETY: the caller vouches for the event.
        Self::following(unsafe { interop::NativeEvent::adopt(event)? })
    }

    /// Drivers disagree about what a failed event does to those behind it, so this one is waited for by a thread.
    fn following(native: interop::NativeEvent) -> Result<Event> {
        let gate = UserEvent::new();
        let event = gate.event();
        Queue::builder().device(&Device::host()).build()?.submit(|h| {
            h.name("OpenCL event");
            h.host_task((), move |()| match native.wait() {
                Ok(()) => gate.complete(),
                Err(error) => gate.fail(error),
            })
        })?;
        Ok(event)
    }
}

impl<T: DeviceCopy, const D: usize> Buffer<T, D> {
    /// A buffer whose memory on `device` is the start of a `cl_mem` of yours, with what that holds now.
    ///
    /// Like any buffer, it can be written elsewhere, and nothing is written back unasked. To have the `cl_mem` current,
    /// [`prefetch`](Queue::prefetch) the buffer on a queue of that device and wait.
    ///
    /// # Safety
    /// `memory` is a live `cl_mem`, and nothing is still writing it. Until the buffer and its commands are gone, other
    /// code does not write it, and reads it only when it is current and no command or host accessor is writing it.
    /// Another buffer over the same bytes counts as other code. Host memory that the `cl_mem` uses stays valid as long.
    /// Each `bool` in it is 0 or 1.
    ///
    /// # Errors
    /// [`Invalid`](crate::ErrorKind::Invalid) if it is too small, of another context, not a buffer, not readable and
    /// writable by both kernels and the host, or over host memory that is not aligned to 128 bytes.
    #[doc(alias = "make_buffer")]
    pub unsafe fn from_native(device: &Device, memory: Raw, shape: impl Shape<D>) -> Result<Self> {
        let driver = OpenCl::of(&device.0)?;
        let shape = shape.to_array();
        let bytes = bytes_of::<T, D>(shape)?;
        // SAFETY: the caller vouches for the memory.
        let memory = unsafe { driver.adopt_memory(memory, bytes)? };
        let allocation =
            Allocation::new(bytes, super::region::rules_of::<T>(), None, crate::runtime::Placement::Roaming);
        if let Backend::Driver(driver) = &device.0 {
            allocation.adopt(driver, memory);
        }
        Ok(Self::over(Region::packed::<T, D>(allocation, 0, shape)))
    }
}
