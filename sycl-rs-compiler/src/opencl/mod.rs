//! All that the compiler knows of OpenCL. A back end keeps one [`Planner`] for each kernel, and launches in three
//! steps.
//!
//! 1. [`Planner::source`] gives the OpenCL C. `tuning`, `masking` and `alignment` make the `choices` for this device,
//!    `proofs` finds the checks that this launch cannot fail, and `variants` finds such a program. If there is none,
//!    `pipeline` runs the passes, `qualifiers` decides what to say of memory, and `print` writes it.
//! 2. The driver builds that source, and says how large a group may be.
//! 3. [`Planner::plan`] gives the enqueues, with their `shape`s and arguments. It may `split` a huge launch.

mod alignment;
mod choices;
mod launch;
mod masking;
mod pipeline;
mod plan;
mod print;
mod proofs;
mod qualifiers;
mod report;
mod shape;
mod split;
#[cfg(test)]
mod tests;
mod tuning;
mod variants;

pub use plan::{Argument, Pass, Plan, Source};
pub use report::REPORT_HEADER_BYTES;

use crate::ir::ByResource;
use crate::passes::optimise::unroll_for_driver;
use crate::passes::replaced::replaced_at_ids;
use crate::{Arguments, Kernel, Result, Target, on_large_stack};
use once_cell::sync::OnceCell;
use proofs::Proofs;
use std::sync::Arc;
use tuning::Tuning;
use variants::Variants;

/// A kernel, with all that has been proved and printed for its launches. One serves any number of devices and threads.
#[derive(Debug)]
pub struct Planner {
    kernel: &'static Kernel,
    tuning: Tuning,
    proofs: Proofs,
    variants: Variants,
    replaced: ByResource<bool>,
    /// That of the same kernel with its short loops unrolled, if it has any.
    unrolled: OnceCell<Option<Box<Self>>>,
}

impl Planner {
    pub fn new(kernel: &'static Kernel) -> Self {
        let tuning = Tuning::new(&kernel.program);
        let proofs = Proofs::new(kernel);
        let replaced = replaced_at_ids(&kernel.program);
        Self { kernel, tuning, proofs, variants: Variants::default(), replaced, unrolled: OnceCell::new() }
    }

    /// The planner that takes this one's place. A CPU's driver unrolls too late to vectorise what is left. A GPU's unrolls
    /// well, so there it serves only a kernel that it makes light.
    fn substitute(&self, target: &Target) -> Result<Option<&Self>> {
        if !self.tuning.has_loops || !target.is_cpu && !self.kernel.program.kind.is_range() {
            return Ok(None);
        }
        let unroll = || {
            let kernel = Kernel::analyse(unroll_for_driver(&self.kernel.contracted())?).ok()?;
            Some(Box::new(Self { unrolled: OnceCell::with_value(None), ..Self::new(Box::leak(Box::new(kernel))) }))
        };
        let unrolled = self.unrolled.get_or_try_init(|| on_large_stack(unroll))?.as_deref();
        Ok(unrolled.filter(|unrolled| target.is_cpu || unrolled.tuning.is_light))
    }

    /// The program whose limit on groups stands for the kernel's. It is the launch's own, unless that requires one size.
    pub fn source_for_any_group(&self, arguments: &Arguments, target: &Target) -> Result<Arc<Source>> {
        self.source(arguments, &Target { wants_group_sizes: false, ..target.clone() })
    }

    /// The largest group of any launch, given what the driver says of that program. Where that is understated, a larger
    /// group gets a program of its own.
    pub fn largest_group(&self, stated: usize, target: &Target) -> usize {
        let stated = if target.understates_groups() { usize::MAX } else { stated };
        self.kernel.group_limit(stated.min(target.max_group_size))
    }
}
