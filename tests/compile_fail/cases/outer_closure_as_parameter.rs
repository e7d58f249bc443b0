use sycl_rs::prelude::*;

fn apply(cells: &Buffer<u32>, change: impl Fn(u32) -> u32) -> sycl_rs::Result<Event> {
    Queue::new()?.parallel_for(4, kernel!(|i| cells[i] = change(cells[i])))
}

fn main() {
    let _ = apply(&Buffer::from(vec![0; 4]), |x| x + 1);
}
