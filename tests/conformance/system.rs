//! What each operating system and processor provides in its own way.

use std::time::{Duration, Instant};
use sycl_rs::Result;
use sycl_rs::clock::FastClock;
use sycl_rs::metrics::{Metric, ProcessCpuTime, ThreadCpuTime};
use sycl_rs::prelude::*;

#[test]
fn the_host_knows_the_size_of_its_memory() {
    let bytes = Device::host().global_mem_size();
    assert!((256 << 20..1 << 50).contains(&bytes), "{bytes}");
}

#[test]
fn cpu_time_is_in_nanoseconds() -> Result<()> {
    const WORK: Duration = Duration::from_millis(100);
    /// Windows counts in ticks of 15.6 ms, and each reading may be out by one.
    const SLACK: Duration = Duration::from_millis(32);
    let (start, thread, process) = (Instant::now(), ThreadCpuTime.read()?, ProcessCpuTime.read()?);
    while Duration::from_nanos(ThreadCpuTime.read()? - thread) < WORK {
        assert!(start.elapsed() < Duration::from_secs(60), "the thread's time does not pass");
    }
    assert!(start.elapsed() + SLACK >= WORK);
    assert!(Duration::from_nanos(ProcessCpuTime.read()? - process) + SLACK >= WORK);
    Ok(())
}

#[test]
#[cfg_attr(not(target_arch = "aarch64"), ignore = "only Arm promises a counter")]
fn arm_has_a_fast_clock() {
    let frequency = FastClock::get().unwrap().frequency();
    assert!((1_000_000..2_000_000_000).contains(&frequency), "{frequency}");
}

/// The operands are whole numbers that fill the mantissa, so `i128` has the exact result, and `as` rounds that once.
macro_rules! assert_fused {
    ($queue:expr, $float:ty) => {{
        let mut random = fastrand::Rng::with_seed(1);
        let limit = 1i128 << <$float>::MANTISSA_DIGITS;
        let cases: [[i128; 3]; 500] = std::array::from_fn(|_| {
            [random.i128(-limit..limit), random.i128(-limit..limit), random.i128(-limit..limit) * (limit / 4)]
        });
        let operands = Buffer::from_iter(cases.map(|case| case.map(|whole| whole as $float)));
        let results = Buffer::<$float>::new(cases.len())?;
        $queue.parallel_for(
            cases.len(),
            kernel!(|i| results[i] = operands[i][0].mul_add(operands[i][1], operands[i][2])),
        )?;
        assert_eq!(results.to_vec()?, cases.map(|[x, factor, term]| (x * factor + term) as $float));
    }};
}

#[test]
fn mul_add_rounds_once() -> Result<()> {
    let queue = Queue::new()?;
    assert_fused!(queue, f32);
    let has_doubles = queue.device().has(Aspect::Fp64);
    let queue = if has_doubles { queue } else { Queue::builder().device(&Device::host()).build()? };
    assert_fused!(queue, f64);
    Ok(())
}
