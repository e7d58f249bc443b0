//! Work in this back end's own terms.

use super::interop::{NativeTask, SourceLaunch};
use crate::backend::{Address, Launch, Operand, Ticket};
use crate::compiler::opencl::Plan;
use crate::compiler::{Arguments, Kernel};

/// The most work-items or bytes in a job that may go without an event of its own.
const SMALL: usize = 4096;

/// What an OpenCL device can be given as a kernel.
#[expect(clippy::large_enum_variant, reason = "it is always in an `Arc`, and nearly always the large one")]
pub(crate) enum OpenClLaunch {
    /// One of ours. It stands for every call whose arguments are like these.
    Planned {
        kernel: &'static Kernel,
        arguments: Arguments,
        plan: Plan,
    },
    Source(SourceLaunch),
    Task(NativeTask),
}

impl Launch for OpenClLaunch {
    fn kernel(&self) -> Option<(&'static Kernel, &Arguments)> {
        match self {
            Self::Planned { kernel, arguments, .. } => Some((kernel, arguments)),
            Self::Source(_) | Self::Task(_) => None,
        }
    }

    fn report_bytes(&self) -> usize {
        match self {
            Self::Planned { plan, .. } => plan.report_bytes,
            Self::Source(_) | Self::Task(_) => 0,
        }
    }

    fn replaced(&self) -> &[usize] {
        match self {
            Self::Planned { plan, .. } => &plan.replaced,
            Self::Source(_) | Self::Task(_) => &[],
        }
    }
}

/// The calls to make on a queue.
#[derive(Clone, Copy)]
pub(super) enum Operation<'a> {
    Marker,
    /// A marker that follows what a native task has put on a queue of its own.
    TaskEnd,
    Planned(&'a Plan),
    Source(&'a SourceLaunch),
    Copy {
        from: Operand,
        to: Operand,
    },
    Fill {
        to: Operand,
        pattern: &'a [u8],
    },
}

impl Operation<'_> {
    pub fn is_slight(self) -> bool {
        matches!(self, Self::Planned(plan) if plan.is_slight)
    }

    pub fn is_small(self) -> bool {
        let items = |global: [usize; 3]| global.into_iter().fold(1, usize::saturating_mul);
        match self {
            Self::Marker => true,
            Self::Planned(plan) => plan.is_slight || plan.passes.iter().all(|pass| items(pass.global) <= SMALL),
            Self::Copy { to, .. } | Self::Fill { to, .. } => to.area.bytes() <= SMALL,
            Self::TaskEnd | Self::Source(_) => false,
        }
    }
}

/// A [`Job`](crate::backend::Job) on its way to a queue.
pub(super) struct Request<'a> {
    pub operation: Operation<'a>,
    /// It is over too soon to gain by a lane of its own.
    pub is_brief: bool,
    pub memory: &'a [Address],
    pub after: &'a [Ticket],
    pub profiled: bool,
    pub tag: u32,
}
