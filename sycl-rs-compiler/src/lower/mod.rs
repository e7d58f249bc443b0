//! Lowers a described kernel to IR.
//!
//! Lowering is an interpreter whose scalars are IR values. It walks the tree in Rust's order of evaluation, inlines
//! helpers and closures, and keeps tuples, references, iterators and closures in its own state, so that they cost
//! nothing on the device. A value carries its type, and the leaves of the tree have theirs from rustc.
//! The tree has passed rustc, so what lowering refuses is valid Rust that a device cannot run.
//!
//! | Part | Its job |
//! |---|---|
//! | [`Emitter`] | statements, checks and refusals, at the current source line |
//! | [`Memory`] | places, and the values that go in and out of them |
//! | [`Joins`] | the value of an expression whose paths meet |
//! | [`Coercions`] | the conversions of references that rustc made unasked |
//! | [`Inference`] | the few types that rustc could not describe |
//! | [`Borrows`] | where native code's copy of an element differs from a reference to it |
//! | [`Frame`](frame::Frame) | the walk over one inlined body; nothing else knows the tree |
//!
//! All but the last are shared through a [`Context`], and take `&self` as the IR's builder does.

mod arithmetic;
mod borrows;
mod builtins;
mod bundle;
mod coercion;
mod compare;
mod emitter;
mod frame;
mod ids;
mod inference;
mod joins;
mod kernel;
mod memory;
mod operator;
mod place;
mod reduction;
mod traits;
mod value;
mod variant;
mod wide;

pub use builtins::WORK_GROUP_SCOPE;
pub use kernel::lower;

use crate::Error;
use crate::description::Description;
use crate::ir::Builder;
use borrows::Borrows;
use coercion::Coercions;
use emitter::Emitter;
use inference::Inference;
use joins::Joins;
use memory::Memory;
use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;

/// Why an expression has no value.
enum Stop {
    /// Control has left: by `break`, `return` or a panic.
    Diverged,
    Refused(Error),
    /// [`Inference`] has learned a type that earlier statements needed, so lowering starts again.
    Outdated,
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

/// What all the bodies of one kernel share.
struct Context<'a> {
    ir: &'a Builder,
    emitter: &'a Emitter<'a>,
    memory: &'a Memory<'a>,
    joins: Joins<'a>,
    coercions: Coercions<'a>,
    borrows: &'a Borrows,
    /// The helpers met so far, by the address of the function that describes each.
    descriptions: RefCell<HashMap<usize, Rc<Description>>>,
    ids: RefCell<ids::Ids>,
}

impl Context<'_> {
    fn description(&self, describe: fn() -> Description) -> Rc<Description> {
        self.descriptions.borrow_mut().entry(describe as usize).or_insert_with(|| Rc::new(describe())).clone()
    }
}
