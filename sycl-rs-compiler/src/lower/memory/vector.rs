//! Vectors whose lanes are neighbouring elements of an accessor, a slice or an array.
//!
//! One check covers all the lanes. In an accessor they move by one access, and elsewhere one by one.

use super::{Bounds, Memory, pointer};
use crate::ir::{Formatter, Leaves, Message, Operands, Sink, Step, ValueId};
use crate::lower::Lowered;
use crate::lower::place::{Element, Place};
use crate::lower::value::Value;
use crate::report::short_vector;
use crate::types::Type;

/// The details are the number of lanes, the index and the shape.
fn describe_short_vector<const D: usize>(details: &mut Leaves<'_>) -> String {
    let mut next = || details.next().copied().unwrap_or(0);
    let lanes = next();
    let index: [u64; D] = std::array::from_fn(|_| next());
    let shape: [u64; D] = std::array::from_fn(|_| next());
    short_vector(lanes, &index, &shape)
}

/// By the number of dimensions, less one.
const SHORT_VECTOR: [Formatter; 3] =
    [describe_short_vector::<1>, describe_short_vector::<2>, describe_short_vector::<3>];

impl Memory<'_> {
    /// The vector of type `ty` that starts at `index` in what `memory` refers to.
    pub fn load_vector(&self, memory: &Value, index: &Value, ty: &Type) -> Lowered<Value> {
        let first = self.first_of_lanes(memory, index, ty)?;
        let Place::Indirect(indirect) = &first else { return self.load_lanes(&first, ty) };
        let types = Vec::from_iter(ty.columns().iter().flat_map(|column| vec![column.ty; column.length.unwrap_or(1)]));
        let vector = ty.clone();
        let load = move |memory: &Memory<'_>, first: &Place| memory.leaves(&memory.load_lanes(first, &vector)?);
        let mut leaves = pointer::access(self, indirect, &types, load).into_iter();
        Ok(Value::from_leaves(ty, &mut |_| leaves.next().expect("there is a result for each type")))
    }

    /// The reverse of [`load_vector`](Self::load_vector).
    pub fn store_vector(&self, memory: &Value, index: &Value, vector: &Value) -> Lowered<()> {
        let vector = self.referent(vector.clone())?;
        let first = self.first_of_lanes(memory, index, &self.type_of(&vector)?)?;
        let Place::Indirect(indirect) = &first else { return self.store_lanes(&first, &vector) };
        pointer::access(self, indirect, &[], move |memory, first| {
            memory.store_lanes(first, &vector)?;
            Ok(Operands::new())
        });
        Ok(())
    }

    /// The place of the first lane, guarded by the check that all are in bounds.
    fn first_of_lanes(&self, memory: &Value, index: &Value, vector: &Type) -> Lowered<Place> {
        let Some((_, lanes)) = vector.sequence() else { return self.emitter.mismatch("a vector") };
        let memory = self.deref_all(&memory.clone().into())?;
        let index = self.leaves(index)?;
        if let Type::Accessor(_) = self.type_at(&memory)? {
            let accessor = self.accessor(&self.load(&memory)?)?;
            let guard = self.check_lanes(lanes, &index, &self.accessors.shape(&accessor));
            return Ok(Element { guard, ..self.accessors.element(&accessor, index, Bounds::Known) }.into());
        }
        let slice = self.as_slice(&memory)?;
        let guard = self.check_lanes(lanes, &index, &[slice.length]);
        self.slice_element(&slice, index[0], guard)
    }

    /// The lanes lie along the last dimension.
    fn check_lanes(&self, lanes: usize, index: &[ValueId], shape: &[ValueId]) -> ValueId {
        let ir = self.ir;
        let last = shape.len() - 1;
        // Shortening the row cannot overflow, as adding to the index could.
        let later_lanes = ir.usize(lanes - 1);
        let mut limits = shape.to_vec();
        limits[last] = ir.sub(ir.max(shape[last], later_lanes), later_lanes);
        let is_inside = ir.all(index.iter().zip(limits).map(|(&at, limit)| ir.lt(at, limit)));
        let details = [&[ir.usize(lanes)], index, shape].concat().into();
        self.emitter.check_with(is_inside, Message::Formatted(Sink::Panic, SHORT_VECTOR[last]), details)
    }

    fn load_lanes(&self, first: &Place, vector: &Type) -> Lowered<Value> {
        if let Some(whole) = whole_vector(first, vector) {
            return self.load(&whole);
        }
        let mut lanes = Vec::new();
        for lane in 0..vector.parts_or_elements().len() {
            lanes.push(self.load(&self.offset(first, self.ir.usize(lane), ValueId::TRUE)?)?);
        }
        Ok(Value::typed(vector.clone(), lanes))
    }

    fn store_lanes(&self, first: &Place, vector: &Value) -> Lowered<()> {
        if let Some(whole) = whole_vector(first, &self.type_of(vector)?) {
            return self.store(&whole, vector);
        }
        for (lane, value) in self.parts(vector)?.iter().enumerate() {
            self.store(&self.offset(first, self.ir.usize(lane), ValueId::TRUE)?, value)?;
        }
        Ok(())
    }
}

/// The place of all the lanes, if one access can move them. One of three lanes would reach a fourth element.
fn whole_vector(first: &Place, vector: &Type) -> Option<Place> {
    let Place::Element(element) = first else { return None };
    let (_, lanes) = vector.sequence()?;
    let is_whole = element.path.is_empty() && lanes.is_power_of_two();
    is_whole.then(|| Element { ty: vector.clone(), path: vec![Step::Vector(lanes)], ..Element::clone(element) }.into())
}
