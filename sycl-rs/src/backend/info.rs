//! What a device says of itself, read once.

use crate::compiler::Target;
use std::sync::Arc;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum DeviceKind {
    Gpu,
    Accelerator,
    Cpu,
    Host,
    /// It is never chosen unless it is named.
    Checker,
}

#[derive(Debug)]
pub(crate) struct PlatformInfo {
    pub name: String,
    pub vendor: String,
    pub version: String,
}

#[derive(Clone, Debug)]
pub(crate) struct DeviceInfo {
    pub platform: Arc<PlatformInfo>,
    pub kind: DeviceKind,
    pub name: Arc<str>,
    pub vendor: String,
    pub version: String,
    pub driver_version: String,
    pub extensions: Vec<String>,
    pub global_memory_bytes: u64,
    pub max_allocation_bytes: u64,
    /// Its memory is the host's, so that mapping is free and pinning is pointless.
    pub shares_host_memory: bool,
    pub target: Target,
}
