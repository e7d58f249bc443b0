//! Writes the small batch that runs without overflow checks.

use sycl_rs_random_generator::{Number, Overflow, build};

fn main() -> std::io::Result<()> {
    build(15..36, &[Number::U64], Overflow::Wrapping)
}
