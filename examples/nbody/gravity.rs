//! All-pairs gravity with the leapfrog integrator, in units where G is 1.

use sycl_rs::Result;
use sycl_rs::prelude::*;

/// Bodies act as if they were at least this far apart, which keeps forces finite.
pub const SOFTENING: f32 = 0.05;
/// Short enough to follow the closest encounter that the softening allows.
pub const TIME_STEP: f32 = 0.001;

pub struct System {
    queue: Queue,
    /// x, y, z and mass.
    pub bodies: Buffer<Float4>,
    pub velocities: Buffer<Float3>,
    /// At each body: the acceleration in x, y and z, and the potential.
    pub field: Buffer<Float4>,
}

#[device]
fn xyz(vector: Float4) -> Float3 {
    vector.swizzle([0, 1, 2])
}

/// What `body` adds to the field at `place`.
#[device]
fn pull(body: Float4, place: Float3) -> Float4 {
    let offset = xyz(body) - place;
    let nearness = (offset.dot(offset) + SOFTENING * SOFTENING).rsqrt();
    let depth = body.w() * nearness;
    let acceleration = offset * (depth * nearness * nearness);
    Float4::new(acceleration.x(), acceleration.y(), acceleration.z(), -depth)
}

impl System {
    pub fn new(queue: &Queue, bodies: Vec<Float4>, velocities: Vec<Float3>) -> Result<Self> {
        let field = Buffer::new(bodies.len())?;
        let system = Self { queue: queue.clone(), bodies: bodies.into(), velocities: velocities.into(), field };
        system.update_field()?;
        Ok(system)
    }

    /// Takes some steps, and waits for them. The buffers that the kernels use put them in order.
    pub fn advance(&self, steps: u32) -> Result<()> {
        let Self { queue, bodies, velocities, field } = self;
        let kick = kernel!(
            #[name = "kick"]
            |i| velocities[i] += xyz(field[i]) * (TIME_STEP / 2.0)
        );
        let drift = kernel!(
            #[name = "drift"]
            |i| {
                let way = velocities[i] * TIME_STEP;
                bodies[i] += Float4::new(way.x(), way.y(), way.z(), 0.0);
            }
        );
        for _ in 0..steps {
            queue.parallel_for(bodies.len(), kick)?;
            queue.parallel_for(bodies.len(), drift)?;
            self.update_field()?;
            queue.parallel_for(bodies.len(), kick)?;
        }
        queue.wait()
    }

    /// A group loads the bodies into local memory a tile at a time, so that it reads each from global memory once.
    fn update_field(&self) -> Result<Event> {
        let (n, width) = (self.bodies.len(), self.queue.device().max_work_group_size().min(256));
        self.queue.submit(|h| {
            let (bodies, field) = (h.read(&self.bodies), h.write_no_init(&self.field));
            let tile = h.local::<Float4, 1>(width);
            let all_pairs = kernel!(
                #[name = "field"]
                #[contract]
                |item: NdItem<1>| {
                    let (i, lane) = (item.global_id(0), item.local_id(0));
                    // Items past the last body must still load their part of each tile, and reach the barriers.
                    let place = xyz(bodies[i.min(n - 1)]);
                    let mut total = Float4::splat(0.0);
                    for first in (0..n).step_by(width) {
                        // The last tile is filled up with bodies of no mass.
                        tile[lane] = if first + lane < n { bodies[first + lane] } else { Float4::splat(0.0) };
                        item.barrier();
                        // A sum for each tile rounds less than one long sum.
                        let mut part = Float4::splat(0.0);
                        for j in 0..width {
                            part += pull(tile[j], place);
                        }
                        total += part;
                        item.barrier();
                    }
                    if i < n {
                        // The sum includes the body itself, which adds only to the potential.
                        field[i] = total - pull(bodies[i], place);
                    }
                }
            );
            h.parallel_for(NdRange::new(n.next_multiple_of(width), width), all_pairs)
        })
    }
}
