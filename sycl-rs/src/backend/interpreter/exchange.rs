//! Computes a collective for a team, all of which has come to it.

use super::code::{Exchange, Register};
use super::{SubGroup, WIDTH};
use crate::compiler::ir::Collective;

/// What each item of a team has in a register, by its linear id in the team.
fn gather(team: &[SubGroup], register: Register) -> Vec<u64> {
    let mut all = Vec::with_capacity(team.len() * WIDTH);
    for sub in team {
        all.extend_from_slice(&sub.state.registers[register][..sub.size()]);
    }
    all
}

impl Exchange {
    /// The item that each one takes its value from, in a shuffle or a broadcast.
    pub fn sources(&self, team: &[SubGroup]) -> Vec<u64> {
        gather(team, self.operands[1])
    }

    /// Gives each item its result.
    pub fn carry_out(&self, team: &mut [SubGroup]) {
        let results = self.results(gather(team, self.operands[0]), &self.sources(team));
        let width = team[0].size();
        for (sub, results) in team.iter_mut().zip(results.chunks(width)) {
            sub.state.registers[self.to][..results.len()].copy_from_slice(results);
        }
    }

    /// Each item's result, from the two operands of each.
    pub fn results(&self, values: Vec<u64>, second_operands: &[u64]) -> Vec<u64> {
        let size = values.len();
        match self.kind {
            Collective::Reduce(_) | Collective::Ballot => vec![self.scan(values)[size - 1]; size],
            Collective::InclusiveScan(_) => self.scan(values),
            Collective::ExclusiveScan(_) => {
                let mut shifted = self.scan(values);
                shifted.pop();
                shifted.insert(0, second_operands[0]);
                shifted
            }
            // A shuffle or a broadcast.
            _ => second_operands.iter().map(|&source| values[source as usize]).collect(),
        }
    }

    fn scan(&self, mut values: Vec<u64>) -> Vec<u64> {
        for at in 1..values.len() {
            values[at] = self.join.apply(values[at - 1], values[at], 0);
        }
        values
    }
}
