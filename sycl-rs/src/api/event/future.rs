//! Awaiting an event.

use super::Event;
use crate::Result;
use crate::runtime::{Stage, scheduler};
use std::pin::Pin;
use std::sync::{Arc, Mutex, PoisonError};
use std::task::{Context, Poll, Waker};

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
            let is_first = self.waker.is_none();
            let slot = self.waker.get_or_insert_default().clone();
            swap(&slot, Some(context.waker().clone()));
            if is_first {
                let wake = move || {
                    if let Some(waker) = swap(&slot, None) {
                        waker.wake();
                    }
                };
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
