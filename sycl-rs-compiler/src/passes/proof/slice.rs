//! The *program slice* that a proof looks at: the integers that decide a check, a branch, a loop or an index.
//! It is the same for every launch.

use super::interval::Interval;
use crate::ir::{
    Base, Binary, Block, BySite, ByValue, ByVariable, Class, Counted, Label, LaunchKind, Op, Primitive, Program, Query,
    SiteId, Statement, ValueId, VariableId, walk,
};
use crate::passes::version::deferred_checks;
use crate::set::Set;
use std::collections::HashMap;

/// How many operations may lie between scaling a variable and storing it, and between a counter and a shift by it.
const SCALING_DEPTH: usize = 2;
const SHIFT_COUNT_DEPTH: usize = 5;

/// A number that a launch gives the proof.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Given {
    /// A position among the captured leaves.
    Leaf(usize, Primitive),
    Query(Query),
}

/// What one loop does to the slice.
#[derive(Debug)]
pub(super) struct Loop {
    /// The followed variables that it stores to.
    pub changed: Vec<VariableId>,
    /// Those of them that it multiplies, divides or shifts.
    pub scaled: Vec<VariableId>,
    pub shifts_by_counter: bool,
    sites: Vec<SiteId>,
}

impl Loop {
    /// Whether to walk it round by round, which takes much longer than induction.
    pub fn is_worth_stepping(&self, doubtful: &BySite<bool>) -> bool {
        (self.shifts_by_counter || !self.scaled.is_empty()) && self.sites.iter().any(|&site| doubtful[site])
    }
}

#[derive(Debug)]
pub struct Slice {
    /// All that a proof depends on.
    pub givens: Vec<Given>,
    pub(super) values: ByValue<bool>,
    /// Which variables are followed. Only private scalars can be: no other item writes them.
    pub(super) variables: ByVariable<bool>,
    /// For an array that only ever holds constants, their range.
    pub(super) tables: ByVariable<Option<Interval>>,
    pub(super) loops: HashMap<Label, Loop>,
    /// The checks that a loop's [fast copy](crate::passes::version) may go past.
    pub(super) deferred: ByValue<bool>,
}

impl Slice {
    pub fn new(program: &Program) -> Self {
        let mut stored = program.variables.table(Vec::new());
        let mut wanted = Vec::new();
        program.walk(|statement| {
            if let Some((address, _)) = statement.access(program) {
                wanted.extend_from_slice(&address.index);
            }
            match *statement {
                Statement::Store(ref address, value) if let Base::Variable(at) = address.base => stored[at].push(value),
                Statement::Let(value) if let Op::Check { holds, .. } = program[value].op => {
                    wanted.extend([value, holds])
                }
                Statement::If(condition, ..) => wanted.push(condition),
                Statement::Loop { counted: Some(Counted { counter, start, end }), .. } => {
                    wanted.extend([counter, start, end])
                }
                _ => {}
            }
        });
        let mut slice = Self {
            givens: Vec::new(),
            values: program.values.table(false),
            variables: program.variables.table(false),
            tables: stored.enumerate().map(|(at, stored)| entries(program, at, stored)).collect(),
            loops: HashMap::new(),
            deferred: deferred_checks(program),
        };
        while let Some(value) = wanted.pop() {
            if program[value].ty.is_float() || std::mem::replace(&mut slice.values[value], true) {
                continue;
            }
            slice.givens.extend(given(program, value));
            match program[value].op {
                Op::Load(ref address) if let Base::Variable(at) = address.base => {
                    let variable = &program[at];
                    if variable.length.is_none() && matches!(variable.class, Class::Private | Class::Merge) {
                        slice.variables[at] = true;
                        wanted.append(&mut stored[at]);
                    }
                }
                Op::Load(_) | Op::Check { .. } | Op::Atomic(..) | Op::Collective(..) | Op::Promised(_) => {}
                ref op => op.for_each_operand(|operand| wanted.push(operand)),
            }
        }
        // The ids of an nd-range are related, so one that meets another needs all that relate them.
        for axis in (0..program.kind.dimensions()).filter(|_| matches!(program.kind, LaunchKind::NdRange(_))) {
            let has = |query: fn(usize) -> Query| slice.givens.contains(&Given::Query(query(axis)));
            if has(Query::GlobalId) && (has(Query::LocalId) || has(Query::GroupId)) {
                let parts = [Query::LocalId, Query::GroupId, Query::LocalRange].into_iter().filter(|&part| !has(part));
                slice.givens.extend(parts.map(|part| Given::Query(part(axis))).collect::<Vec<_>>());
            }
        }
        program.walk(|statement| {
            if let Statement::Loop { label, counted, ref body, .. } = *statement {
                slice.loops.insert(label, slice.summarise(program, counted, body));
            }
        });
        slice
    }

