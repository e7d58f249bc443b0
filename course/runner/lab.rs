//! What a check works with: queues, timings, and the notes and files that it leaves for the student.

use super::{Graph, Verdict, picture};
use std::cell::RefCell;
use std::fs;
use std::path::Path;
use std::time::Duration;
use sycl_rs::checker::{Checker, Counts, Report};
use sycl_rs::metrics::{BytesTransferred, DeviceTime, Meter, Metric};
use sycl_rs::{Aspect, Device, Queue, Result, Trace};

/// How often a version is timed, after one run that builds its kernels and brings its data.
pub const RUNS: usize = 11;

/// The side of a timed task's data when it is only checked. The checker interprets each work-item.
const CHECKED_SIDE: usize = 64;

/// The elements behind the counts that [`Lab::at_scale`] returns.
pub const CHECKED_ELEMENTS: u64 = (CHECKED_SIDE * CHECKED_SIDE) as u64;

/// One run of one task's check.
pub struct Lab {
    pub device: Device,
    pub is_solution: bool,
    task: &'static str,
    /// The side of the data, if versions are to be timed.
    timed_side: Option<usize>,
    notes: RefCell<Vec<String>>,
    /// `None` until the check has asked for [`at_scale`](Self::at_scale), and empty if the result was wrong.
    times: RefCell<Option<Vec<(String, Duration)>>>,
}

/// A queue and a size for a task that can be timed.
pub struct Bench<'a> {
    pub queue: &'a Queue,
    /// A multiple of 64. The data has this many elements squared.
    pub side: usize,
    lab: &'a Lab,
    times: Option<RefCell<Vec<(String, Duration)>>>,
}

impl Lab {
    pub(super) fn new(device: &Device, task: &'static str, is_solution: bool, timed_side: Option<usize>) -> Self {
        Self {
            device: device.clone(),
            is_solution,
            task,
            timed_side,
            notes: RefCell::default(),
            times: RefCell::default(),
        }
    }

    /// Runs a trial on one device, and waits for all that it submitted.
    pub fn on<T>(&self, device: &Device, trial: impl FnOnce(&Queue) -> Verdict<T>) -> Verdict<T> {
        // A failure reaches the trial through the data that it reads, so the handler would only say it twice.
        let queue = Queue::builder().device(device).enable_profiling().async_handler(drop).build()?;
        let verdict = trial(&queue);
        _ = queue.wait();
        verdict
    }

    /// Runs a trial on a checking device of its own, and returns that device's report.
    pub fn on_checker(&self, trial: impl FnOnce(&Queue) -> Verdict) -> Verdict<Report> {
        let checker = Checker::new(0);
        self.on(&checker.device(), trial)?;
        Ok(checker.report())
    }

    /// Runs a trial on a checker, and if it passes there, on the default device.
    pub fn on_both(&self, trial: impl Fn(&Queue) -> Verdict) -> Verdict<Report> {
        let report = self.on_checker(&trial)?;
        self.on(&self.device, trial)?;
        Ok(report)
    }

    /// As [`on_both`](Self::on_both), and shows the counts. For `--time`, the default device gets more data.
    pub fn at_scale(&self, trial: impl Fn(&Bench) -> Verdict) -> Verdict<Report> {
        self.times.replace(Some(Vec::new()));
        let report = self.on_checker(|queue| trial(&Bench { queue, side: CHECKED_SIDE, lab: self, times: None }))?;
        for kernel in report.kernels() {
            self.note(kernel.to_string());
        }
        self.on(&self.device, |queue| {
            let side = self.timed_side.unwrap_or(CHECKED_SIDE);
            let times = self.is_timing().then(RefCell::default);
            let bench = Bench { queue, side, lab: self, times };
            trial(&bench)?;
            self.times.replace(bench.times.map(RefCell::into_inner));
            Ok(report)
        })
    }

    pub fn is_timing(&self) -> bool {
        self.timed_side.is_some()
    }

