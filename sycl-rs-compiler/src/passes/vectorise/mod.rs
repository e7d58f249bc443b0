//! Vectorisation: gives one item several consecutive ids, and computes them together in the lanes of vectors.
//!
//! The program gets a *vector body* beside its *scalar body*. The vector body *speculates* that the lanes take one path
//! and do not fault. Where that fails, as at a border or the end of the range, it *bails out*, and the scalar body runs
//! for each lane in turn:
//!
//! ```text
//! first = global_id * lanes
//! 'done: {
//!     'vector: {
//!         if the lanes disagree { break 'vector }          a bail-out
//!         a[first..][..lanes] = ...
//!         break 'done
//!     }
//!     for lane in 0..lanes { id = first | lane; a[id] = ... }
//! }
//! ```
//!
//! So it may bail out only until its first write to memory; a body that would have to later is not vectorised. The ids
//! of a range have no order between them, so running them in step needs no other condition.
//!
//! It runs on a program whose faults are resolved.

mod flow;
mod memory;
mod sums;
mod values;

pub use values::RUNS_PER_ROW;

use super::lanes::{LaneValues, MOST_VALUES, Variation, Vectors, behind_range_test};
use crate::ir::{
    Address, Binary, Block, Builder, Counted, Destination, Label, Op, Phase, Primitive, Program, ResourceId, Statement,
    Unroll, ValueId, VariableId, retarget, walk,
};
use crate::set::Set;
use memory::VariableCopy;
use std::collections::{HashMap, HashSet};

/// What the vector body does: the input of the cost model, which judges whether it pays.
#[derive(Clone, Debug, Default)]
pub struct Costs {
    /// Accesses that move a whole vector, and those made lane by lane. One in a loop counts many times.
    pub contiguous: usize,
    pub scattered: usize,
    /// Whether some store is of anything but a vector that starts at the item's first id.
    pub has_shifted_store: bool,
    /// The size of the largest element that is accessed contiguously.
    pub widest_element: usize,
    pub loads: Set<ResourceId>,
    pub stores: Set<ResourceId>,
    pub has_loops: bool,
    pub has_16_bit_lanes: bool,
    /// Values of the launch that divide the id. The vector body bails out at each multiple, so they must be large.
    pub divisors: Vec<Op>,
    /// The tests of the id at which it bails out.
    pub borders: usize,
}

/// Why an attempt to vectorise ended.
enum Refusal {
    Unsuitable,
    /// This variable holds values that vary in different ways, so it must be a vector from its first store.
    Mixed(VariableId),
}

type Attempt<T> = Result<T, Refusal>;

struct Vectoriser<'w> {
    ir: &'w Builder,
    vectors: Vectors<'w>,
    /// The id of the first lane.
    first: ValueId,
    /// A break to this bails out.
    bail_out: Label,
    /// Whether memory may have been written, after which it is too late to bail out.
    has_written: bool,
    /// The lanes that run the current statement, under a branch that splits them.
    mask: Option<ValueId>,
    /// How many times an access counts.
    weight: usize,
    /// The counterparts of the scalar body's variables.
    variables: HashMap<VariableId, VariableCopy>,
    mixed: &'w HashSet<VariableId>,
    /// The variables that are also used outside the body.
    outer: &'w HashSet<VariableId>,
    labels: HashMap<Label, Label>,
    /// The conditions in scope that hold, since it has not bailed out.
    required: Vec<ValueId>,
    /// The addresses in scope that every lane has accessed.
    touched: Vec<Address>,
    /// Tests of the id on which the lanes were required to agree.
    border_tests: HashSet<ValueId>,
    costs: Costs,
}

/// The program with `lanes` ids an item, a power of two. Where it had an id along the last dimension, or a reduction's
/// linear id, it now has the number of a run of `lanes` ids. It tests its ids against the range itself.
pub fn vectorise(program: &Program, lanes: usize) -> Option<(Program, Costs)> {
    if !program.kind.is_range() || program.computed_values() > MOST_VALUES {
        return None;
    }
    let mut mixed = HashSet::new();
    loop {
        match attempt(program.clone(), lanes, &mixed) {
            Ok((vectorised, costs)) => {
                vectorised.validate_after("vectorising");
                return Some((vectorised, costs));
            }
            Err(Refusal::Mixed(variable)) if mixed.insert(variable) => {}
            Err(_) => return None,
        }
    }
}

/// The block that defines `value`, and the position of its `Let`.
fn find_definition(block: &mut Block, value: ValueId) -> Option<(&mut Block, usize)> {
    match block.iter().position(|statement| matches!(statement, Statement::Let(defined) if *defined == value)) {
        Some(at) => Some((block, at)),
        None => block.iter_mut().flat_map(Statement::blocks_mut).find_map(|inner| find_definition(inner, value)),
    }
}

