//! The checks of lesson 7.

use crate::runner::{Hint, Lab, Verdict, bytes_moved, close, ensure};
use std::cell::RefCell;
use std::time::Duration;
use sycl_rs::{Result, prelude::*};

pub fn run_time(lab: &Lab, run_time: impl Fn(&dyn Fn() -> Result<Event>) -> Result<Duration>) -> Verdict {
    lab.on_both(|queue| {
        let (roots, launched) = (Buffer::<f32>::new(10_000)?, RefCell::new(None));
        let answer = run_time(&|| {
            let event = queue.parallel_for(roots.len(), kernel!(|i| roots[i] = (i as f32).sqrt()))?;
            launched.replace(Some(event.clone()));
            Ok(event)
        })?;
        // An event's times never change, so this compares two readings of one number.
        let truth = launched.take().ok_or("`launch` was never called.".to_string())?.profile()?.duration();
        ensure(answer == truth, format!("The answer is {answer:.1?}, but the kernel ran for {truth:.1?}."))
    })
    .hint("A stopwatch sees submitting and building, and if you wait, transfers too. Ask the event for its profile.")?;
    Ok(())
}

pub fn watch(lab: &Lab, watch: impl Fn(&Queue, &Buffer<f32>, usize, usize) -> Result<Vec<f32>>) -> Verdict {
    const STEPS: usize = 6;
    const LEN: usize = 2000;
    let trial = |queue: &Queue, len: usize| {
        let new_rod = || Buffer::from_iter((0..len).map(|i| if i == 700 { 84.0 } else { 100.0 }));
        // A first run keeps the building of the kernel out of the trace.
        watch(queue, &new_rod(), 700, STEPS)?;
        let rod = new_rod();
        let ((history, moved), _) = lab.trace(queue.device(), || bytes_moved(|| watch(queue, &rod, 700, STEPS)))?;
        close("history", &history, [52.0, 36.0, 28.0, 24.0, 22.0, 21.0]).map(|()| moved)
    };
    let (moved, size) = (lab.on(&Device::checker(), |queue| trial(queue, LEN))?, 4 * LEN);
    // A real GPU needs a longer rod to show anything in its trace.
    let is_real_gpu = lab.device.has(Aspect::Gpu) && !lab.device.has(Aspect::Checking);
    lab.on(&lab.device, |queue| trial(queue, if is_real_gpu { 1 << 22 } else { LEN }))?;
    ensure(
        moved < 2 * size,
        format!("{moved} bytes were transferred, to read {STEPS} numbers from a rod of {size} bytes."),
    )
    .hint("`host_read` brings the whole buffer to the host. A `window` can be read, or copied, by itself.")
}
