//! OpenCL devices. No other module names an OpenCL type.
//!
//! Only in-order native queues are used, and no user events or callbacks: drivers disagree about all three.
//! A device creates nothing until it is first used.

mod builtin;
mod calibration;
mod capabilities;
mod context;
mod discovery;
mod dispatch;
mod enqueue;
mod feeder;
mod ffi;
mod hardware;
pub(crate) mod interop;
mod known;
mod lane;
mod plans;
mod probe;
mod process;
mod program;
mod queue;
mod rate;
mod report;
mod request;
mod spares;
mod staging;
#[cfg(test)]
mod tests;
mod timer;
mod transfer;

pub(crate) use known::Rank;
pub(crate) use request::OpenClLaunch;

use super::{
    Address, DeviceInfo, DeviceMemory, Driver, Finished, Handle, Handover, HostMemory, HostPointer, Job, KernelCall,
    KernelInfo, Mapper, Patience, PreparedWork, Ticket, Work, fork,
};
use crate::compiler::opencl::{Plan, Source};
use crate::compiler::{Kernel, Target};
use crate::graph::{Area, Place};
use crate::profile::clock::ClockReading;
use crate::{Error, ErrorKind, Result};
use builtin::Builtins;
use context::Context;
use discovery::{Discovery, Found};
use enqueue::{Calls, Wanted};
use feeder::Feeder;
use lane::Lane;
use once_cell::sync::OnceCell;
use opencl3::command_queue::CL_QUEUE_PROFILING_ENABLE;
pub(crate) use plans::planner;
use program::Programs;
use report::Reports;
use spares::Spares;
use std::borrow::Cow;
use std::ops::Range;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::sync::{Arc, OnceLock, Weak};
use timer::Timer;
use transfer::Channels;

/// The property of a queue whose commands run inside their calls, from `cl_intel_exec_by_local_thread`.
const THREAD_LOCAL_EXEC: u64 = 1 << 31;
/// The plain lanes of a device, and so the most commands that can overlap on it.
const CPU_LANES: u32 = 4;
const GPU_LANES: u32 = 8;

/// Every usable device, found once.
pub(crate) fn devices() -> impl ExactSizeIterator<Item = Arc<dyn Driver>> {
    listed().iter().map(|device| device.clone() as _)
}

/// Why each of the others is not among them.
pub(crate) fn left_out() -> &'static [Error] {
    listing().map_or(&[], |listing| &listing.left_out)
}

fn listed() -> &'static [Arc<OpenCl>] {
    listing().map_or(&[], |listing| &listing.devices)
}

struct Listing {
    devices: Vec<Arc<OpenCl>>,
    left_out: Vec<Error>,
}

/// `None` in a forked child, unless its parent had finished the listing.
fn listing() -> Option<&'static Listing> {
    static LISTING: OnceLock<Listing> = OnceLock::new();
    if fork::is_child() {
        return LISTING.get();
    }
    fork::watch();
    Some(LISTING.get_or_init(|| {
        let Discovery { found, left_out } = discovery::find();
        let places = (0..).map_while(Place::device);
        let devices = found.into_iter().zip(places).map(|(found, place)| OpenCl::open(found, place)).collect();
        Listing { devices, left_out }
    }))
}

pub(crate) struct OpenCl {
    found: Found,
    place: Place,
    /// The plain lanes, then as many with profiling. All queues on the device share them.
    lanes: Vec<Lane>,
    programs: Programs,
    builtins: OnceCell<Builtins>,
    largest_local_memory: OnceCell<usize>,
    has_warpgroups: OnceCell<bool>,
    reports: Reports,
    report_channels: Channels,
    channels: Channels,
    timer: Timer,
    /// Channels that run on the calling thread, without profiling and with it, if the driver has them.
    immediate: Option<[Channels; 2]>,
    /// Queues for native tasks, without profiling and with it. Unlike other channels, one may be busy when it is lent.
    guests: [Channels; 2],
    feeder: Option<Feeder>,
    spares: Arc<Spares>,
    this: Weak<Self>,
    context: OnceCell<Context>,
}

