//! Barriers and local memory: the textbook matrix product in tiles of 16 by 16, with two barriers a step.

use crate::Result;
use crate::arrays::{Job, check_each, size, with_wide_instructions};
use crate::input::random_floats;
use crate::measure::Row;
use crate::opencl::Launch;
use rayon::prelude::*;
use sycl_rs::prelude::*;

const TILE: usize = 16;

const SOURCE: &str = "
kernel void tiled(global float *restrict c, global const float *restrict a, global const float *restrict b, int n) {
    local float ta[16][16], tb[16][16];
    int r = get_local_id(1), s = get_local_id(0), row = get_global_id(1), col = get_global_id(0);
    float total = 0;
    for (int base = 0; base < n; base += 16) {
        ta[r][s] = a[row * n + base + s];
        tb[r][s] = b[(base + r) * n + col];
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int k = 0; k < 16; k++) total += ta[r][k] * tb[k][s];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    c[row * n + col] = total;
}";

pub fn run(name: &str, queue: &Queue) -> Result<()> {
    let n = size(queue, 1024, 4096);
    let (a, b) = (random_floats(4, n * n), random_floats(5, n * n));
    // Freivalds's test covers every element at a fraction of the cost: c * w must be a * (b * w).
    let weights: Vec<_> = random_floats(6, n).into_iter().map(|weight| 1.0 + f64::from(weight)).collect();
    let wanted = times(&a, &times(&b, &weights));
    let check = |c: &[f32]| {
        let got = times(c, &weights);
        check_each(n, 1e-6, |row| (got[row], wanted[row]))
    };
    let job = Job { queue, inputs: &[&a, &b], output_len: n * n, check: &check };

    let (x, y) = (Buffer::from_slice(&a).reshape([n, n])?, Buffer::from_slice(&b).reshape([n, n])?);
    let z = Buffer::new([n, n])?;
    let ours = job.ours(&z, || {
        queue.submit(|h| {
            let (a, b, c) = (h.read(&x), h.read(&y), h.write_no_init(&z));
            let (ta, tb) = (h.local::<f32, 2>([TILE, TILE]), h.local::<f32, 2>([TILE, TILE]));
            let tiled = kernel!(|item: NdItem<2>| {
                let (row, col) = (item.global_id(0), item.global_id(1));
                let (r, s) = (item.local_id(0), item.local_id(1));
                let mut total = 0.0;
                for base in (0..n).step_by(TILE) {
                    ta[[r, s]] = a[[row, base + s]];
                    tb[[r, s]] = b[[base + r, col]];
                    item.barrier();
                    for k in 0..TILE {
                        total = ta[[r, k]].mul_add(tb[[k, s]], total);
                    }
                    item.barrier();
                }
                c[[row, col]] = total;
            });
            h.parallel_for(NdRange::new([n, n], [TILE, TILE]), tiled)
        })
    });
    let peer = if queue.device().is_host() {
        job.by_rayon(|c| by_rayon(c, &a, &b, n))
    } else {
        // SAFETY: the range is the matrices', whose side is a multiple of the tile's.
        unsafe { job.by_opencl(SOURCE, n, 0, vec![vec![("tiled", Launch::plane([n, n], [TILE, TILE]))]])? }
    };
    Row { name, unit: "GFLOP/s", repeats: 5, value: &|seconds| 2e-9 * n.pow(3) as f64 / seconds }
        .measure(ours, Some(peer))
}

fn times(matrix: &[f32], vector: &[f64]) -> Vec<f64> {
    matrix.par_chunks(vector.len()).map(|row| row.iter().zip(vector).map(|(&a, b)| f64::from(a) * b).sum()).collect()
}

/// Nobody writes barriers in rayon. This adds up scaled rows, which vectorises.
fn by_rayon(c: &mut [f32], a: &[f32], b: &[f32], n: usize) {
    c.par_chunks_mut(n).zip(a.par_chunks(n)).for_each(|(c, a)| {
        c.fill(0.0);
        with_wide_instructions(
            #[inline(always)]
            || {
                for (a, b) in a.iter().zip(b.chunks(n)) {
                    for (c, b) in c.iter_mut().zip(b) {
                        *c = a.mul_add(*b, *c);
                    }
                }
            },
        )
    });
}
