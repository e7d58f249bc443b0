//! What an OpenCL back end must do for one launch, as plain data.

use super::opencl::Input;
use super::report::{Output, Reader};
use crate::Result;
use smallvec::SmallVec;
use std::any::TypeId;
use std::sync::Arc;

/// The part of a report that must be zero before a launch. If it is still zero afterwards, there is nothing to read.
pub const REPORT_HEADER_BYTES: usize = 256;

/// The elements of an allocation that one accessor shows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct View {
    /// Equal exactly for views of one allocation.
    pub allocation: u64,
    pub element: TypeId,
    pub element_bytes: usize,
    /// Bytes from the start of the allocation to the first element: a multiple of the element's alignment.
    pub offset: usize,
    /// Aligned to the right and padded with ones: a view of `n` elements is `[1, 1, n]`.
    pub shape: [usize; 3],
    /// In elements, aligned like `shape`. The last is 1.
    pub strides: [usize; 3],
}

/// One OpenCL program. It lives as long as the process.
#[derive(Debug)]
pub struct Source {
    /// Unique in the process, and small: the key of a back end's cache of built programs.
    pub id: usize,
    pub text: String,
    pub options: String,
    /// The names of its `kernel` functions.
    pub entries: Vec<String>,
    pub(super) inputs: Vec<Input>,
    /// How many ids of the range each item takes at a time.
    pub(super) ids_per_item: usize,
    pub(super) reader: Reader,
}

impl Source {
    pub fn kernel_name(&self) -> &str {
        &self.reader.kernel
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
    /// The whole allocation behind this slot of the command group; null if the allocation is empty.
    Memory(usize),
    /// This many bytes of local memory, never zero.
    Local(usize),
    Scratch,
    Report,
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
    /// Device memory that only this launch uses, with any contents; zero if it needs none.
    pub scratch_bytes: usize,
    /// Device memory to hand to [`Source::read_report`] afterwards: zero if the launch can neither fault nor print,
    /// [`REPORT_HEADER_BYTES`] if it can only fault, and about a megabyte if it prints.
    pub report_bytes: usize,
}
