//! sycl-rs as a user writes it, beside the same work written by hand: `cargo bench --bench suite [-- ROW...]`.
//!
//! It runs on the default device and prints one `name value unit` line a row. Each row `ROW` is followed by its peer,
//! `ROW_opencl` or on the host device `ROW_rayon`, and by `ROW_vs_PEER`: our speed over the peer's, so above 1 is a win.
//! Every result is checked before its row is printed.

mod arrays;
mod commands;
mod dot;
mod first_launch;
mod input;
mod launches;
mod matmul;
mod measure;
mod nbody;
mod opencl;
mod rows;
mod stencil;
mod transfers;
mod triad;

type Result<T, E = Box<dyn std::error::Error>> = std::result::Result<T, E>;

const JOBS: &[(&str, rows::Job)] = &[
    ("chain", commands::chain),
    ("fan_out", commands::fan_out),
    ("round_trip", commands::round_trip),
    ("launch", launches::proved),
    ("launch_checked", launches::checked),
    ("launch_temporary", launches::temporary),
    ("launch_reduced", launches::reduced),
    ("triad", triad::power_of_two),
    ("triad_prime", triad::prime),
    ("dot", dot::run),
    ("stencil", stencil::run),
    ("tiled_matmul", matmul::run),
    ("nbody", nbody::run),
    ("upload", transfers::upload),
    ("download", transfers::download),
    ("upload_pinned", transfers::upload_pinned),
    ("download_pinned", transfers::download_pinned),
    ("first_launch", first_launch::run),
];

fn main() -> std::process::ExitCode {
    rows::main(JOBS)
}
