//! Finds a primitive built-in by its name and the type of its first argument, and lowers the general ones.

mod atomic;
mod bits;
mod collective;
mod conversion;
mod group;
mod iterator;
mod number;
mod option;
mod slice;
mod staging;
mod tile;
pub(super) mod vector;

pub use atomic::WORK_GROUP_SCOPE;
pub(super) use iterator::{Sequence, changeable, for_one_use, into_iter, iterate};
pub(super) use staging::finish_copies;

use super::memory::{Accessor, Bounds};
use super::value::{Kind, Value};
use super::{Context, Lowered, bundle, compare, frame, operator, traits, wide};
use crate::ir::{Indexed, Op, Team};
use crate::syntax::Operator;
use crate::types::{Role, Type};

/// The check of an index that a tile or a swizzle makes.
const IN_MATRIX: Bounds = Bounds::Checked(Indexed::Phrase("the matrix"));

/// `ty` is the type that the twin reports, and `spelled` is the receiver's name in the source.
pub(super) fn call(
    cx: &Context<'_>,
    name: &'static str,
    ty: &Type,
    arguments: Vec<Value>,
    spelled: Indexed,
) -> Lowered<Value> {
    if let Some(value) = function(cx, name, ty, &arguments)? {
        return Ok(value);
    }
    let target = cx.memory.deref_all(&arguments[0].clone().into())?;
    if let Some(value) = target.as_value() {
        match value {
            Value::Iterator(_) => return iterator::iterator_method(cx, name, ty, &arguments),
            Value::Atomic { element, device_wide } => {
                return atomic::atomic_method(cx, name, element, *device_wide, &arguments[1..]);
            }
            Value::Reducer(reducer) => return reducer.combine(cx, spelled, &arguments[1..]).map(|()| Value::unit()),
            Value::Bin(reducer, partial) => {
                return reducer.contribute(cx, partial, &arguments[1]).map(|()| Value::unit());
            }
            Value::Parts(Kind::Option | Kind::Result, _) => return option::option_method(cx, name, &arguments),
            _ => {}
        }
    }
    if cx.memory.layout_at(&target).is_some_and(|layout| layout.role == Role::Users) {
        return iterator::iterator_method(cx, name, ty, &arguments);
    }
    match cx.memory.type_at(&target)? {
        Type::Option(_) | Type::Result(_) => option::option_method(cx, name, &arguments),
        Type::Primitive(_) => number::number_method(cx, name, &arguments),
        Type::Vector(..) => vector::vector_method(cx, name, &arguments),
        Type::Range(range) if matches!(name, "contains" | "is_empty") => {
            iterator::range_method(cx, name, range.limits, &arguments)
        }
        ty if wide::is_wide(&ty) => match name {
            "wrapping_add" => operator::without_checks(cx, Operator::Add, &arguments),
            "wrapping_sub" => operator::without_checks(cx, Operator::Sub, &arguments),
            "wrapping_mul" => operator::without_checks(cx, Operator::Mul, &arguments),
            _ => cx.emitter.unknown(name),
        },
        Type::Range(_) => iterator::iterator_method(cx, name, ty, &arguments),
        Type::Array(..) | Type::Slice(_) => slice::slice_method(cx, name, &target, spelled, &arguments[1..]),
        Type::Accessor(_) => {
            accessor_method(cx, name, cx.memory.accessor(&cx.memory.load(&target)?)?, spelled, &arguments[1..])
        }
        Type::Item => group::item_method(cx, name, &arguments[1..]),
        Type::Team(team) => group::team_method(cx, name, team, &arguments[1..]),
        Type::Tuple(_) | Type::Struct(_) | Type::Combiner(_) | Type::Reference(_) | Type::Unknown(_) => {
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
            slice::generate(cx, *length, &|at| frame::apply(cx, &arguments[0], vec![at.into()]))?
        }
        ("iter_once" | "iter_repeat" | "iter_successors" | "iter_from_fn" | "iter_repeat_with", _) => {
            iterator::source(cx, name, arguments)?
        }
        ("iter_repeat_n", _) => {
            let repeated = iterator::source(cx, "iter_repeat", arguments)?;
            iterator::iterator_method(cx, "take", ty, &[repeated, arguments[1].clone()])?
        }
        ("iter_zip", _) => iterator::iterator_method(cx, "zip", ty, arguments)?,
        ("clone", _) => traits::clone(cx, &cx.memory.load(&target(0))?)?,
        ("into_cause" | "into_char", _) => arguments[0].clone(),
        ("default", _) => traits::default(cx, ty)?,
        ("mem_take", _) => {
            let default = traits::default(cx, &cx.memory.type_at(&target(0))?)?;
            return function(cx, "mem_replace", ty, &[arguments[0].clone(), default]);
        }
        ("cmp", _) => compare::order(cx, &arguments[0], &arguments[1], Operator::Cmp)?.into(),
        ("partial_cmp", _) => compare::partial_order(cx, &arguments[0], &arguments[1])?,
        ("min" | "max", _) if !is_numeric(cx, &arguments[0]) => {
            compare::extreme(cx, &arguments[0], &arguments[1], name == "min")?
        }
        ("try_from" | "try_into", _) => conversion::try_from(cx, &arguments[0], ty)?,
        ("to_le_bytes" | "to_be_bytes" | "to_ne_bytes", _) => {
            conversion::to_bytes(cx, name, cx.memory.scalar(&arguments[0])?)
        }
        ("from_le_bytes" | "from_be_bytes" | "from_ne_bytes", &Type::Primitive(ty)) => {
            conversion::from_bytes(cx, name, &arguments[0], ty)?
        }
        ("assume_uniform", _) => {
            let value = cx.memory.scalar(&arguments[0])?;
            cx.ir.pure(cx.ir.ty(value), Op::Uniform(Team::Group, value)).into()
        }
        ("native_math", _) => cx.emitter.with_native_maths(|| frame::apply(cx, &arguments[0], Vec::new()))?,
        ("atomic_fence", _) => atomic::atomic_fence(cx, &arguments[0], &arguments[1])?,
        ("to_lanes" | "from_lanes" | "to_columns" | "from_columns", _) => bundle::regroup(cx, &arguments[0], ty)?,
        ("from" | "into", _) if bundle::is_bundle(ty) || bundle::is_bundle(&cx.memory.type_of(&arguments[0])?) => {
            bundle::regroup(cx, &arguments[0], ty)?
        }
        ("value_of", _) => cx.memory.referent(arguments[0].clone())?,
        ("cast" | "from" | "into" | "from_f32" | "to_f32" | "to_f64", _) => {
            vector::lanewise(cx, arguments, |lanes| operator::convert(cx, &lanes[0], ty))?
        }
        ("from_bits", &Type::Primitive(float)) => cx.ir.bits(cx.memory.scalar(&arguments[0])?, float).into(),
        ("bit_cast", _) => bits::bit_cast(cx, &arguments[0], ty)?,
        ("add_to_bits", _) => bits::add_to_bits(cx, &arguments[0], &arguments[1])?,
        ("load", Type::Vector(..)) => cx.memory.load_vector(&arguments[0], &arguments[1], ty)?,
        ("splat", &Type::Vector(_, lanes)) => Value::typed(ty.clone(), vec![arguments[0].clone(); lanes]),
        ("from_array", _) => Value::typed(ty.clone(), cx.memory.parts(&arguments[0])?.iter().cloned()),
        ("new", _) => Value::typed(ty.clone(), arguments.iter().cloned()),
        _ => return Ok(None),
    }))
}

