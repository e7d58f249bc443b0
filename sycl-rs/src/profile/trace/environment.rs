//! The trace that `SYCL_RS_TRACE` asks for. It runs from the first queue until the process exits.

use super::Trace;
use super::report::{Format, cannot_write};
use crate::profile::Destination;
use crate::{Error, Result};
use std::io::Write;
use std::path::Path;
use std::sync::{Mutex, OnceLock, PoisonError};
use std::time::SystemTime;

const VARIABLE: &str = "SYCL_RS_TRACE";

static RUNNING: Mutex<Option<Running>> = Mutex::new(None);

struct Running {
    trace: Trace,
    format: Format,
    destination: Destination,
}

impl Running {
    fn start(path: &Path, started: SystemTime) -> Result<Self> {
        let format = Format::of(path)?;
        let destination = Destination::claim(path, started).map_err(|error| cannot_write(path, error))?;
        Ok(Self { trace: Trace::start(), format, destination })
    }

    fn finish(self) -> Result<()> {
        let contents = self.trace.finish().render(self.format);
        let path = self.destination.path().to_owned();
        self.destination.write(&contents).map_err(|error| cannot_write(&path, error))
    }
}

/// Starts the trace that `SYCL_RS_TRACE` asks for, the first time. Each new queue calls it, with the process's start.
pub(crate) fn start_from_environment(started: SystemTime) -> Result<()> {
    static STARTED: OnceLock<Result<()>> = OnceLock::new();
    let start = || {
        let Some(path) = std::env::var_os(VARIABLE).filter(|path| !path.is_empty()) else { return Ok(()) };
        let running = Running::start(path.as_ref(), started)
            .map_err(|error| Error::caused(error.kind(), VARIABLE, error.into()))?;
        *RUNNING.lock().unwrap_or_else(PoisonError::into_inner) = Some(running);
        Ok(())
    };
    STARTED.get_or_init(start).clone()
}

/// Writes that trace, the first time. It is called at exit, once enqueued work has drained.
pub(crate) fn finish_from_environment() {
    // Held to the end, so that a second thread that exits does not cut the file short.
    let mut running = RUNNING.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some(Err(error)) = running.take().map(Running::finish) {
        // `eprintln!` would panic if standard error is closed.
        let _ = writeln!(std::io::stderr(), "sycl-rs: {VARIABLE}: {error}");
    }
}

/// Whether [`finish_from_environment`] would have to wait for another thread.
#[cfg(windows)]
pub(crate) fn is_locked() -> bool {
    RUNNING.try_lock().is_err() || super::LOGS.try_lock().is_err()
}
