//! The primitives of tiles. `lang/tile` in `sycl-rs` says which eight numbers of a tile each item holds.

use super::IN_MATRIX;
use super::bits::bit_cast;
use crate::SUB_GROUP_WIDTH;
use crate::ir::{Collective, Factors, Op, Operands, Orientation, Primitive, Team, ValueId};
use crate::lower::memory::{Accessor, Bounds};
use crate::lower::place::Element;
use crate::lower::value::Value;
use crate::lower::{Context, Lowered};
use crate::types::Type;

const WORD: Type = Type::Primitive(Primitive::U32);
/// The numbers that an item holds of a tile, and those in a row of a fragment.
const SHARE: usize = 8;

/// Its argument, on which each sub-group must agree. Each call has marks of its own, since they also stand for its path.
pub(super) fn corner(cx: &Context<'_>, corner: &Value) -> Lowered<Value> {
    let ir = cx.ir;
    let marked = |at: ValueId| ir.evaluate(ir.ty(at), 1, Op::Agreed(Team::SubGroup, at, cx.emitter.location())).into();
    Ok(Value::array(cx.memory.leaves(corner)?.into_iter().map(marked)))
}

/// What the matrix units would take numbers of this type for.
fn factors_of(cx: &Context<'_>, factor: &Value) -> Lowered<Option<Factors>> {
    let ty = cx.memory.type_of(factor)?;
    Ok(match ty.sequence().map_or(ty, |(number, _)| number) {
        Type::Primitive(Primitive::F16) => Some(Factors::F16),
        Type::Primitive(Primitive::BF16) => Some(Factors::Bf16),
        Type::Primitive(Primitive::I8) => Some(Factors::I8),
        Type::Primitive(Primitive::F32) => Some(Factors::Tf32),
        _ => None,
    })
}

/// The arguments are a factor and a sum, whose values do not matter.
pub(super) fn has_matrix_units_for(cx: &Context<'_>, arguments: &[Value]) -> Lowered<Value> {
    let options = cx.ir.program().options;
    let sum = cx.memory.type_of(&arguments[1])?;
    let takes_types = factors_of(cx, &arguments[0])?.is_some_and(|factors| sum == Type::Primitive(factors.sum()));
    // Parts of a warp could come to the instruction at different times.
    let has_units = takes_types && options.instructions.multiplies_tiles && options.sub_group_size == SUB_GROUP_WIDTH;
    Ok(if has_units { ValueId::TRUE } else { ValueId::FALSE }.into())
}

fn instruction(cx: &Context<'_>, ty: Primitive, lanes: usize, kind: Collective, operands: Operands) -> Operands {
    cx.memory.lanes(cx.ir.evaluate(ty, lanes, Op::Collective(Team::SubGroup, kind, operands, cx.emitter.location())))
}

/// Local memory that an instruction reads, and the type of its numbers.
fn rows_of_halves(cx: &Context<'_>, rows: &Value) -> Lowered<(Accessor, Primitive)> {
    let rows = cx.memory.accessor(rows)?;
    let Type::Vector(number, SHARE) = rows.ty.element else { return cx.emitter.mismatch("rows of eight numbers") };
    if cx.memory.accessors.resource(rows.selector).is_none() {
        return cx
            .emitter
            .refuse("a tile cannot come from local memory that is chosen at run time; choose its rows instead");
    }
    Ok((rows, number))
}

/// No item may stay away from an instruction, so one that has faulted reads the first element.
fn element_or_first(cx: &Context<'_>, rows: &Accessor, index: &[ValueId], is_inside: ValueId) -> Element {
    let index = index.iter().map(|&at| cx.ir.select(is_inside, at, cx.ir.usize(0))).collect();
    cx.memory.accessors.element(rows, index, Bounds::Known)
}

/// The numbers as one word.
fn word(cx: &Context<'_>, numbers: impl Iterator<Item = ValueId>) -> Lowered<ValueId> {
    cx.memory.scalar(&bit_cast(cx, &Value::array(numbers.map(Value::from)), &WORD)?)
}

/// The arguments are local memory, the index of this item's row in it, and whether to transpose.
pub(super) fn load_fragments(cx: &Context<'_>, arguments: &[Value]) -> Lowered<Value> {
    let memory = cx.memory;
    let (rows, number) = rows_of_halves(cx, &arguments[0])?;
    let checked = memory.accessors.element(&rows, memory.leaves(&arguments[1])?, IN_MATRIX);
    let row = element_or_first(cx, &rows, &checked.index, checked.guard);
    let is_transposed = memory.scalar(&arguments[2])? == ValueId::TRUE;
    let kind = if is_transposed { Collective::TransposedFragments } else { Collective::Fragments };
    let loaded = Operands::from_elem(memory.accessors.load(&row, number, SHARE), 1);
    Ok(Value::array(instruction(cx, number, SHARE, kind, loaded).into_iter().map(Value::from)))
}

