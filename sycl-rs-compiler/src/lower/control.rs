//! Blocks, branches and loops.

use super::place::Place;
use super::value::Value;
use super::{Lowered, Lowering, Stop, reached};
use crate::ir::{Block, Class, Counted, Label, Op, Statement, Unroll, ValueId};
use crate::syntax::{Arm, Head, Node};

/// A `match` with more arms is lowered flat, with jumps, and not as nested `else`s.
const NESTED_ARMS: usize = 16;

/// The end of a branching expression, where its paths meet.
#[derive(Default)]
pub(super) struct Exit {
    /// Holds the value once a path has arrived.
    result: Option<Place>,
    is_reference: bool,
}

fn binds(condition: &Node) -> bool {
    match condition {
        Node::Matches(..) => true,
        Node::At(_, inner) => binds(inner),
        Node::And(left, right) => binds(left) || binds(right),
        _ => false,
    }
}

impl Lowering<'_> {
    pub(super) fn new_exit(&mut self) -> Label {
        self.exits.push(Exit::default());
        self.ir.label()
    }

    fn arrive(&mut self, exit: Label, value: &Value) -> Lowered<()> {
        let result = match self.exits[exit.index()].result.clone() {
            Some(result) => result,
            None => self.allocate("result", &self.type_of(value)?, Class::Merge),
        };
        self.exits[exit.index()] =
            Exit { result: Some(result.clone()), is_reference: matches!(value, Value::Reference { .. }) };
        self.store(&result, value)
    }

    fn merged(&mut self, exit: Label) -> Lowered<Value> {
        match self.exits[exit.index()].result.clone() {
            Some(result) if self.exits[exit.index()].is_reference => {
                Ok(Value::Reference { place: self.load(&result)?.into(), mutable: false })
            }
            Some(result) => self.load(&result),
            None => Err(Stop::Diverged),
        }
    }

    pub(super) fn leave<T>(&mut self, exit: Label, value: &Value) -> Lowered<T> {
        self.arrive(exit, value)?;
        self.ir.push(Statement::Break(exit));
        Err(Stop::Diverged)
    }

    pub(super) fn nested(&mut self, lower: impl FnOnce(&mut Self) -> Lowered<()>) -> Lowered<Block> {
        self.ir.open();
        reached(lower(self))?;
        Ok(self.ir.close())
    }

    /// `if condition { then }`, without a value.
    pub(super) fn when(&mut self, condition: ValueId, then: impl FnOnce(&mut Self) -> Lowered<()>) -> Lowered<()> {
        match condition {
            ValueId::TRUE => then(self),
            ValueId::FALSE => Ok(()),
            _ => {
                let then = self.nested(then)?;
                self.mark_line();
                self.ir.push(Statement::If(condition, then, Block::new()));
                Ok(())
            }
        }
    }

    /// Lowers `arm(true)` where the condition holds and `arm(false)` where it does not.
    pub(super) fn branch(
        &mut self,
        condition: ValueId,
        mut arm: impl FnMut(&mut Self, bool) -> Lowered<Value>,
    ) -> Lowered<Value> {
        match self.ir.as_integer(condition) {
            Some(known) => arm(self, known != 0),
            None => self.unfolded_branch(condition, arm),
        }
    }

    pub(super) fn unfolded_branch(
        &mut self,
        condition: ValueId,
        mut arm: impl FnMut(&mut Self, bool) -> Lowered<Value>,
    ) -> Lowered<Value> {
        let exit = self.new_exit();
        let mut lower = |taken| self.nested(|this| arm(this, taken).and_then(|value| this.arrive(exit, &value)));
        let statement = Statement::If(condition, lower(true)?, lower(false)?);
        self.mark_line();
        self.ir.push(statement);
        self.merged(exit)
    }

    /// A region that `body` may leave early through the label that it is given.
    pub(super) fn labelled(&mut self, body: impl FnOnce(&mut Self, Label) -> Lowered<Value>) -> Lowered<Value> {
        let exit = self.new_exit();
        self.ir.open();
        let value = reached(body(self, exit))?;
        if self.exits[exit.index()].result.is_none() {
            self.ir.splice();
            return value.ok_or(Stop::Diverged);
        }
        value.map_or(Ok(()), |value| self.arrive(exit, &value))?;
        let block = self.ir.close();
        self.ir.push(Statement::Labelled(exit, block));
        self.merged(exit)
    }

    /// [`Self::labelled`], for a label of the tree.
    pub(super) fn user_labelled(
        &mut self,
        label: u32,
        body: impl FnOnce(&mut Self) -> Lowered<Value>,
    ) -> Lowered<Value> {
        self.labelled(|this, exit| {
            this.frame.labels.insert(label, exit);
            body(this)
        })
    }

    /// `left && right` or `left || right`.
    pub(super) fn short_circuit(
        &mut self,
        left: ValueId,
        is_and: bool,
        right: impl FnOnce(&mut Self) -> Lowered<ValueId>,
    ) -> Lowered<ValueId> {
        let ir = self.ir;
        let goes_on = if is_and { left } else { ir.not(left) };
        match goes_on {
            ValueId::TRUE => return right(self),
            ValueId::FALSE => return Ok(left),
            _ => ir.open(),
        }
        let right = reached(right(self))?;
        if let Some(right) = right.filter(|_| ir.is_speculable()) {
            ir.splice();
            return Ok(if is_and { ir.and(left, right) } else { ir.or(left, right) });
        }
        let result = ir.variable("holds".into(), ir.ty(left), None, Class::Merge);
        ir.set(result, right.unwrap_or(left));
        let block = ir.close();
        ir.set(result, if is_and { ValueId::FALSE } else { ValueId::TRUE });
        self.mark_line();
        ir.push(Statement::If(goes_on, block, Block::new()));
        // Naming `left` again lets a branch on the result learn from it.
        Ok(if is_and { ir.and(left, ir.get(result)) } else { ir.or(left, ir.get(result)) })
    }

    pub(super) fn block(
        &mut self,
        label: Option<u32>,
        statements: &'static [Node],
        tail: Option<&'static Node>,
    ) -> Lowered<Value> {
        if let Some(label) = label {
            return self.user_labelled(label, |this| this.block(None, statements, tail));
        }
        statements.iter().try_for_each(|statement| self.value(statement).map(drop))?;
        tail.map_or(Ok(Value::unit()), |tail| self.value(tail))
    }

    /// Goes on, with the condition's bindings in scope, only if it holds; otherwise leaves `exit`.
    fn require(&mut self, condition: &'static Node, exit: Label) -> Lowered<()> {
        match *condition {
            Node::At(line, inner) => self.at_line(line, |this| this.require(inner, exit)),
            Node::And(left, right) if binds(condition) => {
                self.require(left, exit).and_then(|()| self.require(right, exit))
            }
            _ => {
                let holds = self.scalar_of(condition)?;
                self.when(self.ir.not(holds), |this| this.leave(exit, &Value::unit()))
            }
        }
    }

    pub(super) fn conditional(
        &mut self,
        condition: &'static Node,
        then: &'static Node,
        otherwise: Option<&'static Node>,
    ) -> Lowered<Value> {
        let otherwise = |this: &mut Self| otherwise.map_or(Ok(Value::unit()), |node| this.value(node));
        if matches!(condition, Node::And(..)) && binds(condition) {
            return self.labelled(|this, end| {
                this.labelled(|this, failed| {
                    this.require(condition, failed)?;
                    this.value(then).and_then(|value| this.leave(end, &value))
                })?;
                otherwise(this)
            });
        }
        let condition = self.scalar_of(condition)?;
        self.branch(condition, |this, taken| if taken { this.value(then) } else { otherwise(this) })
    }

    pub(super) fn match_arms(&mut self, scrutinee: &'static Node, arms: &'static [Arm]) -> Lowered<Value> {
        let mut place = self.source(scrutinee)?;
        // Native code matches a copy of what is indexed.
        if place.is_indexed() {
            place = self.load(&place)?.into();
        }
        let (early, late) = arms.split_at(arms.len().saturating_sub(NESTED_ARMS));
        self.labelled(|this, end| {
            for arm in early {
                let taken = this.arm_applies(arm, &place)?;
                this.when(taken, |this| this.value(&arm.body).and_then(|value| this.leave(end, &value)))?;
            }
            this.nested_arms(&place, late)
        })
    }

    fn arm_applies(&mut self, arm: &'static Arm, scrutinee: &Place) -> Lowered<ValueId> {
        match &arm.guard {
            Some(guard) => self.test_guarded(&arm.pattern, guard, scrutinee),
            None => self.test(&arm.pattern, scrutinee),
        }
    }

    fn nested_arms(&mut self, scrutinee: &Place, arms: &'static [Arm]) -> Lowered<Value> {
        let Some((arm, others)) = arms.split_first() else { return Err(Stop::Diverged) };
        let applies = self.arm_applies(arm, scrutinee)?;
        // A match is exhaustive, so what no other arm took is the last one's.
        let applies = if others.is_empty() && applies != ValueId::FALSE { ValueId::TRUE } else { applies };
        self.branch(
            applies,
            |this, taken| if taken { this.value(&arm.body) } else { this.nested_arms(scrutinee, others) },
        )
    }

    /// The body of a loop.
    fn rounds(&mut self, lower: impl FnOnce(&mut Self) -> Lowered<()>) -> Lowered<Block> {
        let start = self.leases.tick();
        self.nested(lower).inspect(|_| self.leases.note_loop(start))
    }

    /// A loop that ends only through `exit`.
    pub(super) fn forever(
        &mut self,
        exit: Label,
        unroll: Unroll,
        body: impl FnOnce(&mut Self) -> Lowered<()>,
    ) -> Lowered<Value> {
        let body = self.rounds(body)?;
        self.mark_line();
        self.ir.push(Statement::Loop { label: exit, counted: None, unroll, body });
        self.merged(exit)
    }

    /// `None` if it has no rounds.
    fn counted_loop(
        &mut self,
        exit: Label,
        [start, end]: [ValueId; 2],
        unroll: Unroll,
        body: impl FnOnce(&mut Self, ValueId) -> Lowered<()>,
    ) -> Lowered<Option<Statement>> {
        if self.ir.lt(start, end) == ValueId::FALSE {
            return Ok(None);
        }
        let counter = self.ir.define(self.ir.ty(start), 1, Op::Counter);
        let body = self.rounds(|this| body(this, counter))?;
        Ok(Some(Statement::Loop { label: exit, counted: Some(Counted { counter, start, end }), unroll, body }))
    }

    /// A counted loop that the user wrote.
    pub(super) fn count(
        &mut self,
        exit: Label,
        bounds: [ValueId; 2],
        unroll: Unroll,
        body: impl FnOnce(&mut Self, ValueId) -> Lowered<()>,
    ) -> Lowered<()> {
        if let Some(statement) = self.counted_loop(exit, bounds, unroll, body)? {
            self.mark_line();
            self.ir.push(statement);
        }
        Ok(())
    }

    /// `for at in 0..end`, as a loop of our own.
    pub(super) fn repeat_until(
        &mut self,
        end: ValueId,
        body: impl FnOnce(&mut Self, ValueId) -> Lowered<()>,
    ) -> Lowered<()> {
        let (exit, start) = (self.new_exit(), self.ir.like(end, 0));
        if self.ir.as_integer(end) == Some(1) {
            return body(self, start);
        }
        if let Some(statement) = self.counted_loop(exit, [start, end], Unroll::Auto, body)? {
            self.ir.push(statement);
        }
        Ok(())
    }

    pub(super) fn repeat(&mut self, times: usize, body: impl FnOnce(&mut Self, ValueId) -> Lowered<()>) -> Lowered<()> {
        self.repeat_until(self.ir.usize(times), body)
    }

    pub(super) fn user_loop(
        &mut self,
        label: u32,
        unroll: Unroll,
        head: &'static Head,
        body: &'static Node,
    ) -> Lowered<Value> {
        let exit = self.new_exit();
        self.frame.labels.insert(label, exit);
        let round = |this: &mut Self| this.user_labelled(label + 1, |this| this.value(body)).map(drop);
        match *head {
            Head::Forever => self.forever(exit, unroll, round),
            Head::While(condition) => self.forever(exit, unroll, |this| {
                this.require(condition, exit)?;
                round(this)
            }),
            Head::For(pattern, source) => {
                let source = self.value(source)?;
                let sequence = self.sequence(source)?;
                self.iterate(&sequence, exit, unroll, &mut |this, item| {
                    this.test(pattern, &item.into())?;
                    round(this)
                })?;
                Ok(Value::unit())
            }
        }
    }
}
