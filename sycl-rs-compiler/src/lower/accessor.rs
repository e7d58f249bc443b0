//! Accessors: their elements and their methods.
//!
//! An accessor's value is the number of a resource. That is a constant unless the kernel chooses between accessors,
//! and then each access branches over those that can reach it.

use super::place::{Element, Place};
use super::value::Value;
use super::{Lowered, Lowering};
use crate::ir::{
    Base, Class, Indexed, Message, Op, Operands, Primitive, Program, Query, Resource, ResourceId, Space, Statement,
    ValueId,
};
use crate::set::Set;
use crate::types::{AccessorType, Type};
use std::collections::{HashMap, HashSet};
use std::rc::Rc;
use std::sync::Arc;

/// What keeps an index in bounds.
pub(super) enum Bounds {
    /// A check, which reports the accessor by this name.
    Checked(Indexed),
    /// The user's `unsafe`.
    Promised,
    /// The compiler made the index.
    Known,
}

/// For each selector, in their order, the constants that can flow into it through variables.
pub(super) fn choices(program: &Program, selectors: &HashMap<ValueId, usize>) -> Vec<Set<ResourceId>> {
    let mut stored = HashMap::<Base, Vec<ValueId>>::new();
    program.walk(|statement| {
        if let Statement::Store(address, value) = statement {
            stored.entry(address.base).or_default().push(*value);
        }
    });
    let mut choices = vec![Set::new(); selectors.len()];
    for (&selector, &number) in selectors {
        let (mut pending, mut seen) = (vec![selector], HashSet::new());
        while let Some(value) = pending.pop() {
            match &program[value].op {
                Op::Constant(resource) => drop(choices[number].insert(ResourceId::new(*resource as usize))),
                Op::Load(address) if seen.insert(address.base) => {
                    pending.extend(stored.get(&address.base).into_iter().flatten())
                }
                _ => {}
            }
        }
    }
    choices
}

