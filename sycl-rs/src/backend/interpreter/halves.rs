//! Conversions of `f16`, as its bits. The IR has them whether or not the `half` crate is there.

const SIGN: u16 = 0x8000;
const INFINITY: u16 = 0x7c00;
const QUIET_NAN: u16 = 0x7e00;
const FRACTION: u16 = 0x03ff;
const LEAST_NORMAL_BITS: u16 = FRACTION + 1;
/// How many more bits of fraction an `f32` has.
const EXTRA_BITS: u32 = 13;
/// The difference between the two exponents' biases, in its place in an `f32`.
const REBIAS: u32 = (127 - 15) << 23;
/// The step between subnormal numbers.
const LEAST: f32 = 1.0 / (1 << 24) as f32;
const LEAST_NORMAL: f32 = 1024.0 * LEAST;
/// Halfway from the greatest `f16` to the next power of two.
const OVERFLOW: f32 = 65_520.0;

pub(super) fn to_f32(bits: u16) -> f32 {
    let magnitude = bits & !SIGN;
    let widened = u32::from(magnitude) << EXTRA_BITS;
    let absolute = match magnitude {
        ..LEAST_NORMAL_BITS => f32::from(magnitude) * LEAST,
        LEAST_NORMAL_BITS..INFINITY => f32::from_bits(widened + REBIAS),
        INFINITY => f32::INFINITY,
        _ => f32::from_bits(widened | u32::from(QUIET_NAN) << EXTRA_BITS | f32::INFINITY.to_bits()),
    };
    if bits & SIGN == 0 { absolute } else { -absolute }
}

/// Rounds to the nearest, and a tie to the even one.
pub(super) fn from_f32(number: f32) -> u16 {
    let absolute = number.abs();
    let magnitude = if absolute.is_nan() {
        QUIET_NAN | (absolute.to_bits() >> EXTRA_BITS) as u16 & FRACTION
    } else if absolute >= OVERFLOW {
        INFINITY
    } else if absolute < LEAST_NORMAL {
        (absolute / LEAST).round_ties_even() as u16
    } else {
        let bits = absolute.to_bits() - REBIAS;
        let is_odd = (bits >> EXTRA_BITS) & 1;
        let under_half = (1 << (EXTRA_BITS - 1)) - 1;
        ((bits + under_half + is_odd) >> EXTRA_BITS) as u16
    };
    if number.is_sign_negative() { magnitude | SIGN } else { magnitude }
}

#[cfg(all(test, feature = "f16"))]
mod tests {
    use half::f16;

    #[test]
    fn every_f16_and_every_edge_of_rounding_agrees_with_the_half_crate() {
        for bits in 0..=u16::MAX {
            assert_eq!(super::to_f32(bits).to_bits(), f16::from_bits(bits).to_f32().to_bits(), "{bits:#x}");
        }
        // Every tie is a multiple of 4096 in an `f32`'s bits.
        for tie in (0..=u32::MAX).step_by(4096) {
            for number in [tie.wrapping_sub(1), tie, tie + 1].map(f32::from_bits) {
                assert_eq!(super::from_f32(number), f16::from_f32(number).to_bits(), "{number:e}");
            }
        }
    }
}
