//! The heat equation on a square plate whose edges stay at room temperature, by explicit finite differences.

use std::ops::Range;
use sycl_rs::Result;
use sycl_rs::prelude::*;

pub const ROOM: f32 = 20.0;
pub const HOT: f32 = 100.0;
/// The diffusivity times the time step, over the area of a cell. Above 0.25 the scheme is unstable.
pub const RATE: f32 = 0.2;
/// A plate of this size takes 8 GiB on its device.
const MAX_SIZE: usize = 32_768;

pub fn check_size(size: usize) -> Result<(), String> {
    if (1..=MAX_SIZE).contains(&size) {
        Ok(())
    } else {
        Err(format!("--size must be from 1 to {MAX_SIZE}, not {size}"))
    }
}

/// The temperature at the start: a hot ring, a block and a bar. The host's check calls this too.
#[device]
pub fn initial(row: usize, col: usize, size: usize) -> f32 {
    // Thousandths of the side, at the middle of the cell.
    let (y, x) = ((1000 * row + 500) / size, (1000 * col + 500) / size);
    let ring = (170 * 170..290 * 290).contains(&(x.abs_diff(380).pow(2) + y.abs_diff(400).pow(2)));
    let block = (640..900).contains(&x) && (640..900).contains(&y);
    let bar = (800..860).contains(&x) && (100..520).contains(&y);
    if ring || block || bar { HOT } else { ROOM }
}

/// Some or all of the plate's rows, inside a frame one cell wide.
///
/// No step writes the frame. It holds the plate's edges, or copies of the rows of the strips above and below.
pub struct Strip {
    queue: Queue,
    pub now: Buffer<f32, 2>,
    next: Buffer<f32, 2>,
}

impl Strip {
    pub fn new(queue: &Queue, size: usize, rows: Range<usize>) -> Result<Self> {
        let (top, height) = (rows.start, rows.len());
        let (now, next) = (Buffer::new([height + 2, size + 2])?, Buffer::new([height + 2, size + 2])?);
        queue.fill(&now, ROOM)?;
        queue.fill(&next, ROOM)?;
        let start = kernel!(
            #[name = "start"]
            |[row, col]| now[[row + 1, col + 1]] = initial(top + row, col, size)
        );
        queue.parallel_for([height, size], start)?;
        Ok(Self { queue: queue.clone(), now, next })
    }

    /// Submits the next temperatures of these rows, which count from the strip's first.
    ///
    /// The accessors cover only the rows that it needs, so commands on the other rows can run at the same time.
    pub fn relax(&self, name: &str, rows: Range<usize>) -> Result<Event> {
        let (from, to) =
            (self.now.sub_buffer(rows.start..rows.end + 2)?, self.next.sub_buffer(rows.start + 1..=rows.end)?);
        let size = self.now.shape()[1] - 2;
        self.queue.submit(|h| {
            h.name(name);
            let (from, to) = (h.read(&from), h.write(&to));
            let diffuse = kernel!(|[row, col]| {
                let (y, x) = (row + 1, col + 1);
                let around = from[[y - 1, x]] + from[[y + 1, x]] + from[[y, x - 1]] + from[[y, x + 1]];
                to[[row, x]] = from[[y, x]] + RATE * (around - 4.0 * from[[y, x]]);
            });
            h.parallel_for([rows.len(), size], diffuse)
        })
    }

    /// Ends a step, once every row has been submitted. It swaps two handles, and waits for nothing.
    pub fn swap(&mut self) {
        std::mem::swap(&mut self.now, &mut self.next);
    }

    /// Waits for the last step, and returns the temperatures without the frame.
    pub fn cells(&self) -> Result<Vec<f32>> {
        self.now.window(self.now.shape().map(|side| 1..side - 1)).to_vec()
    }
}
