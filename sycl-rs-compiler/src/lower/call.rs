//! Calls: helpers and closures are inlined.
//!
//! A buffer element that is passed as `&mut` is on *loan*: the callee works on a copy, and each leaf that changed is
//! written back when it returns. Native code does the same. While the callee runs, it can reach that accessor in no
//! other way and cannot wait for other items, so the copy cannot be told from the element.

use super::expression::is_place;
use super::place::{Element, Place};
use super::value::{SHORT_ARRAY, Value};
use super::{Frame, Lowered, Lowering, reached};
use crate::description::{Callee, Description, Fact};
use crate::ir::{Class, Indexed, ResourceId, Statement, Step, ValueId, VariableId};
use crate::limits;
use crate::syntax::{BODY_LABEL, Node, Pattern, Receiver};
use crate::types::Type;
use std::collections::HashMap;
use std::rc::Rc;

pub(super) struct Closure {
    frame: Frame,
    label: u32,
    parameters: &'static [Pattern],
    body: &'static Node,
}

/// For each variable of a copy: a flag that is set where it is written, and whether any code does so.
type Changes = HashMap<VariableId, (VariableId, bool)>;

pub(super) struct Loan {
    element: Place,
    resources: Vec<ResourceId>,
    original: Place,
    copy: Place,
    changes: Changes,
    /// False while the call's other arguments are evaluated.
    is_active: bool,
}

