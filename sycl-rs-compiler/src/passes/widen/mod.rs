//! Gives one item several consecutive ids, its *lanes*, and computes them together in vectors.
//!
//! The wide copy of the body assumes that the lanes take one path and do not fault. Where that fails, as at a border
//! or the end of the range, it *gives up*, and the original body runs for each lane in turn. So it may give up only
//! until its first write to memory; a body that would have to later is not widened. The ids of a range have no order
//! between them, so running them in step needs no other condition.
//!
//! It runs on a program whose faults are resolved.

mod flow;
mod memory;
mod values;

pub use values::RUNS_PER_ROW;

use crate::ir::{
    Accumulator, Address, Base, Binary, Block, Builder, Counted, Destination, Label, Op, Phase, Primitive, Program,
    Query, ResourceId, Statement, Unroll, ValueId, VariableId, retarget, walk,
};
use crate::set::Set;
use std::collections::{HashMap, HashSet};

/// A larger body would spill its vectors, and take long to build.
const MOST_VALUES: usize = 2000;

/// What the wide copy does, for judging whether it pays.
#[derive(Clone, Debug, Default)]
pub struct Survey {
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
    /// Values of the launch that divide the id. The copy gives up at each multiple, so they must be large.
    pub divisors: Vec<Op>,
}

/// How a value differs between the lanes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Kind {
    /// Not at all.
    Uniform,
    /// By the lane's number, with wrapping. The scalar is the first lane's.
    Linear,
    /// In any way. It is a vector, in which a `bool` is an `i32` of all ones or all zeros.
    Varying,
}

#[derive(Clone, Copy, Debug)]
struct Wide {
    kind: Kind,
    value: ValueId,
    /// Whether a long loop moves it. A comparison with it may split every item's lanes at some point.
    roams: bool,
}

enum Stop {
    Unsuitable,
    /// This variable holds more than one kind of value, so it must be a vector from its first store.
    Mixed(VariableId),
}

type Widened<T> = Result<T, Stop>;

struct Widener<'w> {
    ir: &'w Builder,
    lanes: usize,
    /// The id of the first lane.
    first: ValueId,
    /// Breaking out of this gives up.
    attempt: Label,
    has_written: bool,
    /// The lanes that run the current statement, under a branch that splits them.
    mask: Option<ValueId>,
    /// How many times an access counts.
    weight: usize,
    values: HashMap<ValueId, Wide>,
    /// For each variable of the original, its copy and what it holds.
    variables: HashMap<VariableId, (VariableId, Wide)>,
    mixed: &'w HashSet<VariableId>,
    /// The variables that are also used outside the body.
    outer: &'w HashSet<VariableId>,
    labels: HashMap<Label, Label>,
    /// In scope: conditions that the copy has required, and places that every lane has touched.
    required: Vec<ValueId>,
    touched: Vec<Address>,
    /// Tests of the id on which the lanes were required to agree.
    border_tests: HashSet<ValueId>,
    survey: Survey,
}

/// The program with `lanes` ids an item, a power of two. Where it had an id along the last dimension, or a reduction's
/// linear id, it now has the number of a run of `lanes` ids. It tests its ids against the range itself.
pub fn widen(program: &Program, lanes: usize) -> Option<(Program, Survey)> {
    if !program.kind.is_range() || program.values.len() > MOST_VALUES {
        return None;
    }
    let mut mixed = HashSet::new();
    loop {
        match attempt(program.clone(), lanes, &mixed) {
            Ok((widened, survey)) => {
                widened.validate_after("vectorising");
                return Some((widened, survey));
            }
            Err(Stop::Mixed(variable)) if mixed.insert(variable) => {}
            Err(_) => return None,
        }
    }
}

/// The block that defines `value`, and the position of its `Let`.
fn home(block: &mut Block, value: ValueId) -> Option<(&mut Block, usize)> {
    match block.iter().position(|statement| matches!(statement, Statement::Let(defined) if *defined == value)) {
        Some(at) => Some((block, at)),
        None => block.iter_mut().flat_map(Statement::blocks_mut).find_map(|inner| home(inner, value)),
    }
}

