//! What the macros' output names. It is no part of the API, and changes with the macros.

pub use crate::api::kernel::capture::{
    Peek, PeekReference, PeekValue, capture, group_kernel, range_kernel, specialize,
};
pub use crate::compiler::ir::{Indexed, Leaves, Options};
pub use crate::compiler::{Callee, Field, Type, syntax};
pub use crate::lang::concrete::Concrete;
pub use crate::lang::facts::{Mode, Slot, finished, never, run};
pub use crate::lang::fault::{Named, Placed, Site, print};
pub use crate::lang::functions::stand_ins;
pub use crate::lang::index::Checked;
pub use crate::lang::overload::{ASSIGNING, AssignTwin, BinaryTwin, EqTwin, Operands, Overload, UnaryTwin};
pub use crate::lang::reducer::reducer;
pub use crate::lang::resolution::{
    ByMutable, ByReference, ByValue, HasReceiver, NoUnmarkedMethod, UnknownReceiver, enclosing_module, have_one_type,
    is_rival, macros_that_kernels_have,
};
pub use crate::lang::standard::all as twins;
pub use crate::lang::twin::{Call, Describe, Faithful, Unmarked, call, callee_of, struct_type};
pub use crate::lang::{DeviceCopy, DeviceValue, Encoder, NdItem};
pub use sycl_rs_macros::{is_shadowed, resume};
