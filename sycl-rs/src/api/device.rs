//! Devices and platforms: handles to what was found once, in an order that never changes.

use crate::backend::{Backend, DeviceInfo, DeviceKind, PlatformInfo, host, opencl};
use crate::clock::ClockReading;
use crate::compiler::{Source, Target};
use crate::{Error, ErrorKind, Result};
use std::fmt;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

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
}

/// Something that runs kernels: an OpenCL device, the host, or the checking device.
///
/// ```
/// use sycl_rs::{Aspect, Device};
///
/// let widest = Device::select(|device| device.has(Aspect::Fp64).then_some(device.max_compute_units() as i64))?;
/// assert!(widest.max_compute_units() >= Device::host().max_compute_units());
/// # sycl_rs::Result::<()>::Ok(())
/// ```
#[derive(Clone)]
#[doc(alias = "device")]
pub struct Device(pub(crate) Backend);

impl Device {
    /// Every device: GPUs, then accelerators, then OpenCL's CPUs, and last the host. The checking device is left out.
    #[doc(alias = "get_devices")]
    pub fn all() -> Vec<Device> {
        let drivers = opencl::devices().map(|driver| Self(Backend::Driver(driver)));
        let mut all: Vec<_> = drivers.chain([Self::host()]).collect();
        all.sort_by_key(|device| (device.is_host(), device.is_unreliable(), device.info().kind));
        all
    }

    /// The host device, which runs kernels as native Rust and needs no driver.
    pub fn host() -> Device {
        Self(Backend::Native(host::device().clone()))
    }

    /// The [checking device](crate::checker), which needs no driver, acts as a GPU, and reports what would be silent on one.
    ///
    /// ```
    /// use sycl_rs::prelude::*;
    ///
    /// let (queue, total) = (Queue::builder().device(&Device::checker()).build()?, Buffer::<usize>::new(1)?);
    /// let error = queue.parallel_for(8, kernel!(|i| total[0] += i))?.wait().unwrap_err();
    /// assert!(error.to_string().contains("data race on `total[0]`"));
    /// # sycl_rs::Result::<()>::Ok(())
    /// ```
    pub fn checker() -> Device {
        crate::checker::Checker::shared().device()
    }

    /// The default device: the one that `SYCL_RS_DEVICE` names, or else the first of [`all`](Self::all).
    ///
    /// The variable holds `host`, `checker`, `opencl`, `cpu` (an OpenCL one), `gpu`, or part of the name of a device or its
    /// platform, in any letter case. A suffix picks among several matches, counting from 0: `gpu:1` is the second GPU.
    ///
    /// # Errors
    /// [`Runtime`](ErrorKind::Runtime), with a list of the devices, if the variable matches none. Mesa's llvmpipe,
    /// which gives wrong results, matches only by name and is never the default.
    #[doc(alias = "default_selector_v")]
    pub fn preferred() -> Result<Device> {
        let wanted = std::env::var_os("SYCL_RS_DEVICE").unwrap_or_default();
        let wanted = wanted.to_string_lossy();
        let word = wanted.trim().to_lowercase();
        match &*word {
            "host" => return Ok(Self::host()),
            "checker" => return Ok(Self::checker()),
            _ => {}
        }
        let nth = |word: &str, index| Self::all().into_iter().filter(|device| device.answers_to(word)).nth(index);
        // A name may hold a colon itself, so the whole value comes first.
        let found =
            nth(&word, 0).or_else(|| word.rsplit_once(':').and_then(|(word, index)| nth(word, index.parse().ok()?)));
        found.ok_or_else(|| Self::none(format_args!("matches SYCL_RS_DEVICE={wanted}")))
    }

    fn answers_to(&self, word: &str) -> bool {
        match word.trim() {
            "" | "opencl" | "cpu" | "gpu" if self.is_unreliable() => false,
            "host" => self.is_host(),
            "opencl" => !self.is_host(),
            "cpu" => self.info().kind == DeviceKind::Cpu,
            "gpu" => self.info().kind == DeviceKind::Gpu,
            part => [self.name(), &self.info().platform.name].iter().any(|name| name.to_lowercase().contains(part)),
        }
    }

    fn is_unreliable(&self) -> bool {
        opencl::is_unreliable(self.info())
    }

