//! Chooses the launches in which a CPU's driver gets [masked](crate::passes::masked) vectors.

use super::Planner;
use super::tuning::{CPU_LANES, SHORT_RANGE};
use crate::ir::LaunchKind;
use crate::passes::dce::eliminate_dead_code;
use crate::passes::faults::{self, Barriers};
use crate::passes::masked::mask;
use crate::{Arguments, OwnVectors, Result, Target, on_large_stack};

/// With fewer ids, even a kernel that loops would hardly repay the longer build.
const FEWEST_IDS: usize = 1024;
/// The estimated gain from which it pays, against scalar code and against a driver's own vectors.
const GAIN_OVER_SCALARS: f32 = 1.4;
const GAIN_OVER_VECTORS: f32 = 3.0;

impl Planner {
    /// The ids that an item should take, if masks pay.
    pub(super) fn masked_lanes(&self, arguments: &Arguments, target: &Target) -> Result<Option<usize>> {
        let Self { kernel, tuning, .. } = self;
        let fewest_ids = if tuning.has_loops { FEWEST_IDS } else { SHORT_RANGE };
        if !tuning.has_loops && !tuning.has_inexact_calls
            || tuning.has_irregular_rows
            || arguments.space.items() < fewest_ids
        {
            return Ok(None);
        }
        let least_gain = match target.own_vectors {
            OwnVectors::InStraightCode => GAIN_OVER_SCALARS,
            OwnVectors::BetweenBarriers if tuning.meets_in_loop => GAIN_OVER_VECTORS,
            OwnVectors::BetweenBarriers | OwnVectors::Everywhere => return Ok(None),
        };
        let lanes = if kernel.usage.fp64 { CPU_LANES / 2 } else { CPU_LANES };
        let fills_lanes = match kernel.program.kind {
            LaunchKind::Single => false,
            LaunchKind::Line | LaunchKind::Range(_) => self.width(arguments) >= 2 * lanes,
            LaunchKind::NdRange(dimensions) => arguments.space.local[dimensions - 1].is_multiple_of(lanes),
        };
        if !fills_lanes || kernel.may_spin() {
            return Ok(None);
        }
        let gain = tuning.gain_by_masks.get_or_try_init(|| on_large_stack(|| self.estimate_gain(lanes)))?;
        Ok((*gain >= least_gain).then_some(lanes))
    }

    /// Without its checks, and zero if it cannot be masked.
    fn estimate_gain(&self, lanes: usize) -> f32 {
        let kernel = self.kernel;
        let sites = kernel.program.sites.table(false);
        let mut program = faults::resolve(&kernel.program, &sites, &kernel.uniformity, Barriers::default());
        eliminate_dead_code(&mut program);
        mask(&program, lanes).map_or(0.0, |(_, costs)| costs.one_by_one as f32 / costs.in_lanes.max(1) as f32)
    }
}
