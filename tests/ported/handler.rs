//! A handler's fills and copies.

use crate::{Record, assert_fails};
use std::fmt::Debug;
use sycl_rs::prelude::*;
use sycl_rs::{ErrorKind, Result};

/// `Basic/handler/handler_mem_op`. Ours differs: `update_host` is a prefetch.
#[test]
fn handler_mem_op() -> Result<()> {
    fn check<T: DeviceCopy + PartialEq + Debug>(number: fn(usize) -> T) -> Result<()> {
        let (queue, values) = (Queue::new()?, Vec::from_iter((1..=24).map(number)));
        let (line, plane, block) =
            (Buffer::<T>::new(24)?, Buffer::<T, 2>::new([4, 6])?, Buffer::<T, 3>::new([3, 3, 3])?);
        queue.submit(|h| h.fill(h.write(&block), number(99)))?;
        queue.submit(|h| h.copy_from_slice(&values, h.write_no_init(&line)))?;
        queue.submit(|h| h.copy(h.read(&line), h.write_no_init(&plane)))?;
        queue.submit(|h| h.copy(h.read(&plane), h.write(&block)))?;
        let mut back = [number(0); 27];
        queue.copy_to_slice(&block, &mut back)?;
        assert_eq!((&back[..24], &back[24..]), (&values[..], &[number(99); 3][..]));

        queue.submit(|h| h.copy(h.read(block.window([1..2, 1..3, 0..2])), h.write(line.window(..4))))?;
        // SYCL's `update_host` is a prefetch to the host.
        Queue::builder().device(&Device::host()).build()?.prefetch(&line)?.wait()?;
        assert_eq!(line.host_read()?[..5], [13, 14, 16, 17, 5].map(number));

        assert_fails(queue.copy(&block, &line), ErrorKind::Invalid);
        assert_fails(queue.submit(|h| (h.fill(h.write(&line), number(0)), h.marker()).1), ErrorKind::Invalid);
        Ok(())
    }
    check(|n| n as u8)?;
    check(|n| n as f32)?;
    check(|n| (n as i64) << 35)?;
    check(Record::number)
}

/// `Basic/handler/handler_copy_with_offset`
#[test]
fn handler_copy_with_offset() -> Result<()> {
    let (queue, line) = (Queue::new()?, Buffer::from_slice(b"............"));
    queue.submit(|h| h.copy_from_slice(b"abcd", h.write(line.window(7..11))))?;
    let grid = line.reshape([3, 4])?;
    queue.submit(|h| h.copy_from_slice(b"wxyz", h.write(grid.window([0..2, 1..3]))))?;
    assert_eq!(line.to_vec()?, b".wx..yzabcd.");

    let mut back = *b"-----";
    queue.copy_to_slice(line.window(5..8), &mut back)?;
    assert_eq!(&back, b"yza--");
    queue.copy_to_slice(grid.window([1..3, 2..4]), &mut back)?;
    assert_eq!(&back, b"zad.-");
    Ok(())
}
