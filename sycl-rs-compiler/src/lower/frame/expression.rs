//! Expressions, as values and as places.

use super::Frame;
use crate::description::Fact;
use crate::ir::{Class, Indexed, Message, Operands, Primitive, Statement, ValueId};
use crate::limits;
use crate::lower::borrows::Mutability;
use crate::lower::memory::{self, Bounds};
use crate::lower::place::Place;
use crate::lower::value::{SHORT_ARRAY, Value};
use crate::lower::{Lowered, Stop, builtins, operator};
use crate::syntax::{Node, Sink};
use crate::types::Type;

pub(super) fn without_line(node: &Node) -> &Node {
    if let Node::At(_, inner) = node { without_line(inner) } else { node }
}

/// Whether a node names existing storage, and does not make a temporary.
fn is_place(node: &Node) -> bool {
    match without_line(node) {
        Node::Variable(_) | Node::Deref(_) | Node::Index { .. } => true,
        Node::Field(base, _) => is_place(base),
        _ => false,
    }
}

/// Values.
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

    fn evaluate(&self, node: &'static Node) -> Lowered<Value> {
        let unit = |()| Value::unit();
        match *node {
            Node::At(line, inner) => self.emitter.at_line(line, || self.evaluate(inner)),
            Node::Constant(fact) => self.constant_fact(fact),
            Node::Variable(_) | Node::Field(..) | Node::Index { .. } | Node::Deref(_) => {
                self.memory.load(&self.place(node)?)
            }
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
                self.borrow(&self.make_assignable(place, self.place(place)?)?, Mutability::Mutable)
            }
            Node::Operation { operator, operands, overload } => self.lower_operation(operator, operands, overload),
            Node::And(left, right) => self.emitter.emit_and(self.scalar(left)?, || self.scalar(right)).map(Value::from),
            Node::Or(left, right) => self.emitter.emit_or(self.scalar(left)?, || self.scalar(right)).map(Value::from),
            Node::Cast(operand, ty) => operator::convert(self.cx, &self.value(operand)?, self.type_fact(ty)?),
            Node::Assign { place, value } => self.lower_assignment(place, value).map(unit),
            Node::Update { operator, place, value, overload } => {
                self.lower_update(operator, place, value, overload).map(unit)
            }
            Node::Call { name, callee, arguments, is_method, waits } => {
                self.lower_call(name, callee, arguments, is_method, waits)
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
            Node::Loop { label, unroll, ref head, body } => self.lower_loop(label, unroll, head, body),
            Node::Break(label, value) => self.emit_break(label, &self.value_or_unit(value)?),
            Node::Try(option, label, none) => self.lower_try(option, label, none),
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
                Some(at) => self.memory.strip_references(values[at].clone(), field.ty.reference_layers())?,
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
        let holds_chars = match holds_chars {
            Some(fact) => self.memory.scalar(&self.constant_fact(fact)?)? == ValueId::TRUE,
            None => false,
        };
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
        let mut place = self.place(node)?;
        // `*r = 1`, where rustc coerced a `&mut &mut u32` to the `&mut u32` that `r` is.
        if let Node::Deref(_) = without_line(node) {
            let layers = self.memory.type_of(&value)?.reference_layers();
            while self.memory.type_at(&place)?.reference_layers() > layers
                && let Some(target) = self.memory.deref(&place)?
            {
                place = target;
            }
        }
        self.memory.store(&place, &value)
    }
}

/// Places.
impl Frame<'_> {
    pub(super) fn place(&self, node: &'static Node) -> Lowered<Place> {
        self.emitter.descend(|| match *node {
            Node::At(line, inner) => self.emitter.at_line(line, || self.place(inner)),
            Node::Variable(variable) => self.variable(variable),
            Node::Field(base, name) => self.memory.field(&self.autoderef(&self.place(base)?)?, name),
            Node::Index { base, index, name } => self.lower_index(base, index, name),
            Node::Deref(reference) => {
                let reference = self.place(reference)?;
                self.refuse_overloaded_deref(&reference)?;
                // A receiver has one layer of reference at most, even where the type of `self` has more.
                Ok(self.memory.deref(&reference)?.unwrap_or(reference))
            }
            _ => self.evaluate(node).map(Place::from),
        })
    }

    fn lower_index(&self, base: &'static Node, index: &'static Node, name: Indexed) -> Lowered<Place> {
        let memory = self.memory;
        let base = self.autoderef(&self.place(base)?)?;
        let redirections = memory.times_redirected(&base);
        let index = self.value(index)?;
        // Rust would index the new target of an array's reference, and native code the old one.
        if memory.times_redirected(&base) > redirections {
            return self.emitter.refuse("an index cannot assign to the reference that it indexes; compute it first");
        }
        if let Ok(Type::Accessor(_)) = memory.type_at(&base) {
            let accessor = memory.accessor(&memory.load(&base)?)?;
            return Ok(memory.accessors.element(&accessor, memory.leaves(&index)?, Bounds::Checked(name)).into());
        }
        let index = memory.scalar(&index)?;
        match base.as_value() {
            Some(Value::Reducer(reducer)) => {
                Ok(Value::Bin(reducer.clone(), reducer.checked_partial(self.cx, name, index)?).into())
            }
            _ => memory.checked_element(&base, index, name),
        }
    }

    /// What a field, an index or a method applies to: the place behind all references.
    pub(super) fn autoderef(&self, place: &Place) -> Lowered<Place> {
        self.refuse_overloaded_deref(place)?;
        self.memory.deref_all(place)
    }

    /// rustc may reach through a user's `Deref` wherever a struct is borrowed or projected, and the tree cannot tell.
    fn refuse_overloaded_deref(&self, place: &Place) -> Lowered<()> {
        let Ok(mut ty) = self.memory.type_at(place) else { return Ok(()) };
        while let Type::Reference(target) = ty {
            ty = Type::clone(&target);
        }
        match ty {
            Type::Struct(layout) if layout.has_deref => self.emitter.refuse(format_args!(
                "`{}` implements `Deref`, which a kernel cannot follow; take it apart with a pattern",
                layout.name
            )),
            _ => Ok(()),
        }
    }

    /// The place of `node`, in variables if it is a temporary.
    pub(super) fn make_assignable(&self, node: &Node, place: Place) -> Lowered<Place> {
        match place.as_value() {
            Some(value) if !is_place(node) && self.memory.type_of(value).is_ok() => {
                self.memory.spill("temporary", value)
            }
            _ => Ok(place),
        }
    }

    pub(super) fn borrow(&self, place: &Place, mutability: Mutability) -> Lowered<Value> {
        self.refuse_overloaded_deref(place)?;
        if mutability == Mutability::Mutable && matches!(place.as_value(), Some(Value::Iterator(_))) {
            return self
                .emitter
                .refuse("a kernel takes an iterator by value, and cannot borrow one to use a part of it");
        }
        Ok(Value::Reference(self.pin_if_coerced(self.memory.borrow(place, mutability))?))
    }

    /// For a place that is being borrowed. If it holds a pointer, rustc may coerce the `&&T` to a `&T`, which the tree
    /// does not show, and which outlives an assignment to the pointer. What a closure captures is right either way.
    pub(super) fn pin_if_coerced(&self, place: Place) -> Lowered<Place> {
        match &place {
            Place::Private(private) if matches!(&private.ty, Type::Reference(target) if !target.holds_reference()) => {
                memory::capture(self.memory, &place)
            }
            _ => Ok(place),
        }
    }
}
