//! The product for one wide group a tile of the result.
//!
//! Everything moves in *quads* of four neighbours. Each item keeps some quads of the tile in registers, spread so that
//! neighbouring items read neighbouring quads. Slices of both matrices take turns in two halves of local memory, that of
//! `a` transposed, and the next slice is loaded while this one is multiplied.

use super::{Job, result_accessor};
use crate::layout::Layout;
use sycl_rs::Result;
use sycl_rs::prelude::*;

type Quad<T> = Vector<T, 4>;

/// The most quads that an item has along each side of its tile, and that it fetches of one slice.
const MOST: usize = 4;
/// The items of a warp lie in a patch of this height and breadth, for which local memory delivers a row in one turn.
const PATCH: [usize; 2] = [4, 8];

#[derive(Clone, Copy, PartialEq)]
pub(super) struct Tiles {
    /// A group's items, down and across.
    items: [usize; 2],
    /// An item's quads, down and across.
    quads: [usize; 2],
    depth: usize,
    /// How many steps before the end of a slice the next one is stored. Those steps hide the stores, but need registers.
    lead: usize,
}

impl Tiles {
    /// From the largest, which is the fastest if there are enough of them.
    const CHOICES: [Self; 3] = [
        Self { items: [8, 16], quads: [4, 2], depth: 16, lead: 0 },
        Self { items: [16, 16], quads: [2, 2], depth: 8, lead: 0 },
        Self { items: [16, 16], quads: [1, 1], depth: 16, lead: 0 },
    ];
    /// Two of the first choice side by side, which share a slice of `a`. They need more than 48 KiB.
    const PAIRED: Self = Self { items: [8, 32], quads: [4, 2], depth: 16, lead: 2 };

    /// The largest tiles that keep the device busy, or `None` if another kernel must serve.
    pub fn new<T>(queue: &Queue, layout: Layout, [m, n]: [usize; 2]) -> Option<Self> {
        let fits = |tiles: &Self| layout.is_wide && tiles.local_bytes::<T>() <= layout.local_bytes;
        let count = |tiles: Self| m.div_ceil(tiles.sides()[0]) * n.div_ceil(tiles.sides()[1]);
        let mut fitting = Self::CHOICES.into_iter().filter(fits);
        let best =
            fitting.clone().find(|&tiles| count(tiles) >= layout.compute_units).or_else(|| fitting.next_back())?;
        let rounds = |tiles: Self| count(tiles).div_ceil(layout.compute_units);
        let pairing_pays = best == Self::CHOICES[0] && 2 * rounds(Self::PAIRED) <= rounds(best);
        if pairing_pays && Self::PAIRED.local_bytes::<T>() < queue.device().max_local_mem_size() {
            return Some(Self::PAIRED);
        }
        Some(best)
    }

    /// Two slices of each factor. Each row of those of `a` has an extra quad.
    fn local_bytes<T>(self) -> usize {
        let [height, breadth] = self.sides();
        2 * self.depth * (height + 4 + breadth) * size_of::<T>()
    }

    fn sides(self) -> [usize; 2] {
        [0, 1].map(|side| 4 * self.items[side] * self.quads[side])
    }

    pub fn multiply<T: Float>(self, job: &Job<'_, T>) -> Result<Event> {
        let as_quads = |matrix: &Buffer<T, 2>| {
            let [rows, columns] = matrix.shape();
            // Host memory is seldom aligned for wider quads, and would have to move.
            if size_of::<T>() != size_of::<f32>() || !columns.is_multiple_of(4) {
                return None;
            }
            matrix.reinterpret::<Quad<T>>().and_then(|quads| quads.reshape([rows, columns / 4])).ok()
        };
        match [job.a, job.b, job.c].map(as_quads) {
            [Some(a), Some(b), Some(c)] => self.launch(job, &a, &b, &c),
            _ => self.launch(job, job.a, job.b, job.c),
        }
    }

