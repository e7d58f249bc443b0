//! What happens to a solved plate on the host: the check and the picture.

use crate::Result;
use crate::plate::{HOT, RATE, ROOM, initial};
use std::f64::consts::PI;
use std::hash::{DefaultHasher, Hasher};
use std::path::Path;

/// From room temperature to the hottest.
const COLOURS: [[f32; 3]; 5] =
    [[8.0, 8.0, 32.0], [90.0, 20.0, 120.0], [200.0, 50.0, 70.0], [250.0, 150.0, 20.0], [255.0, 250.0, 200.0]];

/// Fails now, and not after a long run. A file that exists keeps its contents.
pub fn check_writable(path: &Path) -> Result<()> {
    let opened = std::fs::File::options().append(true).create(true).open(path);
    opened.map(drop).map_err(|error| format!("cannot write {}: {error}", path.display()).into())
}

pub fn check_and_draw(cells: &[f32], size: usize, steps: u64, output: &Path) -> Result<()> {
    check(cells, size, steps)?;
    let (pixels, side) = (Vec::from_iter(cells.iter().flat_map(|&cell| colour(cell))), u32::try_from(size)?);
    image::save_buffer_with_format(output, &pixels, side, side, image::ColorType::Rgb8, image::ImageFormat::Png)
        .map_err(|error| format!("cannot write {}: {error}", output.display()))?;

    let hottest = cells.iter().copied().fold(ROOM, f32::max);
    let mut bits = DefaultHasher::new();
    for cell in cells {
        bits.write_u32(cell.to_bits());
    }
    println!("after step {steps}: hottest cell {hottest:.3}, hash of all cells {:016x}", bits.finish());
    println!("wrote {}; the plate's sine waves have decayed as theory says", output.display());
    Ok(())
}

/// Any plate is a sum of sine waves, and a step multiplies each by a known factor. So measuring a few waves before and
/// after checks any number of steps, with no second solver.
pub fn check(cells: &[f32], size: usize, steps: u64) -> Result<()> {
    let angle = |half_waves: usize| PI * half_waves as f64 / (size + 1) as f64;
    let sine = |half_waves| Vec::from_iter((1..=size).map(|at| (angle(half_waves) * at as f64).sin()));
    // On a large plate long waves hardly change, so two are as short as it takes to lose about two thirds.
    let short = (((f64::from(RATE) * steps as f64).sqrt() * angle(1)).recip() as usize).max(1);
    for (down, across) in [(short, 1), (1, short), (1, 1), (1, 2), (4, 3), (7, 10)] {
        // A side holds no more half waves than cells.
        let (down, across) = (size.min(down), size.min(across));
        let (by_row, by_col) = (sine(down), sine(across));
        let (mut before, mut after, mut weights) = (0.0, 0.0, 0.0);
        for (row, cells) in cells.chunks(size).enumerate() {
            for (col, &cell) in cells.iter().enumerate() {
                let weight = by_row[row] * by_col[col] / (size * size) as f64;
                before += weight * f64::from(initial(row, col, size) - ROOM);
                after += weight * f64::from(cell - ROOM);
                weights += weight.abs();
            }
        }
        let factor = 1.0 - f64::from(RATE) * (4.0 - 2.0 * angle(down).cos() - 2.0 * angle(across).cos());
        let expected = before * factor.powf(steps as f64);
        // A step rounds a cell by less than two epsilons, and older errors decay with the wave.
        let remembered = (steps as f64 + 1.0).min(1.0 / (1.0 - factor.abs()));
        let agrees = (after - expected).abs() <= remembered * weights * f64::from(2.0 * f32::EPSILON * HOT);
        if !agrees {
            return Err(format!("sine wave ({down}, {across}) measures {after}, and should measure {expected}").into());
        }
    }
    Ok(())
}

fn colour(temperature: f32) -> [u8; 3] {
    let place = ((temperature - ROOM) / (HOT - ROOM)).clamp(0.0, 1.0) * (COLOURS.len() - 1) as f32;
    let below = (place as usize).min(COLOURS.len() - 2);
    let (cooler, warmer, share) = (COLOURS[below], COLOURS[below + 1], place - below as f32);
    std::array::from_fn(|channel| (cooler[channel] + (warmer[channel] - cooler[channel]) * share).round() as u8)
}
