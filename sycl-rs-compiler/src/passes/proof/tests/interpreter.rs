//! Runs one item of a program of integers, and records what a proof speaks of.

use super::Random;
use crate::ir::{
    Base, Binary, Block, ByValue, ByVariable, Label, Op, Primitive, Program, Query, SiteId, Statement, ValueId,
};
use crate::passes::narrow::Small;
use std::collections::{BTreeMap, BTreeSet};

/// An item that loops for longer is cut short. What it did until then still counts.
const MOST_ROUNDS: usize = 150;

#[derive(Debug, Default, PartialEq)]
pub struct Trace {
    pub sites: BTreeSet<SiteId>,
    /// By site: the least and the greatest number that its check compared.
    pub compared: BTreeMap<SiteId, [i128; 2]>,
    pub stored: Vec<i128>,
}

pub struct Item<'a> {
    pub program: &'a Program,
    /// What must stay within an `int`, in a program that is narrowed.
    pub small: Option<&'a Small>,
    pub id: i128,
    pub leaves: &'a [u64],
    /// Decides what memory holds, and when a stop flag ends a loop.
    pub random: Random,
    pub survives_faults: bool,
    pub trace: &'a mut Trace,
}

struct Run<'a> {
    item: Item<'a>,
    values: ByValue<i128>,
    variables: ByVariable<i128>,
    has_faulted: bool,
    rounds: usize,
}

impl Item<'_> {
    pub fn run(self) {
        let program = self.program;
        let values = program.values.table(0);
        let variables = program.variables.table(0);
        _ = Run { item: self, values, variables, has_faulted: false, rounds: 0 }.block(&program.body);
    }
}

impl Run<'_> {
    fn of(&self, value: ValueId) -> i128 {
        let definition = &self.item.program[value];
        match definition.op {
            Op::Constant(leaf) => definition.ty.integer_in(leaf),
            Op::Parameter(at) => definition.ty.integer_in(self.item.leaves[self.item.program[at].leaves[0]]),
            Op::Query(Query::GlobalId(_)) => self.item.id,
            _ => self.values[value],
        }
    }

    fn fault(&mut self, site: SiteId) -> Result<(), Label> {
        self.item.trace.sites.insert(site);
        self.has_faulted = true;
        if self.item.survives_faults { Ok(()) } else { Err(Label::ENTRY) }
    }

    fn evaluate(&mut self, value: ValueId) -> Result<i128, Label> {
        let program = self.item.program;
        let ty = self.item.program[value].ty;
        let holds = |ty: Primitive, number| (ty.least()..=ty.greatest()).contains(&number);
        let result = match program[value].op {
            Op::Not(a) if ty.greatest() == 1 => 1 - self.of(a),
            Op::Not(a) => !self.of(a),
            Op::Negate(a) => -self.of(a),
            Op::Cast(a) => self.of(a),
            Op::Binary(op, a, b) => {
                assert_eq!(program[a].ty, program[b].ty);
                let a = self.of(a);
                let b = self.of(b);
                assert!(!matches!(op, Binary::Shl | Binary::Shr) || b < ty.bits().into(), "a shift by {b}");
                let result = op.exact(a, b).unwrap_or(a.wrapping_mul(b));
                assert!(
                    !self.item.small.is_some_and(|small| small.has_value(value))
                        || result.abs() <= i32::MAX.into() && holds(ty, result),
                    "{a} {op:?} {b}"
                );
                result
            }
            Op::Fits(op, a, b) => op.exact(self.of(a), self.of(b)).is_some_and(|sum| holds(program[a].ty, sum)).into(),
            Op::Select(condition, a, b) => self.of(if self.of(condition) == 1 { a } else { b }),
            Op::Load(ref address) if let Base::Variable(variable) = address.base => self.variables[variable],
            Op::Load(_) => self.item.random.number(),
            Op::Check { holds, site, ref details } => {
                for number in details.iter().map(|&detail| self.of(detail)).collect::<Vec<_>>() {
                    let ends = self.item.trace.compared.entry(site).or_insert([number; 2]);
                    *ends = [ends[0].min(number), ends[1].max(number)];
                }
                if self.of(holds) == 0 {
                    self.fault(site)?;
                }
                self.of(holds)
            }
            ref other => unreachable!("{other:?} is not generated"),
        };
        Ok(ty.integer_in(ty.leaf_of(result)))
    }

    fn block(&mut self, block: &Block) -> Result<(), Label> {
        block.iter().try_for_each(|statement| match (statement, self.statement(statement)) {
            (Statement::Loop { label, .. } | Statement::Labelled(label, _), Err(left)) if left == *label => Ok(()),
            (_, outcome) => outcome,
        })
    }

    fn statement(&mut self, statement: &Statement) -> Result<(), Label> {
        match *statement {
            Statement::Let(value) => self.values[value] = self.evaluate(value)?,
            Statement::Store(ref address, value) => match address.base {
                Base::Variable(variable) => self.variables[variable] = self.of(value),
                Base::Resource(_) => self.item.trace.stored.push(self.of(value)),
            },
            Statement::If(condition, ref then, ref otherwise) => {
                self.block(if self.of(condition) == 1 { then } else { otherwise })?
            }
            Statement::Loop { counted, ref body, .. } => {
                for count in counted.map_or(0..i128::MAX, |counted| self.of(counted.start)..self.of(counted.end)) {
                    self.rounds += 1;
                    if self.rounds > MOST_ROUNDS {
                        return Err(Label::ENTRY);
                    }
                    if self.item.survives_faults && self.has_faulted && self.item.random.below(8) == 0 {
                        break;
                    }
                    if let Some(counted) = counted {
                        self.values[counted.counter] = count;
                    }
                    self.block(body)?;
                }
            }
            Statement::Labelled(_, ref body) => self.block(body)?,
            Statement::Break(label) => return Err(label),
            Statement::Report(site, _) => self.fault(site)?,
            _ => {}
        }
        Ok(())
    }
}
