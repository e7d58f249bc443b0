//! The words for what the checker finds: where, who, and the likely cure. That of a race is [`cures`](super::cures)' job.

use super::access::Spot;
use super::layout;
use super::ordering::{Distance, Record};
use super::regions::Kind;
use super::shadow::Touch;
use super::{CheckedRun, item_of};
use crate::Error;
use crate::backend::interpreter::SubGroup;
use crate::backend::interpreter::code::{Access, Loop, Meeting};
use crate::compiler::ir::{ElementType, Indexed, Location, Team};
use crate::compiler::report::{self, coordinates};

/// Two accesses to one number, with nothing to order them. The later is being made now.
pub(super) struct Race {
    pub spot: Spot,
    pub touch: Touch,
    pub earlier: Record,
    pub earlier_touch: Touch,
}

fn verb(touch: Touch, is_past: bool) -> &'static str {
    let (present, past) = match touch {
        Touch::Write => ("writes it", "wrote it"),
        Touch::Read => ("reads it", "read it"),
        Touch::AtomicWrite => ("writes it atomically", "wrote it atomically"),
        Touch::AtomicRead => ("reads it atomically", "read it atomically"),
    };
    if is_past { past } else { present }
}

impl Meeting {
    fn noun(&self) -> &'static str {
        if self.exchange.is_some() { "collective" } else { "barrier" }
    }
}

impl CheckedRun<'_, '_> {
    /// A fault that names its items itself, and then its cure.
    fn finding(&self, location: Location, what: &str, cure: &str) -> Error {
        let fault = report::fault(self.call.name(), location, what, &[]);
        Error::new(crate::ErrorKind::KernelFault, format!("{fault}. {cure}"))
    }

    fn item(&self, item: u32) -> String {
        match &self.geometry.id(item as usize)[..] {
            [] => "the task".into(),
            id => format!("work-item {}", coordinates(id)),
        }
    }

    fn location_of(&self, access: &Access) -> Location {
        access.line.map_or(self.call.kernel.program.location, |line| self.code.lines[line])
    }

