//! The end of a process on Linux and macOS.

use std::ffi::c_int;
use std::io::Write;
use std::time::Duration;

/// How long the exit handlers of the program and its libraries get, when a driver's may wait for an endless kernel.
const GRACE: Duration = Duration::from_secs(5);

/// If this is the main thread, closes the scheduler when it exits. `exit` runs the destructors of its caller's
/// thread-local variables before any handler.
pub(super) fn close_before_exit_handlers() {
    struct MainThread;

    impl Drop for MainThread {
        fn drop(&mut self) {
            super::close();
        }
    }

    thread_local!(static MAIN: MainThread = const { MainThread });
    // Another thread may load us as a shared library, and end long before the process.
    if is_main_thread() {
        MAIN.with(|_| ());
    }
}

#[cfg(any(target_os = "linux", target_os = "android"))]
fn is_main_thread() -> bool {
    // SAFETY: this call takes no arguments, and cannot fail.
    let thread = unsafe { libc::syscall(libc::SYS_gettid) };
    u32::try_from(thread) == Ok(std::process::id())
}

#[cfg(target_vendor = "apple")]
fn is_main_thread() -> bool {
    // SAFETY: this call takes no arguments, and cannot fail.
    unsafe { libc::pthread_main_np() == 1 }
}

/// Other systems are left with `atexit`.
#[cfg(not(any(target_os = "linux", target_os = "android", target_vendor = "apple")))]
fn is_main_thread() -> bool {
    false
}

/// Ends the exiting process with its own status, if its remaining handlers take longer than [`GRACE`].
#[cfg(target_env = "gnu")]
pub(super) fn limit_exit_handlers() {
    use std::ffi::c_void;

    unsafe extern "C" {
        safe fn on_exit(handler: extern "C" fn(c_int, *mut c_void), argument: *mut c_void) -> c_int;
    }

    extern "C" fn learn_status(status: c_int, _: *mut c_void) {
        end_after_grace(status);
    }

    // A handler that is registered during the exit is the next to run.
    on_exit(learn_status, std::ptr::null_mut());
}

/// Ends the exiting process with a failure, if its remaining handlers take longer than [`GRACE`]. Only glibc tells a
/// handler the status.
#[cfg(not(target_env = "gnu"))]
pub(super) fn limit_exit_handlers() {
    end_after_grace(libc::EXIT_FAILURE);
}

fn end_after_grace(status: c_int) {
    let end = move || {
        // `eprintln!` would panic on a closed stream.
        let _ = writeln!(std::io::stderr(), "sycl-rs: a kernel did not end, so the exit was forced");
        // SAFETY: this ends the process, and runs nothing first.
        unsafe { libc::_exit(status) }
    };
    // SAFETY: null stands for all of C's streams, which `_exit` would not flush.
    unsafe { libc::fflush(std::ptr::null_mut()) };
    let timer = std::thread::Builder::new().name("sycl-exit".into()).spawn(move || {
        std::thread::sleep(GRACE);
        end()
    });
    if timer.is_err() {
        end();
    }
}
