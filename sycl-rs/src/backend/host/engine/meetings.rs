//! Barriers and collectives. Lanes that run in step have nothing to wait for, so a barrier only counts them.

use super::machine::Machine;
use super::mask::Mask;
use super::registers::Width;
use crate::backend::interpreter::code::{Exchange, Meeting};
use crate::compiler::SUB_GROUP_WIDTH;
use crate::compiler::ir::{Collective, Team};
use std::ops::Range;

impl Machine<'_> {
    /// Returns false, and does nothing, if some team is here only in part.
    pub fn meet(&mut self, meeting: &Meeting) -> bool {
        if self.active.count != self.whole.count && self.complete_teams(meeting.team) != self.active.mask {
            return false;
        }
        if let Some(exchange) = &meeting.exchange {
            self.exchange(meeting.team, exchange);
        }
        true
    }

    fn teams(&self, team: Team) -> impl Iterator<Item = Range<usize>> + use<> {
        let items = self.whole.count;
        let size = if team == Team::Group { items } else { SUB_GROUP_WIDTH };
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

    #[inline(never)]
    fn exchange(&mut self, team: Team, exchange: &Exchange) {
        let width = Width::of(exchange.ty);
        let [value, second] = exchange.operands;
        let is_reduction = matches!(exchange.kind, Collective::Reduce(_));
        let results_of = |members: Range<usize>| {
            let leaves = |register| self.registers.leaves(register, members.clone());
            exchange.results(leaves(value), &if is_reduction { Vec::new() } else { leaves(second) })
        };
        if team == Team::Group && (is_reduction || exchange.kind == Collective::Broadcast) {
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
