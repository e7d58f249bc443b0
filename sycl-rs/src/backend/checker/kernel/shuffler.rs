//! The orders in which groups, sub-groups and items run.

/// The orders that a seed gives. Those of seed 0 ascend.
pub(super) struct Shuffler {
    state: Option<u64>,
}

impl Shuffler {
    pub fn new(seed: u64) -> Self {
        Self { state: (seed != 0).then_some(seed) }
    }

    /// A number below `end`, by SplitMix64.
    pub fn below(&mut self, end: usize) -> Option<usize> {
        let state = self.state.as_mut()?;
        *state = state.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mix = |bits: u64, (shift, factor): (u32, u64)| (bits ^ bits >> shift).wrapping_mul(factor);
        let bits = [(30, 0xbf58_476d_1ce4_e5b9), (27, 0x94d0_49bb_1331_11eb), (31, 1)].into_iter().fold(*state, mix);
        Some((bits % end as u64) as usize)
    }

    /// The numbers below `count`.
    pub fn order(&mut self, count: usize) -> Vec<u32> {
        let mut order = Vec::from_iter(0..count as u32);
        for last in (1..count).rev() {
            let Some(other) = self.below(last + 1) else { break };
            order.swap(last, other);
        }
        order
    }
}
