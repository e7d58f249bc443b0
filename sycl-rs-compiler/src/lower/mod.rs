//! Lowers a described kernel to IR.
//!
//! Lowering is an interpreter whose scalars are IR values. It walks the tree in Rust's order of evaluation, inlines
//! helpers and closures, and keeps tuples, references, iterators and closures in its own state, so that they cost
//! nothing on the device. A value carries its type, and the leaves of the tree have theirs from rustc: nothing is
//! inferred here. The tree has passed rustc, so what lowering refuses is valid Rust that a device cannot run.

mod accessor;
mod atomic;
mod builtin;
mod call;
mod control;
mod expression;
mod float;
mod group;
mod integer;
mod iterator;
mod kernel;
mod lease;
mod operator;
mod option;
mod pattern;
mod place;
mod reduction;
mod value;
mod vector;

pub use atomic::{ACQ_REL, ACQUIRE, RELAXED, RELEASE, WORK_GROUP_SCOPE};
pub use kernel::lower;

use super::description::{Description, Fact};
use super::limits;
use super::types::{AccessorType, Type};
use crate::ir::{
    Builder, ByResource, Label, Location, Message, Operands, ResourceId, Site, SiteId, Statement, ValueId,
};
use crate::set::Set;
use crate::{Error, ErrorKind};
use place::Place;
use std::cell::RefCell;
use std::collections::HashMap;
use std::fmt::Display;
use std::rc::Rc;

/// Why an expression has no value.
enum Stop {
    /// Control has left: by `break`, `return` or a panic.
    Diverged,
    Refused(Error),
}

type Lowered<T> = Result<T, Stop>;

/// Tells divergence, which is `None`, from refusal.
fn reached<T>(outcome: Lowered<T>) -> Lowered<Option<T>> {
    match outcome {
        Ok(value) => Ok(Some(value)),
        Err(Stop::Diverged) => Ok(None),
        Err(refusal) => Err(refusal),
    }
}

/// One inlined call.
#[derive(Clone)]
struct Frame {
    description: Rc<Description>,
    variables: Vec<Option<Place>>,
    /// From the tree's labels to the IR's.
    labels: HashMap<u32, Label>,
    line: u32,
    /// Whether the native code can suspend here.
    can_wait: bool,
}

struct Lowering<'b> {
    ir: &'b Builder,
    frame: Frame,
    /// The names of the calls being inlined, outermost first.
    calls: Vec<&'static str>,
    /// How deep in the tree lowering is, counting through calls.
    depth: usize,
    /// Nodes lowered so far.
    work: usize,
    descriptions: HashMap<usize, Rc<Description>>,
    /// By IR label.
    exits: Vec<control::Exit>,
    tables: HashMap<Vec<u64>, Vec<(Type, Place)>>,
    reducers: Vec<reduction::Reducer>,
    /// Buffer elements that calls in progress have borrowed mutably.
    loans: Vec<call::Loan>,
    leases: lease::Leases,
    /// While a guarded pattern is tested: how many choices of its alternatives match so far.
    ways_to_match: Option<ValueId>,
    /// The accessors that are not constants, numbered in the order of their first use.
    selectors: RefCell<HashMap<ValueId, usize>>,
    /// The resources that each of those can be, once an earlier run has found out.
    choices: Vec<Set<ResourceId>>,
    /// What an accessor of each resource is.
    accessor_types: ByResource<AccessorType>,
    /// Whether to emit [`Statement::At`]. It is off in code that the user did not write.
    marks_lines: bool,
}

impl Lowering<'_> {
    fn location(&self) -> Location {
        Location { file: self.frame.description.body.file, line: self.frame.line }
    }

    /// Says where the next statement was written.
    fn mark_line(&self) {
        if self.marks_lines {
            self.ir.push(Statement::At(self.location()));
        }
    }

    /// Lowers what has no line of the user's, such as the loop inside `pow`.
    fn unmarked<T>(&mut self, lower: impl FnOnce(&mut Self) -> T) -> T {
        let marks_lines = std::mem::take(&mut self.marks_lines);
        let lowered = lower(self);
        self.marks_lines = marks_lines;
        lowered
    }

    #[inline(never)]
    fn refuse<T>(&self, reason: impl Display) -> Lowered<T> {
        Err(Stop::Refused(Error::new(ErrorKind::KernelNotSupported, format!("{}: {reason}", self.location()))))
    }

    /// For a tree that rustc accepts only through a conversion that kernels lack, such as a user's `Deref`.
    #[inline(never)]
    fn mismatch<T>(&self, expected: &str) -> Lowered<T> {
        self.refuse(format_args!(
            "expected {expected} here; kernels do not follow `Deref` or other implicit conversions"
        ))
    }

    /// Runs one step of the walk, within the limits on size and nesting.
    fn descend<T>(&mut self, step: impl FnOnce(&mut Self) -> Lowered<T>) -> Lowered<T> {
        self.work += 1;
        if self.work.max(self.ir.program().values.len()) > limits::OPERATIONS {
            let limit = limits::OPERATIONS;
            return self.refuse(format_args!("with its helpers inlined, the kernel has over {limit} operations"));
        }
        if self.depth >= limits::EXPRESSION_DEPTH || self.ir.depth() > limits::BLOCK_DEPTH {
            return self.too_deep();
        }
        self.depth += 1;
        let outcome = step(self);
        self.depth -= 1;
        outcome
    }

    fn fact(&self, id: u32) -> &Fact {
        &self.frame.description.facts[id as usize]
    }

    fn type_fact(&self, id: u32) -> Lowered<Type> {
        match self.fact(id) {
            Fact::Type(ty) => Ok(ty.clone()),
            _ => self.mismatch("a type"),
        }
    }

    fn site(&self, message: Message) -> SiteId {
        self.ir.site(Site { location: self.location(), message })
    }

    /// Faults unless `holds`, and returns the guard for whatever needs it to hold.
    fn check_with(&self, holds: ValueId, message: Message, details: Operands) -> ValueId {
        self.ir.check(holds, Site { location: self.location(), message }, details)
    }

    fn check(&self, holds: ValueId, message: &'static str) -> ValueId {
        self.check_with(holds, Message::Fixed(message), Operands::new())
    }

    /// A check that only crates with overflow checks make.
    fn check_overflow(&self, holds: impl FnOnce() -> ValueId, message: &'static str) {
        if self.frame.description.body.checks_overflow {
            self.check(holds(), message);
        }
    }
}
