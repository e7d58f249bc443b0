//! Where other OpenCL code meets ours: objects taken in and handed out, and work that we did not generate.
//!
//! Whatever is taken in is retained, so its owner may release it at once.

mod devices;
mod pocl_binary;
mod source;
mod work;

pub(crate) use devices::{Partition, adopt_context, adopt_queue};
pub(crate) use source::{Parameter, Signature, SourceProgram, Space};
pub(crate) use work::{NativeTask, Passed, SourceLaunch};

use super::OpenCl;
use super::ffi::{self, Kind, Owned, Raw, call, query};
use crate::backend::{Backend, DeviceMemory, Driver, Ticket};
use crate::compiler::MEMORY_ALIGN;
use crate::{Error, ErrorKind, Result};
use cl3::memory::{
    CL_MEM_CONTEXT, CL_MEM_FLAGS, CL_MEM_HOST_NO_ACCESS, CL_MEM_HOST_PTR, CL_MEM_HOST_READ_ONLY,
    CL_MEM_HOST_WRITE_ONLY, CL_MEM_OBJECT_BUFFER, CL_MEM_READ_ONLY, CL_MEM_SIZE, CL_MEM_TYPE, CL_MEM_USE_HOST_PTR,
    CL_MEM_WRITE_ONLY,
};
use std::any::Any;
use std::sync::Arc;

/// One reference to an OpenCL event.
#[derive(Clone, Debug)]
pub(crate) struct NativeEvent(Arc<Owned>);

impl NativeEvent {
    /// # Safety
    /// `raw` is null or a live event.
    pub unsafe fn adopt(raw: Raw) -> Result<Self> {
        // The queue of a finished event may be gone, so it is never touched. A wait flushes it, if it needs that.
        // SAFETY: the caller vouches for the event.
        unsafe { Owned::retain(Kind::Event, raw) }.map(|event| Self(Arc::new(event)))
    }

    /// An event that follows all that is on a queue, and that another queue may wait for.
    ///
    /// # Safety
    /// The queue is alive.
    unsafe fn after_all(queue: Raw) -> Result<Self> {
        // SAFETY: the caller vouches for the queue.
        unsafe {
            let event = Self(Arc::new(ffi::marker(queue)?));
            call!(clFlush(queue)).map(|()| event)
        }
    }

    pub fn raw(&self) -> Raw {
        self.0.raw()
    }

    pub fn wait(&self) -> Result<()> {
        ffi::wait(&self.0)?;
        // NVIDIA's wait succeeds for a user event that failed.
        // SAFETY: the event is alive.
        match unsafe { ffi::status(self.raw())? } {
            status @ ..0 => Err(ffi::failure("an OpenCL event", status)),
            _ => Ok(()),
        }
    }
}

impl OpenCl {
    pub(crate) fn of(backend: &Backend) -> Result<&Self> {
        let driver = if let Backend::Driver(driver) = backend { (&**driver as &dyn Any).downcast_ref() } else { None };
        driver.ok_or_else(|| {
            Error::new(ErrorKind::Unavailable, format!("{} is not an OpenCL device", backend.info().name))
        })
    }

    /// Its platform, device and context, which live as long as the process.
    pub(crate) fn handles(&self) -> Result<[Raw; 3]> {
        // The caller may run its own OpenCL C with them.
        super::process::allow_division_by_zero();
        Ok([self.found.platform.id(), self.found.device.id(), self.context()?.raw()])
    }

    /// An event that ends no earlier than a job. With no job, or one that is done, it has nothing to wait for.
    pub(crate) fn event_for(&self, ticket: Option<Ticket>) -> Result<NativeEvent> {
        let pending = ticket.map(|ticket| self.lane_holding(ticket).event_after(ticket.serial)).transpose()?.flatten();
        // SAFETY: the channel keeps its queue alive.
        let done = || self.channels.with(self.context()?, |idle| unsafe { NativeEvent::after_all(idle.queue.raw()) });
        pending.map_or_else(done, |event| Ok(NativeEvent(event)))
    }

    /// # Safety
    /// `raw` is null or a live memory object.
    pub(crate) unsafe fn adopt_memory(&self, raw: Raw, bytes: usize) -> Result<DeviceMemory> {
        const RESTRICTED: u64 = CL_MEM_READ_ONLY
            | CL_MEM_WRITE_ONLY
            | CL_MEM_HOST_READ_ONLY
            | CL_MEM_HOST_WRITE_ONLY
            | CL_MEM_HOST_NO_ACCESS;
        // SAFETY: the caller vouches for the object, and each answer is of the type that OpenCL gives it.
        let (object, kind, context, flags, size, host) = unsafe {
            (
                Owned::retain(Kind::Memory, raw)?,
                query!(clGetMemObjectInfo(raw; CL_MEM_TYPE) -> u32)?,
                query!(clGetMemObjectInfo(raw; CL_MEM_CONTEXT) -> Raw)?,
                query!(clGetMemObjectInfo(raw; CL_MEM_FLAGS) -> u64)?,
                query!(clGetMemObjectInfo(raw; CL_MEM_SIZE) -> usize)?,
                query!(clGetMemObjectInfo(raw; CL_MEM_HOST_PTR) -> Raw)?,
            )
        };
        let refuse = |why: String| Err(Error::invalid(format!("the `cl_mem` cannot be a buffer: {why}")));
        if kind != CL_MEM_OBJECT_BUFFER {
            refuse("it is an image or a pipe".into())
        } else if context != self.context()?.raw() {
            refuse(format!("it is not of the context of {}; make the device with `from_native`", self.info().name))
        } else if flags & RESTRICTED != 0 {
            refuse("its flags do not let both kernels and the host read and write it".into())
        } else if flags & CL_MEM_USE_HOST_PTR != 0 && !host.addr().is_multiple_of(MEMORY_ALIGN) {
            // A driver may use it in place, and kernels and `reinterpret` take a buffer's start to suit any type.
            refuse(format!("it uses host memory that is not aligned to {MEMORY_ALIGN} bytes"))
        } else if size < bytes {
            refuse(format!("it has {size} bytes, and the shape needs {bytes}"))
        } else {
            let memory = super::context::Memory::new(object, bytes);
            Ok(DeviceMemory { handle: memory.handle(), _owner: Box::new(memory) })
        }
    }
}
