//! The typed IR.
//!
//! Helpers are inlined and aggregates split, so a value is one primitive, or one vector on its way to or from
//! memory or in a widened program. A value is assigned once, by its [`Statement::Let`], and is visible in the rest of that block; constants,
//! parameters and queries have no `Let` and are visible everywhere. Whatever leaves a block goes through a variable.
//!
//! Operations are total: integers wrap, shift counts are in range and divisors are valid. Rust's panics are explicit
//! [`Op::Check`]s. Execution may go on after a failed check, so an access names the checks that it needs as its guard.

mod traverse;

pub use traverse::{contains, retarget, walk};

use super::description::{Formatter, LaunchKind, Options};
use super::syntax::Sink;
use super::types::{Combiner, Primitive, Team, Type};
use smallvec::SmallVec;
use std::ops::{Index, IndexMut};

/// A position in [`Program::values`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct ValueId(pub u32);

impl ValueId {
    pub const FALSE: Self = Self(0);
    pub const TRUE: Self = Self(1);

    pub fn position(self) -> usize {
        self.0 as usize
    }
}

pub type Operands = SmallVec<[ValueId; 3]>;
pub type Block = Vec<Statement>;
/// Names a loop or a labelled block.
pub type Label = u32;
/// The label of a whole entry.
pub const ENTRY: Label = Label::MAX;

/// A kernel, lowered.
#[derive(Clone, Debug)]
pub struct Program {
    pub name: String,
    pub location: Location,
    pub kind: LaunchKind,
    pub options: Options,
    pub values: Vec<Definition>,
    pub variables: Vec<Variable>,
    pub resources: Vec<Resource>,
    pub parameters: Vec<Parameter>,
    pub sites: Vec<Site>,
    /// The work-item's id in each dimension.
    pub ids: Operands,
    /// Variables that hold the ids for fault reports, where an item stands for many. Resolving faults reads them.
    pub id_cells: Vec<usize>,
    /// In a reduction over a range, the linear id. The rest of the block that defines it is the work for that id.
    pub reduced_id: Option<ValueId>,
    /// The variables there that start as a standard operation's identity and are only ever joined by it.
    pub folds: Vec<(usize, Binary)>,
    pub body: Block,
    /// For a kernel with reductions: what one group does afterwards, to join the groups' results.
    pub finish: Option<Block>,
}

impl Program {
    /// An empty program.
    pub fn new(name: &str, location: Location, kind: LaunchKind, options: Options) -> Self {
        Self {
            name: name.into(),
            location,
            kind,
            options,
            values: Vec::new(),
            variables: Vec::new(),
            resources: Vec::new(),
            parameters: Vec::new(),
            sites: Vec::new(),
            ids: Operands::new(),
            id_cells: Vec::new(),
            reduced_id: None,
            folds: Vec::new(),
            body: Vec::new(),
            finish: None,
        }
    }
}

impl Index<ValueId> for Program {
    type Output = Definition;

    fn index(&self, value: ValueId) -> &Definition {
        &self.values[value.position()]
    }
}

impl IndexMut<ValueId> for Program {
    fn index_mut(&mut self, value: ValueId) -> &mut Definition {
        &mut self.values[value.position()]
    }
}

