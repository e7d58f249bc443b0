//! Calls, closures and operators.

use super::expression::without_line;
use super::place::Use;
use super::{Closure, Frame, apply, inline};
use crate::description::{Callee, Description, Fact, Method, SelfMode};
use crate::ir::Indexed;
use crate::lower::borrows::Mutability;
use crate::lower::coercion::Adjustment;
use crate::lower::place::Place;
use crate::lower::value::Value;
use crate::lower::{Lowered, builtins, memory, operator, reached};
use crate::syntax::{CallForm, Node, Operator, Pattern};
use crate::types::{Role, Type};
use std::rc::Rc;

fn is_place(node: &Node) -> bool {
    use Node::{Deref, Field, Index, Slice, Variable};
    matches!(without_line(node), Variable(_) | Field(..) | Index { .. } | Slice(..) | Deref(_))
}

impl Frame<'_> {
    pub(super) fn lower_call(
        &self,
        name: &'static str,
        callee: u32,
        nodes: &'static [Node],
        form: CallForm,
    ) -> Lowered<Value> {
        let cx = self.cx;
        let Fact::Callee(Some(callee)) = self.fact(callee) else { return self.emitter.mismatch("a function") };
        let start = cx.borrows.tick();
        let mut arguments = Vec::new();
        match form {
            CallForm::Path { written } => self.require_same_function(name, callee, written)?,
            CallForm::Method { receiver, method, is_kept } => {
                let Fact::Method(method) = self.fact(method) else { return self.emitter.mismatch("a method") };
                self.require_same_method(name, callee, method)?;
                arguments.push(self.lower_receiver(name, &nodes[0], receiver, method, callee, is_kept)?);
            }
        }
        arguments.extend(self.values(&nodes[arguments.len()..])?);
        let (name, ty) = match callee {
            &Callee::Device(describe) => {
                return cx.borrows.during_call(start, || inline(cx, describe, arguments));
            }
            Callee::Builtin(ty) => (name, ty),
            Callee::Function { name, ty, .. } => (*name, ty),
        };
        let spelled = match nodes.first() {
            Some(Node::Variable(variable)) => Indexed::Variable(self.name_of(*variable)),
            _ => Indexed::Phrase("the receiver"),
        };
        let call = || builtins::call(cx, name, ty, arguments, spelled);
        if name == "mem_swap" {
            // Swapping native code's two copies is right even if they are of one element, so the swap counts as one
            // instant at which both borrows end.
            cx.borrows.during_call(start, || ());
            return cx.borrows.at_time(cx.borrows.tick(), call);
        }
        cx.borrows.during_call(start, call)
    }

    /// A twin is found among types, and a function among values, so a path can lead to the twin of another function.
    fn require_same_function(&self, name: &str, callee: &Callee, written: u32) -> Lowered<()> {
        let twin_of = match *callee {
            Callee::Device(describe) => self.cx.description(describe).twin_of,
            Callee::Function { original, .. } => Some(original),
            // A type's path leads to std's function or ours, or rustc finds it ambiguous.
            Callee::Builtin(_) => None,
        };
        let written = self.identity_fact(written)?.own;
        if twin_of.is_some_and(|twin_of| twin_of != written) {
            return self.emitter.refuse(format_args!(
                "in Rust, `{name}` here is a function that is not marked `#[device]`, though another of that name is; mark it too"
            ));
        }
        Ok(())
    }

    fn require_same_method(&self, name: &str, callee: &Callee, method: &Method) -> Lowered<()> {
        match *callee {
            Callee::Device(describe) if method.is_concrete && self.cx.description(describe).is_shadowed => {
                self.emitter.refuse(format_args!(
                    "this type has an inherent method `{name}` that is not marked `#[device]`, which Rust prefers to the \
                     trait's; mark it, or call the trait's by its path"
                ))
            }
            _ => Ok(()),
        }
    }

    /// Rust's automatic referencing and dereferencing.
    fn lower_receiver(
        &self,
        name: &str,
        node: &'static Node,
        ty: u32,
        method: &Method,
        callee: &Callee,
        is_kept: bool,
    ) -> Lowered<Value> {
        let ty = self.identity_fact(ty)?;
        // `Self` may itself be the `&mut` that is made of the receiver.
        let is_mutable =
            method.mode == SelfMode::Mutable || method.mode == SelfMode::Value && method.own.own == ty.mutable;
        let mutability = if is_mutable { Mutability::Mutable } else { Mutability::Shared };
        let is_builtin = match *callee {
            Callee::Device(describe) => self.cx.description(describe).body.is_builtin,
            Callee::Builtin(_) | Callee::Function { .. } => true,
        };
        let mut place = if is_mutable && is_builtin && name != "by_ref" && !is_place(node) {
            // A temporary iterator that a built-in goes through once need not remember how far that came.
            let value = self.value(node)?;
            self.temporary(builtins::for_one_use(self.cx, value)?, Use::ChangeReferent)?
        } else {
            self.place_for(node, if is_mutable { Use::ChangeReferent } else { Use::Read })?
        };
        let Adjustment::Borrow { derefs } = self.cx.coercions.adjustment(&place, ty, method, is_builtin)? else {
            return self.memory.load(&self.memory.deref_all(&place)?);
        };
        for _ in 0..derefs {
            let Some(target) = self.memory.deref(&place)? else { return self.emitter.mismatch("a reference") };
            place = target;
        }
        if is_kept && is_mutable {
            self.note_lasting_borrow(&place);
        }
        self.borrow(&place, mutability)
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
        let source = self.emitter.source();
        Ok(Value::Closure(Rc::new(Closure { description, variables, source, label, parameters, body })))
    }

    pub(super) fn lower_closure_call(&self, closure: &'static Node, arguments: &'static [Node]) -> Lowered<Value> {
        if self.description.body.is_builtin {
            return apply(self.cx, &self.value(closure)?, self.values(arguments)?);
        }
        let closure = Closure::behind(self.cx, &self.value(closure)?)?;
        let start = self.cx.borrows.tick();
        let arguments = self.values(arguments)?;
        self.cx.borrows.during_call(start, || closure.call(self.cx, arguments))
    }

    /// The `#[device]` overload of an operator. Refuses one that may be a user's and is not marked.
    fn overload(&self, operator: Operator, fact: u32, operands: &[Place]) -> Lowered<Option<fn() -> Description>> {
        let is_users = |operand| self.memory.type_at(operand).is_ok_and(|ty| ty.holds_users_type());
        let is_sequence = |operand| {
            matches!(
                self.memory.type_at(operand).map(|ty| ty.without_references()),
                Ok(Type::Array(..) | Type::Slice(_))
            )
        };
        // std forwards `==` through references, but a user may define any other operator on them.
        let is_on_reference = !matches!(operator, Operator::Eq | Operator::Ne)
            && matches!(self.memory.type_at(&operands[0]), Ok(Type::Reference(_)));
        match self.fact(fact) {
            Fact::Callee(Some(Callee::Device(describe))) => Ok(Some(*describe)),
            // Only std can compare arrays with slices, and it compares their elements.
            Fact::Callee(None)
                if matches!(operator, Operator::Eq | Operator::Ne) && operands.iter().all(is_sequence) =>
            {
                Ok(None)
            }
            Fact::Callee(None) if operands.iter().any(is_users) => operator::no_operator(self.cx, "these types"),
            _ if is_on_reference && is_users(&operands[0]) => operator::no_operator(self.cx, "a reference"),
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
        match overload.map_or(Ok(None), |fact| self.overload(operator, fact, &places))? {
            Some(describe) => operator::overloaded(self.cx, describe, operator, operands),
            None => operator::operate(self.cx, operator, &operands),
        }
    }

    /// `place op= value`.
    pub(super) fn lower_update(
        &self,
        operator: Operator,
        node: &'static Node,
        value: &'static Node,
        overload: u32,
        place_first: Option<u32>,
    ) -> Lowered<()> {
        let cx = self.cx;
        let (place, value) = if place_first.map_or(Ok(false), |fact| self.bool_fact(fact))? {
            let place = self.place_for(node, Use::Change)?;
            (place, self.value(value)?)
        } else {
            let value = self.value(value)?;
            (self.place_for(node, Use::Change)?, value)
        };
        if let Some(describe) = self.overload(operator, overload, &[place.clone(), value.clone().into()])? {
            let start = cx.borrows.tick();
            let arguments = vec![Value::Reference(self.memory.borrow(&place, Mutability::Mutable)), value];
            return cx.borrows.during_call(start, || inline(cx, describe, arguments)).map(drop);
        }
        let old = self.memory.load(&place)?;
        if let Value::Reducer(_) | Value::Bin(..) = old {
            return operator::no_operator(cx, "a reducer");
        }
        if let Type::Struct(layout) = self.memory.type_of(&old)?
            && layout.role == Role::Users
        {
            return operator::no_operator(cx, layout.name);
        }
        self.memory.store(&place, &operator::operate(cx, operator, &[old, value])?)
    }
}
