//! Iterators over ranges and arrays.
//!
//! Every such iterator can give its item at any position, so an adaptor is arithmetic on positions and a consumer is
//! one counted loop. An adaptor that skips positions would also skip the calls of an earlier `map` or `filter`, which
//! Rust makes; that order is refused.

use crate::ir::{Builder, Label, Primitive, Unroll, ValueId};
use crate::lower::place::Place;
use crate::lower::value::Value;
use crate::lower::{Context, Lowered, frame, memory, operator};
use crate::syntax::Operator;
use crate::types::Type;
use std::rc::Rc;

/// Wide enough for the last position of any range.
const POSITION: Primitive = Primitive::U64;
/// The first of the numbers that are no `char`, and how many there are in a row.
const FIRST_SURROGATE: i128 = 0xd800;
const SURROGATES: i128 = 0x800;

pub(in crate::lower) enum Sequence {
    Range { start: ValueId, end: ValueId, inclusive: bool },
    Elements { array: Place, length: usize, items: Items },
    Adapted(Rc<Sequence>, Adaptor),
}

/// What iterating over an array yields.
#[derive(Clone, Copy)]
pub(in crate::lower) enum Items {
    Values,
    References,
}

pub(in crate::lower) enum Adaptor {
    /// From the rank of a `char` among all to the `char`.
    Chars,
    Rev,
    StepBy(ValueId),
    Skip(ValueId),
    Take(ValueId),
    Zip(Rc<Sequence>),
    Enumerate,
    Copied,
    Map(Value),
    Filter(Value),
}

/// A length, in a form that holds even 2^64.
#[derive(Clone, Copy)]
struct Extent {
    is_empty: ValueId,
    last: ValueId,
}

type Consumer<'c> = dyn FnMut(Value) -> Lowered<()> + 'c;

impl Sequence {
    fn has(&self, test: fn(&Adaptor) -> bool) -> bool {
        matches!(self, Self::Adapted(inner, adaptor) if test(adaptor) || inner.has(test))
    }
}

/// `start..end` or `start..=end`.
pub(in crate::lower) fn range(ir: &Builder, [start, end]: [ValueId; 2], inclusive: bool, holds_chars: bool) -> Value {
    Value::Iterator(Rc::new(if holds_chars {
        let [start, end] = [start, end].map(|letter| ir.sub(letter, surrogates_before(ir, letter)));
        Sequence::Adapted(Rc::new(Sequence::Range { start, end, inclusive }), Adaptor::Chars)
    } else {
        Sequence::Range { start, end, inclusive }
    }))
}

/// How far apart a `char` and its rank are, given either.
fn surrogates_before(ir: &Builder, letter: ValueId) -> ValueId {
    let [first, count, none] = [FIRST_SURROGATE, SURROGATES, 0].map(|number| ir.like(letter, number));
    ir.select(ir.ge(letter, first), count, none)
}

/// `IntoIterator::into_iter`.
pub(in crate::lower) fn into_iter(cx: &Context<'_>, source: Value) -> Lowered<Rc<Sequence>> {
    if let Value::Iterator(sequence) = source {
        return Ok(sequence);
    }
    let items = if let Value::Reference(_) = source { Items::References } else { Items::Values };
    let target = cx.memory.deref_all(&source.into())?;
    match cx.memory.type_at(&target) {
        Ok(Type::Array(..)) => elements(cx, &target, items),
        _ => cx.emitter.refuse("a kernel iterates over ranges and arrays, and takes an iterator by value"),
    }
}

pub(super) fn elements(cx: &Context<'_>, array: &Place, items: Items) -> Lowered<Rc<Sequence>> {
    let array = match array.storage() {
        Place::Value(value) => cx.memory.spill("elements", &value)?.frozen(),
        stored => stored,
    };
    Ok(Rc::new(Sequence::Elements { length: cx.memory.part_count(&array)?, array, items }))
}

fn extent(cx: &Context<'_>, sequence: &Sequence) -> Extent {
    let ir = cx.ir;
    let position = |number| ir.number(POSITION, number);
    let (inner, adaptor) = match *sequence {
        Sequence::Range { start, end, inclusive } => {
            let distance = ir.cast(ir.cast(ir.sub(end, start), ir.ty(start).unsigned()), POSITION);
            let is_empty = if inclusive { ir.gt(start, end) } else { ir.ge(start, end) };
            return Extent { is_empty, last: ir.sub(distance, position((!inclusive).into())) };
        }
        Sequence::Elements { length, .. } => {
            return Extent {
                is_empty: ir.number(Primitive::Bool, (length == 0).into()),
                last: position(length as i128 - 1),
            };
        }
        Sequence::Adapted(ref inner, ref adaptor) => (extent(cx, inner), adaptor),
    };
    let shorter = |other: Extent| Extent {
        is_empty: ir.or(inner.is_empty, other.is_empty),
        last: ir.min(inner.last, other.last),
    };
    match *adaptor {
        Adaptor::StepBy(step) => Extent { last: ir.div(inner.last, step), ..inner },
        Adaptor::Skip(count) => {
            Extent { is_empty: ir.or(inner.is_empty, ir.gt(count, inner.last)), last: ir.sub(inner.last, count) }
        }
        Adaptor::Take(count) => {
            shorter(Extent { is_empty: ir.eq(count, position(0)), last: ir.sub(count, position(1)) })
        }
        Adaptor::Zip(ref other) => shorter(extent(cx, other)),
        _ => inner,
    }
}

