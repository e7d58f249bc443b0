//! Finds the accessors that a launch replaces whole, and whose old contents it therefore does not need.

use super::jumps::jumps_out;
use crate::ir::{Address, Base, ByResource, ElementType, Program, ResourceId, Statement, Step};
use std::collections::{HashMap, HashSet};

/// A number or a vector within an item's own element.
type Part = (ResourceId, Vec<Step>);

/// Whether each item that does not fault writes all of the element at its id, and the kernel reads none of the resource.
pub fn replaced_at_ids(program: &Program) -> ByResource<bool> {
    let stored = always_stored(program, &program.body);
    let mut is_read = program.resources.table(false);
    program.walk(|statement| {
        if let Statement::Let(value) = *statement
            && let Some(Address { base: Base::Resource(resource), .. }) = program[value].op.address()
        {
            is_read[*resource] = true;
        }
    });
    let is_replaced = |resource: ResourceId| {
        !is_read[resource] && covers(program, &stored, (resource, Vec::new()), &program[resource].element)
    };
    program.resources.handles().map(is_replaced).collect()
}

fn always_stored(program: &Program, block: &[Statement]) -> HashSet<Part> {
    let mut stored = HashSet::new();
    for statement in block {
        match statement {
            Statement::Store(address, _)
                if let Base::Resource(resource) = address.base
                    && address.index == program.ids
                    && program.fails_only_by_fault(address.guard) =>
            {
                stored.insert((resource, address.path.clone()));
            }
            Statement::If(_, then, otherwise) => {
                stored.extend(&always_stored(program, then) & &always_stored(program, otherwise));
            }
            Statement::Labelled(_, body) => stored.extend(always_stored(program, body)),
            _ => {}
        }
        if jumps_out(std::slice::from_ref(statement)) {
            break;
        }
    }
    stored
}

/// Whether the stores leave nothing of a part, of this type.
fn covers(program: &Program, stored: &HashSet<Part>, part: Part, ty: &ElementType) -> bool {
    let inner = |step: Step| (part.0, [&part.1[..], &[step]].concat());
    match ty {
        ElementType::Scalar(_) | ElementType::Vector(..) => stored.contains(&part),
        ElementType::Struct(layout) => {
            let mut fields = layout.fields.iter().enumerate();
            !layout.fields.is_empty()
                && fields.all(|(at, field)| covers(program, stored, inner(Step::Field(at)), &field.ty))
        }
        ElementType::Array(element, length) => {
            let step_of = |(resource, path): &Part| {
                let &step @ Step::Element(index) = path.get(part.1.len())? else { return None };
                let at = program.as_integer(index).filter(|at| (0..*length as i128).contains(at))?;
                (*resource == part.0 && path.starts_with(&part.1)).then_some((at, step))
            };
            let steps: HashMap<_, _> = stored.iter().filter_map(step_of).collect();
            *length > 0
                && steps.len() == *length
                && steps.values().all(|&step| covers(program, stored, inner(step), element))
        }
    }
}
