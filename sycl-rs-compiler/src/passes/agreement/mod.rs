//! Finds the values on which the items of one launch agree, though they are computed from an item's own id.
//!
//! [`uniformity`](super::uniformity) knows no launch, so to it `global_id / 32` and `global_id < n` differ between items.
//! With groups of 256 the first is the same in each sub-group, and with `n` equal to the range the second is always true.
//! This pass evaluates such integers as [spreads](spread), and [`mark`] writes what it found into the program.
//!
//! Only values that depend on nothing but ids, sizes, captures and uniform counters are evaluated.

mod spread;

use super::proof::{Given, Interval};
use crate::Arguments;
use crate::ir::{
    Base, Binary, ByValue, Collective, Counted, Definition, Op, Primitive, Program, Query, Statement, Team, ValueId,
};
use spread::{Evaluated, Spread};

/// The offsets that are computed for one launch. Past that, nothing more is learnt.
const MOST_OFFSETS: usize = 1 << 22;

/// What holds of one value in a launch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Agreement {
    /// It is this condition for every item.
    Always(bool),
    /// The items of each team have the same.
    Within(Team),
}

pub type Fact = (ValueId, Agreement);

/// The facts of a launch that the analysis of uniformity could not derive from other facts.
pub fn find(program: &Program, arguments: &Arguments) -> Vec<Fact> {
    let mut finder = Finder {
        program,
        arguments,
        deciding: deciding_values(program),
        spreads: program.values.table(None),
        teams: program.values.table(None),
        offsets: 0,
        facts: Vec::new(),
    };
    for (value, definition) in program.values.enumerate() {
        if definition.op.is_global() {
            finder.define(value);
        }
    }
    program.walk(|statement| match *statement {
        Statement::Let(value) => finder.define(value),
        Statement::Loop { counted: Some(counted), .. } => finder.count(counted),
        _ => {}
    });
    finder.facts
}

/// The captures and extents on which some facts rest. They also rest on the launch's range.
pub fn givens(program: &Program, facts: &[Fact]) -> Vec<Given> {
    let mut bounds = program.values.table(None);
    program.walk(|statement| {
        if let Statement::Loop { counted: Some(counted), .. } = *statement {
            bounds[counted.counter] = Some([counted.start, counted.end]);
        }
    });
    let mut wanted = Vec::from_iter(facts.iter().map(|&(value, _)| value));
    let mut seen = program.values.table(false);
    let mut givens = Vec::new();
    while let Some(value) = wanted.pop() {
        if std::mem::replace(&mut seen[value], true) {
            continue;
        }
        match program[value].op {
            Op::Parameter(at) => givens.push(Given::Leaf(program[at].leaves[0], program[value].ty)),
            Op::Query(query @ Query::Extent { .. }) => givens.push(Given::Query(query)),
            Op::Counter => wanted.extend(bounds[value].into_iter().flatten()),
            ref op => op.for_each_operand(|operand| wanted.push(operand)),
        }
    }
    givens
}

/// What a launch gives for one of the [`givens`], if it is known before the launch.
pub fn number_of(program: &Program, given: Given, arguments: &Arguments) -> Option<i128> {
    match given {
        Given::Leaf(leaf, ty) => (!ty.is_float()).then(|| ty.integer_in(arguments.leaves[leaf])),
        Given::Query(Query::Extent { resource, dimension }) => {
            Some(arguments.extent(&program[resource], dimension)? as i128)
        }
        Given::Query(_) => None,
    }
}

