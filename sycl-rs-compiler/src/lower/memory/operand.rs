//! Takes values apart into the IR's operands, looking through any references.

use super::{Accessor, Memory};
use crate::ir::{Op, Operands, ValueId};
use crate::lower::Lowered;
use crate::lower::place::Place;
use crate::lower::value::Value;
use crate::types::Type;
use std::rc::Rc;

impl Memory<'_> {
    pub fn scalar(&self, value: &Value) -> Lowered<ValueId> {
        match self.referent(value.clone())? {
            Value::Scalar(value) => Ok(value),
            _ => self.emitter.mismatch("a number or a `bool`"),
        }
    }

    pub fn scalars(&self, values: &[Value]) -> Lowered<Vec<ValueId>> {
        values.iter().map(|value| self.scalar(value)).collect()
    }

    pub fn scalar_at(&self, place: &Place) -> Lowered<ValueId> {
        self.scalar(&self.load(place)?)
    }

    /// The fields or elements of a value.
    pub fn parts(&self, value: &Value) -> Lowered<Rc<[Value]>> {
        match self.referent(value.clone())? {
            Value::Parts(_, parts) => Ok(parts),
            Value::Stored(place) => (0..self.part_count(&place)?).map(|at| self.load_part(&place, at)).collect(),
            _ => self.emitter.mismatch("a tuple, an array or a struct"),
        }
    }

    pub fn leaves(&self, value: &Value) -> Lowered<Operands> {
        let whole = self.referent(value.clone())?;
        let mut leaves = Operands::new();
        if let Value::Scalar(leaf) = whole {
            leaves.push(leaf);
        } else {
            for part in self.parts(&whole)?.iter() {
                leaves.extend(self.leaves(part)?);
            }
        }
        Ok(leaves)
    }

    pub fn accessor(&self, value: &Value) -> Lowered<Accessor> {
        let value = self.referent(value.clone())?;
        let Type::Accessor(ty) = self.type_of(&value)? else { return self.emitter.mismatch("an accessor") };
        Ok(Accessor { ty, selector: self.leaves(&value)?[0] })
    }

    /// A scalar itself, or each lane of a vector.
    pub fn lanes(&self, whole: ValueId) -> Operands {
        let lanes = self.ir.program()[whole].lanes;
        let lane = |at| if lanes == 1 { whole } else { self.ir.pure(self.ir.ty(whole), Op::Lane(whole, at)) };
        (0..lanes).map(lane).collect()
    }

    /// The vector that one wide value is.
    pub fn unpack(&self, whole: ValueId) -> Value {
        let lanes = self.lanes(whole);
        Value::typed(Type::Vector(self.ir.ty(whole), lanes.len()), lanes.into_iter().map(Value::from))
    }

    /// The lanes as one wide value: the one that they were taken from, if there is one.
    pub fn pack(&self, lanes: &[ValueId]) -> ValueId {
        let op = |lane: ValueId| self.ir.program()[lane].op.clone();
        if let Op::Lane(whole, 0) = op(lanes[0])
            && self.ir.program()[whole].lanes == lanes.len()
            && lanes.iter().enumerate().all(|(at, &lane)| op(lane) == Op::Lane(whole, at))
        {
            return whole;
        }
        self.ir.evaluate(self.ir.ty(lanes[0]), lanes.len(), Op::Pack(lanes.into()))
    }
}
