//! The roofline: each counted kernel against the measured peaks of its device.
//!
//! A launch takes at least as long as its bytes need at the peak bandwidth, as its operations need at the peak of
//! arithmetic, and as an empty launch takes. The longest of the three *bounds* it.

use super::TraceReport;
use super::text::{self, label};
use crate::profile::Counters;
use json_writer::JSONArrayWriter;
use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::fmt;
use std::sync::{Mutex, MutexGuard, PoisonError};

/// The most kernels in one roofline: those that took longest in all.
const MOST_KERNELS: usize = 20;
/// A kernel that reaches less of its bound than this is held back by something else.
const LEAST_SHARE: f64 = 0.1;
/// A kernel that passes its bound by more than this is beyond what noise explains.
const MOST_SHARE: f64 = 1.1;

/// The best that a device was seen to do.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Peaks {
    /// Read plus written, in its main memory.
    pub bytes_per_second: f64,
    /// On `f32`s, with a multiply-add as two.
    pub operations_per_second: f64,
    /// From handing over a kernel of one item until it is seen to have ended.
    pub launch_seconds: f64,
}

/// By each device's index: its peaks, or why it has none.
fn all_peaks() -> MutexGuard<'static, BTreeMap<u8, Result<Peaks, String>>> {
    static PEAKS: Mutex<BTreeMap<u8, Result<Peaks, String>>> = Mutex::new(BTreeMap::new());
    PEAKS.lock().unwrap_or_else(PoisonError::into_inner)
}

pub(crate) fn has_peaks(device: u8) -> bool {
    all_peaks().contains_key(&device)
}

pub(crate) fn keep_peaks(device: u8, peaks: Result<Peaks, String>) {
    all_peaks().entry(device).or_insert(peaks);
}

/// The counted launches of one name on one device, added up.
#[derive(Clone, Copy)]
struct Totals {
    launches: u64,
    nanoseconds: u64,
    counters: Counters,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Bound {
    Memory,
    Arithmetic,
    Launch,
}

impl Bound {
    fn word(self) -> &'static str {
        match self {
            Self::Memory => "memory",
            Self::Arithmetic => "arithmetic",
            Self::Launch => "launch",
        }
    }
}

impl Totals {
    const NONE: Self = Self { launches: 0, nanoseconds: 0, counters: Counters::ZERO };

    fn seconds(&self) -> f64 {
        self.nanoseconds.max(1) as f64 / 1e9
    }

    /// What bounds them, and the share of their time that it accounts for.
    fn bound(&self, peaks: &Peaks) -> (Bound, f64) {
        let memory = self.counters.global_bytes() as f64 / peaks.bytes_per_second;
        let arithmetic = self.counters.float_operations() as f64 / peaks.operations_per_second;
        let launch = self.launches as f64 * peaks.launch_seconds;
        let (bound, seconds) = if launch >= memory.max(arithmetic) {
            (Bound::Launch, launch)
        } else if memory >= arithmetic {
            (Bound::Memory, memory)
        } else {
            (Bound::Arithmetic, arithmetic)
        };
        (bound, seconds / self.seconds())
    }

    fn verdict(&self, peaks: &Peaks) -> String {
        let (bound, share) = self.bound(peaks);
        let percent = if share < 0.01 { "under 1%".into() } else { format!("{:.0}%", 100.0 * share) };
        let verdict = match bound {
            Bound::Launch => "bound by its launch, with too little work for one".into(),
            _ => format!("bound by {}, at {percent} of the peak", bound.word()),
        };
        match bound {
            Bound::Launch if share < LEAST_SHARE => {
                "its bytes and floats need less time than a launch, so most of its time goes to something else".into()
            }
            _ if share < LEAST_SHARE => verdict + ", so most of its time goes to something else",
            Bound::Memory if share > MOST_SHARE => verdict + ", so caches serve it",
            _ => verdict,
        }
    }

    fn rates(&self) -> String {
        let bandwidth = text::bandwidth_per_second(self.counters.global_bytes() as f64 / self.seconds());
        format!("{bandwidth}, {}", text::flops(self.counters.float_operations() as f64 / self.seconds()))
    }
}

/// One device's.
pub(super) struct Roofline {
    device: String,
    peaks: Result<Peaks, String>,
    /// By their labels. The longest in all comes first.
    kernels: Vec<(String, Totals)>,
    left_out: usize,
}

