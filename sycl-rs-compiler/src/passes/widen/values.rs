//! The wide copy's values. An index stays one scalar for as long as the lanes' are consecutive.

use super::{Kind, Stop, Wide, Widened, Widener};
use crate::ir::{Binary, Intrinsic, Op, Operands, Primitive, Query, ValueId};

/// A divisor of the id must be this many times the lanes, or too many items would give up.
pub const RUNS_PER_ROW: usize = 8;

impl Widener<'_> {
    pub(super) fn lane_type(ty: Primitive) -> Primitive {
        if ty == Primitive::Bool { Primitive::I32 } else { ty }
    }

    /// What the copy has for a value of the original. One from outside the body is the same in all lanes.
    pub(super) fn of(&self, value: ValueId) -> Wide {
        self.values.get(&value).copied().unwrap_or(Wide { kind: Kind::Uniform, value, roams: false })
    }

    pub(super) fn name(&mut self, original: ValueId, copy: Wide) {
        let mut program = self.ir.program_mut();
        program[copy.value].name = program[copy.value].name.take().or(program[original].name.clone());
        self.values.insert(original, copy);
    }

    pub(super) fn lanewise(&self, ty: Primitive, op: Op) -> ValueId {
        self.ir.evaluate(ty, self.lanes, op)
    }

    /// A vector of a part for each lane, or of one part for all.
    pub(super) fn pack(&self, parts: Operands) -> ValueId {
        let (ir, ty) = (self.ir, self.ir.ty(parts[0]));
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

    pub(super) fn vector(&self, wide: Wide) -> ValueId {
        match wide.kind {
            Kind::Uniform => self.splat(wide.value),
            Kind::Linear => {
                let numbers = self.pack((0..self.lanes).map(|lane| self.ir.like(wide.value, lane as i128)).collect());
                self.pairwise(Binary::Add, self.splat(wide.value), numbers)
            }
            Kind::Varying => wide.value,
        }
    }

    /// One lane of a number.
    pub(super) fn lane(&self, wide: Wide, lane: usize) -> ValueId {
        match wide.kind {
            Kind::Uniform => wide.value,
            Kind::Linear => self.ir.add(wide.value, self.ir.like(wide.value, lane as i128)),
            Kind::Varying => self.ir.pure(self.ir.ty(wide.value), Op::Lane(wide.value, lane)),
        }
    }

    pub(super) fn define(&mut self, original: ValueId) -> Widened<()> {
        let ir = self.ir;
        let definition = ir.program()[original].clone();
        let (ty, op) = (definition.ty, definition.op);
        // A lane that the mask turns off may hold any divisor.
        let may_trap = matches!(op, Op::Binary(Binary::Div | Binary::Rem, _, divisor)
            if !ty.is_float() && self.mask.is_some() && ir.as_integer(divisor) <= Some(0));
        if definition.lanes > 1 || op.has_effect() || may_trap {
            return Err(Stop::Unsuitable);
        }
        let (mut is_uniform, mut roams) = (true, false);
        op.for_each_operand(|operand| {
            is_uniform &= self.of(operand).kind == Kind::Uniform;
            roams |= self.of(operand).roams;
        });
        let copy = if let Op::Load(address) = &op {
            self.load(address, ty)?
        } else if is_uniform {
            let value = self.in_lane(ty, &op, 0);
            if matches!(op, Op::Not(test) if self.border_tests.contains(&self.of(test).value)) {
                self.border_tests.insert(value);
            }
            Wide { kind: Kind::Uniform, value, roams }
        } else if let Some(kind) = self.consecutive(ty, &op, roams)? {
            Wide { kind, value: self.in_lane(ty, &op, self.deciding_lane(&op)), roams }
        } else {
            Wide { kind: Kind::Varying, value: self.in_all_lanes(ty, &op)?, roams }
        };
        self.survey.has_16_bit_lanes |= copy.kind == Kind::Varying && ty.bytes() == 2;
        self.name(original, copy);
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
                if self.of(less).kind == Kind::Linear =>
            {
                self.lanes - 1
            }
            _ => 0,
        }
    }

    /// Gives up if a linear value wraps between its lanes. Otherwise they ascend, and its last lane is returned.
    fn ascending(&mut self, linear: Wide) -> Widened<ValueId> {
        let last = self.lane(linear, self.lanes - 1);
        // The runs of ids are aligned, so none wraps.
        if linear.value != self.first {
            self.require(self.ir.lt(linear.value, last))?;
        }
        Ok(last)
    }

    /// The kind of the result, if the first lane's result tells the others'. It may give up to make that so.
    fn consecutive(&mut self, ty: Primitive, op: &Op, roams: bool) -> Widened<Option<Kind>> {
        use Kind::{Linear, Uniform};
        let (ir, may_bet) = (self.ir, !self.has_written && !roams);
        let is_index = !ty.is_float() && ty.bytes() >= 4;
        let kinds = |a, b| (self.of(a).kind, self.of(b).kind);
        Ok(Some(match *op {
            Op::Binary(Binary::Add, a, b) if matches!(kinds(a, b), (Linear, Uniform) | (Uniform, Linear)) => Linear,
            Op::Binary(Binary::Sub, a, b) if kinds(a, b) == (Linear, Uniform) => Linear,
            Op::Cast(a) | Op::Bits(a) if self.of(a).kind == Linear && is_index => {
                if ty.bytes() > ir.ty(a).bytes() {
                    if self.has_written {
                        return Ok(None);
                    }
                    self.ascending(self.of(a))?;
                }
                Linear
            }
            Op::Select(test, a, b) if self.of(test).kind == Uniform => match kinds(a, b) {
                (Linear, Linear) => Linear,
                (Linear, Uniform) | (Uniform, Linear)
                    if may_bet && self.border_tests.contains(&self.of(test).value) =>
                {
                    let test = self.of(test).value;
                    self.require(if self.of(a).kind == Linear { test } else { ir.not(test) })?;
                    Linear
                }
                _ => return Ok(None),
            },
            Op::Binary(_, a, b) | Op::Fits(_, a, b) if may_bet => match kinds(a, b) {
                (Linear, Uniform) => return self.bet(ty, op, self.of(a), self.of(b).value, true),
                (Uniform, Linear) => return self.bet(ty, op, self.of(b), self.of(a).value, false),
                _ => return Ok(None),
            },
            _ => return Ok(None),
        }))
    }

    /// An operation of a linear value and a uniform one that treats all lanes alike, except at a border.
    fn bet(&mut self, ty: Primitive, op: &Op, linear: Wide, other: ValueId, is_left: bool) -> Widened<Option<Kind>> {
        use Binary::{Add, Div, Eq, Ge, Gt, Le, Lt, Max, Min, Ne, Rem, Sub};
        let (ir, first) = (self.ir, linear.value);
        let other_op = ir.program()[other].op.clone();
        let is_long = ir.as_integer(other).map(|length| length >= (RUNS_PER_ROW * self.lanes) as i128);
        let is_of_launch = matches!(other_op, Op::Parameter(_) | Op::Query(Query::Range(_) | Query::Extent { .. }));
        let (kind, holds) = match *op {
            // Each of these changes its answer at most once as the value ascends.
            Op::Binary(Lt | Le | Gt | Ge, ..) => {
                self.ascending(linear)?;
                let deciding = self.deciding_lane(op);
                let [in_all, in_some] = [deciding, self.lanes - 1 - deciding].map(|lane| self.in_lane(ty, op, lane));
                (Kind::Uniform, ir.or(in_all, ir.not(in_some)))
            }
            Op::Fits(Add | Sub, ..) => {
                self.ascending(linear)?;
                (Kind::Uniform, ir.eq(self.in_lane(ty, op, 0), self.in_lane(ty, op, self.lanes - 1)))
            }
            Op::Binary(Eq | Ne, ..) => {
                (Kind::Uniform, ir.or(ir.lt(other, first), ir.gt(other, self.ascending(linear)?)))
            }
            Op::Binary(Min, ..) if is_long != Some(false) => (Kind::Linear, ir.le(self.ascending(linear)?, other)),
            Op::Binary(Max, ..) => (Kind::Linear, self.ascending(linear).map(|_| ir.ge(first, other))?),
            Op::Binary(op @ (Div | Rem), ..) if is_left && !ty.is_signed() && is_long.unwrap_or(is_of_launch) => {
                self.ascending(linear)?;
                self.survey.divisors.extend(is_of_launch.then_some(other_op));
                let last_rest = self.lane(Wide { value: ir.rem(first, other), ..linear }, self.lanes - 1);
                (if op == Div { Kind::Uniform } else { Kind::Linear }, ir.lt(last_rest, other))
            }
            _ => return Ok(None),
        };
        self.require(holds)?;
        if ty == Primitive::Bool {
            self.border_tests.insert(self.in_lane(ty, op, self.deciding_lane(op)));
        }
        Ok(Some(kind))
    }

    fn in_all_lanes(&self, ty: Primitive, op: &Op) -> Widened<ValueId> {
        use Binary::{Eq, Ge, Gt, Le, Lt, Max, Min, Ne, Or};
        let ir = self.ir;
        let vector = |value| self.vector(self.of(value));
        let number = |number| self.splat(ir.number(ty, number));
        Ok(match *op {
            Op::Cast(a) if ir.ty(a) == Primitive::Bool => self.choose(vector(a), number(1), number(0)),
            Op::Binary(op @ (Min | Max), a, b) if ty.is_float() => {
                let (a, b) = (vector(a), vector(b));
                let wins = self.pairwise(if op == Min { Lt } else { Gt }, a, b);
                self.choose(self.pairwise(Or, wins, self.pairwise(Ne, b, b)), a, b)
            }
            Op::Fits(op, a, b) => {
                let (ty, a, b) = (ir.ty(a), vector(a), vector(b));
                let (wrapped, number) = (self.pairwise(op, a, b), |number| self.splat(ir.number(ty, number)));
                let high = || self.lanewise(ty, Op::Call(Intrinsic::MulHi, [a, b][..].into()));
                let has_sign_of_b =
                    |moved| self.pairwise(Eq, self.pairwise(moved, wrapped, a), self.pairwise(Lt, b, number(0)));
                match (op, ty.is_signed()) {
                    (Binary::Add, false) => self.pairwise(Ge, wrapped, a),
                    (Binary::Sub, false) => self.pairwise(Le, wrapped, a),
                    (Binary::Add, true) => has_sign_of_b(Lt),
                    (Binary::Sub, true) => has_sign_of_b(Gt),
                    (_, false) => self.pairwise(Eq, high(), number(0)),
                    (_, true) => {
                        self.pairwise(Eq, high(), self.pairwise(Binary::Shr, wrapped, number((ty.bits() - 1).into())))
                    }
                }
            }
            // A true lane is -1, which would order below a false one.
            Op::Binary(Lt | Le | Gt | Ge | Min | Max, a, _) if ir.ty(a) == Primitive::Bool => {
                return Err(Stop::Unsuitable);
            }
            Op::Cast(_) | Op::Bits(_) if ty == Primitive::Bool => return Err(Stop::Unsuitable),
            Op::Call(intrinsic, _) if !intrinsic.has_vector_form() => return Err(Stop::Unsuitable),
            Op::Not(_) | Op::Negate(_) | Op::Binary(..) | Op::Cast(_) | Op::Bits(_) | Op::Select(..) | Op::Call(..) => {
                let mut op = op.clone();
                op.rewrite(&vector);
                self.lanewise(Self::lane_type(ty), op)
            }
            _ => return Err(Stop::Unsuitable),
        })
    }
}
