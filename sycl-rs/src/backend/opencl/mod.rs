//! OpenCL devices. No other module names an OpenCL type.
//!
//! Only in-order native queues are used, and no user events or callbacks: drivers disagree about all three.
//! A device creates nothing until it is first used.

mod builtin;
mod context;
mod discovery;
mod enqueue;
#[cfg(test)]
mod faults;
mod ffi;
mod lane;
mod program;
mod report;
mod timer;
mod transfer;

use super::{
    Address, DeviceInfo, DeviceMemory, Driver, Finished, Handle, HostMemory, HostPointer, Job, Patience, Ticket, Work,
};
use crate::compiler::{Plan, Source};
use crate::graph::{Area, Place};
use crate::profile::{self, clock::ClockReading};
use crate::{Error, ErrorKind, Result};
use builtin::Builtins;
use context::{Context, Memory};
use discovery::Found;
use enqueue::Calls;
use ffi::{Owned, Raw};
use lane::{Backlog, Ended, Entry, Lane, Stamps};
use once_cell::sync::OnceCell;
use program::Programs;
use report::{Report, Reports};
use std::ops::Range;
use std::sync::atomic::{AtomicU32, AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, LazyLock};
use timer::Timer;
use transfer::Channels;

/// The most work-items or bytes in a job that may go without an event of its own.
const SMALL: usize = 4096;

/// Every usable device, found once.
pub(crate) fn devices() -> &'static [Arc<dyn Driver>] {
    static DEVICES: LazyLock<Vec<Arc<dyn Driver>>> = LazyLock::new(|| {
        let places = (0..).map_while(Place::device);
        discovery::find().into_iter().zip(places).map(|(found, place)| OpenCl::open(found, place)).collect()
    });
    &DEVICES
}

struct OpenCl {
    found: Found,
    place: Place,
    /// The plain lanes, then as many with profiling. All queues on the device share them.
    lanes: Vec<Lane>,
    programs: Programs,
    builtins: OnceCell<Builtins>,
    reports: Reports,
    channels: Channels,
    timer: Timer,
    allocated: Arc<AtomicU64>,
    context: OnceCell<Context>,
}

/// Memory that counts towards a device's total.
struct Counted(Memory, Arc<AtomicU64>);

impl Drop for Counted {
    fn drop(&mut self) {
        self.1.fetch_sub(self.0.bytes as u64, Relaxed);
    }
}

impl OpenCl {
    fn open(found: Found, place: Place) -> Arc<dyn Driver> {
        static NEXT_LANE: AtomicU32 = AtomicU32::new(0);
        let width = if found.info.target.is_cpu { 4 } else { 8 };
        let first = NEXT_LANE.fetch_add(2 * width, Relaxed);
        let lanes = (0..2 * width).map(|index| Lane::new(first + index, index >= width)).collect();
        let (programs, builtins, reports, channels, allocated, context) = Default::default();
        let timer = Timer::new(&found);
        Arc::new(Self { found, place, lanes, programs, builtins, reports, channels, timer, allocated, context })
    }

    fn context(&self) -> Result<&Context> {
        self.context.get_or_try_init(|| Context::new(&self.found))
    }

    fn builtins(&self) -> Result<&Builtins> {
        self.builtins.get_or_try_init(|| Builtins::build(self.context()?, self.info().target.is_cpu))
    }

    fn lane(&self, id: u32) -> &Lane {
        &self.lanes[(id - self.lanes[0].id) as usize]
    }

    /// A chain stays on its lane, where order is free. Other work takes an idle lane, so that it can overlap.
    fn choose_lane(&self, job: &Job<'_>) -> &Lane {
        let width = self.lanes.len() / 2;
        let candidates = &self.lanes[if job.profiled { width..2 * width } else { 0..width }];
        let preceding = || {
            let tickets = job.after.iter().rev().map(|ticket| (self.lane(ticket.lane), ticket.serial));
            tickets.filter(|(lane, _)| lane.profiled == job.profiled)
        };
        if let Some((lane, _)) = preceding().find(|(lane, serial)| lane.newest() == *serial) {
            return lane;
        }
        let shortest = candidates.iter().min_by_key(|lane| lane.depth()).unwrap_or(&candidates[0]);
        preceding().next().filter(|_| shortest.depth() > 0).map_or(shortest, |(lane, _)| lane)
    }

    /// One event for each other lane that the job must follow. Most jobs have none, and allocate nothing.
    fn wait_list(&self, job: &Job<'_>, own: &Lane) -> Result<Vec<Arc<Owned>>> {
        let mut latest = Vec::<Ticket>::new();
        for ticket in job.after.iter().filter(|ticket| ticket.lane != own.id) {
            match latest.iter_mut().find(|known| known.lane == ticket.lane) {
                Some(known) => known.serial = known.serial.max(ticket.serial),
                None => latest.push(*ticket),
            }
        }
        latest.iter().filter_map(|ticket| self.lane(ticket.lane).event_after(ticket.serial).transpose()).collect()
    }

