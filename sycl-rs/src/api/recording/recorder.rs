//! Takes a recording's commands as they come, and refuses what a replay could not repeat.
//!
//! A thread is *in* a recording from when it starts it or submits to it, until that recording ends. It may not wait then, nor
//! use data on the host: the commands that it has submitted have not run.

use super::super::draft::{Action, Draft, Repeatable};
use super::super::{Event, Queue};
use super::entry::{Entry, Order, Template};
use super::{Graph, Turn};
use crate::backend::{Work, fork};
use crate::compiler::ir::LaunchKind;
use crate::runtime::{Allocation, QueueState, Requirements, Signal};
use crate::{Error, Result};
use std::cell::RefCell;
use std::collections::{BTreeMap, HashSet};
use std::num::NonZeroU32;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::sync::{Arc, LazyLock, Mutex, MutexGuard, PoisonError, Weak};

/// The most commands in one graph. Graphs within graphs multiply.
const MOST_COMMANDS: usize = 1 << 22;

pub(crate) struct Recorder {
    id: NonZeroU32,
    queue: Arc<QueueState>,
    /// The allocations with this id or a higher one were made in the recording.
    first_allocation: u64,
    /// `None` once it has ended.
    contents: Mutex<Option<Contents>>,
}

#[derive(Default)]
struct Contents {
    entries: Vec<Entry>,
    allocations: BTreeMap<u64, Arc<Allocation>>,
    turns: Vec<Turn>,
    /// That of a call that has no result to return it in.
    refusal: Option<Error>,
}

/// What a recorder has at its end.
pub(super) struct Recording {
    /// It does not record, and has no dependencies.
    pub queue: Queue,
    pub entries: Vec<Entry>,
    pub allocations: Vec<Arc<Allocation>>,
    pub first_allocation: u64,
    pub turns: Vec<Turn>,
}

thread_local! {
    /// The recordings that this thread is in, and some that have ended.
    static JOINED: RefCell<Vec<Weak<Recorder>>> = const { RefCell::new(Vec::new()) };
}

/// Ends a recording even if its function panics.
struct Ending(Arc<Recorder>);

impl Drop for Ending {
    fn drop(&mut self) {
        let _contents = self.0.lock().take();
    }
}

impl Recorder {
    pub(super) fn run(queue: &Queue, commands: impl FnOnce(&Queue) -> Result<()>) -> Result<Recording> {
        static NEXT_ID: AtomicU32 = AtomicU32::new(1);
        fork::refuse_child()?;
        let id = NonZeroU32::new(NEXT_ID.fetch_add(1, Relaxed)).unwrap_or(NonZeroU32::MAX);
        let first_allocation = Allocation::next_id();
        let contents = Mutex::new(Some(Contents::default()));
        let ending = Ending(Arc::new(Self { id, queue: queue.state.clone(), first_allocation, contents }));
        ending.0.join();
        let mut queue = queue.clone();
        queue.recorder = Some(ending.0.clone());
        commands(&queue)?;

        let Contents { mut entries, allocations, turns, refusal } = ending.0.lock().take().unwrap_or_default();
        if let Some(refusal) = refusal {
            return Err(refusal);
        }
        forget_unused_ends(&mut entries);
        queue.recorder = None;
        queue.after.clear();
        Ok(Recording { queue, entries, allocations: allocations.into_values().collect(), first_allocation, turns })
    }

    fn lock(&self) -> MutexGuard<'_, Option<Contents>> {
        self.contents.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn join(self: &Arc<Self>) {
        _ = JOINED.try_with(|joined| {
            let mut joined = joined.borrow_mut();
            if !joined.iter().any(|known| std::ptr::eq(known.as_ptr(), &**self)) {
                joined.retain(|known| known.strong_count() > 0);
                joined.push(Arc::downgrade(self));
            }
        });
    }

