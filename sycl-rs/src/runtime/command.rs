//! A command: what to do, to which bytes, and where. Its node has the state of its execution.
//!
//! A command never changes once it is submitted, except that a run takes the closure of a task and the memory of a realignment.

use super::allocation::{Allocation, Placement};
use super::failure::Failure;
use super::parts::Part;
use super::queue::QueueState;
use super::rehearsal::Rehearsal;
use super::signal::Signal;
use super::sync::Mutex;
use crate::backend::{Backend, Driver, HostMemory, Launch, Operand, PreparedWork, Work};
use crate::graph::{Area, Place};
use crate::profile::trace::Kind;
use crate::profile::{self, metrics::Meter};
use crate::{Error, Result};
use smallvec::SmallVec;
use std::fmt;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

/// The most that a driver is given straight from pageable memory. More could block the thread that enqueues it.
const UNSTAGED_BYTES: usize = 64 << 10;

/// What a command does to an area.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Mode {
    Read,
    /// Writes, and keeps what it does not write.
    Update,
    /// Was to be an update, and turns out to keep nothing. It fetches nothing, but spoiled data still fails it.
    Replace,
    /// Writes, and needs nothing of what was there.
    Overwrite,
    /// Touches no data, but makes it count as sound again.
    Forgive,
    /// Touches no data, but has the area to itself.
    Exclude,
}

#[derive(Clone)]
pub(crate) struct Requirement {
    pub allocation: Arc<Allocation>,
    pub area: Area,
    pub mode: Mode,
}

pub(crate) type Requirements = SmallVec<[Requirement; 3]>;

impl Requirement {
    pub(super) fn is_exclusive(&self) -> bool {
        self.mode != Mode::Read
    }

    pub fn writes(&self) -> bool {
        matches!(self.mode, Mode::Update | Mode::Replace | Mode::Overwrite)
    }

    pub(super) fn discards(&self) -> bool {
        matches!(self.mode, Mode::Replace | Mode::Overwrite) && self.allocation.may_discard
    }

    /// The interval by which it is ordered. An empty area counts as the nearest byte, so that it keeps its order.
    pub(super) fn interval(&self) -> Range<usize> {
        let nearest = self.area.offset.min(self.allocation.bytes.saturating_sub(1));
        if self.area.bytes() == 0 { nearest..nearest + 1 } else { self.area.bounds() }
    }

    /// What must be current before the command runs. A write claims the gaps of its window too, so they come along.
    pub(super) fn to_fetch(&self) -> Range<usize> {
        match self.mode {
            Mode::Read | Mode::Update => self.area.bounds(),
            Mode::Replace | Mode::Overwrite if !self.area.is_contiguous() || !self.discards() => self.area.bounds(),
            _ => 0..0,
        }
    }

    /// Why the data that it needs is spoiled. Only under the scheduler's lock.
    pub(super) fn spoiled_by(&self) -> Option<Failure> {
        let at_risk =
            self.allocation.spoiled.load(Relaxed) && matches!(self.mode, Mode::Read | Mode::Update | Mode::Replace);
        at_risk.then(|| self.allocation.history.lock().spoilage.cause(self.area).cloned())?
    }
}

/// A host task. It is given the start of the allocation behind each slot.
pub(crate) type Task = Box<dyn FnOnce(&[*mut u8]) -> Result<()> + Send>;

pub(super) enum Action {
    /// Is done as soon as its predecessors are.
    Pass,
    /// Runs on a worker or a waiting thread, in the host's memory.
    Native(Work),
    /// Goes to the queue's driver.
    Enqueue(PreparedWork),
    /// A contiguous copy between pageable memory and the queue's driver, which blocks a worker.
    Stage {
        host: usize,
        device: usize,
        uploads: bool,
    },
    Task(Mutex<Option<Task>>),
    Realign(Mutex<Option<HostMemory>>),
    /// The end of a replay, which has the first failure and the span of these commands.
    Conclude(Vec<Arc<Signal>>),
    /// A host accessor.
    Access,
    /// A user event.
    Gate,
}

