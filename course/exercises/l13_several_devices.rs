//! Lesson 13: read docs/course/13-several-devices.md, then run `cargo lesson 13`.

use crate::given::{bands, mandelbrot};
use sycl_rs::{Result, prelude::*};

/// Paints the Mandelbrot set. Each queue takes a band of rows, and all should work at the same time.
pub fn render(queues: &[Queue], picture: &Buffer<u8, 2>) -> Result<()> {
    let [rows, cols] = picture.shape();
    for (queue, band) in bands(queues, rows) {
        let top = band.start;
        // Exercise: the devices take turns, because each kernel claims the whole picture.
        queue.parallel_for(
            [band.len(), cols],
            kernel!(
                #[name = "band"]
                |[row, col]| {
                    picture[[top + row, col]] = mandelbrot(top + row, col);
                }
            ),
        )?;
    }
    Ok(())
}

/// Spreads heat along a rod for `steps` steps, with a band of it on each queue. Returns the last state.
pub fn diffuse(queues: &[Queue], rod: Vec<u32>, steps: usize) -> Result<Vec<u32>> {
    let n = rod.len();
    let (mut old, mut new) = (Buffer::from(rod), Buffer::<u32>::new(n)?);
    for _ in 0..steps {
        for (queue, band) in bands(queues, n) {
            let start = band.start;
            queue.submit(|h| {
                // Exercise: in every step, each device fetches the whole rod. Ask only for what its band needs.
                let (old, new) = (h.read(&old), h.write_no_init(new.window(band.clone())));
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
