//! The outermost step of lowering: captures become parameters and resources, and the body gets its id.

use super::emitter::Source;
use super::ids::Ids;
use super::memory::{self, Dispatch};
use super::reduction::{self, Reducer};
use super::value::Value;
use super::{Borrows, Coercions, Context, Emitter, Inference, Joins, Lowered, Memory, Stop, builtins, frame, reached};
use crate::Result;
use crate::description::{Captured, Description};
use crate::ir::{
    BindingRole, Builder, IdLoop, Indexed, LaunchKind, Location, Operands, Options, Program, Query, Reduction, Space,
    halves,
};
use crate::types::Type;
use std::rc::Rc;

pub fn lower(
    description: Description,
    location: Location,
    kind: LaunchKind,
    options: Options,
    captures: &[Captured],
) -> Result<Program> {
    let description = Rc::new(description);
    let inference = Inference::default();
    loop {
        let program = Program::new(description.body.name, location, kind, options);
        match (attempt(program, &description, captures, &inference), inference.take_refusal()) {
            (Err(Stop::Outdated), _) => {}
            (_, Some(Stop::Refused(error))) | (Err(Stop::Refused(error)), _) => return Err(error),
            (Ok(program), _) => return Ok(program),
            (Err(Stop::Diverged), _) => unreachable!("an entry ends where its control leaves"),
        }
    }
}

fn attempt(
    program: Program,
    description: &Rc<Description>,
    captures: &[Captured],
    inference: &Inference,
) -> Lowered<Program> {
    let location = program.location;
    let ir = Builder::new(program);
    let borrows = Borrows::default();
    let source = Source { location, checks_overflow: description.body.checks_overflow, marks_lines: false };
    let emitter = Emitter::new(&ir, &borrows, source);
    let dispatch = Dispatch::new(&emitter, &borrows);
    let memory = Memory::new(&emitter, &borrows, &dispatch, inference);
    let cx = Context {
        ir: &ir,
        emitter: &emitter,
        memory: &memory,
        joins: Joins::new(&emitter, &memory),
        coercions: Coercions::new(&emitter, &memory),
        borrows: &borrows,
        descriptions: <_>::default(),
        ids: <_>::default(),
    };
    reached(lower_entries(&cx, description.clone(), captures))?;
    let mut program = ir.into_program();
    halves::store_as_bits(&mut program);
    program.hazards = borrows.hazards(&program);
    program.is_only_interpreted = borrows.rules_out_native_code();
    Ok(program)
}

fn lower_entries(cx: &Context<'_>, description: Rc<Description>, captures: &[Captured]) -> Lowered<()> {
    let mut reducers = Vec::new();
    let mut id_loop = None;
    let body = cx.memory.entry(|| {
        let captures = lower_captures(cx, &description, captures)?;
        for capture in &captures {
            if let Value::Reducer(reducer) = capture {
                reducer.start(cx)?;
                reducers.push(reducer.clone());
            }
        }
        let run = |ids| lower_body(cx, description, ids, captures);
        let kind = cx.ir.program().kind;
        if kind.is_range() && !reducers.is_empty() {
            reached(for_each_id(cx, &reducers, &mut id_loop, run))?;
        } else {
            reached(run((0..kind.dimensions()).map(|at| cx.ir.query(Query::GlobalId(at))).collect()))?;
        }
        builtins::finish_copies(cx);
        reduction::write_rows(cx, &reducers)
    })?;
    cx.ir.program_mut().body = body;
    if !reducers.is_empty() {
        let finish = cx.memory.entry(|| reduction::join_rows(cx, &reducers))?;
        cx.ir.program_mut().reduction = Some(Reduction { finish, id_loop });
    }
    Ok(())
}

