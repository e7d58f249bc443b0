//! Work in this back end's own terms.

use super::enqueue::Wanted;
use super::interop::{NativeTask, SourceLaunch};
use crate::backend::{Address, Launch, Operand, Ticket};
use crate::compiler::opencl::Plan;
use crate::compiler::{Arguments, Kernel};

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

    fn is_repeatable(&self) -> bool {
        !matches!(self, Self::Task(_))
    }

    fn rounds_like(&self, other: &dyn Launch) -> bool {
        match (self, other.downcast()) {
            (Self::Planned { plan, .. }, Ok(Self::Planned { plan: other, .. })) => plan.rounds_like(other),
            _ => false,
        }
    }
}

/// The calls to make on a queue.
#[derive(Clone, Copy)]
pub(super) enum Operation<'a> {
    Marker,
    Planned(&'a Plan),
    Source(&'a SourceLaunch),
    Copy { from: Operand, to: Operand },
    Fill { to: Operand, pattern: &'a [u8] },
}

/// A [`Job`](crate::backend::Job) on its way to a queue.
pub(super) struct Request<'a> {
    pub operation: Operation<'a>,
    /// It is sure to take the device only microseconds, and so needs neither a lane nor an event of its own.
    pub is_slight: bool,
    pub memory: &'a [Address],
    pub after: &'a [Ticket],
    pub profiled: bool,
    pub tag: u32,
}

impl Request<'_> {
    /// Its times if it is profiled, and else this.
    pub fn times_or(&self, otherwise: Wanted) -> Wanted {
        if self.profiled { Wanted::Times } else { otherwise }
    }
}
