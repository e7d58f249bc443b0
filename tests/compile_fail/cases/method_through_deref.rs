use sycl_rs::prelude::*;

#[device]
#[derive(Clone, Copy)]
struct Wrapper(u32);

impl std::ops::Deref for Wrapper {
    type Target = u32;

    fn deref(&self) -> &u32 {
        &self.0
    }
}

fn main() -> sycl_rs::Result<()> {
    let (queue, cells) = (Queue::new()?, Buffer::<u32>::new(4)?);
    queue.parallel_for(4, kernel!(|i| cells[i] = Wrapper(7).count_ones()))?;
    Ok(())
}