pub(crate) struct Command {
    pub(super) action: Action,
    pub(super) requirements: Requirements,
    pub(super) queue: Option<Arc<QueueState>>,
    pub(super) is_barrier: bool,
    /// Its event shows its times.
    pub(super) is_profiled: bool,
    /// Its times are taken: for its event, a trace or a metric.
    pub(super) is_timed: bool,
    /// Only a kernel on a queue with counters has one.
    pub(super) rehearsal: Option<Box<Rehearsal>>,
    label: Option<Box<Label>>,
}

/// What few commands have.
#[derive(Clone, Default)]
pub(crate) struct Label {
    pub name: Option<String>,
    /// Is read around the command.
    pub meter: Option<Meter>,
    /// The commands that a fused kernel stands for.
    pub parts: Option<Arc<[Part]>>,
}

impl Command {
    pub(super) fn internal(action: Action, requirements: impl IntoIterator<Item = Requirement>) -> Arc<Self> {
        Self::new(None, action, &mut requirements.into_iter().collect())
    }

    /// A command is large, so it is made where it will stay, and takes its requirements from where they were gathered.
    fn new(queue: Option<&Arc<QueueState>>, action: Action, requirements: &mut Requirements) -> Arc<Self> {
        let is_profiled = queue.is_some_and(|queue| queue.profiled);
        let is_timed = is_profiled || profile::is_observed();
        Arc::new(Self {
            action,
            requirements: std::mem::take(requirements),
            queue: queue.cloned(),
            is_barrier: false,
            is_profiled,
            is_timed,
            rehearsal: None,
            label: None,
        })
    }

    fn draft(self: &mut Arc<Self>) -> &mut Self {
        Arc::get_mut(self).expect("a command is not shared before it is submitted")
    }

    /// Checks and builds the work for the queue's device.
    pub fn work(queue: &Arc<QueueState>, work: Work, requirements: &mut Requirements) -> Result<Arc<Self>> {
        let mut rehearsal = None;
        if let Work::Kernel(call) = &work {
            call.check(&queue.backend.info().target)?;
            rehearsal = queue.counts.then(|| Rehearsal::new(&queue.backend, call, requirements.len()));
        }
        let action = match &queue.backend {
            Backend::Native(_) if matches!(work, Work::Nothing) && requirements.is_empty() => Action::Pass,
            Backend::Native(_) => Action::Native(work),
            Backend::Driver(driver) => route(driver, work, requirements)?,
        };
        if let Action::Enqueue(Work::Kernel(launch)) = &action {
            for &slot in launch.replaced() {
                if requirements[slot].mode == Mode::Update {
                    requirements[slot].mode = Mode::Replace;
                }
            }
        }
        Ok(Self::new(Some(queue), action, requirements).rehearsed(rehearsal))
    }

    fn rehearsed(mut self: Arc<Self>, rehearsal: Option<Box<Rehearsal>>) -> Arc<Self> {
        if rehearsal.is_some() {
            self.draft().rehearsal = rehearsal;
        }
        self
    }

    /// A kernel that is in the form of the queue's driver already.
    pub fn prepared(
        queue: &Arc<QueueState>,
        launch: Arc<dyn Launch>,
        requirements: &mut Requirements,
    ) -> Result<Arc<Self>> {
        match queue.backend {
            Backend::Native(_) => Err(Error::invalid("the kernel was prepared for a driver")),
            Backend::Driver(_) => {
                let command = Self::new(Some(queue), Action::Enqueue(Work::Kernel(launch)), requirements);
                Ok(command.rehearsed(queue.counts.then(Rehearsal::of_foreign_code)))
            }
        }
    }

    pub fn task(queue: &Arc<QueueState>, task: Task, requirements: &mut Requirements) -> Arc<Self> {
        Self::new(Some(queue), Action::Task(Mutex::new(Some(task))), requirements)
    }

    /// It stands in the graph for all the commands that it follows, so that others need only one edge to them.
    pub(super) fn bundle() -> Arc<Self> {
        Self::internal(Action::Pass, [])
    }

    pub(super) fn is_bundle(&self) -> bool {
        matches!(self.action, Action::Pass) && self.queue.is_none() && self.requirements.is_empty()
    }

    /// It is in no queue's order, so that a queue's next command need not wait for the host to hear of these.
    pub fn conclusion(members: Vec<Arc<Signal>>, is_profiled: bool) -> Arc<Self> {
        let command = Self::internal(Action::Conclude(members), []);
        if is_profiled { command.into_profiled() } else { command }
    }

