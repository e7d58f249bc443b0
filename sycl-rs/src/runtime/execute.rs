//! Carries out one command that the graph has released: brings its data, then runs or enqueues it.
//!
//! Nothing here holds the scheduler's lock. A command's writes are recorded only once it has begun, so one that never
//! starts leaves its data as it was.

use super::allocation::Placement;
use super::command::{Action, Command};
use super::observe::Transfers;
use crate::backend::{Address, Backend, Driver, Handover, HostPointer, Job, PreparedWork, SlotData, Ticket, host};
use crate::graph::Place;
use crate::profile::metrics::totals;
use crate::profile::{self, Profile};
use crate::{Error, ErrorKind, Result};
use smallvec::SmallVec;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

/// How a command went, with its times if it is timed.
pub(super) type Outcome = Result<Option<Box<Profile>>>;

pub(super) enum Progress {
    Ended(Outcome),
    Enqueued(Ticket),
    /// It needs a transfer or a rehearsal, and the thread must not block.
    NeedsWorker,
    /// It needs a rehearsal, or a transfer of host memory that a predecessor may still be using.
    NeedsFinalPredecessors,
}

impl Command {
    /// `tag` comes back from the driver. The data that is moved for a timed command is added to `moved`.
    ///
    /// # Safety
    /// Every earlier command that conflicts with this one is final, or is on this one's device and in `after`. The
    /// command is kept alive, and later ones that conflict are kept waiting, until it has ended.
    pub(super) unsafe fn attempt(
        &self,
        tag: u32,
        after: &[Ticket],
        may_block: bool,
        moved: &mut Transfers,
    ) -> Progress {
        // SAFETY: the caller makes the same promise.
        let attempt = || unsafe {
            match self.driver() {
                // A rehearsal is on no lane, so it cannot be put behind a ticket.
                _ if self.rehearsal.is_some() && !after.is_empty() => Ok(Progress::NeedsFinalPredecessors),
                _ if self.rehearsal.is_some() && !may_block => Ok(Progress::NeedsWorker),
                Some(driver) if let Action::Enqueue(work) = &self.action => {
                    self.enqueue(driver, work, tag, after, may_block, moved)
                }
                _ if !may_block
                    && self.requirements.iter().any(|need| need.allocation.needs_download(need.to_fetch())) =>
                {
                    Ok(Progress::NeedsWorker)
                }
                _ => self.run(moved).map(|times| Progress::Ended(Ok(times))),
            }
        };
        let kind = if matches!(self.action, Action::Task(_)) { ErrorKind::HostTask } else { ErrorKind::Runtime };
        let progress = catch_unwind(AssertUnwindSafe(attempt)).unwrap_or_else(|payload| {
            let error = Error::panicked(kind, self, &*payload);
            super::failure::contain(|| drop(payload));
            Err(error)
        });
        progress.unwrap_or_else(|error| Progress::Ended(Err(error)))
    }

    fn place_of(&self, slot: usize) -> Place {
        self.driver_of(slot).map_or(Place::HOST, |driver| driver.place())
    }

    /// # Safety
    /// The last writers of what is stale have ended.
    unsafe fn fetch(&self, moved: &mut Transfers) -> Result<()> {
        for (slot, need) in self.requirements.iter().enumerate() {
            let log = self.is_timed.then_some(&mut *moved);
            // SAFETY: the caller's promise is the one that an allocation needs.
            unsafe { need.allocation.fetch(need.to_fetch(), self.place_of(slot), None, log)? };
        }
        Ok(())
    }

    /// # Safety
    /// `memory` is that of its slots, and its data is in place. If it has a rehearsal, all its predecessors have ended.
    unsafe fn rehearse(&self, memory: impl Iterator<Item = Address>) {
        if let Some(rehearsal) = &self.rehearsal
            && let Some(queue) = &self.queue
        {
            // SAFETY: the caller makes the same promise.
            unsafe { rehearsal.run(&queue.backend, &self.requirements, &Vec::from_iter(memory)) };
        }
    }

    /// Records its writes, or, if it broke off, that they may have happened in part.
    fn commit(&self, whole: bool) {
        if whole && let bytes @ 1.. = self.bus_bytes() {
            totals::add_bytes(bytes);
        }
        for (slot, need) in self.requirements.iter().enumerate().filter(|(_, need)| need.writes()) {
            if whole {
                need.allocation.written(need.area.bounds(), self.place_of(slot));
            } else {
                need.allocation.doubted(need.area.bounds(), self.place_of(slot));
            }
        }
    }

