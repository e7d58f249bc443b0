//! Finds the OpenCL devices and reads what they can do.
//!
//! A device that cannot run our kernels rightly is left out, and the reason is kept.

use super::known::{self, Maker};
use super::{capabilities, ffi, hardware, probe, process};
use crate::backend::{DeviceInfo, DeviceKind, PlatformInfo, host};
use crate::{Error, ErrorKind, Result};
use opencl3::device::{CL_DEVICE_TYPE_ALL, CL_DEVICE_TYPE_CPU, CL_DEVICE_TYPE_GPU, Device};
use opencl3::error_codes::ClError;
use opencl3::platform::{Platform, get_platforms};
use std::fmt::Display;
use std::sync::Arc;

const RUSTICL_CURE: &str = ". Mesa offers only the drivers that RUSTICL_ENABLE names, such as radeonsi for AMD's GPUs, \
                            iris for Intel's and asahi for Apple's";

/// A usable device, before anything is created on it.
#[derive(Clone)]
pub(super) struct Found {
    pub device: Device,
    pub platform: Platform,
    pub maker: Maker,
    pub info: DeviceInfo,
    /// In nanoseconds. Zero if its profiling times are constants.
    pub timer_resolution: u64,
    /// The unit of its times need not be measured.
    pub counts_nanoseconds: bool,
    /// It has `clGetDeviceAndHostTimer`.
    pub pairs_timers: bool,
    /// It leaves the host's cores free, and there are enough of them to spend one on its driver's calls.
    pub gains_by_feeder: bool,
}

#[derive(Default)]
pub(super) struct Discovery {
    pub found: Vec<Found>,
    pub left_out: Vec<Error>,
}

/// Must not run on two threads at once: PoCL then tells some of them that it has no device.
pub(super) fn find() -> Discovery {
    let mut discovery = Discovery::default();
    process::keeping_environment(|| process::keeping_handlers(|| discovery.list_platforms()));
    for found in std::mem::take(&mut discovery.found) {
        match pass_probe(&found) {
            Ok(()) => discovery.found.push(found),
            Err(reason) => {
                discovery.leave_out(format_args!("{} of {}", found.info.name, found.info.platform.name), reason)
            }
        }
    }
    discovery
}

impl Discovery {
    fn leave_out(&mut self, what: impl Display, reason: impl Display) {
        self.left_out.push(Error::new(ErrorKind::Unavailable, format!("{what} is left out: {reason}")));
    }

    fn list_platforms(&mut self) {
        // There OpenCL's functions have another calling convention than cl3 gives them.
        if cfg!(all(windows, target_arch = "x86")) {
            return self.leave_out("OpenCL", "it is not supported in a 32-bit program on Windows; build for 64 bits");
        }
        if let Err(error) = cl3::load_library() {
            return self.leave_out("OpenCL", format_args!("its loader cannot be opened: {error}"));
        }
        // A loader with no driver gives an error.
        for platform in get_platforms().unwrap_or_default() {
            match describe_platform(&platform) {
                Ok(about) => self.list_devices(platform, &about),
                Err(error) => self.leave_out("a platform", unanswered(error)),
            }
        }
    }

    fn list_devices(&mut self, platform: Platform, about: &Arc<PlatformInfo>) {
        let maker = Maker::of(&about.name);
        if maker == Maker::Oclgrind {
            ffi::serialise_calls();
        }
        let devices = match platform.get_devices(CL_DEVICE_TYPE_ALL) {
            Ok(devices) => devices,
            Err(error) => return self.leave_out(&about.name, unanswered(error)),
        };
        if devices.is_empty() {
            let cure = if maker == Maker::Rusticl { RUSTICL_CURE } else { "" };
            self.leave_out(&about.name, format_args!("it has no device{cure}"));
        }
        for device in devices.into_iter().map(Device::new) {
            match read(platform, about, device) {
                Ok(found) => self.found.push(found),
                Err(reason) => {
                    let name = device.name().unwrap_or_else(|_| "a device".into());
                    self.leave_out(format_args!("{} of {}", name.trim(), about.name), reason);
                }
            }
        }
    }
}

/// A device of a platform, if it is usable.
pub(super) fn examine(platform: Platform, about: &Arc<PlatformInfo>, device: Device) -> Option<Found> {
    read(platform, about, device).ok().filter(|found| pass_probe(found).is_ok())
}

fn pass_probe(found: &Found) -> Result<()> {
    if known::needs_probe(&found.info) { probe::run(found) } else { Ok(()) }
}

/// Fails if what the device says of itself rules it out.
fn read(platform: Platform, about: &Arc<PlatformInfo>, device: Device) -> Result<Found> {
    if let Some(reason) = shortcoming(&device).map_err(unanswered)? {
        return Err(Error::new(ErrorKind::Unavailable, reason));
    }
    let info = describe(&device, about).map_err(unanswered)?;
    let maker = Maker::of(&about.name);
    Ok(Found {
        device,
        platform,
        maker,
        timer_resolution: device.profiling_timer_resolution().unwrap_or(0) as u64,
        counts_nanoseconds: maker.counts_nanoseconds(),
        // An older platform's table of functions ends before this one.
        pairs_timers: version_of(&about.version) >= (2, 1)
            && platform.host_timer_resolution().is_ok_and(|nanoseconds| nanoseconds > 0),
        gains_by_feeder: !info.target.is_cpu && host::threads() >= 4,
        info,
    })
}

fn unanswered(error: ClError) -> Error {
    ffi::failure("a query to its driver", error.0)
}

fn describe_platform(platform: &Platform) -> opencl3::Result<Arc<PlatformInfo>> {
    Ok(Arc::new(PlatformInfo { name: platform.name()?, vendor: platform.vendor()?, version: platform.version()? }))
}

fn shortcoming(device: &Device) -> opencl3::Result<Option<&'static str>> {
    Ok(Some(if !device.available()? {
        "its driver says that it is not available"
    } else if !device.compiler_available()? {
        "it has no compiler"
    } else if device.endian_little()? != cfg!(target_endian = "little") {
        "its byte order is not the host's"
    } else if version_of(&device.version()?) < (1, 2) {
        "it lacks OpenCL 1.2"
    } else if device.profile()?.contains("EMBEDDED") && !device.extensions()?.contains("cles_khr_int64") {
        "it has the embedded profile without 64-bit integers, which every kernel uses"
    } else {
        return Ok(None);
    }))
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
        hardware: hardware::read(device, &target, &extensions),
        extensions,
        target,
    })
}
