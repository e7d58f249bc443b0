//! Parallel algorithms for [`sycl_rs`], written in Rust against its public API.
//!
//! Each takes a queue and buffers, submits its commands without waiting, and returns an event. The buffers order it
//! with other work, on any device.

#![forbid(unsafe_code)]

mod axpy;

pub use axpy::axpy;
