//! An item reads global memory that another writes in the same launch.

use super::{Answer, GROUP, group_sums, input};
use sycl_rs::Result;
use sycl_rs::prelude::*;

/// A step of Jacobi's method on a ring, with one buffer.
pub fn in_place_stencil(queue: &Queue, n: usize, cured: bool) -> Result<Answer> {
    let ((host, cells), next) = (input(n), Buffer::<u32>::new(n)?);
    let relax = kernel!(
        #[specialize(cured)]
        |i| {
            let mean = (cells[(i + n - 1) % n] + cells[(i + 1) % n]) / 2; // BUG: a neighbour may be old or new
            if cured {
                next[i] = mean;
            } else {
                cells[i] = mean; // BUG
            }
        }
    );
    queue.parallel_for(n, relax)?;
    Answer::new(if cured { &next } else { &cells }, (0..n).map(|i| (host[(i + n - 1) % n] + host[(i + 1) % n]) / 2))
}

/// Transposes a square onto itself.
pub fn in_place_transpose(queue: &Queue, n: usize, cured: bool) -> Result<Answer> {
    let ((host, values), side) = (input(n), n.isqrt());
    let (matrix, turned) = (values.reshape([side, side])?, Buffer::<u32, 2>::new([side, side])?);
    let transpose = kernel!(
        #[specialize(cured)]
        |[row, col]| {
            if cured {
                turned[[row, col]] = matrix[[col, row]];
            } else {
                matrix[[row, col]] = matrix[[col, row]]; // BUG: the opposite item may have replaced it
            }
        }
    );
    queue.parallel_for([side, side], transpose)?;
    Answer::new(if cured { &turned } else { &matrix }, (0..n).map(|i| host[i % side * side + i / side]))
}

/// The kernel is right, but its caller gives it one buffer twice.
pub fn aliased_accessors(queue: &Queue, n: usize, cured: bool) -> Result<Answer> {
    let (host, values) = input(n);
    let reversed = if cured { Buffer::new(n)? } else { values.clone() };
    queue.submit(|h| {
        let (from, to) = (h.read(&values), h.write(&reversed));
        let reverse = kernel!(|i| {
            let value = from[n - 1 - i]; // BUG: `from` and `to` are the same memory
            to[i] = value; // BUG
        });
        h.parallel_for(n, reverse)
    })?;
    Answer::new(&reversed, host.into_iter().rev())
}

/// A sum in two phases, with a barrier that is taken for one of the whole launch.
pub fn barrier_across_groups(queue: &Queue, n: usize, cured: bool) -> Result<Answer> {
    let ((host, values), sums, total) = (input(n), Buffer::<u32>::new(n / GROUP)?, Buffer::<u32>::new(1)?);
    let sum = kernel!(
        #[specialize(cured)]
        |item: NdItem<1>| {
            let own = item.group().reduce(values[item.global_id(0)], Plus);
            if item.group().leader() {
                sums[item.group_id(0)] = own; // BUG
            }
            if !cured {
                item.barrier();
                if item.global_id(0) == 0 {
                    total[0] = (0..sums.len()).map(|group| sums[group]).sum(); // BUG: other groups may not have begun
                }
            }
        }
    );
    queue.parallel_for(NdRange::new(n, GROUP), sum)?;
    if cured {
        queue.single_task(kernel!(|| total[0] = (0..sums.len()).map(|group| sums[group]).sum()))?;
    }
    Answer::new(&total, [group_sums(&host).sum()])
}
