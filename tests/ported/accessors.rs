//! Accessors and their windows.

use crate::assert_fails;
use sycl_rs::prelude::*;
use sycl_rs::{ErrorKind, Result};

/// `Basic/access_to_subset`
#[test]
fn access_to_subset() -> Result<()> {
    let (queue, mut picture) = (Queue::new()?, [0; 6 * 9]);
    let canvas = Buffer::from(vec![-1; 6 * 9]).reshape([6, 9])?.write_back_to(&mut picture)?;
    queue.submit(|h| {
        let inner = h.write(canvas.window([1..5, 2..7]));
        h.parallel_for(inner.shape(), kernel!(|[row, col]| inner[[row, col]] = (10 * row + col) as i32))
    })?;
    assert_fails(queue.fill(canvas.window([1..7, 0..9]), 0), ErrorKind::Invalid);
    drop(canvas);
    for (at, got) in (0..).zip(picture) {
        let (row, col) = (at / 9 - 1, at % 9 - 2);
        assert_eq!(got, if (0..4).contains(&row) && (0..5).contains(&col) { 10 * row + col } else { -1 }, "at {at}");
    }
    Ok(())
}

/// `Basic/fill_accessor`. Ours differs: one element stands for no dimensions.
#[test]
fn fill_accessor() -> Result<()> {
    fn check<const BYTES: usize>(queue: &Queue) -> Result<()> {
        let pattern = |seed: usize| std::array::from_fn::<u8, BYTES, _>(|at| (seed + 3 * at) as u8);
        let line = Buffer::new(60)?;
        let (plane, block) = (line.reshape([6, 10])?, line.reshape([3, 4, 5])?);
        queue.submit(|h| h.fill(h.write_no_init(&block), pattern(1)))?;
        queue.submit(|h| h.fill(h.write(line.window(7..50)), pattern(2)))?;
        queue.submit(|h| h.fill(h.read_write(plane.window([1..6, 4..7])), pattern(3)))?;
        queue.submit(|h| h.fill(h.write(block.window([0..2, 1..3, 2..4])), pattern(4)))?;
        queue.submit(|h| h.fill(h.write(line.window(..1)), pattern(5)))?;
        let seed = |at: usize| match (at / 20, at / 5 % 4, at % 5, at / 10, at % 10) {
            _ if at == 0 => 5,
            (0..2, 1..3, 2..4, _, _) => 4,
            (_, _, _, 1..6, 4..7) => 3,
            _ => 1 + usize::from((7..50).contains(&at)),
        };
        assert_eq!(line.to_vec()?, Vec::from_iter((0..60).map(seed).map(pattern)), "{BYTES} bytes");
        Ok(())
    }
    let queue = Queue::new()?;
    let checks = [check::<1>, check::<2>, check::<4>, check::<5>, check::<8>, check::<24>, check::<128>, check::<129>];
    checks.iter().try_for_each(|check| check(&queue))
}

/// `Basic/accessor/accessor`
#[test]
fn accessor() -> Result<()> {
    let (queue, line) = (Queue::new()?, Buffer::<usize>::new(24)?);
    let (plane, block) = (line.reshape([4, 6])?, line.reshape([2, 3, 4])?);
    queue.submit(|h| {
        let block = h.write_no_init(&block);
        assert_eq!((block.shape(), block.len(), block.is_empty()), ([2, 3, 4], 24, false));
        h.parallel_for(block.shape(), kernel!(|[z, y, x]| block[[z, y, x]] = 12 * z + 4 * y + x))
    })?;
    let (on_line, on_plane, on_block) = (line.host_read()?, plane.host_read()?, block.host_read()?);
    assert!(on_line.iter().copied().eq(0..24) && size_of_val(&*on_line) == 24 * size_of::<usize>());
    assert_eq!(
        (on_plane.shape(), on_plane[[2, 5]], on_block.shape(), on_block[[1, 1, 2]]),
        ([4, 6], 17, [2, 3, 4], 18)
    );
    drop((on_line, on_plane, on_block));

    // One group turns the data through local memory of each dimensionality.
    let sizes = Buffer::<[usize; 6]>::new(1)?;
    queue.submit(|h| {
        let (plane, sizes) = (h.read_write(&plane), h.write(&sizes));
        let (one, two, three) = (h.local::<usize, 1>(24), h.local::<usize, 2>([6, 4]), h.local::<usize, 3>([2, 2, 6]));
        h.parallel_for(
            NdRange::new([4, 6], [4, 6]),
            kernel!(|item: NdItem<2>| {
                let (row, col) = (item.local_id(0), item.local_id(1));
                one[23 - item.local_linear_id()] = plane[[row, col]];
                two[[col, row]] = plane[[row, col]];
                three[[row / 2, row % 2, col]] = plane[[row, col]];
                item.barrier();
                plane[[row, col]] = 10_000 * one[6 * row + col] + 100 * two[[5 - col, row]] + three[[1, 0, col]];
                if item.group().leader() {
                    sizes[0] =
                        [plane.len(), plane.shape()[1], one.len(), two.shape()[0], three.shape()[2], three.len()];
                }
            }),
        )
    })?;
    let expected = (0..24).map(|at| 10_000 * (23 - at) + 100 * (at / 6 * 6 + 5 - at % 6) + 12 + at % 6);
    assert_eq!((line.to_vec()?, sizes.to_vec()?[0]), (expected.collect(), [24, 6, 24, 6, 6, 24]));
    Ok(())
}