    /// Records the command that a group has described.
    pub fn add(self: &Arc<Self>, action: Action, draft: &mut Draft, order: Order) -> Result<Event> {
        let action = match action {
            Action::Task(_) => {
                return Err(Error::invalid(
                    "a `host_task` runs once, so it cannot be recorded; use `repeatable_host_task`",
                ));
            }
            Action::Repeatable(Repeatable::Prepared(launch)) if !launch.is_repeatable() => {
                return Err(Error::invalid("a native task runs once, so it cannot be recorded"));
            }
            Action::Repeatable(action) => action,
        };
        let after = self.positions(&draft.dependencies)?;
        let order = if self.queue.in_order { Order::Barrier } else { order };
        let requirements = std::mem::take(&mut draft.requirements);
        let template = Arc::new(Template { action, requirements, label: draft.label.take(), order });
        match template.call() {
            // Only a build shows how large a group may be, and the caller may try a smaller one.
            Some(call) if matches!(call.kernel.program.kind, LaunchKind::NdRange(_)) => {
                _ = template.command(&self.queue)?
            }
            Some(call) => call.check(&self.queue.backend.info().target)?,
            None => {}
        }
        self.append(1, |contents| {
            for need in &template.requirements {
                need.allocation.note_recording(self.id);
            }
            contents.keep(template.requirements.iter().map(|need| &need.allocation));
            contents.entries.push(Entry { template, after, fresh: Vec::new(), is_end_of_graph: false });
        })
    }

    /// Records the commands of a graph that is not empty, and a marker that stands for all of them.
    pub(super) fn add_graph(self: &Arc<Self>, graph: &Graph, dependencies: &[Arc<Signal>]) -> Result<Event> {
        let outer = self.positions(dependencies)?;
        self.append(graph.entries.len() + 1, |contents| {
            let first = contents.entries.len();
            for entry in &graph.entries {
                let after = outer.iter().copied().chain(entry.after.iter().map(|&earlier| first + earlier)).collect();
                let mut template = entry.template.clone();
                if self.queue.in_order && template.order != Order::Barrier {
                    Arc::make_mut(&mut template).order = Order::Barrier;
                }
                contents.entries.push(Entry { template, after, ..entry.clone() });
            }
            let template = Arc::new(Template::of_work(Work::Nothing, Requirements::new()));
            let after = (first..contents.entries.len()).collect();
            contents.entries.push(Entry { template, after, fresh: Vec::new(), is_end_of_graph: true });
            // What the graph does not start afresh, a later replay of it alone may read.
            let started = graph.entries.iter().flat_map(|entry| &entry.fresh);
            let started = HashSet::<u64>::from_iter(started.map(|fresh| fresh.allocation.id));
            for allocation in graph.allocations.iter().filter(|allocation| !started.contains(&allocation.id)) {
                allocation.note_recording(self.id);
            }
            contents.keep(graph.allocations.iter());
            contents.turns.extend_from_slice(&graph.turns);
        })
    }

    /// Returns the event of the last of the `count` entries that `push` adds.
    fn append(self: &Arc<Self>, count: usize, push: impl FnOnce(&mut Contents)) -> Result<Event> {
        static NO_OUTCOME: LazyLock<Error> = LazyLock::new(|| {
            Error::invalid(
                "the event is of a recorded command, which has no outcome of its own; use the replay's event",
            )
        });
        let mut contents = self.lock();
        let Some(contents) = &mut *contents else {
            return Err(Error::invalid("the queue was lent for a recording, which has ended"));
        };
        if contents.entries.len() + count > MOST_COMMANDS {
            return Err(Error::invalid(format!("a graph has at most {MOST_COMMANDS} commands")));
        }
        self.join();
        push(contents);
        let position = contents.entries.len() as u32 - 1;
        Ok(Event(Arc::new(Signal::of_recorded(self.id, position, NO_OUTCOME.clone()))))
    }

    fn positions(&self, events: &[Arc<Signal>]) -> Result<Vec<usize>> {
        let mut positions = Vec::new();
        for event in events.iter().filter(|event| !event.is_of_nothing()) {
            match event.recorded {
                Some((recording, position)) if recording == self.id => positions.push(position as usize),
                _ => {
                    return Err(Error::invalid(
                        "a recorded command cannot depend on an event from outside its recording; \
                         use `queue.after(..).replay(..)`",
                    ));
                }
            }
        }
        positions.sort_unstable();
        positions.dedup();
        Ok(positions)
    }
}

