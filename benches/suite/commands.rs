//! The cost of a command: one-item kernels that each add one to a counter.

use crate::Result;
use crate::measure::{Peer, Row, side};
use crate::opencl::{Launch, OpenCl};
use opencl3::memory::ClMem;
use sycl_rs::prelude::*;

const COMMANDS: usize = 10_000;
const SOURCE: &str = "kernel void increment(global int *counter) { counter[0] += 1; }";

/// Each command waits for the last.
pub fn chain(name: &str, queue: &Queue) -> Result<()> {
    round_robin(name, queue, 1)
}

/// A hundred chains that do not wait for each other.
pub fn fan_out(name: &str, queue: &Queue) -> Result<()> {
    round_robin(name, queue, 100)
}

fn increment(queue: &Queue, counter: &Buffer<i32>) -> Result<()> {
    queue.submit(|h| {
        let counter = h.read_write(counter);
        h.single_task(kernel!(|| counter[0] += 1))
    })?;
    Ok(())
}

fn check(count: i32, wanted: usize) -> Result<()> {
    if count as usize == wanted { Ok(()) } else { Err(format!("counted {count}, not {wanted}").into()) }
}

fn round_robin(name: &str, queue: &Queue, width: usize) -> Result<()> {
    let ours = side(
        (0..width).map(|_| Buffer::from(vec![0])).collect::<Vec<_>>(),
        |counters| {
            counters.iter().cycle().take(COMMANDS).try_for_each(|counter| increment(queue, counter))?;
            Ok(queue.wait()?)
        },
        |counters, runs| {
            counters.iter().try_for_each(|counter| check(counter.host_read()?[0], runs * COMMANDS / width))
        },
    );
    let peer = Counters::beside(queue, width)?.map(|counters| -> Peer {
        let peer = side(
            counters,
            move |counters| {
                (0..COMMANDS).try_for_each(|command| counters.increment(command % width))?;
                counters.opencl.finish()
            },
            move |counters, runs| (0..width).try_for_each(|at| check(counters.read(at)?, runs * COMMANDS / width)),
        );
        ("opencl", Box::new(peer))
    });
    Row { name, unit: "us", repeats: 5, value: &|seconds| seconds * 1e6 / COMMANDS as f64 }.measure(ours, peer)
}

/// Submits one kernel, then reads its result on the host.
pub fn round_trip(name: &str, queue: &Queue) -> Result<()> {
    let counter = Buffer::from(vec![0]);
    let ours = side(
        0,
        |seen| {
            increment(queue, &counter)?;
            *seen = counter.host_read()?[0];
            Ok(())
        },
        |seen, runs| check(*seen, runs),
    );
    let peer = Counters::beside(queue, 1)?.map(|mut counters| -> Peer {
        let run = move |seen: &mut i32| {
            counters.increment(0)?;
            *seen = counters.read(0)?;
            Ok(())
        };
        ("opencl", Box::new(side(0, run, |seen, runs| check(*seen, runs))))
    });
    // Sides take turns in bursts, since a GPU's switch between their contexts outlasts many trips.
    Row { name, unit: "us", repeats: 5, value: &|seconds| seconds * 1e6 }.measure_in_bursts(101, ours, peer)
}

/// The driver's floor: one in-order queue, no events, and an argument set only when it changes.
struct Counters {
    kernel: opencl3::kernel::Kernel,
    counters: Vec<opencl3::memory::Buffer<i32>>,
    bound: Option<usize>,
    opencl: OpenCl,
}

impl Counters {
    /// `None` on the host device: rayon has no commands to compare with.
    fn beside(queue: &Queue, width: usize) -> Result<Option<Self>> {
        if queue.device().is_host() {
            return Ok(None);
        }
        let opencl = OpenCl::open(queue.device())?;
        let counters = (0..width).map(|_| opencl.upload(&[0])).collect::<Result<_>>()?;
        Ok(Some(Self { kernel: opencl.kernel(SOURCE, "increment")?, counters, bound: None, opencl }))
    }

    fn increment(&mut self, at: usize) -> Result<()> {
        // SAFETY: the parameter is a pointer to the buffer's type, and the kernel touches its one element.
        unsafe {
            if self.bound.replace(at) != Some(at) {
                self.kernel.set_arg(0, &self.counters[at].get())?;
            }
            self.opencl.enqueue(&self.kernel, Launch::line(1, 1))
        }
    }

    fn read(&self, at: usize) -> Result<i32> {
        let mut count = [0];
        self.opencl.read(&self.counters[at], &mut count)?;
        Ok(count[0])
    }
}
