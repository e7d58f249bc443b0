//! The product of two tiles.

use super::{Left, Right, SHARE, Tile};
use crate::lang::{Multiplies, Operation, Plus, Scalar, SubGroup};
use std::marker::PhantomData;
use sycl_rs_macros::builtin;

/// The last bits of an `f32`'s fraction, which `tf32` lacks.
const BEYOND_TF32: u32 = (1 << 13) - 1;

#[builtin]
impl<S: Scalar> Tile<S> {
    /// `self + left * right`. Each factor is converted to the type of the sums first, and integers wrap.
    ///
    /// Matrix units multiply `f16` or `bf16` with `f32` sums, and `i8` with `i32` sums. The order and the rounding of float sums
    /// are then the device's. Any other types take plain code, so `f32` factors keep all their bits.
    #[derived]
    #[doc(alias = "joint_matrix_mad")]
    pub fn mul_add<T: Scalar>(self, lanes: SubGroup, left: Tile<T, Left>, right: Tile<T, Right>) -> Self {
        let numbers = match size_of::<T>() < size_of::<f32>() {
            true => lanes.multiply_on_any_units(left.numbers, right.numbers, self.numbers),
            false => lanes.multiply_by_shuffles(left.numbers, right.numbers, self.numbers),
        };
        Self { numbers, role: PhantomData }
    }
}

#[builtin]
impl Tile<f32> {
    /// Like [`mul_add`](Self::mul_add), but every device first rounds each factor to `tf32`, which has 10 bits of fraction.
    /// Matrix units can multiply those.
    #[derived]
    #[doc(alias = "tf32")]
    pub fn mul_add_tf32(self, lanes: SubGroup, left: Tile<f32, Left>, right: Tile<f32, Right>) -> Self {
        // A tie goes away from zero. A NaN's payload must neither carry nor be all that is cut.
        let rounded = |number: f32| {
            let bits =
                if number.is_nan() { f32::NAN.to_bits() } else { number.to_bits().wrapping_add(BEYOND_TF32 / 2 + 1) };
            f32::from_bits(bits & !BEYOND_TF32)
        };
        let numbers = lanes.multiply_on_any_units(left.map(rounded).numbers, right.map(rounded).numbers, self.numbers);
        Self { numbers, role: PhantomData }
    }
}

#[builtin]
impl SubGroup {
    #[derived]
    fn multiply_on_any_units<T: Scalar, S: Scalar>(
        self,
        left: [T; SHARE],
        right: [T; SHARE],
        sums: [S; SHARE],
    ) -> [S; SHARE] {
        match self.has_matrix_units_for(T::ZERO, S::ZERO) {
            true => {
                self.require_full();
                self.multiply_fragments(left, right, sums)
            }
            false => self.multiply_by_shuffles(left, right, sums),
        }
    }

    /// Four neighbouring items hold two rows of the left factor, or two columns of the right one, each at four depths.
    #[derived]
    fn multiply_by_shuffles<T: Scalar, S: Scalar>(
        self,
        left: [T; SHARE],
        right: [T; SHARE],
        sums: [S; SHARE],
    ) -> [S; SHARE] {
        self.require_full();
        let own = self.local_id();
        let mut sums = sums;
        for holder in 0..4 {
            let rows = self.select(left, own / 4 * 4 + holder);
            for neighbour in 0..2 {
                let columns = self.select(right, (own % 4 * 2 + neighbour) * 4 + holder);
                for row in 0..2 {
                    for column in 0..2 {
                        let sum = 4 * column + 2 * row + neighbour;
                        for depth in [0, 1, 4, 5] {
                            let a = rows[2 * row + depth].cast::<S>();
                            let b = columns[2 * column + depth].cast::<S>();
                            sums[sum] = Plus::combine(sums[sum], Multiplies::combine(a, b));
                        }
                    }
                }
            }
        }
        sums
    }

    /// Lowering answers by the types.
    pub(super) fn has_matrix_units_for<T, S>(self, _factor: T, _sum: S) -> bool {
        false
    }

    fn multiply_fragments<T, S>(self, _left: [T; SHARE], _right: [T; SHARE], _sums: [S; SHARE]) -> [S; SHARE] {
        unreachable!("the host has no matrix units")
    }
}
