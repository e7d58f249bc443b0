//! A kernel with its range and arguments: immutable, and runnable on any back end.

use crate::compiler::{Plan, Source, Target};
use crate::{Error, ErrorKind, Result};
use std::sync::Arc;

/// One launch of a kernel.
#[derive(Debug)]
pub(crate) struct KernelCall {}

impl KernelCall {
    pub fn name(&self) -> &str {
        "kernel"
    }

    /// Refuses a launch that the device cannot run. Every back end calls it at submit.
    pub fn check(&self, _target: &Target) -> Result<()> {
        Ok(())
    }

    /// Plans the launch for an OpenCL device. `build` builds a program, or finds it built, and returns the
    /// smallest `CL_KERNEL_WORK_GROUP_SIZE` of its entries.
    pub fn plan(&self, _target: &Target, _build: &mut dyn FnMut(&Arc<Source>) -> Result<usize>) -> Result<Plan> {
        Err(Error::new(ErrorKind::KernelNotSupported, "there is no kernel compiler"))
    }

    /// Runs every work-item natively and returns the first fault. A launch of one item runs on this thread, and a
    /// larger one on `pool`.
    ///
    /// # Safety
    /// `memory[slot]` is the start of the allocation behind that slot of the command group, initialised and aligned
    /// for its view. Until this returns, nothing else writes what the group reads or touches what it writes.
    pub unsafe fn run_on_host(&self, _memory: &[*mut u8], _pool: &rayon::ThreadPool) -> Result<()> {
        Err(Error::new(ErrorKind::KernelNotSupported, "there is no kernel compiler"))
    }
}
