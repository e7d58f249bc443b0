//! What an OpenCL back end must do for one launch, as plain data.

use super::print::{Ids, Signature};
use super::report::Reader;
use crate::Result;
use crate::report::Output;
use smallvec::SmallVec;
use std::sync::Arc;

/// One OpenCL program. It lives as long as the process.
#[derive(Debug)]
pub struct Source {
    /// Unique in the process, and small: the key of a back end's cache of built programs.
    pub id: usize,
    pub text: String,
    pub options: String,
    /// The names of its `kernel` functions.
    pub entries: Vec<String>,
    pub(super) signature: Signature,
    pub(super) ids: Ids,
    /// The places within the range at which an item takes its ids one by one.
    pub(super) borders: usize,
    /// Its groups spread a fault through local memory.
    pub(super) has_fault_flags: bool,
    /// The size of group that it leaves registers for, if that is more than the driver would promise.
    pub(super) large_group: Option<usize>,
    pub(super) reader: Reader,
}

impl Source {
    pub fn kernel_name(&self) -> &str {
        &self.reader.program.name
    }

    /// Adds what the kernel printed to `output`, and returns its fault if it had one.
    pub fn read_report(&self, report: &[u8], output: &mut Output) -> Result<()> {
        self.reader.read(report, output)
    }
}

/// One argument of a `kernel` function.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Argument {
    Bytes(SmallVec<[u8; 8]>),
    /// The whole allocation behind this slot of the command group, which is not empty.
    Memory(usize),
    /// This many bytes of local memory, never zero.
    Local(usize),
    /// It also stands in for an empty accessor.
    Scratch,
    Report,
    /// Memory that holds the reports of many launches. Its first word is their *alarm*: it is zero until one faults.
    ReportPage,
    /// Where the report starts in that page: a `u32` that counts words of eight bytes.
    ReportStart,
}

/// One enqueue. Sizes are in OpenCL's order, and never zero.
#[derive(Clone, Debug)]
pub struct Pass {
    /// A position in [`Source::entries`].
    pub entry: usize,
    pub global: [usize; 3],
    pub local: [usize; 3],
    pub arguments: SmallVec<[Argument; 8]>,
}

/// The enqueues of one launch, to run in order on one native queue. An empty range may have none.
#[derive(Clone, Debug)]
pub struct Plan {
    pub source: Arc<Source>,
    pub passes: SmallVec<[Pass; 1]>,
    /// Device memory that only this launch uses; zero if it needs none. It may hold anything but in its first word, which
    /// a launch finds and leaves zero.
    pub scratch_bytes: usize,
    /// Device memory to hand to [`Source::read_report`] afterwards: zero if the launch can neither fault nor print,
    /// [`REPORT_HEADER_BYTES`](super::REPORT_HEADER_BYTES) if it can only fault, that again for each part
    /// of a fused kernel, and about a megabyte if it prints.
    pub report_bytes: usize,
    /// The slots in which it is sure to write every element, and reads none.
    pub replaced: SmallVec<[usize; 2]>,
    /// It is sure to take the device only microseconds.
    pub is_slight: bool,
}

impl Plan {
    /// For a fused kernel, whether it takes the ids of a part in the same vectors as that would alone, and those of a reduction
    /// in the same groups. A fault of another part would break a vector up.
    pub fn rounds_like(&self, part: &Self) -> bool {
        let vectors =
            |plan: &Self| (plan.source.ids.per_item(), matches!(plan.source.ids, Ids::Masked(_)), plan.source.borders);
        let groups = |plan: &Self| plan.passes.first().map(|pass| (pass.global, pass.local));
        vectors(self) == vectors(part)
            && (self.source.ids.per_item() == 1 || self.report_bytes == 0)
            && (part.source.reader.program.reduction.is_none() || groups(self) == groups(part))
    }
}
