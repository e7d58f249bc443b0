//! Code and memory as values: `function!`, and structs and arrays that hold buffers.

use super::assert_refused;
use sycl_rs::prelude::*;
use sycl_rs::{DeviceValue, Function, Result};

fn tabulate<T: DeviceCopy>(count: usize, f: impl Function<usize, T>) -> Result<Vec<T>> {
    let table = Buffer::new(count)?;
    Queue::new()?.parallel_for(count, kernel!(|i| table[i] = f.call(i)))?;
    table.to_vec()
}

#[test]
fn a_function_captures_values_buffers_and_functions() -> Result<()> {
    let offset = 10;
    let table = Buffer::from(vec![5, 6, 7]);
    let shift = function!(|x: i32| x + offset);
    let join = function!(|a: i32, b: i32| 100 * a + b);
    assert_eq!(shift.call(1), 11);
    assert_eq!(tabulate(2, function!(|i: usize| shift.call(i as i32)))?, [10, 11]);
    assert_eq!(tabulate(2, function!(|i: usize| join.call((table[i], table[i + 1]))))?, [506, 607]);
    Ok(())
}

#[test]
fn a_function_joins_a_reduction() -> Result<()> {
    let farthest = function!(|a: i32, b: i32| if b.abs() > a.abs() { b } else { a });
    assert_eq!(Queue::new()?.reduce(1000, farthest, kernel!(|i| 300 - i as i32))?, -699);
    Ok(())
}

#[device]
struct Sparse {
    starts: Buffer<usize>,
    columns: Buffer<u32>,
    values: Buffer<f32>,
}

#[device]
impl Sparse {
    fn row(&self, row: usize) -> impl Iterator<Item = (usize, f32)> {
        let entries = self.starts[row]..self.starts[row + 1];
        self.columns[entries.clone()]
            .iter()
            .zip(&self.values[entries])
            .map(|(&column, &value)| (column as usize, value))
    }

    fn double(&self, entry: usize) {
        self.values[entry] *= 2.0;
    }
}

#[device]
fn times(matrix: &Sparse, row: usize, vector: &Buffer<f32>) -> f32 {
    matrix.row(row).map(|(column, value)| value * vector[column % vector.len()]).sum()
}

#[test]
fn a_struct_of_buffers_has_methods() -> Result<()> {
    let queue = Queue::new()?;
    let matrix =
        Sparse { starts: vec![0, 2, 3].into(), columns: vec![0, 2, 1].into(), values: vec![1.0, 2.0, 3.0].into() };
    let vector = Buffer::from(vec![1.0, 10.0, 100.0]);
    let result = Buffer::<f32>::new(2)?;
    queue.parallel_for(3, kernel!(|i| matrix.double(i)))?;
    queue.parallel_for(2, kernel!(|i| result[i] = times(&matrix, i, &vector)))?;
    assert_eq!(result.to_vec()?, [402.0, 60.0]);

    let borrowed = (&matrix, &vector);
    let (matrix, vector) = borrowed;
    assert_eq!(queue.reduce(2, Plus, kernel!(|i| times(matrix, i, vector)))?, 462.0);
    Ok(())
}

#[device]
fn put(to: &mut Buffer<u32>, i: usize, value: u32) {
    to[i] = value;
}

#[device]
fn clear(cells: &mut Usm<u32, sycl_rs::OnDevice>, i: usize) {
    cells[i] = 0;
}

#[device]
fn put_doubled(from: &Buffer<u32>, to: &mut Buffer<u32>, i: usize) {
    put(to, i, 2 * from[i]);
}

#[test]
fn a_helper_borrows_a_buffer_mutably() -> Result<()> {
    let queue = Queue::new()?;
    let (values, doubled) = (Buffer::from(vec![1, 2, 3]), queue.malloc_device::<u32>(3)?);
    queue.parallel_for(3, kernel!(|i| put_doubled(&values, &mut doubled, i)))?;
    assert_eq!(doubled.to_vec()?, [2, 4, 6]);
    queue.single_task(kernel!(|| clear(&mut doubled, 1)))?;
    assert_eq!(doubled.to_vec()?, [2, 0, 6]);
    let same = values.clone();
    queue.parallel_for(3, kernel!(|i| put_doubled(&values, &mut same, i)))?;
    assert_eq!(values.to_vec()?, [2, 4, 6]);
    Ok(())
}

