use sycl_rs::prelude::*;

#[allow(non_snake_case)]
const fn Some<T: Copy>(_: T) -> Option<T> {
    None
}

fn main() -> sycl_rs::Result<()> {
    let (queue, cells) = (Queue::new()?, Buffer::<u32>::new(4)?);
    queue.parallel_for(4, kernel!(|i| cells[i] = Some(1).unwrap_or(2)))?;
    Ok(())
}
