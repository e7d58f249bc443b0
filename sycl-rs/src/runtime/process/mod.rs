//! The process's one scheduler, and how it ends.
//!
//! A driver that is torn down with work in flight crashes or hangs, so the scheduler must close before the driver's own
//! exit handlers run. `atexit` alone is not enough: its handlers run newest first, and drivers register more whenever they
//! compile. Each system's module adds what it can.

#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod system;

use super::scheduler::Scheduler;
use crate::backend::{checker, fork};
use crate::profile::trace;
use std::ffi::c_int;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::{Duration, SystemTime};

/// The longest that enqueued work may delay the exit.
const DRAIN: Duration = Duration::from_secs(10);
/// The most times that the handler is registered, since each takes memory.
const MOST_HANDLERS: usize = 16;

static SCHEDULER: OnceLock<Scheduler> = OnceLock::new();

pub(crate) fn scheduler() -> &'static Scheduler {
    SCHEDULER.get_or_init(|| {
        fork::watch();
        Scheduler::new()
    })
}

/// When the program was loaded; or, on a system that runs no constructor of ours, when this was first asked.
pub(crate) fn started_at() -> SystemTime {
    static STARTED_AT: OnceLock<SystemTime> = OnceLock::new();
    *STARTED_AT.get_or_init(SystemTime::now)
}

/// The loader calls this before `main`, because a program may use the library only on other threads.
#[used]
#[cfg_attr(all(unix, not(target_vendor = "apple")), unsafe(link_section = ".init_array"))]
#[cfg_attr(target_vendor = "apple", unsafe(link_section = "__DATA,__mod_init_func"))]
#[cfg_attr(windows, unsafe(link_section = ".CRT$XCU"))]
static CONSTRUCTOR: extern "C" fn() = {
    extern "C" fn on_load() {
        started_at();
        #[cfg(unix)]
        system::close_before_exit_handlers();
    }
    on_load
};

unsafe extern "C" {
    safe fn atexit(handler: extern "C" fn()) -> c_int;
}

/// Arranges for a clean exit. Each new queue calls it, which keeps our handler among the newest.
pub(crate) fn guard_exit() {
    static REGISTERED: AtomicUsize = AtomicUsize::new(0);
    scheduler();
    if REGISTERED.fetch_add(1, Relaxed) < MOST_HANDLERS {
        atexit(close);
    }
}

extern "C" fn close() {
    if fork::is_child() {
        return;
    }
    let Some(scheduler) = SCHEDULER.get() else { return };
    let is_drained = scheduler.close(DRAIN);
    trace::finish_from_environment();
    checker::finish_from_environment();
    if !is_drained {
        system::limit_exit_handlers();
    }
}
