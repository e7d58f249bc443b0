//! Grades a picture's pixels in four array-style steps: submitted one by one, and then as a recorded graph.
//!
//! `cargo run --release --example fusion` prints both times, and what the graph fused.

use std::time::{Duration, Instant};
use sycl_rs::Result;
use sycl_rs::prelude::*;

const FRAMES: u32 = 20;

/// Ordinary code, which makes a new array at each step and knows nothing of graphs.
fn grade(queue: &Queue, pixels: &Buffer<u8>, graded: &Buffer<u8>) -> Result<()> {
    let n = pixels.len();
    let [light, exposed, toned] = [Buffer::<f32>::new(n)?, Buffer::new(n)?, Buffer::new(n)?];
    queue.parallel_for(
        n,
        kernel!(
            #[name = "decode"]
            |i| light[i] = (pixels[i] as f32 / 255.0).powi(2)
        ),
    )?;
    queue.parallel_for(
        n,
        kernel!(
            #[name = "expose"]
            |i| exposed[i] = 2.5 * light[i]
        ),
    )?;
    queue.parallel_for(
        n,
        kernel!(
            #[name = "tone"]
            |i| toned[i] = exposed[i] / (1.0 + exposed[i])
        ),
    )?;
    queue.parallel_for(
        n,
        kernel!(
            #[name = "encode"]
            |i| graded[i] = (255.0 * toned[i].sqrt()) as u8
        ),
    )?;
    Ok(())
}

/// The time for one frame, after a first that builds the kernels.
fn time(queue: &Queue, frame: impl Fn() -> Result<()>) -> Result<Duration> {
    frame()?;
    queue.wait()?;
    let start = Instant::now();
    for _ in 0..FRAMES {
        frame()?;
    }
    queue.wait()?;
    Ok(start.elapsed() / FRAMES)
}

/// Returns the graph's explanation.
fn compare(n: usize) -> Result<String> {
    let queue = Queue::new()?;
    let pixels = Buffer::from_iter((0..n).map(|i| i as u8));
    let (plain, replayed) = (Buffer::new(n)?, Buffer::new(n)?);

    let plain_time = time(&queue, || grade(&queue, &pixels, &plain))?;
    let graph = queue.record(|recording| grade(recording, &pixels, &replayed))?;
    let replay_time = time(&queue, || queue.replay(&graph).map(drop))?;

    assert!(plain.to_vec()? == replayed.to_vec()?, "fusion changes no bit");
    println!("one by one: {plain_time:.2?} a frame\nreplayed:   {replay_time:.2?} a frame\n");
    Ok(graph.explain())
}

fn main() -> Result<()> {
    print!("{}", compare(3840 * 2160)?);
    Ok(())
}

#[test]
fn the_four_steps_become_one_launch() -> Result<()> {
    let explanation = compare(1000)?;
    assert!(explanation.starts_with("4 commands in 1 launch") && explanation.contains("`toned` is never allocated"));
    Ok(())
}
