//! Values under a mask. A lane that is not active may hold anything.

use super::Masker;
use crate::ir::{
    Address, Binary, Block, Class, Collective, Counted, Definition, Op, Operands, Primitive, Statement, Team, Unroll,
    ValueId, VariableId,
};
use crate::passes::lanes::{LaneValues, Variation, Vectors};
use std::collections::HashMap;

/// The cost of a division or an exact function, and that of an inexact function.
const DEAR: usize = 4;
const DEAREST: usize = 24;
/// What a turn through the lanes adds for each of them.
const TURN: usize = 3;

/// Gives what a value of the scalar body is in one lane.
pub(super) type InLane<'f> = &'f dyn Fn(ValueId) -> ValueId;

fn cost(op: &Op) -> usize {
    match *op {
        Op::Call(intrinsic, _) if !intrinsic.is_exact() => DEAREST,
        Op::Call(..) | Op::Atomic(..) | Op::Binary(Binary::Div | Binary::Rem, ..) => DEAR,
        _ => 1,
    }
}

impl Masker<'_> {
    pub(super) fn define(&mut self, original: ValueId) -> Option<()> {
        let ir = self.ir;
        let Definition { ty, lanes, op, .. } = ir.program()[original].clone();
        let mut operands = Operands::new();
        op.for_each_operand(|operand| operands.push(operand));
        let is_uniform = operands.iter().all(|&operand| self.variation(operand) == Variation::Uniform);
        let (variation, value) = match op {
            _ if lanes > 1 => return None,
            Op::Load(ref address) => self.load(address, ty)?,
            Op::Collective(Team::Group, Collective::Reduce(by), _, _) if self.is_whole => {
                (Variation::Uniform, self.reduce(ty, op.clone(), by.binary(), operands[0]))
            }
            Op::Collective(..) | Op::LaunchFailed => return None,
            Op::Atomic(..) => (Variation::Varying, self.in_each_active_lane(ty, &op, &operands)),
            _ if is_uniform => (Variation::Uniform, self.in_first_lane(ty, &op)),
            Op::Binary(Binary::Add, a, b) if self.is_linear_and_uniform(a, b) || self.is_linear_and_uniform(b, a) => {
                (Variation::Linear, self.in_first_lane(ty, &op))
            }
            Op::Binary(Binary::Sub, a, b) if self.is_linear_and_uniform(a, b) => {
                (Variation::Linear, self.in_first_lane(ty, &op))
            }
            _ => (Variation::Varying, self.in_all_lanes(ty, &op, &operands)),
        };
        self.vectors.record(original, LaneValues { variation, value, is_loop_variant: false });
        Some(())
    }

    pub(super) fn variation(&self, value: ValueId) -> Variation {
        self.vectors.of(value).variation
    }

    fn is_linear_and_uniform(&self, a: ValueId, b: ValueId) -> bool {
        self.variation(a) == Variation::Linear && self.variation(b) == Variation::Uniform
    }

    fn in_first_lane(&mut self, ty: Primitive, op: &Op) -> ValueId {
        self.count(cost(op), cost(op));
        self.vectors.in_lane(ty, op, 0)
    }

    fn in_all_lanes(&mut self, ty: Primitive, op: &Op, operands: &[ValueId]) -> ValueId {
        // A lane that is not active may hold any divisor. By a constant, the driver multiplies.
        let may_trap = matches!(*op, Op::Binary(Binary::Div | Binary::Rem, _, divisor)
            if !ty.is_float() && self.ir.as_integer(divisor) <= Some(0));
        let vector = if may_trap { None } else { self.vectors.in_all_lanes(ty, op) };
        let Some(vector) = vector else { return self.in_each_active_lane(ty, op, operands) };
        let widest = operands.iter().map(|&operand| self.ir.ty(operand).bytes()).fold(ty.bytes(), usize::max);
        self.count(cost(op), cost(op) * if widest > 4 { 4 } else { 2 });
        vector
    }

    fn in_each_active_lane(&mut self, ty: Primitive, op: &Op, operands: &[ValueId]) -> ValueId {
        let ir = self.ir;
        self.count(cost(op), (cost(op) + TURN) * self.vectors.lanes);
        let results = self.for_each_active_lane(operands, |in_lane| {
            let mut op = op.clone();
            op.rewrite(&in_lane);
            Some(ir.evaluate(ty, 1, op))
        });
        results.expect("each lane has a result")
    }

    /// Joins the lanes in a tree, and then the items of the group.
    fn reduce(&mut self, ty: Primitive, mut collective: Op, by: Binary, operand: ValueId) -> ValueId {
        let ir = self.ir;
        self.count(DEAR, DEAR + 2 * self.vectors.lanes);
        let mut parts = Vec::from_iter((0..self.vectors.lanes).map(|lane| self.in_lane(operand, lane)));
        while parts.len() > 1 {
            parts = parts.chunks(2).map(|pair| ir.binary(by, pair[0], pair[1])).collect();
        }
        collective.rewrite(&|_| parts[0]);
        ir.evaluate(ty, 1, collective)
    }

    /// What a value of the scalar body is in one lane.
    pub(super) fn in_lane(&self, original: ValueId, lane: usize) -> ValueId {
        self.as_type_of(original, self.vectors.lane(self.vectors.of(original), lane))
    }

    /// Turns the lane of a mask back into a condition.
    fn as_type_of(&self, original: ValueId, lane: ValueId) -> ValueId {
        if self.ir.ty(lane) == self.ir.ty(original) { lane } else { self.ir.ne(lane, self.ir.like(lane, 0)) }
    }

    /// A private array that holds a vector, so that a loop can reach its lanes.
    fn spill(&self, vector: ValueId) -> VariableId {
        let ir = self.ir;
        let array = ir.variable("lanes".into(), ir.ty(vector), Some(self.vectors.lanes), Class::Private);
        ir.push(Statement::Store(Address::element(array, ir.usize(0)), vector));
        array
    }

    /// Emits a loop in which `work` is done for each active lane in turn. If that has a result, it returns the vector of them.
    pub(super) fn for_each_active_lane(
        &self,
        operands: &[ValueId],
        work: impl FnOnce(InLane<'_>) -> Option<ValueId>,
    ) -> Option<ValueId> {
        let ir = self.ir;
        let mut arrays = Vec::new();
        for &operand in operands.iter().filter(|&&operand| self.variation(operand) != Variation::Uniform) {
            arrays.push((operand, self.spill(self.vectors.vector(self.vectors.of(operand)))));
        }
        let mask = self.spill(ir.get(self.active));
        let lane = ir.define(Primitive::USIZE, 1, Op::Counter);
        let element = |array: VariableId| {
            let ty = ir.program()[array].ty;
            ir.evaluate(ty, 1, Op::Load(Address::element(array, lane)))
        };
        ir.open();
        let is_active = ir.ne(element(mask), ir.number(Primitive::I32, 0));
        ir.open();
        let mut own = HashMap::new();
        for (operand, array) in arrays {
            own.insert(operand, self.as_type_of(operand, element(array)));
        }
        let result = work(&|operand| own.get(&operand).copied().unwrap_or_else(|| self.vectors.of(operand).value));
        let results = result.map(|result| {
            let ty = Vectors::lane_type(ir.ty(result));
            let results = ir.variable("results".into(), ty, Some(self.vectors.lanes), Class::Private);
            ir.push(Statement::Store(Address::element(results, lane), self.vectors.as_lane(result)));
            (results, ty)
        });
        ir.push(Statement::If(is_active, ir.close(), Block::new()));
        let body = ir.close();

        let start = |results: VariableId| Address::element(results, ir.usize(0));
        if let Some((results, ty)) = results {
            ir.push(Statement::Store(start(results), self.vectors.splat(ir.number(ty, 0))));
        }
        let counted = Some(Counted { counter: lane, start: ir.usize(0), end: ir.usize(self.vectors.lanes) });
        ir.push(Statement::Loop { label: ir.label(), counted, unroll: Unroll::By(1), body });
        results.map(|(results, ty)| self.vectors.lanewise(ty, Op::Load(start(results))))
    }
}
