//! Finds a primitive built-in by its name and the type of its first argument, and lowers the general ones.

mod atomic;
mod group;
mod iterator;
mod number;
mod option;
pub(super) mod vector;

pub use atomic::WORK_GROUP_SCOPE;
pub(super) use iterator::{Sequence, into_iter, iterate, range};

use super::memory::{Accessor, Bounds};
use super::place::Place;
use super::value::{Kind, SHORT_ARRAY, Value};
use super::{Context, Lowered, Stop, frame, operator};
use crate::ir::{Class, Indexed, Op, Primitive, ValueId};
use crate::types::Type;
use iterator::Items;

/// `ty` is the type that the twin reports, and `spelled` is the receiver's name in the source.
pub(super) fn call(
    cx: &Context<'_>,
    name: &'static str,
    ty: &Type,
    arguments: Vec<Value>,
    spelled: Indexed,
    can_wait: bool,
) -> Lowered<Value> {
    if let Some(value) = function(cx, name, ty, &arguments)? {
        return Ok(value);
    }
    let target = cx.memory.deref_all(&arguments[0].clone().into())?;
    if let Some(value) = target.as_value() {
        match value {
            Value::Iterator(sequence) => return iterator::iterator_method(cx, name, ty, sequence, &arguments[1..]),
            Value::Atomic { element, device_wide } => {
                return atomic::atomic_method(cx, name, element, *device_wide, &arguments[1..]);
            }
            Value::Reducer(reducer) => return reducer.combine(cx, spelled, &arguments[1..]).map(|()| Value::unit()),
            Value::Bin(reducer, partial) => {
                return reducer.contribute(cx, partial, &arguments[1]).map(|()| Value::unit());
            }
            Value::Parts(Kind::Option, _) => return option::option_method(cx, name, &arguments),
            _ => {}
        }
    }
    match cx.memory.type_at(&target)? {
        Type::Option(_) | Type::Result(_) => option::option_method(cx, name, &arguments),
        Type::Primitive(Primitive::Bool) => option::bool_method(cx, name, &arguments),
        Type::Primitive(_) => number::number_method(cx, name, &arguments),
        Type::Half if name == "to_bits" => Ok(cx.memory.leaves(&arguments[0])?[0].into()),
        Type::Vector(..) => vector::vector_method(cx, name, &arguments),
        Type::Array(..) => array_method(cx, name, &target, spelled, &arguments[1..]),
        Type::Accessor(_) => {
            accessor_method(cx, name, cx.memory.accessor(&cx.memory.load(&target)?)?, spelled, &arguments[1..])
        }
        Type::Item => group::item_method(cx, name, &arguments[1..], can_wait),
        Type::Team(team) => group::team_method(cx, name, team, &arguments[1..], can_wait),
        Type::Half | Type::Tuple(_) | Type::Struct(_) | Type::Enum | Type::Combiner(_) | Type::Reference(_) => {
            cx.emitter.unknown(name)
        }
    }
}

/// The built-ins that do not depend on the type of a receiver.
fn function(cx: &Context<'_>, name: &str, ty: &Type, arguments: &[Value]) -> Lowered<Option<Value>> {
    // One step only: the target may itself be a reference.
    let target = |argument: usize| match &arguments[argument] {
        Value::Reference(place) => place.clone(),
        value => value.clone().into(),
    };
    Ok(Some(match (name, ty) {
        ("combine", &Type::Combiner(combiner)) => operator::combine(cx, combiner, &arguments[0], &arguments[1])?,
        ("into_iter", _) => Value::Iterator(into_iter(cx, arguments[0].clone())?),
        ("mem_swap", _) => cx.memory.swap(&target(0), &target(1)).map(|()| Value::unit())?,
        ("mem_replace", _) => {
            let old = cx.memory.load(&target(0))?;
            cx.memory.store(&target(0), &arguments[1])?;
            old
        }
        ("array_from_fn", Type::Array(_, length)) => {
            generate(cx, *length, |at| frame::apply(cx, &arguments[0], vec![at.into()]))?
        }
        ("assume_uniform", _) => {
            let value = cx.memory.scalar(&arguments[0])?;
            cx.ir.pure(cx.ir.ty(value), Op::Uniform(value)).into()
        }
        ("atomic_fence", _) => atomic::atomic_fence(cx, &arguments[0], &arguments[1])?,
        ("cast" | "from" | "into" | "from_f32" | "to_f32", _) => {
            vector::lanewise(cx, arguments, |lanes| operator::convert(cx, &lanes[0], ty))?
        }
        ("from_bits", Type::Half) => Value::typed(Type::Half, [arguments[0].clone()]),
        ("from_bits", &Type::Primitive(float)) => cx.ir.bits(cx.memory.scalar(&arguments[0])?, float).into(),
        ("splat", &Type::Vector(_, lanes)) => Value::typed(ty.clone(), vec![arguments[0].clone(); lanes]),
        ("from_array", _) => Value::typed(ty.clone(), cx.memory.parts(&arguments[0])?.iter().cloned()),
        ("new", _) => Value::typed(ty.clone(), arguments.iter().cloned()),
        _ => return Ok(None),
    }))
}

