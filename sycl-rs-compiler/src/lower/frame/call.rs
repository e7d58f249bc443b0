//! Calls, closures and operators.

use super::{Closure, Frame, apply, inline};
use crate::description::{Callee, Description, Fact};
use crate::ir::Indexed;
use crate::lower::borrows::Mutability;
use crate::lower::place::Place;
use crate::lower::value::Value;
use crate::lower::{Lowered, builtins, memory, operator, reached};
use crate::syntax::{Node, Operator, Pattern, Receiver};
use crate::types::Type;
use std::rc::Rc;

impl Frame<'_> {
    pub(super) fn lower_call(
        &self,
        name: &'static str,
        callee: u32,
        nodes: &'static [Node],
        is_method: bool,
        waits: bool,
    ) -> Lowered<Value> {
        let cx = self.cx;
        let Fact::Callee(Some(callee)) = self.fact(callee) else { return self.emitter.mismatch("a function") };
        let receiver = match *callee {
            _ if !is_method => Receiver::None,
            Callee::Device(describe) => cx.description(describe).body.receiver,
            Callee::Builtin(_) => builtins::receiver(name),
        };
        let start = cx.borrows.tick();
        let mut arguments = Vec::new();
        for (position, node) in nodes.iter().enumerate() {
            arguments.push(if position == 0 { self.lower_receiver(node, receiver)? } else { self.value(node)? });
        }
        let can_wait = waits && self.can_wait;
        match callee {
            &Callee::Device(describe) => cx.borrows.during_call(start, || inline(cx, describe, arguments, can_wait)),
            Callee::Builtin(ty) => {
                let spelled = match nodes.first() {
                    Some(Node::Variable(variable)) => Indexed::Variable(self.name_of(*variable)),
                    _ => Indexed::Phrase("the receiver"),
                };
                let call = || builtins::call(cx, name, ty, arguments, spelled, can_wait);
                if name == "mem_swap" {
                    // Swapping native code's two copies is right even if they are of one element, so the swap counts
                    // as one instant at which both borrows end.
                    cx.borrows.during_call(start, || ());
                    return cx.borrows.at_time(cx.borrows.tick(), call);
                }
                cx.borrows.during_call(start, call)
            }
        }
    }

    /// Rust's automatic referencing and dereferencing.
    fn lower_receiver(&self, node: &'static Node, receiver: Receiver) -> Lowered<Value> {
        let target = |place: Place| self.autoderef(&place);
        match receiver {
            Receiver::None => self.value(node),
            Receiver::Value => self.memory.load(&target(self.place(node)?)?),
            Receiver::Shared => self.borrow(&target(self.place(node)?)?, Mutability::Shared),
            Receiver::Mutable => {
                let place = self.place(node)?;
                let is_reference = matches!(place.as_value(), Some(Value::Reference(_)));
                let place = if is_reference { place } else { self.make_assignable(node, place)? };
                self.borrow(&target(place)?, Mutability::Mutable)
            }
        }
    }

    pub(super) fn lower_closure(
        &self,
        label: u32,
        parameters: &'static [Pattern],
        captured: &[u32],
        is_move: bool,
        body: &'static Node,
    ) -> Lowered<Value> {
        let mut variables = self.variables.borrow().clone();
        for &variable in captured {
            let held = self.variable(variable).and_then(|place| {
                if is_move { self.memory.load(&place).map(Place::from) } else { memory::capture(self.memory, &place) }
            });
            variables[variable as usize] = reached(held)?;
        }
        let description = self.description.clone();
        let line = self.emitter.location().line;
        Ok(Value::Closure(Rc::new(Closure { description, variables, line, label, parameters, body })))
    }

    pub(super) fn lower_closure_call(&self, closure: &'static Node, arguments: &'static [Node]) -> Lowered<Value> {
        let closure = self.value(closure)?;
        let start = self.cx.borrows.tick();
        let arguments = self.values(arguments)?;
        self.cx.borrows.during_call(start, || apply(self.cx, &closure, arguments))
    }

    /// The `#[device]` overload of an operator. Refuses one that may be a user's and is not marked.
    fn overload(&self, fact: u32, operands: &[Place]) -> Lowered<Option<fn() -> Description>> {
        let is_users = |operand| self.memory.type_at(operand).is_ok_and(|ty| ty.holds_users_type());
        match self.fact(fact) {
            Fact::Callee(Some(Callee::Device(describe))) => Ok(Some(*describe)),
            Fact::Callee(None) if operands.iter().any(is_users) => operator::no_operator(self.cx, "these types"),
            _ => Ok(None),
        }
    }

    pub(super) fn lower_operation(
        &self,
        operator: Operator,
        operands: &'static [Node],
        overload: Option<u32>,
    ) -> Lowered<Value> {
        let operands = self.values(operands)?;
        let places: Vec<_> = operands.iter().cloned().map(Place::from).collect();
        match overload.map_or(Ok(None), |fact| self.overload(fact, &places))? {
            Some(describe) => operator::overloaded(self.cx, describe, operator, operands),
            None => operator::operate(self.cx, operator, &operands),
        }
    }

    /// `place op= value`.
    pub(super) fn lower_update(
        &self,
        operator: Operator,
        place: &'static Node,
        value: &'static Node,
        overload: u32,
    ) -> Lowered<()> {
        let cx = self.cx;
        let value = self.value(value)?;
        // No reference has such an operator, so any that is left here is one that rustc coerced away.
        let place = self.memory.deref_all(&self.place(place)?)?;
        if let Some(describe) = self.overload(overload, &[place.clone(), value.clone().into()])? {
            let start = cx.borrows.tick();
            let arguments = vec![Value::Reference(self.memory.borrow(&place, Mutability::Mutable)), value];
            return cx.borrows.during_call(start, || inline(cx, describe, arguments, false)).map(drop);
        }
        let old = self.memory.load(&place)?;
        if let Value::Reducer(_) | Value::Bin(..) = old {
            return operator::no_operator(cx, "a reducer");
        }
        if let Type::Struct(layout) = self.memory.type_of(&old)? {
            return operator::no_operator(cx, layout.name);
        }
        self.memory.store(&place, &operator::operate(cx, operator, &[old, value])?)
    }
}
