//! The wide copy's statements. Control flow on which the lanes agree stays; a branch that splits them runs both its
//! arms under masks, unless one arm is a fault.

use super::{Kind, Stop, Wide, Widened, Widener};
use crate::ir::{Base, Binary, Block, Counted, Label, Op, Primitive, Statement, ValueId, contains};

/// The most rounds of a loop over a point's neighbours, as opposed to one over the data.
const SHORT_LOOP: i128 = 64;
/// How much more an access counts inside a loop.
const LOOP_WEIGHT: usize = 16;

fn reports(block: &Block) -> bool {
    block.iter().any(|statement| matches!(statement, Statement::Report(..)))
}

impl Widener<'_> {
    /// Gives up unless the uniform `condition` holds.
    pub(super) fn require(&mut self, condition: ValueId) -> Widened<()> {
        if condition == ValueId::TRUE || self.required.contains(&condition) {
            return Ok(());
        }
        if self.has_written {
            return Err(Stop::Unsuitable);
        }
        self.required.push(condition);
        self.ir.push(Statement::If(self.ir.not(condition), vec![Statement::Break(self.attempt)], Block::new()));
        Ok(())
    }

    /// Gives up if a lane that runs has its bits set in `mask`.
    pub(super) fn forbid(&mut self, mask: ValueId) -> Widened<()> {
        let any = self.ir.pure(Primitive::Bool, Op::AnyLane(self.running(mask)));
        self.require(self.ir.not(any))
    }

    fn running(&self, mask: ValueId) -> ValueId {
        self.mask.map_or(mask, |outer| self.lanewise(Primitive::I32, Op::Binary(Binary::And, outer, mask)))
    }

    fn nested(&mut self, block: &Block) -> Widened<Block> {
        let known = (self.required.len(), self.touched.len());
        self.ir.open();
        self.statements(block)?;
        self.required.truncate(known.0);
        self.touched.truncate(known.1);
        Ok(self.ir.close())
    }

    fn copy_of(&mut self, label: Label) -> Label {
        let copy = self.ir.label();
        self.labels.insert(label, copy);
        copy
    }

    pub(super) fn statements(&mut self, block: &Block) -> Widened<()> {
        // The original body reports, so nothing else of a block that leads to a report is needed.
        if reports(block) {
            return match self.mask {
                Some(mask) => self.forbid(mask),
                None => self.require(ValueId::FALSE),
            };
        }
        block.iter().try_for_each(|statement| self.statement(statement))
    }

    fn statement(&mut self, statement: &Statement) -> Widened<()> {
        let ir = self.ir;
        match *statement {
            Statement::Let(value) => self.define(value)?,
            Statement::Store(ref address, value) => self.store(address, self.of(value))?,
            Statement::If(condition, ref then, ref otherwise) => self.branch(self.of(condition), then, otherwise)?,
            Statement::Comment(_) | Statement::At(_) => ir.push(statement.clone()),
            Statement::Labelled(label, ref body) => {
                let (label, body) = (self.copy_of(label), self.nested(body)?);
                ir.push(Statement::Labelled(label, body));
            }
            Statement::Break(label) if self.mask.is_none() => {
                ir.push(Statement::Break(*self.labels.get(&label).ok_or(Stop::Unsuitable)?))
            }
            Statement::Loop { label, counted, unroll, ref body } if self.mask.is_none() => {
                let writes = |statement: &Statement| matches!(statement, Statement::Store(address, _) if matches!(address.base, Base::Resource(_)));
                // The second round comes after the first one's writes.
                self.has_written |= contains(body, &writes);
                self.survey.has_loops = true;
                let (counted, weight) = (counted.map(|counted| self.count(counted)).transpose()?, self.weight);
                self.weight = weight.saturating_mul(LOOP_WEIGHT);
                let (label, body) = (self.copy_of(label), self.nested(body)?);
                self.weight = weight;
                ir.push(Statement::Loop { label, counted, unroll, body });
            }
            _ => return Err(Stop::Unsuitable),
        }
        Ok(())
    }

    fn count(&mut self, counted: Counted) -> Widened<Counted> {
        let (ir, [start, end]) = (self.ir, [counted.start, counted.end].map(|value| self.of(value)));
        if start.kind != Kind::Uniform || end.kind != Kind::Uniform {
            return Err(Stop::Unsuitable);
        }
        let rounds = ir.as_integer(end.value).zip(ir.as_integer(start.value)).map(|(end, start)| end - start);
        let value = ir.define(ir.ty(counted.counter), 1, Op::Counter);
        let roams = rounds.is_none_or(|rounds| rounds > SHORT_LOOP);
        self.name(counted.counter, Wide { kind: Kind::Uniform, value, roams });
        Ok(Counted { counter: value, start: start.value, end: end.value })
    }

    fn branch(&mut self, condition: Wide, then: &Block, otherwise: &Block) -> Widened<()> {
        if condition.kind == Kind::Uniform {
            let before = self.has_written;
            let then = self.nested(then)?;
            let then_wrote = std::mem::replace(&mut self.has_written, before);
            let otherwise = self.nested(otherwise)?;
            self.has_written |= then_wrote;
            self.ir.push(Statement::If(condition.value, then, otherwise));
            return Ok(());
        }
        let arms = [(condition.value, then), (self.lanewise(Primitive::I32, Op::Not(condition.value)), otherwise)];
        if let Some(fault) = arms.iter().position(|(_, arm)| reports(arm)) {
            self.forbid(arms[fault].0)?;
            return self.statements(arms[1 - fault].1);
        }
        let outer = self.mask;
        for (mask, arm) in arms {
            self.mask = Some(self.running(mask));
            self.statements(arm)?;
            self.mask = outer;
        }
        Ok(())
    }
}
