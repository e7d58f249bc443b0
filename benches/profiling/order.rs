//! Mixed commands on two queues of the device and one of the host, each checked against every guarantee.
//!
//! The benchmark keeps its own account of which command must follow which, and asks the library for none of it.

use crate::{Result, quantile};
use std::time::{Duration, Instant};
use sycl_rs::prelude::*;
use sycl_rs::{Profile, TimeSource, clock};

const BUFFERS: usize = 4;
const LEN: usize = 1024;

/// A command that has been submitted and not yet checked.
struct Pending {
    event: Event,
    /// The host's clock on both sides of its submit.
    around: [u64; 2],
    /// Positions in its batch.
    follows: Vec<usize>,
    /// It was held back until this time.
    released: u64,
}

/// The last command to write a buffer or bar a queue, and those that have read or used it since.
#[derive(Clone, Default)]
struct Users(Option<usize>, Vec<usize>);

impl Users {
    fn add(&mut self, command: usize, writes: bool, follows: &mut Vec<usize>) {
        follows.extend(self.0);
        if writes {
            follows.append(&mut self.1);
            self.0 = Some(command);
        } else {
            self.1.push(command);
        }
    }
}

struct Program {
    /// Out of order, in order, and the host's.
    queues: [Queue; 3],
    buffers: Vec<Buffer<u32>>,
    seed: u64,
}

impl Program {
    fn below(&mut self, limit: usize) -> usize {
        self.seed = self.seed.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (self.seed >> 33) as usize % limit
    }

    fn submit_batch(&mut self, count: usize) -> Result<Vec<Pending>> {
        let (mut buffers, mut queues) = (vec![Users::default(); BUFFERS], vec![Users::default(); 3]);
        let mut batch = Vec::new();
        for index in 0..count {
            let (kind, to) = (self.below(200), self.below(BUFFERS));
            let from = (to + 1 + self.below(BUFFERS - 1)) % BUFFERS;
            let on = if kind == 0 { 2 } else { self.below(2) };
            let (queue, source, target) = (&self.queues[on], &self.buffers[from], &self.buffers[to]);
            let (before, mut released) = (clock::now(), 0);
            let (event, reads, writes) = match kind {
                0 | 100.. => (queue.parallel_for(LEN, kernel!(|i| target[i] ^= source[i]))?, true, true),
                1 => (queue.submit(|h| h.host_task(h.read_write(target), |cells| cells.reverse()))?, false, true),
                2 => {
                    let gate = UserEvent::new();
                    let held = queue.after([&gate.event()]).submit(|h| h.marker())?;
                    released = clock::now();
                    gate.complete();
                    (held, false, false)
                }
                3 => (queue.single_task(kernel!(|| target[0] = churn(target[0])))?, false, true),
                4..6 => (queue.copy_from_slice(&[1; LEN], target)?, false, true),
                6..12 => (queue.barrier()?, false, false),
                12..24 => (queue.submit(|h| h.marker())?, false, false),
                24..30 => (queue.copy(source.window(..0), target.window(..0))?, false, false),
                30..65 => (queue.fill(target, index as u32)?, false, true),
                65..100 => (queue.copy(source, target)?, true, true),
            };
            let (around, mut follows) = ([before, clock::now()], Vec::new());
            queues[on].add(index, on == 1 || (6..12).contains(&kind), &mut follows);
            if reads {
                buffers[from].add(index, false, &mut follows);
            }
            if writes {
                buffers[to].add(index, true, &mut follows);
            }
            batch.push(Pending { event, around, follows, released });
        }
        Ok(batch)
    }
}

#[device]
fn churn(mut state: u32) -> u32 {
    for _ in 0..20_000u32 {
        state = (state ^ (state >> 7)).wrapping_mul(0x9e37_79b1).wrapping_add(1);
    }
    state
}

#[derive(Default)]
struct Tally {
    commands: u64,
    violations: u64,
    fallbacks: u64,
    paired: u64,
    exact: u64,
    repairs: u64,
    largest_shift: u64,
    largest_cut: u64,
    uncertainties: Vec<u64>,
}

