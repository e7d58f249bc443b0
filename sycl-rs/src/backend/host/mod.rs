//! The host device: native Rust on a private rayon pool. It needs no driver.

mod bytes;
mod choice;
mod engine;
mod estimate;
mod shares;
mod system;

pub(crate) use bytes::{copy_area, copy_bytes, fill_area};
pub(crate) use choice::{joins_alike, runs_closure};
pub(crate) use system::{PunctualWaits, prefer_huge_pages};

pub(crate) mod native;

use super::{DeviceInfo, DeviceKind, Hardware, Native, PlatformInfo, Work};
use crate::compiler::Target;
use crate::{Error, ErrorKind, Result};
use choice::Runner;
use once_cell::sync::OnceCell;
use rayon_core::{ThreadPool, ThreadPoolBuilder};
use std::sync::{Arc, LazyLock};

/// The stack of each thread of ours that may run a kernel, whose private arrays live there.
pub(crate) const STACK_BYTES: usize = 16 << 20;

struct Host(DeviceInfo);

/// The one host device.
pub(crate) fn device() -> &'static Arc<dyn Native> {
    static HOST: LazyLock<Arc<dyn Native>> = LazyLock::new(|| Arc::new(Host(describe())));
    &HOST
}

/// The number of threads that the machine can run at once.
pub(crate) fn threads() -> usize {
    static THREADS: LazyLock<usize> = LazyLock::new(|| std::thread::available_parallelism().map_or(1, usize::from));
    *THREADS
}

/// Whether this thread may hand work to the pool. A thread of the user's own rayon pool may not: while it waited it
/// would run the user's other jobs, and one of those might wait for the very work that it has interrupted.
pub(crate) fn may_use_pool() -> bool {
    rayon_core::current_thread_index().is_none()
}

/// Calls `part` with each number below `count`, on the pool if this thread may use it.
pub(crate) fn in_parallel(count: usize, part: impl Fn(usize) -> Result<()> + Sync) -> Result<()> {
    match (count > 1 && may_use_pool()).then(pool).and_then(Result::ok) {
        Some(pool) => pool.install(|| in_halves(0..count, &part)),
        None => (0..count).try_for_each(part),
    }
}

/// Calls `work` on this thread and on `count - 1` of the pool's, and returns when all have.
fn on_threads(count: usize, work: &(dyn Fn() + Sync)) -> Result<()> {
    if count <= 1 {
        work();
        return Ok(());
    }
    pool()?.in_place_scope(|scope| {
        for _ in 1..count {
            scope.spawn(|_| work());
        }
        work();
    });
    Ok(())
}

fn in_halves(numbers: std::ops::Range<usize>, part: &(dyn Fn(usize) -> Result<()> + Sync)) -> Result<()> {
    if numbers.len() == 1 {
        return part(numbers.start);
    }
    let middle = numbers.start.midpoint(numbers.end);
    let halves = rayon_core::join(|| in_halves(numbers.start..middle, part), || in_halves(middle..numbers.end, part));
    halves.0.and(halves.1)
}

fn pool() -> Result<&'static ThreadPool> {
    static POOL: OnceCell<ThreadPool> = OnceCell::new();
    POOL.get_or_try_init(|| {
        let builder = ThreadPoolBuilder::new()
            .num_threads(threads())
            .stack_size(STACK_BYTES)
            .thread_name(|index| format!("sycl-host-{index}"));
        builder
            .build()
            .map_err(|error| Error::caused(ErrorKind::Runtime, "the host device has no threads", error.into()))
    })
}

/// The size of the processor's widest vectors that kernels use.
fn vector_bytes() -> usize {
    match engine::InstructionSet::available().last() {
        #[cfg(target_arch = "x86_64")]
        Some(engine::InstructionSet::Avx512) => 64,
        #[cfg(target_arch = "x86_64")]
        Some(engine::InstructionSet::Avx2) => 32,
        _ => 16,
    }
}

fn describe() -> DeviceInfo {
    let (vendor, version) = (String::from("sycl-rs"), String::from(env!("CARGO_PKG_VERSION")));
    DeviceInfo {
        platform: Arc::new(PlatformInfo { name: "Host".into(), vendor: vendor.clone(), version: version.clone() }),
        kind: DeviceKind::Host,
        name: "Host".into(),
        vendor,
        driver_version: version.clone(),
        version,
        extensions: Vec::new(),
        global_memory_bytes: system::installed_memory().unwrap_or(isize::MAX as u64),
        max_allocation_bytes: isize::MAX as u64,
        shares_host_memory: true,
        target: Target::host(threads()),
        hardware: Hardware::of_rust(vector_bytes()),
    }
}

impl Native for Host {
    fn info(&self) -> &DeviceInfo {
        &self.0
    }

    unsafe fn run(&self, work: &Work, memory: &[*mut u8], may_write: &dyn Fn(usize) -> bool) -> Result<()> {
        // SAFETY: the caller lends the memory, and `Work` promises areas that suit each operation.
        unsafe {
            match work {
                Work::Nothing => {}
                Work::Kernel(call) => match choice::choose(call)? {
                    Runner::Closure { fewest_items } => native::run(call, memory, fewest_items)?,
                    Runner::Engine(set) => engine::run(call, memory, may_write, set)?,
                },
                Work::Copy { from, to } => copy_area(memory[from.slot], from.area, memory[to.slot], to.area),
                Work::Fill { to, pattern } => fill_area(memory[to.slot], to.area, pattern),
            }
        }
        Ok(())
    }
}
