//! `group_functions`: reductions and scans of vectors, structs and halves, and with one's own operation.
//!
//! The conformance suite's `kernels::collectives` has those of numbers, the votes and the shuffles.

use std::fmt::Debug;
use sycl_rs::prelude::*;
use sycl_rs::{ErrorKind, Result};

const GROUP: usize = 45;
const SUB_GROUP: usize = 32;

/// Compares each collective of two groups with a fold.
fn check<T, O>(value_of: impl Fn(usize) -> T, init: T, operation: O) -> Result<()>
where
    T: DeviceCopy + PartialEq + Debug,
    O: Operation<T> + sycl_rs::DeviceValue + Copy + Send + Sync,
{
    let values = Vec::from_iter((0..2 * GROUP).map(value_of));
    let input = Buffer::from_slice(&values);
    let results = Buffer::<[T; 6]>::new(values.len())?;
    Queue::new()?.parallel_for(
        NdRange::new(values.len(), GROUP),
        kernel!(|item: NdItem<1>| {
            let (group, lanes) = (item.group(), item.sub_group());
            let value = input[item.global_id(0)];
            results[item.global_id(0)] = [
                group.reduce(value, operation),
                group.inclusive_scan(value, operation),
                group.exclusive_scan_from(value, init, operation),
                lanes.reduce(value, operation),
                lanes.inclusive_scan(value, operation),
                lanes.exclusive_scan_from(value, init, operation),
            ];
        }),
    )?;

    let joined = |first: usize, end: usize| values[first..end].iter().copied().reduce(O::combine).unwrap();
    let from_init = |first: usize, end: usize| values[first..end].iter().copied().fold(init, O::combine);
    for (item, result) in results.to_vec()?.into_iter().enumerate() {
        let group = item - item % GROUP;
        let lanes = item - item % GROUP % SUB_GROUP;
        let expected = [
            joined(group, group + GROUP),
            joined(group, item + 1),
            from_init(group, item),
            joined(lanes, (lanes + SUB_GROUP).min(group + GROUP)),
            joined(lanes, item + 1),
            from_init(lanes, item),
        ];
        assert_eq!(result, expected, "item {item}");
    }
    Ok(())
}

#[derive(Clone, Copy, Debug, PartialEq, DeviceCopy)]
#[repr(C)]
struct Found {
    value: f32,
    at: u32,
}

#[device]
#[derive(Clone, Copy)]
struct Least;

#[device]
impl Operation<Found> for Least {
    const IDENTITY: Option<Found> = Some(Found { value: f32::INFINITY, at: u32::MAX });

    fn combine(a: Found, b: Found) -> Found {
        if (a.value, a.at) < (b.value, b.at) { a } else { b }
    }
}

fn found(at: usize) -> Found {
    Found { value: ((at + 3) * 29 % 17) as f32, at: at as u32 }
}

#[test]
fn numbers_and_vectors_start_from_an_initial_value() -> Result<()> {
    check(|at| at as i64 - 20, 1000, Plus)?;
    check(|at| Float4::new(at as f32, 1.0, -0.5, (at % 3) as f32), Float4::splat(2.0), Plus)?;
    check(|at| Vector::<u8, 3>::new(at as u8, 200 - at as u8, 7), Vector::splat(20), Maximum)
}

#[test]
fn structs_are_joined_by_ones_own_operation() -> Result<()> {
    check(found, Found { value: 2.5, at: 0 }, Least)
}

/// A scan of affine maps solves a recurrence, and would notice operands in the wrong order.
#[test]
fn a_function_joins_arrays_in_the_order_of_the_items() -> Result<()> {
    let then =
        function!(|a: [u32; 2], b: [u32; 2]| [a[0].wrapping_mul(b[0]), a[1].wrapping_mul(b[0]).wrapping_add(b[1])]);
    check(|at| [2 * at as u32 + 3, at as u32], [5, 7], then)
}

#[test]
fn an_operation_in_generic_code_may_join_a_tuple() -> Result<()> {
    #[device]
    struct Bounds;

    #[device]
    impl<T: Scalar> Operation<(T, T)> for Bounds {
        fn combine(a: (T, T), b: (T, T)) -> (T, T) {
            (a.0.min(b.0), a.1.max(b.1))
        }
    }

    let widths = Queue::new()?.reduce(
        NdRange::new(10, 5),
        Plus,
        kernel!(|item: NdItem<1>| {
            let square = item.global_id(0).pow(2);
            let (least, greatest) = item.group().reduce((square, square), Bounds);
            greatest - least
        }),
    )?;
    assert_eq!(widths, 5 * 16 + 5 * (81 - 25));
    Ok(())
}

#[test]
fn joint_forms_take_ones_own_operation() -> Result<()> {
    let values = Vec::from_iter((0..100).map(found));
    let input = Buffer::from_slice(&values);
    let (least, before) = (Buffer::<Found>::new(1)?, Buffer::<Found>::new(100)?);
    Queue::new()?.parallel_for(
        NdRange::new(12, 12),
        kernel!(|item: NdItem<1>| {
            let group = item.group();
            let all = group.joint_reduce(100, Least, |at| input[at]);
            group.joint_exclusive_scan(100, Least, |at| input[at], |at, total| before[at] = total);
            if group.leader() {
                least[0] = all;
            }
        }),
    )?;
    let prefix = |end: usize| values[..end].iter().copied().fold(Least::IDENTITY.unwrap(), Least::combine);
    assert_eq!(least.to_vec()?, [prefix(100)]);
    assert_eq!(before.to_vec()?, Vec::from_iter((0..100).map(prefix)));
    Ok(())
}

#[test]
fn an_exclusive_scan_without_an_identity_names_the_cure() -> Result<()> {
    let (add, out) = (function!(|a: u32, b: u32| a + b), Buffer::<u32>::new(4)?);
    let scan = kernel!(|item: NdItem<1>| out[item.global_id(0)] = item.group().exclusive_scan(1, add));
    let error = Queue::new()?.parallel_for(NdRange::new(4, 4), scan)?.wait().unwrap_err();
    assert_eq!(error.kind(), ErrorKind::KernelFault);
    assert!(
        error.to_string().contains("group_functions.rs") && error.to_string().contains("exclusive_scan_from"),
        "{error}"
    );
    Ok(())
}

#[cfg(feature = "f16")]
#[test]
fn halves_are_joined_like_other_floats() -> Result<()> {
    use sycl_rs::{bf16, f16};
    // The sums are small enough to be exact in any order.
    check(|at| f16::from_f32((at % 5) as f32), f16::ONE, Plus)?;
    check(|at| Vector::<bf16, 2>::splat(bf16::from_f32((at * 7 % 11) as f32)), Vector::splat(bf16::ONE), Maximum)
}
