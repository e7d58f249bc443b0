//! The walk over one inlined body: the kernel's, a helper's or a closure's. Nothing else knows the syntax tree.

mod call;
mod construct;
mod control;
mod expression;
mod pattern;
mod place;

use super::emitter::Source;
use super::place::Place;
use super::value::Value;
use super::{Context, Emitter, Lowered, Memory, Stop, memory, variant};
use crate::description::{Description, Fact, Identity};
use crate::ir::{Builder, Label, Location, ValueId};
use crate::limits;
use crate::syntax::{BODY_LABEL, Node, Pattern};
use crate::types::Type;
use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;

pub(super) struct Frame<'a> {
    cx: &'a Context<'a>,
    ir: &'a Builder,
    emitter: &'a Emitter<'a>,
    memory: &'a Memory<'a>,
    description: Rc<Description>,
    /// `None` before a variable is bound.
    variables: RefCell<Vec<Option<Place>>>,
    /// From the tree's labels to the IR's.
    labels: RefCell<HashMap<u32, Label>>,
}

/// A closure's code, with the variables that were in scope where it was made.
pub(super) struct Closure {
    description: Rc<Description>,
    variables: Vec<Option<Place>>,
    source: Source,
    label: u32,
    parameters: &'static [Pattern],
    body: &'static Node,
}

/// The name of a parameter that is a plain binding.
pub(super) fn parameter_name(description: &Description, position: usize) -> Option<&'static str> {
    match *description.body.parameters.get(position)? {
        Pattern::Bind { variable, .. } => Some(description.body.variables[variable as usize]),
        _ => None,
    }
}

pub(super) fn lower_body(cx: &Context<'_>, description: Rc<Description>, arguments: Vec<Value>) -> Lowered<Value> {
    let body = description.body;
    if let Node::TooLarge = body.node {
        return cx.emitter.too_large(description.native_bytes);
    }
    for (identity, ty) in &description.types {
        cx.memory.inference.teach(*identity, ty);
    }
    let caller = cx.emitter.source();
    let source = match body.is_builtin {
        // The loops of a number's method are no branches of the user's, as those of an iterator's are.
        true if matches!(arguments.first(), Some(Value::Scalar(_))) => Source { marks_lines: false, ..caller },
        true => caller,
        false => Source {
            location: Location { file: body.file, line: body.line },
            checks_overflow: body.checks_overflow,
            ..caller
        },
    };
    let frame = Frame::new(cx, description, vec![None; body.variables.len()]);
    frame.run(source, BODY_LABEL, body.parameters, &body.node, arguments)
}

/// Calls a `#[device]` function.
pub(super) fn inline(cx: &Context<'_>, describe: fn() -> Description, arguments: Vec<Value>) -> Lowered<Value> {
    let description = cx.description(describe);
    if description.body.is_builtin {
        return lower_body(cx, description, arguments);
    }
    cx.emitter.in_call(description.body.name, || lower_body(cx, description, arguments))
}

impl Closure {
    fn behind(cx: &Context<'_>, value: &Value) -> Lowered<Rc<Self>> {
        match cx.memory.referent(value.clone())? {
            Value::Closure(closure) => Ok(closure),
            _ => cx.emitter.mismatch("a closure"),
        }
    }

    fn call(&self, cx: &Context<'_>, arguments: Vec<Value>) -> Lowered<Value> {
        let frame = Frame::new(cx, self.description.clone(), self.variables.clone());
        frame.run(self.source, self.label, self.parameters, self.body, arguments)
    }
}

/// Calls a closure from a built-in, whose arguments have just the types of the parameters.
pub(super) fn apply(cx: &Context<'_>, closure: &Value, arguments: Vec<Value>) -> Lowered<Value> {
    let closure = Closure::behind(cx, closure)?;
    for (parameter, argument) in closure.parameters.iter().zip(&arguments) {
        if let &Pattern::Coerced(fact, _) = parameter
            && let Fact::Identity(ty) = &closure.description.facts[fact as usize]
        {
            cx.coercions.learn(ty, &argument.clone().into())?;
        }
    }
    closure.call(cx, arguments)
}

