//! Items, groups and sub-groups: their ids, barriers and collectives.

use super::collective::Members;
use super::{staging, tile};
use crate::ir::{Collective, Combiner, Indexed, Message, Primitive, Query, Statement, Team, ValueId};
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

pub(super) fn item_method(cx: &Context<'_>, name: &str, arguments: &[Value]) -> Lowered<Value> {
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
        "barrier" => return team_method(cx, name, Team::Group, arguments),
        _ => return cx.emitter.unknown(name),
    };
    in_dimension(cx, &|at| ir.query(query(at)), &arguments[0])
}

pub(super) fn team_method(cx: &Context<'_>, name: &str, team: Team, arguments: &[Value]) -> Lowered<Value> {
    let ir = cx.ir;
    let members = Members { cx, team };
    let own = members.own_id();
    let size = members.count();
    match (name, team) {
        ("leader", _) => return Ok(ir.eq(own, ir.usize(0)).into()),
        ("local_id", Team::SubGroup) => return Ok(own.into()),
        ("local_range", Team::SubGroup) => return Ok(size.into()),
        ("max_local_range", _) => return Ok(ir.query(Query::SubGroupMaxSize).into()),
        ("group_id", Team::SubGroup) => return Ok(ir.query(Query::SubGroupId).into()),
        ("group_range", Team::SubGroup) => return Ok(ir.query(Query::SubGroupCount).into()),
        ("require_same", _) => {
            for leaf in cx.memory.leaves(&arguments[0])? {
                cx.memory.require_same_in_group(leaf);
            }
            return Ok(Value::unit());
        }
        ("own_sub_group", _) => return item_method(cx, "sub_group", arguments),
        ("corner", _) => return tile::corner(cx, &arguments[0]),
        ("has_matrix_units_for", _) => return tile::has_matrix_units_for(cx, arguments),
        ("has_warpgroups", _) => return Ok(ir.ne(ir.query(Query::HasWarpgroups), ir.usize(0)).into()),
        _ if name.contains("_id") || name.contains("_range") => return item_method(cx, name, arguments),
        _ => {}
    }
    cx.borrows.note_synchronisation();
    let (kind, source) = match name {
        "barrier" | "wait_for_copies" => {
            if let [pending] = arguments {
                staging::wait(cx, pending)?;
            }
            ir.push(Statement::Barrier(team, cx.emitter.location()));
            return Ok(Value::unit());
        }
        "any" | "all" | "none" => {
            let combiner = if name == "all" { Combiner::LogicalAnd } else { Combiner::LogicalOr };
            let vote = members.collective(Collective::Reduce(combiner), &[cx.memory.scalar(&arguments[0])?]);
            return Ok(if name == "none" { ir.not(vote) } else { vote }.into());
        }
        "load_fragments" => return tile::load_fragments(cx, arguments),
        "multiply_fragments" => return tile::multiply_fragments(cx, arguments),
        "multiply_row" => return tile::multiply_row(cx, arguments),
        "ballot" => {
            let holds = ir.cast(cx.memory.scalar(&arguments[0])?, Primitive::U32);
            return Ok(members.collective(Collective::Ballot, &[ir.shl(holds, ir.cast(own, Primitive::U32))]).into());
        }
        "reduce_by" | "inclusive_scan_by" | "exclusive_scan_by" => return members.join(name, arguments),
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
    members.exchange(kind, &arguments[0], source)
}
