use sycl_rs::prelude::*;

trait Slots: Copy {
    fn is_empty(self) -> bool;
}

impl Slots for [u8; 2] {
    fn is_empty(self) -> bool {
        self == [0, 0]
    }
}

fn main() -> sycl_rs::Result<()> {
    let (queue, cells) = (Queue::new()?, Buffer::<u32>::new(4)?);
    queue.parallel_for(4, kernel!(|i| cells[i] = [0u8; 2].is_empty() as u32))?;
    Ok(())
}
