//! The cost of a command: one-item kernels that each wait for the last, through one counter.

use crate::Result;
use crate::measure::{Contender, Peer, Row};
use crate::opencl::OpenCl;
use opencl3::memory::ClMem;
use sycl_rs::prelude::*;

const COMMANDS: usize = 10_000;

pub fn run(name: &str, queue: &Queue) -> Result<()> {
    let ours = Ours { queue, counter: Buffer::from(vec![0]) };
    // Rayon has no commands to compare with.
    let peer: Option<Peer> =
        if queue.device().is_host() { None } else { Some(("opencl", Box::new(ByOpenCl::new(queue.device())?))) };
    Row { name, unit: "us", repeats: 5, value: &|seconds| seconds * 1e6 / COMMANDS as f64 }.measure(ours, peer)
}

fn check(who: &str, count: i32, runs: usize) -> Result<()> {
    let wanted = runs * COMMANDS;
    if count as usize == wanted { Ok(()) } else { Err(format!("{who} counted {count}, not {wanted}").into()) }
}

struct Ours<'a> {
    queue: &'a Queue,
    counter: Buffer<i32>,
}

impl Contender for Ours<'_> {
    fn run(&mut self) -> Result<()> {
        for _ in 0..COMMANDS {
            self.queue.submit(|h| {
                let counter = h.read_write(&self.counter);
                h.single_task(kernel!(|| counter[0] += 1))
            })?;
        }
        Ok(self.queue.wait()?)
    }

    fn check(&mut self, runs: usize) -> Result<()> {
        check("sycl-rs", self.counter.host_read()?[0], runs)
    }
}

/// The driver's floor: an in-order queue, no events, and the argument set only once.
struct ByOpenCl {
    kernel: opencl3::kernel::Kernel,
    counter: opencl3::memory::Buffer<i32>,
    opencl: OpenCl,
}

impl ByOpenCl {
    fn new(device: &Device) -> Result<Self> {
        let opencl = OpenCl::open(device)?;
        let kernel = opencl.kernel("kernel void increment(global int *counter) { counter[0] += 1; }", "increment")?;
        let counter = opencl.upload(&[0])?;
        // SAFETY: the parameter is a pointer to the buffer's type.
        unsafe { kernel.set_arg(0, &counter.get())? };
        Ok(Self { kernel, counter, opencl })
    }
}

impl Contender for ByOpenCl {
    fn run(&mut self) -> Result<()> {
        for _ in 0..COMMANDS {
            // SAFETY: the kernel touches the one element of `self.counter`.
            unsafe { self.opencl.launch(&self.kernel, 0, 1, 1)? };
        }
        self.opencl.finish()
    }

    fn check(&mut self, runs: usize) -> Result<()> {
        check("OpenCL C", self.opencl.download(&self.counter, 1)?[0], runs)
    }
}
