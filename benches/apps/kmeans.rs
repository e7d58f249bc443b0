//! k-means: each point finds its nearest centre, and groups sum their points in local memory.

use crate::input::unit;
use crate::measure::{Row, checksum, median_ms};
use std::sync::atomic::Ordering::Relaxed;
use sycl_rs::prelude::*;

const FEATURES: usize = 8;
const CENTRES: usize = 32;
const GROUP: usize = 256;
const ITERATIONS: usize = 5;

pub fn run(queue: &Queue, large: bool) -> Row {
    let n = if large { 1 << 22 } else { 1 << 16 };
    let feature = |i: usize| unit(40, i % n % CENTRES * FEATURES + i / n) + 0.2 * unit(41, i);
    let points = Buffer::from_iter((0..FEATURES * n).map(feature)).reshape([FEATURES, n])?;
    let centres = Buffer::<f32, 2>::new([CENTRES, FEATURES])?;
    // The last column counts.
    let sums = Buffer::<f32, 2>::new([CENTRES, FEATURES + 1])?;
    let ms = median_ms(queue, || {
        queue.parallel_for([CENTRES, FEATURES], kernel!(|[c, f]| centres[[c, f]] = points[[f, c]]))?;
        for _ in 0..ITERATIONS {
            queue.fill(&sums, 0.0)?;
            queue.submit(|h| {
                let partial = h.local::<f32, 2>([CENTRES, FEATURES + 1]);
                let assign = kernel!(
                    #[contract]
                    |item: NdItem<1>| {
                        let point = item.global_id(0);
                        let own = item.local_id(0);
                        for at in (own..CENTRES * (FEATURES + 1)).step_by(GROUP) {
                            partial[[at / (FEATURES + 1), at % (FEATURES + 1)]] = 0.0;
                        }
                        item.barrier();
                        let mut best = 0;
                        let mut least = f32::INFINITY;
                        for c in 0..CENTRES {
                            let mut distance = 0.0;
                            for f in 0..FEATURES {
                                let difference = points[[f, point]] - centres[[c, f]];
                                distance += difference * difference;
                            }
                            if distance < least {
                                least = distance;
                                best = c;
                            }
                        }
                        for f in 0..FEATURES {
                            partial.atomic([best, f]).fetch_add(points[[f, point]], Relaxed);
                        }
                        partial.atomic([best, FEATURES]).fetch_add(1.0, Relaxed);
                        item.barrier();
                        for at in (own..CENTRES * (FEATURES + 1)).step_by(GROUP) {
                            let cell = [at / (FEATURES + 1), at % (FEATURES + 1)];
                            sums.atomic(cell).fetch_add(partial[cell], Relaxed);
                        }
                    }
                );
                h.parallel_for(NdRange::new(n, GROUP), assign)
            })?;
            let update = kernel!(|[c, f]| centres[[c, f]] = sums[[c, f]] / sums[[c, FEATURES]].max(1.0));
            queue.parallel_for([CENTRES, FEATURES], update)?;
        }
        Ok(())
    })?;
    Ok((ms, checksum(centres.to_vec()?)))
}
