//! Which devices there are, and how a program chooses among them.

use super::{Aspect, Device};
use crate::backend::{Backend, DeviceKind, host, opencl};
use crate::{Error, ErrorKind, Result};
use std::fmt;

impl Device {
    /// Every device that can be used, best first: GPUs, OpenCL's CPUs, the host, accelerators, and last any that only
    /// imitate other hardware. A vendor's driver comes before a layer over Vulkan or Direct3D, and then a discrete GPU before
    /// an integrated one. The checking device is not among them.
    #[doc(alias = "get_devices")]
    pub fn all() -> Vec<Device> {
        let drivers = opencl::devices().map(|driver| Self(Backend::Driver(driver)));
        let mut all: Vec<_> = drivers.chain([Self::host()]).collect();
        all.sort_by_key(|device| opencl::Rank::of(device.info()));
        all
    }

    /// Why each OpenCL device or driver that is installed is not in [`all`](Self::all): it lacks something that kernels
    /// need, say, or it gave a wrong result in a test. Each is of the kind [`Unavailable`](ErrorKind::Unavailable).
    ///
    /// ```
    /// for reason in sycl_rs::Device::left_out() {
    ///     println!("{reason}");
    /// }
    /// ```
    pub fn left_out() -> Vec<Error> {
        opencl::left_out().to_vec()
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
    /// [`Runtime`](ErrorKind::Runtime), with a list of the devices, if the variable matches none.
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
            "host" => self.is_host(),
            "opencl" => !self.is_host(),
            "cpu" => self.info().kind == DeviceKind::Cpu,
            "gpu" => self.info().kind == DeviceKind::Gpu,
            part => [self.name(), &self.info().platform.name].iter().any(|name| name.to_lowercase().contains(part)),
        }
    }

    /// The device with the highest score, and the first of those that tie. `None` rules a device out.
    ///
    /// # Errors
    /// [`Runtime`](ErrorKind::Runtime) if all are ruled out.
    #[doc(alias = "device_selector")]
    pub fn select(mut score: impl FnMut(&Device) -> Option<i64>) -> Result<Device> {
        let scored = Self::all().into_iter().filter_map(|device| Some((score(&device)?, device)));
        let best = scored.min_by_key(|(score, _)| std::cmp::Reverse(*score));
        best.map(|(_, device)| device).ok_or_else(|| Self::none(format_args!("suits the selector")))
    }

    /// The first device that has all these aspects.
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
        let found = Self::all().into_iter().find(|device| aspects.iter().all(|&aspect| device.has(aspect)));
        found.ok_or_else(|| Self::none(format_args!("has {aspects:?}")))
    }

    fn none(wish: fmt::Arguments<'_>) -> Error {
        let all = Vec::from_iter(Self::all().iter().map(|device| format!("{device} ({:?})", device.info().kind)));
        let mut message = format!("no device {wish}; the devices are: {}", all.join(", "));
        for reason in opencl::left_out() {
            message += &format!("; {reason}");
        }
        Error::new(ErrorKind::Runtime, message)
    }
}
