//! Short vectors with OpenCL's layout, and their usual names: `Float4` is `Vector<f32, 4>`.

use super::fault::Site;
use super::index::{Checked, Private};
use super::number::{ScalarSupport, WideFloat};
use super::overload::Standard;
use super::{DeviceCopy, Encode, Encoder, Float, Scalar};
use crate::compiler::Type;
use crate::compiler::ir::Leaves;
use std::ops::{Index, IndexMut};
use std::{array, fmt};
use sycl_rs_macros::{builtin, device};

mod aliases;
mod geometry;
mod lanewise;
mod marray;
mod operators;
pub(crate) mod transfer;

pub use aliases::*;
pub use marray::Marray;

mod alignment {
    macro_rules! alignments {
        ($($name:ident $bytes:literal)*) => {$(
            #[derive(Clone, Copy, Debug)]
            #[repr(align($bytes))]
            pub struct $name;
        )*};
    }

    alignments!(To2 2 To4 4 To8 8 To16 16 To32 32 To64 64 To128 128);

    pub trait Sealed {}
}

/// A number of which there is a [`Vector`] of `N` lanes: any [`Scalar`], for 2, 3, 4, 8 and 16. The trait is sealed.
///
/// ```
/// # use sycl_rs::prelude::*;
/// #[device]
/// fn mean<T: Float + Lanes<N>, const N: usize>(vector: Vector<T, N>) -> T {
///     vector.sum() / N.cast::<T>()
/// }
///
/// assert_eq!((mean(Float2::new(1.0, 2.0)), mean(Double8::splat(3.0))), (1.5, 3.0));
/// ```
#[diagnostic::on_unimplemented(
    message = "there is no vector of {N} lanes of `{Self}`",
    label = "vectors have 2, 3, 4, 8 or 16 numbers"
)]
pub trait Lanes<const N: usize>: alignment::Sealed + Copy {
    #[doc(hidden)]
    type Alignment: Copy + Send + Sync + 'static;
    /// The lanes in which a length is computed.
    #[doc(hidden)]
    type Real: WideFloat + Lanes<N>;
}

macro_rules! lanes {
    ($($($ty:ty),* => $real:ty: $two:ident $four:ident $eight:ident $sixteen:ident;)*) => {$($(
        impl alignment::Sealed for $ty {}
        lanes!(@of $ty, $real: 2 $two 3 $four 4 $four 8 $eight 16 $sixteen);
    )*)*};
    (@of $ty:ty, $real:ty: $($lanes:literal $alignment:ident)*) => {$(
        #[diagnostic::do_not_recommend]
        impl Lanes<$lanes> for $ty {
            type Alignment = alignment::$alignment;
            type Real = $real;
        }
    )*};
}

lanes! {
    u8, i8 => f32: To2 To4 To8 To16;
    u16, i16 => f32: To4 To8 To16 To32;
    u32, i32, f32 => f32: To8 To16 To32 To64;
    u64, i64, f64 => f64: To16 To32 To64 To128;
}
#[cfg(feature = "f16")]
lanes!(half::f16, half::bf16 => f32: To4 To8 To16 To32;);
#[cfg(target_pointer_width = "64")]
lanes!(usize, isize => f64: To16 To32 To64 To128;);
#[cfg(not(target_pointer_width = "64"))]
lanes!(usize, isize => f32: To8 To16 To32 To64;);

/// `N` numbers that a device loads and stores at once. It is aligned to its size, and three lanes take the room of four.
///
/// Operators work lane by lane with Rust's meaning, between two vectors or a vector and a number. `==` gives one `bool`.
///
/// ```
/// # use sycl_rs::prelude::*;
/// let points = Buffer::from(vec![Float3::new(3.0, 0.0, 4.0)]);
/// Queue::new()?.single_task(kernel!(|| points[0] = points[0].swizzle([2, 1, 0]) * points[0].length()))?;
/// assert_eq!(points.to_vec()?[0].to_array(), [20.0, 0.0, 15.0]);
/// # sycl_rs::Result::<()>::Ok(())
/// ```
///
/// With the `glam` feature, `From` converts both ways between vectors of 2, 3 or 4 lanes of `f32`, `f64`, `i32` or `u32`
/// and those of glam 0.34, including `Vec3A`.
///
/// ```
/// # #[cfg(feature = "glam")] {
/// # use sycl_rs::prelude::*;
/// let points: Buffer<Float3> = [glam::Vec3::X, glam::Vec3::Y].into_iter().map(Float3::from).collect();
/// let up = Float3::from(glam::Vec3::Z);
/// Queue::new()?.parallel_for(2, kernel!(|i| points[i] = points[i].cross(up)))?;
/// assert_eq!(glam::Vec3::from(points.to_vec()?[1]), glam::Vec3::X);
/// # }
/// # sycl_rs::Result::<()>::Ok(())
/// ```
#[derive(Clone, Copy)]
#[repr(C)]
#[doc(alias = "vec")]
pub struct Vector<T: Lanes<N>, const N: usize> {
    alignment: [<T as Lanes<N>>::Alignment; 0],
    lanes: [T; N],
}

