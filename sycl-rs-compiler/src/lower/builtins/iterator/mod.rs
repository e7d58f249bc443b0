//! Iterators: what they are made of, and their adaptors. Their consumers are Rust, in `lang/standard` of the library.
//!
//! An iterator stays [`Indexed`] as long as it can. Otherwise each adaptor is a [`Stage`] inside the loop over its source.
//! One that is `mut`, or borrowed, is made *resumable*: it keeps its position in variables, and `next` is a loop that is left
//! in its first round.

mod drive;
mod indexed;

pub(in crate::lower) use drive::iterate;
pub(super) use indexed::Cut;

use crate::description::Description;
use crate::ir::{Primitive, Unroll, ValueId, VariableId};
use crate::lower::place::{Place, Slice};
use crate::lower::value::{Kind, Value};
use crate::lower::{Context, Lowered, operator, traits};
use crate::syntax::{Limits, Operator};
use crate::types::Type;
use indexed::{Adaptor, Change, Indexed, POSITION};
use std::rc::Rc;

pub(in crate::lower) enum Sequence {
    Indexed(Rc<Indexed>),
    /// The positions from `front` up to `back` are left.
    Cursor {
        items: Rc<Indexed>,
        front: VariableId,
        back: VariableId,
    },
    RangeIn(Place),
    /// An item, if the condition holds.
    Optional(ValueId, Value),
    /// A user's iterator.
    Own {
        state: Place,
        next: fn() -> Description,
    },
    Successors {
        state: Place,
        next: Value,
    },
    /// What a closure gives, without end.
    Calls(Value),
    /// With a flag for the end of each half.
    Chain(Rc<Sequence>, Rc<Sequence>, [VariableId; 2]),
    Adapted(Rc<Sequence>, Stage),
    /// It counts as resumable, since no second loop will come.
    ForOneUse(Rc<Sequence>),
}

#[derive(Clone)]
pub(in crate::lower) enum Stage {
    Rev,
    Each(Change),
    Filter(Value),
    Flatten,
    /// `Flatten` for `Option`s, which has no position to keep.
    Payloads,
    WhileSome,
    Enumerate(VariableId),
    /// It drops `left` items now, and `between` after each that it passes on.
    Skip {
        left: VariableId,
        between: ValueId,
    },
    Take(VariableId),
    TakeWhile(Value, VariableId),
    SkipWhile(Value, VariableId),
    Scan(Place, Value),
    /// The second side is resumable.
    Zip(Rc<Sequence>),
}

impl Sequence {
    /// Whether going through it changes any variable.
    pub fn has_state(&self) -> bool {
        match self {
            Self::Indexed(_) | Self::Optional(..) => false,
            Self::Adapted(inner, Stage::Rev | Stage::Each(_) | Stage::Filter(_) | Stage::Flatten | Stage::Payloads) => {
                inner.has_state()
            }
            _ => true,
        }
    }

    pub fn is_resumable(&self) -> bool {
        match self {
            Self::Indexed(_) | Self::Optional(..) | Self::Adapted(_, Stage::Flatten) => false,
            Self::Chain(first, second, _) => first.is_resumable() && second.is_resumable(),
            Self::Adapted(inner, _) => inner.is_resumable(),
            _ => true,
        }
    }

    /// As far as it can be made so.
    fn resumable(self: &Rc<Self>, cx: &Context<'_>) -> Rc<Self> {
        let ir = cx.ir;
        let cursor = |items: Rc<Indexed>| {
            let back = ir.cell("back", items.extent(ir).rounds(ir));
            Self::Cursor { items, front: ir.cell("front", ir.number(POSITION, 0)), back }
        };
        Rc::new(match &**self {
            Self::Indexed(items) => cursor(items.clone()),
            Self::Optional(is_some, item) => {
                let repeated = Rc::new(Indexed::Repeat(Value::Reference(item.clone().into())));
                let taken = Rc::new(Indexed::Adapted(repeated, Adaptor::Take(ir.cast(*is_some, POSITION))));
                cursor(Rc::new(Indexed::Adapted(taken, Adaptor::Each(Change::Copied))))
            }
            Self::Chain(first, second, flags) => Self::Chain(first.resumable(cx), second.resumable(cx), *flags),
            Self::Adapted(_, Stage::Flatten) => return self.clone(),
            Self::Adapted(inner, stage) => Self::Adapted(inner.resumable(cx), stage.clone()),
            _ => return self.clone(),
        })
    }
}

