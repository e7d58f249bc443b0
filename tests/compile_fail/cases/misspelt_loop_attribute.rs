use sycl_rs::prelude::*;

fn main() {
    let sums = Buffer::from(vec![0; 4]);
    let _ = Queue::new().unwrap().parallel_for(4, kernel!(|i| {
        #[unrol]
        for step in 0..4 {
            sums[i] += step;
        }
    }));
}
