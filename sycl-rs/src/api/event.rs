//! Events: what the user holds of a command, and the ways to learn how and when it ended.

use crate::error::Foreign;
use crate::profile::Profile;
use crate::runtime::{Signal, Stage, scheduler};
use crate::{Error, ErrorKind, Result};
use std::fmt;
use std::hash::{Hash, Hasher};
use std::pin::Pin;
use std::sync::{Arc, Mutex, PoisonError};
use std::task::{Context, Poll, Waker};
use std::time::{Duration, Instant};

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
            None if self.0.has_started() => CommandStatus::Running,
            None => CommandStatus::Submitted,
        }
    }

    fn outcome(&self) -> Option<Result<Option<&Profile>>> {
        self.0.outcome().map(|outcome| outcome.as_ref().map(Option::as_deref).map_err(|failure| failure.reveal()))
    }

    /// Only once it is final.
    fn result(&self) -> Result<()> {
        self.outcome().transpose().map(drop)
    }

    /// Waits until the command is final.
    ///
    /// # Errors
    /// The command's failure, or [`Deadlock`](ErrorKind::Deadlock) if it is behind this thread's own host accessor or
    /// host task.
    #[doc(alias = "wait_and_throw")]
    pub fn wait(&self) -> Result<()> {
        scheduler().wait(&[&self.0], None)?;
        self.result()
    }

    /// Waits at most this long, and returns whether the command completed.
    ///
    /// # Errors
    /// As for [`wait`](Self::wait).
    pub fn wait_timeout(&self, timeout: Duration) -> Result<bool> {
        scheduler().wait(&[&self.0], Instant::now().checked_add(timeout))?;
        self.outcome().transpose().map(|outcome| outcome.is_some())
    }

    /// Waits until all the commands are final, whatever their devices.
    ///
    /// # Errors
    /// As for [`wait`](Self::wait), of the first in the list that failed.
    pub fn wait_all<'a>(events: impl IntoIterator<Item = &'a Event>) -> Result<()> {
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
    /// [`Invalid`](ErrorKind::Invalid) if its queue has no profiling. For the start and the end, also as for
    /// [`wait`](Self::wait).
    pub fn get_profiling_info<I: ProfilingInfo>(&self) -> Result<u64> {
        match I::MOMENT {
            Moment::Submit => self.0.submitted.filter(|_| self.0.profiled).ok_or_else(unprofiled),
            Moment::Start => self.frozen().map(Profile::start),
            Moment::End => self.frozen().map(Profile::end),
        }
    }

    /// Waits until the command is final, and returns all its times, with how far they can be trusted.
    ///
    /// # Errors
    /// [`Invalid`](ErrorKind::Invalid) if its queue has no profiling, and otherwise as for [`wait`](Self::wait).
    pub fn profile(&self) -> Result<Profile> {
        self.frozen().cloned()
    }

    fn frozen(&self) -> Result<&Profile> {
        if !self.0.profiled {
            return Err(unprofiled());
        }
        self.wait()?;
        self.outcome().transpose()?.flatten().ok_or_else(unprofiled)
    }
}

fn unprofiled() -> Error {
    Error::invalid("the event has no times, because it is not from a queue with `enable_profiling`")
}

