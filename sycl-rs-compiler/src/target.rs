//! The capability table: all that the compiler knows of a device.

use crate::{DriverBugs, DriverFamily, limits};

/// The alignment of the largest vector, and so of all memory that a device allocates.
pub const MEMORY_ALIGN: usize = 128;
/// The items of a sub-group on every device, unless the kernel asks for fewer. A group's last one has those that are left.
pub const SUB_GROUP_WIDTH: usize = 32;
/// What a kernel can ask for, on every device. Each divides a warp.
pub const SUB_GROUP_SIZES: [usize; 6] = [1, 2, 4, 8, 16, SUB_GROUP_WIDTH];

/// How the items of a sub-group exchange values.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum SubGroups {
    /// Through local memory.
    Emulated,
    /// By inline PTX, on NVIDIA's driver.
    Ptx,
    /// By `cl_intel_subgroups`, with their width required. Khronos's extensions have no way to require one.
    Intel,
}

/// What a device does by instructions of its own. Lowering gives any other device plain code.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Instructions {
    /// A sub-group multiplies tiles, as a warp of NVIDIA's does.
    pub multiplies_tiles: bool,
    /// A copy to local memory may arrive later.
    pub stages_copies: bool,
}

impl Instructions {
    pub const NONE: Self = Self { multiplies_tiles: false, stages_copies: false };
}

/// A version of OpenCL C.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum CVersion {
    V1_2,
    V2_0,
    V3_0,
}

/// What a device can do, and its limits.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Target {
    pub is_cpu: bool,
    pub compute_units: usize,
    pub fp64: bool,
    /// Both `cl_khr_int64_base_atomics` and `cl_khr_int64_extended_atomics`.
    pub atomic64: bool,
    /// The version in which a fence orders memory between groups, if any does. 1.2 has no such fence of its own, so it
    /// means NVIDIA's or AMD's instruction, or a processor whose atomics order everything.
    pub device_fence: Option<CVersion>,
    /// A group that has started keeps running while others wait for it.
    pub groups_progress: bool,
    /// `CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT` is advertised for `f32`.
    pub exact_divide_sqrt: bool,
    /// Inline PTX has arithmetic on `f16`s, as on NVIDIA's driver from compute capability 5.3.
    pub has_ptx_halves: bool,
    /// Inline PTX has `wgmma`, by which four warps multiply with one right factor, as at compute capability 9.0.
    pub has_warpgroups: bool,
    /// A store can go past the caches, which then need not read its line first.
    pub streams_stores: bool,
    pub own_vectors: OwnVectors,
    pub bugs: DriverBugs,
    pub sub_groups: SubGroups,
    pub max_group_size: usize,
    /// In OpenCL's order: the fastest dimension first.
    pub max_group_shape: [usize; 3],
    /// Its compiler is told the size of a group where that is known, and can then fit the registers to it.
    pub wants_group_sizes: bool,
    /// A group of over 256 items runs only if the program declares it, as on AMD's driver.
    pub declares_large_groups: bool,
    /// The most work-items in one enqueue. A larger launch takes several.
    pub max_enqueued_items: usize,
    pub instructions: Instructions,
    /// As the driver states it.
    pub local_memory_bytes: usize,
    /// What a program may have if it declares its arrays itself. Past the stated size, the driver must be tried first.
    pub declarable_local_bytes: usize,
    /// The arrays of one work-item.
    pub private_bytes: usize,
    /// The cache of global memory, as far as the driver tells.
    pub cache_bytes: usize,
}

/// Where a driver itself runs neighbouring items well in the lanes of vectors.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OwnVectors {
    /// Or it is a GPU's, or nothing is known of it.
    Everywhere,
    /// Not in a loop that holds a barrier, like Intel's CPU driver.
    BetweenBarriers,
    /// Only where they neither loop nor call a function, like PoCL.
    InStraightCode,
}

impl Target {
    /// The host device. Its groups are as large as most GPUs allow.
    pub fn host(threads: usize) -> Self {
        Self {
            is_cpu: true,
            compute_units: threads,
            fp64: true,
            atomic64: true,
            device_fence: Some(CVersion::V1_2),
            // A group that faults unwinds, and would leave the others waiting.
            groups_progress: false,
            exact_divide_sqrt: true,
            has_ptx_halves: false,
            has_warpgroups: false,
            streams_stores: cfg!(target_arch = "x86_64"),
            own_vectors: OwnVectors::Everywhere,
            bugs: DriverBugs::of(DriverFamily::Other),
            sub_groups: SubGroups::Emulated,
            max_group_size: 1024,
            max_group_shape: [1024; 3],
            wants_group_sizes: false,
            declares_large_groups: false,
            max_enqueued_items: usize::MAX,
            instructions: Instructions::NONE,
            local_memory_bytes: 64 << 10,
            declarable_local_bytes: 64 << 10,
            private_bytes: limits::PRIVATE_BYTES,
            cache_bytes: 0,
        }
    }

    /// Whether a group that is larger than a program's stated limit can run in a program that is built for it.
    pub(crate) fn understates_groups(&self) -> bool {
        self.bugs.nvidia_understates_groups || self.declares_large_groups
    }

    /// The checking device. Its limits are those of NVIDIA's GPUs, and a group that has started always finishes first.
    pub fn checker() -> Self {
        Self {
            is_cpu: false,
            streams_stores: false,
            groups_progress: true,
            max_group_shape: [1024, 1024, 64],
            instructions: Instructions { stages_copies: true, ..Instructions::NONE },
            local_memory_bytes: 48 << 10,
            declarable_local_bytes: 48 << 10,
            ..Self::host(4)
        }
    }
}
