//! One sub-group: its registers and masks, and the loop that runs its instructions until the next [`Event`].

use super::code::{ArrayAccess, Code, Entry, Instruction, Line, Loop, Meeting, Parking, Register};
use super::{Geometry, Mask, Row, WIDTH, each_lane};
use crate::compiler::ir::{Fence, Query, Site, SiteId};
use crate::compiler::report;

/// All that decides what a sub-group will do, if memory does not change.
#[derive(Clone)]
pub(crate) struct State {
    /// That of the next instruction.
    pub position: usize,
    /// The active lanes.
    pub mask: Mask,
    pub parked: Vec<Mask>,
    pub registers: Vec<Row>,
    /// Each lane's arrays, one lane after another.
    pub private: Vec<u64>,
}

/// What the active lanes have come to. The sub-group's position is past it.
pub(crate) enum Event<'c> {
    /// Some of them fault or print.
    Report {
        lanes: Mask,
        site: SiteId,
        details: &'c [Register],
    },
    /// A position in [`Code::accesses`].
    Access(usize),
    Meet(&'c Meeting),
    Fence(Fence),
    /// They wait for all but this many batches of staged copies.
    AwaitCopies(u32),
    /// They now stand for other [`items`](SubGroup::items).
    NewItems,
    /// They have passed a branch or a loop's test.
    Branched {
        line: Line,
        diverged: bool,
    },
    /// They have gone back to the head of the loop that ends at the position `end`.
    Repeated {
        end: usize,
        round: Loop,
    },
    End,
}

pub(crate) struct SubGroup {
    /// The position in its group of its first item.
    pub first: usize,
    /// The number of the item in each lane.
    pub items: [usize; WIDTH],
    /// The lanes that have an item.
    pub whole: Mask,
    /// The lanes that run, whether active or parked. The others stay where they are.
    running: Mask,
    pub state: State,
    /// The registers of the queries that differ between items.
    ids: Vec<(Register, Query)>,
}

impl SubGroup {
    /// Those of one group, with all set that is the same in every group.
    pub fn all_of_a_group(code: &Code, geometry: &Geometry<'_>) -> Vec<Self> {
        let mut registers = vec![[0; WIDTH]; code.registers.max(1)];
        for &(register, input) in &code.inputs {
            registers[register] = [input.leaf(geometry.arguments); WIDTH];
        }
        let mut ids = Vec::new();
        for &(register, query) in &code.queries {
            if Geometry::varies(query) {
                ids.push((register, query));
            } else {
                registers[register] = [geometry.answer(query, 0, 0) as u64; WIDTH];
            }
        }
        let mut all = Vec::new();
        let width = geometry.sub_group_size();
        for first in (0..geometry.group_size).step_by(width) {
            let state = State {
                position: 0,
                mask: 0,
                parked: vec![0; code.parkings],
                registers: registers.clone(),
                private: vec![0; code.private_leaves * width.min(geometry.group_size - first)],
            };
            all.push(Self { first, items: [0; WIDTH], whole: 0, running: 0, state, ids: ids.clone() });
        }
        all
    }

    /// Takes its items of a group, at the start of an entry.
    pub fn start(&mut self, geometry: &Geometry<'_>, group: usize) {
        let size = geometry.sub_group_size().min(geometry.items_in(group) - self.first);
        self.whole = Mask::MAX >> (WIDTH - size);
        self.select(self.whole, 0);
        each_lane!(lane in self.whole => self.items[lane] = group * geometry.group_size + self.first + lane);
        for &(register, query) in &self.ids {
            let row = &mut self.state.registers[register];
            each_lane!(lane in self.whole => row[lane] = geometry.answer(query, group, self.first + lane) as u64);
        }
    }

    /// Lets only these lanes run from now on. All of them have stopped at this position.
    pub fn select(&mut self, lanes: Mask, position: usize) {
        self.running = lanes;
        self.state.mask = lanes;
        self.state.position = position;
    }

    pub fn size(&self) -> usize {
        self.whole.count_ones() as usize
    }

    /// The active lanes in which a register is true.
    #[inline(always)]
    pub fn lanes_with(&self, condition: Register) -> Mask {
        let row = &self.state.registers[condition];
        let mut lanes = 0;
        each_lane!(lane in self.state.mask => lanes |= ((row[lane] != 0) as Mask) << lane);
        lanes
    }

