//! `f16` and `bf16`, which is the extension `oneapi_bfloat16`. Their maths is in `math_builtin_api`.

use sycl_rs::prelude::*;
use sycl_rs::{Result, bf16, f16};

/// The same tests for each type, since the `half` crate's own methods belong to no trait.
macro_rules! tests {
    ($($module:ident: $half:ident;)*) => {$(
        mod $module {
            use crate::numbers::{is_accepted, is_same};
            use std::array::from_fn;
            use sycl_rs::prelude::*;
            use sycl_rs::{Result, $half};

            const ALL: usize = 1 << 16;

            #[derive(Clone, Copy, DeviceCopy)]
            #[repr(C)]
            struct Weighted {
                tag: u8,
                weights: [$half; 2],
            }

            fn seeded(count: usize, seed: u64) -> Vec<$half> {
                let mut random = fastrand::Rng::with_seed(seed);
                Vec::from_iter((0..count).map(|_| $half::from_bits(random.u16(..))))
            }

            #[track_caller]
            fn assert_same(got: &[$half], wanted: &[$half], case: impl std::fmt::Debug) {
                let are_same = got.len() == wanted.len() && got.iter().zip(wanted).all(|(&a, &b)| is_same(a, b));
                assert!(are_same, "{got:?} is not {wanted:?}, for {case:?}");
            }

            /// Each positive number, the next, and the tie between them. Infinity counts as the number after the greatest.
            fn ties() -> impl Iterator<Item = ($half, $half, f64)> {
                (0..$half::INFINITY.to_bits()).map(|bits| {
                    let [below, above] = [bits, bits + 1].map($half::from_bits);
                    let neighbour = if above.is_finite() { above } else { $half::from_bits(bits - 1) };
                    (below, above, below.to_f64() + (neighbour.to_f64() - below.to_f64()).abs() / 2.0)
                })
            }

            fn even(below: $half, above: $half) -> $half {
                if below.to_bits() % 2 == 0 { below } else { above }
            }

            #[device]
            fn operate(a: $half, b: $half) -> [$half; 12] {
                let mut updated = a;
                updated *= b;
                updated -= $half::ONE;
                let total = [a, b, $half::PI].iter().sum::<$half>();
                let product = [a, b, $half::E].into_iter().product::<$half>();
                [a + b, a - b, a * b, a / b, a % b, -a, a.min(b), a.max(b), a.signum(), updated, total, product]
            }

            #[test]
            fn operators_give_the_bits_of_the_half_crate() -> Result<()> {
                let mut left = seeded(5000, 1);
                let mut right = seeded(5000, 2);
                left.extend([$half::ZERO, $half::NEG_ZERO, $half::INFINITY, $half::MAX]);
                right.extend([$half::NEG_ZERO, $half::ZERO, $half::NEG_INFINITY, $half::MAX]);
                let (a, b) = (Buffer::from_slice(&left), Buffer::from_slice(&right));
                let results = Buffer::new(left.len())?;
                let orders = Buffer::<i8>::new(left.len())?;
                Queue::new()?.parallel_for(left.len(), kernel!(|i| {
                    results[i] = operate(a[i], b[i]);
                    orders[i] = a[i].total_cmp(&b[i]) as i8;
                }))?;
                for (((a, b), got), order) in left.into_iter().zip(right).zip(results.to_vec()?).zip(orders.to_vec()?) {
                    let in_f32 = |result: f32| $half::from_f32(result);
                    let total = in_f32(a.to_f32() + b.to_f32() + $half::PI.to_f32());
                    let product = in_f32(a.to_f32() * b.to_f32() * $half::E.to_f32());
                    let wanted = [a + b, a - b, a * b, a / b, a % b, -a, a.min(b), a.max(b), a.signum()];
                    assert_same(&got, &[&wanted[..], &[a * b - $half::ONE, total, product]].concat(), (a, b));
                    assert_eq!(order, a.total_cmp(&b) as i8, "{a} and {b}");
                }
                Ok(())
            }

            #[test]
            fn every_value_converts_to_other_types() -> Result<()> {
                let singles = Buffer::<f32>::new(ALL)?;
                let integers = Buffer::<[i64; 4]>::new(ALL)?;
                Queue::new()?.parallel_for(ALL, kernel!(|i| {
                    let half = $half::from_le_bytes((i as u16).to_le_bytes());
                    singles[i] = f32::from(half);
                    integers[i] = [half.cast::<u8>() as i64, half.cast::<i32>() as i64, half.cast::<i64>(), half.to_bits() as i64];
                }))?;
                for (bits, (single, integers)) in (0..=u16::MAX).zip(singles.to_vec()?.into_iter().zip(integers.to_vec()?)) {
                    let wanted = $half::from_bits(bits).to_f32();
                    assert!(is_same(single, wanted), "{bits:#x} is not {single}");
                    assert_eq!(integers, [wanted as u8 as i64, wanted as i32 as i64, wanted as i64, bits.into()]);
                }
                Ok(())
            }

            /// Rounding to an `f32` first would take the neighbours of a tie for the tie itself.
            #[test]
            fn floats_round_once() -> Result<()> {
                let middles = Buffer::from_iter(ties().map(|(_, _, tie)| tie));
                let singles = Buffer::from_iter(ties().map(|(_, _, tie)| tie as f32));
                let results = Buffer::<[$half; 3]>::new(middles.len())?;
                let check = || -> Result<()> {
                    for ((below, above, tie), got) in ties().zip(results.to_vec()?) {
                        assert_same(&got, &[below, even(below, above), -above], tie);
                    }
                    Ok(())
                };
                let queue = Queue::new()?;
                queue.parallel_for(results.len(), kernel!(|i| {
                    results[i] = [singles[i].next_down(), singles[i], -singles[i].next_up()].map(|x| $half::from_f32(x));
                }))?;
                check()?;
                let launch = queue.parallel_for(results.len(), kernel!(|i| {
                    results[i] = [middles[i].next_down(), middles[i], -middles[i].next_up()].map(|x| x.cast::<$half>());
                }));
                if is_accepted(launch, &[Aspect::Fp64]) { check() } else { Ok(()) }
            }

            #[test]
            fn integers_round_once() -> Result<()> {
                let cases = Vec::from_iter(ties().filter(|&(_, _, tie)| tie.fract() == 0.0 && tie < u64::MAX as f64));
                let middles = Buffer::from_iter(cases.iter().map(|&(_, _, tie)| tie as u64));
                let results = Buffer::<[[$half; 3]; 4]>::new(cases.len())?;
                Queue::new()?.parallel_for(cases.len(), kernel!(|i| {
                    let around = [middles[i] - 1, middles[i], middles[i] + 1];
                    results[i] = [
                        around.map(|x| x.cast::<$half>()),
                        around.map(|x| -(x as i64).wrapping_neg().cast::<$half>()),
                        around.map(|x| (x as u32).cast::<$half>()),
                        around.map(|x| -(x as i32).wrapping_neg().cast::<$half>()),
                    ];
                }))?;
                for ((below, above, tie), rows) in cases.into_iter().zip(results.to_vec()?) {
                    for (got, limit) in rows.into_iter().zip([u64::MAX, i64::MAX as u64, u32::MAX.into(), i32::MAX as u64]) {
                        if (tie as u64) < limit {
                            assert_same(&got, &[below, even(below, above), above], tie);
                        }
                    }
                }
                Ok(())
            }

            /// The product is a tie, which a term that an `f32` would lose must break.
            #[test]
            fn mul_add_rounds_once() -> Result<()> {
                let factor = $half::from_f32(1.5);
                let is_tie = |x: &$half| ties().any(|(_, _, tie)| tie == 1.5 * x.to_f64());
                let first = $half::from_f32(1024.0).to_bits();
                let cases = Vec::from_iter((first..first + 16).map($half::from_bits).filter(is_tie));
                assert_eq!(cases.len(), 8);
                let inputs = Buffer::from_slice(&cases);
                let results = Buffer::<[$half; 2]>::new(cases.len())?;
                let tiny = $half::MIN_POSITIVE_SUBNORMAL;
                Queue::new()?.parallel_for(cases.len(), kernel!(|i| {
                    results[i] = [inputs[i].mul_add(factor, -tiny), inputs[i].mul_add(factor, tiny)];
                }))?;
                for (x, got) in cases.into_iter().zip(results.to_vec()?) {
                    let (below, above, _) = ties().find(|&(_, _, tie)| tie == 1.5 * x.to_f64()).unwrap();
                    assert_same(&got, &[below, above], x);
                }
                Ok(())
            }

            /// Only a long launch runs in vectors.
            #[test]
            fn a_long_launch_gives_the_same_bits() -> Result<()> {
                let inputs = seeded((1 << 19) + 3, 3);
                let values = Buffer::from_slice(&inputs);
                let scale = $half::E;
                Queue::new()?.parallel_for(inputs.len(), kernel!(|i| values[i] = (scale * -values[i] + $half::ONE).abs()))?;
                for (x, got) in inputs.into_iter().zip(values.to_vec()?) {
                    assert_same(&[got], &[(scale * -x + $half::ONE).abs()], x);
                }
                Ok(())
            }

            #[test]
            fn they_stay_themselves_in_structs_options_and_references() -> Result<()> {
                let cells = Buffer::from(vec![Weighted { tag: 0, weights: [$half::ONE, $half::PI] }; 2]);
                Queue::new()?.parallel_for(2, kernel!(|i| {
                    let weights = &cells[i].weights;
                    let greatest = weights.iter().max_by(|a, b| a.total_cmp(b)).filter(|weight| weight.is_finite());
                    let chosen = if i == 0 { greatest.copied() } else { None };
                    let changed = chosen.unwrap_or(-weights[0]);
                    cells[i].weights[i] = changed;
                    cells[i].tag = chosen.is_some() as u8;
                }))?;
                let got = Vec::from_iter(cells.to_vec()?.into_iter().map(|cell| (cell.tag, cell.weights)));
                assert_eq!(got, [(1, [$half::PI; 2]), (0, [$half::ONE, $half::NEG_ONE])]);
                Ok(())
            }

            #[test]
            fn constants_need_no_doubles() -> Result<()> {
                let results = Buffer::<[$half; 4]>::new(1)?;
                let constants = kernel!(|| {
                    results[0] = [0.1f64.cast::<$half>(), $half::from_f32(0.1), $half::from(3u8), $half::default()];
                });
                Queue::new()?.single_task(constants)?;
                assert_same(&results.to_vec()?[0], &[0.1, 0.1, 3.0, 0.0].map($half::from_f32), "constants");
                Ok(())
            }

            fn vectors<const N: usize>() -> Result<()>
            where
                $half: Lanes<N>,
            {
                let lanes = seeded(64 * N, N as u64);
                let cases = Vec::from_iter(lanes.chunks(N).map(|lanes| Vector::<$half, N>::from_array(from_fn(|at| lanes[at]))));
                let scale = cases[0];
                let values = Buffer::from_slice(&cases);
                Queue::new()?.parallel_for(cases.len(), kernel!(|i| {
                    let mut vector = (values[i] * scale + $half::ONE).abs().sqrt().max(-scale);
                    vector[i % N] = values[i][0];
                    values[i] = vector;
                }))?;
                for (i, (vector, got)) in cases.into_iter().zip(values.to_vec()?).enumerate() {
                    let mut wanted: [$half; N] = from_fn(|at| (vector[at] * scale[at] + $half::ONE).abs().sqrt().max(-scale[at]));
                    wanted[i % N] = vector[0];
                    assert_same(&got.to_array(), &wanted, vector);
                }
                Ok(())
            }

            #[test]
            fn vectors_go_lane_by_lane() -> Result<()> {
                vectors::<2>()?;
                vectors::<3>()?;
                vectors::<16>()
            }

            /// The sums are small enough to be exact in any order.
            #[test]
            fn groups_exchange_reduce_and_scan_them() -> Result<()> {
                const GROUP: usize = 40;
                let number = |at: usize| (at % 7) as i8 - 2;
                let values = Buffer::from_iter((0..GROUP).map(|at| $half::from(number(at))));
                let results = Buffer::<[$half; 7]>::new(GROUP)?;
                Queue::new()?.submit(|h| {
                    let tile = h.local::<$half, 1>(GROUP);
                    h.parallel_for(NdRange::new(GROUP, GROUP), kernel!(|item: NdItem<1>| {
                        let (me, group, sub_group) = (item.local_id(0), item.group(), item.sub_group());
                        let own = values[me];
                        tile[me] = own;
                        item.barrier();
                        results[me] = [
                            tile[GROUP - 1 - me],
                            group.broadcast(own, 5),
                            sub_group.permute_by_xor(own, 1),
                            group.reduce(own, Plus),
                            group.inclusive_scan(own, Plus),
                            group.exclusive_scan(own, Maximum),
                            sub_group.reduce(own, Minimum),
                        ];
                    }))
                })?;
                for (me, got) in results.to_vec()?.into_iter().enumerate() {
                    let sum = |end| (0..end).map(number).sum::<i8>();
                    let greatest = (0..me).map(number).max().map_or($half::NEG_INFINITY, $half::from);
                    let wanted = [number(GROUP - 1 - me), number(5), number(me ^ 1), sum(GROUP), sum(me + 1)].map($half::from);
                    assert_same(&got, &[&wanted[..], &[greatest, $half::from(-2i8)]].concat(), me);
                }
                Ok(())
            }
        }
    )*};
}

