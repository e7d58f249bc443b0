//! Reductions.
//!
//! Each item joins its values into a private partial result. The group joins those in a fixed tree and writes one row
//! of scratch memory; a second entry, run by one group, joins the rows. Nothing depends on timing, so a launch gives
//! the same bits every time. A partial result is an `Option`, which is empty only if the operator has no identity.

use super::builtins::vector;
use super::memory::{self, Accessor, Bounds};
use super::place::Place;
use super::value::Value;
use super::{Context, Lowered, frame, operator};
use crate::description::{Combine, ReducerType};
use crate::ir::{
    Accumulator, BindingRole, Class, Combiner, Indexed, Message, Primitive, Query, Space, Statement, Team, ValueId,
};
use crate::limits::tree_slots;
use crate::types::Type;
use std::cell::RefCell;
use std::rc::Rc;
use std::sync::Arc;

pub(super) struct Reducer {
    /// Its element is that of the partial results.
    ty: ReducerType,
    /// What the user gives it, and its target holds.
    element: Type,
    name: &'static str,
    target: Accessor,
    /// The scratch memory for the groups' results, and for whether each exists.
    rows: Accessor,
    row_flags: Accessor,
    /// This item's partial results, in the entry that is being lowered.
    partials: RefCell<Place>,
}

/// A value that may be absent.
struct Contribution {
    exists: ValueId,
    value: Value,
}

/// Takes the group's result for one column of a reducer.
type Deliver<'d> = dyn Fn(&Reducer, ValueId, &Place) -> Lowered<()> + 'd;

/// Halves are summed as `f32`s. In a `bf16`, adding 1 stops at 256, so a sum would depend on how the device shares it out.
fn partial_element(reducer: &ReducerType) -> Type {
    let rounds = matches!(reducer.combine, Combine::Standard(Combiner::Plus | Combiner::Multiplies));
    match reducer.element {
        Type::Primitive(number) if rounds && number.is_half() => Type::Primitive(Primitive::F32),
        Type::Vector(number, lanes) if rounds && number.is_half() => Type::Vector(Primitive::F32, lanes),
        ref other => other.clone(),
    }
}

impl Reducer {
    pub fn new(cx: &Context<'_>, name: &'static str, ty: &ReducerType) -> Lowered<Self> {
        let accessors = &cx.memory.accessors;
        let binding = cx.ir.program_mut().bindings.push(BindingRole::ReductionTarget);
        let scratch = Space::Scratch { columns: ty.length };
        let partial = partial_element(ty);
        if partial != ty.element {
            cx.borrows.rule_out_native_code();
        }
        Ok(Self {
            ty: ReducerType { element: partial.clone(), ..ty.clone() },
            element: ty.element.clone(),
            name,
            target: accessors.add_resource(name.into(), &ty.element, 1, Space::Global(binding))?,
            rows: accessors.add_resource(format!("{name}_by_group"), &partial, 2, scratch)?,
            row_flags: accessors.add_resource(format!("{name}_exists"), &Type::Primitive(Primitive::U8), 2, scratch)?,
            partials: RefCell::new(Value::unit().into()),
        })
    }

    fn partial_type(&self) -> Type {
        Type::Option(Arc::new(self.ty.element.clone()))
    }

    /// A value of the user's, as a partial result.
    fn widened(&self, cx: &Context<'_>, value: &Value) -> Lowered<Value> {
        self.converted(cx, value, &self.ty.element)
    }

    /// `ty` is the element or that of the partial results, and the value has the other type.
    fn converted(&self, cx: &Context<'_>, value: &Value, ty: &Type) -> Lowered<Value> {
        if self.element == self.ty.element {
            return Ok(value.clone());
        }
        let number = ty.sequence().map_or(ty.clone(), |(lane, _)| lane);
        vector::lanewise(cx, std::slice::from_ref(value), |lane| operator::convert(cx, &lane[0], &number))
    }

    /// The number of results in a launch.
    fn columns(&self, cx: &Context<'_>) -> ValueId {
        if self.ty.is_length_exact { cx.ir.usize(self.ty.length) } else { cx.memory.accessors.shape(&self.target)[0] }
    }

