//! Events: what the user holds of a command, and the ways to learn how and when it ended.

mod future;
mod moments;
mod user;

pub use future::EventFuture;
pub use moments::{CommandEnd, CommandStart, CommandSubmit, ProfilingInfo};
pub use user::UserEvent;

use super::recording::refuse_on_this_thread;
use crate::backend::fork;
use crate::profile::{Counters, Profile};
use crate::runtime::{Signal, Stage, scheduler};
use crate::{Error, ErrorKind, Result};
use moments::Moment;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::sync::Arc;
use std::time::{Duration, Instant};

const WAIT: &str = "wait for an event";

/// How far a command has come. It only ever moves down this list, and may skip `Running`.
///
/// ```
/// # use sycl_rs::prelude::*;
/// let go = UserEvent::new();
/// let marker = Queue::new()?.after([&go.event()]).submit(|h| h.marker())?;
/// assert_eq!(marker.status(), CommandStatus::Submitted);
/// go.fail("the input never came");
/// assert!(marker.wait().is_err());
/// assert_eq!(marker.status(), CommandStatus::Failed);
/// # sycl_rs::Result::<()>::Ok(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
#[doc(alias = "event_command_status")]
pub enum CommandStatus {
    /// It is not known to have begun.
    Submitted,
    /// It has begun.
    Running,
    /// It succeeded, and all that it follows has ended. This is final.
    Complete,
    /// It failed, or something that it needs did. This is final.
    Failed,
}

/// Stands for one command. It is a shared handle, and keeps no buffer or other command alive.
///
/// The default event is complete. An event can be awaited, on any executor.
///
/// ```
/// use sycl_rs::prelude::*;
///
/// let queue = Queue::builder().enable_profiling().build()?;
/// let event = queue.fill(&Buffer::<f32>::new(1000)?, 1.0)?;
/// let nanoseconds = event.get_profiling_info::<CommandEnd>()? - event.get_profiling_info::<CommandStart>()?;
/// assert_eq!(event.status(), CommandStatus::Complete);
/// # sycl_rs::Result::<()>::Ok(())
/// ```
#[derive(Clone)]
#[doc(alias = "event")]
pub struct Event(pub(super) Arc<Signal>);

impl Event {
    /// How far the command has come. It never blocks, and work advances though this is all that anyone calls.
    #[doc(alias = "command_execution_status")]
    pub fn status(&self) -> CommandStatus {
        if self.0.outcome().is_none() && !self.0.has_started() {
            scheduler().poll(&self.0);
        }
        match self.0.outcome() {
            Some(Ok(_)) => CommandStatus::Complete,
            Some(Err(_)) => CommandStatus::Failed,
            None if fork::is_child() => CommandStatus::Failed,
            None if self.0.has_started() => CommandStatus::Running,
            None => CommandStatus::Submitted,
        }
    }

    fn outcome(&self) -> Option<Result<Option<&Profile>>> {
        match self.0.outcome() {
            Some(outcome) => Some(outcome.as_ref().map(Option::as_deref).map_err(|failure| failure.reveal())),
            // In a forked child the command would never end.
            None => fork::refuse_child().err().map(Err),
        }
    }

    /// Only once it is final.
    fn result(&self) -> Result<()> {
        self.outcome().transpose().map(drop)
    }

    /// Waits until the command is final.
    ///
    /// # Errors
    /// The command's failure, or [`Deadlock`](crate::ErrorKind::Deadlock) if it is behind this thread's own host
    /// accessor or host task.
    #[doc(alias = "wait_and_throw")]
    pub fn wait(&self) -> Result<()> {
        refuse_on_this_thread(WAIT)?;
        scheduler().wait(&[&self.0], None)?;
        self.result()
    }

    /// Waits at most this long, and returns whether the command completed.
    ///
    /// # Errors
    /// As for [`wait`](Self::wait).
    pub fn wait_timeout(&self, timeout: Duration) -> Result<bool> {
        refuse_on_this_thread(WAIT)?;
        scheduler().wait(&[&self.0], Instant::now().checked_add(timeout))?;
        self.outcome().transpose().map(|outcome| outcome.is_some())
    }

