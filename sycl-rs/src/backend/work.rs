//! What a command does: as the API describes it, and as a driver has prepared it.

use super::KernelCall;
use crate::compiler::{Arguments, Kernel};
use crate::graph::Area;
use crate::{Error, Result};
use std::any::Any;
use std::sync::Arc;

/// The most bytes in a copy or a fill that is brief.
const BRIEF_BYTES: usize = 4096;

/// What a command does. A slot is a position among its requirements.
///
/// A kernel is behind a pointer, because a command is moved many times on its way to the graph.
#[derive(Clone)]
pub(crate) enum Work<K = Arc<KernelCall>> {
    Nothing,
    Kernel(K),
    /// The areas are not empty and do not overlap, and `to` is no smaller than `from`.
    Copy {
        from: Operand,
        to: Operand,
    },
    /// The area is not empty, and each of its rows is a whole number of patterns.
    Fill {
        to: Operand,
        pattern: Vec<u8>,
    },
}

/// Work whose kernel is in one driver's own form.
pub(crate) type PreparedWork = Work<Arc<dyn Launch>>;

/// Part of the allocation behind a slot.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Operand {
    pub slot: usize,
    pub area: Area,
}

/// A kernel and its arguments, in the form that one back end runs. The runtime sees only this much of it.
pub(crate) trait Launch: Any + Send + Sync {
    /// `None` for code that the user wrote in the driver's own language, or against its own API.
    fn kernel(&self) -> Option<(&'static Kernel, &Arguments)>;

    /// The memory that the driver sets aside for it while it is in flight, to report faults and output in.
    fn report_bytes(&self) -> usize {
        0
    }

    /// The slots in which it is sure to write every element, and reads none.
    fn replaced(&self) -> &[usize] {
        &[]
    }

    /// Whether it can run more than once.
    fn is_repeatable(&self) -> bool {
        true
    }

    /// For a fused kernel, whether it takes the ids of one of its parts in the same vectors and groups as that would alone.
    fn rounds_like(&self, _part: &dyn Launch) -> bool {
        true
    }
}

impl dyn Launch {
    /// Gives a driver its own form back, and refuses another's.
    pub fn downcast<L: Launch>(&self) -> Result<&L> {
        let any: &dyn Any = self;
        any.downcast_ref().ok_or_else(|| Error::invalid("the kernel was prepared for another kind of device"))
    }
}

impl Work {
    /// The same work, with what `prepare` makes of its kernel.
    pub fn prepare_kernel(self, prepare: impl FnOnce(&KernelCall) -> Result<Arc<dyn Launch>>) -> Result<PreparedWork> {
        Ok(match self {
            Self::Nothing => Work::Nothing,
            Self::Kernel(call) => Work::Kernel(prepare(&call)?),
            Self::Copy { from, to } => Work::Copy { from, to },
            Self::Fill { to, pattern } => Work::Fill { to, pattern },
        })
    }
}

impl<K: std::ops::Deref<Target: Launch>> Work<K> {
    /// Whether it is sure to take no longer than handing it to another thread would.
    pub fn is_brief(&self) -> bool {
        let is_short = |area: Area| area.is_contiguous() && area.bytes() <= BRIEF_BYTES;
        match self {
            Self::Nothing => true,
            Self::Kernel(launch) => launch.kernel().is_some_and(|(kernel, arguments)| kernel.is_brief(arguments)),
            Self::Copy { from, to } => is_short(from.area) && to.area.is_contiguous(),
            Self::Fill { to, .. } => is_short(to.area),
        }
    }
}
