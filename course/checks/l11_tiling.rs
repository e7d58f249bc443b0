//! The checks of lesson 11.

use super::inputs::{PICTURE, cells, matrix, scrambled, test_card, to_bytes};
use super::l10_coalescing::ensure_coalesced;
use crate::given::{WINDOW, back_inside};
use crate::runner::{CHECKED_ELEMENTS, Hint, Lab, Verdict, close, ensure, same, total};
use sycl_rs::{Result, prelude::*};

type Matrix = Buffer<f32, 2>;

fn blurred(pixels: &[f32], [rows, cols]: [usize; 2]) -> impl Iterator<Item = f32> {
    cells([rows, cols]).map(move |[row, col]| {
        let pixel = |[y, x]: [usize; 2]| pixels[back_inside(row + y, rows) * cols + back_inside(col + x, cols)];
        cells([WINDOW; 2]).map(pixel).sum::<f32>() / (WINDOW * WINDOW) as f32
    })
}

pub fn blur(lab: &Lab, blur: impl Fn(&Queue, &Matrix, &Matrix) -> Result<Event>) -> Verdict {
    let report = lab.at_scale(|bench| {
        let shape = [bench.side / 2, bench.side * 2];
        let pixels = Vec::from_iter(scrambled(bench.side * bench.side, 256).map(|grey| grey as f32 / 255.0));
        let (from, to) = (matrix(&pixels, shape)?, Buffer::new(shape)?);
        bench.run(|| blur(bench.queue, &from, &to))?;
        close("to", &to.to_vec()?, blurred(&pixels, shape))
    });
    let report = report.hint("Fill all 14 by 38 cells of the tile, then wait at a barrier, and only then read it.")?;
    lab.on(&lab.device, |queue| {
        let (green, to) = (Vec::from_iter(cells(PICTURE).map(|cell| test_card(cell)[1])), Buffer::new(PICTURE)?);
        blur(queue, &matrix(&green, PICTURE)?, &to)?;
        lab.save_picture("-before.png", PICTURE, &to_bytes(&green))?;
        lab.save_picture(".png", PICTURE, &to_bytes(&to.to_vec()?))
    })?;
    let loads = total(&report).global_loads as f64 / CHECKED_ELEMENTS as f64;
    ensure(loads <= 4.0, format!("Each pixel takes {loads:.1} loads from global memory. Get that down to 4 or fewer."))
        .hint("A group needs 14 by 38 pixels. Make a local accessor of that shape, and let the items fill it in turns.")
}

pub fn transpose(lab: &Lab, transpose: impl Fn(&Queue, &Matrix, &Matrix) -> Result<Event>) -> Verdict {
    let report = lab.at_scale(|bench| {
        let (queue, rows, cols) = (bench.queue, bench.side / 2, bench.side * 2);
        let elements = Vec::from_iter(scrambled(rows * cols, 1 << 24).map(|value| value as f32));
        let turned = || cells([cols, rows]).map(|[col, row]| elements[row * cols + col]);
        let (from, to) = (matrix(&elements, [rows, cols])?, Buffer::new([cols, rows])?);
        bench.run(|| transpose(queue, &from, &to))?;
        if bench.compares() {
            let to = Buffer::new([cols, rows])?;
            bench.run_as("transpose, with no tile", || transpose_directly(queue, &from, &to))?;
            same("to", &to.to_vec()?, turned())?;
        }
        same("to", &to.to_vec()?, turned())
    })?;
    ensure_coalesced(&report).hint("Without the tile, either the loads or the stores go down a column.")?;
    let conflicts = total(&report).bank_conflicts;
    ensure(conflicts == 0, format!("There are {conflicts} bank conflicts. There need be none."))
        .hint("Word `w` is in bank `w % 32`. Which banks hold a column if a row has 32 words? And if it has one more?")
}

fn transpose_directly(queue: &Queue, from: &Matrix, to: &Matrix) -> Result<Event> {
    queue.parallel_for(
        NdRange::new(from.shape(), [8, 32]),
        kernel!(|item: NdItem<2>| {
            to[[item.global_id(1), item.global_id(0)]] = from[[item.global_id(0), item.global_id(1)]];
        }),
    )
}
