//! A kernel with its range and arguments: immutable, and runnable on any back end.

use super::Launch;
use super::host::native::NativeKernel;
use crate::compiler::{Arguments, Kernel, Target};
use crate::{Error, Result};

/// One launch of a kernel.
pub(crate) struct KernelCall {
    pub kernel: &'static Kernel,
    pub arguments: Arguments,
    /// A fused kernel has none, and nor has a launch with an offset.
    pub native: Option<Box<dyn NativeKernel>>,
    /// The variant that counts, if the launch was described for a queue with counters.
    pub counting: Option<Result<&'static Kernel>>,
}

impl KernelCall {
    pub fn name(&self) -> &'static str {
        &self.kernel.program.name
    }

    /// Refuses a launch that the device cannot run. The runtime calls it at submit, for every back end.
    pub fn check(&self, target: &Target) -> Result<()> {
        self.kernel.check(&self.arguments, target).map_err(Error::from_compiler)
    }
}

impl Launch for KernelCall {
    fn kernel(&self) -> Option<(&'static Kernel, &Arguments)> {
        Some((self.kernel, &self.arguments))
    }
}
