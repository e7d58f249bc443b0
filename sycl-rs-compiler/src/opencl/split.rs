//! Divides a launch among several enqueues, for drivers that count items in 32 bits.
//!
//! Each takes a box of whole groups, and is given its place as arguments. OpenCL's own offset would wrap with the ids.

use super::shape::Shape;

/// The most enqueues' worth of items in a launch. The driver has to hold all its enqueues at once.
pub(super) const MOST_ENQUEUES: usize = 1 << 16;

/// The groups of one enqueue, in OpenCL's order.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Piece {
    pub first_group: [usize; 3],
    pub shape: Shape,
}

impl Piece {
    pub fn whole(shape: Shape) -> Self {
        Self { first_group: [0; 3], shape }
    }
}

/// Pieces that hold each group once, and at most `most_items` each unless one group has more. `whole` is not empty.
pub(super) fn pieces(whole: Shape, most_items: usize) -> Vec<Piece> {
    let mut room = (most_items / whole.local.iter().product::<usize>()).max(1);
    let mut sides = whole.groups;
    for side in &mut sides {
        *side = room.min(*side);
        room /= *side;
    }
    let starts = |axis: usize| (0..whole.groups[axis]).step_by(sides[axis]);
    let mut pieces = Vec::new();
    for z in starts(2) {
        for y in starts(1) {
            for x in starts(0) {
                let first_group = [x, y, z];
                let groups = std::array::from_fn(|axis| sides[axis].min(whole.groups[axis] - first_group[axis]));
                pieces.push(Piece { first_group, shape: Shape { groups, ..whole } });
            }
        }
    }
    pieces
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_group_is_in_one_piece_that_fits() {
        for groups in [[1, 1, 1], [37, 1, 1], [5, 7, 3], [1, 1, 29], [11, 2, 2]] {
            for most_items in [8, 9, 24, 100, 1 << 20] {
                let mut times = vec![0; groups.iter().product()];
                for Piece { first_group, shape } in pieces(Shape { groups, local: [4, 2, 1], turns: 1 }, most_items) {
                    assert!((1..=most_items).contains(&shape.items()), "{shape:?}");
                    let [columns, rows, planes] = shape.groups;
                    for at in 0..columns * rows * planes {
                        let x = first_group[0] + at % columns;
                        let y = first_group[1] + at / columns % rows;
                        let z = first_group[2] + at / columns / rows;
                        times[(z * groups[1] + y) * groups[0] + x] += 1;
                    }
                }
                assert!(times.iter().all(|&count| count == 1), "{groups:?} by {most_items}: {times:?}");
            }
        }
    }
}
