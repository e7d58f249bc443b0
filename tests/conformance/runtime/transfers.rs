//! Copies, fills and USM.

use super::*;

fn fill_with<const N: usize>(queue: &Queue) -> Result<()> {
    for pattern in [std::array::from_fn(|i| i as u8 + 1), [7u8; N]] {
        let grid = Buffer::from(vec![[0xee; N]; 35]).reshape([5, 7])?;
        queue.fill(grid.reshape(35)?.window(1..4), pattern)?;
        queue.fill(grid.window([2..4, 3..6]), pattern)?;
        let filled = |i: usize| (1..4).contains(&i) || (2..4).contains(&(i / 7)) && (3..6).contains(&(i % 7));
        assert_eq!(grid.to_vec()?, Vec::from_iter((0..35).map(|i| if filled(i) { pattern } else { [0xee; N] })));
    }
    Ok(())
}

#[test]
fn a_fill_takes_elements_of_any_size_at_any_offset() -> Result<()> {
    let queue = Queue::new()?;
    [fill_with::<1>, fill_with::<3>, fill_with::<12>, fill_with::<32>, fill_with::<128>, fill_with::<200>]
        .iter()
        .try_for_each(|fill| fill(&queue))
}

#[test]
fn a_pattern_may_be_wider_than_its_address_is_aligned() -> Result<()> {
    let (bytes, pattern) = (Buffer::<u8>::new(70)?, std::array::from_fn::<u8, 32, _>(|i| i as u8 + 1));
    Queue::new()?.fill(bytes.sub_buffer(3..67)?.reinterpret()?, pattern)?;
    assert_eq!(bytes.to_vec()?, [&[0; 3][..], &pattern, &pattern, &[0; 3]].concat());
    Ok(())
}

#[test]
fn a_copy_goes_in_row_major_order_between_any_shapes() -> Result<()> {
    let queue = Queue::new()?;
    let block = Buffer::from_iter(0..24u16).reshape([2, 3, 4])?;
    let (line, grid) = (Buffer::<u16>::new(10)?, Buffer::<u16, 2>::new([3, 5])?);
    queue.copy(block.window([0..2, 1..3, 1..3]), line.window(1..))?;
    assert_eq!(line.to_vec()?, [0, 5, 6, 9, 10, 17, 18, 21, 22, 0]);
    queue.copy(block.window([0..2, 1..3, 1..3]), grid.window([1..3, 1..5]))?;
    assert_eq!(grid.to_vec()?, [0, 0, 0, 0, 0, 0, 5, 6, 9, 10, 0, 17, 18, 21, 22]);
    queue.copy(grid.window([0..3, 4..5]), grid.window([0..3, 0..1]))?;
    queue.copy(line.window(1..3), grid.window([0..2, 2..3]))?;
    assert_eq!(grid.to_vec()?, [0, 0, 5, 0, 0, 10, 5, 6, 9, 10, 22, 17, 18, 21, 22]);
    Ok(())
}

#[test]
fn a_copy_goes_forwards_whatever_the_modes_of_its_accessors() -> Result<()> {
    let [device, host] = two_queues()?;
    let n = 100_000;
    let (first, pageable, last) = (Buffer::from(vec![7u8; n]), host.malloc_host(n)?, Buffer::new(n)?);
    device.submit(|h| h.copy(h.read_write(&first), h.read_write(&pageable)))?;
    device.submit(|h| h.copy(h.read_write(&pageable), h.read_write(&last)))?;
    assert!([first.to_vec()?, pageable.to_vec()?, last.to_vec()?].iter().all(|values| *values == vec![7; n]));
    Ok(())
}

#[test]
fn a_halo_is_copied_within_one_large_grid() -> Result<()> {
    let (queue, height, width) = (Queue::new()?, 700, 300);
    let grid = Buffer::from_iter(0..(height * width) as u32).reshape([height, width])?;
    queue.copy(grid.window([0..height, 1..3]), grid.window([0..height, width - 2..width]))?;
    let expected = |at: usize| if at % width >= width - 2 { at + 3 - width } else { at };
    assert!(grid.host_read()?.iter().enumerate().all(|(at, &value)| value as usize == expected(at)));
    Ok(())
}

