//! Molecular dynamics: Lennard-Jones forces in `f64`, from a list of each atom's neighbours.

use crate::input::unit;
use crate::measure::{Row, checksum, median_ms};
use sycl_rs::prelude::*;

/// The atoms of a cube of 5 by 5 by 5, less its centre.
const NEIGHBOURS: usize = 124;
const SQUARED_CUTOFF: f64 = 6.25;
const REPEATS: usize = 3;

pub fn run(queue: &Queue, large: bool) -> Row {
    let side = if large { 96 } else { 32 };
    let n = side * side * side;
    let cell = |atom: usize| [atom / side / side, atom / side % side, atom % side];
    let position =
        |atom| [0, 1, 2].map(|axis| 1.1 * cell(atom)[axis] as f64 + 0.1 * f64::from(unit(60, 3 * atom + axis)));
    let positions: Buffer<[f64; 3]> = (0..n).map(position).collect();
    let neighbour = |i: usize| {
        let offset = i / n + usize::from(i / n >= NEIGHBOURS / 2);
        let steps = [offset / 25, offset / 5 % 5, offset % 5];
        let [z, y, x] = [0, 1, 2].map(|axis| (cell(i % n)[axis] + side + steps[axis] - 2) % side);
        ((z * side + y) * side + x) as u32
    };
    let neighbours = Buffer::from_iter((0..NEIGHBOURS * n).map(neighbour)).reshape([NEIGHBOURS, n])?;
    let forces = Buffer::<[f64; 3]>::new(n)?;
    let ms = median_ms(queue, || {
        for _ in 0..REPEATS {
            let sum_forces = kernel!(
                #[contract]
                |atom| {
                    let own = positions[atom];
                    let mut force = [0.0; 3];
                    for k in 0..NEIGHBOURS {
                        let other = positions[neighbours[[k, atom]] as usize];
                        let (dx, dy, dz) = (own[0] - other[0], own[1] - other[1], own[2] - other[2]);
                        let square = dx * dx + dy * dy + dz * dz;
                        if square < SQUARED_CUTOFF {
                            let inverse = 1.0 / square;
                            let sixth = inverse * inverse * inverse;
                            let size = inverse * sixth * (48.0 * sixth - 24.0);
                            force[0] += dx * size;
                            force[1] += dy * size;
                            force[2] += dz * size;
                        }
                    }
                    forces[atom] = force;
                }
            );
            queue.parallel_for(n, sum_forces)?;
        }
        Ok(())
    })?;
    Ok((ms, checksum(forces.to_vec()?.into_iter().flatten())))
}
