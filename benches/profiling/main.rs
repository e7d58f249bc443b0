//! How true the times are, and what they cost, on the default device.
//!
//! `cargo bench --bench profiling -- cost` takes seconds. `-- order [COMMANDS [SECONDS]]` checks every guarantee on a
//! million mixed commands spread over two minutes. With neither, it runs both.

mod cost;
#[allow(dead_code, reason = "the suite uses the rest")]
#[path = "../suite/opencl.rs"]
mod opencl;
mod order;

type Result<T, E = Box<dyn std::error::Error>> = std::result::Result<T, E>;

fn main() -> Result<()> {
    // Cargo adds `--bench` to the user's arguments.
    let arguments = Vec::from_iter(std::env::args().skip(1).filter(|argument| argument != "--bench"));
    let number = |index: usize, default: u64| arguments.get(index).map_or(Ok(default), |text| text.parse());
    let order = || order::run(number(1, 1_000_000)?, number(2, 121)?);
    eprintln!("device: {}", sycl_rs::Device::preferred()?);
    match arguments.first().map(String::as_str) {
        Some("cost") => cost::run(),
        Some("order") => order(),
        Some(other) => Err(format!("there is no part `{other}`; the parts are cost and order").into()),
        None => cost::run().and_then(|()| order()),
    }
}

/// The sample at this fraction of the way from the least to the greatest.
fn quantile<T: PartialOrd + Copy + Default>(samples: &mut [T], fraction: f64) -> T {
    samples.sort_unstable_by(|a, b| a.partial_cmp(b).expect("no sample is NaN"));
    samples.get((samples.len().saturating_sub(1) as f64 * fraction) as usize).copied().unwrap_or_default()
}