/// Calls a closure that returns a `bool`.
pub(super) fn predicate(cx: &Context<'_>, closure: &Value, argument: Value) -> Lowered<ValueId> {
    cx.memory.scalar(&apply(cx, closure, vec![argument])?)
}

impl<'a> Frame<'a> {
    fn new(cx: &'a Context<'a>, description: Rc<Description>, variables: Vec<Option<Place>>) -> Self {
        let Context { ir, emitter, memory, .. } = *cx;
        Self { cx, ir, emitter, memory, description, variables: variables.into(), labels: RefCell::default() }
    }

    /// `label` is what `return` leaves.
    fn run(
        &self,
        source: Source,
        label: u32,
        parameters: &'static [Pattern],
        node: &'static Node,
        arguments: Vec<Value>,
    ) -> Lowered<Value> {
        // The caller coerces the arguments, and a refusal has its line.
        let mut coerced = Vec::new();
        for (mut parameter, mut argument) in parameters.iter().zip(arguments) {
            if let Pattern::Lent(inner) = *parameter {
                parameter = inner;
                let lent = self.memory.deref_all(&argument.clone().into())?;
                if let Ok(Type::Accessor(_)) = self.memory.type_at(&lent) {
                    self.cx.borrows.rule_out_native_code();
                    argument = Value::Reference(lent);
                }
            }
            coerced.push(match *parameter {
                Pattern::Coerced(ty, inner) => (inner, self.cx.coercions.coerce(argument, self.identity_fact(ty)?)?),
                _ => (parameter, argument),
            });
        }
        self.emitter.with_source(source, || {
            self.labelled(label, || {
                for (parameter, argument) in coerced {
                    self.bind_value(parameter, argument)?;
                }
                self.value(node)
            })
        })
    }

    /// A block that has a label of the tree.
    fn labelled(&self, label: u32, body: impl FnOnce() -> Lowered<Value>) -> Lowered<Value> {
        self.cx.joins.labelled(|end| {
            self.labels.borrow_mut().insert(label, end);
            body()
        })
    }

    fn emit_break<T>(&self, label: u32, value: &Value) -> Lowered<T> {
        let label = self.labels.borrow()[&label];
        self.cx.joins.emit_break(label, value)
    }

    /// Only code that cannot be reached names a variable that is not bound.
    fn variable(&self, variable: u32) -> Lowered<Place> {
        self.variables.borrow()[variable as usize].clone().ok_or(Stop::Diverged)
    }

    fn bind(&self, variable: u32, place: Place) {
        self.variables.borrow_mut()[variable as usize] = Some(place);
    }

    fn name_of(&self, variable: u32) -> &'static str {
        self.description.body.variables[variable as usize]
    }

    fn fact(&self, id: u32) -> &Fact {
        &self.description.facts[id as usize]
    }

    fn type_fact(&self, id: u32) -> Lowered<&Type> {
        match self.fact(id) {
            Fact::Type(ty) => Ok(ty),
            _ => self.emitter.mismatch("a type"),
        }
    }

    fn identity_fact(&self, id: u32) -> Lowered<&Identity> {
        match self.fact(id) {
            Fact::Identity(ty) => Ok(ty),
            _ => self.emitter.mismatch("a type"),
        }
    }

    fn bool_fact(&self, id: u32) -> Lowered<bool> {
        Ok(self.memory.scalar(&self.constant_fact(id)?)? == ValueId::TRUE)
    }

    fn at_line<T>(&self, line: u32, lower: impl FnOnce() -> T) -> T {
        if self.description.body.is_builtin { lower() } else { self.emitter.at_line(line, lower) }
    }

    fn constant_fact(&self, id: u32) -> Lowered<Value> {
        match self.fact(id) {
            Fact::Constant(ty, leaves) => memory::constant(self.memory, ty, leaves),
            Fact::Variant(ty, position) => variant::make(self.cx, ty, *position, None),
            Fact::Refusal(reason) => self.emitter.refuse(reason),
            Fact::HugeConstant(bytes) => {
                let limit = limits::CONSTANT_BYTES;
                self.emitter.refuse(format_args!("this constant has {bytes} bytes, but the limit for all is {limit}"))
            }
            _ => self.emitter.mismatch("a constant"),
        }
    }
}
