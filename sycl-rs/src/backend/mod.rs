//! The back ends, behind one small trait.

mod call;

pub(crate) use call::KernelCall;
