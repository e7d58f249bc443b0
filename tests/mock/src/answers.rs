//! What the platform and the device say of themselves, and what their clocks read.

use crate::role::ROLE;
use crate::{Raw, real};
use opencl_sys::*;

/// The queries that came with OpenCL 3.0.
const SINCE_3_0: std::ops::RangeInclusive<u32> =
    CL_DEVICE_NUMERIC_VERSION..=CL_DEVICE_LATEST_CONFORMANCE_VERSION_PASSED;

/// Where a caller wants an answer.
pub struct Room {
    pub bytes: usize,
    pub start: Raw,
    pub needed: *mut usize,
}

impl Room {
    /// # Safety
    /// Each pointer is null or as OpenCL requires.
    pub unsafe fn give(self, answer: &[u8]) -> i32 {
        if !self.start.is_null() && self.bytes < answer.len() {
            return CL_INVALID_VALUE;
        }
        // SAFETY: the caller vouches for both, and the answer fits.
        unsafe {
            if !self.start.is_null() {
                self.start.cast::<u8>().copy_from_nonoverlapping(answer.as_ptr(), answer.len());
            }
            if !self.needed.is_null() {
                self.needed.write(answer.len());
            }
        }
        CL_SUCCESS
    }
}

fn text(text: &str) -> Vec<u8> {
    [text.as_bytes(), &[0]].concat()
}

fn uint(number: u32) -> Vec<u8> {
    number.to_ne_bytes().into()
}

fn ulong(number: u64) -> Vec<u8> {
    number.to_ne_bytes().into()
}

fn size(number: usize) -> Vec<u8> {
    number.to_ne_bytes().into()
}

/// `OpenCL 3.0 PoCL 3.1` with the role's version in place of the first number.
fn versioned(real: &str) -> Option<Vec<u8>> {
    let (major, minor) = ROLE.version?;
    Some(text(&format!("OpenCL {major}.{minor} {}", real.splitn(3, ' ').nth(2)?)))
}

fn of_platform(query: u32, real_text: impl Fn() -> String) -> Option<Vec<u8>> {
    match query {
        CL_PLATFORM_NAME => ROLE.platform.map(text),
        CL_PLATFORM_VENDOR => ROLE.vendor.map(|(name, _)| text(name)),
        CL_PLATFORM_VERSION => versioned(&real_text()),
        CL_PLATFORM_PROFILE if ROLE.is_embedded => Some(text("EMBEDDED_PROFILE")),
        CL_PLATFORM_HOST_TIMER_RESOLUTION if ROLE.timer_rate.is_some() => Some(ulong(1)),
        _ => None,
    }
}

fn of_device(query: u32, real_text: impl Fn() -> String) -> Option<Vec<u8>> {
    match query {
        CL_DEVICE_NAME => ROLE.device.map(text),
        CL_DEVICE_VENDOR => ROLE.vendor.map(|(name, _)| text(name)),
        CL_DEVICE_VENDOR_ID => ROLE.vendor.map(|(_, id)| uint(id)),
        CL_DEVICE_TYPE => ROLE.device_type.map(ulong),
        CL_DEVICE_VERSION => versioned(&real_text()),
        CL_DEVICE_OPENCL_C_VERSION => ROLE.version.map(|(major, minor)| text(&format!("OpenCL C {major}.{minor} "))),
        CL_DEVICE_PROFILE if ROLE.is_embedded => Some(text("EMBEDDED_PROFILE")),
        CL_DEVICE_EXTENSIONS => {
            let all = real_text();
            let kept = all.split_whitespace().filter(|name| !ROLE.lacks(name));
            Some(text(&Vec::from_iter(kept.chain(ROLE.adds.iter().copied())).join(" ")))
        }
        CL_DEVICE_DOUBLE_FP_CONFIG if ROLE.lacks("cl_khr_fp64") => Some(ulong(0)),
        CL_DEVICE_HOST_UNIFIED_MEMORY if ROLE.is_discrete => Some(uint(CL_FALSE)),
        CL_DEVICE_ADDRESS_BITS if ROLE.has_32_bits => Some(uint(32)),
        CL_DEVICE_MAX_MEM_ALLOC_SIZE if ROLE.has_32_bits => Some(ulong(1 << 30)),
        CL_DEVICE_ATOMIC_FENCE_CAPABILITIES if ROLE.scopes_end_at_groups => Some(ulong(
            CL_DEVICE_ATOMIC_ORDER_RELAXED | CL_DEVICE_ATOMIC_ORDER_ACQ_REL | CL_DEVICE_ATOMIC_SCOPE_WORK_GROUP,
        )),
        CL_DEVICE_ATOMIC_MEMORY_CAPABILITIES if ROLE.scopes_end_at_groups => {
            Some(ulong(CL_DEVICE_ATOMIC_ORDER_RELAXED | CL_DEVICE_ATOMIC_SCOPE_WORK_GROUP))
        }
        CL_DEVICE_MAX_WORK_GROUP_SIZE | CL_DEVICE_PREFERRED_WORK_GROUP_SIZE_AMD => ROLE.device_group.map(size),
        CL_DEVICE_MAX_WORK_GROUP_SIZE_AMD => ROLE.required_group.map(size),
        CL_DEVICE_MAX_WORK_ITEM_SIZES => ROLE.required_group.or(ROLE.device_group).map(|most| size(most).repeat(3)),
        CL_DEVICE_LOCAL_MEM_SIZE => ROLE.local_memory.map(ulong),
        CL_DEVICE_MAX_CONSTANT_ARGS => ROLE.constant_arguments.map(uint),
        CL_DEVICE_PARTITION_MAX_SUB_DEVICES if ROLE.device_type.is_some() => Some(uint(0)),
        CL_DEVICE_PROFILING_TIMER_RESOLUTION => ROLE.timer_resolution.map(size),
        _ => None,
    }
}

