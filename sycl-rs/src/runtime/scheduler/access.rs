//! Host accessors: nodes that the user's own thread carries out, for as long as it keeps them.

use super::super::command::{Action, Command, Requirement};
use super::super::observe;
use super::super::signal::NodeId;
use super::state::State;
use super::{Locked, Scheduler};
use crate::backend::{Handle, Mapper, Ticket, fork};
use crate::compiler::MEMORY_ALIGN;
use crate::graph::Place;
use crate::profile::{self, Profile, trace};
use crate::{Error, ErrorKind, Result};
use std::sync::Arc;

/// The most that is read on the lane of its writer, which it holds up meanwhile.
const EARLY_BYTES: usize = 256 << 10;
/// The least that is mapped. Below it a copy is cheaper than the second call to the driver.
const MAPPED_BYTES: usize = 512 << 10;

/// An area that is current on the host and that the graph has granted to this thread. Dropping it gives it back.
pub(crate) struct HostAccess {
    scheduler: Scheduler,
    id: NodeId,
    /// The start of the whole allocation. It also keeps this on its thread.
    start: *mut u8,
    mapping: Option<(Arc<dyn Mapper>, Handle)>,
    /// The user was given the data.
    granted: bool,
    /// When that was, if the access is timed.
    since: Option<u64>,
}

impl State {
    /// The ticket behind which a node's data can be read, if all its predecessors stand on a lane that ends there.
    fn sole_lane(&mut self, id: NodeId) -> Option<(Place, Ticket)> {
        let mut before = self.nodes[id].predecessors.iter().map(|&before| &self.nodes[before]);
        let mut last = before.next().and_then(|first| first.lanes.zip(first.ticket))?;
        for node in before {
            last.1.serial = last.1.serial.max(node.ticket.filter(|ticket| ticket.lane == last.1.lane)?.serial);
        }
        (self.lane(last.1.lane)?.newest == last.1.serial).then_some(last)
    }
}

impl Scheduler {
    /// Waits until this thread may use an area on the host. It may be shown a device's own copy, if `mapped_alignment`
    /// gives the alignment of its elements.
    pub fn access(&self, need: &Requirement, mapped_alignment: Option<usize>) -> Result<HostAccess> {
        // A loan of nothing conflicts with nothing.
        let command = Command::internal(Action::Access, (need.area.bytes() > 0).then(|| need.clone()));
        let submitted = command.stamp();
        let mut state = self.enter()?;
        let edges = state.edges(&command, &[]);
        state.check_deadlock(edges.iter().map(|edge| edge.node))?;
        let id = state.join(command, &edges, &[], submitted).id;
        state.take_hold(id);
        let granted = state.await_grant(id, need);
        drop(state);

        let start = std::ptr::null_mut();
        let mut access = HostAccess { scheduler: self.clone(), id, start, mapping: None, granted: false, since: None };
        granted?;
        if !mapped_alignment.map_or(Ok(false), |alignment| access.map(need, alignment))? {
            let mut transfers = Vec::new();
            // SAFETY: the node's predecessors are final.
            unsafe { need.allocation.fetch(need.to_fetch(), Place::HOST, None, submitted.map(|_| &mut transfers))? };
            observe::trace_transfers(id.serial, &transfers);
            access.start = need.allocation.on_host()?;
            if need.writes() {
                need.allocation.written(need.area.bounds(), Place::HOST);
            }
        }
        (access.granted, access.since) = (true, submitted.map(|_| profile::now()));
        Ok(access)
    }
}

impl Locked<'_> {
    fn await_grant(&mut self, id: NodeId, need: &Requirement) -> Result<()> {
        let mut early = Ok(());
        // A small read goes straight behind its writer, so that the round trip waits for the device only once.
        // In a trace, that wait would pass for the transfer's own time.
        if let Some(behind) = self.sole_lane(id).filter(|_| need.to_fetch().len() <= EARLY_BYTES && !trace::is_on()) {
            // SAFETY: the node follows all conflicting commands, and those that are not final lead up to the ticket.
            early =
                self.unlocked(|| unsafe { need.allocation.fetch(need.to_fetch(), Place::HOST, Some(behind), None) });
        }
        self.wait(&[id], None);
        match need.spoiled_by() {
            Some(cause) => Err(cause.derive("the data cannot be used because its writer failed").reveal()),
            None if self.closed => Err(Error::new(ErrorKind::Runtime, "the process is exiting")),
            None => early,
        }
    }
}

impl HostAccess {
    pub fn start(&self) -> *mut u8 {
        self.start
    }

    /// Shows the device's own copy, if the whole of a large allocation is wanted and the device shares our memory.
    fn map(&mut self, need: &Requirement, alignment: usize) -> Result<bool> {
        let bytes = need.allocation.bytes;
        // Drivers align memory for OpenCL's widest type, and no further.
        let suits = bytes >= MAPPED_BYTES && need.area.bytes() == bytes && alignment <= MEMORY_ALIGN;
        let Some((driver, memory)) = suits.then(|| need.allocation.mappable()).flatten() else { return Ok(false) };
        // SAFETY: the node holds all of the allocation, and keeps it alive, until `drop` has unmapped it.
        self.start = unsafe { driver.map(memory, bytes, need.writes())? };
        if !self.start.addr().is_multiple_of(alignment) {
            // SAFETY: it was just mapped, and is not used.
            return unsafe { driver.unmap(memory, self.start) }.map(|()| false);
        }
        if need.writes() {
            need.allocation.written(0..bytes, driver.place());
        }
        self.mapping = Some((driver, memory));
        Ok(true)
    }
}

impl Drop for HostAccess {
    fn drop(&mut self) {
        if fork::is_child() {
            return;
        }
        // SAFETY: `start` is this mapping, and nothing borrows from it any more.
        let unmapped =
            self.mapping.take().map_or(Ok(()), |(driver, memory)| unsafe { driver.unmap(memory, self.start) });
        let mut state = self.scheduler.lock();
        let node = &mut state.nodes[self.id];
        if !self.granted {
            // It wrote nothing, so it must not mend what it was to overwrite.
            let unused = std::mem::replace(&mut node.command, Command::internal(Action::Access, []));
            let signal = node.signal.clone();
            state.effects.finished.push((unused, signal));
        }
        if let Some(owner) = state.nodes[self.id].owner {
            state.holders.let_go(owner);
        }
        state
            .end(self.id, unmapped.map(|()| self.since.map(|since| Box::new(Profile::on_host(since, profile::now())))));
    }
}