impl Default for Event {
    fn default() -> Self {
        Self(Arc::new(Signal::complete()))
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

/// A time that [`Event::get_profiling_info`] can give. The trait is sealed.
///
/// ```
/// # use sycl_rs::prelude::*;
/// use sycl_rs::ProfilingInfo;
///
/// fn since_submit<Moment: ProfilingInfo>(event: &Event) -> sycl_rs::Result<u64> {
///     Ok(event.get_profiling_info::<Moment>()? - event.get_profiling_info::<CommandSubmit>()?)
/// }
///
/// let event = Queue::builder().enable_profiling().build()?.fill(&Buffer::new(100)?, 1u8)?;
/// assert!(since_submit::<CommandStart>(&event)? <= since_submit::<CommandEnd>(&event)?);
/// # sycl_rs::Result::<()>::Ok(())
/// ```
pub trait ProfilingInfo: Timed {}

/// Seals [`ProfilingInfo`].
pub trait Timed {
    const MOMENT: Moment;
}

#[derive(Debug, PartialEq, Eq)]
pub enum Moment {
    Submit,
    Start,
    End,
}

macro_rules! moments {
    ($($(#[$attribute:meta])* $name:ident = $moment:ident;)*) => {$(
        $(#[$attribute])*
        #[derive(Clone, Copy, Debug)]
        pub enum $name {}

        impl ProfilingInfo for $name {}

        impl Timed for $name {
            const MOMENT: Moment = Moment::$moment;
        }
    )*};
}

moments! {
    /// When the command was submitted: after its command group returned, and before `submit` did.
    ///
    /// ```
    /// # use sycl_rs::prelude::*;
    /// let (queue, before) = (Queue::builder().enable_profiling().build()?, sycl_rs::clock::now());
    /// let submitted = queue.fill(&Buffer::new(100)?, 1u8)?.get_profiling_info::<CommandSubmit>()?;
    /// assert!((before..=sycl_rs::clock::now()).contains(&submitted));
    /// # sycl_rs::Result::<()>::Ok(())
    /// ```
    #[doc(alias = "command_submit")]
    CommandSubmit = Submit;
    /// When the command began to run.
    ///
    /// ```
    /// # use sycl_rs::prelude::*;
    /// let (queue, cells) = (Queue::builder().enable_profiling().build()?, Buffer::new(100)?);
    /// let (first, second) = (queue.fill(&cells, 1u8)?, queue.fill(&cells, 2)?);
    /// assert!(first.get_profiling_info::<CommandEnd>()? <= second.get_profiling_info::<CommandStart>()?);
    /// # sycl_rs::Result::<()>::Ok(())
    /// ```
    #[doc(alias = "command_start")]
    CommandStart = Start;
    /// When the command ended.
    ///
    /// ```
    /// # use sycl_rs::prelude::*;
    /// let event = Queue::builder().enable_profiling().build()?.fill(&Buffer::new(100)?, 1u8)?;
    /// let nanoseconds = event.get_profiling_info::<CommandEnd>()? - event.get_profiling_info::<CommandStart>()?;
    /// assert_eq!(event.profile()?.duration().as_nanos(), nanoseconds.into());
    /// # sycl_rs::Result::<()>::Ok(())
    /// ```
    #[doc(alias = "command_end")]
    CommandEnd = End;
}

/// The future of an awaited [`Event`]. Dropping it does not stop the command.
///
/// ```
/// # use sycl_rs::prelude::*;
/// use std::task::{Context, Waker};
///
/// let go = UserEvent::new();
/// let event = go.event();
/// let mut task = std::pin::pin!(async { event.await.map(|()| "done") });
///
/// // An executor would do this.
/// let context = &mut Context::from_waker(Waker::noop());
/// assert!(task.as_mut().poll(context).is_pending());
/// go.complete();
/// assert!(matches!(task.poll(context), std::task::Poll::Ready(Ok("done"))));
/// ```
#[derive(Debug)]
#[must_use = "a future does nothing unless it is awaited"]
pub struct EventFuture {
    event: Event,
    /// Shared with the callback that the first poll registers.
    waker: Option<Arc<Mutex<Option<Waker>>>>,
}

impl Future for EventFuture {
    type Output = Result<()>;

    fn poll(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Result<()>> {
        let swap = |slot: &Mutex<Option<Waker>>, waker| {
            std::mem::replace(&mut *slot.lock().unwrap_or_else(PoisonError::into_inner), waker)
        };
        if self.event.0.outcome().is_none() {
            let (is_first, slot) = (self.waker.is_none(), self.waker.get_or_insert_default().clone());
            swap(&slot, Some(context.waker().clone()));
            if is_first {
                let wake = move || swap(&slot, None).into_iter().for_each(Waker::wake);
                scheduler().notify(&self.event.0, Stage::Final, Box::new(wake));
            }
        }
        // Asked after the waker is in place, so that the news cannot fall between the two.
        self.event.outcome().map_or(Poll::Pending, |outcome| Poll::Ready(outcome.map(drop)))
    }
}

impl IntoFuture for Event {
    type Output = Result<()>;
    type IntoFuture = EventFuture;

    fn into_future(self) -> EventFuture {
        EventFuture { event: self, waker: None }
    }
}

impl IntoFuture for &Event {
    type Output = Result<()>;
    type IntoFuture = EventFuture;

    fn into_future(self) -> EventFuture {
        self.clone().into_future()
    }
}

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
