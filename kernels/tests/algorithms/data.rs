//! Every algorithm takes USM and windows as it takes buffers.

use std::sync::Arc;
use sycl_rs::prelude::*;
use sycl_rs::{ErrorKind, OnDevice, Result, Window};
use sycl_rs_kernels::*;

/// What surrounds each window. No algorithm may change it.
const MARGIN: f32 = -77.0;

fn on_device<T: DeviceCopy>(queue: &Queue, values: &[T]) -> Result<Usm<T, OnDevice>> {
    let memory = queue.malloc_device(values.len())?;
    queue.copy_from_slice(values, &memory)?;
    Ok(memory)
}

/// A matrix in the middle of a larger one, so that its rows have gaps.
struct Framed {
    whole: Usm<f32, OnDevice, 2>,
    inner: Window<f32, 2>,
}

impl Framed {
    fn new(queue: &Queue, [rows, columns]: [usize; 2], values: &[f32]) -> Result<Self> {
        let whole = queue.malloc_device((rows + 2) * (columns + 3))?.reshape([rows + 2, columns + 3])?;
        let inner = whole.window([1..rows + 1, 2..columns + 2]);
        queue.fill(&whole, MARGIN)?;
        queue.copy_from_slice(values, &inner)?;
        Ok(Self { whole, inner })
    }

    /// The inner values, once it is known that the margin is whole.
    fn values(&self) -> Result<Vec<f32>> {
        let margin = self.whole.to_vec()?.into_iter().filter(|&value| value == MARGIN).count();
        assert_eq!(margin, self.whole.len() - self.inner.len());
        self.inner.to_vec()
    }
}

fn counting(len: usize) -> Vec<f32> {
    (0..len).map(|at| (at % 7) as f32).collect()
}

#[test]
fn sequences_are_windows_of_usm() -> Result<()> {
    let queue = Queue::new()?;
    let keys = on_device(&queue, &[9, 5, 1, 4, 1, 0])?;
    let values = queue.malloc_shared::<u32>(4)?;
    let found = queue.malloc_host::<usize>(3)?;
    argmin(&queue, keys.window(1..5), found.window(..1))?;
    argmax(&queue, keys.window(2..), found.window(1..2))?;
    exclusive_scan(&queue, keys.window(1..5), 0, Plus, &values)?;
    assert_eq!(values.to_vec()?, [0, 5, 6, 10]);

    sort_pairs(&queue, keys.window(1..5), &values)?;
    assert_eq!((keys.to_vec()?, values.to_vec()?), (vec![9, 1, 1, 4, 5, 0], vec![5, 10, 6, 0]));
    sort(&queue, values.sub_buffer(1..)?)?;
    inclusive_scan(&queue, &values, Plus, values.window(..))?;
    assert_eq!(values.to_vec()?, [5, 5, 11, 21]);

    select(&queue, &values, function!(|x: u32| x > 5), keys.window(2..), found.window(2..))?;
    assert_eq!((keys.to_vec()?, found.to_vec()?), (vec![9, 1, 11, 21, 5, 0], vec![1, 1, 2]));

    sort_by(&queue, keys.window(1..5), function!(|a: u32, b: u32| b.cmp(&a)))?;
    assert_eq!(keys.to_vec()?, [9, 21, 11, 5, 1, 0]);
    let packed = on_device(&queue, &[0; 9])?;
    unique(&queue, &values, packed.window(1..5), found.window(..1))?;
    assert_eq!(packed.to_vec()?, [0, 5, 11, 21, 0, 0, 0, 0, 0]);
    reduce_by_key(&queue, &values, keys.window(2..), Plus, packed.window(..4), packed.window(5..), found.window(1..2))?;
    assert_eq!((packed.to_vec()?, found.to_vec()?), (vec![5, 11, 21, 21, 0, 16, 1, 0, 0], vec![3, 3, 2]));
    Ok(())
}

