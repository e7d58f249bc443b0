//! Times contenders by the wall clock, and prints their rows.

use crate::Result;
use std::time::Instant;

/// One way to do a job.
pub trait Contender {
    /// Does the job once, and waits for it. Only this is timed.
    fn run(&mut self) -> Result<()>;

    /// Checks the whole result, after `runs` calls of [`run`](Self::run).
    fn check(&mut self, runs: usize) -> Result<()>;
}

/// A hand-written contender, and the name that it adds to a row's.
pub type Peer = (&'static str, Box<dyn Contender>);

/// Runs each contender once to warm up and then `repeats` times, checks it, and returns its median in seconds.
pub fn medians(repeats: usize, contenders: &mut [&mut dyn Contender]) -> Result<Vec<f64>> {
    contenders.iter_mut().try_for_each(|contender| contender.run())?;
    // They take turns, so that a noisy neighbour or a change of clock speed hits them all.
    let mut samples = vec![Vec::with_capacity(repeats); contenders.len()];
    for _ in 0..repeats {
        for (contender, samples) in contenders.iter_mut().zip(&mut samples) {
            // Each has its own context, and a GPU spends the first run after a change of context on the switch.
            contender.run()?;
            samples.push(seconds(|| contender.run())?);
        }
    }
    contenders.iter_mut().try_for_each(|contender| contender.check(2 * repeats + 1))?;
    Ok(samples.into_iter().map(median).collect())
}

/// The wall-clock time of `work`.
pub fn seconds(work: impl FnOnce() -> Result<()>) -> Result<f64> {
    let start = Instant::now();
    work()?;
    Ok(start.elapsed().as_secs_f64())
}

/// The middle sample.
pub fn median(mut samples: Vec<f64>) -> f64 {
    samples.sort_by(f64::total_cmp);
    samples[samples.len() / 2]
}

/// How a job is measured and printed.
pub struct Row<'a> {
    pub name: &'a str,
    pub unit: &'a str,
    pub repeats: usize,
    /// Turns the seconds of one run into the unit.
    pub value: &'a dyn Fn(f64) -> f64,
}

impl Row<'_> {
    /// Prints our row and then, if there is a peer, its row and the ratio.
    pub fn measure(&self, mut ours: impl Contender, peer: Option<Peer>) -> Result<()> {
        let Self { name, unit, repeats, value } = *self;
        let Some((peer_name, mut peer)) = peer else {
            print(name, value(medians(repeats, &mut [&mut ours])?[0]), unit);
            return Ok(());
        };
        let times = medians(repeats, &mut [&mut ours, peer.as_mut()])?;
        print(name, value(times[0]), unit);
        print(&format!("{name}_{peer_name}"), value(times[1]), unit);
        print(&format!("{name}_vs_{peer_name}"), times[1] / times[0], "x");
        Ok(())
    }
}

fn print(name: &str, value: f64, unit: &str) {
    // Four significant digits.
    let decimals = (3.0 - value.log10().floor()).clamp(0.0, 9.0) as usize;
    println!("{name} {value:.decimals$} {unit}");
}
