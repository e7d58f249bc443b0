//! The folders `language` and `sycl_external`: constant evaluation, and functions from another crate.

use sycl_rs::Result;
use sycl_rs::prelude::*;
use sycl_rs_tests::elsewhere::horner;

/// A kernel could not call it, since it is recursive and not marked.
const fn fibonacci(n: u32) -> u32 {
    if n < 2 { n } else { fibonacci(n - 1) + fibonacci(n - 2) }
}

#[test]
fn a_constant_may_use_what_a_kernel_lacks() -> Result<()> {
    const THROUGH_POINTER: u32 = {
        let pointer: *const u32 = &fibonacci(7);
        pointer.is_null() as u32 + "seven".len() as u32
    };
    let results = Buffer::<[u32; 3]>::new(1)?;
    Queue::new()?.single_task(kernel!(|| {
        const LOCAL: u32 = fibonacci(12);
        results[0] = [const { fibonacci(10) }, LOCAL, THROUGH_POINTER];
    }))?;
    assert_eq!(results.to_vec()?, [[55, 144, 5]]);
    Ok(())
}

#[inline(never)]
#[device]
#[must_use]
fn doubled(x: i32) -> i32 {
    2 * x
}

#[test]
fn a_function_comes_from_this_crate_or_another() -> Result<()> {
    let values = Buffer::from(vec![2, 3]);
    Queue::new()?.parallel_for(2, kernel!(|i| values[i] = doubled(horner(&[1, 0, -1], values[i]))))?;
    assert_eq!(values.to_vec()?, [6, 16]);
    Ok(())
}
