//! The relational functions of scalars.

use super::accuracy::{Operands, least_normal, operands};
use crate::numbers::{for_each_float, is_accepted, is_same, needs};
use sycl_rs::Result;
use sycl_rs::prelude::*;

fn relations<T: Float>() -> Result<()> {
    let cases = operands::<T>();
    let inputs = Buffer::from_slice(&cases);
    let orders = Buffer::<[bool; 8]>::new(cases.len())?;
    let classes = Buffer::<[bool; 5]>::new(cases.len())?;
    let choices = Buffer::<[T; 3]>::new(cases.len())?;
    let launch = Queue::new()?.parallel_for(
        cases.len(),
        kernel!(|i| {
            let Operands { x, y, n, .. } = inputs[i];
            let order = x.partial_cmp(&y);
            orders[i] =
                [x == y, x != y, x < y, x <= y, x > y, x >= y, order.is_some_and(|it| it.is_ne()), order.is_none()];
            classes[i] = [x.is_finite(), x.is_infinite(), x.is_nan(), x.is_normal(), x.is_sign_negative()];
            choices[i] = [if n < 0 { x } else { y }, x.bitselect(y, -T::ZERO), x.bitselect(y, T::ZERO)];
        }),
    );
    if !is_accepted(launch, needs::<T>()) {
        return Ok(());
    }
    let (orders, classes, choices) = (orders.to_vec()?, classes.to_vec()?, choices.to_vec()?);
    for (i, case) in cases.into_iter().enumerate() {
        let [x, y] = [case.x, case.y].map(T::cast::<f64>);
        let is_unordered = x.is_nan() || y.is_nan();
        assert_eq!(
            orders[i],
            [x == y, x != y, x < y, x <= y, x > y, x >= y, x != y && !is_unordered, is_unordered],
            "{case:?}"
        );
        let is_normal = x.is_finite() && x.abs() >= least_normal::<T>().cast();
        assert_eq!(
            classes[i],
            [x.is_finite(), x.is_infinite(), x.is_nan(), is_normal, x.is_sign_negative()],
            "{case:?}"
        );
        let chosen = [if case.n < 0 { x } else { y }, x.copysign(y), x];
        assert!(choices[i].into_iter().zip(chosen).all(|(got, wanted)| is_same(got.cast(), wanted)), "{case:?}");
    }
    Ok(())
}

for_each_float!(relations);
