//! Finds how each value varies between neighbouring items, and which branches and loops need masks when a block of items
//! runs in step.
//!
//! In `a[[y, k]] * b[[k, x]]`, where `k` counts a loop, the first address is uniform along `x` and the second consecutive.
//! So a row of items needs one number of `a` and one run of `b`, where a single class for both dimensions would gather both.
//!
//! Unlike [`uniformity`](super::uniformity), this speaks only of the items that are active together. The counter of a loop
//! inside a divergent branch is uniform here.
//!
//! A value that is uniform along every axis is sure to be. The other classes are advice: `x % n` counts as consecutive,
//! though it has a border.

use crate::ir::{
    Address, Base, Binary, ByValue, ByVariable, Class, Collective, Label, Op, Primitive, Program, Query, Statement,
    Step, Team, ValueId, VariableId,
};
use std::collections::{HashMap, HashSet};

/// How a value changes from an item to its neighbour along one axis.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Trend {
    #[default]
    Uniform,
    /// It grows by one.
    Consecutive,
    /// It changes by the same amount everywhere.
    Linear,
    Varying,
}

/// A trend for each axis of the launch, aligned to the right. The last is the one along which items lie in a row.
pub type Trends = [Trend; 3];

const UNIFORM: Trends = [Trend::Uniform; 3];
const VARYING: Trends = [Trend::Varying; 3];

#[derive(Debug, Default)]
pub struct Variance {
    pub values: ByValue<Trends>,
    /// What is stored in each, once anything is.
    variables: ByVariable<Trends>,
    /// The loops and labelled blocks that some items leave before others, each with the worst trend that decides it.
    pub divergent: HashMap<Label, Trend>,
    /// The stores that need a mask, because items that are waiting elsewhere still need what the variable holds.
    masked_stores: HashSet<(VariableId, ValueId)>,
}

impl Variance {
    pub fn of(program: &Program) -> Self {
        Self::from_ids(program, program.values.map(|value| initial(program, &value.op)))
    }

    /// For items that run in step only with others of their row.
    pub fn within_rows(program: &Program) -> Self {
        let along_row = |op: &Op| [Trend::Uniform, Trend::Uniform, initial(program, op)[2]];
        Self::from_ids(program, program.values.map(|value| along_row(&value.op)))
    }

    fn from_ids(program: &Program, values: ByValue<Trends>) -> Self {
        let mut analysis = Analysis {
            program,
            result: Self { values, variables: program.variables.table(UNIFORM), ..Self::default() },
            homes: find_homes(program),
            has_store: program.variables.table(false),
            labels: HashMap::new(),
            changed: true,
        };
        while std::mem::take(&mut analysis.changed) {
            analysis.has_store = program.variables.table(false);
            for entry in program.entries() {
                analysis.labels.insert(Label::ENTRY, 0);
                analysis.block(entry, Path { depth: 1, ..Path::default() });
            }
        }
        analysis.result
    }

    pub fn is_uniform(&self, value: ValueId) -> bool {
        self.values[value] == UNIFORM
    }

    pub fn holds_uniform(&self, variable: VariableId) -> bool {
        self.variables[variable] == UNIFORM
    }

    pub fn needs_mask(&self, variable: VariableId, stored: ValueId) -> bool {
        self.masked_stores.contains(&(variable, stored))
    }

    /// How the element that an address names changes along a row of items.
    pub fn along_row(&self, address: &Address) -> Trend {
        let mut trend = Trend::Uniform;
        for (position, &index) in address.index.iter().enumerate() {
            let own = self.values[index][2];
            let is_last = position + 1 == address.index.len();
            trend = sum(trend, if is_last && address.path.is_empty() { own } else { scaled(own) });
        }
        for step in &address.path {
            if let Step::Element(index) | Step::Lane(index) = *step {
                trend = sum(trend, scaled(self.values[index][2]));
            }
        }
        trend
    }
}

