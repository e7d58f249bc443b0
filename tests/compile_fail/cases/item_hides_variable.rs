use sycl_rs::prelude::*;

const LIMIT: u32 = 7;

fn main() -> sycl_rs::Result<()> {
    let (queue, cells, n) = (Queue::new()?, Buffer::<u32>::new(4)?, 1);
    queue.parallel_for(4, kernel!(|i| {
        use crate::LIMIT as n;
        cells[i] = n;
    }))?;
    Ok(())
}
