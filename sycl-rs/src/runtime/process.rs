//! The process's one scheduler, and how it ends.
//!
//! A driver that is torn down with work in flight crashes or hangs, so the scheduler must close before the driver's own
//! exit handlers run. Those run newest first, and drivers register more whenever they compile. So the main thread closes
//! it from a thread-local destructor, which runs before them all. Other threads that exit are left with `atexit`.

use super::scheduler::Scheduler;
use std::ffi::c_int;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::Duration;

/// The longest that enqueued work may delay the exit.
const DRAIN: Duration = Duration::from_secs(10);

pub(crate) fn scheduler() -> &'static Scheduler {
    static SCHEDULER: LazyLock<Scheduler> = LazyLock::new(Scheduler::new);
    &SCHEDULER
}

unsafe extern "C" {
    safe fn atexit(handler: extern "C" fn()) -> c_int;
}

extern "C" fn close() {
    scheduler().close(DRAIN);
    crate::profile::trace::finish_from_environment();
    crate::backend::checker::finish_from_environment();
}

struct MainThread;

impl Drop for MainThread {
    fn drop(&mut self) {
        close();
    }
}

/// Arranges for a clean exit. Each new queue calls it, which keeps our handler among the newest.
pub(crate) fn guard_exit() {
    static REGISTERED: AtomicUsize = AtomicUsize::new(0);
    thread_local!(static MAIN: MainThread = const { MainThread });
    if REGISTERED.fetch_add(1, Relaxed) < 16 {
        atexit(close);
    }
    if is_main_thread() {
        let _ = MAIN.try_with(|_| ());
    }
}

/// The name is not enough, as any thread can be given it. On Linux the main thread's id is the process's.
fn is_main_thread() -> bool {
    thread_local!(static IS_MAIN: bool = std::thread::current().name() == Some("main")
        && std::fs::read_link("/proc/thread-self").is_ok_and(|path| path.ends_with(std::process::id().to_string())));
    IS_MAIN.with(|is_main| *is_main)
}
