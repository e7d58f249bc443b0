use sycl_rs::prelude::*;

#[derive(Clone, Copy, DeviceCopy)]
#[repr(C)]
struct Pair(u32, u32);

impl Pair {
    fn total(self) -> u32 {
        self.0 + self.1
    }
}

fn main() -> sycl_rs::Result<()> {
    let (queue, cells) = (Queue::new()?, Buffer::<u32>::new(4)?);
    queue.parallel_for(4, kernel!(|i| cells[i] = Pair(1, 2).total()))?;
    Ok(())
}
