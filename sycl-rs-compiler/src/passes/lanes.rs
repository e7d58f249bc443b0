//! Values in the lanes of vectors, for the two passes that give an item several ids.

use crate::ir::{Binary, Block, Builder, Intrinsic, Op, Operands, Primitive, Query, Statement, ValueId};
use std::collections::HashMap;

/// A larger body would spill its vectors, and take long to build.
pub const MOST_VALUES: usize = 2000;
/// The longest private array that gets a copy for each lane.
pub const LONGEST_ARRAY: usize = 64;
/// How much more an operation counts inside a loop.
pub const LOOP_WEIGHT: usize = 16;

/// How a value differs between the lanes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Variation {
    /// Not at all.
    Uniform,
    /// By the lane's number, with wrapping. The scalar is the first lane's.
    Linear,
    /// In any way. It is a vector, in which a `bool` is an `i32` of all ones or all zeros.
    Varying,
}

/// What a value of the scalar body is in the lanes.
#[derive(Clone, Copy, Debug)]
pub struct LaneValues {
    pub variation: Variation,
    pub value: ValueId,
    /// Whether a long loop moves it. A comparison with it may split every item's lanes at some point.
    pub is_loop_variant: bool,
}

/// The counterparts of the scalar body's values.
pub struct Vectors<'w> {
    pub ir: &'w Builder,
    pub lanes: usize,
    pub values: HashMap<ValueId, LaneValues>,
}

/// The body, for the ids that lie in the range.
pub fn behind_range_test(ir: &Builder, body: Block) -> Block {
    let ids = ir.program().ids.clone();
    ir.open();
    let inside = ir.all(ids.iter().enumerate().map(|(axis, &id)| ir.lt(id, ir.query(Query::Range(axis)))));
    ir.push(Statement::If(inside, body, Block::new()));
    ir.close()
}

impl Vectors<'_> {
    pub fn lane_type(ty: Primitive) -> Primitive {
        if ty == Primitive::Bool { Primitive::I32 } else { ty }
    }

    /// The counterpart of a value of the scalar body. One from outside the body is the same in all lanes.
    pub fn of(&self, value: ValueId) -> LaneValues {
        self.values.get(&value).copied().unwrap_or(LaneValues {
            variation: Variation::Uniform,
            value,
            is_loop_variant: false,
        })
    }

    /// Makes `copy` the counterpart of a value of the scalar body, whose name it takes.
    pub fn record(&mut self, original: ValueId, copy: LaneValues) {
        let mut program = self.ir.program_mut();
        program[copy.value].name = program[copy.value].name.take().or(program[original].name.clone());
        self.values.insert(original, copy);
    }

    pub fn lanewise(&self, ty: Primitive, op: Op) -> ValueId {
        self.ir.evaluate(ty, self.lanes, op)
    }

    /// A vector of a part for each lane, or of one part for all.
    pub fn pack(&self, parts: Operands) -> ValueId {
        let ty = Self::lane_type(self.ir.ty(parts[0]));
        self.lanewise(ty, Op::Pack(parts.into_iter().map(|part| self.as_lane(part)).collect()))
    }

    /// A scalar as a vector holds it.
    pub fn as_lane(&self, scalar: ValueId) -> ValueId {
        let ir = self.ir;
        match ir.ty(scalar) {
            Primitive::Bool => ir.select(scalar, ir.number(Primitive::I32, -1), ir.number(Primitive::I32, 0)),
            _ => scalar,
        }
    }

    pub fn splat(&self, scalar: ValueId) -> ValueId {
        self.pack(Operands::from_elem(scalar, 1))
    }

    pub fn choose(&self, mask: ValueId, a: ValueId, b: ValueId) -> ValueId {
        self.lanewise(self.ir.ty(a), Op::Select(mask, a, b))
    }

    pub fn pairwise(&self, op: Binary, a: ValueId, b: ValueId) -> ValueId {
        self.lanewise(if op.compares() { Primitive::I32 } else { self.ir.ty(a) }, Op::Binary(op, a, b))
    }

    pub fn vector(&self, values: LaneValues) -> ValueId {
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
    pub fn lane(&self, values: LaneValues, lane: usize) -> ValueId {
        match values.variation {
            Variation::Uniform => values.value,
            Variation::Linear => self.ir.add(values.value, self.ir.like(values.value, lane as i128)),
            Variation::Varying => self.ir.pure(self.ir.ty(values.value), Op::Lane(values.value, lane)),
        }
    }

    pub fn in_lane(&self, ty: Primitive, op: &Op, lane: usize) -> ValueId {
        let mut op = op.clone();
        op.rewrite(&|operand| self.lane(self.of(operand), lane));
        self.ir.pure(ty, op)
    }

    /// The operation on vectors, if it has such a form.
    pub fn in_all_lanes(&self, ty: Primitive, op: &Op) -> Option<ValueId> {
        use Binary::{Ge, Gt, Le, Lt, Max, Min, Ne, Or};
        let ir = self.ir;
        let vector = |value| self.vector(self.of(value));
        let number = |number| self.splat(ir.number(ty, number));
        Some(match *op {
            Op::Cast(a) if ir.ty(a) == Primitive::Bool => self.choose(vector(a), number(1), number(0)),
            Op::Binary(op @ (Min | Max), a, b) if ty.is_float() => {
                let a = vector(a);
                let b = vector(b);
                let wins = self.pairwise(if op == Min { Lt } else { Gt }, a, b);
                self.choose(self.pairwise(Or, wins, self.pairwise(Ne, b, b)), a, b)
            }
            Op::Fits(op, a, b) => self.fits_in_all_lanes(op, vector(a), vector(b)),
            // A true lane is -1, which would order below a false one.
            Op::Binary(Lt | Le | Gt | Ge | Min | Max, a, _) if ir.ty(a) == Primitive::Bool => return None,
            Op::Cast(_) | Op::Bits(_) if ty == Primitive::Bool => return None,
            Op::Call(intrinsic, _) if !intrinsic.has_vector_form() => return None,
            Op::Not(_) | Op::Negate(_) | Op::Binary(..) | Op::Cast(_) | Op::Bits(_) | Op::Select(..) | Op::Call(..) => {
                let mut op = op.clone();
                op.rewrite(&vector);
                self.lanewise(Self::lane_type(ty), op)
            }
            _ => return None,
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
