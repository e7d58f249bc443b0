//! `try_from`, and numbers as bytes.

use super::bits::{of_type, unsigned};
use super::slice::generate;
use crate::ir::{Binary, Primitive, ValueId};
use crate::lower::value::Value;
use crate::lower::{Context, Lowered, memory};
use crate::types::Type;

/// `result` is the type of the `Result`, which holds an integer or an array.
pub(super) fn try_from(cx: &Context<'_>, value: &Value, result: &Type) -> Lowered<Value> {
    let Context { ir, memory, .. } = *cx;
    let [_, wanted, error] = &result.parts()[..] else { return cx.emitter.mismatch("a `Result`") };
    let (fits, converted) = match *wanted {
        Type::Primitive(ty) => {
            let number = memory.scalar(value)?;
            let converted = ir.cast(number, ty);
            let is_negative = |number| ir.lt(number, ir.like(number, 0));
            let returns = ir.eq(ir.cast(converted, ir.ty(number)), number);
            (ir.and(returns, ir.eq(is_negative(number), is_negative(converted))), converted.into())
        }
        Type::Array(_, length) => {
            let slice = memory.as_slice(&memory.deref_all(&value.clone().into())?)?;
            let fits = ir.eq(slice.length, ir.usize(length));
            let array = cx.joins.branch(fits, |fits| match fits && length > 0 {
                true => generate(cx, length, &|at| memory.load(&memory.slice_element(&slice, at, ValueId::TRUE)?)),
                false => memory::zeroed(memory, wanted),
            })?;
            (fits, array)
        }
        _ => return cx.emitter.unknown("try_from"),
    };
    Ok(Value::typed(result.clone(), [fits.into(), converted, memory::zeroed(memory, error)?]))
}

/// For each byte of a number in the order that a method's name says, how far it is shifted.
fn shifts(name: &str, ty: Primitive) -> Vec<i128> {
    let mut shifts = Vec::from_iter((0..ty.bytes() as i128).map(|byte| 8 * byte));
    if name.contains("_be_") || name.contains("_ne_") && cfg!(target_endian = "big") {
        shifts.reverse();
    }
    shifts
}

pub(super) fn to_bytes(cx: &Context<'_>, name: &str, number: ValueId) -> Value {
    let ir = cx.ir;
    let ty = ir.ty(number);
    let bits = unsigned(ir, number);
    let byte = |shift| ir.cast(ir.binary(Binary::Shr, bits, ir.like(bits, shift)), Primitive::U8).into();
    Value::array(shifts(name, ty).into_iter().map(byte))
}

pub(super) fn from_bytes(cx: &Context<'_>, name: &str, bytes: &Value, ty: Primitive) -> Lowered<Value> {
    let ir = cx.ir;
    let mut bits = ir.number(ty.unsigned(), 0);
    for (byte, shift) in cx.memory.leaves(bytes)?.into_iter().zip(shifts(name, ty)) {
        bits = ir.or(bits, ir.binary(Binary::Shl, ir.cast(byte, ty.unsigned()), ir.like(bits, shift)));
    }
    Ok(of_type(ir, bits, ty).into())
}
