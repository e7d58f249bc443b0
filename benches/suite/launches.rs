//! The cost of launches as programs make them: over 8,192 items, with a check, through a temporary, or read back.

use crate::Result;
use crate::measure::{Peer, Row, side};
use crate::opencl::{Launch, OpenCl};
use opencl3::kernel::Kernel as BareKernel;
use opencl3::memory::{Buffer as BareBuffer, ClMem};
use sycl_rs::prelude::*;

const ITEMS: usize = 8192;
const GROUP: usize = 256;
const STEPS: usize = 2000;
const SOURCE: &str = "
kernel void proved(global int *a, global int *b) { a[get_global_id(0)] += b[get_global_id(0)]; }
kernel void checked(global int *a, global int *b) { a[get_global_id(0)] += b[b[get_global_id(0)]]; }
kernel void copied(global int *a, global int *b) { a[get_global_id(0)] = b[get_global_id(0)]; }";

/// Each step adds ones to the counts.
struct Data {
    counts: Buffer<i32>,
    ones: Buffer<i32>,
}

/// The same, and a third buffer that is made once.
struct Bare {
    buffers: [BareBuffer<i32>; 3],
    kernels: Vec<BareKernel>,
    opencl: OpenCl,
}

/// A kernel of [`SOURCE`], and the positions of its two buffers.
type BareStep = (&'static str, [usize; 2]);

impl Bare {
    fn new(queue: &Queue, steps: &[BareStep]) -> Result<Self> {
        let opencl = OpenCl::open(queue.device())?;
        let buffers = [opencl.upload(&[0; ITEMS])?, opencl.upload(&[1; ITEMS])?, opencl.upload(&[0; ITEMS])?];
        let mut kernels = Vec::new();
        for &(name, positions) in steps {
            let kernel = opencl.kernel(SOURCE, name)?;
            for (parameter, position) in (0..).zip(positions) {
                // SAFETY: each parameter is a pointer to the buffers' type.
                unsafe { kernel.set_arg(parameter, &buffers[position].get())? };
            }
            kernels.push(kernel);
        }
        Ok(Self { buffers, kernels, opencl })
    }

    fn run(&mut self) -> Result<()> {
        for kernel in self.kernels.iter().cycle().take(STEPS * self.kernels.len()) {
            // SAFETY: the arguments are set, and each has an element for every item.
            unsafe { self.opencl.enqueue(kernel, Launch::line(ITEMS, GROUP))? };
        }
        self.opencl.finish()
    }

    fn check(&mut self, runs: usize) -> Result<()> {
        let mut counts = vec![0; ITEMS];
        self.opencl.read(&self.buffers[0], &mut counts)?;
        check(&counts, runs)
    }
}

fn check(counts: &[i32], runs: usize) -> Result<()> {
    if counts.iter().all(|&count| count as usize == runs * STEPS) { Ok(()) } else { Err("a count is wrong".into()) }
}

fn measure(name: &str, queue: &Queue, bare: &[BareStep], step: impl Fn(&Data) -> sycl_rs::Result<Event>) -> Result<()> {
    let data = Data { counts: Buffer::new(ITEMS)?, ones: Buffer::from(vec![1; ITEMS]) };
    let run = |data: &mut Data| {
        for _ in 0..STEPS {
            step(data)?;
        }
        Ok(queue.wait()?)
    };
    let ours = side(data, run, |data, runs| check(&data.counts.to_vec()?, runs));
    let bare = (!queue.device().is_host()).then(|| Bare::new(queue, bare)).transpose()?;
    let peer = bare.map(|bare| -> Peer { ("opencl", Box::new(side(bare, Bare::run, Bare::check))) });
    Row { name, unit: "us", repeats: 5, value: &|seconds| seconds * 1e6 / STEPS as f64 }.measure(ours, peer)
}

pub fn proved(name: &str, queue: &Queue) -> Result<()> {
    measure(name, queue, &[("proved", [0, 1])], |Data { counts, ones }| {
        queue.parallel_for(ITEMS, kernel!(|i| counts[i] += ones[i]))
    })
}

pub fn checked(name: &str, queue: &Queue) -> Result<()> {
    measure(name, queue, &[("checked", [0, 1])], |Data { counts, ones }| {
        queue.parallel_for(ITEMS, kernel!(|i| counts[i] += ones[ones[i] as usize]))
    })
}

/// Two launches.
pub fn temporary(name: &str, queue: &Queue) -> Result<()> {
    measure(name, queue, &[("copied", [2, 1]), ("proved", [0, 2])], |Data { counts, ones }| {
        let temporary = Buffer::new(ITEMS)?;
        queue.parallel_for(ITEMS, kernel!(|i| temporary[i] = ones[i]))?;
        queue.parallel_for(ITEMS, kernel!(|i| counts[i] += temporary[i]))
    })
}

/// `Queue::reduce`, which has no peer here. `round_trip` is its floor.
pub fn reduced(name: &str, queue: &Queue) -> Result<()> {
    let ones = Buffer::from(vec![1usize; ITEMS]);
    let run = |total: &mut usize| {
        *total += queue.reduce(ITEMS, Plus, kernel!(|i| ones[i]))?;
        Ok(())
    };
    let ours =
        side(0, run, |&mut total, runs| if total == runs * ITEMS { Ok(()) } else { Err("the sum is wrong".into()) });
    Row { name, unit: "us", repeats: 5, value: &|seconds| seconds * 1e6 }.measure_in_bursts(101, ours, None)
}
