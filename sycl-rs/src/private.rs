//! What the macros' output names. It is no part of the API, and changes with the macros.

pub use crate::api::kernel::capture::{Peek, Take, group_kernel, range_kernel, specialize};
pub use crate::api::kernel::nested::{AsBuffer, AsUsm, AsWindow, Lend};
pub use crate::compiler::ir::{Indexed, Leaves, Options};
pub use crate::compiler::{Callee, Derives, Type, Variant, syntax};
pub use crate::lang::concrete::Concrete;
pub use crate::lang::facts::{Mode, Slot, finished, never, run};
pub use crate::lang::fault::{Named, Placed, Site, print};
pub use crate::lang::function::{KeepCopy, KeepReference, Kept, closure};
pub use crate::lang::functions::stand_ins;
pub use crate::lang::index::{Checked, Private};
pub use crate::lang::marked::{AssumesNot, HasEquality, HasItems, Instance, Marked, Outline, complete, decode_field};
pub use crate::lang::overload::{
    ASSIGNING, AssignTwin, BinaryTwin, CloneTwin, DefaultTwin, EqTwin, IndexMutTwin, IndexTwin, IteratorTwin, Operands,
    OrdTwin, Overload, PartialOrdTwin, UnaryTwin, conversion,
};
pub use crate::lang::reducer::reducer;
pub use crate::lang::resolution::{
    ByMutable, ByReference, ByValue, HasReceiver, NoUnmarkedMethod, UnknownReceiver, enclosing_module, have_one_type,
    is_rival, macros_that_kernels_have,
};
pub use crate::lang::slices::{Sliced, changeable};
pub use crate::lang::standard::totals::{ProductTwin, SumTwin};
pub use crate::lang::standard::traits::{FromTwin, TryFromTwin};
pub use crate::lang::twin::{Call, Describe, Faithful, MarkedDevice, Unmarked, call, callee_of};
pub use crate::lang::{DeviceCopy, Encode, Encoder, NdItem, encode_absent};
pub use sycl_rs_macros::{is_shadowed, resume};

/// The traits that a body needs in scope.
pub mod twins {
    pub use crate::api::kernel::nested::{BufferTwins as _, Stored as _, UsmTwins as _, WindowTwins as _};
    #[cfg(any(feature = "glam", feature = "num-complex"))]
    pub use crate::lang::foreign::twins::*;
    pub use crate::lang::standard::all::*;
    pub use crate::lang::twin::Arguments as _;
}
