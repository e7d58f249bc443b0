//! Sub-devices: parts of a device's compute units, each a device with a memory of its own.

use super::Device;
use crate::backend::Backend;
use crate::backend::opencl::OpenCl;
use crate::backend::opencl::interop::Partition;
use crate::{Error, ErrorKind, Result};

impl Device {
    /// The most parts that it can be divided into. It is zero if its driver cannot divide it, as for most GPUs and the host.
    #[doc(alias = "partition_max_sub_devices")]
    pub fn max_sub_devices(&self) -> usize {
        OpenCl::of(&self.0).map_or(0, OpenCl::max_sub_devices)
    }

    /// Divides it into as many sub-devices of `compute_units` each as fit. The same request gives the same devices.
    ///
    /// ```
    /// let device = sycl_rs::Device::preferred()?;
    /// if device.max_sub_devices() >= 2 {
    ///     let halves = device.partition_equally(device.max_compute_units() / 2)?;
    ///     assert_eq!(halves[0].parent(), Some(device));
    /// }
    /// # sycl_rs::Result::<()>::Ok(())
    /// ```
    ///
    /// # Errors
    /// [`Unavailable`](ErrorKind::Unavailable) if it cannot be divided, and [`Invalid`](ErrorKind::Invalid) if a part would
    /// be empty or the parts do not fit. A process can have 63 OpenCL devices.
    #[doc(alias = "create_sub_devices")]
    pub fn partition_equally(&self, compute_units: usize) -> Result<Vec<Device>> {
        self.partition(&[compute_units], Partition::Equally(compute_units))
    }

    /// Divides it into one sub-device for each number of compute units.
    ///
    /// # Errors
    /// As for [`partition_equally`](Self::partition_equally).
    pub fn partition_by_counts(&self, compute_units: &[usize]) -> Result<Vec<Device>> {
        self.partition(compute_units, Partition::ByCounts(compute_units.into()))
    }

    /// The device that it is a part of, if it came from dividing one.
    #[doc(alias = "parent_device")]
    pub fn parent(&self) -> Option<Device> {
        OpenCl::of(&self.0).ok()?.parent().map(|driver| Self(Backend::Driver(driver)))
    }

    fn partition(&self, parts: &[usize], how: Partition) -> Result<Vec<Device>> {
        if self.max_sub_devices() == 0 {
            return Err(Error::new(ErrorKind::Unavailable, format!("{self} cannot be divided into sub-devices")));
        }
        let (wanted, units) = (parts.iter().copied().fold(0, usize::saturating_add), self.max_compute_units());
        if parts.contains(&0) || !(1..=units).contains(&wanted) {
            return Err(Error::invalid(format!("the {units} compute units of {self} cannot make parts of {parts:?}")));
        }
        Ok(OpenCl::of(&self.0)?.partition(how)?.into_iter().map(|driver| Self(Backend::Driver(driver))).collect())
    }
}