impl From<Indexed> for Value {
    fn from(items: Indexed) -> Self {
        Sequence::Indexed(Rc::new(items)).into()
    }
}

impl From<Sequence> for Value {
    fn from(sequence: Sequence) -> Self {
        Self::Iterator(Rc::new(sequence))
    }
}

/// A place that starts as `value`, and in which all that can change does: its iterators are resumable.
pub(in crate::lower) fn changeable(cx: &Context<'_>, name: &str, value: Value) -> Lowered<Place> {
    Ok(match value {
        _ if cx.memory.type_of(&value).is_ok() => cx.memory.spill(name, &value)?,
        Value::Iterator(sequence) => Value::Iterator(sequence.resumable(cx)).into(),
        Value::Parts(kind @ (Kind::Tuple | Kind::Struct(_)), parts) => {
            Place::Mixed(kind, parts.iter().map(|part| changeable(cx, name, part.clone())).collect::<Lowered<_>>()?)
        }
        other => other.into(),
    })
}

/// The value, if it is an iterator, for a method that takes `&mut self` and goes through it once.
pub(in crate::lower) fn for_one_use(cx: &Context<'_>, value: Value) -> Lowered<Value> {
    match value {
        Value::Iterator(_) | Value::Parts(Kind::Typed(Type::Range(_)), _) => {
            Ok(Sequence::ForOneUse(into_iter(cx, value)?).into())
        }
        other => Ok(other),
    }
}

pub(super) fn elements(slice: Slice) -> Value {
    Indexed::Elements(slice).into()
}

pub(super) fn pieces(cx: &Context<'_>, slice: Slice, size: ValueId, cut: Cut) -> Value {
    let message = if cut == Cut::Windows { "window size must be non-zero" } else { "chunk size must be non-zero" };
    Indexed::Pieces { slice, size: nonzero(cx, size, message), cut }.into()
}

/// The number, or 1 after a fault.
fn nonzero(cx: &Context<'_>, number: ValueId, message: &'static str) -> ValueId {
    let ir = cx.ir;
    let is_valid = cx.emitter.check(ir.ne(number, ir.like(number, 0)), message);
    ir.select(is_valid, number, ir.like(number, 1))
}

/// `IntoIterator::into_iter`.
pub(in crate::lower) fn into_iter(cx: &Context<'_>, source: Value) -> Lowered<Rc<Sequence>> {
    let memory = cx.memory;
    let is_borrowed = matches!(source, Value::Reference(_));
    let place = memory.deref_all(&source.into())?;
    if let Some(Value::Iterator(sequence)) = place.as_value() {
        return Ok(if let Sequence::ForOneUse(inner) = &**sequence { inner.clone() } else { sequence.clone() });
    }
    let indexed = |items| Sequence::Indexed(Rc::new(items));
    let ty = match place.as_value() {
        Some(Value::Parts(Kind::Option, _)) => Type::Option(Type::unit().into()),
        _ if let Some(layout) = memory.layout_at(&place) => Type::Struct(layout),
        _ => memory.type_at(&place)?,
    };
    Ok(Rc::new(match ty {
        Type::Range(_) if is_borrowed => Sequence::RangeIn(place),
        Type::Range(range) => {
            let ends = memory.leaves(&memory.load(&place)?)?;
            indexed(Indexed::of_range(cx, range, [ends[0], ends[1]])?)
        }
        Type::Array(..) | Type::Slice(_) | Type::Accessor(_) => {
            let references = Indexed::Elements(memory.as_slice(&place)?);
            let values = |references| Indexed::Adapted(Rc::new(references), Adaptor::Each(Change::Copied));
            indexed(if is_borrowed { references } else { values(references) })
        }
        Type::Option(_) | Type::Result(_) => {
            let payload = memory.part(&place, 1)?;
            let is_unknown = matches!(memory.type_at(&payload), Ok(Type::Unknown(_)));
            let is_some = if is_unknown { ValueId::FALSE } else { memory.scalar(&memory.load_part(&place, 0)?)? };
            Sequence::Optional(is_some, if is_borrowed { Value::Reference(payload) } else { memory.load(&payload)? })
        }
        Type::Struct(layout) => {
            let next = traits::find(cx, &layout, Operator::Next)?;
            let state = if is_borrowed { place } else { changeable(cx, "iterator", memory.load(&place)?)? };
            Sequence::Own { state, next }
        }
        _ => return cx.emitter.refuse("a kernel iterates over ranges, slices, `Option`s and `#[device]` iterators"),
    }))
}

