//! The end of a process on Windows.
//!
//! A return from `main` runs the `atexit` handlers. `std::process::exit` does not: it ends all other threads, wherever they
//! are, then destroys the caller's fiber-local values, and then tells each module. Nothing can be awaited by then, but
//! what is known can still be written.
//!
//! Either of the last two steps does that. The first comes before any library has been torn down, and is the only one
//! that Wine takes for a program. The second also serves a thread that is older than our module, and so has no value.

use super::SCHEDULER;
use crate::backend::checker;
use crate::profile::trace;
use std::ffi::c_void;
use std::sync::LazyLock;

const DLL_PROCESS_DETACH: u32 = 0;
const DLL_PROCESS_ATTACH: u32 = 1;
const DLL_THREAD_ATTACH: u32 = 2;

#[link(name = "kernel32")]
unsafe extern "system" {
    fn FlsAlloc(destructor: extern "system" fn(usize)) -> u32;
    fn FlsSetValue(slot: u32, value: usize) -> i32;
    fn FlsFree(slot: u32) -> i32;
}

// Microsoft promises no import library for it.
#[cfg_attr(target_env = "msvc", link(name = "ntdll", kind = "raw-dylib"))]
#[cfg_attr(not(target_env = "msvc"), link(name = "ntdll"))]
unsafe extern "system" {
    safe fn RtlDllShutdownInProgress() -> u8;
}

/// A callback for thread-local storage. Its section sorts before that of std's, which destroys this thread's variables.
#[used]
#[unsafe(link_section = ".CRT$XLAB")]
static CALLBACK: extern "system" fn(*mut c_void, u32, *mut c_void) = on_news;

extern "system" fn on_news(_module: *mut c_void, reason: u32, _reserved: *mut c_void) {
    // SAFETY: the slot is freed before the destructor's code is unloaded. If there was none to be had, this is a number
    // that the other two calls refuse.
    static SLOT: LazyLock<u32> = LazyLock::new(|| unsafe { FlsAlloc(on_fiber_end) });
    match reason {
        // SAFETY: the slot is ours. Only a value other than zero is destroyed, and it is never read.
        DLL_PROCESS_ATTACH | DLL_THREAD_ATTACH => _ = unsafe { FlsSetValue(*SLOT, 1) },
        DLL_PROCESS_DETACH => {
            write_what_is_known();
            if !is_exiting() {
                // SAFETY: the slot is ours, and this module gets no more news.
                unsafe { FlsFree(*SLOT) };
            }
        }
        _ => {}
    }
}

extern "system" fn on_fiber_end(_value: usize) {
    if is_exiting() {
        write_what_is_known();
    }
}

/// Whether the process is ending, and not only a thread or a module.
fn is_exiting() -> bool {
    RtlDllShutdownInProgress() != 0
}

/// A second call does nothing.
fn write_what_is_known() {
    let Some(scheduler) = SCHEDULER.get() else { return };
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
