//! Takes steps out of an entry. Each leaves a [`Step::Nothing`], so that positions hold until [`close_gaps`].

use super::allocate::find_last_uses;
use super::{Access, AccessKind, Compute, Entry, Plan, Products, Step, Target, Width};
use crate::backend::interpreter::code::Register;
use crate::compiler::ir::{Message, Program, Query};
use std::collections::HashMap;

/// An access always tests its index, so it can report the check that comes just before it.
pub(super) fn merge_checks(entry: &mut Entry, plan: &mut Plan, program: &Program) {
    let queries: HashMap<Register, Query> = plan.queries.iter().copied().collect();
    let mut last_check = None;
    for at in 0..entry.steps.len() {
        match entry.steps[at] {
            Step::Compute(_) | Step::Nothing => {}
            Step::Report { holds: Some(_), .. } => last_check = Some(at),
            Step::Access(number) => {
                let access = &plan.accesses[number];
                if let Some(check) = last_check.take()
                    && let Step::Report { site, ref details, .. } = entry.steps[check]
                    && let Message::OutOfBounds { dimensions, .. } = program[site].message
                    && let Target::Resource(resource) = access.target
                    && let (index, shape) = details.split_at(dimensions)
                    && *index == access.index[..program[resource].dimensions]
                    && (0..dimensions)
                        .all(|dimension| queries.get(&shape[dimension]) == Some(&Query::Extent { resource, dimension }))
                    && plan.is_true(access.guard)
                {
                    plan.accesses[number].site = Some(site);
                    entry.steps[check] = Step::Nothing;
                }
            }
            _ => last_check = None,
        }
    }
}

/// Takes out what only a merged check needed.
pub(super) fn drop_unused(entry: &mut Entry, plan: &mut Plan, is_lasting: &[bool]) {
    let mut is_needed = is_lasting.to_vec();
    for step in entry.steps.iter_mut().rev() {
        match *step {
            Step::Compute(Compute { to, .. }) | Step::Assign { to, .. } if !is_needed[to] => *step = Step::Nothing,
            _ => {
                for &mut register in step.uses(&mut plan.accesses).reads {
                    is_needed[register] = true;
                }
            }
        }
    }
}

/// A load of a variable need not copy it, if nothing stores to the variable while the value is in use.
pub(super) fn read_variables_in_place(entry: &mut Entry, plan: &mut Plan, is_lasting: &[bool]) {
    let last_uses = find_last_uses(entry, plan);
    let mut stores = vec![Vec::new(); plan.registers];
    for (at, step) in entry.steps.iter_mut().enumerate() {
        for &mut register in step.uses(&mut plan.accesses).writes {
            stores[register].push(at);
        }
    }
    let mut aliases = Vec::from_iter(0..plan.registers);
    for (at, step) in entry.steps.iter_mut().enumerate() {
        if let Step::Assign { from, to, .. } = *step
            && is_lasting[from]
            && !is_lasting[to]
            && let next_store = stores[from].get(stores[from].partition_point(|&store| store < at))
            && next_store.is_none_or(|&store| store >= last_uses[to])
        {
            aliases[to] = from;
            *step = Step::Nothing;
        }
        for register in step.uses(&mut plan.accesses).reads {
            *register = aliases[*register];
        }
    }
}

pub(super) fn close_gaps(entry: &mut Entry) {
    let mut new_positions = Vec::new();
    let mut kept = 0;
    for step in &entry.steps {
        new_positions.push(kept);
        kept += usize::from(!matches!(step, Step::Nothing));
    }
    let old_steps = std::mem::take(&mut entry.steps);
    let old_ends = std::mem::take(&mut entry.block_ends);
    for (mut step, end) in old_steps.into_iter().zip(old_ends) {
        if let Some(destination) = step.destination() {
            *destination = new_positions[*destination];
        }
        if !matches!(step, Step::Nothing) {
            entry.steps.push(step);
            entry.block_ends.push(new_positions[end]);
        }
    }
}

/// Gives the commonest steps forms that take less time to start. Registers must have their final numbers.
pub(super) fn choose_short_cuts(entry: &mut Entry, plan: &Plan) {
    for at in 0..entry.steps.len() {
        match &mut entry.steps[at..] {
            [Step::Compute(compute), Step::Assign { from, to, masking, is_last_use: true, .. }, ..]
                if *from == compute.to =>
            {
                compute.variable = Some((*to, *masking));
            }
            [step @ Step::Access(_), ..] => {
                if let Step::Access(number) = *step
                    && let Access { kind: AccessKind::Load, ty, guard, ref values, .. } = plan.accesses[number]
                    && let [to] = values[..]
                    && ty.bytes() >= 4
                    && plan.is_true(guard)
                {
                    *step = Step::Load { access: number, to, width: Width::of(ty) };
                }
            }
            _ => {}
        }
    }
    for at in 0..entry.steps.len() {
        if let Some(products) = Products::starting_at(&entry.steps, at, plan) {
            entry.steps[at] = Step::Products(Box::new(products));
        }
    }
}