/// Hands `consume` the item at a position, unless a filter drops it.
fn visit(cx: &Context<'_>, sequence: &Sequence, at: ValueId, consume: &mut Consumer<'_>) -> Lowered<()> {
    let ir = cx.ir;
    let (inner, adaptor) = match sequence {
        Sequence::Range { start, .. } => return consume(ir.add(*start, ir.cast(at, ir.ty(*start))).into()),
        Sequence::Elements { array, items, .. } => {
            let place = cx.memory.element_at(array, ir.cast(at, Primitive::USIZE), ValueId::TRUE)?;
            let item = match items {
                Items::References => Value::Reference(place),
                Items::Values => cx.memory.load(&place)?,
            };
            return consume(item);
        }
        Sequence::Adapted(inner, adaptor) => (inner, adaptor),
    };
    let inner_at = match *adaptor {
        Adaptor::Rev => ir.sub(extent(cx, inner).last, at),
        Adaptor::StepBy(step) => ir.mul(at, step),
        Adaptor::Skip(count) => ir.add(at, count),
        _ => at,
    };
    visit(cx, inner, inner_at, &mut |item| match adaptor {
        Adaptor::Zip(other) => visit(cx, other, at, &mut |second| consume(Value::tuple([item.clone(), second]))),
        Adaptor::Chars => {
            let rank = cx.memory.scalar(&item)?;
            consume(ir.add(rank, surrogates_before(ir, rank)).into())
        }
        Adaptor::Enumerate => consume(Value::tuple([ir.cast(at, Primitive::USIZE).into(), item])),
        Adaptor::Copied => consume(super::copied(cx, &item)?),
        Adaptor::Map(closure) => consume(frame::apply(cx, closure, vec![item])?),
        Adaptor::Filter(closure) => {
            let kept = frame::predicate(cx, closure, Value::Reference(item.clone().into()))?;
            cx.emitter.emit_if(kept, || consume(item))
        }
        _ => consume(item),
    })
}

pub(in crate::lower) fn iterate(
    cx: &Context<'_>,
    sequence: &Sequence,
    exit: Label,
    unroll: Unroll,
    consume: &mut Consumer<'_>,
) -> Lowered<()> {
    let ir = cx.ir;
    if let Sequence::Range { start, end, inclusive: false } = *sequence {
        return cx.emitter.emit_for(exit, [start, end], unroll, |counter| consume(counter.into()));
    }
    let Extent { is_empty, last } = extent(cx, sequence);
    let zero = ir.number(POSITION, 0);
    // No loop lives to see that 2^64 rounds are cut to one fewer.
    let rounds = ir.add(ir.min(last, ir.number(POSITION, POSITION.greatest() - 1)), ir.like(last, 1));
    cx.emitter.emit_for(exit, [zero, ir.select(is_empty, zero, rounds)], unroll, |at| visit(cx, sequence, at, consume))
}

/// Runs `step` on each item with a variable that starts as `initial`, and returns what that holds at the end.
fn accumulate(
    cx: &Context<'_>,
    sequence: &Sequence,
    initial: &Value,
    mut step: impl FnMut(Value, Value, Label) -> Lowered<Value>,
) -> Lowered<Value> {
    let total = cx.memory.spill("total", initial)?;
    let exit = cx.ir.label();
    iterate(cx, sequence, exit, Unroll::Auto, &mut |item| {
        let so_far = cx.memory.load(&total)?;
        step(so_far, item, exit).and_then(|next| cx.memory.store(&total, &next))
    })?;
    cx.memory.load(&total)
}

/// The position of the first item for which the closure gives `wanted`, as an `Option`.
fn search(cx: &Context<'_>, sequence: &Sequence, closure: &Value, wanted: bool) -> Lowered<(ValueId, Value)> {
    let ir = cx.ir;
    let found = ir.cell("found", ValueId::FALSE);
    let position = accumulate(cx, sequence, &ir.usize(0).into(), |position, item, exit| {
        let holds = frame::predicate(cx, closure, item)?;
        cx.emitter.emit_if(if wanted { holds } else { ir.not(holds) }, || {
            ir.set(found, ValueId::TRUE);
            cx.emitter.emit_break(exit)
        })?;
        Ok(ir.add(cx.memory.scalar(&position)?, ir.usize(1)).into())
    })?;
    Ok((ir.get(found), position))
}

