//! Renders the Mandelbrot set on the device, for when there is no photo.

use crate::{Pixel, Timeline};
use sycl_rs::Result;
use sycl_rs::prelude::*;

const MAX_STEPS: u32 = 200;

/// Submits the command, and returns the buffer that will hold the picture.
pub fn render(queue: &Queue, [height, width]: [usize; 2], timeline: &mut Timeline) -> Result<Buffer<Pixel, 2>> {
    let picture = Buffer::<Pixel, 2>::new([height, width])?;
    let scale = 3.2 / width as f32;
    // A kernel can also capture a buffer itself, with no accessor.
    let paint = kernel!(
        #[name = "mandelbrot"]
        |[y, x]| {
            let (re, im) = (x as f32 * scale - 2.3, (y as f32 - height as f32 / 2.0) * scale);
            let shade = match escape_time(re, im) {
                Some(steps) => 65535 - (steps % 8) as u16 * 6000,
                None => 0,
            };
            picture[[y, x]] = [shade, shade, shade / 2, u16::MAX];
        }
    );
    timeline.push(("mandelbrot", queue.parallel_for([height, width], paint)?));
    Ok(picture)
}

/// The step at which the orbit of `re + im i` leaves the circle of radius 2, if it does.
#[device]
fn escape_time(re: f32, im: f32) -> Option<u32> {
    let (mut x, mut y) = (0.0, 0.0);
    for step in 0..MAX_STEPS {
        (x, y) = (x * x - y * y + re, 2.0 * x * y + im);
        if x * x + y * y > 4.0 {
            return Some(step);
        }
    }
    None
}
