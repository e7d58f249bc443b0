//! How a launch is cut into blocks, and what each lane's ids are.
//!
//! A block is a work-group, if the kernel has them. Otherwise it is a piece of one row of the range, or a few whole rows.

use super::linear::Linear;
use super::mask::{Active, CHUNK, MOST_LANES};
use super::plan::{Lifetime, Plan};
use super::registers::{Layout, Registers, Width};
use crate::backend::interpreter::Geometry;
use crate::backend::interpreter::code::Register;
use crate::compiler::ir::{LaunchKind, Query};
use crate::lang::held::LANES;

/// A block does not get narrower than this for the sake of even threads.
const WIDE: usize = 512;
const NARROWEST: usize = 4 * CHUNK;
/// Registers and items' arrays may take this much, before a block gets narrower still.
const ARRAY_BYTES: usize = 1 << 20;
/// For each thread, so that uneven blocks still keep all of them busy.
const BLOCKS_PER_THREAD: usize = 4;
/// The ids that each lane of a reduction takes: enough to pay for joining the lanes, and few for the rounding of a sum.
const TURNS: std::ops::RangeInclusive<usize> = 16..=256;

#[derive(Clone, Copy)]
pub(super) struct Blocks<'a> {
    pub geometry: Geometry<'a>,
    pub count: usize,
    pub lanes: usize,
    pub row_length: usize,
    /// Unless each block is a group of the geometry.
    tiling: Option<Tiling>,
}

/// The blocks of a range. Its sides are aligned to the right.
#[derive(Clone, Copy)]
struct Tiling {
    sides: [usize; 3],
    /// The sides of one block.
    tile: [usize; 3],
    /// The blocks along each side.
    tiles: [usize; 3],
}

fn aligned_right(sides: [usize; 3], dimensions: usize) -> [usize; 3] {
    let mut aligned = [1; 3];
    aligned[3 - dimensions..].copy_from_slice(&sides[..dimensions]);
    aligned
}

impl<'a> Blocks<'a> {
    pub fn new(plan: &Plan, geometry: Geometry<'a>, threads: usize) -> Self {
        let kind = geometry.program.kind;
        let space = geometry.arguments.space;
        if let LaunchKind::NdRange(dimensions) = kind {
            return Self::of_groups(geometry, aligned_right(space.local, dimensions)[2].min(geometry.group_size));
        }
        if !kind.is_range() {
            return Self::of_groups(geometry, 1);
        }
        let items = space.items();
        // Narrow blocks cost more than uneven threads do.
        let for_each_thread = items.div_ceil(threads);
        let for_each_block = (for_each_thread / BLOCKS_PER_THREAD).max(for_each_thread.min(WIDE));
        if geometry.program.reduction.is_some() {
            let lanes = reducing_lanes(plan);
            return Self::of_groups(geometry.regrouped(lanes, reducing_turns(items, lanes, threads)), lanes);
        }
        // The lanes of a block share the cost of starting each step, so a range gets as many as it can.
        let lanes = fitting_lanes(plan, for_each_block.clamp(NARROWEST, MOST_LANES));
        let sides = aligned_right(space.global, kind.dimensions()).map(|side| side.max(1));
        let tile = if sides[2] > lanes / 2 {
            let pieces = sides[2].div_ceil(lanes);
            [1, 1, sides[2].div_ceil(pieces).next_multiple_of(CHUNK)]
        } else {
            [1, (lanes / sides[2]).min(sides[1]), sides[2]]
        };
        let tiles = [0, 1, 2].map(|axis| sides[axis].div_ceil(tile[axis]));
        let count = if items == 0 { 0 } else { tiles.iter().product() };
        Self {
            geometry,
            count,
            lanes: tile[1] * tile[2],
            row_length: tile[2],
            tiling: Some(Tiling { sides, tile, tiles }),
        }
    }

    fn of_groups(geometry: Geometry<'a>, row_length: usize) -> Self {
        // A group of one column is as well one row.
        let row_length = if row_length <= 1 { geometry.group_size } else { row_length };
        Self { geometry, count: geometry.groups, lanes: geometry.group_size, row_length, tiling: None }
    }

    /// The one block that joins a reduction's rows.
    pub fn finishing(&self) -> Self {
        Self::of_groups(self.geometry.finishing(), 1)
    }

    /// The lanes of a block that have an item.
    pub fn items_in(&self, block: usize) -> usize {
        let Some(tiling) = self.tiling else { return self.lanes };
        let corner = tiling.corner(block);
        (0..3).map(|axis| tiling.tile[axis].min(tiling.sides[axis] - corner[axis])).product()
    }

    /// The number of a lane's item, as the geometry counts them.
    pub fn item(&self, block: usize, lane: usize) -> usize {
        let Some(tiling) = self.tiling else { return block * self.lanes + lane };
        let [plane, row, column] = tiling.corner(block);
        (plane * tiling.sides[1] + row + lane / self.row_length) * tiling.sides[2] + column + lane % self.row_length
    }

