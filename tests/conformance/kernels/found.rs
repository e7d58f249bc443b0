//! Differences from Rust that the random kernels of `tests/random` have shown.

use super::assert_fault;
use sycl_rs::Result;
use sycl_rs::prelude::*;

#[test]
fn a_logarithm_checks_its_base_first() -> Result<()> {
    let (queue, values) = (Queue::new()?, Buffer::from(vec![0u32]));
    assert_fault(queue.single_task(kernel!(|| values[0] = values[0].ilog(values[0]))), &["base of integer logarithm"]);
    Ok(())
}

#[test]
#[allow(unreachable_patterns, clippy::manual_range_patterns, reason = "the alternatives must overlap")]
fn a_guard_runs_once_for_each_alternative_that_matches() -> Result<()> {
    assert_like_rust!(24, |i| -> [u8; 2] {
        let mut tries = 0;
        let arm = match (i % 6, i / 6) {
            (0..=3 | 2..=4 | 3, 0..=1 | 1..=2)
                if {
                    tries += 1;
                    tries == 4
                } =>
            {
                1
            }
            _ => 2,
        };
        [arm, tries]
    });
    Ok(())
}