/// The program for the launches in which these facts hold. Each use of a value goes through an [`Op::Uniform`].
pub fn mark(program: &Program, facts: &[Fact]) -> Program {
    let mut marked = program.clone();
    let mut stand_ins: ByValue<Option<ValueId>> = program.values.table(None);
    let mut at_entry = Vec::new();
    for &(value, agreement) in facts {
        let op = match agreement {
            Agreement::Always(true) => Op::Uniform(Team::Group, ValueId::TRUE),
            Agreement::Always(false) => Op::Uniform(Team::Group, ValueId::FALSE),
            Agreement::Within(team) => Op::Uniform(team, value),
        };
        let stand_in = marked.values.push(Definition { ty: program[value].ty, lanes: 1, op, name: None });
        stand_ins[value] = Some(stand_in);
        if program[value].op.is_global() {
            at_entry.push(Statement::Let(stand_in));
        }
    }
    let body = std::mem::take(&mut marked.body);
    at_entry.extend(substitute(&mut marked, body, &stand_ins));
    marked.body = at_entry;
    marked
}

fn substitute(program: &mut Program, block: Vec<Statement>, stand_ins: &ByValue<Option<ValueId>>) -> Vec<Statement> {
    let mut substituted = Vec::new();
    for mut statement in block {
        statement.rewrite(program, &|value| stand_ins[value].unwrap_or(value));
        let follower = if let Statement::Let(value) = statement { stand_ins[value] } else { None };
        for inner in statement.blocks_mut() {
            *inner = substitute(program, std::mem::take(inner), stand_ins);
        }
        substituted.push(statement);
        substituted.extend(follower.map(Statement::Let));
    }
    substituted
}

/// The values that lead to a branch, to a loop's bounds, to a broadcast's source or to what a team must agree on.
fn deciding_values(program: &Program) -> ByValue<bool> {
    let mut stored = program.variables.table(Vec::new());
    let mut wanted = Vec::new();
    program.walk(|statement| match *statement {
        Statement::Store(ref address, _) if let Base::Variable(variable) = address.base => {
            statement.for_each_operand(program, |operand| stored[variable].push(operand));
        }
        Statement::If(..) | Statement::Loop { .. } => {
            statement.for_each_operand(program, |operand| wanted.push(operand))
        }
        Statement::Let(value) if let Op::Agreed(_, agreed, _) = program[value].op => wanted.push(agreed),
        Statement::Let(value) if let Op::Collective(_, Collective::Broadcast, operands, _) = &program[value].op => {
            wanted.push(operands[1]);
        }
        _ => {}
    });
    let mut deciding = program.values.table(false);
    while let Some(value) = wanted.pop() {
        if std::mem::replace(&mut deciding[value], true) {
            continue;
        }
        let op = &program[value].op;
        op.for_each_operand(|operand| wanted.push(operand));
        if let Some(variable) = op.address().and_then(|address| address.variable()) {
            wanted.append(&mut stored[variable]);
        }
    }
    deciding
}

struct Finder<'a> {
    program: &'a Program,
    arguments: &'a Arguments,
    deciding: ByValue<bool>,
    spreads: ByValue<Option<Spread>>,
    /// The largest team that is known to agree on each value.
    teams: ByValue<Option<Team>>,
    /// How many have been computed.
    offsets: usize,
    facts: Vec<Fact>,
}

