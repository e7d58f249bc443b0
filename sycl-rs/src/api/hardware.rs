//! What a device says of its hardware, for a program to print or to tune itself by.

use super::Device;
use crate::backend::VectorWidths;
use crate::lang::Scalar;
use std::time::Duration;

/// These describe the hardware. `None` means that the driver does not say, or that there is no driver to ask.
///
/// ```
/// let device = sycl_rs::Device::preferred()?;
/// if let Some(megahertz) = device.max_clock_frequency() {
///     println!("{} compute units at {megahertz} MHz", device.max_compute_units());
/// }
/// assert!(device.native_vector_width::<f32>() >= 1 && device.address_bits() >= 32);
/// # sycl_rs::Result::<()>::Ok(())
/// ```
impl Device {
    /// The number of its [`vendor`](Self::vendor), which is usually the one on the PCI bus.
    pub fn vendor_id(&self) -> Option<u32> {
        self.info().hardware.vendor_id
    }

    /// Its highest clock rate, in MHz.
    pub fn max_clock_frequency(&self) -> Option<u32> {
        self.info().hardware.megahertz
    }

    /// The size of its addresses: 32 or 64.
    pub fn address_bits(&self) -> u32 {
        self.info().hardware.address_bits
    }

    /// The bytes in the cache of its global memory, if it has one.
    #[doc(alias = "global_mem_cache_type")]
    pub fn global_mem_cache_size(&self) -> Option<u64> {
        self.info().hardware.cache_bytes
    }

    /// The bytes in one line of that cache.
    pub fn global_mem_cache_line_size(&self) -> Option<usize> {
        self.info().hardware.cache_line_bytes
    }

    /// The tick of the driver's timer. A [`Profile`](crate::Profile) says how far its own times can be trusted.
    pub fn profiling_timer_resolution(&self) -> Option<Duration> {
        self.info().hardware.timer_resolution
    }

    /// The lanes that it would have a [`Vector`](crate::Vector) of `T` have. A driver says zero of a type that it lacks.
    #[doc(alias = "preferred_vector_width_float", alias = "preferred_vector_width_int")]
    pub fn preferred_vector_width<T: Scalar>(&self) -> usize {
        width_of::<T>(self.info().hardware.preferred_widths)
    }

    /// The lanes of `T` that one of its instructions takes. A driver says zero of a type that it lacks.
    #[doc(alias = "native_vector_width_float", alias = "native_vector_width_int")]
    pub fn native_vector_width<T: Scalar>(&self) -> usize {
        width_of::<T>(self.info().hardware.native_widths)
    }
}

fn width_of<T: Scalar>(widths: VectorWidths) -> usize {
    let is_float = 0.5f32.cast::<T>() != T::ZERO;
    let doublings = size_of::<T>().ilog2() as usize;
    if is_float { widths.floats[doublings - 1] } else { widths.integers[doublings] }
}
