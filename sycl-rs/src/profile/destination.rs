//! The file that an environment variable names for a report at exit.
//!
//! Child processes inherit the variable, and a run may be killed, so two rules keep reports from being lost. An earlier
//! report stays whole until the new one is complete. And of the processes that run at one time, only the first gets the
//! name itself: the others put their id in it, as in `run.4711.html`.

use std::fs::{self, File, TryLockError};
use std::io;
use std::io::ErrorKind::{PermissionDenied, ResourceBusy};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

pub(crate) struct Destination {
    path: PathBuf,
    /// The file at `path`, whose lock tells other processes that the name is taken.
    claim: Option<File>,
}

impl Destination {
    /// Finds out now what would otherwise lose the report at exit. `started` is when this process did.
    pub fn claim(path: &Path, started: SystemTime) -> io::Result<Self> {
        // The program may change its directory.
        let path = std::path::absolute(path)?;
        let file = File::options().write(true).create(true).truncate(false).open(&path)?;
        let metadata = file.metadata()?;
        if !metadata.is_file() {
            return Ok(Self { path, claim: Some(file) });
        }
        // A file system that has no locks leaves the name to every process.
        let is_claimed = matches!(file.try_lock(), Err(TryLockError::WouldBlock));
        // As when a parent exits before its child first uses the library. It may have replaced the file just now.
        let metadata = fs::metadata(&path)?;
        let is_fresh =
            metadata.len() > 0 && metadata.modified().is_ok_and(|time| (started..=SystemTime::now()).contains(&time));
        if is_claimed || is_fresh {
            return Ok(Self { path: with_process_id(&path), claim: None });
        }
        Ok(Self { path, claim: Some(file) })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn write(self, contents: &str) -> io::Result<()> {
        if fs::metadata(&self.path).is_ok_and(|metadata| !metadata.is_file()) {
            return fs::write(&self.path, contents);
        }
        // On Windows the lock would bar our own write.
        let claim = self.claim.filter(|_| cfg!(unix));
        // Through a symbolic link, it is the target that is replaced.
        let outcome = replace(&fs::canonicalize(&self.path).unwrap_or(self.path), contents);
        // Closing it is not enough, since a forked child would keep the lock.
        if let Some(claim) = claim {
            let _ = claim.unlock();
        }
        outcome
    }
}

fn replace(target: &Path, contents: &str) -> io::Result<()> {
    let draft = target.with_added_extension(format!("{}.part", std::process::id()));
    let outcome = fs::write(&draft, contents).and_then(|()| fs::rename(&draft, target));
    if outcome.is_err() {
        let _ = fs::remove_file(&draft);
    }
    match outcome {
        // The file may be ours to write where its folder is not, or be mounted into a container.
        Err(error) if matches!(error.kind(), PermissionDenied | ResourceBusy) => fs::write(target, contents),
        _ => outcome,
    }
}

fn with_process_id(path: &Path) -> PathBuf {
    let with_id = path.with_extension(std::process::id().to_string());
    with_id.with_added_extension(path.extension().unwrap_or_default())
}
