//! Measures memory bandwidth with BabelStream's kernels: `cargo run --release --example babelstream -- --help`.
//!
//! This is an independent program with BabelStream's kernels, values and report. Label results that you publish as
//! those of a variant. The kernels are in `stream.rs`.

mod stream;
#[cfg(test)]
mod tests;

use std::process::ExitCode;
use std::time::Instant;
use stream::{Function, Stream};
use sycl_rs::prelude::*;

type Result<T, E = Box<dyn std::error::Error>> = std::result::Result<T, E>;

/// Measures the memory bandwidth of the device that SYCL_RS_DEVICE picks.
#[derive(argh::FromArgs)]
#[argh(help_triggers("-h", "--help"))]
struct Options {
    /// elements in each of the three arrays (default 33554432)
    #[argh(option, short = 's', default = "1 << 25")]
    arraysize: usize,
    /// runs of each kernel, of which the first is not counted (default 100)
    #[argh(option, short = 'n', default = "100")]
    numtimes: u32,
    /// use f32 in place of f64
    #[argh(switch)]
    float: bool,
    /// also run the Nstream kernel, after the others
    #[argh(switch)]
    nstream: bool,
    /// print only a table of comma-separated values
    #[argh(switch)]
    csv: bool,
}

/// The seconds that each run of a kernel took.
type Times = (Function, Vec<f64>);

fn main() -> ExitCode {
    match run(&argh::from_env()) {
        Ok(report) => {
            print!("{report}");
            ExitCode::SUCCESS
        }
        Err(error) => {
            eprintln!("babelstream: {error}");
            ExitCode::FAILURE
        }
    }
}

fn run(options: &Options) -> Result<String> {
    if options.arraysize == 0 {
        return Err("--arraysize must be at least 1".into());
    }
    if options.numtimes < 2 {
        return Err("--numtimes must be at least 2, because the first run is not counted".into());
    }
    let queue = Queue::new()?;
    let (times, element_bytes) = if options.float {
        (measure::<f32>(&queue, options)?, size_of::<f32>())
    } else if queue.device().has(Aspect::Fp64) {
        (measure::<f64>(&queue, options)?, size_of::<f64>())
    } else {
        return Err(format!("{} has no f64; pass --float", queue.device()).into());
    };
    Ok(header(queue.device(), options, element_bytes) + &table(&times, options, element_bytes))
}

/// Times each kernel as BabelStream does: on the host's clock, from its submission until the wait for it returns.
fn measure<T: Float>(queue: &Queue, options: &Options) -> Result<Vec<Times>> {
    let mut stream = Stream::<T>::new(queue, options.arraysize)?;
    let mut times = Function::CLASSIC.map(|function| (function, Vec::new())).to_vec();
    repeat(&mut stream, &mut times, options.numtimes)?;
    if options.nstream {
        // Among the others it would double the values in each round, and soon overflow.
        let mut more = [(Function::Nstream, Vec::new())];
        repeat(&mut stream, &mut more, options.numtimes)?;
        times.extend(more);
    }
    stream.check()?;
    Ok(times)
}

fn repeat<T: Float>(stream: &mut Stream<T>, times: &mut [Times], rounds: u32) -> Result<()> {
    for _ in 0..rounds {
        for (function, seconds) in times.iter_mut() {
            let start = Instant::now();
            stream.run(*function)?;
            seconds.push(start.elapsed().as_secs_f64());
        }
    }
    Ok(())
}

fn header(device: &Device, options: &Options, element_bytes: usize) -> String {
    if options.csv {
        return "function,num_times,n_elements,sizeof,max_MB_per_sec,min_runtime,max_runtime,avg_runtime\n".into();
    }
    let megabytes = (options.arraysize * element_bytes) as f64 / 1e6;
    let lines = [
        "A variant of BabelStream".into(),
        "Implementation: sycl-rs".into(),
        format!("Device: {device}"),
        format!("Running kernels {} times", options.numtimes),
        format!("Number of elements: {}", options.arraysize),
        format!("Precision: {}", if options.float { "float" } else { "double" }),
        format!("Array size: {megabytes:.1} MB"),
        format!("Total size: {:.1} MB", 3.0 * megabytes),
        format!("{:<12}{:<14}{:<12}{:<12}Average\n", "Function", "MB/s", "Min (sec)", "Max"),
    ];
    lines.join("\n")
}

fn table(times: &[Times], options: &Options, element_bytes: usize) -> String {
    let Options { arraysize, numtimes, .. } = options;
    let row = |(function, seconds): &Times| {
        // The first run builds the kernel.
        let seconds = &seconds[1..];
        let min = seconds.iter().copied().fold(f64::INFINITY, f64::min);
        let max = seconds.iter().copied().fold(0.0, f64::max);
        let mean = seconds.iter().sum::<f64>() / seconds.len() as f64;
        let rate = (function.elements_moved() * arraysize * element_bytes) as f64 / 1e6 / min;
        let name = format!("{function:?}");
        if options.csv {
            format!("{name},{numtimes},{arraysize},{element_bytes},{rate:.3},{min:.9},{max:.9},{mean:.9}\n")
        } else {
            format!("{name:<12}{rate:<14.3}{min:<12.5}{max:<12.5}{mean:.5}\n")
        }
    };
    times.iter().map(row).collect()
}
