//! A syntax tree with what rustc inferred for one instantiation of it: the compiler's input.

use super::syntax::Body;
use super::types::{AccessorType, Combiner, Type};

/// The leaves of formatted values, in order.
pub type Leaves<'a> = std::slice::Iter<'a, u64>;

/// Formats recorded values with the user's format string.
pub type Formatter = fn(&mut Leaves<'_>) -> String;

/// A body and its facts.
#[derive(Debug)]
pub struct Description {
    pub body: &'static Body,
    pub facts: Vec<Fact>,
    /// The name of the tuple of its parameters' types.
    pub parameter_types: &'static str,
}

/// What rustc knows of one node.
#[derive(Clone, Debug)]
pub enum Fact {
    Type(Type),
    Length(usize),
    Constant(Type, Vec<u64>),
    /// A number in a pattern, in decimal. It has the type of what it is compared with.
    Literal(&'static str),
    /// `None` for an operator without a `#[device]` overload.
    Callee(Option<Callee>),
    Formatter(Formatter),
}

/// What a call resolved to.
#[derive(Clone, Debug)]
pub enum Callee {
    /// Part of the language, known by its name. The type is one that its arguments do not reveal.
    Builtin(Type),
    Device(fn() -> Description),
}

/// What a kernel captures.
#[derive(Clone, Debug)]
pub enum Captured {
    Data {
        ty: Type,
        /// Its leaves, if it is compiled in.
        constant: Option<Vec<u64>>,
    },
    Accessor {
        ty: AccessorType,
        /// The earlier accessor that is the same local memory.
        same_as: Option<usize>,
    },
    Reducer(ReducerType),
}

/// A reduction, apart from where its result goes.
#[derive(Clone, Debug)]
pub struct ReducerType {
    pub element: Type,
    pub combine: Combine,
    pub identity: Option<Vec<u64>>,
    pub includes_old_value: bool,
    /// The number of independent results.
    pub length: usize,
}

/// How a reduction joins two values.
#[derive(Clone, Debug)]
pub enum Combine {
    Standard(Combiner),
    Device(fn() -> Description),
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
}

/// The attributes of a `kernel!`.
#[derive(Clone, Copy, Debug, Default)]
pub struct Options {
    pub contract: bool,
    pub fast_math: bool,
}
