//! A job's way through a device: onto which queue, by whose call, and how it went.

use super::context::Memory;
use super::enqueue::{self, Calls, Wanted};
use super::ffi::{Owned, Raw};
use super::lane::{Ended, Entry, Lane, Stamps};
use super::report::Report;
use super::request::{OpenClLaunch, Operation, Request};
use super::transfer::Channels;
use super::{OpenCl, builtin, process};
use crate::backend::locks::lock;
use crate::backend::{Address, Driver, Finished, Handover, Job, PreparedWork, Ticket, Work};
use crate::{Error, Result, profile};
use std::sync::{Arc, Mutex};

impl OpenCl {
    /// # Safety
    /// As for [`Driver::enqueue`].
    pub(super) unsafe fn dispatch(&self, job: &Job<'_>) -> Result<Handover> {
        let &Job { work, memory, after, profiled, tag, data } = job;
        if profiled {
            self.calibrate_if_idle();
        }
        let is_brief = work.is_brief();
        let request = |operation| {
            let is_slight = is_brief || matches!(operation, Operation::Planned(plan) if plan.is_slight);
            Request { operation, is_slight, memory, after, profiled, tag }
        };
        let job = &request(match *work {
            Work::Nothing => Operation::Marker,
            Work::Copy { from, to } => Operation::Copy { from, to },
            Work::Fill { to, ref pattern } => Operation::Fill { to, pattern },
            Work::Kernel(ref launch) => match launch.downcast()? {
                OpenClLaunch::Planned { plan, .. } => Operation::Planned(plan),
                OpenClLaunch::Source(launch) => {
                    process::allow_division_by_zero();
                    Operation::Source(launch)
                }
                OpenClLaunch::Task(task) => {
                    process::allow_division_by_zero();
                    // SAFETY: the caller makes the same promise.
                    return unsafe { self.host_guest(&request(Operation::Marker), task) }.map(Handover::Enqueued);
                }
            },
        });
        if let Some(immediate) = self.immediate.as_ref().filter(|_| is_brief && after.is_empty()) {
            // SAFETY: the caller makes the same promise, and all that conflicts is done.
            return unsafe { self.run_here(&immediate[usize::from(profiled)], job) };
        }
        let lane = self.choose_lane(job);
        let events = self.wait_list(job, Some(lane))?;
        // A deferred job is accepted, and may yet fail to start.
        let may_defer = || (0..memory.len()).all(|slot| !data(slot).is_stale);
        let ticket = match (&self.feeder, job.operation) {
            (Some(feeder), Operation::Planned(plan)) if events.is_empty() && lane.wants_feeder() && may_defer() => {
                // SAFETY: the caller makes the same promise, and nothing on another lane is still to be waited for.
                unsafe { self.defer(feeder, lane, plan, job) }
            }
            _ => {
                let _gate = self.close_gate(lane);
                // SAFETY: the caller makes the same promise.
                let serial =
                    unsafe { self.put_on(lane, job, &Vec::from_iter(events.iter().map(|event| event.raw())), None)? };
                lane.ticket_for(serial)
            }
        };
        if !job.is_slight || !events.is_empty() {
            lane.note_long(ticket.serial);
        }
        self.spares.start_keeping();
        Ok(Handover::Enqueued(ticket))
    }

    /// A chain stays on its lane, where order is free. Other work takes an idle lane, so that it can overlap, unless it
    /// is too slight to gain by that.
    pub(super) fn choose_lane(&self, job: &Request<'_>) -> &Lane {
        let is_slight = job.is_slight;
        let width = self.lanes.len() / 2;
        let candidates = &self.lanes[if job.profiled { width..2 * width } else { 0..width }];
        let preceding = || {
            let tickets = job.after.iter().rev().map(|ticket| (self.lane(ticket.lane), ticket.serial));
            tickets.filter(|(lane, _)| lane.profiled == job.profiled)
        };
        let is_next =
            |(lane, serial): &(&Lane, u64)| lane.newest() == *serial || is_slight && lane.is_quick_after(*serial);
        if let Some((lane, _)) = preceding().find(is_next) {
            return lane;
        }
        let needs_no_other = is_slight && job.after.is_empty();
        if let Some(lane) = candidates.iter().find(|lane| needs_no_other && lane.is_quick_after(0)) {
            return lane;
        }
        let shortest = candidates.iter().min_by_key(|lane| lane.depth()).unwrap_or(&candidates[0]);
        preceding().next().filter(|_| shortest.depth() > 0).map_or(shortest, |(lane, _)| lane)
    }