#[test]
fn a_window_with_gaps_is_reduced_and_counted() -> Result<()> {
    let queue = Queue::new()?;
    let values = counting(9 * 11);
    let matrix = Framed::new(&queue, [9, 11], &values)?;
    let results = queue.malloc_device::<f32>(3)?;
    reduce(&queue, &matrix.inner, Plus, results.window(..1))?;
    transform_reduce(&queue, &matrix.inner, function!(|x: f32| -x), Maximum, results.window(1..2))?;
    dot(&queue, &matrix.inner, &matrix.inner, results.window(2..))?;
    assert_eq!(results.to_vec()?, [values.iter().sum(), 0.0, values.iter().map(|x| x * x).sum()]);

    let counts = queue.malloc_shared::<u32>(4)?;
    histogram(&queue, &matrix.inner, -100.0..100.0, counts.window(..2))?;
    histogram_by(&queue, &matrix.inner, function!(|x: f32| usize::from(x == 0.0)), counts.window(2..))?;
    assert_eq!(counts.to_vec()?, [0, 99, 84, 15]);
    Ok(())
}

#[test]
fn a_window_with_gaps_is_written_and_its_surroundings_are_not() -> Result<()> {
    let queue = Queue::new()?;
    let (rows, columns) = (9, 35);
    let values = counting(rows * columns);
    let x = Framed::new(&queue, [rows, columns], &values)?;
    let y = Framed::new(&queue, [rows, columns], &values)?;
    axpy(&queue, 2.0, &x.inner, &y.inner)?;
    axpy(&queue, 1.0, &y.inner, &y.inner)?;
    assert_eq!(y.values()?, Vec::from_iter(values.iter().map(|x| 6.0 * x)));

    let turned = Framed::new(&queue, [columns, rows], &values)?;
    transpose(&queue, &x.inner, &turned.inner)?;
    assert_eq!(turned.values()?, Vec::from_iter((0..values.len()).map(|at| values[at % rows * columns + at / rows])));

    let expected = Buffer::<f32>::new(values.len())?;
    fill_random(&queue, 1, 5, &expected)?;
    fill_random(&queue, 1, 5, &x.inner)?;
    assert_eq!(x.values()?, expected.to_vec()?);
    Ok(())
}

#[test]
fn blocks_of_one_matrix_are_multiplied() -> Result<()> {
    let queue = Queue::new()?;
    #[rustfmt::skip]
    let matrix = on_device(&queue, &[
        1.0f32, 2.0, 5.0, 6.0, 1.0, 1.0,
        3.0,    4.0, 7.0, 8.0, 1.0, 1.0,
    ])?.reshape([2, 6])?;
    let [a, b, c] = [0, 2, 4].map(|left| matrix.window([0..2, left..left + 2]));
    gemm(&queue, 1.0, &a, &b, 100.0, &c)?;
    assert_eq!(c.to_vec()?, [119.0, 122.0, 143.0, 150.0]);
    gemm(&queue, 1.0, &a, &b, 0.0, &c)?;
    gemm(&queue, 0.0, &a, &b, 2.0, &c)?;
    assert_eq!(matrix.to_vec()?, [1.0, 2.0, 5.0, 6.0, 38.0, 44.0, 3.0, 4.0, 7.0, 8.0, 86.0, 100.0]);
    Ok(())
}

#[test]
fn windows_that_overlap_in_part_or_do_not_fit_are_refused() -> Result<()> {
    let queue = Queue::new()?;
    let line = queue.malloc_device::<f32>(16)?;
    let grid = line.reshape([4, 4])?;
    let corner = grid.window([0..2, 0..2]);
    let refusals = [
        (axpy(&queue, 1.0, &corner, grid.window([1..3, 1..3])), "overlap"),
        (axpy(&queue, 1.0, grid.window([0..2, 1..3]), &corner), "overlap"),
        (transpose(&queue, &corner, grid.window([1..3, 1..3])), "overlap"),
        (reduce(&queue, &corner, Plus, line.window(5..6)), "overlap"),
        (sort(&queue, line.window(10..20)), "does not lie within"),
    ];
    for (outcome, words) in refusals {
        let error = outcome.unwrap_err();
        assert!(error.kind() == ErrorKind::Invalid && error.to_string().contains(words), "{error}");
    }
    Ok(())
}

#[test]
fn a_buffer_may_be_behind_a_pointer_and_take_its_type_from_the_call() -> Result<()> {
    let queue = Queue::new()?;
    let mut values = [3u8, 1, 2];
    let bound = Buffer::bind(&mut values);
    let sums = Arc::new(Buffer::new(3)?);
    sort(&queue, &bound)?;
    inclusive_scan(&queue, &bound, Plus, &sums)?;
    assert_eq!(sums.to_vec()?, [1, 3, 6]);
    Ok(())
}
