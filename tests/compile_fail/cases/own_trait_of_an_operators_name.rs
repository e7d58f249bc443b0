use sycl_rs::prelude::*;

trait Add<Right = Self> {
    type Output;

    fn add(self, other: Right) -> Self::Output;
}

struct Metres(u32);

#[device]
impl Add for Metres {
    type Output = u32;

    fn add(self, other: Self) -> u32 {
        self.0 - other.0
    }
}

fn main() {}
