//! The folder `reduction`: each standard operation on each kind of number, however often an item contributes.
//!
//! `ported::reductions` has USM, spans, dimensions, the reducer's operators, and operations of one's own.

use super::{for_each_float, is_accepted, needs};
use std::fmt::Debug;
use sycl_rs::Result;
use sycl_rs::prelude::*;

const ITEMS: usize = 96;

/// Joins `values` into a target that holds `start`, and into one that starts from the identity.
fn check<T, O>(operation: O, start: T, values: impl Fn(usize) -> T, needs: &[Aspect]) -> Result<()>
where
    T: DeviceCopy + PartialEq + Debug,
    O: Operation<T> + Copy,
{
    let queue = Queue::new()?;
    let inputs = Buffer::from_iter((0..ITEMS).map(&values));
    // How often the even items and the odd ones contribute.
    for times in [[1usize, 1], [1, 0], [2, 2], [0, 0]] {
        let (kept, fresh) = (Buffer::from(vec![start]), Buffer::from(vec![start]));
        let launch = queue.submit(|h| {
            let (kept, fresh) = (h.reduction(&kept, operation), h.reduction_from_identity(&fresh, operation));
            h.parallel_for(
                ITEMS,
                kernel!(|i| {
                    for _ in 0..times[i % 2] {
                        kept.combine(inputs[i]);
                        fresh.combine(inputs[i]);
                    }
                }),
            )
        });
        if is_accepted(launch, needs) {
            let contributions = || (0..ITEMS).flat_map(|i| std::iter::repeat_n(values(i), times[i % 2]));
            assert_eq!(kept.to_vec()?, [contributions().fold(start, O::combine)], "{times:?}");
            assert_eq!(fresh.to_vec()?, [contributions().fold(O::IDENTITY.unwrap(), O::combine)], "{times:?}");
        }
    }
    Ok(())
}

/// The sums and products are small enough to be exact in any order.
fn arithmetic<T: Scalar>() -> Result<()> {
    let two = 2.cast::<T>();
    check(Plus, two, |i| (i % 3 / 2).cast::<T>(), needs::<T>())?;
    check(Multiplies, two, |i| if i % 47 == 1 { two } else { T::ONE }, needs::<T>())?;
    check(Minimum, 50.cast::<T>(), |i| (100 - i).cast::<T>(), needs::<T>())?;
    check(Maximum, 50.cast::<T>(), |i| i.cast::<T>(), needs::<T>())
}

for_each_float!(arithmetic);

#[test]
fn integers_have_seven_operations() -> Result<()> {
    arithmetic::<i8>()?;
    check(BitAnd, !1u64, |i| !(2 << (i % 61)), &[])?;
    check(BitOr, 1u16, |i| 2 << (i % 13), &[])?;
    check(BitXor, 1i32, |i| (i * i * i) as i32, &[])
}

#[test]
fn bools_have_two() -> Result<()> {
    check(LogicalAnd, true, |i| i != 51, &[])?;
    check(LogicalOr, false, |i| i == 51, &[])
}

fn returned<T: Float>() -> Result<()> {
    let queue = Queue::new()?;
    let total = queue.reduce(10_000, Plus, kernel!(|i| Vector::<T, 2>::new((i / 9_900).cast::<T>(), T::ZERO)));
    if queue.device().has(Aspect::Fp64) || needs::<T>().is_empty() {
        assert_eq!(total?.to_array(), [100.cast(), T::ZERO]);
        let step = 0.25.cast::<T>();
        assert_eq!(queue.reduce(10_000, Plus, kernel!(|i| if i % 100 == 0 { step } else { T::ZERO }))?, 25.cast());
    } else {
        assert_eq!(total.unwrap_err().kind(), sycl_rs::ErrorKind::KernelNotSupported);
    }
    Ok(())
}

for_each_float!(returned);

#[test]
fn a_closure_joins_without_an_identity() -> Result<()> {
    let target = Buffer::from(vec![-3]);
    let farthest = function!(|a: i32, b: i32| if b.abs() > a.abs() { b } else { a });
    let queue = Queue::new()?;
    for (contributors, wanted) in [(0, -3), (3, -3), (ITEMS, -95)] {
        queue.submit(|h| {
            let target = h.reduction(&target, farthest);
            h.parallel_for(
                NdRange::new(ITEMS, 32),
                kernel!(|item: NdItem<1>| {
                    if item.global_id(0) < contributors {
                        target.combine(-(item.global_id(0) as i32));
                    }
                }),
            )
        })?;
        assert_eq!(target.to_vec()?, [wanted]);
    }
    Ok(())
}