    /// Makes spoiled bytes of the area readable again.
    pub fn forgive(allocation: Arc<Allocation>, area: Area) -> Arc<Self> {
        Self::internal(Action::Pass, [Requirement { allocation, area, mode: Mode::Forgive }])
    }

    /// Moves the allocation's host copy to what [`Allocation::require_alignment`] returned.
    pub fn realign(allocation: Arc<Allocation>, better: HostMemory) -> Arc<Self> {
        let area = Area::contiguous(0, allocation.bytes);
        Self::internal(
            Action::Realign(Mutex::new(Some(better))),
            [Requirement { allocation, area, mode: Mode::Exclude }],
        )
    }

    /// Makes it follow all earlier commands of its queue, and precede all later ones.
    pub fn into_barrier(mut self: Arc<Self>) -> Arc<Self> {
        self.draft().is_barrier = true;
        self
    }

    /// Gives its event times, whatever its queue.
    pub fn into_profiled(mut self: Arc<Self>) -> Arc<Self> {
        let draft = self.draft();
        draft.is_profiled = true;
        draft.is_timed = true;
        self
    }

    pub fn labelled(mut self: Arc<Self>, label: Box<Label>) -> Result<Arc<Self>> {
        let is_metered = label.meter.is_some();
        self.draft().label = Some(label);
        match self.driver().filter(|_| is_metered) {
            Some(driver) => Err(Error::invalid(format!(
                "a meter is read on the host, and {self} runs on {}; use the event's profile, or a region around its wait",
                driver.info().name
            ))),
            None if !is_metered => Ok(self),
            None => {
                if let Action::Pass = self.action {
                    // A metric is user code, and needs a thread.
                    self.draft().action = Action::Native(Work::Nothing);
                }
                Ok(self.into_profiled())
            }
        }
    }

    /// The time, if it is timed.
    pub(super) fn stamp(&self) -> Option<u64> {
        match &self.action {
            _ if !self.is_timed => None,
            Action::Conclude(members) if let Some(first) = members.first().and_then(|first| first.submitted) => {
                Some(first)
            }
            _ => Some(profile::now()),
        }
    }

    pub(super) fn name(&self) -> Option<&str> {
        self.label.as_ref()?.name.as_deref()
    }

    /// Its name, or else what it is.
    pub(super) fn title(&self) -> String {
        self.name().or(self.kernel_name()).map_or_else(|| self.to_string(), String::from)
    }

