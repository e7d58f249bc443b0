//! The vector body's statements. Control flow on which the lanes agree stays; a branch that splits them runs both its
//! arms under masks, unless one arm is a fault.

use super::{Attempt, LaneValues, Refusal, Variation, Vectoriser};
use crate::ir::{Base, Binary, Block, Counted, Label, Op, Primitive, Statement, ValueId, contains};
use crate::passes::lanes::LOOP_WEIGHT;

/// The most rounds of a loop over a point's neighbours, as opposed to one over the data.
const SHORT_LOOP: i128 = 64;

fn writes_memory(statement: &Statement) -> bool {
    matches!(statement, Statement::Store(address, _) if matches!(address.base, Base::Resource(_)))
}

fn reports(block: &Block) -> bool {
    block.iter().any(|statement| matches!(statement, Statement::Report(..)))
}

impl Vectoriser<'_> {
    /// Bails out unless the uniform `condition` holds.
    pub(super) fn require(&mut self, condition: ValueId) -> Attempt<()> {
        if condition == ValueId::TRUE || self.required.contains(&condition) {
            return Ok(());
        }
        if self.has_written {
            return Err(Refusal::Unsuitable);
        }
        self.required.push(condition);
        self.ir.push(Statement::If(self.ir.not(condition), vec![Statement::Break(self.bail_out)], Block::new()));
        Ok(())
    }

    /// Bails out if a lane that runs has its bits set in `mask`.
    pub(super) fn forbid(&mut self, mask: ValueId) -> Attempt<()> {
        let any = self.ir.pure(Primitive::Bool, Op::AnyLane(self.running(mask)));
        self.require(self.ir.not(any))
    }

    /// The lanes of `mask` that run the current statement.
    fn running(&self, mask: ValueId) -> ValueId {
        self.mask.map_or(mask, |outer| self.vectors.lanewise(Primitive::I32, Op::Binary(Binary::And, outer, mask)))
    }

    fn nested(&mut self, block: &Block) -> Attempt<Block> {
        let required = self.required.len();
        let touched = self.touched.len();
        self.ir.open();
        self.statements(block)?;
        self.required.truncate(required);
        self.touched.truncate(touched);
        Ok(self.ir.close())
    }

    fn copy_of(&mut self, label: Label) -> Label {
        let copy = self.ir.label();
        self.labels.insert(label, copy);
        copy
    }

    pub(super) fn statements(&mut self, block: &Block) -> Attempt<()> {
        // The scalar body reports, so nothing else of a block that leads to a report is needed.
        if reports(block) {
            return match self.mask {
                Some(mask) => self.forbid(mask),
                None => self.require(ValueId::FALSE),
            };
        }
        for statement in block {
            self.statement(statement)?;
        }
        Ok(())
    }

    fn statement(&mut self, statement: &Statement) -> Attempt<()> {
        let ir = self.ir;
        match *statement {
            Statement::Let(value) => self.define(value)?,
            Statement::Store(ref address, value) => self.store(address, self.vectors.of(value))?,
            Statement::If(condition, ref then, ref otherwise) => {
                self.branch(self.vectors.of(condition), then, otherwise)?
            }
            Statement::Comment(_) | Statement::At(_) => ir.push(statement.clone()),
            Statement::Labelled(label, ref body) => {
                let label = self.copy_of(label);
                let body = self.nested(body)?;
                ir.push(Statement::Labelled(label, body));
            }
            Statement::Break(label) if self.mask.is_none() => {
                ir.push(Statement::Break(*self.labels.get(&label).ok_or(Refusal::Unsuitable)?))
            }
            Statement::Loop { label, counted, unroll, ref body } if self.mask.is_none() => {
                // The second round comes after the first one's writes.
                self.has_written |= contains(body, &writes_memory);
                self.costs.has_loops = true;
                let counted = counted.map(|counted| self.counter(counted)).transpose()?;
                let weight = self.weight;
                self.weight = weight.saturating_mul(LOOP_WEIGHT);
                let label = self.copy_of(label);
                let body = self.nested(body)?;
                self.weight = weight;
                ir.push(Statement::Loop { label, counted, unroll, body });
            }
            _ => return Err(Refusal::Unsuitable),
        }
        Ok(())
    }

    fn counter(&mut self, counted: Counted) -> Attempt<Counted> {
        let ir = self.ir;
        let start = self.vectors.of(counted.start);
        let end = self.vectors.of(counted.end);
        if start.variation != Variation::Uniform || end.variation != Variation::Uniform {
            return Err(Refusal::Unsuitable);
        }
        let rounds = ir.as_integer(end.value).zip(ir.as_integer(start.value)).map(|(end, start)| end - start);
        let value = ir.define(ir.ty(counted.counter), 1, Op::Counter);
        let is_loop_variant = rounds.is_none_or(|rounds| rounds > SHORT_LOOP);
        self.vectors.record(counted.counter, LaneValues { variation: Variation::Uniform, value, is_loop_variant });
        Ok(Counted { counter: value, start: start.value, end: end.value })
    }

    fn branch(&mut self, condition: LaneValues, then: &Block, otherwise: &Block) -> Attempt<()> {
        if condition.variation == Variation::Uniform {
            let before = self.has_written;
            let then = self.nested(then)?;
            let then_wrote = std::mem::replace(&mut self.has_written, before);
            let otherwise = self.nested(otherwise)?;
            self.has_written |= then_wrote;
            self.ir.push(Statement::If(condition.value, then, otherwise));
            return Ok(());
        }
        let taken = condition.value;
        let not_taken = self.vectors.lanewise(Primitive::I32, Op::Not(taken));
        if reports(then) {
            self.forbid(taken)?;
            return self.statements(otherwise);
        }
        if reports(otherwise) {
            self.forbid(not_taken)?;
            return self.statements(then);
        }
        let outer = self.mask;
        for (mask, arm) in [(taken, then), (not_taken, otherwise)] {
            self.mask = Some(self.running(mask));
            self.statements(arm)?;
            self.mask = outer;
        }
        Ok(())
    }
}
