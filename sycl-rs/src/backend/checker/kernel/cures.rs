//! The likely cure of a race, from the shape of the code around its two accesses.
//!
//! This runs once, for a launch that has failed, so it searches the instructions and keeps nothing. It only chooses
//! words: a wrong guess changes no finding.

use super::CheckedRun;
use super::findings::Race;
use super::ordering::Distance;
use crate::backend::interpreter::code::{Access, AccessKind, Code, Instruction, Meeting};
use crate::compiler::ir::{ElementType, Team};
use std::collections::HashSet;
use std::ops::Range;

/// A kernel's body. Accesses are known by their positions among its instructions.
struct Body<'c> {
    code: &'c Code,
    instructions: &'c [Instruction],
}

impl Body<'_> {
    fn position(&self, access: usize) -> usize {
        self.instructions.iter().position(|it| matches!(*it, Instruction::Access(at) if at == access)).unwrap_or(0)
    }

    fn accesses(&self) -> impl Iterator<Item = (usize, &Access)> {
        self.instructions.iter().enumerate().filter_map(|(position, it)| match *it {
            Instruction::Access(at) => Some((position, &self.code.accesses[at])),
            _ => None,
        })
    }

    /// The instructions that a branch or a loop's test at this position decides on.
    fn decided_by(&self, branch: usize) -> Option<Range<usize>> {
        let Instruction::Branch { parking, .. } = self.instructions[branch] else { return None };
        let is_end = |it: &Instruction| matches!(*it, Instruction::Join(own) if own == parking);
        Some(branch..branch + self.instructions[branch..].iter().position(is_end)?)
    }

    fn is_in_a_branch(&self, position: usize) -> bool {
        let is_loop = |inside: &Range<usize>| matches!(self.instructions[inside.end - 1], Instruction::Repeat { .. });
        (0..position).filter_map(|at| self.decided_by(at)).any(|inside| inside.contains(&position) && !is_loop(&inside))
    }

    /// The innermost loop that holds all of `span`.
    fn loop_around(&self, span: &Range<usize>) -> Option<Range<usize>> {
        (span.end..self.instructions.len()).find_map(|end| match self.instructions[end] {
            Instruction::Repeat { head, .. } if head <= span.start => Some(head..end),
            _ => None,
        })
    }

    fn has_meeting(&self, span: Range<usize>, test: fn(&Meeting) -> bool) -> bool {
        self.instructions[span].iter().any(|it| matches!(it, Instruction::Meet(meeting) if test(meeting)))
    }

    fn has_barrier(&self, span: Range<usize>) -> bool {
        self.has_meeting(span, |meeting| meeting.team == Team::Group && meeting.exchange.is_none())
    }

    /// The later stores and branches that depend on what an access reads.
    fn dependants(&self, access: usize) -> Vec<usize> {
        let (mut registers, mut resources, mut found) = (HashSet::new(), HashSet::new(), Vec::new());
        for (position, instruction) in self.instructions.iter().enumerate().skip(access) {
            match instruction {
                Instruction::Compute { operands, to, .. } if operands.iter().any(|from| registers.contains(from)) => {
                    registers.insert(*to);
                }
                Instruction::Meet(meeting) if let Some(exchange) = &meeting.exchange => {
                    registers.extend(registers.contains(&exchange.operands[0]).then_some(exchange.to));
                }
                Instruction::Branch { condition, .. } if registers.contains(condition) => found.push(position),
                &Instruction::Access(at) => {
                    let own = &self.code.accesses[at];
                    if !matches!(own.kind, AccessKind::Store) {
                        if position == access || resources.contains(&own.resource) {
                            registers.extend(&own.values);
                        }
                    } else if own.values.iter().any(|value| registers.contains(value))
                        || found.iter().filter_map(|&at| self.decided_by(at)).any(|inside| inside.contains(&position))
                    {
                        resources.insert(own.resource);
                        found.push(position);
                    }
                }
                _ => {}
            }
        }
        found
    }

    /// Whether each of two accesses is half of a load and a store, of the same element, that depends on it.
    fn both_update(&self, positions: [usize; 2], spelling: usize) -> bool {
        let alike = || self.accesses().filter(|(_, access)| access.spelling == spelling);
        let mut halves = Vec::new();
        for (load, _) in alike().filter(|(_, access)| matches!(access.kind, AccessKind::Load)) {
            let dependants = self.dependants(load);
            halves.extend(alike().filter(|(store, _)| dependants.contains(store)).flat_map(|(store, _)| [load, store]));
        }
        positions.iter().all(|position| halves.contains(position))
    }

    /// Whether an atomic's old value decides a branch, as that of a flag, a lock or a ticket does.
    fn signals(&self) -> bool {
        let mut atomics = self.accesses().filter(|(_, access)| matches!(access.kind, AccessKind::Atomic(_)));
        atomics.any(|(at, _)| self.dependants(at).into_iter().any(|user| self.decided_by(user).is_some()))
    }

    /// For two items of one group.
    fn barrier(&self, positions: [usize; 2], is_one_line: bool, distance: Distance) -> String {
        let span = positions[0].min(positions[1])..positions[0].max(positions[1]);
        let round = self.loop_around(&span);
        let place = match round {
            Some(_) if self.has_barrier(span) => {
                "The two are in different rounds of a loop. Put another `item.barrier()` at the end of its body"
            }
            Some(round) if is_one_line && !self.has_barrier(round.clone()) => {
                "Put `item.barrier()` at the end of the loop's body"
            }
            _ if is_one_line => "Read into a variable before you write, and put `item.barrier()` between the two",
            _ => "Put `item.barrier()` between the two",
        };
        let is_guarded = positions.iter().any(|&position| self.is_in_a_branch(position));
        let all = 0..self.instructions.len();
        let aside = match distance {
            Distance::Group
                if self.has_meeting(all.clone(), |it| it.team == Team::SubGroup && it.exchange.is_none()) =>
            {
                ". A sub-group's barrier orders only its own items"
            }
            _ if self.has_meeting(all, |it| it.exchange.is_some()) => {
                ". Neither a collective nor being in one sub-group orders memory"
            }
            _ => "",
        };
        format!("{place}{}{aside}", if is_guarded { ", outside any branch that only some items take" } else { "" })
    }
}

