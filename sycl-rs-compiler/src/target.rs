//! The capability table: all that the compiler knows of a device.

use crate::{DriverBugs, DriverFamily};

/// The alignment of the largest vector, and so of all memory that a device allocates.
pub const MEMORY_ALIGN: usize = 128;
/// The width of a sub-group on the host, under PTX, and where local memory emulates it.
pub const SUB_GROUP_WIDTH: usize = 32;

/// How the items of a sub-group exchange values.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum SubGroups {
    /// Through local memory.
    Emulated,
    /// By inline PTX, on NVIDIA's driver.
    Ptx,
    /// By `cl_intel_subgroups`.
    Intel,
    /// By `cl_khr_subgroups` and `cl_khr_subgroup_shuffle`, which need OpenCL C 3.0.
    Khronos,
}

/// What a device can do, and its limits.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Target {
    pub is_cpu: bool,
    pub compute_units: usize,
    pub fp64: bool,
    /// Both `cl_khr_int64_base_atomics` and `cl_khr_int64_extended_atomics`.
    pub atomic64: bool,
    /// A group that has started keeps running while others wait for it, and fences order memory between groups.
    pub groups_progress: bool,
    /// `CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT` is advertised for `f32`.
    pub exact_divide_sqrt: bool,
    /// A store can go past the caches, which then need not read its line first.
    pub streams_stores: bool,
    pub bugs: DriverBugs,
    pub sub_groups: SubGroups,
    pub max_group_size: usize,
    /// In OpenCL's order: the fastest dimension first.
    pub max_group_shape: [usize; 3],
    pub local_memory_bytes: usize,
    /// The cache of global memory, as far as the driver tells.
    pub cache_bytes: usize,
}

impl Target {
    /// The host device. Its limits are a common GPU's, so that what runs on it is portable.
    pub fn host(threads: usize) -> Self {
        Self {
            is_cpu: true,
            compute_units: threads,
            fp64: true,
            atomic64: true,
            // A group that faults unwinds, and would leave the others waiting.
            groups_progress: false,
            exact_divide_sqrt: true,
            streams_stores: cfg!(target_arch = "x86_64"),
            bugs: DriverBugs::of(DriverFamily::Other),
            sub_groups: SubGroups::Emulated,
            max_group_size: 1024,
            max_group_shape: [1024; 3],
            local_memory_bytes: 64 << 10,
            cache_bytes: 0,
        }
    }

    /// The checking device. Its limits are those of NVIDIA's GPUs, and a group that has started always finishes first.
    pub fn checker() -> Self {
        Self {
            is_cpu: false,
            streams_stores: false,
            groups_progress: true,
            max_group_shape: [1024, 1024, 64],
            local_memory_bytes: 48 << 10,
            ..Self::host(4)
        }
    }
}
