//! A five-point average over a square, with the test for its border in the kernel.

use crate::Result;
use crate::arrays::{Job, check_each, size, with_wide_instructions};
use crate::input::random_floats;
use crate::measure::Row;
use crate::opencl::Launch;
use rayon::prelude::*;
use sycl_rs::prelude::*;

const SOURCE: &str = "
kernel void stencil(global float *restrict d, global const float *restrict s, int n) {
    int x = get_global_id(0), y = get_global_id(1), p = y * n + x;
    bool inner = y > 0 && x > 0 && y < n - 1 && x < n - 1;
    d[p] = inner ? 0.2f * (s[p] + s[p - n] + s[p + n] + s[p - 1] + s[p + 1]) : s[p];
}";

pub fn run(name: &str, queue: &Queue) -> Result<()> {
    let n = size(queue, 4096, 16_384);
    let v = random_floats(3, n * n);
    let wanted = |p: usize| {
        let inner = [p / n, p % n].iter().all(|at| (1..n - 1).contains(at));
        if inner { 0.2 * (v[p] + v[p - n] + v[p + n] + v[p - 1] + v[p + 1]) } else { v[p] }
    };
    let check = |d: &[f32]| check_each(n * n, 0.0, |p| (d[p].into(), wanted(p).into()));
    let job = Job { queue, inputs: &[&v], output_len: n * n, check: &check };

    let (from, to) = (Buffer::from_slice(&v).reshape([n, n])?, Buffer::new([n, n])?);
    let ours = job.ours(&to, || {
        queue.submit(|h| {
            let (s, d) = (h.read(&from), h.write_no_init(&to));
            let average = kernel!(|[y, x]| {
                let inner = y > 0 && x > 0 && y < n - 1 && x < n - 1;
                d[[y, x]] = if inner {
                    0.2 * (s[[y, x]] + s[[y - 1, x]] + s[[y + 1, x]] + s[[y, x - 1]] + s[[y, x + 1]])
                } else {
                    s[[y, x]]
                };
            });
            h.parallel_for([n, n], average)
        })
    });
    let peer = if queue.device().is_host() {
        job.by_rayon(|d| by_rayon(d, &v, n))
    } else {
        let groups = [[32, 8], [128, 2], [256, 1], [1024, 1], [4096, 1]];
        // SAFETY: the range is the square's, and only inner points read their neighbours.
        unsafe {
            job.by_opencl(SOURCE, n, 0, groups.map(|group| vec![("stencil", Launch::plane([n, n], group))]).into())?
        }
    };
    Row { name, unit: "GB/s", repeats: 15, value: &|seconds| 8e-9 * (n * n) as f64 / seconds }.measure(ours, Some(peer))
}

/// The border is peeled off, so that the inner loop has no test and vectorises.
fn by_rayon(d: &mut [f32], s: &[f32], n: usize) {
    d.par_chunks_mut(n).enumerate().for_each(|(y, d)| {
        let row = |y: usize| &s[y * n..][..n];
        if y == 0 || y == n - 1 {
            return d.copy_from_slice(row(y));
        }
        let (above, own, below) = (row(y - 1), row(y), row(y + 1));
        (d[0], d[n - 1]) = (own[0], own[n - 1]);
        with_wide_instructions(
            #[inline(always)]
            || {
                for (((d, own), above), below) in
                    d[1..].iter_mut().zip(own.windows(3)).zip(&above[1..]).zip(&below[1..])
                {
                    *d = 0.2 * (own[1] + above + below + own[0] + own[2]);
                }
            },
        )
    });
}
