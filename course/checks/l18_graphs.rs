//! The checks of lesson 18.

use crate::runner::{Hint, Lab, Verdict, close, ensure};
use sycl_rs::{CommandGraph, Result, prelude::*};

pub fn normalise(lab: &Lab, normalise: impl Fn(&Queue, &Buffer<f32>) -> Result<CommandGraph>) -> Verdict {
    const FRACTIONS: [f32; 4] = [0.25, 1.0, 0.5, 0.125];
    lab.on_both(|queue| {
        let values = Buffer::from(vec![1.0; FRACTIONS.len()]);
        let graph = normalise(queue, &values)?;
        // The second is less, which shows if a replay remembers the one before.
        for greatest in [8.0, 2.0] {
            let fresh = Buffer::from_iter(FRACTIONS.map(|fraction| fraction * greatest));
            queue.copy(&fresh, &values)?;
            queue.replay(&graph)?;
            close("values", &values.to_vec()?, FRACTIONS)?;
        }
        Ok(())
    })
    .hint("Reduce into a buffer with `h.reduction_from_identity`, as in lesson 12, and let `divide` read that.")?;
    Ok(())
}

pub fn fuse(lab: &Lab, fuse: impl Fn(&Queue, &Buffer<f32>, &Buffer<f32>) -> Result<CommandGraph>) -> Verdict {
    // Kernels over far fewer would be fused as steps, wherever they meet.
    const LEN: usize = 1 << 15;
    const KERNELS: usize = 3;
    let numbers = Vec::from_iter((0..LEN).map(|i| i as f32 / LEN as f32));
    let trial = |queue: &Queue| {
        let to = Buffer::new(LEN)?;
        let graph = fuse(queue, &Buffer::from_slice(&numbers), &to)?;
        queue.replay(&graph)?;
        close("to", &to.to_vec()?, numbers.iter().rev().map(|number| 0.5 * number.sqrt())).map(|()| graph)
    };
    let graph = lab.on(&Device::checker(), trial)?;
    lab.on(&lab.device, trial)?;
    lab.note(graph.explain());
    ensure(graph.commands() >= KERNELS, "Keep the three kernels. This task is to let the library fuse them.")?;
    let launches = graph.launches();
    ensure(launches == 1, format!("The graph takes {launches} launches. One is enough."))
        .hint("A part may read any element of a buffer that no part writes.")
}
