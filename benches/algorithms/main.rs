//! The algorithms of `sycl-rs-kernels` beside their peers: `cargo bench --bench algorithms [-- ROW...]`.
//!
//! It runs on the default device and prints rows as the suite does. The peers in this program are a copy on the same
//! device, CLBlast on the same CPU driver, and plain Rust. `scripts/compare gpu --bench algorithms` adds CUB and cuBLAS.
//! Every result is checked before its row is printed.

mod clblast;
mod matrices;
mod sequences;

#[path = "../suite/input.rs"]
mod input;
#[allow(dead_code, reason = "the suite uses the rest")]
#[path = "../suite/measure.rs"]
mod measure;
#[allow(dead_code, reason = "the suite uses the rest")]
#[path = "../suite/opencl.rs"]
mod opencl;
#[path = "../suite/rows.rs"]
mod rows;

use measure::{Peer, Row, side};
use sycl_rs::{Aspect, Event, Queue, bf16, f16};

type Result<T, E = Box<dyn std::error::Error>> = std::result::Result<T, E>;

const JOBS: &[(&str, rows::Job)] = &[
    ("reduce", sequences::reduce::<f32>),
    ("reduce_u32", sequences::reduce::<u32>),
    ("scan", sequences::scan::<f32>),
    ("scan_u32", sequences::scan::<u32>),
    ("sort", sequences::sort),
    ("sort_pairs", sequences::sort_pairs),
    ("sort_by", sequences::sort_by),
    ("select", sequences::select),
    ("reduce_by_key", sequences::reduce_by_key),
    ("histogram", sequences::histogram),
    ("argmin", sequences::argmin),
    ("random", sequences::random),
    ("transpose", matrices::transpose),
    ("gemm", matrices::gemm_f32),
    ("gemm_odd", matrices::gemm_odd),
    ("gemm_f64", matrices::gemm_f64),
    ("gemm_f16", matrices::gemm_half::<f16>),
    ("gemm_f16_large", matrices::gemm_half_large::<f16>),
    ("gemm_f16_odd", matrices::gemm_half_odd::<f16>),
    ("gemm_bf16", matrices::gemm_half::<bf16>),
    ("gemm_bf16_large", matrices::gemm_half_large::<bf16>),
];

const REPEATS: usize = 9;

fn is_gpu(queue: &Queue) -> bool {
    queue.device().has(Aspect::Gpu)
}

/// The calls in one timed run. A GPU gets several, so that the wait at the end, which its peers' device timers do not
/// see, counts for little.
fn calls(queue: &Queue) -> usize {
    if is_gpu(queue) { 16 } else { 1 }
}

/// Makes one run's calls, and waits for them.
fn repeat(queue: &Queue, call: impl Fn() -> sycl_rs::Result<Event>) -> Result<()> {
    let events = (0..calls(queue)).map(|_| call()).collect::<Result<Vec<_>, _>>()?;
    Ok(Event::wait_all(&events)?)
}

/// Prints the billions of units of `work` that `call` does in a second.
fn measure(
    (name, queue): (&str, &Queue),
    (work, unit): (usize, &str),
    call: impl Fn() -> sycl_rs::Result<Event>,
    is_right: impl Fn() -> Result<bool>,
    peer: Option<Peer>,
) -> Result<()> {
    let row = Row { name, unit, repeats: REPEATS, value: &|seconds| (work * calls(queue)) as f64 / seconds / 1e9 };
    row.measure(side((), |()| repeat(queue, &call), |(), _| expect(is_right()?)), peer)
}

fn expect(is_right: bool) -> Result<()> {
    if is_right { Ok(()) } else { Err("its result differs from plain Rust's".into()) }
}

fn main() -> std::process::ExitCode {
    rows::main(JOBS)
}
