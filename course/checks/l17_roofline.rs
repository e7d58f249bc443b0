//! The checks of lesson 17.

use crate::runner::{Hint, Lab, Verdict, close, ensure};
use sycl_rs::{Counters, Result, prelude::*};

const LEN: usize = 256;
const GIGA: f64 = 1e9;

fn with_counters(queue: &Queue) -> Result<Queue> {
    Queue::builder().device(queue.device()).enable_counters().async_handler(drop).build()
}

pub fn roof(lab: &Lab, roof: impl Fn(&Counters, f64, f64) -> f64) -> Verdict {
    const PEAK_OPERATIONS: f64 = 1000.0 * GIGA;
    // The kernel makes 2 operations for 12 bytes. The second memory is so fast that arithmetic is the bound.
    const BANDWIDTHS_AND_ROOFS: [(f64, f64); 2] = [(120.0, 20.0), (12_000.0, 1000.0)];
    lab.on_both(|queue| {
        let x = Buffer::from(vec![1.0f32; LEN]);
        let y = Buffer::from(vec![2.0f32; LEN]);
        let counters = with_counters(queue)?.parallel_for(LEN, kernel!(|i| y[i] += 3.0 * x[i]))?.counters()?;
        for (bandwidth, wanted) in BANDWIDTHS_AND_ROOFS {
            let got = roof(&counters, bandwidth * GIGA, PEAK_OPERATIONS) / GIGA;
            ensure(
                (got - wanted).abs() < 0.01,
                format!("With {bandwidth} GB/s, the roof of saxpy is {wanted} GFLOP/s, but the answer is {got:.1}."),
            )?;
        }
        Ok(())
    })
    .hint("Memory allows the intensity times the bandwidth. Bytes count whether they are read or written.")?;
    Ok(())
}

pub fn settle(lab: &Lab, settle: impl Fn(&Queue, &Buffer<f32>, usize) -> Result<Event>) -> Verdict {
    const STEPS: usize = 32;
    const WANTED_INTENSITY: f64 = 8.0;
    let old = Vec::from_iter((0..LEN).map(|i| i as f32 / LEN as f32));
    let settled = |&cell: &f32| (0..STEPS).fold(cell, |cell, _| cell * 0.95 + 0.05);
    lab.on_both(|queue| {
        let heat = Buffer::from_slice(&old);
        let counters = settle(&with_counters(queue)?, &heat, STEPS)?.counters()?;
        close("heat", &heat.to_vec()?, old.iter().map(settled))?;
        let operations = counters.float_operations();
        let bytes = counters.global_bytes_read() + counters.global_bytes_written();
        let intensity = operations as f64 / bytes as f64;
        lab.note(format!("{operations} float operations for {bytes} bytes"));
        ensure(
            intensity >= WANTED_INTENSITY,
            format!("The intensity is {intensity:.2} operations a byte. Reach {WANTED_INTENSITY}."),
        )
        .hint("Load the cell into a variable, take that through all the steps, and store it once.")
    })?;
    Ok(())
}
