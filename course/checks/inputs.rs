//! The data that checks feed to tasks.

use sycl_rs::{Buffer, Result};

/// The shape of the pictures that lessons save.
pub const PICTURE: [usize; 2] = [128, 192];

/// Numbers below `limit` in no pattern, and the same each time.
pub fn scrambled(len: usize, limit: u32) -> impl Iterator<Item = u32> + Clone {
    (0..len as u32).map(move |i| {
        let mixed = i.wrapping_add(1).wrapping_mul(0x9E37_79B9);
        ((mixed ^ mixed >> 15).wrapping_mul(0x85EB_CA6B) >> 8) % limit
    })
}

/// Each position of a matrix, row by row.
pub fn cells([rows, cols]: [usize; 2]) -> impl Iterator<Item = [usize; 2]> {
    (0..rows).flat_map(move |row| (0..cols).map(move |col| [row, col]))
}

/// A matrix with these elements, row by row.
pub fn matrix(elements: &[f32], shape: [usize; 2]) -> Result<Buffer<f32, 2>> {
    Buffer::from_slice(elements).reshape(shape)
}

/// The red, green, blue and alpha of a test card: three discs on a chequered ground. It repeats beyond [`PICTURE`].
pub fn test_card([row, col]: [usize; 2]) -> [f32; 4] {
    let (row, col) = (row % PICTURE[0], col % PICTURE[1]);
    let discs = [(44, 48, [0.9, 0.2, 0.2]), (84, 96, [0.3, 0.8, 0.4]), (44, 144, [0.2, 0.3, 0.9])];
    let disc = discs.into_iter().find(|&(y, x, _)| row.abs_diff(y).pow(2) + col.abs_diff(x).pow(2) < 28 * 28);
    let ground = if (row / 16 + col / 16).is_multiple_of(2) { 1.0 } else { 0.7 };
    let [red, green, blue] = disc.map_or([ground; 3], |(_, _, colour)| colour);
    [red, green, blue, 1.0]
}

/// Channels from zero to one, as bytes.
pub fn to_bytes(channels: &[f32]) -> Vec<u8> {
    channels.iter().map(|channel| (channel * 255.0).round() as u8).collect()
}
