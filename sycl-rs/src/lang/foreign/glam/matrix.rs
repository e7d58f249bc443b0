//! The methods of glam's matrices.

use super::rotation::Rotation;
use super::shapes::{Four, Three, Two};
use super::vector::{FloatVector, Tuple};
use super::{InOrder, Lane, Lanewise, RealLane};
use crate::lang::{DeviceCopy, Float, Scalar};
use std::ops::Mul;
use sycl_rs_macros::builtin;

type Point<T> = <T as Lane>::Three;
type Turn<T> = <T as RealLane>::Rotation;

#[builtin]
pub trait Columns<const N: usize>: DeviceCopy + Mul<Self::Lane, Output = Self> {
    type Lane: RealLane;
    type Column: FloatVector<N, Lane = Self::Lane>;

    #[typed([Self::Column; N])]
    fn to_columns(self) -> [Self::Column; N];

    #[typed(Self)]
    fn from_columns(columns: [Self::Column; N]) -> Self;

    #[derived]
    fn element(self, row: usize, column: usize) -> Self::Lane {
        self.to_columns()[column].to_lanes()[row]
    }

    #[derived]
    fn generated(element: impl Fn(usize, usize) -> Self::Lane) -> Self {
        Self::from_columns(std::array::from_fn(|column| {
            Self::Column::from_lanes(std::array::from_fn(|row| element(row, column)))
        }))
    }

    #[derived]
    fn applied<V: Lanewise<N, Lane = Self::Lane>>(self, vector: V) -> V {
        let columns = self.to_columns();
        let weights = vector.to_lanes();
        let terms: [Self::Column; N] = std::array::from_fn(|at| columns[at] * weights[at]);
        V::from_lanes(InOrder::join(terms, |sum, term| sum + term).to_lanes())
    }

    #[derived]
    fn times(self, other: Self) -> Self {
        Self::from_columns(other.to_columns().map(|column| self.applied(column)))
    }

    #[derived]
    fn diagonal_of(diagonal: [Self::Lane; N]) -> Self {
        Self::generated(|row, column| if row == column { diagonal[row] } else { Self::Lane::ZERO })
    }

    /// For three columns or four.
    #[derived]
    fn of_rotation(rotation: Turn<Self::Lane>) -> Self {
        let parts = rotation.to_lanes();
        let twice = |a: usize, b: usize| parts[a] * (parts[b] + parts[b]);
        Self::generated(|row, column| {
            let [next, last] = [(row + 1) % 3, (row + 2) % 3];
            if row == 3 || column == 3 {
                return if row == column { Self::Lane::ONE } else { Self::Lane::ZERO };
            }
            let beside =
                if column == next { twice(row, next) - twice(3, last) } else { twice(row, last) + twice(3, next) };
            if row == column { Self::Lane::ONE - (twice(next, next) + twice(last, last)) } else { beside }
        })
    }

    /// The rotation of one axis toward another.
    #[derived]
    fn turning(from: usize, to: usize, angle: Self::Lane) -> Self {
        let (sine, cosine) = angle.sin_cos();
        Self::generated(|row, column| {
            let on_diagonal = if row == from || row == to { cosine } else { Self::Lane::ONE };
            let below = if row == to && column == from { sine } else { Self::Lane::ZERO };
            let beside = if row == from && column == to { -sine } else { below };
            if row == column { on_diagonal } else { beside }
        })
    }
}

#[builtin]
pub trait FloatMatrix<const N: usize>: Columns<N> {
    #[derived]
    fn from_cols_array_2d(columns: &[[Self::Lane; N]; N]) -> Self {
        Self::generated(|row, column| columns[column][row])
    }

    #[derived]
    fn to_cols_array_2d(&self) -> [[Self::Lane; N]; N] {
        self.to_columns().map(|column| column.to_lanes())
    }

    #[derived]
    fn col(&self, column: usize) -> Self::Column {
        self.to_columns()[column]
    }

    #[derived]
    fn row(&self, row: usize) -> Self::Column {
        self.transpose().col(row)
    }

