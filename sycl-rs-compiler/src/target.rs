//! The capability table: all that the compiler knows of a device.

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
    /// The driver splits a kernel at barriers and at loops that all items run alike, and makes mistakes there. PoCL 7
    /// repeats a load in a later part though memory has changed, and corrupts memory after some loops under a branch.
    pub splits_badly: bool,
    /// The driver's maths library converts floats to integers that cannot hold them. PoCL's does, and when its
    /// optimiser knows the operand, it drops the result or crashes.
    pub fragile_maths: bool,
    /// The driver loses its way in code that can lead to different barriers. PoCL does.
    pub peels_badly: bool,
    /// Whatever a kernel needs, the driver says that it runs in groups of at most 256 items. NVIDIA's does, and runs
    /// any group whose registers fit.
    pub understates_groups: bool,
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
            splits_badly: false,
            fragile_maths: false,
            peels_badly: false,
            understates_groups: false,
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
            groups_progress: true,
            max_group_shape: [1024, 1024, 64],
            local_memory_bytes: 48 << 10,
            ..Self::host(4)
        }
    }
}
