//! A reduction: the dot product of two arrays.

use crate::Result;
use crate::arrays::{Job, check_each, size, with_wide_instructions};
use crate::input::random_floats;
use crate::measure::Row;
use crate::opencl::Launch;
use rayon::prelude::*;
use sycl_rs::prelude::*;

/// Partial sums, one for each group.
const GROUPS: usize = 2048;

/// `runs` suits a CPU, and `strided` a GPU.
const SOURCE: &str = "
#define PARAMETERS global float *sum, global const float *restrict b, global const float *restrict c, global float *rows, int n

kernel void runs(PARAMETERS) {
    size_t share = n / 16 / get_global_size(0), first = get_global_id(0) * share;
    float16 total = 0;
    for (size_t i = first; i < first + share; i++) total += vload16(i, b) * vload16(i, c);
    float4 four = total.lo.lo + total.lo.hi + total.hi.lo + total.hi.hi;
    rows[get_global_id(0)] = four.x + four.y + four.z + four.w;
}

float group_sum(float own, local float *tree, uint id) {
    tree[id] = own;
    for (uint width = 128; width > 0; width /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (id < width) tree[id] += tree[id + width];
    }
    return tree[id];
}

kernel void strided(PARAMETERS) {
    local float tree[256];
    uint id = get_local_id(0);
    float4 total = 0;
    for (size_t i = get_global_id(0); i < n / 4; i += get_global_size(0))
        total += ((global const float4 *)b)[i] * ((global const float4 *)c)[i];
    float all = group_sum(total.x + total.y + total.z + total.w, tree, id);
    if (id == 0) rows[get_group_id(0)] = all;
}

kernel void finish(PARAMETERS) {
    local float tree[256];
    uint id = get_local_id(0);
    float total = 0;
    for (uint row = id; row < GROUPS; row += 256) total += rows[row];
    float all = group_sum(total, tree, id);
    if (id == 0) *sum = all;
}";

pub fn run(name: &str, queue: &Queue) -> Result<()> {
    let n = size(queue, 1 << 25, 1 << 28);
    let (b, c) = (random_floats(1, n), random_floats(2, n));
    let wanted = b.par_iter().zip(&c).map(|(&b, &c)| f64::from(b) * f64::from(c)).sum();
    let check = |sum: &[f32]| check_each(1, 1e-5, |_| (sum[0].into(), wanted));
    let job = Job { queue, inputs: &[&b, &c], output_len: 1, check: &check };

    let (sum, y, z) = (Buffer::new(1)?, Buffer::from_slice(&b), Buffer::from_slice(&c));
    let ours = job.ours(&sum, || {
        queue.submit(|h| {
            let (sum, b, c) = (h.reduction_from_identity(&sum, Plus), h.read(&y), h.read(&z));
            h.parallel_for(n, kernel!(|i| sum.combine(b[i] * c[i])))
        })
    });
    let peer = if queue.device().is_host() {
        job.by_rayon(|sum| sum[0] = by_rayon(&b, &c))
    } else {
        let plans = [("runs", 1), ("strided", 256)].map(|(kernel, group)| {
            vec![(kernel, Launch::line(GROUPS * group, group)), ("finish", Launch::line(256, 256))]
        });
        // SAFETY: both read below `n`, and write one of `GROUPS` rows for each group.
        unsafe { job.by_opencl(&format!("#define GROUPS {GROUPS}{SOURCE}"), n, GROUPS, plans.into())? }
    };
    Row { name, unit: "GB/s", repeats: 15, value: &|seconds| 8e-9 * n as f64 / seconds }.measure(ours, Some(peer))
}

fn by_rayon(b: &[f32], c: &[f32]) -> f32 {
    const CHUNK: usize = 1 << 16;
    // Sums side by side let the loop vectorise.
    const LANES: usize = 32;
    let chunk = |(b, c): (&[f32], &[f32])| {
        with_wide_instructions(
            #[inline(always)]
            || {
                let mut sums = [0.0; LANES];
                for (b, c) in b.as_chunks::<LANES>().0.iter().zip(c.as_chunks::<LANES>().0) {
                    for lane in 0..LANES {
                        sums[lane] = b[lane].mul_add(c[lane], sums[lane]);
                    }
                }
                sums.iter().sum::<f32>()
            },
        )
    };
    b.par_chunks(CHUNK).zip(c.par_chunks(CHUNK)).map(chunk).sum()
}
