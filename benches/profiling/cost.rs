//! A chain of one-item kernels with and without profiling, through sycl-rs and through bare OpenCL.
//!
//! With profiling, each side ends up with the times of every command. The sides take turns.

use crate::opencl::{OpenCl, api};
use crate::{Result, quantile};
use opencl3::command_queue::CL_QUEUE_PROFILING_ENABLE;
use opencl3::memory::ClMem;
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
    let opencl = OpenCl::with_properties(device, if profiled { CL_QUEUE_PROFILING_ENABLE } else { 0 })?;
    let kernel = opencl.kernel("kernel void count(global uint *cell) { cell[0] += 1; }", "count")?;
    let (cell, api, mut runs) = (opencl.upload(&[0u32])?, api()?, 0);
    // SAFETY: the kernel's one argument is a buffer of this type.
    unsafe { kernel.set_arg(0, &cell.get())? };
    Ok(Box::new(move || {
        let (queue, mut events, one) = (&opencl.queue, Vec::with_capacity(COMMANDS), std::ptr::from_ref(&1usize));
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
        opencl.read(&cell, &mut count)?;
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