    fn launch<T: Float, E: Element<T>>(
        self,
        job: &Job<'_, T>,
        a: &Buffer<E, 2>,
        b: &Buffer<E, 2>,
        c: &Buffer<E, 2>,
    ) -> Result<Event> {
        let [m, k] = job.a.shape();
        let [_, n] = job.b.shape();
        let alpha = job.alpha;
        let beta = job.beta;
        let Self { items: [items_down, items_across], quads: [quads_down, quads_across], depth, lead } = self;
        let [height, breadth] = self.sides();
        let width = items_down * items_across;
        let tiles_across = n.div_ceil(breadth);
        job.queue.submit(|h| {
            let a = h.read(a);
            let b = h.read(b);
            let c = result_accessor(h, beta, c);
            // The extra quad spreads the transposing stores over the banks.
            let from_a = h.local::<Quad<T>, 3>([2, depth, height / 4 + 1]);
            let from_b = h.local::<Quad<T>, 3>([2, depth, breadth / 4]);
            h.parallel_for(
                NdRange::new(m.div_ceil(height) * tiles_across * width, width),
                kernel!(
                    #[name = "gemm_tiles"]
                    #[specialize(
                        items_down,
                        items_across,
                        quads_down,
                        quads_across,
                        depth,
                        lead,
                        height,
                        breadth,
                        width
                    )]
                    |item| {
                        let number = item.group_id(0);
                        let me = item.local_id(0);
                        let (top, left) = (number / tiles_across * height, number % tiles_across * breadth / 4);
                        // Items lie in squares of four. Each then shares both its quads with a neighbour, which halves the
                        // time that local memory takes to deliver them.
                        let patch = me / (PATCH[0] * PATCH[1]);
                        let patches_across = items_across / PATCH[1];
                        let square = me % (PATCH[0] * PATCH[1]) / 4;
                        let squares_across = PATCH[1] / 2;
                        let y = patch / patches_across * PATCH[0] + square / squares_across * 2 + me / 2 % 2;
                        let x = patch % patches_across * PATCH[1] + square % squares_across * 2 + me % 2;
                        let (a_turns, b_turns) = (height * depth / 4 / width, breadth * depth / 4 / width);
                        let a_cell = |turn: usize| ((turn * width + me) / (depth / 4), me % (depth / 4));
                        let b_cell = |turn: usize| ((turn * width + me) / (breadth / 4), me % (breadth / 4));
                        let zeros = Quad::<T>::splat(T::ZERO);
                        let mut sums = [[zeros; MOST]; 4 * MOST];
                        let (mut next_a, mut next_b) = ([zeros; MOST], [zeros; MOST]);
                        let slices = k.div_ceil(depth);
                        // Each round fetches one slice and multiplies the one before.
                        for slice in 0..slices + 1 {
                            #[unroll]
                            for turn in 0..a_turns {
                                let (row, quad) = a_cell(turn);
                                next_a[turn] = E::load(a, top + row, slice * (depth / 4) + quad);
                            }
                            #[unroll]
                            for turn in 0..b_turns {
                                let (row, quad) = b_cell(turn);
                                next_b[turn] = E::load(b, slice * depth + row, left + quad);
                            }
                            let half = slice % 2;
                            let store_next = || {
                                #[unroll]
                                for turn in 0..a_turns {
                                    let (row, quad) = a_cell(turn);
                                    #[unroll]
                                    for lane in 0..4 {
                                        from_a[[half, 4 * quad + lane, row / 4]][row % 4] = next_a[turn][lane];
                                    }
                                }
                                #[unroll]
                                for turn in 0..b_turns {
                                    let (row, quad) = b_cell(turn);
                                    from_b[[half, row, quad]] = next_b[turn];
                                }
                            };
                            if slice > 0 {
                                #[unroll]
                                for z in 0..depth {
                                    if z + lead == depth {
                                        store_next();
                                    }
                                    #[unroll]
                                    for down in 0..quads_down {
                                        let column = from_a[[1 - half, z, down * items_down + y]];
                                        #[unroll]
                                        for lane in 0..4 {
                                            #[unroll]
                                            for across in 0..quads_across {
                                                let row = from_b[[1 - half, z, across * items_across + x]];
                                                let sum = sums[4 * down + lane][across];
                                                sums[4 * down + lane][across] =
                                                    Quad::splat(column[lane]).mul_add(row, sum);
                                            }
                                        }
                                    }
                                }
                            }
                            if slice == 0 || lead == 0 {
                                store_next();
                            }
                            item.barrier();
                        }
                        #[unroll]
                        for own in 0..4 * quads_down {
                            #[unroll]
                            for across in 0..quads_across {
                                let row = top + 4 * (own / 4 * items_down + y) + own % 4;
                                let quad = left + across * items_across + x;
                                let mut result = sums[own][across] * alpha;
                                if beta != T::ZERO {
                                    result = Quad::splat(beta).mul_add(E::load(c.read_only(), row, quad), result);
                                }
                                E::store(c, row, quad, result);
                            }
                        }
                    }
                ),
            )
        })
    }
}

/// What a matrix is made of: whole quads where its rows allow, or else numbers. Outside the matrix, a load gives zeros
/// and a store does nothing.
#[device]
trait Element<T: Float>: DeviceCopy {
    fn load(matrix: Accessor<Self, 2, ReadOnly>, row: usize, quad: usize) -> Quad<T>;
    fn store(matrix: Accessor<Self, 2, WriteOnly>, row: usize, quad: usize, value: Quad<T>);
}

#[device]
impl<T: Float> Element<T> for Quad<T> {
    fn load(matrix: Accessor<Self, 2, ReadOnly>, row: usize, quad: usize) -> Quad<T> {
        let [rows, quads] = matrix.shape();
        if (row < rows) & (quad < quads) { matrix[[row, quad]] } else { Quad::splat(T::ZERO) }
    }

    fn store(matrix: Accessor<Self, 2, WriteOnly>, row: usize, quad: usize, value: Quad<T>) {
        let [rows, quads] = matrix.shape();
        if (row < rows) & (quad < quads) {
            matrix[[row, quad]] = value;
        }
    }
}

#[device]
impl<T: Float> Element<T> for T {
    fn load(matrix: Accessor<Self, 2, ReadOnly>, row: usize, quad: usize) -> Quad<T> {
        let [rows, columns] = matrix.shape();
        Quad::from_array(std::array::from_fn(|lane| {
            let column = 4 * quad + lane;
            if (row < rows) & (column < columns) { matrix[[row, column]] } else { T::ZERO }
        }))
    }

    fn store(matrix: Accessor<Self, 2, WriteOnly>, row: usize, quad: usize, value: Quad<T>) {
        let [rows, columns] = matrix.shape();
        #[unroll]
        for lane in 0..4 {
            let column = 4 * quad + lane;
            if (row < rows) & (column < columns) {
                matrix[[row, column]] = value[lane];
            }
        }
    }
}