fn is_numeric(cx: &Context<'_>, value: &Value) -> bool {
    cx.memory.type_of(value).is_ok_and(|ty| matches!(ty, Type::Primitive(_) | Type::Vector(..)) && ty != Type::BOOL)
}

/// What a reference points to, as `Iterator::copied` gives it.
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
        "atomic_part" => atomic::of_part(cx, element(0, Bounds::Checked(spelled))?, &arguments[1])?,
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
        "read_cell" => memory.load(&element(0, IN_MATRIX)?.into())?,
        "read_lane" => {
            let whole = element(0, IN_MATRIX)?;
            let lane = memory.scalar(&arguments[1])?;
            let number = whole.ty.sequence().map_or(whole.clone(), |(number, _)| whole.at(number, lane, whole.guard));
            memory.load(&number.into())?
        }
        "write_cell" => {
            memory.store(&element(0, IN_MATRIX)?.into(), &arguments[1])?;
            Value::unit()
        }
        "stage" => staging::stage(cx, &element(0, Bounds::Checked(spelled))?, &arguments[1], &arguments[2])?,
        "read_only" => accessor.into(),
        "shape" => Value::array(shape.into_iter().map(Value::from)),
        "len" => length.into(),
        "is_empty" => ir.eq(length, ir.usize(0)).into(),
        _ => {
            slice::slice_method(cx, name, &memory.as_slice(&Value::from(accessor).into())?.into(), spelled, arguments)?
        }
    })
}
