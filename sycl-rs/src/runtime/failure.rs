//! A failure, shared by everything that can still show it to the user: events, spoiled data and a queue.
//!
//! When the last of those lets go of a root failure that nobody saw, it goes to the async handler. So each cause is
//! reported at most once, and never while the user could still ask for it.

use crate::{Error, ErrorKind};
use std::cell::Cell;
use std::fmt::Display;
use std::io::Write;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, OnceLock, Weak};

pub(crate) type AsyncHandler = Arc<dyn Fn(Error) + Send + Sync>;

thread_local! {
    /// This thread is tidying up for the scheduler, which user code must not hold up.
    static TIDYING: Cell<bool> = const { Cell::new(false) };
}

/// Runs user code whose panic has nowhere to go. The panic hook has already reported it.
pub(super) fn contain(code: impl FnOnce()) {
    // The payload's own destructor could panic.
    std::mem::forget(catch_unwind(AssertUnwindSafe(code)));
}

/// Drops what the scheduler has done with. A handler that this sets off runs on a thread of its own.
pub(super) fn tidy<T>(garbage: T) {
    let before = TIDYING.replace(true);
    contain(|| drop(garbage));
    TIDYING.set(before);
}

#[derive(Clone)]
pub(crate) struct Failure(Arc<Record>);

struct Record {
    error: Error,
    root: Option<Failure>,
    seen: AtomicBool,
    /// That of the first command that it failed. A user event that fails no command concerns nobody.
    handler: OnceLock<Option<AsyncHandler>>,
}

/// Does not keep a failure from being reported.
pub(super) struct WeakFailure(Weak<Record>);

impl WeakFailure {
    pub fn is_alive(&self) -> bool {
        self.0.strong_count() > 0
    }

    pub fn report_if_unseen(&self) {
        self.0.upgrade().iter().for_each(|record| record.report_if_unseen());
    }
}

impl PartialEq for Failure {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl Failure {
    pub(super) fn new(error: Error) -> Self {
        Self(Arc::new(Record { error, root: None, seen: AtomicBool::new(false), handler: OnceLock::new() }))
    }

    /// A failure that this one causes. It points straight at the root, so there are no chains.
    pub(super) fn derive(&self, context: impl Display) -> Self {
        let root = self.root().clone();
        let error = Error::caused(ErrorKind::DependencyFailed, context, root.0.error.clone().into());
        Self(Arc::new(Record { error, root: Some(root), seen: AtomicBool::new(false), handler: OnceLock::new() }))
    }

    pub(super) fn root(&self) -> &Self {
        self.0.root.as_ref().unwrap_or(self)
    }

    /// Says where the root cause goes if nobody sees it, unless that is settled.
    pub(super) fn assign(&self, handler: Option<&AsyncHandler>) -> Option<WeakFailure> {
        let root = &self.root().0;
        root.handler.set(handler.cloned()).ok().map(|()| WeakFailure(Arc::downgrade(root)))
    }

    /// The error, for the user's eyes.
    pub fn reveal(&self) -> Error {
        self.root().0.seen.store(true, Relaxed);
        self.0.error.clone()
    }

    pub(super) fn report_if_unseen(&self) {
        self.root().0.report_if_unseen();
    }
}

impl Record {
    fn report_if_unseen(&self) {
        let Some(handler) = self.handler.get().filter(|_| !self.seen.swap(true, Relaxed)) else { return };
        if let Some(handler) = handler {
            let (handler, error) = (handler.clone(), self.error.clone());
            if !TIDYING.get() {
                return contain(|| handler(error));
            }
            if std::thread::Builder::new().spawn(move || handler(error)).is_ok() {
                return;
            }
        }
        // `eprintln!` would panic on a closed stream.
        let _ = writeln!(std::io::stderr(), "sycl-rs: a command failed and nothing waited for it: {}", self.error);
    }
}

impl Drop for Record {
    fn drop(&mut self) {
        self.report_if_unseen();
    }
}
