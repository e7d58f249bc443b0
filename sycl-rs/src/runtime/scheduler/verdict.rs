//! A final command's verdict, and what that does to its data and its queue.

use super::super::command::{Action, Command, Mode, Requirement};
use super::super::failure::{Failure, WeakFailure};
use super::super::parts::{FAILED_EVENT, FAILED_WRITER, Part};
use super::super::signal::{NodeId, Verdict};
use super::node::Node;
use super::state::State;
use crate::backend::FaultsOfParts;
use crate::profile::{self, Profile};
use crate::{Error, ErrorKind};
use std::error::Error as _;
use std::sync::atomic::Ordering::Relaxed;

impl State {
    /// For a node whose predecessors are all final. If it has no outcome, it is not going to run.
    pub fn judge(&mut self, node: &mut Node) -> Verdict {
        let id = node.signal.id;
        if let Action::Conclude(members) = &node.command.action {
            let outcomes = || members.iter().filter_map(|member| member.outcome());
            return match outcomes().find_map(|outcome| outcome.as_ref().err()) {
                Some(first) => Err(first.clone()),
                None => Ok(Profile::spanning(outcomes().flatten().flatten().map(|profile| &**profile)).map(Box::new)),
            };
        }
        let verdict = own_verdict(node);
        let command = &node.command;
        if let Some(parts) = command.parts() {
            let is_sound = verdict.is_ok() && !command.requirements.iter().any(|need| need.allocation.is_spoiled());
            return if is_sound { verdict } else { self.judge_parts(node, parts, verdict) };
        }
        let failure = verdict.as_ref().err();
        self.record_on_data(command.requirements.iter(), failure);
        if let Some(failure) = failure.filter(|_| !matches!(command.action, Action::Gate)) {
            self.record_on_queue(id, command, failure);
        }
        verdict
    }

    /// Returns the first failure of any part, or else the verdict of the `whole`.
    #[cold]
    fn judge_parts(&mut self, node: &Node, parts: &[Part], whole: Verdict) -> Verdict {
        let failure = whole.as_ref().err();
        let faults = failure.and_then(|failure| failure.error().source()?.downcast_ref::<FaultsOfParts>());
        let mut verdicts = Vec::<Option<Failure>>::with_capacity(parts.len());
        // Nothing says which part is to blame for any other failure, so the first that could have had it does.
        let mut blamed = None::<&Failure>;
        for (number, part) in parts.iter().enumerate() {
            let from_event = node.failed_dependency.as_ref().map(|(_, cause)| (cause.clone(), FAILED_EVENT));
            let verdict = match (from_event.or_else(|| part.inherited(&verdicts)), faults, failure) {
                (Some((cause, what)), ..) => {
                    Some(cause.derive(format_args!("`{}` failed because {what} did", part.name)))
                }
                (None, Some(FaultsOfParts(faults)), _) => faults.get(&number).cloned().map(Failure::new),
                (None, None, Some(failure)) if blamed.replace(failure).is_some() => Some(
                    failure.derive(format_args!("`{}` failed because a kernel that it was fused with did", part.name)),
                ),
                (None, None, failure) => failure.cloned(),
            };
            self.record_on_data(part.requirements(), verdict.as_ref());
            if let Some(failure) = &verdict {
                self.record_on_queue(node.signal.id, &node.command, failure);
            }
            verdicts.push(verdict);
        }
        let first = verdicts.iter().flatten().next().cloned();
        self.effects.rare().failures.extend(verdicts.into_iter().flatten().chain(failure.cloned()));
        first.map_or(whole, Err)
    }

    /// Spoils what a failed command was to write, or mends what a sound one overwrote.
    fn record_on_data<'n>(&mut self, needs: impl Iterator<Item = &'n Requirement>, failure: Option<&Failure>) {
        for need in needs {
            let allocation = &need.allocation;
            let changes = match failure {
                Some(_) => need.writes(),
                None => matches!(need.mode, Mode::Overwrite | Mode::Forgive) && allocation.is_spoiled(),
            };
            if changes {
                let spoilage = &mut allocation.history.lock().spoilage;
                spoilage.set(need.area, failure.map(Failure::root), |old| self.effects.rare().failures.push(old));
                allocation.spoiled.store(!spoilage.is_clean(), Relaxed);
            }
        }
    }

    fn record_on_queue(&mut self, id: NodeId, command: &Command, failure: &Failure) {
        if self.failures.len() == self.failures.capacity() {
            self.failures.retain(WeakFailure::is_alive);
            self.failures.reserve(self.failures.len());
        }
        self.failures.extend(failure.assign(command.queue.as_ref().and_then(|queue| queue.handler.as_ref())));
        if let Some(queue) = &command.queue {
            queue.record(id, failure);
        }
    }
}

fn own_verdict(node: &mut Node) -> Verdict {
    let command = &node.command;
    match (node.inherited(), node.outcome.take()) {
        // A host accessor's thread has dealt with spoiled data itself.
        (Some(cause), _) if !matches!(command.action, Action::Access) => {
            let what = if node.failed_dependency.is_some() { FAILED_EVENT } else { FAILED_WRITER };
            Err(cause.derive(format_args!("{command} failed because {what} did")))
        }
        (_, Some(Ok(mut profile))) => {
            if let Some((profile, submit)) = profile.as_mut().zip(node.signal.submitted) {
                profile.freeze(submit, node.floor, profile::now());
                profile.transfers = node.transfers.drain(..).map(|(_, transfer)| transfer).collect();
                profile.counted = command.rehearsal.as_ref().and_then(|it| it.counted()).cloned().map(Box::new);
            }
            Ok(profile)
        }
        (_, Some(Err(error))) => Err(Failure::new(error)),
        (_, None) => {
            let failure = Failure::new(Error::new(
                ErrorKind::Runtime,
                format!("the process is exiting, so {command} did not run"),
            ));
            // Nobody need be told.
            failure.reveal();
            Err(failure)
        }
    }
}
