//! Yours to overwrite with any program from the course. `cargo playground` runs it.

use sycl_rs::prelude::*;

fn main() -> sycl_rs::Result<()> {
    let queue = Queue::new()?;
    println!("The queue is on {}.", queue.device());
    queue.parallel_for(4, kernel!(|i| println!("This is work-item {i}.")))?.wait()
}
