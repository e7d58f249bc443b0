//! A kernel with its range and arguments: immutable, and runnable on any back end.

use super::host::native::{self, NativeKernel};
use crate::compiler::opencl::Plan;
use crate::compiler::{Arguments, Kernel, Target};
use crate::{Error, Result};
use std::fmt;

/// One launch of a kernel.
pub(crate) struct KernelCall {
    pub kernel: &'static Kernel,
    pub arguments: Arguments,
    pub native: Box<dyn NativeKernel>,
}

/// A kernel with all that a driver needs to launch it. It stands for every call whose arguments are like these.
#[derive(Debug)]
pub(crate) struct Launch {
    pub kernel: &'static Kernel,
    pub arguments: Arguments,
    pub plan: Plan,
}

impl KernelCall {
    pub fn name(&self) -> &'static str {
        &self.kernel.program.name
    }

    /// Refuses a launch that the device cannot run. The runtime calls it at submit, for every back end.
    pub fn check(&self, target: &Target) -> Result<()> {
        self.kernel.check(&self.arguments, target).map_err(Error::from_compiler)
    }

    /// Runs every work-item natively and returns the first fault. A launch of one item runs on this thread, and a
    /// larger one on `pool`.
    ///
    /// # Safety
    /// `memory[slot]` is the start of the allocation behind that slot of the command group, initialised and aligned
    /// for its view. Until this returns, nothing else writes what the group reads or touches what it writes.
    pub unsafe fn run_on_host(&self, memory: &[*mut u8], pool: &rayon_core::ThreadPool) -> Result<()> {
        // SAFETY: by the caller's promise.
        unsafe { native::run(self, memory, pool) }
    }
}

impl fmt::Debug for KernelCall {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("KernelCall")
            .field("name", &self.name())
            .field("arguments", &self.arguments)
            .finish_non_exhaustive()
    }
}
