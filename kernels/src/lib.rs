//! Parallel algorithms for [`sycl_rs`], written in Rust against its public API.
//!
//! ```
//! use sycl_rs::prelude::*;
//! use sycl_rs_kernels::{inclusive_scan, sort};
//!
//! let (queue, values) = (Queue::new()?, Buffer::from(vec![30, 10, 20]));
//! sort(&queue, &values)?;
//! inclusive_scan(&queue, &values, Plus, &values)?;
//! assert_eq!(values.to_vec()?, [10, 30, 60]);
//! # sycl_rs::Result::<()>::Ok(())
//! ```
//!
//! Each takes a queue, then its inputs, and last its outputs. Those are any [`Data`](sycl_rs::Data): buffers, USM or
//! windows. It submits one or more commands without waiting, and returns the event of the last, which follows the
//! others. The data orders it with other work, on any device.
//!
//! # Errors
//! Shapes that do not match are [`Invalid`](sycl_rs::ErrorKind::Invalid), and so is a window that is not within its
//! buffer, and an output that overlaps another argument, unless the algorithm says otherwise. Nothing has then been
//! submitted. Other errors are those of [`Queue::submit`](sycl_rs::Queue::submit).
//! A fault in a function of yours fails the event, and is that error's
//! [`root_cause`](sycl_rs::Error::root_cause).

#![forbid(unsafe_code)]
#![warn(missing_debug_implementations, clippy::missing_errors_doc, clippy::missing_panics_doc)]

mod axpy;
mod check;
mod chunks;
mod compact;
mod gemm;
mod histogram;
mod layout;
mod packing;
#[cfg(test)]
mod properties;
mod random;
mod reduce;
mod scalar;
mod scan;
mod scratch;
mod sort;
mod sort_by;
mod transpose;

pub use axpy::axpy;
pub use compact::{reduce_by_key, select, unique};
pub use gemm::{Orientation, gemm, gemm_with};
pub use histogram::{histogram, histogram_by};
pub use random::{fill_random, philox};
pub use reduce::{argmax, argmin, dot, reduce, transform_reduce};
pub use scan::{exclusive_scan, inclusive_scan};
pub use sort::{SortKey, sort, sort_pairs};
pub use sort_by::sort_by;
pub use sycl_rs::Function;
pub use transpose::transpose;
