//! A chain of one-item kernels with and without profiling, through sycl-rs and through bare OpenCL.
//!
//! With profiling, each side ends up with the times of every command. The sides take turns.

use crate::{Result, quantile};
use opencl3::command_queue::{CL_QUEUE_PROFILING_ENABLE, CommandQueue};
use opencl3::context::Context;
use opencl3::device::CL_DEVICE_TYPE_ALL;
use opencl3::memory::{CL_MEM_READ_WRITE, ClMem};
use opencl3::types::CL_BLOCKING;
use std::hint::black_box;
use std::ptr::{null, null_mut};
use std::time::Instant;
use sycl_rs::prelude::*;

const COMMANDS: usize = 5000;
const TURNS: usize = 15;

type Side = Box<dyn FnMut() -> Result<()>>;

fn ours(profiled: bool) -> Result<Side> {
    let queue = if profiled { Queue::builder().enable_profiling() } else { Queue::builder() }.build()?;
    let (cell, mut runs) = (Buffer::<u32>::new(1)?, 0);
    Ok(Box::new(move || {
        let mut events = Vec::with_capacity(COMMANDS);
        for _ in 0..COMMANDS {
            let event = queue.single_task(kernel!(|| cell[0] = cell[0].wrapping_add(1)))?;
            events.extend(profiled.then_some(event));
        }
        queue.wait()?;
        for event in events {
            black_box(event.get_profiling_info::<CommandEnd>()? - event.get_profiling_info::<CommandStart>()?);
        }
        runs += COMMANDS as u32;
        if cell.to_vec()? == [runs] { Ok(()) } else { Err("sycl-rs is wrong".into()) }
    }))
}

fn bare(device: &Device, profiled: bool) -> Result<Side> {
    let platforms = opencl3::platform::get_platforms()?;
    let all = platforms.iter().flat_map(|platform| platform.get_devices(CL_DEVICE_TYPE_ALL).unwrap_or_default());
    let is_ours = |found: &opencl3::device::Device| found.name().is_ok_and(|name| name.trim() == device.name());
    let context = Context::from_device(&all.map(Into::into).find(is_ours).ok_or("opencl3 does not list the device")?)?;
    #[allow(deprecated, reason = "its replacement needs OpenCL 2.0")]
    let queue = CommandQueue::create_default(&context, if profiled { CL_QUEUE_PROFILING_ENABLE } else { 0 })?;
    let source = "kernel void count(global uint *cell) { cell[0] += 1; }";
    let program = opencl3::program::Program::create_and_build_from_source(&context, source, "")?;
    let kernel = opencl3::kernel::Kernel::create(&program, "count")?;
    // SAFETY: the driver is given no pointer to keep, the write blocks, and the kernel's one argument is a buffer.
    let cell = unsafe {
        let mut cell = opencl3::memory::Buffer::<u32>::create(&context, CL_MEM_READ_WRITE, 1, null_mut())?;
        queue.enqueue_write_buffer(&mut cell, CL_BLOCKING, 0, &[0], &[])?;
        kernel.set_arg(0, &cell.get())?;
        cell
    };
    let (api, mut runs) = (cl3::load_library().as_ref().map_err(|error| format!("{error:?}"))?, 0);
    Ok(Box::new(move || {
        let (mut events, one) = (Vec::with_capacity(COMMANDS), std::ptr::from_ref(&1usize));
        for _ in 0..COMMANDS {
            let mut event = null_mut();
            let wanted = if profiled { &raw mut event } else { null_mut() };
            if api.clEnqueueNDRangeKernel(queue.get(), kernel.get(), 1, null(), one, one, 0, null(), wanted) != Some(0)
            {
                return Err("clEnqueueNDRangeKernel failed".into());
            }
            events.extend(profiled.then(|| opencl3::event::Event::new(event)));
        }
        queue.finish()?;
        for event in events {
            black_box([
                event.profiling_command_queued()?,
                event.profiling_command_start()?,
                event.profiling_command_end()?,
            ]);
        }
        let mut count = [0];
        // SAFETY: the read blocks, and is as long as the buffer.
        unsafe { queue.enqueue_read_buffer(&cell, CL_BLOCKING, 0, &mut count, &[])? };
        runs += COMMANDS as u32;
        if count == [runs] { Ok(()) } else { Err("bare OpenCL is wrong".into()) }
    }))
}

pub fn run() -> Result<()> {
    let device = Device::preferred()?;
    let mut sides = vec![ours(false)?, ours(true)?];
    if !device.is_host() {
        sides.extend([bare(&device, false)?, bare(&device, true)?]);
    }
    let mut samples = vec![Vec::new(); sides.len()];
    for _ in 0..TURNS {
        for (side, samples) in sides.iter_mut().zip(&mut samples) {
            // A GPU spends the first run after a change of context on the switch.
            side()?;
            let start = Instant::now();
            side()?;
            samples.push(start.elapsed().as_secs_f64() * 1e6 / COMMANDS as f64);
        }
    }
    let times = Vec::from_iter(samples.iter_mut().map(|samples| quantile(samples, 0.5)));
    for (name, time) in ["plain", "profiled", "plain_opencl", "profiled_opencl"].iter().zip(&times) {
        println!("{name} {time:.2} us");
    }
    let drivers_own = if let [.., plain, profiled] = times[2..] { profiled - plain } else { 0.0 };
    println!("added_to_the_drivers {:.2} us", times[1] - times[0] - drivers_own);
    Ok(())
}
