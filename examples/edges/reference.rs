//! The same edges in plain Rust, to check the device's.
//!
//! It shares nothing with the kernels: it works in `f64`, and does each filter as two one-dimensional passes.

use crate::{Pixel, Result};

const SMOOTH: [f64; 3] = [0.25, 0.5, 0.25];
const SLOPE: [f64; 3] = [-4.0, 0.0, 4.0];

/// Fails at the first pixel of `edges` that differs by more than rounding can explain.
pub fn check(picture: &[Pixel], width: usize, edges: &[u8]) -> Result<()> {
    let expected = find_edges(picture, width);
    assert_eq!(edges.len(), expected.len());
    match edges.iter().zip(&expected).position(|(got, wanted)| got.abs_diff(*wanted) > 1) {
        Some(i) => {
            let (x, y, got, wanted) = (i % width, i / width, edges[i], expected[i]);
            Err(format!("at x = {x}, y = {y} the device computed {got}, and plain Rust {wanted}").into())
        }
        None => Ok(()),
    }
}

fn find_edges(picture: &[Pixel], width: usize) -> Vec<u8> {
    let grey = picture.iter().map(|pixel| {
        let [red, green, blue, opacity] = pixel.map(|channel| f64::from(channel) / f64::from(u16::MAX));
        opacity * (0.299 * red + 0.587 * green + 0.114 * blue) + (1.0 - opacity) * 0.5
    });
    let blurred = filter(grey.collect(), width, SMOOTH, SMOOTH);
    let (dx, dy) = (filter(blurred.clone(), width, SLOPE, SMOOTH), filter(blurred, width, SMOOTH, SLOPE));
    dx.iter().zip(dy).map(|(dx, dy)| (dx.hypot(dy) * 255.0).round().min(255.0) as u8).collect()
}

fn filter(mut plane: Vec<f64>, width: usize, across: [f64; 3], down: [f64; 3]) -> Vec<f64> {
    for row in plane.chunks_mut(width) {
        let mut left = row[0];
        for x in 0..width {
            let (centre, right) = (row[x], row[(x + 1).min(width - 1)]);
            (row[x], left) = (across[0] * left + across[1] * centre + across[2] * right, centre);
        }
    }
    let mut above = plane[..width].to_vec();
    for i in 0..plane.len() {
        let (centre, below) = (plane[i], *plane.get(i + width).unwrap_or(&plane[i]));
        (plane[i], above[i % width]) = (down[0] * above[i % width] + down[1] * centre + down[2] * below, centre);
    }
    plane
}
