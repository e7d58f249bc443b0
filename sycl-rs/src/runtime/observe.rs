//! Tells traces, metrics and `tracing` of a command's life. Nothing here changes what the command does.

use super::command::{Action, Command, Mode};
use super::signal::Signal;
use crate::backend::{Driver, Work, host};
use crate::compiler::ir::BindingId;
use crate::compiler::{Arguments, Binding};
use crate::graph::Place;
use crate::profile::metrics::{kernels, totals};
use crate::profile::trace::{self, BufferUse, Kind, QueueUse, Record, Site, Submitted};
use crate::profile::{self, Profile, Transfer};
use std::borrow::Cow;
use std::sync::Arc;

/// The implicit transfers of a timed command, each with the id of its allocation.
pub(super) type Transfers = Vec<(u64, Transfer)>;

/// A driver's device, or the host.
pub(super) fn site(driver: Option<&Arc<dyn Driver>>) -> Site {
    let (place, info) = driver.map_or((Place::HOST, host::device().info()), |driver| (driver.place(), driver.info()));
    Site { index: place.index(), name: info.name.clone() }
}

/// The position of each binding to global memory, and its slot.
fn slots(arguments: &Arguments) -> impl Iterator<Item = (BindingId, usize)> {
    arguments.binding_ids().filter_map(|at| match arguments[at] {
        Binding::Global { slot, .. } => Some((at, slot)),
        Binding::Local { .. } => None,
    })
}

impl Command {
    pub(super) fn kind(&self) -> Kind {
        match self.action {
            Action::Native(Work::Kernel(_)) | Action::Enqueue(Work::Kernel(_)) => Kind::Kernel,
            Action::Native(Work::Copy { .. }) | Action::Enqueue(Work::Copy { .. }) | Action::Stage { .. } => Kind::Copy,
            Action::Native(Work::Fill { .. }) | Action::Enqueue(Work::Fill { .. }) => Kind::Fill,
            Action::Task(_) => Kind::HostTask,
            Action::Access => Kind::HostAccessor,
            Action::Gate => Kind::UserEvent,
            _ if self.is_barrier => Kind::Barrier,
            _ => Kind::Marker,
        }
    }

    /// Only under the scheduler's lock, so that records come in the order of the graph.
    #[cold]
    pub(super) fn trace_submission(&self, signal: &Signal, dependencies: &[Arc<Signal>]) {
        let describe = |(slot, need): (usize, &super::command::Requirement)| BufferUse {
            buffer: need.allocation.id,
            buffer_bytes: need.allocation.bytes,
            variable: self.variable_of(slot),
            interval: need.interval(),
            reads: matches!(need.mode, Mode::Read | Mode::Update),
            writes: need.is_exclusive(),
        };
        let queue = self.queue.as_ref();
        trace::emit(Record::Submitted(Submitted {
            serial: signal.id.serial,
            at: signal.submitted.unwrap_or_else(profile::now),
            kind: self.kind(),
            name: match self.action {
                Action::Conclude(_) => Some(Cow::Borrowed("end of a replay")),
                _ => self.name().map(|name| Cow::Owned(name.into())).or(self.kernel_name().map(Cow::Borrowed)),
            },
            device: site(self.driver()),
            queue: queue.map(|queue| QueueUse {
                id: queue.id,
                is_barrier: self.orders_queue(),
                in_order: queue.in_order,
            }),
            uses: self.requirements.iter().enumerate().map(describe).collect(),
            depends_on: dependencies.iter().map(|signal| signal.id.serial).filter(|&serial| serial != 0).collect(),
            bytes: self.traffic().map(|bytes| bytes as u64),
            is_counted: self.rehearsal.is_some(),
        }));
    }

    /// The variable by which its kernel knows the memory behind a slot.
    fn variable_of(&self, slot: usize) -> Option<&'static str> {
        let (kernel, arguments) = self.launch()?.kernel()?;
        kernel.variable(slots(arguments).find(|&(_, own)| own == slot)?.0)
    }

    /// The bytes that a copy or a fill reads and writes. Only a kernel's counters could tell its own.
    fn traffic(&self) -> Option<usize> {
        match self.action {
            Action::Native(Work::Fill { to, .. }) | Action::Enqueue(Work::Fill { to, .. }) => Some(to.area.bytes()),
            Action::Native(Work::Copy { from, .. }) | Action::Enqueue(Work::Copy { from, .. }) => {
                // Over a bus, each byte moves once.
                Some(from.area.bytes() * if self.bus_bytes() > 0 { 1 } else { 2 })
            }
            Action::Stage { .. } => Some(self.bus_bytes()),
            _ => None,
        }
    }

    /// The bytes that it copies between the host and a device.
    pub(super) fn bus_bytes(&self) -> usize {
        match self.action {
            Action::Enqueue(Work::Copy { from, to })
                if self.driver_of(from.slot).is_none() || self.driver_of(to.slot).is_none() =>
            {
                from.area.bytes()
            }
            Action::Stage { host, .. } => self.requirements[host].area.bytes(),
            _ => 0,
        }
    }

    /// Only under the scheduler's lock, so that whoever has waited for the command finds it counted.
    pub(super) fn count_outcome(&self, serial: u64, outcome: &super::signal::Verdict) {
        if let Ok(Some(profile)) = outcome
            && matches!(self.kind(), Kind::Kernel | Kind::Copy | Kind::Fill)
        {
            totals::add_device_time(profile.duration());
            if let Some(counters) = profile.counters() {
                kernels::add(counters);
            }
        }
        if trace::is_on() {
            // A replay's launches are in the trace themselves, so its end is only a moment.
            let shown = |profile: &Profile| match self.action {
                Action::Conclude(_) => Profile { submit: profile.submit, ..Profile::on_host(profile.end, profile.end) },
                _ => profile.clone(),
            };
            let outcome = outcome.as_ref().map(|profile| profile.as_deref().map(shown));
            trace::emit(Record::Final { serial, outcome: outcome.map_err(|failure| failure.error().to_string()) });
        }
    }

    /// With no lock held, as a subscriber is user code.
    #[cfg(feature = "tracing")]
    pub(super) fn log_outcome(&self, signal: &Signal) {
        match signal.outcome() {
            Some(Ok(profile)) => tracing::debug!(
                target: "sycl_rs",
                command = %self,
                id = signal.id.serial,
                start = profile.as_ref().map(|profile| profile.start()),
                end = profile.as_ref().map(|profile| profile.end()),
                "complete"
            ),
            Some(Err(failure)) => {
                tracing::warn!(target: "sycl_rs", command = %self, id = signal.id.serial, error = %failure.error(), "failed");
            }
            None => {}
        }
    }
}

pub(super) fn trace_transfers(serial: u64, transfers: &Transfers) {
    for (buffer, transfer) in transfers.iter().filter(|_| trace::is_on()) {
        trace::emit(Record::Transfer { serial, buffer: *buffer, transfer: transfer.clone() });
    }
}
