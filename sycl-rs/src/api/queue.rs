//! Queues: where commands are submitted for one device.

use super::device::Device;
use super::draft::{Action, Dependencies, Draft};
use super::event::Event;
use super::handler::{Group, GroupOutcome, Handler};
use super::recording::{self, Order, Recorder};
use super::region::{Data, Region};
use crate::backend::{HostMemory, fork};
use crate::lang::DeviceCopy;
use crate::profile::{metrics, trace};
use crate::runtime::{self, Mode, Placement, QueueProperties, QueueState, Signal, scheduler};
use crate::{Error, Result};
use std::fmt;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

/// The least that is worth sending from the caller's own slice, which it must then wait for.
const UNCOPIED_BYTES: usize = 1 << 20;

/// Submits commands to one device.
///
/// Commands that conflict run in the order of their submission, whichever queues they went to. Others may overlap,
/// unless the queue is in order. A queue is a shared handle, and dropping it neither waits nor cancels.
///
/// ```
/// use sycl_rs::{Buffer, Queue};
///
/// let queue = Queue::new()?;
/// let (from, to) = (Buffer::from(vec![1, 2, 3]), Buffer::<i32>::new(3)?);
/// queue.submit(|h| h.copy(h.read(&from), h.write(&to)))?;
/// assert_eq!(to.to_vec()?, [1, 2, 3]);
/// # sycl_rs::Result::<()>::Ok(())
/// ```
#[derive(Clone)]
#[doc(alias = "queue")]
pub struct Queue {
    device: Device,
    pub(super) state: Arc<QueueState>,
    /// What every command through this handle depends on.
    pub(super) after: Vec<Arc<Signal>>,
    /// Takes the commands of this handle in the scheduler's place.
    pub(super) recorder: Option<Arc<Recorder>>,
}

/// The properties of a new [`Queue`].
///
/// ```
/// # use sycl_rs::prelude::*;
/// let queue = Queue::builder().device(&Device::host()).in_order().enable_profiling().build()?;
/// assert!(queue.device().is_host() && queue.is_in_order() && queue.is_profiled());
/// # sycl_rs::Result::<()>::Ok(())
/// ```
#[derive(Clone, Default)]
#[must_use = "a builder does nothing until `build` is called"]
#[doc(alias = "property_list")]
pub struct QueueBuilder {
    device: Option<Device>,
    properties: QueueProperties,
}

impl QueueBuilder {
    /// Uses this device, and not [`Device::preferred`].
    pub fn device(self, device: &Device) -> Self {
        Self { device: Some(device.clone()), ..self }
    }

    /// Makes each command follow the one before. That order carries no failure.
    pub fn in_order(self) -> Self {
        Self { properties: QueueProperties { in_order: true, ..self.properties }, ..self }
    }

    /// Gives events their times. See [`Event::profile`].
    pub fn enable_profiling(self) -> Self {
        Self { properties: QueueProperties { profiled: true, ..self.properties }, ..self }
    }

    /// Gives kernels their [`Counters`](crate::Counters), and all events their times.
    ///
    /// Before each kernel, a variant that counts runs on copies of what it writes. That takes time and memory, but the kernel's
    /// own code and results stay as they are.
    ///
    /// ```
    /// # use sycl_rs::prelude::*;
    /// let (queue, cell) = (Queue::builder().enable_counters().build()?, Buffer::from(vec![4.0f32]));
    /// assert_eq!(queue.single_task(kernel!(|| cell[0] = cell[0].sqrt()))?.counters()?.float_operations(), 1);
    /// assert_eq!(cell.to_vec()?, [2.0]);
    /// # sycl_rs::Result::<()>::Ok(())
    /// ```
    pub fn enable_counters(self) -> Self {
        Self { properties: QueueProperties { counts: true, profiled: true, ..self.properties }, ..self }
    }

    /// Sends the queue's failures here, and not to standard error.
    ///
    /// [`Queue::wait`] hands it each failure, on the waiting thread. A failure that nobody ever saw reaches it once
    /// nothing could show it any more, or at exit, on any thread.
    pub fn async_handler(self, handler: impl Fn(Error) + Send + Sync + 'static) -> Self {
        Self { properties: QueueProperties { handler: Some(Arc::new(handler)), ..self.properties }, ..self }
    }

