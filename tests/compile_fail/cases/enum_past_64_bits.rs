use sycl_rs::prelude::*;

#[device]
#[derive(Clone, Copy, PartialEq)]
#[repr(u128)]
enum Wide {
    Low = 1,
    High = (1 << 64) + 1,
}

fn main() {}