    pub(super) fn name_of(&self, access: &Access) -> &'static str {
        &self.call.kernel.program[access.resource].name
    }

    pub(super) fn element_type(&self, access: &Access) -> &ElementType {
        &self.call.kernel.program[access.resource].element
    }

    /// As in "`tile[[0, 1]]` in local memory", or "`bodies[3].mass`".
    fn element(&self, sub: &SubGroup, spot: Spot) -> String {
        let access = &self.code.accesses[spot.access];
        let space = if self.regions[spot.region].kind == Kind::Local { " in local memory" } else { "" };
        let window = &self.windows[access.resource];
        let mut index = sub.leaves(&access.index, spot.lane);
        let start: usize = index.iter().zip(window.strides).map(|(&at, stride)| at as usize * stride).sum();
        let past_start = spot.offset - window.offset - start;
        // A lane of a vector may lie in a later element.
        if let Some(last) = index.last_mut() {
            *last += (past_start / window.layout.bytes) as u64;
        }
        let path = layout::path(self.element_type(access), past_start % window.layout.bytes, access.values.len() == 1);
        format!("`{}[{}]{path}`{space}", self.name_of(access), coordinates(&index))
    }

    pub(super) fn race(&self, sub: &SubGroup, race: Race) -> Error {
        let (access, other) =
            (&self.code.accesses[race.spot.access], &self.code.accesses[race.earlier.access as usize]);
        let item = item_of(sub, race.spot.lane);
        let distance = self.ordering.distance(item, race.earlier.item);
        let who = |item| match distance == Distance::Launch && self.geometry.has_groups() {
            true => format!("{} of group {}", self.item(item), coordinates(&self.geometry.group_id(item as usize))),
            false => self.item(item),
        };
        let alias = match self.name_of(other) {
            name if name == self.name_of(access) => String::new(),
            name => format!(" through `{name}`, which is the same memory,"),
        };
        let message = format!(
            "data race on {}: {} {} here, and {} {}{alias} at {}",
            self.element(sub, race.spot),
            who(item),
            verb(race.touch, false),
            who(race.earlier.item),
            verb(race.earlier_touch, true),
            self.location_of(other),
        );
        self.finding(self.location_of(access), &message, &self.cure(&race, item))
    }

    pub(super) fn unwritten_read(&self, sub: &SubGroup, spot: Spot) -> Error {
        let access = &self.code.accesses[spot.access];
        let advice: String = if self.regions[spot.region].kind == Kind::Local {
            "Local memory starts with any contents, in every group. Write it first, and pass a barrier".into()
        } else if self.windows[access.resource].discards {
            "This kernel takes it with `no_init`, which gives up its old value. Write it first, or use `read_write`"
                .into()
        } else {
            let holes = &self.blocks[spot.region].holes;
            let origin = holes.first_in(spot.offset..spot.offset + access.ty.bytes()).and_then(|at| holes.origin(at));
            format!(
                "It was last taken with `no_init`, by {}, which left it alone. Make that cover every element, or, if the \
                 rest should keep their old values, use `write`",
                origin.map_or("an earlier command", |origin| &origin.culprit)
            )
        };
        let who = if self.ordering.is_finishing { "the reduction".into() } else { self.item(item_of(sub, spot.lane)) };
        let element = self.element(sub, spot);
        self.finding(self.location_of(access), &format!("{who} reads {element}, which was never written"), &advice)
    }

    /// `copy` is the access that began a staged copy to the same place.
    pub(super) fn early_access(&self, sub: &SubGroup, spot: Spot, touch: Touch, copy: usize) -> Error {
        let message = format!(
            "{} {} {}, where the copy that was staged at {} may not have arrived",
            self.item(item_of(sub, spot.lane)),
            if touch.writes() { "writes" } else { "reads" },
            self.element(sub, spot),
            self.location_of(&self.code.accesses[copy]),
        );
        let advice =
            "A barrier does not wait for copies. Call `wait_for_copies` first, with fewer batches left pending";
        self.finding(self.location_of(&self.code.accesses[spot.access]), &message, advice)
    }

    pub(super) fn unchecked_index(&self, sub: &SubGroup, access: &Access, lane: usize) -> Error {
        let index = sub.leaves(&access.index, lane);
        let shape = self.windows[access.resource].shape.map(|side| side as u64);
        let message = format!(
            "unchecked {}",
            report::out_of_bounds(Indexed::Variable(self.name_of(access)), &index, &shape[..index.len()])
        );
        Error::from_compiler(report::fault(
            self.call.name(),
            self.location_of(access),
            &message,
            &self.geometry.id(sub.items[lane]),
        ))
    }

    /// `elsewhere` is where the absent item waits instead, if that is known.
    pub(super) fn missed_meeting(
        &self,
        meeting: &Meeting,
        present: u32,
        absent: u32,
        elsewhere: Option<&Meeting>,
    ) -> Error {
        let team = if meeting.team == Team::Group { "group" } else { "sub-group" };
        let instead = match elsewhere {
            Some(other) => format!("waits at another {}, at {}", other.noun(), other.location),
            None => "does not".into(),
        };
        let message = format!(
            "only some work-items of a {team} reach this {}: {} does, and {} {instead}",
            meeting.noun(),
            self.item(present),
            self.item(absent),
        );
        let cure = "Move it out of the branch, give all items the same rounds of a loop, and do not `return` before it. \
                    What `assume_uniform` is given must be the same in all of them";
        self.finding(meeting.location, &message, cure)
    }

    pub(super) fn split_broadcast(&self, meeting: &Meeting, items: [u32; 2], sources: [u64; 2]) -> Error {
        let ([first, second], [own, other]) = (items.map(|item| self.item(item)), sources);
        let message = format!(
            "work-items name different sources for this broadcast: {first} names {own}, and {second} names {other}"
        );
        self.finding(meeting.location, &message, "Give all the same one, or use a sub-group's `select`")
    }

    pub(super) fn endless_loop(&self, sub: &SubGroup, round: Loop) -> Error {
        let who = self.item(item_of(sub, sub.state.mask.trailing_zeros() as usize));
        let cure = if round.polls {
            "If it waits for another item, that one cannot run meanwhile: a sub-group takes one side of a branch or \
             loop at a time, and a group may not start until others have ended. Replace a lock by an atomic \
             update, a wait for other groups by a second kernel, and a wait within a group by a barrier"
        } else {
            "Let each round bring it nearer to its end. To wait for another item, use a barrier or a second kernel"
        };
        self.finding(
            round.location,
            &format!("this loop never ends for {who}, since it keeps coming back to the same values"),
            cure,
        )
    }
}
