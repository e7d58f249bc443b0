//! The walk over expressions, as values and as places.

use super::accessor::Bounds;
use super::place::Place;
use super::value::{SHORT_ARRAY, Value};
use super::{Lowered, Lowering, Stop};
use crate::description::Fact;
use crate::ir::{Class, Message, Operands, Statement, Unroll, ValueId};
use crate::limits;
use crate::syntax::{Node, Sink};
use crate::types::Type;

/// Whether a node names existing storage, and does not make a temporary.
pub(super) fn is_place(node: &Node) -> bool {
    match node {
        Node::Variable(_) | Node::Deref(_) | Node::Index { .. } => true,
        Node::At(_, inner) | Node::Field(inner, _) => is_place(inner),
        _ => false,
    }
}

/// Whether native code evaluates the indices of an assigned place before its base, which has no effects then.
fn has_plain_base(node: &Node) -> bool {
    fn is_path(node: &Node) -> bool {
        match node {
            Node::At(_, inner) | Node::Field(inner, _) => is_path(inner),
            _ => matches!(node, Node::Variable(_)),
        }
    }
    match node {
        Node::At(_, inner) | Node::Field(inner, _) | Node::Index { base: inner, .. } => has_plain_base(inner),
        Node::Deref(inner) => is_path(inner),
        _ => is_path(node),
    }
}

fn is_deref(node: &Node) -> bool {
    if let Node::At(_, inner) = node { is_deref(inner) } else { matches!(node, Node::Deref(_)) }
}

