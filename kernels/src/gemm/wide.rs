//! The product for one wide group a tile of the result.
//!
//! Everything moves in *quads* of four neighbours. Each item keeps some quads of the tile in registers, spread so that
//! neighbouring items read neighbouring quads. Slices of both matrices take turns in two halves of local memory, that of
//! `a` transposed, and the next slice is loaded while this one is multiplied.

use super::Job;
use crate::layout::Layout;
use sycl_rs::Result;
use sycl_rs::prelude::*;

type Quad<T> = Vector<T, 4>;

/// The most quads that an item has along each side of its tile, and that it fetches of one slice.
const MOST: usize = 4;

#[derive(Clone, Copy)]
pub(super) struct Tiles {
    /// A group's items, down and across.
    items: [usize; 2],
    /// An item's quads, down and across.
    quads: [usize; 2],
    depth: usize,
}

impl Tiles {
    /// From the largest, which is the fastest if there are enough of them.
    const CHOICES: [Self; 3] = [
        Self { items: [8, 16], quads: [4, 2], depth: 16 },
        Self { items: [16, 16], quads: [2, 2], depth: 8 },
        Self { items: [16, 16], quads: [1, 1], depth: 16 },
    ];

    /// The largest tiles that keep the device busy, or `None` if another kernel must serve.
    pub fn new<T>(layout: Layout, [m, n]: [usize; 2]) -> Option<Self> {
        let fits = |tiles: &Self| {
            let [height, breadth] = tiles.sides();
            layout.is_wide && 2 * tiles.depth * (height + 4 + breadth) * size_of::<T>() <= layout.local_bytes
        };
        let is_busy =
            |tiles: &Self| m.div_ceil(tiles.sides()[0]) * n.div_ceil(tiles.sides()[1]) >= layout.compute_units;
        let mut fitting = Self::CHOICES.into_iter().filter(fits);
        fitting.clone().find(is_busy).or_else(|| fitting.next_back())
    }

    fn sides(self) -> [usize; 2] {
        [0, 1].map(|side| 4 * self.items[side] * self.quads[side])
    }

    pub fn multiply<T: Float>(self, job: &Job<'_, T>) -> Result<Event> {
        let as_quads = |matrix: &Buffer<T, 2>| {
            // Host memory is seldom aligned for wider quads, and would have to move.
            let [rows, columns] =
                Some(matrix.shape()).filter(|[_, columns]| size_of::<T>() == 4 && columns % 4 == 0)?;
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
        let ([m, k], [_, n], alpha, beta) = (job.a.shape(), job.b.shape(), job.alpha, job.beta);
        let (Self { items: [items_down, items_across], quads: [quads_down, quads_across], depth }, [height, breadth]) =
            (self, self.sides());
        let (width, tiles_across) = (items_down * items_across, n.div_ceil(breadth));
        job.queue.submit(|h| {
            let (a, b, c) = (h.read(a), h.read(b), job.result(&h, c));
            // The extra quad spreads the transposing stores over the banks.
            let from_a = h.local::<Quad<T>, 3>([2, depth, height / 4 + 1]);
            let from_b = h.local::<Quad<T>, 3>([2, depth, breadth / 4]);
            h.parallel_for(
                NdRange::new(m.div_ceil(height) * tiles_across * width, width),
                kernel!(
                    #[name = "gemm_tiles"]
                    #[specialize(items_down, items_across, quads_down, quads_across, depth, height, breadth, width)]
                    |item| {
                        let (number, me) = (item.group_id(0), item.local_id(0));
                        let (top, left) = (number / tiles_across * height, number % tiles_across * breadth / 4);
                        // Items lie in squares of four. Each then shares both its quads with a neighbour, which halves the
                        // time that local memory takes to deliver them.
                        let (square, squares_across) = (me / 4, items_across / 2);
                        let (y, x) = (square / squares_across * 2 + me / 2 % 2, square % squares_across * 2 + me % 2);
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
                            if slice > 0 {
                                #[unroll]
                                for z in 0..depth {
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
                            item.barrier();
                        }
                        #[unroll]
                        for own in 0..4 * quads_down {
                            #[unroll]
                            for across in 0..quads_across {
                                let (row, quad) =
                                    (top + 4 * (own / 4 * items_down + y) + own % 4, left + across * items_across + x);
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
