//! One sub-group: its registers and masks, and the loop that runs its instructions until it must stop.

use super::code::{ArrayAccess, Code, Entry, Input, Instruction, Line, Meeting, OpenLoop, Register};
use super::geometry::Geometry;
use super::{Launch, Mask, Row, WIDTH, each_lane};
use crate::Result;
use crate::compiler::Team;
use crate::compiler::ir::Query;
use crate::compiler::report;
use crate::compiler::syntax::Sink;

/// The rounds of loops with no counter after which a sub-group lets the others of its group run.
const SLICE: u64 = 256;
/// The rounds after which it is first asked whether it is getting anywhere. It is asked again at each doubling.
const PATIENCE: u64 = 1024;

#[derive(Clone, Copy)]
pub(super) enum Status {
    Ready,
    /// At a barrier or a collective of the group, which is the instruction before its position.
    Waiting,
    /// It will go round this loop for as long as memory has this version.
    Stuck(OpenLoop, u64),
    Ended,
}

/// All that decides what a sub-group will do, if memory does not change.
#[derive(PartialEq)]
struct Snapshot {
    position: usize,
    version: u64,
    mask: Mask,
    parked: Vec<Mask>,
    registers: Vec<Row>,
    private: Vec<u64>,
}

pub(super) struct SubGroup {
    /// The position in its group of its first item.
    pub first: usize,
    /// The number of the item in each lane.
    pub items: [u32; WIDTH],
    /// The lanes that have an item.
    pub whole: Mask,
    pub mask: Mask,
    pub position: usize,
    pub status: Status,
    pub registers: Vec<Row>,
    parked: Vec<Mask>,
    /// Each lane's arrays, one lane after another.
    private: Vec<u64>,
    rounds: u64,
    snapshot: Option<Box<Snapshot>>,
}

impl SubGroup {
    /// The active lanes in which a register is true.
    #[inline(always)]
    pub fn lanes_with(&self, condition: Register) -> Mask {
        let (row, mut lanes) = (&self.registers[condition], 0);
        each_lane!(lane in self.mask => lanes |= ((row[lane] != 0) as Mask) << lane);
        lanes
    }

    /// Lets it go on, after others may have changed what it sees.
    pub fn resume(&mut self) {
        (self.status, self.rounds, self.snapshot) = (Status::Ready, 0, None);
    }

    fn snapshot(&self, version: u64) -> Snapshot {
        let Self { position, mask, .. } = *self;
        let (parked, registers, private) = (self.parked.clone(), self.registers.clone(), self.private.clone());
        Snapshot { position, version, mask, parked, registers, private }
    }

    /// Counts a round of a loop, and says whether the sub-group must stop. A round that changed nothing will be repeated.
    fn ends_turn(&mut self, round: OpenLoop, version: u64) -> bool {
        let position = self.position;
        if self
            .snapshot
            .take_if(|before| before.position == position)
            .is_some_and(|before| *before == self.snapshot(version))
        {
            self.status = Status::Stuck(round, version);
            return true;
        }
        self.rounds += 1;
        if self.rounds >= PATIENCE && self.rounds.is_power_of_two() {
            self.snapshot = Some(Box::new(self.snapshot(version)));
        }
        self.rounds.is_multiple_of(SLICE)
    }

    fn array(&mut self, access: &ArrayAccess, code: &Code, shared: &mut [u64]) {
        let guarded = self.lanes_with(access.guard);
        let (registers, private): (&mut [Row], &mut [u64]) = (&mut self.registers, &mut self.private);
        let (memory, pitch) = if access.is_shared { (shared, 0) } else { (private, code.private_leaves) };
        for (part, &register) in access.values.iter().enumerate() {
            each_lane!(lane in guarded => {
                let index = registers[access.index][lane] as usize + part;
                assert!(index < access.length, "an index left its array");
                let (own, leaf) = (&mut registers[register][lane], &mut memory[lane * pitch + access.start + index]);
                if access.is_store { *leaf = *own } else { *own = *leaf }
            });
            each_lane!(lane in if access.is_store { 0 } else { self.mask & !guarded } => registers[register][lane] = 0);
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
            mask: 0,
            position: 0,
            status: Status::Ended,
            registers,
            parked: vec![0; code.parkings],
            private: vec![0; code.private_leaves * lanes],
            rounds: 0,
            snapshot: None,
        }
    }

