//! The checks of lesson 9.

use super::inputs::scrambled;
use crate::runner::{Hint, Lab, Verdict, same};
use sycl_rs::{Result, prelude::*};

pub fn histogram(lab: &Lab, histogram: impl Fn(&Queue, &Buffer<u8>, &Buffer<u32>) -> Result<Event>) -> Verdict {
    let digits = Vec::from_iter(scrambled(1000, 10).map(|digit| digit as u8));
    let count = |digit| digits.iter().filter(|&&other| other == digit).count() as u32;
    lab.on_both(|queue| {
        let counts = Buffer::new(10)?;
        histogram(queue, &Buffer::from_slice(&digits), &counts)?;
        same("counts", &counts.to_vec()?, (0..10).map(count))
    })
    .hint("`+=` is a load and a store, with room for another item in between. `atomic(i).fetch_add` leaves none.")?;
    Ok(())
}

pub fn reverse(lab: &Lab, reverse: impl Fn(&Queue, &Buffer<i32>) -> Result<Event>) -> Verdict {
    lab.on_both(|queue| {
        let values = Buffer::from_iter(0..256);
        reverse(queue, &values)?;
        same("values", &values.to_vec()?, (0..256).map(|i| i / 64 * 64 + 63 - i % 64))
    })
    .hint("No item passes `item.barrier()` until its whole group has arrived there.")?;
    Ok(())
}

pub fn smooth(lab: &Lab, smooth: impl Fn(&Queue, &Buffer<i32>) -> Result<Event>) -> Verdict {
    // More values than the largest group has items, so that one group with a barrier is no way out.
    let old = Vec::from_iter(scrambled(2000, 1000).map(|value| value as i32));
    let means = old.windows(3).map(|three| three.iter().sum::<i32>() / 3);
    let new = [vec![old[0]], means.collect(), vec![old[1999]]].concat();
    lab.on_both(|queue| {
        let values = Buffer::from_slice(&old);
        smooth(queue, &values)?;
        same("values", &values.to_vec()?, new.iter().copied())
    })
    .hint("Only the end of a command orders all items. `queue.copy` the values to a new buffer, and read from that.")?;
    Ok(())
}
