//! The plan for one launch on an OpenCL device: its program, its enqueues and their arguments.

use super::plan::{Argument, Pass, Plan, Source};
use super::print::{Entry, Input};
use super::shape::{self, Shape};
use super::{Planner, REPORT_HEADER_BYTES};
use crate::Result;
use crate::arguments::{Arguments, Binding};
use crate::ir::{LaunchKind, Space};
use crate::limits::OUTPUT_BYTES;
use crate::target::Target;
use crate::{Kernel, MEMORY_ALIGN};
use smallvec::SmallVec;
use std::sync::Arc;

impl Planner {
    /// Plans a launch of `source`, which [`source`](Self::source) gave for the same arguments and target.
    /// `stated_group` is the smallest `CL_KERNEL_WORK_GROUP_SIZE` of its entries, once the driver has built it.
    pub fn plan(
        &self,
        arguments: &Arguments,
        target: &Target,
        source: Arc<Source>,
        stated_group: usize,
    ) -> Result<Plan> {
        let kind = self.kernel.program.kind;
        let items = arguments.space.items();
        let reduces = self.kernel.reduces();
        let promised = stated_group.max(source.large_group.unwrap_or(0));
        let limit = self.kernel.group_limit(promised.min(target.max_group_size));
        let shape = match kind {
            _ if items == 0 => Shape::line(0, 1, 1),
            LaunchKind::Line | LaunchKind::Range(_) if reduces => {
                shape::reducing(items, source.ids_per_item, target, limit)
            }
            LaunchKind::Line | LaunchKind::Range(_) => self.range_shape(arguments, source.ids_per_item, target, limit),
            LaunchKind::Single => Shape::line(1, 1, 1),
            LaunchKind::NdRange(_) => {
                self.kernel.check_group_size(arguments, limit)?;
                shape::of_groups(kind, &arguments.space)
            }
        };
        let launch = Launch { kernel: self.kernel, arguments, shape };
        let mut passes = SmallVec::new();
        let mut add = |entry: Entry, shape: Shape| {
            let arguments = source.inputs.iter().map(|&input| launch.argument(input)).collect();
            passes.push(Pass { entry: entry.position(), global: shape.global(), local: shape.local, arguments });
        };
        if items > 0 {
            add(Entry::Body, shape);
        }
        if reduces {
            add(Entry::Finish, shape::finishing(target, limit));
        }
        let report_bytes = match source.inputs.contains(&Input::Report) {
            true => REPORT_HEADER_BYTES + if self.kernel.usage.prints { OUTPUT_BYTES } else { 0 },
            false => 0,
        };
        Ok(Plan {
            scratch_bytes: if reduces { launch.scratch_of_first(self.kernel.program.resources.len()) } else { 0 },
            source,
            passes,
            report_bytes,
        })
    }
}

struct Launch<'a> {
    kernel: &'a Kernel,
    arguments: &'a Arguments,
    shape: Shape,
}

impl Launch<'_> {
    /// Scratch memory has one for each group.
    fn rows(&self) -> usize {
        self.shape.groups.iter().product()
    }

    /// The scratch memory that the first `count` resources take.
    fn scratch_of_first(&self, count: usize) -> usize {
        let bytes = self.kernel.program.resources.iter().take(count).filter_map(|resource| match resource.space {
            Space::Scratch { columns } => Some(self.rows().saturating_mul(columns * resource.element.bytes())),
            _ => None,
        });
        bytes.map(|bytes| (bytes / MEMORY_ALIGN + 1).saturating_mul(MEMORY_ALIGN)).fold(0, usize::saturating_add)
    }

    fn argument(&self, input: Input) -> Argument {
        let Self { kernel: Kernel { program, .. }, arguments, shape } = self;
        let size = |size: usize| Argument::Bytes(SmallVec::from_slice(&size.to_ne_bytes()));
        match input {
            Input::Pointer(at) => match program[at].space {
                Space::Global(binding) | Space::Local(binding) => match arguments[binding] {
                    Binding::Global { slot, .. } => Argument::Memory(slot),
                    local @ Binding::Local { .. } => Argument::Local(local.local_bytes().max(1)),
                },
                Space::Scratch { .. } => Argument::Scratch,
            },
            Input::Offset(at) => size(match program[at].space {
                Space::Global(binding) | Space::Local(binding) => match arguments[binding] {
                    Binding::Global { view, .. } => view.offset,
                    Binding::Local { .. } => 0,
                },
                Space::Scratch { .. } => self.scratch_of_first(at.index()),
            }),
            Input::Extent(at, dimension) => size(match program[at].space {
                Space::Global(binding) | Space::Local(binding) => {
                    arguments[binding].extent(dimension, program[at].dimensions)
                }
                Space::Scratch { columns } => [self.rows(), columns][dimension],
            }),
            Input::Stride(at, dimension) => size(match program[at].space {
                Space::Global(binding) | Space::Local(binding) => {
                    arguments[binding].stride(dimension, program[at].dimensions)
                }
                Space::Scratch { columns } => columns,
            }),
            Input::Parameter(at) => {
                let width = program[at].ty.bytes();
                let low_bytes = if cfg!(target_endian = "little") { 0..width } else { 8 - width..8 };
                let mut bytes = SmallVec::new();
                for &leaf in &program[at].leaves {
                    bytes.extend_from_slice(&arguments.leaves[leaf].to_ne_bytes()[low_bytes.clone()]);
                }
                // C has no empty array.
                bytes.resize(bytes.len().max(width), 0);
                Argument::Bytes(bytes)
            }
            Input::Range(axis) => size(arguments.space.global[axis]),
            Input::IdsPerItem => size(shape.turns),
            Input::Exchange => Argument::Local(8 * shape.local.iter().product::<usize>()),
            Input::Report => Argument::Report,
        }
    }
}
