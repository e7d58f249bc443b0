//! Decides what the C says of a variant's memory: `const`, `restrict`, `volatile`, streamed stores and zeroed arrays.

use super::choices::Choices;
use super::print::Transfer;
use crate::ir::{Base, ByResource, LaunchKind, Program, Space, Statement};

pub struct Qualifiers {
    pub resources: ByResource<Pointer>,
    /// Loads of local variables and of the collectives' exchange are `volatile`.
    pub has_volatile_locals: bool,
    /// An item goes on after a fault, and may then read an array that it never assigned.
    pub zeroes_arrays: bool,
}

/// The qualifiers of one resource.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Pointer {
    pub is_const: bool,
    pub is_restrict: bool,
    /// Its loads are `volatile`, which keeps a driver from repeating them.
    pub is_volatile: bool,
    /// Its vectors are stored past the caches.
    pub is_streamed: bool,
}

impl Qualifiers {
    pub fn of(program: &Program, choices: &Choices) -> Self {
        let Choices { dialect, layout, .. } = choices;
        let mut is_read = program.resources.table(false);
        let mut is_written = program.resources.table(false);
        let mut orders_memory = false;
        let mut can_fault = false;
        program.walk(|statement| {
            orders_memory |= is_ordering(program, statement);
            can_fault |= matches!(*statement, Statement::Report(site, _) if program[site].is_fault());
            if let Some((address, writes)) = statement.access(program)
                && let Base::Resource(resource) = address.base
            {
                is_read[resource] |= !writes;
                is_written[resource] |= writes;
            }
        });
        let synchronises = program.synchronises();
        let may_repeat_loads = dialect.bugs.pocl_repeats_loads && (synchronises || program.has_loops());
        let mut resources = ByResource::default();
        for (id, resource) in program.resources.enumerate() {
            let is_buffer = matches!(resource.space, Space::Global(_));
            // A compiler may move an access through a restricted pointer across a barrier or a fence.
            let must_stay_in_order = is_written[id] && (orders_memory || dialect.bugs.pocl_overlooks_scatters);
            resources.push(Pointer {
                is_const: !is_written[id],
                is_restrict: is_buffer && !layout.has_aliases && !must_stay_in_order,
                // A `volatile` load does not vectorise, so it is kept to memory that can change.
                is_volatile: may_repeat_loads && (layout.has_aliases || is_written[id]),
                is_streamed: layout.transfer == Transfer::Streamed && !is_read[id],
            });
        }
        Self {
            resources,
            has_volatile_locals: dialect.bugs.pocl_repeats_loads,
            zeroes_arrays: can_fault && synchronises,
        }
    }
}

/// Whether a statement orders the user's accesses. The barriers of a reduction over a range order only its own.
fn is_ordering(program: &Program, statement: &Statement) -> bool {
    match *statement {
        Statement::Fence(_) => true,
        Statement::Let(value) => program[value].op.has_effect(),
        Statement::Barrier(..) => matches!(program.kind, LaunchKind::NdRange(_)),
        _ => false,
    }
}