    /// What one lane has in some registers.
    pub fn leaves(&self, registers: &[Register], lane: usize) -> Vec<u64> {
        registers.iter().map(|&register| self.state.registers[register][lane]).collect()
    }

    /// What a site says for one lane of an [`Event::Report`].
    pub fn text(&self, site: &Site, details: &[Register], lane: usize) -> String {
        report::text(site, &mut self.leaves(details, lane).iter()).expect("a site has its details")
    }

    /// `shared` is the launch's [`Code::shared_memory`].
    pub fn next_event<'c>(&mut self, code: &Code, entry: &'c Entry, shared: &mut [u64]) -> Event<'c> {
        // Slices are faster than vectors in a debug build.
        let instructions: &[Instruction] = &entry.instructions;
        let block_ends: &[usize] = &entry.block_ends;
        loop {
            if self.state.mask == 0 {
                self.state.position = block_ends[self.state.position];
            }
            self.state.position += 1;
            match instructions[self.state.position - 1] {
                Instruction::Compute { function, operands: [a, b, c], to, .. } => {
                    let rows: &mut [Row] = &mut self.state.registers;
                    each_lane!(lane in self.state.mask => {
                        rows[to][lane] = function.apply(rows[a][lane], rows[b][lane], rows[c][lane]);
                    });
                }
                Instruction::Report { holds, site, ref details } => {
                    let lanes = self.state.mask & !holds.map_or(0, |holds| self.lanes_with(holds));
                    if lanes != 0 {
                        return Event::Report { lanes, site, details };
                    }
                }
                Instruction::Array(ref access) => self.access_array(access, code, shared),
                Instruction::Access(at) => return Event::Access(at),
                Instruction::Meet(ref meeting) => return Event::Meet(meeting),
                Instruction::Fence(fence) => return Event::Fence(fence),
                Instruction::AwaitCopies(pending) => return Event::AwaitCopies(pending),
                Instruction::Become(id) => {
                    each_lane!(lane in self.state.mask => self.items[lane] = self.state.registers[id][lane] as usize);
                    return Event::NewItems;
                }
                Instruction::Branch { condition, parking, line } => {
                    let taken = self.lanes_with(condition);
                    let others = self.state.mask & !taken;
                    self.state.parked[parking] |= others;
                    self.state.mask = taken;
                    return Event::Branched { line, diverged: taken != 0 && others != 0 };
                }
                Instruction::Else(parking) => {
                    let others = self.unpark(parking);
                    self.state.parked[parking] |= std::mem::replace(&mut self.state.mask, others);
                }
                Instruction::Leave(parking) => self.state.parked[parking] |= std::mem::take(&mut self.state.mask),
                Instruction::Join(parking) => self.state.mask |= self.unpark(parking),
                Instruction::Repeat { head, round } if self.state.mask != 0 => {
                    let end = std::mem::replace(&mut self.state.position, head);
                    return Event::Repeated { end, round };
                }
                Instruction::Repeat { .. } => {}
                Instruction::End => return Event::End,
            }
        }
    }

    #[inline(always)]
    fn unpark(&mut self, parking: Parking) -> Mask {
        let parked = &mut self.state.parked[parking];
        let lanes = *parked & self.running;
        *parked &= !lanes;
        lanes
    }

    fn access_array(&mut self, access: &ArrayAccess, code: &Code, shared: &mut [u64]) {
        let guarded = self.lanes_with(access.guard);
        let zeroed = if access.is_store { 0 } else { self.state.mask & !guarded };
        let registers: &mut [Row] = &mut self.state.registers;
        let private: &mut [u64] = &mut self.state.private;
        let (memory, pitch) = if access.is_shared { (shared, 0) } else { (private, code.private_leaves) };
        for (part, &register) in access.values.iter().enumerate() {
            each_lane!(lane in guarded => {
                let index = registers[access.index][lane] as usize + part;
                assert!(index < access.length, "an index left its array");
                let own = &mut registers[register][lane];
                let leaf = &mut memory[lane * pitch + access.start + index];
                if access.is_store { *leaf = *own } else { *own = *leaf }
            });
            each_lane!(lane in zeroed => registers[register][lane] = 0);
        }
    }
}
