//! Reads what the compiler must know of a device.

use super::discovery::version_of;
use crate::backend::{DeviceKind, PlatformInfo};
use crate::compiler::{DriverBugs, DriverFamily, SubGroups, Target};
use opencl3::device::{CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT, Device};

const NVIDIA: u32 = 0x10de;

pub(super) fn target(
    device: &Device,
    platform: &PlatformInfo,
    kind: DeviceKind,
    extensions: &[String],
) -> opencl3::Result<Target> {
    let has = |name: &str| extensions.iter().any(|extension| extension == name);
    let version = device.version()?;
    // The major number is the top ten bits.
    let speaks_c3 = || {
        version_of(&version).0 >= 3
            && device.opencl_c_all_versions().is_ok_and(|all| all.iter().any(|c| c.version >> 22 == 3))
    };
    let driver_version = device.driver_version()?;
    let family = if device.vendor_id()? == NVIDIA && platform.name.contains("NVIDIA") {
        DriverFamily::Nvidia
    } else if platform.name == "Portable Computing Language" {
        let major_version = driver_version.split('.').next().and_then(|major| major.parse().ok());
        DriverFamily::Pocl { major_version: major_version.unwrap_or(0) }
    } else {
        DriverFamily::Other
    };
    let bugs = DriverBugs::of(family);
    let sub_groups = if family == DriverFamily::Nvidia {
        SubGroups::Ptx
    } else if bugs.pocl_shuffles_wrongly {
        SubGroups::Emulated
    } else if has("cl_intel_subgroups") {
        SubGroups::Intel
    } else if has("cl_khr_subgroups") && has("cl_khr_subgroup_shuffle") && speaks_c3() {
        SubGroups::Khronos
    } else {
        SubGroups::Emulated
    };
    let item_sizes = device.max_work_item_sizes()?;
    Ok(Target {
        is_cpu: kind == DeviceKind::Cpu,
        compute_units: device.max_compute_units()? as usize,
        fp64: has("cl_khr_fp64"),
        atomic64: has("cl_khr_int64_base_atomics") && has("cl_khr_int64_extended_atomics"),
        groups_progress: family == DriverFamily::Nvidia,
        exact_divide_sqrt: device.single_fp_config()? & CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT != 0,
        streams_stores: kind == DeviceKind::Cpu && cfg!(target_arch = "x86_64"),
        bugs,
        sub_groups,
        max_group_size: device.max_work_group_size()?,
        max_group_shape: [0, 1, 2].map(|dimension| item_sizes.get(dimension).copied().unwrap_or(1)),
        local_memory_bytes: device.local_mem_size()? as usize,
        cache_bytes: device.global_mem_cache_size().unwrap_or(0) as usize,
    })
}
