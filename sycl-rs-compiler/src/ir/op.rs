//! Values, and the operations that define them.

use super::{Handle, Intrinsic, Location, ParameterId, Primitive, ResourceId, SiteId, VariableId};
use smallvec::SmallVec;

pub type ValueId = Handle<Definition>;
pub type Operands = SmallVec<[ValueId; 3]>;

/// Every program starts with these two constants.
impl ValueId {
    pub const FALSE: Self = Self::new(0);
    pub const TRUE: Self = Self::new(1);
}

/// A value.
#[derive(Clone, Debug, PartialEq)]
pub struct Definition {
    pub ty: Primitive,
    /// More than 1 for a vector. A vector of conditions is a *mask*: each lane is an `i32` of all ones or all zeros.
    pub lanes: usize,
    pub op: Op,
    /// The user's name for it.
    pub name: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    /// A leaf.
    Constant(u64),
    Parameter(ParameterId),
    Query(Query),
    /// Defined by a [`Statement::Loop`](super::Statement::Loop).
    Counter,
    Not(ValueId),
    Negate(ValueId),
    /// Both operands have one type, even in a shift.
    Binary(Binary, ValueId, ValueId),
    /// An addition, subtraction or multiplication of signed integers that is proved not to overflow.
    NoOverflow(Binary, ValueId, ValueId),
    /// Whether the exact result of an addition, subtraction or multiplication fits its type.
    Fits(Binary, ValueId, ValueId),
    /// Rust's `as`.
    Cast(ValueId),
    /// The same bits as another type.
    Bits(ValueId),
    /// The second operand if the first holds, and otherwise the third.
    Select(ValueId, ValueId, ValueId),
    Call(Intrinsic, Operands),
    /// A vector, from a scalar for each lane or from one for all.
    Pack(Operands),
    /// One lane of a vector.
    Lane(ValueId, usize),
    /// Whether any lane of a mask is set.
    AnyLane(ValueId),
    /// Its operand, which is the same in the whole team: by the user's word, or by the launch's sizes.
    Uniform(Team, ValueId),
    /// Its operand. The kernel is refused unless whole teams reach it and agree on it: a sub-group on a tile's corner, or a
    /// group on the arguments of its copy.
    Agreed(Team, ValueId, Location),
    /// A condition that the user vouches for, perhaps by an `assert!`: true, unless an item can go on after a fault.
    Promised(ValueId),
    Load(Box<Address>),
    /// Its condition. If that is false, it reports the site with the details.
    Check {
        holds: ValueId,
        site: SiteId,
        details: Operands,
    },
    /// Relaxed; yields the old value.
    Atomic(Atomic, Box<Address>, Operands),
    Collective(Team, Collective, Operands, Location),
    /// Whether any item of the launch has reported a fault by now.
    LaunchFailed,
}

impl Op {
    /// The value itself, through a function that a driver cannot see through.
    pub fn opaque(value: ValueId) -> Self {
        Self::Call(Intrinsic::Opaque, Operands::from_elem(value, 1))
    }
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

    /// The exact result for integers, or `None` for a zero divisor or a product past 127 bits.
    pub fn exact(self, a: i128, b: i128) -> Option<i128> {
        Some(match self {
            Self::Add => a + b,
            Self::Sub => a - b,
            Self::Mul => a.checked_mul(b)?,
            Self::Div => a.checked_div(b)?,
            Self::Rem => a.checked_rem(b)?,
            Self::And => a & b,
            Self::Or => a | b,
            Self::Xor => a ^ b,
            Self::Shl => a.checked_mul(1 << (b & 63))?,
            Self::Shr => a >> (b & 63),
            Self::Min => a.min(b),
            Self::Max => a.max(b),
            Self::Eq => (a == b).into(),
            Self::Ne => (a != b).into(),
            Self::Lt => (a < b).into(),
            Self::Le => (a <= b).into(),
            Self::Gt => (a > b).into(),
            Self::Ge => (a >= b).into(),
        })
    }
}

/// A `usize` that the launch provides. Dimensions are in SYCL's order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Query {
    Range(usize),
    /// The length of a resource along one of its own dimensions.
    Extent {
        resource: ResourceId,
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
    /// 1 if the variant can run its [products of rows](Collective::MultiplyRow), and 0 if it must go around them.
    HasWarpgroups,
}

impl Query {
    /// The dimension that it asks about, of the launch or of a resource.
    pub fn dimension(self) -> Option<usize> {
        match self {
            Self::Range(dimension)
            | Self::Extent { dimension, .. }
            | Self::GlobalId(dimension)
            | Self::LocalId(dimension)
            | Self::LocalRange(dimension)
            | Self::GroupId(dimension)
            | Self::GroupRange(dimension) => Some(dimension),
            _ => None,
        }
    }

    /// The largest team whose items get the same answer in every launch.
    pub fn agreed_by(self) -> Option<Team> {
        match self {
            Self::GlobalId(_) | Self::LocalId(_) | Self::LocalLinearId | Self::SubGroupLocalId => None,
            Self::SubGroupId | Self::SubGroupSize => Some(Team::SubGroup),
            _ => Some(Team::Group),
        }
    }

