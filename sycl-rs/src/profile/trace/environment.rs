//! The trace that `SYCL_RS_TRACE` asks for. It runs from the first queue until the process exits.

use super::Trace;
use super::report::{Format, cannot_write};
use crate::{Error, Result};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, OnceLock, PoisonError};

const VARIABLE: &str = "SYCL_RS_TRACE";

static RUNNING: Mutex<Option<(Trace, PathBuf)>> = Mutex::new(None);

/// Starts the trace that `SYCL_RS_TRACE` asks for, the first time. Each new queue calls it.
pub(crate) fn start_from_environment() -> Result<()> {
    static STARTED: OnceLock<Result<()>> = OnceLock::new();
    let start = || {
        let Some(path) = std::env::var_os(VARIABLE).filter(|path| !path.is_empty()) else { return Ok(()) };
        let path = claim(path.as_ref()).map_err(|error| Error::caused(error.kind(), VARIABLE, error.into()))?;
        *RUNNING.lock().unwrap_or_else(PoisonError::into_inner) = Some((Trace::start(), path));
        Ok(())
    };
    STARTED.get_or_init(start).clone()
}

/// Finds out now what would otherwise lose the trace at exit. The file is emptied, so that a run that is killed does
/// not leave an older trace to be taken for its own.
fn claim(path: &Path) -> Result<PathBuf> {
    Format::of(path)?;
    // The program may change its directory.
    let path = std::path::absolute(path).map_err(|error| cannot_write(path, error))?;
    std::fs::File::create(&path).map_err(|error| cannot_write(&path, error))?;
    Ok(path)
}

/// Writes that trace, the first time. It is called at exit, once enqueued work has drained.
pub(crate) fn finish_from_environment() {
    // Held to the end, so that a second thread that exits does not cut the file short.
    let mut running = RUNNING.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some((trace, path)) = running.take()
        && let Err(error) = trace.finish().save(path)
    {
        // `eprintln!` would panic if standard error is closed.
        let _ = writeln!(std::io::stderr(), "sycl-rs: {VARIABLE}: {error}");
    }
}