/// The array whose elements `element` gives, in order.
fn generate(cx: &Context<'_>, length: usize, mut element: impl FnMut(ValueId) -> Lowered<Value>) -> Lowered<Value> {
    if length <= SHORT_ARRAY {
        return (0..length).map(|at| element(cx.ir.usize(at))).collect::<Lowered<Vec<_>>>().map(Value::array);
    }
    let mut array = None;
    cx.emitter.repeat(length, |at| {
        let value = element(at)?;
        let ty = Type::array(cx.memory.type_of(&value)?, length);
        let place = cx.memory.element_at(
            array.insert(cx.memory.allocate("elements", &ty, Class::Private)?),
            at,
            ValueId::TRUE,
        )?;
        cx.memory.store(&place, &value)
    })?;
    array.map(Value::Stored).ok_or(Stop::Diverged)
}

fn array_method(cx: &Context<'_>, name: &str, array: &Place, spelled: Indexed, arguments: &[Value]) -> Lowered<Value> {
    let ir = cx.ir;
    let length = cx.memory.part_count(array)?;
    match name {
        "len" => return Ok(ir.usize(length).into()),
        "is_empty" => return Ok(ir.number(Primitive::Bool, (length == 0).into()).into()),
        "iter" | "iter_mut" => return iterator::elements(cx, array, Items::References).map(Value::Iterator),
        "map" => {
            return generate(cx, length, |at| {
                let element =
                    cx.memory.element_at(array, at, ValueId::TRUE).and_then(|place| cx.memory.load(&place))?;
                frame::apply(cx, &arguments[0], vec![element])
            });
        }
        "fill" => cx.memory.fill(array, &arguments[0])?,
        "swap" => {
            let indices = cx.memory.scalars(arguments)?;
            let a = cx.memory.checked_element(array, indices[0], spelled)?;
            let b = cx.memory.checked_element(array, indices[1], spelled)?;
            cx.memory.swap(&a, &b)?;
        }
        "reverse" => cx.emitter.repeat(length / 2, |at| {
            let mirror = ir.sub(ir.usize(length - 1), at);
            cx.memory.swap(
                &cx.memory.element_at(array, at, ValueId::TRUE)?,
                &cx.memory.element_at(array, mirror, ValueId::TRUE)?,
            )
        })?,
        _ => return cx.emitter.unknown(name),
    }
    Ok(Value::unit())
}

/// What a reference points to, as `Option::copied` and `Iterator::copied` give it.
fn copied(cx: &Context<'_>, reference: &Value) -> Lowered<Value> {
    match reference {
        Value::Reference(target) => cx.memory.load(target),
        _ => cx.emitter.mismatch("a reference"),
    }
}

fn accessor_method(
    cx: &Context<'_>,
    name: &str,
    accessor: Accessor,
    spelled: Indexed,
    arguments: &[Value],
) -> Lowered<Value> {
    let Context { ir, memory, .. } = *cx;
    let shape = memory.accessors.shape(&accessor);
    let mut length = ir.usize(1);
    for &extent in &shape {
        length = ir.mul(length, extent);
    }
    let element = |argument: usize, bounds| -> Lowered<_> {
        Ok(memory.accessors.element(&accessor, memory.leaves(&arguments[argument])?, bounds))
    };
    Ok(match name {
        "atomic" => Value::Atomic { element: element(0, Bounds::Checked(spelled))?.into(), device_wide: true },
        "get_unchecked" => memory.load(&element(0, Bounds::Promised)?.into())?,
        "set_unchecked" => {
            memory.store(&element(0, Bounds::Promised)?.into(), &arguments[1])?;
            Value::unit()
        }
        "swap" => {
            let a = element(0, Bounds::Checked(spelled))?;
            let b = element(1, Bounds::Checked(spelled))?;
            memory.swap(&a.into(), &b.into())?;
            Value::unit()
        }
        "read_only" => accessor.into(),
        "shape" => Value::array(shape.into_iter().map(Value::from)),
        "len" => length.into(),
        "is_empty" => ir.eq(length, ir.usize(0)).into(),
        _ => return cx.emitter.unknown(name),
    })
}
