//! The outermost step of lowering: captures become parameters and resources, and the body gets its id.

use super::accessor::choices;
use super::lease::{Lease, Leases};
use super::place::Place;
use super::value::Value;
use super::{Frame, Lowered, Lowering, Stop, reached};
use crate::Result;
use crate::description::{Captured, Description};
use crate::ir::{
    BindingRole, Builder, Class, IdLoop, Indexed, LaunchKind, Location, Op, Operands, Options, Parameter, Program,
    Query, Reduction, ResourceId, Space, ValueId,
};
use crate::set::Set;
use crate::syntax::{BODY_LABEL, Pattern};
use crate::types::Type;
use std::collections::{HashMap, HashSet};
use std::rc::Rc;

pub fn lower(description: Description, kind: LaunchKind, options: Options, captures: &[Captured]) -> Result<Program> {
    let description = Rc::new(description);
    let attempt = |choices, stale| attempt(&description, kind, options, captures, choices, stale);
    let (program, selectors, leases) = attempt(Vec::new(), HashSet::new())?;
    let stale = leases.stale();
    if selectors.is_empty() && stale.is_empty() {
        return Ok(program);
    }
    // Only now is it known which accessors each variable can hold, and which leases need a copy.
    attempt(choices(&program, &selectors), stale).map(|(program, ..)| program)
}

fn attempt(
    description: &Rc<Description>,
    kind: LaunchKind,
    options: Options,
    captures: &[Captured],
    choices: Vec<Set<ResourceId>>,
    stale: HashSet<Lease>,
) -> Result<(Program, HashMap<ValueId, usize>, Leases)> {
    let body = description.body;
    let ir = Builder::new(Program::new(body.name, Location { file: body.file, line: body.line }, kind, options));
    let mut lowering = Lowering {
        ir: &ir,
        frame: Frame::new(description.clone(), matches!(kind, LaunchKind::NdRange(_))),
        calls: Vec::new(),
        depth: 0,
        work: 0,
        descriptions: <_>::default(),
        exits: vec![<_>::default()],
        tables: <_>::default(),
        reducers: Vec::new(),
        loans: Vec::new(),
        leases: Leases::copying(stale),
        ways_to_match: None,
        selectors: <_>::default(),
        choices,
        accessor_types: <_>::default(),
        marks_lines: false,
    };
    if let Err(Stop::Refused(error)) = lowering.entries(captures) {
        return Err(error);
    }
    let (selectors, leases) = (lowering.selectors.into_inner(), lowering.leases);
    Ok((ir.into_program(), selectors, leases))
}

