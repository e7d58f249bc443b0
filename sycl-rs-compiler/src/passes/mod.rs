//! Analyses and transformations of the IR. Each is a function of its inputs alone.

pub mod faults;
pub mod lines;
pub mod narrow;
pub mod proof;
pub mod rejoin;
pub mod rotation;
pub mod tidy;
pub mod uniformity;
pub mod unroll;
pub mod usage;
pub mod widen;