    /// # Safety
    /// As for [`Driver::enqueue`], and `calls` goes to the queue of the lane whose backlog this is.
    unsafe fn issue(
        &self,
        job: &Job<'_>,
        calls: &mut Calls<'_>,
        backlog: &mut Backlog,
        report: Option<&Report>,
    ) -> Result<()> {
        let context = self.context()?;
        let mut scratch = |bytes: usize| match &backlog.scratch {
            _ if bytes == 0 => Ok(Handle::NULL),
            Some(scratch) if scratch.bytes >= bytes => Ok(scratch.handle()),
            // The driver keeps the old one until the jobs that use it have ended.
            _ => context.memory(bytes.next_power_of_two()).map(|larger| backlog.scratch.insert(larger).handle()),
        };
        // SAFETY: the caller lends the job's memory, in which the API checked each area to lie.
        unsafe {
            match (job.work, job.plan) {
                (Work::Kernel(_), Some(plan)) if !plan.passes.is_empty() => {
                    let scratch = scratch(plan.scratch_bytes)?;
                    let report = report.map_or(Handle::NULL, |report| report.memory.handle());
                    calls.kernel(self.programs.get(context, &plan.source)?, plan, job.memory, scratch, report)
                }
                (Work::Copy { from, to }, _) => match (job.memory[from.slot], job.memory[to.slot]) {
                    (Address::Device(source), Address::Device(target))
                        if builtin::copy_needs_kernel(from.area, to.area, source == target) =>
                    {
                        self.builtins()?.copy(calls, source, from.area, target, to.area)
                    }
                    (source, target) => calls.copy(source, from.area, target, to.area),
                },
                (Work::Fill { to, pattern }, _) => {
                    let memory = enqueue::on_device(job.memory[to.slot])?;
                    match builtin::native_pattern(to.area, pattern) {
                        Some(pattern) => calls.fill(memory, to.area, &pattern),
                        None => self.builtins()?.fill(calls, memory, to.area, &context.memory_holding(pattern)?),
                    }
                }
                // The times of a marker are zero on NVIDIA and early on Intel's GPUs. Those of a fill are real.
                _ if job.profiled => calls.fill(scratch(4)?, Area::contiguous(0, 4), &[0; 4]),
                _ => calls.marker(),
            }
        }
    }

    /// Reads the reports and the times of jobs that have ended.
    fn finish(&self, mut ended: Ended) -> Vec<Finished> {
        let seen = if ended[0].1.stamps.is_some() { profile::now() } else { 0 };
        let (reports, results): (Vec<_>, Vec<_>) = ended
            .iter_mut()
            .filter_map(|(_, entry, result)| {
                entry.report.take().filter(|_| result.is_ok()).map(|report| (report, result))
            })
            .unzip();
        if let Some(context) = self.context.get().filter(|_| !reports.is_empty()) {
            let outcomes = self.reports.read(context, &self.channels, !self.info().shares_host_memory, reports);
            results.into_iter().zip(outcomes).for_each(|(result, outcome)| *result = outcome);
        }
        let finished = ended.into_iter().map(|(serial, Entry { tag, event, stamps, .. }, result)| {
            let profile = |(stamps, last): (Stamps, Arc<Owned>)| Box::new(self.timer.profile(&stamps, &last, seen));
            Finished { tag, serial, result: result.map(|()| stamps.zip(event).map(profile)) }
        });
        let mut finished = Vec::from_iter(finished);
        if seen > 0 {
            profile::bound_fallbacks(finished.iter_mut().filter_map(|job| job.result.as_mut().ok()?.as_deref_mut()));
        }
        finished
    }

    fn stages(&self, host: HostPointer, bytes: usize) -> bool {
        !host.pinned && !self.info().shares_host_memory && bytes >= transfer::STAGED
    }
}

fn is_small(job: &Job<'_>) -> bool {
    let items = |global: [usize; 3]| global.into_iter().fold(1, usize::saturating_mul);
    match job.work {
        Work::Nothing => true,
        Work::Kernel(_) => job.plan.iter().flat_map(|plan| &plan.passes).all(|pass| items(pass.global) <= SMALL),
        Work::Copy { to, .. } | Work::Fill { to, .. } => to.area.bytes() <= SMALL,
    }
}

impl Driver for OpenCl {
    fn info(&self) -> &DeviceInfo {
        &self.found.info
    }

    fn place(&self) -> Place {
        self.place
    }

    fn build(&self, source: &Arc<Source>) -> Result<usize> {
        Ok(self.programs.get(self.context()?, source)?.group_limit)
    }

    fn prepare(&self, work: &Work, same_memory: bool) -> Result<Option<Box<Plan>>> {
        let needs_builtin = match work {
            Work::Kernel(call) => {
                return call.plan(&self.info().target, &mut |source| self.build(source)).map(|plan| Some(plan.into()));
            }
            Work::Copy { from, to } => builtin::copy_needs_kernel(from.area, to.area, same_memory),
            Work::Fill { to, pattern } => builtin::native_pattern(to.area, pattern).is_none(),
            Work::Nothing => false,
        };
        needs_builtin.then(|| self.builtins()).transpose().map(|_| None)
    }

