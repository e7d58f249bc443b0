//! Decides what the C says of a variant's memory: `const`, `restrict`, `volatile`, streamed stores and zeroed arrays.

use super::choices::Choices;
use super::print::Transfer;
use crate::SubGroups;
use crate::ir::{Base, ByResource, LaunchKind, Program, Space, Statement, Team};
use crate::set::Set;

pub struct Qualifiers {
    pub resources: ByResource<Pointer>,
    /// Loads of local variables are `volatile`.
    pub has_volatile_locals: bool,
    /// So are the cells that collectives share. If those hold several types in turn, C would let a compiler take them for
    /// different memory, and PoCL does.
    pub has_volatile_exchange: bool,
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
    /// It is cut from the launch's block of local memory, where another type may show the same bytes.
    pub is_viewed: bool,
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
        let mut exchanged_types = Set::new();
        program.walk(|statement| {
            if let Statement::Let(value) = *statement
                && let Some((team, _)) = statement.team(program)
                && (team == Team::Group || dialect.sub_groups == SubGroups::Emulated)
            {
                exchanged_types.insert(program[value].ty);
            }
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
            let is_viewed = layout.has_local_views && matches!(resource.space, Space::Local(_));
            // A compiler may move an access through a restricted pointer across a barrier or a fence.
            let must_stay_in_order = is_written[id] && (orders_memory || dialect.bugs.pocl_overlooks_scatters);
            resources.push(Pointer {
                is_const: !is_written[id],
                is_restrict: is_buffer && !layout.has_aliases && !must_stay_in_order,
                // A `volatile` load does not vectorise, so it is kept to memory that can change.
                is_volatile: may_repeat_loads && (layout.has_aliases || is_written[id] || is_viewed),
                is_viewed,
                is_streamed: layout.transfer == Transfer::Streamed && !is_read[id],
            });
        }
        Self {
            resources,
            has_volatile_locals: dialect.bugs.pocl_repeats_loads,
            has_volatile_exchange: dialect.bugs.pocl_repeats_loads || exchanged_types.len() > 1,
            zeroes_arrays: can_fault && synchronises,
        }
    }
}

/// Whether a statement orders the user's accesses. The barriers of a reduction over a range order only its own.
fn is_ordering(program: &Program, statement: &Statement) -> bool {
    match *statement {
        Statement::Fence(_) | Statement::AwaitCopies(_) => true,
        Statement::Let(value) => program[value].op.has_effect(),
        Statement::Barrier(..) => matches!(program.kind, LaunchKind::NdRange(_)),
        _ => false,
    }
}
