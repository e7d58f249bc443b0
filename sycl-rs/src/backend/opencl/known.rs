//! What we know of each driver, by its platform's name. A driver that we do not know gets the cautious answers.
//!
//! The faults that generated code avoids are the compiler's `DriverBugs`.

use crate::backend::{DeviceInfo, DeviceKind};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Maker {
    Nvidia,
    Intel,
    Amd,
    Apple,
    /// Arm's or Qualcomm's.
    Mobile,
    Pocl,
    Oclgrind,
    Rusticl,
    /// It translates OpenCL to Vulkan or Direct3D.
    Layer,
    Other,
}

/// How each platform's name starts.
const NAMES: [(&str, Maker); 11] = [
    ("NVIDIA", Maker::Nvidia),
    ("Intel", Maker::Intel),
    ("AMD Accelerated", Maker::Amd),
    ("Apple", Maker::Apple),
    ("ARM Platform", Maker::Mobile),
    ("QUALCOMM", Maker::Mobile),
    ("Portable Computing Language", Maker::Pocl),
    ("Oclgrind", Maker::Oclgrind),
    ("rusticl", Maker::Rusticl),
    ("clvk", Maker::Layer),
    ("OpenCLOn12", Maker::Layer),
];

/// Parts of the names of devices that imitate other hardware on the processor, whatever kind they claim to be.
const EMULATORS: [&str; 5] = ["llvmpipe", "softpipe", "SwiftShader", "Microsoft Basic Render", "Emulation"];
/// How the names start of Mesa's devices that are layers themselves.
const LAYERS_OF_MESA: [&str; 3] = ["zink", "D3D12", "virgl"];

impl Maker {
    pub fn of(platform: &str) -> Self {
        NAMES.iter().find(|(start, _)| platform.starts_with(start)).map_or(Self::Other, |&(_, maker)| maker)
    }

    /// Whether a fill may go without an event. On Apple's driver such a fill corrupts its data. Only on NVIDIA's is an
    /// event dear enough to spare, and known to be needless.
    pub fn fills_without_events(self) -> bool {
        self == Self::Nvidia
    }

    /// Whether its own fill can be trusted up to this byte of a buffer. NVIDIA's never ends with 2^31 patterns
    /// (inducer/pyopencl#395), so it counts something in 32 bits.
    pub fn fills_as_far_as(self, end: usize) -> bool {
        self != Self::Nvidia || end <= i32::MAX as usize
    }

    /// Whether its times are taken for nanoseconds unmeasured.
    pub fn counts_nanoseconds(self) -> bool {
        self == Self::Nvidia
    }

    /// Whether its time of queueing can be later than the enqueue call.
    pub fn stamps_late(self) -> bool {
        self == Self::Nvidia
    }

    /// Whether two queues can use disjoint parts of one buffer at once. OpenCL does not promise it, since a driver may
    /// move the whole buffer for each. These keep one copy of it for a device.
    pub fn shares_buffers_between_queues(self) -> bool {
        matches!(self, Self::Nvidia | Self::Intel | Self::Amd | Self::Pocl | Self::Oclgrind | Self::Rusticl)
    }
}

/// Whether a device must pass [the probe](super::probe) to be offered. Mesa, a layer or a stranger may have llvmpipe behind
/// it, under any name.
pub(super) fn needs_probe(device: &DeviceInfo) -> bool {
    matches!(Maker::of(&device.platform.name), Maker::Rusticl | Maker::Layer | Maker::Other)
        || device.name.contains("llvmpipe")
}

/// In the order of preference.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Rank {
    Gpu { is_layered: bool, is_integrated: bool },
    Cpu { is_layered: bool },
    Host,
    Accelerator,
    Emulator,
}

impl Rank {
    pub fn of(device: &DeviceInfo) -> Self {
        let is_layered = Maker::of(&device.platform.name) == Maker::Layer
            || LAYERS_OF_MESA.iter().any(|start| device.name.starts_with(start));
        match device.kind {
            _ if EMULATORS.iter().any(|part| device.name.contains(part)) => Self::Emulator,
            DeviceKind::Gpu => Self::Gpu { is_layered, is_integrated: device.shares_host_memory },
            DeviceKind::Cpu => Self::Cpu { is_layered },
            DeviceKind::Host => Self::Host,
            DeviceKind::Accelerator => Self::Accelerator,
            DeviceKind::Checker => Self::Emulator,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::backend::{PlatformInfo, host};
    use DeviceKind::{Accelerator, Cpu, Gpu, Host};

    fn device(platform: &str, name: &str, kind: DeviceKind, shares_host_memory: bool) -> DeviceInfo {
        let platform = PlatformInfo { name: platform.into(), vendor: String::new(), version: String::new() }.into();
        DeviceInfo { platform, name: name.into(), kind, shares_host_memory, ..host::device().info().clone() }
    }

    #[test]
    fn real_hardware_comes_before_layers_and_emulators() {
        let intel_fpga = "Intel(R) FPGA Emulation Platform for OpenCL(TM)";
        let best_first = [
            vec![device("NVIDIA CUDA", "NVIDIA H100", Gpu, false), device("rusticl", "AMD Radeon RX 6800", Gpu, false)],
            vec![device("Intel(R) OpenCL Graphics", "Intel(R) Iris(R) Xe Graphics", Gpu, true)],
            vec![
                device("OpenCLOn12", "NVIDIA GeForce RTX 4070", Gpu, false),
                device("rusticl", "zink (RX 6800)", Gpu, false),
            ],
            vec![device("clvk", "V3D 7.1", Gpu, true)],
            vec![device("Portable Computing Language", "cpu-haswell", Cpu, true)],
            vec![device("Host", "Host", Host, true)],
            vec![device("OpenCLOn12", "Intel(R) AI Boost", Accelerator, true)],
            vec![
                device(intel_fpga, "Intel(R) FPGA Emulation Device", Accelerator, true),
                device("OpenCLOn12", "Microsoft Basic Render Driver", Cpu, true),
                device("rusticl", "llvmpipe (LLVM 19.1.7, 256 bits)", Gpu, true),
                device("clvk", "SwiftShader Device (Subzero)", Cpu, true),
            ],
        ];
        let ranks = Vec::from_iter(best_first.iter().map(|equals| Rank::of(&equals[0])));
        assert!(ranks.is_sorted_by(|better, worse| better < worse), "{ranks:?}");
        for (equals, rank) in best_first.iter().zip(ranks) {
            assert!(equals.iter().all(|device| Rank::of(device) == rank), "{rank:?}");
        }
    }
}
