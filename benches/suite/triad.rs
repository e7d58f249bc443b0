//! Memory bandwidth: STREAM's `a[i] = b[i] + 0.4 * c[i]`, over a power of two and over a prime just below it.

use crate::Result;
use crate::arrays::{Job, check_each, size, with_wide_instructions};
use crate::input::random_floats;
use crate::measure::Row;
use crate::opencl::Launch;
use rayon::prelude::*;
use sycl_rs::prelude::*;

const SOURCE: &str = "
kernel void exact(global float *restrict a, global const float *restrict b, global const float *restrict c, int n) {
    size_t i = get_global_id(0);
    a[i] = fma(c[i], 0.4f, b[i]);
}

kernel void guarded(global float *restrict a, global const float *restrict b, global const float *restrict c, int n) {
    size_t i = get_global_id(0);
    if (i < n) a[i] = fma(c[i], 0.4f, b[i]);
}";

pub fn power_of_two(name: &str, queue: &Queue) -> Result<()> {
    run(name, queue, size(queue, 1 << 25, 1 << 28))
}

/// No group size divides this range.
pub fn prime(name: &str, queue: &Queue) -> Result<()> {
    run(name, queue, size(queue, 33_554_393, 268_435_399))
}

fn run(name: &str, queue: &Queue, n: usize) -> Result<()> {
    let (b, c) = (random_floats(1, n), random_floats(2, n));
    let check = |a: &[f32]| check_each(n, 0.0, |i| (a[i].into(), c[i].mul_add(0.4, b[i]).into()));
    let job = Job { queue, inputs: &[&b, &c], output_len: n, check: &check };

    let (x, y, z) = (Buffer::new(n)?, Buffer::from_slice(&b), Buffer::from_slice(&c));
    let ours = job.ours(&x, || {
        queue.submit(|h| {
            let (a, b, c) = (h.write_no_init(&x), h.read(&y), h.read(&z));
            h.parallel_for(n, kernel!(|i| a[i] = c[i].mul_add(0.4, b[i])))
        })
    });
    let peer = if queue.device().is_host() {
        job.by_rayon(|a| by_rayon(a, &b, &c))
    } else {
        let plans = [128, 256, 512, 1024, 4096].into_iter().flat_map(|group| {
            let rest = n % group;
            let mut split = vec![("exact", Launch::line(n - rest, group))];
            split.extend((rest > 0).then_some(("exact", Launch { first: [n - rest, 0], ..Launch::line(rest, rest) })));
            [split, vec![("guarded", Launch::line(n.next_multiple_of(group), group))]]
        });
        // SAFETY: `exact` gets only ids below `n`, and `guarded` skips the others.
        unsafe { job.by_opencl(SOURCE, n, 0, plans.collect())? }
    };
    Row { name, unit: "GB/s", repeats: 15, value: &|seconds| 12e-9 * n as f64 / seconds }.measure(ours, Some(peer))
}

fn by_rayon(a: &mut [f32], b: &[f32], c: &[f32]) {
    // Zipped slices have no bounds checks, so the inner loop vectorises.
    const CHUNK: usize = 1 << 16;
    a.par_chunks_mut(CHUNK).zip(b.par_chunks(CHUNK)).zip(c.par_chunks(CHUNK)).for_each(|((a, b), c)| {
        with_wide_instructions(
            #[inline(always)]
            || {
                for ((a, b), c) in a.iter_mut().zip(b).zip(c) {
                    *a = c.mul_add(0.4, *b);
                }
            },
        )
    });
}
