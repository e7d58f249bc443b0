//! SYCL's programming model in safe, stable Rust.
//!
//! A kernel is a Rust closure. It runs on any OpenCL device, or natively on the host with no driver. The data that
//! commands use orders them in a task graph, and what would panic in a kernel is an error with its source line.
//!
//! ```
//! use sycl_rs::prelude::*;
//!
//! let (a, b, sum) = (Buffer::from(vec![1, 2]), Buffer::from(vec![10, 20]), Buffer::new(2)?);
//! Queue::new()?.submit(|h| {
//!     let (a, b, sum) = (h.read(&a), h.read(&b), h.write_no_init(&sum));
//!     h.parallel_for(2, kernel!(|i| sum[i] = a[i] + b[i]))
//! })?;
//! assert_eq!(sum.to_vec()?, [11, 22]);
//! # sycl_rs::Result::<()>::Ok(())
//! ```
//!
//! | For | See |
//! |---|---|
//! | Choosing where to run | [`Device`], [`Queue`] |
//! | Data | [`Buffer`], [`Accessor`], [`Usm`] |
//! | Commands, and waiting for them | [`Handler`], [`Event`] |
//! | Finding races, and explaining speed | [`checker`] |
//! | Other OpenCL code | [`interop`] |
//! | Times | [`Profile`], [`Trace`], [`clock`], [`metrics`] |
//! | Kernels and their helpers | [`kernel!`], [`#[device]`](macro@device) |
//! | Work-groups and reductions | [`NdRange`], [`Group`], [`Reducer`] |
//! | Matrix units | [`tile`], [`Swizzled`] |
//!
//! | Feature | Adds |
//! |---|---|
//! | `f16` | the `f16` and `bf16` types of the `half` crate, in buffers and kernels |
//! | `glam` | the vectors, quaternions and matrices of `glam`, in buffers and kernels |
//! | `ndarray` | buffers from and to the arrays of `ndarray` |
//! | `num-complex` | the `Complex` of `num-complex`, in buffers and kernels |
//! | `ocl` | the handles of [`interop`] as types of `ocl-core`; it links OpenCL at build time |
//! | `hardware-counters` | the processor's event counters as [`metrics`], on Linux |
//! | `tracing` | spans and events for the `tracing` crate |
//!
//! The manual is the `docs` folder of the repository.

#![warn(missing_debug_implementations, clippy::missing_errors_doc, clippy::missing_panics_doc)]

// The macros name this crate by an absolute path, also inside it.
extern crate self as sycl_rs;

#[doc(hidden)]
#[path = "private.rs"]
pub mod __private;
mod api;
mod backend;
mod error;
mod graph;
mod lang;
pub mod prelude;
mod profile;
mod runtime;

use sycl_rs_compiler as compiler;

pub use api::{
    Aspect, BoundBuffer, Buffer, Command, CommandEnd, CommandGraph, CommandStart, CommandStatus, CommandSubmit, Data,
    Device, Event, EventFuture, GroupOutcome, Handler, HostAccessor, HostVisible, OnDevice, OnHost, Platform,
    ProfilingInfo, Queue, QueueBuilder, Ranges, Shared, TaskOutcome, UserEvent, Usm, Views, Window,
};
pub use api::{checker, interop};
pub use error::{Error, ErrorKind, Result};
pub use profile::trace::{Trace, TraceReport};
pub use profile::{Counters, Direction, Profile, RawTimes, Repair, TimeSource, Transfer, clock, metrics};

