//! Expressions as values.

use super::Frame;
use super::place::Use;
use crate::description::Fact;
use crate::ir::{Class, Message, Operands, Primitive, Statement, ValueId};
use crate::limits;
use crate::lower::borrows::Mutability;
use crate::lower::memory;
use crate::lower::value::{SHORT_ARRAY, Value};
use crate::lower::{Lowered, Stop, builtins, operator};
use crate::syntax::{Node, Sink};
use crate::types::Type;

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
            Node::Variable(_) | Node::Field(..) | Node::Index { .. } | Node::Deref(_) | Node::Typed(..) => {
                self.memory.load(&self.place(node)?)
            }
            Node::Coerced(ty, inner) => self.cx.coercions.coerce(self.evaluate(inner)?, self.identity_fact(ty)?),
            Node::Tuple(parts) => self.values(parts).map(Value::tuple),
            Node::Array(elements) => self.values(elements).map(Value::array),
            Node::Repeat(element, length) => self.lower_repeat(element, length),
            Node::Struct { ty, fields, rest } => self.lower_struct(ty, fields, rest),
            Node::Some(payload) => Ok(Value::option(ValueId::TRUE, self.value(payload)?)),
            Node::Result { ty, is_ok, payload } => self.lower_result(ty, is_ok, payload),
            Node::Range { start, end, inclusive, holds_chars } => {
                self.lower_range([start, end], inclusive, holds_chars)
            }
            Node::Closure { label, parameters, captured, is_move, body } => {
                self.lower_closure(label, parameters, captured, is_move, body)
            }
            Node::Borrow { place, mutable: false } => self.borrow(&self.place(place)?, Mutability::Shared),
            Node::Borrow { place, mutable: true } => {
                self.borrow(&self.place_for(place, Use::Change)?, Mutability::Mutable)
            }
            Node::Operation { operator, operands, overload } => self.lower_operation(operator, operands, overload),
            Node::And(left, right) => self.emitter.emit_and(self.scalar(left)?, || self.scalar(right)).map(Value::from),
            Node::Or(left, right) => self.emitter.emit_or(self.scalar(left)?, || self.scalar(right)).map(Value::from),
            Node::Cast(operand, ty) => operator::convert(self.cx, &self.value(operand)?, self.type_fact(ty)?),
            Node::Assign { place, value } => self.lower_assignment(place, value).map(unit),
            Node::Update { operator, place, value, overload, place_first } => {
                self.lower_update(operator, place, value, overload, place_first).map(unit)
            }
            Node::Call { name, callee, arguments, form, waits } => {
                self.lower_call(name, callee, arguments, form, waits)
            }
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

    fn lower_repeat(&self, element: &'static Node, length: u32) -> Lowered<Value> {
        let element = self.value(element)?;
        let Fact::Length(length) = *self.fact(length) else { return self.emitter.mismatch("a length") };
        let ty = Type::array(self.memory.type_of(&element)?, length);
        self.emitter.require_room(&ty)?;
        if length <= SHORT_ARRAY {
            return Ok(Value::typed(ty, vec![element; length]));
        }
        let array = self.memory.allocate("repeated", &ty, Class::Private)?;
        self.memory.fill(&array, &element)?;
        Ok(Value::Stored(array))
    }

    fn lower_struct(
        &self,
        ty: u32,
        given: &'static [(&'static str, Node)],
        rest: Option<&'static Node>,
    ) -> Lowered<Value> {
        let ty @ Type::Struct(layout) = self.type_fact(ty)? else { return self.emitter.mismatch("a struct") };
        let values = given.iter().map(|(_, node)| self.value(node)).collect::<Lowered<Vec<_>>>()?;
        let rest = rest.map_or(Ok(Value::unit().into()), |rest| self.place(rest))?;
        let mut parts = Vec::new();
        for (position, field) in layout.fields.iter().enumerate() {
            parts.push(match given.iter().position(|(name, _)| *name == field.name) {
                Some(at) => values[at].clone(),
                None => self.memory.load_part(&rest, position)?,
            });
        }
        Ok(Value::typed(ty.clone(), parts))
    }

    /// `Ok(payload)` or `Err(payload)`.
    fn lower_result(&self, ty: u32, is_ok: bool, payload: &'static Node) -> Lowered<Value> {
        let ty = self.type_fact(ty)?;
        let mut parts = self.memory.parts(&memory::zeroed(self.memory, ty)?)?.to_vec();
        parts[0] = self.ir.number(Primitive::Bool, is_ok.into()).into();
        parts[if is_ok { 1 } else { 2 }] = self.value(payload)?;
        Ok(Value::typed(ty.clone(), parts))
    }

    fn lower_range(&self, ends: [&'static Node; 2], inclusive: bool, holds_chars: Option<u32>) -> Lowered<Value> {
        let start = self.scalar(ends[0])?;
        let end = self.scalar(ends[1])?;
        let holds_chars = holds_chars.map_or(Ok(false), |fact| self.bool_fact(fact))?;
        Ok(builtins::range(self.ir, [start, end], inclusive, holds_chars))
    }

    fn lower_format(&self, sink: Sink, formatter: u32, arguments: &'static [Node]) -> Lowered<Value> {
        let Fact::Formatter(formatter) = *self.fact(formatter) else { return self.emitter.mismatch("a format string") };
        let limit = if sink == Sink::Panic { limits::FAULT_LEAVES } else { limits::PRINT_LEAVES };
        let mut leaves = Operands::new();
        for argument in self.values(arguments)? {
            if self.memory.type_of(&argument)?.without_references().leaf_count() > limit - leaves.len() {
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