    /// The rows that this run adds to a table of timings.
    pub(super) fn timings(&self, verdict: Verdict) -> Vec<(String, Verdict<Duration>)> {
        match (self.times.take(), verdict) {
            (Some(times), Err(failure)) if times.is_empty() => vec![(self.label(), Err(failure))],
            (times, _) => times.into_iter().flatten().map(|(label, time)| (label, Ok(time))).collect(),
        }
    }

    fn label(&self) -> String {
        format!("{}, {}", self.task, if self.is_solution { "solution" } else { "exercise" })
    }

    /// Shows this under the verdict, once.
    pub fn note(&self, note: String) {
        let mut notes = self.notes.borrow_mut();
        if !notes.contains(&note) {
            notes.push(note);
        }
    }

    pub(super) fn notes(&self) -> Vec<String> {
        self.notes.take()
    }

    /// Writes a file in `target/course` that is named after the task, and says so.
    fn save(&self, ending: &str, contents: impl AsRef<[u8]>) -> Verdict {
        let name = format!("target/course/{}{}{ending}", self.task, if self.is_solution { "-solution" } else { "" });
        let clone = Path::new(env!("CARGO_MANIFEST_DIR")).with_file_name("");
        let written =
            fs::create_dir_all(clone.join("target/course")).and_then(|()| fs::write(clone.join(&name), contents));
        written.map_err(|error| format!("Cannot write {name}: {error}."))?;
        self.note(format!("Wrote {name}"));
        Ok(())
    }

    /// Saves a picture of one or four bytes a pixel. `ending` tells several apart, and ends in `.png`.
    pub fn save_picture(&self, ending: &str, shape: [usize; 2], bytes: &[u8]) -> Verdict {
        self.save(ending, picture::encode(shape, bytes).map_err(|error| error.to_string())?)
    }

    /// Traces `work`, which must wait for its commands, and returns their graph. The checker's trace is saved as a page
    /// and for Graphviz, and the default device's as a page.
    pub fn trace<T>(&self, device: &Device, work: impl FnOnce() -> Result<T>) -> Verdict<(T, Graph)> {
        let trace = Trace::start();
        let outcome = work()?;
        let trace = trace.finish();
        if device.has(Aspect::Checking) {
            self.save(".html", trace.to_html())?;
            self.save(".dot", trace.to_dot())?;
        } else {
            self.save("-default.html", trace.to_html())?;
        }
        Ok((outcome, Graph::new(&trace)))
    }
}

impl Bench<'_> {
    /// Runs the task's function, many times over if it is being timed.
    pub fn run<T>(&self, work: impl Fn() -> Result<T>) -> Result<T> {
        self.run_as(self.lab.label(), work)
    }

    /// Whether to time other ways too, for comparison. That happens once for a task.
    pub fn compares(&self) -> bool {
        self.times.is_some() && self.lab.is_solution
    }

    /// As [`run`](Self::run), for a row with another label. The time is that of the commands on the device.
    pub fn run_as<T>(&self, label: impl Into<String>, work: impl Fn() -> Result<T>) -> Result<T> {
        let finished = || work().and_then(|outcome| self.queue.wait().map(|()| outcome));
        let mut outcome = finished()?;
        if let Some(times) = &self.times {
            let meter = Meter::new().with(DeviceTime::new());
            let mut nanoseconds = [0; RUNS];
            for time in &mut nanoseconds {
                let region = meter.start("run");
                outcome = finished()?;
                *time = region.finish().get("device time")?;
            }
            nanoseconds.sort_unstable();
            times.borrow_mut().push((label.into(), Duration::from_nanos(nanoseconds[RUNS / 2])));
        }
        Ok(outcome)
    }
}

/// The counts of all kernels, as a student may rename or split them.
pub fn total(report: &Report) -> Counts {
    let mut total = Counts::default();
    for kernel in report.kernels() {
        total += kernel.total();
    }
    total
}

/// The outcome of `work`, which must wait for its commands, and the bytes that went between host and devices meanwhile.
pub fn bytes_moved<T>(work: impl FnOnce() -> Result<T>) -> Result<(T, usize)> {
    let before = BytesTransferred.read()?;
    let outcome = work()?;
    Ok((outcome, (BytesTransferred.read()? - before) as usize))
}
