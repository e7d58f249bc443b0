//! What the hand-written peers share: a context and an in-order queue of their own, straight through opencl3.

use crate::Result;
use opencl3::command_queue::CommandQueue;
use opencl3::context::Context;
use opencl3::device::{CL_DEVICE_TYPE_ALL, Device};
use opencl3::kernel::Kernel;
use opencl3::memory::{Buffer, CL_MEM_READ_WRITE};
use opencl3::platform::get_platforms;
use opencl3::program::Program;
use opencl3::types::CL_BLOCKING;
use std::ptr;

/// The driver's side of the device that sycl-rs is measured on.
pub struct OpenCl {
    queue: CommandQueue,
    context: Context,
}

impl OpenCl {
    /// Finds `device` by its name and its platform's.
    pub fn open(device: &sycl_rs::Device) -> Result<Self> {
        for platform in get_platforms()? {
            if platform.name()? != device.platform().name() {
                continue;
            }
            for candidate in platform.get_devices(CL_DEVICE_TYPE_ALL)?.into_iter().map(Device::new) {
                if candidate.name()?.trim() == device.name() {
                    let context = Context::from_device(&candidate)?;
                    #[allow(deprecated, reason = "its replacement needs OpenCL 2.0")]
                    let queue = CommandQueue::create_default(&context, 0)?;
                    return Ok(Self { queue, context });
                }
            }
        }
        Err(format!("opencl3 does not list {}", device.name()).into())
    }

    /// Builds `source`, and returns its kernel `name`.
    pub fn kernel(&self, source: &str, name: &str) -> Result<Kernel> {
        Ok(Kernel::create(&Program::create_and_build_from_source(&self.context, source, "")?, name)?)
    }

    /// The largest work-group of `kernel`.
    pub fn max_group_size(&self, kernel: &Kernel) -> Result<usize> {
        Ok(kernel.get_work_group_size(self.context.default_device())?)
    }

    /// A buffer on the device that holds `values`.
    pub fn upload<T: Copy>(&self, values: &[T]) -> Result<Buffer<T>> {
        // SAFETY: the driver is given no host pointer to keep, and the write is blocking and as long as the buffer.
        unsafe {
            let mut buffer = Buffer::create(&self.context, CL_MEM_READ_WRITE, values.len(), ptr::null_mut())?;
            self.queue.enqueue_write_buffer(&mut buffer, CL_BLOCKING, 0, values, &[])?;
            Ok(buffer)
        }
    }

    /// The first `len` elements of `buffer`.
    pub fn download<T: sycl_rs::Scalar + Default>(&self, buffer: &Buffer<T>, len: usize) -> Result<Vec<T>> {
        let mut values = vec![T::default(); len];
        // SAFETY: the read is blocking, the driver checks its length, and any bits make a valid scalar.
        unsafe { self.queue.enqueue_read_buffer(buffer, CL_BLOCKING, 0, &mut values, &[])? };
        Ok(values)
    }

    /// Enqueues the work-items `first..first + count` in groups of `group`. It asks for no event, as they cost time.
    ///
    /// # Safety
    /// The kernel's arguments are set and alive, and these work-items stay inside them.
    pub unsafe fn launch(&self, kernel: &Kernel, first: usize, count: usize, group: usize) -> Result<()> {
        // opencl3's wrapper always asks for an event, so this goes to the function table beneath it.
        let api = cl3::load_library().as_ref().map_err(|error| format!("{error:?}"))?;
        let (queue, kernel) = (self.queue.get(), kernel.get());
        match api.clEnqueueNDRangeKernel(queue, kernel, 1, &first, &count, &group, 0, ptr::null(), ptr::null_mut()) {
            Some(0) => Ok(()),
            status => Err(format!("clEnqueueNDRangeKernel returned {status:?}").into()),
        }
    }

    /// Waits for all that was enqueued.
    pub fn finish(&self) -> Result<()> {
        Ok(self.queue.finish()?)
    }
}