fn initial(program: &Program, op: &Op) -> Trends {
    let Op::Query(query) = *op else { return UNIFORM };
    match query {
        Query::GlobalId(dimension) | Query::LocalId(dimension) => {
            let mut trends = UNIFORM;
            trends[3 - program.kind.dimensions() + dimension] = Trend::Consecutive;
            trends
        }
        Query::LocalLinearId | Query::SubGroupLocalId => [Trend::Linear, Trend::Linear, Trend::Consecutive],
        Query::SubGroupId | Query::SubGroupSize => [Trend::Linear; 3],
        _ => UNIFORM,
    }
}

/// The trend of a variable that is sometimes one and sometimes the other.
fn either(a: Trend, b: Trend) -> Trend {
    if a == b { a } else { a.max(b).max(Trend::Linear) }
}

fn sum(a: Trend, b: Trend) -> Trend {
    if a.min(b) == Trend::Uniform { a.max(b) } else { a.max(b).max(Trend::Linear) }
}

fn scaled(trend: Trend) -> Trend {
    if trend == Trend::Consecutive { Trend::Linear } else { trend }
}

fn scrambled(trend: Trend) -> Trend {
    if trend == Trend::Uniform { trend } else { Trend::Varying }
}

fn of_integers(op: Binary, a: Trend, b: Trend) -> Trend {
    match op {
        Binary::Add => sum(a, b),
        Binary::Sub => sum(a, scaled(b)),
        Binary::Mul | Binary::Shl | Binary::Div | Binary::Shr if a.min(b) == Trend::Uniform => scaled(a.max(b)),
        Binary::Rem | Binary::And | Binary::Min | Binary::Max if a.min(b) == Trend::Uniform => a.max(b),
        // It changes once along a row.
        _ if op.compares() => scaled(a.max(b)),
        _ => scrambled(a.max(b)),
    }
}

fn combine(a: Trends, b: Trends, rule: impl Fn(Trend, Trend) -> Trend) -> Trends {
    [0, 1, 2].map(|axis| rule(a[axis], b[axis]))
}

fn worst(trends: Trends) -> Trend {
    trends[0].max(trends[1]).max(trends[2])
}

/// The depth of each variable's home: the innermost block that holds all its accesses.
fn find_homes(program: &Program) -> ByVariable<usize> {
    /// `path` names the blocks around this one by their addresses.
    fn visit(
        program: &Program,
        block: &Vec<Statement>,
        path: &mut Vec<usize>,
        homes: &mut ByVariable<Option<Vec<usize>>>,
    ) {
        path.push(std::ptr::from_ref(block).addr());
        for statement in block {
            if let Some(variable) = statement.variable(program) {
                let home = homes[variable].get_or_insert_with(|| path.clone());
                let shared = home.iter().zip(&*path).take_while(|(a, b)| a == b).count();
                home.truncate(shared);
            }
            for inner in statement.blocks() {
                visit(program, inner, path, homes);
            }
        }
        path.pop();
    }

    let mut homes = program.variables.table(None);
    for entry in program.entries() {
        visit(program, entry, &mut Vec::new(), &mut homes);
    }
    homes.map(|home| home.as_ref().map_or(0, Vec::len))
}

/// Where a block lies. An entry has depth 1.
#[derive(Clone, Copy, Default)]
struct Path {
    depth: usize,
    /// The depth of the innermost block in which inactive items will go on, or 0.
    waiting: usize,
    /// The worst trend of the branches that left them there.
    parted_by: Trend,
    /// The depth of the innermost block that holds a loop around this one, or 0.
    around_loop: usize,
}

struct Analysis<'p> {
    program: &'p Program,
    result: Variance,
    homes: ByVariable<usize>,
    /// Whether this walk has met a store to it.
    has_store: ByVariable<bool>,
    /// The depth of the block that holds each label's statement.
    labels: HashMap<Label, usize>,
    /// Whether the program must be walked again.
    changed: bool,
}

