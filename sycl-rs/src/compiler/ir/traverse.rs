//! Walking the IR: operands, nested blocks and entries. Each walk is compiled once, not for each visitor.

use super::{Address, Block, Location, Op, Program, Statement, Step, Team, ValueId};

impl Address {
    pub fn for_each_operand(&self, mut visit: impl FnMut(ValueId)) {
        self.visit_operands(&mut visit);
    }

    #[inline(never)]
    fn visit_operands(&self, visit: &mut dyn FnMut(ValueId)) {
        self.index.iter().copied().for_each(&mut *visit);
        for step in &self.path {
            if let Step::Element(index) | Step::Lane(index) = *step {
                visit(index);
            }
        }
        visit(self.guard);
    }

    #[inline(never)]
    pub fn rewrite(&mut self, new: &dyn Fn(ValueId) -> ValueId) {
        let steps = self.path.iter_mut().filter_map(|step| match step {
            Step::Element(index) | Step::Lane(index) => Some(index),
            Step::Field(_) => None,
        });
        self.index.iter_mut().chain(steps).chain([&mut self.guard]).for_each(|value| *value = new(*value));
    }
}

impl Op {
    /// Whether it has no `Let`.
    pub fn is_global(&self) -> bool {
        matches!(self, Self::Constant(_) | Self::Parameter(_) | Self::Query(_))
    }

    /// Whether it must run even if nothing uses its value.
    pub fn has_effect(&self) -> bool {
        matches!(self, Self::Check { .. } | Self::Atomic(..) | Self::Collective(..))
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
        match self {
            Self::Constant(_) | Self::Parameter(_) | Self::Query(_) | Self::Counter | Self::Load(_) => {}
            Self::Not(a)
            | Self::Negate(a)
            | Self::Cast(a)
            | Self::Bits(a)
            | Self::Lane(a, _)
            | Self::Uniform(a)
            | Self::Promised(a) => visit(*a),
            Self::Binary(_, a, b) | Self::Fits(_, a, b) => [*a, *b].into_iter().for_each(visit),
            Self::Select(a, b, c) => [*a, *b, *c].into_iter().for_each(visit),
            Self::Call(_, all) | Self::Pack(all) | Self::Atomic(_, _, all) | Self::Collective(_, _, all, _) => {
                all.iter().copied().for_each(visit)
            }
            Self::Check { holds, details, .. } => details.iter().copied().chain([*holds]).for_each(visit),
        }
    }

    /// Replaces each operand.
    #[inline(never)]
    pub fn rewrite(&mut self, new: &dyn Fn(ValueId) -> ValueId) {
        if let Self::Load(address) | Self::Atomic(_, address, _) = self {
            address.rewrite(new);
        }
        let replace = |value: &mut ValueId| *value = new(*value);
        match self {
            Self::Constant(_) | Self::Parameter(_) | Self::Query(_) | Self::Counter | Self::Load(_) => {}
            Self::Not(a)
            | Self::Negate(a)
            | Self::Cast(a)
            | Self::Bits(a)
            | Self::Lane(a, _)
            | Self::Uniform(a)
            | Self::Promised(a) => replace(a),
            Self::Binary(_, a, b) | Self::Fits(_, a, b) => [a, b].into_iter().for_each(replace),
            Self::Select(a, b, c) => [a, b, c].into_iter().for_each(replace),
            Self::Call(_, all) | Self::Pack(all) | Self::Atomic(_, _, all) | Self::Collective(_, _, all, _) => {
                all.iter_mut().for_each(replace)
            }
            Self::Check { holds, details, .. } => details.iter_mut().chain([holds]).for_each(replace),
        }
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

    /// The memory that the statement itself touches, and whether it writes.
    #[inline(never)]
    pub fn access<'p>(&'p self, program: &'p Program) -> Option<(&'p Address, bool)> {
        match self {
            Self::Store(address, _) => Some((address, true)),
            Self::Let(value) => program[*value].op.address().map(|address| (address, program[*value].op.has_effect())),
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
pub(crate) fn walk<'b>(block: &'b [Statement], visit: &mut dyn FnMut(&'b Statement)) {
    for statement in block {
        visit(statement);
        statement.blocks().for_each(|inner| walk(inner, visit));
    }
}

/// Whether any statement of a block, at any depth, passes the test.
#[inline(never)]
pub(crate) fn contains(block: &[Statement], test: &dyn Fn(&Statement) -> bool) -> bool {
    block.iter().any(|statement| test(statement) || statement.blocks().any(|inner| contains(inner, test)))
}

impl Program {
    /// The body, then the finishing step if there is one.
    pub fn entries(&self) -> impl Iterator<Item = &Block> {
        [&self.body].into_iter().chain(&self.finish)
    }

    #[inline(never)]
    pub fn contains(&self, test: impl Fn(&Statement) -> bool) -> bool {
        self.entries().any(|block| contains(block, &test))
    }

    #[inline(never)]
    pub fn walk<'p>(&'p self, mut visit: impl FnMut(&'p Statement)) {
        self.entries().for_each(|block| walk(block, &mut visit));
    }

    /// Whether items wait for each other, so that none may leave early.
    pub fn synchronises(&self) -> bool {
        self.contains(|statement| statement.team(self).is_some())
    }

    /// Runs a pass over each entry.
    pub fn transform(&mut self, mut pass: impl FnMut(&mut Self, &mut Block)) {
        let mut body = std::mem::take(&mut self.body);
        pass(self, &mut body);
        self.body = body;
        if let Some(mut finish) = self.finish.take() {
            pass(self, &mut finish);
            self.finish = Some(finish);
        }
    }
}
