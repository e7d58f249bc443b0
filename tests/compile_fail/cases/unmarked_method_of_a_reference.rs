use sycl_rs::prelude::*;

trait Length {
    fn len(&self) -> usize;
}

impl Length for &[u32; 2] {
    fn len(&self) -> usize {
        77
    }
}

fn main() -> sycl_rs::Result<()> {
    let (queue, cells) = (Queue::new()?, Buffer::<usize>::new(4)?);
    queue.parallel_for(4, kernel!(|i| cells[i] = (&[1u32, 2]).len()))?;
    Ok(())
}