/// One for each device that ran a counted kernel.
pub(super) fn rooflines(report: &TraceReport) -> Vec<Roofline> {
    let mut devices = BTreeMap::<u8, BTreeMap<&str, Totals>>::new();
    for command in &report.log.commands {
        let Some(&counters) = command.counters() else { continue };
        let kernels = devices.entry(command.submitted.device.index).or_default();
        let totals = kernels.entry(command.name()).or_insert(Totals::NONE);
        totals.launches += 1;
        totals.nanoseconds += command.duration();
        totals.counters = totals.counters.plus(counters);
    }
    let roofline = |(device, kernels): (u8, BTreeMap<&str, Totals>)| {
        let mut kernels = Vec::from_iter(kernels.into_iter().map(|(name, totals)| (label(name), totals)));
        kernels.sort_by_key(|(_, totals)| Reverse(totals.nanoseconds));
        let left_out = kernels.len().saturating_sub(MOST_KERNELS);
        kernels.truncate(MOST_KERNELS);
        let peaks = all_peaks().get(&device).cloned().unwrap_or(Err("they were not measured".into()));
        Roofline { device: report.names.devices[&device].clone(), peaks, kernels, left_out }
    };
    devices.into_iter().map(roofline).collect()
}

impl Roofline {
    fn heading(&self) -> String {
        let peaks = match &self.peaks {
            Ok(peaks) => format!(
                "peaks at {} and {}, and a launch takes {}",
                text::bandwidth_per_second(peaks.bytes_per_second),
                text::flops(peaks.operations_per_second),
                text::time((peaks.launch_seconds * 1e9) as u64),
            ),
            Err(cause) => format!("has no peaks: {}", text::visible(cause)),
        };
        match self.left_out {
            0 => format!("{} {peaks}", self.device),
            more => format!("{} {peaks} ({} left out)", self.device, text::count(more, "shorter kernel")),
        }
    }

    fn sentence(&self, totals: &Totals) -> String {
        match &self.peaks {
            Ok(peaks) => format!("{} ({})", totals.verdict(peaks), totals.rates()),
            Err(_) => totals.counters.to_string(),
        }
    }
}

impl fmt::Display for Roofline {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{}", self.heading())?;
        for (name, totals) in &self.kernels {
            writeln!(f, "  {name}: {}", self.sentence(totals))?;
        }
        Ok(())
    }
}

/// For `page/roofline.js`, which describes this JSON.
pub(super) fn write_json(mut list: JSONArrayWriter, rooflines: &[Roofline]) {
    for roofline in rooflines {
        let mut object = list.object();
        object.value("heading", &roofline.heading());
        let peaks = roofline.peaks.as_ref().ok();
        object.value("bytesPerSecond", peaks.map(|peaks| peaks.bytes_per_second));
        object.value("operationsPerSecond", peaks.map(|peaks| peaks.operations_per_second));
        let mut kernels = object.array("kernels");
        for (name, totals) in &roofline.kernels {
            let mut kernel = kernels.object();
            kernel.value("name", name);
            kernel.value("sentence", &roofline.sentence(totals));
            kernel.value("bytes", totals.counters.global_bytes());
            kernel.value("operations", totals.counters.float_operations());
            kernel.value("seconds", totals.seconds());
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::metrics::KernelCounter;

    /// Of two launches on a device that moves a byte or does ten operations in a nanosecond, and launches in 1,000.
    fn verdict(bytes: u64, operations: u64, nanoseconds: u64) -> String {
        let counters = Counters::from_fn(|counter| match counter {
            KernelCounter::GlobalBytesRead | KernelCounter::GlobalBytesWritten => bytes / 2,
            KernelCounter::FloatOperations => operations,
            _ => 1 << 40,
        });
        let peaks = Peaks { bytes_per_second: 1e9, operations_per_second: 1e10, launch_seconds: 1e-6 };
        Totals { launches: 2, nanoseconds, counters }.verdict(&peaks)
    }

    #[test]
    fn the_longest_of_the_three_times_is_the_bound() {
        assert_eq!(verdict(8000, 70_000, 10_000), "bound by memory, at 80% of the peak");
        assert_eq!(verdict(8000, 90_000, 10_000), "bound by arithmetic, at 90% of the peak");
        assert_eq!(verdict(1900, 19_000, 3000), "bound by its launch, with too little work for one");
    }

    #[test]
    fn a_kernel_that_is_far_from_its_bound_says_so() {
        assert!(verdict(30_000, 0, 10_000).ends_with("at 300% of the peak, so caches serve it"));
        assert!(
            verdict(8000, 0, 1 << 30).ends_with("under 1% of the peak, so most of its time goes to something else")
        );
        assert!(verdict(0, 0, 1 << 30).starts_with("its bytes and floats need less time than a launch"));
    }
}
