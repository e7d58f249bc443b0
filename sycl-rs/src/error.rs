//! Errors are values with SYCL's kinds.

/// The result of anything that can fail in this crate.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What went wrong, after SYCL's `errc`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
#[doc(alias = "errc")]
pub enum ErrorKind {
    /// The call breaks a rule of the API.
    Invalid,
    /// No device matches, or the driver failed.
    Runtime,
    /// The launch's range or group size cannot be used.
    NdRange,
    /// A kernel captures something that its launch cannot take.
    KernelArgument,
    /// The kernel uses something that the kernel language or the device lacks.
    KernelNotSupported,
    /// The kernel did what would panic in Rust.
    KernelFault,
    /// The driver could not build a kernel. The message holds its log.
    Build,
    /// Memory could not be allocated.
    MemoryAllocation,
}

/// A failure, with its kind and a message that names the cause.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    kind: ErrorKind,
    message: String,
}

impl Error {
    pub(crate) fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self { kind, message: message.into() }
    }

    /// The kind of failure.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }
}
