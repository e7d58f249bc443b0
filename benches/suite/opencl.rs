//! What the hand-written peers share: a context and an in-order queue of their own, straight through opencl3.

use crate::Result;
use opencl3::command_queue::CommandQueue;
use opencl3::context::Context;
use opencl3::device::{CL_DEVICE_TYPE_ALL, CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT, Device};
use opencl3::kernel::Kernel;
use opencl3::memory::{Buffer, CL_MAP_READ, CL_MAP_WRITE, CL_MEM_ALLOC_HOST_PTR, CL_MEM_READ_WRITE, ClMem};
use opencl3::platform::get_platforms;
use opencl3::program::Program;
use opencl3::types::CL_BLOCKING;
use std::ptr::{null, null_mut};
use sycl_rs::Scalar;

/// The work-items of one enqueue, in OpenCL's order.
#[derive(Clone, Copy, Debug)]
pub struct Launch {
    pub first: [usize; 2],
    pub global: [usize; 2],
    pub local: [usize; 2],
}

impl Launch {
    pub fn line(global: usize, local: usize) -> Self {
        Self::plane([global, 1], [local, 1])
    }

    pub fn plane(global: [usize; 2], local: [usize; 2]) -> Self {
        Self { first: [0; 2], global, local }
    }
}

/// opencl3's wrappers always ask for an event, which costs time, so the timed calls go to the table beneath them.
pub fn api() -> Result<&'static cl3::OpenCl> {
    Ok(cl3::load_library().as_ref().map_err(|error| format!("{error:?}"))?)
}

fn succeeded(function: &str, status: Option<i32>) -> Result<()> {
    if status == Some(0) { Ok(()) } else { Err(format!("{function} returned {status:?}").into()) }
}

/// The driver's side of the device that sycl-rs is measured on.
pub struct OpenCl {
    pub queue: CommandQueue,
    context: Context,
}

impl OpenCl {
    /// Finds `device` by its name and its platform's.
    pub fn open(device: &sycl_rs::Device) -> Result<Self> {
        Self::with_properties(device, 0)
    }

    /// As [`open`](Self::open), with these properties for the queue.
    pub fn with_properties(device: &sycl_rs::Device, properties: u64) -> Result<Self> {
        for platform in get_platforms()? {
            if platform.name()? != device.platform().name() {
                continue;
            }
            for candidate in platform.get_devices(CL_DEVICE_TYPE_ALL)?.into_iter().map(Device::new) {
                if candidate.name()?.trim() == device.name() {
                    let context = Context::from_device(&candidate)?;
                    #[allow(deprecated, reason = "its replacement needs OpenCL 2.0")]
                    let queue = CommandQueue::create_default(&context, properties)?;
                    return Ok(Self { queue, context });
                }
            }
        }
        Err(format!("opencl3 does not list {}", device.name()).into())
    }

    /// Builds `source`, and returns its kernel `name`. Division and `sqrt` are exact if they can be, as in Rust and CUDA.
    pub fn kernel(&self, source: &str, name: &str) -> Result<Kernel> {
        let floats = Device::new(self.context.default_device()).single_fp_config()?;
        let is_exact = floats & CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT != 0;
        let options = if is_exact { "-w -cl-fp32-correctly-rounded-divide-sqrt" } else { "-w" };
        Ok(Kernel::create(&Program::create_and_build_from_source(&self.context, source, options)?, name)?)
    }

    /// The largest work-group of `kernel`. NVIDIA's driver says 256 of every kernel, but runs these small ones in any.
    pub fn max_group_size(&self, kernel: &Kernel) -> Result<usize> {
        let device = Device::new(self.context.default_device());
        let understates = device.vendor()?.contains("NVIDIA");
        Ok(if understates { device.max_work_group_size()? } else { kernel.get_work_group_size(device.id())? })
    }

    /// A buffer on the device that holds `values`.
    pub fn upload<T: Copy>(&self, values: &[T]) -> Result<Buffer<T>> {
        // SAFETY: the driver is given no host pointer to keep, and the write is blocking and as long as the buffer.
        unsafe {
            let mut buffer = Buffer::create(&self.context, CL_MEM_READ_WRITE, values.len(), null_mut())?;
            self.queue.enqueue_write_buffer(&mut buffer, CL_BLOCKING, 0, values, &[])?;
            Ok(buffer)
        }
    }

    /// Copies `values` to the start of `buffer`, and waits.
    pub fn write<T: Scalar>(&self, buffer: &mut Buffer<T>, values: &[T]) -> Result<()> {
        // SAFETY: the write is blocking, and the driver checks its length.
        unsafe { self.queue.enqueue_write_buffer(buffer, CL_BLOCKING, 0, values, &[])? };
        Ok(())
    }

    /// Copies the start of `buffer` to `values`, and waits.
    pub fn read<T: Scalar>(&self, buffer: &Buffer<T>, values: &mut [T]) -> Result<()> {
        let (queue, bytes, to) = (self.queue.get(), size_of_val(values), values.as_mut_ptr().cast());
        // The read is blocking, the driver checks its length, and any bits make a valid scalar.
        let status = api()?.clEnqueueReadBuffer(queue, buffer.get(), CL_BLOCKING, 0, bytes, to, 0, null(), null_mut());
        succeeded("clEnqueueReadBuffer", status)
    }

    /// Lends `work` the driver's pinned memory for `len` words, all zero.
    pub fn with_pinned<R>(&self, len: usize, work: impl FnOnce(&mut [u32]) -> Result<R>) -> Result<R> {
        // SAFETY: the map is blocking and covers the buffer, which is zeroed before use and unmapped after it.
        unsafe {
            let (mut start, access) = (null_mut(), CL_MAP_READ | CL_MAP_WRITE);
            let buffer = Buffer::<u32>::create(&self.context, CL_MEM_ALLOC_HOST_PTR, len, null_mut())?;
            self.queue.enqueue_map_buffer(&buffer, CL_BLOCKING, access, 0, 4 * len, &mut start, &[])?;
            start.cast::<u32>().write_bytes(0, len);
            let result = work(std::slice::from_raw_parts_mut(start.cast(), len));
            self.queue.enqueue_unmap_mem_object(buffer.get(), start, &[])?.wait()?;
            result
        }
    }

    /// # Safety
    /// The kernel's arguments are set and alive, and these work-items stay inside them.
    pub unsafe fn enqueue(&self, kernel: &Kernel, launch: Launch) -> Result<()> {
        let (queue, kernel, dimensions) = (self.queue.get(), kernel.get(), 1 + u32::from(launch.global[1] > 1));
        let [first, global, local] = [&launch.first, &launch.global, &launch.local].map(|sizes| sizes.as_ptr());
        let status =
            api()?.clEnqueueNDRangeKernel(queue, kernel, dimensions, first, global, local, 0, null(), null_mut());
        succeeded("clEnqueueNDRangeKernel", status)
    }

    /// Waits for all that was enqueued.
    pub fn finish(&self) -> Result<()> {
        Ok(self.queue.finish()?)
    }
}