/// `Basic/accessor/ranged_no_init`
#[test]
fn ranged_no_init() -> Result<()> {
    let (queue, cells) = (Queue::new()?, Buffer::from(vec![1u32; 12]));
    queue.submit(|h| {
        let middle = h.write_no_init(cells.window(3..7));
        h.parallel_for(4, kernel!(|i| middle[i] = 2))
    })?;
    // The latest data is now partly on the device.
    cells.window(6..10).host_write_no_init()?.fill(3);
    assert_eq!(cells.to_vec()?, [1, 1, 1, 2, 2, 2, 3, 3, 3, 3, 1, 1]);

    let grid = cells.reshape([3, 4])?;
    grid.host_write()?[[1, 3]] = 5;
    queue.submit(|h| {
        let column = h.write_no_init(grid.window([0..3, 1..2]));
        h.parallel_for([3, 1], kernel!(|at| column[at] = 4))
    })?;
    assert_eq!(cells.to_vec()?, [1, 4, 1, 2, 2, 4, 3, 5, 3, 4, 1, 1]);
    Ok(())
}

/// `Basic/accessor/empty_acc_host_task`
#[test]
fn empty_acc_host_task() -> Result<()> {
    let (queue, cells, length) = (Queue::new()?, Buffer::from(vec![4, 5, 6]), Buffer::from(vec![9]));
    for start in 0..=3 {
        queue.submit(|h| {
            let nothing = h.read_write(cells.window(start..start));
            assert!(nothing.is_empty());
            h.host_task((nothing, h.read_write(&length)), |(nothing, length)| length[0] += 1 + nothing.len())
        })?;
    }
    assert_eq!((length.to_vec()?, cells.to_vec()?), (vec![13], vec![4, 5, 6]));
    Ok(())
}

/// `Basic/accessor/empty_zero_dim_accessor`
///
/// There are no accessors of zero dimensions, and a flag is stored as a byte.
#[test]
fn empty_zero_dim_accessor() -> Result<()> {
    let (queue, nothing, flags) = (Queue::new()?, Buffer::<i32>::new(0)?, Buffer::<u8>::new(2)?);
    assert!(nothing.is_empty() && nothing.host_read()?.is_empty() && nothing.host_write()?.is_empty());
    queue.submit(|h| {
        let (nothing, no_local, flags) = (h.read(&nothing), h.local::<i32, 1>(0), h.write(&flags));
        assert!(nothing.is_empty() && no_local.is_empty());
        h.parallel_for(
            NdRange::new(1, 1),
            kernel!(|_item: NdItem<1>| {
                flags[0] = u8::from(nothing.is_empty() && nothing.shape()[0] == 0);
                flags[1] = u8::from(no_local.is_empty());
            }),
        )
    })?;
    assert_eq!(flags.to_vec()?, [1, 1]);
    assert_fails(queue.single_task(kernel!(|| nothing[0] = 1))?.wait(), ErrorKind::KernelFault);
    Ok(())
}
