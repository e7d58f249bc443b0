//! Collectives of whole values. The IR's own take one number, and one of SYCL's nine operations.

use super::bits::bit_cast;
use super::vector;
use crate::ir::{Class, Collective, Intrinsic, Op, Primitive, Query, Team, ValueId};
use crate::lower::value::Value;
use crate::lower::{Context, Lowered, frame};
use crate::types::Type;

/// The most that one exchange moves.
const WORD: Primitive = Primitive::U64;

/// The items of a team, all of which are here.
pub(super) struct Members<'c, 'a> {
    pub cx: &'c Context<'a>,
    pub team: Team,
}

impl Members<'_, '_> {
    pub fn own_id(&self) -> ValueId {
        self.cx.ir.query(if self.team == Team::Group { Query::LocalLinearId } else { Query::SubGroupLocalId })
    }

    pub fn count(&self) -> ValueId {
        self.cx.ir.query(if self.team == Team::Group { Query::GroupSize } else { Query::SubGroupSize })
    }

    pub fn collective(&self, kind: Collective, operands: &[ValueId]) -> ValueId {
        let Context { ir, emitter, .. } = *self.cx;
        ir.evaluate(ir.ty(operands[0]), 1, Op::Collective(self.team, kind, operands.into(), emitter.location()))
    }

    /// A shuffle or a broadcast, number by number.
    pub fn exchange(&self, kind: Collective, value: &Value, source: ValueId) -> Lowered<Value> {
        let ty = self.cx.memory.type_of(value)?;
        if ty.holds_reference() || ty.holds_accessor() {
            return self.cx.emitter.refuse("work-items cannot exchange references or accessors; exchange an index");
        }
        // An exchange costs the same for each number, however short.
        if let Some((Type::Primitive(number), length)) = ty.sequence()
            && number != Primitive::Bool
            && number.bytes() < WORD.bytes()
            && (number.bytes() * length).is_multiple_of(WORD.bytes())
        {
            let words = Type::array(Type::Primitive(WORD), number.bytes() * length / WORD.bytes());
            let exchanged = self.exchange(kind, &bit_cast(self.cx, value, &words)?, source)?;
            return bit_cast(self.cx, &exchanged, &ty);
        }
        let mut leaves = self.cx.memory.leaves(value)?.into_iter();
        let mut next = |_| leaves.next().map_or(ValueId::FALSE, |leaf| self.collective(kind, &[leaf, source]));
        Ok(Value::from_leaves(&ty, &mut next))
    }

    /// A reduction or a scan. Its arguments are the operation, a closure that applies it, the item's value and, for an
    /// exclusive scan, the first item's result.
    pub fn join(&self, name: &str, arguments: &[Value]) -> Lowered<Value> {
        let Context { ir, memory, .. } = *self.cx;
        let [operation, combine, values @ ..] = arguments else { return self.cx.emitter.mismatch("an operation") };
        if let Type::Combiner(by) = memory.type_of(operation)?
            && matches!(memory.type_of(&values[0])?, Type::Primitive(_) | Type::Vector(..))
        {
            let kind = match name {
                "reduce_by" => Collective::Reduce(by),
                "inclusive_scan_by" => Collective::InclusiveScan(by),
                _ => Collective::ExclusiveScan(by),
            };
            return vector::lanewise(self.cx, values, |lanes| {
                let operands: Vec<_> = lanes.iter().map(|lane| memory.scalar(lane)).collect::<Lowered<_>>()?;
                Ok(self.collective(kind, &operands).into())
            });
        }
        let scanned = self.scan(&values[0], combine)?;
        match name {
            "reduce_by" => self.exchange(Collective::Broadcast, &scanned, ir.sub(self.count(), ir.usize(1))),
            "inclusive_scan_by" => Ok(scanned),
            _ => {
                let (exists, earlier) = self.earlier(&scanned, ir.usize(1))?;
                self.cx.joins.branch(exists, |exists| Ok(if exists { &earlier } else { &values[1] }.clone()))
            }
        }
    }

    /// Whether there is an item `gap` before this one, and its value.
    fn earlier(&self, value: &Value, gap: ValueId) -> Lowered<(ValueId, Value)> {
        let ir = self.cx.ir;
        let own = self.own_id();
        let exists = ir.le(gap, own);
        Ok((exists, self.exchange(Collective::Shuffle, value, ir.select(exists, ir.sub(own, gap), own))?))
    }

    /// The inclusive scan, by doubling: after `n` rounds, an item has joined the 2^n values that end with its own.
    fn scan(&self, value: &Value, combine: &Value) -> Lowered<Value> {
        let Context { ir, emitter, memory, .. } = *self.cx;
        let rounds = match self.team {
            Team::Group => {
                let last = ir.sub(self.count(), ir.usize(1));
                ir.sub(ir.usize(8 * ir.ty(last).bytes()), ir.call(Intrinsic::Clz, &[last]))
            }
            Team::SubGroup => {
                let size = ir.program().options.sub_group_size;
                ir.usize(size.ilog2() as usize)
            }
        };
        let joined = memory.allocate("joined", &memory.type_of(value)?, Class::Private)?;
        memory.store(&joined, value)?;
        emitter.repeat_until(rounds, |round| {
            let own = memory.load(&joined)?;
            let (exists, earlier) = self.earlier(&own, ir.shl(ir.usize(1), round))?;
            emitter.emit_if(exists, || memory.store(&joined, &frame::apply(self.cx, combine, vec![earlier, own])?))
        })?;
        memory.load(&joined)
    }
}
