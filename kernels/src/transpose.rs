//! Transposition. A group turns a square tile in local memory, so that it both reads and writes along rows.

use crate::check::{apart, invalid};
use crate::layout::Layout;
use sycl_rs::prelude::*;
use sycl_rs::{Data, Result, Window};

/// The items of a wide group that lie along one row of a tile.
const ROW_ITEMS: usize = 32;
/// A matrix with a shorter side than this would leave most of each tile empty.
const SHORTEST_SIDE: usize = 8;

/// Sets `output[[column, row]]` to `input[[row, column]]`.
///
/// ```
/// # use sycl_rs::prelude::*;
/// let (wide, tall) = (Buffer::from_iter(1..=6).reshape([2, 3])?, Buffer::new([3, 2])?);
/// sycl_rs_kernels::transpose(&Queue::new()?, &wide, &tall)?;
/// assert_eq!(tall.to_vec()?, [1, 4, 2, 5, 3, 6]);
/// # sycl_rs::Result::<()>::Ok(())
/// ```
///
/// # Errors
/// [As usual](crate#errors).
pub fn transpose<T: DeviceCopy>(queue: &Queue, input: impl Data<T, 2>, output: impl Data<T, 2>) -> Result<Event> {
    let input = &input.as_window()?;
    let output = &output.as_window()?;
    let [rows, columns] = input.shape();
    if output.shape() != [columns, rows] {
        let (input, output) = (input.shape(), output.shape());
        return invalid(format!("transpose needs mirrored shapes, but input is {input:?} and output is {output:?}"));
    }
    apart("transpose", ("input", input), ("output", output))?;
    Layout::submit(queue, |layout| turn(queue, layout, input, output))
}

fn turn<T: DeviceCopy>(queue: &Queue, layout: Layout, input: &Window<T, 2>, output: &Window<T, 2>) -> Result<Event> {
    let [rows, columns] = input.shape();
    let fits = |side: &usize| side * (side + 1) * size_of::<T>() <= layout.local_bytes && !layout.is_narrow_gpu();
    let side = [2 * ROW_ITEMS, ROW_ITEMS].into_iter().find(fits).filter(|_| rows.min(columns) >= SHORTEST_SIDE);
    queue.submit(|h| {
        let (input, output) = (h.read(input), h.write_no_init(output));
        let Some(side) = side else {
            let kernel = kernel!(
                #[name = "transpose_direct"]
                |[row, column]| output[[row, column]] = input[[column, row]]
            );
            return h.parallel_for([columns, rows], kernel);
        };
        // The extra column spreads each column of the tile over all banks.
        let tile = h.local::<T, 2>([side, side + 1]);
        let (tiles_down, tiles_across) = (rows.div_ceil(side), columns.div_ceil(side));
        let across = layout.width().min(ROW_ITEMS);
        let down = layout.width() / across;
        h.parallel_for(
            layout.groups(tiles_down * tiles_across),
            kernel!(
                #[name = "transpose"]
                #[specialize(side, down, across)]
                |item| {
                    let number = item.group_id(0);
                    let me = item.local_id(0);
                    // Groups that run together write along the same rows.
                    let (top, left) = (number % tiles_down * side, number / tiles_down * side);
                    let cells = Cells { side, down, across, me };
                    let is_whole = top + side <= rows && left + side <= columns;
                    let is_inside = |y: usize, x: usize| top + y < rows && left + x < columns;
                    if is_whole {
                        cells.for_each(|y, x| tile[[y, x]] = input[[top + y, left + x]]);
                    } else {
                        cells.for_each(|y, x| {
                            if is_inside(y, x) {
                                tile[[y, x]] = input[[top + y, left + x]];
                            }
                        });
                    }
                    item.barrier();
                    if is_whole {
                        cells.for_each(|x, y| output[[left + x, top + y]] = tile[[y, x]]);
                    } else {
                        cells.for_each(|x, y| {
                            if is_inside(y, x) {
                                output[[left + x, top + y]] = tile[[y, x]];
                            }
                        });
                    }
                }
            ),
        )
    })
}

/// One item's cells of a tile, in a group of `down` by `across` items.
#[device]
#[derive(Clone, Copy)]
struct Cells {
    side: usize,
    down: usize,
    across: usize,
    me: usize,
}

#[device]
impl Cells {
    fn for_each<F: Fn(usize, usize)>(self, visit: F) {
        let Self { side, down, across, me } = self;
        #[unroll(8)]
        for row in 0..side / down {
            for column in 0..side / across {
                visit(row * down + me / across, column * across + me % across);
            }
        }
    }
}