    /// Waits until all the commands are final, whatever their devices.
    ///
    /// # Errors
    /// As for [`wait`](Self::wait), of the first in the list that failed.
    pub fn wait_all<'a>(events: impl IntoIterator<Item = &'a Event>) -> Result<()> {
        refuse_on_this_thread(WAIT)?;
        let events = Vec::from_iter(events);
        scheduler().wait(&events.iter().map(|event| &*event.0).collect::<Vec<_>>(), None)?;
        events.into_iter().try_for_each(Event::result)
    }

    /// The events that this one directly follows and that are not yet final, oldest first.
    #[doc(alias = "get_wait_list")]
    pub fn wait_list(&self) -> Vec<Event> {
        scheduler().predecessors(&self.0).into_iter().map(Event).collect()
    }

    /// Calls `callback` once, with the status of that moment, when the command has reached or passed `status`.
    /// `Complete` and `Failed` both stand for its being final.
    ///
    /// If it already has, the call is made here and now. Otherwise it is made on a thread of the library's, where it
    /// may block and submit. Callbacks have no order among themselves. An OpenCL command is known to be running only
    /// once [`status`](Self::status) has found it so, or it has ended.
    pub fn on_status(&self, status: CommandStatus, callback: impl FnOnce(CommandStatus) + Send + 'static) {
        let stage = match status {
            CommandStatus::Submitted => return callback(self.status()),
            CommandStatus::Running => Stage::Started,
            CommandStatus::Complete | CommandStatus::Failed => Stage::Final,
        };
        let event = self.clone();
        scheduler().notify(&self.0, stage, Box::new(move || callback(event.status())));
    }

    /// Calls `callback` once, with the outcome, when the command is final. See [`on_status`](Self::on_status).
    pub fn on_complete(&self, callback: impl FnOnce(Result<()>) + Send + 'static) {
        let event = self.clone();
        scheduler().notify(&self.0, Stage::Final, Box::new(move || callback(event.result())));
    }

    /// One of the command's times, in nanoseconds on [`clock::now`](crate::clock::now).
    ///
    /// Always, submit <= start <= end, and a command starts no earlier than those that it follows end. Asking for the
    /// start or the end waits until the command is final.
    ///
    /// # Errors
    /// [`Invalid`](crate::ErrorKind::Invalid) if its queue has no profiling. For the start and the end, also as for
    /// [`wait`](Self::wait).
    pub fn get_profiling_info<I: ProfilingInfo>(&self) -> Result<u64> {
        match I::MOMENT {
            Moment::Submit => self.0.submitted.filter(|_| self.0.profiled).ok_or_else(|| self.why_untimed()),
            Moment::Start => self.frozen().map(Profile::start),
            Moment::End => self.frozen().map(Profile::end),
        }
    }

    /// Waits until the command is final, and returns all its times, with how far they can be trusted.
    ///
    /// # Errors
    /// [`Invalid`](crate::ErrorKind::Invalid) if its queue has no profiling, and otherwise as for
    /// [`wait`](Self::wait).
    pub fn profile(&self) -> Result<Profile> {
        self.frozen().cloned()
    }

    /// Waits until the command is final, and returns what its kernel did. A replay gives the sum over its kernels.
    ///
    /// ```
    /// # use sycl_rs::prelude::*;
    /// let (queue, squares) = (Queue::builder().enable_counters().build()?, Buffer::<usize>::new(10)?);
    /// let event = queue.parallel_for(10, kernel!(|i| squares[i] = i * i))?;
    /// assert_eq!(event.counters()?.global_bytes_written(), 10 * size_of::<usize>() as u64);
    /// # sycl_rs::Result::<()>::Ok(())
    /// ```
    ///
    /// # Errors
    /// As for [`wait`](Self::wait). [`Invalid`](ErrorKind::Invalid) unless it is a kernel on a queue with
    /// [`enable_counters`](crate::QueueBuilder::enable_counters). [`Unavailable`](ErrorKind::Unavailable) if the kernel ran but
    /// could not be counted, as when it is OpenCL C or the device has no room for a copy of what it writes.
    pub fn counters(&self) -> Result<Counters> {
        self.wait()?;
        match self.outcome().transpose()?.flatten().and_then(|profile| profile.counted.as_deref()) {
            Some(Ok(counters)) => Ok(*counters),
            Some(Err(cause)) => Err(Error::new(ErrorKind::Unavailable, format!("a kernel was not counted: {cause}"))),
            None => Err(Error::invalid(
                "the event has no counters, because it is not of a kernel on a queue with `enable_counters`",
            )),
        }
    }

    fn frozen(&self) -> Result<&Profile> {
        if !self.0.profiled {
            return Err(self.why_untimed());
        }
        self.wait()?;
        self.outcome().transpose()?.flatten().ok_or_else(|| self.why_untimed())
    }

    fn why_untimed(&self) -> Error {
        if self.0.recorded.is_some()
            && let Err(refusal) = self.result()
        {
            return refusal;
        }
        Error::invalid("the event has no times, because it is not from a queue with `enable_profiling`")
    }
}

impl Default for Event {
    fn default() -> Self {
        Self(Arc::new(Signal::of_no_command(Ok(None))))
    }
}

impl PartialEq for Event {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl Eq for Event {}

impl Hash for Event {
    fn hash<H: Hasher>(&self, state: &mut H) {
        Arc::as_ptr(&self.0).hash(state);
    }
}

impl fmt::Debug for Event {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Event").field(&self.status()).finish()
    }
}
