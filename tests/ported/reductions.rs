//! Reductions over ranges and nd-ranges.

use crate::assert_fails;
use crate::group_algorithms::joined;
use crate::usm::each_kind;
use std::fmt::Debug;
use std::marker::PhantomData;
use sycl_rs::prelude::*;
use sycl_rs::{ErrorKind, Result};

#[derive(Clone, Copy, Debug, PartialEq, DeviceCopy)]
#[repr(C)]
struct Pair {
    wide: i64,
    narrow: u16,
}

fn pair(n: usize) -> Pair {
    Pair { wide: ((n as i64) << 20) | 1, narrow: (n * n) as u16 | 1 }
}

/// A standard operation on each field.
struct Fieldwise<O>(PhantomData<O>);

#[device]
impl<O: Operation<i64> + Operation<u16>> Operation<Pair> for Fieldwise<O> {
    const IDENTITY: Option<Pair> = match (<O as Operation<i64>>::IDENTITY, <O as Operation<u16>>::IDENTITY) {
        (Some(wide), Some(narrow)) => Some(Pair { wide, narrow }),
        _ => None,
    };

    fn combine(a: Pair, b: Pair) -> Pair {
        Pair { wide: O::combine(a.wide, b.wide), narrow: O::combine(a.narrow, b.narrow) }
    }
}

fn fieldwise<O>(_: O) -> Fieldwise<O> {
    Fieldwise(PhantomData)
}

/// The number furthest from zero, and the positive one of two. It declares no identity.
#[derive(Clone, Copy)]
struct Furthest;

#[device]
impl Operation<i32> for Furthest {
    fn combine(a: i32, b: i32) -> i32 {
        if (a.abs(), a) > (b.abs(), b) { a } else { b }
    }
}

/// A target that holds `value(7)`, the input, and the two joined.
fn prepare<T: DeviceCopy, O: Operation<T>>(n: usize, value: fn(usize) -> T) -> (Buffer<T>, Buffer<T>, T) {
    let expected = (0..n).map(value).fold(value(7), O::combine);
    (Buffer::from(vec![value(7)]), Buffer::from_iter((0..n).map(value)), expected)
}

/// `Reduction/reduction_range_1d_rw`
#[test]
fn reduction_range_1d_rw() -> Result<()> {
    fn check<T: DeviceCopy + PartialEq + Debug, O: Operation<T>>(
        operation: fn() -> O,
        value: fn(usize) -> T,
    ) -> Result<()> {
        let queue = Queue::new()?;
        for n in [0, 1, 7, 2 * queue.device().max_work_group_size() + 5] {
            let (target, input, expected) = prepare::<T, O>(n, value);
            queue.submit(|h| {
                let total = h.reduction(&target, operation());
                h.parallel_for(n, kernel!(|i| total.combine(input[i])))
            })?;
            assert_eq!(target.to_vec()?, [expected], "{n} items");
        }
        Ok(())
    }
    check(|| Plus, |i| (i % 9) as f32)?;
    check(|| Multiplies, |i| 2 * i as u64 + 1)?;
    check(|| fieldwise(Plus), pair)?;
    check(|| Furthest, |i| (i * 31 % 1009) as i32 - 600)
}

/// `Reduction/reduction_range_2d_dw`
#[test]
fn reduction_range_2d_dw() -> Result<()> {
    let (queue, target) = (Queue::new()?, Buffer::from(vec![99usize]));
    let long = queue.device().max_work_group_size() + 1;
    for [rows, cols] in [[1, 1], [2, 3], [1, long], [long, 1], [3, long], [long, 2], [0, 4]] {
        queue.submit(|h| {
            let total = h.reduction_from_identity(&target, Plus);
            h.parallel_for([rows, cols], kernel!(|[row, col]| total.combine(row * cols + col + 1)))
        })?;
        assert_eq!(target.to_vec()?, [(1..=rows * cols).sum()], "{rows} by {cols}");
    }
    Ok(())
}

/// `Reduction/reduction_range_3d_rw`
#[test]
fn reduction_range_3d_rw() -> Result<()> {
    let queue = Queue::new()?;
    let long = queue.device().max_work_group_size() + 1;
    for shape in [[1, 1, 1], [2, 3, 5], [long, 1, 2], [1, long, 1], [2, 2, long]] {
        let (target, input, expected) = prepare::<_, Fieldwise<Plus>>(shape.iter().product(), pair);
        let input = input.reshape(shape)?;
        queue.submit(|h| {
            let total = h.reduction(&target, fieldwise(Plus));
            h.parallel_for(shape, kernel!(|id| total.combine(input[id])))
        })?;
        assert_eq!(target.to_vec()?, [expected], "{shape:?}");
    }
    Ok(())
}

