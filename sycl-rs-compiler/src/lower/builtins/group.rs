//! Items, groups and sub-groups: their ids, barriers and collectives.

use super::vector;
use crate::ir::{Collective, Combiner, Indexed, Message, Op, Primitive, Query, Statement, Team, ValueId};
use crate::lower::value::Value;
use crate::lower::{Context, Lowered};
use crate::types::Type;

/// A query in the dimension that an argument names.
fn in_dimension(cx: &Context<'_>, query: &dyn Fn(usize) -> ValueId, dimension: &Value) -> Lowered<Value> {
    let ir = cx.ir;
    let dimension = cx.memory.scalar(dimension)?;
    let count = ir.program().kind.dimensions();
    let message = Message::OutOfBounds { indexed: Indexed::Phrase("the range"), dimensions: 1 };
    cx.emitter.check_with(
        ir.lt(dimension, ir.usize(count)),
        message,
        [dimension, ir.usize(count)].into_iter().collect(),
    );
    let mut picked = query(0);
    for at in 1..count {
        picked = ir.select(ir.eq(dimension, ir.usize(at)), query(at), picked);
    }
    Ok(picked.into())
}

pub(super) fn item_method(cx: &Context<'_>, name: &str, arguments: &[Value], can_wait: bool) -> Lowered<Value> {
    let ir = cx.ir;
    let dimensions = ir.program().kind.dimensions();
    let query = match name {
        "global_id" => {
            let id = |at| cx.ids.borrow().id(ir, at, ir.query(Query::GlobalId(at)));
            return in_dimension(cx, &id, &arguments[0]);
        }
        "offset" => return in_dimension(cx, &|at| cx.ids.borrow().offset(ir, at), &arguments[0]),
        "global_range" => Query::Range,
        "local_id" => Query::LocalId,
        "local_range" => Query::LocalRange,
        "group_id" => Query::GroupId,
        "group_range" => Query::GroupRange,
        "global_linear_id" => {
            let mut id = ir.usize(0);
            for at in 0..dimensions {
                id = ir.add(ir.mul(id, ir.query(Query::Range(at))), ir.query(Query::GlobalId(at)));
            }
            return Ok(id.into());
        }
        "local_linear_id" => return Ok(ir.query(Query::LocalLinearId).into()),
        "local_linear_range" => return Ok(ir.query(Query::GroupSize).into()),
        "group_linear_id" => return Ok(ir.query(Query::GroupLinearId).into()),
        "group" => return Ok(Value::typed(Type::Team(Team::Group), [])),
        "sub_group" => return Ok(Value::typed(Type::Team(Team::SubGroup), [])),
        "barrier" => return team_method(cx, name, Team::Group, arguments, can_wait),
        _ => return cx.emitter.unknown(name),
    };
    in_dimension(cx, &|at| ir.query(query(at)), &arguments[0])
}