fn attempt(mut program: Program, lanes: usize, mixed: &HashSet<VariableId>) -> Widened<(Program, Survey)> {
    let [done, attempt, each, round] = [(); 4].map(|()| program.labels.push(Destination));
    let mut entry = std::mem::take(&mut program.body);
    let ids = program.ids.clone();
    let (id, accumulators) = match program.id_loop() {
        Some(id_loop) => (id_loop.linear_id, id_loop.accumulators.clone()),
        None => (*ids.last().ok_or(Stop::Unsuitable)?, Vec::new()),
    };
    // The id keeps its value, which is defined anew for each lane below, so the original body needs no change.
    let source = std::mem::replace(&mut program[id].op, Op::Counter);
    program[id].name = Some("id".into());
    let ir = Builder::new(program);

    let mut body = if source.is_global() {
        ir.open();
        let inside = ir.all(ids.iter().enumerate().map(|(axis, &id)| ir.lt(id, ir.query(Query::Range(axis)))));
        ir.push(Statement::If(inside, std::mem::take(&mut entry), Block::new()));
        ir.close()
    } else {
        home(&mut entry, id).map(|(block, at)| block.split_off(at + 1)).ok_or(Stop::Unsuitable)?
    };
    retarget(&mut body, Label::ENTRY, round);
    let body = vec![Statement::Labelled(round, body)];
    let mut outer = HashSet::new();
    walk(&entry, &mut |statement| {
        if let Some((&Address { base: Base::Variable(variable), .. }, _)) = statement.access(&ir.program()) {
            outer.insert(variable);
        }
    });

    ir.open();
    let first = ir.mul(ir.pure(Primitive::USIZE, source), ir.usize(lanes));
    ir.program_mut()[first].name = Some("first".into());
    let mut widener = Widener {
        ir: &ir,
        lanes,
        first,
        attempt,
        has_written: false,
        mask: None,
        weight: 1,
        values: HashMap::from([(id, Wide { kind: Kind::Linear, value: first, roams: false })]),
        variables: HashMap::new(),
        mixed,
        outer: &outer,
        labels: HashMap::new(),
        required: Vec::new(),
        touched: Vec::new(),
        border_tests: HashSet::new(),
        survey: Survey::default(),
    };
    let sums: Vec<_> = accumulators
        .iter()
        .map(|&Accumulator { variable, op }| (variable, op, widener.vector_like(variable)))
        .collect();
    ir.open();
    widener.with_sums(&sums, &body)?;
    ir.push(Statement::Break(done));
    let wide = Statement::Labelled(attempt, ir.close());
    ir.open();
    ir.push(wide);
    // With an addition here, LLVM keeps counters for this rare loop running through the wide copy's.
    let counter = ir.define(Primitive::USIZE, 1, Op::Counter);
    ir.program_mut()[id].op = Op::Binary(Binary::Or, first, counter);
    let counted = Some(Counted { counter, start: ir.usize(0), end: ir.usize(lanes) });
    let body = [vec![Statement::Let(id)], body].concat();
    ir.push(Statement::Loop { label: each, counted, unroll: Unroll::By(1), body });
    let both = Statement::Labelled(done, ir.close());
    ir.push(both);
    let item = ir.close();

    if entry.is_empty() {
        entry = item;
    } else {
        let is_its_loop = |statement: &mut Statement| statement.blocks_mut().any(|block| home(block, id).is_some());
        let at = entry.iter_mut().position(is_its_loop).ok_or(Stop::Unsuitable)?;
        home(&mut entry, id).into_iter().for_each(|(block, at)| drop(block.splice(at.., item.clone())));
        let [before, after] = widener.around_sums(&sums);
        entry.splice(at + 1..at + 1, after);
        entry.splice(at..at, before);
    }
    let survey = widener.survey;
    Ok((Program { body: entry, phase: Phase::Vectorised, ..ir.into_program() }, survey))
}

/// A reduction's partial result, how it is joined, and the vector that holds one more for each lane.
type Sum = (VariableId, Binary, VariableId);

impl Widener<'_> {
    /// Widens the body. It joins its values into copies of the sums, which count only if it does not give up.
    fn with_sums(&mut self, sums: &[Sum], body: &Block) -> Widened<()> {
        for &(partial, _, sum) in sums {
            let (copy, value) = (self.vector_like(partial), self.ir.get(sum));
            self.ir.set(copy, value);
            self.variables.insert(partial, (copy, Wide { kind: Kind::Varying, value, roams: true }));
        }
        self.statements(body)?;
        sums.iter().for_each(|&(partial, _, sum)| self.ir.set(sum, self.ir.get(self.variables[&partial].0)));
        Ok(())
    }

    /// The code that starts each lane's sum as the identity, which the partial result holds, and that joins them to it.
    fn around_sums(&self, sums: &[Sum]) -> [Block; 2] {
        let ir = self.ir;
        ir.open();
        sums.iter().for_each(|&(partial, _, sum)| ir.set(sum, self.splat(ir.get(partial))));
        let before = ir.close();
        ir.open();
        for &(partial, op, sum) in sums {
            let all = self.ir.get(sum);
            let mut parts: Vec<_> = (0..self.lanes).map(|lane| ir.pure(ir.ty(all), Op::Lane(all, lane))).collect();
            while parts.len() > 1 {
                parts = parts.chunks(2).map(|pair| ir.binary(op, pair[0], pair[1])).collect();
            }
            ir.set(partial, ir.binary(op, ir.get(partial), parts[0]));
        }
        [before, ir.close()]
    }
}