pub use api::{CompiledKernel, Kernel};
#[cfg(feature = "f16")]
pub use half::{bf16, f16};
pub use lang::vector::{self, Vector};
pub use lang::{
    AccessMode, Accessor, ArrayReducer, AtomicElement, AtomicRef, BitAnd, BitOr, BitXor, DeviceCopy, DeviceValue,
    Float, Function, Group, Integer, Item, ItemRange, LaunchRange, Local, LocalAccessor, LogicalAnd, LogicalOr,
    Maximum, MemoryScope, Minimum, Multiplies, NdItem, NdRange, Operation, Plus, ReadOnly, ReadWrite, Readable,
    Reducer, Rounding, Scalar, Shape, StandardOperation, SubGroup, Upsample, Writable, WriteOnly, assume_uniform,
    atomic_fence, native_math,
};
pub use lang::{Swizzled, tile};
/// Lets buffers store a struct.
///
/// ```
/// # use sycl_rs::prelude::*;
/// #[derive(Clone, Copy, Debug, PartialEq, DeviceCopy)]
/// #[repr(C)]
/// struct Pair<T>(T, T);
///
/// let pairs = Buffer::new(2)?;
/// Queue::new()?.parallel_for(2, kernel!(|i| pairs[i] = Pair(i, i + 1)))?;
/// assert_eq!(pairs.to_vec()?, [Pair(0, 1), Pair(1, 2)]);
/// # sycl_rs::Result::<()>::Ok(())
/// ```
///
pub use sycl_rs_macros::DeviceCopy;
/// Lets kernels use a function, the methods of an `impl` or a trait, an operator, a struct or an enum.
///
/// ```
/// # use sycl_rs::prelude::*;
/// #[device]
/// fn square<T: Scalar>(x: T) -> T {
///     x * x
/// }
///
/// let squares = Buffer::<usize>::new(4)?;
/// Queue::new()?.parallel_for(4, kernel!(|i| squares[i] = square(i)))?;
/// assert_eq!(squares.to_vec()?, [0, 1, 4, square(3)]);
/// # sycl_rs::Result::<()>::Ok(())
/// ```
///
#[doc(alias = "SYCL_EXTERNAL")]
pub use sycl_rs_macros::device;
/// Makes a [`Function`] of a closure, whose body is a kernel's Rust.
///
/// It copies the values that it captures, and borrows buffers. Give its parameters their types. A function of two values
/// that captures nothing is also an [`Operation`].
///
/// ```
/// # use sycl_rs::prelude::*;
/// let values = Buffer::from(vec![3, -7, 5]);
/// let farthest = function!(|a: i32, b: i32| if b.abs() > a.abs() { b } else { a });
/// assert_eq!(Queue::new()?.reduce(3, farthest, kernel!(|i| values[i]))?, -7);
/// # sycl_rs::Result::<()>::Ok(())
/// ```
pub use sycl_rs_macros::function;
/// Makes a [`Kernel`] of a closure, which then runs on any device and means what it means in Rust.
///
/// The closure takes nothing for a single task, a `usize` or a `[usize; D]` for a range, an [`Item`] for an
/// [`ItemRange`], and an [`NdItem`] for an [`NdRange`]. What would panic is a fault: the command fails with the source
/// line and the work-item.
///
/// ```
/// # use sycl_rs::prelude::*;
/// let (x, y, a) = (Buffer::from(vec![1.0, 2.0]), Buffer::from(vec![10.0, 20.0]), 0.5f32);
/// Queue::new()?.parallel_for(2, kernel!(#[name = "saxpy"] |i| y[i] += a * x[i]))?;
/// assert_eq!(y.to_vec()?, [10.5, 21.0]);
/// # sycl_rs::Result::<()>::Ok(())
/// ```
///
/// | Option | Effect |
/// |---|---|
/// | `#[name = "blur"]` | Names the kernel in errors and in generated C. |
/// | `#[contract]` | Lets a device fuse `a * b + c`. |
/// | `#[fast_math]` | Also lets it reorder float arithmetic and use less exact functions. |
/// | `#[sub_group_size(16)]` | Gives each [`SubGroup`] this many items on every device: 1, 2, 4, 8, 16 or 32, which is the default. |
/// | `#[specialize(n, k)]` | Compiles these captures in: one build for each of the first 32 values, and one for all others. |
///
#[doc(alias = "specialization_id", alias = "reqd_sub_group_size", alias = "stream")]
pub use sycl_rs_macros::kernel;