#[unsafe(no_mangle)]
unsafe extern "system" fn clGetPlatformInfo(
    platform: Raw,
    query: u32,
    bytes: usize,
    start: Raw,
    needed: *mut usize,
) -> i32 {
    // SAFETY: the caller keeps OpenCL's contract, and so does `text`.
    unsafe {
        let ask = |bytes, start, needed| real::clGetPlatformInfo(platform, query, bytes, start, needed);
        match of_platform(query, || real::text(ask)) {
            Some(answer) => Room { bytes, start, needed }.give(&answer),
            None => ask(bytes, start, needed),
        }
    }
}

#[unsafe(no_mangle)]
unsafe extern "system" fn clGetDeviceInfo(
    device: Raw,
    query: u32,
    bytes: usize,
    start: Raw,
    needed: *mut usize,
) -> i32 {
    if ROLE.version.is_some() && SINCE_3_0.contains(&query) {
        return CL_INVALID_VALUE;
    }
    // SAFETY: the caller keeps OpenCL's contract, and so does `text`.
    unsafe {
        let ask = |bytes, start, needed| real::clGetDeviceInfo(device, query, bytes, start, needed);
        match of_device(query, || real::text(ask)) {
            Some(answer) => Room { bytes, start, needed }.give(&answer),
            None => ask(bytes, start, needed),
        }
    }
}

fn scaled(nanoseconds: u64, (above, below): (u64, u64)) -> u64 {
    (u128::from(nanoseconds) * u128::from(above) / u128::from(below)) as u64
}

#[unsafe(no_mangle)]
unsafe extern "system" fn clGetEventProfilingInfo(
    event: Raw,
    query: u32,
    bytes: usize,
    start: Raw,
    needed: *mut usize,
) -> i32 {
    // SAFETY: the caller keeps OpenCL's contract, and each answer is one `cl_ulong`.
    unsafe {
        let status = real::clGetEventProfilingInfo(event, query, bytes, start, needed);
        if let (CL_SUCCESS, Some(rate), Some(time)) = (status, ROLE.event_rate, start.cast::<u64>().as_mut()) {
            *time = scaled(*time, rate);
        }
        status
    }
}

#[unsafe(no_mangle)]
unsafe extern "system" fn clGetDeviceAndHostTimer(device: Raw, on_device: *mut u64, on_host: *mut u64) -> i32 {
    // SAFETY: the caller gives room for both.
    unsafe {
        let Some(rate) = ROLE.timer_rate else { return real::clGetDeviceAndHostTimer(device, on_device, on_host) };
        let now = clock_of_pocl();
        on_device.write(scaled(now, rate));
        on_host.write(now);
    }
    CL_SUCCESS
}

/// The clock that PoCL stamps its events with. It has no call to read it.
#[cfg(target_os = "linux")]
fn clock_of_pocl() -> u64 {
    let mut now = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: the call writes one `timespec`.
    unsafe { libc::clock_gettime(libc::CLOCK_MONOTONIC_RAW, &mut now) };
    now.tv_sec as u64 * 1_000_000_000 + now.tv_nsec as u64
}

#[cfg(not(target_os = "linux"))]
fn clock_of_pocl() -> u64 {
    panic!("the mock knows PoCL's clock only on Linux")
}
