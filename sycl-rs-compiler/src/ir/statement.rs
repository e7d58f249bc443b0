//! Statements: structured control flow, and the effects that have no value.

use super::{Address, Handle, Location, Operands, SiteId, Team, ValueId};

pub type Block = Vec<Statement>;

/// Names one loop or labelled block.
pub type Label = Handle<Destination>;

/// What a label stands for: the point just after its statement. Nothing more is recorded of it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Destination;

impl Label {
    /// The label of a whole entry. A break to it ends the work-item.
    pub const ENTRY: Self = Self::new(0);
}

#[derive(Clone, Debug)]
pub enum Statement {
    /// Evaluates a value's operation here.
    Let(ValueId),
    Store(Box<Address>, ValueId),
    If(ValueId, Block, Block),
    /// Unless it is counted, only a break ends it.
    Loop {
        label: Label,
        counted: Option<Counted>,
        unroll: Unroll,
        body: Block,
    },
    Labelled(Label, Block),
    /// Leaves a loop or a labelled block.
    Break(Label),
    /// Reports a fault, or prints.
    Report(SiteId, Operands),
    /// It also orders local and global memory.
    Barrier(Team, Location),
    Fence(Fence),
    /// The item's [staged](super::Intrinsic::Staged) stores since the last of these become a batch. It waits for all but
    /// this many of its latest batches.
    AwaitCopies(u32),
    /// A note for the reader of generated code.
    Comment(&'static str),
    /// Where the user wrote the next statement: an access to a resource, a fence, a branch, a loop or a jump.
    At(Location),
}

/// `for counter in start..end`.
#[derive(Clone, Copy, Debug)]
pub struct Counted {
    pub counter: ValueId,
    pub start: ValueId,
    pub end: ValueId,
}

/// What a loop asks of the driver's compiler.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unroll {
    /// Nothing: the driver decides.
    Auto,
    Fully,
    /// This many rounds at a time. 1 forbids unrolling.
    By(u32),
}

/// Orders this item's accesses as the group, or the whole device, sees them. One that both acquires and releases is
/// sequentially consistent, and one such comes before each `SeqCst` operation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Fence {
    pub device_wide: bool,
    pub acquires: bool,
    pub releases: bool,
}
