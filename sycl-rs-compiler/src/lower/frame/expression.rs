//! Expressions as values.

use super::Frame;
use super::place::Use;
use crate::description::Fact;
use crate::ir::{Message, Operands, Statement, ValueId};
use crate::limits;
use crate::lower::borrows::Mutability;
use crate::lower::value::Value;
use crate::lower::{Lowered, Stop, operator, variant};
use crate::syntax::{Node, Sink};

pub(super) fn without_line(node: &Node) -> &Node {
    if let Node::At(_, inner) | Node::Typed(_, inner) = node { without_line(inner) } else { node }
}

impl Frame<'_> {
    pub(super) fn value(&self, node: &'static Node) -> Lowered<Value> {
        self.emitter.descend(|| self.evaluate(node))
    }

    pub(super) fn value_or_unit(&self, node: Option<&'static Node>) -> Lowered<Value> {
        node.map_or(Ok(Value::unit()), |node| self.value(node))
    }

    pub(super) fn values(&self, nodes: &'static [Node]) -> Lowered<Vec<Value>> {
        nodes.iter().map(|node| self.value(node)).collect()
    }

    pub(super) fn scalar(&self, node: &'static Node) -> Lowered<ValueId> {
        self.memory.scalar(&self.value(node)?)
    }

    pub(super) fn evaluate(&self, node: &'static Node) -> Lowered<Value> {
        let unit = |()| Value::unit();
        match *node {
            Node::At(line, inner) => self.at_line(line, || self.evaluate(inner)),
            Node::Constant(fact) => self.constant_fact(fact),
            Node::Variable(_)
            | Node::Field(..)
            | Node::Index { .. }
            | Node::Slice(..)
            | Node::Deref(_)
            | Node::Typed(..) => self.memory.load(&self.place(node)?),
            Node::Coerced(ty, inner) => self.cx.coercions.coerce(self.evaluate(inner)?, self.identity_fact(ty)?),
            Node::Tuple(parts) => self.values(parts).map(Value::tuple),
            Node::Array(elements) => self.values(elements).map(Value::array),
            Node::Repeat(element, length) => self.lower_repeat(element, length),
            Node::Struct { ty, name, fields, rest } => self.lower_struct(ty, name, fields, rest),
            Node::Some(payload) => Ok(Value::option(ValueId::TRUE, self.value(payload)?)),
            Node::Result { ty, is_ok, payload } => {
                variant::make(self.cx, self.type_fact(ty)?, (!is_ok).into(), Some(self.value(payload)?))
            }
            Node::Range { start, end, limits, holds_chars } => self.lower_range([start, end], limits, holds_chars),
            Node::Try { operand, label, result, conversion } => self.lower_try(operand, label, result, conversion),
            Node::Closure { label, parameters, captured, is_move, body } => {
                self.lower_closure(label, parameters, captured, is_move, body)
            }
            Node::Borrow { place, mutable: false, .. } => self.borrow(&self.place(place)?, Mutability::Shared),
            Node::Borrow { place, mutable: true, is_argument } => {
                let place = self.place_for(place, Use::Change)?;
                if !is_argument {
                    self.note_lasting_borrow(&place);
                }
                self.borrow(&place, Mutability::Mutable)
            }
            Node::Operation { operator, operands, overload } => self.lower_operation(operator, operands, overload),
            Node::And(left, right) => self.emitter.emit_and(self.scalar(left)?, || self.scalar(right)).map(Value::from),
            Node::Or(left, right) => self.emitter.emit_or(self.scalar(left)?, || self.scalar(right)).map(Value::from),
            Node::Cast(operand, ty) => operator::convert(self.cx, &self.value(operand)?, self.type_fact(ty)?),
            Node::Assign { place, value } => self.lower_assignment(place, value).map(unit),
            Node::Update { operator, place, value, overload, place_first } => {
                self.lower_update(operator, place, value, overload, place_first).map(unit)
            }
            Node::Call { name, callee, arguments, form } => self.lower_call(name, callee, arguments, form),
            Node::CallClosure(closure, arguments) => self.lower_closure_call(closure, arguments),
            Node::Format { sink, formatter, arguments } => self.lower_format(sink, formatter, arguments),
            Node::Let { pattern, value, otherwise } => self.lower_let(pattern, value, otherwise).map(unit),
            Node::Matches(pattern, scrutinee) => self.lower_matches(pattern, scrutinee).map(Value::from),
            Node::Block { label: None, statements, tail } => self.lower_block(statements, tail),
            Node::Block { label: Some(label), statements, tail } => {
                self.labelled(label, || self.lower_block(statements, tail))
            }
            Node::If { condition, then, otherwise } => self.lower_if(condition, then, otherwise),
            Node::Match(scrutinee, arms) => self.lower_match(scrutinee, arms),
            Node::Loop { label, round, unroll, ref head, body } => self.lower_loop(label, round, unroll, head, body),
            Node::Break(label, value) => self.emit_break(label, &self.value_or_unit(value)?),
            Node::TooLarge => self.emitter.too_large(self.description.native_bytes),
            Node::Check(holds, message) => {
                self.emitter.check(self.scalar(holds)?, message);
                Ok(Value::unit())
            }
        }
    }

    fn lower_format(&self, sink: Sink, formatter: u32, arguments: &'static [Node]) -> Lowered<Value> {
        let Fact::Formatter(formatter) = *self.fact(formatter) else { return self.emitter.mismatch("a format string") };
        let limit = if sink == Sink::Panic { limits::FAULT_LEAVES } else { limits::PRINT_LEAVES };
        let mut leaves = Operands::new();
        for argument in self.values(arguments)? {
            let ty = self.memory.type_of(&argument)?;
            if !ty.is_transferable() {
                return self
                    .emitter
                    .refuse("a kernel cannot format an accessor, or a struct that borrows; show its numbers");
            }
            if ty.without_references().leaf_count() > limit - leaves.len() {
                return self.emitter.refuse(format_args!("this message formats over {limit} numbers; show fewer"));
            }
            leaves.extend(self.memory.leaves(&argument)?);
        }
        let site = self.ir.site(self.emitter.site(Message::Formatted(sink, formatter)));
        self.ir.push(Statement::Report(site, leaves));
        if sink == Sink::Panic { Err(Stop::Diverged) } else { Ok(Value::unit()) }
    }

    fn lower_assignment(&self, node: &'static Node, value: &'static Node) -> Lowered<()> {
        let value = self.value(value)?;
        self.memory.store(&self.place_for(node, Use::Change)?, &value)
    }
}
