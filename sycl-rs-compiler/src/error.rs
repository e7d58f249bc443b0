//! Why a kernel or a launch is refused, or failed.

use std::fmt;

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Each is the library's `ErrorKind` of the same name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ErrorKind {
    Invalid,
    Runtime,
    NdRange,
    KernelArgument,
    KernelNotSupported,
    KernelFault,
    MemoryAllocation,
}

#[derive(Clone, Debug)]
pub struct Error {
    pub kind: ErrorKind,
    pub message: String,
}

impl Error {
    #[cold]
    pub fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self { kind, message: message.into() }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Error {}