    /// # Safety
    /// As for [`attempt`](Self::attempt).
    unsafe fn enqueue(
        &self,
        driver: &Arc<dyn Driver>,
        work: &PreparedWork,
        tag: u32,
        after: &[Ticket],
        may_block: bool,
        moved: &mut Transfers,
    ) -> Result<Progress> {
        let mut memory = SmallVec::<[Address; 8]>::new();
        let mut stale = Vec::new();
        for (slot, need) in self.requirements.iter().enumerate() {
            let place = self.place_of(slot);
            let (handle, is_current) = need.allocation.look_up(need.to_fetch(), place);
            if !is_current {
                // Only these have their host copy written, or read, by commands on a lane.
                if need.allocation.placement != Placement::Roaming && !after.is_empty() {
                    return Ok(Progress::NeedsFinalPredecessors);
                }
                stale.push(slot);
            }
            memory.push(if place == Place::HOST {
                Address::Host(need.allocation.on_host()?)
            } else {
                Address::Device(handle)
            });
        }
        if !stale.is_empty() && !may_block {
            return Ok(Progress::NeedsWorker);
        }
        let data = |slot: usize| {
            let need = &self.requirements[slot];
            let discards = need.discards();
            let is_stale = discards && !need.allocation.look_up(need.area.bounds(), self.place_of(slot)).1;
            SlotData { area: need.area, discards, was_fetched: stale.contains(&slot), is_stale }
        };
        // SAFETY: what a command in `after` writes is current on this device, so what is stale has a final writer.
        // The command keeps its allocations, and the caller keeps the command. With a rehearsal, `after` is empty.
        let handover = unsafe {
            if !stale.is_empty() {
                self.fetch(moved)?;
            }
            self.rehearse(memory.iter().copied());
            driver.enqueue(Job { work, memory: &memory, after, profiled: self.is_timed, tag, data: &data })
        };
        self.commit(handover.is_ok());
        handover.map(|handover| match handover {
            Handover::Enqueued(ticket) => Progress::Enqueued(ticket),
            Handover::Ended(outcome) => Progress::Ended(outcome),
        })
    }

    /// # Safety
    /// As for [`attempt`](Self::attempt), with nothing in `after`.
    unsafe fn run(&self, moved: &mut Transfers) -> Outcome {
        // SAFETY: all predecessors are final.
        unsafe { self.fetch(moved)? };
        let mut memory = SmallVec::<[_; 8]>::new();
        if self.driver().is_none() {
            for need in &self.requirements {
                memory.push(need.allocation.on_host()?);
            }
        }
        // SAFETY: all predecessors are final, and the data has been fetched.
        unsafe { self.rehearse(memory.iter().copied().map(Address::Host)) };
        #[cfg(feature = "tracing")]
        let _span = tracing::debug_span!(target: "sycl_rs", "run", command = %self).entered();
        let handed = self.stamp();
        let region = self.meter().map(|meter| meter.start(self.title()));
        let start = if region.is_some() { Some(profile::now()) } else { handed };
        match &self.action {
            Action::Native(work) => {
                let native = match self.queue.as_ref().map(|queue| &queue.backend) {
                    Some(Backend::Native(native)) => native,
                    _ => host::device(),
                };
                self.commit(true);
                // SAFETY: the graph gives this command its areas, which are current on the host.
                unsafe { native.run(work, &memory, &|slot| self.requirements[slot].writes())? };
            }
            Action::Task(task) => {
                let task = task.lock().take();
                self.commit(true);
                task.map_or(Ok(()), |task| task(&memory))?;
            }
            &Action::Stage { host, device, uploads } => {
                // SAFETY: the graph gives this command its areas, and the source is current.
                let result = unsafe { self.stage(host, device, uploads) };
                self.commit(result.is_ok());
                result?;
            }
            Action::Realign(better) => {
                let better = better.lock().take();
                // SAFETY: the command's one requirement excludes all others from the allocation.
                better.map_or(Ok(()), |better| unsafe { self.requirements[0].allocation.realign(better) })?;
            }
            Action::Pass | Action::Conclude(_) | Action::Enqueue(..) | Action::Access | Action::Gate => {
                unreachable!("these are not run")
            }
        }
        Ok(handed.zip(start).map(|(handed, start)| {
            let ran = Profile::on_host(start, profile::now());
            Box::new(Profile { handed, readings: region.map(|region| Box::new(region.finish())), ..ran })
        }))
    }

    /// # Safety
    /// As for [`run`](Self::run).
    unsafe fn stage(&self, host: usize, device: usize, uploads: bool) -> Result<()> {
        let Some(driver) = self.driver() else { unreachable!("only a driver's copies are staged") };
        let (host, device) = (&self.requirements[host], &self.requirements[device]);
        let pointer = HostPointer { start: host.allocation.on_host()?.wrapping_add(host.area.offset), pinned: false };
        let memory = device.allocation.on_device(driver, || ())?;
        // SAFETY: the two areas are contiguous, equally long and not empty, and are this command's.
        unsafe {
            if uploads {
                driver.upload(pointer, memory, device.area.bounds())
            } else {
                driver.download(memory, device.area.bounds(), pointer, None)
            }
        }
    }
}
