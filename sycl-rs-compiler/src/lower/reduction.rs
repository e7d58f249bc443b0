//! Reductions.
//!
//! Each item joins its values into a private partial result. The group joins those in a fixed tree and writes one row
//! of scratch memory; a second entry, run by one group, joins the rows. Nothing depends on timing, so a launch gives
//! the same bits every time. A partial result is an `Option`, which is empty only if the operator has no identity.

use super::accessor::Bounds;
use super::place::Place;
use super::value::Value;
use super::{Lowered, Lowering};
use crate::description::{Combine, ReducerType};
use crate::ir::{
    Accumulator, BindingRole, Class, Indexed, Message, Primitive, Query, ResourceId, Space, Statement, Team, ValueId,
};
use crate::types::Type;
use std::sync::Arc;

/// The local memory that one reduction's tree may take.
const TREE_BYTES: usize = 2048;
const MOST_TREE_SLOTS: usize = 256;

#[derive(Clone)]
pub(super) struct Reducer {
    ty: ReducerType,
    name: &'static str,
    target: ResourceId,
    /// The scratch resources for the groups' results, and for whether each exists.
    rows: ResourceId,
    row_flags: ResourceId,
    /// This item's partial results.
    partials: Place,
    /// Their one variable and its operation, if they are so simple.
    pub accumulator: Option<Accumulator>,
}

