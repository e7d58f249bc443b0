//! One time step of a strip, with the exchange of its outer rows hidden behind the kernel for its interior.
//!
//! No command names another. Their accessors alone give this graph:
//!
//! ```text
//! exchange --> border --> the next exchange
//! interior ------------> the next interior and border
//! ```
//!
//! Each exchange thus follows the one before, so `MPI_THREAD_SERIALIZED` is enough and messages need no tags, as long as
//! the main thread leaves MPI alone until it has waited for the queue.

use crate::plate::Strip;
use crate::traffic::{RECEIVED, SENT};
use mpi::request::WaitGuard;
use mpi::topology::SimpleCommunicator;
use mpi::traits::*;
use sycl_rs::Result;
use sycl_rs::prelude::*;

/// Submits a step, and waits for nothing.
pub fn step(queue: &Queue, strip: &mut Strip) -> Result<()> {
    let height = strip.now.shape()[0] - 2;
    let row = |y: usize| strip.now.sub_buffer(y..=y);
    let (outer, frame) = ([row(1)?, row(height)?], [row(0)?, row(height + 1)?]);
    queue.submit(|h| {
        h.name("exchange");
        // Only these four rows travel between the device and the host.
        let views = (outer.each_ref().map(|row| h.read(row)), frame.each_ref().map(|row| h.write(row)));
        h.host_task(views, |(outer, frame)| exchange(outer, frame))
    })?;

    if height > 2 {
        strip.relax("interior", 1..height - 1)?;
    }
    strip.relax("border", 0..1)?;
    if height > 1 {
        strip.relax("border", height - 1..height)?;
    }
    strip.swap();
    Ok(())
}

/// Swaps rows with the ranks above and below. Where there is none, the frame is the plate's edge and keeps its values.
fn exchange(outer: [&[f32]; 2], frame: [&mut [f32]; 2]) {
    let world = SimpleCommunicator::world();
    let neighbours = [world.rank() - 1, world.rank() + 1];
    mpi::request::scope(|scope| {
        // Dropping these waits for them, once all have begun.
        let mut pending = Vec::new();
        for ((rank, ours), theirs) in neighbours.into_iter().zip(outer).zip(frame) {
            if (0..world.size()).contains(&rank) {
                SENT.add(ours);
                RECEIVED.add(theirs);
                let neighbour = world.process_at_rank(rank);
                pending.push(WaitGuard::from(neighbour.immediate_receive_into(scope, theirs)));
                pending.push(WaitGuard::from(neighbour.immediate_send(scope, ours)));
            }
        }
    });
}
