//! Arrays of any length with operators.
//!
//! To the compiler one is a [bundle](Role::Bundle): a struct whose operators go number by number.

use super::indices;
use crate::compiler::ir::Leaves;
use crate::compiler::syntax::Operator;
use crate::compiler::{Callee, Derives, Role, Type};
use crate::lang::concrete::Concrete;
use crate::lang::index::{Checked, Private};
use crate::lang::marked::Outline;
use crate::lang::overload::Standard;
use crate::lang::{DeviceCopy, Encode, Encoder, Leaf};
use std::ops::{Index, IndexMut};
use std::{array, fmt};
use sycl_rs_macros::builtin;

/// Any number of numbers or `bool`s, with operators that work element by element. It has an array's layout.
///
/// Operators have Rust's meaning, between two of these or one and a number. `==` gives one `bool`. The comparisons such as
/// [`cmplt`](Self::cmplt), which a [`Vector`](super::Vector) has too, give a *mask*: an `Marray` of `bool`s.
///
/// ```
/// # use sycl_rs::prelude::*;
/// let cells = Buffer::from(vec![Marray::from_array([1, -2, 3, -4, 5])]);
/// Queue::new()?.single_task(kernel!(|| {
///     let is_negative = cells[0].cmplt(Marray::splat(0));
///     cells[0] = Marray::select(is_negative, -cells[0], cells[0] * 10);
/// }))?;
/// assert_eq!(cells.to_vec()?[0].to_array(), [10, 2, 30, 4, 50]);
/// # sycl_rs::Result::<()>::Ok(())
/// ```
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(C)]
#[doc(alias = "marray", alias = "mask")]
pub struct Marray<T, const N: usize> {
    lanes: [T; N],
}

#[builtin]
impl<T: Leaf + DeviceCopy, const N: usize> Marray<T, N> {
    /// These elements.
    #[derived]
    pub const fn from_array(lanes: [T; N]) -> Self {
        Marray { lanes }
    }

    /// `value` in every element.
    #[derived]
    pub const fn splat(value: T) -> Self {
        Marray { lanes: [value; N] }
    }

    /// The elements.
    #[derived]
    pub const fn to_array(self) -> [T; N] {
        self.lanes
    }

    /// `function` of each element.
    #[derived]
    pub fn map<U: Leaf + DeviceCopy>(self, function: impl Fn(T) -> U) -> Marray<U, N> {
        Marray::<U, N>::from_array(array::from_fn(|at| function(self[at])))
    }

    /// `function` of each element and the other's at its position.
    #[derived]
    pub fn zip_map<U: Leaf + DeviceCopy, V: Leaf + DeviceCopy>(
        self,
        other: Marray<U, N>,
        function: impl Fn(T, U) -> V,
    ) -> Marray<V, N> {
        Marray::<V, N>::from_array(array::from_fn(|at| function(self[at], other[at])))
    }
}

#[builtin]
impl<const N: usize> Marray<bool, N> {
    /// Whether some element is true.
    #[derived]
    pub fn any(self) -> bool {
        let mut found = false;
        for at in 0..N {
            found |= self[at];
        }
        found
    }

    /// Whether every element is true.
    #[derived]
    pub fn all(self) -> bool {
        !(!self).any()
    }
}

indices!(Marray[]: usize, Checked);

impl<T, const N: usize> Private<T> for Marray<T, N> {}
impl<T, const N: usize> Concrete for Marray<T, N> {}
#[diagnostic::do_not_recommend]
impl<T: Leaf, const N: usize> Standard for Marray<T, N> {}

impl<T: Leaf + DeviceCopy + Default, const N: usize> Default for Marray<T, N> {
    fn default() -> Self {
        Self::splat(T::default())
    }
}

impl<T: fmt::Debug, const N: usize> fmt::Debug for Marray<T, N> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.lanes.fmt(f)
    }
}

fn number_by_number(operator: Operator, _: &[Type]) -> Option<Callee> {
    use Operator::*;
    let is_known = matches!(operator, Add | Sub | Mul | Div | Rem | BitAnd | BitOr | BitXor | Shl | Shr | Neg | Not);
    is_known.then(|| Callee::Builtin(Type::unit()))
}

// SAFETY: the leaves are the elements.
#[diagnostic::do_not_recommend]
unsafe impl<T: Leaf + DeviceCopy, const N: usize> Encode for Marray<T, N> {
    type Owned = Self;

    fn device_type() -> Type {
        let outline = Outline {
            fields: vec![("lanes", 0, "")],
            tag: None,
            variants: Vec::new(),
            derives: Derives { clone: true, copy: true, default: true, partial_eq: true, ..Derives::default() },
            operator: number_by_number,
        };
        outline.layout::<Self>(Role::Bundle).with_types([<[T; N]>::device_type()])
    }

    fn encode_leaves(&self, encoder: &mut Encoder) {
        self.lanes.encode_leaves(encoder);
    }

    fn decode_leaves(leaves: &mut Leaves<'_>) -> Self {
        Self { lanes: <[T; N]>::decode_leaves(leaves) }
    }
}

// SAFETY: it is `repr(C)`, and only an array.
#[diagnostic::do_not_recommend]
unsafe impl<T: Leaf + DeviceCopy, const N: usize> DeviceCopy for Marray<T, N> {
    const PADDED: bool = false;
    const HOLDS_BOOL: bool = T::HOLDS_BOOL;

    #[inline(always)]
    fn visit_leaves(offset: usize, visit: &mut impl FnMut(usize, usize)) {
        <[T; N]>::visit_leaves(offset, visit);
    }
}
