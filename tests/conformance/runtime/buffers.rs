//! Buffers, their parts and their views on the host.

use super::*;

#[test]
fn a_new_buffer_reads_as_zeros_wherever_it_is_first_used() -> Result<()> {
    for queue in two_queues()? {
        let (zeros, copy) = (Buffer::<u32>::new(1001)?, Buffer::from(vec![5u32; 1001]));
        queue.fill(zeros.window(3..4), 1)?;
        queue.copy(&zeros, &copy)?;
        assert!(copy.to_vec()?.iter().enumerate().all(|(i, &value)| value == u32::from(i == 3)));
    }
    assert_eq!(Buffer::<i64, 3>::new([2, 1, 2])?.into_vec()?, [0; 4]);
    Ok(())
}

#[test]
fn a_vector_is_taken_and_given_back_without_a_copy() -> Result<()> {
    let elements = vec![1u16, 2, 3];
    let address = elements.as_ptr();
    let elements = Buffer::from(elements).into_vec()?;
    assert_eq!((elements.as_ptr(), &elements[..]), (address, &[1, 2, 3][..]));

    let buffer = Buffer::from(elements);
    let (tail, clone) = (buffer.sub_buffer(1..)?, buffer.clone());
    assert_eq!(buffer.into_vec()?, [1, 2, 3]);
    assert_eq!(clone.into_vec()?, [1, 2, 3]);
    assert_eq!(tail.into_vec()?, [2, 3]);
    Ok(())
}

#[test]
fn a_bound_buffer_writes_back_all_that_was_touched_and_keeps_the_rest() -> Result<()> {
    let mut values: Vec<u8> = (0..12).collect();
    {
        let grid = Buffer::bind(&mut values).reshape([3, 4])?;
        let [device, host] = two_queues()?;
        device.fill(grid.sub_buffer(0..1)?, 20)?;
        host.fill(grid.window([2..3, 0..3]), 30)?;
    }
    assert_eq!(values, [20, 20, 20, 20, 4, 5, 6, 7, 30, 30, 30, 11]);
    Ok(())
}

#[test]
fn a_forgotten_or_failed_binding_leaves_its_slice_alone() -> Result<()> {
    let (queue, mut values) = (quiet_queue()?, [1, 2]);
    let (forgotten, gate) = (Buffer::bind(&mut values), UserEvent::new());
    let fill = queue.after([&gate.event()]).fill(&forgotten, 0)?;
    std::mem::forget(forgotten);
    gate.complete();
    fill.wait()?;

    let failed = Buffer::bind(&mut values);
    queue.fill(failed.window(..1), 0)?;
    queue.after([&failed_event("no input")]).fill(failed.window(1..), 0)?;
    assert_fails(failed.finish(), ErrorKind::DependencyFailed, "no input");
    assert_eq!(values, [1, 2]);
    Ok(())
}

#[test]
fn a_window_is_lent_to_the_host_as_a_packed_slice() -> Result<()> {
    let block = Buffer::from_iter(0..24u32).reshape([2, 3, 4])?;
    Queue::new()?.fill(block.window([1..2, 2..3, 2..3]), 99)?;
    let mut corner = block.window([0..2, 1..3, 1..3]).host_write()?;
    assert_eq!((corner.shape(), &*corner), ([2, 2, 2], &[5, 6, 9, 10, 17, 18, 21, 99][..]));
    corner[[0, 1, 0]] = 77;
    drop(corner);
    assert_eq!(block.to_vec()?[8..12], [8, 77, 10, 11]);
    Ok(())
}

#[test]
fn a_host_task_can_write_interleaved_windows() -> Result<()> {
    let grid = Buffer::from_iter(0..6u8).reshape([2, 3])?;
    Queue::new()?.submit(|h| {
        let columns = [0, 2].map(|x| h.read_write(grid.window([0..2, x..x + 1])));
        h.host_task(columns, |[left, right]| left.swap_with_slice(right))
    })?;
    assert_eq!(grid.to_vec()?, [2, 1, 0, 5, 4, 3]);
    Ok(())
}

#[test]
#[should_panic(expected = "the shape is [2, 3] but the index is [0, 3]")]
fn a_host_index_is_checked_in_each_dimension() {
    let _ = Buffer::<u8, 2>::new([2, 3]).unwrap().host_read().unwrap()[[0, 3]];
}

#[test]
fn parts_and_shapes_that_do_not_fit_are_refused() -> Result<()> {
    let cells = Buffer::<u16>::new(10)?;
    let (five, max) = (5, usize::MAX);
    assert_fails(cells.sub_buffer(4..11), ErrorKind::Invalid, "4..11");
    assert_fails(cells.sub_buffer(five..4), ErrorKind::Invalid, "5..4");
    assert_fails(cells.sub_buffer(2..6)?.sub_buffer(..=4), ErrorKind::Invalid, "[4]");
    assert_fails(cells.window(..=max).host_read(), ErrorKind::Invalid, "window");
    assert_fails(cells.reshape([max, 2, 0]), ErrorKind::Invalid, "shape");
    assert_fails(cells.reinterpret::<u64>(), ErrorKind::Invalid, "20 bytes");
    assert_fails(cells.sub_buffer(1..3)?.reinterpret::<u32>(), ErrorKind::Invalid, "byte 2");
    assert_fails(Buffer::<u8, 3>::new([1 << 22; 3]), ErrorKind::MemoryAllocation, "address space");
    Ok(())
}

#[test]
fn a_reinterpreted_buffer_is_the_same_buffer() -> Result<()> {
    let bytes = Buffer::from(vec![1u8; 32]);
    let words = bytes.sub_buffer(8..24)?.reinterpret::<u64>()?;
    Queue::new()?.fill(words.window(1..), u64::MAX)?;
    assert_eq!(bytes.to_vec()?, [[1; 8], [1; 8], [255; 8], [1; 8]].concat());
    assert_eq!(words.to_vec()?, [0x0101_0101_0101_0101, u64::MAX]);
    Ok(())
}

