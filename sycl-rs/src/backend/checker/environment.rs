//! The process's own checking device, and the environment variables that steer it.

use super::Checker;
use crate::backend::locks::lock;
use crate::profile::Destination;
use crate::{Error, ErrorKind, Result};
use std::io::Write;
use std::sync::{Arc, LazyLock, Mutex, OnceLock};
use std::time::SystemTime;

const SEED: &str = "SYCL_RS_CHECKER_SEED";
const REPORT: &str = "SYCL_RS_CHECKER_REPORT";

/// Where the report goes at exit.
static OUTPUT: Mutex<Option<Output>> = Mutex::new(None);

enum Output {
    StandardError,
    File(Destination),
}

fn seed() -> Result<u64> {
    let text = std::env::var_os(SEED).unwrap_or_default();
    match text.to_string_lossy().trim() {
        "" => Ok(0),
        text => {
            text.parse().map_err(|_| Error::invalid(format!("{SEED}={text} is not a number from 0 to {}", u64::MAX)))
        }
    }
}

/// A seed that cannot be read is the error of every queue on this device, so the one that stands in is never used.
pub(crate) fn shared() -> &'static Arc<Checker> {
    static SHARED: LazyLock<Arc<Checker>> = LazyLock::new(|| Checker::new(seed().unwrap_or(0)));
    &SHARED
}

/// Reads the variables, the first time. Each new queue on a checking device calls it, with the process's start.
pub(crate) fn start_from_environment(started: SystemTime) -> Result<()> {
    static STARTED: OnceLock<Result<()>> = OnceLock::new();
    let start = || {
        seed()?;
        *lock(&OUTPUT) = match std::env::var_os(REPORT).filter(|path| !path.is_empty()) {
            None => None,
            Some(path) if path == "-" => Some(Output::StandardError),
            Some(path) => Some(Output::File(Destination::claim(path.as_ref(), started).map_err(|error| {
                Error::caused(ErrorKind::Runtime, format!("{REPORT}: cannot write {}", path.display()), error.into())
            })?)),
        };
        Ok(())
    };
    STARTED.get_or_init(start).clone()
}

/// Writes the report, the first time. It is called at exit, once enqueued work has drained.
pub(crate) fn finish_from_environment() {
    // Held to the end, so that a second thread that exits does not cut the file short.
    let mut pending = lock(&OUTPUT);
    let Some(output) = pending.take() else { return };
    let report = shared().report().to_string();
    let written = match output {
        Output::StandardError => std::io::stderr().write_all(report.as_bytes()),
        Output::File(destination) => destination.write(&report),
    };
    if let Err(error) = written {
        // `eprintln!` would panic if standard error is closed.
        _ = writeln!(std::io::stderr(), "sycl-rs: {REPORT}: {error}");
    }
}

/// Whether [`finish_from_environment`] would have to wait for another thread.
#[cfg(windows)]
pub(crate) fn is_locked() -> bool {
    OUTPUT.try_lock().map_or(true, |output| output.is_some() && shared().ledger.try_lock().is_err())
}