impl Lowering<'_> {
    fn entries(&mut self, captures: &[Captured]) -> Lowered<()> {
        let mut id_loop = None;
        let body = self.nested(|this| {
            let captures = this.captures(captures)?;
            this.start_reductions()?;
            reached(this.each_id(&mut id_loop, |this, id| {
                let body = this.frame.description.body;
                let mut arguments: Vec<_> = [id].into_iter().chain(captures).collect();
                // A reducer beyond the closure's captures takes the value that it returns.
                let sink = arguments.split_off(body.parameters.len());
                this.marks_lines = true;
                let result = this.enter(this.frame.clone(), BODY_LABEL, body.parameters, &body.node, arguments);
                this.marks_lines = false;
                let result = result?;
                match sink[..] {
                    [Value::Reducer(reducer)] => {
                        this.reducer_method(reducer, Indexed::Phrase("the result"), &[result]).map(drop)
                    }
                    _ => Ok(()),
                }
            }))?;
            this.write_rows()
        })?;
        self.ir.program_mut().body = body;
        if !self.reducers.is_empty() {
            let finish = self.nested(Self::join_rows)?;
            self.ir.program_mut().reduction = Some(Reduction { finish, id_loop });
        }
        Ok(())
    }

    fn captures(&mut self, captures: &[Captured]) -> Lowered<Vec<Value>> {
        let mut values = Vec::new();
        let mut by_binding: Vec<Value> = Vec::new();
        let mut next_leaf = 0;
        for (at, captured) in captures.iter().enumerate() {
            let name = match self.frame.description.body.parameters.get(at + 1) {
                Some(&Pattern::Bind { variable, .. }) => self.name_of(variable),
                _ => "result",
            };
            let value = match captured {
                Captured::Data { ty, constant } => {
                    let first_leaf = next_leaf;
                    next_leaf += ty.leaf_count();
                    values.push(match constant {
                        Some(leaves) => self.constant(ty, leaves),
                        None => self.parameter(name.into(), ty, first_leaf),
                    });
                    continue;
                }
                Captured::Accessor { ty, same_as } => {
                    let binding = self.ir.program_mut().bindings.push(BindingRole::Accessor);
                    if let Some(earlier) = same_as {
                        by_binding[*earlier].clone()
                    } else {
                        let space = if ty.is_local { Space::Local(binding) } else { Space::Global(binding) };
                        let resource = self.add_resource(name.into(), &ty.element, ty.dimensions, space)?;
                        self.accessor(resource)
                    }
                }
                Captured::Reducer(ty) => self.add_reducer(name, ty)?,
            };
            by_binding.push(value.clone());
            values.push(value);
        }
        Ok(values)
    }

    fn parameter(&self, name: String, ty: &Type, first_leaf: usize) -> Value {
        let add = |parameter| self.ir.program_mut().parameters.push(parameter);
        if let Type::Primitive(ty) = *ty {
            let parameter = add(Parameter { name, ty, is_array: false, leaves: vec![first_leaf] });
            return self.ir.pure(ty, Op::Parameter(parameter)).into();
        }
        if ty.sequence().is_some() {
            let variables = ty.columns().into_iter().zip(ty.leaves_by_column()).map(|(column, positions)| {
                let name = name.clone() + &column.suffix;
                let leaves = positions.iter().map(|position| first_leaf + position).collect();
                let parameter = add(Parameter { name: name.clone(), ty: column.ty, is_array: true, leaves });
                self.ir.variable(name, column.ty, column.length, Class::Parameter(parameter))
            });
            return Value::Stored(Place::private(ty.clone(), variables.collect()));
        }
        let mut next_leaf = first_leaf;
        let parts = ty.parts().into_iter().enumerate().map(|(at, part)| {
            let first_leaf = next_leaf;
            next_leaf += part.leaf_count();
            self.parameter(name.clone() + &ty.suffix(at), &part, first_leaf)
        });
        Value::typed(ty.clone(), parts)
    }

    /// Runs `body` for each id that this item stands for: one, unless the kernel reduces over a range.
    fn each_id(
        &mut self,
        id_loop: &mut Option<IdLoop>,
        body: impl FnOnce(&mut Self, Value) -> Lowered<()>,
    ) -> Lowered<()> {
        let ir = self.ir;
        let kind = ir.program().kind;
        let run = |this: &mut Self, ids: Operands| {
            ir.program_mut().ids = ids.clone();
            let id = match kind {
                LaunchKind::Single => Value::unit(),
                LaunchKind::Line => ids[0].into(),
                LaunchKind::Range(_) => Value::array(ids.into_iter().map(Value::from)),
                LaunchKind::NdRange(_) => Value::typed(Type::Item, []),
            };
            body(this, id)
        };
        let dimensions = 0..kind.dimensions();
        if self.reducers.is_empty() || matches!(kind, LaunchKind::Single | LaunchKind::NdRange(_)) {
            return run(self, dimensions.map(|at| ir.query(Query::GlobalId(at))).collect());
        }
        let ranges: Operands = dimensions.map(|at| ir.query(Query::Range(at))).collect();
        let total = ranges.iter().fold(ir.usize(1), |product, &range| ir.mul(product, range));
        let [size, share] = [Query::GroupSize, Query::IdsPerItem].map(|query| ir.query(query));
        // A group takes one stretch of the range, and neighbouring items take neighbouring ids.
        let first = ir.add(ir.mul(ir.query(Query::GroupLinearId), ir.mul(size, share)), ir.query(Query::LocalLinearId));
        self.repeat_until(share, |this, turn| {
            let linear = ir.add(first, ir.mul(turn, size));
            this.when(ir.lt(linear, total), |this| {
                let mut ids: Operands = ranges.clone();
                ids[0] = linear;
                for at in (1..ranges.len()).rev() {
                    (ids[at], ids[0]) = (ir.rem(ids[0], ranges[at]), ir.div(ids[0], ranges[at]));
                }
                let id_variables = ids.iter().map(|&id| ir.cell("id", id)).collect();
                let accumulators = this.reducers.iter().filter_map(|reducer| reducer.accumulator).collect();
                *id_loop = Some(IdLoop { linear_id: linear, id_variables, accumulators });
                run(this, ids)
            })
        })
    }
}
