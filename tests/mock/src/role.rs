//! What the mock plays. Its roles follow those drivers' sources, or other projects' reports of them.

use opencl_sys::{CL_DEVICE_TYPE_ACCELERATOR, CL_DEVICE_TYPE_CPU, CL_DEVICE_TYPE_GPU};
use std::sync::LazyLock;

/// How the mock differs from PoCL. By default it does not.
#[derive(Default)]
pub struct Role {
    pub platform: Option<&'static str>,
    pub device: Option<&'static str>,
    pub vendor: Option<(&'static str, u32)>,
    pub device_type: Option<u64>,
    /// Of OpenCL and of OpenCL C, if it is before 3.0.
    pub version: Option<(u32, u32)>,
    /// The starts of the names of extensions that it lacks.
    pub lacks: Vec<&'static str>,
    pub adds: Vec<&'static str>,
    pub is_embedded: bool,
    pub is_discrete: bool,
    pub has_32_bits: bool,
    /// Its fences and atomics have no scope wider than a work-group.
    pub scopes_end_at_groups: bool,

    /// The largest work-group that the device reports.
    pub device_group: Option<usize>,
    /// The largest that a kernel takes.
    pub kernel_group: Option<usize>,
    /// The largest that a kernel takes with `reqd_work_group_size`, if that is more.
    pub required_group: Option<usize>,
    pub local_memory: Option<u64>,
    pub largest_global_size: Option<usize>,
    pub constant_arguments: Option<u32>,

    /// What its events give for a nanosecond, as a fraction.
    pub event_rate: Option<(u64, u64)>,
    /// What `clGetDeviceAndHostTimer` gives for one.
    pub timer_rate: Option<(u64, u64)>,
    pub timer_resolution: Option<usize>,

    pub corrupts_fills_with_no_event: bool,
    pub refuses_two_spaces: bool,
    /// A null buffer, or local memory that is not whole elements.
    pub refuses_odd_arguments: bool,
    /// See `failure.rs`.
    pub keeps_errors: bool,
    pub ends_loops_early: bool,
    pub builds_nothing: bool,
    pub has_no_device: bool,
    /// See `intrusions.rs`.
    pub intrudes: bool,
}

pub static ROLE: LazyLock<Role> = LazyLock::new(|| {
    let mut role = Role::default();
    for word in std::env::var("MOCK_DRIVER").unwrap_or_default().split(',').filter(|word| !word.is_empty()) {
        match word.split_once('=') {
            Some((name, value)) => role.set(name, value),
            None => role.play(word),
        }
    }
    role
});

const FP64: &str = "cl_khr_fp64";
const ATOMIC64: &str = "cl_khr_int64_";
const SUB_GROUPS: [&str; 2] = ["cl_khr_subgroup", "cl_intel_"];

impl Role {
    pub fn lacks(&self, extension: &str) -> bool {
        self.lacks.iter().any(|start| extension.starts_with(start))
    }

    fn pose(&mut self, platform: &'static str, device: &'static str, vendor: (&'static str, u32), device_type: u64) {
        self.platform = Some(platform);
        self.device = Some(device);
        self.vendor = Some(vendor);
        self.device_type = Some(device_type);
        self.lacks.extend(SUB_GROUPS);
    }

    fn play(&mut self, word: &str) {
        match word {
            "apple" => {
                self.pose("Apple", "Apple M2 (mock)", ("Apple", 0x0102_7f00), CL_DEVICE_TYPE_GPU);
                self.version = Some((1, 2));
                self.lacks.extend([FP64, ATOMIC64]);
                self.device_group = Some(256);
                self.local_memory = Some(32 << 10);
                self.event_rate = Some((3, 125));
                self.timer_resolution = Some(1000);
                self.corrupts_fills_with_no_event = true;
                self.refuses_two_spaces = true;
            }
            "amd" => {
                let vendor = ("Advanced Micro Devices, Inc.", 0x1002);
                self.pose("AMD Accelerated Parallel Processing", "gfx1030 (mock)", vendor, CL_DEVICE_TYPE_GPU);
                self.version = Some((2, 0));
                self.adds.push("cl_amd_device_attribute_query");
                self.is_discrete = true;
                self.device_group = Some(256);
                self.required_group = Some(1024);
                self.local_memory = Some(64 << 10);
                self.largest_global_size = Some(u32::MAX as usize);
            }
            "clvk" => {
                self.pose("clvk", "Vulkan GPU (mock)", ("Unknown vendor", 0x14e4), CL_DEVICE_TYPE_GPU);
                self.lacks.push(ATOMIC64);
                self.has_32_bits = true;
                self.device_group = Some(1024);
                self.local_memory = Some(32 << 10);
                self.largest_global_size = Some(u32::MAX as usize);
                self.constant_arguments = Some(8);
                self.refuses_odd_arguments = true;
            }
            "rusticl" => {
                self.pose("rusticl", "Gallium GPU (mock)", ("Mesa", 0x10005), CL_DEVICE_TYPE_GPU);
                self.lacks.extend([FP64, ATOMIC64]);
                self.scopes_end_at_groups = true;
                self.device_group = Some(1024);
                self.local_memory = Some(32 << 10);
                self.keeps_errors = true;
            }
            "llvmpipe" => self.pose("rusticl", "llvmpipe (mock)", ("Mesa", 0x10005), CL_DEVICE_TYPE_CPU),
            "warp" => {
                let device = "Microsoft Basic Render Driver (mock)";
                self.pose("OpenCLOn12", device, ("Microsoft", 0x1414), CL_DEVICE_TYPE_CPU);
                self.lacks.push(FP64);
                self.timer_rate = Some((1, 100));
            }
            "fpga-emulator" => {
                let platform = "Intel(R) FPGA Emulation Platform for OpenCL(TM)";
                let device = "Intel(R) FPGA Emulation Device (mock)";
                self.pose(platform, device, ("Intel(R) Corporation", 0x1172), CL_DEVICE_TYPE_ACCELERATOR);
                self.version = Some((1, 2));
            }
            "gpu" => self.device_type = Some(CL_DEVICE_TYPE_GPU),
            "discrete" => self.is_discrete = true,
            "embedded" => self.is_embedded = true,
            "embedded-int64" => self.adds.push("cles_khr_int64"),
            "no-f64" => self.lacks.extend([FP64, ATOMIC64]),
            "keeps-errors" => self.keeps_errors = true,
            "short-loops" => self.ends_loops_early = true,
            "builds-nothing" => self.builds_nothing = true,
            "no-devices" => self.has_no_device = true,
            "intrudes" => self.intrudes = true,
            _ => panic!("MOCK_DRIVER has no role or quirk `{word}`"),
        }
    }

    fn set(&mut self, name: &str, value: &str) {
        let number = |text: &str| text.parse::<u64>().unwrap_or_else(|_| panic!("`{name}={value}` needs a number"));
        let fraction = || {
            let (above, below) = value.split_once('/').unwrap_or((value, "1"));
            (number(above), number(below))
        };
        match name {
            "device-group" => self.device_group = Some(number(value) as usize),
            "kernel-group" => self.kernel_group = Some(number(value) as usize),
            "local-memory" => self.local_memory = Some(number(value)),
            "event-rate" => self.event_rate = Some(fraction()),
            "timer-rate" => self.timer_rate = Some(fraction()),
            "version" => {
                let (major, minor) = value.split_once('.').unwrap_or((value, "0"));
                self.version = Some((number(major) as u32, number(minor) as u32));
            }
            _ => panic!("MOCK_DRIVER has no setting `{name}`"),
        }
    }
}
