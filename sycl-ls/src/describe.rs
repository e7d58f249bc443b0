//! What is said of one device. A query that fails is shown in its row, so that one bad driver hides no other.

use std::time::Duration;
use sycl_rs::{Buffer, Device, Queue, Result, TimeSource};

/// A clock's first readings are its worst.
const TRIES: usize = 16;

pub fn rows(device: &Device) -> Vec<(&'static str, String)> {
    let [z, y, x] = device.max_work_item_sizes();
    let aspects = device.aspects().map(|aspect| format!("{aspect:?}"));
    vec![
        ("platform", device.platform().name().into()),
        ("vendor", device.vendor().into()),
        ("version", device.version().into()),
        ("driver", device.driver_version().into()),
        ("compute units", device.max_compute_units().to_string()),
        ("clock rate", device.max_clock_frequency().map_or_else(unknown, |rate| format!("{rate} MHz"))),
        ("sub-devices", sub_devices(device)),
        ("work-group", format!("{} items, within {z} x {y} x {x}", device.max_work_group_size())),
        ("sub-group sizes", format!("{:?}", device.sub_group_sizes())),
        ("vector width", format!("{} x f32", device.native_vector_width::<f32>())),
        ("local memory", bytes(device.local_mem_size() as u64)),
        ("global memory", bytes(device.global_mem_size())),
        ("cache", device.global_mem_cache_size().map_or_else(unknown, bytes)),
        ("largest buffer", bytes(device.max_mem_alloc_size())),
        ("aspects", Vec::from_iter(aspects).join(", ")),
        ("clock reading", quality(clock_reading(device))),
        ("command times", quality(command_times(device))),
    ]
}

fn unknown() -> String {
    "not stated".into()
}

fn sub_devices(device: &Device) -> String {
    match device.max_sub_devices() {
        0 => "none: it cannot be partitioned".into(),
        most => format!("up to {most}"),
    }
}

fn bytes(count: u64) -> String {
    if count >= isize::MAX as u64 {
        return "no stated limit".into();
    }
    let power = (count.max(1).ilog2() / 10).min(4);
    format!("{:.1} {}", count as f64 / 1024f64.powi(power as i32), ["B", "KiB", "MiB", "GiB", "TiB"][power as usize])
}

/// Where a time came from, and how far off it may be.
type Quality = (TimeSource, Duration);

fn clock_reading(device: &Device) -> Result<Quality> {
    median(|| device.read_clock().map(|reading| (reading.source, reading.uncertainty)))
}

fn command_times(device: &Device) -> Result<Quality> {
    let (queue, buffer) = (Queue::builder().device(device).enable_profiling().build()?, Buffer::<u32>::new(4096)?);
    median(|| queue.fill(&buffer, 1)?.profile().map(|profile| (profile.source(), profile.uncertainty())))
}

fn median(mut measure: impl FnMut() -> Result<Quality>) -> Result<Quality> {
    let mut all = (0..TRIES).map(|_| measure()).collect::<Result<Vec<_>>>()?;
    all.sort_by_key(|&(_, uncertainty)| uncertainty);
    Ok(all[TRIES / 2])
}

fn quality(measured: Result<Quality>) -> String {
    match measured {
        Ok((TimeSource::Host, _)) => "Host: the host's own clock".into(),
        Ok((TimeSource::Fallback, _)) => {
            "Fallback: the driver's times are unusable, so durations are upper bounds".into()
        }
        Ok((source, uncertainty)) => format!("{source:?}: within {uncertainty:.1?} of the host's clock"),
        Err(error) => format!("unavailable: {error}"),
    }
}