    fn summarise(&self, program: &Program, counted: Option<Counted>, body: &Block) -> Loop {
        let mut changed = Set::new();
        let mut scaled = Set::new();
        let mut shifts_by_counter = false;
        let mut sites = Vec::new();
        let loads = |value: ValueId, base| program[value].op.address().is_some_and(|address| address.base == base);
        walk(body, &mut |statement| match *statement {
            Statement::Store(ref address, value)
                if let Base::Variable(variable) = address.base
                    && self.variables[variable] =>
            {
                changed.insert(variable);
                let scales = |value: ValueId| match program[value].op {
                    Op::Binary(Binary::Mul, a, b) => loads(a, address.base) || loads(b, address.base),
                    Op::Binary(Binary::Div | Binary::Shl | Binary::Shr, a, _) => loads(a, address.base),
                    Op::Binary(Binary::Add, a, b) => loads(a, address.base) && loads(b, address.base),
                    _ => false,
                };
                if derives(program, value, SCALING_DEPTH, &scales) {
                    scaled.insert(variable);
                }
            }
            Statement::Let(value) if let Op::Binary(Binary::Shl | Binary::Shr, _, count) = program[value].op => {
                let is_counter = |value| counted.is_some_and(|counted| counted.counter == value);
                shifts_by_counter |= self.values[value] && derives(program, count, SHIFT_COUNT_DEPTH, &is_counter);
            }
            _ => sites.extend(statement.site(program)),
        });
        Loop { sites, changed: changed.into_iter().collect(), scaled: scaled.into_iter().collect(), shifts_by_counter }
    }
}

pub(super) fn given(program: &Program, value: ValueId) -> Option<Given> {
    match program[value].op {
        Op::Parameter(at) => Some(Given::Leaf(program[at].leaves[0], program[value].ty)),
        Op::Query(query) => Some(Given::Query(query)),
        _ => None,
    }
}

/// Whether a value passes the test, or is at most `depth` operations from one that does.
fn derives(program: &Program, value: ValueId, depth: usize, test: &impl Fn(ValueId) -> bool) -> bool {
    let mut found = test(value);
    if depth > 0 && program[value].op.address().is_none() {
        program[value].op.for_each_operand(|operand| found = found || derives(program, operand, depth - 1, test));
    }
    found
}

/// The range of an array's entries, if they are all constants. Zero is among them,
/// which is what a skipped load gives.
fn entries(program: &Program, variable: VariableId, stored: &[ValueId]) -> Option<Interval> {
    let variable = &program[variable];
    let include = |range: Interval, entry: Option<i128>| Some(range.hull(Interval::exactly(entry?)));
    match &variable.class {
        _ if variable.ty.is_float() => None,
        Class::Constant(leaves) => {
            leaves.iter().map(|&leaf| Some(variable.ty.integer_in(leaf))).try_fold(Interval::exactly(0), include)
        }
        Class::Private if variable.length.is_some() => {
            stored.iter().map(|&value| program.as_integer(value)).try_fold(Interval::exactly(0), include)
        }
        _ => None,
    }
}