impl Tally {
    fn check(&mut self, batch: &[Pending]) -> Result<()> {
        let profiles = batch.iter().map(|pending| pending.event.profile()).collect::<Result<Vec<_>, _>>()?;
        for (Pending { event, around, follows, released }, profile) in batch.iter().zip(&profiles) {
            let stamps = [profile.submit(), profile.handed(), profile.start(), profile.end(), profile.complete()];
            let is_moved_in_time = |transfer: &sycl_rs::Transfer| {
                [profile.submit(), transfer.start(), transfer.end(), profile.handed()].is_sorted()
            };
            let holds = stamps.is_sorted()
                && [around[0], profile.submit(), around[1]].is_sorted()
                && profile.complete() <= clock::now()
                && *released <= profile.start()
                && follows.iter().all(|&earlier| profiles[earlier].end() <= profile.start())
                && profile.transfers().iter().all(is_moved_in_time)
                && event.get_profiling_info::<CommandStart>()? == profile.start()
                && event.get_profiling_info::<CommandEnd>()? == profile.end();
            self.commands += 1;
            self.violations += u64::from(!holds);
            self.count(profile);
        }
        Ok(())
    }

    fn count(&mut self, profile: &Profile) {
        let Some(raw) = profile.raw() else { return };
        self.fallbacks += u64::from(profile.source() == TimeSource::Fallback);
        self.paired += u64::from(profile.source() == TimeSource::PairedTimer);
        self.exact += u64::from(raw.end.checked_sub(raw.start) == Some(profile.end() - profile.start()));
        self.uncertainties.push(profile.uncertainty().as_nanos() as u64);
        if let Some(repair) = profile.repair() {
            self.repairs += 1;
            self.largest_shift = self.largest_shift.max(repair.shift.unsigned_abs());
            self.largest_cut = self.largest_cut.max(repair.shortened.as_nanos() as u64);
        }
    }
}

pub fn run(commands: u64, seconds: u64) -> Result<()> {
    let builder = Queue::builder().enable_profiling();
    let queues = [builder.clone(), builder.clone().in_order(), builder.device(&Device::host())];
    let [unordered, ordered, host] = queues.map(|builder| builder.build());
    let buffers = Vec::from_iter((0..BUFFERS).map(|_| Buffer::from(vec![1; LEN])));
    let mut program = Program { queues: [unordered?, ordered?, host?], buffers, seed: 1 };
    let (mut tally, start) = (Tally::default(), Instant::now());
    while tally.commands < commands {
        // Lone commands, and bursts that fill the backlog.
        let most = 1 << program.below(13);
        let count = (1 + program.below(most)).min((commands - tally.commands) as usize);
        tally.check(&program.submit_batch(count)?)?;
        let due = Duration::from_secs(seconds).mul_f64(tally.commands as f64 / commands as f64);
        std::thread::sleep(due.saturating_sub(start.elapsed()));
    }

    let (by_driver, microseconds) = (tally.uncertainties.len(), |nanoseconds: u64| nanoseconds as f64 / 1e3);
    println!("commands {} in {:.0} s", tally.commands, start.elapsed().as_secs_f64());
    println!("violations {} commands", tally.violations);
    println!("run_by_the_driver {by_driver} commands");
    println!("mapped_by_paired_timer {} commands", tally.paired);
    println!("timed_by_fallback {} commands", tally.fallbacks);
    println!("exact_durations {:.4} %", 100.0 * tally.exact as f64 / by_driver.max(1) as f64);
    println!("repaired {} commands", tally.repairs);
    println!("largest_shift {:.3} us", microseconds(tally.largest_shift));
    println!("largest_cut {:.3} us", microseconds(tally.largest_cut));
    for (name, fraction) in [("median", 0.5), ("p99", 0.99), ("p999", 0.999), ("max", 1.0)] {
        println!("uncertainty_{name} {:.3} us", microseconds(quantile(&mut tally.uncertainties, fraction)));
    }
    if tally.violations == 0 { Ok(()) } else { Err("a guarantee was broken".into()) }
}
