//! A lattice Boltzmann flow, D2Q9: pull and collide in one kernel, on a periodic grid.

use crate::input::unit;
use crate::measure::{Row, checksum, median_ms};
use sycl_rs::prelude::*;

const CX: [i32; 9] = [0, 1, 0, -1, 0, 1, -1, -1, 1];
const CY: [i32; 9] = [0, 0, 1, 0, -1, 1, 1, -1, -1];
const WEIGHT: [f32; 9] = [4. / 9., 1. / 9., 1. / 9., 1. / 9., 1. / 9., 1. / 36., 1. / 36., 1. / 36., 1. / 36.];

#[device]
fn equilibrium(q: usize, density: f32, ux: f32, uy: f32) -> f32 {
    let cu = 3.0 * (CX[q] as f32 * ux + CY[q] as f32 * uy);
    WEIGHT[q] * density * (1.0 + cu + 0.5 * cu * cu - 1.5 * (ux * ux + uy * uy))
}

pub fn run(queue: &Queue, large: bool) -> Row {
    let (ny, nx, steps) = if large { (2048, 2048, 50) } else { (256, 512, 20) };
    let (cells, omega) = (ny * nx, 1.7f32);
    let initial = (0..9 * cells).map(|i| {
        let (q, cell) = (i / cells, i % cells);
        let patch = cell / nx / 16 * nx + cell % nx / 16;
        equilibrium(q, 1.0, 0.1 * (unit(11, patch) - 0.5), 0.1 * (unit(12, patch) - 0.5))
    });
    let initial = Buffer::from_iter(initial).reshape([9, ny, nx])?;
    let (mut from, mut to) = (Buffer::<f32, 3>::new([9, ny, nx])?, Buffer::<f32, 3>::new([9, ny, nx])?);
    let ms = median_ms(queue, || {
        queue.copy(&initial, &from)?;
        for _ in 0..steps {
            queue.parallel_for(
                [ny, nx],
                kernel!(
                    #[contract]
                    |[y, x]| {
                        let mut f = [0.0f32; 9];
                        let (mut density, mut ux, mut uy) = (0.0, 0.0, 0.0);
                        for q in 0..9 {
                            let sy = ((y + ny) as i32 - CY[q]) as usize % ny;
                            let sx = ((x + nx) as i32 - CX[q]) as usize % nx;
                            f[q] = from[[q, sy, sx]];
                            density += f[q];
                            ux += CX[q] as f32 * f[q];
                            uy += CY[q] as f32 * f[q];
                        }
                        ux /= density;
                        uy /= density;
                        for q in 0..9 {
                            to[[q, y, x]] = f[q] + omega * (equilibrium(q, density, ux, uy) - f[q]);
                        }
                    }
                ),
            )?;
            std::mem::swap(&mut from, &mut to);
        }
        Ok(())
    })?;
    Ok((ms, checksum(from.to_vec()?.iter().enumerate().map(|(i, f)| f - WEIGHT[i / cells]))))
}
