//! The checks of lesson 5.

use crate::given::collatz_step;
use crate::runner::{Hint, Lab, Verdict, bytes_moved, ensure, same};
use std::sync::mpsc::{self, Sender};
use sycl_rs::{Result, prelude::*};

pub fn collatz(lab: &Lab, collatz: impl Fn(&Queue, &mut [u32], usize) -> Result<()>) -> Verdict {
    const STEPS: usize = 10;
    lab.on_both(|queue| {
        let mut numbers = Vec::from_iter(1..=1000);
        let ((), moved) = bytes_moved(|| collatz(queue, &mut numbers, STEPS))?;
        same("numbers", &numbers, (1..=1000).map(|n| (0..STEPS).fold(n, |n, _| collatz_step(n))))
            .hint("Nothing is copied for you here: copy in before the first step, and out after the last.")?;
        ensure(moved <= 8000, format!("{moved} bytes were transferred. There and back once is 8000."))
            .hint("Device memory keeps its contents from one kernel to the next.")
    })?;
    Ok(())
}

pub fn count_up(lab: &Lab, count_up: impl Fn(&Device, &Usm<u32>, usize, Sender<usize>) -> Result<()>) -> Verdict {
    lab.on_both(|queue| {
        let (counters, (progress, heard)) = (queue.malloc_shared(100)?, mpsc::channel());
        let ((), graph) = lab.trace(queue.device(), || count_up(queue.device(), &counters, 3, progress))?;
        (1..graph.commands.len()).try_for_each(|command| graph.ensure_follows(command, command - 1)).hint(
            "They share no memory. Build the queue with `in_order()`, which unlike a `wait` leaves the host free.",
        )?;
        same("counters", &counters.to_vec()?, [3; 100])?;
        same("progress", &Vec::from_iter(heard.try_iter()), 0..3)
    })?;
    Ok(())
}
