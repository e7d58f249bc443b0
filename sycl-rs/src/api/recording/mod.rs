//! Recorded graphs: commands that are described once, fused, and submitted many times.
//!
//! A replay submits ordinary commands, so the scheduler orders it and spreads its failures like any others.
//!
//! | Module | Has |
//! |---|---|
//! | [`recorder`] | the commands while they come in, and what a recording refuses |
//! | [`entry`] | one of them |
//! | [`fresh`] | how the buffers that were made in a recording start again |
//! | [`plan`] | which of them become one launch |
//! | [`fused`] | that launch |
//! | [`explain`] | the plan in words |

mod entry;
mod explain;
mod fresh;
mod fused;
mod plan;
mod recorder;

pub(super) use entry::Order;
pub(super) use recorder::{
    Recorder, fail_on_this_thread, refusal, refuse_host_access, refuse_on_this_thread, refuse_stray_command,
};

use super::{Event, Queue};
use crate::backend::fork;
use crate::runtime::{Allocation, Command, Signal, scheduler};
use crate::{Aspect, Error, Result};
use entry::Entry;
use plan::Launch;
use std::fmt;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex, PoisonError};

/// Commands that were [recorded](Queue::record), ready to be [replayed](Queue::replay).
///
/// It keeps alive all that they use. A clone shares that, and is not changed by an [`update`](Self::update) of the original.
///
/// ```
/// # use sycl_rs::prelude::*;
/// let (queue, x) = (Queue::new()?, Buffer::from(vec![1.0f32, 2.0, 3.0]));
/// let graph = queue.record(|q| {
///     let squares = Buffer::<f32>::new(3)?;
///     q.parallel_for(3, kernel!(|i| squares[i] = x[i] * x[i]))?;
///     q.parallel_for(3, kernel!(|i| x[i] += squares[i]))?;
///     Ok(())
/// })?;
/// assert_eq!((graph.commands(), graph.launches()), (2, 1));
///
/// queue.replay(&graph)?;
/// queue.replay(&graph)?;
/// assert_eq!(x.to_vec()?, [6.0, 42.0, 156.0]);
/// # sycl_rs::Result::<()>::Ok(())
/// ```
#[derive(Clone)]
#[doc(alias = "command_graph")]
pub struct CommandGraph(Arc<Graph>);

struct Graph {
    /// The one that it was recorded on.
    queue: Queue,
    entries: Vec<Entry>,
    launches: Vec<Launch>,
    /// Each that the entries use, once.
    allocations: Vec<Arc<Allocation>>,
    /// One for this recording and one for each graph in it, in the order of their addresses.
    turns: Vec<Turn>,
}

/// Held while a replay is submitted, so that two threads never mix their uses of one temporary.
type Turn = Arc<Mutex<()>>;

impl Queue {
    /// Calls `commands` with a queue that records what is submitted to it, and runs none of it. The kernels are then fused
    /// where that changes no result, and built.
    ///
    /// Captured values and the contents of slices are taken now. A buffer that is made inside `commands` starts afresh at
    /// each replay. A host task must be [repeatable](crate::Handler::repeatable_host_task).
    ///
    /// # Errors
    /// That of `commands`, or as for [`submit`](Self::submit). Inside `commands` these are
    /// [`Invalid`](crate::ErrorKind::Invalid): to wait, to use data on the host, to depend on an event from outside, and to
    /// submit to `self`.
    #[doc(alias = "begin_recording")]
    pub fn record(&self, commands: impl FnOnce(&Queue) -> Result<()>) -> Result<CommandGraph> {
        let recording = Recorder::run(self, commands)?;
        CommandGraph::new(recording)
    }

