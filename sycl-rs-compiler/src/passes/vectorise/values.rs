//! The vector body's values. An index stays one scalar for as long as the lanes' are consecutive.

use super::{Attempt, LaneValues, Refusal, Variation, Vectoriser};
use crate::ir::{Binary, Definition, Intrinsic, Op, Operands, Primitive, Query, ValueId};

/// A divisor of the id must be this many times the lanes, or too many items would bail out.
pub const RUNS_PER_ROW: usize = 8;

impl Vectoriser<'_> {
    pub(super) fn lane_type(ty: Primitive) -> Primitive {
        if ty == Primitive::Bool { Primitive::I32 } else { ty }
    }

    /// The counterpart of a value of the scalar body. One from outside the body is the same in all lanes.
    pub(super) fn of(&self, value: ValueId) -> LaneValues {
        self.values.get(&value).copied().unwrap_or(LaneValues {
            variation: Variation::Uniform,
            value,
            is_loop_variant: false,
        })
    }

    /// Makes `copy` the counterpart of a value of the scalar body, whose name it takes.
    pub(super) fn record(&mut self, original: ValueId, copy: LaneValues) {
        let mut program = self.ir.program_mut();
        program[copy.value].name = program[copy.value].name.take().or(program[original].name.clone());
        self.values.insert(original, copy);
    }

    pub(super) fn lanewise(&self, ty: Primitive, op: Op) -> ValueId {
        self.ir.evaluate(ty, self.lanes, op)
    }

    /// A vector of a part for each lane, or of one part for all.
    pub(super) fn pack(&self, parts: Operands) -> ValueId {
        let ir = self.ir;
        let ty = ir.ty(parts[0]);
        let as_lane = |part| match ty {
            Primitive::Bool => ir.select(part, ir.number(Primitive::I32, -1), ir.number(Primitive::I32, 0)),
            _ => part,
        };
        self.lanewise(Self::lane_type(ty), Op::Pack(parts.into_iter().map(as_lane).collect()))
    }

    pub(super) fn splat(&self, scalar: ValueId) -> ValueId {
        self.pack(Operands::from_elem(scalar, 1))
    }

    pub(super) fn choose(&self, mask: ValueId, a: ValueId, b: ValueId) -> ValueId {
        self.lanewise(self.ir.ty(a), Op::Select(mask, a, b))
    }

    fn pairwise(&self, op: Binary, a: ValueId, b: ValueId) -> ValueId {
        self.lanewise(if op.compares() { Primitive::I32 } else { self.ir.ty(a) }, Op::Binary(op, a, b))
    }

    pub(super) fn vector(&self, values: LaneValues) -> ValueId {
        match values.variation {
            Variation::Uniform => self.splat(values.value),
            Variation::Linear => {
                let numbers = self.pack((0..self.lanes).map(|lane| self.ir.like(values.value, lane as i128)).collect());
                self.pairwise(Binary::Add, self.splat(values.value), numbers)
            }
            Variation::Varying => values.value,
        }
    }

    /// One lane of a number.
    pub(super) fn lane(&self, values: LaneValues, lane: usize) -> ValueId {
        match values.variation {
            Variation::Uniform => values.value,
            Variation::Linear => self.ir.add(values.value, self.ir.like(values.value, lane as i128)),
            Variation::Varying => self.ir.pure(self.ir.ty(values.value), Op::Lane(values.value, lane)),
        }
    }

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
            is_uniform &= self.of(operand).variation == Variation::Uniform;
            is_loop_variant |= self.of(operand).is_loop_variant;
        });
        let copy = if let Op::Load(address) = &op {
            self.load(address, ty)?
        } else if is_uniform {
            let value = self.in_lane(ty, &op, 0);
            if matches!(op, Op::Not(test) if self.border_tests.contains(&self.of(test).value)) {
                self.border_tests.insert(value);
            }
            LaneValues { variation: Variation::Uniform, value, is_loop_variant }
        } else if let Some(variation) = self.consecutive(ty, &op, is_loop_variant)? {
            LaneValues { variation, value: self.in_lane(ty, &op, self.deciding_lane(&op)), is_loop_variant }
        } else {
            LaneValues { variation: Variation::Varying, value: self.in_all_lanes(ty, &op)?, is_loop_variant }
        };
        self.costs.has_16_bit_lanes |= copy.variation == Variation::Varying && ty.bytes() == 2;
        self.record(original, copy);
        Ok(())
    }

    fn in_lane(&self, ty: Primitive, op: &Op, lane: usize) -> ValueId {
        let mut op = op.clone();
        op.rewrite(&|operand| self.lane(self.of(operand), lane));
        self.ir.pure(ty, op)
    }

    /// The lane whose result stands for all. An inequality that holds there holds in every lane, so away from a border
    /// one test is enough.
    fn deciding_lane(&self, op: &Op) -> usize {
        match *op {
            Op::Binary(Binary::Lt | Binary::Le, less, _) | Op::Binary(Binary::Gt | Binary::Ge, _, less)
                if self.of(less).variation == Variation::Linear =>
            {
                self.lanes - 1
            }
            _ => 0,
        }
    }

    /// Bails out if a linear value wraps between its lanes. Otherwise they ascend, and its last lane is returned.
    fn ascending(&mut self, linear: LaneValues) -> Attempt<ValueId> {
        let last = self.lane(linear, self.lanes - 1);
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
        let variations = |a, b| (self.of(a).variation, self.of(b).variation);
        Ok(Some(match *op {
            Op::Binary(Binary::Add, a, b) if matches!(variations(a, b), (Linear, Uniform) | (Uniform, Linear)) => {
                Linear
            }
            Op::Binary(Binary::Sub, a, b) if variations(a, b) == (Linear, Uniform) => Linear,
            Op::Cast(a) | Op::Bits(a) if self.of(a).variation == Linear && is_index => {
                if ty.bytes() > ir.ty(a).bytes() {
                    if self.has_written {
                        return Ok(None);
                    }
                    self.ascending(self.of(a))?;
                }
                Linear
            }
            Op::Select(test, a, b) if self.of(test).variation == Uniform => match variations(a, b) {
                (Linear, Linear) => Linear,
                (Linear, Uniform) | (Uniform, Linear)
                    if may_speculate && self.border_tests.contains(&self.of(test).value) =>
                {
                    let test = self.of(test).value;
                    self.require(if self.of(a).variation == Linear { test } else { ir.not(test) })?;
                    Linear
                }
                _ => return Ok(None),
            },
            Op::Binary(_, a, b) | Op::Fits(_, a, b) if may_speculate => match variations(a, b) {
                (Linear, Uniform) => return self.speculate(ty, op, self.of(a), self.of(b).value, true),
                (Uniform, Linear) => return self.speculate(ty, op, self.of(b), self.of(a).value, false),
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
        let is_long = ir.as_integer(other).map(|length| length >= (RUNS_PER_ROW * self.lanes) as i128);
        let is_of_launch = matches!(other_op, Op::Parameter(_) | Op::Query(Query::Range(_) | Query::Extent { .. }));
        let (variation, holds) = match *op {
            // Each of these changes its answer at most once as the value ascends.
            Op::Binary(Lt | Le | Gt | Ge, ..) => {
                self.ascending(linear)?;
                let deciding = self.deciding_lane(op);
                let [in_all, in_some] = [deciding, self.lanes - 1 - deciding].map(|lane| self.in_lane(ty, op, lane));
                (Variation::Uniform, ir.or(in_all, ir.not(in_some)))
            }
            Op::Fits(Add | Sub, ..) => {
                self.ascending(linear)?;
                (Variation::Uniform, ir.eq(self.in_lane(ty, op, 0), self.in_lane(ty, op, self.lanes - 1)))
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
                let last_rest = self.lane(LaneValues { value: ir.rem(first, other), ..linear }, self.lanes - 1);
                (if op == Div { Variation::Uniform } else { Variation::Linear }, ir.lt(last_rest, other))
            }
            _ => return Ok(None),
        };
        self.require(holds)?;
        if ty == Primitive::Bool {
            self.border_tests.insert(self.in_lane(ty, op, self.deciding_lane(op)));
        }
        Ok(Some(variation))
    }

    fn in_all_lanes(&self, ty: Primitive, op: &Op) -> Attempt<ValueId> {
        use Binary::{Ge, Gt, Le, Lt, Max, Min, Ne, Or};
        let ir = self.ir;
        let vector = |value| self.vector(self.of(value));
        let number = |number| self.splat(ir.number(ty, number));
        Ok(match *op {
            Op::Cast(a) if ir.ty(a) == Primitive::Bool => self.choose(vector(a), number(1), number(0)),
            Op::Binary(op @ (Min | Max), a, b) if ty.is_float() => {
                let a = vector(a);
                let b = vector(b);
                let wins = self.pairwise(if op == Min { Lt } else { Gt }, a, b);
                self.choose(self.pairwise(Or, wins, self.pairwise(Ne, b, b)), a, b)
            }
            Op::Fits(op, a, b) => self.fits_in_all_lanes(op, vector(a), vector(b)),
            // A true lane is -1, which would order below a false one.
            Op::Binary(Lt | Le | Gt | Ge | Min | Max, a, _) if ir.ty(a) == Primitive::Bool => {
                return Err(Refusal::Unsuitable);
            }
            Op::Cast(_) | Op::Bits(_) if ty == Primitive::Bool => return Err(Refusal::Unsuitable),
            Op::Call(intrinsic, _) if !intrinsic.has_vector_form() => return Err(Refusal::Unsuitable),
            Op::Not(_) | Op::Negate(_) | Op::Binary(..) | Op::Cast(_) | Op::Bits(_) | Op::Select(..) | Op::Call(..) => {
                let mut op = op.clone();
                op.rewrite(&vector);
                self.lanewise(Self::lane_type(ty), op)
            }
            _ => return Err(Refusal::Unsuitable),
        })
    }

    /// The mask of the lanes in which an addition, a subtraction or a multiplication does not overflow.
    fn fits_in_all_lanes(&self, op: Binary, a: ValueId, b: ValueId) -> ValueId {
        use Binary::{Add, Eq, Ge, Gt, Le, Lt, Shr, Sub};
        let ty = self.ir.ty(a);
        let wrapped = self.pairwise(op, a, b);
        let number = |number| self.splat(self.ir.number(ty, number));
        let upper_half = || self.lanewise(ty, Op::Call(Intrinsic::MulHi, [a, b][..].into()));
        let has_sign_of_b =
            |moved| self.pairwise(Eq, self.pairwise(moved, wrapped, a), self.pairwise(Lt, b, number(0)));
        match (op, ty.is_signed()) {
            (Add, false) => self.pairwise(Ge, wrapped, a),
            (Sub, false) => self.pairwise(Le, wrapped, a),
            (Add, true) => has_sign_of_b(Lt),
            (Sub, true) => has_sign_of_b(Gt),
            (_, false) => self.pairwise(Eq, upper_half(), number(0)),
            (_, true) => self.pairwise(Eq, upper_half(), self.pairwise(Shr, wrapped, number((ty.bits() - 1).into()))),
        }
    }
}