/// `mixed` are the variables that earlier attempts found must be vectors.
fn attempt(mut program: Program, lanes: usize, mixed: &HashSet<VariableId>) -> Attempt<(Program, Costs)> {
    let [done, bail_out, each_lane, next_lane] = [(); 4].map(|()| program.labels.push(Destination));
    let mut entry = std::mem::take(&mut program.body);
    let id_loop = program.id_loop().cloned();
    let id = match &id_loop {
        Some(id_loop) => id_loop.linear_id,
        None => *program.ids.last().ok_or(Refusal::Unsuitable)?,
    };
    // The id keeps its handle, which is defined anew for each lane below, so the scalar body needs no change.
    let run_number = std::mem::replace(&mut program[id].op, Op::Counter);
    program[id].name = Some("id".into());
    let ir = Builder::new(program);

    let mut scalar_body = if id_loop.is_some() {
        let (block, at) = find_definition(&mut entry, id).ok_or(Refusal::Unsuitable)?;
        block.split_off(at + 1)
    } else {
        behind_range_test(&ir, std::mem::take(&mut entry))
    };
    retarget(&mut scalar_body, Label::ENTRY, next_lane);
    let scalar_body = vec![Statement::Labelled(next_lane, scalar_body)];
    let outer = variables_in(&ir.program(), &entry);

    ir.open();
    let first = ir.mul(ir.pure(Primitive::USIZE, run_number), ir.usize(lanes));
    ir.program_mut()[first].name = Some("first".into());
    let ids = LaneValues { variation: Variation::Linear, value: first, is_loop_variant: false };
    let mut vectoriser = Vectoriser {
        ir: &ir,
        vectors: Vectors { ir: &ir, lanes, values: HashMap::from([(id, ids)]) },
        first,
        bail_out,
        has_written: false,
        mask: None,
        weight: 1,
        variables: HashMap::new(),
        mixed,
        outer: &outer,
        labels: HashMap::new(),
        required: Vec::new(),
        touched: Vec::new(),
        border_tests: HashSet::new(),
        costs: Costs::default(),
    };
    let sums = vectoriser.split(id_loop.as_ref().map_or(&[], |id_loop| &id_loop.accumulators));
    ir.open();
    vectoriser.body_with_sums(&sums, &scalar_body)?;
    ir.push(Statement::Break(done));
    let vector_body = Statement::Labelled(bail_out, ir.close());
    let scalar_loop = vectoriser.for_each_lane(each_lane, id, scalar_body);
    ir.push(Statement::Labelled(done, vec![vector_body, scalar_loop]));
    let both_bodies = ir.close();

    if id_loop.is_some() {
        let is_id_loop =
            |statement: &mut Statement| statement.blocks_mut().any(|block| find_definition(block, id).is_some());
        let loop_at = entry.iter_mut().position(is_id_loop).ok_or(Refusal::Unsuitable)?;
        let (block, at) = find_definition(&mut entry, id).ok_or(Refusal::Unsuitable)?;
        block.truncate(at);
        block.extend(both_bodies);
        let start = vectoriser.start_sums(&sums);
        entry.splice(loop_at + 1..loop_at + 1, vectoriser.join_sums(&sums));
        entry.splice(loop_at..loop_at, start);
    } else {
        entry = both_bodies;
    }
    let costs = Costs { borders: vectoriser.border_tests.len() + vectoriser.costs.divisors.len(), ..vectoriser.costs };
    Ok((Program { body: entry, phase: Phase::Vectorised, ..ir.into_program() }, costs))
}

fn variables_in(program: &Program, block: &Block) -> HashSet<VariableId> {
    let mut variables = HashSet::new();
    walk(block, &mut |statement| variables.extend(statement.variable(program)));
    variables
}

impl Vectoriser<'_> {
    /// The loop that defines `id` as each lane's in turn, and runs the scalar body.
    fn for_each_lane(&self, label: Label, id: ValueId, scalar_body: Block) -> Statement {
        let ir = self.ir;
        let counter = ir.define(Primitive::USIZE, 1, Op::Counter);
        // With an addition here, LLVM keeps counters for this rare loop running through the vector body's.
        ir.program_mut()[id].op = Op::Binary(Binary::Or, self.first, counter);
        let counted = Some(Counted { counter, start: ir.usize(0), end: ir.usize(self.vectors.lanes) });
        let mut body = vec![Statement::Let(id)];
        body.extend(scalar_body);
        Statement::Loop { label, counted, unroll: Unroll::By(1), body }
    }
}
