//! The untyped core of buffers, windows and USM, and the trait by which commands take any of them.
//!
//! A region always lies inside its allocation, at an offset that is aligned for its elements.

use super::window::Window;
use crate::backend::HostMemory;
use crate::compiler::View;
use crate::graph::Area;
use crate::lang::{DeviceCopy, aligned_right};
use crate::runtime::{Allocation, Command, Mode, Owner, Placement, Requirement, scheduler};
use crate::{Error, ErrorKind, Result};
use std::any::{TypeId, type_name};
use std::ops::{Deref, Range};
use std::sync::Arc;

/// Data that a command can use: a [`Buffer`](crate::Buffer), a [`Window`], a [`Usm`](crate::Usm) allocation, or
/// whatever dereferences to one, such as a reference, an `Arc` or a [`BoundBuffer`](crate::BoundBuffer).
///
/// ```
/// # use sycl_rs::prelude::*;
/// use sycl_rs::Data;
///
/// fn clear(queue: &Queue, data: impl Data<u32, 1>) -> sycl_rs::Result<Event> {
///     queue.fill(data, 0)
/// }
///
/// let (queue, cells) = (Queue::new()?, Buffer::from(vec![1, 2, 3]));
/// clear(&queue, cells.window(1..))?;
/// clear(&queue, &queue.malloc_device(8)?)?;
/// assert_eq!(cells.to_vec()?, [1, 0, 0]);
/// # sycl_rs::Result::<()>::Ok(())
/// ```
///
/// It has `D` dimensions of `T`. The trait is sealed, so no data can pass for elements of another type:
///
/// ```compile_fail,E0277
/// use sycl_rs::{Buffer, Data, DeviceCopy};
///
/// #[derive(Clone, Copy, DeviceCopy)]
/// #[repr(C)]
/// struct Wide([u64; 32]);
/// impl Data<Wide, 1> for Buffer<u8> {}
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not data of `{T}` in {D} dimension(s)",
    label = "expected a `Buffer`, a `Usm` or a `Window`"
)]
pub trait Data<T: DeviceCopy, const D: usize>: Locate<T, D> {
    /// All of it as a window, with no copy. That gives generic code its shape, and something for a kernel to capture.
    ///
    /// ```
    /// # use sycl_rs::prelude::*;
    /// use sycl_rs::Data;
    ///
    /// fn number(queue: &Queue, data: impl Data<usize, 1>) -> sycl_rs::Result<Event> {
    ///     let data = data.as_window()?;
    ///     queue.parallel_for(data.len(), kernel!(|i| data[i] = i))
    /// }
    ///
    /// let queue = Queue::new()?;
    /// let cells = queue.malloc_device(4)?;
    /// number(&queue, &cells)?;
    /// number(&queue, cells.window(2..))?;
    /// assert_eq!(cells.to_vec()?, [0, 1, 0, 1]);
    /// # sycl_rs::Result::<()>::Ok(())
    /// ```
    ///
    /// # Errors
    /// [`Invalid`](crate::ErrorKind::Invalid) for a window that is not within its buffer.
    fn as_window(&self) -> Result<Window<T, D>> {
        self.locate().map(Window::over)
    }
}

/// Seals [`Data`]. It needs the same parameters, or another crate could implement that for a `T` of its own.
#[doc(hidden)]
pub trait Locate<T, const D: usize> {
    /// Fails for a window that does not fit its buffer.
    fn locate(&self) -> Result<Region>;
}

#[diagnostic::do_not_recommend]
impl<T: DeviceCopy, const D: usize, P: Deref<Target: Data<T, D>>> Data<T, D> for P {}

impl<T, const D: usize, P: Deref<Target: Locate<T, D>>> Locate<T, D> for P {
    fn locate(&self) -> Result<Region> {
        P::Target::locate(self)
    }
}

/// Some elements of an allocation, which it keeps alive.
#[derive(Clone)]
#[doc(hidden)]
#[expect(missing_debug_implementations, reason = "it is public only to be named by a sealed trait")]
pub struct Region {
    pub(super) allocation: Owner,
    view: View,
}

/// The number of elements in a shape. Zeros aside, the product must fit too, or a stride would overflow.
pub(super) fn count<const D: usize>(shape: [usize; D]) -> Option<usize> {
    let product = shape.iter().try_fold(1usize, |product, &size| product.checked_mul(size.max(1)))?;
    Some(if shape.contains(&0) { 0 } else { product })
}

