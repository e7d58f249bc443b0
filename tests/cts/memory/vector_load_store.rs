//! `vector_load_store`: vectors whose lanes are neighbouring elements, in every kind of memory.

use super::assert_fault;
use sycl_rs::Result;
use sycl_rs::prelude::*;

fn ramp<T: Scalar>(count: usize) -> Vec<T> {
    (0..count).map(|at| (at % 100).cast()).collect()
}

/// Each item moves one vector from an index of its own to a slot that `shift` makes aligned or not.
pub(super) fn moves_at_any_index<T: Scalar + Lanes<N>, const N: usize>() -> Result<()> {
    const ITEMS: usize = 17;
    let values = ramp::<T>(ITEMS - 1 + N);
    let from = Buffer::from(values.clone());
    for shift in [0, 1] {
        let to = Buffer::<T>::new(ITEMS * N + shift)?;
        let move_one = kernel!(|i| Vector::<T, N>::load(&from, i).store(&mut to, N * i + shift));
        Queue::new()?.parallel_for(ITEMS, move_one)?;
        assert_eq!(to.to_vec()?, [vec![T::ZERO; shift], values.windows(N).flatten().copied().collect()].concat());
    }
    Ok(())
}

#[test]
fn every_width_and_size_of_lane_moves_at_any_index() -> Result<()> {
    moves_at_any_index::<u8, 4>()?;
    moves_at_any_index::<i8, 16>()?;
    moves_at_any_index::<i16, 8>()?;
    moves_at_any_index::<u32, 3>()?;
    moves_at_any_index::<f32, 4>()?;
    moves_at_any_index::<f32, 16>()?;
    moves_at_any_index::<i64, 2>()?;
    moves_at_any_index::<f64, 8>()
}

#[test]
fn a_sub_buffer_and_usm_start_anywhere() -> Result<()> {
    let queue = Queue::new()?;
    let whole = Buffer::from(ramp::<f32>(20));
    let usm = queue.malloc_device::<f32>(16)?;
    for start in [0, 1, 4] {
        let part = whole.sub_buffer(start..start + 16)?;
        queue.parallel_for(4, kernel!(|i| (Float4::load(&part, 4 * i) * 2.0).store(&mut usm, 4 * i)))?;
        let total = queue.reduce(8, Plus, kernel!(|i| Float2::load(&usm, 2 * i).y()))?;
        assert_eq!(total, (0..8).map(|i| 2 * (start + 2 * i + 1)).sum::<usize>() as f32);
    }
    Ok(())
}

#[test]
fn lanes_lie_along_the_last_dimension() -> Result<()> {
    let cube = Buffer::from(ramp::<i32>(30)).reshape([2, 3, 5])?;
    let grid = Buffer::<i32, 2>::new([3, 7])?;
    Queue::new()?.submit(|h| {
        let cube = h.read(&cube);
        let inner = h.write(grid.window([1..3, 2..6]));
        h.parallel_for(2, kernel!(|row| Int4::load(&cube, [row, 2, row]).store(&mut inner, [row, 0])))
    })?;
    assert_eq!(grid.to_vec()?, [[0; 7], [0, 0, 10, 11, 12, 13, 0], [0, 0, 26, 27, 28, 29, 0]].concat());
    Ok(())
}

#[test]
fn local_memory_takes_vectors_and_gives_numbers() -> Result<()> {
    let values = Buffer::from(ramp::<f32>(64));
    let queue = Queue::new()?;
    // Rows of five leave all but the first misaligned.
    for width in [4, 5] {
        let transposed = Buffer::<f32>::new(64)?;
        queue.submit(|h| {
            let tile = h.local::<f32, 2>([4, width]);
            let transpose = kernel!(|item: NdItem<1>| {
                let me = item.local_id(0);
                Float4::load(&values, 4 * item.global_id(0)).store(&mut tile, [me, 0]);
                item.barrier();
                let column = Float4::from_array(std::array::from_fn(|row| tile[[row, me]]));
                (column + Float4::load(&tile, [3 - me, 0])).store(&mut transposed, 4 * item.global_id(0));
            });
            h.parallel_for(NdRange::new(16, 4), transpose)
        })?;
        let expected = |at: usize| {
            let [first, row, column] = [at / 16 * 16, at / 4 % 4, at % 4];
            ((first + 4 * column + row) + (first + 4 * (3 - row) + column)) as f32
        };
        assert_eq!(transposed.to_vec()?, Vec::from_iter((0..64).map(expected)));
    }
    Ok(())
}

#[device]
fn swap_pairs(values: &mut [u16], at: usize) {
    Ushort4::load(values, at).swizzle([1, 0, 3, 2]).store(values, at);
}

#[test]
fn one_helper_serves_the_host_private_arrays_slices_and_elements() -> Result<()> {
    let mut on_host = [0, 1, 2, 3, 4, 5];
    swap_pairs(&mut on_host, 1);
    assert_eq!(on_host, [0, 2, 1, 4, 3, 5]);

    let line = Buffer::from(ramp::<u16>(8));
    let rows = Buffer::from(vec![[0, 1, 2, 3, 4, 5]]);
    let own = on_device!(1, |i| -> [u16; 6] {
        let mut own = [0, 1, 2, 3, 4, 5];
        swap_pairs(&mut own, i + 1);
        swap_pairs(&mut line[2..], i + 1);
        swap_pairs(&mut rows[0], i + 1);
        own
    });
    assert_eq!(own, [on_host]);
    assert_eq!(rows.to_vec()?, [on_host]);
    assert_eq!(line.to_vec()?, [0, 1, 2, 4, 3, 6, 5, 7]);
    Ok(())
}

