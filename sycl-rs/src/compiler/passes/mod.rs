//! Analyses and transformations of the IR. Each is a function of its inputs alone.

pub(crate) mod bounds;
pub(crate) mod faults;
pub(crate) mod tidy;
pub(crate) mod uniformity;
pub(crate) mod usage;