/// The functions of `std::iter`.
pub(super) fn source(cx: &Context<'_>, name: &str, arguments: &[Value]) -> Lowered<Value> {
    let first = arguments[0].clone();
    Ok(match name {
        "iter_once" => Sequence::Optional(ValueId::TRUE, first).into(),
        "iter_repeat" => Indexed::Repeat(first).into(),
        "iter_repeat_with" => Sequence::Calls(first).into(),
        "iter_from_fn" => Sequence::Adapted(Rc::new(Sequence::Calls(first)), Stage::WhileSome).into(),
        _ => Sequence::Successors { state: cx.memory.spill("successor", &first)?, next: arguments[1].clone() }.into(),
    })
}

/// The methods that only a range has.
pub(super) fn range_method(cx: &Context<'_>, name: &str, limits: Limits, arguments: &[Value]) -> Lowered<Value> {
    let ir = cx.ir;
    let ends = cx.memory.leaves(&arguments[0])?;
    let is_before_end = |value| match limits {
        Limits::Inclusive => ir.le(value, ends[1]),
        _ => ir.lt(value, ends[1]),
    };
    if name == "is_empty" {
        return Ok(ir.not(is_before_end(ends[0])).into());
    }
    let value = cx.memory.scalar(&arguments[1])?;
    Ok(ir.and(ir.ge(value, ends[0]), is_before_end(value)).into())
}

pub(super) fn iterator_method(cx: &Context<'_>, name: &str, ty: &Type, arguments: &[Value]) -> Lowered<Value> {
    let ir = cx.ir;
    // These only look at it.
    let source =
        if let "len" | "remainder" = name { cx.memory.referent(arguments[0].clone())? } else { arguments[0].clone() };
    let sequence = into_iter(cx, source)?;
    match (name, &*sequence) {
        ("sum" | "product", _) => total(cx, &sequence, if name == "sum" { Operator::Add } else { Operator::Mul }, ty),
        ("len", Sequence::Indexed(items)) => Ok(items.extent(ir).rounds(ir).into()),
        ("len", &Sequence::Cursor { front, back, .. }) => Ok(ir.sub(ir.get(back), ir.get(front)).into()),
        ("remainder", Sequence::Indexed(items) | Sequence::Cursor { items, .. })
            if let Indexed::Pieces { ref slice, size, .. } = **items =>
        {
            let length = ir.rem(slice.length, size);
            Ok(Value::Reference(cx.memory.subslice(slice, ir.sub(slice.length, length), length)?.into()))
        }
        ("chain", _) => {
            let flags = [(); 2].map(|()| ir.cell("is_ended", ValueId::FALSE));
            Ok(Sequence::Chain(sequence, into_iter(cx, arguments[1].clone())?, flags).into())
        }
        ("filter_map" | "flat_map" | "map_while", _) => {
            let stage = match name {
                "filter_map" => Stage::Payloads,
                "flat_map" => Stage::Flatten,
                _ => Stage::WhileSome,
            };
            Ok(Sequence::Adapted(into_iter(cx, adapt(cx, "map", sequence, &arguments[1..])?)?, stage).into())
        }
        _ => adapt(cx, name, sequence, &arguments[1..]),
    }
}

