//! Vectors. Loads and stores are wide, and arithmetic is lane by lane, as a GPU does it anyway.
//!
//! The exception is a *long* vector, of 8 or 16 floats, which is meant for a CPU's registers. It stays whole in private
//! variables and through its basic arithmetic, since Intel's CPU driver does not put lanes back together.

use super::place::Place;
use super::value::{Kind, Value};
use super::{Lowered, Lowering};
use crate::ir::{Binary, Indexed, Intrinsic, Op, Operands, Primitive, ValueId};
use crate::syntax::Operator;
use crate::types::Type;

pub(super) fn is_long(lane: Primitive, lanes: usize) -> bool {
    lane.is_float() && lanes >= 8
}

impl Lowering<'_> {
    /// The lanes of one wide value.
    pub(super) fn unpack(&self, whole: ValueId) -> Value {
        let (ty, lanes) = (self.ir.ty(whole), self.ir.program()[whole].lanes);
        Value::typed(Type::Vector(ty, lanes), (0..lanes).map(|at| self.ir.pure(ty, Op::Lane(whole, at)).into()))
    }

    /// The lanes as one wide value: the one that they were taken from, if there is one.
    pub(super) fn pack(&self, lanes: &[ValueId]) -> ValueId {
        let op = |lane: ValueId| self.ir.program()[lane].op.clone();
        if let Op::Lane(whole, 0) = op(lanes[0])
            && self.ir.program()[whole].lanes == lanes.len()
            && lanes.iter().enumerate().all(|(at, &lane)| op(lane) == Op::Lane(whole, at))
        {
            return whole;
        }
        self.ir.evaluate(self.ir.ty(lanes[0]), lanes.len(), Op::Pack(lanes.into()))
    }

    /// One operation on whole operands, if they are long vectors. A scalar among them counts for every lane.
    fn on_long(&mut self, operands: &[Value], op: impl FnOnce(Operands) -> Op) -> Lowered<Option<Value>> {
        let types = operands.iter().map(|operand| self.type_of(operand)).collect::<Lowered<Vec<_>>>()?;
        let Some(&Type::Vector(ty, count)) =
            types.iter().find(|ty| matches!(ty, &&Type::Vector(ty, n) if is_long(ty, n)))
        else {
            return Ok(None);
        };
        let mut wholes = Operands::new();
        for operand in operands {
            let mut lanes = Operands::new();
            self.leaves(operand, &mut lanes)?;
            lanes.resize(count, lanes[0]);
            wholes.push(self.pack(&lanes));
        }
        Ok(Some(self.unpack(self.ir.evaluate(ty, count, op(wholes)))))
    }

    /// An operator with a vector among its operands, which are no references.
    pub(super) fn vector_operator(&mut self, operator: Operator, operands: &[Value]) -> Lowered<Value> {
        let binary = match operator {
            Operator::Add => Some(Binary::Add),
            Operator::Sub => Some(Binary::Sub),
            Operator::Mul => Some(Binary::Mul),
            Operator::Div => Some(Binary::Div),
            _ => None,
        };
        match binary {
            Some(binary) if let Some(result) = self.on_long(operands, |all| Op::Binary(binary, all[0], all[1]))? => {
                Ok(result)
            }
            _ => self.lanewise(operands, |this, lanes| this.operate(operator, lanes)),
        }
    }

    fn vector(&mut self, lanes: &[Value]) -> Lowered<Value> {
        let lanes = self.scalars(lanes)?;
        Ok(Value::typed(Type::Vector(self.ir.ty(lanes[0]), lanes.len()), lanes.into_iter().map(Value::from)))
    }

    /// Applies `each` to the operands' lanes. A scalar among vectors counts for every lane.
    pub(super) fn lanewise(
        &mut self,
        operands: &[Value],
        mut each: impl FnMut(&mut Self, &[Value]) -> Lowered<Value>,
    ) -> Lowered<Value> {
        fn lanes(operand: &Value) -> Option<&[Value]> {
            match operand {
                Value::Parts(Kind::Typed(Type::Vector(..)), lanes) => Some(lanes),
                _ => None,
            }
        }
        let operands = operands.iter().map(|operand| self.pointee(operand.clone())).collect::<Lowered<Vec<_>>>()?;
        let Some(count) = operands.iter().find_map(lanes).map(<[_]>::len) else { return each(self, &operands) };
        let lane =
            |at: usize| operands.iter().map(move |operand| lanes(operand).map_or(operand, |lanes| &lanes[at]).clone());
        let results = (0..count).map(|at| each(self, &lane(at).collect::<Vec<_>>())).collect::<Lowered<Vec<_>>>()?;
        self.vector(&results)
    }

    fn lane_sum(&mut self, vector: &Value) -> Lowered<ValueId> {
        let lanes = self.parts(vector).and_then(|lanes| self.scalars(&lanes))?;
        Ok(lanes[1..].iter().fold(lanes[0], |sum, &lane| self.binary(Operator::Add, sum, lane)))
    }

    fn dot(&mut self, a: &Value, b: &Value) -> Lowered<ValueId> {
        let products = self.operate(Operator::Mul, &[a.clone(), b.clone()])?;
        self.lane_sum(&products)
    }

    fn length(&mut self, vector: &Value) -> Lowered<Value> {
        Ok(self.ir.call(Intrinsic::Sqrt, &[self.dot(vector, vector)?]).into())
    }

    /// The lanes that a swizzle names.
    fn picked(&mut self, vector: &Value, picks: &Value) -> Lowered<Vec<Place>> {
        let picks = self.parts(picks).and_then(|picks| self.scalars(&picks))?;
        picks
            .into_iter()
            .map(|pick| self.checked_element(&vector.clone().into(), pick, Indexed::Phrase("the vector")))
            .collect()
    }

    pub(super) fn vector_method(&mut self, name: &'static str, arguments: &[Value]) -> Lowered<Value> {
        let vector = &arguments[0];
        match name {
            "to_array" => Ok(Value::array(self.parts(vector)?.iter().cloned())),
            "x" | "y" | "z" | "w" => self.load_part(&vector.clone().into(), "xyzw".find(name).unwrap_or(0)),
            "swizzle" => {
                let lanes = self
                    .picked(vector, &arguments[1])?
                    .iter()
                    .map(|lane| self.load(lane))
                    .collect::<Lowered<Vec<_>>>()?;
                self.vector(&lanes)
            }
            "set_swizzle" => {
                let (targets, values) = (self.picked(vector, &arguments[1])?, self.parts(&arguments[2])?);
                targets.iter().zip(&*values).try_for_each(|(target, value)| self.store(target, value))?;
                Ok(Value::unit())
            }
            "sum" => self.lane_sum(vector).map(Value::from),
            "dot" => self.dot(vector, &arguments[1]).map(Value::from),
            "length" => self.length(vector),
            "distance" => self.operate(Operator::Sub, arguments).and_then(|difference| self.length(&difference)),
            "normalize" => {
                self.length(vector).and_then(|length| self.operate(Operator::Div, &[vector.clone(), length]))
            }
            "cross" => {
                let ir = self.ir;
                let (a, b) = (self.parts(vector)?, self.parts(&arguments[1])?);
                let (a, b) = (self.scalars(&a)?, self.scalars(&b)?);
                self.vector(
                    &[(1, 2), (2, 0), (0, 1)].map(|(i, j)| ir.sub(ir.mul(a[i], b[j]), ir.mul(a[j], b[i])).into()),
                )
            }
            "mul_add" if let Some(fused) = self.on_long(arguments, |all| Op::Call(Intrinsic::Fma, all))? => Ok(fused),
            _ => self.lanewise(arguments, |this, lanes| this.number_method(name, lanes)),
        }
    }
}
