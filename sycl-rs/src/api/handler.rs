//! Command groups: a handler gathers requirements and one action, and `submit` turns them into a command.
//!
//! A handler's methods do not fail. The first misuse is kept, and becomes the error of `submit` before anything has
//! joined the graph.

use super::device::Device;
use super::draft::{Action, Draft};
use super::event::Event;
use super::host_accessor::duplicate;
use super::region::{Data, Region};
use crate::backend::{HostMemory, KernelCall, Work};
use crate::compiler::View;
use crate::lang::{self, Accessor, DeviceCopy, Origin, ReadOnly, ReadWrite, Readable, Writable, WriteOnly};
use crate::metrics::Meter;
use crate::runtime::{Mode, Placement};
use crate::{Error, Result};
use std::cell::RefCell;
use std::fmt;
use std::marker::PhantomData;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// Proof that a command group has its one action. The group returns it.
///
/// ```
/// # use sycl_rs::prelude::*;
/// use sycl_rs::Command;
///
/// fn clear(h: Handler<'_>, cells: &Buffer<u32>) -> Command {
///     h.fill(h.write(cells), 0)
/// }
///
/// let cells = Buffer::from(vec![1, 2]);
/// Queue::new()?.submit(|h| clear(h, &cells))?;
/// assert_eq!(cells.to_vec()?, [0, 0]);
/// # sycl_rs::Result::<()>::Ok(())
/// ```
#[derive(Debug)]
#[must_use = "a command group returns its command"]
pub struct Command {
    group: u64,
}

/// What a command group returns: its [`Command`], bare or in a [`Result`]. The trait is sealed.
///
/// ```
/// # use sycl_rs::prelude::*;
/// let cells = Buffer::from(vec![1, 2, 3]);
/// Queue::new()?.submit(|h| {
///     let tail = cells.sub_buffer(1..)?;
///     Ok(h.fill(h.write(&tail), 0))
/// })?;
/// assert_eq!(cells.to_vec()?, [1, 0, 0]);
/// # sycl_rs::Result::<()>::Ok(())
/// ```
pub trait GroupOutcome: IntoCommand {}

/// Seals [`GroupOutcome`].
#[doc(hidden)]
pub trait IntoCommand {
    fn into_command(self) -> Result<Command>;
}

impl GroupOutcome for Command {}
impl GroupOutcome for Result<Command> {}

impl IntoCommand for Command {
    fn into_command(self) -> Result<Command> {
        Ok(self)
    }
}

impl IntoCommand for Result<Command> {
    fn into_command(self) -> Self {
        self
    }
}

/// One command group, while its function runs.
pub(super) struct Group<'q> {
    id: u64,
    device: &'q Device,
    /// Its queue has counters.
    counts: bool,
    draft: RefCell<Draft>,
}

impl<'q> Group<'q> {
    pub fn new(device: &'q Device, counts: bool) -> Self {
        static NEXT_ID: AtomicU64 = AtomicU64::new(1);
        Self { id: NEXT_ID.fetch_add(1, Relaxed), device, counts, draft: RefCell::default() }
    }

    pub fn handler(&self) -> Handler<'_> {
        Handler { group: self, brand: PhantomData }
    }

    /// The group's action, and the rest of its draft.
    pub fn finish(&mut self, returned: Result<Command>) -> Result<(Action, &mut Draft)> {
        let draft = self.draft.get_mut();
        if let Some(error) = draft.error.take() {
            return Err(error);
        }
        if draft.unused_reducers > 0 && returned.is_ok() {
            return Err(Error::invalid("the command group has a reducer that its kernel does not use"));
        }
        let is_own = returned?.group == self.id;
        match draft.action.take().filter(|_| is_own) {
            Some(action) => Ok((action, draft)),
            None => Err(Error::invalid("the command group returned the command of another group")),
        }
    }
}

/// Describes one command: the data that it uses, the events that it follows, and its one action.
///
/// [`Queue::submit`](crate::Queue::submit) lends it to a command group. Making an accessor orders the command, whether
/// or not the action uses it.
///
/// ```
/// # use sycl_rs::prelude::*;
/// let (input, output) = (Buffer::from(vec![1, 2, 3]), Buffer::new(3)?);
/// Queue::new()?.submit(|h| {
///     h.name("double");
///     let (input, output) = (h.read(&input), h.write_no_init(&output));
///     h.parallel_for(3, kernel!(|i| output[i] = 2 * input[i]))
/// })?;
/// assert_eq!(output.to_vec()?, [2, 4, 6]);
/// # sycl_rs::Result::<()>::Ok(())
/// ```
///
/// Its methods return no errors: the first misuse becomes the error of `submit`. An accessor cannot leave its group:
///
/// ```compile_fail,E0521
/// # use sycl_rs::prelude::*;
/// let (queue, buffer) = (Queue::new().unwrap(), Buffer::from(vec![1]));
/// let mut kept = None;
/// queue.submit(|h| {
///     kept = Some(h.read(&buffer));
///     h.marker()
/// });
/// ```
#[derive(Clone, Copy)]
#[doc(alias = "handler")]
pub struct Handler<'h> {
    group: &'h Group<'h>,
    /// Invariant, so that no two groups agree on `'h`.
    brand: PhantomData<fn(&'h ()) -> &'h ()>,
}

