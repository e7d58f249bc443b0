//! Errors are values with SYCL's kinds.

use std::any::Any;
use std::fmt;
use std::sync::Arc;

/// The result of anything that can fail in this crate.
///
/// ```
/// # use sycl_rs::prelude::*;
/// fn ones(queue: &Queue, len: usize) -> sycl_rs::Result<Buffer<u32>> {
///     let buffer = Buffer::new(len)?;
///     queue.fill(&buffer, 1)?;
///     Ok(buffer)
/// }
///
/// let queue = Queue::new()?;
/// assert_eq!(ones(&queue, 2)?.to_vec()?, [1, 1]);
/// assert!(ones(&queue, usize::MAX).is_err());
/// # sycl_rs::Result::<()>::Ok(())
/// ```
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// An error of the user's own.
pub(crate) type Foreign = Box<dyn std::error::Error + Send + Sync>;

/// What went wrong, after SYCL's `errc`.
///
/// ```
/// # use sycl_rs::prelude::*;
/// use sycl_rs::ErrorKind;
///
/// // `submit` refuses what it can see is wrong. Anything else fails the event.
/// let (queue, cells) = (Queue::new()?, Buffer::<u32>::new(4)?);
/// let refused = queue.fill(cells.window(..5), 1).unwrap_err();
/// let failed = queue.parallel_for(5, kernel!(|i| cells[i] = 1))?.wait().unwrap_err();
/// assert_eq!((refused.kind(), failed.kind()), (ErrorKind::Invalid, ErrorKind::KernelFault));
/// # sycl_rs::Result::<()>::Ok(())
/// ```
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
    /// A host task panicked or returned an error.
    HostTask,
    /// A [`UserEvent`](crate::UserEvent) was failed, or dropped unfinished.
    UserEvent,
    /// An event that the command depends on, or the writer of data that it needs, failed.
    /// [`Error::root_cause`] says how.
    DependencyFailed,
    /// The wait could never end, because it is behind this thread's own host accessor or host task.
    Deadlock,
    /// The machine or the device lacks what was asked for, such as a counter, sub-devices or OpenCL itself.
    Unavailable,
}

/// A failure, with its kind and a message that names the cause.
///
/// [`source`](std::error::Error::source) gives the error that a host task returned or a user event was failed with.
///
/// ```
/// # use sycl_rs::prelude::*;
/// use sycl_rs::ErrorKind;
///
/// let cells = Buffer::<u32>::new(4)?;
/// Queue::new()?.parallel_for(5, kernel!(|i| cells[i] = 1))?;
///
/// let error = cells.to_vec().unwrap_err();
/// assert_eq!(error.kind(), ErrorKind::DependencyFailed);
/// assert!(error.root_cause().to_string().contains("index 4 is out of bounds for `cells`"));
/// # sycl_rs::Result::<()>::Ok(())
/// ```
#[derive(Clone, thiserror::Error)]
#[error(transparent)]
#[doc(alias = "exception")]
pub struct Error(Arc<Detail>);

#[derive(Debug, thiserror::Error)]
#[error("{message}")]
struct Detail {
    kind: ErrorKind,
    message: String,
    source: Option<Foreign>,
}

impl Error {
    /// An error of this kind, for libraries that build on this one and check their own arguments.
    #[cold]
    pub fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self(Arc::new(Detail { kind, message: message.into(), source: None }))
    }

    #[cold]
    pub(crate) fn invalid(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Invalid, message)
    }

    /// The message is `context`, then that of `source`.
    #[cold]
    pub(crate) fn caused(kind: ErrorKind, context: impl fmt::Display, source: Foreign) -> Self {
        Self(Arc::new(Detail { kind, message: format!("{context}: {source}"), source: Some(source) }))
    }

    #[cold]
    pub(crate) fn panicked(kind: ErrorKind, who: impl fmt::Display, payload: &(dyn Any + Send)) -> Self {
        Self::new(kind, format!("{who} panicked: {}", panic_text(payload).unwrap_or("no message")))
    }

    /// The kind of failure.
    #[doc(alias = "code")]
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// The failure that a [`DependencyFailed`](ErrorKind::DependencyFailed) began with, however long the chain of
    /// commands between them. Any other error is its own root cause.
    pub fn root_cause(&self) -> &Error {
        let source = self.0.source.as_ref().filter(|_| self.kind() == ErrorKind::DependencyFailed);
        source.and_then(|source| source.downcast_ref()).unwrap_or(self)
    }
}

impl Error {
    /// It is no `From`, because a second one of those would keep rustc from inferring the type of a user's `?`.
    #[cold]
    pub(crate) fn from_compiler(error: sycl_rs_compiler::Error) -> Self {
        use sycl_rs_compiler::ErrorKind as Compiler;
        let kind = match error.kind {
            Compiler::Invalid => ErrorKind::Invalid,
            Compiler::Runtime => ErrorKind::Runtime,
            Compiler::NdRange => ErrorKind::NdRange,
            Compiler::KernelArgument => ErrorKind::KernelArgument,
            Compiler::KernelNotSupported => ErrorKind::KernelNotSupported,
            Compiler::KernelFault => ErrorKind::KernelFault,
            Compiler::MemoryAllocation => ErrorKind::MemoryAllocation,
        };
        Self::new(kind, error.message)
    }
}

/// The message of a panic, unless its payload is not text.
pub(crate) fn panic_text(payload: &(dyn Any + Send)) -> Option<&str> {
    payload.downcast_ref::<String>().map(String::as_str).or(payload.downcast_ref::<&str>().copied())
}

impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?}: {self}", self.kind())
    }
}
