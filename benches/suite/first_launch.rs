//! The time from submitting a kernel that nothing has seen to its end: our compiler, then the driver's.

use crate::Result;
use crate::measure::{Peer, Row, side};
use crate::opencl::{Launch, OpenCl};
use opencl3::memory::ClMem;
use std::hash::{BuildHasher, RandomState};
use sycl_rs::prelude::*;

const LEN: usize = 1024;

/// Each run compiles in a new constant, so that no cache, ours or the driver's, has the kernel.
fn fresh_constant() -> u32 {
    RandomState::new().hash_one(()) as u32
}

fn check(values: &[u32], salt: u32) -> Result<()> {
    let is_right = (0..).zip(values).all(|(i, &value)| value == i ^ salt);
    if is_right { Ok(()) } else { Err("the last kernel left other values".into()) }
}

pub fn run(name: &str, queue: &Queue) -> Result<()> {
    let values = Buffer::<u32>::new(LEN)?;
    let ours = side(
        0,
        |last| {
            let salt = fresh_constant();
            *last = salt;
            Ok(queue
                .parallel_for(
                    LEN,
                    kernel!(
                        #[specialize(salt)]
                        |i| values[i] = i as u32 ^ salt
                    ),
                )?
                .wait()?)
        },
        |salt, _| check(&values.host_read()?, *salt),
    );
    let peer = if queue.device().is_host() { None } else { Some(by_opencl(queue.device())?) };
    Row { name, unit: "ms", repeats: 7, value: &|seconds| seconds * 1e3 }.measure(ours, peer)
}

fn by_opencl(device: &Device) -> Result<Peer<'static>> {
    let opencl = OpenCl::open(device)?;
    let peer = side(
        // The kernels are kept, as ours are, so that releasing them is not timed.
        (0, Vec::new(), opencl.upload(&[0u32; LEN])?, opencl),
        |(salt, kernels, values, opencl)| {
            *salt = fresh_constant();
            let source =
                format!("kernel void salt(global uint *v) {{ size_t i = get_global_id(0); v[i] = i ^ {salt}u; }}");
            let kernel = kernels.push_mut(opencl.kernel(&source, "salt")?);
            // SAFETY: the parameter points to the buffer's type, and each item writes its own element.
            unsafe {
                kernel.set_arg(0, &values.get())?;
                opencl.enqueue(kernel, Launch::line(LEN, 64))?;
            }
            opencl.finish()
        },
        |(salt, _, values, opencl), _| {
            let mut copy = [0; LEN];
            opencl.read(values, &mut copy).and_then(|()| check(&copy, *salt))
        },
    );
    Ok(("opencl", Box::new(peer)))
}
