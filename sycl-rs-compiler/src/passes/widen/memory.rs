//! The wide copy's loads and stores. Under a mask it writes no memory, and reads only what every lane has touched.

use super::{Kind, Stop, Wide, Widened, Widener};
use crate::ir::{Address, Base, Class, Op, Operands, Primitive, Statement, ValueId, VariableId};

/// The longest private array that gets a copy for each lane.
const LONGEST_ARRAY: usize = 64;

/// How the lanes' places relate.
#[derive(PartialEq)]
enum Spread {
    Same,
    Contiguous,
    Scattered,
}

impl Widener<'_> {
    /// A new variable with a vector for each of this one's values.
    pub(super) fn vector_like(&self, variable: VariableId) -> VariableId {
        let original = self.ir.program()[variable].clone();
        self.ir.variable(original.name, Self::lane_type(original.ty), original.length, Class::Lanes(self.lanes))
    }

    /// The place of one lane. Its guard has been required.
    fn place(&self, address: &Address, lane: usize) -> Box<Address> {
        let mut address = Address { guard: ValueId::TRUE, ..address.clone() };
        address.rewrite(&|operand| self.lane(self.of(operand), lane));
        Box::new(address)
    }

    /// Makes sure that every lane may make the access, and finds how their places relate and whether they roam.
    fn reach(&mut self, address: &Address, ty: Primitive) -> Widened<(Spread, bool)> {
        let guard = self.of(address.guard);
        match guard.kind {
            Kind::Uniform => self.require(guard.value)?,
            _ => self.forbid(self.lanewise(Primitive::I32, Op::Not(guard.value)))?,
        }
        let address = Address { guard: ValueId::TRUE, ..address.clone() };
        let (mut differing, mut roams) = (0, false);
        address.for_each_operand(|operand| {
            differing += usize::from(self.of(operand).kind != Kind::Uniform);
            roams |= self.of(operand).roams;
        });
        let last = address.index.last().map(|&index| self.of(index)).filter(|last| last.kind == Kind::Linear);
        let spread = match (address.base, last) {
            _ if differing == 0 => Spread::Same,
            (Base::Resource(_), Some(_)) if differing == 1 && address.path.is_empty() => {
                self.survey.contiguous = self.survey.contiguous.saturating_add(self.weight);
                self.survey.widest_element = self.survey.widest_element.max(ty.bytes());
                Spread::Contiguous
            }
            _ => {
                self.survey.scattered = self.survey.scattered.saturating_add(self.weight);
                Spread::Scattered
            }
        };
        let is_fixed = matches!(address.base, Base::Variable(_))
            && address.index.iter().all(|&index| self.ir.as_integer(index).is_some());
        if self.mask.is_none() {
            self.touched.push(address);
        } else if !is_fixed && !self.touched.contains(&address) {
            return Err(Stop::Unsuitable);
        }
        Ok((spread, roams))
    }

    /// The private variable that an address names, if the body has it to itself.
    fn own_variable(&self, address: &Address) -> Option<VariableId> {
        let Base::Variable(at) = address.base else { return None };
        let is_private = matches!(self.ir.program()[at].class, Class::Private | Class::Merge);
        (self.variables.contains_key(&at) || is_private && !self.outer.contains(&at)).then_some(at)
    }

    /// The copy of a variable, which is made to hold values like `model` if this is its first use.
    fn copy_like(&mut self, variable: VariableId, model: Wide) -> Widened<(VariableId, Wide)> {
        let original = self.ir.program()[variable].clone();
        if original.length > Some(LONGEST_ARRAY) {
            return Err(Stop::Unsuitable);
        }
        if !self.variables.contains_key(&variable) {
            let kind = if self.mixed.contains(&variable) { Kind::Varying } else { model.kind };
            // Only what carries a branch's value is stored before all its loads.
            let holds = Wide { kind, roams: original.class != Class::Merge, ..model };
            let copy = match kind {
                Kind::Varying => self.vector_like(variable),
                _ => self.ir.variable(original.name, original.ty, original.length, original.class),
            };
            self.variables.insert(variable, (copy, holds));
        }
        Ok(self.variables[&variable])
    }

    pub(super) fn load(&mut self, address: &Address, ty: Primitive) -> Widened<Wide> {
        let (ir, (spread, roams)) = (self.ir, self.reach(address, ty)?);
        if let Some(variable) = self.own_variable(address) {
            let (copy, holds) = self.copy_like(variable, self.of(ValueId::FALSE))?;
            let load = Op::Load(Box::new(Address { base: Base::Variable(copy), ..*self.place(address, 0) }));
            return match (spread, holds.kind) {
                (Spread::Same, Kind::Varying) => Ok(Wide { value: self.lanewise(Self::lane_type(ty), load), ..holds }),
                (Spread::Same, _) => Ok(Wide { value: ir.evaluate(ty, 1, load), ..holds }),
                _ => Err(Stop::Unsuitable),
            };
        }
        if let Base::Resource(resource) = address.base {
            self.survey.loads.insert(resource);
        }
        let one = |lane| ir.evaluate(ty, 1, Op::Load(self.place(address, lane)));
        let (kind, value) = match spread {
            Spread::Same => (Kind::Uniform, one(0)),
            Spread::Contiguous => (Kind::Varying, self.lanewise(ty, Op::Load(self.place(address, 0)))),
            Spread::Scattered => (Kind::Varying, self.pack((0..self.lanes).map(one).collect::<Operands>())),
        };
        Ok(Wide { kind, value, roams })
    }

    pub(super) fn store(&mut self, address: &Address, value: Wide) -> Widened<()> {
        let (ir, (spread, _)) = (self.ir, self.reach(address, self.ir.ty(value.value))?);
        match (self.own_variable(address), address.base) {
            (Some(variable), _) if spread == Spread::Same => self.assign(variable, address, value),
            (None, Base::Resource(resource)) if self.mask.is_none() => {
                self.has_written = true;
                self.survey.stores.insert(resource);
                self.survey.has_shifted_store |=
                    address.index.last().is_none_or(|&last| self.of(last).value != self.first);
                if spread == Spread::Contiguous {
                    ir.push(Statement::Store(self.place(address, 0), self.vector(value)));
                } else {
                    (0..self.lanes)
                        .for_each(|lane| ir.push(Statement::Store(self.place(address, lane), self.lane(value, lane))));
                }
                Ok(())
            }
            _ => Err(Stop::Unsuitable),
        }
    }

    fn assign(&mut self, variable: VariableId, address: &Address, value: Wide) -> Widened<()> {
        let kind = if self.mask.is_some() { Kind::Varying } else { value.kind };
        let (copy, holds) = self.copy_like(variable, Wide { kind, ..value })?;
        self.variables.insert(variable, (copy, Wide { roams: holds.roams || value.roams, ..holds }));
        let place = Box::new(Address { base: Base::Variable(copy), ..*self.place(address, 0) });
        let new = match (holds.kind, self.mask) {
            (Kind::Varying, None) => self.vector(value),
            // An array's other lanes may not have been written yet.
            (Kind::Varying, Some(_)) if !address.index.is_empty() => return Err(Stop::Unsuitable),
            (Kind::Varying, Some(mask)) => self.choose(mask, self.vector(value), self.ir.get(copy)),
            (held, _) if held == kind => value.value,
            _ => return Err(Stop::Mixed(variable)),
        };
        self.ir.push(Statement::Store(place, new));
        Ok(())
    }
}