    /// One event for each other lane that the job must follow. Most jobs have none, and allocate nothing.
    pub(super) fn wait_list(&self, job: &Request<'_>, own: Option<&Lane>) -> Result<Vec<Arc<Owned>>> {
        let mut latest = Vec::<Ticket>::new();
        for ticket in job.after.iter().filter(|ticket| own.is_none_or(|own| ticket.lane != own.id)) {
            match latest.iter_mut().find(|known| known.lane == ticket.lane) {
                Some(known) => known.serial = known.serial.max(ticket.serial),
                None => latest.push(*ticket),
            }
        }
        latest.iter().filter_map(|&ticket| self.lane_holding(ticket).event_after(ticket.serial).transpose()).collect()
    }

    /// Makes a job's calls on a lane, and returns its serial there. `stamps` are those of work that it only stands for.
    ///
    /// # Safety
    /// As for [`Driver::enqueue`], with `waits` for all that it follows on other lanes. The lane's earlier jobs are all
    /// in the driver.
    pub(super) unsafe fn put_on(
        &self,
        lane: &Lane,
        job: &Request<'_>,
        waits: &[Raw],
        stamps: Option<Stamps>,
    ) -> Result<u64> {
        let report = self.report_for(job, Some(lane))?;
        let mut backlog = lane.lock();
        let queue = lane.queue(&mut backlog, self.context()?)?;
        if !job.is_slight || !waits.is_empty() {
            // Whoever waits for an earlier job must not have to wait for this one.
            backlog.mark()?;
        }
        let is_fill = matches!(job.operation, Operation::Fill { .. });
        let needs_event = job.profiled || !job.is_slight || is_fill && !self.found.maker.fills_without_events();
        let wanted = if job.profiled && stamps.is_none() {
            Wanted::Times
        } else if needs_event || !lane.can_spare_event(&backlog) {
            Wanted::Event
        } else {
            Wanted::Nothing
        };
        let mut calls = Calls::new(&queue, waits, wanted);
        // SAFETY: the caller makes the same promise, and the queue and the scratch memory are one lane's.
        if let Err(error) = unsafe { self.issue(job, &mut calls, &mut backlog.scratch, report.as_ref()) } {
            drop(backlog);
            return if calls.begun { queue.settled(Err(error)) } else { Err(error) };
        }
        let mut entry = Entry::new(job.tag, calls, report);
        entry.stamps = stamps.or(entry.stamps);
        Ok(lane.push(&mut backlog, entry))
    }

    /// Runs a job on this thread, by a queue whose calls return only when their commands are done. That saves two
    /// switches of thread, which cost more than a brief job.
    ///
    /// # Safety
    /// As for [`Driver::enqueue`], with nothing in `after`.
    unsafe fn run_here(&self, immediate: &Channels, job: &Request<'_>) -> Result<Handover> {
        let report = self.report_for(job, None)?;
        let entry = immediate.with(self.context()?, |channel| {
            let mut calls = Calls::new(&channel.queue, &[], job.times_or(Wanted::Nothing));
            // SAFETY: the caller makes the same promise, and the queue and the scratch memory are one channel's.
            unsafe { self.issue(job, &mut calls, &mut channel.scratch, report.as_ref())? };
            Ok(Entry::new(job.tag, calls, report))
        })?;
        let is_plain = entry.report.is_none() && entry.stamps.is_none();
        let finished = if is_plain { None } else { self.finish(vec![(0, entry, Ok(()))]).pop() };
        Ok(Handover::Ended(finished.map_or(Ok(None), |finished| finished.result)))
    }

