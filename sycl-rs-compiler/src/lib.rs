//! The kernel compiler of sycl-rs. Use it through that crate: nothing here is promised to stay.
//!
//! ```text
//! syntax tree + rustc's types --lower--> IR --analyse--> Kernel --prove, transform, print--> OpenCL C
//!                               once for each instantiation        for each launch, and cached
//! ```
//!
//! - The *front end* turns a [`Description`], which the macros emit, into a [`Program`](ir::Program) of the [`ir`].
//!   Nothing after it knows of Rust's syntax or types.
//! - A [`Kernel`] is that program with what holds in all its launches, such as which memory it writes. It refuses
//!   [`Arguments`] that a device cannot run, and an interpreter needs nothing else.
//! - [`fusion`] joins the kernels of several launches into one, where that changes no result.
//! - An [`opencl::Planner`] proves which checks a launch cannot fail, runs the passes, and prints the program that is
//!   left. Only that module knows of OpenCL.
//!
//! The crate knows a device only as a [`Target`], and does no input or output, so a GPU's code is tested without one.
//! It starts a thread only to [borrow a large stack](on_large_stack).

#![allow(missing_docs, reason = "it is no part of the API")]

// The front end.
mod description;
mod lower;
pub mod syntax;
mod types;

pub use description::{Callee, Captured, Combine, Description, Fact, Identity, Method, ReducerType, SelfMode};
pub use lower::WORK_GROUP_SCOPE;
pub use types::{AccessorType, Derives, Field, RangeType, Role, Struct, Type, Unknown, Variant};

// The IR, and what is found out about it.
mod features;
pub mod ir;
mod kernel;
pub mod limits;
mod passes;

pub use kernel::Kernel;
pub use passes::count::{Counter, Tally, tally_binding};
pub use passes::optimise::optimise;
pub use passes::variance::{Trend, Variance};

// Several launches as one.
pub mod fusion;

// One launch on one device.
mod arguments;
mod conditional;
mod driver_bugs;
pub mod opencl;
pub mod report;
mod target;

pub use arguments::{Arguments, Binding, IndexSpace, LocalView, View};
pub use driver_bugs::{DriverBugs, DriverFamily};
pub use target::{
    CVersion, Instructions, MEMORY_ALIGN, OwnVectors, SUB_GROUP_SIZES, SUB_GROUP_WIDTH, SubGroups, Target,
};

// What all of them use.
mod error;
mod set;
mod stack;

pub use error::{Error, ErrorKind, Result};
pub use stack::on_large_stack;
