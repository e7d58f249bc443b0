//! Runs the program on the default device.

use crate::plate::{RATE, ROOM, initial};
use crate::{Options, Result, outcome, run, solve};
use sycl_rs::prelude::*;
use tempfile::TempDir;

fn in_plain_rust(size: usize, steps: u64) -> Vec<f32> {
    let mut cells = Vec::from_iter((0..size * size).map(|i| initial(i / size, i % size, size)));
    for _ in 0..steps {
        let at = |y: usize, x: usize| if y < size && x < size { cells[y * size + x] } else { ROOM };
        let next = |y: usize, x: usize| {
            let around = at(y.wrapping_sub(1), x) + at(y + 1, x) + at(y, x.wrapping_sub(1)) + at(y, x + 1);
            at(y, x) + RATE * (around - 4.0 * at(y, x))
        };
        cells = (0..size * size).map(|i| next(i / size, i % size)).collect();
    }
    cells
}

#[test]
fn every_cell_has_the_bits_of_plain_rust_and_passes_the_check() -> Result<()> {
    for (size, steps) in [(1, 3), (2, 1), (5, 400), (37, 0), (37, 51)] {
        let cells = solve(&Queue::new()?, size, steps)?;
        assert_eq!(cells, in_plain_rust(size, steps), "{size}, {steps}");
        outcome::check(&cells, size, steps)?;
    }
    Ok(())
}

#[test]
fn the_check_finds_a_missing_step_and_a_wrong_cell() {
    let cells = in_plain_rust(37, 50);
    assert!(outcome::check(&cells, 37, 51).is_err());
    for wrong in [0.0, f32::NAN] {
        let mut cells = cells.clone();
        cells[37 * 18 + 18] = wrong;
        assert!(outcome::check(&cells, 37, 50).unwrap_err().to_string().contains("sine wave"));
    }
}

#[test]
fn the_check_finds_a_large_plate_that_never_changed() {
    assert!(outcome::check(&in_plain_rust(2048, 0), 2048, 1000).is_err());
}

#[test]
fn the_picture_is_bright_where_the_plate_is_hot() -> Result<()> {
    let folder = TempDir::new()?;
    let output = folder.path().join("plate.png");
    run(&Options { size: 50, steps: 1, output: output.clone() })?;
    let picture = image::open(output)?.into_rgb8();
    assert_eq!(picture.dimensions(), (50, 50));
    // The bar is at the top right, and nothing is at the bottom left.
    assert_eq!((picture[(41, 10)].0, picture[(10, 41)].0), ([255, 250, 200], [8, 8, 32]));
    Ok(())
}

#[test]
fn bad_arguments_are_named() -> Result<()> {
    let folder = TempDir::new()?;
    for (size, words) in [(0, "--size must"), (usize::MAX, "--size must"), (8, "cannot write")] {
        let options = Options { size, steps: u64::MAX, output: folder.path().join("absent/plate.png") };
        assert!(run(&options).unwrap_err().to_string().contains(words));
    }
    Ok(())
}
