//! A command while its group is still describing it, apart from all types.

use crate::backend::{Launch, Operand, Work};
use crate::compiler::View;
use crate::runtime::{Command, Label, Mode, QueueState, Requirements, Signal, Task};
use crate::{Error, Result};
use smallvec::SmallVec;
use std::sync::Arc;

pub(super) enum Action {
    Repeatable(Repeatable),
    Task(Task),
}

/// An action that can be submitted any number of times.
#[derive(Clone)]
pub(super) enum Repeatable {
    Work(Work),
    /// A kernel that only the queue's driver understands.
    Prepared(Arc<dyn Launch>),
    Task(SharedTask),
}

pub(super) type SharedTask = Arc<dyn Fn(&[*mut u8]) -> Result<()> + Send + Sync>;

impl From<Work> for Action {
    fn from(work: Work) -> Self {
        Self::Repeatable(Repeatable::Work(work))
    }
}

impl Action {
    pub fn prepared(launch: Arc<dyn Launch>) -> Self {
        Self::Repeatable(Repeatable::Prepared(launch))
    }

    /// It takes the requirements.
    #[inline]
    pub fn into_command(
        self,
        queue: &Arc<QueueState>,
        requirements: &mut Requirements,
        label: Option<Box<Label>>,
    ) -> Result<Arc<Command>> {
        let command = match self {
            Self::Repeatable(Repeatable::Work(work)) => Command::work(queue, work, requirements)?,
            Self::Repeatable(Repeatable::Prepared(launch)) => Command::prepared(queue, launch, requirements)?,
            Self::Repeatable(Repeatable::Task(task)) => {
                Command::task(queue, Box::new(move |memory| task(memory)), requirements)
            }
            Self::Task(task) => Command::task(queue, task, requirements),
        };
        match label {
            Some(label) => command.labelled(label),
            None => Ok(command),
        }
    }
}

pub(super) type Dependencies = SmallVec<[Arc<Signal>; 2]>;

#[derive(Default)]
pub(super) struct Draft {
    /// By slot.
    pub requirements: Requirements,
    pub views: SmallVec<[View; 4]>,
    /// Reducers that no kernel has captured yet.
    pub unused_reducers: usize,
    pub dependencies: Dependencies,
    pub action: Option<Action>,
    pub label: Option<Box<Label>>,
    /// The first misuse.
    pub error: Option<Error>,
}

impl Draft {
    fn operand(&self, slot: usize) -> Operand {
        Operand { slot, area: self.requirements[slot].area }
    }

    pub fn overlap(&self, first: usize, second: usize) -> bool {
        let (first, second) = (&self.requirements[first], &self.requirements[second]);
        first.allocation.id == second.allocation.id && first.area.overlaps(&second.area)
    }

    pub fn fill(&mut self, to: usize, pattern: Vec<u8>) -> Action {
        self.requirements[to].mode = Mode::Overwrite;
        let to = self.operand(to);
        Action::from(if to.area.bytes() == 0 { Work::Nothing } else { Work::Fill { to, pattern } })
    }

    pub fn copy(&mut self, from: usize, to: usize) -> Result<Action> {
        let [source, target] = [from, to].map(|slot| self.views[slot].shape.iter().product::<usize>());
        if target < source {
            return Err(Error::invalid(format!("cannot copy {source} elements to a destination of {target}")));
        }
        if self.overlap(from, to) {
            return Err(Error::invalid("the source and the destination of a copy overlap"));
        }
        if target == source {
            self.requirements[to].mode = Mode::Overwrite;
        }
        let (from, to) = (self.operand(from), self.operand(to));
        Ok(Action::from(if from.area.bytes() == 0 { Work::Nothing } else { Work::Copy { from, to } }))
    }
}
