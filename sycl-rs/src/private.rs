//! What the macros' output names. It is no part of the API, and changes with the macros.

pub use crate::api::kernel::capture::{
    Peek, PeekReference, PeekValue, capture, group_kernel, range_kernel, specialize,
};
pub use crate::compiler::ir::{Indexed, Leaves, Options};
pub use crate::compiler::{Callee, Field, Type, syntax};
pub use crate::lang::fault::{Named, Site, print};
pub use crate::lang::functions::Std;
pub use crate::lang::index::Checked;
pub use crate::lang::overload::{ASSIGNING, AssignTwin, BinaryTwin, EqTwin, Operands, Overload, UnaryTwin};
pub use crate::lang::reducer::reducer;
pub use crate::lang::standard::all as twins;
pub use crate::lang::twin::{
    Call, Describe, Faithful, Mode, Slot, Unmarked, Waits, call, callee_of, finished, struct_type, suspending,
};
pub use crate::lang::{DeviceCopy, DeviceValue, Encoder, NdItem};
