//! A path tracer: diffuse spheres under a bright sky, with one item a pixel.

use crate::input::{hash, unit};
use crate::measure::{Row, checksum, median_ms};
use sycl_rs::prelude::*;

const SPHERES: usize = 16;
const SAMPLES: u32 = 4;
const BOUNCES: u32 = 6;

#[device]
fn dot(a: [f32; 3], b: [f32; 3]) -> f32 {
    a[0] * b[0] + a[1] * b[1] + a[2] * b[2]
}

#[device]
fn along(origin: [f32; 3], direction: [f32; 3], distance: f32) -> [f32; 3] {
    [origin[0] + direction[0] * distance, origin[1] + direction[1] * distance, origin[2] + direction[2] * distance]
}

#[device]
fn normalised(a: [f32; 3]) -> [f32; 3] {
    let scale = 1.0 / dot(a, a).sqrt();
    [a[0] * scale, a[1] * scale, a[2] * scale]
}

#[device]
fn random(state: &mut u32) -> f32 {
    *state = hash(state.wrapping_add(0x9e37_79b9));
    (*state >> 8) as f32 / 16_777_216.0
}

pub fn run(queue: &Queue, large: bool) -> Row {
    let side = if large { 2048 } else { 256 };
    let sphere = |i| match i {
        0 => [0.0, -101.0, 5.0, 100.0],
        _ => [8.0 * unit(30, i) - 4.0, 2.0 * unit(31, i) - 0.5, 4.0 + 4.0 * unit(32, i), 0.4 + 0.5 * unit(33, i)],
    };
    let spheres: Buffer<[f32; 4]> = (0..SPHERES).map(sphere).collect();
    let image = Buffer::<f32, 2>::new([side, side])?;
    let trace = || {
        kernel!(
            #[contract]
            |[y, x]| {
                let mut state = (y * side + x) as u32;
                let mut light = 0.0;
                for _ in 0..SAMPLES {
                    let across = (x as f32 + random(&mut state)) / side as f32 - 0.5;
                    let up = 0.5 - (y as f32 + random(&mut state)) / side as f32;
                    let mut origin = [0.0; 3];
                    let mut direction = normalised([across, up, 1.0]);
                    let mut weight = 1.0;
                    for _ in 0..BOUNCES {
                        let mut nearest = f32::INFINITY;
                        let mut hit = 0;
                        for at in 0..spheres.len() {
                            let [cx, cy, cz, radius] = spheres[at];
                            let to_centre = along([cx, cy, cz], origin, -1.0);
                            let ahead = dot(to_centre, direction);
                            let square = ahead * ahead - dot(to_centre, to_centre) + radius * radius;
                            if square > 0.0 {
                                let distance = ahead - square.sqrt();
                                if distance > 1e-2 && distance < nearest {
                                    nearest = distance;
                                    hit = at;
                                }
                            }
                        }
                        if nearest == f32::INFINITY {
                            light += weight * (0.6 + 0.4 * direction[1]);
                            break;
                        }
                        let [cx, cy, cz, _] = spheres[hit];
                        origin = along(origin, direction, nearest);
                        let normal = normalised(along(origin, [cx, cy, cz], -1.0));
                        let height = 2.0 * random(&mut state) - 1.0;
                        let angle = std::f32::consts::TAU * random(&mut state);
                        let ring = (1.0 - height * height).sqrt();
                        direction = normalised(along(normal, [ring * angle.cos(), ring * angle.sin(), height], 0.99));
                        weight *= 0.7;
                    }
                }
                image[[y, x]] = light / SAMPLES as f32;
            }
        )
    };
    let ms = median_ms(queue, || queue.parallel_for([side, side], trace()).map(drop))?;
    Ok((ms, checksum(image.to_vec()?)))
}
