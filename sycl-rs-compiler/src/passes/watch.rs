//! Finds the loops that might never end once some item has faulted. They are *watched*: their items look at the
//! launch's fault record now and then, and [`faults`](super::faults) writes that code.
//!
//! A loop that [plainly ends](super::rounds) is never watched. Any other is, for one of two reasons.
//!
//! - It may wait for another item, which may have faulted before it gave its signal.
//! - A team runs it alike, so that one item cannot leave alone, and a round may pass without a barrier that would tell
//!   the group of that item's fault.

use super::rounds::Rounds;
use super::uniformity::Level;
use crate::ir::{BySite, Counted, Label, Program, SiteId, Statement, Team, contains, walk};
use std::collections::HashMap;

/// How a loop may wait for another item.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Signal {
    Atomic,
    /// Only a change of memory could end it, and it has no atomic to see one with.
    Plain,
}

#[derive(Clone, Debug)]
pub struct Watch {
    pub waits_for: Option<Signal>,
    /// The widest team that meets in every round.
    pub meets: Level,
    /// The sites at which an item may have faulted without its group knowing, as a round starts.
    pub unheard: Vec<SiteId>,
}

impl Watch {
    /// For a launch that can fault, and reach only these sites.
    pub fn is_needed(&self, reachable: &BySite<bool>) -> bool {
        self.waits_for.is_some() || self.may_go_unheard(reachable)
    }

    /// Whether it is beyond native code, whose items run to their end, and hear of faults only at atomics.
    pub fn is_unattended(&self) -> bool {
        self.meets == Level::Item && (self.waits_for == Some(Signal::Plain) || !self.unheard.is_empty())
    }

    /// Whether a launch that can reach these sites may have a fault that the loop does not hear of.
    pub fn may_go_unheard(&self, reachable: &BySite<bool>) -> bool {
        self.unheard.iter().any(|&site| reachable[site])
    }
}

struct Finder<'p> {
    program: &'p Program,
    /// The sites that may have been passed, in the order of the text.
    passed: Vec<SiteId>,
    /// How many of those come before a meeting of the group that is sure to have taken place.
    heard: usize,
    found: HashMap<Label, Watch>,
}

/// Every loop that does not plainly end. [`uniformity`](super::uniformity) keeps those that have a reason.
pub fn candidates(program: &Program) -> HashMap<Label, Watch> {
    let mut finder = Finder { program, passed: Vec::new(), heard: 0, found: HashMap::new() };
    for entry in program.entries() {
        finder.block(entry);
    }
    finder.found
}

fn fault_site(program: &Program, statement: &Statement) -> Option<SiteId> {
    statement.site(program).filter(|&site| program[site].is_fault())
}

impl Finder<'_> {
    fn block(&mut self, block: &[Statement]) {
        let program = self.program;
        let heard_before = self.heard;
        for statement in block {
            self.passed.extend(fault_site(program, statement));
            if let Some((Team::Group, _)) = statement.team(program) {
                self.heard = self.passed.len();
            }
            if let Statement::Loop { label, counted, ref body, .. } = *statement {
                // All of an earlier round comes before the next.
                walk(body, &mut |inner| self.passed.extend(fault_site(program, inner)));
                if program.is_open_ended(counted) {
                    self.consider(label, counted, body);
                }
            }
            for inner in statement.blocks() {
                self.block(inner);
            }
        }
        // What follows the block may be reached without its meetings.
        self.heard = heard_before;
    }

    fn consider(&mut self, label: Label, counted: Option<Counted>, body: &[Statement]) {
        let program = self.program;
        let rounds = Rounds::of(program, counted, body);
        if rounds.approach_a_bound() {
            return;
        }
        let meets = if rounds.always(&|statement| matches!(statement.team(program), Some((Team::Group, _)))) {
            Level::Group
        } else if rounds.always(&|statement| statement.team(program).is_some()) {
            Level::SubGroup
        } else {
            Level::Item
        };
        // After a barrier, a plain load sees what the group wrote, and the barrier also tells of a fault.
        let waits_for = if contains(body, &|statement| statement.is_atomic(program)) {
            Some(Signal::Atomic)
        } else {
            (counted.is_none() && meets == Level::Item && rounds.are_all_alike()).then_some(Signal::Plain)
        };
        let unheard = if meets == Level::Group { Vec::new() } else { self.passed[self.heard..].to_vec() };
        self.found.insert(label, Watch { waits_for, meets, unheard });
    }
}
