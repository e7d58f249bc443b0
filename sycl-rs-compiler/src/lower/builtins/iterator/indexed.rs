//! Iterators that can give their item at any position. An adaptor is arithmetic on positions, and a consumer is one counted
//! loop, which the proof and the vectoriser see through.

use crate::ir::{Builder, Primitive, ValueId};
use crate::lower::place::Slice;
use crate::lower::value::Value;
use crate::lower::{Context, Lowered, frame, traits};
use crate::syntax::Limits;
use crate::types::RangeType;
use std::rc::Rc;

/// Wide enough for the last position of any range.
pub(super) const POSITION: Primitive = Primitive::U64;
/// The first of the numbers that are no `char`, and how many there are in a row.
const FIRST_SURROGATE: i128 = 0xd800;
const SURROGATES: i128 = 0x800;
/// No loop lives to see a 64-bit count overflow that starts below this.
const LOW_START: i128 = 1 << 32;

pub(in crate::lower) enum Indexed {
    /// Without an end it goes on for ever.
    Range {
        start: ValueId,
        end: Option<ValueId>,
        inclusive: bool,
    },
    Repeat(Value),
    Elements(Slice),
    Pieces {
        slice: Slice,
        size: ValueId,
        cut: Cut,
    },
    Adapted(Rc<Indexed>, Adaptor),
}

/// How a slice is cut into pieces.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(in crate::lower) enum Cut {
    Chunks,
    ExactChunks,
    Windows,
}

pub(in crate::lower) enum Adaptor {
    Rev,
    StepBy(ValueId),
    Skip(ValueId),
    Take(ValueId),
    Zip(Rc<Indexed>),
    Enumerate,
    Cycle,
    Each(Change),
}

/// What is done to each item.
#[derive(Clone)]
pub(in crate::lower) enum Change {
    /// From the rank of a `char` among all to the `char`.
    Chars,
    /// An open range faults at its type's greatest number, which has no successor.
    Overflow,
    Copied,
    Cloned,
    Map(Value),
    Inspect(Value),
}

impl Change {
    pub fn apply(&self, cx: &Context<'_>, item: Value) -> Lowered<Value> {
        let ir = cx.ir;
        match self {
            Self::Chars => {
                let rank = cx.memory.scalar(&item)?;
                Ok(ir.add(rank, surrogates_before(ir, rank)).into())
            }
            Self::Overflow => {
                let number = cx.memory.scalar(&item)?;
                let greatest = ir.like(number, ir.ty(number).greatest());
                cx.emitter.check(ir.ne(number, greatest), "attempt to add with overflow");
                Ok(item)
            }
            Self::Copied => super::super::copied(cx, &item),
            Self::Cloned => traits::clone(cx, &super::super::copied(cx, &item)?),
            Self::Map(closure) => frame::apply(cx, closure, vec![item]),
            Self::Inspect(closure) => {
                frame::apply(cx, closure, vec![Value::Reference(item.clone().into())])?;
                Ok(item)
            }
        }
    }
}

/// How far apart a `char` and its rank are, given either.
fn surrogates_before(ir: &Builder, letter: ValueId) -> ValueId {
    let [first, count, none] = [FIRST_SURROGATE, SURROGATES, 0].map(|number| ir.like(letter, number));
    ir.select(ir.ge(letter, first), count, none)
}

/// A length, in a form that holds even 2^64.
#[derive(Clone, Copy)]
pub(super) struct Extent {
    pub is_empty: ValueId,
    pub last: ValueId,
    /// The length itself, where that is simple.
    count: Option<ValueId>,
}

impl Extent {
    fn of(ir: &Builder, count: ValueId) -> Self {
        Self { is_empty: ir.eq(count, ir.like(count, 0)), last: ir.sub(count, ir.like(count, 1)), count: Some(count) }
    }

    fn endless(ir: &Builder) -> Self {
        Self::of(ir, ir.number(POSITION, POSITION.greatest()))
    }

    fn shorter(self, ir: &Builder, other: Self) -> Self {
        let count = self.count.zip(other.count).map(|counts| match counts {
            (endless, count) | (count, endless) if ir.as_integer(endless) == Some(POSITION.greatest()) => count,
            (a, b) => ir.min(a, b),
        });
        Self { is_empty: ir.or(self.is_empty, other.is_empty), last: ir.min(self.last, other.last), count }
    }

    /// No loop lives to see that 2^64 rounds are cut to one fewer.
    pub fn rounds(self, ir: &Builder) -> ValueId {
        self.count.unwrap_or_else(|| {
            let rounds = ir.add(ir.min(self.last, ir.number(POSITION, POSITION.greatest() - 1)), ir.like(self.last, 1));
            ir.select(self.is_empty, ir.like(rounds, 0), rounds)
        })
    }
}

