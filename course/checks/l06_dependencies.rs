//! The checks of lesson 6.

use crate::runner::{Hint, Lab, Verdict, ensure, same};
use std::sync::mpsc::{self, Sender};
use sycl_rs::{Result, prelude::*};

pub fn diamond(lab: &Lab, diamond: impl Fn(&Queue, &Buffer<u32>) -> Result<Event>) -> Verdict {
    lab.on_both(|queue| {
        let sum = Buffer::new(1000)?;
        let ((), graph) = lab.trace(queue.device(), || diamond(queue, &sum)?.wait())?;
        same("sum", &sum.to_vec()?, (0..1000).map(|i| 2 * i + i * i))?;
        graph
            .ensure_independent(graph.find("double")?, graph.find("square")?)
            .hint("The graph follows what the accessors declare, and not what the kernels do. Neither writes `seed`.")
    })?;
    Ok(())
}

pub fn notify(lab: &Lab, notify: impl Fn(&Queue, &Buffer<u32>, &Buffer<u32>, Sender<()>) -> Result<Event>) -> Verdict {
    lab.on_both(|queue| {
        let (full, preview, (done, heard)) = (Buffer::new(4096)?, Buffer::new(64)?, mpsc::channel());
        let ((), graph) =
            lab.trace(queue.device(), || notify(queue, &full, &preview, done).and_then(|_| queue.wait()))?;
        let task = graph.find("notify")?;
        graph
            .ensure_follows(task, graph.find("preview")?)
            .hint("Give the kernel's event to `h.depends_on`, which unlike a `wait` leaves the host free.")?;
        graph
            .ensure_independent(task, graph.find("full")?)
            .hint("A barrier orders the whole queue. An event orders one command.")?;
        ensure(heard.try_recv().is_ok(), "Nothing was sent on `done`.")?;
        same("full", &full.to_vec()?, [1; 4096])?;
        same("preview", &preview.to_vec()?, [1; 64])
    })?;
    Ok(())
}
