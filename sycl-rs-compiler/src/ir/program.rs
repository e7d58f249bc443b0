//! A program, and the memory and inputs that it declares.

use super::{
    Arena, Binary, Block, Counted, Definition, Destination, ElementType, Handle, Lines, Location, Op, Operands,
    Primitive, SideTable, Site, ValueId,
};
use crate::set::Set;
use crate::{Instructions, SUB_GROUP_WIDTH};
use std::ops::{Index, IndexMut};

pub type VariableId = Handle<Variable>;
pub type ResourceId = Handle<Resource>;
pub type ParameterId = Handle<Parameter>;
/// One captured accessor or reducer. A launch gives its [`Binding`](crate::Binding)s in the order of these.
pub type BindingId = Handle<BindingRole>;

pub type ByValue<V> = SideTable<Definition, V>;
pub type ByVariable<V> = SideTable<Variable, V>;
pub type ByResource<V> = SideTable<Resource, V>;
pub type ByBinding<V> = SideTable<BindingRole, V>;
pub type BySite<V> = SideTable<Site, V>;

/// A kernel, lowered. Any handle indexes it: `program[value].ty`, `program[site].location`.
#[derive(Clone, Debug)]
pub struct Program {
    pub name: String,
    pub location: Location,
    pub kind: LaunchKind,
    pub options: Options,
    pub phase: Phase,

    pub bindings: Arena<BindingRole>,
    pub resources: Arena<Resource>,
    pub parameters: Arena<Parameter>,
    pub sites: Arena<Site>,
    /// These three arenas keep what no statement uses any more.
    pub values: Arena<Definition>,
    pub variables: Arena<Variable>,
    pub labels: Arena<Destination>,
    pub lines: Lines,

    /// The id that the user's code sees, in each dimension.
    pub ids: Operands,
    /// What each work-item runs.
    pub body: Block,
    pub reduction: Option<Reduction>,
    /// Pairs `(borrowed, other)`. Native code takes a copy where the kernel borrows an element of the first, and the
    /// copy could be told from a real reference if the two show the same memory. A resource paired with itself always
    /// does.
    pub hazards: Set<(ResourceId, ResourceId)>,
    /// It does what native code cannot, such as holding a `&mut` into an accessor's memory.
    pub is_only_interpreted: bool,
    /// The most parts that can report a fault of their own. It is zero unless kernels with checks were fused.
    pub parts: usize,
    /// It stands for native code, so an interpreter must give the bits of std's functions.
    pub keeps_std_maths: bool,
}

impl Program {
    /// An empty program. It has only the two truth values and the entry's label.
    pub fn new(name: &str, location: Location, kind: LaunchKind, options: Options) -> Self {
        let truth = |leaf| Definition { ty: Primitive::Bool, lanes: 1, op: Op::Constant(leaf), name: None };
        Self {
            name: name.into(),
            location,
            kind,
            options,
            phase: Phase::Lowered,
            bindings: Arena::default(),
            resources: Arena::default(),
            parameters: Arena::default(),
            sites: Arena::default(),
            values: Arena::from_iter([truth(0), truth(1)]),
            variables: Arena::default(),
            labels: Arena::from_iter([Destination]),
            lines: Lines::default(),
            ids: Operands::new(),
            body: Block::new(),
            reduction: None,
            hazards: Set::new(),
            is_only_interpreted: false,
            parts: 0,
            keeps_std_maths: false,
        }
    }

    /// The number that a value is, if it is an integer or boolean constant.
    pub fn as_integer(&self, value: ValueId) -> Option<i128> {
        match self[value] {
            Definition { ty, op: Op::Constant(leaf), .. } if !ty.is_float() => Some(ty.integer_in(leaf)),
            _ => None,
        }
    }

