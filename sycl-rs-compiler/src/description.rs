//! A syntax tree with what rustc inferred for one instantiation of it: the compiler's input.

use super::syntax::Body;
use super::types::{AccessorType, Type};
use crate::ir::{Combiner, Formatter};

/// A body and its facts.
#[derive(Debug)]
pub struct Description {
    pub body: &'static Body,
    pub facts: Vec<Fact>,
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
