//! `accessor_placeholder`, and `usm`'s pointer arithmetic: windows that are made outside a command group.

use super::assert_fails;
use sycl_rs::prelude::*;
use sycl_rs::{ErrorKind, Function, OnDevice, Result, Window};

#[test]
fn a_kernel_captures_a_window_of_any_dimension() -> Result<()> {
    let queue = Queue::new()?;
    let all = queue.malloc_shared::<usize>(24)?;
    let line = all.window(22..);
    let plane = &all.reshape([6, 4])?.window([0..2, 1..3]);
    let block = all.reshape([3, 2, 4])?.window([1..3, 0..1, 2..4]);
    queue.parallel_for(line.len(), kernel!(|i| line[i] = 10 + i))?;
    queue.parallel_for(plane.shape(), kernel!(|[row, col]| plane[[row, col]] = 20 + 2 * row + col))?;
    queue.parallel_for(block.shape(), kernel!(move |id| block[id] = 30 + block.len() * id[0] + id[2]))?;
    #[rustfmt::skip]
    assert_eq!(all.to_vec()?, [
        0, 20, 21, 0,   0, 22, 23, 0,
        0, 0, 30, 31,   0, 0, 0, 0,
        0, 0, 34, 35,   0, 0, 10, 11,
    ]);
    Ok(())
}

#[test]
fn a_window_has_windows() -> Result<()> {
    let grid = Buffer::from_iter(0..100u8).reshape([10, 10])?;
    let strip = grid.window([2..9, 3..5]);
    let cell = strip.window([6..7, 1..2]);
    assert_eq!((strip.shape(), strip.len(), cell.as_buffer()?.to_vec()?), ([7, 2], 14, vec![84]));
    assert!(strip.overlaps(&cell) && !strip.overlaps(grid.window([0..10, 5..7])));
    assert!(strip.window([7..7, 0..2]).to_vec()?.is_empty());
    assert_fails(strip.as_buffer(), ErrorKind::Invalid, "has gaps");
    assert_fails(strip.window([0..1, 0..3]).to_vec(), ErrorKind::Invalid, "does not lie within the shape [7, 2]");
    Ok(())
}

#[device]
struct Halves {
    parts: [Window<i32>; 2],
    sums: Window<i32, 2>,
}

#[device]
impl Halves {
    fn add_up(&self, half: usize) {
        self.sums[[half, 0]] = self.parts[half].iter().sum::<i32>() * self.parts[half].len() as i32;
    }
}

#[device]
fn last(values: &Buffer<i32>) -> i32 {
    values[values.len() - 1]
}

#[device]
fn ends(all: &Usm<i32, OnDevice>, part: &Window<i32>) -> i32 {
    100 * all[0] + part[part.len() - 1]
}

mod own {
    use sycl_rs::prelude::*;

    /// It has only its name in common with the library's.
    #[device]
    #[derive(Clone, Copy)]
    pub struct Window<T>(pub T, pub T);

    #[device]
    pub fn width(window: &Window<i32>) -> i32 {
        window.1 - window.0
    }
}

#[test]
fn a_helper_takes_usm_and_windows_by_their_own_types() -> Result<()> {
    let queue = Queue::new()?;
    let all = &queue.malloc_device(3)?;
    queue.copy_from_slice(&[1, 2, 3], all)?;
    let part = all.window(..2);
    assert_eq!(queue.reduce(1, Plus, kernel!(|_| ends(all, &part)))?, 102);

    let span = own::Window(2, 7);
    let borrowed = &span;
    assert_eq!(queue.reduce(1, Plus, kernel!(|_| own::width(&span) + own::width(borrowed)))?, 10);
    Ok(())
}

fn call_once(function: impl Function<usize, i32>) -> Result<i32> {
    Queue::new()?.reduce(1, Plus, kernel!(|i| function.call(i)))
}

