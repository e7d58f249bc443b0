//! Iterators over ranges and arrays.
//!
//! Every such iterator can give its item at any position, so an adaptor is arithmetic on positions and a consumer is
//! one counted loop. An adaptor that skips positions would also skip the calls of an earlier `map` or `filter`, which
//! Rust makes; that order is refused.

use super::place::Place;
use super::value::Value;
use super::{Lowered, Lowering};
use crate::ir::{Label, Primitive, Unroll, ValueId};
use crate::syntax::{Node, Operator};
use crate::types::Type;
use std::rc::Rc;

/// Wide enough for the last position of any range.
const POSITION: Primitive = Primitive::U64;
/// The first of the numbers that are no `char`, and how many there are in a row.
const FIRST_SURROGATE: i128 = 0xd800;
const SURROGATES: i128 = 0x800;

pub(super) enum Sequence {
    Range {
        start: ValueId,
        end: ValueId,
        inclusive: bool,
    },
    /// `borrowed` says whether items are references, and whether those are mutable.
    Elements {
        array: Place,
        length: usize,
        borrowed: Option<bool>,
    },
    Adapted(Rc<Sequence>, Adaptor),
}

pub(super) enum Adaptor {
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

type Consumer<'c, 'b> = dyn FnMut(&mut Lowering<'b>, Value) -> Lowered<()> + 'c;

impl Sequence {
    fn has(&self, test: fn(&Adaptor) -> bool) -> bool {
        matches!(self, Self::Adapted(inner, adaptor) if test(adaptor) || inner.has(test))
    }
}

impl<'b> Lowering<'b> {
    pub(super) fn range(
        &mut self,
        ends: [&'static Node; 2],
        inclusive: bool,
        holds_chars: Option<u32>,
    ) -> Lowered<Value> {
        let (ir, start, end) = (self.ir, self.scalar_of(ends[0])?, self.scalar_of(ends[1])?);
        let holds_chars = holds_chars.map_or(Ok(ValueId::FALSE.into()), |fact| self.constant_fact(fact))?;
        Ok(Value::Iterator(Rc::new(if self.scalar(&holds_chars)? == ValueId::TRUE {
            let [start, end] = [start, end].map(|letter| ir.sub(letter, self.surrogates_before(letter)));
            Sequence::Adapted(Rc::new(Sequence::Range { start, end, inclusive }), Adaptor::Chars)
        } else {
            Sequence::Range { start, end, inclusive }
        })))
    }

    /// How far apart a `char` and its rank are, given either.
    fn surrogates_before(&self, letter: ValueId) -> ValueId {
        let [first, count, none] = [FIRST_SURROGATE, SURROGATES, 0].map(|number| self.ir.like(letter, number));
        self.ir.select(self.ir.ge(letter, first), count, none)
    }

    /// `IntoIterator::into_iter`.
    pub(super) fn sequence(&mut self, source: Value) -> Lowered<Rc<Sequence>> {
        if let Value::Iterator(sequence) = source {
            return Ok(sequence);
        }
        let (target, borrowed) = Place::from(source).followed();
        match self.type_at(&target) {
            Ok(Type::Array(..)) => self.elements(&target, borrowed),
            _ => self.refuse("a kernel iterates over ranges and arrays, and takes an iterator by value"),
        }
    }

    pub(super) fn elements(&mut self, array: &Place, borrowed: Option<bool>) -> Lowered<Rc<Sequence>> {
        let array = match array {
            Place::Value(value) => self.spill("elements", value)?.frozen(),
            stored => stored.clone(),
        };
        Ok(Rc::new(Sequence::Elements { length: self.part_count(&array)?, array, borrowed }))
    }

    fn extent(&self, sequence: &Sequence) -> Extent {
        let ir = self.ir;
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
            Sequence::Adapted(ref inner, ref adaptor) => (self.extent(inner), adaptor),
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
            Adaptor::Zip(ref other) => shorter(self.extent(other)),
            _ => inner,
        }
    }

    /// Hands `consume` the item at a position, unless a filter drops it.
    fn visit(&mut self, sequence: &Sequence, at: ValueId, consume: &mut Consumer<'_, 'b>) -> Lowered<()> {
        let ir = self.ir;
        let (inner, adaptor) = match sequence {
            Sequence::Range { start, .. } => return consume(self, ir.add(*start, ir.cast(at, ir.ty(*start))).into()),
            Sequence::Elements { array, borrowed, .. } => {
                let place = self.element_at(array, ir.cast(at, Primitive::USIZE), ValueId::TRUE)?;
                let item = match *borrowed {
                    Some(mutable) => Value::Reference { place, mutable },
                    None => self.load(&place)?,
                };
                return consume(self, item);
            }
            Sequence::Adapted(inner, adaptor) => (inner, adaptor),
        };
        let inner_at = match *adaptor {
            Adaptor::Rev => ir.sub(self.extent(inner).last, at),
            Adaptor::StepBy(step) => ir.mul(at, step),
            Adaptor::Skip(count) => ir.add(at, count),
            _ => at,
        };
        self.visit(inner, inner_at, &mut |this, item| match adaptor {
            Adaptor::Zip(other) => {
                this.visit(other, at, &mut |this, second| consume(this, Value::tuple([item.clone(), second])))
            }
            Adaptor::Chars => {
                let rank = this.scalar(&item)?;
                consume(this, ir.add(rank, this.surrogates_before(rank)).into())
            }
            Adaptor::Enumerate => consume(this, Value::tuple([ir.cast(at, Primitive::USIZE).into(), item])),
            Adaptor::Copied => this.pointee(item).and_then(|item| consume(this, item)),
            Adaptor::Map(closure) => this.apply(closure, vec![item]).and_then(|item| consume(this, item)),
            Adaptor::Filter(closure) => {
                let kept = this.predicate(closure, Value::Reference { place: item.clone().into(), mutable: false })?;
                this.when(kept, |this| consume(this, item))
            }
            _ => consume(this, item),
        })
    }

    pub(super) fn iterate(
        &mut self,
        sequence: &Sequence,
        exit: Label,
        unroll: Unroll,
        consume: &mut Consumer<'_, 'b>,
    ) -> Lowered<()> {
        let ir = self.ir;
        if let Sequence::Range { start, end, inclusive: false } = *sequence {
            return self.count(exit, [start, end], unroll, |this, counter| consume(this, counter.into()));
        }
        let Extent { is_empty, last } = self.extent(sequence);
        let zero = ir.number(POSITION, 0);
        // No loop lives to see that 2^64 rounds are cut to one fewer.
        let rounds = ir.add(ir.min(last, ir.number(POSITION, POSITION.greatest() - 1)), ir.like(last, 1));
        self.count(exit, [zero, ir.select(is_empty, zero, rounds)], unroll, |this, at| {
            this.visit(sequence, at, consume)
        })
    }

    /// Runs `step` on each item with a variable that starts as `initial`, and returns what that holds at the end.
    fn accumulate(
        &mut self,
        sequence: &Sequence,
        initial: &Value,
        mut step: impl FnMut(&mut Self, Value, Value, Label) -> Lowered<Value>,
    ) -> Lowered<Value> {
        let (total, exit) = (self.spill("total", initial)?, self.new_exit());
        self.iterate(sequence, exit, Unroll::Auto, &mut |this, item| {
            let so_far = this.load(&total)?;
            step(this, so_far, item, exit).and_then(|next| this.store(&total, &next))
        })?;
        self.load(&total)
    }

    /// The position of the first item for which the closure gives `wanted`, as an `Option`.
    fn search(&mut self, sequence: &Sequence, closure: &Value, wanted: bool) -> Lowered<(ValueId, Value)> {
        let ir = self.ir;
        let found = ir.cell("found", ValueId::FALSE);
        let position = self.accumulate(sequence, &ir.usize(0).into(), |this, position, item, exit| {
            let holds = this.predicate(closure, item)?;
            this.when(if wanted { holds } else { ir.not(holds) }, |this| {
                ir.set(found, ValueId::TRUE);
                this.leave(exit, &Value::unit())
            })?;
            Ok(ir.add(this.scalar(&position)?, ir.usize(1)).into())
        })?;
        Ok((ir.get(found), position))
    }

    pub(super) fn iterator_method(
        &mut self,
        name: &str,
        ty: &Type,
        sequence: &Rc<Sequence>,
        arguments: &[Value],
    ) -> Lowered<Value> {
        let ir = self.ir;
        match (name, ty) {
            ("into_iter", _) => Ok(Value::Iterator(sequence.clone())),
            ("sum" | "product", &Type::Primitive(ty)) => {
                let (operator, initial) = match name {
                    "product" => (Operator::Mul, ir.number(ty, 1)),
                    _ => (Operator::Add, if ty.is_float() { ir.real(ty, -0.0) } else { ir.number(ty, 0) }),
                };
                self.accumulate(sequence, &initial.into(), |this, total, item, _| {
                    this.operate(operator, &[total, item])
                })
            }
            ("count", _) => self.accumulate(sequence, &ir.usize(0).into(), |this, count, _, _| {
                Ok(ir.add(this.scalar(&count)?, ir.usize(1)).into())
            }),
            ("fold", _) => self.accumulate(sequence, &arguments[0], |this, total, item, _| {
                this.apply(&arguments[1], vec![total, item])
            }),
            ("for_each", _) => {
                self.accumulate(sequence, &Value::unit(), |this, _, item, _| this.apply(&arguments[0], vec![item]))
            }
            ("min" | "max", _) => {
                // Of equal items, std takes the first for `min` and the last for `max`.
                let beats = if name == "min" { Operator::Lt } else { Operator::Ge };
                self.accumulate(sequence, &Value::option(ValueId::FALSE, self.zeroed(ty)), |this, best, item, _| {
                    let (parts, item) = (this.parts(&best)?, this.pointee(item)?);
                    let wins = this.operate(beats, &[item.clone(), parts[1].clone()])?;
                    let wins = ir.or(ir.not(this.scalar(&parts[0])?), this.scalar(&wins)?);
                    this.branch(wins, |_, wins| {
                        Ok(if wins { Value::option(ValueId::TRUE, item.clone()) } else { best.clone() })
                    })
                })
            }
            ("any", _) => Ok(self.search(sequence, &arguments[0], true)?.0.into()),
            ("all", _) => Ok(ir.not(self.search(sequence, &arguments[0], false)?.0).into()),
            ("position", _) => self.search(sequence, &arguments[0], true).map(|(found, at)| Value::option(found, at)),
            ("contains", _) => {
                let Sequence::Range { start, end, inclusive } = **sequence else { return self.unknown(name) };
                let value = self.scalar(&arguments[0])?;
                Ok(ir.and(ir.ge(value, start), if inclusive { ir.le(value, end) } else { ir.lt(value, end) }).into())
            }
            _ => self
                .adapt(name, sequence, arguments)
                .map(|adaptor| Value::Iterator(Rc::new(Sequence::Adapted(sequence.clone(), adaptor)))),
        }
    }

    fn adapt(&mut self, name: &str, sequence: &Sequence, arguments: &[Value]) -> Lowered<Adaptor> {
        let ir = self.ir;
        let calls = |adaptor: &Adaptor| matches!(adaptor, Adaptor::Map(_) | Adaptor::Filter(_));
        let count = |this: &mut Self| Ok(ir.cast(this.scalar(&arguments[0])?, POSITION));
        let adaptor = match name {
            "rev" => Adaptor::Rev,
            "enumerate" => Adaptor::Enumerate,
            "copied" | "cloned" => Adaptor::Copied,
            "map" => Adaptor::Map(arguments[0].clone()),
            "filter" => Adaptor::Filter(arguments[0].clone()),
            "skip" => Adaptor::Skip(count(self)?),
            "take" => Adaptor::Take(count(self)?),
            "zip" => Adaptor::Zip(self.sequence(arguments[0].clone())?),
            "step_by" => {
                let step = count(self)?;
                let valid = self.check(ir.ne(step, ir.like(step, 0)), "assertion failed: step != 0");
                Adaptor::StepBy(ir.select(valid, step, ir.like(step, 1)))
            }
            _ => return self.unknown(name),
        };
        let misplaced = match &adaptor {
            Adaptor::Zip(other) => sequence.has(calls) || other.has(calls),
            Adaptor::StepBy(_) | Adaptor::Skip(_) | Adaptor::Take(_) => sequence.has(calls),
            Adaptor::Enumerate => sequence.has(|adaptor| matches!(adaptor, Adaptor::Filter(_))),
            _ => false,
        };
        if misplaced {
            return self.refuse(format_args!("in a kernel, `{name}` must come before `map` and `filter`"));
        }
        Ok(adaptor)
    }
}
