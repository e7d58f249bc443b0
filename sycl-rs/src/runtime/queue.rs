//! What the scheduler keeps for a queue: the order of its commands, and the failures that it has yet to hand over.

use super::failure::{AsyncHandler, Failure};
use super::signal::NodeId;
use super::sync::Mutex;
use crate::Result;
use crate::backend::Backend;
use crate::graph::Users;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// The most failures that wait for the queue's next `wait`. Later ones are reported only if nobody sees them.
const KEPT_FAILURES: usize = 1024;

/// What a queue's builder chooses, apart from its device.
#[derive(Clone, Default)]
pub(crate) struct QueueProperties {
    pub in_order: bool,
    pub profiled: bool,
    pub counts: bool,
    pub handler: Option<AsyncHandler>,
}

pub(crate) struct QueueState {
    /// Unique in the process.
    pub(super) id: u64,
    pub backend: Backend,
    pub in_order: bool,
    pub profiled: bool,
    /// Its kernels are rehearsed for their counters.
    pub counts: bool,
    pub(super) handler: Option<AsyncHandler>,
    /// The last barrier and the commands since. On an in-order queue every command is a barrier.
    pub(super) order: Mutex<Users<NodeId>>,
    failures: Mutex<Vec<(NodeId, Failure)>>,
}

impl QueueState {
    pub fn new(backend: Backend, properties: QueueProperties) -> Self {
        static NEXT_ID: AtomicU64 = AtomicU64::new(1);
        let id = NEXT_ID.fetch_add(1, Relaxed);
        let QueueProperties { in_order, profiled, counts, handler } = properties;
        Self { id, backend, in_order, profiled, counts, handler, order: Mutex::default(), failures: Mutex::default() }
    }

    pub(super) fn record(&self, id: NodeId, failure: &Failure) {
        let mut failures = self.failures.lock();
        if failures.len() < KEPT_FAILURES {
            failures.push((id, failure.clone()));
        }
    }

    /// Hands each failure since the last call to the handler, and returns the one that was submitted first.
    pub fn deliver_failures(&self) -> Result<()> {
        let mut failures = std::mem::take(&mut *self.failures.lock());
        failures.sort_by_key(|(id, _)| *id);
        let first = failures.first().map(|(_, failure)| failure.reveal());
        for (_, failure) in &failures {
            match &self.handler {
                Some(handler) => handler(failure.reveal()),
                None => failure.report_if_unseen(),
            }
        }
        first.map_or(Ok(()), Err)
    }
}
