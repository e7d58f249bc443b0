use sycl_rs::prelude::*;

#[derive(Clone, Copy)]
struct Pair {
    low: u32,
}

fn main() -> sycl_rs::Result<()> {
    let (queue, cells) = (Queue::new()?, Buffer::<u32>::new(4)?);
    queue.parallel_for(4, kernel!(|i| cells[i] = Pair { low: 1 }.low))?;
    Ok(())
}
