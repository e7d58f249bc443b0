//! Gives a loop that keeps checks a *fast copy* without them. An exit from a loop stops a driver from unrolling or vectorising
//! it, and from overlapping its loads.
//!
//! A check of the counter is *hoisted*: it is tested for the first and the last round, before the loop. In a loop that only
//! reads memory, any other is *deferred*: the round goes on with the access moved to the first element, and the failure is
//! remembered. If either kind fails, the *exact copy* runs from the start, and reports the fault as if it were the only copy.
//!
//! ```text
//! for k in first..end {               all_hold = false
//!     check k < len(columns)          if end - 1 < len(columns) {
//!     column = columns[k]                 all_hold = true; before = sum
//!     check column < len(x)               for k in first..end {
//!     sum += x[column]                        column = columns[k]
//! }                                           all_hold &= column < len(x)
//!                                             sum += x[if column < len(x) { column } else { 0 }]
//!                                         }
//!                                         if !all_hold { sum = before }
//!                                     }
//!                                     if !all_hold { the loop as it was }
//! ```
//!
//! The fast copy keeps the loop's values, and so what a proof knows of them. That proof must not assume a deferred check.

mod copy;
mod survey;

pub use survey::deferred_checks;

use super::uniformity::Uniformity;
use crate::ir::{
    Address, Base, Binary, Block, Builder, BySite, ByVariable, Counted, Label, Op, Primitive, Program, Query,
    Statement, Step, Unroll, ValueId, VariableId,
};
use std::collections::{HashMap, HashSet};
use survey::{Slope, Survey};

/// A longer loop reports its fault at once, so that a wild bound cannot keep a device busy.
const MOST_DEFERRED_ROUNDS: i128 = 1 << 20;

/// For launches that can reach only the given sites. The uniformity is that of the new program's loops too.
pub fn version_loops(program: &Program, reachable: &BySite<bool>, uniformity: &Uniformity) -> (Program, Uniformity) {
    let mut versioner = Versioner {
        old: program,
        ir: Builder::new(program.clone()),
        reachable,
        accesses: program.variable_accesses(),
        uniformity: uniformity.clone(),
    };
    let entries = Vec::from_iter(program.entries().map(|entry| versioner.block(entry)));
    let mut versioned = versioner.ir.into_program();
    versioned.set_entries(entries);
    versioned.validate_after("versioning loops");
    (versioned, versioner.uniformity)
}

struct Versioner<'p> {
    old: &'p Program,
    ir: Builder,
    reachable: &'p BySite<bool>,
    accesses: ByVariable<usize>,
    uniformity: Uniformity,
}

/// The state of writing one fast copy.
struct FastCopy {
    hoisted: HashSet<ValueId>,
    /// Whether all its deferred checks have held, if it has any.
    all_hold: Option<VariableId>,
    /// What stands for the checks that it has left out.
    replacements: HashMap<ValueId, ValueId>,
    /// The conditions that a deferred check may have made false.
    doubtful: HashSet<ValueId>,
    /// The lengths of what it reads at the first element, which must not be zero.
    extents: Vec<Query>,
}

