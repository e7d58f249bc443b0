//! One sub-group: its registers and masks, and the loop that runs its instructions until it must stop.

use super::code::{ArrayAccess, Code, Entry, Input, Instruction, Line, Loop, Meeting, Register};
use super::cycles::{State, Watch};
use super::geometry::Geometry;
use super::{Launch, Mask, Row, WIDTH, each_lane};
use crate::compiler::ir::{Query, SiteId, Team};
use crate::compiler::report;
use crate::{Error, Result};

/// The rounds of loops that may be waiting, after which a sub-group lets the others of its group run.
const SLICE: u64 = 256;
/// The rounds that a group may make once something unwritten was read. What was read may well be a loop's end.
const SUSPECT_ROUNDS: u32 = 1 << 16;

#[derive(Clone, Copy)]
pub(super) enum Status {
    Ready,
    /// At a barrier or a collective of the group, which is the instruction before its position.
    Waiting,
    /// It will go round this loop for as long as memory has this version.
    Stuck(Loop, u64),
    Ended,
}

pub(super) struct SubGroup {
    /// The position in its group of its first item.
    pub first: usize,
    /// The number of the item in each lane.
    pub items: [u32; WIDTH],
    /// The lanes that have an item.
    pub whole: Mask,
    pub state: State,
    pub status: Status,
    rounds: u64,
    watch: Watch,
}

impl SubGroup {
    /// The active lanes in which a register is true.
    #[inline(always)]
    pub fn lanes_with(&self, condition: Register) -> Mask {
        let (row, mut lanes) = (&self.state.registers[condition], 0);
        each_lane!(lane in self.state.mask => lanes |= ((row[lane] != 0) as Mask) << lane);
        lanes
    }

    /// Lets it go on, after others may have changed what it sees.
    pub fn resume(&mut self) {
        (self.status, self.rounds, self.watch) = (Status::Ready, 0, Watch::default());
    }

    fn array(&mut self, access: &ArrayAccess, code: &Code, shared: &mut [u64]) {
        let guarded = self.lanes_with(access.guard);
        let (registers, private): (&mut [Row], &mut [u64]) = (&mut self.state.registers, &mut self.state.private);
        let (memory, pitch) = if access.is_shared { (shared, 0) } else { (private, code.private_leaves) };
        for (part, &register) in access.values.iter().enumerate() {
            each_lane!(lane in guarded => {
                let index = registers[access.index][lane] as usize + part;
                assert!(index < access.length, "an index left its array");
                let (own, leaf) = (&mut registers[register][lane], &mut memory[lane * pitch + access.start + index]);
                if access.is_store { *leaf = *own } else { *own = *leaf }
            });
            each_lane!(lane in if access.is_store { 0 } else { self.state.mask & !guarded } => registers[register][lane] = 0);
        }
    }
}

impl Launch<'_, '_> {
    /// The state for the sub-group that starts at `first` in each group, with what all of them share already set.
    pub(super) fn new_sub_group(&self, first: usize) -> SubGroup {
        let (code, lanes) = (self.code, WIDTH.min(self.geometry.group_size - first));
        let mut registers = vec![[0; WIDTH]; code.registers.max(1)];
        for &(register, input) in &code.inputs {
            registers[register] = [match input {
                Input::Constant(leaf) => leaf,
                Input::Leaf(at) => self.call.arguments.leaves[at],
                Input::Query(Query::Extent { resource, dimension }) => self.windows[resource].shape[dimension] as u64,
                Input::Query(query) if Geometry::varies(query) => continue,
                Input::Query(query) => self.geometry.answer(query, 0, 0) as u64,
            }; WIDTH];
        }
        SubGroup {
            first,
            items: [0; WIDTH],
            whole: 0,
            state: State {
                position: 0,
                mask: 0,
                parked: vec![0; code.parkings],
                registers,
                private: vec![0; code.private_leaves * lanes],
            },
            status: Status::Ended,
            rounds: 0,
            watch: Watch::default(),
        }
    }

    /// `ids` are the registers of the queries that vary.
    pub(super) fn start(&self, sub: &mut SubGroup, group: usize, ids: &[(Register, Query)]) {
        let lanes = WIDTH.min(self.geometry.items_in(group) - sub.first);
        sub.whole = Mask::MAX >> (WIDTH - lanes);
        (sub.state.mask, sub.state.position) = (sub.whole, 0);
        sub.resume();
        each_lane!(lane in sub.whole => sub.items[lane] = (group * self.geometry.group_size + sub.first + lane) as u32);
        for &(register, query) in ids {
            let row = &mut sub.state.registers[register];
            each_lane!(lane in sub.whole => row[lane] = self.geometry.answer(query, group, sub.first + lane) as u64);
        }
    }

