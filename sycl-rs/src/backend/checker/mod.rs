//! The checking device: a [`Driver`] that interprets the IR, in a memory of its own.
//!
//! One thread runs every command, one after another, so the same commands and seed give the same results. All checking
//! devices share that thread and that memory. Each has only its own seed and its own report.

mod environment;
mod kernel;
mod lane;
mod memory;
mod report;
mod table;
mod task;

#[cfg(windows)]
pub(crate) use environment::is_locked;
pub(crate) use environment::{finish_from_environment, shared, start_from_environment};
pub use report::{Counts, KernelReport, LineReport, NeedlessTransfer, Report};

use super::locks::lock;
use super::{
    Address, DeviceInfo, DeviceKind, DeviceMemory, Driver, Finished, Handle, Handover, Hardware, HostMemory,
    HostPointer, Job, Patience, PlatformInfo, PreparedWork, SlotData, Ticket, Work,
};
use crate::Result;
use crate::compiler::Target;
use crate::graph::{Area, Place};
use crate::profile::Direction;
use crate::profile::clock::ClockReading;
use kernel::Call;
use lane::LANE;
use memory::Block;
use report::Ledger;
use std::ops::Range;
use std::sync::{Arc, LazyLock};
use task::Task;

pub(crate) struct Checker {
    info: DeviceInfo,
    pub seed: u64,
    ledger: Ledger,
}

impl Checker {
    pub fn new(seed: u64) -> Arc<Self> {
        static PLATFORM: LazyLock<Arc<PlatformInfo>> = LazyLock::new(|| {
            let (vendor, version) = ("sycl-rs".into(), env!("CARGO_PKG_VERSION").into());
            Arc::new(PlatformInfo { name: "Checker".into(), vendor, version })
        });
        let info = DeviceInfo {
            platform: PLATFORM.clone(),
            kind: DeviceKind::Checker,
            name: PLATFORM.name.as_str().into(),
            vendor: PLATFORM.vendor.clone(),
            version: PLATFORM.version.clone(),
            driver_version: PLATFORM.version.clone(),
            extensions: Vec::new(),
            global_memory_bytes: memory::TOTAL_BYTES,
            max_allocation_bytes: memory::LARGEST_BYTES,
            shares_host_memory: false,
            target: Target::checker(),
            hardware: Hardware { has_own_local_memory: true, ..Hardware::of_rust(0) },
        };
        Arc::new(Self { info, seed, ledger: Ledger::default() })
    }

    pub fn report(&self) -> Report {
        lock(&self.ledger).clone()
    }
}

impl Driver for Checker {
    fn info(&self) -> &DeviceInfo {
        &self.info
    }

    fn place(&self) -> Place {
        Place::CHECKER
    }

    fn prepare(&self, work: Work, _: bool) -> Result<PreparedWork> {
        work.prepare_kernel(|call| Ok(Arc::new(Call::new(call)?)))
    }

    fn has_room(&self, bytes: usize) -> bool {
        memory::has_room(bytes)
    }

    fn allocate(&self, bytes: usize) -> Result<DeviceMemory> {
        memory::allocate(bytes)
    }

    fn allocate_pinned(&self, bytes: usize) -> Result<HostMemory> {
        HostMemory::zeroed(bytes, 1)
    }

    unsafe fn zero(&self, memory: Handle, range: Range<usize>) -> Result<()> {
        // SAFETY: the caller keeps the memory alive.
        lock(&*unsafe { Block::named(memory) }).zero(range);
        Ok(())
    }

    unsafe fn upload(&self, from: HostPointer, memory: Handle, range: Range<usize>) -> Result<()> {
        // SAFETY: the caller keeps the memory alive.
        let block = unsafe { Block::named(memory) };
        let mut block = lock(&block);
        // SAFETY: the caller lends the host's side.
        unsafe { block.upload(from.start, range.clone()) };
        block.arrive(Direction::Upload, range);
        Ok(())
    }

    unsafe fn download(
        &self,
        memory: Handle,
        range: Range<usize>,
        to: HostPointer,
        behind: Option<Ticket>,
    ) -> Result<()> {
        if let Some(ticket) = behind {
            LANE.wait_for(ticket.serial);
        }
        // SAFETY: the caller keeps the memory alive, and lends the host's side.
        unsafe { lock(&Block::named(memory)).download(range, to.start) };
        Ok(())
    }

    unsafe fn enqueue(&self, job: Job<'_>) -> Result<Handover> {
        // SAFETY: the caller keeps the job's memory, and others off it, until it is collected. What is in `after` is
        // earlier on the one lane.
        let task = unsafe { Task::new(&job, self.seed, self.ledger.clone())? };
        LANE.push(task, job.tag, job.profiled).map(Handover::Enqueued)
    }

    unsafe fn run_aside(&self, work: &PreparedWork, memory: &[Address]) -> Result<()> {
        // Nothing is discarded or fetched, so no area is looked at.
        let data = |_| SlotData { area: Area::contiguous(0, 0), discards: false, was_fetched: false, is_stale: false };
        let job = Job { work, memory, after: &[], profiled: false, tag: 0, data: &data };
        // SAFETY: the caller lends the memory until this returns. A ledger of its own keeps it out of the report.
        unsafe { Task::new(&job, self.seed, Ledger::default())? }.run()
    }

    fn collect(&self, _: u32, patience: Patience) -> Vec<Finished> {
        LANE.collect(patience)
    }

    fn has_started(&self, ticket: Ticket) -> bool {
        LANE.has_started(ticket.serial)
    }

    fn has_timer(&self) -> bool {
        true
    }

    fn pair_clocks(&self) -> Option<ClockReading> {
        Some(ClockReading::of_host())
    }
}
