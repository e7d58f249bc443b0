//! The integer functions, against their definitions in 128 bits.

use sycl_rs::Result;
use sycl_rs::prelude::*;

/// Each triple of edge values, and then seeded ones of every size.
fn triples<T: Integer>() -> Vec<[T; 3]> {
    let edges = [T::ZERO, T::ONE, !T::ZERO, T::MIN, T::MAX, T::MAX >> 1, T::ONE << (T::BITS / 2)];
    let mut all = Vec::new();
    for a in edges {
        for b in edges {
            all.extend(edges.map(|c| [a, b, c]));
        }
    }
    let mut random = fastrand::Rng::with_seed(T::BITS.into());
    for _ in 0..1000 {
        all.push(std::array::from_fn(|_| random.u64(..).cast::<T>() >> random.u32(..T::BITS)));
    }
    all
}

fn exact<T: Integer>(number: T) -> i128 {
    if number < T::ZERO { number.cast::<i64>().into() } else { number.cast::<u64>().into() }
}

fn expected<T: Integer>(triple: [T; 3]) -> [T; 17] {
    let [a, b, c] = triple.map(exact);
    let saturated = |number: i128| number.clamp(exact(T::MIN), exact(T::MAX));
    let bits = triple[0].cast::<u64>() & u64::MAX >> (u64::BITS - T::BITS);
    let turn = b.rem_euclid(T::BITS.into()) as u32;
    // Only the product of two `u64`s can wrap, which leaves its bits right.
    let high = a.wrapping_mul(b) >> T::BITS;
    let results = [
        saturated(a + b),
        saturated(a - b),
        (a + b) >> 1,
        (a + b + 1) >> 1,
        a.min(b),
        a.max(b),
        a.clamp(b.min(c), b.max(c)),
        high,
        high + c,
        saturated(a.saturating_mul(b).saturating_add(c)),
        a.wrapping_mul(b),
        a.wrapping_mul(b).wrapping_add(c),
        i128::from(bits) << turn | i128::from(bits) >> (T::BITS - turn),
        a & !c | b & c,
        (bits.leading_zeros() + T::BITS - u64::BITS).into(),
        bits.trailing_zeros().min(T::BITS).into(),
        bits.count_ones().into(),
    ];
    results.map(|result| (result as u64).cast())
}

fn check<T: Integer>() -> Result<()> {
    let cases = triples::<T>();
    let inputs = Buffer::from_slice(&cases);
    let outputs = Buffer::<[T; 17]>::new(cases.len())?;
    Queue::new()?.parallel_for(
        cases.len(),
        kernel!(|i| {
            let [a, b, c] = inputs[i];
            outputs[i] = [
                a.saturating_add(b),
                a.saturating_sub(b),
                a.hadd(b),
                a.rhadd(b),
                a.min(b),
                a.max(b),
                a.clamp(b.min(c), b.max(c)),
                a.mul_hi(b),
                a.mad_hi(b, c),
                a.mad_sat(b, c),
                // These two are `mul24` and `mad24`, wherever those are defined.
                a.wrapping_mul(b),
                a.wrapping_mul(b).wrapping_add(c),
                a.rotate_left(b.cast::<u32>()),
                a.bitselect(b, c),
                a.leading_zeros().cast::<T>(),
                a.trailing_zeros().cast::<T>(),
                a.count_ones().cast::<T>(),
            ];
        }),
    )?;
    for (triple, results) in cases.into_iter().zip(outputs.to_vec()?) {
        assert_eq!(results, expected(triple), "{triple:?}");
    }
    Ok(())
}

#[test]
fn signed_integers_follow_the_definitions() -> Result<()> {
    check::<i8>()?;
    check::<i16>()?;
    check::<i32>()?;
    check::<i64>()
}

#[test]
fn unsigned_integers_follow_the_definitions() -> Result<()> {
    check::<u8>()?;
    check::<u16>()?;
    check::<u32>()?;
    check::<u64>()
}

#[test]
fn magnitudes_and_joined_halves_have_their_own_types() -> Result<()> {
    let cases = triples::<i64>();
    let inputs = Buffer::from_slice(&cases);
    let joined = Buffer::<[i64; 6]>::new(cases.len())?;
    let magnitudes = Buffer::<[u64; 6]>::new(cases.len())?;
    Queue::new()?.parallel_for(
        cases.len(),
        kernel!(|i| {
            let [a, b, _] = inputs[i];
            joined[i] = [
                (a as i8).upsample(b as u8) as i64,
                (a as u8).upsample(b as u8) as i64,
                (a as i16).upsample(b as u16) as i64,
                (a as u16).upsample(b as u16) as i64,
                (a as i32).upsample(b as u32),
                (a as u32).upsample(b as u32) as i64,
            ];
            magnitudes[i] = [
                (a as i8).unsigned_abs() as u64,
                (a as i32).unsigned_abs() as u64,
                a.unsigned_abs(),
                (a as i16).abs_diff(b as i16) as u64,
                (a as u32).abs_diff(b as u32) as u64,
                a.abs_diff(b),
            ];
        }),
    )?;
    for (([a, b, _], joined), magnitudes) in cases.into_iter().zip(joined.to_vec()?).zip(magnitudes.to_vec()?) {
        let join = |high: i64, bits: u32| high << bits | b & ((1 << bits) - 1);
        let highs =
            [a as i8 as i64, a as u8 as i64, a as i16 as i64, a as u16 as i64, a as i32 as i64, a as u32 as i64];
        assert_eq!(joined, std::array::from_fn(|at| join(highs[at], 8 << (at / 2))), "{a} and {b}");
        let differences = [exact(a as i16) - exact(b as i16), exact(a as u32) - exact(b as u32), exact(a) - exact(b)];
        let signed = [[exact(a as i8), exact(a as i32), exact(a)], differences].concat();
        assert!(magnitudes.into_iter().map(i128::from).eq(signed.into_iter().map(i128::abs)), "{a} and {b}");
    }
    Ok(())
}