    /// Runs a sub-group until it ends, waits for its group, or has had its turn.
    pub(super) fn run_sub_group(&mut self, sub: &mut SubGroup, entry: &Entry) -> Result<()> {
        let (instructions, block_ends): (&[Instruction], &[usize]) = (&entry.instructions, &entry.block_ends);
        loop {
            if sub.state.mask == 0 {
                sub.state.position = block_ends[sub.state.position];
            }
            sub.state.position += 1;
            match instructions[sub.state.position - 1] {
                Instruction::Compute { function, operands: [a, b, c], to } => {
                    let rows: &mut [Row] = &mut sub.state.registers;
                    each_lane!(lane in sub.state.mask => rows[to][lane] = function.apply(rows[a][lane], rows[b][lane], rows[c][lane]));
                }
                Instruction::Report { holds, site, ref details } => {
                    let lanes = sub.state.mask & !holds.map_or(0, |holds| sub.lanes_with(holds));
                    if lanes != 0 {
                        self.report(sub, lanes, site, details)?;
                    }
                }
                Instruction::Array(ref access) => sub.array(access, self.code, &mut self.shared),
                Instruction::Access(at) => self.access(sub, at)?,
                Instruction::Meet(ref meeting) => {
                    self.require_whole(sub, meeting)?;
                    if let Meeting { team: Team::Group, .. } = **meeting {
                        sub.status = Status::Waiting;
                        return Ok(());
                    }
                    self.meet(std::slice::from_mut(sub), meeting)?;
                }
                Instruction::Fence(fence) => {
                    let lanes = (0..WIDTH).filter(|lane| sub.state.mask >> lane & 1 != 0);
                    self.ordering.pass_fence(lanes.map(|lane| (sub.first + lane, sub.items[lane])), fence);
                }
                Instruction::Become(id) => {
                    each_lane!(lane in sub.state.mask => sub.items[lane] = sub.state.registers[id][lane] as u32);
                    self.ordering.start_items();
                }
                Instruction::Branch { condition, parking, line } => {
                    let taken = sub.lanes_with(condition);
                    self.count_branch(line, taken != 0 && taken != sub.state.mask);
                    sub.state.parked[parking] |= sub.state.mask & !taken;
                    sub.state.mask = taken;
                }
                Instruction::Else(parking) => std::mem::swap(&mut sub.state.mask, &mut sub.state.parked[parking]),
                Instruction::Leave(parking) => sub.state.parked[parking] |= std::mem::take(&mut sub.state.mask),
                Instruction::Join(parking) => sub.state.mask |= std::mem::take(&mut sub.state.parked[parking]),
                Instruction::Repeat { head, round } if sub.state.mask != 0 => {
                    if self.repeat(sub, head, round)? {
                        return Ok(());
                    }
                }
                Instruction::Repeat { .. } => {}
                Instruction::End => {
                    sub.status = Status::Ended;
                    return Ok(());
                }
            }
        }
    }

    /// Goes back to the head of a loop, and says whether the sub-group's turn is over.
    fn repeat(&mut self, sub: &mut SubGroup, head: usize, round: Loop) -> Result<bool> {
        let end = std::mem::replace(&mut sub.state.position, head);
        if let Some((_, error)) = &self.suspicion {
            self.suspect_rounds += 1;
            if self.suspect_rounds > SUSPECT_ROUNDS {
                return Err(error.clone());
            }
        }
        if round.is_open {
            self.watch.note(end, round);
            sub.watch.note(end, round);
            if let Some(endless) = sub.watch.finds_cycle(std::iter::once(&sub.state), self.version) {
                sub.status = Status::Stuck(endless, self.version);
                return Ok(true);
            }
        } else if !round.polls {
            return Ok(false);
        }
        sub.rounds += 1;
        Ok(sub.rounds.is_multiple_of(SLICE))
    }

    fn count_branch(&mut self, line: Line, diverges: bool) {
        if let Some(line) = line {
            self.counts[line].branches += 1;
            self.counts[line].divergent_branches += diverges as u64;
        }
    }

    /// Prints a message for each of these lanes, or returns the fault of the first.
    fn report(&mut self, sub: &SubGroup, lanes: Mask, site: SiteId, details: &[Register]) -> Result<()> {
        let site = &self.call.kernel.program[site];
        for &lane in self.lanes.iter().filter(|&lane| lanes >> lane & 1 != 0) {
            let leaves = Vec::from_iter(details.iter().map(|&detail| sub.state.registers[detail][lane]));
            let text = report::text(site, &mut leaves.iter()).expect("a site has its details");
            if site.is_fault() {
                let id = self.geometry.id(sub.items[lane]);
                return Err(Error::from_compiler(report::fault(self.call.name(), site.location, &text, &id)));
            }
            self.output.push(site.sink(), &text);
        }
        Ok(())
    }
}
