//! SYCL's programming model in safe, stable Rust.

mod api;
mod backend;
mod compiler;
mod error;
mod graph;
mod lang;
pub mod prelude;
mod profile;
mod runtime;

pub use api::{
    Aspect, BoundBuffer, Buffer, Command, CommandEnd, CommandStart, CommandStatus, CommandSubmit, Data, Device, Event,
    EventFuture, GroupOutcome, Handler, HostAccessor, HostVisible, OnDevice, OnHost, Platform, ProfilingInfo, Queue,
    QueueBuilder, Ranges, Shared, TaskOutcome, UserEvent, Usm, Views, Window,
};
pub use error::{Error, ErrorKind, Result};

pub use lang::{Accessor, DeviceCopy, ReadOnly, ReadWrite, Shape, WriteOnly};
