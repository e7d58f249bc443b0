//! Walking the IR: operands, nested blocks and entries. Each walk is compiled once, not for each visitor.

use super::{
    Address, Block, ByVariable, Label, Location, Op, Primitive, Program, SiteId, Statement, Step, Team, ValueId,
    VariableId,
};

// Each macro takes a shared or a mutable reference, and gives `$visit` the same kind, so operands are listed once.

macro_rules! address_operands {
    ($address:expr, $visit:expr) => {{
        let Address { base: _, index, path, guard } = $address;
        let steps = IntoIterator::into_iter(path).filter_map(|step| match step {
            Step::Element(index) | Step::Lane(index) => Some(index),
            Step::Field(_) | Step::Vector(_) => None,
        });
        IntoIterator::into_iter(index).chain(steps).chain([guard]).for_each($visit)
    }};
}

/// Those of its address are left out.
macro_rules! own_operands {
    ($op:expr, $visit:expr) => {
        match $op {
            Op::Constant(_) | Op::Parameter(_) | Op::Query(_) | Op::Counter | Op::Load(_) | Op::LaunchFailed => {}
            Op::Not(a)
            | Op::Negate(a)
            | Op::Cast(a)
            | Op::Bits(a)
            | Op::Lane(a, _)
            | Op::AnyLane(a)
            | Op::Uniform(_, a)
            | Op::Agreed(_, a, _)
            | Op::Promised(a) => [a].into_iter().for_each($visit),
            Op::Binary(_, a, b) | Op::NoOverflow(_, a, b) | Op::Fits(_, a, b) => [a, b].into_iter().for_each($visit),
            Op::Select(a, b, c) => [a, b, c].into_iter().for_each($visit),
            Op::Call(_, all) | Op::Pack(all) | Op::Atomic(_, _, all) | Op::Collective(_, _, all, _) => {
                IntoIterator::into_iter(all).for_each($visit)
            }
            Op::Check { holds, details, .. } => IntoIterator::into_iter(details).chain([holds]).for_each($visit),
        }
    };
}

impl Address {
    pub fn for_each_operand(&self, mut visit: impl FnMut(ValueId)) {
        self.visit_operands(&mut visit);
    }

    #[inline(never)]
    fn visit_operands(&self, visit: &mut dyn FnMut(ValueId)) {
        address_operands!(self, |value| visit(*value));
    }

    #[inline(never)]
    pub fn rewrite(&mut self, new: &dyn Fn(ValueId) -> ValueId) {
        address_operands!(self, |value| *value = new(*value));
    }
}

impl Op {
    /// Whether it has no `Let`.
    pub fn is_global(&self) -> bool {
        matches!(self, Self::Constant(_) | Self::Parameter(_) | Self::Query(_))
    }

    /// Whether it must run even if nothing uses its value.
    pub fn has_effect(&self) -> bool {
        matches!(self, Self::Check { .. } | Self::Atomic(..) | Self::Collective(..) | Self::LaunchFailed)
    }

    pub fn address(&self) -> Option<&Address> {
        match self {
            Self::Load(address) | Self::Atomic(_, address, _) => Some(address),
            _ => None,
        }
    }

    pub fn for_each_operand(&self, mut visit: impl FnMut(ValueId)) {
        self.visit_operands(&mut visit);
    }

    #[inline(never)]
    fn visit_operands(&self, visit: &mut dyn FnMut(ValueId)) {
        if let Some(address) = self.address() {
            address.visit_operands(visit);
        }
        let visit = |value: &ValueId| visit(*value);
        own_operands!(self, visit);
    }

    /// Replaces each operand.
    #[inline(never)]
    pub fn rewrite(&mut self, new: &dyn Fn(ValueId) -> ValueId) {
        if let Self::Load(address) | Self::Atomic(_, address, _) = self {
            address.rewrite(new);
        }
        let replace = |value: &mut ValueId| *value = new(*value);
        own_operands!(self, replace);
    }
}

impl Statement {
    pub fn blocks(&self) -> impl DoubleEndedIterator<Item = &Block> {
        let blocks = match self {
            Self::If(_, then, otherwise) => [Some(then), Some(otherwise)],
            Self::Loop { body, .. } | Self::Labelled(_, body) => [Some(body), None],
            _ => [None, None],
        };
        blocks.into_iter().flatten()
    }

    pub fn blocks_mut(&mut self) -> impl DoubleEndedIterator<Item = &mut Block> {
        let blocks = match self {
            Self::If(_, then, otherwise) => [Some(then), Some(otherwise)],
            Self::Loop { body, .. } | Self::Labelled(_, body) => [Some(body), None],
            _ => [None, None],
        };
        blocks.into_iter().flatten()
    }

    /// Visits what the statement itself reads, apart from its blocks.
    pub fn for_each_operand(&self, program: &Program, mut visit: impl FnMut(ValueId)) {
        self.visit_operands(program, &mut visit);
    }

    #[inline(never)]
    fn visit_operands(&self, program: &Program, visit: &mut dyn FnMut(ValueId)) {
        match self {
            Self::Let(value) => program[*value].op.visit_operands(visit),
            Self::Store(address, value) => {
                visit(*value);
                address.visit_operands(visit);
            }
            Self::If(condition, ..) => visit(*condition),
            Self::Loop { counted: Some(counted), .. } => [counted.start, counted.end].into_iter().for_each(visit),
            Self::Report(_, details) => details.iter().copied().for_each(visit),
            _ => {}
        }
    }

