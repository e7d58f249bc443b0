//! A finished trace, and the choice of its format.

use super::edges::Graph;
use super::log::Log;
use super::names::Names;
use super::summary::Summary;
use super::{chrome, dot, html};
use crate::{Error, ErrorKind, Result};
use std::path::Path;
use std::{fmt, io};

/// What a [`Trace`](super::Trace) recorded.
///
/// `Display` gives a summary: the count, total, mean, queueing delay and bandwidth of each kind of work, the readings of
/// each region, and the critical path. In every format, a name is only ever text.
///
/// ```
/// # use sycl_rs::prelude::*;
/// let trace = Trace::start();
/// let (queue, from, to) = (Queue::new()?, Buffer::new(100)?, Buffer::new(100)?);
/// queue.fill(&from, 1u32)?;
/// queue.copy(&from, &to)?.wait()?;
///
/// let report = trace.finish();
/// assert!(report.to_string().starts_with("2 commands"));
/// assert!(report.to_dot().contains("read after write"));
/// # sycl_rs::Result::<()>::Ok(())
/// ```
pub struct TraceReport {
    pub(super) log: Log,
    pub(super) names: Names,
    pub(super) graph: Graph,
    /// The zero of its times: when the trace began, or a transfer or region that was then under way.
    origin: u64,
    /// From there until it was finished.
    pub(super) elapsed: u64,
}

impl TraceReport {
    pub(super) fn new(log: Log, ended: u64) -> Self {
        let names = Names::new(&log);
        let submits = log.commands.iter().map(|command| command.submitted.at);
        let transfers = log.moves.iter().map(|moved| moved.transfer.start);
        let origin = submits.chain(transfers).chain(log.regions.iter().map(|one| one.start)).fold(log.began, u64::min);
        Self { graph: Graph::new(&log, &names), log, names, origin, elapsed: ended.saturating_sub(origin) }
    }

    pub(super) fn since(&self, time: u64) -> u64 {
        time.saturating_sub(self.origin)
    }

    /// One page that needs no network, with a timeline of every device, the task graph and the summary.
    pub fn to_html(&self) -> String {
        html::write(self)
    }

    /// The timeline in Chrome's trace event format, which Perfetto opens. Dependencies are flow events.
    pub fn to_chrome_json(&self) -> String {
        chrome::write(self)
    }

    /// The task graph for Graphviz, with each edge's buffer and reason.
    pub fn to_dot(&self) -> String {
        dot::write(self)
    }

    /// Writes a file in the format that its ending names, in any letter case: `.html` or `.htm` for the page, `.json`
    /// for the timeline, `.dot` or `.gv` for the graph, and `.txt` for the summary.
    ///
    /// # Errors
    /// [`Invalid`](ErrorKind::Invalid) for any other ending, and [`Runtime`](ErrorKind::Runtime) if the file cannot be
    /// written.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        let path = path.as_ref();
        std::fs::write(path, self.render(Format::of(path)?)).map_err(|error| cannot_write(path, error))
    }

    pub(super) fn render(&self, format: Format) -> String {
        match format {
            Format::Html => self.to_html(),
            Format::Chrome => self.to_chrome_json(),
            Format::Dot => self.to_dot(),
            Format::Text => format!("{self}\n"),
        }
    }
}

impl fmt::Display for TraceReport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        Summary::new(self).fmt(f)
    }
}

impl fmt::Debug for TraceReport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut report = f.debug_struct("TraceReport");
        report.field("commands", &self.log.commands.len()).field("dropped", &self.log.dropped).finish_non_exhaustive()
    }
}

pub(super) enum Format {
    Html,
    Chrome,
    Dot,
    Text,
}

impl Format {
    pub fn of(path: &Path) -> Result<Self> {
        match path.extension().unwrap_or_default().to_ascii_lowercase().to_str() {
            Some("html" | "htm") => Ok(Self::Html),
            Some("json") => Ok(Self::Chrome),
            Some("dot" | "gv") => Ok(Self::Dot),
            Some("txt") => Ok(Self::Text),
            _ => Err(Error::invalid(format!(
                "cannot tell a trace's format from {path:?}: end the file's name with .html, .json, .dot or .txt"
            ))),
        }
    }
}

pub(super) fn cannot_write(path: &Path, error: io::Error) -> Error {
    Error::caused(ErrorKind::Runtime, format_args!("cannot write a trace to {path:?}"), error.into())
}