impl OpenCl {
    fn open(found: Found, place: Place) -> Arc<Self> {
        static NEXT_LANE: AtomicU32 = AtomicU32::new(0);
        let width = match found.info.target.is_cpu {
            _ if !found.maker.shares_buffers_between_queues() => 1,
            true => CPU_LANES,
            false => GPU_LANES,
        };
        let first = NEXT_LANE.fetch_add(2 * width, Relaxed);
        let lanes = (0..2 * width).map(|index| Lane::new(first + index, index >= width)).collect();
        let has_immediate = found.info.extensions.iter().any(|name| name == "cl_intel_exec_by_local_thread");
        Arc::new_cyclic(|this| Self {
            place,
            lanes,
            programs: Programs::default(),
            builtins: OnceCell::new(),
            largest_local_memory: OnceCell::new(),
            has_warpgroups: OnceCell::new(),
            reports: Reports::default(),
            report_channels: Channels::apart(0),
            channels: Channels::new(0),
            timer: Timer::new(&found),
            immediate: has_immediate
                .then(|| [0, CL_QUEUE_PROFILING_ENABLE].map(|more| Channels::new(THREAD_LOCAL_EXEC | more))),
            guests: [0, CL_QUEUE_PROFILING_ENABLE].map(Channels::new),
            feeder: found.gains_by_feeder.then(Feeder::default),
            spares: Spares::new(found.info.global_memory_bytes),
            this: this.clone(),
            context: OnceCell::new(),
            found,
        })
    }

    fn context(&self) -> Result<&Context> {
        // The parent may have been making it.
        fork::refuse_child()?;
        self.context.get_or_try_init(|| Context::new(&self.found))
    }

    /// Fills by the driver's command where that can, and else by our kernel.
    ///
    /// # Safety
    /// The area lies in the memory, which outlives the fill.
    unsafe fn fill(&self, calls: &mut Calls<'_>, memory: Handle, area: Area, pattern: &[u8]) -> Result<()> {
        // SAFETY: the caller makes the same promise.
        unsafe {
            match builtin::native_pattern(self.found.maker, area, pattern) {
                Some(pattern) => calls.fill(memory, area, &pattern),
                None => self.builtins()?.fill(calls, memory, area, &self.context()?.memory_holding(pattern)?),
            }
        }
    }

    fn builtins(&self) -> Result<&Builtins> {
        self.builtins.get_or_try_init(|| Builtins::build(self.context()?, self.info().target.is_cpu))
    }

    /// Builds a program, or finds it built, and returns the largest work-group that all its entries allow.
    pub(crate) fn build(&self, source: &Arc<Source>) -> Result<usize> {
        Ok(self.programs.get(self.context()?, source)?.group_limit)
    }

    /// Builds a program, or finds it built, and asks the driver about its first entry, which has the kernel's body.
    pub(crate) fn kernel_info(&self, source: &Source) -> Result<KernelInfo> {
        let context = self.context()?;
        self.programs.get(context, source)?.kernel(0).info(context)
    }

    /// In bytes. What is past the stated size is tried once.
    pub(crate) fn largest_local_memory(&self) -> usize {
        let Target { local_memory_bytes: stated, declarable_local_bytes: hoped, .. } = self.info().target;
        let Some(context) = (hoped > stated).then(|| self.context().ok()).flatten() else { return stated };
        *self.largest_local_memory.get_or_init(|| if probe::has_local_memory(context, hoped) { hoped } else { stated })
    }

    /// The driver does not promise them, so they are tried once.
    pub(crate) fn has_warpgroups(&self) -> bool {
        let Some(context) = self.info().target.has_warpgroups.then(|| self.context().ok()).flatten() else {
            return false;
        };
        *self.has_warpgroups.get_or_init(|| probe::has_warpgroups(context))
    }

