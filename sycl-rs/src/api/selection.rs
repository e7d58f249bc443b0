//! Which devices there are, and how a program chooses among them.
//!
//! A device that is known to give wrong results is listed, but is never chosen by accident.

use super::{Aspect, Device};
use crate::backend::{Backend, DeviceKind, host, opencl};
use crate::{Error, ErrorKind, Result};
use std::fmt;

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
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::backend::{DeviceInfo, Native, Work};
    use std::sync::Arc;

    struct Listed(DeviceInfo);

    impl Native for Listed {
        fn info(&self) -> &DeviceInfo {
            &self.0
        }

        unsafe fn run(&self, _: &Work, _: &[*mut u8], _: &dyn Fn(usize) -> bool) -> Result<()> {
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
