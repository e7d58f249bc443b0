//! The checks of lesson 10.

use super::inputs::{PICTURE, cells, matrix, scrambled, test_card, to_bytes};
use crate::runner::{CHECKED_ELEMENTS, Hint, Lab, Verdict, close, ensure, same, total};
use sycl_rs::checker::Report;
use sycl_rs::{Result, prelude::*};

type Matrix = Buffer<f32, 2>;

pub(super) fn ensure_coalesced(report: &Report) -> Verdict {
    let percent = 100.0 * total(report).coalescing();
    ensure(percent >= 90.0, format!("Only {percent:.0}% of the bytes that global memory moves are used. Reach 90%."))
}

pub fn add(lab: &Lab, add: impl Fn(&Queue, &Matrix, &Matrix, &Matrix) -> Result<Event>) -> Verdict {
    let report = lab.at_scale(|bench| {
        // It is not square, so that rows and columns cannot be confused unnoticed.
        let (shape, len) = ([bench.side / 2, bench.side * 2], bench.side * bench.side);
        let [a, b] = [1000, 77].map(|limit| Vec::from_iter(scrambled(len, limit).map(|value| value as f32)));
        let (left, right, sum) = (matrix(&a, shape)?, matrix(&b, shape)?, Buffer::new(shape)?);
        bench.run(|| add(bench.queue, &left, &right, &sum))?;
        same("sum", &sum.to_vec()?, a.iter().zip(&b).map(|(a, b)| a + b))
    });
    ensure_coalesced(&report.hint("The range must turn with the ids: rows first, then columns.")?)
        .hint("Neighbouring items differ in their last id, and neighbouring elements in their last index.")
}

pub fn double(lab: &Lab, double: impl Fn(&Queue, &Buffer<f32>, &Buffer<f32>) -> Result<Event>) -> Verdict {
    let report = lab.at_scale(|bench| {
        let values = scrambled(bench.side * bench.side, 1000).map(|value| value as f32);
        let (from, to) = (Buffer::from_iter(values.clone()), Buffer::new(bench.side * bench.side)?);
        bench.run(|| double(bench.queue, &from, &to))?;
        same("to", &to.to_vec()?, values.map(|value| 2.0 * value))
    });
    report
        .and_then(|report| ensure_coalesced(&report))
        .hint("What counts is what 32 items touch in one turn. Start at `id`, and step by `items` from turn to turn.")
}

pub fn tint(lab: &Lab, tint: impl Fn(&Queue, &Buffer<f32>, &Buffer<f32>, Float4) -> Result<Event>) -> Verdict {
    let gains = Float4::new(1.0, 0.8, 0.5, 1.0);
    let card = |shape| Vec::from_iter(cells(shape).flat_map(test_card));
    let report = lab.at_scale(|bench| {
        let channels = card([bench.side / 2; 2]);
        let (from, to) = (Buffer::from_slice(&channels), Buffer::new(channels.len())?);
        bench.run(|| tint(bench.queue, &from, &to, gains))?;
        close("to", &to.to_vec()?, channels.iter().enumerate().map(|(i, channel)| channel * gains[i % 4]))
    })?;
    lab.on(&lab.device, |queue| {
        let channels = card(PICTURE);
        let to = Buffer::new(channels.len())?;
        tint(queue, &Buffer::from_slice(&channels), &to, gains)?;
        lab.save_picture("-before.png", PICTURE, &to_bytes(&channels))?;
        lab.save_picture(".png", PICTURE, &to_bytes(&to.to_vec()?))
    })?;
    let (loads, pixels) = (total(&report).global_loads, CHECKED_ELEMENTS / 4);
    ensure(loads <= pixels, format!("{pixels} pixels took {loads} loads. One each is enough."))
        .hint("`from.reinterpret::<Float4>()?` is the same memory as vectors. Load, multiply and store them whole.")?;
    ensure_coalesced(&report)
}