    /// # Safety
    /// As for [`Driver::run_aside`].
    pub(super) unsafe fn run_on_channel(&self, work: &PreparedWork, memory: &[Address]) -> Result<()> {
        /// Jobs that are on no lane share a page of reports, which two queues must not write at once.
        static TURN: Mutex<()> = Mutex::new(());
        let operation = match *work {
            Work::Copy { from, to } => Operation::Copy { from, to },
            Work::Kernel(ref launch) if let Ok(OpenClLaunch::Planned { plan, .. }) = launch.downcast() => {
                Operation::Planned(plan)
            }
            _ => return Err(Error::invalid("only a copy or a compiled kernel can run aside")),
        };
        let job = &Request { operation, is_slight: false, memory, after: &[], profiled: false, tag: 0 };
        let _turn = lock(&TURN);
        let report = self.report_for(job, None)?;
        let entry = self.channels.with(self.context()?, |channel| {
            let mut calls = Calls::new(&channel.queue, &[], Wanted::Event);
            // SAFETY: the caller makes the same promise, and the queue and the scratch memory are one channel's.
            unsafe { self.issue(job, &mut calls, &mut channel.scratch, report.as_ref())? };
            calls.wait()?;
            Ok(Entry::new(job.tag, calls, report))
        })?;
        self.finish(vec![(0, entry, Ok(()))]).into_iter().try_for_each(|finished| finished.result.map(drop))
    }

    fn report_for(&self, job: &Request<'_>, lane: Option<&Lane>) -> Result<Option<Report>> {
        match job.operation {
            Operation::Planned(plan) if plan.report_bytes > 0 && !plan.passes.is_empty() => {
                self.reports.take(self.context()?, plan, lane.map(|lane| lane.id)).map(Some)
            }
            _ => Ok(None),
        }
    }

    /// # Safety
    /// As for [`Driver::enqueue`], and only the queue that `calls` goes to uses `scratch`.
    unsafe fn issue(
        &self,
        job: &Request<'_>,
        calls: &mut Calls<'_>,
        scratch: &mut Option<Memory>,
        report: Option<&Report>,
    ) -> Result<()> {
        let context = self.context()?;
        // SAFETY: the caller lends the job's memory, in which the API checked each area to lie.
        unsafe {
            match job.operation {
                Operation::Planned(plan) if !plan.passes.is_empty() => {
                    let scratch = context.scratch(scratch, plan.scratch_bytes)?;
                    calls.kernel(self.programs.get(context, &plan.source)?, plan, job.memory, scratch, report)
                }
                Operation::Copy { from, to } => match (job.memory[from.slot], job.memory[to.slot]) {
                    (Address::Device(source), Address::Device(target))
                        if builtin::copy_needs_kernel(from.area, to.area, source == target) =>
                    {
                        self.builtins()?.copy(calls, source, from.area, target, to.area)
                    }
                    (source, target) => calls.copy(source, from.area, target, to.area),
                },
                Operation::Fill { to, pattern } => {
                    self.fill(calls, enqueue::on_device(job.memory[to.slot])?, to.area, pattern)
                }
                Operation::Source(launch) => launch.issue(calls, job.memory),
                Operation::Marker | Operation::Planned(_) => calls.nothing(context, scratch),
            }
        }
    }

    /// Reads the reports and the times of jobs that have ended.
    pub(super) fn finish(&self, mut ended: Ended) -> Vec<Finished> {
        let seen = if ended.iter().any(|(_, entry, _)| entry.stamps.is_some()) { profile::now() } else { 0 };
        if seen > 0 {
            self.calibrate();
        }
        if ended.iter().any(|(_, _, result)| result.is_err()) {
            // A native task's queue is given back while it is busy, so the failure may have spoiled one.
            for guests in &self.guests {
                guests.clear();
            }
        }
        let (reports, results): (Vec<_>, Vec<_>) = ended
            .iter_mut()
            .filter_map(|(_, entry, result)| {
                entry.report.take().filter(|_| result.is_ok()).map(|report| (report, result))
            })
            .unzip();
        if let Some(context) = self.context.get().filter(|_| !reports.is_empty()) {
            let channels = self.immediate.as_ref().map_or(&self.report_channels, |[plain, _]| plain);
            let outcomes = self.reports.read(context, channels, !self.info().shares_host_memory, reports);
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
}