pub(super) fn team_method(
    cx: &Context<'_>,
    name: &str,
    team: Team,
    arguments: &[Value],
    can_wait: bool,
) -> Lowered<Value> {
    let ir = cx.ir;
    let [own, size] = match team {
        Team::Group => [Query::LocalLinearId, Query::GroupSize],
        Team::SubGroup => [Query::SubGroupLocalId, Query::SubGroupSize],
    }
    .map(|query| ir.query(query));
    match (name, team) {
        ("leader", _) => return Ok(ir.eq(own, ir.usize(0)).into()),
        ("local_id", Team::SubGroup) => return Ok(own.into()),
        ("local_range", Team::SubGroup) => return Ok(size.into()),
        ("max_local_range", _) => return Ok(ir.query(Query::SubGroupMaxSize).into()),
        ("group_id", Team::SubGroup) => return Ok(ir.query(Query::SubGroupId).into()),
        ("group_range", Team::SubGroup) => return Ok(ir.query(Query::SubGroupCount).into()),
        _ if name.contains("_id") || name.contains("_range") => return item_method(cx, name, arguments, can_wait),
        _ => {}
    }
    if !can_wait {
        return cx.emitter.refuse(
            "a barrier or collective cannot be reached from a closure, or through a value that holds the item; \
                 pass the `NdItem`, `Group` or `SubGroup` to each helper as an argument of that type",
        );
    }
    cx.borrows.note_synchronisation();
    let location = cx.emitter.location();
    let collective = |kind, operands: &[ValueId]| {
        ir.evaluate(ir.ty(operands[0]), 1, Op::Collective(team, kind, operands.into(), location))
    };
    let (kind, source) = match name {
        "barrier" => {
            ir.push(Statement::Barrier(team, location));
            return Ok(Value::unit());
        }
        "any" | "all" | "none" => {
            let combiner = if name == "all" { Combiner::LogicalAnd } else { Combiner::LogicalOr };
            let vote = collective(Collective::Reduce(combiner), &[cx.memory.scalar(&arguments[0])?]);
            return Ok(if name == "none" { ir.not(vote) } else { vote }.into());
        }
        "reduce" | "inclusive_scan" | "exclusive_scan" => {
            let Type::Combiner(combiner) = cx.memory.type_of(&arguments[1])? else {
                return cx.emitter.mismatch("an operator");
            };
            return vector::lanewise(cx, &arguments[..1], |lane| {
                let value = cx.memory.scalar(&lane[0])?;
                Ok(Value::Scalar(match name {
                    "reduce" => collective(Collective::Reduce(combiner), &[value]),
                    "inclusive_scan" => collective(Collective::InclusiveScan(combiner), &[value]),
                    _ => {
                        collective(Collective::ExclusiveScan(combiner), &[value, identity(cx, combiner, ir.ty(value))])
                    }
                }))
            });
        }
        "broadcast" => {
            let source = cx.memory.scalar(&arguments[1])?;
            let message = Message::OutOfBounds { indexed: Indexed::Phrase("the group"), dimensions: 1 };
            let inside = cx.emitter.check_with(ir.lt(source, size), message, [source, size].into_iter().collect());
            (Collective::Broadcast, ir.select(inside, source, ir.usize(0)))
        }
        _ => {
            let argument = cx.memory.scalar(&arguments[1])?;
            let (source, exists) = match name {
                "shift_left" => (ir.add(own, argument), ir.lt(argument, ir.sub(size, own))),
                "shift_right" => (ir.sub(own, argument), ir.le(argument, own)),
                "permute_by_xor" => (ir.xor(own, argument), ir.lt(ir.xor(own, argument), size)),
                "select" => (argument, ir.lt(argument, size)),
                _ => return cx.emitter.unknown(name),
            };
            (Collective::Shuffle, ir.select(exists, source, own))
        }
    };
    let ty = cx.memory.type_of(&arguments[0])?;
    if ty.holds_reference() || ty.holds_accessor() {
        return cx.emitter.refuse("work-items cannot exchange references or accessors; exchange an index");
    }
    let mut leaves = cx.memory.leaves(&arguments[0])?.into_iter();
    Ok(Value::from_leaves(&ty, &mut |_| leaves.next().map_or(ValueId::FALSE, |leaf| collective(kind, &[leaf, source]))))
}

fn identity(cx: &Context<'_>, combiner: Combiner, ty: Primitive) -> ValueId {
    let ir = cx.ir;
    match combiner {
        Combiner::Minimum if ty.is_float() => ir.real(ty, f64::INFINITY),
        Combiner::Maximum if ty.is_float() => ir.real(ty, f64::NEG_INFINITY),
        Combiner::Minimum => ir.number(ty, ty.greatest()),
        Combiner::Maximum => ir.number(ty, ty.least()),
        Combiner::Multiplies | Combiner::LogicalAnd => ir.number(ty, 1),
        Combiner::BitAnd => ir.number(ty, -1),
        Combiner::Plus | Combiner::BitOr | Combiner::BitXor | Combiner::LogicalOr => ir.number(ty, 0),
    }
}
