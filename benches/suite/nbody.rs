//! Arithmetic, with a loop in every work-item: the potential of all pairs of bodies.

use crate::Result;
use crate::arrays::{Job, check_each, size, with_wide_instructions};
use crate::input::random_floats;
use crate::measure::Row;
use crate::opencl::Launch;
use rayon::prelude::*;
use sycl_rs::prelude::*;

/// The bodies whose results are computed again. The rest need only be possible.
const SAMPLES: usize = 1024;

const SOURCE: &str = "
kernel void nbody(global float *restrict u, global const float *restrict r, int n) {
    int i = get_global_id(0);
    float total = 0;
    for (int j = 0; j < n; j++) {
        float dx = r[j] - r[i], dy = r[n + j] - r[n + i], dz = r[2 * n + j] - r[2 * n + i];
        total += 1.0f / sqrt(dx * dx + dy * dy + dz * dz + 0.01f);
    }
    u[i] = total;
}";

pub fn run(name: &str, queue: &Queue) -> Result<()> {
    let n = size(queue, 8192, 262_144);
    let p = random_floats(6, 3 * n);
    let check = |u: &[f32]| {
        check_each(n, 0.0, |i| (u[i].into(), u[i].clamp(0.5 * n as f32, 10.0 * n as f32).into()))?;
        let body = |sample| sample * (n - 1) / (SAMPLES - 1);
        check_each(SAMPLES, 1e-4, |sample| (u[body(sample)].into(), potential(&p, body(sample)).into()))
    };
    let job = Job { queue, inputs: &[&p], output_len: n, check: &check };

    let (positions, potentials) = (Buffer::from_slice(&p), Buffer::new(n)?);
    let ours = job.ours(&potentials, || {
        queue.submit(|h| {
            let (r, u) = (h.read(&positions), h.write_no_init(&potentials));
            let all_pairs = kernel!(|i| {
                let mut total = 0.0;
                for j in 0..n {
                    let (dx, dy, dz) = (r[j] - r[i], r[n + j] - r[n + i], r[2 * n + j] - r[2 * n + i]);
                    total += 1.0 / (dz.mul_add(dz, dy.mul_add(dy, dx * dx)) + 0.01).sqrt();
                }
                u[i] = total;
            });
            h.parallel_for(n, all_pairs)
        })
    });
    let peer = if queue.device().is_host() {
        job.by_rayon(|u| u.par_iter_mut().enumerate().for_each(|(i, u)| *u = potential(&p, i)))
    } else {
        // SAFETY: each of `n` items reads below `3 * n`.
        unsafe { job.by_opencl(SOURCE, n, 0, [64, 256].map(|group| vec![("nbody", Launch::line(n, group))]).into())? }
    };
    Row { name, unit: "Gpairs/s", repeats: 5, value: &|seconds| 1e-9 * (n * n) as f64 / seconds }
        .measure(ours, Some(peer))
}

fn potential(positions: &[f32], i: usize) -> f32 {
    let (xs, rest) = positions.split_at(positions.len() / 3);
    let (ys, zs) = rest.split_at(xs.len());
    let own = (xs[i], ys[i], zs[i]);
    with_wide_instructions(
        #[inline(always)]
        || {
            let mut total = 0.0;
            for ((x, y), z) in xs.iter().zip(ys).zip(zs) {
                let (dx, dy, dz) = (x - own.0, y - own.1, z - own.2);
                total += 1.0 / (dz.mul_add(dz, dy.mul_add(dy, dx * dx)) + 0.01).sqrt();
            }
            total
        },
    )
}
