//! A million commands from 16 threads, with no wait between them: does a submit get dearer, or memory grow?
//!
//! Every command reads one buffer that is never written, and updates one of its thread's own. The run is cut into ten
//! stretches, and the last is compared with the first. Run it with `cargo bench --bench soak`; it reads Linux's `/proc`.

use std::sync::Barrier;
use std::time::Instant;
use sycl_rs::Result;
use sycl_rs::prelude::*;

const THREADS: usize = 16;
const STRETCHES: usize = 10;
/// The commands of one thread in one stretch.
const STEPS: usize = 100_000 / THREADS;
/// The commands with which each thread first brings the backlog to its steady size.
const WARM_UP: usize = 1000;

/// The time, the processor seconds of all threads, and the resident mebibytes.
fn sample() -> (Instant, f64, f64) {
    let read = |path: &str| std::fs::read_to_string(path).expect("this benchmark needs Linux's /proc");
    let number = |text: &str, index: usize| text.split_whitespace().nth(index).unwrap().parse::<f64>().unwrap();
    let (stat, status) = (read("/proc/self/stat"), read("/proc/self/status"));
    // The user and system times come after the name, in hundredths of a second.
    let fields = stat.rsplit_once(')').unwrap().1;
    let resident = number(status.split_once("VmRSS:").unwrap().1, 0);
    (Instant::now(), (number(fields, 11) + number(fields, 12)) / 100.0, resident / 1024.0)
}

fn submit_all(queue: &Queue, table: &Buffer<u32>, meeting: &Barrier) -> Result<()> {
    let totals = [Buffer::<u32>::new(1)?, Buffer::<u32>::new(1)?];
    for steps in [WARM_UP].into_iter().chain([STEPS; STRETCHES]) {
        for step in 0..steps {
            let total = &totals[step % 2];
            queue.single_task(kernel!(|| total[0] += table[1]))?;
        }
        meeting.wait();
    }
    for total in totals {
        assert_eq!(total.into_vec()?, [3 * (WARM_UP + STEPS * STRETCHES) as u32 / 2], "wrong result");
    }
    Ok(())
}

fn main() -> Result<()> {
    let queues = [Queue::new()?, Queue::new()?];
    let table = Buffer::from(vec![0, 3]);
    let meeting = Barrier::new(THREADS + 1);
    let samples = std::thread::scope(|scope| {
        for queue in queues.iter().cycle().take(THREADS) {
            // The other threads would wait for this one for ever.
            scope.spawn(|| submit_all(queue, &table, &meeting).unwrap_or_else(|error| fail(&error)));
        }
        let mut samples = Vec::new();
        for _ in 0..=STRETCHES {
            meeting.wait();
            samples.push(sample());
        }
        samples
    });
    queues.iter().try_for_each(Queue::wait)?;

    let stretch = |end: usize| {
        let ((from, cpu_before, _), (to, cpu_after, resident)) = (samples[end - 1], samples[end]);
        let microseconds_each = 1e6 / (THREADS * STEPS) as f64;
        [(to - from).as_secs_f64() * microseconds_each, (cpu_after - cpu_before) * microseconds_each, resident]
    };
    let (first, last) = (stretch(1), stretch(STRETCHES));
    for (index, (name, unit)) in [("submit", "us"), ("cpu", "us"), ("resident", "MiB")].into_iter().enumerate() {
        println!("{name}_at_100k {:.3} {unit}", first[index]);
        println!("{name}_at_1m {:.3} {unit}", last[index]);
        println!("{name}_growth {:.3} x", last[index] / first[index]);
    }
    Ok(())
}

fn fail(error: &sycl_rs::Error) -> ! {
    eprintln!("{error}");
    std::process::exit(1)
}