    pub(super) fn kernel_name(&self) -> Option<&'static str> {
        Some(&self.launch()?.kernel()?.0.program.name)
    }

    /// Whether the thread that submits it should run it, in the host's memory. A meter is the user's code, so it should not.
    pub(super) fn is_brief(&self) -> bool {
        matches!(&self.action, Action::Native(work) if work.is_brief())
            && self.meter().is_none()
            && !std::thread::panicking()
    }

    pub(super) fn parts(&self) -> Option<&[Part]> {
        self.label.as_ref()?.parts.as_deref()
    }

    pub(super) fn meter(&self) -> Option<&Meter> {
        self.label.as_ref()?.meter.as_ref()
    }

    /// Whether it follows all earlier commands of its queue, and precedes all later ones.
    pub(super) fn orders_queue(&self) -> bool {
        self.is_barrier || self.queue.as_ref().is_some_and(|queue| queue.in_order)
    }

    /// The kernel that a back end is given, if one is.
    pub fn launch(&self) -> Option<&dyn Launch> {
        match &self.action {
            Action::Native(Work::Kernel(call)) => Some(&**call),
            Action::Enqueue(Work::Kernel(launch)) => Some(&**launch),
            _ => None,
        }
    }

    /// Whether the host must time it for its driver, by handing it over alone and watching for its end.
    pub(super) fn needs_stopwatch(&self) -> bool {
        self.is_timed && self.driver().is_some_and(|driver| !driver.has_timer())
    }

    /// The driver whose memory it uses.
    pub(super) fn driver(&self) -> Option<&Arc<dyn Driver>> {
        match (&self.action, &self.queue.as_ref()?.backend) {
            (Action::Enqueue(..) | Action::Stage { .. }, Backend::Driver(driver)) => Some(driver),
            _ => None,
        }
    }

    /// The device on whose lanes it will stand.
    pub(super) fn lanes(&self) -> Option<Place> {
        self.driver().filter(|_| matches!(self.action, Action::Enqueue(..))).map(|driver| driver.place())
    }

    /// The driver in whose memory it uses a slot, or none for the host's.
    pub(super) fn driver_of(&self, slot: usize) -> Option<&Arc<dyn Driver>> {
        let is_copy = matches!(self.action, Action::Enqueue(Work::Copy { .. }) | Action::Stage { .. });
        self.driver().filter(|_| !(is_copy && self.requirements[slot].allocation.placement != Placement::Roaming))
    }

    /// Whether it ends with no help from the user, once it can start.
    pub(super) fn is_self_propelled(&self) -> bool {
        !matches!(self.action, Action::Task(_) | Action::Access | Action::Gate)
    }

    /// How much it counts towards the backlog at which `submit` waits. A plain command on a driver counts 1.
    pub(super) fn weight(&self) -> usize {
        /// The host has no driver to keep fed, so a short backlog serves it, and the allocator keeps room for a whole
        /// backlog in each thread's arena.
        const HOST_WEIGHT: usize = 8;
        const REPORT_BYTES_PER_UNIT: usize = 16 << 10;
        /// For an allocation that nothing but this command keeps alive.
        const KEPT_BYTES_PER_UNIT: usize = 256 << 10;

        let mut weight = if let Action::Native(_) = self.action { HOST_WEIGHT } else { 1 };
        weight += self.launch().map_or(0, Launch::report_bytes) / REPORT_BYTES_PER_UNIT;
        for need in &self.requirements {
            if Arc::strong_count(&need.allocation) == 1 {
                weight += need.allocation.bytes / KEPT_BYTES_PER_UNIT;
            }
        }
        weight
    }

    /// Allocates all the memory that it uses, so that running out is an error of `submit` and spoils nothing.
    pub fn reserve(&self, make_room: impl Fn()) -> Result<()> {
        for (slot, Requirement { allocation, mode, .. }) in self.requirements.iter().enumerate() {
            match self.driver_of(slot) {
                Some(driver) => _ = allocation.on_device(driver, &make_room)?,
                None if *mode == Mode::Forgive => {}
                None => _ = allocation.on_host()?,
            }
        }
        Ok(())
    }
}

/// Decides who does work that was submitted to a driver's queue.
fn route(driver: &Arc<dyn Driver>, work: Work, requirements: &Requirements) -> Result<Action> {
    let on_host = |slot: usize| requirements[slot].allocation.placement != Placement::Roaming;
    match work {
        Work::Fill { to, .. } if on_host(to.slot) => return Ok(Action::Native(work)),
        Work::Copy { from, to } if on_host(from.slot) && on_host(to.slot) => return Ok(Action::Native(work)),
        Work::Copy { from, to } if on_host(from.slot) || on_host(to.slot) => {
            let (host, device) = if on_host(from.slot) { (from.slot, to.slot) } else { (to.slot, from.slot) };
            let pageable =
                !driver.info().shares_host_memory && !requirements[host].allocation.is_pinned_for(driver.place());
            let is_simple = from.area.is_contiguous() && to.area.is_contiguous() && from.area.width == to.area.width;
            if pageable && is_simple && (host == to.slot || from.area.width > UNSTAGED_BYTES) {
                return Ok(Action::Stage { host, device, uploads: host == from.slot });
            }
        }
        _ => {}
    }
    let id = |operand: Operand| requirements[operand.slot].allocation.id;
    let same_memory = matches!(work, Work::Copy { from, to } if id(from) == id(to));
    driver.prepare(work, same_memory).map(Action::Enqueue)
}

impl fmt::Display for Command {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(name) = self.name().or(self.kernel_name()) {
            return write!(f, "`{name}`");
        }
        f.write_str(match self.kind() {
            Kind::Kernel => "a kernel",
            Kind::Copy => "a copy",
            Kind::Fill => "a fill",
            Kind::HostTask => "a host task",
            Kind::HostAccessor => "a host accessor",
            Kind::UserEvent => "a user event",
            Kind::Barrier | Kind::Marker => "a marker",
        })
    }
}
