//! Statements under a mask. Lanes that jump while others go on are *parked* at their label, until the rest arrive.

use super::Masker;
use crate::ir::{Binary, Block, Class, Counted, Label, Op, Primitive, Statement, Team, Unroll, ValueId, VariableId};
use crate::passes::jumps::{jumps_out, targets_outside};
use crate::passes::lanes::{LOOP_WEIGHT, LaneValues, Variation};
use std::slice;

/// What it costs to find whether any lane is active, and to branch on that.
const TEST: usize = 4;

impl Masker<'_> {
    pub(super) fn statements(&mut self, block: &[Statement]) -> Option<()> {
        block.iter().try_for_each(|statement| self.statement(statement))
    }

    fn nested(&mut self, block: &[Statement]) -> Option<Block> {
        self.ir.open();
        self.statements(block)?;
        Some(self.ir.close())
    }

    fn statement(&mut self, statement: &Statement) -> Option<()> {
        let ir = self.ir;
        let is_divergent = |label: &Label| self.variance.divergent.contains_key(label);
        match *statement {
            Statement::Let(value) => self.define(value)?,
            Statement::Store(ref address, value) => self.store(address, value)?,
            Statement::If(condition, ref then, ref otherwise) if self.variance.is_uniform(condition) => {
                self.count(1, 1);
                let was_whole = self.is_whole;
                let then = self.nested(then)?;
                let then_is_whole = std::mem::replace(&mut self.is_whole, was_whole);
                let otherwise = self.nested(otherwise)?;
                self.is_whole &= then_is_whole;
                ir.push(Statement::If(self.vectors.of(condition).value, then, otherwise));
            }
            Statement::If(condition, ref then, ref otherwise) => {
                let was_whole = self.is_whole;
                self.branch(condition, then, otherwise)?;
                self.go_on_after(statement, was_whole);
            }
            Statement::Loop { label, .. } | Statement::Labelled(label, _) if is_divergent(&label) => {
                let was_whole = self.is_whole;
                let parked = self.mask_variable("parked", self.no_lanes());
                self.parked.insert(label, parked);
                let outer = std::mem::replace(&mut self.rejoin, label);
                self.labelled(statement)?;
                self.rejoin = outer;
                ir.set(self.active, self.either(ir.get(self.active), ir.get(parked)));
                self.go_on_after(statement, was_whole);
            }
            Statement::Loop { .. } | Statement::Labelled(..) => self.labelled(statement)?,
            Statement::Break(label) if is_divergent(&label) => {
                // Nothing follows the end of the entry, so nobody waits there.
                if let Some(&parked) = self.parked.get(&label) {
                    ir.set(parked, self.either(ir.get(parked), ir.get(self.active)));
                }
                ir.set(self.active, self.no_lanes());
                ir.push(Statement::Break(self.rejoin));
            }
            Statement::Report(site, ref details) if ir.program()[site].is_fault() => {
                self.for_each_active_lane(details, |in_lane| {
                    ir.push(Statement::Report(site, details.iter().map(|&detail| in_lane(detail)).collect()));
                    None
                });
            }
            Statement::Barrier(Team::Group, _) if self.is_whole => ir.push(statement.clone()),
            Statement::Break(_) | Statement::Fence(_) | Statement::AwaitCopies(_) | Statement::Comment(_) => {
                ir.push(statement.clone())
            }
            Statement::Report(..) | Statement::Barrier(..) | Statement::At(_) => return None,
        }
        Some(())
    }

    /// After a statement in which lanes have parted. Those that it took further away may have been all.
    fn go_on_after(&mut self, statement: &Statement, was_whole: bool) {
        let may_lose_lanes = jumps_out(slice::from_ref(statement));
        self.is_whole = was_whole && !may_lose_lanes;
        if may_lose_lanes {
            self.leave_if_idle(self.rejoin);
        }
    }

    fn leave_if_idle(&mut self, label: Label) {
        self.count(0, TEST);
        let is_idle = self.ir.not(self.any(self.ir.get(self.active)));
        self.ir.push(Statement::If(is_idle, vec![Statement::Break(label)], Block::new()));
    }

    fn branch(&mut self, condition: ValueId, then: &Block, otherwise: &Block) -> Option<()> {
        let ir = self.ir;
        self.count(1, 2);
        let taken = self.vectors.vector(self.vectors.of(condition));
        let before = ir.get(self.active);
        let mut after = self.no_lanes();
        for (mask, arm) in [(taken, then), (self.complement(taken), otherwise)] {
            ir.set(self.active, self.both(before, mask));
            self.is_whole = false;
            self.arm(arm)?;
            after = self.either(after, ir.get(self.active));
        }
        ir.set(self.active, after);
        Some(())
    }

    fn arm(&mut self, arm: &Block) -> Option<()> {
        if arm.iter().all(|statement| self.is_harmless(statement)) {
            return self.statements(arm);
        }
        self.count(0, TEST);
        let is_needed = self.any(self.ir.get(self.active));
        let end = self.ir.label();
        let outer = std::mem::replace(&mut self.rejoin, end);
        let body = self.nested(arm)?;
        self.rejoin = outer;
        self.ir.push(Statement::If(is_needed, vec![Statement::Labelled(end, body)], Block::new()));
        Some(())
    }

    /// Whether it may run with no active lane, and is too cheap to be worth a jump around it.
    fn is_harmless(&self, statement: &Statement) -> bool {
        let program = self.ir.program();
        match (statement, statement.access(&program)) {
            (_, Some((address, _))) => address.variable().is_some() && address.index.is_empty(),
            (&Statement::Let(value), None) => {
                let op = &program[value].op;
                !op.has_effect() && !matches!(op, Op::Call(..) | Op::Binary(Binary::Div | Binary::Rem, ..))
            }
            _ => false,
        }
    }

    /// A loop or a labelled block.
    fn labelled(&mut self, statement: &Statement) -> Option<()> {
        let (label, counted, unroll, body) = match *statement {
            Statement::Loop { label, counted, unroll, ref body } => (label, counted, unroll, body),
            Statement::Labelled(label, ref body) => {
                let body = self.nested(body)?;
                self.ir.push(Statement::Labelled(label, body));
                return Some(());
            }
            _ => unreachable!("it has a label"),
        };
        // A later round lacks the lanes that an earlier one has parked.
        let is_divergent = |label: &Label| self.variance.divergent.contains_key(label);
        self.is_whole &= !is_divergent(&label) && !targets_outside(body).iter().any(is_divergent);
        let rounds = counted.and_then(|counted| self.ir.program().constant_rounds(counted)).unwrap_or(LOOP_WEIGHT);
        // Lanes that have left wait for the slowest.
        let rounds_in_lanes = rounds.saturating_mul(if is_divergent(&label) { 2 } else { 1 });
        let weights = self.weights;
        self.weights.one_by_one = weights.one_by_one.saturating_mul(rounds);
        self.weights.in_lanes = weights.in_lanes.saturating_mul(rounds_in_lanes);
        let new = match counted {
            Some(counted) if !(self.variance.is_uniform(counted.start) && self.variance.is_uniform(counted.end)) => {
                self.loop_of_own_length(label, counted, body)?
            }
            _ => {
                let counted = counted.map(|Counted { counter, start, end }| Counted {
                    counter,
                    start: self.vectors.of(start).value,
                    end: self.vectors.of(end).value,
                });
                Statement::Loop { label, counted, unroll, body: self.nested(body)? }
            }
        };
        self.weights = weights;
        self.ir.push(new);
        Some(())
    }

    /// A counted loop whose bounds differ between lanes. Each is parked when it reaches its own end.
    fn loop_of_own_length(&mut self, label: Label, counted: Counted, body: &Block) -> Option<Statement> {
        let ir = self.ir;
        let ty = ir.ty(counted.counter);
        let rounds = ir.cell("round", ir.number(ty, 0));
        ir.open();
        let round = ir.get(rounds);
        ir.set(rounds, ir.add(round, ir.number(ty, 1)));
        let start = self.vectors.of(counted.start);
        let value = match start.variation {
            Variation::Varying => self.vectors.pairwise(Binary::Add, start.value, self.vectors.splat(round)),
            Variation::Uniform | Variation::Linear => ir.add(start.value, round),
        };
        self.vectors.record(counted.counter, LaneValues { value, ..start });

        let goes_on =
            self.vectors.in_all_lanes(Primitive::Bool, &Op::Binary(Binary::Lt, counted.counter, counted.end))?;
        let active = ir.get(self.active);
        let parked = self.parked[&label];
        ir.set(parked, self.either(ir.get(parked), self.both(active, self.complement(goes_on))));
        ir.set(self.active, self.both(active, goes_on));
        self.count(2, 4);
        self.leave_if_idle(label);
        self.statements(body)?;
        Some(Statement::Loop { label, counted: None, unroll: Unroll::By(1), body: ir.close() })
    }
}

/// Masks.
impl Masker<'_> {
    fn mask_variable(&self, name: &str, value: ValueId) -> VariableId {
        let variable = self.ir.variable(name.into(), Primitive::I32, None, Class::Lanes(self.vectors.lanes));
        self.ir.set(variable, value);
        variable
    }

    fn no_lanes(&self) -> ValueId {
        self.vectors.splat(self.ir.number(Primitive::I32, 0))
    }

    fn both(&self, a: ValueId, b: ValueId) -> ValueId {
        self.vectors.pairwise(Binary::And, a, b)
    }

    pub(super) fn either(&self, a: ValueId, b: ValueId) -> ValueId {
        self.vectors.pairwise(Binary::Or, a, b)
    }

    pub(super) fn complement(&self, mask: ValueId) -> ValueId {
        self.vectors.lanewise(Primitive::I32, Op::Not(mask))
    }

    pub(super) fn any(&self, mask: ValueId) -> ValueId {
        self.ir.pure(Primitive::Bool, Op::AnyLane(mask))
    }
}