    /// The device with the highest score, and the first of those that tie. `None` rules a device out. Mesa's llvmpipe,
    /// which gives wrong results, is picked only if all others are ruled out.
    ///
    /// # Errors
    /// [`Runtime`](ErrorKind::Runtime) if all are ruled out.
    #[doc(alias = "device_selector")]
    pub fn select(mut score: impl FnMut(&Device) -> Option<i64>) -> Result<Device> {
        let scored = Self::all().into_iter().filter_map(|device| Some((score(&device)?, device)));
        Self::best(scored).ok_or_else(|| Self::none(format_args!("suits the selector")))
    }

    fn best(scored: impl Iterator<Item = (i64, Device)>) -> Option<Device> {
        let best = scored.min_by_key(|(score, device)| (device.is_unreliable(), std::cmp::Reverse(*score)));
        best.map(|(_, device)| device)
    }

    /// The first device that has all these aspects, other than Mesa's llvmpipe.
    ///
    /// # Errors
    /// [`Runtime`](ErrorKind::Runtime) if there is none.
    #[doc(
        alias = "aspect_selector",
        alias = "gpu_selector_v",
        alias = "cpu_selector_v",
        alias = "accelerator_selector_v"
    )]
    pub fn with_aspects(aspects: &[Aspect]) -> Result<Device> {
        let found = Self::all().into_iter().find(|device| device.suits(aspects));
        found.ok_or_else(|| Self::none(format_args!("has {aspects:?}")))
    }

    fn suits(&self, aspects: &[Aspect]) -> bool {
        !self.is_unreliable() && aspects.iter().all(|&aspect| self.has(aspect))
    }

    fn none(wish: fmt::Arguments<'_>) -> Error {
        let describe = |device: &Device| {
            let warning = if device.is_unreliable() { "; gives wrong results, so it must be named" } else { "" };
            format!("{device} ({:?}{warning})", device.info().kind)
        };
        let all = Vec::from_iter(Self::all().iter().map(describe));
        Error::new(ErrorKind::Runtime, format!("no device {wish}; the devices are: {}", all.join(", ")))
    }

    fn info(&self) -> &DeviceInfo {
        self.0.info()
    }

    pub(crate) fn target(&self) -> &Target {
        &self.info().target
    }

    /// Builds a program, or finds it built, and returns the largest work-group that all its entries allow.
    pub(crate) fn build(&self, source: &Arc<Source>) -> Result<usize> {
        match &self.0 {
            Backend::Native(_) => Ok(self.target().max_group_size),
            Backend::Driver(driver) => driver.build(source),
        }
    }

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
            Aspect::GroupProgress => self.target().groups_progress,
            Aspect::QueueProfiling
            | Aspect::UsmDeviceAllocations
            | Aspect::UsmHostAllocations
            | Aspect::UsmSharedAllocations => true,
        }
    }

    /// Reads the device's clock and the host's at one moment.
    ///
    /// A driver with no call for that is given an empty command, and this waits for it.
    ///
    /// ```
    /// let reading = sycl_rs::Device::host().read_clock()?;
    /// assert!(reading.host <= sycl_rs::clock::now());
    /// # sycl_rs::Result::<()>::Ok(())
    /// ```
    ///
    /// # Errors
    /// [`Unavailable`](ErrorKind::Unavailable) if the driver gives no usable times.
    #[doc(alias = "clGetDeviceAndHostTimer")]
    pub fn read_clock(&self) -> Result<ClockReading> {
        let Backend::Driver(driver) = &self.0 else { return Ok(ClockReading::of_host()) };
        if let Some(reading) = driver.pair_clocks() {
            return Ok(reading);
        }
        let probe = super::Queue::builder().device(self).enable_profiling().build()?.submit(|h| {
            h.name("read_clock");
            h.marker()
        });
        probe?
            .profile()?
            .clock_reading()
            .ok_or_else(|| Error::new(ErrorKind::Unavailable, format!("the driver of {self} gives no usable times")))
    }

    /// Whether this is [`Device::host`].
    pub fn is_host(&self) -> bool {
        self.info().kind == DeviceKind::Host
    }

    /// The platform that it belongs to.
    #[doc(alias = "get_platform")]
    pub fn platform(&self) -> Platform {
        Platform(self.info().platform.clone())
    }

    /// Its name.
    #[doc(alias = "get_info")]
    pub fn name(&self) -> &str {
        &self.info().name
    }

    /// Who made it.
    pub fn vendor(&self) -> &str {
        &self.info().vendor
    }

    /// The version of OpenCL that it supports, in the driver's words. For the host, this crate's version.
    pub fn version(&self) -> &str {
        &self.info().version
    }

    /// The version of its driver. For the host, this crate's version.
    pub fn driver_version(&self) -> &str {
        &self.info().driver_version
    }

    /// Its OpenCL extensions.
    pub fn extensions(&self) -> impl Iterator<Item = &str> {
        self.info().extensions.iter().map(String::as_str)
    }

    /// The number of cores or multiprocessors.
    pub fn max_compute_units(&self) -> usize {
        self.target().compute_units
    }

    /// The most work-items in a work-group. A kernel's own limit may be lower.
    pub fn max_work_group_size(&self) -> usize {
        self.target().max_group_size
    }

    /// The most work-items in each dimension of a work-group. The last varies fastest, so a group of fewer dimensions
    /// has the last of these limits.
    pub fn max_work_item_sizes(&self) -> [usize; 3] {
        let [x, y, z] = self.target().max_group_shape;
        [z, y, x]
    }

    /// The bytes of local memory that a work-group can have.
    pub fn local_mem_size(&self) -> usize {
        self.target().local_memory_bytes
    }

    /// The bytes of memory that it has. For a host that does not say, `isize::MAX`.
    pub fn global_mem_size(&self) -> u64 {
        self.info().global_memory_bytes
    }

    /// The bytes in the largest buffer that it can use.
    pub fn max_mem_alloc_size(&self) -> u64 {
        self.info().max_allocation_bytes
    }
}

