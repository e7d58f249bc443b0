//! Analyses and transformations of the IR. Each is a function of its inputs alone, and `tests/*.ir` shows what it does.
//!
//! | Analysis | Finds |
//! |---|---|
//! | [`usage`] | the memory and features that a kernel uses |
//! | [`uniformity`] | which items take the same path |
//! | [`agreement`] | what the items of one launch agree on, though it is computed from their ids |
//! | [`variance`] | how values change between neighbouring items, and what needs a mask when they run in step |
//! | [`watch`], [`rounds`] | the loops that a fault could leave running for ever |
//! | [`replaced`] | the accessors whose old contents a launch does not need |
//! | [`irregular`] | loops that a CPU driver should not vectorise |
//! | [`recurrence`] | loops whose floats depend on the order of their rounds |
//! | [`proof`] | the checks that one launch cannot fail, and the integers that stay small in it |
//!
//! | Transformation | Does |
//! |---|---|
//! | [`strip`] | removes source lines, or barriers |
//! | [`dce`] | dead code elimination |
//! | [`contract`] | fuses products into sums, where the user allows it |
//! | [`count`] | adds up the bytes and the operations of all items |
//! | [`version`] | gives a loop a copy without its checks |
//! | [`faults`] | turns checks into branches |
//! | [`lockstep`] | brings the whole group to what only some sub-groups would reach |
//! | [`vectorise`] | gives an item several ids, in the lanes of vectors |
//! | [`masked`] | the same, where the ids part ways or meet in a group |
//! | [`rebase`] | counts a loop by the index that it uses |
//! | [`narrow`] | computes indices in 32 bits |
//! | [`unroll`] | marks the loops that index private arrays |
//! | [`optimise`] | unrolls loops and reuses values, for an interpreter or a CPU driver |
//! | [`rejoin`], [`rotation`], [`veil`] | avoid [drivers' bugs](crate::DriverBugs) |

pub mod agreement;
pub mod contract;
pub mod count;
pub mod dce;
pub mod faults;
pub mod irregular;
pub mod jumps;
mod lanes;
pub mod lockstep;
pub mod masked;
pub mod narrow;
pub mod optimise;
pub mod proof;
pub mod rebase;
pub mod recurrence;
pub mod rejoin;
pub mod replaced;
pub mod rotation;
mod rounds;
pub mod strip;
#[cfg(test)]
pub mod tests;
pub mod uniformity;
pub mod unroll;
pub mod usage;
pub mod variance;
pub mod vectorise;
pub mod veil;
pub mod version;
pub mod watch;
