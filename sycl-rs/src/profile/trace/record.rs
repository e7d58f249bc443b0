//! What the runtime tells a trace. A record is plain data, and keeps no buffer, queue or device alive.
//!
//! Records hold no edges. The scheduler has none to a command that had already ended, so a trace derives them from
//! what each command used, and its graph is the same however the run was timed.

use crate::profile::metrics::Readings;
use crate::profile::{Profile, Transfer};
use std::borrow::Cow;
use std::ops::Range;
use std::sync::Arc;

pub(crate) enum Record {
    /// These come in the order of their serials.
    Submitted(Submitted),
    /// A command became final. Its submission may be older than the trace.
    Final { serial: u64, outcome: Outcome },
    /// Data was moved for the command with this serial, which may be older than the trace.
    Transfer { serial: u64, buffer: u64, transfer: Transfer },
    /// A measured region ended, on the thread with this name.
    Region { thread: String, readings: Readings },
}

/// A command's times, or the message of its failure. One that was submitted before any trace began may have neither.
pub(crate) type Outcome = Result<Option<Profile>, String>;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Kind {
    Kernel,
    Copy,
    Fill,
    Marker,
    Barrier,
    HostTask,
    /// It runs from the moment that the data is lent until it is given back.
    HostAccessor,
    /// It runs for no time, at the moment that it is completed.
    UserEvent,
}

#[derive(Clone, Debug)]
pub(crate) struct Submitted {
    /// Unique in the process, and grows with each submission.
    pub serial: u64,
    pub at: u64,
    pub kind: Kind,
    /// What the user named it, or else its kernel's name.
    pub name: Option<Cow<'static, str>>,
    /// Where it runs.
    pub device: Site,
    pub queue: Option<QueueUse>,
    pub uses: Vec<BufferUse>,
    /// The serials of the events that it names in `depends_on`.
    pub depends_on: Vec<u64>,
    /// The bytes that it reads, plus those that it writes, if it is a copy or a fill.
    pub bytes: Option<u64>,
    /// It is to get counters.
    pub is_counted: bool,
}

/// A device, or the host. Two devices can have one name.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Site {
    /// Zero for the host.
    pub index: u8,
    pub name: Arc<str>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct QueueUse {
    /// Unique in the process.
    pub id: u64,
    /// It follows all earlier commands of the queue, and precedes all later ones.
    pub is_barrier: bool,
    pub in_order: bool,
}

#[derive(Clone, Debug)]
pub(crate) struct BufferUse {
    /// The allocation's id, which is unique in the process.
    pub buffer: u64,
    pub buffer_bytes: usize,
    /// The variable by which the command's kernel knows it.
    pub variable: Option<&'static str>,
    /// The bytes by which the command is ordered. Never empty, so it may lie beyond an empty buffer.
    pub interval: Range<usize>,
    /// It needs what was there.
    pub reads: bool,
    pub writes: bool,
}
