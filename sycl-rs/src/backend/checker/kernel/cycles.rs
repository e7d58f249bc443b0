//! Tells that a loop can never end, because the items in it have come back to an earlier state.
//!
//! This is Brent's method: keep the state at each doubling of the rounds, and compare every later round with it. It finds
//! a cycle of any length in which no store changes memory, and nothing else. A loop that counts for ever is not found.

use crate::backend::interpreter::State;
use crate::backend::interpreter::code::Loop;

/// The rounds after which a state is first kept.
const PATIENCE: u64 = 1024;

/// Watches one sub-group between two meetings of its group, or else a whole group at its meetings.
#[derive(Default)]
pub(super) struct Watch {
    rounds: u64,
    kept: Vec<State>,
    /// That of memory, when they were kept.
    version: u64,
    /// The register that last differed. It is most likely a counter, and spares a look at the others.
    telltale: usize,
    /// Of the loops that have gone round since, the one that ends last, with that position. It holds all of a cycle.
    outermost: Option<(usize, Loop)>,
}

impl Watch {
    /// Notes that the loop which ends at `end` goes round.
    pub fn note(&mut self, end: usize, round: Loop) {
        if self.outermost.is_none_or(|(known, _)| known < end) {
            self.outermost = Some((end, round));
        }
    }

    /// Counts a round. Returns the loop that these states can never leave, if it has become plain.
    pub fn finds_cycle<'s>(&mut self, states: impl Iterator<Item = &'s State> + Clone, version: u64) -> Option<Loop> {
        if !self.kept.is_empty() && version == self.version && self.is_back(states.clone()) {
            return self.outermost.map(|(_, round)| round);
        }
        self.rounds += 1;
        if self.rounds >= PATIENCE && self.rounds.is_power_of_two() {
            (self.kept, self.version, self.outermost) = (states.cloned().collect(), version, None);
        }
        None
    }

    fn is_back<'s>(&mut self, states: impl Iterator<Item = &'s State> + Clone) -> bool {
        let mut pairs = self.kept.iter().zip(states);
        let at = self.telltale;
        if pairs.clone().any(|(old, new)| old.position != new.position || old.registers[at] != new.registers[at]) {
            return false;
        }
        pairs.all(|(old, new)| {
            let differing = old.registers.iter().zip(&new.registers).position(|(old, new)| old != new);
            self.telltale = differing.unwrap_or(at);
            differing.is_none() && (old.mask, &old.parked, &old.private) == (new.mask, &new.parked, &new.private)
        })
    }
}
