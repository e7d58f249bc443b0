//! Many radix-2 Fourier transforms, each by one group in local memory.

use crate::input::unit;
use crate::measure::{Row, checksum, median_ms};
use sycl_rs::prelude::*;

const STAGES: usize = 9;
const POINTS: usize = 1 << STAGES;
const GROUP: usize = POINTS / 2;

pub fn run(queue: &Queue, large: bool) -> Row {
    let batch = if large { 1 << 16 } else { 1 << 11 };
    let input: Buffer<[f32; 2]> = (0..batch * POINTS).map(|i| [unit(50, i) - 0.5, unit(51, i) - 0.5]).collect();
    let output = Buffer::<[f32; 2]>::new(batch * POINTS)?;
    let transform = |h: Handler<'_>| {
        let real = h.local::<f32, 1>(POINTS);
        let imaginary = h.local::<f32, 1>(POINTS);
        let butterflies = kernel!(
            #[contract]
            |item: NdItem<1>| {
                let first = item.group_id(0) * POINTS;
                let own = item.local_id(0);
                for at in [own, own + GROUP] {
                    let reversed = ((at as u32).reverse_bits() >> (32 - STAGES)) as usize;
                    let [re, im] = input[first + at];
                    real[reversed] = re;
                    imaginary[reversed] = im;
                }
                for stage in 0..STAGES {
                    item.barrier();
                    let half = 1 << stage;
                    let position = own & (half - 1);
                    let low = ((own >> stage) << (stage + 1)) + position;
                    let high = low + half;
                    let angle = -std::f32::consts::PI * position as f32 / half as f32;
                    let (sin, cos) = (angle.sin(), angle.cos());
                    let re = real[high] * cos - imaginary[high] * sin;
                    let im = real[high] * sin + imaginary[high] * cos;
                    real[high] = real[low] - re;
                    imaginary[high] = imaginary[low] - im;
                    real[low] += re;
                    imaginary[low] += im;
                }
                item.barrier();
                for at in [own, own + GROUP] {
                    output[first + at] = [real[at], imaginary[at]];
                }
            }
        );
        h.parallel_for(NdRange::new(batch * GROUP, GROUP), butterflies)
    };
    let ms = median_ms(queue, || queue.submit(transform).map(drop))?;
    Ok((ms, checksum(output.to_vec()?.into_iter().flatten())))
}