    /// Gives the item new, empty partial results.
    pub fn start(&self, cx: &Context<'_>) -> Lowered<()> {
        let empty = match &self.ty.identity {
            Some(identity) => {
                Value::option(ValueId::TRUE, self.widened(cx, &memory::constant(cx.memory, &self.element, identity)?)?)
            }
            None => memory::zeroed(cx.memory, &self.partial_type())?,
        };
        let length = self.ty.length;
        let ty = if length == 1 { self.partial_type() } else { Type::array(self.partial_type(), length) };
        self.partials.replace(cx.memory.allocate(&format!("{}_partial", self.name), &ty, Class::Private)?);
        cx.emitter
            .repeat_until(self.columns(cx), |column| cx.memory.store(&self.partial(cx, column, ValueId::TRUE)?, &empty))
    }

    /// The one variable of the partial results and its operation, if they are so simple.
    pub fn accumulator(&self) -> Option<Accumulator> {
        let ReducerType {
            combine: Combine::Standard(combiner),
            element: Type::Primitive(ty),
            identity: Some(_),
            length: 1,
            ..
        } = self.ty
        else {
            return None;
        };
        // The first variable is the flag of the `Option`. A half's holds bits, which the operation does not apply to.
        (!ty.is_half()).then(|| Accumulator { variable: self.partials.borrow().variables()[1], op: combiner.binary() })
    }

    fn partial(&self, cx: &Context<'_>, column: ValueId, guard: ValueId) -> Lowered<Place> {
        let partials = self.partials.borrow();
        if self.ty.length == 1 { Ok(partials.clone()) } else { cx.memory.element_at(&partials, column, guard) }
    }

    pub fn checked_partial(&self, cx: &Context<'_>, spelled: Indexed, column: ValueId) -> Lowered<Place> {
        let length = self.columns(cx);
        let message = Message::OutOfBounds { indexed: spelled, dimensions: 1 };
        let guard = cx.emitter.check_with(cx.ir.lt(column, length), message, [column, length].into_iter().collect());
        self.partial(cx, column, guard)
    }

    fn load_partial(&self, cx: &Context<'_>, partial: &Place) -> Lowered<Contribution> {
        let exists = match self.ty.identity {
            Some(_) => ValueId::TRUE,
            None => cx.memory.scalar_at(&cx.memory.part(partial, 0)?)?,
        };
        Ok(Contribution { exists, value: cx.memory.load_part(partial, 1)? })
    }

    fn join(&self, cx: &Context<'_>, partial: &Place, new: Contribution) -> Lowered<()> {
        // What any other operator does depends on how the device divides the range, so it must not be counted.
        let costs_alike = matches!(self.ty.combine, Combine::Standard(_)) && self.ty.identity.is_some();
        let only_keeps = cx.ir.program().options.counts && !costs_alike;
        cx.emitter.emit_if(new.exists, || {
            let old = self.load_partial(cx, partial)?;
            let joined = cx.joins.branch(old.exists, |has_old| match self.ty.combine {
                _ if !has_old || only_keeps => Ok(new.value.clone()),
                Combine::Standard(combiner) => operator::combine(cx, combiner, &old.value, &new.value),
                Combine::Device(describe) => frame::inline(cx, describe, vec![old.value.clone(), new.value.clone()]),
            })?;
            cx.memory.store(partial, &Value::option(ValueId::TRUE, joined))
        })
    }

    pub fn contribute(&self, cx: &Context<'_>, partial: &Place, value: &Value) -> Lowered<()> {
        self.join(cx, partial, Contribution { exists: ValueId::TRUE, value: self.widened(cx, value)? })
    }

    /// `combine(value)` and `combine_at(index, value)`.
    pub fn combine(&self, cx: &Context<'_>, spelled: Indexed, arguments: &[Value]) -> Lowered<()> {
        let column = if arguments.len() == 2 { cx.memory.scalar(&arguments[0])? } else { cx.ir.usize(0) };
        self.contribute(cx, &self.checked_partial(cx, spelled, column)?, &arguments[arguments.len() - 1])
    }

