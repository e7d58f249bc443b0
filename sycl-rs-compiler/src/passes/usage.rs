//! What a program does with its memory, and what it asks of a device.

use crate::features::Feature;
use crate::ir::{
    Address, Base, ByBinding, Class, Collective, LaunchKind, Op, Operands, Program, ResourceId, Sink, Space, Statement,
};
use crate::set::Set;

/// How the kernel's own entry and its finishing step use one binding.
#[derive(Clone, Debug, Default)]
pub struct Access {
    pub reads: bool,
    pub writes: bool,
    /// The index of every access by the kernel's own entry, if that is always the same arrangement of the item's
    /// whole id. Two items then never touch one element.
    pub own_index: Option<Operands>,
    /// Whether some access is at any other index.
    pub is_shared: bool,
}

#[derive(Clone, Debug, Default)]
pub struct Usage {
    pub bindings: ByBinding<Access>,
    pub fp64: bool,
    pub atomic64: bool,
    pub device_fence: bool,
    pub has_atomics: bool,
    pub has_collectives: bool,
    pub prints: bool,
    /// The local memory that holds the right factors of [products of rows](Collective::MultiplyRow).
    pub shared_factors: Set<ResourceId>,
    /// The most operands of one such product.
    pub row_operands: usize,
    /// The resources whose elements move as vectors, with each alignment in bytes that would make that fastest.
    pub wide_alignments: Set<(ResourceId, usize)>,
    /// In bytes. Native code may copy a whole element.
    pub largest_element: usize,
    pub largest_array: usize,
    /// The sizes of the program's variables of each class.
    pub private_bytes: usize,
    pub local_bytes: usize,
    pub constant_bytes: usize,
}

pub fn analyse(program: &Program) -> Usage {
    let mut usage = Usage { bindings: program.bindings.table(Access::default()), ..Usage::default() };
    usage.largest_element = program.resources.iter().map(|resource| resource.element.bytes()).max().unwrap_or(0);
    let mut variables = Set::new();
    program.walk(|statement| {
        usage.fp64 |= Feature::Fp64.is_used_by(program, statement);
        usage.atomic64 |= Feature::Atomic64.is_used_by(program, statement);
        usage.device_fence |= Feature::DeviceFence.is_used_by(program, statement);
        usage.has_atomics |= statement.is_atomic(program);
        usage.has_collectives |= matches!(statement, Statement::Let(_)) && statement.team(program).is_some();
        usage.prints |= matches!(*statement, Statement::Report(site, _) if matches!(program[site].sink(), Sink::Stdout | Sink::Stderr));
        if let Statement::Let(value) = *statement
            && let Op::Collective(_, Collective::MultiplyRow(..), operands, _) = &program[value].op
        {
            usage.shared_factors.extend(program[operands[0]].op.address().and_then(Address::resource));
            usage.row_operands = usage.row_operands.max(operands.len());
        }
        let Some((address, writes)) = statement.access(program) else { return };
        if let Some((resource, lanes)) = address.vector_of_elements() {
            usage.wide_alignments.insert((resource, program[resource].element.wide_alignment(lanes)));
        }
        match address.base {
            Base::Variable(variable) => {
                variables.insert(variable);
            }
            Base::Resource(resource) => {
                if let Space::Global(binding) = program[resource].space {
                    let access = &mut usage.bindings[binding];
                    access.reads |= !writes;
                    access.writes |= writes;
                    let has_whole_id = program.ids.iter().all(|id| address.index.contains(id));
                    if has_whole_id && access.own_index.is_none() {
                        access.own_index = Some(address.index.clone());
                    }
                    access.is_shared |= access.own_index.as_ref() != Some(&address.index);
                    access.is_shared |= address.vector_of_elements().is_some();
                }
            }
        }
    });
    for variable in variables.into_iter().map(|variable| &program[variable]) {
        let bytes = variable.ty.bytes().saturating_mul(variable.length.unwrap_or(0));
        usage.largest_array = usage.largest_array.max(bytes);
        let total = match variable.class {
            Class::Private | Class::Merge | Class::Lanes(_) | Class::Parameter(_) => &mut usage.private_bytes,
            Class::Local => &mut usage.local_bytes,
            Class::Constant(_) => &mut usage.constant_bytes,
        };
        *total = total.saturating_add(bytes);
    }
    usage
}

/// The most items that the program can run in a few microseconds. One with a loop, work-groups or output has none.
pub fn brief_items(program: &Program, usage: &Usage) -> usize {
    const BRIEF_OPERATIONS: usize = 4096;
    let is_bounded = !program.has_loops()
        && !usage.prints
        && program.reduction.is_none()
        && !matches!(program.kind, LaunchKind::NdRange(_));
    if is_bounded { BRIEF_OPERATIONS / program.values.len().max(1) } else { 0 }
}
