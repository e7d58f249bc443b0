use sycl_rs::prelude::*;

#[device]
trait Weight {
    fn weight(&self) -> u32 {
        1
    }
}

impl Weight for u8 {
    fn weight(&self) -> u32 {
        2
    }
}

fn main() {}
