//! The primitive methods of arrays and slices.

use super::iterator::{self, Cut};
use crate::ir::{Class, Indexed, ValueId};
use crate::lower::place::Place;
use crate::lower::value::{SHORT_ARRAY, Value};
use crate::lower::{Context, Lowered, Stop, frame};
use crate::types::Type;

/// The array whose elements `element` gives, in order.
pub(super) fn generate(cx: &Context<'_>, length: usize, element: &dyn Fn(ValueId) -> Lowered<Value>) -> Lowered<Value> {
    if length <= SHORT_ARRAY {
        return (0..length).map(|at| element(cx.ir.usize(at))).collect::<Lowered<Vec<_>>>().map(Value::array);
    }
    let mut array = None;
    cx.emitter.repeat(length, |at| {
        let value = element(at)?;
        let ty = Type::array(cx.memory.type_of(&value)?, length);
        let whole = array.insert(cx.memory.allocate("elements", &ty, Class::Private)?);
        cx.memory.store(&cx.memory.element_at(whole, at, ValueId::TRUE)?, &value)
    })?;
    array.map(Value::Stored).ok_or(Stop::Diverged)
}

pub(super) fn slice_method(
    cx: &Context<'_>,
    name: &str,
    place: &Place,
    spelled: Indexed,
    arguments: &[Value],
) -> Lowered<Value> {
    let Context { ir, memory, .. } = *cx;
    let length = memory.length(place)?;
    let element = |at| memory.element_at(place, at, ValueId::TRUE);
    let slice = || memory.as_slice(place);
    let pieces = |cut| Ok(iterator::pieces(cx, slice()?, memory.scalar(&arguments[0])?, cut));
    match name {
        "len" => Ok(length.into()),
        "is_empty" => Ok(ir.eq(length, ir.usize(0)).into()),
        "iter" | "iter_mut" => Ok(iterator::elements(slice()?)),
        "chunks" | "chunks_mut" => pieces(Cut::Chunks),
        "chunks_exact" | "chunks_exact_mut" => pieces(Cut::ExactChunks),
        "windows" => pieces(Cut::Windows),
        "map" => generate(cx, memory.part_count(place)?, &|at| {
            frame::apply(cx, &arguments[0], vec![memory.load(&element(at)?)?])
        }),
        "require_shared" => memory.require_shared(&slice()?).map(|()| Value::unit()),
        "has" => Ok(memory.selection(&slice()?, &arguments[0])?.is_inside.into()),
        "known" | "known_mut" => {
            let slice = slice()?;
            memory.selected(&slice, &memory.selection(&slice, &arguments[0])?, ValueId::TRUE).map(Value::Reference)
        }
        "fill" => memory.fill(place, &arguments[0]).map(|()| Value::unit()),
        "swap" => {
            let indices = memory.scalars(arguments)?;
            let a = memory.checked_element(place, indices[0], spelled)?;
            let b = memory.checked_element(place, indices[1], spelled)?;
            memory.swap(&a, &b).map(|()| Value::unit())
        }
        _ => cx.emitter.unknown(name),
    }
}