    /// The number that a value is, if it is an `f64` constant.
    pub fn as_double(&self, value: ValueId) -> Option<f64> {
        match self[value] {
            Definition { ty: Primitive::F64, op: Op::Constant(leaf), .. } => Some(f64::from_bits(leaf)),
            _ => None,
        }
    }

    /// How often a counted loop runs at most, if its bounds are constants.
    pub fn constant_rounds(&self, counted: Counted) -> Option<usize> {
        usize::try_from((self.as_integer(counted.end)? - self.as_integer(counted.start)?).max(0)).ok()
    }

    /// Whether the guard of an access is false only after a fault.
    pub(crate) fn fails_only_by_fault(&self, guard: ValueId) -> bool {
        match self[guard].op {
            Op::Check { .. } | Op::Promised(_) => true,
            Op::Binary(Binary::And, a, b) => self.fails_only_by_fault(a) && self.fails_only_by_fault(b),
            _ => guard == ValueId::TRUE,
        }
    }

    /// Panics if `step` has left the program invalid. It does nothing without debug assertions.
    #[cfg_attr(not(any(test, debug_assertions)), expect(unused_variables))]
    #[inline]
    pub fn validate_after(&self, step: &str) {
        #[cfg(any(test, debug_assertions))]
        if let Err(invalid) = super::validate::validate(self) {
            panic!("after {step}, `{}` breaks the rule that {}:\n{self}", invalid.place, invalid.rule);
        }
    }

    /// How the items of a reduction over a range take their ids.
    pub fn id_loop(&self) -> Option<&IdLoop> {
        self.reduction.as_ref()?.id_loop.as_ref()
    }
}

macro_rules! index_by_handle {
    ($($arena:ident: $entity:ty),*) => {$(
        impl Index<Handle<$entity>> for Program {
            type Output = $entity;

            fn index(&self, handle: Handle<$entity>) -> &$entity {
                &self.$arena[handle]
            }
        }

        impl IndexMut<Handle<$entity>> for Program {
            fn index_mut(&mut self, handle: Handle<$entity>) -> &mut $entity {
                &mut self.$arena[handle]
            }
        }
    )*};
}

index_by_handle! {
    bindings: BindingRole, resources: Resource, parameters: Parameter, sites: Site,
    values: Definition, variables: Variable, labels: Destination
}

/// How far through the passes a program is, which decides the operations that it may hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Phase {
    /// It may hold [`Op::Check`], [`Op::Promised`] and [`Op::Uniform`]. Every index is a `usize`.
    Lowered,
    /// Those are gone: each check that remains is a branch to a report, whose details start with the item's id. An
    /// index may be an `i32`, and arithmetic may be [`Op::NoOverflow`].
    Resolved,
    /// Resolved, and each item computes several ids in the lanes of vectors. Only now are there masks, and every
    /// operation on vectors.
    Vectorised,
}

/// The kind of launch that a kernel is written for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LaunchKind {
    Single,
    /// A range whose id is a `usize`.
    Line,
    /// A range whose id is an array of this length.
    Range(usize),
    NdRange(usize),
}

impl LaunchKind {
    pub const fn dimensions(self) -> usize {
        match self {
            Self::Single => 0,
            Self::Line => 1,
            Self::Range(dimensions) | Self::NdRange(dimensions) => dimensions,
        }
    }

    /// Whether it has ids but no groups of the user's.
    pub const fn is_range(self) -> bool {
        matches!(self, Self::Line | Self::Range(_))
    }
}

/// The attributes of a `kernel!`, and what it is lowered for.
#[derive(Clone, Copy, Debug)]
pub struct Options {
    /// A multiplication and an addition may be fused.
    pub contract: bool,
    /// Floats may be reassociated and approximated.
    pub fast_math: bool,
    /// The items of a full sub-group.
    pub sub_group_size: usize,
    pub instructions: Instructions,
    /// It is the variant that counts what the kernel does, and whose results are thrown away.
    pub counts: bool,
}