impl Versioner<'_> {
    fn block(&mut self, block: &Block) -> Block {
        self.ir.open();
        for statement in block {
            if !self.version(statement) {
                let mut copy = statement.clone();
                for (new, old) in copy.blocks_mut().zip(statement.blocks()) {
                    *new = self.block(old);
                }
                self.ir.push(copy);
            }
        }
        self.ir.close()
    }

    fn is_kept(&self, check: ValueId) -> bool {
        matches!(self.old[check].op, Op::Check { site, .. } if self.reachable[site])
    }

    /// Emits both copies, if the statement is a loop that gains by them.
    fn version(&mut self, statement: &Statement) -> bool {
        let &Statement::Loop { label, counted: Some(counted), unroll, ref body } = statement else { return false };
        let Some(survey) = Survey::of(self.old, &self.accesses, statement) else { return false };
        let hoisted = Vec::from_iter(survey.hoistable.iter().copied().filter(|&check| self.is_kept(check)));
        let defers = survey.deferrable.iter().any(|&check| self.is_kept(check));
        if hoisted.is_empty() && !defers || self.uniformity.watched.contains_key(&label) {
            return false;
        }
        let exact = self.exact_copy(label, counted, body, &survey);
        let ir = &self.ir;
        let all_hold = ir.cell("all_hold", ValueId::FALSE);
        let mut conditions = self.hoisted_conditions(counted, body, &survey, &hoisted);
        let mut fast = FastCopy {
            hoisted: hoisted.into_iter().collect(),
            all_hold: defers.then_some(all_hold),
            replacements: HashMap::new(),
            doubtful: HashSet::new(),
            extents: Vec::new(),
        };

        ir.open();
        ir.set(all_hold, ValueId::TRUE);
        let changed = if defers { &survey.changed[..] } else { &[] };
        let before = Vec::from_iter(changed.iter().flat_map(|&variable| self.read_all(variable)));
        let body = self.fast_block(body, &mut fast);
        ir.push(Statement::Loop { label, counted: Some(counted), unroll, body });
        if !before.is_empty() {
            let restore = before.into_iter().map(|(address, value)| Statement::Store(address, value));
            ir.push(Statement::If(ir.not(ir.get(all_hold)), restore.collect(), Block::new()));
        }
        let fast_path = ir.close();

        if defers {
            conditions.push(ir.le(self.last_round(counted), ir.number(Primitive::U64, MOST_DEFERRED_ROUNDS)));
            conditions.extend(fast.extents.iter().map(|&extent| ir.ne(ir.query(extent), ir.usize(0))));
        }
        ir.push(Statement::If(ir.all(conditions), fast_path, Block::new()));
        ir.push(Statement::If(ir.not(ir.get(all_hold)), vec![exact], Block::new()));
        true
    }

    fn exact_copy(&mut self, label: Label, counted: Counted, body: &Block, survey: &Survey) -> Statement {
        let original = Statement::Loop { label, counted: Some(counted), unroll: Unroll::By(1), body: body.clone() };
        let (exact, labels) = copy::copy(&mut self.ir.program_mut(), original, &survey.own);
        for (old, new) in labels {
            if let Some(&level) = self.uniformity.loops.get(&old) {
                self.uniformity.loops.insert(new, level);
            }
        }
        exact
    }

    /// The number of rounds less one, as a `u64`. It is of no use if there are none.
    fn last_round(&self, Counted { start, end, .. }: Counted) -> ValueId {
        let ir = &self.ir;
        let difference = ir.sub(ir.sub(end, start), ir.like(end, 1));
        ir.cast(ir.cast(difference, ir.ty(end).unsigned()), Primitive::U64)
    }

    /// All hold only if the checks do in every round.
    fn hoisted_conditions(&self, counted: Counted, body: &Block, survey: &Survey, checks: &[ValueId]) -> Vec<ValueId> {
        let ir = &self.ir;
        let in_round = |counter: ValueId| {
            let mut values = HashMap::from([(counted.counter, counter)]);
            for statement in body {
                if let Statement::Let(value) = *statement
                    && survey.slopes.contains_key(&value)
                {
                    let mut op = self.old[value].op.clone();
                    op.rewrite(&|operand| values.get(&operand).copied().unwrap_or(operand));
                    values.insert(value, ir.pure(self.old[value].ty, op));
                }
            }
            move |value: ValueId| values.get(&value).copied().unwrap_or(value)
        };
        let first = in_round(counted.start);
        let last = in_round(ir.sub(counted.end, ir.like(counted.end, 1)));
        let mut conditions = Vec::new();
        let mut open = Vec::from_iter(checks.iter().map(|&check| survey::condition_of(self.old, check)));
        while let Some(condition) = open.pop() {
            match self.old[condition].op {
                Op::Binary(Binary::And, a, b) if survey.slope(condition) == Some(Slope::Falling) => open.extend([a, b]),
                Op::Binary(Binary::Lt, index, _) if survey.slope(condition) == Some(Slope::Falling) => {
                    // An index that wraps on the way would not grow by one for each round.
                    let growth = ir.cast(ir.sub(last(index), first(index)), Primitive::U64);
                    conditions.extend([ir.le(first(index), last(index)), ir.eq(growth, self.last_round(counted))]);
                    conditions.push(last(condition));
                }
                _ => conditions.push(last(condition)),
            }
        }
        conditions
    }

    fn read_all(&self, variable: VariableId) -> Vec<(Box<Address>, ValueId)> {
        let addresses = match self.old[variable].length {
            Some(length) => (0..length).map(|at| Address::element(variable, self.ir.usize(at))).collect(),
            None => vec![Address::whole(variable)],
        };
        let read =
            |address: Box<Address>| (address.clone(), self.ir.evaluate(self.old[variable].ty, 1, Op::Load(address)));
        addresses.into_iter().map(read).collect()
    }

    fn fast_block(&self, block: &Block, fast: &mut FastCopy) -> Block {
        self.ir.open();
        for statement in block {
            let mut copy = statement.clone();
            copy.rewrite(&mut self.ir.program_mut(), &|old| fast.replacements.get(&old).copied().unwrap_or(old));
            for (new, old) in copy.blocks_mut().zip(statement.blocks()) {
                *new = self.fast_block(old, fast);
            }
            match copy {
                Statement::Let(value) => self.fast_value(value, fast),
                other => self.ir.push(other),
            }
        }
        self.ir.close()
    }

    fn fast_value(&self, value: ValueId, fast: &mut FastCopy) {
        let ir = &self.ir;
        let op = ir.program()[value].op.clone();
        match (op, fast.all_hold) {
            (Op::Check { .. }, _) if fast.hoisted.contains(&value) || !self.is_kept(value) => {
                fast.replacements.insert(value, ValueId::TRUE);
                return;
            }
            (Op::Check { holds, .. } | Op::Promised(holds), Some(all_hold)) => {
                if self.is_kept(value) {
                    ir.set(all_hold, ir.and(ir.get(all_hold), holds));
                }
                fast.replacements.insert(value, holds);
                fast.doubtful.insert(holds);
                return;
            }
            (Op::Binary(Binary::And, a, b), _) if fast.doubtful.contains(&a) || fast.doubtful.contains(&b) => {
                fast.doubtful.insert(value);
            }
            (Op::Load(mut address), _) if fast.doubtful.contains(&address.guard) => {
                self.clamp(&mut address, &mut fast.extents);
                ir.program_mut()[value].op = Op::Load(address);
            }
            _ => {}
        }
        ir.push(Statement::Let(value));
    }

    /// A load that is skipped is a branch, and one of the first element is none.
    fn clamp(&self, address: &mut Address, extents: &mut Vec<Query>) {
        let ir = &self.ir;
        let Base::Resource(resource) = address.base else { return };
        let is_fixed = |step: &Step| match *step {
            Step::Field(_) => true,
            // The first element may exist without those that follow it.
            Step::Vector(_) => false,
            Step::Element(at) | Step::Lane(at) => ir.as_integer(at).is_some(),
        };
        if !address.path.iter().all(is_fixed) {
            return;
        }
        let guard = std::mem::replace(&mut address.guard, ValueId::TRUE);
        for (dimension, index) in address.index.iter_mut().enumerate() {
            *index = ir.select(guard, *index, ir.like(*index, 0));
            extents.push(Query::Extent { resource, dimension });
        }
    }
}
