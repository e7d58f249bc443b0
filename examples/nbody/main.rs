//! Moves a cloud of bodies under its own gravity: `cargo run --release --example nbody -- --help`.
//!
//! The kernels are in `gravity.rs`: start reading there.

mod check;
mod gravity;
#[cfg(test)]
mod tests;

use gravity::System;
use std::process::ExitCode;
use std::time::Instant;
use sycl_rs::prelude::*;

type Result<T, E = Box<dyn std::error::Error>> = std::result::Result<T, E>;

/// A step takes time in proportion to the square of this.
const MAX_BODIES: usize = 1 << 22;

/// Moves a cloud of bodies under its own gravity, on the device that SYCL_RS_DEVICE picks.
#[derive(argh::FromArgs)]
#[argh(help_triggers("-h", "--help"))]
struct Options {
    /// the number of bodies (default 8192)
    #[argh(option, default = "8192")]
    bodies: usize,
    /// the number of time steps (default 20)
    #[argh(option, default = "20")]
    steps: u32,
}

fn main() -> ExitCode {
    match run(&argh::from_env()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("nbody: {error}");
            ExitCode::FAILURE
        }
    }
}

fn run(&Options { bodies, steps }: &Options) -> Result<()> {
    if !(2..=MAX_BODIES).contains(&bodies) {
        return Err(format!("--bodies must be from 2 to {MAX_BODIES}, not {bodies}").into());
    }
    if steps == 0 {
        return Err("--steps must be at least 1".into());
    }
    let queue = Queue::new()?;
    println!("{bodies} bodies on {}", queue.device());
    let (positions, velocities) = cloud(bodies);
    let system = System::new(&queue, positions, velocities)?;
    let before = check::energy(&system)?;

    // The first step builds kernels, so it is timed only if it is the only one.
    let untimed = u32::from(steps > 1);
    system.advance(untimed)?;
    let start = Instant::now();
    system.advance(steps - untimed)?;
    let seconds = start.elapsed().as_secs_f64() / f64::from(steps - untimed);

    check::forces(&system)?;
    let drift = check::drift(before, check::energy(&system)?)?;
    println!("{:.3} ms a step, {:.3} billion pairs a second", 1e3 * seconds, (bodies as f64).powi(2) / seconds / 1e9);
    println!("after step {steps}, the forces agree with plain Rust in f64, and the energy has drifted by {drift:.1e}");
    Ok(())
}

/// A ball of radius 1 and mass about 1 that turns about the z axis: the same one in every run.
fn cloud(bodies: usize) -> (Vec<Float4>, Vec<Float3>) {
    let mut random = fastrand::Rng::with_seed(1);
    std::iter::repeat_with(|| std::array::from_fn(|_| 2.0 * random.f32() - 1.0))
        .filter(|&[x, y, z, _]| Float3::new(x, y, z).length() <= 1.0)
        .map(|[x, y, z, weight]| {
            (Float4::new(x, y, z, (1.0 + weight / 2.0) / bodies as f32), Float3::new(-y, x, 0.0) / 2.0)
        })
        .take(bodies)
        .unzip()
}
