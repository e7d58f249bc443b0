use sycl_rs::prelude::*;

#[device]
fn third(x: u32) -> u32 {
    let y: u32 = x as f32 / 3.0;
    y
}

fn main() -> sycl_rs::Result<()> {
    let (queue, cells) = (Queue::new()?, Buffer::<u32>::new(4)?);
    queue.parallel_for(4, kernel!(|i| cells[i] = third(6)))?;
    Ok(())
}
