//! Writes the small batch that runs without overflow checks.

use sycl_rs_random_generator::{Number, Overflow, PARTIAL_SEEDS, build};

fn main() -> std::io::Result<()> {
    build((15..36).chain(PARTIAL_SEEDS..PARTIAL_SEEDS + 10), &[Number::U64], Overflow::Wrapping)
}
