//! Reductions.

use super::assert_error;
use sycl_rs::prelude::*;
use sycl_rs::{ArrayReducer, ErrorKind, Reducer, Result};

#[derive(Clone, Copy, Debug, PartialEq, DeviceCopy)]
#[repr(C)]
struct Found {
    value: f32,
    at: usize,
}

struct ArgMin;

#[device]
impl Operation<Found> for ArgMin {
    fn combine(a: Found, b: Found) -> Found {
        if (a.value, a.at) < (b.value, b.at) { a } else { b }
    }
}

struct Gcd;

#[device]
impl Operation<u32> for Gcd {
    const IDENTITY: Option<u32> = Some(0);

    fn combine(mut a: u32, mut b: u32) -> u32 {
        while b != 0 {
            (a, b) = (b, a % b);
        }
        a
    }
}

#[test]
fn sums_are_right_at_any_length() -> Result<()> {
    let queue = Queue::new()?;
    for n in [0, 1, 2, 255, 257, 4097, 1_000_003] {
        assert_eq!(queue.reduce(n, Plus, kernel!(|i| i + 1))?, n * (n + 1) / 2);
    }
    let corner = queue.reduce([3, 50, 7], Maximum, kernel!(|[z, y, x]| Uint4::new(z as u32, y as u32, x as u32, 1)))?;
    assert_eq!(corner, Uint4::new(2, 49, 6, 1));
    Ok(())
}

#[test]
fn a_long_float_sum_is_accurate_and_repeatable() -> Result<()> {
    #[device]
    fn uniform(i: usize) -> f32 {
        ((i as u32).wrapping_mul(0x9e37_79b1) >> 8) as f32 / 16_777_216.0
    }
    let (queue, n) = (Queue::new()?, 1 << 25);
    let sum = kernel!(|i| uniform(i));
    let (first, second): (f32, f32) = (queue.reduce(n, Plus, sum)?, queue.reduce(n, Plus, sum)?);
    let exact: u64 = (0..n as u32).map(|i| u64::from(i.wrapping_mul(0x9e37_79b1) >> 8)).sum();
    assert!((f64::from(first) / (exact as f64 / 16_777_216.0) - 1.0).abs() < 1e-4, "{first}");
    assert_eq!(first.to_bits(), second.to_bits());
    Ok(())
}

#[test]
fn an_operation_needs_no_identity() -> Result<()> {
    let (queue, old) = (Queue::new()?, Found { value: 50.0, at: 0 });
    let (least, untouched) = (Buffer::from(vec![old]), Buffer::from(vec![old]));
    queue.submit(|h| {
        let (least, untouched) = (h.reduction(&least, ArgMin), h.reduction(&untouched, ArgMin));
        h.parallel_for(
            100_000,
            kernel!(|i| {
                if i % 977 == 500 {
                    least.combine(Found { value: (i % 13) as f32, at: i });
                } else if i > 100_000 {
                    untouched.combine(Found { value: 0.0, at: i });
                }
            }),
        )
    })?;
    let at = (500..100_000).step_by(977).find(|i| i % 13 == 0).unwrap();
    assert_eq!((least.to_vec()?[0], untouched.to_vec()?[0]), (Found { value: 0.0, at }, old));
    let empty = queue.reduce(0, ArgMin, kernel!(|at| Found { value: 0.0, at }));
    assert_error(&empty.unwrap_err(), ErrorKind::Invalid, &["ArgMin", "no identity"]);
    Ok(())
}

#[test]
fn work_groups_reduce_several_things_beside_their_own_barriers() -> Result<()> {
    let (queue, count, divisor) = (Queue::new()?, Buffer::from(vec![5u64]), Buffer::from(vec![7u32]));
    for local in [[1, 1], [3, 5], [15, 15]] {
        queue.submit(|h| {
            let (count, divisor) = (h.reduction(&count, Plus), h.reduction_from_identity(&divisor, Gcd));
            h.parallel_for(
                NdRange::new([30, 45], local),
                kernel!(|item: NdItem<2>| {
                    let items = item.group().reduce(1u64, Plus);
                    if item.group().leader() {
                        count.combine(items);
                        return;
                    }
                    divisor.combine(12 * item.global_linear_id() as u32);
                }),
            )
        })?;
    }
    assert_eq!((count.to_vec()?[0], divisor.to_vec()?[0]), (5 + 3 * 30 * 45, 12));
    Ok(())
}

#[test]
fn an_array_reduction_is_one_for_each_element() -> Result<()> {
    let (queue, bins, peaks) = (Queue::new()?, Buffer::from(vec![1u32; 18]), Buffer::from(vec![9.0f32; 3]));
    for n in [16_000, 0] {
        queue.submit(|h| {
            let (bins, peaks) =
                (h.array_reduction(bins.window(1..17), Plus), h.array_reduction_from_identity(&peaks, Maximum));
            h.parallel_for(
                n,
                kernel!(|i| {
                    bins.combine_at(i % 16, 1);
                    peaks.combine_at(i % 2, i as f32);
                }),
            )
        })?;
        let none = f32::NEG_INFINITY;
        assert_eq!(peaks.to_vec()?, if n == 0 { [none; 3] } else { [15_998.0, 15_999.0, none] });
    }
    assert_eq!(bins.to_vec()?, [&[1][..], &[1001; 16], &[1]].concat());
    Ok(())
}

