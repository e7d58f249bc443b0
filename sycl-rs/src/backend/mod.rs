//! The back ends. They know nothing of buffers, queues or the graph, and validate nothing that the API has.
//!
//! There are two shapes of back end. A [`Native`] one runs work on the calling thread, in the host's memory. A
//! [`Driver`] has a memory of its own and takes work on in-order *lanes*, handing out a [`Ticket`] for each command.

mod call;
pub(crate) mod checker;
pub(crate) mod host;
mod info;
mod memory;
pub(crate) mod opencl;
mod output;

pub(crate) use call::{KernelCall, Launch};
pub(crate) use info::{DeviceInfo, DeviceKind, PlatformInfo};
pub(crate) use memory::{Address, DeviceMemory, Handle, HostMemory, HostPointer};

use crate::Result;
use crate::compiler::opencl::{Plan, Source};
use crate::compiler::{Arguments, Kernel};
use crate::graph::{Area, Place};
use crate::profile::Profile;
use crate::profile::clock::ClockReading;
use std::any::Any;
use std::ops::Range;
use std::sync::Arc;

/// The most bytes in a copy or a fill that is brief.
const BRIEF_BYTES: usize = 4096;

/// What a command does. A slot is a position among its requirements.
#[derive(Debug)]
pub(crate) enum Work {
    Nothing,
    /// Boxed, because a command is moved many times on its way to the graph.
    Kernel(Box<KernelCall>),
    /// What a driver makes of a kernel.
    Launch(Arc<Launch>),
    /// Only an OpenCL driver is given these.
    Foreign(Box<opencl::interop::Foreign>),
    /// The areas are not empty and do not overlap, and `to` is no smaller than `from`.
    Copy {
        from: Operand,
        to: Operand,
    },
    /// The area is not empty, and each of its rows is a whole number of patterns.
    Fill {
        to: Operand,
        pattern: Vec<u8>,
    },
}

impl Work {
    pub fn kernel(&self) -> Option<(&'static Kernel, &Arguments)> {
        match self {
            Self::Kernel(call) => Some((call.kernel, &call.arguments)),
            Self::Launch(launch) => Some((launch.kernel, &launch.arguments)),
            _ => None,
        }
    }

    pub fn plan(&self) -> Option<&Plan> {
        if let Self::Launch(launch) = self { Some(&launch.plan) } else { None }
    }

    /// Whether it is sure to take no longer than handing it to another thread would.
    pub fn is_brief(&self) -> bool {
        let is_short = |area: Area| area.is_contiguous() && area.bytes() <= BRIEF_BYTES;
        match self {
            Self::Copy { from, to } => is_short(from.area) && to.area.is_contiguous(),
            Self::Fill { to, .. } => is_short(to.area),
            Self::Foreign(_) => false,
            _ => self.kernel().is_none_or(|(kernel, arguments)| kernel.is_brief(arguments)),
        }
    }
}

/// Part of the allocation behind a slot.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Operand {
    pub slot: usize,
    pub area: Area,
}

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
    /// `memory[slot]` is the start of that slot's allocation. Until this returns, nothing else writes what the work
    /// reads or touches what it writes.
    unsafe fn run(&self, work: &Work, memory: &[*mut u8]) -> Result<()>;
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
    pub work: &'a Work,
    /// By slot. Only one side of a copy can be on the host.
    pub memory: &'a [Address],
    /// Commands of this driver that must end first.
    pub after: &'a [Ticket],
    pub profiled: bool,
    /// Comes back in [`Finished`].
    pub tag: u32,
    /// All that it writes is current on the device, so nothing is lost if it is accepted and never starts.
    pub may_defer: bool,
    /// What the command asked of the data behind each slot. The runtime always gives it.
    pub intent: Option<&'a dyn Fn(usize) -> Intent>,
}

/// What a command asked of some data, beyond what its work shows.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Intent {
    pub area: Area,
    /// It needs nothing of what was there.
    pub discards: bool,
    /// Some of it was brought to the device for this command.
    pub was_fetched: bool,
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

    /// Builds a program, or finds it built, and returns the largest work-group that all its entries allow.
    fn build(&self, source: &Arc<Source>) -> Result<usize>;

    /// Builds all that `work` needs, and plans it if it is a kernel. `same_memory` says that it copies within one
    /// allocation.
    fn prepare(&self, work: Work, same_memory: bool) -> Result<Work>;

    /// Whether this much more would fit beside what is allocated.
    fn has_room(&self, bytes: usize) -> bool;

    /// `bytes` is not zero. The contents are unspecified.
    fn allocate(&self, bytes: usize) -> Result<DeviceMemory>;

    /// Lets go of what it keeps for speed. It is called when a lane that was at work has been idle for a while.
    fn rest(&self);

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

    /// Shows the host all of an allocation.
    ///
    /// # Safety
    /// The memory is this driver's and of this size. Until it is unmapped it stays alive and no command writes it,
    /// or, if `writes`, uses it.
    unsafe fn map(&self, memory: Handle, bytes: usize, writes: bool) -> Result<*mut u8>;

    /// # Safety
    /// `start` came from mapping `memory`, and is not used again.
    unsafe fn unmap(&self, memory: Handle, start: *mut u8) -> Result<()>;

    /// Hands a job over without waiting for it, unless it is brief. After an error, no part of it is still running.
    ///
    /// # Safety
    /// The job's work and memory stay alive until the job is collected, and all that conflicts with it is done or in `after`.
    unsafe fn enqueue(&self, job: Job<'_>) -> Result<Handover>;

    /// Returns jobs of a lane that are done. Each is returned once, to one of the threads that ask.
    fn collect(&self, lane: u32, patience: Patience) -> Vec<Finished>;

    /// Whether the device is known to have begun the job.
    fn has_started(&self, ticket: Ticket) -> bool;

    /// Whether its jobs' own times are usable. If not, the host can time a job only by handing it over alone.
    fn has_timer(&self) -> bool;

    /// Reads its clock and the host's together, if it has a call for that.
    fn pair_clocks(&self) -> Option<ClockReading>;
}
