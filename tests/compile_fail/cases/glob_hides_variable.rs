use sycl_rs::prelude::*;

mod sizes {
    #[allow(non_upper_case_globals)]
    pub const i: usize = 2;
}

fn main() -> sycl_rs::Result<()> {
    let (queue, cells) = (Queue::new()?, Buffer::<u32>::new(4)?);
    queue.parallel_for(4, kernel!(|i| { use sizes::*; cells[i] = 1 }))?;
    Ok(())
}
