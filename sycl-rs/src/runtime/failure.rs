//! A failure, shared by everything that can still show it to the user: events, spoiled data and a queue.
//!
//! When the last of those lets go of a root failure that nobody saw, it goes to the async handler. So each cause is
//! reported at most once, and never while the user could still ask for it.

use crate::backend::fork;
use crate::{Error, ErrorKind};
use std::cell::Cell;
use std::collections::VecDeque;
use std::fmt::Display;
use std::io::Write;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError, Weak};

pub(crate) type AsyncHandler = Arc<dyn Fn(Error) + Send + Sync>;

thread_local! {
    /// This thread is tidying up for the scheduler, which user code must not hold up.
    static TIDYING: Cell<bool> = const { Cell::new(false) };
    /// This thread is in a handler, which may exit the process.
    static HANDLING: Cell<bool> = const { Cell::new(false) };
}

/// Runs user code whose panic has nowhere to go. The panic hook has already reported it.
pub(super) fn contain(code: impl FnOnce()) {
    // The payload's own destructor could panic.
    std::mem::forget(catch_unwind(AssertUnwindSafe(code)));
}

fn call(handler: &AsyncHandler, error: Error) {
    let before = HANDLING.replace(true);
    contain(|| handler(error));
    HANDLING.set(before);
}

/// Drops what the scheduler has done with. A handler that this sets off runs on another thread.
pub(super) fn tidy<T>(garbage: T) {
    let before = TIDYING.replace(true);
    contain(|| drop(garbage));
    TIDYING.set(before);
}

/// Calls of handlers that tidying set off. Each stays listed until it has returned, and a thread serves the list
/// whenever it is not empty.
static DEFERRED: Mutex<VecDeque<(AsyncHandler, Error)>> = Mutex::new(VecDeque::new());

fn deferred() -> MutexGuard<'static, VecDeque<(AsyncHandler, Error)>> {
    DEFERRED.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Whether another thread has yet to finish a report. The process should not exit before it has, unless a handler says so.
pub(super) fn is_reporting(failures: &[WeakFailure]) -> bool {
    // In this order, since a record that is being dropped may defer its call.
    !HANDLING.get() && (failures.iter().any(WeakFailure::is_being_dropped) || !deferred().is_empty())
}

/// Makes the calls that had not returned when the system ended their thread.
#[cfg(windows)]
pub(super) fn report_deferred() {
    let calls = DEFERRED.try_lock().map(|mut calls| std::mem::take(&mut *calls));
    for (handler, error) in calls.unwrap_or_default() {
        call(&handler, error);
    }
}

/// Returns false if there is no thread to make the call.
fn defer(handler: &AsyncHandler, error: &Error) -> bool {
    let serve = || {
        let mut next = deferred().front().cloned();
        while let Some((handler, error)) = next {
            call(&handler, error);
            let mut calls = deferred();
            let done = calls.pop_front();
            next = calls.front().cloned();
            drop(calls);
            contain(|| drop((done, handler)));
        }
    };
    let mut calls = deferred();
    let is_served = !calls.is_empty() || std::thread::Builder::new().name("sycl-report".into()).spawn(serve).is_ok();
    if is_served {
        calls.push_back((handler.clone(), error.clone()));
    }
    is_served
}

#[derive(Clone)]
pub(crate) struct Failure(Arc<Record>);

struct Record {
    error: Error,
    root: Option<Failure>,
    seen: AtomicBool,
    /// That of the first command that it failed. A user event that fails no command concerns nobody.
    handler: OnceLock<Option<AsyncHandler>>,
    /// Lives until the record's destructor has made its report.
    presence: Arc<()>,
}

/// Does not keep a failure from being reported.
pub(super) struct WeakFailure {
    record: Weak<Record>,
    presence: Weak<()>,
}

impl WeakFailure {
    pub fn is_alive(&self) -> bool {
        self.presence.strong_count() > 0
    }

    fn is_being_dropped(&self) -> bool {
        self.record.strong_count() == 0 && self.is_alive()
    }

    pub fn report_if_unseen(&self) {
        if let Some(record) = self.record.upgrade() {
            record.report_if_unseen();
        }
    }
}

impl PartialEq for Failure {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl Failure {
    pub(super) fn new(error: Error) -> Self {
        Self::with_root(error, None)
    }

    fn with_root(error: Error, root: Option<Self>) -> Self {
        let seen = AtomicBool::new(false);
        Self(Arc::new(Record { error, root, seen, handler: OnceLock::new(), presence: Arc::new(()) }))
    }

    /// A failure that this one causes. It points straight at the root, so there are no chains.
    pub(super) fn derive(&self, context: impl Display) -> Self {
        let root = self.root().clone();
        let error = Error::caused(ErrorKind::DependencyFailed, context, root.0.error.clone().into());
        Self::with_root(error, Some(root))
    }

    pub(super) fn root(&self) -> &Self {
        self.0.root.as_ref().unwrap_or(self)
    }

    /// Says where the root cause goes if nobody sees it, unless that is settled.
    pub(super) fn assign(&self, handler: Option<&AsyncHandler>) -> Option<WeakFailure> {
        let root = &self.root().0;
        root.handler.set(handler.cloned()).ok()?;
        Some(WeakFailure { record: Arc::downgrade(root), presence: Arc::downgrade(&root.presence) })
    }

    /// The error, for the user's eyes.
    pub fn reveal(&self) -> Error {
        self.root().0.seen.store(true, Relaxed);
        self.0.error.clone()
    }

    /// The error, for a log or for the scheduler. That does not count as being seen.
    pub(super) fn error(&self) -> &Error {
        &self.0.error
    }

    pub(super) fn report_if_unseen(&self) {
        self.root().0.report_if_unseen();
    }
}

impl Record {
    fn report_if_unseen(&self) {
        let Some(handler) = self.handler.get() else { return };
        if self.seen.swap(true, Relaxed) {
            return;
        }
        match handler {
            Some(handler) if !TIDYING.get() => return call(handler, self.error.clone()),
            Some(handler) if defer(handler, &self.error) => return,
            // It has no handler, or no thread could be had for the call.
            _ => {}
        }
        // `eprintln!` would panic on a closed stream.
        let _ = writeln!(std::io::stderr(), "sycl-rs: a command failed and nothing waited for it: {}", self.error);
    }
}

impl Drop for Record {
    fn drop(&mut self) {
        // A forked child's failures are its parent's.
        if !fork::is_child() {
            self.report_if_unseen();
        }
    }
}
