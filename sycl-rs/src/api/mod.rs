//! The typed, public surface. It validates once, for all back ends.

#[cfg(feature = "ndarray")]
mod arrays;
mod bound;
mod buffer;
mod device;
mod event;
mod handler;
mod host_accessor;
mod host_task;
pub mod interop;
pub(crate) mod kernel;
mod partition;
mod queue;
mod region;
mod usm;

pub use bound::BoundBuffer;
pub use buffer::{Buffer, Ranges, Window};
pub use device::{Aspect, Device, Platform};
pub use event::{CommandEnd, CommandStart, CommandStatus, CommandSubmit, Event, EventFuture, ProfilingInfo, UserEvent};
pub use handler::{Command, GroupOutcome, Handler};
pub use host_accessor::HostAccessor;
pub use host_task::{TaskOutcome, Views};
pub use kernel::{CompiledKernel, Kernel};
pub use queue::{Queue, QueueBuilder};
pub use region::Data;
pub(crate) use region::Region;
pub use usm::{HostVisible, OnDevice, OnHost, Shared, Usm};