    /// Makes the queue.
    ///
    /// # Errors
    /// As for [`Device::preferred`], if no device was given. [`Invalid`](crate::ErrorKind::Invalid) if `SYCL_RS_TRACE`
    /// names a file that cannot be a trace.
    pub fn build(self) -> Result<Queue> {
        fork::refuse_child()?;
        let device = self.device.map_or_else(Device::preferred, Ok)?;
        trace::start_from_environment(runtime::started_at())?;
        if device.has(crate::Aspect::Checking) {
            crate::backend::checker::start_from_environment(runtime::started_at())?;
        }
        runtime::guard_exit();
        if self.properties.counts {
            metrics::kernels::enable();
        }
        let state = Arc::new(QueueState::new(device.0.clone(), self.properties));
        Ok(Queue { device, state, after: Vec::new(), recorder: None })
    }
}

impl Queue {
    /// An out-of-order queue on [`Device::preferred`].
    ///
    /// # Errors
    /// As for [`QueueBuilder::build`].
    pub fn new() -> Result<Self> {
        Self::builder().build()
    }

    /// Starts a queue with other properties.
    pub fn builder() -> QueueBuilder {
        QueueBuilder::default()
    }

    /// Its device.
    #[doc(alias = "get_device")]
    pub fn device(&self) -> &Device {
        &self.device
    }

    /// Whether each command follows the one before.
    pub fn is_in_order(&self) -> bool {
        self.state.in_order
    }

    /// Whether its events have times.
    pub fn is_profiled(&self) -> bool {
        self.state.profiled
    }

