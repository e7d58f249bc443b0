//! The checks of lesson 16.

use super::inputs::scrambled;
use crate::runner::{Hint, Lab, Verdict, ensure, same, total};
use sycl_rs::{Result, prelude::*};

const GROUPS: usize = 8;
const LEN: usize = 64 * GROUPS;
const DIGITS: u32 = 10;

pub fn multiply(lab: &Lab, multiply: impl Fn(&Queue, &Buffer<u32>, &Buffer<u32>) -> Result<Event>) -> Verdict {
    // They are odd, since a wrapping product of many even numbers is zero whichever are lost.
    let factors = Vec::from_iter(scrambled(LEN, 1000).map(|half| 2 * half + 3));
    let wanted = factors.iter().copied().fold(1, u32::wrapping_mul);
    lab.on_both(|queue| {
        let product = Buffer::from(vec![1]);
        multiply(queue, &Buffer::from_slice(&factors), &product)?;
        let got = product.host_read()?[0];
        ensure(got == wanted, format!("The product is {got}, but should be {wanted}."))
    })
    .hint("Items overwrite each other's products. Store with `compare_exchange`, and try again if that fails.")?;
    Ok(())
}

pub fn tally(lab: &Lab, tally: impl Fn(&Queue, &Buffer<u8>, &Buffer<u32>) -> Result<Event>) -> Verdict {
    let digits = Vec::from_iter(scrambled(LEN, DIGITS).map(|digit| digit as u8));
    let count = |digit| digits.iter().filter(|&&other| u32::from(other) == digit).count() as u32;
    let report = lab
        .on_both(|queue| {
            let counts = Buffer::new(DIGITS as usize)?;
            tally(queue, &Buffer::from_slice(&digits), &counts)?;
            same("counts", &counts.to_vec()?, (0..DIGITS).map(count))
        })
        .hint("Clear the local counts, count, and add them to the global ones, with a barrier between each two.")?;
    let atomics = total(&report).global_atomics.div_ceil(GROUPS as u64);
    ensure(atomics <= DIGITS.into(), format!("Each group makes {atomics} global atomics. {DIGITS} are enough."))
        .hint("A local accessor has `atomic(i)` too.")
}

pub fn last_group(lab: &Lab, last_group: impl Fn(&Queue, &Buffer<u32>, &Buffer<u32>) -> Result<Event>) -> Verdict {
    let values = Vec::from_iter(scrambled(LEN, 100));
    let trial = |queue: &Queue| {
        let total = Buffer::new(1)?;
        last_group(queue, &Buffer::from_slice(&values), &total)?;
        same("total", &total.to_vec()?, [values.iter().sum()])
    };
    let report = lab
        .on_checker(trial)
        .hint("Each leader must release its own sum, and the last must acquire the others. One ordering does both.")?;
    let launches: u64 = report.kernels().iter().map(|kernel| kernel.launches()).sum();
    ensure(launches == 1, format!("It takes {launches} launches. This task is to do it in one."))?;
    if !lab.device.has(Aspect::DeviceFence) {
        lab.note(format!("Only the checker ran this, since {} has no `Aspect::DeviceFence`.", lab.device));
        return Ok(());
    }
    lab.on(&lab.device, trial)
}