    /// Joins the items' partial results, and has the group's first item `deliver` each.
    fn join_in_group(&self, cx: &Context<'_>, deliver: &Deliver<'_>) -> Lowered<()> {
        let Context { ir, emitter, memory, .. } = *cx;
        let own = ir.query(Query::LocalLinearId);
        let size = ir.query(Query::GroupSize);
        let barrier = || ir.push(Statement::Barrier(Team::Group, emitter.location()));
        let levels = tree_slots(self.ty.element.to_element().map_or(0, |element| element.bytes())).ilog2() as usize;
        let slots = ir.usize(1 << levels);
        let tree_type = Type::array(self.partial_type(), 1 << levels);
        let tree = memory.allocate(&format!("{}_tree", self.name), &tree_type, Class::Local)?;
        emitter.repeat_until(self.columns(cx), |column| {
            let partial = self.partial(cx, column, ValueId::TRUE)?;
            let slot = memory.element_at(&tree, ir.rem(own, slots), ValueId::TRUE)?;
            // The tree's work depends on the device too. A copy still keeps the values from being dead code.
            let counts = ir.program().options.counts;
            let join_into_slot = |other: &Place| {
                if counts { memory.copy(&slot, other) } else { self.join(cx, &slot, self.load_partial(cx, other)?) }
            };
            emitter.emit_if(ir.lt(own, slots), || memory.copy(&slot, &partial))?;
            // Items past the tree's width take turns.
            emitter.repeat_until(ir.div(ir.sub(size, ir.usize(1)), slots), |turn| {
                barrier();
                emitter.emit_if(ir.eq(ir.div(own, slots), ir.add(turn, ir.usize(1))), || join_into_slot(&partial))
            })?;
            emitter.repeat(levels, |level| {
                barrier();
                let half = ir.shr(ir.usize(1 << levels >> 1), level);
                emitter.emit_if(ir.and(ir.lt(own, half), ir.lt(ir.add(own, half), size)), || {
                    join_into_slot(&memory.element_at(&tree, ir.add(own, half), ValueId::TRUE)?)
                })
            })?;
            barrier();
            emitter.emit_if(ir.eq(own, ir.usize(0)), || deliver(self, column, &slot))
        })
    }

    /// Joins this item's share of the groups' rows into its partial results.
    fn gather_rows(&self, cx: &Context<'_>) -> Lowered<()> {
        let Context { ir, emitter, memory, .. } = *cx;
        let own = ir.query(Query::LocalLinearId);
        let size = ir.query(Query::GroupSize);
        let rows = memory.accessors.shape(&self.rows)[0];
        let gather = |row, column| {
            let exists = match self.ty.identity {
                Some(_) => ValueId::TRUE,
                None => {
                    let flag = memory.scalar_at(&element(cx, &self.row_flags, &[row, column]))?;
                    ir.ne(flag, ir.like(flag, 0))
                }
            };
            let value = memory.load(&element(cx, &self.rows, &[row, column]))?;
            self.join(cx, &self.partial(cx, column, ValueId::TRUE)?, Contribution { exists, value })
        };
        emitter.repeat_until(ir.div(ir.add(rows, ir.sub(size, ir.usize(1))), size), |turn| {
            let row = ir.add(ir.mul(turn, size), own);
            emitter.emit_if(ir.lt(row, rows), || emitter.repeat_until(self.columns(cx), |column| gather(row, column)))
        })
    }
}

fn element(cx: &Context<'_>, accessor: &Accessor, index: &[ValueId]) -> Place {
    cx.memory.accessors.element(accessor, index.into(), Bounds::Known).into()
}

/// The end of the kernel's own entry.
pub(super) fn write_rows(cx: &Context<'_>, reducers: &[Rc<Reducer>]) -> Lowered<()> {
    let row = cx.ir.query(Query::GroupLinearId);
    let write = |reducer: &Reducer, column, result: &Place| {
        let Contribution { exists, value } = reducer.load_partial(cx, result)?;
        if reducer.ty.identity.is_none() {
            let flag = element(cx, &reducer.row_flags, &[row, column]);
            cx.memory.store(&flag, &cx.ir.cast(exists, Primitive::U8).into())?;
        }
        cx.memory.store(&element(cx, &reducer.rows, &[row, column]), &value)
    };
    for reducer in reducers {
        reducer.join_in_group(cx, &write)?;
    }
    Ok(())
}

/// The finishing entry.
pub(super) fn join_rows(cx: &Context<'_>, reducers: &[Rc<Reducer>]) -> Lowered<()> {
    let write = |reducer: &Reducer, column, result: &Place| {
        let target = element(cx, &reducer.target, &[column]);
        if reducer.ty.includes_old_value {
            reducer.contribute(cx, result, &cx.memory.load(&target)?)?;
        }
        cx.memory.store(&target, &reducer.converted(cx, &cx.memory.load_part(result, 1)?, &reducer.element)?)
    };
    for reducer in reducers {
        reducer.start(cx)?;
    }
    for reducer in reducers {
        reducer.gather_rows(cx)?;
    }
    for reducer in reducers {
        reducer.join_in_group(cx, &write)?;
    }
    Ok(())
}
