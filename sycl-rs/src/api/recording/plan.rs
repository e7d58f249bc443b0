//! Cuts a recording into launches: runs of kernels that are fused, and commands that stay alone.
//!
//! It goes from the first command to the last, and takes the longest run that starts at each. Commands keep their order.

use super::entry::Entry;
use super::fresh;
use super::fused::{self, Builds};
use crate::api::Queue;
use crate::backend::{Backend, KernelCall, host};
use crate::compiler::fusion::{self, Fuser, Kind, Maths, Obstacle, Runner};
use crate::compiler::on_large_stack;
use crate::runtime::scheduler;
use crate::{Aspect, Error, Result};
use std::collections::HashMap;
use std::ops::Range;

/// One command of a replay.
pub(super) struct Launch {
    pub entry: Entry,
    /// The positions of the recorded entries that it stands for.
    pub commands: Range<usize>,
    pub kind: Option<Kind>,
    /// The names of the temporaries that it does without.
    pub temporaries: Vec<&'static str>,
    /// Why its first command is not part of the launch before, if both are kernels.
    pub cut: Option<Cut>,
}

/// Why a kernel was not fused with the one before it.
#[derive(Clone)]
pub(super) enum Cut {
    Obstacle(Obstacle),
    /// That one cannot be fused with any.
    AfterLoner,
    Metered,
    Events,
    Restarts,
    /// With the position in the run of the part that would.
    RoundsOtherwise {
        part: usize,
    },
    TooManyBuilds,
    Refused(Error),
}

pub(super) fn launch_of(call: &KernelCall) -> fusion::Launch<'_> {
    fusion::Launch { kernel: call.kernel, arguments: &call.arguments, maths: Maths::Own }
}

/// Marks where temporaries start afresh, fuses, and builds and allocates all that a replay needs.
pub(super) fn plan(queue: &Queue, entries: &mut [Entry], first_allocation: u64) -> Result<Vec<Launch>> {
    let runner = match queue.state.backend {
        Backend::Native(_) => Runner::Host,
        Backend::Driver(_) if queue.device().has(Aspect::Checking) => Runner::Checker,
        Backend::Driver(_) => Runner::Driver,
    };
    let work = || {
        let mut fuser = Fuser::new(queue.device().target(), runner);
        fresh::mark_starts(entries, first_allocation, &queue.state, &mut fuser)?;
        Planner::new(queue, entries, fuser, runner).map(Planner::cut_all)
    };
    let launches = on_large_stack(work).map_err(Error::from_compiler)??;
    for Launch { entry, .. } in &launches {
        for template in entry.resets().chain([&entry.template]) {
            template.command(&queue.state)?.reserve(|| scheduler().make_room())?;
        }
    }
    Ok(launches)
}

/// Only a run that starts at `first_start` or later goes past it.
struct Fence {
    first_start: usize,
    cut: Cut,
}

pub(super) struct Planner<'p> {
    pub queue: &'p Queue,
    pub entries: &'p [Entry],
    pub fuser: Fuser<'p>,
    pub builds: Builds,
    /// For each entry, its launch, or else why it can be no part. Only a kernel has a reason.
    candidates: Vec<Result<fusion::Launch<'p>, Option<Cut>>>,
    /// By the position of the entry that each stands before.
    fences: HashMap<usize, Fence>,
    /// For each entry, the last that depends on its event, or else itself.
    last_dependents: Vec<usize>,
    /// For an entry at which an allocation starts afresh, the last that uses it before it does so again.
    pub last_uses: HashMap<(usize, u64), usize>,
}

impl<'p> Planner<'p> {
    fn new(queue: &'p Queue, entries: &'p [Entry], mut fuser: Fuser<'p>, runner: Runner) -> Result<Self> {
        let mut candidates = Vec::with_capacity(entries.len());
        let mut last_dependents = Vec::from_iter(0..entries.len());
        let mut last_uses = HashMap::<_, usize>::new();
        let mut starts = HashMap::new();
        let mut latest_users = HashMap::<u64, usize>::new();
        let mut fences = HashMap::new();
        for (at, Entry { template, after, fresh, .. }) in entries.iter().enumerate() {
            candidates.push(match template.call() {
                None => Err(None),
                Some(_) if template.label.as_ref().is_some_and(|label| label.meter.is_some()) => {
                    Err(Some(Cut::Metered))
                }
                Some(call) if let Some(obstacle) = fuser.obstacle(launch_of(call)) => {
                    Err(Some(Cut::Obstacle(obstacle)))
                }
                Some(call) if runner == Runner::Host && fuser.is_inexact(call.kernel) && host::runs_closure(call)? => {
                    Ok(fusion::Launch { maths: Maths::Std, ..launch_of(call) })
                }
                Some(call) => Ok(launch_of(call)),
            });
            for &earlier in after {
                last_dependents[earlier] = at;
            }
            // A run can start a buffer afresh only before its first use of it.
            if let Some(last) = fresh.iter().filter_map(|fresh| latest_users.get(&fresh.allocation.id)).max() {
                fences.insert(at, Fence { first_start: last + 1, cut: Cut::Restarts });
            }
            starts.extend(fresh.iter().map(|fresh| (fresh.allocation.id, at)));
            for id in template.requirements.iter().map(|need| need.allocation.id) {
                latest_users.insert(id, at);
                last_uses.extend(starts.get(&id).map(|&start| ((start, id), at)));
            }
        }
        Ok(Self { queue, entries, fuser, builds: Builds::default(), candidates, fences, last_dependents, last_uses })
    }