fn lower_captures(cx: &Context<'_>, description: &Description, captures: &[Captured]) -> Lowered<Vec<Value>> {
    let mut values = Vec::new();
    let mut by_binding: Vec<Value> = Vec::new();
    let mut next_leaf = 0;
    let mut parts = Vec::new();
    for captured in captures {
        // The first parameter is the id.
        let name = frame::parameter_name(description, values.len() + 1).unwrap_or("result");
        let value = match captured {
            Captured::Data { ty, constant } => {
                cx.emitter.require_room(&ty.without_references())?;
                values.push(match constant {
                    Some(leaves) => memory::constant(cx.memory, ty, leaves)?,
                    None => memory::parameter(cx.ir, name.into(), ty, next_leaf, &mut parts.drain(..)),
                });
                next_leaf += ty.without_references().leaf_count();
                continue;
            }
            Captured::Accessor { ty, same_as, .. } => {
                let binding = cx.ir.program_mut().bindings.push(BindingRole::Accessor);
                let space = if ty.is_local { Space::Local(binding) } else { Space::Global(binding) };
                match *same_as {
                    Some(earlier) => by_binding[earlier].clone(),
                    None => cx.memory.accessors.add_resource(name.into(), &ty.element, ty.dimensions, space)?.into(),
                }
            }
            Captured::Ids { item, has_offset } => {
                cx.ids.replace(Ids::new(cx.ir, item.clone(), *has_offset, next_leaf));
                continue;
            }
            Captured::Reducer(ty) => Value::Reducer(Rc::new(Reducer::new(cx, name, ty)?)),
        };
        by_binding.push(value.clone());
        if let Captured::Accessor { is_part: true, .. } = captured { parts.push(value) } else { values.push(value) }
    }
    Ok(values)
}

/// The user's closure, for one id.
fn lower_body(cx: &Context<'_>, description: Rc<Description>, ids: Operands, captures: Vec<Value>) -> Lowered<()> {
    cx.ir.program_mut().ids = ids.clone();
    let kind = cx.ir.program().kind;
    let mut arguments = vec![match kind {
        LaunchKind::Single => Value::unit(),
        LaunchKind::Line => ids[0].into(),
        LaunchKind::Range(_) => cx.ids.borrow().argument(cx.ir, &ids),
        LaunchKind::NdRange(_) => Value::typed(Type::Item, []),
    }];
    arguments.extend(captures);
    // A reducer beyond the closure's captures takes the value that it returns.
    let sink = arguments.split_off(description.body.parameters.len());
    let source = Source { marks_lines: true, ..cx.emitter.source() };
    let result = cx.emitter.with_source(source, || frame::lower_body(cx, description, arguments))?;
    if let [Value::Reducer(reducer)] = &sink[..] {
        reducer.combine(cx, Indexed::Phrase("the result"), &[result])?;
    }
    Ok(())
}

/// Runs `body` for each of the many ids that an item of a reduction over a range takes.
fn for_each_id(
    cx: &Context<'_>,
    reducers: &[Rc<Reducer>],
    id_loop: &mut Option<IdLoop>,
    body: impl FnOnce(Operands) -> Lowered<()>,
) -> Lowered<()> {
    let ir = cx.ir;
    let dimensions = ir.program().kind.dimensions();
    let ranges: Operands = (0..dimensions).map(|at| ir.query(Query::Range(at))).collect();
    let total = ranges.iter().fold(ir.usize(1), |product, &range| ir.mul(product, range));
    let size = ir.query(Query::GroupSize);
    let share = ir.query(Query::IdsPerItem);
    // A group takes one stretch of the range, and neighbouring items take neighbouring ids.
    let first = ir.add(ir.mul(ir.query(Query::GroupLinearId), ir.mul(size, share)), ir.query(Query::LocalLinearId));
    cx.emitter.repeat_until(share, |turn| {
        let linear_id = ir.add(first, ir.mul(turn, size));
        cx.emitter.emit_if(ir.lt(linear_id, total), || {
            let mut ids = ranges.clone();
            ids[0] = linear_id;
            for at in (1..dimensions).rev() {
                ids[at] = ir.rem(ids[0], ranges[at]);
                ids[0] = ir.div(ids[0], ranges[at]);
            }
            let id_variables = ids.iter().map(|&id| ir.cell("id", id)).collect();
            let accumulators = reducers.iter().filter_map(|reducer| reducer.accumulator()).collect();
            *id_loop = Some(IdLoop { linear_id, id_variables, accumulators });
            body(ids)
        })
    })
}