#[derive(Clone, Debug)]
pub struct Definition {
    pub ty: Primitive,
    /// More than 1 for a vector.
    pub lanes: usize,
    pub op: Op,
    /// The user's name for it.
    pub name: Option<String>,
    /// Whether the variant's launches compute it without leaving a C `int`. A pass that gives it other operands with
    /// other values must clear this.
    pub is_small: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    Constant(u64),
    Parameter(usize),
    Query(Query),
    /// Defined by a [`Statement::Loop`].
    Counter,
    Not(ValueId),
    Negate(ValueId),
    Binary(Binary, ValueId, ValueId),
    /// Whether the exact result of an addition, subtraction or multiplication fits its type.
    Fits(Binary, ValueId, ValueId),
    /// Rust's `as`.
    Cast(ValueId),
    /// The same bits as another type.
    Bits(ValueId),
    Select(ValueId, ValueId, ValueId),
    /// A pure function, by its name in OpenCL C or in the printer's library.
    Call(&'static str, Operands),
    Pack(Operands),
    Lane(ValueId, usize),
    /// Its operand, which the user vouches is the same in the whole group.
    Uniform(ValueId),
    /// A condition that the user vouches for, perhaps by an `assert!`: true, unless an item can go on after a fault.
    Promised(ValueId),
    Load(Box<Address>),
    /// Its condition. If that is false, it reports the site with the details.
    Check {
        holds: ValueId,
        site: usize,
        details: Operands,
    },
    /// Relaxed; yields the old value.
    Atomic(Atomic, Box<Address>, Operands),
    Collective(Team, Collective, Operands, Location),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Binary {
    Add,
    Sub,
    Mul,
    Div,
    Rem,
    And,
    Or,
    Xor,
    Shl,
    Shr,
    /// On floats, `Min` and `Max` ignore a NaN, and a tie gives the right operand.
    Min,
    Max,
    Eq,
    Ne,
    Lt,
    Le,
    Gt,
    Ge,
}

impl Binary {
    pub fn compares(self) -> bool {
        matches!(self, Self::Eq | Self::Ne | Self::Lt | Self::Le | Self::Gt | Self::Ge)
    }
}

/// A `usize` that the launch provides. Dimensions are in SYCL's order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Query {
    Range(usize),
    Extent {
        resource: usize,
        dimension: usize,
    },
    /// How many ids of a range each item of a reducing launch takes.
    IdsPerItem,
    GlobalId(usize),
    LocalId(usize),
    LocalRange(usize),
    GroupId(usize),
    GroupRange(usize),
    LocalLinearId,
    GroupSize,
    GroupLinearId,
    SubGroupMaxSize,
    SubGroupCount,
    SubGroupId,
    SubGroupLocalId,
    SubGroupSize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Atomic {
    Load,
    Swap,
    CompareExchange,
    /// `Add`, `Sub`, `And`, `Or`, `Xor`, `Min` or `Max`.
    Update(Binary),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Collective {
    /// The first operand of the item whose linear id in the team is the second, which is in range.
    Shuffle,
    /// A shuffle whose source is the same for the whole team.
    Broadcast,
    Reduce(Combiner),
    InclusiveScan(Combiner),
    /// The second operand is the identity.
    ExclusiveScan(Combiner),
}

/// Where one primitive or vector lives.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Address {
    pub base: Base,
    /// One for each dimension of a resource; at most one for a variable.
    pub index: Operands,
    pub path: Vec<Step>,
    /// If false, the access is skipped and a load gives zero.
    pub guard: ValueId,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Base {
    Variable(usize),
    Resource(usize),
}

/// A step into a buffer element.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Step {
    Field(usize),
    Element(ValueId),
    Lane(ValueId),
}

/// Orders this item's accesses as the group, or the whole device, sees them. OpenCL 1.2's fences work both ways, so only
/// the checker tells an acquire from a release.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Fence {
    pub device_wide: bool,
    pub acquires: bool,
    pub releases: bool,
}

#[derive(Clone, Debug)]
pub enum Statement {
    Let(ValueId),
    Store(Box<Address>, ValueId),
    If(ValueId, Block, Block),
    Loop {
        label: Label,
        counted: Option<Counted>,
        unroll: Option<u32>,
        body: Block,
    },
    Labelled(Label, Block),
    /// Leaves a loop or a labelled block.
    Break(Label),
    /// Reports a fault, or prints.
    Report(usize, Operands),
    /// It also orders local and global memory.
    Barrier(Team, Location),
    Fence(Fence),
    Comment(&'static str),
    /// Where the user wrote the next statement: an access to a resource, a branch or a loop. Only
    /// [`Kernel::with_lines`](super::Kernel::with_lines) has these.
    At(Location),
}

/// `for counter in start..end`.
#[derive(Clone, Copy, Debug)]
pub struct Counted {
    pub counter: ValueId,
    pub start: ValueId,
    pub end: ValueId,
}

#[derive(Clone, Debug)]
pub struct Variable {
    pub name: String,
    pub ty: Primitive,
    /// `Some` for an array.
    pub length: Option<usize>,
    pub class: Class,
    /// Whether all that the variant's launches store in it fits a C `int`.
    pub is_small: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Class {
    Private,
    /// Carries the value of a branching expression: all its stores come before its loads, in the text and in time.
    Merge,
    /// Private, and each value is a vector of this many lanes.
    Lanes(usize),
    /// Shared by the group.
    Local,
    Constant(Vec<u64>),
    /// A captured array.
    Parameter(usize),
}

/// A captured primitive, or one column of a captured array.
#[derive(Clone, Debug)]
pub struct Parameter {
    pub name: String,
    pub ty: Primitive,
    pub is_array: bool,
    /// Positions among the launch's captured leaves.
    pub leaves: Vec<usize>,
}

/// Memory that the launch provides.
#[derive(Clone, Debug)]
pub struct Resource {
    pub name: String,
    pub element: Type,
    pub dimensions: usize,
    pub space: Space,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Space {
    /// The launch's binding of this number.
    Global(usize),
    Local(usize),
    /// A row of this many elements for each group.
    Scratch(usize),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Location {
    pub file: &'static str,
    pub line: u32,
}

impl std::fmt::Display for Location {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}:{}", self.file, self.line)
    }
}

/// A place in the source that can fault or print.
#[derive(Clone, Debug)]
pub struct Site {
    pub location: Location,
    pub message: Message,
}

#[derive(Clone, Debug)]
pub enum Message {
    Fixed(&'static str),
    /// The details are the index, then the shape. Only an accessor has `dimensions`.
    OutOfBounds {
        name: &'static str,
        dimensions: Option<usize>,
    },
    Formatted(Sink, Formatter),
}

impl Site {
    pub fn is_fault(&self) -> bool {
        !matches!(self.message, Message::Formatted(Sink::Stdout | Sink::Stderr, _))
    }
}

impl Combiner {
    pub fn binary(self) -> Binary {
        match self {
            Self::Plus => Binary::Add,
            Self::Multiplies => Binary::Mul,
            Self::Minimum => Binary::Min,
            Self::Maximum => Binary::Max,
            Self::BitAnd | Self::LogicalAnd => Binary::And,
            Self::BitOr | Self::LogicalOr => Binary::Or,
            Self::BitXor => Binary::Xor,
        }
    }
}
