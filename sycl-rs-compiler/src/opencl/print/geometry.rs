//! The sizes of a group and of its local memory, compiled in. A driver can then unroll over them, fold local addresses
//! into offsets, and read neighbouring elements of local memory together.

use super::entry::{Entry, SIZE};
use super::parameters::BLOCK_UNIT;
use super::warpgroups::PANEL_ALIGN;
use super::{Ids, Input, Unit};
use crate::MEMORY_ALIGN;
use crate::arguments::{Arguments, Binding, LocalBlock};
use crate::ir::{Query, ResourceId, Space};
use crate::opencl::shape::reversed;
use smallvec::SmallVec;
use std::fmt::Write;

/// What two launches over an nd-range must share to share a program with these sizes in it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Geometry {
    group: [usize; 3],
    /// The shape of each binding that is local memory.
    shapes: SmallVec<[[usize; 3]; 8]>,
    /// Only if some of those are views.
    block: Option<Box<LocalBlock>>,
}

impl Geometry {
    pub fn of(arguments: &Arguments) -> Self {
        let shape = |binding: &Binding| if let Binding::Local { shape, .. } = *binding { shape } else { [0; 3] };
        Self {
            group: arguments.space.local,
            shapes: arguments.bindings.iter().map(shape).collect(),
            block: arguments.has_local_views().then(|| Box::new(arguments.local_block())),
        }
    }

    pub(super) fn group_size(&self) -> usize {
        self.group.iter().product()
    }
}

impl Unit<'_> {
    /// An input's value if it is compiled in; for memory, its number of elements.
    pub(super) fn fixed_size(&self, input: Input) -> Option<usize> {
        let geometry = self.geometry?;
        let shape = |at: ResourceId| match self.program[at].space {
            Space::Local(binding) => Some(&geometry.shapes[binding.index()][3 - self.program[at].dimensions..]),
            _ => None,
        };
        let count = |sides: &[usize]| sides.iter().fold(1, |count, &side| side.saturating_mul(count));
        match input {
            Input::Pointer(at) if geometry.block.is_none() => shape(at).map(count),
            Input::Offset(at) if let Space::Local(binding) = self.program[at].space => {
                Some(geometry.block.as_ref()?.offsets[binding.index()])
            }
            Input::LocalBlock => Some(geometry.block.as_ref()?.bytes / MEMORY_ALIGN),
            Input::Extent(at, axis) => shape(at).map(|shape| shape[axis]),
            Input::Stride(at, axis) => shape(at).map(|shape| count(&shape[axis + 1..])),
            Input::Exchange => Some(count(&geometry.group)),
            _ => None,
        }
    }

    /// The declarations that take the place of parameters.
    pub(super) fn fixed_inputs(&mut self) -> String {
        let mut text = String::new();
        let is_in_panels =
            |unit: &Self, input| matches!(input, Input::Pointer(at) if unit.rows_of_panels(at).is_some());
        let mut inputs = Vec::from_iter(self.inputs.clone());
        // Panels come first, so that their alignment wastes nothing.
        inputs.sort_by_key(|&input| !is_in_panels(self, input));
        for input in inputs {
            let Some(size) = self.fixed_size(input) else { continue };
            let name = self.input(input);
            let length = size.max(1);
            _ = match input {
                Input::Pointer(at) => {
                    let element = self.element_type(&self.program[at].element);
                    let align = if is_in_panels(self, input) { PANEL_ALIGN } else { MEMORY_ALIGN };
                    writeln!(text, "    local {element} {name}[{length}] __attribute__((aligned({align})));")
                }
                Input::LocalBlock => writeln!(text, "    local {BLOCK_UNIT} {name}[{length}];"),
                Input::Exchange => writeln!(text, "    local ulong {name}[{length}];"),
                _ => writeln!(text, "    const {SIZE} {name} = {size};"),
            };
        }
        text
    }

    /// The line that tells the driver of an entry's groups, or nothing. NVIDIA's is told of large ones by an option.
    pub(super) fn group_attribute(&self, entry: Entry) -> String {
        if let Some(geometry) = self.geometry.filter(|_| self.layout.requires_group && entry == Entry::Body) {
            let [x, y, z] = reversed(self.program.kind, geometry.group);
            format!("__attribute__((reqd_work_group_size({x}, {y}, {z})))\n")
        } else if let Some(size) = self.layout.large_group.filter(|_| !self.dialect.bugs.nvidia_understates_groups) {
            format!("__attribute__((amdgpu_flat_work_group_size(1, {size})))\n")
        } else {
            String::new()
        }
    }

    /// A query's answer if it is compiled in. A reduction's finishing step has a group of its own size.
    pub(super) fn fixed_query(&self, query: Query, entry: Entry) -> Option<usize> {
        let mut group = if self.layout.has_lone_items { [1; 3] } else { self.geometry?.group };
        if let Ids::Masked(lanes) = self.layout.ids {
            group[self.program.kind.dimensions() - 1] /= lanes;
        }
        let size: usize = group.iter().product();
        let width = self.program.options.sub_group_size;
        match query {
            _ if entry == Entry::Finish => None,
            Query::LocalRange(axis) => Some(group[axis]),
            Query::GroupSize => Some(size),
            Query::LocalLinearId if size == 1 => Some(0),
            // Every warp is then whole, so its shuffles and votes have a constant mask, and its scans are unrolled.
            Query::SubGroupSize if self.dialect.has_inline_ptx() && size.is_multiple_of(width) => Some(width),
            _ => None,
        }
    }
}
