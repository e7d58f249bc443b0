//! The checks of lesson 1.

use super::inputs::{PICTURE, cells};
use crate::runner::{Hint, Lab, Verdict, ensure, same};
use sycl_rs::{Result, prelude::*};

pub fn saxpy(lab: &Lab, saxpy: impl Fn(&Queue, f32, &Buffer<f32>, &Buffer<f32>) -> Result<Event>) -> Verdict {
    const N: usize = 1000;
    let report = lab.on_both(|queue| {
        let (x, y) = (Buffer::from_iter((0..N).map(|i| i as f32)), Buffer::from(vec![10.0; N]));
        saxpy(queue, 0.5, &x, &y)?;
        same("y", &y.to_vec()?, (0..N).map(|i| 10.0 + 0.5 * i as f32))
    });
    let report = report.hint("Each work-item should handle the one element that its id names, with no loop.")?;
    let items: u64 = report.kernels().iter().map(|kernel| kernel.work_items() / kernel.launches()).sum();
    ensure(items >= N as u64, format!("The numbers are right, but a launch has only {items} of {N} work-items."))
        .hint("`queue.parallel_for(n, kernel!(|i| ..))` runs its body once for each `i` below `n`.")
}

pub fn rings(lab: &Lab, rings: impl Fn(&Queue, &Buffer<u8, 2>) -> Result<Event>) -> Verdict {
    let shade = |[row, col]: [usize; 2]| {
        let distance = (row.abs_diff(PICTURE[0] / 2).pow(2) + col.abs_diff(PICTURE[1] / 2).pow(2)).isqrt();
        if distance % 16 < 8 { 255 } else { 0 }
    };
    lab.on_both(|queue| {
        let picture = Buffer::new(PICTURE)?;
        rings(queue, &picture)?;
        let pixels = picture.to_vec()?;
        lab.save_picture(".png", PICTURE, &pixels)?;
        same("picture", &pixels, cells(PICTURE).map(shade))
    })
    .hint("Use the row too. `abs_diff` cannot overflow, and `isqrt` is a square root that rounds down.")?;
    Ok(())
}
