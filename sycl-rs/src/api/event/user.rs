//! Events that the program ends itself.

use super::Event;
use crate::error::Foreign;
use crate::runtime::scheduler;
use crate::{Error, ErrorKind};

/// An event that the program ends itself, to hold commands back until something outside the graph has happened.
///
/// Dropping it unfinished fails it, so that nothing waits for ever.
///
/// ```
/// use sycl_rs::prelude::*;
///
/// let downloaded = UserEvent::new();
/// let marker = Queue::new()?.after([&downloaded.event()]).submit(|h| h.marker())?;
/// assert_eq!(marker.status(), CommandStatus::Submitted);
/// downloaded.complete();
/// marker.wait()?;
/// # sycl_rs::Result::<()>::Ok(())
/// ```
#[derive(Debug)]
pub struct UserEvent(Event);

impl UserEvent {
    /// An unfinished event.
    pub fn new() -> Self {
        Self(Event(scheduler().gate()))
    }

    /// The event for commands to depend on.
    pub fn event(&self) -> Event {
        self.0.clone()
    }

    /// Lets the commands that depend on it run.
    pub fn complete(self) {
        scheduler().open_gate(&self.0.0, Ok(()));
    }

    /// Fails it, and the commands that depend on it. `reason` is a message or an error.
    pub fn fail(self, reason: impl Into<Box<dyn std::error::Error + Send + Sync>>) {
        let reason: Foreign = reason.into();
        scheduler().open_gate(&self.0.0, Err(Error::caused(ErrorKind::UserEvent, "a user event failed", reason)));
    }
}

impl Default for UserEvent {
    fn default() -> Self {
        Self::new()
    }
}

impl Drop for UserEvent {
    fn drop(&mut self) {
        if self.0.0.outcome().is_none() {
            scheduler()
                .open_gate(&self.0.0, Err(Error::new(ErrorKind::UserEvent, "a user event was dropped unfinished")));
        }
    }
}