impl Analysis<'_> {
    fn block(&mut self, block: &[Statement], path: Path) {
        for statement in block {
            self.statement(statement, path);
        }
    }

    fn statement(&mut self, statement: &Statement, path: Path) {
        let mut inner = Path { depth: path.depth + 1, ..path };
        match *statement {
            Statement::Let(value) => self.result.values[value] = self.evaluate(value),
            Statement::Store(ref address, value) => {
                if let Base::Variable(variable) = address.base {
                    self.store(variable, address, value, path);
                }
            }
            Statement::If(condition, ..) if !self.result.is_uniform(condition) => {
                inner.waiting = path.depth;
                inner.parted_by = path.parted_by.max(worst(self.result.values[condition]));
            }
            Statement::Loop { label, counted, .. } => {
                if let Some(counted) = counted {
                    let start = self.result.values[counted.start];
                    self.result.values[counted.counter] = start;
                    self.diverge(label, worst(start).max(worst(self.result.values[counted.end])));
                }
                inner.around_loop = path.depth;
                self.enter(label, path.depth, &mut inner);
            }
            Statement::Labelled(label, _) => self.enter(label, path.depth, &mut inner),
            Statement::Break(label) if path.waiting > self.labels[&label] => self.diverge(label, path.parted_by),
            _ => {}
        }
        for block in statement.blocks() {
            self.block(block, inner);
        }
    }

    fn enter(&mut self, label: Label, depth: usize, inner: &mut Path) {
        self.labels.insert(label, depth);
        if let Some(&trend) = self.result.divergent.get(&label) {
            inner.waiting = depth;
            inner.parted_by = trend;
        }
    }

    fn diverge(&mut self, label: Label, by: Trend) {
        if by > self.result.divergent.get(&label).copied().unwrap_or_default() {
            self.result.divergent.insert(label, by);
            self.changed = true;
        }
    }

    fn store(&mut self, variable: VariableId, address: &Address, value: ValueId, path: Path) {
        let home = self.homes[variable];
        let is_first_in_text = !std::mem::replace(&mut self.has_store[variable], true);
        let holds_nothing_yet = is_first_in_text && path.around_loop < home && address.index.is_empty();
        let mut trends = self.result.values[value];
        address.for_each_operand(|operand| {
            trends = combine(trends, self.result.values[operand].map(scrambled), Trend::max)
        });
        if path.waiting >= home && !holds_nothing_yet {
            self.result.masked_stores.insert((variable, value));
            trends = VARYING;
        }
        let old = self.result.variables[variable];
        // Before any store a variable counts as uniform, which must not make a consecutive one linear.
        let new = combine(old, trends, if is_first_in_text { Trend::max } else { either });
        self.result.variables[variable] = new;
        self.changed |= new != old;
    }

    fn evaluate(&self, value: ValueId) -> Trends {
        let values = &self.result.values;
        let definition = &self.program[value];
        let mut operands = UNIFORM;
        definition.op.for_each_operand(|operand| operands = combine(operands, values[operand], Trend::max));
        match definition.op {
            Op::Binary(op, a, b) if self.program[a].ty.is_integer() => {
                combine(values[a], values[b], |a, b| of_integers(op, a, b))
            }
            Op::Cast(a) if self.program[a].ty.is_integer() && definition.ty.is_integer() => operands,
            Op::Binary(_, a, _) | Op::Not(a) if self.program[a].ty == Primitive::Bool => operands,
            Op::Uniform(..) | Op::Agreed(..) | Op::Select(..) => operands,
            // An item that goes on has passed it.
            Op::Check { .. } | Op::Promised(_) | Op::LaunchFailed => UNIFORM,
            Op::Collective(Team::Group, Collective::Reduce(_) | Collective::Broadcast, ..) => UNIFORM,
            Op::Collective(..) | Op::Atomic(..) => VARYING,
            Op::Load(ref address) if let Some(variable) = self.private(address) => {
                combine(self.result.variables[variable], operands.map(scrambled), Trend::max)
            }
            _ => operands.map(scrambled),
        }
    }

    fn private(&self, address: &Address) -> Option<VariableId> {
        address.variable().filter(|&variable| matches!(self.program[variable].class, Class::Private | Class::Merge))
    }
}
