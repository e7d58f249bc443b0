//! Runs the groups of a launch in turn, and the sub-groups of each from one barrier or collective to the next.

use super::copies::Copies;
use super::cycles::Watch;
use super::regions::Kind;
use super::shuffler::Shuffler;
use super::turn::{Progress, Status};
use super::{CheckedRun, item_of};
use crate::Result;
use crate::backend::interpreter::code::{Entry, Meeting};
use crate::backend::interpreter::{SubGroup, WIDTH};
use crate::compiler::ir::Collective;

impl CheckedRun<'_, '_> {
    pub(super) fn run_entries(&mut self, seed: u64) -> Result<()> {
        let mut shuffler = Shuffler::new(seed);
        for (at, entry) in self.code.entries.iter().enumerate() {
            if at > 0 {
                self.geometry = self.geometry.finishing();
                self.ordering.is_finishing = true;
            }
            self.run_entry(entry, &mut shuffler)?;
        }
        Ok(())
    }

    fn run_entry(&mut self, entry: &Entry, shuffler: &mut Shuffler) -> Result<()> {
        if self.geometry.groups == 0 {
            return Ok(());
        }
        let mut subs = SubGroup::all_of_a_group(self.code, &self.geometry);
        self.lanes = shuffler.order(WIDTH).into_iter().map(|lane| lane as usize).collect();
        for group in shuffler.order(self.geometry.groups) {
            self.ordering.start_group();
            self.copies = Copies::default();
            self.watch = Watch::default();
            self.suspect_rounds = 0;
            for sub in &mut subs {
                sub.start(&self.geometry, group as usize);
            }
            self.run_group(&mut subs, entry, shuffler)?;
            if self.suspicion.as_ref().is_some_and(|&(region, _)| self.regions[region].kind == Kind::Local) {
                break;
            }
            for region in &mut self.regions {
                if let (Kind::Local, Some(shadow)) = (region.kind, &mut region.shadow) {
                    shadow.clear();
                }
            }
        }
        Ok(())
    }

    fn run_group(&mut self, subs: &mut [SubGroup], entry: &Entry, shuffler: &mut Shuffler) -> Result<()> {
        let mut progress = Vec::from_iter(subs.iter().map(|_| Progress::default()));
        loop {
            let mut has_run = false;
            for at in shuffler.order(subs.len()) {
                let own = &mut progress[at as usize];
                if matches!(own.status, Status::Stuck(_, version) if version != self.version) {
                    *own = Progress::default();
                }
                if let Status::Ready = own.status {
                    self.take_turn(&mut subs[at as usize], own, entry)?;
                    has_run = true;
                }
            }
            if has_run {
                continue;
            }
            for (sub, own) in subs.iter().zip(&progress) {
                if let Status::Stuck(round, _) = own.status {
                    return Err(self.endless_loop(sub, round));
                }
            }
            let meeting_of = |at: usize| match progress[at].status {
                Status::Waiting(meeting) => Some(meeting),
                _ => None,
            };
            let Some((waiting, meeting)) = (0..subs.len()).find_map(|at| Some((&subs[at], meeting_of(at)?))) else {
                return Ok(());
            };
            if let Some(at) = subs.iter().position(|sub| sub.state.position != waiting.state.position) {
                return Err(self.missed_meeting(meeting, item_of(waiting, 0), item_of(&subs[at], 0), meeting_of(at)));
            }
            self.meet(subs, meeting)?;
            if let Some(round) = self.watch.finds_cycle(subs.iter().map(|sub| &sub.state), self.version) {
                return Err(self.endless_loop(&subs[0], round));
            }
            progress.fill_with(Progress::default);
        }
    }

    /// Refuses a barrier or a collective that only some lanes have come to.
    pub(super) fn require_whole(&self, sub: &SubGroup, meeting: &Meeting) -> Result<()> {
        if sub.state.mask == sub.whole {
            return Ok(());
        }
        let [present, absent] =
            [sub.state.mask, sub.whole & !sub.state.mask].map(|lanes| item_of(sub, lanes.trailing_zeros() as usize));
        Err(self.missed_meeting(meeting, present, absent, None))
    }

    /// Carries out a barrier or a collective for a team, all of which is there.
    pub(super) fn meet(&mut self, team: &mut [SubGroup], meeting: &Meeting) -> Result<()> {
        let Some(exchange) = &meeting.exchange else {
            let first = team[0].first;
            let size: usize = team.iter().map(SubGroup::size).sum();
            self.ordering.pass_barrier(first..first + size, meeting.team);
            return Ok(());
        };
        if exchange.kind == Collective::Broadcast {
            let sources = exchange.sources(team);
            if let Some(other) = sources.iter().position(|&source| source != sources[0]) {
                let width = self.geometry.sub_group_size();
                let items = [item_of(&team[0], 0), item_of(&team[other / width], other % width)];
                return Err(self.split_broadcast(meeting, items, [sources[0], sources[other]]));
            }
        }
        exchange.carry_out(team);
        Ok(())
    }
}