    /// The device's target, without what this kernel would use and a trial has ruled out.
    pub(crate) fn target_for(&self, kernel: &Kernel) -> Cow<'_, Target> {
        let target = &self.info().target;
        match kernel.can_use_warpgroups() {
            true => Cow::Owned(Target { has_warpgroups: self.has_warpgroups(), ..target.clone() }),
            false => Cow::Borrowed(target),
        }
    }

    fn plan(&self, call: &KernelCall) -> Result<Plan> {
        let planner = planner(call.kernel);
        let target = &self.target_for(call.kernel);
        if call.kernel.local_bytes(&call.arguments) > target.local_memory_bytes {
            call.kernel
                .check_local_memory(&call.arguments, self.largest_local_memory())
                .map_err(Error::from_compiler)?;
        }
        let source = planner.source(&call.arguments, target).map_err(Error::from_compiler)?;
        let stated_group = self.build(&source)?;
        planner.plan(&call.arguments, target, source, stated_group).map_err(Error::from_compiler)
    }

    fn lane(&self, id: u32) -> &Lane {
        &self.lanes[(id - self.lanes[0].id) as usize]
    }

    /// A ticket's lane, once its job is in the driver.
    fn lane_holding(&self, ticket: Ticket) -> &Lane {
        let lane = self.lane(ticket.lane);
        self.catch_up(lane, ticket.serial);
        lane
    }

    /// The channels for a transfer of this size. A large one gains by the driver's own threads.
    fn channels_for(&self, bytes: usize) -> &Channels {
        self.immediate.as_ref().filter(|_| bytes <= transfer::LANDING).map_or(&self.channels, |[plain, _]| plain)
    }

    fn is_pageable(&self, host: HostPointer) -> bool {
        !host.pinned && !self.info().shares_host_memory
    }
}

impl Driver for OpenCl {
    fn info(&self) -> &DeviceInfo {
        &self.found.info
    }

    fn place(&self) -> Place {
        self.place
    }

    fn prepare(&self, work: Work, same_memory: bool) -> Result<PreparedWork> {
        let needs_builtin = match &work {
            Work::Copy { from, to } => builtin::copy_needs_kernel(from.area, to.area, same_memory),
            Work::Fill { to, pattern } => builtin::native_pattern(self.found.maker, to.area, pattern).is_none(),
            Work::Nothing | Work::Kernel(_) => false,
        };
        if needs_builtin {
            self.builtins()?;
        }
        work.prepare_kernel(|call| Ok(plans::find_or_make(self.lanes[0].id, call, || self.plan(call))?))
    }

    fn has_room(&self, bytes: usize) -> bool {
        self.spares.in_use().saturating_add(bytes as u64) <= self.info().global_memory_bytes / 4 * 3
    }

    fn allocate(&self, bytes: usize) -> Result<DeviceMemory> {
        let DeviceInfo { name, max_allocation_bytes: limit, global_memory_bytes, .. } = self.info();
        let refused = || format!("{name} cannot allocate {bytes} bytes");
        if bytes as u64 > *limit {
            return Err(Error::new(ErrorKind::MemoryAllocation, format!("{}: its limit is {limit}", refused())));
        }
        if let Some(spare) = self.spares.take(bytes) {
            return Ok(self.spares.lend(spare));
        }
        // A driver may find that it has no room only at the first use, too late to make some.
        if self.spares.in_use() + bytes as u64 > global_memory_bytes / 2 {
            self.spares.release();
        }
        let context = self.context()?;
        // Other processes may have the rest of the device, so that only the spares stand in the way.
        let memory = context
            .memory(bytes)
            .or_else(|error| if self.spares.release() { context.memory(bytes) } else { Err(error) });
        let memory = memory.map_err(|error| Error::caused(ErrorKind::MemoryAllocation, refused(), error.into()))?;
        Ok(self.spares.lend(memory))
    }

    fn on_idle(&self) {
        self.spares.release();
    }

    fn allocate_pinned(&self, bytes: usize) -> Result<HostMemory> {
        let memory = self.context()?.pinned(bytes).map_err(|error| {
            let refused = format!("{} cannot pin {bytes} bytes", self.info().name);
            Error::caused(ErrorKind::MemoryAllocation, refused, error.into())
        })?;
        // SAFETY: the memory is new, and of this size.
        unsafe { memory.start().write_bytes(0, bytes) };
        Ok(memory)
    }

