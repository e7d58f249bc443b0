//! Analyses and transformations of the IR. Each is a function of its inputs alone.

pub(crate) mod faults;
pub(crate) mod narrow;
pub(crate) mod proof;
pub(crate) mod rejoin;
pub(crate) mod rotation;
pub(crate) mod tidy;
pub(crate) mod uniformity;
pub(crate) mod unroll;
pub(crate) mod usage;
pub(crate) mod widen;