/// Defines the test of four reductions in one kernel, for a launch and the kernel's way to its linear id.
macro_rules! several_test {
    ($name:ident, $ranges:expr, |$item:ident: $ty:ty| $id:expr) => {
        #[test]
        fn $name() -> Result<()> {
            let queue = Queue::new()?;
            for (n, range) in $ranges {
                let (sum, mask) = (Buffer::from(vec![500f32]), Buffer::from(vec![0x4000i16]));
                let (least, furthest) = (queue.malloc_shared::<u64>(1)?, queue.malloc_device::<i32>(1)?);
                queue.fill(&furthest, -100)?;
                queue.submit(|h| {
                    let (sum, mask) = (h.reduction(&sum, Plus), h.reduction(&mask, BitOr));
                    let (least, furthest) =
                        (h.reduction_from_identity(&least, Minimum), h.reduction(&furthest, Furthest));
                    h.parallel_for(
                        range,
                        kernel!(|$item: $ty| {
                            let i = $id;
                            sum.combine(0.5);
                            mask.combine(i as i16);
                            least.combine(5000 - i as u64);
                            furthest.combine(i as i32);
                        }),
                    )
                })?;
                assert_eq!(sum.to_vec()?, [500.0 + n as f32 / 2.0]);
                assert_eq!(mask.to_vec()?, [0x4000 | (usize::next_power_of_two(n) - 1) as i16]);
                assert_eq!(least.to_vec()?, [5001 - n as u64]);
                assert_eq!(furthest.window(..).to_vec()?, [if n > 100 { n as i32 - 1 } else { -100 }]);
            }
            Ok(())
        }
    };
}

// `Reduction/reduction_range_N_vars`
several_test!(reduction_range_n_vars, [(12, 12usize), (1301, 1301)], |i: usize| i);
// `Reduction/reduction_nd_N_vars`
several_test!(reduction_nd_n_vars, [(12, NdRange::new(12, 4)), (1295, NdRange::new(1295, 37))], |item: NdItem<1>| item
    .global_id(0));

/// `Reduction/reduction_nd_lambda`
///
/// A combiner is an `Operation`, not a closure.
#[test]
fn reduction_nd_lambda() -> Result<()> {
    struct ProductModPrime;

    #[device]
    impl Operation<u32> for ProductModPrime {
        const IDENTITY: Option<u32> = Some(1);

        fn combine(a: u32, b: u32) -> u32 {
            a * b % 65_521
        }
    }

    let queue = Queue::new()?;
    for (n, local) in [(4, 2), (49, 7), (1024, 64)] {
        let (target, input, expected) = prepare::<u32, ProductModPrime>(n, |i| i as u32 + 2);
        queue.submit(|h| {
            let product = h.reduction(&target, ProductModPrime);
            h.parallel_for(NdRange::new(n, local), kernel!(|item: NdItem<1>| product.combine(input[item.global_id(0)])))
        })?;
        assert_eq!(target.to_vec()?, [expected]);
    }
    Ok(())
}

/// `Reduction/reduction_big_data`
#[test]
fn reduction_big_data() -> Result<()> {
    struct Columnwise;

    #[device]
    impl Operation<[u64; 64]> for Columnwise {
        const IDENTITY: Option<[u64; 64]> = Some([0; 64]);

        fn combine(mut a: [u64; 64], b: [u64; 64]) -> [u64; 64] {
            for at in 0..64 {
                a[at] += b[at];
            }
            a
        }
    }

    /// Uses the largest groups that the kernel allows, and whose elements would fill half of local memory.
    fn check<T: DeviceCopy + PartialEq + Debug, O: Operation<T>>(
        operation: fn() -> O,
        value: fn(usize) -> T,
    ) -> Result<()> {
        let queue = Queue::new()?;
        let wish = (queue.device().local_mem_size() / size_of::<T>() / 2).min(queue.device().max_work_group_size());
        let n = 9 * wish + 1;
        let (target, input, expected) = prepare::<T, O>(n, value);
        queue.submit(|h| {
            let total = h.reduction(&target, operation());
            let kernel = kernel!(|item: NdItem<1>| {
                if item.global_id(0) < n {
                    total.combine(input[item.global_id(0)]);
                }
            });
            let range = |local: usize| NdRange::new(n.next_multiple_of(local), local);
            let local = h.compile(range(1), kernel)?.max_work_group_size().min(wish);
            Ok(h.parallel_for(range(local), kernel))
        })?;
        assert_eq!(target.to_vec()?, [expected]);
        Ok(())
    }
    check(|| Maximum, |i| (i * 7919 % 100_003) as f32)?;
    check(|| Columnwise, |i| std::array::from_fn(|at| (i * (at + 1)) as u64))
}

