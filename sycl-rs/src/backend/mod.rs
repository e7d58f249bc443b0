//! The back ends. They know nothing of buffers, queues or the graph, and validate nothing that the API has.
//!
//! There are two shapes of back end. A [`Native`] one runs work on the calling thread, in the host's memory. A
//! [`Driver`] has a memory of its own and takes work on in-order *lanes*, handing out a [`Ticket`] for each command.
//!
//! The two traits and [`Work`] name nothing of any one back end. What only one needs lies behind its own [`Launch`].

mod aside;
mod call;
pub(crate) mod checker;
mod derived;
pub(crate) mod fork;
pub(crate) mod host;
mod info;
mod interpreter;
mod locks;
mod memory;
pub(crate) mod opencl;
mod output;
mod work;

pub(crate) use aside::{AsideLaunch, Scratch};
pub(crate) use call::KernelCall;
pub(crate) use info::{DeviceInfo, DeviceKind, Hardware, KernelInfo, PlatformInfo, VectorWidths};
pub(crate) use memory::{Address, DeviceMemory, Handle, HostMemory, HostPointer};
pub(crate) use output::FaultsOfParts;
pub(crate) use work::{Launch, Operand, PreparedWork, Work};

use crate::Result;
use crate::graph::{Area, Place};
use crate::profile::Profile;
use crate::profile::clock::ClockReading;
use std::any::Any;
use std::ops::Range;
use std::sync::Arc;

/// One device's back end.
#[derive(Clone)]
pub(crate) enum Backend {
    Native(Arc<dyn Native>),
    Driver(Arc<dyn Driver>),
}

impl Backend {
    pub fn info(&self) -> &DeviceInfo {
        match self {
            Self::Native(native) => native.info(),
            Self::Driver(driver) => driver.info(),
        }
    }
}

/// A device that runs work on the calling thread.
pub(crate) trait Native: Send + Sync {
    fn info(&self) -> &DeviceInfo;

    /// # Safety
    /// `memory[slot]` is the start of that slot's allocation, initialised and aligned for the work's view of it. Until
    /// this returns, nothing else writes that view, or reads it if `may_write(slot)`.
    unsafe fn run(&self, work: &Work, memory: &[*mut u8], may_write: &dyn Fn(usize) -> bool) -> Result<()>;
}

/// A command's position on a lane.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Ticket {
    /// Unique in the process.
    pub lane: u32,
    /// Counts from 1 on each lane.
    pub serial: u64,
}

/// One execution of some work on a driver.
pub(crate) struct Job<'a> {
    /// As [`Driver::prepare`] returned it.
    pub work: &'a PreparedWork,
    /// By slot. Only a copy has any on the host.
    pub memory: &'a [Address],
    /// Commands of this driver that must end first.
    pub after: &'a [Ticket],
    pub profiled: bool,
    /// Comes back in [`Finished`].
    pub tag: u32,
    /// Describes the data behind a slot. It may take a lock, so a driver asks only when it needs to know.
    pub data: &'a dyn Fn(usize) -> SlotData,
}

/// What a command asked of the data behind one slot, and how that data stands.
#[derive(Clone, Copy, Debug)]
pub(crate) struct SlotData {
    pub area: Area,
    /// It needs nothing of what was there.
    pub discards: bool,
    /// Some of it was brought to the device for this command.
    pub was_fetched: bool,
    /// It is discarded, and the device's copy is stale. The job must then start, or an older value would pass for new.
    pub is_stale: bool,
}

/// What became of a job that a driver accepted.
pub(crate) enum Handover {
    Enqueued(Ticket),
    /// It was brief, and has run. This is what [`Finished`] would have said.
    Ended(Result<Option<Box<Profile>>>),
}

/// A job that the device has done with.
pub(crate) struct Finished {
    pub tag: u32,
    pub serial: u64,
    /// With its times, not yet frozen, if it is profiled.
    pub result: Result<Option<Box<Profile>>>,
}

