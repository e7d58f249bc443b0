//! Reads what the compiler must know of a device.

use super::discovery::version_of;
use super::known::Maker;
use crate::backend::{DeviceKind, PlatformInfo};
use crate::compiler::{
    CVersion, DriverBugs, DriverFamily, Instructions, OwnVectors, SUB_GROUP_WIDTH, SubGroups, Target, limits,
};
use opencl3::device::{
    CL_DEVICE_ATOMIC_ORDER_SEQ_CST, CL_DEVICE_ATOMIC_SCOPE_DEVICE, CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT, Device,
};

const NVIDIA: u32 = 0x10de;
/// The first compute capability with arithmetic on `f16`s.
const FIRST_WITH_HALVES: (u32, u32) = (5, 3);
/// The first with `cp.async`, and with `mma` for all our factors.
const FIRST_WITH_TILES: (u32, u32) = (8, 0);
/// The only one with `wgmma`.
const WITH_WARPGROUPS: (u32, u32) = (9, 0);
const AMD_LARGEST_GROUP: usize = 1024;
/// The private memory that AMD's compiler divides among the items of a wavefront.
const AMD_WAVEFRONT_BYTES: usize = 8191 << 10;
const AMD_WIDEST_WAVEFRONT: u32 = 64;
/// AMD's driver refuses 2^32 items, and ids wrap there on a device with 32-bit addresses. Half of that also suits a
/// driver that counts in an `int`, and none has to be recognised.
const ENQUEUED_ITEMS: usize = 1 << 31;
const CL_DEVICE_SUB_GROUP_SIZES_INTEL: u32 = 0x4108;

pub(super) fn target(
    device: &Device,
    platform: &PlatformInfo,
    kind: DeviceKind,
    extensions: &[String],
) -> opencl3::Result<Target> {
    let has = |name: &str| extensions.iter().any(|extension| extension == name);
    let is_cpu = kind == DeviceKind::Cpu;
    let maker = Maker::of(&platform.name);
    let family = family(device, platform, is_cpu)?;
    let bugs = DriverBugs::of(family);
    let is_x86 = is_cpu && cfg!(target_arch = "x86_64");
    let is_nvidia = family == DriverFamily::Nvidia;
    let is_amd = maker == Maker::Amd && kind == DeviceKind::Gpu;
    let language = newest_c(device)?;
    let sub_groups = if is_nvidia {
        SubGroups::Ptx
    } else if bugs.pocl_shuffles_wrongly {
        SubGroups::Emulated
    } else if has("cl_intel_subgroups") && has("cl_intel_required_subgroup_size") && offers_our_width(device) {
        SubGroups::Intel
    } else {
        SubGroups::Emulated
    };
    // Every atomic of ours is a locked instruction on x86. Only AMD's compilers that have its builtin both name a device
    // so and lack OpenCL C 2.0.
    let device_fence = if is_nvidia || is_x86 {
        Some(CVersion::V1_2)
    } else if has_scoped_fence(device, language) {
        Some(language)
    } else {
        (is_amd && device.name()?.starts_with("gfx")).then_some(CVersion::V1_2)
    };
    let own_vectors = match maker {
        Maker::Pocl if is_cpu => OwnVectors::InStraightCode,
        Maker::Intel if is_cpu => OwnVectors::BetweenBarriers,
        _ => OwnVectors::Everywhere,
    };
    let item_sizes = device.max_work_item_sizes()?;
    let max_group_shape = [0, 1, 2].map(|dimension| item_sizes.get(dimension).copied().unwrap_or(1));
    let stated_group = device.max_work_group_size()?;
    let capability = compute_capability(device).filter(|_| is_nvidia);
    let has_tiles = capability >= Some(FIRST_WITH_TILES);
    let local_memory_bytes = device.local_mem_size()? as usize;
    Ok(Target {
        is_cpu,
        compute_units: device.max_compute_units()? as usize,
        fp64: has("cl_khr_fp64"),
        atomic64: has("cl_khr_int64_base_atomics") && has("cl_khr_int64_extended_atomics"),
        device_fence,
        groups_progress: is_nvidia,
        exact_divide_sqrt: device.single_fp_config()? & CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT != 0,
        has_ptx_halves: capability >= Some(FIRST_WITH_HALVES),
        has_warpgroups: capability == Some(WITH_WARPGROUPS),
        streams_stores: is_x86,
        own_vectors,
        bugs,
        sub_groups,
        // AMD's driver states the size that it prefers, and gives its real limit for each side.
        max_group_size: if is_amd { max_group_shape[0].min(AMD_LARGEST_GROUP).max(stated_group) } else { stated_group },
        max_group_shape,
        wants_group_sizes: !is_cpu && !is_nvidia,
        declares_large_groups: is_amd,
        max_enqueued_items: if is_nvidia { usize::MAX } else { ENQUEUED_ITEMS },
        instructions: Instructions { multiplies_tiles: has_tiles, stages_copies: has_tiles },
        local_memory_bytes,
        declarable_local_bytes: capability.map_or(0, nvidia_local_bytes).max(local_memory_bytes),
        private_bytes: if is_amd { amd_private_bytes(device) } else { limits::PRIVATE_BYTES },
        cache_bytes: device.global_mem_cache_size().unwrap_or(0) as usize,
    })
}

