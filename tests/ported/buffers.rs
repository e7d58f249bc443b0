//! Buffers: write-back, migration, and the views that share their storage.

use crate::assert_fails;
use sycl_rs::prelude::*;
use sycl_rs::{ErrorKind, Result};

fn increment(queue: &Queue, cells: &Buffer<i32>) -> Result<Event> {
    queue.parallel_for(cells.len(), kernel!(|i| cells[i] += 1))
}

/// `Basic/buffer/buffer`. Ours differs: no shared or unique pointers.
#[test]
fn buffer() -> Result<()> {
    let (queue, mut home, mut elsewhere) = (Queue::new()?, [10, 20, 30], [0; 3]);
    increment(&queue, &Buffer::bind(&mut home))?;
    assert_eq!(home, [11, 21, 31]);

    // A copy is taken at once, and never goes back.
    let copies = [Buffer::from_slice(&home), Buffer::from_iter(home)];
    home[0] = 0;
    for copy in copies {
        increment(&queue, &copy)?;
        assert_eq!(copy.into_vec()?, [12, 22, 32]);
    }

    let cancelled = Buffer::bind(&mut home);
    increment(&queue, &cancelled)?;
    let redirected = cancelled.unbind().write_back_to(&mut elsewhere)?;
    increment(&queue, &redirected)?;
    drop(redirected);
    assert_eq!((home, elsewhere), ([0, 21, 31], [2, 23, 33]));

    let fresh = Buffer::new(3)?;
    assert_fails(fresh.write_back_to(&mut [0; 2]), ErrorKind::Invalid);
    increment(&queue, &fresh)?;
    fresh.write_back_to(&mut home)?.finish()?;
    assert_eq!(home, [1; 3]);

    let square = Buffer::bind(&mut home[1..]).reshape([2, 1])?;
    queue.fill(&square, 6)?;
    drop(square);
    assert_eq!(home, [1, 6, 6]);
    Ok(())
}

/// `Basic/buffer/buffer_container`
#[test]
fn buffer_container() -> Result<()> {
    let (queue, mut vector, mut array) = (Queue::new()?, Vec::from_iter(0..700), [5; 33]);
    increment(&queue, &Buffer::bind(&mut vector))?;
    increment(&queue, &Buffer::bind(&mut array))?;
    assert!(vector.iter().copied().eq(1..701) && array == [6; 33]);

    let owner = Buffer::from(vector);
    increment(&queue, &owner)?;
    assert!(owner.into_vec()?.into_iter().eq(2..702));
    Ok(())
}

/// The same OpenCL device in a context of its own. The host has no contexts, and stands for itself.
fn in_another_context(device: &Device) -> Result<Device> {
    if !sycl_rs_tests::is_opencl(device) {
        assert_fails(device.native(), ErrorKind::Unavailable);
        return Ok(device.clone());
    }
    let id = device.native()?.device();
    let context = cl3::context::create_context(&[id], std::ptr::null(), None, std::ptr::null_mut()).unwrap();
    // SAFETY: the context was just made for this device, and is never released.
    unsafe { Device::from_native(context, id) }
}

/// `Basic/buffer/buffer_dev_to_dev`
#[test]
fn buffer_dev_to_dev() -> Result<()> {
    let (first, cells) = (Queue::new()?, Buffer::from_iter(0..500));
    let second = Queue::builder().device(&in_another_context(first.device())?).build()?;
    for [one, other] in [[&first, &second], [&second, &first]] {
        one.parallel_for(500, kernel!(|i| cells[i] *= 3))?;
        increment(other, &cells)?;
    }
    assert!(cells.to_vec()?.into_iter().eq((0..500).map(|start| (start * 3 + 1) * 3 + 1)));
    Ok(())
}

/// `Basic/buffer/buffer_migrate`
#[test]
fn buffer_migrate() -> Result<()> {
    let (mut devices, whole, cells, mut visits) = (Device::all(), Device::preferred()?, Buffer::new(64)?, 0);
    match whole.max_sub_devices() {
        0 => assert_fails(whole.partition_equally(1), ErrorKind::Unavailable),
        _ => devices.extend(whole.partition_equally((whole.max_compute_units() / 2).max(1))?),
    }
    for is_read_between in [false, true] {
        for device in &devices {
            increment(&Queue::builder().device(device).build()?, &cells)?;
            visits += 1;
            if is_read_between {
                assert_eq!(*cells.host_read()?, [visits; 64], "after {device}");
            }
        }
    }
    Ok(())
}

/// `Basic/buffer/reinterpret`
#[test]
fn reinterpret() -> Result<()> {
    let (queue, words) = (Queue::new()?, Buffer::<u32>::new(8)?);
    let bytes = words.reinterpret::<u8>()?.reshape([8, 4])?;
    queue.parallel_for([8, 4], kernel!(|[word, byte]| bytes[[word, byte]] = (4 * word + byte) as u8))?;
    let word = |at: u8| u32::from_ne_bytes([0, 1, 2, 3].map(|byte| 4 * at + byte));
    assert_eq!(words.to_vec()?, Vec::from_iter((0..8).map(word)));

    let floats = words.sub_buffer(4..6)?.reinterpret::<Float2>()?;
    queue.single_task(kernel!(|| floats[0] = Float2::new(1.5, -2.0)))?;
    assert_eq!(words.to_vec()?[3..7], [word(3), 1.5f32.to_bits(), (-2f32).to_bits(), word(6)]);

    assert_fails(words.reinterpret::<[u8; 5]>(), ErrorKind::Invalid);
    assert_fails(words.reshape([3, 3]), ErrorKind::Invalid);
    Ok(())
}

/// `Basic/buffer/subbuffer`
///
/// Unlike in SYCL, a sub-buffer can start anywhere and be cut again. One with gaps cannot be written down.
#[test]
fn subbuffer() -> Result<()> {
    let (queue, whole) = (Queue::new()?, Buffer::<i32>::new(12)?);
    let (head, tail) = (whole.sub_buffer(..5)?, whole.sub_buffer(3..)?);
    increment(&queue, &head)?;
    increment(&queue, &tail)?;
    increment(&queue, &tail.sub_buffer(6..8)?)?;
    assert_eq!(whole.to_vec()?, [1, 1, 1, 2, 2, 1, 1, 1, 1, 2, 2, 1]);

    let rows = whole.reshape([4, 3])?.sub_buffer(1..3)?;
    queue.parallel_for(rows.shape(), kernel!(|[row, col]| rows[[row, col]] = -((3 * row + col) as i32)))?;
    queue.copy(head.window(..2), tail.window(7..))?;
    head.host_write()?[0] = 7;
    assert_eq!(whole.to_vec()?, [7, 1, 1, 0, -1, -2, -3, -4, -5, 2, 1, 1]);

    assert_fails(whole.sub_buffer(10..13), ErrorKind::Invalid);
    assert_fails(head.sub_buffer(..6), ErrorKind::Invalid);
    assert_fails(rows.sub_buffer(1..3), ErrorKind::Invalid);
    Ok(())
}
