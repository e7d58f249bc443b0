//! `buffer`: the ways to make one, its elements, its views, and what it leaves behind.

use std::fmt::Debug;
use sycl_rs::prelude::*;
use sycl_rs::{Result, Shape};

#[derive(Clone, Copy, Debug, Default, PartialEq, DeviceCopy)]
#[repr(C)]
struct Mixed {
    flag: bool,
    weight: f32,
    codes: [u8; 3],
}

fn check_contents<T: DeviceCopy + Default + PartialEq + Debug>(value: T) -> Result<()> {
    let queue = Queue::new()?;
    let source = [value, T::default(), value];
    for buffer in [Buffer::from(source.to_vec()), Buffer::from_slice(&source), Buffer::from_iter(source)] {
        let target = Buffer::<T>::new(4)?;
        queue.parallel_for(3, kernel!(|i| target[i + 1] = buffer[i]))?;
        assert_eq!(target.into_vec()?, [T::default(), value, T::default(), value]);
    }
    Ok(())
}

#[test]
fn every_source_gives_its_elements_of_every_kind() -> Result<()> {
    check_contents(true)?;
    check_contents(-7i8)?;
    check_contents(u64::MAX)?;
    check_contents(Float3::splat(0.5))?;
    check_contents(Mixed { flag: true, weight: 1.5, codes: [1, 2, 3] })
}

fn check_shape<const D: usize>(shape: impl Shape<D>, sides: [usize; D]) -> Result<()> {
    let buffer = Buffer::<u32, D>::new(shape)?;
    let len: usize = sides.iter().product();
    assert_eq!((buffer.shape(), buffer.len(), buffer.is_empty()), (sides, len, len == 0));
    assert_eq!(buffer.reinterpret::<u8>()?.len(), 4 * len);
    assert_eq!(buffer.reinterpret::<f32>()?.reshape(shape)?.shape(), sides);
    Ok(())
}

#[test]
fn sizes_follow_the_shape_and_the_element() -> Result<()> {
    check_shape(5, [5])?;
    check_shape([2, 3], [2, 3])?;
    check_shape([2, 3, 4], [2, 3, 4])?;
    check_shape([2, 0, 4], [2, 0, 4])
}

#[test]
fn a_clone_is_the_same_buffer_and_outlives_the_original() -> Result<()> {
    let queue = Queue::new()?;
    let original = Buffer::from(vec![1, 2]);
    let clone = original.clone();
    assert!(clone.overlaps(&original) && !clone.overlaps(Buffer::from(vec![1, 2])));
    queue.parallel_for(2, kernel!(move |i| original[i] *= 10))?;
    assert_eq!(clone.to_vec()?, [10, 20]);
    Ok(())
}

#[test]
fn the_final_data_goes_where_it_was_told_or_nowhere() -> Result<()> {
    let queue = Queue::new()?;
    let mut first = [1, 2];
    let mut second = [0, 0];
    let mut untouched = [5, 6];
    {
        let bound = Buffer::bind(&mut first);
        let _redirected = bound.write_back_to(&mut second)?;
        let unbound = Buffer::bind(&mut untouched).unbind();
        queue.parallel_for(2, kernel!(|i| (bound[i], unbound[i]) = (bound[i] + unbound[i], 0)))?;
    }
    assert_eq!([first, second, untouched], [[6, 8], [6, 8], [5, 6]]);
    Ok(())
}
