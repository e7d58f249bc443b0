//! Finds the edges in a picture, and writes them to `edges.png`: `cargo run --release --example edges [PHOTO]`.
//!
//! `edges.html` gets a trace of the run, to open in a browser.
//! PHOTO is a PNG or a JPEG; without one, a kernel first renders the Mandelbrot set. `SYCL_RS_DEVICE` picks the device.
//! The kernels are in `pipeline.rs`: start reading there.

mod files;
mod mandelbrot;
mod pipeline;
mod reference;
#[cfg(test)]
mod tests;

use std::path::{Path, PathBuf};
use std::process::ExitCode;
use sycl_rs::prelude::*;

type Result<T, E = Box<dyn std::error::Error>> = std::result::Result<T, E>;

/// Red, green, blue and opacity, wide enough for 16-bit pictures.
type Pixel = [u16; 4];

/// The commands that were submitted, by name.
type Timeline = Vec<(&'static str, Event)>;

fn main() -> ExitCode {
    let arguments: Vec<PathBuf> = std::env::args_os().skip(1).map(PathBuf::from).collect();
    let output = Path::new("edges.png");
    let outcome = match &arguments[..] {
        [] => run(None, output),
        [photo] if photo != "--help" && photo != "-h" => run(Some(photo), output),
        _ => Err("give one PNG or JPEG, or nothing to render a picture; the result goes to edges.png".into()),
    };
    match outcome {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("edges: {}", error.to_string().trim_end());
            ExitCode::FAILURE
        }
    }
}

fn run(photo: Option<&Path>, output: &Path) -> Result<()> {
    let (trace, page) = (Trace::start(), output.with_extension("html"));
    let queue = Queue::builder().enable_profiling().build()?;
    let mut timeline = Timeline::new();
    let picture = match photo {
        Some(photo) => {
            files::refuse_to_overwrite(photo, output)?;
            files::refuse_to_overwrite(photo, &page)?;
            files::read(photo)?
        }
        None => mandelbrot::render(&queue, [1200, 1600], &mut timeline)?,
    };
    let edges = pipeline::find_edges(&queue, &picture, &mut timeline)?;

    // So far the commands are only submitted. Reading a buffer on the host waits for those that write it.
    let (edges, [height, width]) = (edges.into_vec()?, picture.shape());
    let report = trace.finish();
    reference::check(&picture.host_read()?, width, &edges)?;
    files::write(output, [height, width], &edges)?;
    report.save(&page)?;

    println!("device: {}", queue.device().name());
    print_times(&timeline)?;
    println!("wrote {}: {width} x {height}, the same as in plain Rust to within one grey level", output.display());
    println!("wrote {}: the timeline and the task graph", page.display());
    Ok(())
}

/// The gaps between submits are mostly the builds of kernels, which only a kernel's first launch pays for.
fn print_times(timeline: &Timeline) -> Result<()> {
    let origin = timeline[0].1.get_profiling_info::<CommandSubmit>()?;
    let milliseconds = |nanoseconds: u64| (nanoseconds - origin) as f64 / 1e6;
    println!("{:<12}{:>11}{:>11}{:>11}{:>11}", "command", "submit ms", "start ms", "end ms", "took ms");
    for (name, event) in timeline {
        let submit = milliseconds(event.get_profiling_info::<CommandSubmit>()?);
        let start = milliseconds(event.get_profiling_info::<CommandStart>()?);
        let end = milliseconds(event.get_profiling_info::<CommandEnd>()?);
        println!("{name:<12}{submit:>11.3}{start:>11.3}{end:>11.3}{:>11.3}", end - start);
    }
    Ok(())
}
