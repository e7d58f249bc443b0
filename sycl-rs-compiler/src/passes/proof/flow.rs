//! Statements: the walk along every path, and what the variables hold on each.

use super::form::Form;
use super::interval::Interval;
use super::knowledge::{self, PathFacts};
use super::merge::Path;
use super::{Fit, Prover, Survival};
use crate::ir::{Base, Block, Label, Op, Statement, ValueId, VariableId};

/// A point on the current path, to which it can be wound back.
#[derive(Clone, Copy)]
pub(super) struct Mark {
    known: knowledge::Mark,
    stores: usize,
    computed: usize,
}

/// A path that has reached an exit.
pub(super) struct Arrival {
    learnt: PathFacts,
    /// What it last stored in each variable on the way, sorted by variable.
    stores: Vec<(VariableId, Option<Form>)>,
}

/// The end of a branch, a loop or a labelled block that the walk is in.
pub(super) struct Exit {
    label: Option<Label>,
    start: Mark,
    pub arrivals: Vec<Arrival>,
}

impl Prover<'_> {
    pub(super) fn mark(&self) -> Mark {
        Mark { known: self.known.mark(), stores: self.overwritten.len(), computed: self.computed.len() }
    }

    pub(super) fn undo(&mut self, mark: Mark) {
        self.known.undo(mark.known);
        self.computed.truncate(mark.computed);
        for (variable, old) in self.overwritten.drain(mark.stores..).rev() {
            self.variables[variable] = old;
        }
    }

    pub(super) fn set(&mut self, variable: VariableId, form: Option<Form>) {
        self.overwritten.push((variable, std::mem::replace(&mut self.variables[variable], form)));
    }

    /// Records the current path at the exit with this position.
    pub(super) fn arrive(&mut self, exit: usize) {
        let start = self.exits[exit].start;
        let mut changed: Vec<_> = self.overwritten[start.stores..].iter().map(|store| store.0).collect();
        changed.sort_unstable();
        changed.dedup();
        let stores = changed.into_iter().map(|variable| (variable, self.variables[variable].clone())).collect();
        self.exits[exit].arrivals.push(Arrival { learnt: self.known.learnt_since(start.known), stores });
    }

    /// Goes on from wherever `walk` arrives at the exit that it is given. Returns whether it does at all.
    pub(super) fn region(&mut self, label: Option<Label>, walk: impl FnOnce(&mut Self, usize)) -> bool {
        let start = self.mark();
        self.exits.push(Exit { label, start, arrivals: Vec::new() });
        walk(self, self.exits.len() - 1);
        self.undo(start);
        let arrivals = self.exits.pop().map_or(Vec::new(), |exit| exit.arrivals);
        self.join(start, arrivals)
    }

    fn join(&mut self, start: Mark, arrivals: Vec<Arrival>) -> bool {
        let mut changed: Vec<_> = arrivals.iter().flat_map(|arrival| &arrival.stores).map(|store| store.0).collect();
        changed.sort_unstable();
        changed.dedup();
        let path = |Arrival { learnt, stores }| {
            let value = |variable: &VariableId| match stores.binary_search_by_key(variable, |store| store.0) {
                Ok(at) => stores[at].1.clone(),
                Err(_) => self.variables[*variable].clone(),
            };
            Path { learnt, values: changed.iter().map(value).collect() }
        };
        let paths = arrivals.into_iter().map(path).collect();
        let types: Vec<_> = changed.iter().map(|&variable| self.program[variable].ty).collect();
        let Some(values) = self.known.merge(start.known, paths, &types) else { return false };
        for (variable, value) in changed.into_iter().zip(values) {
            self.set(variable, value);
        }
        true
    }

    /// Returns whether control can reach the end of the block.
    pub(super) fn block(&mut self, block: &Block) -> bool {
        for statement in block {
            if !self.statement(statement) {
                return false;
            }
        }
        true
    }

    fn statement(&mut self, statement: &Statement) -> bool {
        self.known.spend();
        if let Some((address, _)) = statement.access(self.program) {
            self.note_alignment(address);
        }
        match *statement {
            Statement::Let(value) => !self.slice.values[value] || self.define(value),
            Statement::Store(ref address, value) => {
                if let Base::Variable(variable) = address.base
                    && self.slice.variables[variable]
                {
                    let form = self.of(value);
                    self.note_variable(variable, Fit::of(self.is_small(&form)));
                    self.set(variable, Some(form));
                }
                true
            }
            Statement::If(condition, ref then, ref otherwise) => self.region(None, |this, exit| {
                let condition = this.of(condition);
                let start = this.mark();
                for (outcome, block) in [(true, then), (false, otherwise)] {
                    if this.known.assume(&condition, outcome) && this.block(block) {
                        this.arrive(exit);
                    }
                    this.undo(start);
                }
            }),
            Statement::Loop { label, counted, ref body, .. } => {
                self.region(Some(label), |this, exit| this.repeat(label, counted, body, exit))
            }
            Statement::Labelled(label, ref body) => self.region(Some(label), |this, exit| {
                if this.block(body) {
                    this.arrive(exit);
                }
            }),
            Statement::Break(label) => {
                if let Some(exit) = self.exits.iter().rposition(|exit| exit.label == Some(label)) {
                    self.arrive(exit);
                }
                false
            }
            Statement::Report(site, _) => {
                self.note_site(site);
                self.survival == Survival::All || !self.program[site].is_fault()
            }
            Statement::Barrier(..)
            | Statement::Fence(_)
            | Statement::AwaitCopies(_)
            | Statement::Comment(_)
            | Statement::At(_) => true,
        }
    }

    /// Returns whether the item can go on.
    fn define(&mut self, value: ValueId) -> bool {
        let definition = &self.program[value];
        let Op::Check { holds, site, .. } = definition.op else {
            let form = self.evaluate(value).unwrap_or_else(|| self.known.unknown(Interval::of(definition.ty)));
            if let Op::Load(ref address) = definition.op
                && let Base::Variable(variable) = address.base
                && self.slice.variables[variable]
                && self.variables[variable].is_none()
            {
                self.set(variable, Some(form.clone()));
            }
            self.forms[value] = form;
            return true;
        };
        let holds = self.of(holds);
        if !self.known.can_be(&holds, false) {
            self.forms[value] = 1.into();
            return true;
        }
        self.note_site(site);
        let survives =
            self.survival == Survival::All || self.survival == Survival::Deferred && self.slice.deferred[value];
        let goes_on = survives || self.known.assume(&holds, true);
        self.forms[value] = holds;
        goes_on
    }
}