impl PartialEq for Device {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self.info(), other.info())
    }
}

impl Eq for Device {}

impl Hash for Device {
    fn hash<H: Hasher>(&self, state: &mut H) {
        std::ptr::hash(self.info(), state);
    }
}

impl fmt::Display for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl fmt::Debug for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Device").field(&self.name()).finish()
    }
}

/// One OpenCL driver, or the host.
///
/// ```
/// # use sycl_rs::prelude::*;
/// for platform in Platform::all() {
///     println!("{}: {:?}", platform.name(), platform.devices());
/// }
/// assert_eq!(Device::host().platform().devices(), [Device::host()]);
/// ```
#[derive(Clone, Debug)]
#[doc(alias = "platform")]
pub struct Platform(Arc<PlatformInfo>);

impl Platform {
    /// Every platform that has a usable device, in the order of [`Device::all`].
    #[doc(alias = "get_platforms")]
    pub fn all() -> Vec<Platform> {
        let mut all = Vec::new();
        for platform in Device::all().iter().map(Device::platform) {
            if !all.contains(&platform) {
                all.push(platform);
            }
        }
        all
    }

    /// Its devices.
    #[doc(alias = "get_devices")]
    pub fn devices(&self) -> Vec<Device> {
        Device::all().into_iter().chain([Device::checker()]).filter(|device| device.platform() == *self).collect()
    }

    /// Its name.
    pub fn name(&self) -> &str {
        &self.0.name
    }

    /// Who made it.
    pub fn vendor(&self) -> &str {
        &self.0.vendor
    }

    /// The version of OpenCL that it supports, in the driver's words. For the host, this crate's version.
    pub fn version(&self) -> &str {
        &self.0.version
    }
}

impl PartialEq for Platform {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl Eq for Platform {}

impl Hash for Platform {
    fn hash<H: Hasher>(&self, state: &mut H) {
        Arc::as_ptr(&self.0).hash(state);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::backend::{Native, Work};

    struct Listed(DeviceInfo);

    impl Native for Listed {
        fn info(&self) -> &DeviceInfo {
            &self.0
        }

        unsafe fn run(&self, _: &Work, _: &[*mut u8]) -> Result<()> {
            unreachable!("it is only selected")
        }
    }

    fn cpu(name: &str) -> Device {
        let info = DeviceInfo { name: name.into(), kind: DeviceKind::Cpu, ..Device::host().info().clone() };
        Device(Backend::Native(Arc::new(Listed(info))))
    }

    #[test]
    fn llvmpipe_is_picked_only_by_name_or_when_nothing_else_is_allowed() {
        let (mesa, other) = (cpu("llvmpipe (LLVM 15.0.6, 256 bits)"), cpu("pthread-haswell"));
        for word in ["", "opencl", "cpu"] {
            assert!(other.answers_to(word) && !mesa.answers_to(word), "{word:?}");
        }
        assert!(mesa.answers_to("llvmpipe") && other.suits(&[Aspect::Cpu]) && !mesa.suits(&[Aspect::Cpu]));
        assert_eq!(Device::best([(9, mesa.clone()), (1, other.clone())].into_iter()), Some(other));
        assert_eq!(Device::best([(0, mesa.clone())].into_iter()), Some(mesa));
    }
}
