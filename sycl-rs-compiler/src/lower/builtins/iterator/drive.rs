//! Emits the loops that hand each item of a sequence to a consumer.
//!
//! The consumer may leave at any item. Whatever has state updates it first, so that a later loop can go on from there.

use super::indexed::Indexed;
use super::{Sequence, Stage, into_iter};
use crate::ir::{Label, Statement, Unroll, ValueId, VariableId};
use crate::lower::place::Place;
use crate::lower::value::Value;
use crate::lower::{Context, Lowered, frame, reached};
use crate::syntax::Limits;
use crate::types::Type;

pub(in crate::lower) type Consumer<'c> = dyn Fn(Value) -> Lowered<()> + 'c;

/// `exit` is what leaves the whole iteration.
pub(in crate::lower) fn iterate(
    cx: &Context<'_>,
    sequence: &Sequence,
    exit: Label,
    unroll: Unroll,
    consume: &Consumer<'_>,
) -> Lowered<()> {
    Driver { cx, unroll, is_backward: false }.drive(sequence, exit, consume)
}

#[derive(Clone, Copy)]
struct Driver<'d> {
    cx: &'d Context<'d>,
    unroll: Unroll,
    is_backward: bool,
}

impl Driver<'_> {
    fn drive(self, sequence: &Sequence, exit: Label, consume: &Consumer<'_>) -> Lowered<()> {
        let Context { ir, emitter, .. } = *self.cx;
        match *sequence {
            Sequence::Indexed(ref items) => match **items {
                Indexed::Range { start, end: Some(end), inclusive: false } if !self.is_backward => {
                    emitter.emit_for(exit, [start, end], self.unroll, |counter| consume(counter.into()))
                }
                _ => self.positions(items, exit, &|at| consume(items.item(self.cx, at)?)),
            },
            Sequence::Cursor { ref items, front, back } => {
                let [first, end] = [front, back].map(|cell| ir.get(cell));
                emitter.emit_for(exit, [first, end], self.unroll, |mut at| {
                    if self.is_backward {
                        at = ir.sub(ir.sub(end, ir.like(at, 1)), ir.sub(at, first));
                        ir.set(back, at);
                    } else {
                        ir.set(front, ir.add(at, ir.like(at, 1)));
                    }
                    consume(items.item(self.cx, at)?)
                })
            }
            Sequence::RangeIn(ref place) => self.range_in(place, exit, consume),
            Sequence::Optional(is_some, ref item) => {
                self.block(exit, || emitter.emit_if(is_some, || consume(item.clone())))
            }
            Sequence::ForOneUse(ref inner) => self.drive(inner, exit, consume),
            Sequence::Chain(ref first, ref second, ref are_ended) => self.block(exit, || {
                let mut halves = [(first, are_ended[0]), (second, are_ended[1])];
                if self.is_backward {
                    halves.reverse();
                }
                // As in std, the half that comes second is asked again after its end.
                let [(first, is_ended), (second, _)] = halves;
                emitter.emit_if(ir.not(ir.get(is_ended)), || {
                    self.drive(first, ir.label(), consume)?;
                    ir.set(is_ended, ValueId::TRUE);
                    Ok(())
                })?;
                self.drive(second, ir.label(), consume)
            }),
            Sequence::Adapted(ref inner, ref stage) => self.stage(inner, stage, exit, consume),
            _ if self.is_backward => emitter.refuse("a kernel can go through this iterator only forwards"),
            Sequence::Own { ref state, next } => emitter.emit_loop(exit, self.unroll, || {
                let option = frame::inline(self.cx, next, vec![Value::Reference(state.clone())])?;
                consume(self.some_or_leave(&option, exit)?)
            }),
            Sequence::Calls(ref next) => {
                emitter.emit_loop(exit, self.unroll, || consume(frame::apply(self.cx, next, Vec::new())?))
            }
            Sequence::Successors { ref state, ref next } => emitter.emit_loop(exit, self.unroll, || {
                let item = self.some_or_leave(&self.cx.memory.load(state)?, exit)?;
                let successor = frame::apply(self.cx, next, vec![Value::Reference(item.clone().into())])?;
                self.cx.memory.store(state, &successor)?;
                consume(item)
            }),
        }
    }

    fn positions(self, items: &Indexed, exit: Label, visit: &dyn Fn(ValueId) -> Lowered<()>) -> Lowered<()> {
        let ir = self.cx.ir;
        let extent = items.extent(ir);
        let rounds = extent.rounds(ir);
        self.cx.emitter.emit_for(exit, [ir.like(rounds, 0), rounds], self.unroll, |at| {
            visit(if self.is_backward { ir.sub(extent.last, at) } else { at })
        })
    }

    /// Takes each item off a range in a variable.
    fn range_in(self, place: &Place, exit: Label, consume: &Consumer<'_>) -> Lowered<()> {
        let Context { ir, memory, .. } = *self.cx;
        let ty @ Type::Range(range) = memory.type_at(place)? else { return self.cx.emitter.mismatch("a range") };
        if range.holds_chars {
            return self
                .cx
                .emitter
                .refuse("a kernel cannot use a part of a range of `char`s; use all of it in one loop");
        }
        let start = memory.scalar(&memory.load_part(place, 0)?)?;
        let end = memory.scalar(&memory.load_part(place, 1)?)?;
        let items = Indexed::of_range(self.cx, range, [start, end])?;
        self.positions(&items, exit, &|at| {
            let item = memory.scalar(&items.item(self.cx, at)?)?;
            let [zero, one] = [0, 1].map(|number| ir.like(item, number));
            let is_inclusive = range.limits == Limits::Inclusive;
            let mut rest = match self.is_backward {
                false => [ir.add(item, one), end],
                true => [start, if is_inclusive { ir.sub(item, one) } else { item }],
            };
            if is_inclusive {
                // Its last item may have no neighbour, so `1..=0` stands for what is left then.
                let is_last = ir.eq(item, if self.is_backward { start } else { end });
                rest = [ir.select(is_last, one, rest[0]), ir.select(is_last, zero, rest[1])];
            }
            memory.store(place, &Value::typed(ty.clone(), rest.map(Value::from)))?;
            consume(item.into())
        })
    }

    fn block(self, label: Label, lower: impl FnOnce() -> Lowered<()>) -> Lowered<()> {
        let block = self.cx.emitter.block(lower)?;
        self.cx.ir.push(Statement::Labelled(label, block));
        Ok(())
    }

    fn leave_if(self, condition: ValueId, exit: Label) -> Lowered<()> {
        self.cx.emitter.emit_if(condition, || self.cx.emitter.emit_break(exit))
    }

    fn some_or_leave(self, option: &Value, exit: Label) -> Lowered<Value> {
        let parts = self.cx.memory.parts(option)?;
        let is_some = if parts[1].is_unknown() { ValueId::FALSE } else { self.cx.memory.scalar(&parts[0])? };
        self.leave_if(self.cx.ir.not(is_some), exit)?;
        Ok(parts[1].clone())
    }

    fn either(self, condition: ValueId, then: impl FnOnce(), otherwise: impl FnOnce() -> Lowered<()>) -> Lowered<()> {
        let Context { ir, emitter, .. } = *self.cx;
        ir.open();
        then();
        let then = ir.close();
        let otherwise = emitter.block(otherwise)?;
        emitter.mark_line();
        ir.push(Statement::If(condition, then, otherwise));
        Ok(())
    }

    fn count(self, cell: VariableId, step: i128) -> ValueId {
        let ir = self.cx.ir;
        let old = ir.get(cell);
        let size = ir.like(old, step.abs());
        ir.set(cell, if step < 0 { ir.sub(old, size) } else { ir.add(old, size) });
        old
    }

    fn stage(self, inner: &Sequence, stage: &Stage, exit: Label, consume: &Consumer<'_>) -> Lowered<()> {
        let cx = self.cx;
        let Context { ir, emitter, .. } = *cx;
        let each = |consume: &Consumer<'_>| self.drive(inner, exit, consume);
        let holds = |test: &Value, item: &Value| frame::predicate(cx, test, Value::Reference(item.clone().into()));
        let is_zero = |cell| {
            let number = ir.get(cell);
            ir.eq(number, ir.like(number, 0))
        };
        match *stage {
            Stage::Rev => Self { is_backward: !self.is_backward, ..self }.drive(inner, exit, consume),
            Stage::Each(ref change) => each(&|item| consume(change.apply(cx, item)?)),
            Stage::Filter(ref test) => each(&|item| emitter.emit_if(holds(test, &item)?, || consume(item))),
            Stage::Flatten | Stage::Payloads => each(&|item| self.drive(&*into_iter(cx, item)?, ir.label(), consume)),
            _ if self.is_backward => emitter.refuse(
                "in a kernel, `rev` cannot follow an adaptor that counts, if that follows `map` or `filter`; put `rev` first",
            ),
            Stage::Enumerate(count) => each(&|item| consume(Value::tuple([self.count(count, 1).into(), item]))),
            Stage::Skip { left, between } => each(&|item| {
                self.either(
                    ir.not(is_zero(left)),
                    || _ = self.count(left, -1),
                    || {
                        ir.set(left, between);
                        consume(item)
                    },
                )
            }),
            // The item after the last is not made.
            Stage::Take(left) => self.block(exit, || {
                self.leave_if(is_zero(left), exit)?;
                self.drive(inner, ir.label(), &|item| {
                    self.count(left, -1);
                    consume(item)?;
                    self.leave_if(is_zero(left), exit)
                })
            }),
            Stage::TakeWhile(ref test, is_ended) => self.block(exit, || {
                self.leave_if(ir.get(is_ended), exit)?;
                self.drive(inner, ir.label(), &|item| {
                    emitter.emit_if(ir.not(holds(test, &item)?), || {
                        ir.set(is_ended, ValueId::TRUE);
                        emitter.emit_break(exit)
                    })?;
                    consume(item)
                })
            }),
            Stage::SkipWhile(ref test, is_skipping) => each(&|item| {
                let skips = emitter.emit_and(ir.get(is_skipping), || holds(test, &item))?;
                ir.set(is_skipping, skips);
                emitter.emit_if(ir.not(skips), || consume(item))
            }),
            Stage::WhileSome => each(&|option| consume(self.some_or_leave(&option, exit)?)),
            Stage::Scan(ref state, ref step) => each(&|item| {
                let option = frame::apply(cx, step, vec![Value::Reference(state.clone()), item])?;
                consume(self.some_or_leave(&option, exit)?)
            }),
            // The second side's loop makes one round at most.
            Stage::Zip(ref other) => each(&|item| {
                let paired = ir.label();
                self.block(paired, || {
                    reached(self.drive(other, ir.label(), &|second| {
                        consume(Value::tuple([item.clone(), second]))?;
                        emitter.emit_break(paired)
                    }))?;
                    emitter.emit_break(exit)
                })
            }),
        }
    }
}
