//! Barriers and collectives. Lanes that run in step have nothing to wait for, so a barrier only counts them.

use super::loops::Loop;
use super::machine::Machine;
use super::mask::{CHUNK, Mask};
use super::registers::Width;
use crate::backend::interpreter::code::{Exchange, Meeting};
use crate::compiler::ir::{Collective, Team};
use std::ops::Range;

impl Machine<'_> {
    /// Returns false, and does nothing, if some team is here only in part.
    pub fn meet(&mut self, meeting: &Meeting, join: Option<&Loop>) -> bool {
        if self.active.count != self.whole.count && self.complete_teams(meeting.team) != self.active.mask {
            return false;
        }
        match (&meeting.exchange, join) {
            (Some(exchange), Some(join)) => self.reduce(exchange, join),
            (Some(exchange), None) => self.exchange(meeting.team, exchange),
            (None, _) => {}
        }
        true
    }

    fn teams(&self, team: Team) -> impl Iterator<Item = Range<usize>> + use<> {
        let items = self.whole.count;
        let size = if team == Team::Group { items } else { self.sub_group_size };
        (0..items).step_by(size).map(move |first| first..items.min(first + size))
    }

    /// The lanes of the teams that are wholly active.
    pub fn complete_teams(&self, team: Team) -> Mask {
        let lanes = self.registers.layout.lanes;
        let mut complete = Mask::none_of(lanes);
        for members in self.teams(team) {
            let members = Mask::of_range(lanes, members);
            let mut absent = members;
            absent.remove(&self.active.mask);
            if absent.is_empty() {
                complete.add(&members);
            }
        }
        complete
    }

    /// Joins the group's whole chunks by the loop, and then lane by lane what is left.
    #[inline(never)]
    fn reduce(&mut self, exchange: &Exchange, join: &Loop) {
        let [value, _] = exchange.operands;
        let items = self.whole.count;
        let chunks = items / CHUNK;
        let mut folded = 0..0;
        if chunks > 0 {
            self.registers.fold(value, exchange.to, join, chunks);
            folded = 0..CHUNK;
        }
        let folded = folded.map(|lane| self.registers.lane(exchange.to, lane));
        let rest = (chunks * CHUNK..items).map(|lane| self.registers.lane(value, lane));
        let total = folded.chain(rest).reduce(|a, b| exchange.join.apply(a, b, 0));
        self.registers.set_uniform(exchange.to, join.result, total.expect("a group has items"));
    }

    #[inline(never)]
    fn exchange(&mut self, team: Team, exchange: &Exchange) {
        let width = Width::of(exchange.ty);
        let [value, second] = exchange.operands;
        let is_reduction = matches!(exchange.kind, Collective::Reduce(_) | Collective::Ballot);
        let results_of = |members: Range<usize>| {
            let leaves = |register| self.registers.leaves(register, members.clone());
            exchange.results(leaves(value), &if is_reduction { Vec::new() } else { leaves(second) })
        };
        if team == Team::Group && exchange.kind == Collective::Broadcast {
            let source = self.registers.lane(second, 0) as usize;
            self.registers.set_uniform(exchange.to, width, self.registers.lane(value, source));
        } else if team == Team::Group && is_reduction {
            let result = results_of(0..self.whole.count)[0];
            self.registers.set_uniform(exchange.to, width, result);
        } else {
            let mut results = vec![0; self.whole.count];
            for members in self.teams(team).filter(|members| self.active.mask.contains(members.start)) {
                results[members.clone()].copy_from_slice(&results_of(members));
            }
            self.registers.set_each(exchange.to, width, &self.active, |_, lane| results[lane]);
        }
    }
}