    /// Gives the results and the errors of submitting a graph's commands to this queue, one by one. While this queue records,
    /// they become part of that recording.
    ///
    /// The event ends after all of them, with the first failure. Its times run from the first one's start to the last one's end.
    /// Kernels that were fused start together, so after a failure what any of them was to write is
    /// [unspecified](crate::Buffer::clear_error) where it is spoiled.
    ///
    /// # Errors
    /// [`Invalid`](crate::ErrorKind::Invalid) if the graph was recorded for another device.
    #[doc(alias = "ext_oneapi_graph")]
    pub fn replay(&self, graph: &CommandGraph) -> Result<Event> {
        fork::refuse_child()?;
        let graph = &*graph.0;
        let (own, other) = (self.device(), graph.queue.device());
        if own != other {
            let (own, other) = (own.name(), other.name());
            return Err(Error::invalid(format!("the graph was recorded for {other}, and cannot be replayed on {own}")));
        }
        if graph.entries.is_empty() {
            return self.submit(|h| h.marker());
        }
        if let Some(recorder) = &self.recorder {
            return recorder.add_graph(graph, &self.after);
        }
        refuse_stray_command(&self.state, &self.after, graph.allocations.iter())?;

        self.prepare_roofline();
        let turns = Vec::from_iter(graph.turns.iter().map(|turn| turn.lock().unwrap_or_else(PoisonError::into_inner)));
        // A command that needs spoiled data must not start, which a part of a fused kernel would. And the checking device
        // blames a whole launch for a read of what was never written.
        let is_checked = own.has(Aspect::Checking);
        let is_suspect = |data: &Arc<Allocation>| data.is_spoiled() || is_checked && data.may_have_holes.load(Relaxed);
        // Each kernel is counted by itself.
        let mut signals = if self.state.counts || graph.allocations.iter().any(is_suspect) {
            self.submit_all(graph.entries.iter())?
        } else {
            self.submit_all(graph.launches.iter().map(|launch| &launch.entry))?
        };
        drop(turns);
        if signals.len() == 1 {
            return Ok(Event(signals.remove(0)));
        }
        scheduler().submit(Command::conclusion(signals.clone(), self.is_profiled()), &signals).map(Event)
    }

    /// Returns a signal for each entry. A reset has none there: it does not wait for the replay's dependencies, so its start is
    /// not the replay's, and its data orders it before its entry.
    fn submit_all<'e>(&self, entries: impl ExactSizeIterator<Item = &'e Entry>) -> Result<Vec<Arc<Signal>>> {
        let mut signals = Vec::with_capacity(entries.len());
        let mut dependencies = self.after.clone();
        for entry in entries {
            for reset in entry.resets() {
                scheduler().submit(reset.command(&self.state)?, &[])?;
            }
            dependencies.truncate(self.after.len());
            dependencies.extend(entry.after.iter().map(|&earlier| Arc::clone(&signals[earlier])));
            signals.push(scheduler().submit(entry.template.command(&self.state)?, &dependencies)?);
        }
        Ok(signals)
    }
}

impl CommandGraph {
    fn new(recording: recorder::Recording) -> Result<Self> {
        let recorder::Recording { queue, mut entries, allocations, first_allocation, mut turns } = recording;
        let launches = plan::plan(&queue, &mut entries, first_allocation)?;
        turns.push(Turn::default());
        turns.sort_unstable_by_key(Arc::as_ptr);
        turns.dedup_by_key(|turn| Arc::as_ptr(turn));
        Ok(Self(Arc::new(Graph { queue, entries, launches, allocations, turns })))
    }

    /// Records the same commands again, with other values, ranges or data. Replays that were submitted before are not changed.
    /// Nothing is built, unless the new sizes need other checks or allow other fusion.
    ///
    /// # Errors
    /// As for [`Queue::record`], or [`Invalid`](crate::ErrorKind::Invalid) if these are other commands than before. The graph is
    /// then as it was.
    pub fn update(&mut self, commands: impl FnOnce(&Queue) -> Result<()>) -> Result<()> {
        let recording = Recorder::run(&self.0.queue, commands)?;
        entry::check_same_shape(&self.0.entries, &recording.entries)?;
        *self = Self::new(recording)?;
        Ok(())
    }

    /// The number of commands that were recorded, with those of the graphs in it.
    pub fn commands(&self) -> usize {
        self.0.entries.iter().filter(|entry| !entry.is_end_of_graph).count()
    }

    /// The number that is left of them after fusion.
    pub fn launches(&self) -> usize {
        self.0.launches.iter().filter(|launch| !launch.entry.is_end_of_graph).count()
    }

    /// Says what was fused, and why the rest was not, with each kernel's line.
    pub fn explain(&self) -> String {
        explain::Explanation(self).to_string()
    }
}

impl fmt::Debug for CommandGraph {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut graph = f.debug_struct("CommandGraph");
        graph.field("device", self.0.queue.device());
        graph.field("commands", &self.commands()).field("launches", &self.launches()).finish_non_exhaustive()
    }
}
