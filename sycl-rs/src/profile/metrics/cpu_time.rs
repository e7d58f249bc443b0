//! How long a thread or the process has run, as each operating system tells it.

use crate::{Error, ErrorKind, Result};
use std::io;

pub(super) enum Whose {
    Thread,
    Process,
}

/// Nanoseconds so far, in the program and in the kernel on its behalf.
pub(super) fn cpu_time(whose: Whose) -> Result<u64> {
    read(whose).map_err(|error| Error::caused(ErrorKind::Unavailable, "CPU time cannot be read", error.into()))
}

#[cfg(unix)]
fn read(whose: Whose) -> io::Result<u64> {
    let clock = match whose {
        Whose::Thread => libc::CLOCK_THREAD_CPUTIME_ID,
        Whose::Process => libc::CLOCK_PROCESS_CPUTIME_ID,
    };
    let mut time = std::mem::MaybeUninit::uninit();
    // SAFETY: the call is given room for one `timespec`.
    if unsafe { libc::clock_gettime(clock, time.as_mut_ptr()) } != 0 {
        return Err(io::Error::last_os_error());
    }
    // SAFETY: the call has succeeded, and so filled it in.
    let time = unsafe { time.assume_init() };
    Ok(time.tv_sec as u64 * 1_000_000_000 + time.tv_nsec as u64)
}

#[cfg(windows)]
fn read(whose: Whose) -> io::Result<u64> {
    use std::os::windows::raw::HANDLE;

    /// The unit of a `FILETIME`, whose two halves lie as those of a `u64` do.
    const NANOSECONDS_IN_A_UNIT: u64 = 100;

    #[link(name = "kernel32")]
    unsafe extern "system" {
        safe fn GetCurrentThread() -> HANDLE;
        safe fn GetCurrentProcess() -> HANDLE;
        fn GetThreadTimes(of: HANDLE, start: &mut u64, end: &mut u64, kernel: &mut u64, user: &mut u64) -> i32;
        fn GetProcessTimes(of: HANDLE, start: &mut u64, end: &mut u64, kernel: &mut u64, user: &mut u64) -> i32;
    }

    let [mut start, mut end, mut kernel, mut user] = [0; 4];
    // SAFETY: the handles of the current thread and process are always valid.
    let succeeded = unsafe {
        match whose {
            Whose::Thread => GetThreadTimes(GetCurrentThread(), &mut start, &mut end, &mut kernel, &mut user),
            Whose::Process => GetProcessTimes(GetCurrentProcess(), &mut start, &mut end, &mut kernel, &mut user),
        }
    };
    if succeeded == 0 {
        return Err(io::Error::last_os_error());
    }
    Ok((kernel + user) * NANOSECONDS_IN_A_UNIT)
}