fn family(device: &Device, platform: &PlatformInfo, is_cpu: bool) -> opencl3::Result<DriverFamily> {
    let maker = Maker::of(&platform.name);
    Ok(if device.vendor_id()? == NVIDIA && platform.name.contains("NVIDIA") {
        DriverFamily::Nvidia
    } else if maker == Maker::Pocl || platform.version.to_lowercase().contains("pocl") {
        let major_version = device.driver_version()?.split('.').next().and_then(|major| major.parse().ok());
        DriverFamily::Pocl { major_version: major_version.unwrap_or(0) }
    } else if is_cpu && maker == Maker::Intel {
        DriverFamily::IntelCpu
    } else {
        DriverFamily::Other
    })
}

fn compute_capability(device: &Device) -> Option<(u32, u32)> {
    device.compute_capability_major_nv().ok().zip(device.compute_capability_minor_nv().ok())
}

/// The shared memory that CUDA gives a block, less a KiB for the driver and for fault flags.
fn nvidia_local_bytes(capability: (u32, u32)) -> usize {
    let kibibytes: usize = match capability {
        (..7, _) => 48,
        (7, 5) => 64,
        (7, _) => 96,
        (8, 0 | 7) => 163,
        (9 | 10, _) => 227,
        _ => 99,
    };
    (kibibytes - 1) << 10
}

fn newest_c(device: &Device) -> opencl3::Result<CVersion> {
    // The major number is the top ten bits.
    let lists_c3 = || device.opencl_c_all_versions().is_ok_and(|all| all.iter().any(|c| c.version >> 22 == 3));
    Ok(if version_of(&device.version()?).0 >= 3 && lists_c3() {
        CVersion::V3_0
    } else if device.opencl_c_version().is_ok_and(|version| version.starts_with("OpenCL C 2.")) {
        CVersion::V2_0
    } else {
        CVersion::V1_2
    })
}

/// Whether `atomic_work_item_fence` takes every order at the scope of the device. In 3.0 that is optional.
fn has_scoped_fence(device: &Device, language: CVersion) -> bool {
    let needed = CL_DEVICE_ATOMIC_ORDER_SEQ_CST | CL_DEVICE_ATOMIC_SCOPE_DEVICE;
    let suffices = |offered: opencl3::Result<u64>| offered.is_ok_and(|bits| bits & needed == needed);
    match language {
        CVersion::V1_2 => false,
        CVersion::V2_0 => true,
        CVersion::V3_0 => suffices(device.atomic_fence_capabilities()) && suffices(device.atomic_memory_capabilities()),
    }
}

fn amd_private_bytes(device: &Device) -> usize {
    let width = device.wavefront_width_amd().ok().filter(|&width| width > 0).unwrap_or(AMD_WIDEST_WAVEFRONT);
    limits::PRIVATE_BYTES.min(AMD_WAVEFRONT_BYTES / width as usize)
}

/// Whether a kernel can require the sub-groups that every other device has.
fn offers_our_width(device: &Device) -> bool {
    let widths = device.get_data(CL_DEVICE_SUB_GROUP_SIZES_INTEL).unwrap_or_default();
    widths.as_chunks().0.contains(&SUB_GROUP_WIDTH.to_ne_bytes())
}
