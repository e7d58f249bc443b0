//! The same handles as the types of `ocl-core` 0.11, which the `ocl` crate's own convert to and from.

use super::{NativeDevice, NativeEvent, NativeMemory, NativeQueue};
use crate::lang::{DeviceCopy, Shape};
use crate::{Buffer, Device, Error, ErrorKind, Event, Queue, Result};
use ocl_core::{CommandQueue, Context, DeviceId, Mem, PlatformId};

impl NativeDevice {
    /// Its platform, its device and its context. It needs the `ocl` feature.
    pub fn to_ocl(&self) -> (PlatformId, DeviceId, Context) {
        // SAFETY: all three live as long as the process.
        unsafe {
            (
                PlatformId::from_raw(self.platform()),
                DeviceId::from_raw(self.device()),
                Context::from_raw_copied_ptr(self.context()),
            )
        }
    }
}

impl NativeQueue {
    /// The queue, for use until the task returns. It needs the `ocl` feature.
    pub fn to_ocl(&self) -> CommandQueue {
        // SAFETY: it is lent for as long as `self` is.
        unsafe { CommandQueue::from_raw_copied_ptr(self.raw()) }
    }
}

impl NativeMemory {
    /// The memory, for use until the task returns, unless its buffer is empty. It needs the `ocl` feature.
    pub fn to_ocl(&self) -> Option<Mem> {
        // SAFETY: the task's author has promised not to use `self` after the task.
        (!self.raw().is_null()).then(|| unsafe { Mem::from_raw_copied_ptr(self.raw()) })
    }
}

impl NativeEvent {
    /// The event. It needs the `ocl` feature.
    ///
    /// # Errors
    /// [`Runtime`](ErrorKind::Runtime) if `ocl-core` cannot retain it.
    pub fn to_ocl(&self) -> Result<ocl_core::Event> {
        // SAFETY: `self` keeps it alive.
        unsafe { ocl_core::Event::from_raw_copied_ptr(self.raw()) }
            .map_err(|error| Error::new(ErrorKind::Runtime, format!("ocl-core refused the event: {error}")))
    }
}

impl Device {
    /// As [`from_native`](Self::from_native). It needs the `ocl` feature.
    ///
    /// # Errors
    /// As for [`from_native`](Self::from_native).
    pub fn from_ocl(context: &Context, device: DeviceId) -> Result<Device> {
        // SAFETY: the wrapper keeps its context alive, and safe code can get only the ids of devices that stay.
        unsafe { Self::from_native(context.as_ptr(), device.as_raw()) }
    }
}

impl Queue {
    /// As [`from_native`](Self::from_native). It needs the `ocl` feature.
    ///
    /// # Errors
    /// As for [`from_native`](Self::from_native).
    pub fn from_ocl(queue: &CommandQueue) -> Result<Queue> {
        // SAFETY: the wrapper keeps its queue alive.
        unsafe { Self::from_native(queue.as_ptr()) }
    }
}

impl Event {
    /// As [`from_native`](Self::from_native). It needs the `ocl` feature.
    ///
    /// # Errors
    /// As for [`from_native`](Self::from_native).
    pub fn from_ocl(event: &ocl_core::Event) -> Result<Event> {
        // SAFETY: the wrapper keeps its event alive, or holds null, which is refused.
        unsafe { Self::from_native(*event.as_ptr_ref()) }
    }
}

impl<T: DeviceCopy, const D: usize> Buffer<T, D> {
    /// As [`from_native`](Self::from_native). It needs the `ocl` feature.
    ///
    /// # Safety
    /// As for [`from_native`](Self::from_native).
    ///
    /// # Errors
    /// As for [`from_native`](Self::from_native).
    pub unsafe fn from_ocl(device: &Device, memory: &Mem, shape: impl Shape<D>) -> Result<Self> {
        // SAFETY: the caller makes the same promise.
        unsafe { Self::from_native(device, memory.as_ptr(), shape) }
    }
}
