//! Host tasks: ordinary closures in the graph, which see their accessors as slices.
//!
//! Accessors are `Copy`, so two views can name the same elements. That is refused at submit if either writes.

use super::draft::{Action, Repeatable};
use super::handler::{Command, Handler};
use super::loan::Loan;
use super::views::{Lend, Views};
use crate::error::Foreign;
use crate::graph::Area;
use crate::{Error, ErrorKind, Result};
use std::sync::Arc;

/// What a host task returns: nothing, or a `Result<(), E>` whose error is a message or an error. The trait is sealed.
///
/// ```
/// # use sycl_rs::prelude::*;
/// let task = Queue::new()?.submit(|h| h.host_task((), |()| "seven".parse::<u32>().map(drop)))?;
/// let error = task.wait().unwrap_err();
/// assert!(std::error::Error::source(&error).unwrap().is::<std::num::ParseIntError>());
/// # sycl_rs::Result::<()>::Ok(())
/// ```
pub trait TaskOutcome: IntoResult {}

/// Seals [`TaskOutcome`].
#[doc(hidden)]
pub trait IntoResult {
    fn into_result(self) -> Result<(), Foreign>;
}

impl<R: IntoResult> TaskOutcome for R {}

impl IntoResult for () {
    fn into_result(self) -> Result<(), Foreign> {
        Ok(())
    }
}

impl<E: Into<Foreign>> IntoResult for Result<(), E> {
    fn into_result(self) -> Result<(), Foreign> {
        self.map_err(Into::into)
    }
}

/// Names `!`, which a closure that only panics returns and which stable Rust cannot spell.
pub trait Returns {
    type Output;
}

impl<R> Returns for fn() -> R {
    type Output = R;
}

impl IntoResult for <fn() -> ! as Returns>::Output {
    fn into_result(self) -> Result<(), Foreign> {
        self
    }
}

impl<'h> Handler<'h> {
    /// The action that runs a closure on the host, whatever the queue's device, with `views` as slices.
    ///
    /// The task has a thread to itself, so it may block, submit and wait. If it panics or returns an error, its event
    /// fails with [`HostTask`](ErrorKind::HostTask). Views that overlap are [`Invalid`](ErrorKind::Invalid) if one writes.
    ///
    /// ```
    /// use sycl_rs::{Buffer, Queue};
    ///
    /// let (text, number) = (Buffer::from_slice(b"4711"), Buffer::<u32>::new(1)?);
    /// Queue::new()?.submit(|h| {
    ///     h.host_task((h.read(&text), h.write(&number)), |(text, number)| {
    ///         String::from_utf8_lossy(text).parse().map(|parsed| number[0] = parsed)
    ///     })
    /// })?;
    /// assert_eq!(number.to_vec()?, [4711]);
    /// # sycl_rs::Result::<()>::Ok(())
    /// ```
    pub fn host_task<V: Views<'h>, R: TaskOutcome>(
        &self,
        views: V,
        task: impl for<'a> FnOnce(<V::Layout as Lend>::Slices<'a>) -> R + Send + 'static,
    ) -> Command {
        self.act(Lender::new(self, views).map(|lender| Action::Task(Box::new(move |memory| lender.run(memory, task)))))
    }

    /// A [`host_task`](Self::host_task) that can be [recorded](crate::Queue::record), and then runs at each replay.
    ///
    /// ```
    /// # use sycl_rs::prelude::*;
    /// let (queue, cells) = (Queue::new()?, Buffer::from(vec![1, 2, 3]));
    /// let rotate = queue.record(|q| {
    ///     q.submit(|h| h.repeatable_host_task(h.read_write(&cells), |cells| cells.rotate_left(1)))?;
    ///     Ok(())
    /// })?;
    /// queue.replay(&rotate)?;
    /// queue.replay(&rotate)?;
    /// assert_eq!(cells.to_vec()?, [3, 1, 2]);
    /// # sycl_rs::Result::<()>::Ok(())
    /// ```
    pub fn repeatable_host_task<V: Views<'h>, R: TaskOutcome>(
        &self,
        views: V,
        task: impl for<'a> Fn(<V::Layout as Lend>::Slices<'a>) -> R + Send + Sync + 'static,
    ) -> Command {
        let shared = |lender: Lender<V::Layout>| Repeatable::Task(Arc::new(move |memory| lender.run(memory, &task)));
        self.act(Lender::new(self, views).map(shared).map(Action::Repeatable))
    }
}

/// Makes a task's slices from the memory of its group.
struct Lender<L> {
    layout: L,
    /// One for each of the layout's wishes. None that writes overlaps another.
    terms: Vec<Terms>,
}

struct Terms {
    slot: usize,
    area: Area,
    len: usize,
    alignment: usize,
    writes: bool,
}

impl<L: Lend> Lender<L> {
    fn new<'h>(handler: &Handler<'h>, views: impl Views<'h, Layout = L>) -> Result<Self> {
        let mut wishes = Vec::new();
        let layout = views.list(&mut wishes);
        let mut terms = Vec::<Terms>::new();
        handler.with_draft(|draft| {
            for wish in &wishes {
                let slot = handler.slot(wish.origin)?;
                if terms.iter().any(|other| (wish.writes || other.writes) && draft.overlap(other.slot, slot)) {
                    return Err(Error::invalid("two views of a host task overlap, and one of them writes"));
                }
                let area = draft.requirements[slot].area;
                let len = draft.views[slot].shape.iter().product();
                terms.push(Terms { slot, area, len, alignment: wish.alignment, writes: wish.writes });
            }
            Ok(Self { layout, terms })
        })
    }

    fn run<R: TaskOutcome>(&self, memory: &[*mut u8], task: impl for<'a> FnOnce(L::Slices<'a>) -> R) -> Result<()> {
        let loans = self.terms.iter().map(|&Terms { slot, area, len, alignment, writes }| {
            // SAFETY: the scheduler calls a task with its group's memory, and grants its areas until it returns.
            unsafe { Loan::new(memory[slot], area, len, alignment, writes) }
        });
        let loans = loans.collect::<Result<Vec<_>>>()?;
        // SAFETY: there is one loan for each wish, in order, and none that writes overlaps another.
        let outcome = task(unsafe { self.layout.clone().lend(&mut loans.iter()) }).into_result();
        outcome.map_err(|error| Error::caused(ErrorKind::HostTask, "a host task failed", error))
    }
}
