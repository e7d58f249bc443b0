//! The passes that make one variant of a kernel, in their order.

use super::Planner;
use super::choices::{Choices, Layout};
use super::print::{Ids, Transfer};
use crate::SubGroups;
use crate::ir::{BySite, Label, Program, Statement, contains};
use crate::passes::dce::eliminate_dead_code;
use crate::passes::faults::{self, Attendance, Barriers};
use crate::passes::lockstep::lockstep;
use crate::passes::masked::mask;
use crate::passes::narrow::{Small, mark_no_overflow, narrow};
use crate::passes::rebase::rebase;
use crate::passes::rejoin::{meet_after_choices, rejoin};
use crate::passes::rotation::hide_rotations;
use crate::passes::strip::strip_barriers;
use crate::passes::unroll::unroll;
use crate::passes::vectorise::vectorise;
use crate::passes::veil::{hide_chained_remainders, hide_cut_comparisons};
use crate::passes::version::version_loops;

/// What a variant takes from a proof. It serves every launch that needs no more.
#[derive(Debug, PartialEq)]
pub(super) struct Assumed {
    /// The sites that it keeps.
    pub sites: BySite<bool>,
    pub small: Small,
}

impl Planner {
    /// The program to print, and its [borders](super::Source). If it does not allow one of the `choices` after all, that is changed.
    pub(super) fn run_passes(&self, choices: &mut Choices, assumed: &Assumed) -> (Program, usize) {
        let Choices { dialect, layout, masked_lanes, unrolls, narrows } = *choices;
        let uniformity = &self.kernel.uniformity;
        let attendance = match dialect.sub_groups {
            SubGroups::Ptx | SubGroups::Intel => Attendance::SubGroup,
            SubGroups::Emulated if uniformity.sub_groups_diverge => Attendance::Lockstep,
            SubGroups::Emulated => Attendance::Group,
        };
        let barriers =
            Barriers { attendance, must_be_in_every_round: dialect.bugs.pocl_loses_branches_between_barriers };
        let resolved = || faults::resolve(&self.kernel.program, &assumed.sites, uniformity, barriers);
        let masked = masked_lanes.filter(|_| attendance != Attendance::Lockstep).and_then(|lanes| {
            let mut program = resolved();
            eliminate_dead_code(&mut program);
            Some((mask(&program, lanes)?.0, Ids::Masked(lanes)))
        });
        // Vectors test a check once for all their lanes.
        let mut program = if let Some((program, ids)) = masked {
            choices.layout = Layout { ids, transfer: Transfer::Cached, driver_lanes: Some(1), ..layout };
            program
        } else if matches!(layout.ids, Ids::Consecutive(_)) {
            resolved()
        } else {
            let (versioned, uniformity) = version_loops(&self.kernel.program, &assumed.sites, uniformity);
            faults::resolve(&versioned, &assumed.sites, &uniformity, barriers)
        };
        eliminate_dead_code(&mut program);
        if attendance == Attendance::Lockstep {
            program = lockstep(&program);
            eliminate_dead_code(&mut program);
        }
        let mut borders = 0;
        if let Ids::Consecutive(lanes) = layout.ids {
            match vectorise(&program, lanes) {
                Some((vectorised, costs)) if !self.is_miscompiled(&costs, choices) => {
                    program = vectorised;
                    borders = costs.borders;
                }
                // Some check of this variant comes after a write, or is too much for the driver.
                _ if dialect.bugs.pocl_breaks_uniform_loops => choices.layout.ids = Ids::Tested,
                _ => choices.layout.ids = Ids::TestedAtEdges,
            }
            choices.layout.driver_lanes = layout.driver_lanes.filter(|_| choices.layout.ids == layout.ids);
            eliminate_dead_code(&mut program);
        }
        if layout.has_lone_items {
            strip_barriers(&mut program);
        }
        if dialect.bugs.pocl_loses_branches_between_barriers {
            rejoin(&mut program, layout.geometry.is_some());
        }
        if dialect.bugs.pocl_adds_barriers_in_branches && attendance == Attendance::Lockstep {
            meet_after_choices(&mut program);
        }
        // Elsewhere it could make a loop differ between items that now run it alike.
        if dialect.is_cpu && program.kind.is_range() && self.tuning.has_irregular_rows {
            rebase(&mut program);
        }
        if unrolls {
            unroll(&mut program);
        }
        if narrows {
            program = narrow(program, &assumed.small);
            program.validate_after("narrowing");
            eliminate_dead_code(&mut program);
        }
        if dialect.bugs.intel_overflows_on_rotations {
            hide_rotations(&mut program);
        }
        if dialect.bugs.nvidia_loses_upper_halves {
            hide_cut_comparisons(&mut program);
        }
        if dialect.bugs.nvidia_hangs_on_chained_remainders {
            hide_chained_remainders(&mut program);
        }
        mark_no_overflow(&mut program, &assumed.small);
        // A group that returned would never be counted.
        let returns = |statement: &Statement| matches!(statement, Statement::Break(Label::ENTRY));
        choices.layout.last_group_finishes &= !contains(&program.body, &returns);
        (program, borders)
    }
}