    fn cut_all(mut self) -> Vec<Launch> {
        let mut launches = Vec::<Launch>::new();
        let mut launch_of_entry = Vec::with_capacity(self.entries.len());
        let mut cut = None;
        while launch_of_entry.len() < self.entries.len() {
            let start = launch_of_entry.len();
            let follows_kernel = start > 0 && self.entries[start - 1].template.call().is_some();
            let (mut launch, next_cut) = self.launch_at(start);
            launch.cut = match &self.candidates[start] {
                Err(own) => own.clone(),
                Ok(_) => cut.filter(|_| follows_kernel),
            };
            for earlier in &mut launch.entry.after {
                *earlier = launch_of_entry[*earlier];
            }
            launch_of_entry.resize(launch.commands.end, launches.len());
            launches.push(launch);
            cut = next_cut;
        }
        launches
    }

    /// The launch that starts at an entry, and why the next entry is no part of it.
    fn launch_at(&mut self, start: usize) -> (Launch, Option<Cut>) {
        loop {
            let (kind, length, cut) = self.longest_run(start);
            let commands = start..start + length;
            if length < 2 {
                let entry = self.entries[start].clone();
                let alone =
                    Launch { entry, commands: start..start + 1, kind: None, temporaries: Vec::new(), cut: None };
                return (alone, if length == 0 { Some(Cut::AfterLoner) } else { cut });
            }
            // Each failure takes some entries out or cuts the run, for good.
            if self.cut_at_events(commands.clone()) {
                continue;
            }
            let parts = Vec::from_iter(self.candidates[commands.clone()].iter().flatten().copied());
            match fused::launch(self, kind, commands.clone(), &parts) {
                Ok(launch) => return (launch, cut),
                Err(cut @ Cut::RoundsOtherwise { part }) => {
                    // The run is cut before that part, or else after it.
                    let at = start + part.max(1);
                    self.fences.insert(at, Fence { first_start: at, cut });
                }
                Err(cut) => self.candidates[commands].fill(Err(Some(cut))),
            }
        }
    }

    fn longest_run(&mut self, start: usize) -> (Kind, usize, Option<Cut>) {
        let is_beyond = |at: usize| at > start && self.fences.get(&at).is_some_and(|fence| start < fence.first_start);
        let rest =
            || (start..).map_while(|at| self.candidates.get(at)?.as_ref().ok().copied().filter(|_| !is_beyond(at)));
        let elements = self.fuser.element_run(rest());
        let steps = self.fuser.step_run(rest());
        let (kind, run) =
            if steps.length > elements.length { (Kind::Steps, steps) } else { (Kind::Elements, elements) };
        let fence = || Some(self.fences.get(&(start + run.length))?.cut.clone());
        (kind, run.length, run.obstacle.map(Cut::Obstacle).or_else(fence))
    }

    /// A part has no event of its own. So events tie it only to other parts, unless the run is a *chain*: each part then follows
    /// the one before, and the launch's event can stand for the last one's. Returns whether it had to cut the run.
    fn cut_at_events(&mut self, commands: Range<usize>) -> bool {
        let (entries, last_dependents) = (self.entries, &self.last_dependents);
        let is_tied_outside = |at: usize| {
            entries[at].after.iter().any(|&earlier| earlier < commands.start) || last_dependents[at] >= commands.end
        };
        let has_events = |at: usize| !entries[at].after.is_empty() || last_dependents[at] > at;
        let is_link = |at: usize| entries[at].after == [at - 1] && last_dependents[at - 1] == at;
        if !commands.clone().any(is_tied_outside) {
            return false;
        }
        let mut is_cut = false;
        for at in commands.skip(1).filter(|&at| !is_link(at) && (has_events(at - 1) || has_events(at))) {
            self.fences.insert(at, Fence { first_start: at, cut: Cut::Events });
            is_cut = true;
        }
        is_cut
    }
}
