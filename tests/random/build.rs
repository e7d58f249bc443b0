//! Writes the small batch that runs with the profile's overflow checks.

use sycl_rs_random_generator::{Number, Overflow, build};

fn main() -> std::io::Result<()> {
    build(0..15, &[Number::I8, Number::F32], Overflow::Checked)
}
