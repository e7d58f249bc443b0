use sycl_rs::prelude::*;

#[derive(Clone, Copy, DeviceCopy)]
#[repr(C)]
struct Cell {
    alive: bool,
}

fn main() {}
