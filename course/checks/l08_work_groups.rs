//! The checks of lesson 8.

use super::inputs::scrambled;
use crate::runner::{Hint, Lab, Verdict, ensure, same, total};
use sycl_rs::{Result, prelude::*};

pub fn label(lab: &Lab, label: impl Fn(&Queue, &Buffer<u32>, usize) -> Result<Event>) -> Verdict {
    let labelled = |labels: &Buffer<u32>, size: usize| {
        same("labels", &labels.to_vec()?, (0..labels.len()).map(|i| (1000 * (i / size) + i % size) as u32))
    };
    lab.on_both(|queue| {
        [(1000, 64), (128, 64), (10, 64), (100, 8)].into_iter().try_for_each(|(len, size)| {
            let labels = Buffer::new(len)?;
            label(queue, &labels, size)?;
            labelled(&labels, size)
        })
    })
    .hint("Round the range up with `next_multiple_of`, and make the items past the end do nothing.")?;
    if lab.is_timing() && lab.is_solution {
        lab.at_scale(|bench| {
            let labels = Buffer::new(bench.side * bench.side)?;
            let fits = |size: &usize| bench.compares() && *size <= bench.queue.device().max_work_group_size();
            [8, 64, 256].into_iter().filter(fits).try_for_each(|size| {
                bench.run_as(format!("label, in groups of {size}"), || label(bench.queue, &labels, size))?;
                labelled(&labels, size)
            })
        })?;
    }
    Ok(())
}

pub fn butterfly(
    lab: &Lab,
    butterfly: impl Fn(&Queue, &Buffer<i32>, &Buffer<i32>, &Buffer<i32>) -> Result<Event>,
) -> Verdict {
    let report = lab.at_scale(|bench| {
        let n = bench.side * bench.side / 2;
        let (a, b) = (scrambled(n, 1000).map(|a| a as i32), scrambled(n, 77).map(|b| b as i32));
        let (pairs, out) = (a.clone().zip(b.clone()), Buffer::new(2 * n)?);
        let (a, b) = (Buffer::from_iter(a), Buffer::from_iter(b));
        bench.run(|| butterfly(bench.queue, &a, &b, &out))?;
        same("out", &out.to_vec()?, pairs.clone().map(|(a, b)| a + b).chain(pairs.map(|(a, b)| a - b)))
    })?;
    let divergent = total(&report).divergent_branches;
    ensure(divergent == 0, format!("A sub-group had to take both sides of a branch {divergent} times."))
        .hint("A sub-group is 32 consecutive ids. Let the first `n` items add, and the others subtract.")
}