impl Options {
    /// Those of a kernel with no attribute.
    pub const DEFAULT: Self = Self {
        contract: false,
        fast_math: false,
        sub_group_size: SUB_GROUP_WIDTH,
        instructions: Instructions::NONE,
        counts: false,
    };
}

impl Default for Options {
    fn default() -> Self {
        Self::DEFAULT
    }
}

/// What a kernel with reducers has beyond its body.
///
/// The body ends by writing its group's result to scratch memory. The rest is a second entry.
#[derive(Clone, Debug)]
pub struct Reduction {
    /// What one group runs after all the others, to join their results and deliver the total.
    pub finish: Block,
    /// Only a launch over a range has one.
    pub id_loop: Option<IdLoop>,
}

/// The loop in which each item of a reduction takes many ids of the range.
///
/// ```text
/// sum = identity                                  an accumulator
/// for turn in 0..ids_per_item {
///     linear_id = first + turn * group_size
///     if linear_id < ids_in_range {
///         id = linear_id                          an id variable
///         sum = sum + (the user's code)
///     }
/// }
/// ```
#[derive(Clone, Debug)]
pub struct IdLoop {
    /// The rest of the block that defines it is the work for this id.
    pub linear_id: ValueId,
    /// The latest id in each dimension, for reporting a fault. [`Program::ids`] would be out of scope in an operator
    /// that faults after the loop. They count as read until the checks are resolved, which empties this list.
    pub id_variables: Vec<VariableId>,
    pub accumulators: Vec<Accumulator>,
}

/// A variable that starts as an operation's identity, and that the loop only ever joins values into by that operation.
/// It may therefore be split into several, which are joined afterwards.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Accumulator {
    pub variable: VariableId,
    pub op: Binary,
}

/// A primitive or an array of them, which statements load and store.
#[derive(Clone, Debug, PartialEq)]
pub struct Variable {
    pub name: String,
    pub ty: Primitive,
    /// `Some` for an array.
    pub length: Option<usize>,
    pub class: Class,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Class {
    /// Each item has its own. It lives in the innermost block that holds all its accesses.
    Private,
    /// Private, and carries the value of a branching expression: all its stores come before its loads, in the text and
    /// in time.
    Merge,
    /// Private, and each value is a vector of this many lanes.
    Lanes(usize),
    /// Shared by the group.
    Local,
    /// A table of these leaves, which is never stored to.
    Constant(Vec<u64>),
    /// A captured array, which is never stored to.
    Parameter(ParameterId),
}

impl Class {
    /// The lanes of each value that a variable holds.
    pub fn lanes(&self) -> usize {
        if let Self::Lanes(lanes) = *self { lanes } else { 1 }
    }
}

/// A captured primitive, or one column of a captured array.
#[derive(Clone, Debug, PartialEq)]
pub struct Parameter {
    pub name: String,
    pub ty: Primitive,
    pub is_array: bool,
    /// Where its numbers lie in a launch's [`leaves`](crate::Arguments::leaves).
    pub leaves: Vec<usize>,
}

impl Parameter {
    /// What it takes of [`ARGUMENT_BYTES`](crate::limits::ARGUMENT_BYTES).
    pub fn argument_bytes(&self) -> usize {
        (self.ty.bytes() * self.leaves.len()).max(1).next_multiple_of(8)
    }
}

/// Why a kernel has a binding.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BindingRole {
    /// The user's code indexes it.
    Accessor,
    /// Only a reduction's finishing step touches it.
    ReductionTarget,
}

/// Memory that the launch provides.
#[derive(Clone, Debug, PartialEq)]
pub struct Resource {
    pub name: String,
    pub element: ElementType,
    pub dimensions: usize,
    pub space: Space,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Space {
    Global(BindingId),
    /// Each group has its own.
    Local(BindingId),
    /// Global memory that lasts for one launch, with a row for each group.
    Scratch {
        columns: usize,
    },
}
