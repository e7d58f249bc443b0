//! The heat example over MPI ranks: each has a strip of rows and a device. `halo.rs` has the time step.

mod halo;
#[path = "../../heat/options.rs"]
mod options;
#[path = "../../heat/outcome.rs"]
mod outcome;
#[path = "../../heat/plate.rs"]
mod plate;
mod traffic;

use indicatif::ProgressBar;
use mpi::Threading;
use mpi::topology::SimpleCommunicator;
use mpi::traits::*;
use plate::Strip;
use std::ops::Range;
use std::path::PathBuf;
use sycl_rs::metrics::Meter;
use sycl_rs::prelude::*;

type Result<T, E = Box<dyn std::error::Error>> = std::result::Result<T, E>;

options::with_plate_options! {
    /// Solves the heat equation on a square plate, over the ranks that mpirun starts. Rank 0 writes the picture.
    struct Options {
        /// the name of the traces, to which each rank adds its number (default heat.html, for heat.0.html and so on)
        #[argh(option, default = "\"heat.html\".into()")]
        trace: PathBuf,
    }
}

fn main() {
    let options = argh::from_env();
    // Host tasks call MPI from the library's threads, but never two at once: see `halo.rs`.
    let (universe, threading) = mpi::initialize_with_threading(Threading::Serialized).expect("MPI starts only here");
    let world = universe.world();
    let rank = world.rank();
    if let Err(error) = run(&options, &world, threading) {
        eprintln!("heat-mpi: rank {rank}: {error}");
        // Finalising would wait for ranks that wait for this one, and a host task may still be inside MPI.
        // When a rank exits without it, mpirun ends the others.
        std::process::exit(1);
    }
}

fn run(options: &Options, world: &SimpleCommunicator, threading: Threading) -> Result<()> {
    let (size, steps) = (options.size, options.steps);
    let (rank, ranks) = (world.rank() as usize, world.size() as usize);
    if threading < Threading::Serialized {
        return Err(format!("host tasks need MPI_THREAD_SERIALIZED, and this MPI gives only {threading:?}").into());
    }
    plate::check_size(size)?;
    if size < ranks {
        return Err(format!("each of the {ranks} ranks needs a row, and --size is {size}").into());
    }
    let queue = Queue::builder().device(&own_device(world)?).build()?;
    let ending = options.trace.extension().unwrap_or_default().display();
    let trace_file = options.trace.with_extension(format!("{rank}.{ending}"));
    // Saving an empty trace finds a bad name or folder now, and not after a long run.
    Trace::start().finish().save(&trace_file)?;
    if rank == 0 {
        outcome::check_writable(&options.output)?;
    }

    let rows = rows_of(rank, ranks, size);
    println!("rank {rank}: rows {rows:?} on {}, traced in {}", queue.device(), trace_file.display());
    let trace = Trace::start();
    let mut strip = Strip::new(&queue, size, rows)?;
    let progress = if rank == 0 { ProgressBar::new(steps) } else { ProgressBar::hidden() };
    let region = Meter::new().with(&traffic::SENT).with(&traffic::RECEIVED).start("all steps");
    for step in 1..=steps {
        halo::step(&queue, &mut strip)?;
        // Nothing else bounds the commands that wait behind host tasks. The last wait also frees MPI for this thread.
        if step % 50 == 0 || step == steps {
            queue.wait()?;
            progress.set_position(step);
        }
    }
    progress.finish_and_clear();
    println!("rank {rank}: {}", region.finish());
    let mut cells = strip.cells()?;
    trace.finish().save(&trace_file)?;

    if rank > 0 {
        world.process_at_rank(0).send(&cells[..]);
        return Ok(());
    }
    for other in 1..world.size() {
        cells.extend(world.process_at_rank(other).receive_vec::<f32>().0);
    }
    outcome::check_and_draw(&cells, size, steps, &options.output)
}

fn rows_of(rank: usize, ranks: usize, size: usize) -> Range<usize> {
    rank * size / ranks..(rank + 1) * size / ranks
}

/// The ranks of one machine take turns among the default device and its like, starting with the default.
fn own_device(world: &SimpleCommunicator) -> Result<Device> {
    let local_rank = world.split_shared(world.rank()).rank() as usize;
    let default = Device::preferred()?;
    let mut alike = default.platform().devices();
    alike.retain(|device| device.name() == default.name());
    let first = alike.iter().position(|device| *device == default).unwrap_or(0);
    Ok(alike[(first + local_rank) % alike.len()].clone())
}