#[test]
fn a_copy_that_does_not_fit_or_overlaps_is_refused() -> Result<()> {
    let (queue, cells) = (Queue::new()?, Buffer::<u32>::new(8)?);
    assert_fails(queue.copy(cells.window(..5), cells.window(5..)), ErrorKind::Invalid, "5 elements");
    assert_fails(queue.copy(cells.window(..4), cells.window(3..7)), ErrorKind::Invalid, "overlap");
    assert_fails(queue.copy_from_slice(&[0; 9], &cells), ErrorKind::Invalid, "9 elements");
    assert_fails(queue.copy_to_slice(&cells, &mut [0; 7]), ErrorKind::Invalid, "8 elements");
    queue.wait()
}

#[test]
fn slices_are_copied_into_and_out_of_windows() -> Result<()> {
    let (queue, grid) = (Queue::new()?, Buffer::<i32, 2>::new([3, 3])?);
    queue.copy_from_slice(&[1, 2, 3, 4], grid.window([1..3, 0..2]))?;
    let mut column = [-1; 4];
    let copy = queue.copy_to_slice(grid.window([0..3, 1..2]), &mut column)?;
    assert_eq!((column, copy.status()), ([0, 2, 4, -1], CommandStatus::Complete));
    Ok(())
}

#[test]
fn megabytes_survive_every_way_there_and_back() -> Result<()> {
    let queue = Queue::new()?;
    // More than two staging blocks, and no multiple of one.
    let n = 5_000_011;
    let data: Vec<u32> = (0..n as u32).map(|i| i.wrapping_mul(0x9e37_79b1)).collect();
    let (pinned, on_device, buffer) = (queue.malloc_host(n)?, queue.malloc_device(n)?, Buffer::new(n + 1)?);
    queue.copy(Buffer::from_slice(&data), &on_device)?;
    queue.copy(&on_device, &pinned)?;
    queue.copy(&pinned, buffer.window(1..))?;
    assert!(buffer.window(1..).to_vec()? == data);
    queue.copy_from_slice(&data[1..], on_device.window(..n - 1))?;
    let mut back = vec![0; n];
    queue.copy_to_slice(&on_device, &mut back)?;
    assert!(back[..n - 1] == data[1..] && back[n - 1] == data[n - 1]);
    queue.fill(&buffer, 0x0102_0304)?;
    assert!(buffer.host_read()?.iter().all(|&value| value == 0x0102_0304));
    Ok(())
}

#[test]
fn every_kind_of_usm_starts_as_zeros_and_works_on_any_queue() -> Result<()> {
    let [device, host] = two_queues()?;
    let (pinned, shared, on_device) =
        (device.malloc_host::<u64>(4)?, device.malloc_shared(4)?, device.malloc_device(4)?);
    assert_eq!((pinned.to_vec()?, shared.to_vec()?), (vec![0; 4], vec![0; 4]));
    host.fill(on_device.window(1..2), 1)?;
    device.copy(&on_device, &pinned)?;
    device.fill(pinned.window(2..3), 2)?;
    device.prefetch(&pinned)?;
    device.copy(&pinned, &shared)?;
    host.prefetch(&shared)?.wait()?;
    assert_eq!(*shared.host_read()?, [0, 1, 2, 0]);
    assert!(device.malloc_host::<u8>(0)?.host_write()?.is_empty() && device.malloc_device::<u8>(0)?.is_empty());
    Ok(())
}

#[test]
#[ignore = "needs a buffer of over 2 GiB: use a release build"]
fn zeros_and_fills_reach_past_two_gibibytes() -> Result<()> {
    let queue = Queue::new()?;
    let len = (1 << 31) + 5;
    let bytes = Buffer::<u8>::new(len)?;
    let sum = || queue.reduce(len, Plus, kernel!(|i| usize::from(bytes[i])));
    assert_eq!(sum()?, 0);
    queue.fill(&bytes, 3)?;
    assert_eq!(sum()?, 3 * len);
    queue.fill(bytes.window(len - 3..len - 1), 4)?;
    assert_eq!(sum()?, 3 * len + 2);
    Ok(())
}
