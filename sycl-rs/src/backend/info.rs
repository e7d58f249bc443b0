//! What a device says of itself, read once, and of a kernel.

use crate::compiler::Target;
use std::sync::Arc;
use std::time::Duration;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum DeviceKind {
    Gpu,
    Accelerator,
    Cpu,
    Host,
    /// It is never chosen unless it is named.
    Checker,
}

#[derive(Debug)]
pub(crate) struct PlatformInfo {
    pub name: String,
    pub vendor: String,
    pub version: String,
}

#[derive(Clone, Debug)]
pub(crate) struct DeviceInfo {
    pub platform: Arc<PlatformInfo>,
    pub kind: DeviceKind,
    pub name: Arc<str>,
    pub vendor: String,
    pub version: String,
    pub driver_version: String,
    pub extensions: Vec<String>,
    pub global_memory_bytes: u64,
    pub max_allocation_bytes: u64,
    /// Its memory is the host's, so that mapping is free and pinning is pointless.
    pub shares_host_memory: bool,
    pub target: Target,
    pub hardware: Hardware,
}

/// What only a program asks, and the library itself does not need. `None` is for what the device does not tell.
#[derive(Clone, Debug)]
pub(crate) struct Hardware {
    pub vendor_id: Option<u32>,
    pub megahertz: Option<u32>,
    pub address_bits: u32,
    pub cache_bytes: Option<u64>,
    pub cache_line_bytes: Option<usize>,
    pub timer_resolution: Option<Duration>,
    pub preferred_widths: VectorWidths,
    pub native_widths: VectorWidths,
    pub fp16: bool,
    pub f32_subnormals: bool,
    pub corrects_errors: bool,
    pub has_own_local_memory: bool,
}

impl Hardware {
    /// That of a device which computes as Rust does, in vectors of this size. Zero is for none.
    pub fn of_rust(vector_bytes: usize) -> Self {
        let lanes = |bytes: usize| (vector_bytes / bytes).max(1);
        // An `f16` is computed as an `f32`.
        let widths = VectorWidths { integers: [1, 2, 4, 8].map(lanes), floats: [4, 4, 8].map(lanes) };
        Self {
            vendor_id: None,
            megahertz: None,
            address_bits: usize::BITS,
            cache_bytes: None,
            cache_line_bytes: None,
            timer_resolution: None,
            preferred_widths: widths,
            native_widths: widths,
            fp16: false,
            f32_subnormals: true,
            corrects_errors: false,
            has_own_local_memory: false,
        }
    }
}

/// The lanes of a vector, for each type of number.
#[derive(Clone, Copy, Debug)]
pub(crate) struct VectorWidths {
    /// For 1, 2, 4 and 8 bytes.
    pub integers: [usize; 4],
    /// For 2, 4 and 8 bytes.
    pub floats: [usize; 3],
}

/// What a driver says of a kernel that it has built.
#[derive(Clone, Copy, Debug)]
pub(crate) struct KernelInfo {
    /// For each work-item.
    pub private_bytes: usize,
    pub preferred_group_multiple: usize,
}
