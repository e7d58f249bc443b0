//! Memory bandwidth: STREAM's `a[i] = b[i] + 0.4 * c[i]`, over a power of two and over a prime just below it.

use crate::Result;
use crate::input::{random_float, random_floats};
use crate::measure::{Contender, Peer, Row, median, seconds};
use crate::opencl::OpenCl;
use opencl3::memory::ClMem;
use rayon::prelude::*;
use sycl_rs::prelude::*;

const SEED_B: u64 = 1;
const SEED_C: u64 = 2;

pub fn power_of_two(name: &str, queue: &Queue) -> Result<()> {
    run(name, queue, if queue.device().has(Aspect::Gpu) { 1 << 28 } else { 1 << 25 })
}

/// No group size divides this range.
pub fn prime(name: &str, queue: &Queue) -> Result<()> {
    run(name, queue, if queue.device().has(Aspect::Gpu) { 268_435_399 } else { 33_554_393 })
}

fn run(name: &str, queue: &Queue, n: usize) -> Result<()> {
    let (b, c) = (random_floats(SEED_B, n), random_floats(SEED_C, n));
    let ours = Ours { queue, a: Buffer::new(n)?, b: Buffer::from(b.clone()), c: Buffer::from(c.clone()) };
    let peer: Peer = if queue.device().is_host() {
        ("rayon", Box::new(ByRayon { a: vec![0.0; n], b, c }))
    } else {
        ("opencl", Box::new(ByOpenCl::tuned(queue.device(), &b, &c)?))
    };
    Row { name, unit: "GB/s", repeats: 15, value: &|seconds| 12e-9 * n as f64 / seconds }.measure(ours, Some(peer))
}

/// Every element must be exact. OpenCL C may also fuse the multiplication and the addition, which Rust never does.
fn check(who: &str, a: &[f32], may_fuse: bool) -> Result<()> {
    let is_right = |i: usize| {
        let (b, c) = (random_float(SEED_B, i), random_float(SEED_C, i));
        a[i] == b + 0.4 * c || (may_fuse && a[i] == c.mul_add(0.4, b))
    };
    match (0..a.len()).into_par_iter().find_first(|&i| !is_right(i)) {
        Some(i) => Err(format!("{who} has the wrong result {} at index {i}", a[i]).into()),
        None => Ok(()),
    }
}

struct Ours<'a> {
    queue: &'a Queue,
    a: Buffer<f32>,
    b: Buffer<f32>,
    c: Buffer<f32>,
}

impl Contender for Ours<'_> {
    fn run(&mut self) -> Result<()> {
        let event = self.queue.submit(|h| {
            let (a, b, c) = (h.write_no_init(&self.a), h.read(&self.b), h.read(&self.c));
            h.parallel_for(a.len(), kernel!(|i| a[i] = b[i] + 0.4 * c[i]))
        })?;
        Ok(event.wait()?)
    }

    fn check(&mut self, _: usize) -> Result<()> {
        check("sycl-rs", &self.a.host_read()?, false)
    }
}

struct ByRayon {
    a: Vec<f32>,
    b: Vec<f32>,
    c: Vec<f32>,
}

impl Contender for ByRayon {
    fn run(&mut self) -> Result<()> {
        // Zipped slices have no bounds checks, so the inner loop vectorises.
        const CHUNK: usize = 1 << 16;
        self.a.par_chunks_mut(CHUNK).zip(self.b.par_chunks(CHUNK)).zip(self.c.par_chunks(CHUNK)).for_each(
            |((a, b), c)| {
                for ((a, b), c) in a.iter_mut().zip(b).zip(c) {
                    *a = b + 0.4 * c;
                }
            },
        );
        Ok(())
    }

    fn check(&mut self, _: usize) -> Result<()> {
        check("rayon", &self.a, false)
    }
}

