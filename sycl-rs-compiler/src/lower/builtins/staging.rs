//! Staged copies to local memory. A device that lacks them copies at once.

use crate::ir::{Intrinsic, Op, Operands, Statement, ValueId};
use crate::lower::memory::Bounds;
use crate::lower::place::Element;
use crate::lower::value::Value;
use crate::lower::{Context, Lowered};
use crate::types::Type;

/// More batches than this are of no use, and waiting for more of them is never wrong.
const MOST_PENDING: u32 = 32;

fn is_staged(cx: &Context<'_>) -> bool {
    cx.ir.program().options.instructions.stages_copies
}

/// Copies the element of `source` at `index`, or zeros if there is none.
pub(super) fn stage(cx: &Context<'_>, to: &Element, source: &Value, index: &Value) -> Lowered<Value> {
    let Context { ir, memory, .. } = *cx;
    let source = memory.accessor(&memory.referent(source.clone())?)?;
    let index = memory.leaves(index)?;
    let shape = memory.accessors.shape(&source);
    let is_inside = ir.all(index.iter().zip(shape).map(|(&at, side)| ir.lt(at, side)));
    let from = Element { guard: is_inside, ..memory.accessors.element(&source, index, Bounds::Known) };
    let mark = |loaded: ValueId, lanes: usize| match is_staged(cx) {
        true => ir.evaluate(ir.ty(loaded), lanes, Op::Call(Intrinsic::Staged, Operands::from_elem(loaded, 1))),
        false => loaded,
    };
    if let Type::Vector(lane, lanes) = to.ty {
        memory.accessors.store(to, mark(memory.accessors.load(&from, lane, lanes), lanes));
    } else {
        let mut leaves = memory.leaves(&memory.load(&from.into())?)?.into_iter();
        let value = Value::from_leaves(&to.ty, &mut |_| mark(leaves.next().expect("both sides have one type"), 1));
        memory.store(&to.clone().into(), &value)?;
    }
    Ok(Value::unit())
}

/// The wait of one item, without the barrier that follows it.
pub(super) fn wait(cx: &Context<'_>, pending: &Value) -> Lowered<()> {
    let Some(pending) = cx.ir.as_integer(cx.memory.scalar(pending)?) else {
        return cx.emitter.refuse("`wait_for_copies` needs a constant, or a capture that is `#[specialize]`d");
    };
    if is_staged(cx) {
        cx.ir.push(Statement::AwaitCopies(pending.min(MOST_PENDING.into()) as u32));
    }
    Ok(())
}

/// The end of a kernel. A copy that arrived later could land in the memory of another group.
pub(in crate::lower) fn finish_copies(cx: &Context<'_>) {
    let has_copies = cx.ir.program().values.iter().any(|value| matches!(value.op, Op::Call(Intrinsic::Staged, _)));
    if has_copies {
        cx.ir.push(Statement::AwaitCopies(0));
    }
}