/// The arguments are an item's shares of the left factor, of the right one and of the sums.
///
/// An instruction wants the depths of `i8` and `tf32` in other items than ours are. Both factors have them in the same
/// ones, so that only reorders the terms of each sum.
pub(super) fn multiply_fragments(cx: &Context<'_>, arguments: &[Value]) -> Lowered<Value> {
    let memory = cx.memory;
    let Some(factors) = factors_of(cx, &arguments[0])? else { return cx.emitter.mismatch("factors") };
    let left = memory.leaves(&arguments[0])?;
    let right = memory.leaves(&arguments[1])?;
    let word = |numbers: &[ValueId], positions: &[usize]| word(cx, positions.iter().map(|&at| numbers[at]));
    let mut results = Vec::new();
    for (half, sums) in memory.leaves(&arguments[2])?.chunks(SHARE / 2).enumerate() {
        let own = 2 * half;
        // For each instruction, the positions that make up each word of the left factor, and of the right one.
        let instructions: &[[&[&[usize]]; 2]] = match factors {
            Factors::F16 | Factors::Bf16 => {
                &[[&[&[0, 1], &[2, 3], &[4, 5], &[6, 7]], &[&[own, own + 1], &[own + 4, own + 5]]]]
            }
            Factors::I8 => &[[&[&[0, 1, 4, 5], &[2, 3, 6, 7]], &[&[own, own + 1, own + 4, own + 5]]]],
            Factors::Tf32 => &[
                [&[&[0], &[2], &[1], &[3]], &[&[own], &[own + 1]]],
                [&[&[4], &[6], &[5], &[7]], &[&[own + 4], &[own + 5]]],
            ],
        };
        let mut sums = Operands::from_slice(sums);
        for [of_left, of_right] in instructions {
            let left_words = of_left.iter().map(|positions| word(&left, positions));
            let right_words = of_right.iter().map(|positions| word(&right, positions));
            let operands = left_words.chain(right_words).chain(sums.into_iter().map(Ok)).collect::<Lowered<_>>()?;
            sums = instruction(cx, factors.sum(), SHARE / 2, Collective::Multiply(factors), operands);
        }
        results.extend(sums.into_iter().map(Value::from));
    }
    Ok(Value::array(results))
}

/// The arguments are an item's shares of the sums and of the left factors, local memory, the index in it of each left
/// factor's part of the block, the index of the block's last element, and whether the block is transposed.
///
/// The memory is as large as the block, which therefore also fits at the first element.
pub(super) fn multiply_row(cx: &Context<'_>, arguments: &[Value]) -> Lowered<Value> {
    let Context { ir, memory, .. } = *cx;
    let [sums, left, rows, corners, last, is_transposed] = arguments else { return cx.emitter.mismatch("a product") };
    let (rows, number) = rows_of_halves(cx, rows)?;
    let Some(factors) = factors_of(cx, &memory.parts(left)?[0])? else { return cx.emitter.mismatch("factors") };
    let corners = memory.leaves(corners)?;
    let is_inside = |index: &[ValueId]| memory.accessors.element(&rows, index.into(), IN_MATRIX).guard;
    let is_block_inside = ir.and(is_inside(&corners[..2]), is_inside(&memory.leaves(last)?));

    let mut operands = Operands::new();
    for corner in corners.chunks(2) {
        operands.push(memory.accessors.load(&element_or_first(cx, &rows, corner, is_block_inside), number, SHARE));
    }
    for pair in memory.leaves(left)?.chunks(2) {
        operands.push(word(cx, pair.iter().copied())?);
    }
    let sums = memory.leaves(sums)?;
    operands.extend_from_slice(&sums);
    let is_transposed = memory.scalar(is_transposed)? == ValueId::TRUE;
    let orientation = if is_transposed { Orientation::Transposed } else { Orientation::Plain };
    let results = instruction(cx, factors.sum(), sums.len(), Collective::MultiplyRow(factors, orientation), operands);
    Ok(Value::array(results.chunks(SHARE).map(|share| Value::array(share.iter().map(|&sum| sum.into())))))
}
