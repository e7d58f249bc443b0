//! Platforms: the drivers that devices belong to.

use super::{Aspect, Device};
use crate::backend::PlatformInfo;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

/// One OpenCL driver, the host, or the checking device.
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
pub struct Platform(pub(super) Arc<PlatformInfo>);

impl Platform {
    /// The platforms of [`Device::all`], in that order. The checking device's is left out.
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

    /// Whether all its devices have this.
    pub fn has(&self, aspect: Aspect) -> bool {
        self.devices().iter().all(|device| device.has(aspect))
    }

    /// The OpenCL extensions that all its devices have.
    #[doc(alias = "has_extension")]
    pub fn extensions(&self) -> Vec<String> {
        let devices = self.devices();
        let is_common = |name: &&str| devices.iter().all(|device| device.extensions().any(|own| own == *name));
        devices.iter().take(1).flat_map(Device::extensions).filter(is_common).map(String::from).collect()
    }

    /// Its name.
    pub fn name(&self) -> &str {
        &self.0.name
    }

    /// Who made it.
    pub fn vendor(&self) -> &str {
        &self.0.vendor
    }

    /// The version of OpenCL that it supports, in the driver's words. With no driver, this crate's version.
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
