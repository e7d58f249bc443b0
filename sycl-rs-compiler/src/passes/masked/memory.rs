//! Loads and stores under a mask. Only active lanes store, and the others load from a place that is sure to exist.

use super::Masker;
use crate::ir::{Address, Base, Binary, Class, ElementType, Op, Operands, Primitive, Statement, ValueId, VariableId};
use crate::passes::lanes::{LONGEST_ARRAY, LaneValues, Variation, Vectors};
use crate::passes::variance::Trend;

/// What it costs to move one lane between a vector and memory.
const ONE_LANE: usize = 3;

/// An access whose lanes may lie side by side.
struct Run {
    /// The place of the first lane.
    address: Box<Address>,
    /// They do lie so, and all are active.
    is_whole: ValueId,
}

fn operands_of(address: &Address) -> Operands {
    let mut operands = Operands::new();
    address.for_each_operand(|operand| operands.push(operand));
    operands
}

impl Masker<'_> {
    fn is_one_place(&self, address: &Address) -> bool {
        operands_of(address).iter().all(|&operand| self.variation(operand) == Variation::Uniform)
    }

    fn place(&self, address: &Address, in_lane: &dyn Fn(ValueId) -> ValueId) -> Box<Address> {
        let mut address = Box::new(address.clone());
        address.rewrite(&in_lane);
        address
    }

    fn first_place(&self, address: &Address) -> Box<Address> {
        self.place(address, &|operand| self.in_lane(operand, 0))
    }

    /// The item's own variable that an address names, if any.
    fn private(&self, address: &Address) -> Option<VariableId> {
        address.variable().filter(|&at| matches!(self.ir.program()[at].class, Class::Private | Class::Merge))
    }

    /// The place in the copy that has a vector for each value of a variable. All lanes must mean the same element.
    fn place_in_copy(&mut self, variable: VariableId, address: &Address) -> Option<Box<Address>> {
        let original = self.ir.program()[variable].clone();
        if original.length > Some(LONGEST_ARRAY) || !self.is_one_place(address) {
            return None;
        }
        let class = Class::Lanes(self.vectors.lanes);
        let new = || self.ir.variable(original.name, Vectors::lane_type(original.ty), original.length, class);
        let copy = *self.variables.entry(variable).or_insert_with(new);
        Some(Box::new(Address { base: Base::Variable(copy), ..*self.first_place(address) }))
    }

    fn run(&self, address: &Address) -> Option<Run> {
        let ir = self.ir;
        let Base::Resource(resource) = address.base else { return None };
        let (&last, rows) = address.index.split_last()?;
        let is_of_numbers = matches!(ir.program()[resource].element, ElementType::Scalar(ty) if ty != Primitive::Bool);
        if !is_of_numbers || rows.iter().any(|&row| self.variation(row) != Variation::Uniform) {
            return None;
        }
        let idle = (!self.is_whole).then(|| self.complement(ir.get(self.active)));
        let indices = self.vectors.of(last);
        let apart = match indices.variation {
            Variation::Linear => None,
            Variation::Varying if self.variance.along_row(address) != Trend::Varying => {
                let run = LaneValues { variation: Variation::Linear, value: self.in_lane(last, 0), ..indices };
                Some(self.vectors.pairwise(Binary::Ne, indices.value, self.vectors.vector(run)))
            }
            Variation::Varying | Variation::Uniform => return None,
        };
        let amiss = idle.into_iter().chain(apart).reduce(|a, b| self.either(a, b));
        let is_whole = amiss.map_or(ValueId::TRUE, |amiss| ir.not(self.any(amiss)));
        Some(Run { address: self.first_place(address), is_whole })
    }

    pub(super) fn load(&mut self, address: &Address, ty: Primitive) -> Option<(Variation, ValueId)> {
        let ir = self.ir;
        if let Some(variable) = self.private(address).filter(|&at| !self.variance.holds_uniform(at)) {
            let place = self.place_in_copy(variable, address)?;
            return Some((Variation::Varying, self.vectors.lanewise(Vectors::lane_type(ty), Op::Load(place))));
        }
        if self.is_one_place(address) {
            let cost = address.index.len().min(1);
            self.count(cost, cost);
            return Some((Variation::Uniform, ir.evaluate(ty, 1, Op::Load(self.first_place(address)))));
        }
        let Some(run) = self.run(address) else {
            self.count(1, ONE_LANE * self.vectors.lanes);
            return Some((Variation::Varying, self.gather(address, ty)));
        };
        self.count(1, ONE_LANE);
        if run.is_whole == ValueId::TRUE {
            return Some((Variation::Varying, self.vectors.lanewise(ty, Op::Load(run.address))));
        }
        let loaded = ir.variable("loaded".into(), ty, None, Class::Lanes(self.vectors.lanes));
        ir.open();
        ir.set(loaded, self.vectors.lanewise(ty, Op::Load(run.address)));
        let whole = ir.close();
        ir.open();
        let each = self.for_each_active_lane(&operands_of(address), |in_lane| {
            Some(ir.evaluate(ty, 1, Op::Load(self.place(address, in_lane))))
        });
        ir.set(loaded, each?);
        ir.push(Statement::If(run.is_whole, whole, ir.close()));
        Some((Variation::Varying, ir.get(loaded)))
    }

    /// Some lane is active and in bounds, so nothing is empty, and the others can take zero for each index that varies.
    fn gather(&self, address: &Address, ty: Primitive) -> ValueId {
        let ir = self.ir;
        let mut indices = Vec::new();
        for operand in operands_of(address) {
            let mut index = self.vectors.of(operand);
            if index.variation != Variation::Uniform && !self.is_whole {
                let zeros = self.vectors.splat(ir.like(operand, 0));
                let value = self.vectors.choose(ir.get(self.active), self.vectors.vector(index), zeros);
                index = LaneValues { variation: Variation::Varying, value, ..index };
            }
            indices.push((operand, index));
        }
        let index_of = |operand: ValueId| indices.iter().find(|(own, _)| *own == operand).expect("it is listed").1;
        let load = |lane: usize| {
            ir.evaluate(ty, 1, Op::Load(self.place(address, &|operand| self.vectors.lane(index_of(operand), lane))))
        };
        self.vectors.pack((0..self.vectors.lanes).map(load).collect())
    }

    pub(super) fn store(&mut self, address: &Address, value: ValueId) -> Option<()> {
        let ir = self.ir;
        if ir.program()[value].lanes > 1 {
            return None;
        }
        let stored = self.vectors.of(value);
        if let Some(variable) = self.private(address).filter(|&at| !self.variance.holds_uniform(at)) {
            let place = self.place_in_copy(variable, address)?;
            let mut new = self.vectors.vector(stored);
            if !self.is_whole && self.variance.needs_mask(variable, value) {
                self.count(0, 2);
                let old = self.vectors.lanewise(ir.ty(new), Op::Load(place.clone()));
                new = self.vectors.choose(ir.get(self.active), new, old);
            }
            ir.push(Statement::Store(place, new));
        } else if self.is_one_place(address) && stored.variation == Variation::Uniform {
            ir.push(Statement::Store(self.first_place(address), stored.value));
        } else if let Some(run) = self.run(address) {
            self.count(1, ONE_LANE);
            let whole = Statement::Store(run.address, self.vectors.vector(stored));
            if run.is_whole == ValueId::TRUE {
                ir.push(whole);
            } else {
                ir.open();
                self.store_active_lanes(address, value);
                ir.push(Statement::If(run.is_whole, vec![whole], ir.close()));
            }
        } else {
            self.count(1, ONE_LANE * self.vectors.lanes);
            if !self.is_whole {
                self.store_active_lanes(address, value);
                return Some(());
            }
            for lane in 0..self.vectors.lanes {
                let place = self.place(address, &|operand| self.in_lane(operand, lane));
                ir.push(Statement::Store(place, self.in_lane(value, lane)));
            }
        }
        Some(())
    }

    fn store_active_lanes(&self, address: &Address, value: ValueId) {
        let mut operands = operands_of(address);
        operands.push(value);
        self.for_each_active_lane(&operands, |in_lane| {
            self.ir.push(Statement::Store(self.place(address, in_lane), in_lane(value)));
            None
        });
    }
}
