//! Runs the groups of a launch in turn, and the sub-groups of each from one barrier or collective to the next.

use super::code::{Entry, Exchange, Input, Instruction, Meeting};
use super::cycles::Watch;
use super::geometry::{Geometry, Shuffler};
use super::regions::Kind;
use super::sub_group::{Status, SubGroup};
use super::{Launch, WIDTH};
use crate::Result;
use crate::compiler::ir::{Collective, Team};

impl Launch<'_, '_> {
    pub(super) fn run_entries(&mut self, seed: u64) -> Result<()> {
        let (code, mut shuffler) = (self.code, Shuffler::new(seed));
        for (at, entry) in code.entries.iter().enumerate() {
            if at > 0 {
                (self.geometry, self.ordering.is_finishing) = (self.geometry.finishing(), true);
            }
            self.run_entry(entry, &mut shuffler)?;
        }
        Ok(())
    }

    fn run_entry(&mut self, entry: &Entry, shuffler: &mut Shuffler) -> Result<()> {
        if self.geometry.groups == 0 {
            return Ok(());
        }
        let ids = Vec::from_iter(self.code.inputs.iter().filter_map(|&(register, input)| match input {
            Input::Query(query) if Geometry::varies(query) => Some((register, query)),
            _ => None,
        }));
        let mut subs =
            Vec::from_iter((0..self.geometry.group_size).step_by(WIDTH).map(|first| self.new_sub_group(first)));
        self.lanes = shuffler.order(WIDTH).into_iter().map(|lane| lane as usize).collect();
        for group in shuffler.order(self.geometry.groups) {
            self.ordering.start_group();
            (self.watch, self.suspect_rounds) = (Watch::default(), 0);
            subs.iter_mut().for_each(|sub| self.start(sub, group as usize, &ids));
            self.run_group(&mut subs, entry, shuffler)?;
            if self.suspicion.as_ref().is_some_and(|&(region, _)| self.regions[region].kind == Kind::Local) {
                break;
            }
            for region in self.regions.iter_mut().filter(|region| region.kind == Kind::Local) {
                region.shadow.iter_mut().for_each(|shadow| shadow.clear());
            }
        }
        Ok(())
    }

    fn run_group(&mut self, subs: &mut [SubGroup], entry: &Entry, shuffler: &mut Shuffler) -> Result<()> {
        loop {
            let mut has_run = false;
            for at in shuffler.order(subs.len()) {
                let sub = &mut subs[at as usize];
                if matches!(sub.status, Status::Stuck(_, version) if version != self.version) {
                    sub.resume();
                }
                if let Status::Ready = sub.status {
                    self.run_sub_group(sub, entry)?;
                    has_run = true;
                }
            }
            if has_run {
                continue;
            }
            for sub in &*subs {
                if let Status::Stuck(round, _) = sub.status {
                    return Err(self.endless_loop(sub, round));
                }
            }
            let meeting_of = |sub: &SubGroup| match (sub.status, &entry.instructions[sub.state.position - 1]) {
                (Status::Waiting, Instruction::Meet(meeting)) => Some(&**meeting),
                _ => None,
            };
            let Some((waiting, meeting)) = subs.iter().find_map(|sub| Some((sub, meeting_of(sub)?))) else {
                return Ok(());
            };
            if let Some(absent) = subs.iter().find(|sub| sub.state.position != waiting.state.position) {
                return Err(self.missed_meeting(meeting, waiting.items[0], absent.items[0], meeting_of(absent)));
            }
            self.meet(subs, meeting)?;
            if let Some(round) = self.watch.finds_cycle(subs.iter().map(|sub| &sub.state), self.version) {
                return Err(self.endless_loop(&subs[0], round));
            }
            subs.iter_mut().for_each(SubGroup::resume);
        }
    }

    /// Refuses a barrier or a collective that only some lanes have come to.
    pub(super) fn require_whole(&self, sub: &SubGroup, meeting: &Meeting) -> Result<()> {
        if sub.state.mask == sub.whole {
            return Ok(());
        }
        let [present, absent] =
            [sub.state.mask, sub.whole & !sub.state.mask].map(|lanes| sub.items[lanes.trailing_zeros() as usize]);
        Err(self.missed_meeting(meeting, present, absent, None))
    }

    /// Carries out a barrier or a collective for a team, all of which is there.
    pub(super) fn meet(&mut self, team: &mut [SubGroup], meeting: &Meeting) -> Result<()> {
        let (first, size) = (team[0].first, team.iter().map(|sub| sub.whole.count_ones() as usize).sum::<usize>());
        let Some(Exchange { kind, join, operands, to }) = meeting.exchange else {
            self.ordering.pass_barrier(first..first + size, meeting.team == Team::Group);
            return Ok(());
        };
        let [mut values, seconds] = operands.map(|register| {
            let mut all = Vec::with_capacity(team.len() * WIDTH);
            team.iter().for_each(|sub| all.extend_from_slice(&sub.state.registers[register]));
            all.truncate(size);
            all
        });
        match kind {
            Collective::Broadcast if let Some(other) = seconds.iter().position(|&source| source != seconds[0]) => {
                let items = [team[0].items[0], team[other / WIDTH].items[other % WIDTH]];
                return Err(self.split_broadcast(meeting, items, [seconds[0], seconds[other]]));
            }
            Collective::Shuffle | Collective::Broadcast => {
                values = seconds.iter().map(|&source| values[source as usize]).collect();
            }
            Collective::Reduce(_) | Collective::InclusiveScan(_) | Collective::ExclusiveScan(_) => {
                (1..size).for_each(|at| values[at] = join.apply(values[at - 1], values[at], 0));
                match kind {
                    Collective::Reduce(_) => values = vec![values[size - 1]; size],
                    Collective::ExclusiveScan(_) => values.insert(0, seconds[0]),
                    _ => {}
                }
            }
        }
        for (sub, values) in team.iter_mut().zip(values.chunks(WIDTH)) {
            sub.state.registers[to][..values.len()].copy_from_slice(values);
        }
        Ok(())
    }
}
