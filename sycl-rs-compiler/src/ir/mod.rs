//! The typed IR.
//!
//! A [`Program`] is a tree of [`Statement`]s over arenas of values, variables and resources, each named by its own type
//! of [`Handle`]. It knows nothing of Rust's syntax or of any device.
//!
//! - **Values are flat.** Helpers are inlined and aggregates split, so a value is one [`Primitive`] or a vector of them.
//! - **A value is assigned once**, by its [`Statement::Let`], and is visible in the rest of that block. Constants,
//!   parameters and queries have no `Let`, and are visible everywhere. Whatever leaves a block goes through a
//!   [`Variable`].
//! - **Operations are total.** Integers wrap, shift counts are in range and divisors are valid. Rust's panics are
//!   explicit [`Op::Check`]s. Execution may go on after a failed check, so an access names the checks that it needs as
//!   its guard.
//! - **A handle keeps its meaning.** A pass may compute a value in another way, but makes a new one for a different
//!   result. So what an analysis put in a [`SideTable`] still holds after later passes.
//!
//! With debug assertions, [`Program::validate_after`] checks these rules, and a program has a text form: its `Display`.

mod builder;
mod doubles;
pub mod halves;
mod handle;
mod intrinsic;
mod lines;
mod op;
mod program;
mod simplify;
mod site;
mod statement;
#[cfg(any(test, debug_assertions))]
mod text;
mod traverse;
mod types;
#[cfg(any(test, debug_assertions))]
mod validate;

pub use builder::Builder;
pub(crate) use doubles::{round_doubles_early, rounded_to_single};
pub use handle::{Arena, Handle, SideTable};
pub use intrinsic::{Intrinsic, ResultRange, Signature, TypeClass};
pub use lines::Lines;
pub use op::{
    Address, Atomic, Base, Binary, Collective, Combiner, Definition, Factors, Op, Operands, Orientation, Query,
    RowOperands, Step, Team, ValueId,
};
pub use program::{
    Accumulator, BindingId, BindingRole, ByBinding, ByResource, BySite, ByValue, ByVariable, Class, IdLoop, LaunchKind,
    Options, Parameter, ParameterId, Phase, Program, Reduction, Resource, ResourceId, Space, Variable, VariableId,
};
pub use simplify::simplify;
pub use site::{Formatter, Indexed, Leaves, Location, Message, Sink, Site, SiteId};
pub use statement::{Block, Counted, Destination, Fence, Label, Statement, Unroll};
pub use traverse::{contains, retarget, walk};
pub use types::{ElementType, GPU_VECTOR_BYTES, Primitive, StructField, StructType};
#[cfg(test)]
pub(crate) use {
    text::{Text, parse},
    validate::validate,
};
