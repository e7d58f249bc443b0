//! Time: one clock for the process, each device's clock mapped onto it, and the ways to measure and show a run.

pub mod clock;
mod counters;
mod destination;
mod fit;
pub mod metrics;
mod times;
pub(crate) mod trace;

pub(crate) use clock::now;
pub(crate) use counters::Counted;
pub use counters::Counters;
pub(crate) use destination::Destination;
pub(crate) use fit::{DeviceClock, Observation, bound_fallbacks};
pub use times::{Direction, Profile, RawTimes, Repair, TimeSource, Transfer};

/// Whether something wants the times of all commands, also of those on queues without profiling.
#[inline]
pub(crate) fn is_observed() -> bool {
    trace::is_on() || metrics::totals::is_wanted()
}
