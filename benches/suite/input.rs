//! Random inputs. Each is a function of its index, so a check needs no second copy of a gibibyte.

use rayon::prelude::*;

/// Element `index` of the sequence `seed`, uniform in `[0, 1)`.
pub fn random_float(seed: u64, index: usize) -> f32 {
    // SplitMix64.
    let mut bits = ((seed << 40) + index as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    bits = (bits ^ (bits >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    bits = (bits ^ (bits >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    (bits >> 40) as f32 / (1 << 24) as f32
}

/// The first `len` elements of the sequence `seed`.
pub fn random_floats(seed: u64, len: usize) -> Vec<f32> {
    (0..len).into_par_iter().map(|index| random_float(seed, index)).collect()
}