impl<T: Scalar + Lanes<N>, const N: usize> Vector<T, N> {
    #[inline(always)]
    fn each(lane: impl FnMut(usize) -> T) -> Self {
        Self::from_array(array::from_fn(lane))
    }

    #[inline(always)]
    pub(in crate::lang) fn zip(self, other: Self, join: impl Fn(T, T) -> T) -> Self {
        Self::each(|at| join(self.lanes[at], other.lanes[at]))
    }

    #[inline(always)]
    fn lane<const AT: usize>(self) -> T {
        const { assert!(AT < N, "the vector has no such lane") };
        self.lanes[AT]
    }
}

#[builtin]
impl<T: Scalar + Lanes<N>, const N: usize> Vector<T, N> {
    /// The vector of these lanes.
    #[typed(Self)]
    pub const fn from_array(lanes: [T; N]) -> Self {
        Self { alignment: [], lanes }
    }

    /// `value` in every lane.
    #[typed(Self)]
    pub const fn splat(value: T) -> Self {
        Self::from_array([value; N])
    }

    /// The lanes.
    pub const fn to_array(self) -> [T; N] {
        self.lanes
    }

    /// Lane 0.
    pub fn x(self) -> T {
        self.lane::<0>()
    }

    /// Lane 1.
    pub fn y(self) -> T {
        self.lane::<1>()
    }

    /// Lane 2. It does not compile for a shorter vector.
    pub fn z(self) -> T {
        self.lane::<2>()
    }

    /// Lane 3. It does not compile for a shorter vector.
    pub fn w(self) -> T {
        self.lane::<3>()
    }

    /// The vector of the lanes that `picks` names: `v.swizzle([2, 1, 0])` is OpenCL's `v.zyx`.
    ///
    /// # Panics
    /// If a pick is not a lane. In a kernel that is a fault.
    pub fn swizzle<const M: usize>(self, picks: [usize; M]) -> Vector<T, M>
    where
        T: Lanes<M>,
    {
        Vector::from_array(picks.map(|pick| self.lanes[Site::unplaced("the vector").check(pick, N)]))
    }

    /// Writes `values` to the lanes that `picks` names: OpenCL's `v.zx = values`.
    ///
    /// # Panics
    /// As for [`swizzle`](Self::swizzle).
    pub fn set_swizzle<const M: usize>(&mut self, picks: [usize; M], values: Vector<T, M>)
    where
        T: Lanes<M>,
    {
        for (pick, value) in picks.into_iter().zip(values.lanes) {
            self.lanes[Site::unplaced("the vector").check(pick, N)] = value;
        }
    }

    /// Each lane `as U`.
    #[typed(U)]
    #[doc(alias = "convert")]
    pub fn cast<U: Scalar + Lanes<N>>(self) -> Vector<U, N> {
        Vector::from_array(self.lanes.map(T::cast))
    }

    /// The lanes added up, from the first on.
    pub fn sum(self) -> T {
        self.lanes[1..].iter().fold(self.lanes[0], |sum, &lane| sum + lane)
    }

    /// The sum of the lanes' products.
    pub fn dot(self, other: Self) -> T {
        self.zip(other, T::mul).sum()
    }

    /// The lesser value in each lane.
    pub fn min(self, other: Self) -> Self {
        self.zip(other, T::lesser)
    }

    /// The greater value in each lane.
    pub fn max(self, other: Self) -> Self {
        self.zip(other, T::greater)
    }

    /// Each lane within its bounds.
    ///
    /// # Panics
    /// If a lane of `least` is above that of `greatest`, or either is NaN. In a kernel that is a fault.
    #[derived]
    pub fn clamp(self, least: Self, greatest: Self) -> Self {
        Self::from_array(array::from_fn(|at| self[at].clamped(least[at], greatest[at])))
    }
}

#[device]
impl<T: Scalar + Lanes<N>, const N: usize> Vector<T, N> {
    /// `function` of each lane, which gives vectors every function that numbers have: `v.map(|x| x.erf())`.
    pub fn map<U: Scalar + Lanes<N>>(self, function: impl Fn(T) -> U) -> Vector<U, N> {
        Vector::<U, N>::from_array(self.to_array().map(|lane| function(lane)))
    }
}

