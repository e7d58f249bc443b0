//! Runs the program on the default device.

use crate::gravity::{SOFTENING, System, TIME_STEP};
use crate::{Options, Result, check, cloud, run};
use sycl_rs::prelude::*;

#[test]
fn clouds_of_whole_and_broken_tiles_pass_the_checks() -> Result<()> {
    [(2, 1), (256, 2), (257, 2)].into_iter().try_for_each(|(bodies, steps)| run(&Options { bodies, steps }))
}

#[test]
fn two_bodies_follow_their_circular_orbit() -> Result<()> {
    let (mass, radius, steps) = (20.0, 0.25f32, 30);
    let distance = (2.0 * radius).hypot(SOFTENING);
    let turn_rate = (2.0 * mass / distance.powi(3)).sqrt();
    let bodies = [1.0, -1.0].map(|side| Float4::new(side * radius, 0.0, 0.0, mass));
    let velocities = [1.0, -1.0].map(|side| Float3::new(0.0, side * radius * turn_rate, 0.0));
    let system = System::new(&Queue::new()?, bodies.into(), velocities.into())?;
    system.advance(steps)?;

    let (sin, cos) = (turn_rate * TIME_STEP * steps as f32).sin_cos();
    let found = system.bodies.to_vec()?[0];
    assert!(found.distance(Float4::new(radius * cos, radius * sin, 0.0, mass)) < 2e-5, "{found:?}");
    let potential = check::energy(&system)?.potential as f32;
    assert!((potential * distance / (mass * mass) + 1.0).abs() < 1e-4, "{potential}");
    Ok(())
}

#[test]
fn the_checks_find_a_wrong_force_and_a_wrong_speed() -> Result<()> {
    let (bodies, velocities) = cloud(10);
    let system = System::new(&Queue::new()?, bodies, velocities)?;
    let before = check::energy(&system)?;
    system.field.host_write()?[9][0] += 0.01;
    assert!(check::forces(&system).unwrap_err().to_string().contains("body 9"));
    for speed in [1.0, f32::NAN] {
        system.velocities.host_write()?[0][2] = speed;
        assert!(check::drift(before, check::energy(&system)?).unwrap_err().to_string().contains("drifted"));
    }
    Ok(())
}

#[test]
fn bad_arguments_are_named() {
    for (bodies, steps, words) in [(1, 1, "--bodies must"), (usize::MAX, 1, "--bodies must"), (2, 0, "--steps must")] {
        assert!(run(&Options { bodies, steps }).unwrap_err().to_string().contains(words));
    }
}
