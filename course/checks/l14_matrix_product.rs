//! The checks of lesson 14.

use super::inputs::{cells, matrix, scrambled};
use crate::runner::{Hint, Lab, Verdict, ensure, same, total};
use sycl_rs::tile::SIDE;
use sycl_rs::{Result, prelude::*};

// No two are equal, so that they cannot be confused unnoticed.
const ROWS: usize = 32;
const COLS: usize = 48;
const DEPTH: usize = 64;

type Floats = Buffer<f32, 2>;
type Bytes = Buffer<i8, 2>;

/// Two factors and their product, row by row. The numbers are small, so that floats are exact too.
struct Product {
    a: Vec<i8>,
    b: Vec<i8>,
    c: Vec<i32>,
}

impl Product {
    fn new() -> Self {
        let a = Vec::from_iter(scrambled(ROWS * DEPTH, 10).map(|number| number as i8));
        let b = Vec::from_iter(scrambled(DEPTH * COLS, 7).map(|number| number as i8 - 3));
        let dot = |[row, col]: [usize; 2]| {
            let column = b[col..].iter().step_by(COLS);
            a[row * DEPTH..][..DEPTH].iter().zip(column).map(|(&a, &b)| i32::from(a) * i32::from(b)).sum()
        };
        let c = cells([ROWS, COLS]).map(dot).collect();
        Self { a, b, c }
    }
}

pub fn blocked(lab: &Lab, blocked: impl Fn(&Queue, &Floats, &Floats, &Floats) -> Result<Event>) -> Verdict {
    const ENOUGH: u64 = (2 * DEPTH / SIDE) as u64;
    let product = Product::new();
    let floats = |bytes: &[i8], shape| matrix(&Vec::from_iter(bytes.iter().copied().map(f32::from)), shape);
    let report = lab
        .on_both(|queue| {
            let c = Buffer::new([ROWS, COLS])?;
            blocked(queue, &floats(&product.a, [ROWS, DEPTH])?, &floats(&product.b, [DEPTH, COLS])?, &c)?;
            same("c", &c.to_vec()?, product.c.iter().map(|&number| number as f32))
        })
        .hint("Each turn needs two barriers: one before the blocks are read, and one before they are filled again.")?;
    let loads = total(&report).global_loads.div_ceil((ROWS * COLS) as u64);
    ensure(loads <= ENOUGH, format!("Each element takes {loads} loads from global memory. {ENOUGH} are enough."))
        .hint("In each turn, every item copies one number of `a` and one of `b` into two local blocks of 16 by 16.")
}

pub fn units(lab: &Lab, units: impl Fn(&Queue, &Bytes, &Bytes, &Buffer<i32, 2>) -> Result<Event>) -> Verdict {
    let product = Product::new();
    lab.on_both(|queue| {
        let a = Buffer::from_slice(&product.a).reshape([ROWS, DEPTH])?;
        let b = Buffer::from_slice(&product.b).reshape([DEPTH, COLS])?;
        let c = Buffer::new([ROWS, COLS])?;
        units(queue, &a, &b, &c)?;
        same("c", &c.to_vec()?, product.c.iter().copied())
    })
    .hint("Walk along `a` and down `b` in steps of `SIDE`, and give the sums so far to each `mul_add`.")?;
    Ok(())
}
