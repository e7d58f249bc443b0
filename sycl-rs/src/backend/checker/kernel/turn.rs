//! One turn of a sub-group: carries out, checks and counts each of its events, until it must let others run.

use super::cycles::Watch;
use super::{CheckedRun, item_of};
use crate::backend::interpreter::code::{Entry, Loop, Meeting, Register};
use crate::backend::interpreter::{Event, Mask, SubGroup, WIDTH};
use crate::compiler::ir::{SiteId, Team};
use crate::compiler::report;
use crate::{Error, Result};

/// The rounds of loops that may be waiting, after which a sub-group lets the others of its group run.
const SLICE: u64 = 256;
/// The rounds that a group may make once something unwritten was read. What was read may well be a loop's end.
const SUSPECT_ROUNDS: u32 = 1 << 16;

#[derive(Clone, Copy, Default)]
pub(super) enum Status<'c> {
    #[default]
    Ready,
    /// At a barrier or a collective of the group.
    Waiting(&'c Meeting),
    /// It will go round this loop for as long as memory has this version.
    Stuck(Loop, u64),
    Ended,
}

/// How a sub-group has fared since others could last change what it sees.
#[derive(Default)]
pub(super) struct Progress<'c> {
    pub status: Status<'c>,
    rounds: u64,
    watch: Watch,
}

impl CheckedRun<'_, '_> {
    /// Runs a sub-group until it ends, waits for its group, or has had its turn.
    pub(super) fn take_turn<'c>(
        &mut self,
        sub: &mut SubGroup,
        progress: &mut Progress<'c>,
        entry: &'c Entry,
    ) -> Result<()> {
        loop {
            match sub.next_event(self.code, entry, &mut self.shared) {
                Event::Report { lanes, site, details } => self.report(sub, lanes, site, details)?,
                Event::Access(at) => self.access(sub, at)?,
                Event::Meet(meeting) => {
                    self.require_whole(sub, meeting)?;
                    if meeting.team == Team::Group {
                        progress.status = Status::Waiting(meeting);
                        return Ok(());
                    }
                    self.meet(std::slice::from_mut(sub), meeting)?;
                }
                Event::Fence(fence) => {
                    let lanes = (0..WIDTH).filter(|lane| sub.state.mask >> lane & 1 != 0);
                    self.ordering.pass_fence(lanes.map(|lane| (sub.first + lane, item_of(sub, lane))), fence);
                }
                Event::AwaitCopies(pending) => self.copies.wait(sub.first, pending),
                Event::NewItems => self.ordering.start_items(),
                Event::Branched { line: Some(line), diverged } => {
                    self.counts[line].branches += 1;
                    self.counts[line].divergent_branches += diverged as u64;
                }
                Event::Branched { line: None, .. } => {}
                Event::Repeated { end, round } => {
                    if self.round_ends_turn(sub, progress, end, round)? {
                        return Ok(());
                    }
                }
                Event::End => {
                    progress.status = Status::Ended;
                    return Ok(());
                }
            }
        }
    }

    /// Counts a round of the loop that ends at `end`.
    fn round_ends_turn(
        &mut self,
        sub: &SubGroup,
        progress: &mut Progress<'_>,
        end: usize,
        round: Loop,
    ) -> Result<bool> {
        if let Some((_, error)) = &self.suspicion {
            self.suspect_rounds += 1;
            if self.suspect_rounds > SUSPECT_ROUNDS {
                return Err(error.clone());
            }
        }
        if round.is_open {
            self.watch.note(end, round);
            progress.watch.note(end, round);
            if let Some(endless) = progress.watch.finds_cycle(std::iter::once(&sub.state), self.version) {
                progress.status = Status::Stuck(endless, self.version);
                return Ok(true);
            }
        } else if !round.polls {
            return Ok(false);
        }
        progress.rounds += 1;
        Ok(progress.rounds.is_multiple_of(SLICE))
    }

    /// Prints a message for each of these lanes, or returns the fault of the first.
    fn report(&mut self, sub: &SubGroup, lanes: Mask, site: SiteId, details: &[Register]) -> Result<()> {
        let site = &self.call.kernel.program[site];
        for &lane in self.lanes.iter().filter(|&lane| lanes >> lane & 1 != 0) {
            if site.is_fault() {
                let text = sub.text(site, details, lane);
                let id = self.geometry.id(sub.items[lane]);
                return Err(Error::from_compiler(report::fault(self.call.name(), site.location, &text, &id)));
            }
            self.output.note(site, &mut sub.leaves(details, lane).iter()).expect("a site has its details");
        }
        Ok(())
    }
}
