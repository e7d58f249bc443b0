//! The checks of lesson 3.

use crate::runner::{Hint, Lab, Verdict, close, ensure, same};
use sycl_rs::{Result, prelude::*};

pub fn squares(lab: &Lab, squares: impl Fn(&Queue, &Buffer<u32>) -> Result<Event>) -> Verdict {
    let report = lab.on_both(|queue| {
        let table = Buffer::from(vec![7; 1024]);
        squares(queue, &table)?;
        same("table", &table.to_vec()?, (0..1024).map(|i| i * i))
    })?;
    let bytes: u64 = report.needless_transfers().iter().map(|upload| upload.bytes()).sum();
    ensure(bytes == 0, format!("{bytes} bytes were uploaded, only to be overwritten.")).hint(
        "`h.write` keeps the elements that a kernel leaves alone, so it must fetch them. This kernel leaves none.",
    )
}

pub fn mute(lab: &Lab, mute: impl Fn(&Queue, &Buffer<i32>, usize) -> Result<Event>) -> Verdict {
    lab.on_both(|queue| {
        let samples = Buffer::from_iter(1..=1000);
        mute(queue, &samples, 100)?;
        same("samples", &samples.to_vec()?, (1..=1000).map(|sample| if sample <= 100 { 0 } else { sample }))
    })
    .hint(
        "`write_no_init` gives up all the old contents of what it is given. Keep them, or give it only a `window`.",
    )?;
    Ok(())
}

pub fn normalise(lab: &Lab, normalise: impl Fn(&Queue, &Buffer<f32>) -> Result<Vec<f32>>) -> Verdict {
    lab.on_both(|queue| {
        let values = Buffer::from(vec![2.0, 8.0, 4.0, 1.0]);
        close("values", &normalise(queue, &values)?, [0.25, 1.0, 0.5, 0.125])
    })
    .hint("A host accessor holds back writers until it is dropped, and a variable lives to the end of its block.")?;
    Ok(())
}