#[test]
fn the_memory_may_be_chosen_at_run_time() -> Result<()> {
    const TABLE: [i32; 3] = [7, 8, 9];
    let a = Buffer::from(vec![1, 2, 3]);
    let b = Buffer::from(vec![10, 20, 30, 40]);
    let pairs = on_device!(2, |i| -> [Int2; 2] {
        let slice: &[i32] = if i == 0 { &b[1..] } else { &TABLE };
        let accessor = if i == 0 { a } else { b };
        [Int2::load(slice, 1), Int2::load(&accessor, 1)]
    });
    assert_eq!(pairs, [[Int2::new(30, 40), Int2::new(2, 3)], [Int2::new(8, 9), Int2::new(20, 30)]]);
    Ok(())
}

#[test]
fn a_vector_and_a_number_at_one_index_see_each_other() -> Result<()> {
    let cells = Buffer::from(vec![1u32, 2, 3, 4]);
    let seen = on_device!(1, |i| -> [u32; 3] {
        let before = Uint4::load(&cells, i).sum();
        cells[i + 2] = 30;
        let between = Uint4::load(&cells, i).sum() + Uint2::load(&cells, i).sum() + cells[i];
        Uint2::splat(100).store(&mut cells, i + 1);
        [before, between, cells[i + 2]]
    });
    assert_eq!(seen, [[10, 41, 100]]);
    Ok(())
}

#[test]
fn a_recorded_graph_does_not_take_a_vector_for_an_items_own_element() -> Result<()> {
    const COUNT: usize = 4096;
    let queue = Queue::new()?;
    let ids = Buffer::<u32>::new(COUNT + 1)?;
    let sums = Buffer::<u32>::new(COUNT)?;
    let graph = queue.record(|queue| {
        queue.parallel_for(COUNT, kernel!(|i| ids[i] = i as u32))?;
        queue.parallel_for(COUNT, kernel!(|i| sums[i] = Uint2::load(&ids, i).sum()))?;
        Ok(())
    })?;
    queue.replay(&graph)?;
    let last = COUNT as u32 - 1;
    assert_eq!(sums.to_vec()?, Vec::from_iter((0..last).map(|i| 2 * i + 1).chain([last])));
    Ok(())
}

#[test]
fn a_short_access_is_a_fault_with_its_line() -> Result<()> {
    let queue = Queue::new()?;
    let values = Buffer::from(ramp::<f32>(6));
    let message =
        |index: &str, size: &str| format!("vector of 4 lanes at index {index} is out of bounds for memory of {size}");
    for at in [3, 6, usize::MAX - 1] {
        let out = Buffer::<Float4>::new(1)?;
        let load = queue.single_task(kernel!(|| out[0] = Float4::load(&values, at)));
        assert_fault(load, line!() - 1, &message(&at.to_string(), "length 6"));
    }

    let out = Buffer::<f32>::new(8)?;
    let in_slice = queue.single_task(kernel!(|| Float4::splat(1.0).store(&mut out[2..5], 0)));
    assert_fault(in_slice, line!() - 1, &message("0", "length 3"));

    let grid = Buffer::<f32, 2>::new([2, 5])?;
    let past_row = queue.single_task(kernel!(|| Float4::splat(1.0).store(&mut grid, [0, 2])));
    assert_fault(past_row, line!() - 1, &message("[0, 2]", "shape [2, 5]"));

    let out = Buffer::<Float4>::new(2)?;
    let in_array = queue.parallel_for(2, kernel!(|i| out[i] = Float4::load(&[1.0; 4], i)));
    assert_fault(in_array, line!() - 1, &message("1", "length 4"));
    Ok(())
}

#[test]
fn a_short_access_in_a_loop_between_barriers_is_skipped() -> Result<()> {
    let values = Buffer::from(ramp::<f32>(3));
    let starts = Buffer::from(vec![0usize, 1 << 40]);
    let out = Buffer::<f32>::new(8)?;
    let first_line = line!();
    let kernel = kernel!(|item: NdItem<1>| {
        let mut sum = Float4::splat(0.0);
        for turn in 0..starts.len() {
            sum += Float4::load(&values, starts[turn]);
        }
        item.barrier();
        sum.store(&mut out, 4 * item.local_id(0));
    });
    assert_fault(Queue::new()?.parallel_for(NdRange::new(2, 2), kernel), first_line + 4, "at index 0 is out of bounds");
    Ok(())
}

#[test]
#[should_panic(expected = "a vector of 2 lanes at index 2 is out of bounds for memory of length 3")]
fn a_short_access_on_the_host_panics() {
    Int2::load(&[1, 2, 3], 2);
}

#[device]
fn add_pair(from: &Usm<f32, sycl_rs::OnHost>, to: &mut Buffer<f32, 2>, row: usize) {
    (Float2::load(from, row) + Float2::load(&to, [row, 1])).store(to, [row, 1]);
}

#[device]
struct Samples {
    values: sycl_rs::Window<f32>,
}

#[test]
fn a_helper_and_a_struct_may_hold_the_memory() -> Result<()> {
    let queue = Queue::new()?;
    let from = Usm::from(ramp::<f32>(4));
    let to = Buffer::from(vec![10.0f32; 6]).reshape([2, 3])?;
    queue.parallel_for(2, kernel!(|row| add_pair(&from, &mut to, row)))?;
    let samples = Samples { values: from.window(1..) };
    queue.parallel_for(2, kernel!(|row| to[[row, 0]] = Float2::load(&samples.values, row).sum()))?;
    assert_eq!(to.to_vec()?, [3.0, 10.0, 11.0, 5.0, 11.0, 12.0]);
    Ok(())
}

#[test]
#[should_panic = "only a kernel"]
fn the_host_cannot_load_from_a_buffer() {
    Float2::load(&Buffer::from(ramp::<f32>(2)), 0);
}
