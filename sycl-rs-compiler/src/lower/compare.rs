//! Equality and order of values of any type, as std and its derives define them.

use super::place::Slice;
use super::value::{SHORT_ARRAY, Value};
use super::{Context, Lowered, operator, reached, traits, variant};
use crate::ir::{Class, Primitive, Statement, ValueId};
use crate::syntax::Operator;
use crate::types::{Role, Type};

/// An order is a `cmp::Ordering`, or this.
const UNORDERED: i128 = 2;

/// Who compares.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Equality {
    Trait,
    /// A constant's fields are compared, whatever its `PartialEq` does.
    Pattern,
}

/// The two sides behind all their references, and their type. A pattern may be of another instance of a generic enum.
fn sides(cx: &Context<'_>, a: &Value, b: &Value, equality: Equality) -> Lowered<(Value, Value, Type)> {
    let a = cx.memory.referent(a.clone())?;
    let b = cx.memory.referent(b.clone())?;
    let ty = cx.memory.type_of(&a)?;
    let other = cx.memory.type_of(&b)?;
    let identity = |ty: &Type| if let Type::Struct(layout) = ty { Some(layout.identity.own) } else { None };
    if identity(&ty) != identity(&other) && equality == Equality::Trait {
        return operator::no_operator(cx, "these types");
    }
    Ok((a, b, if let Type::Slice(_) = other { other } else { ty }))
}

fn needs_loop(ty: &Type) -> bool {
    matches!(ty, Type::Slice(_)) || matches!(ty, Type::Array(_, length) if *length > SHORT_ARRAY)
}

/// The pairs of parts, each with the condition on which it counts. The second side's tag decides: in a pattern it is a constant.
fn pairs(cx: &Context<'_>, ty: &Type, a: &Value, b: &Value) -> Lowered<Vec<(ValueId, Value, Value)>> {
    let a = cx.memory.parts(a)?;
    let b = cx.memory.parts(b)?;
    let activity = if let Some(tag) = b.first() { variant::activity(cx, ty, tag)? } else { None };
    let mut pairs = Vec::new();
    for (at, (left, right)) in a.iter().zip(&*b).enumerate() {
        if !left.is_unknown() && !right.is_unknown() {
            let counts = activity.as_ref().filter(|_| at > 0).map_or(ValueId::TRUE, |active| active[at - 1]);
            pairs.push((counts, left.clone(), right.clone()));
        }
    }
    Ok(pairs)
}

/// Gives `compare` the first `count` pairs of elements, until it returns something other than `alike`, which is the result.
fn scan(
    cx: &Context<'_>,
    slices: [&Slice; 2],
    count: ValueId,
    alike: ValueId,
    compare: &dyn Fn(&Value, &Value) -> Lowered<ValueId>,
) -> Lowered<ValueId> {
    let ir = cx.ir;
    let result = ir.cell("compared", alike);
    let exit = ir.label();
    cx.emitter.emit_for(exit, [ir.usize(0), count], crate::ir::Unroll::Auto, |at| {
        let element = |slice| cx.memory.slice_element(slice, at, ValueId::TRUE).map(Value::Reference);
        let here = compare(&element(slices[0])?, &element(slices[1])?)?;
        cx.emitter.emit_if(ir.ne(here, alike), || {
            ir.set(result, here);
            cx.emitter.emit_break(exit)
        })
    })?;
    Ok(ir.get(result))
}

/// `a == b`.
pub(super) fn equal(cx: &Context<'_>, a: &Value, b: &Value, equality: Equality) -> Lowered<ValueId> {
    let ir = cx.ir;
    let (a, b, ty) = sides(cx, a, b, equality)?;
    match &ty {
        Type::Primitive(_) => return cx.memory.scalar(&operator::operate(cx, Operator::Eq, &[a, b])?),
        Type::Struct(layout) if equality == Equality::Trait && !layout.derives.partial_eq => {
            return cx.memory.scalar(&traits::call_with_references(cx, layout, Operator::Eq, &[a, b])?);
        }
        _ if needs_loop(&ty) => {
            let a = cx.memory.as_slice(&a.into())?;
            let b = cx.memory.as_slice(&b.into())?;
            let elements = || scan(cx, [&a, &b], a.length, ValueId::TRUE, &|a, b| equal(cx, a, b, equality));
            return cx.emitter.emit_and(ir.eq(a.length, b.length), elements);
        }
        Type::Accessor(_) => return operator::no_operator(cx, "accessors"),
        _ => {}
    }
    let mut all = ValueId::TRUE;
    for (counts, left, right) in pairs(cx, &ty, &a, &b)? {
        let same = || cx.emitter.emit_or(ir.not(counts), || equal(cx, &left, &right, equality));
        all = cx.emitter.emit_and(all, same)?;
    }
    Ok(all)
}