    /// Whether the answer depends on how a group is divided into sub-groups.
    pub fn is_of_sub_groups(self) -> bool {
        matches!(
            self,
            Self::SubGroupMaxSize | Self::SubGroupCount | Self::SubGroupId | Self::SubGroupLocalId | Self::SubGroupSize
        )
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Atomic {
    Load,
    Swap,
    /// The operands are the expected value, then the new one.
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
    /// The second operand is the first item's result. The others' do not include it.
    ExclusiveScan(Combiner),
    /// The union of a sub-group's `u32`s, each of which is zero or the bit of the item's own lane.
    Ballot,
    /// PTX's `ldmatrix`: each item loads a row of eight 16-bit numbers from local memory, and gets two of each of the four
    /// matrices that those rows make. The operand is that load itself, which has no guard.
    ///
    /// It and those below need [matrix units](crate::Instructions::multiplies_tiles).
    Fragments,
    /// The same, with each matrix transposed.
    TransposedFragments,
    /// PTX's `mma` with 16 by 8 sums. The operands are the words of both factors, and four sums. It gives the new four.
    Multiply(Factors),
    /// PTX's `wgmma`: adds to a row of tiles the product of a row of left tiles and a block of swizzled local memory. The whole
    /// group reaches it with the same block, but it is no barrier, and so its team is the sub-group.
    ///
    /// For each left tile the operands have an unguarded load, at the corner of its part of the block. Four words of each left
    /// tile follow, and then eight sums of each tile of the row. Its lanes are the new sums.
    MultiplyRow(Factors, Orientation),
}

/// How a right factor lies in memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Orientation {
    Plain,
    Transposed,
}

/// The operands of a [`Collective::MultiplyRow`].
pub struct RowOperands<'o> {
    pub corners: &'o [ValueId],
    pub words: &'o [ValueId],
    pub sums: &'o [ValueId],
}

impl<'o> RowOperands<'o> {
    /// The words that an item has of a left tile.
    pub const WORDS: usize = 4;

    /// `lanes` are the result's.
    pub fn of(operands: &'o [ValueId], lanes: usize) -> Self {
        let (factors, sums) = operands.split_at(operands.len().saturating_sub(lanes));
        let (corners, words) = factors.split_at(factors.len() / (1 + Self::WORDS));
        Self { corners, words, sums }
    }
}

/// The numbers that matrix units multiply.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Factors {
    F16,
    Bf16,
    I8,
    /// `f32`s, of whose fractions only the first 10 bits count.
    Tf32,
}

impl Factors {
    /// The words that an item has of the left and of the right factor.
    pub fn words(self) -> [usize; 2] {
        if self == Self::I8 { [2, 1] } else { [4, 2] }
    }

    pub fn sum(self) -> Primitive {
        if self == Self::I8 { Primitive::I32 } else { Primitive::F32 }
    }
}

/// SYCL's nine operators for collectives and reductions.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Combiner {
    Plus,
    Multiplies,
    Minimum,
    Maximum,
    BitAnd,
    BitOr,
    BitXor,
    LogicalAnd,
    LogicalOr,
}

/// The work-items that take part in a barrier or a collective.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Team {
    Group,
    SubGroup,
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

impl Address {
    /// One element of an array, with no guard.
    pub fn element(array: VariableId, index: ValueId) -> Box<Self> {
        Box::new(Self { index: Operands::from_elem(index, 1), ..*Self::whole(array) })
    }

    /// The variable that it lies in, unless it lies in a resource.
    pub fn variable(&self) -> Option<VariableId> {
        if let Base::Variable(variable) = self.base { Some(variable) } else { None }
    }

    /// The resource that it lies in, unless it lies in a variable.
    pub fn resource(&self) -> Option<ResourceId> {
        if let Base::Resource(resource) = self.base { Some(resource) } else { None }
    }

    /// The resource and the lanes of a [`Step::Vector`].
    pub fn vector_of_elements(&self) -> Option<(ResourceId, usize)> {
        match (self.base, &self.path[..]) {
            (Base::Resource(resource), &[Step::Vector(lanes)]) => Some((resource, lanes)),
            _ => None,
        }
    }

    /// All of a variable that is not an array.
    pub fn whole(variable: VariableId) -> Box<Self> {
        Box::new(Self {
            base: Base::Variable(variable),
            index: Operands::new(),
            path: Vec::new(),
            guard: ValueId::TRUE,
        })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Base {
    Variable(VariableId),
    Resource(ResourceId),
}

/// A step into the element of a resource.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Step {
    /// The field of a struct at this position.
    Field(usize),
    /// Into an array.
    Element(ValueId),
    /// Into a vector.
    Lane(ValueId),
    /// From an element that is a number to the vector of this many lanes that starts there, within its row. It is a
    /// path's only step, and the vector need not be aligned.
    Vector(usize),
}