const SOURCE: &str = "
kernel void exact(global float *restrict a, global const float *restrict b, global const float *restrict c) {
    size_t i = get_global_id(0);
    a[i] = b[i] + 0.4f * c[i];
}

kernel void guarded(global float *restrict a, global const float *restrict b, global const float *restrict c, ulong n) {
    size_t i = get_global_id(0);
    if (i < n) a[i] = b[i] + 0.4f * c[i];
}";

/// How groups of a given size cover the range.
#[derive(Clone, Copy, Debug)]
enum Launch {
    /// The whole groups, then a launch for the remainder if there is one. Neither has a guard.
    Split { group: usize },
    /// One launch, rounded up to whole groups, with a guard.
    Padded { group: usize },
}

struct ByOpenCl {
    n: usize,
    launch: Launch,
    exact: opencl3::kernel::Kernel,
    guarded: opencl3::kernel::Kernel,
    /// `a`, `b` and `c`.
    arrays: [opencl3::memory::Buffer<f32>; 3],
    opencl: OpenCl,
}

impl ByOpenCl {
    /// Tries each launch, and keeps the fastest on this device.
    fn tuned(device: &Device, b: &[f32], c: &[f32]) -> Result<Self> {
        let (n, opencl) = (b.len(), OpenCl::open(device)?);
        let (exact, guarded) = (opencl.kernel(SOURCE, "exact")?, opencl.kernel(SOURCE, "guarded")?);
        let largest = opencl.max_group_size(&exact)?.min(opencl.max_group_size(&guarded)?);
        let zeros = vec![0.0; n];
        let arrays = [opencl.upload(&zeros)?, opencl.upload(b)?, opencl.upload(c)?];
        let mut peer = Self { n, launch: Launch::Padded { group: largest }, exact, guarded, arrays, opencl };
        peer.set_arguments()?;

        let mut groups = [128, 256, 512, 1024, 4096].map(|group| group.min(largest)).to_vec();
        groups.dedup();
        let mut best = (f64::INFINITY, peer.launch);
        for launch in groups.into_iter().flat_map(|group| [Launch::Split { group }, Launch::Padded { group }]) {
            peer.launch = launch;
            peer.run()?;
            let time = median((0..5).map(|_| seconds(|| peer.run())).collect::<Result<_>>()?);
            if time < best.0 {
                best = (time, launch);
            }
        }
        peer.launch = best.1;
        eprintln!("the OpenCL peer's fastest launch of {n}: {:?}", peer.launch);

        // The check must see what the chosen launch writes, not what the others left.
        peer.arrays[0] = peer.opencl.upload(&zeros)?;
        peer.set_arguments()?;
        Ok(peer)
    }

    fn set_arguments(&self) -> Result<()> {
        // SAFETY: both kernels take three float pointers, and `guarded` then takes a `ulong`.
        unsafe {
            for (index, array) in (0..).zip(&self.arrays) {
                self.exact.set_arg(index, &array.get())?;
                self.guarded.set_arg(index, &array.get())?;
            }
            Ok(self.guarded.set_arg(3, &(self.n as u64))?)
        }
    }
}

impl Contender for ByOpenCl {
    fn run(&mut self) -> Result<()> {
        let Self { n, ref opencl, .. } = *self;
        // SAFETY: the three arrays hold `n` floats. `exact` gets only ids below `n`, and `guarded` skips the others.
        unsafe {
            match self.launch {
                Launch::Padded { group } => opencl.launch(&self.guarded, 0, n.next_multiple_of(group), group)?,
                Launch::Split { group } => {
                    let rest = n % group;
                    opencl.launch(&self.exact, 0, n - rest, group)?;
                    if rest > 0 {
                        opencl.launch(&self.exact, n - rest, rest, rest)?;
                    }
                }
            }
        }
        opencl.finish()
    }

    fn check(&mut self, _: usize) -> Result<()> {
        check("OpenCL C", &self.opencl.download(&self.arrays[0], self.n)?, true)
    }
}