impl CheckedRun<'_, '_> {
    /// `item` is the one that makes the later access.
    pub(super) fn cure(&self, race: &Race, item: u32) -> String {
        let body = Body { code: self.code, instructions: &self.code.entries[0].instructions };
        let numbers = [race.spot.access, race.earlier.access as usize];
        let [access, other] = numbers.map(|at| &self.code.accesses[at]);
        let positions = numbers.map(|at| body.position(at));
        let name = self.name_of(access);
        let distance = self.ordering.distance(item, race.earlier.item);
        let is_mixed = race.touch.is_atomic() || race.earlier_touch.is_atomic();
        let size = self.geometry.cooperating() as u32;

        let by_hand = if body.both_update(positions, access.spelling) {
            let atomic = match self.element_type(access) {
                ElementType::Scalar(ty) if ty.bytes() >= 4 => format!("Use one operation of `{name}.atomic(..)`"),
                _ => "Keep it in elements that are one number of 32 or 64 bits, and use one atomic operation".into(),
            };
            format!(
                "Both update it, so one update can be lost. {atomic}, such as `fetch_add` or `fetch_max`, or a reduction"
            )
        } else if numbers[0] == numbers[1] {
            let is_twin = size > 1 && item % size == race.earlier.item % size;
            let hint =
                if is_twin { "Both have the same local id, so the index may need a global or group id. " } else { "" };
            format!("{hint}Give each item an element of its own, or let only one item write")
        } else if distance < Distance::Launch {
            body.barrier(positions, access.line == other.line, distance)
        } else if is_mixed {
            "Only one of the two is atomic. Move the plain one to a kernel of its own, before or after this one".into()
        } else {
            let why = match self.geometry.has_groups() {
                true => "A barrier orders only one group",
                false => "The items of a range run in any order",
            };
            match race.touch.writes() && race.earlier_touch.writes() {
                true => format!("{why}. Let only one of them write it, or split the kernel in two"),
                false => format!(
                    "{why}. If the reader wants the old value, write to another buffer; if the new one, split the \
                     kernel in two"
                ),
            }
        };
        if !body.signals() {
            by_hand
        } else if distance == Distance::Launch && self.code.has_fence() && !self.code.has_device_fence() {
            "The atomics and fences here have the scope of one group. Give them `MemoryScope::Device`".into()
        } else {
            format!(
                "If an atomic is meant to order them, write it with `Release` after the first access and read it with \
                 `Acquire` before the second; `AcqRel` does both. If none is, there is another cure. {by_hand}"
            )
        }
    }
}
