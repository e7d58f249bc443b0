//! SYCL's programming model in safe, stable Rust.

mod api;
mod backend;
mod compiler;
mod error;
mod lang;

pub use error::{Error, ErrorKind, Result};

pub use lang::{Accessor, DeviceCopy, ReadOnly, ReadWrite, Shape, WriteOnly};
