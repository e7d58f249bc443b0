//! Kernels that are built ahead of their launch, and what can be asked of them.

use super::Kernel;
use super::bind::{Bound, Ids};
use super::capture::Environment;
use crate::api::{Device, Handler};
use crate::backend::KernelInfo;
use crate::backend::opencl::{OpenCl, planner};
use crate::compiler::SUB_GROUP_WIDTH;
use crate::compiler::opencl::Source;
use crate::lang::LaunchRange;
use crate::{Error, Result};
use std::borrow::Cow;
use std::sync::Arc;

/// A kernel as one device will run it, from [`Queue::compile`](crate::Queue::compile) or [`Handler::compile`].
///
/// ```
/// # use sycl_rs::prelude::*;
/// let (queue, ids) = (Queue::new()?, Buffer::<usize>::new(1024)?);
/// let number = kernel!(#[name = "number"] |item: NdItem<1>| ids[item.global_id(0)] = item.local_id(0));
/// let compiled = queue.compile(NdRange::new(1024, 1), &number)?;
/// assert_eq!(compiled.name(), "number");
///
/// // The largest group that suits both the kernel and the range.
/// let width = 1 << compiled.max_work_group_size().min(1024).ilog2();
/// queue.parallel_for(NdRange::new(1024, width), &number)?;
/// assert_eq!(ids.to_vec()?[1023], width - 1);
/// # sycl_rs::Result::<()>::Ok(())
/// ```
#[derive(Clone, Debug)]
#[doc(alias = "kernel_bundle")]
pub struct CompiledKernel {
    name: &'static str,
    source: Arc<Source>,
    max_work_group_size: usize,
    sub_group_size: usize,
    info: KernelInfo,
}

impl CompiledKernel {
    pub(super) fn new<R: LaunchRange>(
        device: &Device,
        handler: Option<&Handler<'_>>,
        range: R,
        kernel: impl Kernel<R::Id>,
    ) -> Result<Self> {
        let Bound { call, .. } = kernel(Environment::new(())).bind(Ids::of(range)?, device.target(), handler)?;
        call.kernel.check_features(device.target()).map_err(Error::from_compiler)?;
        let planner = planner(call.kernel);
        let driver = OpenCl::of(&device.0).ok();
        let target = driver.map_or(Cow::Borrowed(device.target()), |driver| driver.target_for(call.kernel));
        let source = planner.source(&call.arguments, &target).map_err(Error::from_compiler)?;
        let info = match driver {
            Some(driver) => driver.kernel_info(&source)?,
            None => {
                KernelInfo { private_bytes: call.kernel.private_bytes(), preferred_group_multiple: SUB_GROUP_WIDTH }
            }
        };
        let general = planner.source_for_any_group(&call.arguments, &target).map_err(Error::from_compiler)?;
        let max_work_group_size = planner.largest_group(device.build(&general)?, device.target());
        Ok(Self {
            name: &call.kernel.program.name,
            source,
            max_work_group_size,
            sub_group_size: call.kernel.program.options.sub_group_size,
            info,
        })
    }

    /// Its `#[name]`, or else its file and line.
    pub fn name(&self) -> &str {
        self.name
    }

    /// The generated OpenCL C. It holds only the checks that this range and these captures could fail. The host device
    /// needs none, and gives the source that a CPU driver would get.
    pub fn source(&self) -> &str {
        &self.source.text
    }

    /// The most items that one work-group of this kernel can have on this device.
    #[doc(alias = "work_group_size")]
    pub fn max_work_group_size(&self) -> usize {
        self.max_work_group_size
    }

    /// A work-group runs best if its size is a multiple of this. With no driver to ask, it is the widest sub-group.
    pub fn preferred_work_group_size_multiple(&self) -> usize {
        self.info.preferred_group_multiple
    }

    /// The size of its sub-groups. A work-group's last may be shorter.
    #[doc(alias = "max_sub_group_size", alias = "compile_sub_group_size")]
    pub fn sub_group_size(&self) -> usize {
        self.sub_group_size
    }

    /// The sub-groups in its largest work-group.
    pub fn max_num_sub_groups(&self) -> usize {
        self.max_work_group_size.div_ceil(self.sub_group_size)
    }

    /// The bytes of private memory that the driver says each work-item needs, which may leave out what is in registers. With
    /// no driver to ask, it is the size of the item's arrays.
    pub fn private_mem_size(&self) -> usize {
        self.info.private_bytes
    }
}