    #[derived]
    fn transpose(&self) -> Self {
        Self::generated(|row, column| self.element(column, row))
    }
}

#[builtin]
pub trait Matrix2: FloatMatrix<2, Column: Two> {
    #[derived]
    fn from_cols(x: Self::Column, y: Self::Column) -> Self {
        Self::from_columns([x, y])
    }

    #[derived]
    fn from_cols_array(elements: &[Self::Lane; 4]) -> Self {
        Self::generated(|row, column| elements[2 * column + row])
    }

    #[derived]
    fn to_cols_array(&self) -> [Self::Lane; 4] {
        std::array::from_fn(|at| self.element(at % 2, at / 2))
    }

    #[derived]
    fn from_diagonal(diagonal: Self::Column) -> Self {
        Self::diagonal_of(diagonal.to_lanes())
    }

    #[derived]
    fn from_angle(angle: Self::Lane) -> Self {
        Self::turning(0, 1, angle)
    }

    #[derived]
    fn mul_vec2(&self, vector: Self::Column) -> Self::Column {
        self.applied(vector)
    }

    #[derived]
    fn determinant(&self) -> Self::Lane {
        self.col(0).perp_dot(self.col(1))
    }

    #[derived]
    fn inverse(&self) -> Self {
        let [a, b, c, d] = self.to_cols_array();
        Self::from_cols_array(&[d, -b, -c, a]) * self.determinant().recip()
    }
}

#[builtin]
pub trait Matrix3: FloatMatrix<3, Column: Three> {
    #[derived]
    fn from_cols(x: Self::Column, y: Self::Column, z: Self::Column) -> Self {
        Self::from_columns([x, y, z])
    }

    #[derived]
    fn from_cols_array(elements: &[Self::Lane; 9]) -> Self {
        Self::generated(|row, column| elements[3 * column + row])
    }

    #[derived]
    fn to_cols_array(&self) -> [Self::Lane; 9] {
        std::array::from_fn(|at| self.element(at % 3, at / 3))
    }

    #[derived]
    fn from_diagonal(diagonal: Point<Self::Lane>) -> Self {
        Self::diagonal_of(diagonal.to_lanes())
    }

    #[derived]
    fn from_quat(rotation: Turn<Self::Lane>) -> Self {
        Self::of_rotation(rotation)
    }

    #[derived]
    fn from_axis_angle(axis: Point<Self::Lane>, angle: Self::Lane) -> Self {
        Self::of_rotation(Turn::<Self::Lane>::from_axis_angle(axis, angle))
    }

    #[derived]
    fn from_rotation_x(angle: Self::Lane) -> Self {
        Self::turning(1, 2, angle)
    }

    #[derived]
    fn from_rotation_y(angle: Self::Lane) -> Self {
        Self::turning(2, 0, angle)
    }

    #[derived]
    fn from_rotation_z(angle: Self::Lane) -> Self {
        Self::turning(0, 1, angle)
    }

    #[derived]
    fn mul_vec3(&self, vector: Point<Self::Lane>) -> Point<Self::Lane> {
        self.applied(vector)
    }

    #[derived]
    fn determinant(&self) -> Self::Lane {
        self.col(0).dot(self.col(1).cross(self.col(2)))
    }

    #[derived]
    fn inverse(&self) -> Self {
        let [x, y, z] = self.to_columns();
        Self::from_cols(y.cross(z), z.cross(x), x.cross(y)).transpose() * self.determinant().recip()
    }
}

#[builtin]
pub trait Matrix4: FloatMatrix<4, Column: Four> {
    #[derived]
    fn from_cols(x: Self::Column, y: Self::Column, z: Self::Column, w: Self::Column) -> Self {
        Self::from_columns([x, y, z, w])
    }

    #[derived]
    fn from_cols_array(elements: &[Self::Lane; 16]) -> Self {
        Self::generated(|row, column| elements[4 * column + row])
    }

