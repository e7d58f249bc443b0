//! One recorded command.

use super::super::draft::{Action, Repeatable};
use super::fresh::Fresh;
use crate::backend::{KernelCall, Work};
use crate::runtime::{Command, Label, QueueState, Requirements};
use crate::{Error, Result};
use std::fmt;
use std::sync::Arc;

/// A command's place among the others of its queue.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Order {
    OfQueue,
    Barrier,
}

/// All that it takes to make a command, any number of times.
#[derive(Clone)]
pub(super) struct Template {
    pub action: Repeatable,
    pub requirements: Requirements,
    pub label: Option<Box<Label>>,
    pub order: Order,
}

/// A command in a list, which is that of the recording or that of its launches.
#[derive(Clone)]
pub(super) struct Entry {
    pub template: Arc<Template>,
    /// The positions of the entries whose events it depends on.
    pub after: Vec<usize>,
    /// The buffers that start afresh just before it.
    pub fresh: Vec<Fresh>,
    /// It is a marker that stands for the event of a graph within this one.
    pub is_end_of_graph: bool,
}

impl Entry {
    /// The fills and copies that are submitted just before it.
    pub fn resets(&self) -> impl Iterator<Item = &Arc<Template>> {
        self.fresh.iter().filter_map(|fresh| fresh.reset.as_ref())
    }
}

impl Template {
    pub fn of_work(work: Work, requirements: Requirements) -> Self {
        Self { action: Repeatable::Work(work), requirements, label: None, order: Order::OfQueue }
    }

    pub fn command(&self, queue: &Arc<QueueState>) -> Result<Arc<Command>> {
        let action = Action::Repeatable(self.action.clone());
        let command = action.into_command(queue, &mut self.requirements.clone(), self.label.clone())?;
        Ok(if self.order == Order::Barrier { command.into_barrier() } else { command })
    }

    /// Its launch, if that is of one of our kernels.
    pub fn call(&self) -> Option<&KernelCall> {
        if let Repeatable::Work(Work::Kernel(call)) = &self.action { Some(call) } else { None }
    }

    /// The name that the user gave it, or else its kernel's.
    pub fn name(&self) -> Option<&str> {
        self.label.as_ref().and_then(|label| label.name.as_deref()).or(self.call().map(KernelCall::name))
    }

    fn noun(&self) -> &'static str {
        match self.action {
            Repeatable::Work(Work::Kernel(_)) | Repeatable::Prepared(_) => "kernel",
            Repeatable::Work(Work::Copy { .. }) => "copy",
            Repeatable::Work(Work::Fill { .. }) => "fill",
            Repeatable::Work(Work::Nothing) => "marker",
            Repeatable::Task(_) => "host task",
        }
    }
}

impl fmt::Display for Template {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.name() {
            Some(name) => write!(f, "{} `{name}`", self.noun())?,
            None => write!(f, "a {}", self.noun())?,
        }
        self.call().map_or(Ok(()), |call| write!(f, " at {}", call.kernel.program.location))
    }
}

/// Refuses an update that does not have the same kernels and other commands, in the same order and with the same events.
pub(super) fn check_same_shape(old: &[Entry], new: &[Entry]) -> Result<()> {
    let refuse = |cause: String| Err(Error::invalid(format!("an update must have the graph's shape, but {cause}")));
    if old.len() != new.len() {
        return refuse(format!("it has {} commands where the graph has {}", new.len(), old.len()));
    }
    let shape = |template: &Template| {
        let program = template.call().map(|call| &call.kernel.program);
        (template.noun(), program.map(|program| (program.location, program.kind, &*program.name)))
    };
    for (number, (old, new)) in (1..).zip(old.iter().zip(new)) {
        if shape(&old.template) != shape(&new.template) {
            return refuse(format!("its command {number} is {} where the graph has {}", new.template, old.template));
        }
        if old.after != new.after || old.template.order != new.template.order {
            return refuse(format!("its command {number}, {}, follows other events", new.template));
        }
    }
    Ok(())
}
