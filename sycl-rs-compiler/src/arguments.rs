//! The values that one launch gives a kernel.

use crate::MEMORY_ALIGN;
use crate::ir::{BindingId, Resource, Space};
use smallvec::SmallVec;
use std::any::TypeId;
use std::ops::Index;

/// The ids of a launch. Sizes are in SYCL's order, and 1 past the launch's dimensions.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct IndexSpace {
    pub global: [usize; 3],
    /// The group's size in an nd-range, and ones otherwise.
    pub local: [usize; 3],
}

impl IndexSpace {
    /// The number of ids. A launch is refused before this can overflow.
    pub fn items(&self) -> usize {
        if self.global.contains(&0) { 0 } else { self.global.iter().product() }
    }

    pub fn group_size(&self) -> usize {
        self.local.iter().fold(1, |size, &side| side.saturating_mul(size))
    }

    pub fn groups(&self) -> [usize; 3] {
        std::array::from_fn(|axis| self.global[axis] / self.local[axis].max(1))
    }
}

/// The memory behind a captured accessor or reducer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Binding {
    /// `slot` is the position among the command group's requirements.
    Global { slot: usize, view: View },
    /// The shape is aligned like a [`View`]'s. Equal identities are the same memory, and equal bindings show it alike.
    Local { identity: usize, shape: [usize; 3], element_bytes: usize, view: Option<LocalView> },
}

/// A part of local memory, as elements of a type of its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct LocalView {
    pub element: TypeId,
    pub dimensions: usize,
    /// Bytes from the start of the memory to the first element: a multiple of the element's alignment.
    pub offset: usize,
    /// The size of all the memory, which holds the part.
    pub memory_bytes: usize,
}

/// All the local memory of a launch, laid out in one block. Each identity starts at a multiple of [`MEMORY_ALIGN`].
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct LocalBlock {
    /// For each binding, the bytes before its first element. They are zero for global memory.
    pub offsets: SmallVec<[usize; 8]>,
    pub bytes: usize,
}

impl Binding {
    pub fn shape(&self) -> [usize; 3] {
        match *self {
            Self::Global { view: View { shape, .. }, .. } | Self::Local { shape, .. } => shape,
        }
    }

    pub fn strides(&self) -> [usize; 3] {
        match *self {
            Self::Global { view, .. } => view.strides,
            Self::Local { shape, .. } => [shape[1].saturating_mul(shape[2]), shape[2], 1],
        }
    }

    /// Its length along `dimension`, as a resource that has this many `dimensions`.
    pub fn extent(&self, dimension: usize, dimensions: usize) -> usize {
        self.shape()[3 - dimensions + dimension]
    }

    /// In elements. The arguments are those of [`extent`](Self::extent).
    pub fn stride(&self, dimension: usize, dimensions: usize) -> usize {
        self.strides()[3 - dimensions + dimension]
    }

    /// Whether an `int` holds the distance from its first element to any other. A `u32` then holds each side, even if it is empty.
    pub fn has_int_offsets(&self) -> bool {
        let reach = |(side, stride): (usize, usize)| side.saturating_sub(1).saturating_mul(stride.max(1));
        self.shape().into_iter().zip(self.strides()).map(reach).fold(0, usize::saturating_add) <= i32::MAX as usize
    }

    /// Bytes from the start of its memory to its first element.
    pub fn offset(&self) -> usize {
        match *self {
            Self::Global { view, .. } => view.offset,
            Self::Local { view, .. } => view.map_or(0, |view| view.offset),
        }
    }

    /// The size of all the local memory of its identity.
    pub fn local_bytes(&self) -> usize {
        match *self {
            Self::Global { .. } => 0,
            Self::Local { view: Some(view), .. } => view.memory_bytes,
            Self::Local { shape, element_bytes, .. } => {
                shape.iter().fold(element_bytes, |bytes, &side| bytes.saturating_mul(side))
            }
        }
    }
}

/// The elements of an allocation that one accessor shows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct View {
    /// Equal exactly for views of one allocation.
    pub allocation: u64,
    pub element: TypeId,
    pub element_bytes: usize,
    /// Bytes from the start of the allocation to the first element: a multiple of the element's alignment.
    pub offset: usize,
    /// Aligned to the right and padded with ones: a view of `n` elements is `[1, 1, n]`.
    pub shape: [usize; 3],
    /// In elements, aligned like `shape`. The last is 1.
    pub strides: [usize; 3],
}