    /// Replaces what the statement itself reads, apart from its blocks.
    #[inline(never)]
    pub(crate) fn rewrite(&mut self, program: &mut Program, new: &dyn Fn(ValueId) -> ValueId) {
        match self {
            Self::Let(value) => program[*value].op.rewrite(new),
            Self::Store(address, value) => {
                address.rewrite(new);
                *value = new(*value);
            }
            Self::If(condition, ..) => *condition = new(*condition),
            Self::Loop { counted: Some(counted), .. } => {
                counted.start = new(counted.start);
                counted.end = new(counted.end);
            }
            Self::Report(_, details) => {
                for detail in details {
                    *detail = new(*detail);
                }
            }
            _ => {}
        }
    }

    /// Whether the statement itself reads or defines a value of this type.
    pub fn involves(&self, program: &Program, ty: Primitive) -> bool {
        let mut found = matches!(*self, Self::Let(value) if program[value].ty == ty);
        self.for_each_operand(program, |operand| found |= program[operand].ty == ty);
        found
    }

    /// The memory that the statement itself touches, and whether it writes.
    #[inline(never)]
    pub fn access<'p>(&'p self, program: &'p Program) -> Option<(&'p Address, bool)> {
        match self {
            Self::Store(address, _) => Some((address, true)),
            Self::Let(value) => program[*value].op.address().map(|address| (address, program[*value].op.has_effect())),
            _ => None,
        }
    }

    /// The variable that the statement itself loads or stores.
    pub(crate) fn variable(&self, program: &Program) -> Option<VariableId> {
        self.access(program)?.0.variable()
    }

    pub(crate) fn is_atomic(&self, program: &Program) -> bool {
        matches!(*self, Self::Let(value) if matches!(program[value].op, Op::Atomic(..)))
    }

    /// The site of a check or a report.
    pub(crate) fn site(&self, program: &Program) -> Option<SiteId> {
        match *self {
            Self::Let(value) if let Op::Check { site, .. } = program[value].op => Some(site),
            Self::Report(site, _) => Some(site),
            _ => None,
        }
    }

    /// The team that the statement itself waits for.
    #[inline(never)]
    pub fn team(&self, program: &Program) -> Option<(Team, Location)> {
        match *self {
            Self::Barrier(team, location) => Some((team, location)),
            Self::Let(value) => match program[value].op {
                Op::Collective(team, _, _, location) => Some((team, location)),
                _ => None,
            },
            _ => None,
        }
    }
}

/// Visits every statement of a block, outer ones first.
#[inline(never)]
pub fn walk<'b>(block: &'b [Statement], visit: &mut dyn FnMut(&'b Statement)) {
    for statement in block {
        visit(statement);
        for inner in statement.blocks() {
            walk(inner, visit);
        }
    }
}

/// Whether any statement of a block, at any depth, passes the test.
#[inline(never)]
pub fn contains(block: &[Statement], test: &dyn Fn(&Statement) -> bool) -> bool {
    block.iter().any(|statement| test(statement) || statement.blocks().any(|inner| contains(inner, test)))
}

/// Makes each jump to `from`, at any depth, go to `to`.
pub fn retarget(block: &mut Block, from: Label, to: Label) {
    for statement in block {
        match statement {
            Statement::Break(label) if *label == from => *label = to,
            _ => {
                for inner in statement.blocks_mut() {
                    retarget(inner, from, to);
                }
            }
        }
    }
}

impl Program {
    /// The body, then the finishing step if there is one.
    pub fn entries(&self) -> impl Iterator<Item = &Block> {
        [&self.body].into_iter().chain(self.reduction.as_ref().map(|reduction| &reduction.finish))
    }

    pub fn entries_mut(&mut self) -> impl Iterator<Item = &mut Block> {
        [&mut self.body].into_iter().chain(self.reduction.as_mut().map(|reduction| &mut reduction.finish))
    }

    /// Leaves the entries empty, for a pass that builds new ones.
    pub fn take_entries(&mut self) -> Vec<Block> {
        self.entries_mut().map(std::mem::take).collect()
    }

    /// The inverse of [`take_entries`](Self::take_entries).
    pub fn set_entries(&mut self, blocks: Vec<Block>) {
        for (entry, block) in self.entries_mut().zip(blocks) {
            *entry = block;
        }
    }

    #[inline(never)]
    pub fn contains(&self, test: impl Fn(&Statement) -> bool) -> bool {
        self.entries().any(|block| contains(block, &test))
    }

    #[inline(never)]
    pub fn walk<'p>(&'p self, mut visit: impl FnMut(&'p Statement)) {
        for block in self.entries() {
            walk(block, &mut visit);
        }
    }

    /// How many of its statements pass the test.
    #[inline(never)]
    pub(crate) fn count(&self, test: fn(&Statement) -> bool) -> usize {
        let mut count = 0;
        self.walk(|statement| count += usize::from(test(statement)));
        count
    }

    /// How many values its statements define.
    pub(crate) fn computed_values(&self) -> usize {
        self.count(|statement| matches!(statement, Statement::Let(_)))
    }

    /// How many statements load or store each variable.
    pub(crate) fn variable_accesses(&self) -> ByVariable<usize> {
        let mut accesses = self.variables.table(0);
        self.walk(|statement| {
            if let Some(variable) = statement.variable(self) {
                accesses[variable] += 1;
            }
        });
        accesses
    }

    pub fn has_loops(&self) -> bool {
        self.contains(|statement| matches!(statement, Statement::Loop { .. }))
    }

    /// Whether items wait for each other, so that none may leave early.
    pub fn synchronises(&self) -> bool {
        self.contains(|statement| statement.team(self).is_some())
    }

    /// Runs a pass over each entry.
    pub fn transform(&mut self, mut pass: impl FnMut(&mut Self, &mut Block)) {
        let mut entries = self.take_entries();
        for entry in &mut entries {
            pass(self, entry);
        }
        self.set_entries(entries);
    }
}
