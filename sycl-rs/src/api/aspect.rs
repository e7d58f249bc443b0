//! Aspects: the questions about a device whose answer is yes or no.

use super::Device;
use crate::backend::DeviceKind;
use crate::backend::opencl::OpenCl;

/// Something that a device may be or have.
///
/// ```
/// # use sycl_rs::prelude::*;
/// let precise = Device::with_aspects(&[Aspect::Fp64, Aspect::Atomic64])?;
/// assert!(precise.has(Aspect::Fp64) && !Device::host().has(Aspect::Gpu));
/// # sycl_rs::Result::<()>::Ok(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
#[doc(alias = "aspect")]
pub enum Aspect {
    /// A processor: the host device, or one behind an OpenCL driver.
    Cpu,
    /// A graphics processor, or the checking device, which acts as one.
    Gpu,
    /// Neither a processor nor a graphics processor.
    Accelerator,
    /// Kernels run as native Rust, so a debugger can step through them.
    HostDebuggable,
    /// Kernels can use `f64`.
    #[doc(alias = "double_fp_config")]
    Fp64,
    /// Kernels can use 64-bit atomics.
    Atomic64,
    /// Queues can be profiled. Every device has it.
    QueueProfiling,
    /// [`Queue::malloc_device`](crate::Queue::malloc_device) works. Every device has it.
    UsmDeviceAllocations,
    /// [`Queue::malloc_host`](crate::Queue::malloc_host) works. Every device has it.
    UsmHostAllocations,
    /// [`Queue::malloc_shared`](crate::Queue::malloc_shared) works. Every device has it.
    UsmSharedAllocations,
    /// A work-group may wait, on an atomic, for another that has already started. The devices of NVIDIA's driver have
    /// it, and so has the checking device.
    #[doc(alias = "forward_progress_guarantee")]
    GroupProgress,
    /// It is a [checking device](crate::checker): it reports races and explains speed, and is slow.
    #[doc(alias = "emulated")]
    Checking,
    /// Kernels can order memory between work-groups, by fences and by atomics that are not `Relaxed`. Relaxed atomics,
    /// and all whose [scope](crate::MemoryScope) is at most a work-group, work on every device.
    #[doc(alias = "atomic_fence_scope_capabilities", alias = "atomic_memory_scope_capabilities")]
    #[doc(alias = "atomic_fence_order_capabilities", alias = "atomic_memory_order_capabilities")]
    DeviceFence,
    /// It has instructions for `f16`. Kernels can use that type on every device, so this only tells where it may be fast.
    #[doc(alias = "half_fp_config")]
    Fp16,
    /// `f32` arithmetic keeps subnormal numbers. Otherwise they may become zero.
    #[doc(alias = "single_fp_config", alias = "denorm")]
    Fp32Subnormals,
    /// `f32` division and `sqrt` are correctly rounded, as in Rust.
    #[doc(alias = "single_fp_config", alias = "correctly_rounded_divide_sqrt")]
    Fp32ExactDivideSqrt,
    /// Its memory is the host's.
    #[doc(alias = "host_unified_memory")]
    HostUnifiedMemory,
    /// Local memory is a store of its own, as on a GPU, and not a part of global memory.
    #[doc(alias = "local_mem_type")]
    DedicatedLocalMemory,
    /// Its driver says that errors in its memory are corrected.
    #[doc(alias = "error_correction_support")]
    ErrorCorrection,
    /// It multiplies [tiles](crate::tile) by instructions of its own. Any other device does so by plain code.
    #[doc(alias = "tensor_cores", alias = "ext_intel_matrix")]
    MatrixUnits,
    /// Its matrix units read a right factor that a group shares, which makes [`Tile::mul_add_row`](crate::tile::Tile::mul_add_row)
    /// its fastest product. On an H100 or H200, the first question builds and runs a kernel to see that the driver allows it.
    #[doc(alias = "wgmma")]
    GroupMatrixUnits,
}

const ASPECTS: &[Aspect] = &[
    Aspect::Cpu,
    Aspect::Gpu,
    Aspect::Accelerator,
    Aspect::HostDebuggable,
    Aspect::Checking,
    Aspect::Fp16,
    Aspect::Fp32Subnormals,
    Aspect::Fp32ExactDivideSqrt,
    Aspect::Fp64,
    Aspect::MatrixUnits,
    Aspect::GroupMatrixUnits,
    Aspect::Atomic64,
    Aspect::DeviceFence,
    Aspect::GroupProgress,
    Aspect::HostUnifiedMemory,
    Aspect::DedicatedLocalMemory,
    Aspect::ErrorCorrection,
    Aspect::QueueProfiling,
    Aspect::UsmDeviceAllocations,
    Aspect::UsmHostAllocations,
    Aspect::UsmSharedAllocations,
];

impl Device {
    /// Whether the device is or has this.
    #[doc(alias = "is_cpu", alias = "is_gpu", alias = "is_accelerator")]
    pub fn has(&self, aspect: Aspect) -> bool {
        let kind = self.info().kind;
        match aspect {
            Aspect::Cpu => matches!(kind, DeviceKind::Cpu | DeviceKind::Host),
            Aspect::Gpu => matches!(kind, DeviceKind::Gpu | DeviceKind::Checker),
            Aspect::Checking => kind == DeviceKind::Checker,
            Aspect::Accelerator => kind == DeviceKind::Accelerator,
            Aspect::HostDebuggable => kind == DeviceKind::Host,
            Aspect::Fp64 => self.target().fp64,
            Aspect::Atomic64 => self.target().atomic64,
            Aspect::DeviceFence => self.target().device_fence.is_some(),
            Aspect::GroupProgress => self.target().groups_progress,
            Aspect::MatrixUnits => self.target().instructions.multiplies_tiles,
            Aspect::GroupMatrixUnits => OpenCl::of(&self.0).is_ok_and(|driver| driver.has_warpgroups()),
            Aspect::Fp16 => self.info().hardware.fp16,
            Aspect::Fp32Subnormals => self.info().hardware.f32_subnormals,
            Aspect::Fp32ExactDivideSqrt => self.target().exact_divide_sqrt,
            Aspect::HostUnifiedMemory => self.info().shares_host_memory,
            Aspect::DedicatedLocalMemory => self.info().hardware.has_own_local_memory,
            Aspect::ErrorCorrection => self.info().hardware.corrects_errors,
            Aspect::QueueProfiling
            | Aspect::UsmDeviceAllocations
            | Aspect::UsmHostAllocations
            | Aspect::UsmSharedAllocations => true,
        }
    }

    /// All that it [has](Self::has).
    pub fn aspects(&self) -> impl Iterator<Item = Aspect> {
        ASPECTS.iter().copied().filter(|&aspect| self.has(aspect))
    }
}