impl Lowering<'_> {
    pub(super) fn accessor(&self, resource: ResourceId) -> Value {
        let selector = self.ir.number(Primitive::U32, resource.index() as i128);
        Value::typed(Type::Accessor(Arc::new(self.accessor_types[resource].clone())), [selector.into()])
    }

    pub(super) fn add_resource(
        &mut self,
        name: String,
        ty: &Type,
        dimensions: usize,
        space: Space,
    ) -> Lowered<ResourceId> {
        let Some(element) = ty.to_element() else { return self.mismatch("a type that a buffer can hold") };
        let is_local = matches!(space, Space::Local(_));
        self.accessor_types.push(AccessorType { element: ty.clone(), dimensions, is_local });
        Ok(self.ir.program_mut().resources.push(Resource { name, element, dimensions, space }))
    }

    /// Whether some accessor is still taken to be any resource. Lowering then runs again.
    pub(super) fn is_provisional(&self) -> bool {
        self.choices.is_empty() && !self.selectors.borrow().is_empty()
    }

    /// The resources that an accessor may stand for.
    pub(super) fn candidates(&self, ty: &AccessorType, selector: ValueId) -> Vec<ResourceId> {
        if let Some(resource) = self.ir.as_integer(selector) {
            return vec![ResourceId::new(resource as usize)];
        }
        let next = self.selectors.borrow().len();
        let choices = self.choices.get(*self.selectors.borrow_mut().entry(selector).or_insert(next));
        let possible =
            |resource: &ResourceId| choices.is_none_or(|choices| choices.is_empty() || choices.contains(resource));
        self.accessor_types
            .handles()
            .filter(possible)
            .filter(|&resource| self.accessor_types[resource] == *ty)
            .collect()
    }

    /// Picks among one value for each candidate. The last needs no test.
    fn choose(
        &self,
        selector: ValueId,
        candidates: &[ResourceId],
        value: impl Fn(ResourceId) -> ValueId,
    ) -> Lowered<ValueId> {
        let Some((&last, others)) = candidates.split_last() else { return self.mismatch("an accessor") };
        let is = |resource: ResourceId| self.ir.eq(selector, self.ir.like(selector, resource.index() as i128));
        Ok(others.iter().fold(value(last), |rest, &resource| self.ir.select(is(resource), value(resource), rest)))
    }

    fn open_accessor(&mut self, accessor: &Value) -> Lowered<(Arc<AccessorType>, ValueId, Operands)> {
        let Type::Accessor(ty) = self.type_of(accessor)? else { return self.mismatch("an accessor") };
        let selector = self.parts(accessor)?;
        let selector = self.scalar(&selector[0])?;
        let candidates = self.candidates(&ty, selector);
        let extent = |dimension| {
            self.choose(selector, &candidates, |resource| self.ir.query(Query::Extent { resource, dimension }))
        };
        let shape = (0..ty.dimensions).map(extent).collect::<Lowered<_>>()?;
        Ok((ty, selector, shape))
    }

    /// `accessor[index]`.
    pub(super) fn element(&mut self, accessor: &Value, index: &Value, bounds: Bounds) -> Lowered<Rc<Element>> {
        let (ty, selector, shape) = self.open_accessor(accessor)?;
        let mut position = Operands::new();
        self.leaves(index, &mut position)?;
        let inside = || self.ir.all(position.iter().zip(&shape).map(|(&at, &extent)| self.ir.lt(at, extent)));
        let guard = match bounds {
            Bounds::Checked(name) => {
                let details = position.iter().chain(&shape).copied().collect();
                self.check_with(inside(), Message::OutOfBounds { indexed: name, dimensions: shape.len() }, details)
            }
            Bounds::Promised => self.ir.pure(Primitive::Bool, Op::Promised(inside())),
            Bounds::Known => ValueId::TRUE,
        };
        Ok(Rc::new(Element {
            ty: ty.element.clone(),
            accessor: ty,
            selector,
            index: position,
            path: Vec::new(),
            guard,
        }))
    }

    /// Lowers one access for each resource that the element may be in, and returns its value if it has one.
    pub(super) fn access(
        &mut self,
        element: &Element,
        writes: bool,
        access: impl Fn(&Self, ResourceId) -> Option<ValueId>,
    ) -> Lowered<ValueId> {
        let candidates = self.candidates(&element.accessor, element.selector);
        self.refuse_if_on_loan(&candidates, writes)?;
        if let [only] = candidates[..] {
            self.mark_line();
            return Ok(access(self, only).unwrap_or(ValueId::FALSE));
        }
        let ir = self.ir;
        let mut results = Vec::new();
        let mut chain = Vec::new();
        for &resource in candidates.iter().rev() {
            ir.open();
            self.mark_line();
            if let Some(value) = access(self, resource) {
                let (ty, lanes) = (ir.ty(value), ir.program()[value].lanes);
                results.resize_with(lanes, || ir.variable("element".into(), ty, None, Class::Merge));
                for (at, &result) in results.iter().enumerate() {
                    ir.set(result, if lanes == 1 { value } else { ir.pure(ty, Op::Lane(value, at)) });
                }
            }
            let block = ir.close();
            let is_this = ir.eq(element.selector, ir.like(element.selector, resource.index() as i128));
            let is_last = Some(&resource) == candidates.last();
            chain = if is_last { block } else { vec![Statement::If(is_this, block, chain)] };
        }
        chain.into_iter().for_each(|statement| ir.push(statement));
        let lanes: Operands = results.iter().map(|&result| ir.get(result)).collect();
        Ok(match lanes[..] {
            [] => ValueId::FALSE,
            [only] => only,
            [first, ..] => ir.evaluate(ir.ty(first), lanes.len(), Op::Pack(lanes)),
        })
    }

    pub(super) fn load_element(&mut self, element: &Element, ty: Primitive, lanes: usize) -> Lowered<ValueId> {
        self.access(element, false, |this, resource| {
            Some(this.ir.evaluate(ty, lanes, Op::Load(element.address(resource))))
        })
    }

    pub(super) fn store_element(&mut self, element: &Element, value: ValueId) -> Lowered<()> {
        let store = |this: &Self, resource| {
            this.ir.push(Statement::Store(element.address(resource), value));
            None
        };
        self.access(element, true, store).map(drop)
    }

    /// `receiver` is how the source spells the accessor.
    pub(super) fn accessor_method(&mut self, name: &str, receiver: Indexed, arguments: &[Value]) -> Lowered<Value> {
        let accessor = &arguments[0];
        let (_, _, shape) = self.open_accessor(accessor)?;
        let length = shape.iter().fold(self.ir.usize(1), |product, &extent| self.ir.mul(product, extent));
        let mut element = |argument: usize, bounds| self.element(accessor, &arguments[argument], bounds);
        Ok(match name {
            "atomic" => Value::Atomic { element: element(1, Bounds::Checked(receiver))?, device_wide: true },
            "get_unchecked" => {
                let place = Place::Element(element(1, Bounds::Promised)?);
                self.load(&place)?
            }
            "set_unchecked" => {
                let place = Place::Element(element(1, Bounds::Promised)?);
                self.store(&place, &arguments[2])?;
                Value::unit()
            }
            "swap" => {
                let (a, b) = (element(1, Bounds::Checked(receiver))?, element(2, Bounds::Checked(receiver))?);
                self.swap(&Place::Element(a), &Place::Element(b))?;
                Value::unit()
            }
            "read_only" => self.pointee(accessor.clone())?,
            "shape" => Value::array(shape.into_iter().map(Value::from)),
            "len" => length.into(),
            "is_empty" => self.ir.eq(length, self.ir.usize(0)).into(),
            _ => return self.unknown(name),
        })
    }
}