    /// A handle to the same queue whose commands all depend on `events`. It gives every shortcut its dependencies.
    ///
    /// ```
    /// # let (queue, cells) = (sycl_rs::Queue::new()?, sycl_rs::Buffer::<u8>::new(1)?);
    /// let go = sycl_rs::UserEvent::new();
    /// let filled = queue.after([&go.event()]).fill(&cells, 7)?;
    /// assert_eq!(filled.wait_list(), [go.event()]);
    /// go.complete();
    /// assert_eq!(cells.to_vec()?, [7]);
    /// # sycl_rs::Result::<()>::Ok(())
    /// ```
    #[must_use = "only commands submitted through the new handle have the dependencies"]
    #[doc(alias = "depends_on")]
    pub fn after<'a>(&self, events: impl IntoIterator<Item = &'a Event>) -> Queue {
        let mut queue = self.clone();
        queue.after.extend(events.into_iter().map(|event| event.0.clone()));
        queue
    }

    /// Calls `group` once, here and now, and adds the command that it describes to the graph.
    ///
    /// This builds a kernel that the device has not seen, and may run a command that takes less time than a switch of
    /// threads. It waits when hundreds of commands are ahead of the devices, or when commands hold 64 MiB behind a host
    /// task, a host accessor or a user event. That wait gives up if they do not move, so it is never a deadlock.
    ///
    /// # Errors
    /// The group's own error, its first misuse, a kernel that does not build, or memory that cannot be had. Nothing has
    /// then been submitted. What goes wrong later fails the event.
    pub fn submit<O: GroupOutcome>(&self, group: impl for<'h> FnOnce(Handler<'h>) -> O) -> Result<Event> {
        self.describe(group, |action, draft| self.take(action, draft, Order::OfQueue))
    }

    /// Submits or records a command.
    fn take(&self, action: Action, draft: &mut Draft, order: Order) -> Result<Event> {
        if let Some(recorder) = &self.recorder {
            return recorder.add(action, draft, order);
        }
        self.prepare_roofline();
        let (command, dependencies) = self.command(action, draft)?;
        let command = if order == Order::Barrier { command.into_barrier() } else { command };
        scheduler().submit(command, &dependencies).map(Event)
    }

    /// A trace sets counted kernels against the peaks of their device.
    #[inline]
    pub(super) fn prepare_roofline(&self) {
        if self.state.counts && trace::is_on() {
            self.device.measure_peaks_once();
        }
    }

    /// Calls `group`, and hands what it describes to `take`.
    fn describe<O: GroupOutcome, R>(
        &self,
        group: impl for<'h> FnOnce(Handler<'h>) -> O,
        take: impl FnOnce(Action, &mut Draft) -> Result<R>,
    ) -> Result<R> {
        fork::refuse_child()?;
        let mut described = Group::new(&self.device, self.state.counts);
        let returned = group(described.handler()).into_command();
        let (action, draft) = described.finish(returned)?;
        for signal in &self.after {
            draft.dependencies.push(signal.clone());
        }
        take(action, draft)
    }

    /// The command that `group` describes, to be submitted now.
    fn prepare<O: GroupOutcome>(
        &self,
        group: impl for<'h> FnOnce(Handler<'h>) -> O,
    ) -> Result<(Arc<runtime::Command>, Dependencies)> {
        self.describe(group, |action, draft| self.command(action, draft))
    }

    fn command(&self, action: Action, draft: &mut Draft) -> Result<(Arc<runtime::Command>, Dependencies)> {
        let allocations = draft.requirements.iter().map(|need| &need.allocation);
        recording::refuse_stray_command(&self.state, &draft.dependencies, allocations)?;
        let command = action.into_command(&self.state, &mut draft.requirements, draft.label.take())?;
        Ok((command, std::mem::take(&mut draft.dependencies)))
    }

    pub(super) fn refuse_if_recording(&self, attempt: &str) -> Result<()> {
        if self.recorder.is_some() {
            Err(recording::refusal(attempt))
        } else {
            recording::refuse_on_this_thread(attempt)
        }
    }

    /// Waits for all that has been submitted so far, and hands each failure since the last call to the async handler.
    ///
    /// # Errors
    /// The first of those failures, or [`Deadlock`](crate::ErrorKind::Deadlock) if a command is behind this thread's
    /// own host accessor or host task.
    #[doc(alias = "wait_and_throw", alias = "throw_asynchronous")]
    pub fn wait(&self) -> Result<()> {
        self.refuse_if_recording("wait for a queue")?;
        scheduler().wait_for_queue(&self.state)?;
        self.state.deliver_failures()
    }

    /// Submits a command that follows all earlier ones of this queue and precedes all later ones. It does not block,
    /// and that order carries no failure.
    ///
    /// # Errors
    /// As for [`submit`](Self::submit).
    #[doc(alias = "ext_oneapi_submit_barrier")]
    pub fn barrier(&self) -> Result<Event> {
        self.describe(|h| h.marker(), |action, draft| self.take(action, draft, Order::Barrier))
    }

    /// Submits a [`barrier`](Self::barrier) whose event has times, also if this queue has no profiling. Two of them time
    /// all that is submitted in between, and cost those commands nothing.
    ///
    /// ```
    /// # let (queue, cells) = (sycl_rs::Queue::new()?, sycl_rs::Buffer::<u8>::new(1000)?);
    /// let before = queue.profiling_tag()?;
    /// let filled = queue.fill(&cells, 1)?;
    /// let nanoseconds = queue.profiling_tag()?.profile()?.start() - before.profile()?.end();
    /// assert_eq!(filled.status(), sycl_rs::CommandStatus::Complete);
    /// # sycl_rs::Result::<()>::Ok(())
    /// ```
    ///
    /// # Errors
    /// As for [`submit`](Self::submit).
    #[doc(alias = "submit_profiling_tag")]
    pub fn profiling_tag(&self) -> Result<Event> {
        if self.recorder.is_some() {
            return Err(Error::invalid("a profiling tag cannot be recorded; submit one on each side of the replay"));
        }
        let (command, dependencies) = self.prepare(|h| h.marker())?;
        scheduler().submit(command.into_barrier().into_profiled(), &dependencies).map(Event)
    }

    /// Sets every element to `value`. See [`Handler::fill`].
    ///
    /// # Errors
    /// As for [`submit`](Self::submit).
    #[doc(alias = "memset")]
    pub fn fill<T: DeviceCopy, const D: usize>(&self, to: impl Data<T, D>, value: T) -> Result<Event> {
        self.submit(|h| h.fill(h.write(to), value))
    }

    /// Copies elements. See [`Handler::copy`].
    ///
    /// # Errors
    /// As for [`submit`](Self::submit).
    #[doc(alias = "memcpy")]
    pub fn copy<T: DeviceCopy, const D: usize, const E: usize>(
        &self,
        from: impl Data<T, D>,
        to: impl Data<T, E>,
    ) -> Result<Event> {
        self.submit(|h| h.copy(h.read(from), h.write(to)))
    }

    /// Copies from a slice, which is read during this call. See [`Handler::copy`].
    ///
    /// A slice of 1 MiB or more goes straight to its destination if no command is in the way, and is there when this
    /// returns. Otherwise it is first copied on the host.
    ///
    /// # Errors
    /// As for [`submit`](Self::submit).
    pub fn copy_from_slice<T: DeviceCopy, const D: usize>(&self, from: &[T], to: impl Data<T, D>) -> Result<Event> {
        if size_of_val(from) >= UNCOPIED_BYTES && self.recorder.is_none() {
            // SAFETY: only the command below gets this memory, to read, and it is final or was not submitted before the
            // borrow ends.
            let borrowed = unsafe { HostMemory::new(from.as_ptr().cast_mut().cast(), ()) };
            let from = Region::allocate::<T, 1>([from.len()], Some(borrowed), Placement::Host(None));
            let (command, dependencies) = self.prepare(|h| {
                let from = h.require(from, Mode::Read);
                let to = h.slot(h.write(&to).origin())?;
                Ok(h.act(h.with_draft(|draft| draft.copy(from, to))))
            })?;
            if let Some(signal) = scheduler().run_if_free(command, &dependencies)? {
                return Ok(Event(signal));
            }
        }
        self.submit(|h| h.copy_from_slice(from, h.write(to)))
    }

    /// Copies to the start of a slice, and **waits** for that: nothing else could keep the slice borrowed.
    ///
    /// # Errors
    /// As for [`submit`](Self::submit) and [`Event::wait`]. The slice may then have been written in part.
    pub fn copy_to_slice<T: DeviceCopy, const D: usize>(&self, from: impl Data<T, D>, to: &mut [T]) -> Result<Event> {
        self.refuse_if_recording("copy to a slice")?;
        // SAFETY: only the command below gets this memory, and it is final or was refused before the borrow ends.
        let borrowed = unsafe { HostMemory::new(to.as_mut_ptr().cast(), ()) };
        let len = to.len().min(from.locate()?.len());
        let to = Region::allocate::<T, 1>([len], Some(borrowed), Placement::Host(None));
        let (command, dependencies) = self.prepare(|h| {
            let from = h.slot(h.read(from).origin())?;
            let to = h.require(to, Mode::Update);
            Ok(h.act(h.with_draft(|draft| draft.copy(from, to))))
        })?;
        let event = Event(scheduler().submit_and_wait(command, &dependencies)?);
        event.wait().map(|()| event)
    }

    /// Starts to bring data to this queue's device, ahead of the commands that will need it.
    ///
    /// # Errors
    /// As for [`submit`](Self::submit).
    #[doc(alias = "update_host")]
    pub fn prefetch<T: DeviceCopy, const D: usize>(&self, data: impl Data<T, D>) -> Result<Event> {
        self.submit(|h| {
            h.read(data);
            h.marker()
        })
    }
}

impl PartialEq for Queue {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.state, &other.state)
    }
}

impl Eq for Queue {}

impl Hash for Queue {
    fn hash<H: Hasher>(&self, state: &mut H) {
        Arc::as_ptr(&self.state).hash(state);
    }
}

impl fmt::Debug for Queue {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut queue = f.debug_struct("Queue");
        queue
            .field("device", &self.device)
            .field("in_order", &self.is_in_order())
            .field("profiled", &self.is_profiled());
        queue.finish_non_exhaustive()
    }
}

impl fmt::Debug for QueueBuilder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let QueueProperties { in_order, profiled, .. } = &self.properties;
        let mut builder = f.debug_struct("QueueBuilder");
        builder.field("device", &self.device).field("in_order", in_order).field("profiled", profiled);
        builder.finish_non_exhaustive()
    }
}
