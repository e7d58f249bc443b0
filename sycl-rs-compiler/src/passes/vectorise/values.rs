//! The vector body's values. An index stays one scalar for as long as the lanes' are consecutive.

use super::{Attempt, LaneValues, Refusal, Variation, Vectoriser};
use crate::ir::{Binary, Definition, Op, Primitive, Query, ValueId};

/// A divisor of the id must be this many times the lanes, or too many items would bail out.
pub const RUNS_PER_ROW: usize = 8;

impl Vectoriser<'_> {
    pub(super) fn define(&mut self, original: ValueId) -> Attempt<()> {
        let ir = self.ir;
        let Definition { ty, lanes, op, .. } = ir.program()[original].clone();
        // A lane that the mask turns off may hold any divisor.
        let may_trap = matches!(op, Op::Binary(Binary::Div | Binary::Rem, _, divisor)
            if !ty.is_float() && self.mask.is_some() && ir.as_integer(divisor) <= Some(0));
        if lanes > 1 || op.has_effect() || may_trap {
            return Err(Refusal::Unsuitable);
        }
        let mut is_uniform = true;
        let mut is_loop_variant = false;
        op.for_each_operand(|operand| {
            is_uniform &= self.vectors.of(operand).variation == Variation::Uniform;
            is_loop_variant |= self.vectors.of(operand).is_loop_variant;
        });
        let copy = if let Op::Load(address) = &op {
            self.load(address, ty)?
        } else if is_uniform {
            let value = self.vectors.in_lane(ty, &op, 0);
            if matches!(op, Op::Not(test) if self.border_tests.contains(&self.vectors.of(test).value)) {
                self.border_tests.insert(value);
            }
            LaneValues { variation: Variation::Uniform, value, is_loop_variant }
        } else if let Some(variation) = self.consecutive(ty, &op, is_loop_variant)? {
            LaneValues { variation, value: self.vectors.in_lane(ty, &op, self.deciding_lane(&op)), is_loop_variant }
        } else {
            LaneValues {
                variation: Variation::Varying,
                value: self.vectors.in_all_lanes(ty, &op).ok_or(Refusal::Unsuitable)?,
                is_loop_variant,
            }
        };
        self.costs.has_16_bit_lanes |= copy.variation == Variation::Varying && ty.bytes() == 2;
        self.vectors.record(original, copy);
        Ok(())
    }

    /// The lane whose result stands for all. An inequality that holds there holds in every lane, so away from a border
    /// one test is enough.
    fn deciding_lane(&self, op: &Op) -> usize {
        match *op {
            Op::Binary(Binary::Lt | Binary::Le, less, _) | Op::Binary(Binary::Gt | Binary::Ge, _, less)
                if self.vectors.of(less).variation == Variation::Linear =>
            {
                self.vectors.lanes - 1
            }
            _ => 0,
        }
    }

    /// Bails out if a linear value wraps between its lanes. Otherwise they ascend, and its last lane is returned.
    fn ascending(&mut self, linear: LaneValues) -> Attempt<ValueId> {
        let last = self.vectors.lane(linear, self.vectors.lanes - 1);
        // The runs of ids are aligned, so none wraps.
        if linear.value != self.first {
            self.require(self.ir.lt(linear.value, last))?;
        }
        Ok(last)
    }

    /// How the result varies, if the first lane's result tells the others'. It may bail out to make that so.
    fn consecutive(&mut self, ty: Primitive, op: &Op, is_loop_variant: bool) -> Attempt<Option<Variation>> {
        use Variation::{Linear, Uniform};
        let ir = self.ir;
        let may_speculate = !self.has_written && !is_loop_variant;
        let is_index = !ty.is_float() && ty.bytes() >= 4;
        let variations = |a, b| (self.vectors.of(a).variation, self.vectors.of(b).variation);
        Ok(Some(match *op {
            Op::Binary(Binary::Add, a, b) if matches!(variations(a, b), (Linear, Uniform) | (Uniform, Linear)) => {
                Linear
            }
            Op::Binary(Binary::Sub, a, b) if variations(a, b) == (Linear, Uniform) => Linear,
            Op::Cast(a) | Op::Bits(a) if self.vectors.of(a).variation == Linear && is_index => {
                if ty.bytes() > ir.ty(a).bytes() {
                    if self.has_written {
                        return Ok(None);
                    }
                    self.ascending(self.vectors.of(a))?;
                }
                Linear
            }
            Op::Select(test, a, b) if self.vectors.of(test).variation == Uniform => match variations(a, b) {
                (Linear, Linear) => Linear,
                (Linear, Uniform) | (Uniform, Linear)
                    if may_speculate && self.border_tests.contains(&self.vectors.of(test).value) =>
                {
                    let test = self.vectors.of(test).value;
                    self.require(if self.vectors.of(a).variation == Linear { test } else { ir.not(test) })?;
                    Linear
                }
                _ => return Ok(None),
            },
            Op::Binary(_, a, b) | Op::Fits(_, a, b) if may_speculate => match variations(a, b) {
                (Linear, Uniform) => return self.speculate(ty, op, self.vectors.of(a), self.vectors.of(b).value, true),
                (Uniform, Linear) => {
                    return self.speculate(ty, op, self.vectors.of(b), self.vectors.of(a).value, false);
                }
                _ => return Ok(None),
            },
            _ => return Ok(None),
        }))
    }

    /// Speculates that an operation of a linear value and a uniform one treats all lanes alike, as `x < n` does unless
    /// `n` lies between the lanes. `is_left` says whether the linear one is the left operand.
    fn speculate(
        &mut self,
        ty: Primitive,
        op: &Op,
        linear: LaneValues,
        other: ValueId,
        is_left: bool,
    ) -> Attempt<Option<Variation>> {
        use Binary::{Add, Div, Eq, Ge, Gt, Le, Lt, Max, Min, Ne, Rem, Sub};
        let ir = self.ir;
        let first = linear.value;
        let other_op = ir.program()[other].op.clone();
        let is_long = ir.as_integer(other).map(|length| length >= (RUNS_PER_ROW * self.vectors.lanes) as i128);
        let is_of_launch = matches!(other_op, Op::Parameter(_) | Op::Query(Query::Range(_) | Query::Extent { .. }));
        let (variation, holds) = match *op {
            // Each of these changes its answer at most once as the value ascends.
            Op::Binary(Lt | Le | Gt | Ge, ..) => {
                self.ascending(linear)?;
                let deciding = self.deciding_lane(op);
                let [in_all, in_some] =
                    [deciding, self.vectors.lanes - 1 - deciding].map(|lane| self.vectors.in_lane(ty, op, lane));
                (Variation::Uniform, ir.or(in_all, ir.not(in_some)))
            }
            Op::Fits(Add | Sub, ..) => {
                self.ascending(linear)?;
                (
                    Variation::Uniform,
                    ir.eq(self.vectors.in_lane(ty, op, 0), self.vectors.in_lane(ty, op, self.vectors.lanes - 1)),
                )
            }
            Op::Binary(Eq | Ne, ..) => {
                let is_below = ir.lt(other, first);
                let is_above = ir.gt(other, self.ascending(linear)?);
                (Variation::Uniform, ir.or(is_below, is_above))
            }
            Op::Binary(Min, ..) if is_long != Some(false) => (Variation::Linear, ir.le(self.ascending(linear)?, other)),
            Op::Binary(Max, ..) => {
                self.ascending(linear)?;
                (Variation::Linear, ir.ge(first, other))
            }
            Op::Binary(op @ (Div | Rem), ..) if is_left && !ty.is_signed() && is_long.unwrap_or(is_of_launch) => {
                self.ascending(linear)?;
                if is_of_launch {
                    self.costs.divisors.push(other_op);
                }
                let last_rest =
                    self.vectors.lane(LaneValues { value: ir.rem(first, other), ..linear }, self.vectors.lanes - 1);
                (if op == Div { Variation::Uniform } else { Variation::Linear }, ir.lt(last_rest, other))
            }
            _ => return Ok(None),
        };
        self.require(holds)?;
        if ty == Primitive::Bool {
            self.border_tests.insert(self.vectors.in_lane(ty, op, self.deciding_lane(op)));
        }
        Ok(Some(variation))
    }
}