fn total(cx: &Context<'_>, sequence: &Sequence, operator: Operator, ty: &Type) -> Lowered<Value> {
    let ir = cx.ir;
    let Type::Primitive(result) = cx.memory.inference.resolve(ty) else {
        return cx.emitter.refuse("in a kernel, `sum` and `product` give only numbers; use `fold`");
    };
    // The `half` crate rounds only the total.
    let ty = if result.is_half() { Primitive::F32 } else { result };
    let initial = match operator {
        Operator::Mul => ir.number(ty, 1),
        _ if ty.is_float() => ir.real(ty, -0.0),
        _ => ir.number(ty, 0),
    };
    let total = ir.cell("total", initial);
    iterate(cx, sequence, ir.label(), Unroll::Auto, &|item| {
        // A user's `Sum` could take any item.
        let item = ir.cast(cx.memory.scalar(&item)?, ty);
        ir.set(total, cx.memory.scalar(&operator::operate(cx, operator, &[ir.get(total).into(), item.into()])?)?);
        Ok(())
    })?;
    Ok(ir.cast(ir.get(total), result).into())
}

fn adapt(cx: &Context<'_>, name: &str, sequence: Rc<Sequence>, arguments: &[Value]) -> Lowered<Value> {
    let ir = cx.ir;
    let given = || arguments[0].clone();
    let count = || Ok(ir.cast(cx.memory.scalar(&arguments[0])?, POSITION));
    let step = || Ok(nonzero(cx, count()?, "assertion failed: step != 0"));
    let other = if name == "zip" { Some(into_iter(cx, given())?) } else { None };
    let change = match name {
        "copied" => Some(Change::Copied),
        "cloned" => Some(Change::Cloned),
        "map" => Some(Change::Map(given())),
        "inspect" => Some(Change::Inspect(given())),
        _ => None,
    };
    if let Sequence::Indexed(items) = &*sequence {
        let adaptor = match (name, other.as_deref()) {
            _ if let Some(change) = &change => Some(Adaptor::Each(change.clone())),
            ("rev", _) => Some(Adaptor::Rev),
            ("enumerate", _) => Some(Adaptor::Enumerate),
            ("cycle", _) if !items.has_effects() => Some(Adaptor::Cycle),
            _ if items.has_effects() => None,
            ("skip", _) => Some(Adaptor::Skip(count()?)),
            ("take", _) => Some(Adaptor::Take(count()?)),
            ("step_by", _) => Some(Adaptor::StepBy(step()?)),
            (_, Some(Sequence::Indexed(other))) if !other.has_effects() => Some(Adaptor::Zip(other.clone())),
            _ => None,
        };
        if let Some(adaptor) = adaptor {
            return Ok(Indexed::Adapted(items.clone(), adaptor).into());
        }
    }
    let zero = ir.number(POSITION, 0);
    let stage = match name {
        _ if let Some(change) = change => Stage::Each(change),
        _ if let Some(other) = other => {
            let other = other.resumable(cx);
            if !other.is_resumable() {
                return cx.emitter.refuse("in a kernel, `flat_map` and `flatten` can be only on the left of `zip`");
            }
            Stage::Zip(other)
        }
        "rev" => Stage::Rev,
        "filter" => Stage::Filter(given()),
        "flatten" => Stage::Flatten,
        "enumerate" => Stage::Enumerate(ir.cell("position", ir.number(Primitive::USIZE, 0))),
        "skip" => Stage::Skip { left: ir.cell("to_skip", count()?), between: zero },
        "step_by" => Stage::Skip { left: ir.cell("to_skip", zero), between: ir.sub(step()?, ir.like(zero, 1)) },
        "take" => Stage::Take(ir.cell("to_take", count()?)),
        "take_while" => Stage::TakeWhile(given(), ir.cell("is_ended", ValueId::FALSE)),
        "skip_while" => Stage::SkipWhile(given(), ir.cell("is_skipping", ValueId::TRUE)),
        "scan" => Stage::Scan(cx.memory.spill("state", &arguments[0])?, arguments[1].clone()),
        _ => {
            return cx.emitter.refuse(format_args!(
                "in a kernel, `{name}` needs a range or a slice, before any closure is applied to its items"
            ));
        }
    };
    Ok(Sequence::Adapted(sequence, stage).into())
}
