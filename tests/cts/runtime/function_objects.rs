//! `function_objects`: SYCL's nine operations, on the host and in a kernel.

use std::fmt::Debug;
use sycl_rs::Result;
use sycl_rs::prelude::*;

fn check<T: DeviceCopy + PartialEq + Debug, O: Operation<T>>(_: O, [a, b]: [T; 2], expected: T) -> Result<()> {
    let joined = Buffer::new(1)?;
    Queue::new()?.single_task(kernel!(|| joined[0] = O::combine(a, b)))?;
    assert_eq!([O::combine(a, b), joined.host_read()?[0]], [expected; 2]);
    assert_eq!(O::IDENTITY.map(|identity| O::combine(identity, a)), Some(a));
    Ok(())
}

#[test]
fn numbers_and_truths_are_joined() -> Result<()> {
    check(Plus, [1.5f32, -4.0], -2.5)?;
    check(Multiplies, [-3i64, 7], -21)?;
    check(Minimum, [200u8, 100], 100)?;
    check(Maximum, [-1.5f32, -4.0], -1.5)?;
    check(BitAnd, [0b110i16, 0b011], 0b010)?;
    check(BitOr, [0b110u32, 0b011], 0b111)?;
    check(BitXor, [0b110usize, 0b011], 0b101)?;
    check(LogicalAnd, [true, false], false)?;
    check(LogicalOr, [false, true], true)
}

#[test]
fn vectors_are_joined_lane_by_lane() -> Result<()> {
    let lanes = Int2::from_array;
    let operands = [lanes([6, -2]), lanes([3, 5])];
    check(Plus, operands, lanes([9, 3]))?;
    check(Multiplies, operands, lanes([18, -10]))?;
    check(Minimum, operands, lanes([3, -2]))?;
    check(Maximum, operands, lanes([6, 5]))?;
    check(BitAnd, operands, lanes([2, 4]))?;
    check(BitOr, operands, lanes([7, -1]))?;
    check(BitXor, operands, lanes([5, -5]))
}