impl Indexed {
    pub(super) fn of_range(cx: &Context<'_>, range: RangeType, [mut start, mut end]: [ValueId; 2]) -> Lowered<Self> {
        let ir = cx.ir;
        let is_open = range.limits == Limits::From;
        if range.holds_chars {
            if is_open {
                return cx.emitter.refuse("in a kernel, a range of `char`s needs an end");
            }
            [start, end] = [start, end].map(|letter| ir.sub(letter, surrogates_before(ir, letter)));
        }
        let plain = Self::Range { start, end: (!is_open).then_some(end), inclusive: range.limits == Limits::Inclusive };
        let is_far_from_overflow =
            range.element.bits() == 64 && ir.as_integer(start).is_some_and(|start| start < LOW_START);
        Ok(if range.holds_chars {
            Self::Adapted(Rc::new(plain), Adaptor::Each(Change::Chars))
        } else if is_open && cx.emitter.source().checks_overflow && !is_far_from_overflow {
            Self::Adapted(Rc::new(plain), Adaptor::Each(Change::Overflow))
        } else {
            plain
        })
    }

    /// Whether making an item may do something, so that one which Rust makes cannot be left out.
    pub(super) fn has_effects(&self) -> bool {
        match self {
            Self::Adapted(_, Adaptor::Each(Change::Map(_) | Change::Inspect(_) | Change::Overflow)) => true,
            Self::Adapted(inner, _) => inner.has_effects(),
            _ => false,
        }
    }

    pub(super) fn extent(&self, ir: &Builder) -> Extent {
        let position = |number| ir.number(POSITION, number);
        let (inner, adaptor) = match *self {
            Self::Range { start, end: Some(end), inclusive } => {
                let distance = ir.cast(ir.cast(ir.sub(end, start), ir.ty(start).unsigned()), POSITION);
                let is_empty = if inclusive { ir.gt(start, end) } else { ir.ge(start, end) };
                let is_count = !inclusive && !ir.ty(start).is_signed() && ir.as_integer(start) == Some(0);
                let last = ir.sub(distance, position((!inclusive).into()));
                return Extent { is_empty, last, count: is_count.then_some(distance) };
            }
            Self::Range { end: None, .. } | Self::Repeat(_) => return Extent::endless(ir),
            Self::Elements(ref slice) => return Extent::of(ir, slice.length),
            Self::Pieces { ref slice, size, cut } => {
                let whole = || ir.div(slice.length, size);
                let count = match cut {
                    Cut::ExactChunks => whole(),
                    Cut::Chunks => ir.add(whole(), ir.cast(ir.ne(ir.rem(slice.length, size), position(0)), POSITION)),
                    Cut::Windows => {
                        let overlap = ir.sub(size, position(1));
                        ir.sub(ir.max(slice.length, overlap), overlap)
                    }
                };
                return Extent::of(ir, count);
            }
            Self::Adapted(ref inner, ref adaptor) => (inner.extent(ir), adaptor),
        };
        match *adaptor {
            Adaptor::StepBy(step) => Extent { last: ir.div(inner.last, step), count: None, ..inner },
            Adaptor::Skip(count) => {
                let is_empty = ir.or(inner.is_empty, ir.gt(count, inner.last));
                Extent { is_empty, last: ir.sub(inner.last, count), count: None }
            }
            Adaptor::Take(count) => inner.shorter(ir, Extent::of(ir, count)),
            Adaptor::Zip(ref other) => inner.shorter(ir, other.extent(ir)),
            Adaptor::Cycle => Extent { is_empty: inner.is_empty, count: None, ..Extent::endless(ir) },
            Adaptor::Rev | Adaptor::Enumerate | Adaptor::Each(_) => inner,
        }
    }

    pub(super) fn item(&self, cx: &Context<'_>, at: ValueId) -> Lowered<Value> {
        let ir = cx.ir;
        let (inner, adaptor) = match *self {
            Self::Range { start, .. } => return Ok(ir.add(start, ir.cast(at, ir.ty(start))).into()),
            Self::Repeat(ref item) => return traits::clone(cx, item),
            Self::Elements(ref slice) => {
                return cx.memory.slice_element(slice, at, ValueId::TRUE).map(Value::Reference);
            }
            Self::Pieces { ref slice, size, cut } => {
                let start = if cut == Cut::Windows { at } else { ir.mul(at, size) };
                let length = if cut == Cut::Chunks { ir.min(size, ir.sub(slice.length, start)) } else { size };
                return Ok(Value::Reference(cx.memory.subslice(slice, start, length)?.into()));
            }
            Self::Adapted(ref inner, ref adaptor) => (inner, adaptor),
        };
        let inner_at = match *adaptor {
            Adaptor::Rev => ir.sub(inner.extent(ir).last, at),
            Adaptor::StepBy(step) => ir.mul(at, step),
            Adaptor::Skip(count) => ir.add(at, count),
            Adaptor::Cycle => ir.rem(at, ir.max(inner.extent(ir).rounds(ir), ir.like(at, 1))),
            _ => at,
        };
        let item = inner.item(cx, inner_at)?;
        match adaptor {
            Adaptor::Zip(other) => Ok(Value::tuple([item, other.item(cx, at)?])),
            Adaptor::Enumerate => Ok(Value::tuple([ir.cast(at, Primitive::USIZE).into(), item])),
            Adaptor::Each(change) => change.apply(cx, item),
            _ => Ok(item),
        }
    }
}