macro_rules! constructors {
    ($($lanes:literal: $($lane:ident)*;)*) => {$(
        #[builtin]
        impl<T: Scalar> Vector<T, $lanes> {
            /// The vector of these lanes.
            #[typed(Self)]
            pub const fn new($($lane: T),*) -> Self {
                Self::from_array([$($lane),*])
            }
        }
    )*};
}

constructors!(2: x y; 3: x y z; 4: x y z w;);

/// Lowering applies the primitive of the same name to each lane.
macro_rules! lanewise {
    ($($($method:ident)+: $parameters:tt;)*) => { $($(lanewise!(@one $method $parameters);)+)* };
    (@one $method:ident ($($parameter:ident),*)) => {
        #[builtin]
        impl<T: Float + Lanes<N>, const N: usize> Vector<T, N> {
            #[doc = concat!("[`Float::", stringify!($method), "`] in each lane.")]
            pub fn $method(self, $($parameter: Self),*) -> Self {
                Self::each(|at| self.lanes[at].$method($($parameter.lanes[at]),*))
            }
        }
    };
}

lanewise! {
    abs floor ceil round trunc sqrt rsqrt exp exp2 ln log2 sin cos tan tanh: ();
    powf: (exponent);
    mul_add: (factor, term);
}

#[builtin]
impl<T: Float + Lanes<N>, const N: usize> Vector<T, N> {
    /// [`Float::signum`] in each lane.
    #[derived]
    pub fn signum(self) -> Self {
        Self::from_array(self.to_array().map(|lane| lane.signum()))
    }

    /// [`Float::fract`] in each lane.
    #[derived]
    pub fn fract(self) -> Self {
        Self::from_array(self.to_array().map(|lane| lane.fract()))
    }

    /// [`Float::recip`] in each lane.
    #[derived]
    pub fn recip(self) -> Self {
        Self::from_array(self.to_array().map(|lane| lane.recip()))
    }

    /// `self + (other - self) * share`.
    #[derived]
    pub fn mix(self, other: Self, share: T) -> Self {
        Self::from_array(array::from_fn(|at| self[at].mix(other[at], share)))
    }
}

/// Implements `Index` and `IndexMut` for a type that has the field `lanes`.
macro_rules! indices {
    ($ty:ident $bounds:tt: $($index:ty),*) => { $(indices!(@one $ty $bounds $index);)* };
    (@one $ty:ident [$($bounds:tt)*] $index:ty) => {
        impl<T: $($bounds)*, const N: usize> Index<$index> for $ty<T, N> {
            type Output = T;

            #[inline(always)]
            fn index(&self, index: $index) -> &T {
                &self.lanes[index]
            }
        }

        impl<T: $($bounds)*, const N: usize> IndexMut<$index> for $ty<T, N> {
            #[inline(always)]
            fn index_mut(&mut self, index: $index) -> &mut T {
                &mut self.lanes[index]
            }
        }
    };
}

use indices;

indices!(Vector[Lanes<N>]: usize, Checked);

impl<T: Lanes<N>, const N: usize> Private<T> for Vector<T, N> {}
impl<T: Lanes<N>, const N: usize> Standard for Vector<T, N> {}

impl<T: Scalar + Lanes<N>, const N: usize> Default for Vector<T, N> {
    fn default() -> Self {
        Self::splat(T::ZERO)
    }
}

impl<T: Scalar + Lanes<N>, const N: usize> PartialEq for Vector<T, N> {
    fn eq(&self, other: &Self) -> bool {
        self.lanes == other.lanes
    }
}

impl<T: Scalar + Lanes<N>, const N: usize> fmt::Debug for Vector<T, N> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.lanes.fmt(f)
    }
}

// SAFETY: the leaves are the lanes.
#[diagnostic::do_not_recommend]
unsafe impl<T: Scalar + Lanes<N>, const N: usize> Encode for Vector<T, N> {
    type Owned = Self;

    fn device_type() -> Type {
        Type::Vector(T::PRIMITIVE, N)
    }

    fn encode_leaves(&self, encoder: &mut Encoder) {
        self.lanes.encode_leaves(encoder);
    }

    fn decode_leaves(leaves: &mut Leaves<'_>) -> Self {
        Self::from_array(<[T; N]>::decode_leaves(leaves))
    }
}

// SAFETY: the lanes start the struct, and any bits are valid numbers.
#[diagnostic::do_not_recommend]
unsafe impl<T: Scalar + Lanes<N>, const N: usize> DeviceCopy for Vector<T, N> {
    const PADDED: bool = N == 3;

    #[inline(always)]
    fn visit_leaves(offset: usize, visit: &mut impl FnMut(usize, usize)) {
        <[T; N]>::visit_leaves(offset, visit);
    }
}
