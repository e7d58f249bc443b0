//! Values by their bits.

use crate::ir::{Builder, Primitive, ValueId};
use crate::lower::value::Value;
use crate::lower::{Context, Lowered};
use crate::types::Type;

/// The same bytes as a `ty`. Neither type has padding, so the leaves of each follow one another in memory.
pub(super) fn bit_cast(cx: &Context<'_>, value: &Value, ty: &Type) -> Lowered<Value> {
    let ir = cx.ir;
    cx.emitter.require_room(ty)?;
    let mut sources = Vec::new();
    let mut end = 0;
    for leaf in cx.memory.leaves(value)? {
        let start = end;
        end += ir.ty(leaf).bytes();
        sources.push(Leaf { bits: unsigned(ir, leaf), start, end });
    }
    let mut start = 0;
    let result = Value::from_leaves(ty, &mut |primitive| {
        let bits = gather(ir, &sources, start, primitive.unsigned());
        start += primitive.bytes();
        of_type(ir, bits, primitive)
    });
    cx.emitter.require_few_operations()?;
    Ok(result)
}

/// The number whose bits are those of `number` plus a signed `step`, wrapping.
pub(super) fn add_to_bits(cx: &Context<'_>, number: &Value, step: &Value) -> Lowered<Value> {
    let ir = cx.ir;
    let number = cx.memory.referent(number.clone())?;
    let bits = unsigned(ir, cx.memory.leaves(&number)?[0]);
    let sum = ir.add(bits, ir.cast(cx.memory.scalar(step)?, ir.ty(bits)));
    Ok(Value::from_leaves(&cx.memory.type_of(&number)?, &mut |primitive| of_type(ir, sum, primitive)))
}

/// A number of the source, and the bytes that it covers there.
struct Leaf {
    bits: ValueId,
    start: usize,
    end: usize,
}

/// The unsigned integer of type `ty` that starts at the byte `start`.
fn gather(ir: &Builder, sources: &[Leaf], start: usize, ty: Primitive) -> ValueId {
    let end = start + ty.bytes();
    let first = sources.partition_point(|source| source.end <= start);
    let mut gathered = ir.number(ty, 0);
    for source in sources[first..].iter().take_while(|source| source.start < end) {
        // How many bytes the source's least significant one lies above the result's. Shifts drop what lies outside.
        let rise = if cfg!(target_endian = "little") {
            source.start as i128 - start as i128
        } else {
            end as i128 - source.end as i128
        };
        let lowered = ir.shr(source.bits, ir.like(source.bits, 8 * (-rise).max(0)));
        let raised = ir.shl(ir.cast(lowered, ty), ir.number(ty, 8 * rise.max(0)));
        gathered = ir.or(gathered, raised);
    }
    gathered
}

/// The bits of a number, as the unsigned integer of its size.
pub(super) fn unsigned(ir: &Builder, leaf: ValueId) -> ValueId {
    let ty = ir.ty(leaf);
    if ty.is_float() { ir.bits(leaf, ty.unsigned()) } else { ir.cast(leaf, ty.unsigned()) }
}

/// The reverse of [`unsigned`].
pub(super) fn of_type(ir: &Builder, bits: ValueId, ty: Primitive) -> ValueId {
    if ty.is_float() { ir.bits(bits, ty) } else { ir.cast(bits, ty) }
}
