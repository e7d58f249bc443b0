//! Sobel's edge detector, as five commands:
//!
//! ```text
//!                 +-> gradient x -+
//! grey -> blur ---+               +-> magnitude
//!                 +-> gradient y -+
//! ```
//!
//! Nothing here states that order. It follows from the buffers that each command reads and writes, and the two
//! gradients, which only read what they share, are free to run at the same time.

use crate::{Pixel, Timeline};
use sycl_rs::Result;
use sycl_rs::prelude::*;

type Weights = [[f32; 3]; 3];

const BLUR: Weights = [[0.0625, 0.125, 0.0625], [0.125, 0.25, 0.125], [0.0625, 0.125, 0.0625]];
const SOBEL_X: Weights = [[-1.0, 0.0, 1.0], [-2.0, 0.0, 2.0], [-1.0, 0.0, 1.0]];
const SOBEL_Y: Weights = [[-1.0, -2.0, -1.0], [0.0, 0.0, 0.0], [1.0, 2.0, 1.0]];

/// Submits the commands, and returns the buffer that will hold the strength of the edge at each pixel.
pub fn find_edges(queue: &Queue, picture: &Buffer<Pixel, 2>, timeline: &mut Timeline) -> Result<Buffer<u8, 2>> {
    let shape = picture.shape();
    let plane = || Buffer::<f32, 2>::new(shape);
    let (grey, blurred, dx, dy) = (plane()?, plane()?, plane()?, plane()?);
    let edges = Buffer::<u8, 2>::new(shape)?;

    timeline.push(("grey", to_grey(queue, picture, &grey)?));
    timeline.push(("blur", filter(queue, "blur", BLUR, &grey, &blurred)?));
    timeline.push(("gradient x", filter(queue, "gradient x", SOBEL_X, &blurred, &dx)?));
    timeline.push(("gradient y", filter(queue, "gradient y", SOBEL_Y, &blurred, &dy)?));
    timeline.push(("magnitude", magnitude(queue, &dx, &dy, &edges)?));
    Ok(edges)
}

fn to_grey(queue: &Queue, picture: &Buffer<Pixel, 2>, grey: &Buffer<f32, 2>) -> Result<Event> {
    queue.submit(|h| {
        h.name("grey");
        // Accessors say how the command uses each buffer. With `no_init`, old contents need not reach the device.
        let (picture, grey) = (h.read(picture), h.write_no_init(grey));
        h.parallel_for(grey.shape(), kernel!(|at| grey[at] = brightness(picture[at])))
    })
}

/// From 0 to 1. Transparency shows mid-grey, so that both black and white shapes on it have an outline.
#[device]
fn brightness([red, green, blue, opacity]: Pixel) -> f32 {
    let luma = (0.299 * red as f32 + 0.587 * green as f32 + 0.114 * blue as f32) / 65535.0;
    0.5 + (luma - 0.5) * (opacity as f32 / 65535.0)
}

/// A weighted sum of each pixel's neighbours. Beyond the border, the border repeats.
fn filter(queue: &Queue, name: &str, weights: Weights, from: &Buffer<f32, 2>, to: &Buffer<f32, 2>) -> Result<Event> {
    let [height, width] = from.shape();
    queue.submit(|h| {
        h.name(name);
        let (from, to) = (h.read(from), h.write_no_init(to));
        let weigh = kernel!(|[y, x]| {
            let mut sum = 0.0;
            for i in 0..3 {
                for j in 0..3 {
                    let (row, column) = ((y + i).clamp(1, height) - 1, (x + j).clamp(1, width) - 1);
                    sum += weights[i][j] * from[[row, column]];
                }
            }
            to[[y, x]] = sum;
        });
        h.parallel_for([height, width], weigh)
    })
}

fn magnitude(queue: &Queue, dx: &Buffer<f32, 2>, dy: &Buffer<f32, 2>, edges: &Buffer<u8, 2>) -> Result<Event> {
    queue.submit(|h| {
        h.name("magnitude");
        let (dx, dy, edges) = (h.read(dx), h.read(dy), h.write_no_init(edges));
        // As anywhere in Rust, the cast saturates.
        let length = kernel!(|at| edges[at] = ((dx[at] * dx[at] + dy[at] * dy[at]).sqrt() * 255.0 + 0.5) as u8);
        h.parallel_for(edges.shape(), length)
    })
}
