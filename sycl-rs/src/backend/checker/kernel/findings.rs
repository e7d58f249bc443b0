//! The words for what the checker finds: where, who, and the likely cure.

use super::Launch;
use super::access::Spot;
use super::code::{Access, AccessKind, Meeting, OpenLoop};
use super::ordering::{Distance, Record};
use super::regions::Kind;
use super::shadow::Touch;
use super::sub_group::SubGroup;
use crate::Error;
use crate::compiler::Team;
use crate::compiler::ir::{Atomic, Location};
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

impl Launch<'_, '_> {
    /// A fault that names its items itself, and then its cure.
    fn finding(&self, location: Location, what: &str, cure: &str) -> Error {
        let fault = report::fault(self.call.name(), location, what, &[]);
        Error::new(fault.kind(), format!("{fault}. {cure}"))
    }

    fn item(&self, item: u32) -> String {
        match &self.geometry.id(item)[..] {
            [] => "the task".into(),
            id => format!("work-item {}", coordinates(id)),
        }
    }

    fn location_of(&self, access: &Access) -> Location {
        access.line.map_or(self.call.kernel.program.location, |line| self.code.lines[line])
    }

    fn name_of(&self, access: &Access) -> &str {
        &self.call.kernel.program.resources[access.resource].name
    }

    fn index_of(sub: &SubGroup, access: &Access, lane: usize) -> Vec<u64> {
        access.index.iter().map(|&register| sub.registers[register][lane]).collect()
    }

    /// As in "`tile[[0, 1]]` in local memory".
    fn element(&self, sub: &SubGroup, spot: Spot) -> String {
        let access = &self.code.accesses[spot.access];
        let space = if self.regions[spot.region].kind == Kind::Local { " in local memory" } else { "" };
        format!("`{}[{}]`{space}", self.name_of(access), coordinates(&Self::index_of(sub, access, spot.lane)))
    }

    pub(super) fn race(&self, sub: &SubGroup, race: Race) -> Error {
        let (access, other) =
            (&self.code.accesses[race.spot.access], &self.code.accesses[race.earlier.access as usize]);
        let item = sub.items[race.spot.lane];
        let distance = self.ordering.distance(item, race.earlier.item);
        let who = |item| match distance == Distance::Launch && self.geometry.has_groups() {
            true => format!("{} of group {}", self.item(item), coordinates(&self.geometry.group_id(item))),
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
        self.finding(self.location_of(access), &message, &self.cure(&race, distance))
    }

    fn cure(&self, race: &Race, distance: Distance) -> String {
        let accesses = &self.code.accesses;
        let (access, other) = (&accesses[race.spot.access], &accesses[race.earlier.access as usize]);
        let name = self.name_of(access);
        let also = |is_kind: fn(&AccessKind) -> bool| {
            accesses
                .iter()
                .any(|twin| (twin.spelling, twin.line) == (access.spelling, access.line) && is_kind(&twin.kind))
        };
        let is_update = (access.spelling, access.line) == (other.spelling, other.line)
            && also(|kind| matches!(kind, AccessKind::Load))
            && also(|kind| matches!(kind, AccessKind::Store));
        // An item that waits on a flag reads it atomically, and one that takes a ticket or a lock uses its old value.
        let signals = accesses.iter().any(|flag| {
            matches!(flag.kind, AccessKind::Atomic { op: Atomic::Load | Atomic::CompareExchange | Atomic::Swap, .. })
        });
        let by_flag = match signals {
            true => {
                " If an atomic is meant to order them, write it with `Release` and read it with `Acquire`, in a scope that holds both items"
            }
            false => "",
        };
        let both_write = race.touch.writes() && race.earlier_touch.writes();
        let advice = if is_update {
            format!(
                "Both update it, so one update can be lost. Use `{name}.atomic(..)` with `fetch_add` or the like, or a reduction"
            )
        } else if both_write && race.spot.access == race.earlier.access as usize {
            format!("Give each item an element of its own, let only one item write, or use `{name}.atomic(..)`")
        } else if distance < Distance::Launch {
            let aside = match distance {
                Distance::SubGroup if self.uses_sub_groups() => {
                    ", since neither a collective nor being in one sub-group orders memory"
                }
                _ => "",
            };
            format!("Put `item.barrier()` between the two{aside}")
        } else if race.touch.is_atomic() || race.earlier_touch.is_atomic() {
            "Only one of the two is atomic. Move the plain one to a kernel of its own, or make it atomic too".into()
        } else if self.geometry.has_groups() {
            "A barrier orders only one group. Split the kernel in two, or write to another buffer than you read".into()
        } else {
            "The items of a range run in any order. Write to another buffer than you read, or split the kernel in two"
                .into()
        };
        format!("{advice}{}{by_flag}", if signals { "." } else { "" })
    }

    fn uses_sub_groups(&self) -> bool {
        let program = &self.call.kernel.program;
        program.contains(|statement| matches!(statement.team(program), Some((Team::SubGroup, _))))
    }

    pub(super) fn unwritten_read(&self, sub: &SubGroup, spot: Spot) -> Error {
        let access = &self.code.accesses[spot.access];
        let advice: String = if self.regions[spot.region].kind == Kind::Local {
            "Local memory starts with any contents, in every group. Write it first, and pass a barrier".into()
        } else {
            let origin = self.blocks[spot.region].holes.origin(spot.offset);
            format!(
                "It was last taken with `no_init`, by {}, which left it alone. Write every element there, or use `write` \
                 to keep the old ones",
                origin.map_or("an earlier command", |origin| &origin.culprit)
            )
        };
        let (who, element) = (self.item(sub.items[spot.lane]), self.element(sub, spot));
        self.finding(self.location_of(access), &format!("{who} reads {element}, which was never written"), &advice)
    }

    pub(super) fn unchecked_index(&self, sub: &SubGroup, access: &Access, lane: usize) -> Error {
        let index = Self::index_of(sub, access, lane);
        let shape = self.windows[access.resource].shape.map(|side| side as u64);
        let message =
            format!("unchecked {}", report::out_of_bounds(self.name_of(access), &index, &shape[..index.len()]));
        report::fault(self.call.name(), self.location_of(access), &message, &self.geometry.id(sub.items[lane]))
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
        let cure = "Move it out of the branch or loop, and do not `return` before it. What `assume_uniform` is given \
                    must be the same in all of them";
        self.finding(meeting.location, &message, cure)
    }

    pub(super) fn split_broadcast(&self, meeting: &Meeting, items: [u32; 2], sources: [u64; 2]) -> Error {
        let ([first, second], [own, other]) = (items.map(|item| self.item(item)), sources);
        let message = format!(
            "work-items name different sources for this broadcast: {first} names {own}, and {second} names {other}"
        );
        self.finding(meeting.location, &message, "Give all the same one, or use a sub-group's `select`")
    }

    pub(super) fn endless_loop(&self, sub: &SubGroup, round: OpenLoop) -> Error {
        let who = self.item(sub.items[sub.mask.trailing_zeros() as usize]);
        let cure = if round.polls {
            "If it waits for another item, that one cannot run meanwhile: a sub-group takes one side of a branch or \
             loop at a time, and a group may not start until others have ended. Use a barrier, an atomic update or a \
             second kernel"
        } else {
            "Change in each round what its test reads"
        };
        self.finding(round.location, &format!("this loop never ends for {who}, since a round changes nothing"), cure)
    }
}
