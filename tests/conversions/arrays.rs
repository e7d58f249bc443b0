//! The `ndarray` feature.

use ndarray::{Array1, Array2, Array3, ShapeBuilder, Slice, array, s};
use sycl_rs::prelude::*;
use sycl_rs::{ErrorKind, Result};

fn block() -> Array3<usize> {
    Array3::from_shape_fn((3, 4, 5), |(i, j, k)| 100 * i + 10 * j + k)
}

#[test]
fn elements_keep_their_indices_in_every_layout() -> Result<()> {
    let slices = [
        Slice::from(..),
        Slice::from(1..),
        Slice::from(..2),
        Slice::from(1..2),
        Slice::from(2..2),
        Slice::from(..).step_by(2),
        Slice::from(..).step_by(-1),
    ];
    for order in [[0, 1, 2], [0, 2, 1], [1, 0, 2], [1, 2, 0], [2, 0, 1], [2, 1, 0]] {
        for picks in ndarray::indices([slices.len(); 3]) {
            let mut array = block().permuted_axes(order);
            array.slice_each_axis_inplace(|axis| slices[<[usize; 3]>::from(picks)[axis.axis.index()]]);
            let wanted = array.clone();

            for buffer in [Buffer::from(array.view()), Buffer::from(array)] {
                assert_eq!(buffer.to_vec()?, Vec::from_iter(wanted.iter().copied()), "{order:?}, {picks:?}");
                assert_eq!(buffer.into_ndarray()?, wanted, "{order:?}, {picks:?}");
            }
        }
    }
    Ok(())
}

#[test]
fn a_kernel_sees_the_indices_of_the_array() -> Result<()> {
    let queue = Queue::new()?;
    for array in [block(), block().reversed_axes(), block().slice_move(s![1.., ..;-2, ..]), Array3::zeros((2, 0, 2))] {
        let wanted = Array3::from_shape_fn(array.dim(), |(i, j, k)| array[[i, j, k]] + 1000 * (i + 5 * j + 25 * k));
        let buffer = Buffer::from(array);
        queue.parallel_for(buffer.shape(), kernel!(|[i, j, k]| buffer[[i, j, k]] += 1000 * (i + 5 * j + 25 * k)))?;
        assert_eq!(buffer.into_ndarray()?, wanted);
    }
    Ok(())
}

#[test]
fn lines_planes_and_broadcasts_convert() -> Result<()> {
    let line = array![1u8, 2, 3];
    assert_eq!(Buffer::from(line.clone().slice_move(s![..;-1])).to_vec()?, [3, 2, 1]);
    assert_eq!(Buffer::from(line.broadcast((2, 3)).unwrap()).to_ndarray()?, array![[1, 2, 3], [1, 2, 3]]);

    let by_columns = Buffer::from(Array2::from_shape_vec((2, 3).f(), vec![1, 2, 3, 4, 5, 6]).unwrap());
    assert_eq!((by_columns.shape(), by_columns.to_vec()?), ([2, 3], vec![1, 3, 5, 2, 4, 6]));
    assert_eq!(by_columns.sub_buffer(1..)?.into_ndarray()?, array![[2, 4, 6]]);
    Ok(())
}

#[test]
fn a_standard_layout_keeps_its_memory_both_ways() -> Result<()> {
    for rows in [0..3, 0..2, 1..3] {
        let array = block();
        let memory = array.as_ptr();
        let back = Buffer::from(array.slice_move(s![rows.clone(), .., ..])).into_ndarray()?;
        assert_eq!((back.as_ptr(), back.view()), (memory, block().slice(s![rows, .., ..])));
    }
    Ok(())
}

#[test]
fn a_copy_leaves_the_buffer_as_it_was() -> Result<()> {
    let buffer = Buffer::from(block());
    buffer.to_ndarray()?.fill(0);
    assert_eq!(buffer.into_ndarray()?, block());
    Ok(())
}

#[test]
fn host_accessors_are_views() -> Result<()> {
    let grid = Buffer::<u32, 2>::new([3, 3])?;
    grid.window([1..3, 1..3]).host_write()?.as_ndarray_mut()?.column_mut(1).fill(7);
    let held = grid.host_read()?;
    assert_eq!(held.as_ndarray()?, array![[0, 0, 0], [0, 0, 7], [0, 0, 7]]);
    assert_eq!(held.as_ndarray()?.as_ptr(), held.as_ptr());
    Ok(())
}

#[test]
fn empty_arrays_keep_their_shapes() -> Result<()> {
    assert_eq!(Buffer::from(Array1::<f32>::zeros(0)).into_ndarray()?.dim(), 0);
    for shape in [(0, 0), (0, 4), (4, 0), (0, isize::MAX as usize), (isize::MAX as usize, 0)] {
        let buffer = Buffer::from(Array2::<f64>::zeros(shape));
        assert_eq!(buffer.host_write()?.as_ndarray_mut()?.dim(), shape);
        assert_eq!(buffer.into_ndarray()?.dim(), shape);
    }
    Ok(())
}

#[test]
fn a_shape_that_ndarray_refuses_is_an_error() -> Result<()> {
    let error = Buffer::<u8, 2>::new([0, usize::MAX])?.to_ndarray().unwrap_err();
    assert!(error.kind() == ErrorKind::Invalid && error.to_string().contains("cannot have the shape [0, "), "{error}");
    Ok(())
}

#[test]
fn a_failed_writer_is_an_error() -> Result<()> {
    let buffer = Buffer::from(array![1u32, 2]);
    Queue::builder().async_handler(drop).build()?.parallel_for(2, kernel!(|i| buffer[i + 1] = 0))?;
    assert_eq!(buffer.into_ndarray().unwrap_err().root_cause().kind(), ErrorKind::KernelFault);
    Ok(())
}