#[test]
fn a_bad_target_is_invalid() -> Result<()> {
    let (queue, one, many) = (Queue::new()?, Buffer::<u32>::new(1)?, Buffer::<u32>::new(2000)?);
    let refused = |launch: Result<Event>, reason| assert_error(&launch.unwrap_err(), ErrorKind::Invalid, &[reason]);
    refused(queue.submit(|h| (h.reduction(&many, Plus), h.marker()).1), "one element, not 2000");
    refused(queue.submit(|h| (h.array_reduction(&many, Plus), h.marker()).1), "1 to 1024 results");
    refused(queue.submit(|h| (h.reduction(&one, Plus), h.marker()).1), "does not use");
    let twice = queue.submit(|h| {
        let (a, b) = (h.reduction(&one, Plus), h.reduction(&one, Maximum));
        h.single_task(kernel!(|| _ = (a.combine(1), b.combine(2))))
    });
    refused(twice, "same target");
    Ok(())
}

#[test]
fn operators_give_the_same_bits_as_combine() -> Result<()> {
    const N: usize = 20_011;
    let (queue, values) = (Queue::new()?, Buffer::from_iter((1..=N).map(|i| 1.0 / i as f32)));
    let [by_method, by_operator] = [(); 2].map(|()| Buffer::from(vec![0.5f32]));
    let (small, product) = (Buffer::from(vec![1u8]), Buffer::from(vec![1u64]));
    queue.submit(|h| {
        let sum = h.reduction(&by_method, Plus);
        h.parallel_for(N, kernel!(|i| sum.combine(values[i])))
    })?;
    queue.submit(|h| {
        let sum = h.reduction(&by_operator, Plus);
        h.parallel_for(N, kernel!(|i| sum += values[i]))
    })?;
    queue.submit(|h| {
        let reducers = (h.reduction(&small, Plus), h.reduction(&product, Multiplies));
        h.parallel_for(N, kernel!(|i| (0..2).for_each(|_| (reducers.0 += 1, reducers.1 *= (2 * i + 1) as u64).0)))
    })?;
    assert_eq!(by_operator.to_vec()?[0].to_bits(), by_method.to_vec()?[0].to_bits());
    assert_eq!(small.to_vec()?, [(1 + 2 * N) as u8]);
    assert_eq!(product.to_vec()?, [(0..N as u64).fold(1u64, |all, i| all.wrapping_mul((2 * i + 1).pow(2)))]);
    Ok(())
}

#[test]
fn operators_work_on_the_results_of_an_array_and_in_helpers() -> Result<()> {
    #[device]
    fn add<T: Scalar>(mut sum: Reducer<T, Plus>, sums: ArrayReducer<T, Plus>, at: usize, value: T) {
        sum += value;
        sums[at] += value;
        again(&mut sum, value);
    }

    #[device]
    fn again<T: Scalar>(sum: &mut Reducer<T, Plus>, value: T) {
        *sum += value;
    }

    let (sum, sums, masks) = (Buffer::from(vec![1]), Buffer::from(vec![100; 3]), Buffer::<Uint4>::new(2)?);
    Queue::new()?.submit(|h| {
        let (sum, sums, masks) =
            (h.reduction(&sum, Plus), h.array_reduction(&sums, Plus), h.array_reduction(&masks, BitOr));
        let kernel = kernel!(|item: NdItem<1>| {
            let mut at = item.global_id(0);
            add(sum, sums, at % 3, at);
            item.barrier();
            // The index comes first, as in Rust for any type but a primitive, and is evaluated once.
            let id = at;
            masks[std::mem::replace(&mut at, 0) % 2] |= Uint4::splat(1 << (id + at));
            sums.combine_at(at, 1000);
        });
        h.parallel_for(NdRange::new(6, 2), kernel)
    })?;
    assert_eq!((sum.to_vec()?, sums.to_vec()?), (vec![31], vec![6103, 105, 107]));
    assert_eq!(masks.to_vec()?, [0b01_0101, 0b10_1010].map(Uint4::splat));
    Ok(())
}

#[test]
fn an_operator_beyond_an_array_of_results_is_a_fault() -> Result<()> {
    let (queue, bins) = (Queue::new()?, Buffer::<u32>::new(3)?);
    let count = |h: Handler<'_>| {
        let bins = h.array_reduction(&bins, Plus);
        h.parallel_for(4, kernel!(|i| bins[i] += 1))
    };
    let place = format!("{}:{}: ", file!(), line!() - 2);
    let error = queue.submit(count)?.wait().unwrap_err();
    assert_error(&error, ErrorKind::KernelFault, &[&place, "index 3 is out of bounds for `bins` of length 3"]);
    Ok(())
}

#[device]
impl std::ops::AddAssign<Found> for Reducer<'_, u32, Gcd> {
    fn add_assign(&mut self, found: Found) {
        self.combine(6 * found.at as u32);
    }
}

impl std::ops::MulAssign<Found> for Reducer<'_, u32, Gcd> {
    fn mul_assign(&mut self, _: Found) {}
}

/// A kernel must never take an operator of the user's for `combine`.
#[test]
fn a_reducers_operator_of_ones_own_runs_if_marked_and_is_refused_if_not() -> Result<()> {
    let (queue, divisor) = (Queue::new()?, Buffer::<u32>::new(1)?);
    queue.submit(|h| {
        let divisor = h.reduction(&divisor, Gcd);
        h.parallel_for(5, kernel!(|at| divisor += Found { value: 0.0, at }))
    })?;
    assert_eq!(divisor.to_vec()?, [6]);
    let refused = queue.submit(|h| {
        let divisor = h.reduction(&divisor, Gcd);
        h.parallel_for(5, kernel!(|at| divisor *= Found { value: 0.0, at }))
    });
    assert_error(&refused.unwrap_err(), ErrorKind::KernelNotSupported, &["mark it `#[device]`"]);
    Ok(())
}
