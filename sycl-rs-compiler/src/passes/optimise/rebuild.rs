//! Copies a program through the [`Builder`], which folds constants and reuses values. On the way it remembers what
//! memory holds, so that a load which would give a known value is left out.
//!
//! A store to a scalar variable is put off until control flow begins or ends. So of several in a row only the last is made.

use super::constant_index;
use super::loops::{Effects, changes_resources, is_plain, is_worth_peeling, is_worth_unrolling, size};
use crate::ir::{
    Address, Base, Block, Builder, ByValue, ByVariable, Class, Counted, Definition, Destination, Label, Location, Op,
    Operands, Program, SideTable, SiteId, Statement, Unroll, ValueId, VariableId, contains, walk,
};
use std::collections::{BTreeMap, HashMap};

/// The operations that copies of loops may add to a program in all.
const MOST_GROWTH: usize = 8192;
/// A driver takes long over a large program, and a proof gives up on one.
const MOST_PRINTED_GROWTH: usize = 1024;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Goal {
    Unroll,
    Peel,
    /// It unrolls too, for a machine that may go on after a fault. Names, comments and the user's `#[unroll]` stay.
    Print,
}

pub fn rebuild(old: &Program, goal: Goal) -> Program {
    let mut program = old.clone();
    // A copy of a loop's body stores to a merge again after it was loaded.
    for variable in program.variables.iter_mut().filter(|variable| variable.class == Class::Merge) {
        variable.class = Class::Private;
    }
    let mut rebuilder = Rebuilder {
        old,
        goal,
        ir: Builder::new(program),
        room: if goal == Goal::Print { MOST_PRINTED_GROWTH } else { MOST_GROWTH },
        accesses: old.variable_accesses(),
        values: old.values.handles().collect(),
        variables: old.variables.handles().collect(),
        labels: old.labels.handles().collect(),
        line: None,
        is_open: Vec::new(),
        scope: 0,
        cells: HashMap::new(),
        unstored: BTreeMap::new(),
        loads: HashMap::new(),
    };
    let entries = Vec::from_iter(old.entries().map(|entry| rebuilder.nested(|this| _ = this.block(entry))));
    let mut program = rebuilder.ir.into_program();
    program.set_entries(entries);
    program.ids = old.ids.iter().map(|&id| rebuilder.values[id]).collect();
    if let Some(id_loop) = program.reduction.as_mut().and_then(|reduction| reduction.id_loop.as_mut()) {
        id_loop.linear_id = rebuilder.values[id_loop.linear_id];
    }
    program.validate_after("rebuilding");
    program
}

/// A value that some memory holds. It can be used only while the block that learnt it is open.
#[derive(Clone, Copy)]
struct Known {
    value: ValueId,
    scope: usize,
}

/// Whether what follows a statement can be reached.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Flow {
    GoesOn,
    HasLeft,
}

struct Rebuilder<'p> {
    old: &'p Program,
    goal: Goal,
    ir: Builder,
    /// What is left of [`MOST_GROWTH`].
    room: usize,
    /// How often the old program accesses each variable.
    accesses: ByVariable<usize>,

    /// The latest copy of each old handle.
    values: ByValue<ValueId>,
    variables: ByVariable<VariableId>,
    labels: SideTable<Destination, Label>,
    /// That of the statement which is being copied.
    line: Option<Location>,

    /// For each block that has been started.
    is_open: Vec<bool>,
    scope: usize,
    /// What scalar variables hold, and the stores to them that are put off.
    cells: HashMap<VariableId, Known>,
    unstored: BTreeMap<VariableId, ValueId>,
    /// What resources hold.
    loads: HashMap<Box<Address>, Known>,
}

