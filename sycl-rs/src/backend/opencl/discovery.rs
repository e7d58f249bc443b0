//! Finds the OpenCL devices and reads what they can do.
//!
//! A missing library, a platform that does not answer and a device that cannot run our kernels are all simply absent.

use super::{capabilities, ffi};
use crate::backend::{DeviceInfo, DeviceKind, PlatformInfo, host};
use opencl3::device::{CL_DEVICE_TYPE_ALL, CL_DEVICE_TYPE_CPU, CL_DEVICE_TYPE_GPU, Device};
use opencl3::platform::{Platform, get_platforms};
use std::sync::Arc;

/// A usable device, before anything is created on it.
#[derive(Clone)]
pub(super) struct Found {
    pub device: Device,
    pub platform: Platform,
    pub info: DeviceInfo,
    /// In nanoseconds. Zero if its profiling times are constants.
    pub timer_resolution: u64,
    /// It has `clGetDeviceAndHostTimer`.
    pub pairs_timers: bool,
    /// Its time of queueing can be later than the enqueue call.
    pub stamps_late: bool,
    /// It leaves the host's cores free, and there are enough of them to spend one on its driver's calls.
    pub gains_by_feeder: bool,
}

/// Must not run on two threads at once: PoCL then tells some of them that it has no device.
pub(super) fn find() -> Vec<Found> {
    let mut found = Vec::new();
    for platform in get_platforms().unwrap_or_default() {
        let Ok(about) = describe_platform(&platform) else { continue };
        if about.name.contains("Oclgrind") {
            ffi::serialise_calls();
        }
        let devices = platform.get_devices(CL_DEVICE_TYPE_ALL).unwrap_or_default();
        found.extend(devices.into_iter().filter_map(|device| examine(platform, &about, Device::new(device))));
    }
    found
}

/// A device of a platform, if it is usable.
pub(super) fn examine(platform: Platform, about: &Arc<PlatformInfo>, device: Device) -> Option<Found> {
    let info = is_usable(&device).ok()?.then(|| describe(&device, about))?.ok()?;
    Some(Found {
        device,
        platform,
        timer_resolution: device.profiling_timer_resolution().unwrap_or(0) as u64,
        // An older platform's table of functions ends before this one.
        pairs_timers: version_of(&about.version) >= (2, 1)
            && platform.host_timer_resolution().is_ok_and(|nanoseconds| nanoseconds > 0),
        stamps_late: about.name.contains("NVIDIA"),
        gains_by_feeder: !info.target.is_cpu && host::threads() >= 4,
        info,
    })
}

/// Whether a device is known to give wrong results with no error. Mesa's llvmpipe ends long loops early.
pub(crate) fn is_unreliable(device: &DeviceInfo) -> bool {
    device.name.starts_with("llvmpipe")
}

fn describe_platform(platform: &Platform) -> opencl3::Result<Arc<PlatformInfo>> {
    Ok(Arc::new(PlatformInfo { name: platform.name()?, vendor: platform.vendor()?, version: platform.version()? }))
}

fn is_usable(device: &Device) -> opencl3::Result<bool> {
    Ok(device.available()?
        && device.compiler_available()?
        && device.endian_little()? == cfg!(target_endian = "little")
        && version_of(&device.version()?) >= (1, 2))
}

/// Reads `OpenCL <major>.<minor> <anything>`.
pub(super) fn version_of(text: &str) -> (u32, u32) {
    let numbers = text.split_whitespace().nth(1).and_then(|number| number.split_once('.'));
    numbers.and_then(|(major, minor)| major.parse().ok().zip(minor.parse().ok())).unwrap_or((0, 0))
}

fn describe(device: &Device, platform: &Arc<PlatformInfo>) -> opencl3::Result<DeviceInfo> {
    let extensions: Vec<String> = device.extensions()?.split_whitespace().map(String::from).collect();
    let kind = match device.dev_type()? {
        bits if bits & CL_DEVICE_TYPE_GPU != 0 => DeviceKind::Gpu,
        bits if bits & CL_DEVICE_TYPE_CPU != 0 => DeviceKind::Cpu,
        _ => DeviceKind::Accelerator,
    };
    let version = device.version()?;
    let driver_version = device.driver_version()?;
    let target = capabilities::target(device, platform, kind, &extensions)?;
    Ok(DeviceInfo {
        platform: platform.clone(),
        kind,
        name: device.name()?.trim().into(),
        vendor: device.vendor()?,
        driver_version,
        version,
        global_memory_bytes: device.global_mem_size()?,
        max_allocation_bytes: device.max_mem_alloc_size()?,
        shares_host_memory: device.host_unified_memory().unwrap_or(kind == DeviceKind::Cpu),
        extensions,
        target,
    })
}