/// The size of a new allocation.
pub(super) fn bytes_of<T, const D: usize>(shape: [usize; D]) -> Result<usize> {
    let bytes = count(shape).and_then(|count| count.checked_mul(size_of::<T>()));
    bytes.filter(|&bytes| bytes <= isize::MAX as usize).ok_or_else(|| {
        let message = format!("{shape:?} elements of `{}` do not fit in the address space", type_name::<T>());
        Error::new(ErrorKind::MemoryAllocation, message)
    })
}

/// Why the bytes of `T` cannot be taken for those of `U`, if they cannot.
pub(super) fn obstacle_to_reinterpreting<T: DeviceCopy, U: DeviceCopy>() -> Option<String> {
    if T::PADDED || U::PADDED {
        return Some(format!("`{}` has padding", if T::PADDED { type_name::<T>() } else { type_name::<U>() }));
    }
    (T::HOLDS_BOOL || U::HOLDS_BOOL).then(|| "not every byte is a `bool`".into())
}

impl Region {
    /// All of a new allocation. `contents` must hold the shape, and [`bytes_of`] must have accepted it.
    pub(super) fn allocate<T: DeviceCopy, const D: usize>(
        shape: [usize; D],
        contents: Option<HostMemory>,
        placement: Placement,
    ) -> Self {
        let bytes = shape.iter().product::<usize>() * size_of::<T>();
        Self::packed::<T, D>(Allocation::new(bytes, rules_of::<T>(), contents, placement), 0, shape)
    }

    /// Elements with no gaps. They must lie in the allocation, and `offset` must be aligned.
    pub(super) fn packed<T: DeviceCopy, const D: usize>(
        allocation: impl Into<Owner>,
        offset: usize,
        shape: [usize; D],
    ) -> Self {
        let allocation = allocation.into();
        let shape = aligned_right(shape);
        let element = TypeId::of::<T>();
        let element_bytes = size_of::<T>();
        let strides = [shape[1] * shape[2], shape[2], 1];
        Self { view: View { allocation: allocation.id, element, element_bytes, offset, shape, strides }, allocation }
    }

    pub(crate) fn view(&self) -> View {
        self.view
    }

    pub(crate) fn shape<const D: usize>(&self) -> [usize; D] {
        std::array::from_fn(|index| self.view.shape[3 - D + index])
    }

    pub(super) fn len(&self) -> usize {
        self.view.shape.iter().product()
    }

    pub(super) fn area(&self) -> Area {
        let View { offset, element_bytes, shape, strides, .. } = self.view;
        Area::new(offset, element_bytes, shape, strides)
    }

    /// Whether a byte lies in both. A window that is not within its buffer has none.
    pub(super) fn overlaps<T, const D: usize>(&self, other: impl Locate<T, D>) -> bool {
        other.locate().is_ok_and(|other| self.view.may_overlap(&other.view) && self.area().overlaps(&other.area()))
    }

    pub(super) fn require(self, mode: Mode) -> Requirement {
        Requirement { area: self.area(), allocation: Arc::clone(&self.allocation), mode }
    }

    /// The part with these indices.
    pub(super) fn narrow<const D: usize>(&self, what: &str, ranges: [Range<usize>; D]) -> Result<Self> {
        let shape = self.shape::<D>();
        if ranges.iter().zip(shape).any(|(range, size)| range.start > range.end || range.end > size) {
            return Err(Error::invalid(format!("the {what} {ranges:?} does not lie within the shape {shape:?}")));
        }
        let mut view = View { shape: aligned_right(ranges.each_ref().map(Range::len)), ..self.view };
        let strides = &view.strides[3 - D..];
        let first = ranges
            .iter()
            .zip(strides)
            .fold(0usize, |first, (range, stride)| first.saturating_add(range.start * stride));
        // Only an empty part can start beyond the end.
        let first = if view.shape.contains(&0) { first.min(self.len()) } else { first };
        view.offset += first * view.element_bytes;
        Ok(Self { allocation: self.allocation.clone(), view })
    }

    pub(super) fn clear_error(&self) {
        if super::recording::fail_on_this_thread("call `clear_error`") {
            return;
        }
        // It needs no memory, so it is refused only where every use of the data is.
        let _ = scheduler().submit(Command::forgive(Arc::clone(&self.allocation), self.area()), &[]);
    }
}

pub(super) fn rules_of<T: DeviceCopy>() -> crate::runtime::ElementRules {
    crate::runtime::ElementRules { alignment: align_of::<T>(), take_any_bits: !T::HOLDS_BOOL }
}