/// Statements.
impl Rebuilder<'_> {
    fn nested(&mut self, inside: impl FnOnce(&mut Self)) -> Block {
        self.make_stores();
        let outer = std::mem::replace(&mut self.scope, self.is_open.len());
        self.is_open.push(true);
        self.ir.open();
        inside(self);
        self.make_stores();
        self.is_open[self.scope] = false;
        self.scope = outer;
        self.ir.close()
    }

    fn block(&mut self, block: &[Statement]) -> Flow {
        for statement in block {
            if self.statement(statement) == Flow::HasLeft {
                return Flow::HasLeft;
            }
            self.line = if let Statement::At(line) = *statement { Some(line) } else { None };
        }
        Flow::GoesOn
    }

    fn statement(&mut self, statement: &Statement) -> Flow {
        if changes_resources(self.old, statement) {
            self.loads = HashMap::new();
        }
        match *statement {
            Statement::Let(value) => {
                let new = self.evaluate(value);
                self.values[value] = new;
                self.keep_name(value, new);
            }
            Statement::Store(ref address, value) => self.store(address, self.values[value]),
            Statement::If(condition, ref then, ref otherwise) => match self.values[condition] {
                ValueId::TRUE => return self.block(then),
                ValueId::FALSE => return self.block(otherwise),
                condition => {
                    let then = self.nested(|this| _ = this.block(then));
                    let otherwise = self.nested(|this| _ = this.block(otherwise));
                    self.ir.push(Statement::If(condition, then, otherwise));
                }
            },
            Statement::Loop { label, counted: Some(counted), unroll, ref body }
                if self.goal == Goal::Print && unroll != Unroll::Auto =>
            {
                let counted = Counted { start: self.values[counted.start], end: self.values[counted.end], ..counted };
                self.repeat(label, Some(counted), unroll, body);
            }
            Statement::Loop { label, counted: Some(counted), ref body, .. } => return self.count(label, counted, body),
            Statement::Loop { label, counted: None, ref body, .. } => self.repeat(label, None, Unroll::Auto, body),
            Statement::Labelled(label, ref body) => return self.labelled(label, body, |this| this.block(body)),
            Statement::Break(label) => {
                self.make_stores();
                self.ir.push(Statement::Break(self.labels[label]));
                return Flow::HasLeft;
            }
            Statement::Report(site, ref details) => {
                self.ir.push(Statement::Report(site, details.iter().map(|&detail| self.values[detail]).collect()));
            }
            Statement::Barrier(..) | Statement::Fence(_) | Statement::AwaitCopies(_) => self.ir.push(statement.clone()),
            Statement::Comment(_) if self.goal == Goal::Print => self.ir.push(statement.clone()),
            Statement::Comment(_) | Statement::At(_) => {}
        }
        Flow::GoesOn
    }

    /// `inside` copies `body`, perhaps several times. It gets a block only if something jumps to the label.
    fn labelled(&mut self, label: Label, body: &[Statement], inside: impl FnOnce(&mut Self) -> Flow) -> Flow {
        if !contains(body, &|statement| matches!(*statement, Statement::Break(to) if to == label)) {
            return inside(self);
        }
        let new_label = self.ir.label();
        self.labels[label] = new_label;
        let block = self.nested(|this| _ = inside(this));
        self.ir.push(Statement::Labelled(new_label, block));
        Flow::GoesOn
    }
}