impl Lowering<'_> {
    pub(super) fn too_deep<T>(&self) -> Lowered<T> {
        let times_called = |name: &&str| self.calls.iter().filter(|call| *call == name).count();
        match self.calls.iter().copied().max_by_key(times_called).filter(|name| times_called(name) > 3) {
            Some(name) => self.refuse(format_args!("`{name}` is recursive, which a device cannot run; use a loop")),
            None => self.refuse(format_args!(
                "the kernel nests over {} blocks and calls, or over {} expressions; flatten it",
                limits::BLOCK_DEPTH,
                limits::EXPRESSION_DEPTH
            )),
        }
    }

    fn description(&mut self, describe: fn() -> Description) -> Rc<Description> {
        self.descriptions.entry(describe as usize).or_insert_with(|| Rc::new(describe())).clone()
    }

    pub(super) fn call(
        &mut self,
        name: &'static str,
        callee: u32,
        nodes: &'static [Node],
        is_method: bool,
        waits: bool,
    ) -> Lowered<Value> {
        let Fact::Callee(Some(callee)) = self.fact(callee).clone() else { return self.mismatch("a function") };
        let can_wait = waits && self.frame.can_wait;
        let receiver = match &callee {
            _ if !is_method => Receiver::None,
            // `self` by value is a `&mut` in an `impl` for one.
            Callee::Device(describe) if self.description(*describe).parameter_types.starts_with("(&mut ") => {
                Receiver::Mutable
            }
            Callee::Device(describe) => self.description(*describe).body.receiver,
            Callee::Builtin(_) => super::builtin::receiver(name),
        };
        let spelled = match nodes.first() {
            Some(Node::Variable(variable)) => Indexed::Variable(self.name_of(*variable)),
            _ => Indexed::Phrase("the receiver"),
        };
        self.with_loans(
            |this| {
                let (first, others) = nodes.split_at(usize::from(receiver != Receiver::None));
                let mut arguments: Vec<_> =
                    first.iter().map(|node| this.receiver(node, receiver)).collect::<Lowered<_>>()?;
                arguments.extend(this.values(others)?);
                Ok(arguments)
            },
            |this, arguments| match callee {
                Callee::Device(describe) => {
                    this.refuse_double_loan().and_then(|()| this.inline(describe, arguments, can_wait))
                }
                Callee::Builtin(ty) => this.builtin(name, &ty, arguments, spelled, can_wait),
            },
        )
    }

    /// Rust's automatic referencing and dereferencing.
    fn receiver(&mut self, node: &'static Node, receiver: Receiver) -> Lowered<Value> {
        let place = self.place(node)?;
        self.refuse_deref(&place)?;
        if matches!(receiver, Receiver::Mutable) {
            self.refuse_doubtful_temporary(node, &place)?;
        }
        let (target, passed) = place.followed();
        let is_temporary = passed.is_none() && !is_place(node);
        match receiver {
            Receiver::Mutable if is_temporary => self.borrow_place(place, true, true),
            Receiver::Mutable => self.borrow_place(target, true, false),
            Receiver::Shared => self.borrow_place(target, false, false),
            // A stored array never changes, so it needs no copy.
            _ if matches!(&place, Place::Value(value) if matches!(**value, Value::Stored(_))) => self.load(&place),
            _ => self.load(&target),
        }
    }

    /// Evaluates arguments, calls, and writes back the elements that the arguments borrowed.
    pub(super) fn with_loans(
        &mut self,
        arguments: impl FnOnce(&mut Self) -> Lowered<Vec<Value>>,
        call: impl FnOnce(&mut Self, Vec<Value>) -> Lowered<Value>,
    ) -> Lowered<Value> {
        let earlier = self.loans.len();
        let outcome = arguments(self).and_then(|arguments| {
            self.loans[earlier..].iter_mut().for_each(|loan| loan.is_active = true);
            call(self, arguments)
        });
        let loans = self.loans.split_off(earlier);
        let value = outcome?;
        for Loan { element, original, copy, changes, .. } in loans.iter().rev() {
            self.write_back(changes, element, original, copy)?;
        }
        Ok(value)
    }

    pub(super) fn lend(&mut self, element: &Rc<Element>) -> Lowered<Place> {
        let resources = self.candidates(&element.accessor, element.selector);
        let copy = self.allocate("borrowed", &element.ty, Class::Private);
        let element = Place::Element(element.clone());
        let original = self.load(&element)?;
        self.store(&copy, &original)?;
        let flag = |&variable: &VariableId| (variable, (self.ir.cell("changed", ValueId::FALSE), false));
        let changes = copy.variables().iter().map(flag).collect();
        let original = original.into();
        self.loans.push(Loan { element, resources, original, copy: copy.clone(), changes, is_active: false });
        Ok(copy)
    }

    pub(super) fn note_store(&mut self, variable: VariableId) {
        if let Some((flag, is_written)) = self.loans.iter_mut().find_map(|loan| loan.changes.get_mut(&variable)) {
            *is_written = true;
            self.ir.set(*flag, ValueId::TRUE);
        }
    }

    fn write_back(&mut self, changes: &Changes, element: &Place, original: &Place, copy: &Place) -> Lowered<()> {
        let ir = self.ir;
        let Some(&variable) = copy.variables().iter().find(|variable| changes[variable].1) else { return Ok(()) };
        match self.type_at(element)? {
            Type::Primitive(ty) => {
                let (old, new) = (self.scalar_at(original)?, self.scalar_at(copy)?);
                // One flag serves a whole array, so there the bits decide.
                let in_array = ir.program()[variable].length.is_some();
                let differs = ir.ne(ir.bits(new, ty.unsigned()), ir.bits(old, ty.unsigned()));
                self.when(if in_array { differs } else { ir.get(changes[&variable].0) }, |this| {
                    this.store(element, &new.into())
                })
            }
            Type::Array(_, length) if length > SHORT_ARRAY => self.repeat(length, |this, at| {
                let [element, original, copy] =
                    [element, original, copy].map(|whole| this.element_at(whole, at, ValueId::TRUE));
                this.write_back(changes, &element?, &original?, &copy?)
            }),
            _ => (0..self.part_count(element)?).try_for_each(|at| {
                let [element, original, copy] = [element, original, copy].map(|whole| self.part(whole, at));
                self.write_back(changes, &element?, &original?, &copy?)
            }),
        }
    }

    /// Two loans of one element would be two copies, of which one write-back would undo the other.
    fn refuse_double_loan(&self) -> Lowered<()> {
        if self.is_provisional() {
            return Ok(());
        }
        let may_overlap = |a: &Loan, b: &Loan| match (&a.element, &b.element) {
            (Place::Element(first), Place::Element(second))
                if a.resources.iter().any(|resource| b.resources.contains(resource)) =>
            {
                !first
                    .path
                    .iter()
                    .zip(&second.path)
                    .any(|steps| matches!(steps, (Step::Field(a), Step::Field(b)) if a != b))
            }
            _ => false,
        };
        if self
            .loans
            .iter()
            .enumerate()
            .any(|(at, loan)| self.loans[..at].iter().any(|earlier| may_overlap(earlier, loan)))
        {
            return self.refuse("a call cannot take `&mut` to two elements of one accessor, which might be the same; pass the accessor and the indices");
        }
        Ok(())
    }

    pub(super) fn refuse_if_on_loan(&self, resources: &[ResourceId], writes: bool) -> Lowered<()> {
        let mut lent = self.loans.iter().filter(|loan| loan.is_active || writes).flat_map(|loan| &loan.resources);
        match lent.find(|resource| resources.contains(resource) && !self.is_provisional()) {
            Some(&resource) => {
                let name = self.ir.program()[resource].name.clone();
                self.refuse(format_args!(
                    "`{name}` is used while a caller holds `&mut` to one of its elements; pass the index instead"
                ))
            }
            None => Ok(()),
        }
    }

    pub(super) fn refuse_waiting(&self, can_wait: bool) -> Lowered<()> {
        if self.loans.iter().any(|loan| loan.is_active) {
            self.refuse(
                "a barrier or collective is reached while a caller holds `&mut` to an element; pass its index instead",
            )
        } else if !can_wait {
            self.refuse(
                "a barrier or collective cannot be reached from a closure, or through a value that holds the item; \
                 pass the `NdItem`, `Group` or `SubGroup` to each helper as an argument of that type",
            )
        } else {
            Ok(())
        }
    }

    pub(super) fn inline(
        &mut self,
        describe: fn() -> Description,
        arguments: Vec<Value>,
        can_wait: bool,
    ) -> Lowered<Value> {
        let description = self.description(describe);
        let body = description.body;
        for argument in &arguments {
            // A generic struct's `Deref` can escape `refuse_deref`.
            if let Ok(Type::Struct(layout)) = self.type_at(&argument.clone().into())
                && !description.parameter_types.contains(layout.name)
            {
                return self.mismatch(&format!("the type that `{}` takes", body.name));
            }
        }
        self.ir.push(Statement::Comment(body.name));
        self.calls.push(body.name);
        let outcome = self.enter(Frame::new(description, can_wait), BODY_LABEL, body.parameters, &body.node, arguments);
        self.calls.pop();
        outcome
    }

    pub(super) fn enter(
        &mut self,
        frame: Frame,
        label: u32,
        parameters: &'static [Pattern],
        body: &'static Node,
        arguments: Vec<Value>,
    ) -> Lowered<Value> {
        let caller = std::mem::replace(&mut self.frame, frame);
        let outcome = self.user_labelled(label, |this| {
            for (parameter, argument) in parameters.iter().zip(arguments) {
                this.test(parameter, &argument.into())?;
            }
            this.value(body)
        });
        self.frame = caller;
        outcome
    }

    pub(super) fn closure(
        &mut self,
        label: u32,
        parameters: &'static [Pattern],
        captured: &[u32],
        is_move: bool,
        body: &'static Node,
    ) -> Lowered<Value> {
        let mut frame = Frame { can_wait: false, ..self.frame.clone() };
        for &variable in captured {
            if let Some(place) = frame.variables[variable as usize].take() {
                let held = if is_move { self.load(&place).map(Place::from) } else { self.lease(&place) };
                frame.variables[variable as usize] = reached(held)?;
            }
        }
        Ok(Value::Closure(Rc::new(Closure { frame, label, parameters, body })))
    }

    pub(super) fn call_closure(&mut self, closure: &'static Node, arguments: &'static [Node]) -> Lowered<Value> {
        let closure = self.value(closure)?;
        self.with_loans(
            |this| this.values(arguments),
            |this, arguments| this.refuse_double_loan().and_then(|()| this.apply(&closure, arguments)),
        )
    }

    pub(super) fn apply(&mut self, closure: &Value, arguments: Vec<Value>) -> Lowered<Value> {
        let Value::Closure(closure) = self.pointee(closure.clone())? else { return self.mismatch("a closure") };
        self.enter(closure.frame.clone(), closure.label, closure.parameters, closure.body, arguments)
    }

    /// Applies a closure that returns a `bool`.
    pub(super) fn predicate(&mut self, closure: &Value, argument: Value) -> Lowered<ValueId> {
        let holds = self.apply(closure, vec![argument])?;
        self.scalar(&holds)
    }
}

impl Frame {
    pub(super) fn new(description: Rc<Description>, can_wait: bool) -> Self {
        let body = description.body;
        Self {
            description,
            variables: vec![None; body.variables.len()],
            labels: <_>::default(),
            line: body.line,
            can_wait,
        }
    }
}
