//! The process's own checking device, and the environment variables that steer it.

use super::{Checker, lock};
use crate::{Error, ErrorKind, Result};
use std::fs::File;
use std::io::Write;
use std::sync::{Arc, LazyLock, Mutex, OnceLock};

const SEED: &str = "SYCL_RS_CHECKER_SEED";
const REPORT: &str = "SYCL_RS_CHECKER_REPORT";

/// Where the report goes at exit.
static DESTINATION: Mutex<Option<Box<dyn Write + Send>>> = Mutex::new(None);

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

/// Reads the variables, the first time. Each new queue on a checking device calls it.
pub(crate) fn start_from_environment() -> Result<()> {
    static STARTED: OnceLock<Result<()>> = OnceLock::new();
    let start = || {
        seed()?;
        *lock(&DESTINATION) = match std::env::var_os(REPORT).filter(|path| !path.is_empty()) {
            None => None,
            Some(path) if path == "-" => Some(Box::new(std::io::stderr())),
            Some(path) => Some(Box::new(File::create(&path).map_err(|error| {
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
    let mut destination = lock(&DESTINATION);
    if let Some(mut to) = destination.take()
        && let Err(error) = to.write_all(shared().report().to_string().as_bytes())
    {
        // `eprintln!` would panic if standard error is closed.
        _ = writeln!(std::io::stderr(), "sycl-rs: {REPORT}: {error}");
    }
}