#[test]
fn structs_helpers_and_functions_take_windows() -> Result<()> {
    let queue = Queue::new()?;
    let values = Buffer::from(vec![1, 2, 30, 40, 50]);
    let sums = Buffer::<i32, 2>::new([2, 2])?;
    let halves = Halves { parts: [values.window(..2), values.window(2..)], sums: sums.window([0..2, 1..2]) };
    queue.parallel_for(2, kernel!(|half| halves.add_up(half)))?;
    assert_eq!(sums.to_vec()?, [0, 6, 0, 360]);

    let middle = values.window(1..4);
    assert_eq!(queue.reduce(1, Plus, kernel!(|_| last(&middle) + middle[..2].iter().sum::<i32>()))?, 72);
    assert_eq!(call_once(function!(|i: usize| middle[i]))?, 2);
    Ok(())
}

#[test]
fn a_window_that_does_not_fit_is_refused_at_submit() -> Result<()> {
    let queue = Queue::new()?;
    let values = Buffer::from(vec![1, 2, 3]);
    let beyond = values.window(2..5);
    let halves = Halves { parts: [values.window(..1), beyond.clone()], sums: Buffer::new([2, 1])?.window([.., ..]) };
    let words = "the window [2..5] does not lie within the shape [3]";
    assert_fails(queue.parallel_for(beyond.len(), kernel!(|i| beyond[i] = 0)), ErrorKind::Invalid, words);
    assert_fails(queue.single_task(kernel!(|| halves.add_up(0))), ErrorKind::Invalid, words);
    assert_fails(queue.fill(beyond.window(..1), 0), ErrorKind::Invalid, words);
    assert_eq!(values.to_vec()?, [1, 2, 3]);
    Ok(())
}

#[test]
fn an_index_past_a_window_is_a_fault_though_the_buffer_goes_on() -> Result<()> {
    let queue = Queue::builder().async_handler(drop).build()?;
    let values = Buffer::from(vec![1, 2, 3]);
    let head = values.window(..2);
    let outcome = queue.parallel_for(3, kernel!(|i| head[i] = 0))?.wait();
    assert_fails(outcome, ErrorKind::KernelFault, "index 2 is out of bounds for `head` of length 2");
    assert_eq!(values.window(2..).to_vec()?, [3]);
    Ok(())
}

#[test]
fn a_captured_window_is_ordered_by_its_own_elements() -> Result<()> {
    let queue = Queue::new()?;
    let values = queue.malloc_device::<u32>(6)?;
    let increment = |queue: &Queue, part: Window<u32>| queue.parallel_for(part.len(), kernel!(|i| part[i] += 1));
    let gate = UserEvent::new();
    let head = increment(&queue.after([&gate.event()]), values.window(..3))?;
    increment(&queue, values.window(3..))?.wait()?;
    let middle = increment(&queue, values.window(2..4))?;
    assert_eq!(middle.wait_list(), [head]);
    gate.complete();
    assert_eq!(values.to_vec()?, [1, 1, 2, 2, 1, 1]);
    Ok(())
}

#[test]
fn recorded_kernels_over_windows_are_fused_only_where_that_is_right() -> Result<()> {
    let queue = Queue::new()?;
    let steps = |queue: &Queue, line: &Buffer<u32>| {
        let grid = line.reshape([4, 8])?;
        let left = grid.window([1..3, 0..4]);
        let shifted = grid.window([1..3, 1..5]);
        queue.parallel_for([2, 4], kernel!(|id| left[id] += 100))?;
        queue.parallel_for([2, 4], kernel!(|id| left[id] *= 3))?;
        // Each item now has its neighbour's element.
        queue.parallel_for([2, 4], kernel!(|id| shifted[id] += 7))?;
        Ok(())
    };
    let plain = Buffer::from_iter(0..32);
    let replayed = Buffer::from_iter(0..32);
    let graph = queue.record(|queue| steps(queue, &replayed))?;
    for _ in 0..2 {
        steps(&queue, &plain)?;
        queue.replay(&graph)?;
    }
    assert_eq!(replayed.to_vec()?, plain.to_vec()?);
    assert_eq!(plain.to_vec()?[8..14], [1272, 1309, 1318, 1327, 26, 13]);
    assert!(graph.launches() < graph.commands(), "{}", graph.explain());
    Ok(())
}