    /// The answer to a query for the first lane of a block.
    fn first_answer(&self, query: Query, block: usize) -> u64 {
        match (self.tiling, query) {
            (Some(tiling), Query::GlobalId(dimension)) => tiling.corner(block)[self.axis(dimension)] as u64,
            _ => self.geometry.answer(query, block, 0) as u64,
        }
    }

    /// What the answer for each lane adds to that for the first. It is the same in every block.
    fn pattern(&self, query: Query, layout: &Layout) -> Pattern {
        if let (Some(_), Query::GlobalId(dimension)) = (self.tiling, query) {
            let axis = self.axis(dimension);
            let row_step = (axis == 1 && self.lanes > self.row_length).into();
            return Pattern::Linear(Linear { origin: 0, row_step, column_step: (axis == 2).into() });
        }
        if matches!(query, Query::GroupId(_) | Query::GroupLinearId | Query::GroupSize) {
            return Pattern::Linear(Linear::default());
        }
        let answer = |lane| self.geometry.answer(query, 0, lane) as u64;
        let offsets = Vec::from_iter((0..self.lanes).map(|lane| answer(lane).wrapping_sub(answer(0))));
        let step = |lane: usize| offsets.get(lane).map_or(0, |&offset| offset as i32 as i64);
        let linear = Linear { origin: 0, row_step: step(self.row_length), column_step: step(1) };
        let is_on_line =
            |lane: usize| linear.at(layout.rows[lane].into(), layout.columns[lane].into()) == offsets[lane];
        if (0..self.lanes).all(is_on_line) { Pattern::Linear(linear) } else { Pattern::Listed(offsets) }
    }

    fn axis(&self, dimension: usize) -> usize {
        3 - self.geometry.program.kind.dimensions() + dimension
    }
}

impl Tiling {
    /// The first id of a block.
    fn corner(&self, block: usize) -> [usize; 3] {
        let [_, down, across] = self.tiles;
        let rows = if block < across { 0 } else { block / across };
        let planes = if rows < down { 0 } else { rows / down };
        [planes, (rows - planes * down) * self.tile[1], (block - rows * across) * self.tile[2]]
    }
}

fn fitting_lanes(plan: &Plan, wanted: usize) -> usize {
    let for_arrays = ARRAY_BYTES / (plan.registers * size_of::<u32>());
    1 << wanted.min(for_arrays).max(CHUNK).ilog2()
}

/// As many as the closure has, if they fit.
pub(super) fn reducing_lanes(plan: &Plan) -> usize {
    fitting_lanes(plan, LANES)
}

/// The ids that each lane of a reduction's block takes.
pub(in super::super) fn reducing_turns(items: usize, lanes: usize, threads: usize) -> usize {
    let turns = items.div_ceil(lanes * threads * BLOCKS_PER_THREAD).clamp(*TURNS.start(), *TURNS.end());
    turns.min(items.div_ceil(lanes)).max(1)
}

enum Pattern {
    Linear(Linear),
    Listed(Vec<u64>),
}

/// A query whose answer differs between items.
struct Id {
    register: Register,
    query: Query,
    pattern: Pattern,
    /// The answer for the first lane that the register has now.
    first: Option<u64>,
}

/// Sets the registers that a block starts with.
pub(super) struct Starter<'a> {
    blocks: &'a Blocks<'a>,
    ids: Vec<Id>,
}

impl<'a> Starter<'a> {
    /// Sets those that are the same in every block.
    pub fn new(plan: &Plan, blocks: &'a Blocks<'a>, registers: &mut Registers<'_>) -> Self {
        for &(register, input) in &plan.inputs {
            registers.set_linear(register, Width::Long, Linear::uniform(input.leaf(blocks.geometry.arguments)));
        }
        let mut ids = Vec::new();
        for &(register, query) in &plan.queries {
            if Geometry::varies(query) {
                ids.push(Id { register, query, pattern: blocks.pattern(query, registers.layout), first: None });
            } else {
                registers.set_linear(register, Width::INDEX, Linear::uniform(blocks.first_answer(query, 0)));
            }
        }
        Self { blocks, ids }
    }

    /// `all` has every lane of the layout. Returns whether an id has changed that the prologue may read.
    pub fn start(&mut self, block: usize, registers: &mut Registers<'_>, all: &Active) -> bool {
        let mut is_prologue_stale = false;
        for id in &mut self.ids {
            let first = self.blocks.first_answer(id.query, block);
            if id.first.replace(first) == Some(first) {
                continue;
            }
            is_prologue_stale |= Lifetime::of(id.query, self.blocks.geometry.program) > Lifetime::Block;
            match &id.pattern {
                Pattern::Linear(linear) => {
                    registers.set_linear(id.register, Width::INDEX, Linear { origin: first, ..*linear })
                }
                Pattern::Listed(offsets) => {
                    registers.set_each(id.register, Width::INDEX, all, |_, lane| first.wrapping_add(offsets[lane]));
                }
            }
        }
        is_prologue_stale
    }
}