/// How long [`Driver::collect`] may block.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Patience {
    /// Not at all, but the lane's work is started. More jobs are coming, so the newest need not be found out about.
    Glance,
    /// Not at all, but the lane's work is started, and polling again will find every job that is on it now.
    Poll,
    /// Until the oldest job is done.
    Oldest,
    /// Until the job with this serial is done.
    Until(u64),
}

/// A device with a memory and queues of its own. Transfers block until their data has arrived.
pub(crate) trait Driver: Any + Send + Sync {
    fn info(&self) -> &DeviceInfo;

    fn place(&self) -> Place;

    /// Builds all that `work` needs, and puts a kernel into the driver's own form. `same_memory` says that it copies within one
    /// allocation.
    fn prepare(&self, work: Work, same_memory: bool) -> Result<PreparedWork>;

    /// Whether this much more would fit beside what is allocated.
    fn has_room(&self, bytes: usize) -> bool;

    /// `bytes` is not zero. The contents are unspecified.
    fn allocate(&self, bytes: usize) -> Result<DeviceMemory>;

    /// Says that a lane which was at work has been idle for a while. A driver with caches can empty them now.
    fn on_idle(&self) {}

    /// Zeroed host memory that the device reaches at full speed. `bytes` is not zero.
    fn allocate_pinned(&self, bytes: usize) -> Result<HostMemory>;

    /// # Safety
    /// The memory is this driver's and alive, `range` is inside it and not empty, and nothing else uses that range.
    unsafe fn zero(&self, memory: Handle, range: Range<usize>) -> Result<()>;

    /// # Safety
    /// As for [`zero`](Self::zero), and `from` is readable for the length of `range`.
    unsafe fn upload(&self, from: HostPointer, memory: Handle, range: Range<usize>) -> Result<()>;

    /// Reads `range`, after `behind` if that is given.
    ///
    /// # Safety
    /// The memory is this driver's and alive, and `range` is inside it and not empty. Nothing later than `behind`
    /// writes that range, and nothing else uses as many bytes at `to`.
    unsafe fn download(
        &self,
        memory: Handle,
        range: Range<usize>,
        to: HostPointer,
        behind: Option<Ticket>,
    ) -> Result<()>;

    /// Itself, if it can show the host its own copy of an allocation for less than a transfer costs.
    fn mapper(self: Arc<Self>) -> Option<Arc<dyn Mapper>> {
        None
    }

    /// Hands a job over without waiting for it, unless it is brief. After an error, no part of it is still running.
    ///
    /// # Safety
    /// The job's work and memory stay alive until the job is collected, and all that conflicts with it is done or in `after`.
    unsafe fn enqueue(&self, job: Job<'_>) -> Result<Handover>;

    /// Runs a copy, or one of our kernels, on no lane, and returns when it has ended.
    ///
    /// # Safety
    /// The memory is this driver's and alive, and nothing that conflicts with the work runs until this returns.
    unsafe fn run_aside(&self, work: &PreparedWork, memory: &[Address]) -> Result<()>;

    /// Returns jobs of a lane that are done. Each is returned once, to one of the threads that ask.
    fn collect(&self, lane: u32, patience: Patience) -> Vec<Finished>;

    /// Whether the device is known to have begun the job.
    fn has_started(&self, ticket: Ticket) -> bool;

    /// Whether its jobs' own times are usable. If not, the host can time a job only by handing it over alone.
    fn has_timer(&self) -> bool;

    /// Reads its clock and the host's together, if it has a call for that.
    fn pair_clocks(&self) -> Option<ClockReading>;
}

/// A driver whose memory is the host's.
pub(crate) trait Mapper: Driver {
    /// Shows the host all of an allocation.
    ///
    /// # Safety
    /// The memory is this driver's and of this size. Until it is unmapped it stays alive and no command writes it,
    /// or, if `writes`, uses it.
    unsafe fn map(&self, memory: Handle, bytes: usize, writes: bool) -> Result<*mut u8>;

    /// # Safety
    /// `start` came from mapping `memory`, and is not used again.
    unsafe fn unmap(&self, memory: Handle, start: *mut u8) -> Result<()>;
}