impl View {
    /// From its first byte to its last, with any gaps between rows.
    fn bytes(&self) -> std::ops::Range<usize> {
        let last: usize =
            self.shape.iter().zip(self.strides).map(|(side, stride)| side.saturating_sub(1) * stride).sum();
        self.offset..self.offset + if self.shape.contains(&0) { 0 } else { (last + 1) * self.element_bytes }
    }

    /// Whether it shows no byte.
    pub(crate) fn is_empty(&self) -> bool {
        self.bytes().is_empty()
    }

    pub fn may_overlap(&self, other: &Self) -> bool {
        self.allocation == other.allocation && {
            let own = self.bytes();
            let other = other.bytes();
            own.start.max(other.start) < own.end.min(other.end)
        }
    }
}

/// All that differs between two launches of one kernel.
#[derive(Clone, Debug)]
pub struct Arguments {
    pub space: IndexSpace,
    /// Those of all captured values, in order.
    pub leaves: SmallVec<[u64; 8]>,
    /// In the order of their [`BindingId`]s, each of which also indexes the arguments.
    pub bindings: SmallVec<[Binding; 3]>,
}

impl Index<BindingId> for Arguments {
    type Output = Binding;

    fn index(&self, binding: BindingId) -> &Binding {
        &self.bindings[binding.index()]
    }
}

impl Arguments {
    pub fn binding_ids(&self) -> impl Iterator<Item = BindingId> + Clone + use<> {
        (0..self.bindings.len()).map(BindingId::new)
    }

    /// The length of a resource along one of its dimensions. Scratch memory has none until a launch is planned.
    pub(crate) fn extent(&self, resource: &Resource, dimension: usize) -> Option<usize> {
        let (Space::Global(binding) | Space::Local(binding)) = resource.space else { return None };
        Some(self[binding].extent(dimension, resource.dimensions))
    }

    /// Whether a resource has one element for each id of a range with as many dimensions.
    pub(crate) fn has_shape_of_range(&self, resource: &Resource) -> bool {
        (0..resource.dimensions).all(|axis| self.extent(resource, axis) == Some(self.space.global[axis]))
    }

    pub fn has_local_views(&self) -> bool {
        self.bindings.iter().any(|binding| matches!(binding, Binding::Local { view: Some(_), .. }))
    }

    /// Its sizes saturate, so they are right only for a launch that fits a device.
    pub fn local_block(&self) -> LocalBlock {
        let mut block = LocalBlock::default();
        let mut starts: SmallVec<[(usize, usize); 8]> = SmallVec::new();
        for binding in &self.bindings {
            let Binding::Local { identity, .. } = *binding else {
                block.offsets.push(0);
                continue;
            };
            let known = starts.iter().find(|(other, _)| *other == identity).map(|&(_, start)| start);
            let start = known.unwrap_or(block.bytes);
            if known.is_none() {
                starts.push((identity, start));
                let padded = binding.local_bytes().checked_next_multiple_of(MEMORY_ALIGN).unwrap_or(usize::MAX);
                block.bytes = start.saturating_add(padded);
            }
            block.offsets.push(start.saturating_add(binding.offset()));
        }
        block
    }

    /// Whether they differ only in which memory they name, with the same bindings sharing it in both.
    pub fn is_like(&self, other: &Self) -> bool {
        let Self { space, leaves, bindings } = self;
        let apart = |binding: &Binding| match *binding {
            Binding::Global { slot, view } => {
                (view.allocation, Binding::Global { slot, view: View { allocation: 0, ..view } })
            }
            Binding::Local { identity, shape, element_bytes, view } => {
                (!(identity as u64), Binding::Local { identity: 0, shape, element_bytes, view })
            }
        };
        let pairs = || bindings.iter().map(apart).zip(other.bindings.iter().map(apart));
        *space == other.space
            && *leaves == other.leaves
            && bindings.len() == other.bindings.len()
            && pairs().enumerate().all(|(at, (own, others))| {
                own.1 == others.1 && pairs().take(at).all(|(a, b)| (a.0 == own.0) == (b.0 == others.0))
            })
    }
}
