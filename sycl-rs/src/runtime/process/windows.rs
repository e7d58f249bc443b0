//! The end of a process on Windows.
//!
//! A return from `main` runs the `atexit` handlers. `std::process::exit` does not: it ends all other threads, wherever they
//! are, and then tells each module. Nothing can be awaited then, but what is known can still be written.

use super::SCHEDULER;
use crate::backend::checker;
use crate::profile::trace;
use std::ffi::c_void;

const DLL_PROCESS_DETACH: u32 = 0;

/// A callback for thread-local storage. Its section sorts before that of std's, which destroys this thread's variables.
#[used]
#[unsafe(link_section = ".CRT$XLAB")]
static CALLBACK: extern "system" fn(*mut c_void, u32, *mut c_void) = on_news;

extern "system" fn on_news(_module: *mut c_void, reason: u32, _reserved: *mut c_void) {
    let Some(scheduler) = SCHEDULER.get().filter(|_| reason == DLL_PROCESS_DETACH) else { return };
    scheduler.report_without_threads();
    // A lock that is held now stays so.
    if !trace::is_locked() {
        trace::finish_from_environment();
    }
    if !checker::is_locked() {
        checker::finish_from_environment();
    }
}

/// Drivers are libraries, whose handlers run only after Windows has ended the threads that they could wait for.
pub(super) fn limit_exit_handlers() {}