impl<'h> Handler<'h> {
    /// The device that the command is for.
    pub fn device(&self) -> &'h Device {
        self.group.device
    }

    /// Unique in the process.
    pub(crate) fn group(&self) -> u64 {
        self.group.id
    }

    pub(crate) fn counts(&self) -> bool {
        self.group.counts
    }

    /// Adds a region to the command's requirements, and returns its slot.
    pub(crate) fn require(&self, region: Region, mode: Mode) -> usize {
        let mut draft = self.group.draft.borrow_mut();
        draft.views.push(region.view());
        draft.requirements.push(region.require(mode));
        draft.views.len() - 1
    }

    /// What a slot of this group shows.
    pub(crate) fn view(&self, slot: usize) -> View {
        self.group.draft.borrow().views[slot]
    }

    /// Makes a kernel the group's action. An error becomes that of `submit`.
    pub(crate) fn launch(&self, call: Result<Arc<KernelCall>>) -> Command {
        self.act(call.map(|call| Work::Kernel(call).into()))
    }

    /// Keeps an error for `submit` to return, unless there is an earlier one.
    pub(crate) fn refuse(&self, error: Error) {
        self.group.draft.borrow_mut().error.get_or_insert(error);
    }

    pub(super) fn with_draft<R>(&self, f: impl FnOnce(&mut Draft) -> R) -> R {
        f(&mut self.group.draft.borrow_mut())
    }

    /// An action that is refused is dropped with the draft free, as its destructor may be the user's.
    pub(super) fn act(&self, action: Result<Action>) -> Command {
        match action.map(|action| self.with_draft(|draft| draft.action.replace(action))) {
            Ok(None) => {}
            Ok(Some(_)) => self.refuse(Error::invalid("a command group has one action, and this one has two")),
            Err(error) => self.refuse(error),
        }
        Command { group: self.group() }
    }

    pub(super) fn slot(&self, origin: Origin) -> Result<usize> {
        match origin {
            Origin::Requirement { group, slot } if group == self.group() => Ok(slot),
            Origin::Local { .. } => Err(Error::invalid("a local accessor lives only inside a kernel")),
            _ => Err(Error::invalid("the accessor belongs to another command group")),
        }
    }

    fn accessor<T: DeviceCopy, const D: usize>(&self, data: impl Data<T, D>, mode: Mode) -> (Origin, [usize; D]) {
        let region = data.locate().unwrap_or_else(|error| {
            // The group goes on with an empty accessor, and is never submitted.
            self.refuse(error);
            Region::allocate::<T, D>([0; D], None, Placement::Roaming)
        });
        if mode == Mode::Overwrite {
            region.allocation.may_have_holes.store(true, Relaxed);
        }
        let shape = region.shape();
        (Origin::Requirement { group: self.group(), slot: self.require(region, mode) }, shape)
    }

    /// An accessor that reads. The command follows the data's writers.
    #[doc(alias = "read_only", alias = "get_access")]
    pub fn read<T: DeviceCopy, const D: usize>(&self, data: impl Data<T, D>) -> Accessor<'h, T, D, ReadOnly> {
        let (origin, shape) = self.accessor(data, Mode::Read);
        Accessor::new(origin, shape)
    }

    /// An accessor that writes. Elements that it leaves alone keep their values.
    #[doc(alias = "write_only")]
    pub fn write<T: DeviceCopy, const D: usize>(&self, data: impl Data<T, D>) -> Accessor<'h, T, D, WriteOnly> {
        let (origin, shape) = self.accessor(data, Mode::Update);
        Accessor::new(origin, shape)
    }

    /// An accessor that replaces the data: nothing is fetched, and an earlier failure does not matter. Elements that it
    /// leaves alone have unspecified values afterwards; those outside a window keep theirs.
    #[doc(alias = "no_init", alias = "discard_write")]
    pub fn write_no_init<T: DeviceCopy, const D: usize>(&self, data: impl Data<T, D>) -> Accessor<'h, T, D, WriteOnly> {
        let (origin, shape) = self.accessor(data, Mode::Overwrite);
        Accessor::new(origin, shape)
    }

    /// An accessor that reads and writes.
    pub fn read_write<T: DeviceCopy, const D: usize>(&self, data: impl Data<T, D>) -> Accessor<'h, T, D, ReadWrite> {
        let (origin, shape) = self.accessor(data, Mode::Update);
        Accessor::new(origin, shape)
    }

    /// Makes the command follow an event of any queue, and fail if that does.
    pub fn depends_on(&self, event: &Event) {
        self.group.draft.borrow_mut().dependencies.push(event.0.clone());
    }

    /// Names the command, for errors and traces.
    pub fn name(&self, name: impl Into<String>) {
        let name = name.into();
        self.group.draft.borrow_mut().label.get_or_insert_default().name = Some(name);
    }

    /// Names the command, unless the user has. A later [`name`](Self::name) still wins.
    pub(super) fn name_by_default(&self, name: &str) {
        self.with_draft(|draft| _ = draft.label.get_or_insert_default().name.get_or_insert_with(|| name.into()));
    }

    /// Reads a meter around the command, on the thread that runs it, and gives its event a profile on any queue.
    ///
    /// The command must be one that the host runs: a host task, or anything on the host device. Otherwise `submit`
    /// returns [`Invalid`](crate::ErrorKind::Invalid). A kernel's items are spread over other threads, which only the
    /// metrics of the whole process count.
    ///
    /// ```
    /// use sycl_rs::metrics::{Meter, ThreadCpuTime};
    /// use sycl_rs::prelude::*;
    ///
    /// let (keys, meter) = (Buffer::from(vec![3, 1, 2]), Meter::new().with(ThreadCpuTime));
    /// let sorted = Queue::new()?.submit(|h| {
    ///     h.measure(&meter);
    ///     h.host_task(h.read_write(&keys), |keys| keys.sort())
    /// })?;
    /// let profile = sorted.profile()?;
    /// assert_eq!(profile.readings().unwrap().iter().next().unwrap().name(), "thread CPU time");
    /// # sycl_rs::Result::<()>::Ok(())
    /// ```
    pub fn measure(&self, meter: &Meter) {
        // The one that it replaces is dropped with the draft free, as a metric's destructor is the user's.
        drop(self.with_draft(|draft| draft.label.get_or_insert_default().meter.replace(meter.clone())));
    }

    /// The action that does nothing. Its event ends after the events that it depends on and the commands that its
    /// accessors conflict with, and once their data is on the device.
    pub fn marker(&self) -> Command {
        self.act(Ok(Work::Nothing.into()))
    }

    /// The action that sets every element to `value`. It replaces the data, whatever the accessor's mode.
    #[doc(alias = "memset")]
    pub fn fill<T: DeviceCopy, const D: usize, M: Writable>(&self, to: Accessor<'h, T, D, M>, value: T) -> Command {
        self.act(self.with_draft(|draft| Ok(draft.fill(self.slot(to.origin())?, lang::to_bytes(&value)))))
    }

    /// The action that copies elements in row-major order. The shapes may differ.
    ///
    /// A destination with more elements keeps the rest. One with fewer, or one that overlaps the source, is
    /// [`Invalid`](crate::ErrorKind::Invalid). To copy into a slice, [bind](crate::Buffer::bind) it or use
    /// [`Queue::copy_to_slice`](crate::Queue::copy_to_slice).
    #[doc(alias = "memcpy")]
    pub fn copy<T: DeviceCopy, const D: usize, const E: usize>(
        &self,
        from: Accessor<'h, T, D, impl Readable>,
        to: Accessor<'h, T, E, impl Writable>,
    ) -> Command {
        self.act(self.with_draft(|draft| draft.copy(self.slot(from.origin())?, self.slot(to.origin())?)))
    }

    /// The action that copies from a slice, as [`copy`](Self::copy) does. The slice is read during this call.
    pub fn copy_from_slice<T: DeviceCopy, const D: usize>(
        &self,
        from: &[T],
        to: Accessor<'h, T, D, impl Writable>,
    ) -> Command {
        let contents = match duplicate(from) {
            Ok(copy) => Some(HostMemory::adopt(copy)),
            Err(error) => return self.act(Err(error)),
        };
        let from = self.require(Region::allocate::<T, 1>([from.len()], contents, Placement::Host(None)), Mode::Read);
        self.act(self.with_draft(|draft| draft.copy(from, self.slot(to.origin())?)))
    }
}

impl fmt::Debug for Handler<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Handler").field("device", self.device()).finish_non_exhaustive()
    }
}
