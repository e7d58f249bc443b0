//! Which command waits for which, where each byte is current, and which bytes a failure spoiled.
//!
//! Pure data structures: no device, no thread, no lock. The three questions are kept apart because they are answered
//! at different times: order at submit, place at dispatch, and failure when a command becomes final.

mod area;
mod order;
mod ranges;
mod spoilage;
mod users;
mod validity;

pub(crate) use area::Area;
pub(crate) use order::{Pending, Tracker};
pub(crate) use spoilage::Spoilage;
pub(crate) use users::Users;
pub(crate) use validity::{Place, Validity};

/// Property tests give the same cases on every run.
#[cfg(test)]
pub(crate) fn seeded() -> proptest::test_runner::Config {
    let rng_seed = proptest::test_runner::RngSeed::Fixed(1);
    proptest::test_runner::Config { rng_seed, failure_persistence: None, ..Default::default() }
}
