//! Syntax tree to typed IR to OpenCL C. It knows a device only as a [`Target`].
//!
//! A kernel is lowered and analysed once for each instantiation ([`Kernel`]). Each launch then proves what it can from
//! its real arguments, and picks or prints the variant of the program that fits.
//!
//! It does no input or output. It starts a thread only to borrow a large stack, and waits for that thread at once.

mod arguments;
mod builder;
mod description;
pub(crate) mod ir;
mod kernel;
mod launch;
pub(crate) mod limits;
mod lower;
mod opencl;
mod passes;
mod plan;
mod proofs;
pub(crate) mod report;
mod set;
mod shape;
pub mod syntax;
mod target;
mod tuning;
mod types;
mod variants;

pub use arguments::IndexSpace;
pub(crate) use arguments::{Arguments, Binding};
pub use description::{Callee, Captured, Combine, Description, Fact, LaunchKind, Leaves, Options, ReducerType};
pub(crate) use kernel::{Kernel, MEMORY_ALIGN};
pub(crate) use lower::{ACQ_REL, ACQUIRE, RELAXED, RELEASE, WORK_GROUP_SCOPE};
pub(crate) use opencl::SUB_GROUP_WIDTH;
pub(crate) use plan::{Argument, Plan, REPORT_HEADER_BYTES, Source, View};
pub(crate) use target::{SubGroups, Target};
pub use types::{AccessorType, Combiner, Field, Primitive, Struct, Team, Type};