    /// `ids` are the registers of the queries that vary.
    pub(super) fn start(&self, sub: &mut SubGroup, group: usize, ids: &[(Register, Query)]) {
        let lanes = WIDTH.min(self.geometry.items_in(group) - sub.first);
        sub.whole = Mask::MAX >> (WIDTH - lanes);
        (sub.mask, sub.position) = (sub.whole, 0);
        sub.resume();
        each_lane!(lane in sub.whole => sub.items[lane] = (group * self.geometry.group_size + sub.first + lane) as u32);
        for &(register, query) in ids {
            let row = &mut sub.registers[register];
            each_lane!(lane in sub.whole => row[lane] = self.geometry.answer(query, group, sub.first + lane) as u64);
        }
    }

    /// Runs a sub-group until it ends, waits for its group, or has had its turn.
    pub(super) fn run_sub_group(&mut self, sub: &mut SubGroup, entry: &Entry) -> Result<()> {
        let (instructions, block_ends): (&[Instruction], &[usize]) = (&entry.instructions, &entry.block_ends);
        loop {
            if sub.mask == 0 {
                sub.position = block_ends[sub.position];
            }
            sub.position += 1;
            match instructions[sub.position - 1] {
                Instruction::Compute { function, operands: [a, b, c], to } => {
                    let rows: &mut [Row] = &mut sub.registers;
                    each_lane!(lane in sub.mask => rows[to][lane] = function.apply(rows[a][lane], rows[b][lane], rows[c][lane]));
                }
                Instruction::Report { holds, site, ref details } => {
                    let lanes = sub.mask & !holds.map_or(0, |holds| sub.lanes_with(holds));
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
                Instruction::Fence { device_wide } => {
                    let lanes = (0..WIDTH).filter(|lane| sub.mask >> lane & 1 != 0);
                    self.ordering.pass_fence(lanes.map(|lane| (sub.first + lane, sub.items[lane])), device_wide);
                }
                Instruction::Become(id) => {
                    each_lane!(lane in sub.mask => sub.items[lane] = sub.registers[id][lane] as u32);
                    self.ordering.start_items();
                }
                Instruction::Branch { condition, parking, line } => {
                    let taken = sub.lanes_with(condition);
                    self.count_branch(line, taken != 0 && taken != sub.mask);
                    sub.parked[parking] |= sub.mask & !taken;
                    sub.mask = taken;
                }
                Instruction::Else(parking) => std::mem::swap(&mut sub.mask, &mut sub.parked[parking]),
                Instruction::Leave(parking) => sub.parked[parking] |= std::mem::take(&mut sub.mask),
                Instruction::Join(parking) => sub.mask |= std::mem::take(&mut sub.parked[parking]),
                Instruction::Repeat { head, open } if sub.mask != 0 => {
                    sub.position = head;
                    if open.is_some_and(|round| sub.ends_turn(round, self.version)) {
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

    fn count_branch(&mut self, line: Line, diverges: bool) {
        if let Some(line) = line {
            self.counts[line].branches += 1;
            self.counts[line].divergent_branches += diverges as u64;
        }
    }

    /// Prints a message for each of these lanes, or returns the fault of the first.
    fn report(&mut self, sub: &SubGroup, lanes: Mask, site: usize, details: &[Register]) -> Result<()> {
        for &lane in self.lanes.iter().filter(|&lane| lanes >> lane & 1 != 0) {
            let leaves = Vec::from_iter(details.iter().map(|&detail| sub.registers[detail][lane]));
            match self.code.reader.text(site + 1, &mut leaves.iter()).expect("a site has its details") {
                (_, sink @ (Sink::Stdout | Sink::Stderr), text) => self.output.push(sink, &text),
                (location, _, text) => {
                    return Err(report::fault(self.call.name(), location, &text, &self.geometry.id(sub.items[lane])));
                }
            }
        }
        Ok(())
    }
}