/// Loops.
impl Rebuilder<'_> {
    fn count(&mut self, label: Label, counted: Counted, body: &[Statement]) -> Flow {
        let start = self.values[counted.start];
        let end = self.values[counted.end];
        // Its value must stay one that the program can name.
        let takes_ids = |statement: &Statement| matches!(*statement, Statement::Let(value) if self.is_linear_id(value));
        let may_copy = !contains(body, &takes_ids);
        if may_copy
            && self.goal != Goal::Peel
            && let (Some(first), Some(past)) = (self.ir.as_integer(start), self.ir.as_integer(end))
            && is_worth_unrolling(self.old, past - first, body)
            && (self.goal == Goal::Unroll || is_plain(self.old, body))
            && self.make_room((past - first).max(0) as usize, body)
        {
            return self.labelled(label, body, |this| {
                for round in first..past {
                    if this.round(counted.counter, this.ir.like(start, round), body) == Flow::HasLeft {
                        return Flow::HasLeft;
                    }
                }
                Flow::GoesOn
            });
        }
        if may_copy && self.goal == Goal::Peel && is_worth_peeling(self.old, counted, body) && self.make_room(1, body) {
            let has_rounds = self.ir.lt(start, end);
            let rounds = self.nested(|this| {
                this.labelled(label, body, |this| {
                    if this.round(counted.counter, start, body) == Flow::GoesOn {
                        let second = this.ir.add(start, this.ir.like(start, 1));
                        this.repeat(label, Some(Counted { start: second, end, ..counted }), Unroll::Auto, body);
                    }
                    Flow::GoesOn
                });
            });
            self.ir.push(Statement::If(has_rounds, rounds, Block::new()));
        } else {
            self.repeat(label, Some(Counted { start, end, ..counted }), Unroll::Auto, body);
        }
        Flow::GoesOn
    }

    fn is_linear_id(&self, value: ValueId) -> bool {
        self.old.id_loop().is_some_and(|id_loop| id_loop.linear_id == value)
    }

    fn make_room(&mut self, copies: usize, body: &[Statement]) -> bool {
        let mut statements = 0;
        walk(body, &mut |_| statements += 1);
        // What will vanish still takes time to copy.
        let growth = copies * size(self.old, body).max(statements / 4);
        let Some(left) = self.room.checked_sub(growth) else { return false };
        self.room = left;
        true
    }

    /// One copy of a loop's body. It gets its own copy of each variable that lives in the body.
    fn round(&mut self, counter: ValueId, number: ValueId, body: &[Statement]) -> Flow {
        let mut inside = BTreeMap::new();
        walk(body, &mut |statement| {
            if let Some(variable) = statement.variable(self.old) {
                *inside.entry(variable).or_insert(0) += 1;
            }
        });
        let mut outer = Vec::new();
        for (variable, accesses) in inside {
            let copy = self.ir.program()[variable].clone();
            if accesses == self.accesses[variable] && copy.class == Class::Private {
                let copy = self.ir.program_mut().variables.push(copy);
                outer.push((variable, std::mem::replace(&mut self.variables[variable], copy)));
            }
        }
        self.values[counter] = number;
        let flow = self.block(body);
        for (variable, before) in outer {
            self.variables[variable] = before;
        }
        flow
    }

    /// Keeps a loop. Its bounds are new values, and its counter is the old one.
    fn repeat(&mut self, label: Label, counted: Option<Counted>, unroll: Unroll, body: &[Statement]) {
        self.make_stores();
        let effects = Effects::of(self.old, body);
        for base in effects.written {
            if let Base::Variable(variable) = base {
                self.cells.remove(&self.variables[variable]);
            }
        }
        // A loop that may never end could be waiting for another item's store.
        if effects.changes_resources || self.ir.program().is_open_ended(counted) {
            self.loads = HashMap::new();
        }
        let new_label = self.ir.label();
        self.labels[label] = new_label;
        let counted = counted.map(|counted| {
            let counter = self.ir.define(self.old[counted.counter].ty, 1, Op::Counter);
            self.values[counted.counter] = counter;
            self.keep_name(counted.counter, counter);
            Counted { counter, ..counted }
        });
        let body = self.nested(|this| _ = this.block(body));
        self.ir.push(Statement::Loop { label: new_label, counted, unroll, body });
    }
}