    unsafe fn zero(&self, memory: Handle, range: Range<usize>) -> Result<()> {
        let context = self.context()?;
        let area = Area::contiguous(range.start, range.len());
        self.channels_for(range.len()).with(context, |channel| {
            let mut calls = Calls::new(&channel.queue, &[], Wanted::Event);
            // SAFETY: the caller lends the memory until this returns, and by then the fill has ended.
            unsafe { self.fill(&mut calls, memory, area, &[0])? };
            calls.wait()
        })
    }

    unsafe fn upload(&self, from: HostPointer, memory: Handle, range: Range<usize>) -> Result<()> {
        let context = self.context()?;
        let channels = self.channels_for(range.len());
        // SAFETY: the caller lends both sides, and these return only when the write has ended.
        unsafe {
            if self.is_pageable(from) && range.len() >= staging::LEAST {
                return staging::upload(context, channels, from.start, memory, range);
            }
            channels.with(context, |channel| ffi::wait(&channel.write(from.start, memory, range)?))
        }
    }

    unsafe fn download(
        &self,
        memory: Handle,
        range: Range<usize>,
        to: HostPointer,
        behind: Option<Ticket>,
    ) -> Result<()> {
        let context = self.context()?;
        let channels = self.channels_for(range.len());
        if self.is_pageable(to) && range.len() >= staging::LEAST && behind.is_none() {
            // SAFETY: the caller lends both sides.
            return unsafe { staging::download(context, channels, memory, range, to.start) };
        }
        let lane = behind.map(|ticket| self.lane_holding(ticket));
        let lane = lane.map(|lane| lane.queue(&mut lane.lock(), context)).transpose()?;
        // SAFETY: the caller lends both sides, and a lane's order puts the read behind the ticket.
        channels.with(context, |channel| unsafe {
            channel.fetch(context, lane.as_deref(), memory, range, to.start, self.is_pageable(to))
        })?;
        if let Some(ticket) = behind {
            self.lane(ticket.lane).note_read_behind(ticket.serial);
        }
        Ok(())
    }

    fn mapper(self: Arc<Self>) -> Option<Arc<dyn Mapper>> {
        if self.info().shares_host_memory { Some(self) } else { None }
    }

    unsafe fn enqueue(&self, job: Job<'_>) -> Result<Handover> {
        // SAFETY: the caller makes the same promise.
        unsafe { self.dispatch(&job) }
    }

    unsafe fn run_aside(&self, work: &PreparedWork, memory: &[Address]) -> Result<()> {
        // SAFETY: the caller makes the same promise.
        unsafe { self.run_on_channel(work, memory) }
    }

    fn collect(&self, lane: u32, patience: Patience) -> Vec<Finished> {
        let lane = self.lane(lane);
        let needed = match patience {
            Patience::Glance | Patience::Poll if self.is_feeding(lane) => return lane.take_harvest(),
            Patience::Glance | Patience::Poll => lane.newest(),
            Patience::Oldest => lane.oldest(),
            Patience::Until(serial) => serial,
        };
        self.catch_up(lane, needed);
        lane.collect(patience, |ended| self.finish(ended))
    }

    fn has_started(&self, ticket: Ticket) -> bool {
        self.lane(ticket.lane).has_started(ticket.serial)
    }

    fn has_timer(&self) -> bool {
        self.timer.is_running()
    }

    fn pair_clocks(&self) -> Option<ClockReading> {
        fork::refuse_child().ok()?;
        if self.found.pairs_timers {
            self.calibrate();
        }
        self.timer.pair()
    }
}

impl Mapper for OpenCl {
    unsafe fn map(&self, memory: Handle, bytes: usize, writes: bool) -> Result<*mut u8> {
        // SAFETY: the caller makes the same promise.
        self.channels.with(self.context()?, |channel| unsafe { context::map(&channel.queue, memory, bytes, writes) })
    }

    unsafe fn unmap(&self, memory: Handle, start: *mut u8) -> Result<()> {
        // SAFETY: the caller makes the same promise.
        self.channels.with(self.context()?, |channel| unsafe { context::unmap(&channel.queue, memory, start) })
    }
}
