//! Answers to lesson 13. `cargo lesson 13 --solution` runs them.

use crate::given::{bands, mandelbrot};
use sycl_rs::{Result, prelude::*};

/// Sub-buffers that do not overlap have no dependency between them.
pub fn render(queues: &[Queue], picture: &Buffer<u8, 2>) -> Result<()> {
    for (queue, band) in bands(queues, picture.shape()[0]) {
        let (top, part) = (band.start, picture.sub_buffer(band)?);
        queue.parallel_for(
            part.shape(),
            kernel!(
                #[name = "band"]
                |[row, col]| {
                    part[[row, col]] = mandelbrot(top + row, col);
                }
            ),
        )?;
    }
    Ok(())
}

/// A device reads its band and one cell on each side. It wrote the band itself, so only those two cells travel.
pub fn diffuse(queues: &[Queue], rod: Vec<u32>, steps: usize) -> Result<Vec<u32>> {
    let n = rod.len();
    let (mut old, mut new) = (Buffer::from(rod), Buffer::<u32>::new(n)?);
    for _ in 0..steps {
        for (queue, band) in bands(queues, n) {
            let with_halo = band.start.saturating_sub(1)..(band.end + 1).min(n);
            // A window's indices begin at zero.
            let start = band.start - with_halo.start;
            queue.submit(|h| {
                let (old, new) = (h.read(old.window(with_halo)), h.write_no_init(new.window(band.clone())));
                h.parallel_for(
                    band.len(),
                    kernel!(
                        #[name = "diffuse"]
                        |i| {
                            let at = start + i;
                            new[i] = (old[at.saturating_sub(1)] + old[at] + old[(at + 1).min(old.len() - 1)]) / 3;
                        }
                    ),
                )
            })?;
        }
        (old, new) = (new, old);
    }
    old.to_vec()
}