/// Values and memory.
impl Rebuilder<'_> {
    fn evaluate(&mut self, value: ValueId) -> ValueId {
        let Definition { ty, lanes, ref op, .. } = self.old[value];
        let mut op = op.clone();
        op.rewrite(&|operand| self.values[operand]);
        match op {
            _ if self.is_linear_id(value) => self.ir.evaluate(ty, lanes, op),
            Op::Check { holds: ValueId::TRUE, .. } => ValueId::TRUE,
            Op::Check { holds, .. } => {
                let at_any_site = Op::Check { holds, site: SiteId::new(0), details: Operands::new() };
                let check = self.ir.cse(ty, at_any_site, || op);
                if self.goal == Goal::Print { check } else { ValueId::TRUE }
            }
            Op::Promised(_) if self.goal != Goal::Print => ValueId::TRUE,
            Op::Uniform(_, operand) | Op::Agreed(_, operand, _) if self.goal != Goal::Print => operand,
            Op::Load(address) => self.load(value, address),
            _ if op.has_effect() || lanes > 1 => {
                self.note_line();
                self.ir.evaluate(ty, lanes, op)
            }
            _ => self.ir.pure(ty, op),
        }
    }

    fn keep_name(&self, old: ValueId, new: ValueId) {
        let definition = &mut self.ir.program_mut()[new];
        if self.goal == Goal::Print && definition.name.is_none() && !definition.op.is_global() {
            definition.name.clone_from(&self.old[old].name);
        }
    }

    fn note_line(&self) {
        if let Some(line) = self.line {
            self.ir.push(Statement::At(line));
        }
    }

    /// Returns the variable, if the address is all of a private scalar.
    fn renew_base(&self, address: &mut Address) -> Option<VariableId> {
        let Base::Variable(variable) = &mut address.base else { return None };
        *variable = self.variables[*variable];
        (self.ir.program()[*variable].class == Class::Private && address.index.is_empty()).then_some(*variable)
    }

    fn visible(&self, known: Option<&Known>) -> Option<ValueId> {
        known.filter(|known| self.is_open[known.scope]).map(|known| known.value)
    }

    fn load(&mut self, value: ValueId, mut address: Box<Address>) -> ValueId {
        let Definition { ty, lanes, .. } = self.old[value];
        let cell = self.renew_base(&mut address);
        let known = match (cell, address.base) {
            (Some(cell), _) => self.unstored.get(&cell).copied().or(self.visible(self.cells.get(&cell))),
            (None, Base::Variable(table)) => self.leaf_in(table, &address).map(|leaf| self.ir.constant(ty, leaf)),
            (None, Base::Resource(_)) => self.visible(self.loads.get(&address)),
        };
        if let Some(known) = known {
            return known;
        }
        self.note_line();
        let known = Known { value: self.ir.evaluate(ty, lanes, Op::Load(address.clone())), scope: self.scope };
        match (cell, address.base) {
            (Some(cell), _) => _ = self.cells.insert(cell, known),
            (None, Base::Resource(_)) => _ = self.loads.insert(address, known),
            (None, Base::Variable(_)) => {}
        }
        known.value
    }

    fn leaf_in(&self, table: VariableId, address: &Address) -> Option<u64> {
        let program = self.ir.program();
        let Class::Constant(leaves) = &program[table].class else { return None };
        Some(leaves[constant_index(&program, table, address)?])
    }

    fn store(&mut self, address: &Address, value: ValueId) {
        let mut address = Box::new(address.clone());
        address.rewrite(&|operand| self.values[operand]);
        match self.renew_base(&mut address) {
            Some(cell) => _ = self.unstored.insert(cell, value),
            None => {
                self.note_line();
                self.ir.push(Statement::Store(address, value));
            }
        }
    }

    /// Later loads then read the variable again. An interpreter does that for free, where keeping the value takes a copy.
    fn make_stores(&mut self) {
        for (cell, value) in std::mem::take(&mut self.unstored) {
            self.ir.set(cell, value);
            if self.ir.program()[value].op.is_global() {
                self.cells.insert(cell, Known { value, scope: self.scope });
            } else {
                self.cells.remove(&cell);
            }
        }
    }
}
