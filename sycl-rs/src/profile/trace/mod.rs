//! Traces: a record of every command in the process, and the ways to look at it.
//!
//! Recording only copies each [`Record`] into the [`Log`] of every trace. All else waits for [`Trace::finish`], which
//! holds no lock while it derives the graph. The lock here is the last in the order: nothing is taken under it.

mod chrome;
mod dot;
mod edges;
mod environment;
mod html;
mod log;
mod names;
mod record;
mod report;
mod roofline;
mod summary;
#[cfg(test)]
mod tests;
mod text;
mod tracks;

#[cfg(windows)]
pub(crate) use environment::is_locked;
pub(crate) use environment::{finish_from_environment, start_from_environment};
pub(crate) use record::{BufferUse, Kind, QueueUse, Record, Site, Submitted};
pub use report::TraceReport;
pub(crate) use roofline::{Peaks, has_peaks, keep_peaks};

use super::clock;
use log::Log;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::{Mutex, PoisonError};

/// The log of each trace that is recording, by the trace's id.
static LOGS: Mutex<Vec<(u64, Log)>> = Mutex::new(Vec::new());
/// Whether there is any.
static ON: AtomicBool = AtomicBool::new(false);

fn with_logs<R>(change: impl FnOnce(&mut Vec<(u64, Log)>) -> R) -> R {
    let mut logs = LOGS.lock().unwrap_or_else(PoisonError::into_inner);
    let result = change(&mut logs);
    // Written only when it changes, so that the many who read it keep their cache line.
    if is_on() == logs.is_empty() {
        ON.store(!logs.is_empty(), Relaxed);
    }
    result
}

/// Whether any trace is recording. It costs one load.
#[inline]
pub(crate) fn is_on() -> bool {
    ON.load(Relaxed)
}

/// Gives a record to every trace. The scheduler's lock may be held, so this never waits and runs no user code.
pub(crate) fn emit(record: Record) {
    with_logs(|logs| logs.iter_mut().for_each(|(_, log)| log.add(&record)));
}

/// Records every command, transfer and measured region of the process, on all threads, queues and devices.
///
/// While it lives, commands are timed even on queues without profiling. Traces may overlap, and dropping one stops it.
/// To trace a program without changing it, set `SYCL_RS_TRACE` to a file, as for [`TraceReport::save`].
///
/// ```
/// use sycl_rs::prelude::*;
///
/// let trace = Trace::start();
/// let (queue, cells) = (Queue::new()?, Buffer::<u32>::new(1000)?);
/// queue.parallel_for(1000, kernel!(#[name = "count"] |i| cells[i] = i as u32))?.wait()?;
/// let report = trace.finish();
/// println!("{report}");
/// assert!(report.to_dot().contains("count"));
/// # sycl_rs::Result::<()>::Ok(())
/// ```
#[derive(Debug)]
#[must_use = "a trace stops when it is dropped"]
pub struct Trace {
    id: u64,
}

impl Trace {
    /// Begins to record, in at most 256 MiB. That holds about half a million commands.
    pub fn start() -> Self {
        Self::with_memory_limit(256 << 20)
    }

    /// Begins to record, in at most this many bytes.
    ///
    /// A full trace keeps what came first, and counts the rest. Its report says so in every format.
    pub fn with_memory_limit(bytes: usize) -> Self {
        static NEXT: AtomicU64 = AtomicU64::new(0);
        let id = NEXT.fetch_add(1, Relaxed);
        with_logs(|logs| logs.push((id, Log::new(bytes, clock::now()))));
        Self { id }
    }

    /// Stops recording. It waits for nothing: a command that is not yet final is reported as unfinished.
    #[expect(clippy::missing_panics_doc, reason = "only this and `drop` take the log")]
    pub fn finish(self) -> TraceReport {
        let log = self.stop().expect("a trace has its log until it stops");
        TraceReport::new(log, clock::now())
    }

    fn stop(&self) -> Option<Log> {
        with_logs(|logs| logs.iter().position(|(id, _)| *id == self.id).map(|at| logs.swap_remove(at).1))
    }
}

impl Drop for Trace {
    fn drop(&mut self) {
        self.stop();
    }
}
