use sycl_rs::prelude::*;

fn main() -> sycl_rs::Result<()> {
    let (queue, cells) = (Queue::new()?, Buffer::<u32>::new(4)?);
    queue.parallel_for(4, kernel!(|i| {
        let ref mut cell = cells[i];
        *cell = 1;
    }))?;
    Ok(())
}
