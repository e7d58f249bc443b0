//! Values that come from outside the kernel's code: constants and captures.
//!
//! Their leaves are those of their type [without references](Type::without_references), and the references are put
//! back around the values.

use super::dispatch::NO_RESOURCE;
use super::{Memory, pointer};
use crate::ir::{Builder, Class, Op, Parameter, Primitive};
use crate::lower::Lowered;
use crate::lower::place::{Place, Pointer, Private};
use crate::lower::value::{SHORT_ARRAY, Value};
use crate::types::Type;
use std::cell::RefCell;
use std::collections::HashMap;

/// The long constants, each of which is in constant memory once however often it is named.
#[derive(Default)]
pub(super) struct Tables(RefCell<HashMap<Vec<u64>, Vec<Private>>>);

impl Tables {
    fn place(&self, ir: &Builder, ty: &Type, leaves: &[u64]) -> Place {
        let mut tables = self.0.borrow_mut();
        let same_leaves = tables.entry(leaves.to_vec()).or_default();
        if let Some(table) = same_leaves.iter().find(|table| table.ty == *ty) {
            return table.clone().into();
        }
        let variables = ty.columns().into_iter().zip(ty.leaves_by_column()).map(|(column, positions)| {
            let entries = positions.iter().map(|&position| leaves[position]).collect();
            ir.variable(format!("table{}", column.suffix), column.ty, column.length, Class::Constant(entries))
        });
        let table = Private::new(ty.clone(), variables.collect());
        same_leaves.push(table.clone());
        table.into()
    }
}

pub(in crate::lower) fn constant(memory: &Memory<'_>, ty: &Type, leaves: &[u64]) -> Lowered<Value> {
    let ir = memory.ir;
    memory.emitter.require_room(ty)?;
    match ty {
        Type::Reference(target) if let Type::Slice(element) = &**target => {
            let length = leaves.len() / element.without_references().leaf_count().max(1);
            let array = constant(memory, &Type::array(Type::clone(element), length), leaves)?;
            Ok(Value::Reference(memory.as_slice(&array.into())?.into()))
        }
        Type::Reference(target) => Ok(Value::Reference(constant(memory, target, leaves)?.into())),
        Type::Option(payload) if payload.holds_reference() && leaves[0] == 0 => zeroed(memory, ty),
        // A constant can have no accessor but in a variant that it is not.
        Type::Accessor(_) => zeroed(memory, ty),
        _ if ty.holds_reference() || ty.holds_accessor() => {
            let mut rest = leaves;
            let mut parts = Vec::new();
            for part in ty.parts_or_elements() {
                let own;
                (own, rest) = rest.split_at(part.without_references().leaf_count());
                parts.push(constant(memory, &part, own)?);
            }
            Ok(Value::typed(ty.clone(), parts))
        }
        _ if leaves.len() > SHORT_ARRAY => Ok(Value::Stored(memory.tables.place(ir, ty, leaves))),
        _ => {
            let mut leaves = leaves.iter();
            Ok(Value::from_leaves(ty, &mut |leaf| ir.constant(leaf, leaves.next().copied().unwrap_or(0))))
        }
    }
}

/// What stands for a value that is absent, such as the payload of a `None`.
pub(in crate::lower) fn zeroed(memory: &Memory<'_>, ty: &Type) -> Lowered<Value> {
    fn build(ir: &Builder, ty: &Type) -> Value {
        match ty {
            Type::Primitive(leaf) => ir.constant(*leaf, 0).into(),
            Type::Reference(target) => {
                let mut leaves = pointer::null(ir).leaves();
                leaves.push(ir.usize(0));
                Pointer::reference(&leaves, target)
            }
            Type::Accessor(_) => Value::typed(ty.clone(), [ir.number(Primitive::U32, NO_RESOURCE as i128).into()]),
            _ => Value::typed(ty.clone(), ty.parts_or_elements().iter().map(|part| build(ir, part))),
        }
    }
    let ty = memory.inference.resolve(ty);
    memory.emitter.require_room(&ty)?;
    Ok(build(memory.ir, &ty))
}

/// A captured value, whose leaves start at `first_leaf` among the launch's. `accessors` are those that it holds.
pub(in crate::lower) fn parameter(
    ir: &Builder,
    name: String,
    ty: &Type,
    first_leaf: usize,
    accessors: &mut dyn Iterator<Item = Value>,
) -> Value {
    let add = |parameter| ir.program_mut().parameters.push(parameter);
    match ty {
        &Type::Primitive(ty) => {
            let parameter = add(Parameter { name, ty, is_array: false, leaves: vec![first_leaf] });
            ir.pure(ty, Op::Parameter(parameter)).into()
        }
        Type::Reference(target) => Value::Reference(parameter(ir, name, target, first_leaf, accessors).into()),
        Type::Accessor(_) => accessors.next().expect("each accessor in a capture is described before it"),
        _ if ty.sequence().is_some() && !ty.holds_reference() && !ty.holds_accessor() => {
            let variables = ty.columns().into_iter().zip(ty.leaves_by_column()).map(|(column, positions)| {
                let name = name.clone() + &column.suffix;
                let leaves = positions.iter().map(|position| first_leaf + position).collect();
                let parameter = add(Parameter { name: name.clone(), ty: column.ty, is_array: true, leaves });
                ir.variable(name, column.ty, column.length, Class::Parameter(parameter))
            });
            Value::Stored(Private::new(ty.clone(), variables.collect()).into())
        }
        _ => {
            let mut next_leaf = first_leaf;
            let mut parts = Vec::new();
            for (position, part) in ty.parts_or_elements().iter().enumerate() {
                parts.push(parameter(ir, name.clone() + &ty.suffix(position), part, next_leaf, accessors));
                next_leaf += part.without_references().leaf_count();
            }
            // Only an accessor itself knows whether it is local.
            if ty.sequence().is_some() && !parts.is_empty() {
                Value::array(parts)
            } else {
                Value::typed(ty.clone(), parts)
            }
        }
    }
}
