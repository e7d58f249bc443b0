use sycl_rs::prelude::*;

#[derive(Clone, Copy, DeviceCopy)]
enum Cell {
    Dead,
    Alive,
}

fn main() {}