#[test]
#[allow(clippy::too_many_arguments, reason = "the subject of the test")]
fn a_buffer_can_come_late_among_many_arguments() -> Result<()> {
    #[device]
    fn last(_: u8, _: u8, _: u8, _: u8, _: u8, _: u8, _: u8, _: u8, _: u8, _: u8, _: u8, _: u8, of: &Buffer<u8>) -> u8 {
        of[of.len() - 1]
    }

    let values = Buffer::from(vec![1u8, 7]);
    assert_eq!(Queue::new()?.reduce(1, Plus, kernel!(|_| last(0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, &values)))?, 7);
    Ok(())
}

#[device]
#[derive(Clone, Copy)]
struct Mirror<'h> {
    values: Accessor<'h, u32>,
    tile: LocalAccessor<'h, u32>,
    added: u32,
}

#[device]
impl Mirror<'_> {
    fn run(self, item: NdItem<1>) {
        self.tile[item.local_id(0)] = self.values[item.global_id(0)];
        item.barrier();
        self.values[item.global_id(0)] = self.tile[self.tile.len() - 1 - item.local_id(0)] + self.added;
    }
}

#[test]
fn a_functor_holds_accessors() -> Result<()> {
    let values = Buffer::from(vec![1, 2, 3, 4]);
    Queue::new()?.submit(|h| {
        let mirror = Mirror { values: h.read_write(&values), tile: h.local(2), added: 10 };
        h.parallel_for(NdRange::new(4, 2), kernel!(|item: NdItem<1>| mirror.run(item)))
    })?;
    assert_eq!(values.to_vec()?, [12, 11, 14, 13]);
    Ok(())
}

#[test]
#[rustfmt::skip]
fn an_array_holds_buffers() -> Result<()> {
    let levels = [Buffer::from(vec![1, 2]), Buffer::from(vec![10, 20, 30]), Buffer::from(vec![0; 3])];
    Queue::new()?.parallel_for(2, kernel!(|i| levels[2][i] = levels[i][1] + levels[i].len()))?;
    assert_eq!(levels[2].to_vec()?, [4, 23, 0]);

    let absent: Option<Buffer<u32>> = None;
    assert_refused(Queue::new()?.single_task(kernel!(|| _ = absent.is_some())), "could hold a buffer and does not");
    Ok(())
}

#[test]
fn a_generic_capture_needs_one_bound() -> Result<()> {
    fn count<T: DeviceValue + PartialEq>(values: [T; 3], wanted: T) -> Result<usize> {
        Queue::new()?.reduce(3, Plus, kernel!(|i| usize::from(values[i] == wanted)))
    }
    assert_eq!(count([Some('a'), None, Some('a')], Some('a'))?, 2);
    assert_eq!(count([&1, &2, &3], &2)?, 1);
    Ok(())
}

#[device]
fn parabola(x: i32) -> i32 {
    x * x - 9
}

#[device]
fn over_range(first: impl Fn(i32) -> i32, join: impl Fn(i32, i32) -> i32, end: i32) -> i32 {
    (0..end).map(first).fold(0, join)
}

#[test]
fn a_function_is_an_argument_unless_a_variable_has_its_name() -> Result<()> {
    let queue = Queue::new()?;
    assert_eq!(queue.reduce(1, Plus, kernel!(|_| over_range(parabola, i32::wrapping_add, 3)))?, -22);
    assert_like_rust!(6, |i| -> i32 { over_range(self::parabola, i32::min, i as i32) });
    let (parabola, _) = (4, ());
    assert_eq!(queue.reduce(1, Plus, kernel!(|_| over_range(i32::abs, i32::max, parabola)))?, 3);
    Ok(())
}