impl Lowering<'_> {
    pub(super) fn add_reducer(&mut self, name: &'static str, ty: &ReducerType) -> Lowered<Value> {
        let binding = self.ir.program_mut().bindings.push(BindingRole::ReductionTarget);
        let scratch = Space::Scratch { columns: ty.length };
        let target = self.add_resource(name.into(), &ty.element, 1, Space::Global(binding))?;
        let rows = self.add_resource(format!("{name}_by_group"), &ty.element, 2, scratch)?;
        let row_flags = self.add_resource(format!("{name}_exists"), &Type::Primitive(Primitive::U8), 2, scratch)?;
        self.reducers.push(Reducer {
            ty: ty.clone(),
            name,
            target,
            rows,
            row_flags,
            partials: Value::unit().into(),
            accumulator: None,
        });
        Ok(Value::Reducer(self.reducers.len() - 1))
    }

    /// Gives the item new, empty partial results.
    pub(super) fn start_reductions(&mut self) -> Lowered<()> {
        for at in 0..self.reducers.len() {
            let Reducer { ty, name, .. } = self.reducers[at].clone();
            let empty = match &ty.identity {
                Some(identity) => Value::option(ValueId::TRUE, self.constant(&ty.element, identity)),
                None => self.zeroed(&Type::Option(Arc::new(ty.element.clone()))),
            };
            let whole = self.type_of(&empty)?;
            let whole = if ty.length == 1 { whole } else { Type::array(whole, ty.length) };
            self.reducers[at].partials = self.allocate(&format!("{name}_partial"), &whole, Class::Private);
            if let (Combine::Standard(combiner), Type::Primitive(_), Some(_), 1) =
                (ty.combine, &ty.element, &ty.identity, ty.length)
            {
                let payload = self.part(&self.reducers[at].partials.clone(), 1)?;
                self.reducers[at].accumulator =
                    Some(Accumulator { variable: payload.variables()[0], op: combiner.binary() });
            }
            let reducer = self.reducers[at].clone();
            self.repeat(ty.length, |this, column| {
                this.partial(&reducer, column, ValueId::TRUE).and_then(|partial| this.store(&partial, &empty))
            })?;
        }
        Ok(())
    }

    fn partial(&mut self, reducer: &Reducer, column: ValueId, guard: ValueId) -> Lowered<Place> {
        if reducer.ty.length == 1 {
            Ok(reducer.partials.clone())
        } else {
            self.element_at(&reducer.partials, column, guard)
        }
    }

    /// Whether a partial result holds a value, and the value.
    fn open_partial(&mut self, ty: &ReducerType, partial: &Place) -> Lowered<(ValueId, Value)> {
        let exists = match ty.identity {
            Some(_) => ValueId::TRUE,
            None => self.part(partial, 0).and_then(|flag| self.scalar_at(&flag))?,
        };
        Ok((exists, self.load_part(partial, 1)?))
    }

    fn join(&mut self, ty: &ReducerType, partial: &Place, (exists, value): (ValueId, Value)) -> Lowered<()> {
        self.when(exists, |this| {
            let (has_old, old) = this.open_partial(ty, partial)?;
            let new = this.branch(has_old, |this, has_old| match ty.combine {
                _ if !has_old => Ok(value.clone()),
                Combine::Standard(combiner) => this.combine(combiner, &old, &value),
                Combine::Device(describe) => this.inline(describe, vec![old.clone(), value.clone()], false),
            })?;
            this.store(partial, &Value::option(ValueId::TRUE, new))
        })
    }

    /// `combine(value)` and `combine_at(index, value)`.
    pub(super) fn reducer_method(&mut self, reducer: usize, spelled: Indexed, arguments: &[Value]) -> Lowered<Value> {
        let column = if arguments.len() == 2 { self.scalar(&arguments[0])? } else { self.ir.usize(0) };
        let partial = self.checked_partial(reducer, spelled, column)?;
        self.contribute(reducer, &partial, &arguments[arguments.len() - 1])
    }

    pub(super) fn checked_partial(&mut self, reducer: usize, spelled: Indexed, column: ValueId) -> Lowered<Place> {
        let reducer = self.reducers[reducer].clone();
        let (ir, length) = (self.ir, self.ir.usize(reducer.ty.length));
        let message = Message::OutOfBounds { indexed: spelled, dimensions: 1 };
        let guard = self.check_with(ir.lt(column, length), message, [column, length].into_iter().collect());
        self.partial(&reducer, column, guard)
    }

    pub(super) fn contribute(&mut self, reducer: usize, partial: &Place, value: &Value) -> Lowered<Value> {
        let ty = self.reducers[reducer].ty.clone();
        self.join(&ty, partial, (ValueId::TRUE, value.clone())).map(|()| Value::unit())
    }

    fn unchecked(&mut self, resource: ResourceId, index: &[ValueId]) -> Lowered<Place> {
        let index = Value::array(index.iter().map(|&at| at.into()));
        self.element(&self.accessor(resource), &index, Bounds::Known).map(Place::Element)
    }

    /// Joins the items' partial results, and has the group's first item `deliver` each.
    fn join_in_group(
        &mut self,
        mut deliver: impl FnMut(&mut Self, &Reducer, ValueId, &Place) -> Lowered<()>,
    ) -> Lowered<()> {
        let ir = self.ir;
        let (own, size) = (ir.query(Query::LocalLinearId), ir.query(Query::GroupSize));
        let location = self.location();
        let barrier = || {
            ir.push(Statement::Barrier(Team::Group, location));
            Ok(())
        };
        for reducer in self.reducers.clone() {
            let ty = &reducer.ty;
            let levels = (TREE_BYTES / (ir.program()[reducer.rows].element.bytes() + 1))
                .clamp(1, MOST_TREE_SLOTS)
                .ilog2() as usize;
            let slots = ir.usize(1 << levels);
            let tree_type = Type::array(Type::Option(Arc::new(ty.element.clone())), 1 << levels);
            let tree = self.allocate(&format!("{}_tree", reducer.name), &tree_type, Class::Local);
            self.repeat(ty.length, |this, column| {
                let partial = this.partial(&reducer, column, ValueId::TRUE)?;
                let slot = this.element_at(&tree, ir.rem(own, slots), ValueId::TRUE)?;
                this.when(ir.lt(own, slots), |this| this.copy(&slot, &partial))?;
                // Items past the tree's width take turns.
                this.repeat_until(ir.div(ir.sub(size, ir.usize(1)), slots), |this, turn| {
                    barrier()?;
                    this.when(ir.eq(ir.div(own, slots), ir.add(turn, ir.usize(1))), |this| {
                        this.open_partial(ty, &partial).and_then(|own| this.join(ty, &slot, own))
                    })
                })?;
                this.repeat(levels, |this, level| {
                    barrier()?;
                    let half = ir.shr(ir.usize(1 << levels >> 1), level);
                    this.when(ir.and(ir.lt(own, half), ir.lt(ir.add(own, half), size)), |this| {
                        let other = this.element_at(&tree, ir.add(own, half), ValueId::TRUE)?;
                        this.open_partial(ty, &other).and_then(|other| this.join(ty, &slot, other))
                    })
                })?;
                barrier()?;
                this.when(ir.eq(own, ir.usize(0)), |this| deliver(this, &reducer, column, &slot))
            })?;
        }
        Ok(())
    }

    /// The end of the kernel's own entry.
    pub(super) fn write_rows(&mut self) -> Lowered<()> {
        let (ir, row) = (self.ir, self.ir.query(Query::GroupLinearId));
        self.join_in_group(|this, reducer, column, result| {
            let (exists, value) = this.open_partial(&reducer.ty, result)?;
            if reducer.ty.identity.is_none() {
                let flag = this.unchecked(reducer.row_flags, &[row, column])?;
                this.store(&flag, &ir.cast(exists, Primitive::U8).into())?;
            }
            this.unchecked(reducer.rows, &[row, column]).and_then(|place| this.store(&place, &value))
        })
    }

    /// The finishing entry.
    pub(super) fn join_rows(&mut self) -> Lowered<()> {
        let ir = self.ir;
        let (own, size) = (ir.query(Query::LocalLinearId), ir.query(Query::GroupSize));
        self.start_reductions()?;
        for reducer in self.reducers.clone() {
            let rows = ir.query(Query::Extent { resource: reducer.rows, dimension: 0 });
            self.repeat_until(ir.div(ir.add(rows, ir.sub(size, ir.usize(1))), size), |this, turn| {
                let row = ir.add(ir.mul(turn, size), own);
                this.when(ir.lt(row, rows), |this| {
                    this.repeat(reducer.ty.length, |this, column| {
                        let exists = match reducer.ty.identity {
                            Some(_) => ValueId::TRUE,
                            None => {
                                let flag = this.unchecked(reducer.row_flags, &[row, column])?;
                                ir.ne(this.scalar_at(&flag)?, ir.number(Primitive::U8, 0))
                            }
                        };
                        let value = this.unchecked(reducer.rows, &[row, column]).and_then(|place| this.load(&place))?;
                        let partial = this.partial(&reducer, column, ValueId::TRUE)?;
                        this.join(&reducer.ty, &partial, (exists, value))
                    })
                })
            })?;
        }
        self.join_in_group(|this, reducer, column, result| {
            let target = this.unchecked(reducer.target, &[column])?;
            if reducer.ty.includes_old_value {
                this.load(&target).and_then(|old| this.join(&reducer.ty, result, (ValueId::TRUE, old)))?;
            }
            this.load_part(result, 1).and_then(|value| this.store(&target, &value))
        })
    }
}