#[test]
fn a_host_accessor_keeps_its_buffer_alive() -> Result<()> {
    let cells = Buffer::<u32>::new(1 << 18)?;
    Queue::new()?.fill(&cells, 3)?;
    let held = cells.host_read()?;
    drop(cells);
    assert!(held.iter().all(|&value| value == 3));
    Ok(())
}

#[test]
fn a_large_buffer_is_read_and_written_whole_between_commands() -> Result<()> {
    let [device, host] = two_queues()?;
    let n = 200_000;
    let (cells, copy) = (Buffer::<u32>::new(n)?, Buffer::<u32>::new(n)?);
    device.fill(&cells, 1)?;
    let (first, second) = (cells.host_read()?, cells.host_read()?);
    assert_eq!((first[0], second[n - 1], cells.window(5..6).to_vec()?), (1, 1, vec![1]));
    drop((first, second));
    cells.host_write()?[5] = 2;
    for queue in [&device, &host] {
        queue.copy(&cells, &copy)?;
        assert_eq!((copy.host_read()?[5], copy.host_read()?.iter().sum::<u32>()), (2, n as u32 + 1));
    }
    Ok(())
}

#[test]
fn running_out_of_memory_is_an_error_that_loses_no_data() -> Result<()> {
    let (queue, kept) = (Queue::new()?, Buffer::from(vec![4u8; 3]));
    let too_many = 1 << 60;
    let vast = Buffer::<u8>::new(too_many)?;
    assert_fails(queue.copy(vast.window(..3), &kept), ErrorKind::MemoryAllocation, "cannot allocate");
    assert_fails(vast.host_read(), ErrorKind::MemoryAllocation, "cannot allocate");
    assert_fails(queue.malloc_device::<u8>(too_many), ErrorKind::MemoryAllocation, "cannot allocate");
    assert_fails(queue.malloc_shared::<u8>(too_many), ErrorKind::MemoryAllocation, "cannot allocate");
    assert_fails(queue.malloc_host::<u8>(too_many), ErrorKind::MemoryAllocation, "cannot");
    queue.fill(kept.window(..1), 5)?;
    queue.wait()?;
    assert_eq!(kept.to_vec()?, [5, 4, 4]);
    Ok(())
}

#[test]
fn a_buffer_can_be_split_at_either_end_and_both_parts_borrowed() -> Result<()> {
    let cells = Buffer::from(vec![1u8, 2]);
    for at in 0..=2 {
        let (head, tail) = (cells.sub_buffer(..at)?.host_write()?, cells.sub_buffer(at..)?.host_write()?);
        assert_eq!([&*head, &*tail].concat(), [1, 2]);
    }
    Ok(())
}

#[test]
fn buffers_overlap_where_they_share_a_byte() -> Result<()> {
    let grid = Buffer::<u32, 2>::new([3, 2])?;
    let (row, bytes) = (grid.sub_buffer(1..2)?, grid.reinterpret::<u8>()?);
    for (range, expected) in [(0..8, false), (0..9, true), (10..10, false), (15..24, true), (16..24, false)] {
        let part = bytes.sub_buffer(range.clone())?;
        assert_eq!([row.overlaps(&part), part.overlaps(&row)], [expected; 2], "{range:?}");
    }
    assert!(grid.overlaps(grid.clone()) && !grid.overlaps(&Buffer::<u32, 2>::new([3, 2])?));
    Ok(())
}

/// A device need not zero what a kernel replaces whole, so each of these first leaves other bytes in memory for it to use again.
#[test]
fn what_a_kernel_does_not_write_stays_zero() -> Result<()> {
    const LENGTH: usize = 5000;
    let queue = Queue::new()?;
    let written = |launch: &dyn Fn(&Buffer<[u32; 2]>) -> Result<Event>| -> Result<u32> {
        queue.fill(&Buffer::new(LENGTH)?, [1000u32; 2])?.wait()?;
        let pairs = Buffer::new(LENGTH)?;
        launch(&pairs)?;
        Ok(pairs.to_vec()?.as_flattened().iter().sum())
    };
    assert_eq!(written(&|pairs| queue.parallel_for(LENGTH, kernel!(|i| pairs[i] = [1, 1])))?, 10_000);
    assert_eq!(written(&|pairs| queue.parallel_for(LENGTH - 1, kernel!(|i| pairs[i] = [1, 1])))?, 9998);
    assert_eq!(written(&|pairs| queue.parallel_for(LENGTH, kernel!(|i| pairs[i][1] = 1)))?, 5000);
    assert_eq!(written(&|pairs| queue.parallel_for(LENGTH, kernel!(|i| pairs[i][i % 2] = 1)))?, 5000);
    assert_eq!(written(&|pairs| queue.parallel_for(LENGTH, kernel!(|i| pairs[i] = [pairs[i][1] + 1, 0])))?, 5000);
    let all_but_one = |pairs: &Buffer<[u32; 2]>| {
        let leave_early = kernel!(|i| {
            if i == 7 {
                return;
            }
            pairs[i] = [1, 1];
        });
        queue.parallel_for(LENGTH, leave_early)
    };
    assert_eq!(written(&all_but_one)?, 9998);
    let through_another = |pairs: &Buffer<[u32; 2]>| {
        let same = pairs.clone();
        queue.parallel_for(LENGTH, kernel!(|i| pairs[i] = [same[i][0] + 1, 0]))
    };
    assert_eq!(written(&through_another)?, 5000);
    Ok(())
}
