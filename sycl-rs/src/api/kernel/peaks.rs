//! Measures the peaks that a trace's roofline needs: how fast a device moves bytes, computes and launches.
//!
//! Its kernels run aside, so they are in no trace or metric. Each is timed by the host, from its launch to its end.

use super::bind::Ids;
use super::capture::Environment;
use crate::api::{Aspect, Buffer, Device};
use crate::backend::{AsideLaunch, Backend, Scratch};
use crate::graph::Place;
use crate::metrics::Meter;
use crate::profile::trace::{self, Peaks};
use crate::{Error, ErrorKind, Kernel, Result, kernel};
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

/// A kernel's range grows from this until it takes long enough, or its buffer would be too large.
const FEWEST_ITEMS: usize = 1 << 10;
const GROWTH: usize = 4;
/// Neither a cache nor the launch then has much part in the time.
const LONG_ENOUGH: Duration = Duration::from_millis(10);
const MOST_BYTES: u64 = 512 << 20;
/// The first run also builds the kernel and touches the memory.
const RUNS: usize = 4;
const LAUNCH_RUNS: usize = 50;

/// The sums of each item that do not wait for each other, and the multiply-adds in each.
const CHAINS: usize = 16;
const CHAIN_LENGTH: usize = 128;

impl Device {
    /// Only the first call for a device measures. That shows in a trace as a region.
    #[cold]
    pub(in crate::api) fn measure_peaks_once(&self) {
        /// Two measurements at once would each find half.
        static TURN: Mutex<()> = Mutex::new(());
        let _turn = TURN.lock().unwrap_or_else(PoisonError::into_inner);
        let place = match &self.0 {
            Backend::Native(_) => Place::HOST,
            Backend::Driver(driver) => driver.place(),
        };
        if !trace::has_peaks(place.index()) {
            let (peaks, _) = Meter::new().measure("measure the device's peaks", || measure(self));
            trace::keep_peaks(place.index(), peaks.map_err(|error| error.to_string()));
        }
    }
}

fn measure(device: &Device) -> Result<Peaks> {
    if device.has(Aspect::Checking) {
        return Err(Error::new(ErrorKind::Unavailable, "the checking device's speed says nothing of any hardware"));
    }
    let launch = best_time(device, 1, LAUNCH_RUNS, stream)?;
    let bytes_per_item = 2 * size_of::<f32>();
    let operations_per_item = 2 * CHAINS * CHAIN_LENGTH + 2 * CHAINS;
    Ok(Peaks {
        bytes_per_second: bytes_per_item as f64 * items_per_second(device, stream)?,
        operations_per_second: operations_per_item as f64 * items_per_second(device, compute)?,
        launch_seconds: launch.as_secs_f64(),
    })
}

fn stream(cells: Buffer<f32>) -> impl Kernel<usize> {
    kernel!(
        #[name = "peak_bandwidth"]
        move |i| cells[i] += 1.0
    )
}

fn compute(cells: Buffer<f32>) -> impl Kernel<usize> {
    kernel!(
        #[name = "peak_arithmetic"]
        move |i| {
            let mut sums = [cells[i]; CHAINS];
            for (chain, sum) in sums.iter_mut().enumerate() {
                *sum += chain as f32;
            }
            for _ in 0..CHAIN_LENGTH {
                for sum in sums.iter_mut() {
                    *sum = sum.mul_add(0.5, 1.0);
                }
            }
            cells[i] = sums.iter().sum::<f32>();
        }
    )
}

fn items_per_second<K: Kernel<usize>>(device: &Device, kernel_over: fn(Buffer<f32>) -> K) -> Result<f64> {
    let info = device.0.info();
    let most_bytes = MOST_BYTES.min(info.max_allocation_bytes).min(info.global_memory_bytes / 8);
    let most_items = (most_bytes as usize / size_of::<f32>()).max(FEWEST_ITEMS);
    let mut items = FEWEST_ITEMS;
    loop {
        let time = best_time(device, items, RUNS, kernel_over)?;
        if time >= LONG_ENOUGH || items == most_items {
            return Ok(items as f64 / time.as_secs_f64());
        }
        items = most_items.min(GROWTH * items);
    }
}

/// The kernel takes one buffer, with an element for each item.
fn best_time<K: Kernel<usize>>(
    device: &Device,
    items: usize,
    runs: usize,
    kernel_over: fn(Buffer<f32>) -> K,
) -> Result<Duration> {
    // The buffer only describes the memory, and is never allocated. Its slot is the first.
    let kernel = kernel_over(Buffer::new(items)?);
    let bound = kernel(Environment::new(())).bind(Ids::of(items)?, device.target(), None)?;
    let launch = AsideLaunch::new(&device.0, bound.call)?;
    let cells = Scratch::new(&device.0, items * size_of::<f32>())?;
    let mut best = Duration::MAX;
    for _ in 0..runs {
        let start = Instant::now();
        // SAFETY: the memory is ours alone, and as large as the buffer.
        unsafe { launch.run(&[cells.address()], &|_| true)? };
        best = best.min(start.elapsed());
    }
    // A coarse clock can read no time at all.
    Ok(best.max(Duration::from_nanos(1)))
}