/// `Reduction/reduction_reducer_op_eq`. Ours differs: a struct is joined by an operation of its own, with `combine`.
#[test]
fn reduction_reducer_op_eq() -> Result<()> {
    fn check<T: DeviceCopy + PartialEq + Debug, O: Operation<T>>(operation: O, value: fn(usize) -> T) -> Result<()> {
        let values = Vec::from_iter((0..12).map(value));
        let input = Buffer::from_slice(&values);
        let got = Queue::new()?.reduce(
            NdRange::new(12, 3),
            operation,
            kernel!(|item: NdItem<1>| input[item.global_id(0)]),
        )?;
        assert_eq!(got, joined::<T, O>(&values));
        Ok(())
    }
    macro_rules! by_operator {
        ($operation:ident, $operator:tt, $value:expr) => {
            let values = Vec::from_iter((0..12).map($value));
            let (input, result) = (Buffer::from_slice(&values), Buffer::new(1)?);
            Queue::new()?.submit(|h| {
                let result = h.reduction_from_identity(&result, $operation);
                h.parallel_for(NdRange::new(12, 3), kernel!(|item: NdItem<1>| result $operator input[item.global_id(0)]))
            })?;
            assert_eq!(result.to_vec()?, [joined::<_, $operation>(&values)]);
        };
    }
    let whole = |i: usize| Int2::new(i as i32 + 65, -2 * i as i32 - 1);
    by_operator!(Plus, +=, |i| Float2::new(i as f32, 0.25));
    by_operator!(Multiplies, *=, |i| Float2::new((i % 3 + 1) as f32, -0.5));
    by_operator!(BitOr, |=, whole);
    by_operator!(BitXor, ^=, whole);
    by_operator!(BitAnd, &=, whole);
    check(fieldwise(Multiplies), pair)?;
    check(fieldwise(BitXor), pair)
}

/// `Reduction/reduction_usm`
#[test]
fn reduction_usm() -> Result<()> {
    let queue = Queue::new()?;
    for target in each_kind::<usize>(&queue, 1)? {
        queue.fill(&target, 1000)?;
        for (keeps, expected) in [(true, 1000 + 4005), (false, 4005)] {
            queue.submit(|h| {
                let sum = if keeps { h.reduction(&target, Plus) } else { h.reduction_from_identity(&target, Plus) };
                h.parallel_for(NdRange::new(90, 30), kernel!(|item: NdItem<1>| sum.combine(item.global_id(0))))
            })?;
            assert_eq!(target.to_vec()?, [expected]);
        }
    }
    Ok(())
}

/// `Reduction/reduction_span`
#[test]
fn reduction_span() -> Result<()> {
    let queue = Queue::new()?;
    let (bins, mut counts, mut back) = (queue.malloc_device::<u32>(16)?, [0; 16], [0; 16]);
    (0..960).for_each(|i| counts[i * i % 13] += 1);
    queue.fill(&bins, 77)?;
    queue.submit(|h| {
        let bins = h.array_reduction_from_identity(&bins, Plus);
        h.parallel_for(960, kernel!(|i| bins.combine_at(i * i % 13, 1)))
    })?;
    queue.copy_to_slice(&bins, &mut back)?;
    assert_eq!(back, counts);

    queue.submit(|h| {
        let bins = h.array_reduction(&bins, Plus);
        h.parallel_for(
            NdRange::new([24, 40], [4, 10]),
            kernel!(|item: NdItem<2>| bins.combine_at(item.global_linear_id() % 16, 1)),
        )
    })?;
    queue.copy_to_slice(&bins, &mut back)?;
    assert_eq!(back, counts.map(|count| count + 60));
    Ok(())
}

/// `Reduction/reduction_initialize_to_identity`
#[test]
fn reduction_initialize_to_identity() -> Result<()> {
    let (queue, stale) = (Queue::new()?, Buffer::from(vec![-1_000_000]));
    for (n, expected) in [(300, -299), (1, 0), (0, i32::MAX)] {
        queue.submit(|h| {
            let least = h.reduction_from_identity(&stale, Minimum);
            h.parallel_for(n, kernel!(|i| least.combine(-(i as i32))))
        })?;
        assert_eq!(stale.to_vec()?, [expected]);
    }
    let without = queue.submit(|h| {
        let furthest = h.reduction_from_identity(&stale, Furthest);
        h.single_task(kernel!(|| furthest.combine(1)))
    });
    assert_fails(without, ErrorKind::Invalid);
    Ok(())
}
