//! What most programs need: `use sycl_rs::prelude::*;`.

pub use crate::{
    Aspect, Buffer, CommandEnd, CommandStart, CommandStatus, CommandSubmit, Device, Event, Handler, Platform, Queue,
    UserEvent, Usm,
};
