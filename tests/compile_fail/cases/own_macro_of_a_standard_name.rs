use sycl_rs::prelude::*;

#[allow(unused_macros)]
macro_rules! debug_assert {
    ($holds:expr) => {
        assert!($holds)
    };
}

fn main() -> sycl_rs::Result<()> {
    let (queue, cells) = (Queue::new()?, Buffer::<u32>::new(4)?);
    queue.parallel_for(4, kernel!(|i| debug_assert!(cells[i] > 5)))?;
    Ok(())
}
