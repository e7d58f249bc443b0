//! Times contenders by the wall clock, and prints their rows.

use crate::Result;
use std::time::Instant;

/// One way to do a job.
pub trait Contender {
    /// Readies a run. It is not timed.
    fn prepare(&mut self) -> Result<()> {
        Ok(())
    }

    /// Does the job once, and waits for it. Only this is timed.
    fn run(&mut self) -> Result<()>;

    /// Checks the result, after `runs` calls of [`run`](Self::run).
    fn check(&mut self, runs: usize) -> Result<()>;
}

/// A hand-written contender, and the name that it adds to a row's.
pub type Peer<'a> = (&'static str, Box<dyn Contender + 'a>);

/// A contender made of closures, which share `state`.
pub struct Side<'a, S> {
    state: S,
    prepare: Step<'a, S>,
    run: Step<'a, S>,
    check: Check<'a, S>,
}

type Step<'a, S> = Box<dyn FnMut(&mut S) -> Result<()> + 'a>;
type Check<'a, S> = Box<dyn FnMut(&mut S, usize) -> Result<()> + 'a>;

pub fn side<'a, S>(
    state: S,
    run: impl FnMut(&mut S) -> Result<()> + 'a,
    check: impl FnMut(&mut S, usize) -> Result<()> + 'a,
) -> Side<'a, S> {
    Side { state, prepare: Box::new(|_| Ok(())), run: Box::new(run), check: Box::new(check) }
}

impl<'a, S> Side<'a, S> {
    pub fn prepared_by(self, prepare: impl FnMut(&mut S) -> Result<()> + 'a) -> Self {
        Self { prepare: Box::new(prepare), ..self }
    }
}

impl<S> Contender for Side<'_, S> {
    fn prepare(&mut self) -> Result<()> {
        (self.prepare)(&mut self.state)
    }

    fn run(&mut self) -> Result<()> {
        (self.run)(&mut self.state)
    }

    fn check(&mut self, runs: usize) -> Result<()> {
        (self.check)(&mut self.state, runs)
    }
}

/// Gives each contender `turns` turns of `burst` timed runs, checks it, and returns its median in seconds.
fn medians(turns: usize, burst: usize, contenders: &mut [(&str, &mut dyn Contender)]) -> Result<Vec<f64>> {
    let time = |contender: &mut dyn Contender| contender.prepare().and_then(|()| seconds(|| contender.run()));
    // They take turns, so that a noisy neighbour or a change of clock speed hits them all.
    let mut samples = vec![Vec::new(); contenders.len()];
    for _ in 0..turns {
        for ((_, contender), samples) in contenders.iter_mut().zip(&mut samples) {
            // Each has its own context, and a GPU spends the first run after a change of context on the switch.
            time(*contender)?;
            for _ in 0..burst {
                samples.push(time(*contender)?);
            }
        }
    }
    for (name, contender) in contenders {
        contender.check(turns * (burst + 1)).map_err(|error| format!("{name} is wrong: {error}"))?;
    }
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
    pub fn measure(&self, ours: impl Contender, peer: Option<Peer>) -> Result<()> {
        self.measure_in_bursts(1, ours, peer)
    }

    /// As [`measure`](Self::measure), with `burst` timed runs in each of a side's turns.
    pub fn measure_in_bursts(&self, burst: usize, mut ours: impl Contender, peer: Option<Peer>) -> Result<()> {
        let Self { name, unit, repeats, value } = *self;
        let Some((peer_name, mut peer)) = peer else {
            print(name, value(medians(repeats, burst, &mut [("sycl-rs", &mut ours)])?[0]), unit);
            return Ok(());
        };
        let times = medians(repeats, burst, &mut [("sycl-rs", &mut ours), (peer_name, peer.as_mut())])?;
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
