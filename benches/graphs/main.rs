//! Recorded graphs against plain submission: `cargo bench --bench graphs [-- ROW...]`.
//!
//! The rows do what the applications of the same names do. `scripts/compare --bench graphs` adds their peers. A row that ends
//! in `_plain` submits the same commands one by one.

#[expect(dead_code, reason = "the applications use the rest")]
#[path = "../apps/input.rs"]
mod input;
#[path = "../apps/measure.rs"]
mod measure;
mod programs;
mod recording;
#[path = "../suite/rows.rs"]
mod rows;

use measure::median_ms;
use sycl_rs::{Aspect, Queue};

type Result<T, E = Box<dyn std::error::Error>> = std::result::Result<T, E>;

const JOBS: &[(&str, rows::Job)] = &[
    ("chain", |name, queue| report(name, queue, programs::chain)),
    ("pipeline", |name, queue| report(name, queue, programs::pipeline)),
    ("nw", |name, queue| report(name, queue, programs::nw)),
    ("cg", |name, queue| report(name, queue, programs::cg)),
    ("record_steps", recording::steps),
    ("record_elements", recording::elements),
    ("record_many", recording::many),
];

/// How a program's commands reach the device.
#[derive(Clone, Copy)]
enum Way {
    Plain,
    Replayed,
}

impl Way {
    /// The time of running the commands this many times. A recording is made before the clock starts.
    fn time(
        self,
        queue: &Queue,
        repeats: usize,
        mut commands: impl FnMut(&Queue) -> sycl_rs::Result<()>,
    ) -> sycl_rs::Result<f64> {
        match self {
            Self::Plain => median_ms(queue, || (0..repeats).try_for_each(|_| commands(queue))),
            Self::Replayed => {
                let graph = queue.record(commands)?;
                median_ms(queue, || (0..repeats).try_for_each(|_| queue.replay(&graph).map(drop)))
            }
        }
    }
}

fn report(name: &str, queue: &Queue, program: fn(&Queue, bool, Way) -> measure::Row) -> Result<()> {
    let large = queue.device().has(Aspect::Gpu);
    let (plain_ms, plain_checksum) = program(queue, large, Way::Plain)?;
    let (ms, checksum) = program(queue, large, Way::Replayed)?;
    if checksum != plain_checksum {
        return Err(format!("the replay's checksum is {checksum}, not {plain_checksum}").into());
    }
    println!("{name} {ms:.4} ms");
    println!("{name}_plain {plain_ms:.4} ms");
    println!("{name} {checksum:.6e} checksum");
    Ok(())
}

fn main() -> std::process::ExitCode {
    rows::main(JOBS)
}
