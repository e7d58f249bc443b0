use sycl_rs::prelude::*;

fn main() -> sycl_rs::Result<()> {
    let (queue, greatest) = (Queue::new()?, Buffer::<usize>::new(1)?);
    queue.submit(|h| {
        let greatest = h.reduction(&greatest, Maximum);
        h.parallel_for(4, kernel!(|i| greatest += i))
    })?;
    Ok(())
}