pub(super) fn iterator_method(
    cx: &Context<'_>,
    name: &str,
    ty: &Type,
    sequence: &Rc<Sequence>,
    arguments: &[Value],
) -> Lowered<Value> {
    let ir = cx.ir;
    match (name, ty) {
        ("sum" | "product", &Type::Primitive(ty)) => {
            let (operator, initial) = match name {
                "product" => (Operator::Mul, ir.number(ty, 1)),
                _ => (Operator::Add, if ty.is_float() { ir.real(ty, -0.0) } else { ir.number(ty, 0) }),
            };
            accumulate(cx, sequence, &initial.into(), |total, item, _| operator::operate(cx, operator, &[total, item]))
        }
        ("count", _) => accumulate(cx, sequence, &ir.usize(0).into(), |count, _, _| {
            Ok(ir.add(cx.memory.scalar(&count)?, ir.usize(1)).into())
        }),
        ("for_each", _) => {
            accumulate(cx, sequence, &Value::unit(), |_, item, _| frame::apply(cx, &arguments[0], vec![item]))
        }
        ("min" | "max", _) => {
            // Of equal items, std takes the first for `min` and the last for `max`.
            let beats = if name == "min" { Operator::Lt } else { Operator::Ge };
            accumulate(cx, sequence, &Value::option(ValueId::FALSE, memory::zeroed(cx.memory, ty)?), |best, item, _| {
                let parts = cx.memory.parts(&best)?;
                let wins = operator::operate(cx, beats, &[item.clone(), parts[1].clone()])?;
                let wins = ir.or(ir.not(cx.memory.scalar(&parts[0])?), cx.memory.scalar(&wins)?);
                cx.joins.branch(wins, |wins| {
                    Ok(if wins { Value::option(ValueId::TRUE, item.clone()) } else { best.clone() })
                })
            })
        }
        ("any", _) => Ok(search(cx, sequence, &arguments[0], true)?.0.into()),
        ("all", _) => Ok(ir.not(search(cx, sequence, &arguments[0], false)?.0).into()),
        ("position", _) => search(cx, sequence, &arguments[0], true).map(|(found, at)| Value::option(found, at)),
        ("contains", _) => {
            let Sequence::Range { start, end, inclusive } = **sequence else { return cx.emitter.unknown(name) };
            let value = cx.memory.scalar(&arguments[0])?;
            Ok(ir.and(ir.ge(value, start), if inclusive { ir.le(value, end) } else { ir.lt(value, end) }).into())
        }
        _ => adapt(cx, name, sequence, arguments)
            .map(|adaptor| Value::Iterator(Rc::new(Sequence::Adapted(sequence.clone(), adaptor)))),
    }
}

fn adapt(cx: &Context<'_>, name: &str, sequence: &Sequence, arguments: &[Value]) -> Lowered<Adaptor> {
    let ir = cx.ir;
    let calls = |adaptor: &Adaptor| matches!(adaptor, Adaptor::Map(_) | Adaptor::Filter(_));
    let count = || Ok(ir.cast(cx.memory.scalar(&arguments[0])?, POSITION));
    let adaptor = match name {
        "rev" => Adaptor::Rev,
        "enumerate" => Adaptor::Enumerate,
        "copied" | "cloned" => Adaptor::Copied,
        "map" => Adaptor::Map(arguments[0].clone()),
        "filter" => Adaptor::Filter(arguments[0].clone()),
        "skip" => Adaptor::Skip(count()?),
        "take" => Adaptor::Take(count()?),
        "zip" => Adaptor::Zip(into_iter(cx, arguments[0].clone())?),
        "step_by" => {
            let step = count()?;
            let valid = cx.emitter.check(ir.ne(step, ir.like(step, 0)), "assertion failed: step != 0");
            Adaptor::StepBy(ir.select(valid, step, ir.like(step, 1)))
        }
        _ => return cx.emitter.unknown(name),
    };
    let misplaced = match &adaptor {
        Adaptor::Zip(other) => sequence.has(calls) || other.has(calls),
        Adaptor::StepBy(_) | Adaptor::Skip(_) | Adaptor::Take(_) => sequence.has(calls),
        Adaptor::Enumerate => sequence.has(|adaptor| matches!(adaptor, Adaptor::Filter(_))),
        _ => false,
    };
    if misplaced {
        return cx.emitter.refuse(format_args!("in a kernel, `{name}` must come before `map` and `filter`"));
    }
    Ok(adaptor)
}
