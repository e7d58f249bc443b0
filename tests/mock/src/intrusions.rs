//! With `intrudes`, the mock changes the process as real loaders and drivers do, at each stage of its start.
//!
//! It takes signals for a handler that exits with 99. At the first build it then raises `SIGWINCH`. At the other stages it
//! cuts `MOCK_LIST` at its first `:` in place, as NVIDIA's loader does to `OCL_ICD_FILENAMES`; sets `MOCK_` and the stage's
//! name; overwrites `MOCK_KEPT`; and removes `MOCK_REMOVED`.

use crate::role::ROLE;
use crate::{Raw, real};
use std::sync::Once;

#[derive(Clone, Copy, Debug)]
pub enum Stage {
    Platforms,
    Devices,
    Context,
    Build,
}

pub fn make(stage: Stage) {
    static DONE: [Once; 4] = [const { Once::new() }; 4];
    if ROLE.intrudes {
        DONE[stage as usize].call_once(|| intrude(stage));
    }
}

#[cfg(unix)]
fn intrude(stage: Stage) {
    use libc::{SIGBUS, SIGFPE, SIGHUP, SIGINT, SIGPIPE, SIGSEGV, SIGTERM, SIGUSR1, SIGUSR2};
    extern "C" fn leave(_: i32) {
        // SAFETY: a signal's handler may call this.
        unsafe { libc::_exit(99) }
    }
    for signal in [SIGBUS, SIGFPE, SIGHUP, SIGINT, SIGPIPE, SIGSEGV, SIGTERM, SIGUSR1, SIGUSR2] {
        // SAFETY: the handler takes a signal's number.
        unsafe { libc::signal(signal, leave as *const () as usize) };
    }
    if let Stage::Build = stage {
        // SAFETY: any signal may be raised. The program can then act as if on another thread, during the build.
        unsafe { libc::raise(libc::SIGWINCH) };
        return;
    }
    let name = format!("MOCK_{stage:?}\0").to_uppercase();
    // SAFETY: each string ends in a zero byte, and the cut stays inside the variable's. No other thread of the tests that
    // ask for this uses the environment.
    unsafe {
        let list = libc::getenv(c"MOCK_LIST".as_ptr());
        if !list.is_null()
            && let Some(colon) = libc::strchr(list, b':'.into()).as_mut()
        {
            *colon = 0;
        }
        libc::setenv(name.as_ptr().cast(), c"1".as_ptr(), 1);
        libc::setenv(c"MOCK_KEPT".as_ptr(), c"the driver's".as_ptr(), 1);
        libc::unsetenv(c"MOCK_REMOVED".as_ptr());
    }
}

#[cfg(not(unix))]
fn intrude(_: Stage) {
    panic!("the mock intrudes only on Unix");
}

#[unsafe(no_mangle)]
unsafe extern "system" fn clGetPlatformIDs(room: u32, platforms: Raw, count: Raw) -> i32 {
    make(Stage::Platforms);
    // SAFETY: the caller keeps OpenCL's contract.
    unsafe { real::clGetPlatformIDs(room, platforms, count) }
}

#[unsafe(no_mangle)]
unsafe extern "system" fn clGetDeviceIDs(platform: Raw, kinds: u64, room: u32, devices: Raw, count: Raw) -> i32 {
    make(Stage::Devices);
    if ROLE.has_no_device {
        return opencl_sys::CL_DEVICE_NOT_FOUND;
    }
    // SAFETY: the caller keeps OpenCL's contract.
    unsafe { real::clGetDeviceIDs(platform, kinds, room, devices, count) }
}

#[unsafe(no_mangle)]
unsafe extern "system" fn clCreateContext(
    properties: Raw,
    count: u32,
    devices: Raw,
    notify: Raw,
    data: Raw,
    status: Raw,
) -> Raw {
    make(Stage::Context);
    // SAFETY: the caller keeps OpenCL's contract.
    unsafe { real::clCreateContext(properties, count, devices, notify, data, status) }
}
