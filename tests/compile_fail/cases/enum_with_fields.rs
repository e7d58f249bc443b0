use sycl_rs::prelude::*;

#[device]
#[derive(Clone, Copy, PartialEq)]
enum Shape {
    Circle(f32),
}

fn main() {}
