use sycl_rs::prelude::*;

fn main() {
    let _ = function!(#[contract] |x: f32| x * x + 1.0);
}
