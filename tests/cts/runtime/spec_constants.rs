//! `spec_constants`: captures that are compiled in.

use sycl_rs::Result;
use sycl_rs::prelude::*;

#[device]
#[derive(Clone, Copy)]
struct Line {
    slope: f32,
    steps: [i8; 2],
}

#[device]
impl Line {
    fn at(&self, x: usize) -> f32 {
        self.slope * f32::from(self.steps[x])
    }
}

#[test]
fn several_constants_of_any_type_have_each_launchs_own_values() -> Result<()> {
    let queue = Queue::new()?;
    let results = Buffer::<f32, 2>::new([3, 2])?;
    let settings = [(true, 0.5, 10u64), (false, -2.0, 20), (true, 0.5, 10)];
    for (row, (is_shifted, slope, shift)) in settings.into_iter().enumerate() {
        let line = Line { slope, steps: [2, -4] };
        let shift = Float2::splat(shift as f32);
        let evaluate = kernel!(
            #[specialize(is_shifted, line, shift)]
            |x| results[[row, x]] = line.at(x) + if is_shifted { shift[x] } else { 0.0 }
        );
        queue.parallel_for(2, evaluate)?;
    }
    assert_eq!(results.to_vec()?, [11.0, 8.0, -4.0, 8.0, 11.0, 8.0]);
    Ok(())
}

#[test]
fn constants_of_one_name_in_different_kernels_are_apart() -> Result<()> {
    fn generic<T: Scalar>(value: T) -> Result<T> {
        let read = kernel!(
            #[specialize(value)]
            |_| value
        );
        Queue::new()?.reduce(1, Plus, read)
    }
    assert_eq!((generic(7u8)?, generic(7.5f32)?, generic(8u8)?), (7, 7.5, 8));
    Ok(())
}

#[test]
fn a_kernel_that_is_built_ahead_holds_the_value() -> Result<()> {
    let queue = Queue::new()?;
    let cell = Buffer::<u32>::new(1)?;
    for value in [123_456, 654_321] {
        let store = kernel!(
            #[specialize(value)]
            |i| cell[i] = value
        );
        assert!(queue.compile(1, store)?.source().contains(&value.to_string()));
        queue.parallel_for(1, store)?;
        assert_eq!(cell.to_vec()?, [value]);
    }
    Ok(())
}
