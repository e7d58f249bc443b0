//! A kernel as flat instructions over registers, so that a sub-group can stop anywhere and go on later.
//!
//! A register is a [`Row`](super::Row), and a vector is several. Control flow moves lanes between the active mask and
//! *parking places*: each branch, loop and labelled block has one, where lanes wait to be joined at its end.

use super::arithmetic::Function;
use super::layout::Layout;
use crate::compiler::Arguments;
use crate::compiler::ir::{
    Atomic, ByResource, Collective, Fence, Location, Primitive, Query, ResourceId, SiteId, Team,
};
use smallvec::SmallVec;

pub(super) type Register = usize;
pub(super) type Registers = SmallVec<[Register; 3]>;
/// A position in [`Code::lines`], unless the user did not write the code.
pub(super) type Line = Option<usize>;
pub(super) type Parking = usize;

pub(crate) struct Code {
    /// The body, and then a reduction's finishing step.
    pub(super) entries: Vec<Entry>,
    pub(super) accesses: Vec<Access>,
    /// That of each resource's elements.
    pub(super) layouts: ByResource<Layout>,
    pub(super) lines: Vec<Location>,
    /// The registers that are set before an item starts.
    pub(super) inputs: Vec<(Register, Input)>,
    /// The parts of the shared memory that are set before a launch.
    pub(super) tables: Vec<(usize, Vec<Input>)>,
    pub(super) registers: usize,
    pub(super) parkings: usize,
    /// The leaves in one item's arrays.
    pub(super) private_leaves: usize,
    pub(super) shared_leaves: usize,
}

#[derive(Default)]
pub(super) struct Entry {
    pub instructions: Vec<Instruction>,
    /// For each instruction, the one that ends its block: where a sub-group goes when no lane is active.
    pub block_ends: Vec<usize>,
}

#[derive(Clone, Copy)]
pub(super) enum Input {
    Constant(u64),
    /// A position among the captured leaves.
    Leaf(usize),
    Query(Query),
}

pub(super) enum Instruction {
    Compute {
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
pub(super) struct Loop {
    pub location: Location,
    /// Whether it has no counter, and so may never end.
    pub is_open: bool,
    /// Whether it holds an atomic operation, and so may be waiting for another item.
    pub polls: bool,
}

/// A load or a store of a variable that is not a register. Nothing is checked or counted there.
pub(super) struct ArrayAccess {
    pub is_store: bool,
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
pub(super) struct Access {
    pub kind: AccessKind,
    pub resource: ResourceId,
    pub index: Registers,
    /// Within the element: this many bytes, and each of these registers times its number of bytes.
    pub offset: usize,
    pub steps: Vec<(Register, usize)>,
    pub guard: Register,
    pub ty: Primitive,
    /// What is loaded or stored, or an atomic operation's result.
    pub values: Registers,
    pub line: Line,
    /// Equal for accesses whose addresses are written alike.
    pub spelling: usize,
}

pub(super) enum AccessKind {
    Load,
    Store,
    /// `update` gives the new value from the old one and the operands.
    Atomic {
        op: Atomic,
        update: Function,
        operands: [Register; 2],
        /// Whether the old value matters. A `store` is a swap where it does not.
        reads: bool,
    },
}

/// A barrier, or a collective.
pub(super) struct Meeting {
    pub team: Team,
    pub location: Location,
    pub exchange: Option<Exchange>,
}

pub(super) struct Exchange {
    pub kind: Collective,
    pub join: Function,
    pub operands: [Register; 2],
    pub to: Register,
}

impl Code {
    /// Whether the body has a fence of this scope.
    pub(super) fn has_fence(&self, is_wide: bool) -> bool {
        self.entries[0]
            .instructions
            .iter()
            .any(|it| matches!(*it, Instruction::Fence(fence) if fence.device_wide == is_wide))
    }

    /// The shared memory at the start of a launch.
    pub(super) fn shared_memory(&self, arguments: &Arguments) -> Vec<u64> {
        let mut shared = vec![0; self.shared_leaves];
        for (start, inputs) in &self.tables {
            for (leaf, input) in shared[*start..].iter_mut().zip(inputs) {
                *leaf = match *input {
                    Input::Constant(leaf) => leaf,
                    Input::Leaf(at) => arguments.leaves[at],
                    Input::Query(_) => unreachable!("a table holds no query"),
                };
            }
        }
        shared
    }
}
