//! Vectors. Only loads and stores are wide; arithmetic is lane by lane, as a GPU does it anyway.

use super::place::Place;
use super::value::{Kind, Value};
use super::{Lowered, Lowering};
use crate::compiler::ir::ValueId;
use crate::compiler::syntax::Operator;
use crate::compiler::types::Type;

impl Lowering<'_> {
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
        Ok(self.ir.call("sqrt", &[self.dot(vector, vector)?]).into())
    }

    /// The lanes that a swizzle names.
    fn picked(&mut self, vector: &Value, picks: &Value) -> Lowered<Vec<Place>> {
        let picks = self.parts(picks).and_then(|picks| self.scalars(&picks))?;
        picks.into_iter().map(|pick| self.checked_element(&vector.clone().into(), pick, "the vector")).collect()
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
            _ => self.lanewise(arguments, |this, lanes| this.number_method(name, lanes)),
        }
    }
}
