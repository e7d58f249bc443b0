//! Blocks, branches and loops.

use super::Frame;
use crate::ir::{Label, Unroll, ValueId};
use crate::lower::builtins;
use crate::lower::place::Place;
use crate::lower::value::Value;
use crate::lower::{Lowered, Stop};
use crate::syntax::{Arm, Head, Node};

/// A `match` with more arms is lowered flat, with jumps, and not as nested `else`s.
const NESTED_ARMS: usize = 16;

/// Whether a condition has a `let` in it.
fn binds(condition: &Node) -> bool {
    match condition {
        Node::Matches(..) => true,
        Node::At(_, inner) => binds(inner),
        Node::And(left, right) => binds(left) || binds(right),
        _ => false,
    }
}

impl Frame<'_> {
    pub(super) fn lower_block(&self, statements: &'static [Node], tail: Option<&'static Node>) -> Lowered<Value> {
        for statement in statements {
            self.value(statement)?;
        }
        self.value_or_unit(tail)
    }

    /// Goes on, with the condition's bindings in scope, only if it holds; otherwise leaves `exit`.
    fn break_unless(&self, condition: &'static Node, exit: Label) -> Lowered<()> {
        match *condition {
            Node::At(line, inner) => self.at_line(line, || self.break_unless(inner, exit)),
            Node::And(left, right) if binds(condition) => {
                self.break_unless(left, exit)?;
                self.break_unless(right, exit)
            }
            _ => {
                let holds = self.scalar(condition)?;
                self.emitter.emit_if(self.ir.not(holds), || self.cx.joins.emit_break(exit, &Value::unit()))
            }
        }
    }

    pub(super) fn lower_if(
        &self,
        condition: &'static Node,
        then: &'static Node,
        otherwise: Option<&'static Node>,
    ) -> Lowered<Value> {
        let joins = &self.cx.joins;
        if matches!(condition, Node::And(..)) && binds(condition) {
            return joins.labelled(|end| {
                joins.labelled(|failed| {
                    self.break_unless(condition, failed)?;
                    joins.emit_break(end, &self.value(then)?)
                })?;
                self.value_or_unit(otherwise)
            });
        }
        let holds = self.scalar(condition)?;
        if let Some(otherwise) = otherwise
            && self.description.body.is_builtin
            && self.ir.as_integer(holds).is_none()
        {
            return Ok(self.ir.select(holds, self.speculate(then)?, self.speculate(otherwise)?).into());
        }
        joins.branch(holds, |taken| self.value_or_unit(if taken { Some(then) } else { otherwise }))
    }

    /// An arm of a built-in's `if`, which is a select: a branch would hide ranges from the proof and stop vectorising.
    fn speculate(&self, arm: &'static Node) -> Lowered<ValueId> {
        self.ir.open();
        let value = self.scalar(arm);
        assert!(self.ir.is_speculable(), "an arm of an `if` in `{}` has an effect", self.description.body.name);
        self.ir.splice();
        value
    }

    pub(super) fn lower_match(&self, scrutinee: &'static Node, arms: &'static [Arm]) -> Lowered<Value> {
        let patterns: Vec<_> = arms.iter().map(|arm| &arm.pattern).collect();
        let place = self.scrutinee(scrutinee, &patterns, arms.iter().any(|arm| arm.guard.is_some()))?;
        let (early, late) = arms.split_at(arms.len().saturating_sub(NESTED_ARMS));
        self.cx.joins.labelled(|end| {
            for arm in early {
                let taken = self.arm_applies(arm, &place)?;
                self.emitter.emit_if(taken, || self.cx.joins.emit_break(end, &self.value(&arm.body)?))?;
            }
            self.nested_arms(&place, late)
        })
    }

    fn nested_arms(&self, scrutinee: &Place, arms: &'static [Arm]) -> Lowered<Value> {
        let Some((arm, others)) = arms.split_first() else { return Err(Stop::Diverged) };
        let applies = self.arm_applies(arm, scrutinee)?;
        // A match is exhaustive, so what no other arm took is the last one's.
        let applies = if others.is_empty() && applies != ValueId::FALSE { ValueId::TRUE } else { applies };
        self.cx
            .joins
            .branch(applies, |taken| if taken { self.value(&arm.body) } else { self.nested_arms(scrutinee, others) })
    }

    pub(super) fn lower_loop(
        &self,
        label: u32,
        round: u32,
        unroll: Unroll,
        head: &'static Head,
        body: &'static Node,
    ) -> Lowered<Value> {
        let exit = self.ir.label();
        self.labels.borrow_mut().insert(label, exit);
        let round = || self.labelled(round, || self.value(body)).map(drop);
        if let Head::For(pattern, source) = *head {
            let sequence = builtins::into_iter(self.cx, self.value(source)?)?;
            builtins::iterate(self.cx, &sequence, exit, unroll, &|item| {
                self.bind_value(pattern, item)?;
                round()
            })?;
            return Ok(Value::unit());
        }
        self.emitter.emit_loop(exit, unroll, || {
            if let Head::While(condition) = *head {
                self.break_unless(condition, exit)?;
            }
            round()
        })?;
        self.cx.joins.result(exit)
    }
}
