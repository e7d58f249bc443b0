use sycl_rs::prelude::*;

#[derive(Clone, Copy, DeviceCopy)]
struct Cell {
    age: u8,
}

fn main() {}