impl Contents {
    fn keep<'a>(&mut self, allocations: impl Iterator<Item = &'a Arc<Allocation>>) {
        for allocation in allocations {
            self.allocations.entry(allocation.id).or_insert_with(|| {
                allocation.keep_for_replays();
                allocation.clone()
            });
        }
    }
}

/// The end of an inner graph that nothing depends on would only keep kernels apart.
fn forget_unused_ends(entries: &mut Vec<Entry>) {
    let mut is_kept = Vec::from_iter(entries.iter().map(|entry| !entry.is_end_of_graph));
    for (at, entry) in entries.iter().enumerate().rev() {
        if is_kept[at] {
            for &earlier in &entry.after {
                is_kept[earlier] = true;
            }
        }
    }
    let mut positions = Vec::with_capacity(entries.len());
    for (mut entry, is_kept) in std::mem::take(entries).into_iter().zip(is_kept) {
        positions.push(entries.len());
        if is_kept {
            for earlier in &mut entry.after {
                *earlier = positions[*earlier];
            }
            entries.push(entry);
        }
    }
}

/// Whether the test holds for any recording that this thread is in.
#[inline]
fn is_in_recording(test: impl Fn(&Recorder, &mut Contents) -> bool) -> bool {
    let any = |joined: &RefCell<Vec<Weak<Recorder>>>| {
        let mut found = false;
        joined.borrow_mut().retain(|recorder| {
            let Some(recorder) = recorder.upgrade() else { return false };
            let mut contents = recorder.lock();
            found |= contents.as_mut().is_some_and(|contents| test(&recorder, contents));
            contents.is_some()
        });
        found
    };
    JOINED.try_with(any).unwrap_or(false)
}

/// `attempt` is what cannot be done, such as "wait for a queue".
pub(crate) fn refusal(attempt: &str) -> Error {
    Error::invalid(format!("cannot {attempt} while recording, because recorded commands run only in a replay"))
}

pub(crate) fn refuse_on_this_thread(attempt: &str) -> Result<()> {
    if is_in_recording(|_, _| true) { Err(refusal(attempt)) } else { Ok(()) }
}

/// A buffer that was made in the recording can be given its contents on the host, until a command uses it.
pub(crate) fn refuse_host_access(allocation: &Allocation) -> Result<()> {
    let is_refused = is_in_recording(|recorder, contents| {
        allocation.id < recorder.first_allocation || contents.allocations.contains_key(&allocation.id)
    });
    if is_refused { Err(refusal("read or write a buffer on the host")) } else { Ok(()) }
}

/// Makes the recordings fail that this thread is in, and returns whether there are any.
pub(crate) fn fail_on_this_thread(attempt: &str) -> bool {
    is_in_recording(|_, contents| {
        contents.refusal.get_or_insert_with(|| refusal(attempt));
        true
    })
}

/// For a command that is about to be submitted, and not recorded.
pub(crate) fn refuse_stray_command<'a>(
    queue: &Arc<QueueState>,
    dependencies: &[Arc<Signal>],
    allocations: impl Iterator<Item = &'a Arc<Allocation>> + Clone,
) -> Result<()> {
    if dependencies.iter().any(|event| event.recorded.is_some()) {
        return Err(Error::invalid("only a command of the same recording can depend on a recorded event"));
    }
    if !is_in_recording(|_, _| true) {
        return Ok(());
    }
    if is_in_recording(|recorder, _| Arc::ptr_eq(&recorder.queue, queue)) {
        return Err(Error::invalid("this queue is being recorded; submit to the one that `record` has lent"));
    }
    if is_in_recording(|_, contents| allocations.clone().any(|used| contents.allocations.contains_key(&used.id))) {
        return Err(refusal("use a recorded command's data on another queue"));
    }
    Ok(())
}