/// `later()` if the condition holds, and otherwise `earlier`. It is a select where it can be.
fn decide(
    cx: &Context<'_>,
    condition: ValueId,
    earlier: ValueId,
    later: impl FnOnce() -> Lowered<ValueId>,
) -> Lowered<ValueId> {
    let ir = cx.ir;
    match condition {
        ValueId::TRUE => return later(),
        ValueId::FALSE => return Ok(earlier),
        _ => ir.open(),
    }
    let later = reached(later())?;
    if let Some(later) = later.filter(|_| ir.is_speculable()) {
        ir.splice();
        return Ok(ir.select(condition, later, earlier));
    }
    let result = ir.variable("order".into(), Primitive::I8, None, Class::Merge);
    ir.set(result, later.unwrap_or(earlier));
    let block = ir.close();
    ir.set(result, earlier);
    cx.emitter.mark_line();
    ir.push(Statement::If(condition, block, Vec::new()));
    Ok(ir.get(result))
}

fn order_of_numbers(cx: &Context<'_>, a: &Value, b: &Value) -> Lowered<ValueId> {
    let ir = cx.ir;
    let holds = |operator| cx.memory.scalar(&operator::operate(cx, operator, &[a.clone(), b.clone()])?);
    let [less, equal, greater, unordered] = [-1, 0, 1, UNORDERED].map(|order| ir.number(Primitive::I8, order));
    let is_integer = matches!(a, Value::Scalar(number) if !ir.ty(*number).is_float());
    let unequal = if is_integer { greater } else { ir.select(holds(Operator::Gt)?, greater, unordered) };
    Ok(ir.select(holds(Operator::Lt)?, less, ir.select(holds(Operator::Eq)?, equal, unequal)))
}

/// What `method` says of two values: that is `Cmp` or `PartialCmp`. The first parts that differ decide.
pub(super) fn order(cx: &Context<'_>, a: &Value, b: &Value, method: Operator) -> Lowered<ValueId> {
    let ir = cx.ir;
    let (a, b, ty) = sides(cx, a, b, Equality::Trait)?;
    let alike = ir.number(Primitive::I8, 0);
    match &ty {
        Type::Primitive(_) => return order_of_numbers(cx, &a, &b),
        Type::Struct(layout) if method == Operator::Cmp && !layout.derives.ord => {
            return cx.memory.scalar(&traits::call_with_references(cx, layout, method, &[a, b])?);
        }
        Type::Struct(layout) if method == Operator::PartialCmp && !layout.derives.partial_ord => {
            let option =
                cx.memory.scalars(&cx.memory.parts(&traits::call_with_references(cx, layout, method, &[a, b])?)?)?;
            return Ok(ir.select(option[0], option[1], ir.like(alike, UNORDERED)));
        }
        _ if needs_loop(&ty) => {
            let a = cx.memory.as_slice(&a.into())?;
            let b = cx.memory.as_slice(&b.into())?;
            let elements = scan(cx, [&a, &b], ir.min(a.length, b.length), alike, &|a, b| order(cx, a, b, method))?;
            let lengths = order_of_numbers(cx, &a.length.into(), &b.length.into())?;
            return Ok(ir.select(ir.eq(elements, alike), lengths, elements));
        }
        Type::Accessor(_) => return operator::no_operator(cx, "accessors"),
        _ => {}
    }
    let mut so_far = alike;
    for (at, (counts, mut left, mut right)) in pairs(cx, &ty, &a, &b)?.into_iter().enumerate() {
        // `Ok` comes first, though its flag is true.
        let is_reversed = matches!(&ty, Type::Struct(layout) if layout.role == Role::Reverse);
        if is_reversed || at == 0 && matches!(ty, Type::Result(_)) {
            std::mem::swap(&mut left, &mut right);
        }
        so_far = decide(cx, ir.and(ir.eq(so_far, alike), counts), so_far, || order(cx, &left, &right, method))?;
    }
    Ok(so_far)
}

/// `a.partial_cmp(b)`.
pub(super) fn partial_order(cx: &Context<'_>, a: &Value, b: &Value) -> Lowered<Value> {
    let ir = cx.ir;
    let order = order(cx, a, b, Operator::PartialCmp)?;
    let is_ordered = ir.ne(order, ir.like(order, UNORDERED));
    Ok(Value::option(is_ordered, ir.select(is_ordered, order, ir.like(order, 0))))
}

/// `a < b` and its kind.
pub(super) fn relation(cx: &Context<'_>, operator: Operator, a: &Value, b: &Value) -> Lowered<ValueId> {
    let ir = cx.ir;
    let order = order(cx, a, b, Operator::PartialCmp)?;
    let is = |wanted| ir.eq(order, ir.like(order, wanted));
    let strictly = is(if matches!(operator, Operator::Lt | Operator::Le) { -1 } else { 1 });
    Ok(if matches!(operator, Operator::Le | Operator::Ge) { ir.or(strictly, is(0)) } else { strictly })
}

/// `a.min(b)`, or else `a.max(b)`. Of two that are equal, std takes the first for `min` and the second for `max`.
pub(super) fn extreme(cx: &Context<'_>, a: &Value, b: &Value, is_min: bool) -> Lowered<Value> {
    // An unmarked `impl` could have a `min` of its own.
    if let Some(layout) = cx.memory.layout_at(&a.clone().into()).filter(|layout| !layout.derives.ord) {
        traits::find(cx, &layout, Operator::Cmp)?;
    }
    let is_descending = relation(cx, Operator::Lt, b, a)?;
    cx.joins.branch(is_descending, |is_descending| Ok(if is_descending == is_min { b } else { a }.clone()))
}