    fn has_room(&self, bytes: usize) -> bool {
        self.allocated.load(Relaxed).saturating_add(bytes as u64) <= self.info().global_memory_bytes / 4 * 3
    }

    fn allocate(&self, bytes: usize) -> Result<DeviceMemory> {
        let DeviceInfo { name, max_allocation_bytes: limit, .. } = self.info();
        let refused = || format!("{name} cannot allocate {bytes} bytes");
        if bytes as u64 > *limit {
            return Err(Error::new(ErrorKind::MemoryAllocation, format!("{}: its limit is {limit}", refused())));
        }
        let memory = self.context()?.memory(bytes);
        let memory = memory.map_err(|error| Error::caused(ErrorKind::MemoryAllocation, refused(), error.into()))?;
        self.allocated.fetch_add(bytes as u64, Relaxed);
        Ok(DeviceMemory { handle: memory.handle(), _owner: Box::new(Counted(memory, self.allocated.clone())) })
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
        // SAFETY: the caller's promise is the one that the channel needs.
        self.channels.with(self.context()?, |channel| unsafe { channel.zero(memory, range) })
    }

    unsafe fn upload(&self, from: HostPointer, memory: Handle, range: Range<usize>) -> Result<()> {
        let context = self.context()?;
        // SAFETY: the caller lends both sides, and `with` returns only when the write has ended.
        self.channels.with(context, |channel| unsafe {
            if self.stages(from, range.len()) {
                channel.write_staged(context, from.start, memory, range)
            } else {
                ffi::wait(&channel.write(from.start, memory, range)?)
            }
        })
    }

    unsafe fn download(
        &self,
        memory: Handle,
        range: Range<usize>,
        to: HostPointer,
        behind: Option<Ticket>,
    ) -> Result<()> {
        let context = self.context()?;
        if let Some(ticket) = behind {
            let queue = self.lane(ticket.lane).queue(context)?;
            // SAFETY: the caller lends both sides, and the lane's order puts the read behind the ticket.
            return ffi::settled(queue, unsafe { transfer::read_now(queue, memory, range, to.start) });
        }
        // SAFETY: the caller lends both sides, and `with` returns only when the read has ended.
        self.channels.with(context, |channel| unsafe {
            if self.stages(to, range.len()) {
                channel.read_staged(context, memory, range, to.start)
            } else {
                transfer::read_now(&channel.queue, memory, range, to.start)
            }
        })
    }

    unsafe fn map(&self, memory: Handle, bytes: usize, writes: bool) -> Result<*mut u8> {
        // SAFETY: the caller makes the same promise.
        self.channels.with(self.context()?, |channel| unsafe { context::map(&channel.queue, memory, bytes, writes) })
    }

    unsafe fn unmap(&self, memory: Handle, start: *mut u8) -> Result<()> {
        // SAFETY: the caller makes the same promise.
        self.channels.with(self.context()?, |channel| unsafe { context::unmap(&channel.queue, memory, start) })
    }

    unsafe fn enqueue(&self, job: Job<'_>) -> Result<Ticket> {
        let (context, lane) = (self.context()?, self.choose_lane(&job));
        let queue = lane.queue(context)?;
        let events = self.wait_list(&job, lane)?;
        let waits: Vec<Raw> = events.iter().map(|event| event.raw()).collect();
        let reporting = job.plan.filter(|plan| plan.report_bytes > 0 && !plan.passes.is_empty());
        let report = reporting.map(|plan| self.reports.take(context, &plan.source, plan.report_bytes)).transpose()?;
        let small = is_small(&job);

        let mut backlog = lane.lock();
        if !small {
            // Whoever waits for an earlier job must not have to wait for this one.
            backlog.mark(queue)?;
        }
        let mut calls = Calls::new(queue, &waits, job.profiled, job.profiled || !small || !backlog.can_spare_event());
        let handed = job.profiled.then(profile::now);
        // SAFETY: the caller makes the same promise, and the queue and the backlog are one lane's.
        if let Err(error) = unsafe { self.issue(&job, &mut calls, &mut backlog, report.as_ref()) } {
            drop(backlog);
            return if calls.begun { ffi::settled(queue, Err(error)) } else { Err(error) };
        }
        let stamps = handed.map(|handed| Stamps { first: calls.first, handed, returned: profile::now() });
        Ok(lane.push(&mut backlog, Entry { tag: job.tag, event: calls.last.map(Arc::new), report, stamps }))
    }

    fn collect(&self, lane: u32, patience: Patience) -> Vec<Finished> {
        self.lane(lane).collect(patience, |ended| self.finish(ended))
    }

    fn has_started(&self, ticket: Ticket) -> bool {
        self.lane(ticket.lane).has_started(ticket.serial)
    }

    fn has_timer(&self) -> bool {
        self.timer.is_running()
    }

    fn pair_clocks(&self) -> Option<ClockReading> {
        self.timer.pair()
    }
}
