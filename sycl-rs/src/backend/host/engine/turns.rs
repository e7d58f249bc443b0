//! Lets the items of a block take turns, where running in step would never end.
//!
//! An item that spins on a flag keeps the one that would set it parked behind the loop. So a machine that stays long in such
//! a loop is split: a copy takes the parked lanes and goes on, and the two then run by turns. Machines that come to the same
//! barrier or collective are merged again.

use super::machine::{Context, Machine, Stop};
use super::mask::Mask;
use super::plan::Step;
use super::{Fault, Reporter};
use crate::Result;
use crate::backend::interpreter::code::Meeting;
use std::collections::VecDeque;
use std::sync::atomic::Ordering::Relaxed;

/// Runs a block that has been started, to its end or until some thread meets a fault.
pub(super) fn run_block(machine: &mut Machine<'_>, cx: &Context<'_>, reporter: &Reporter<'_>) -> Result<()> {
    loop {
        match run(machine, cx, reporter)? {
            Pause::End => return Ok(()),
            Pause::Stalled if machine.parked.iter().all(Mask::is_empty) => {}
            pause => {
                let first = machine.duplicate()?;
                machine.parked.iter_mut().for_each(Mask::clear);
                return Turns { ready: VecDeque::new(), waiting: Vec::new(), cx }.run(first, pause, reporter);
            }
        }
    }
}

enum Pause {
    End,
    Incomplete,
    Stalled,
}

fn run(machine: &mut Machine<'_>, cx: &Context<'_>, reporter: &Reporter<'_>) -> Result<Pause> {
    loop {
        match machine.run(cx) {
            Stop::End => return Ok(Pause::End),
            Stop::Incomplete => return Ok(Pause::Incomplete),
            Stop::Stalled if cx.has_failed.load(Relaxed) => return Ok(Pause::End),
            Stop::Stalled => return Ok(Pause::Stalled),
            Stop::Report { lanes, site, details } => reporter.report(machine, &lanes, site, details)?,
            Stop::Refused { access, refusal } => return Err(reporter.fault(machine, Fault::Refused(access, *refusal))),
        }
    }
}

struct Turns<'t, 'l> {
    ready: VecDeque<Machine<'l>>,
    /// At meetings, of which no two are the same. They have no parked lanes.
    waiting: Vec<Machine<'l>>,
    cx: &'t Context<'t>,
}

impl<'l> Turns<'_, 'l> {
    fn run(mut self, mut machine: Machine<'l>, mut pause: Pause, reporter: &Reporter<'_>) -> Result<()> {
        machine.is_in_step = false;
        loop {
            match pause {
                Pause::End => {}
                Pause::Stalled => {
                    self.release_parked(&mut machine)?;
                    self.ready.push_back(machine);
                }
                Pause::Incomplete => {
                    self.release_parked(&mut machine)?;
                    self.wait(machine)?;
                }
            }
            let Some(next) = self.ready.pop_front() else { break };
            machine = next;
            pause = run(&mut machine, self.cx, reporter)?;
        }
        match self.waiting.first() {
            // Only a wrong `assume_uniform` leads here.
            Some(machine) if !self.cx.has_failed.load(Relaxed) => {
                Err(reporter.fault(machine, Fault::MissedMeeting(self.meeting(machine).location)))
            }
            _ => Ok(()),
        }
    }

    /// Gives a machine's parked lanes to a new one.
    fn release_parked(&mut self, machine: &mut Machine<'l>) -> Result<()> {
        if !machine.parked.iter().all(Mask::is_empty) {
            let mut rest = machine.duplicate()?;
            rest.deactivate();
            self.ready.push_back(rest);
            machine.parked.iter_mut().for_each(Mask::clear);
        }
        Ok(())
    }

    fn meeting(&self, machine: &Machine<'_>) -> &Meeting {
        let Step::Meet(meeting, _) = &self.cx.entry.steps[machine.position] else {
            panic!("a machine waits at no meeting")
        };
        meeting
    }

    /// Brings a machine to its meeting, and lets the teams go on that are then complete.
    fn wait(&mut self, mut machine: Machine<'l>) -> Result<()> {
        if let Some(at) = self.waiting.iter().position(|other| other.position == machine.position) {
            let other = self.waiting.swap_remove(at);
            machine.registers.merge(&other.registers, &other.active.mask);
            let mut lanes = machine.active.mask;
            lanes.add(&other.active.mask);
            machine.activate(lanes);
        }
        let team = self.meeting(&machine).team;
        let complete = machine.complete_teams(team);
        let mut incomplete = machine.active.mask;
        incomplete.remove(&complete);
        if incomplete.is_empty() {
            self.ready.push_back(machine);
            return Ok(());
        }
        if !complete.is_empty() {
            let mut leaving = machine.duplicate()?;
            leaving.activate(complete);
            self.ready.push_back(leaving);
            machine.activate(incomplete);
        }
        self.waiting.push(machine);
        Ok(())
    }
}
