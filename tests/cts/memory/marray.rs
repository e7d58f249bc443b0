//! The six `marray_*` folders.

use super::assert_fault;
use super::vector_operators::assert_operators;
use std::array;
use sycl_rs::Result;
use sycl_rs::prelude::*;

#[test]
fn it_has_an_arrays_layout_and_is_made_indexed_and_captured() -> Result<()> {
    assert_eq!((size_of::<Marray<u16, 5>>(), align_of::<Marray<u16, 5>>()), (10, 2));
    const TENS: Marray<u16, 5> = Marray::splat(10);
    let captured = Marray::from_array([1u16, 2, 3, 4, 5]);
    let stored = Buffer::from(vec![captured; 5]);
    let results = on_device!(5, |i| -> Marray<u16, 5> {
        let mut own = Marray::<u16, 5>::default();
        own[i] = captured[i] + TENS[i];
        own[0] += stored[i].to_array().iter().sum::<u16>();
        stored[i][4 - i] = 0;
        own
    });
    for (i, (own, stored)) in results.into_iter().zip(stored.to_vec()?).enumerate() {
        let mut expected = [15, 0, 0, 0, 0];
        expected[i] += 11 + i as u16;
        assert_eq!(own.to_array(), expected);
        assert_eq!(stored.to_array(), array::from_fn(|at| if at == 4 - i { 0 } else { at as u16 + 1 }));
    }
    Ok(())
}

#[test]
fn arithmetic_and_its_assignments_take_any_length() -> Result<()> {
    assert_operators!(Marray<f32, 1>, [7.5], [-2.0], 4.0f32, + +=, - -=, * *=, / /=, % %=);
    assert_operators!(Marray<i32, 5>, [9, -8, 0, 100, 3], [2, 3, -4, 7, 3], 6i32, + +=, - -=, * *=, / /=, % %=);
    Ok(())
}

#[test]
fn bitwise_operators_and_their_assignments_take_any_length() -> Result<()> {
    assert_operators!(Marray<u8, 7>, [1, 2, 255, 128, 77, 0, 9], [0, 1, 2, 3, 4, 5, 7], 3u8, & &=, | |=, ^ ^=, << <<=, >> >>=);
    Ok(())
}

#[test]
fn a_long_one_is_stepped_negated_mapped_and_compared() -> Result<()> {
    const LENGTH: usize = 21;
    let results = on_device!(2, |i| -> [Marray<i64, LENGTH>; 4] {
        let mut ramp = Marray::<i64, LENGTH>::from_array(array::from_fn(|at| (at * i) as i64));
        ramp += 2;
        ramp -= 1;
        let is_large = ramp.cmpgt(Marray::splat(10));
        let facts = is_large.any() as i64 + 2 * (ramp == Marray::splat(1)) as i64;
        [
            -ramp,
            !ramp,
            Marray::select(is_large, ramp, Marray::splat(facts)),
            ramp.zip_map(is_large.map(|holds| holds as u8), |value, factor| value * factor as i64),
        ]
    });
    for (i, results) in results.into_iter().enumerate() {
        let ramp: [i64; LENGTH] = array::from_fn(|at| (at * i + 1) as i64);
        let large_or = |other| ramp.map(|value| if value > 10 { value } else { other });
        let expected = [ramp.map(|value| -value), ramp.map(|value| !value), large_or(2 - i as i64), large_or(0)];
        assert_eq!(results.map(Marray::to_array), expected);
    }
    Ok(())
}

#[test]
fn comparisons_and_logic_give_masks() -> Result<()> {
    const VALUES: [i16; 5] = [-3, 0, 1, 1, 8];
    let masks = on_device!(5, |i| -> [Marray<bool, 5>; 10] {
        let a = Marray::from_array(VALUES);
        let b = Marray::splat(VALUES[i]);
        let is_set = a.cmpne(Marray::splat(0));
        let is_less = a.cmplt(b);
        let mut assigned = is_set;
        assigned &= i > 2;
        let [either, both] = [is_set | is_less, is_set & is_less];
        [a.cmpeq(b), a.cmpne(b), is_less, a.cmple(b), a.cmpgt(b), a.cmpge(b), both, either, !is_set, assigned]
    });
    for (i, (masks, b)) in masks.into_iter().zip(VALUES).enumerate() {
        for (at, a) in VALUES.into_iter().enumerate() {
            let relations = [a == b, a != b, a < b, a <= b, a > b, a >= b];
            let logic = [a != 0 && a < b, a != 0 || a < b, a == 0, a != 0 && i > 2];
            assert_eq!(masks.map(|mask| mask[at])[..], [&relations[..], &logic].concat());
        }
    }
    Ok(())
}

#[test]
fn a_bad_index_or_divisor_is_a_fault_with_its_line() -> Result<()> {
    let queue = Queue::new()?;
    let divisors = Marray::from_array([1, 2, 0]);
    let out = Buffer::<i32>::new(4)?;
    let index = queue.parallel_for(4, kernel!(|i| out[i] = divisors[i]));
    assert_fault(index, line!() - 1, "index 3 is out of bounds for `divisors` of length 3");

    let out = Buffer::<Marray<i32, 3>>::new(1)?;
    let division = queue.single_task(kernel!(|| out[0] = 6 / divisors));
    assert_fault(division, line!() - 1, "attempt to divide by zero");
    Ok(())
}
