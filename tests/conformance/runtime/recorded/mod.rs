//! Recorded graphs.

mod failure;
mod fusion;
mod random;
mod refusals;
mod replays;

use super::*;
use sycl_rs::CommandGraph;

/// Asserts how many launches a graph has, and that its explanation has these words.
#[track_caller]
fn assert_launches(graph: &CommandGraph, launches: usize, words: &str) {
    let explanation = graph.explain();
    assert!(graph.launches() == launches && explanation.contains(words), "{explanation}");
}

/// Adds to every element. It has no check in any build.
fn add(queue: &Queue, cells: &Buffer<u32>, amount: u32) -> Result<Event> {
    queue.parallel_for(cells.len(), kernel!(|i| cells[i] = cells[i].wrapping_add(amount)))
}

fn double(queue: &Queue, cells: &Buffer<u32>) -> Result<Event> {
    queue.parallel_for(cells.len(), kernel!(|i| cells[i] = cells[i].wrapping_mul(2)))
}