    #[derived]
    fn to_cols_array(&self) -> [Self::Lane; 16] {
        std::array::from_fn(|at| self.element(at % 4, at / 4))
    }

    #[derived]
    fn from_diagonal(diagonal: Self::Column) -> Self {
        Self::diagonal_of(diagonal.to_lanes())
    }

    #[derived]
    fn from_scale(scale: Point<Self::Lane>) -> Self {
        Self::diagonal_of(scale.extend(Self::Lane::ONE).to_lanes())
    }

    #[derived]
    fn from_translation(offset: Point<Self::Lane>) -> Self {
        Self::diagonal_of([Self::Lane::ONE; 4]).moved_to(offset)
    }

    #[derived]
    fn from_quat(rotation: Turn<Self::Lane>) -> Self {
        Self::of_rotation(rotation)
    }

    #[derived]
    fn from_axis_angle(axis: Point<Self::Lane>, angle: Self::Lane) -> Self {
        Self::of_rotation(Turn::<Self::Lane>::from_axis_angle(axis, angle))
    }

    #[derived]
    fn from_rotation_x(angle: Self::Lane) -> Self {
        Self::turning(1, 2, angle)
    }

    #[derived]
    fn from_rotation_y(angle: Self::Lane) -> Self {
        Self::turning(2, 0, angle)
    }

    #[derived]
    fn from_rotation_z(angle: Self::Lane) -> Self {
        Self::turning(0, 1, angle)
    }

    #[derived]
    fn from_rotation_translation(rotation: Turn<Self::Lane>, offset: Point<Self::Lane>) -> Self {
        Self::of_rotation(rotation).moved_to(offset)
    }

    #[derived]
    fn from_scale_rotation_translation(
        scale: Point<Self::Lane>,
        rotation: Turn<Self::Lane>,
        offset: Point<Self::Lane>,
    ) -> Self {
        let turn = Self::of_rotation(rotation);
        let factors = scale.extend(Self::Lane::ONE).to_lanes();
        Self::generated(|row, column| turn.element(row, column) * factors[column]).moved_to(offset)
    }

    #[derived]
    fn moved_to(self, offset: Point<Self::Lane>) -> Self {
        let [x, y, z, _] = self.to_columns();
        Self::from_cols(x, y, z, offset.extend(Self::Lane::ONE).converted())
    }

    #[derived]
    fn mul_vec4(&self, vector: Self::Column) -> Self::Column {
        self.applied(vector)
    }

    #[derived]
    fn transform_point3(&self, point: Point<Self::Lane>) -> Point<Self::Lane> {
        self.applied(point.extend(Self::Lane::ONE)).xyz()
    }

    #[derived]
    fn transform_vector3(&self, vector: Point<Self::Lane>) -> Point<Self::Lane> {
        let [x, y, z] = vector.to_lanes();
        (self.col(0) * x + self.col(1) * y + self.col(2) * z).xyz()
    }

    #[derived]
    fn project_point3(&self, point: Point<Self::Lane>) -> Point<Self::Lane> {
        let image = self.applied(point.extend(Self::Lane::ONE));
        image.xyz() / image.to_lanes()[3]
    }

    #[derived]
    fn determinant(&self) -> Self::Lane {
        self.cofactors(0).dot(self.col(0))
    }

    #[derived]
    fn inverse(&self) -> Self {
        Self::from_columns(std::array::from_fn(|column| self.cofactors(column))).transpose()
            * self.determinant().recip()
    }

    #[derived]
    fn cofactors(self, column: usize) -> Self::Column {
        let skipping = |skipped: usize, at: usize| at + usize::from(at >= skipped);
        Self::Column::from_lanes(std::array::from_fn(|row| {
            let part = |at| {
                Point::<Self::Lane>::from_lanes(std::array::from_fn(|k| {
                    self.element(skipping(row, k), skipping(column, at))
                }))
            };
            let minor = part(0).dot(part(1).cross(part(2)));
            if (row + column).is_multiple_of(2) { minor } else { -minor }
        }))
    }
}
