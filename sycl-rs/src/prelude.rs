//! What most programs need: `use sycl_rs::prelude::*;`.

pub use crate::{
    Aspect, Buffer, CommandEnd, CommandStart, CommandStatus, CommandSubmit, Device, Event, Handler, Platform, Queue,
    Trace, UserEvent, Usm,
};

pub use crate::Function as _;
pub use crate::vector::*;
pub use crate::{
    Accessor, BitAnd, BitOr, BitXor, DeviceCopy, Float, Group, Integer, Kernel, LocalAccessor, LogicalAnd, LogicalOr,
    Maximum, MemoryScope, Minimum, Multiplies, NdItem, NdRange, Operation, Plus, ReadOnly, ReadWrite, Scalar, SubGroup,
    Upsample, WriteOnly, assume_uniform, atomic_fence, device, function, kernel, native_math,
};
