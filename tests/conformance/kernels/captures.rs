//! What a kernel captures, and how that schedules it.

use super::assert_error;
use sycl_rs::prelude::*;
use sycl_rs::{ErrorKind, Result};

struct Simulation {
    label: String,
    positions: Buffer<f32>,
    settings: Settings,
}

#[derive(Clone, Copy, DeviceCopy)]
#[repr(C)]
struct Settings {
    step: f32,
    pushes: [Float2; 2],
}

#[device]
fn push(settings: &Settings, at: usize) -> f32 {
    settings.pushes[at].y()
}

impl Simulation {
    fn advance(&self, queue: &Queue, extra: &f32, settings: &Settings) -> Result<Event> {
        queue.parallel_for(2, kernel!(|i| self.positions[i] += self.settings.step * push(settings, i) + *extra))
    }
}

#[test]
fn fields_and_references_are_captured_as_in_a_closure() -> Result<()> {
    let settings = Settings { step: 0.5, pushes: [Float2::new(0.0, 2.0), Float2::new(0.0, 6.0)] };
    let simulation = Simulation { label: "not captured".into(), positions: Buffer::from(vec![1.0, 2.0]), settings };
    simulation.advance(&Queue::new()?, &10.0, &settings)?;
    assert_eq!(simulation.positions.to_vec()?, [12.0, 15.0], "{}", simulation.label);
    Ok(())
}

#[test]
fn every_scalar_type_and_a_table_arrive_intact() -> Result<()> {
    let (a, b, c, d, e, f) = (-3i8, 200u8, -30_000i16, u64::MAX, 'é', (true, -0.5f32));
    let table: [u8; 300] = std::array::from_fn(|at| (at * 7) as u8);
    assert_like_rust!(300, |i| -> [i64; 3] {
        [a as i64 + b as i64 + c as i64 + d as i64, e as i64 + f.0 as i64 + (f.1 * 4.0) as i64, table[i] as i64]
    });
    Ok(())
}

#[test]
fn a_macro_keeps_its_variables_apart_from_its_callers() -> Result<()> {
    macro_rules! add_ten {
        ($out:ident, $value:expr) => {
            kernel!(|| {
                let x = 10;
                $out[0] = x + $value;
            })
        };
    }
    let (out, x) = (Buffer::<i32>::new(1)?, 1);
    Queue::new()?.single_task(add_ten!(out, x))?;
    assert_eq!(out.to_vec()?, [11]);
    Ok(())
}

#[test]
fn a_buffer_that_is_only_read_does_not_wait_for_other_readers() -> Result<()> {
    let (source, out) = (Buffer::from(vec![4]), Buffer::<i32>::new(1)?);
    let reading = source.host_read()?;
    Queue::new()?.single_task(kernel!(|| out[0] = source[0]))?.wait()?;
    assert_eq!(out.to_vec()?, *reading);
    Ok(())
}

#[test]
fn two_accessors_may_be_the_same_memory() -> Result<()> {
    let cells = Buffer::from(vec![1u32; 5000]);
    let (same, shifted) = (cells.clone(), cells.sub_buffer(1..)?);
    let queue = Queue::new()?;
    queue.parallel_for(
        5000,
        kernel!(|i| {
            cells[i] = 2;
            same[i] += 1;
            cells[i] *= 2;
        }),
    )?;
    queue.single_task(kernel!(|| {
        for i in 0..4999 {
            shifted[i] = cells[i] + 1;
        }
    }))?;
    assert_eq!(cells.to_vec()?, (6..5006).collect::<Vec<_>>());
    let bytes = cells.reinterpret::<u8>()?;
    let mixed = queue.single_task(kernel!(|| cells[0] = bytes[4].into()));
    assert_error(&mixed.unwrap_err(), ErrorKind::Invalid, &["`cells`", "`bytes`", "different types", "Vector::load"]);
    Ok(())
}

#[test]
fn a_racy_kernel_stores_one_of_the_values() -> Result<()> {
    let (queue, cell) = (Queue::new()?, Buffer::<u64>::new(1)?);
    let race = queue.parallel_for(100_000, kernel!(|i| cell[0] = i as u64 + 1))?;
    if queue.device().has(Aspect::Checking) {
        assert_error(&race.wait().unwrap_err(), ErrorKind::KernelFault, &["data race on `cell[0]`"]);
        cell.clear_error();
    }
    assert!((1..=100_000).contains(&cell.to_vec()?[0]));
    Ok(())
}

#[test]
fn choosing_between_buffers_writes_only_those_that_can_be_chosen() -> Result<()> {
    let [a, b, x, y] = [1, 2, 0, 0].map(|value| Buffer::from(vec![value; 2]));
    let reading = a.host_read()?;
    let launch = kernel!(|i| {
        let (from, to) = if i == 0 { (a, x) } else { (b, y) };
        to[i] = from[i];
    });
    Queue::new()?.parallel_for(2, launch)?.wait()?;
    assert_eq!((x.to_vec()?, y.to_vec()?), (vec![reading[0], 0], vec![0, 2]));
    Ok(())
}

#[test]
fn a_macro_keeps_its_labels_apart_from_its_callers() -> Result<()> {
    macro_rules! count_rounds {
        ($out:ident, $outer:lifetime) => {
            kernel!(|| $outer: for _ in 0..3 {
                'same: for round in 0..3 {
                    $out[0] += 1;
                    if round == 0 { continue 'same } else { break $outer }
                }
            })
        };
    }
    let out = Buffer::<i32>::new(1)?;
    Queue::new()?.single_task(count_rounds!(out, 'same))?;
    assert_eq!(out.to_vec()?, [2]);
    Ok(())
}
