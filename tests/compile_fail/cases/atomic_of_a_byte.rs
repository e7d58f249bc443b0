use sycl_rs::prelude::*;

fn main() -> sycl_rs::Result<()> {
    let (queue, cells) = (Queue::new()?, Buffer::<u32>::new(4)?);
    let bytes = cells.reinterpret::<u8>()?;
    queue.parallel_for(4, kernel!(|i| _ = bytes.atomic(i)))?;
    Ok(())
}