tests! {
    of_f16: f16;
    of_bf16: bf16;
}

#[device]
trait Real: Copy + std::ops::Mul<Output = Self> {
    const QUARTER: Self;
}

#[device]
impl Real for f16 {
    const QUARTER: Self = f16::from_f32_const(0.25);
}

#[device]
impl Real for bf16 {
    const QUARTER: Self = bf16::from_f32_const(0.25);
}

#[device]
fn quarter_of<T: Real>(number: T) -> T {
    number * T::QUARTER
}

#[test]
fn a_users_trait_may_have_a_constant_that_is_a_half() -> Result<()> {
    let numbers = Buffer::from(vec![48.0f32]);
    let kernel = kernel!(|| numbers[0] = quarter_of(quarter_of(numbers[0].cast::<f16>()).cast::<bf16>()).cast());
    Queue::new()?.single_task(kernel)?;
    assert_eq!(numbers.to_vec()?, [3.0]);
    Ok(())
}

/// As a half, a partial sum of ones would stop growing at 256.
#[test]
fn a_long_sum_is_rounded_once() -> Result<()> {
    let queue = Queue::new()?;
    assert_eq!(queue.reduce(30_000, Plus, kernel!(|_| bf16::ONE))?, bf16::from_f32(30_000.0));
    let sums = Buffer::from(vec![Half2::splat(f16::from_f32(100.0))]);
    queue.submit(|h| {
        let sum = h.reduction(&sums, Plus);
        h.parallel_for(
            NdRange::new(4, 2),
            kernel!(|_item: NdItem<1>| {
                for _ in 0..5000 {
                    sum.combine(Half2::new(f16::ONE, f16::ZERO));
                }
            }),
        )
    })?;
    assert_eq!(sums.to_vec()?[0].to_array(), [20_100.0, 100.0].map(f16::from_f32));
    Ok(())
}
