//! A device, its names and its limits. `aspect` and `hardware` have its other queries, and `selection` finds and chooses it.

use super::Platform;
use crate::backend::opencl::OpenCl;
use crate::backend::{Backend, DeviceInfo, DeviceKind};
use crate::clock::ClockReading;
use crate::compiler::opencl::Source;
use crate::compiler::{SUB_GROUP_SIZES, Target, limits};
use crate::{Error, ErrorKind, Result};
use std::fmt;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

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
    pub(super) fn info(&self) -> &DeviceInfo {
        self.0.info()
    }

    pub(crate) fn target(&self) -> &Target {
        &self.info().target
    }

    /// Builds a program, or finds it built, and returns the largest work-group that all its entries allow.
    pub(crate) fn build(&self, source: &Arc<Source>) -> Result<usize> {
        match OpenCl::of(&self.0) {
            Ok(device) => device.build(source),
            // No other device runs OpenCL C, so none has a lower limit for some kernels.
            Err(_) => Ok(self.target().max_group_size),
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

    /// The version of OpenCL that it supports, in the driver's words. With no driver, this crate's version.
    #[doc(alias = "backend_version")]
    pub fn version(&self) -> &str {
        &self.info().version
    }

    /// The version of its driver. With none, this crate's version.
    pub fn driver_version(&self) -> &str {
        &self.info().driver_version
    }

    /// Its OpenCL extensions.
    #[doc(alias = "has_extension")]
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
    #[doc(alias = "max_work_item_dimensions")]
    pub fn max_work_item_sizes(&self) -> [usize; 3] {
        let [x, y, z] = self.target().max_group_shape;
        [z, y, x]
    }

    /// The sizes that a kernel's `#[sub_group_size(..)]` can ask for, in ascending order. The last is the default.
    /// They are the same on every device.
    pub fn sub_group_sizes(&self) -> &[usize] {
        &SUB_GROUP_SIZES
    }

    /// The most sub-groups in a work-group, if they have the smallest size.
    pub fn max_num_sub_groups(&self) -> usize {
        self.max_work_group_size().div_ceil(self.sub_group_sizes()[0])
    }

    /// The bytes that a kernel's captured values can take, with the sizes of its data and of its range. They are the same on
    /// every device.
    pub fn max_parameter_size(&self) -> usize {
        limits::ARGUMENT_BYTES
    }

    /// The bytes of local memory that a work-group can have, as the driver states them.
    pub fn local_mem_size(&self) -> usize {
        self.target().local_memory_bytes
    }

    /// The most local memory that a work-group can have. NVIDIA's driver gives more than it states, so the first call there
    /// builds and runs a kernel to see that it does.
    pub fn max_local_mem_size(&self) -> usize {
        OpenCl::of(&self.0).map_or(self.local_mem_size(), |device| device.largest_local_memory())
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
