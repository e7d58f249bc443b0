//! A kernel as flat instructions over registers, so that a sub-group can stop anywhere and go on later.
//!
//! A register is a [`Row`](super::Row), and a vector is several. Control flow moves lanes between the active mask and
//! *parking places*: each branch, loop and labelled block has one, where lanes wait to be joined at its end.

use super::arithmetic::{Function, Operation};
use crate::compiler::Arguments;
use crate::compiler::ir::{Atomic, Collective, Fence, Location, Primitive, Query, ResourceId, SiteId, Team};
use smallvec::SmallVec;

pub(crate) type Register = usize;
pub(crate) type Registers = SmallVec<[Register; 3]>;
/// A position in [`Code::lines`], unless the user did not write the code.
pub(crate) type Line = Option<usize>;
pub(crate) type Parking = usize;

pub(crate) struct Code {
    /// The body, and then a reduction's finishing step.
    pub entries: Vec<Entry>,
    pub accesses: Vec<Access>,
    pub lines: Vec<Location>,
    /// The registers that are set before an item starts.
    pub inputs: Vec<(Register, Input)>,
    pub queries: Vec<(Register, Query)>,
    /// The parts of the shared memory that are set before a launch.
    pub tables: Vec<(usize, Vec<Input>)>,
    pub registers: usize,
    pub parkings: usize,
    /// The leaves in one item's arrays.
    pub private_leaves: usize,
    pub shared_leaves: usize,
}

#[derive(Default)]
pub(crate) struct Entry {
    pub instructions: Vec<Instruction>,
    /// For each instruction, the one that ends its block: where a sub-group goes when no lane is active.
    pub block_ends: Vec<usize>,
}

#[derive(Clone, Copy)]
pub(crate) enum Input {
    Constant(u64),
    /// A position among the captured leaves.
    Leaf(usize),
}

impl Input {
    pub fn leaf(self, arguments: &Arguments) -> u64 {
        match self {
            Self::Constant(leaf) => leaf,
            Self::Leaf(at) => arguments.leaves[at],
        }
    }
}

pub(crate) enum Instruction {
    Compute {
        operation: Operation,
        function: Function,
        operands: [Register; 3],
        to: Register,
    },
    /// Faults for a lane in which `holds` is false. Without it, the site is reported for every lane.
    Report {
        holds: Option<Register>,
        site: SiteId,
        details: Registers,
    },
    Array(Box<ArrayAccess>),
    /// A position in [`Code::accesses`].
    Access(usize),
    Meet(Box<Meeting>),
    Fence(Fence),
    AwaitCopies(u32),
    /// In a reduction over a range, each lane now works for the id in this register.
    Become(Register),
    /// Parks the lanes in which the condition is false.
    Branch {
        condition: Register,
        parking: Parking,
        line: Line,
    },
    /// Swaps the active lanes with the parked ones.
    Else(Parking),
    /// Parks all active lanes.
    Leave(Parking),
    /// Ends a round of a loop.
    Repeat {
        head: usize,
        round: Loop,
    },
    /// Makes the parked lanes active again.
    Join(Parking),
    End,
}

#[derive(Clone, Copy)]
pub(crate) struct Loop {
    pub location: Location,
    /// Whether it has no bound within reach, and so may never end.
    pub is_open: bool,
    /// Whether it holds an atomic operation, and so may be waiting for another item.
    pub polls: bool,
}

/// A load or a store of a variable that is not a register. Nothing is checked or counted there.
#[derive(Clone)]
pub(crate) struct ArrayAccess {
    pub ty: Primitive,
    pub is_store: bool,
    /// Whether a store must keep what inactive items have there.
    pub needs_mask: bool,
    /// Whether it lies in the shared memory, and not in the item's own.
    pub is_shared: bool,
    pub start: usize,
    pub length: usize,
    pub index: Register,
    pub guard: Register,
    /// What is loaded or stored, from `index` on.
    pub values: Registers,
}

/// A load, a store or an atomic operation on an accessor's element.
pub(crate) struct Access {
    pub kind: AccessKind,
    /// It is a store that need not arrive before it is awaited.
    pub is_staged: bool,
    pub resource: ResourceId,
    pub index: Registers,
    /// Within the element: this many bytes, and then the steps.
    pub offset: usize,
    pub steps: Vec<PartIndex>,
    pub guard: Register,
    pub ty: Primitive,
    /// What is loaded or stored, or an atomic operation's result.
    pub values: Registers,
    pub line: Line,
    /// Equal for accesses whose addresses are written alike. The checker's advice uses it.
    pub spelling: usize,
}

/// An index into an array or a vector inside an element.
#[derive(Clone, Copy)]
pub(crate) struct PartIndex {
    pub register: Register,
    pub length: usize,
    pub part_bytes: usize,
}

#[derive(Clone, Copy)]
pub(crate) enum AccessKind {
    Load,
    Store,
    Atomic(AtomicAccess),
}

#[derive(Clone, Copy)]
pub(crate) struct AtomicAccess {
    pub op: Atomic,
    /// Gives the new value from the old one and the operands.
    pub update: Function,
    pub operands: [Register; 2],
    /// Whether the old value matters. A `store` is a swap where it does not.
    pub reads: bool,
}

/// A barrier, or a collective.
#[derive(Clone)]
pub(crate) struct Meeting {
    pub team: Team,
    pub location: Location,
    pub exchange: Option<Exchange>,
}

#[derive(Clone)]
pub(crate) struct Exchange {
    pub ty: Primitive,
    pub kind: Collective,
    pub join: Function,
    pub operands: [Register; 2],
    pub to: Register,
}

impl Code {
    /// Whether the body has a fence of any scope.
    pub fn has_fence(&self) -> bool {
        self.entries[0].instructions.iter().any(|it| matches!(it, Instruction::Fence(_)))
    }

    pub fn has_device_fence(&self) -> bool {
        self.entries[0].instructions.iter().any(|it| matches!(it, Instruction::Fence(fence) if fence.device_wide))
    }

    /// The shared memory at the start of a launch.
    pub fn shared_memory(&self, arguments: &Arguments) -> Vec<u64> {
        let mut shared = vec![0; self.shared_leaves];
        for (start, inputs) in &self.tables {
            for (leaf, input) in shared[*start..].iter_mut().zip(inputs) {
                *leaf = input.leaf(arguments);
            }
        }
        shared
    }
}
