//! Syntax tree to typed IR to OpenCL C. It knows a device only as a [`Target`].
//!
//! A kernel is lowered and analysed once for each instantiation ([`Kernel`]). Each launch then proves what it can from
//! its real arguments, and picks or prints the variant of the program that fits.
//!
//! It does no input or output. It starts a thread only to borrow a large stack, and waits for that thread at once.

#![allow(missing_docs, reason = "it is no part of the API")]

mod arguments;
mod builder;
mod description;
mod error;
pub mod ir;
mod kernel;
mod launch;
pub mod limits;
mod lower;
mod opencl;
mod passes;
mod plan;
mod proofs;
pub mod report;
mod set;
mod shape;
pub mod syntax;
mod target;
mod tuning;
mod types;
mod variants;

pub use arguments::IndexSpace;
pub use arguments::{Arguments, Binding};
pub use description::{Callee, Captured, Combine, Description, Fact, LaunchKind, Leaves, Options, ReducerType};
pub use error::{Error, ErrorKind, Result};
pub use kernel::{Kernel, MEMORY_ALIGN};
pub use lower::{ACQ_REL, ACQUIRE, RELAXED, RELEASE, WORK_GROUP_SCOPE};
pub use opencl::SUB_GROUP_WIDTH;
pub use plan::{Argument, Plan, REPORT_HEADER_BYTES, Source, View};
pub use target::{SubGroups, Target};
pub use types::{AccessorType, Combiner, Field, Primitive, Struct, Team, Type};
