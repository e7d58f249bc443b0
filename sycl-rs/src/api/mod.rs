//! The typed, public surface. It validates once, for all back ends.

#[cfg(feature = "ndarray")]
mod arrays;
mod aspect;
mod bound;
mod buffer;
pub mod checker;
mod device;
mod draft;
mod event;
mod handler;
mod hardware;
mod host_accessor;
mod host_task;
pub mod interop;
pub(crate) mod kernel;
mod loan;
mod partition;
mod platform;
mod queue;
mod recording;
mod region;
mod selection;
mod usm;
mod views;
mod window;

pub use aspect::Aspect;
pub use bound::BoundBuffer;
pub use buffer::Buffer;
pub use device::Device;
pub use event::{CommandEnd, CommandStart, CommandStatus, CommandSubmit, Event, EventFuture, ProfilingInfo, UserEvent};
pub use handler::{Command, GroupOutcome, Handler};
pub use host_accessor::HostAccessor;
pub use host_task::TaskOutcome;
pub use kernel::{CompiledKernel, Kernel};
pub use platform::Platform;
pub use queue::{Queue, QueueBuilder};
pub use recording::CommandGraph;
pub use region::Data;
pub(crate) use region::Region;
pub use usm::{HostVisible, OnDevice, OnHost, Shared, Usm};
pub use views::Views;
pub use window::{Ranges, Window};
