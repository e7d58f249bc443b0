//! The checks of lesson 4.

use crate::runner::{Hint, Lab, Verdict, ensure, same};
use sycl_rs::{Result, prelude::*};

pub fn differences(lab: &Lab, differences: impl Fn(&Queue, &Buffer<i32>, &Buffer<i32>) -> Result<Event>) -> Verdict {
    lab.on_both(|queue| {
        let (heights, rises) = (Buffer::from_iter((0..100).map(|i| i * i)), Buffer::new(99)?);
        differences(queue, &heights, &rises)?;
        same("rises", &rises.to_vec()?, (0..99).map(|i| 2 * i + 1))
    })
    .hint("How many differences do 100 heights have, and how many work-items are there?")?;
    Ok(())
}

pub fn divide(lab: &Lab, divide: impl Fn(&Queue, &Buffer<u32>, &Buffer<u32>) -> Result<bool>) -> Verdict {
    lab.on_both(|queue| {
        let values = Buffer::from(vec![12, 20, 30]);
        ensure(divide(queue, &values, &Buffer::from(vec![3, 4, 5]))?, "It returned `false`, though no divisor is 0.")?;
        same("values", &values.to_vec()?, [4, 5, 6])?;
        ensure(!divide(queue, &values, &Buffer::from(vec![2, 0, 2]))?, "It returned `true`, though a divisor is 0.")
    })
    .hint("`Ok(event)` says that the kernel was accepted, and not that it ran well. Only the event knows that.")?;
    Ok(())
}