impl Lowering<'_> {
    pub(super) fn value(&mut self, node: &'static Node) -> Lowered<Value> {
        self.descend(|this| this.evaluate(node))
    }

    pub(super) fn values(&mut self, nodes: &'static [Node]) -> Lowered<Vec<Value>> {
        nodes.iter().map(|node| self.value(node)).collect()
    }

    pub(super) fn scalar_of(&mut self, node: &'static Node) -> Lowered<ValueId> {
        let value = self.value(node)?;
        self.scalar(&value)
    }

    pub(super) fn at_line<T>(&mut self, line: u32, lower: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.frame.line, line);
        let outcome = lower(self);
        self.frame.line = outer;
        outcome
    }

    fn evaluate(&mut self, node: &'static Node) -> Lowered<Value> {
        match *node {
            Node::At(line, inner) => self.at_line(line, |this| this.evaluate(inner)),
            Node::Constant(fact) => self.constant_fact(fact),
            Node::Variable(_) | Node::Field(..) | Node::Index { .. } | Node::Deref(_) => {
                let place = self.source(node)?;
                self.load(&place)
            }
            Node::Tuple(parts) => self.values(parts).map(Value::tuple),
            Node::Array(elements) => self.values(elements).map(Value::array),
            Node::Repeat(element, length) => self.repeated(element, length),
            Node::Struct { ty, fields, rest } => self.construct(ty, fields, rest),
            Node::Some(payload) => Ok(Value::option(ValueId::TRUE, self.value(payload)?)),
            Node::Result { ty, is_ok, payload } => self.result(ty, is_ok, payload),
            Node::Range { start, end, inclusive, holds_chars } => self.range([start, end], inclusive, holds_chars),
            Node::Closure { label, parameters, captured, is_move, body } => {
                self.closure(label, parameters, captured, is_move, body)
            }
            Node::Borrow { place, mutable } => self.borrow(place, mutable),
            Node::Operation { operator, operands, overload } => self.operation(operator, operands, overload),
            Node::And(left, right) | Node::Or(left, right) => {
                let left = self.scalar_of(left)?;
                self.short_circuit(left, matches!(node, Node::And(..)), |this| this.scalar_of(right)).map(Value::from)
            }
            Node::Cast(operand, ty) => {
                let operand = self.value(operand)?;
                self.convert(&operand, &self.type_fact(ty)?)
            }
            Node::Assign { place, value } => {
                let value = self.value(value)?;
                let place = self.target(place)?;
                self.store(&place, &value).map(|()| Value::unit())
            }
            Node::Update { operator, place, value, overload } => self.update(operator, place, value, overload),
            Node::Call { name, callee, arguments, is_method, waits } => {
                self.call(name, callee, arguments, is_method, waits)
            }
            Node::CallClosure(closure, arguments) => self.call_closure(closure, arguments),
            Node::Format { sink, formatter, arguments } => self.format(sink, formatter, arguments),
            Node::Let { pattern, value, otherwise } => self.declare(pattern, value, otherwise).map(|()| Value::unit()),
            Node::Matches(pattern, scrutinee) => {
                let place = self.source(scrutinee)?;
                self.test(pattern, &place).map(Value::from)
            }
            Node::Block { label, statements, tail } => self.block(label, statements, tail),
            Node::If { condition, then, otherwise } => self.conditional(condition, then, otherwise),
            Node::Match(scrutinee, arms) => self.match_arms(scrutinee, arms),
            Node::Loop { label, unroll, ref head, body } => {
                let unroll = match unroll {
                    None => Unroll::Auto,
                    Some(0) => Unroll::Fully,
                    Some(factor) => Unroll::By(factor),
                };
                self.user_loop(label, unroll, head, body)
            }
            Node::Break(label, value) => {
                let value = value.map_or(Ok(Value::unit()), |value| self.value(value))?;
                self.leave(self.frame.labels[&label], &value)
            }
            Node::Try(option, label, none) => self.question_mark(option, label, none),
        }
    }

    /// A place to project or to borrow.
    pub(super) fn place(&mut self, node: &'static Node) -> Lowered<Place> {
        self.locate(node, true)
    }

    /// A place to read or to match.
    pub(super) fn source(&mut self, node: &'static Node) -> Lowered<Place> {
        let place = self.place(node)?;
        if is_deref(node) { self.behind_reference(place) } else { Ok(place) }
    }

    /// A place to assign.
    pub(super) fn target(&mut self, node: &'static Node) -> Lowered<Place> {
        let place = self.locate(node, !has_plain_base(node))?;
        self.refuse_doubtful_temporary(node, &place).map(|()| place)
    }

    /// For a place that may be changed. In a temporary that may be a copy, the change would reach the original.
    pub(super) fn refuse_doubtful_temporary(&self, node: &Node, place: &Place) -> Lowered<()> {
        match node {
            Node::Variable(_) | Node::Deref(_) => Ok(()),
            Node::At(_, inner) | Node::Field(inner, _) | Node::Index { base: inner, .. } => {
                self.refuse_doubtful_temporary(inner, place)
            }
            _ => self.refuse_doubtful(&Value::Reference { place: place.followed().0, mutable: true }),
        }
    }

    /// `borrows_base` says whether what is indexed is borrowed while the index is evaluated.
    fn locate(&mut self, node: &'static Node, borrows_base: bool) -> Lowered<Place> {
        self.descend(|this| match *node {
            Node::At(line, inner) => this.at_line(line, |this| this.locate(inner, borrows_base)),
            Node::Variable(variable) => this.frame.variables[variable as usize].clone().ok_or(Stop::Diverged),
            Node::Field(base, name) => {
                let base = this.locate(base, borrows_base)?;
                this.refuse_deref(&base)?;
                this.field(&base, name)
            }
            Node::Index { base, index, name } => {
                let base = this.locate(base, borrows_base)?;
                this.refuse_deref(&base)?;
                let base = if borrows_base { this.lease(&base.followed().0)? } else { base };
                let writes = this.leases.writes_to(&base);
                let index = this.value(index)?;
                // Rust would index the new target of an array's reference, and native code the old one.
                if borrows_base && !base.is_indexed() && this.leases.writes_to(&base) > writes {
                    return this.refuse("an index cannot assign to the reference that it indexes; compute it first");
                }
                if let Ok(Type::Accessor(_)) = this.type_at(&base) {
                    let accessor = this.load(&base.followed().0)?;
                    return this.element(&accessor, &index, Bounds::Checked(name)).map(Place::Element);
                }
                let index = this.scalar(&index)?;
                if let Place::Value(value) = base.followed().0
                    && let Value::Reducer(reducer) = *value
                {
                    return Ok(Value::Bin(reducer, this.checked_partial(reducer, name, index)?).into());
                }
                this.checked_element(&base, index, name)
            }
            Node::Deref(reference) => {
                let reference = this.place(reference)?;
                this.refuse_deref(&reference)?;
                Ok(match &reference {
                    Place::Value(value) => match &**value {
                        Value::Reference { place, .. } => place.clone(),
                        _ => reference.clone(),
                    },
                    // A shared reference that was stored is held as its target's value.
                    _ => reference,
                })
            }
            _ => this.evaluate(node).map(Place::from),
        })
    }

    pub(super) fn borrow(&mut self, node: &'static Node, mutable: bool) -> Lowered<Value> {
        let place = self.place(node)?;
        if mutable {
            self.refuse_doubtful_temporary(node, &place)?;
        }
        self.borrow_place(place, mutable, !is_place(node))
    }

    pub(super) fn borrow_place(&mut self, place: Place, mutable: bool, is_temporary: bool) -> Lowered<Value> {
        self.refuse_deref(&place)?;
        let place = if let Place::Deferred(..) = place { place.followed().0 } else { place };
        let place = match &place {
            Place::Value(value) if mutable && matches!(**value, Value::Iterator(_)) => {
                return self.refuse("a kernel takes an iterator by value, and cannot borrow one to use a part of it");
            }
            Place::Element(element) if mutable => self.lend(element)?,
            // Another item may write the element while the reference lives.
            Place::Element(_) => self.load(&place)?.into(),
            // Values are worth more to the passes than variables.
            Place::Private(private) if !mutable && private.ty.leaf_count() <= SHORT_ARRAY => self.load(&place)?.into(),
            Place::Value(value) if mutable && is_temporary && self.type_of(value).is_ok() => {
                self.spill("temporary", value)?
            }
            _ => self.lease_as(&place, mutable)?,
        };
        Ok(Value::Reference { place, mutable })
    }

    fn repeated(&mut self, element: &'static Node, length: u32) -> Lowered<Value> {
        let element = self.value(element)?;
        let Fact::Length(length) = *self.fact(length) else { return self.mismatch("a length") };
        let ty = Type::array(self.type_of(&element)?, length);
        if length <= SHORT_ARRAY {
            return Ok(Value::typed(ty, vec![element; length]));
        }
        let array = self.allocate("repeated", &ty, Class::Private);
        self.fill(&array, &element)?;
        Ok(Value::Stored(array))
    }

    fn construct(
        &mut self,
        ty: u32,
        given: &'static [(&'static str, Node)],
        rest: Option<&'static Node>,
    ) -> Lowered<Value> {
        let Type::Struct(layout) = self.type_fact(ty)? else { return self.mismatch("a struct") };
        let values = given.iter().map(|(_, node)| self.value(node)).collect::<Lowered<Vec<_>>>()?;
        let rest = rest.map_or(Ok(Value::unit().into()), |rest| self.place(rest))?;
        let mut parts = Vec::new();
        for (position, field) in layout.fields.iter().enumerate() {
            parts.push(match given.iter().position(|(name, _)| *name == field.name) {
                Some(at) => values[at].clone(),
                None => self.load_part(&rest, position)?,
            });
        }
        Ok(Value::typed(Type::Struct(layout), parts))
    }

    fn format(&mut self, sink: Sink, formatter: u32, arguments: &'static [Node]) -> Lowered<Value> {
        let Fact::Formatter(formatter) = *self.fact(formatter) else { return self.mismatch("a format string") };
        let limit = if sink == Sink::Panic { limits::FAULT_LEAVES } else { limits::PRINT_LEAVES };
        let mut leaves = Operands::new();
        for argument in self.values(arguments)? {
            if leaves.len() + self.type_of(&argument)?.leaf_count() > limit {
                return self.refuse(format_args!("this message formats over {limit} numbers; show fewer"));
            }
            self.leaves(&argument, &mut leaves)?;
        }
        self.ir.push(Statement::Report(self.site(Message::Formatted(sink, formatter)), leaves));
        if sink == Sink::Panic { Err(Stop::Diverged) } else { Ok(Value::unit()) }
    }
}
