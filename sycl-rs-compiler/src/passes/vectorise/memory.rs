//! The vector body's loads and stores. Under a mask it writes no memory, and reads only what every lane has touched.

use super::{Attempt, LaneValues, Refusal, Variation, Vectoriser};
use crate::ir::{Address, Base, Class, Op, Operands, Primitive, Statement, ValueId, VariableId};
use crate::passes::lanes::{LONGEST_ARRAY, Vectors};

/// How the lanes' places relate.
#[derive(PartialEq)]
enum Spread {
    Same,
    Contiguous,
    Scattered,
}

/// What the vector body has in place of a variable of the scalar body.
#[derive(Clone, Copy)]
pub(super) struct VariableCopy {
    pub variable: VariableId,
    /// How all its values vary. The value is only an example.
    pub holds: LaneValues,
}

fn unguarded(address: &Address) -> Address {
    Address { guard: ValueId::TRUE, ..address.clone() }
}

impl Vectoriser<'_> {
    /// A new variable with a vector for each of this one's values.
    pub(super) fn vector_like(&self, variable: VariableId) -> VariableId {
        let original = self.ir.program()[variable].clone();
        self.ir.variable(
            original.name,
            Vectors::lane_type(original.ty),
            original.length,
            Class::Lanes(self.vectors.lanes),
        )
    }

    /// The place of one lane. Its guard has been required.
    fn place(&self, address: &Address, lane: usize) -> Box<Address> {
        let mut address = unguarded(address);
        address.rewrite(&|operand| self.vectors.lane(self.vectors.of(operand), lane));
        Box::new(address)
    }

    /// The place in a variable's copy, for an address that is the same in all lanes.
    fn place_in(&self, copy: VariableId, address: &Address) -> Box<Address> {
        Box::new(Address { base: Base::Variable(copy), ..*self.place(address, 0) })
    }

    /// Makes sure that every lane may make the access, and finds how their places relate.
    fn prepare_access(&mut self, address: &Address, ty: Primitive) -> Attempt<Spread> {
        let guard = self.vectors.of(address.guard);
        match guard.variation {
            Variation::Uniform => self.require(guard.value)?,
            _ => self.forbid(self.vectors.lanewise(Primitive::I32, Op::Not(guard.value)))?,
        }
        let address = unguarded(address);
        let mut differing = 0;
        address.for_each_operand(|operand| {
            differing += usize::from(self.vectors.of(operand).variation != Variation::Uniform)
        });
        let last = address
            .index
            .last()
            .map(|&index| self.vectors.of(index))
            .filter(|last| last.variation == Variation::Linear);
        let spread = match (address.base, last) {
            _ if differing == 0 => Spread::Same,
            (Base::Resource(_), Some(_)) if differing == 1 && address.path.is_empty() => {
                self.costs.contiguous = self.costs.contiguous.saturating_add(self.weight);
                self.costs.widest_element = self.costs.widest_element.max(ty.bytes());
                Spread::Contiguous
            }
            _ => {
                self.costs.scattered = self.costs.scattered.saturating_add(self.weight);
                Spread::Scattered
            }
        };
        let is_fixed =
            address.variable().is_some() && address.index.iter().all(|&index| self.ir.as_integer(index).is_some());
        if self.mask.is_none() {
            self.touched.push(address);
        } else if !is_fixed && !self.touched.contains(&address) {
            return Err(Refusal::Unsuitable);
        }
        Ok(spread)
    }

    /// The private variable that an address names, if the body has it to itself.
    fn own_variable(&self, address: &Address) -> Option<VariableId> {
        let at = address.variable()?;
        let is_private = matches!(self.ir.program()[at].class, Class::Private | Class::Merge);
        (self.variables.contains_key(&at) || is_private && !self.outer.contains(&at)).then_some(at)
    }

    /// The copy of a variable, which is made to hold values like `model` if this is its first use.
    fn copy_like(&mut self, variable: VariableId, model: LaneValues) -> Attempt<VariableCopy> {
        let original = self.ir.program()[variable].clone();
        if original.length > Some(LONGEST_ARRAY) {
            return Err(Refusal::Unsuitable);
        }
        if !self.variables.contains_key(&variable) {
            let variation = if self.mixed.contains(&variable) { Variation::Varying } else { model.variation };
            // Only what carries a branch's value is stored before all its loads.
            let holds = LaneValues { variation, is_loop_variant: original.class != Class::Merge, ..model };
            let copy = match variation {
                Variation::Varying => self.vector_like(variable),
                _ => self.ir.variable(original.name, original.ty, original.length, original.class),
            };
            self.variables.insert(variable, VariableCopy { variable: copy, holds });
        }
        Ok(self.variables[&variable])
    }

    pub(super) fn load(&mut self, address: &Address, ty: Primitive) -> Attempt<LaneValues> {
        let ir = self.ir;
        let spread = self.prepare_access(address, ty)?;
        if let Some(variable) = self.own_variable(address) {
            let VariableCopy { variable: copy, holds } = self.copy_like(variable, self.vectors.of(ValueId::FALSE))?;
            let load = Op::Load(self.place_in(copy, address));
            return match (spread, holds.variation) {
                (Spread::Same, Variation::Varying) => {
                    Ok(LaneValues { value: self.vectors.lanewise(Vectors::lane_type(ty), load), ..holds })
                }
                (Spread::Same, _) => Ok(LaneValues { value: ir.evaluate(ty, 1, load), ..holds }),
                _ => Err(Refusal::Unsuitable),
            };
        }
        if let Base::Resource(resource) = address.base {
            self.costs.loads.insert(resource);
        }
        let mut is_loop_variant = false;
        unguarded(address).for_each_operand(|operand| is_loop_variant |= self.vectors.of(operand).is_loop_variant);
        let one = |lane| ir.evaluate(ty, 1, Op::Load(self.place(address, lane)));
        let (variation, value) = match spread {
            Spread::Same => (Variation::Uniform, one(0)),
            Spread::Contiguous => (Variation::Varying, self.vectors.lanewise(ty, Op::Load(self.place(address, 0)))),
            Spread::Scattered => {
                (Variation::Varying, self.vectors.pack((0..self.vectors.lanes).map(one).collect::<Operands>()))
            }
        };
        Ok(LaneValues { variation, value, is_loop_variant })
    }

    pub(super) fn store(&mut self, address: &Address, value: LaneValues) -> Attempt<()> {
        let ir = self.ir;
        let spread = self.prepare_access(address, ir.ty(value.value))?;
        match (self.own_variable(address), address.base) {
            (Some(variable), _) if spread == Spread::Same => self.assign(variable, address, value),
            (None, Base::Resource(resource)) if self.mask.is_none() => {
                self.has_written = true;
                self.costs.stores.insert(resource);
                self.costs.has_shifted_store |=
                    address.index.last().is_none_or(|&last| self.vectors.of(last).value != self.first);
                if spread == Spread::Contiguous {
                    ir.push(Statement::Store(self.place(address, 0), self.vectors.vector(value)));
                } else {
                    for lane in 0..self.vectors.lanes {
                        ir.push(Statement::Store(self.place(address, lane), self.vectors.lane(value, lane)));
                    }
                }
                Ok(())
            }
            _ => Err(Refusal::Unsuitable),
        }
    }

    fn assign(&mut self, variable: VariableId, address: &Address, value: LaneValues) -> Attempt<()> {
        let variation = if self.mask.is_some() { Variation::Varying } else { value.variation };
        let VariableCopy { variable: copy, holds } = self.copy_like(variable, LaneValues { variation, ..value })?;
        let holds = LaneValues { is_loop_variant: holds.is_loop_variant || value.is_loop_variant, ..holds };
        self.variables.insert(variable, VariableCopy { variable: copy, holds });
        let place = self.place_in(copy, address);
        let new = match (holds.variation, self.mask) {
            (Variation::Varying, None) => self.vectors.vector(value),
            // An array's other lanes may not have been written yet.
            (Variation::Varying, Some(_)) if !address.index.is_empty() => return Err(Refusal::Unsuitable),
            (Variation::Varying, Some(mask)) => {
                self.vectors.choose(mask, self.vectors.vector(value), self.ir.get(copy))
            }
            (held, _) if held == variation => value.value,
            _ => return Err(Refusal::Mixed(variable)),
        };
        self.ir.push(Statement::Store(place, new));
        Ok(())
    }
}