impl Finder<'_> {
    fn define(&mut self, value: ValueId) {
        let definition = &self.program[value];
        if !self.deciding[value] || definition.ty.is_float() || definition.lanes > 1 || self.offsets > MOST_OFFSETS {
            return;
        }
        let Some(Evaluated { spread, classes }) = self.evaluate(value) else { return };
        self.offsets += classes.len();
        let team = spread::agreeing_team(&classes, self.program.options.sub_group_size);
        let is_group_uniform = team == Some(Team::Group);
        let unknown = || is_group_uniform.then(|| Spread::uniform(Interval::of(definition.ty)));
        if let Some(team) = team.filter(|&team| self.is_news(value, team)) {
            let truth = spread.as_ref().and_then(Spread::constant).filter(|_| definition.ty == Primitive::Bool);
            self.facts.push((value, truth.map_or(Agreement::Within(team), |truth| Agreement::Always(truth != 0))));
        }
        self.spreads[value] = spread.or_else(unknown);
        self.teams[value] = team;
    }

    /// Whether a larger team agrees on a value than on its operands.
    fn is_news(&self, value: ValueId, team: Team) -> bool {
        let mut teams = Vec::new();
        match self.program[value].op {
            Op::Query(query) => teams.push(query.agreed_by()),
            ref op => op.for_each_operand(|operand| teams.push(self.teams[operand])),
        }
        teams.contains(&None) || team == Team::Group && teams.contains(&Some(Team::SubGroup))
    }

    /// Items that start at the same count have the same in each round.
    fn count(&mut self, Counted { counter, start, end }: Counted) {
        let (Some(first), Some(end)) = (&self.spreads[start], &self.spreads[end]) else { return };
        if self.teams[start] == Some(Team::Group) {
            let low = first.range().low;
            self.spreads[counter] = Some(Spread::uniform(Interval { low, high: low.max(end.range().high - 1) }));
            self.teams[counter] = Some(Team::Group);
        }
    }

    fn evaluate(&self, value: ValueId) -> Option<Evaluated> {
        let program = self.program;
        let ty = program[value].ty;
        let of = |operand: ValueId| self.spreads[operand].as_ref();
        let given = |given| number_of(program, given, self.arguments).map(Spread::exactly);
        let spread = match program[value].op {
            Op::Constant(_) => Spread::exactly(program.as_integer(value)?),
            Op::Parameter(at) => given(Given::Leaf(program[at].leaves[0], ty))?,
            Op::Query(query @ Query::Extent { .. }) => given(Given::Query(query))?,
            Op::Query(query) => self.answer(query)?,
            Op::Cast(operand) | Op::Agreed(_, operand, _) | Op::Check { holds: operand, .. } => of(operand)?.clone(),
            Op::Not(operand) if ty == Primitive::Bool => {
                return spread::apply(Binary::Eq, of(operand)?, &Spread::exactly(0), ty);
            }
            Op::Binary(op, a, b) => return spread::apply(op, of(a)?, of(b)?, ty),
            Op::Fits(op, a, b) => {
                let exact = spread::exact(op, of(a)?, of(b)?)?;
                exact.range().within(Interval::of(program[a].ty)).then(|| Spread::exactly(1))?
            }
            Op::Select(condition, a, b) => Spread::select(of(condition)?, of(a), of(b))?,
            _ => return None,
        };
        Evaluated::within(spread, ty)
    }

    fn answer(&self, query: Query) -> Option<Spread> {
        let space = &self.arguments.space;
        let sides = space.local.map(|side| side.max(1));
        let size: usize = sides.iter().product();
        let width = self.program.options.sub_group_size;
        let groups = space.groups();
        let exactly = |number: usize| Spread::exactly(number as i128);
        let each = |number: &dyn Fn(usize) -> usize| Spread::of_items((0..size).map(|item| number(item) as i128));
        let local_id = |axis: usize| each(&|item| item / sides[axis + 1..].iter().product::<usize>() % sides[axis]);
        Some(match query {
            Query::Range(axis) => exactly(space.global[axis]),
            Query::GlobalId(axis) => {
                let group = Spread::uniform(Interval::below(groups[axis]));
                let first = spread::exact(Binary::Mul, &group, &exactly(sides[axis]))?;
                spread::exact(Binary::Add, &first, &local_id(axis))?
            }
            Query::LocalId(axis) => local_id(axis),
            Query::LocalRange(axis) => exactly(sides[axis]),
            Query::GroupId(axis) => Spread::uniform(Interval::below(groups[axis])),
            Query::GroupRange(axis) => exactly(groups[axis]),
            Query::LocalLinearId => each(&|item| item),
            Query::GroupSize => exactly(size),
            Query::GroupLinearId => Spread::uniform(Interval::below(space.items() / size)),
            Query::SubGroupMaxSize => exactly(width),
            Query::SubGroupCount => exactly(size.div_ceil(width)),
            Query::SubGroupId => each(&|item| item / width),
            Query::SubGroupLocalId => each(&|item| item % width),
            Query::SubGroupSize => each(&|item| width.min(size - item / width * width)),
            Query::Extent { .. } | Query::IdsPerItem | Query::HasWarpgroups => return None,
        })
    }
}
