//! Checks in plain Rust and `f64`, which share no code with the kernels and take time in proportion to the bodies.

use crate::Result;
use crate::gravity::{SOFTENING, System};

/// How many bodies have their force computed again.
const SAMPLES: usize = 64;

#[derive(Clone, Copy)]
pub struct Energy {
    pub kinetic: f64,
    pub potential: f64,
}

pub fn energy(system: &System) -> Result<Energy> {
    let (bodies, velocities, field) =
        (system.bodies.host_read()?, system.velocities.host_read()?, system.field.host_read()?);
    let mut energy = Energy { kinetic: 0.0, potential: 0.0 };
    for ((body, velocity), field) in bodies.iter().zip(velocities.iter()).zip(field.iter()) {
        let (mass, velocity) = (f64::from(body.w()), velocity.cast::<f64>());
        energy.kinetic += mass * velocity.dot(velocity) / 2.0;
        // Each pair is counted from both sides.
        energy.potential += mass * f64::from(field.w()) / 2.0;
    }
    Ok(energy)
}

/// The change in the total energy, as a share of the size of its two parts. The total itself may be near zero.
pub fn drift(before: Energy, after: Energy) -> Result<f64> {
    let change = (after.kinetic + after.potential) - (before.kinetic + before.potential);
    let drift = change.abs() / (before.kinetic - before.potential);
    if drift <= 1e-3 { Ok(drift) } else { Err(format!("the energy has drifted by {drift:.1e} of itself").into()) }
}

/// Compares the accelerations of some bodies, from the first to the last, with a direct sum.
pub fn forces(system: &System) -> Result<()> {
    let (bodies, field) = (system.bodies.host_read()?, system.field.host_read()?);
    let place = |i: usize| bodies[i].swizzle([0, 1, 2]).cast::<f64>();
    for i in (0..SAMPLES).map(|sample| sample * (bodies.len() - 1) / (SAMPLES - 1)) {
        let (mut expected, mut magnitudes) = (sycl_rs::vector::Double3::default(), 0.0);
        for (j, body) in bodies.iter().enumerate() {
            let offset = place(j) - place(i);
            let pull = offset * f64::from(body.w()) / (offset.dot(offset) + f64::from(SOFTENING).powi(2)).powf(1.5);
            expected += pull;
            magnitudes += pull.length();
        }
        // Pulls cancel, so rounding is relative to their sizes and not to their sum.
        let found = field[i].swizzle([0, 1, 2]).cast::<f64>();
        let agrees = found.distance(expected) <= 1e-4 * magnitudes;
        if !agrees {
            return Err(format!("the acceleration of body {i} is {found:?}, and should be {expected:?}").into());
        }
    }
    Ok(())
}
