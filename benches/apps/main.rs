//! Twelve applications in plain, safe code, not tuned for any device: `cargo bench --bench apps [-- ROW...]`.
//!
//! Each prints its time, and a checksum of its result. `scripts/compare --bench apps` holds both against those of the same
//! application in SYCL or CUDA, from `benches/peers`. A GPU gets larger sizes.

mod bfs;
mod cg;
mod fft;
mod input;
mod join;
mod kmeans;
mod lbm;
mod md;
mod measure;
mod nw;
mod paths;
mod pipeline;
#[path = "../suite/rows.rs"]
mod rows;
mod softmax;
mod spmv;

use sycl_rs::{Aspect, Queue};

type Result<T, E = Box<dyn std::error::Error>> = std::result::Result<T, E>;

const JOBS: &[(&str, rows::Job)] = &[
    ("spmv", |name, queue| report(name, queue, spmv::run)),
    ("cg", |name, queue| report(name, queue, cg::run)),
    ("lbm", |name, queue| report(name, queue, lbm::run)),
    ("softmax", |name, queue| report(name, queue, softmax::run)),
    ("nw", |name, queue| report(name, queue, nw::run)),
    ("pipeline", |name, queue| report(name, queue, pipeline::run)),
    ("paths", |name, queue| report(name, queue, paths::run)),
    ("kmeans", |name, queue| report(name, queue, kmeans::run)),
    ("fft", |name, queue| report(name, queue, fft::run)),
    ("md", |name, queue| report(name, queue, md::run)),
    ("bfs", |name, queue| report(name, queue, bfs::run)),
    ("join", |name, queue| report(name, queue, join::run)),
];

fn report(name: &str, queue: &Queue, application: fn(&Queue, bool) -> measure::Row) -> Result<()> {
    let (ms, checksum) = application(queue, queue.device().has(Aspect::Gpu))?;
    println!("{name} {ms:.3} ms");
    println!("{name} {checksum:.6e} checksum");
    Ok(())
}

fn main() -> std::process::ExitCode {
    rows::main(JOBS)
}
